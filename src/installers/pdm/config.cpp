#include "installers/pdm/config.hpp"

#include "base/quoting.hpp"
#include "base/url.hpp"
#include "config/settings.hpp"
#include "installers/manifest.hpp"
#include "packaging/name.hpp"
#include "packaging/requirements_file.hpp"

namespace wg {
namespace {

void read_pdm_sources(const Value& pdm, const TableReader& reader) {
    IndexRules& rules = reader.manifest.installer.rules;
    rules.first_only = reader.flag(pdm["resolution"]["respect-source-order"], "respect-source-order");
    for (const Value& entry : reader.list(pdm["source"], "tool.pdm.source")) {
        const std::string url =
            replace_all(reader.text(entry["url"], "url"), "file:///${PROJECT_ROOT}", reader.url("."));
        rules.indexes.push_back({.name = reader.text(entry["name"], "name"),
                                 .url = url.starts_with("${") ? url : reader.url(url),
                                 .is_flat = entry["type"].text() == "find_links",
                                 .includes = reader.strings(entry["include_packages"], "include_packages"),
                                 .excludes = reader.strings(entry["exclude_packages"], "exclude_packages"),
                                 .place = reader.place(entry)});
        if (rules.indexes.back().name.empty()) reader.fail(entry, "a source needs a name");
    }
    // PDM puts the default index first, unless a source has its name.
    if (rules.find("pypi") == nullptr) rules.indexes.insert(rules.indexes.begin(), NamedIndex{.name = "pypi"});
    rules.has_default = false;
    rules.goes_on = true;
}

/// A version, a range or a URL.
InputLine pdm_override(const std::string& name, const Value& value, const TableReader& reader) {
    const std::string text = reader.text(value, "tool.pdm.resolution.overrides." + name);
    const char* joint = Version::try_parse(text) ? "==" : "";
    return reader.line(name + (url_scheme(text).empty() ? joint : " @ ") + text, value);
}

}  // namespace

void add_pdm_file(IndexRules& rules, const std::string& path) {
    const Value configuration = toml_if_any(path);
    const auto fill = [&](const std::string& name, const Value& entry) {
        if (entry["url"].text().empty()) return;
        auto index = std::ranges::find(rules.indexes, name, &NamedIndex::name);
        if (index == rules.indexes.end())
            index = rules.indexes.insert(index, {.name = name, .place = place_of(entry, path)});
        if (index->url.empty()) index->url = entry["url"].text();
    };
    fill("pypi", configuration["pypi"]);
    for (const auto& [name, entry] : configuration["pypi"].members()) fill(name, entry);
}

void add_users_pdm_settings(InstallerModel& model, const Variables& variables) {
    add_pdm_file(model.rules, config_home(variables) + "/pdm/config.toml");
    for (NamedIndex& index : model.rules.indexes) {
        if (index.name == "pypi" && index.url.empty()) index.url = variables["PDM_PYPI_URL"];
        index.url = expand_variables(index.url, variables, VariableNames::any);
    }
    // PDM drops a source that has no URL.
    std::erase_if(model.rules.indexes, [&](const NamedIndex& index) {
        if (!index.url.empty() || index.name == "pypi") return false;
        model.notices.warn(codes::table_ignored, fmt::format("{}: the source {} has no url, so PDM ignores it",
                                                             index.place, quote(index.name)));
        return true;
    });
}

void read_pdm_table(const Value& pdm, const TableReader& reader) {
    Manifest& manifest = reader.manifest;
    read_pdm_sources(pdm, reader);
    for (const auto& [name, list] : reader.table(pdm["dev-dependencies"], "tool.pdm.dev-dependencies")) {
        append(manifest.lines_of({Part::Kind::group, normalize_name(name)}),
               reader.requirements(list, "tool.pdm.dev-dependencies." + name));
    }
    for (const Part& part : manifest.offer.parts) {
        if (part.kind == Part::Kind::group) manifest.offer.defaults.push_back(part);
    }
    const Value& resolution = pdm["resolution"];
    manifest.installer.overrides.only_versions = true;
    for (const auto& [name, value] : reader.table(resolution["overrides"], "tool.pdm.resolution.overrides"))
        manifest.installer.overrides.lines.push_back(pdm_override(name, value, reader));
    for (const std::string& name : reader.strings(resolution["excludes"], "tool.pdm.resolution.excludes"))
        manifest.installer.overrides.excluded.push_back(normalize_name(name));
    manifest.installer.prereleases = resolution["allow-prereleases"].is_true() || pdm["allow_prereleases"].is_true();
    for (const std::string key : {"no-binary", "only-binary"}) {
        const Value& value = resolution[key];
        const std::string names =
            value.is(Value::Kind::array) ? join(reader.strings(value, key), ",") : reader.text(value, key);
        at_place(reader.place(value), [&] {
            key == "no-binary" ? manifest.installer.formats.no_binary(names)
                               : manifest.installer.formats.only_binary(names);
        });
    }
    for (const std::string key : {"exclude-newer", "prefer-binary"})
        reader.ignore(resolution[key], "tool.pdm.resolution." + key);
    for (const std::string command : {"lock", "install", "sync"})
        reader.ignore(pdm["options"][command], "tool.pdm.options." + command);
}

}  // namespace wg
