#include "installers/installer_settings.hpp"

#include <doctest/doctest.h>

#include "base/date.hpp"
#include "index/cutoff.hpp"
#include "installers/uv/config.hpp"
#include "installers/uv/project_line.hpp"

namespace wg {
namespace {

TEST_CASE("a cutoff is a moment, or a span before now") {
    constexpr int64_t now = 1'000'000'000;
    constexpr int64_t hour = 3600;
    const std::vector<std::pair<std::string, std::optional<int64_t>>> rows = {
        {"2001-09-09T01:46:40Z", now},
        {"2001-09-09T01:46:40.123456Z", now},
        {"2001-09-09 03:46:40+02:00", now},
        {"P7D", now - (168 * hour)},
        {"P1DT2H30M", now - (26 * hour) - 1800},
        {"1 week", now - (168 * hour)},
        {"2 days, 3h", now - (51 * hour)},
        {"P1M", {}},
        {"3 months", {}},
        {"7", {}},
        {"false", {}},
        {"", {}},
        {"2001-13-01", {}},
        {"2001-09-09T", {}},
        {"99999999999999999999 days", {}},
    };
    for (const auto& row : rows) {
        CAPTURE(row.first);
        CHECK(parse_cutoff(row.first, DateMeans::its_end, now) == row.second);
    }
    CHECK(parse_cutoff("2001-09-09", DateMeans::its_start, now) == parse_moment("2001-09-09T00:00"));
    CHECK(parse_cutoff("2001-09-09", DateMeans::its_end, now) == parse_moment("2001-09-10T00:00"));
}

TEST_CASE("uv's flags outrank its variables, and those its files") {
    struct Row {
        std::string typed;
        std::vector<Setting> options;
        std::string option;
        Strings values;
    };
    const std::vector<Row> rows = {
        {"install", {{"resolution", "a", "UV_RESOLUTION"}, {"resolution", "b", "uv.toml:1"}}, "resolution", {"b", "a"}},
        {"install -f a",
         {{"find-links", "b", "UV_FIND_LINKS"}, {"find-links", "c", "uv.toml:1"}},
         "find-links",
         {"a", "c"}},
        {"install", {{"reinstall", "true", "uv.toml:1"}}, "force-reinstall", {"true"}},
        {"install", {{"upgrade", "false", "a/uv.toml:1"}, {"upgrade", "true", "b/uv.toml:1"}}, "upgrade", {}},
        {"install --no-upgrade", {{"upgrade", "true", "uv.toml:1"}}, "upgrade", {}},
        {"install", {{"offline", "0", "UV_OFFLINE"}}, "offline", {}},
        {"sync", {{"overrides", "o.txt", "UV_OVERRIDE"}}, "overrides", {}},
    };
    for (const Row& row : rows) {
        CAPTURE(row.typed);
        const Strings typed = to_strings(words("pip " + row.typed));
        InstallerLine line = parse_installer_line(Installer::uv, typed);
        add_implied_options(line, row.options);
        CHECK(line.values(row.option) == row.values);
        CHECK(line.words() == typed);
    }
}

TEST_CASE("`uv pip` and the project commands rank pip's names for indexes differently") {
    const std::vector<std::pair<std::string, std::string>> rows = {
        {"pip install --index-url ss://i --extra-index-url ss://e", "ss://e ss://o ss://i"},
        {"lock --index-url ss://i --extra-index-url ss://e", "ss://o ss://e ss://d"},
        {"lock --default-index o", "ss://o"},
        {"lock --index d=ss://x", "ss://x ss://o default"},
    };
    const Value file = parse_toml("index=[{name='d',url='ss://d',default=true},{name='o',url='ss://o'}]");
    for (const auto& row : rows) {
        CAPTURE(row.first);
        InstallerLine line = parse_installer_line(Installer::uv, to_strings(words(row.first)));
        line.files = {{"uv.toml", file}};
        Strings urls;
        for (const auto& step : uv_index_rules(line, {}).steps("a"))
            urls.push_back(step.front().url.empty() ? "default" : step.front().url);
        CHECK(join(urls, " ") == row.second);
    }
}

TEST_CASE("UV_PIP_SYSTEM_PYTHON outranks UV_SYSTEM_PYTHON") {
    for (const bool is_on : {true, false}) {
        InstallerLine line = parse_installer_line(Installer::uv, {"pip", "install", "--no-config"});
        const Variables::Map values = {{"UV_PIP_SYSTEM_PYTHON", is_on ? "1" : "0"},
                                       {"UV_SYSTEM_PYTHON", is_on ? "0" : "1"}};
        add_uv_settings(line, Variables(values), ".");
        CHECK(line.has_option("system") == is_on);
    }
}

TEST_CASE("uv installs a project into the active environment only if it is told to and there is one") {
    const std::vector<std::tuple<Strings, Variables::Map, std::string>> rows = {
        {{"sync"}, {{"VIRTUAL_ENV", "/active"}}, "/root/.venv"},
        {{"sync"}, {{"UV_PROJECT_ENVIRONMENT", "env"}}, "/root/env"},
        {{"sync", "--active"}, {{"VIRTUAL_ENV", "/active"}, {"UV_PROJECT_ENVIRONMENT", "/env"}}, "/active"},
        {{"sync", "--active"}, {{"UV_PROJECT_ENVIRONMENT", "/env"}}, "/env"},
    };
    for (const auto& [typed, values, folder] : rows) {
        const UvProjectLine command{parse_installer_line(Installer::uv, typed)};
        CHECK(command.environment("/root", Variables(values)) == folder);
    }
}

}  // namespace
}  // namespace wg
