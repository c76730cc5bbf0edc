#include <doctest/doctest.h>

#include "init/fleet.hpp"
#include "init/holds.hpp"
#include "init/project_tables.hpp"

using namespace wg;

TEST_CASE("machines are divided into the fewest sets, where the first fit would take more") {
    // 0 goes with 1 or 2, and 3 only with 1.
    const std::vector<Members> pairs = {{0, 1}, {0, 2}, {1, 3}};
    size_t questions = 0;
    const auto can_share = [&](const Members& set) {
        ++questions;
        return has(pairs, set);
    };
    CHECK(fewest_sets({0, 1, 2, 3}, can_share) == std::vector<Members>{{0, 2}, {1, 3}});
    questions = 0;
    CHECK(fewest_sets({0, 1, 2, 3}, can_share, 1) == std::vector<Members>{{0, 1}, {2}, {3}});
    CHECK(questions == 4);
}

TEST_CASE("a region's marker holds on just its platforms, and the opposite marker on all the others") {
    std::vector<Platform> known;
    for (const char* tag : {"linux_x86_64", "linux_aarch64", "win_amd64", "macosx_arm64"})
        known.emplace_back().set_from_tag(tag);
    for (unsigned mask = 1; mask < 16; ++mask) {
        std::vector<Platform> meant;
        for (size_t i = 0; i < known.size(); ++i) {
            if (((mask >> i) & 1U) != 0) meant.push_back(known[i]);
        }
        Region region = Region::of(meant, known);
        region.python = "python_version >= '3.10'";
        CAPTURE(region.marker());
        for (size_t i = 0; i < known.size() * 2; ++i) {
            const MarkerEnvironment environment = marker_environment(known[i / 2], {Dotted(3, i % 2 == 0 ? 9 : 10)});
            const bool is_inside = ((mask >> (i / 2)) & 1U) != 0 && i % 2 == 1;
            CHECK(Marker::parse(region.marker()).evaluate(environment) == is_inside);
            CHECK(Marker::parse(region.opposite_marker()).evaluate(environment) != is_inside);
        }
    }
}

TEST_CASE("a project's own source gives way only where init steers") {
    const Region steered{{{"sys_platform == 'linux'", "platform_machine == 'x86_64'"}}, {}};
    const std::string outside = "sys_platform != 'linux' or platform_machine != 'x86_64'";
    const std::vector<std::pair<std::string, std::string>> rows = {
        {"", outside},
        {"platform_machine == 'aarch64'", "platform_machine == 'aarch64'"},
        {"platform_system == 'Windows'", "platform_system == 'Windows'"},
        {"sys_platform == 'linux'", "sys_platform == 'linux' and (" + outside + ")"},
        {"'tegra' in platform_release", "'tegra' in platform_release and (" + outside + ")"},
        {"platform_machine == 'x86_64' and sys_platform == 'linux'", "gone"},
    };
    for (const auto& row : rows) {
        CAPTURE(row.first);
        CHECK(marker_beside(row.first, steered).value_or("gone") == row.second);
        if (row.second != "gone") CHECK(marker_beside(row.second, steered) == row.second);
    }
}

TEST_CASE("Poetry is asked for a build's group as for a group, and for its extra as for an extra") {
    const Part group{Part::Kind::group, "cu126"};
    const Part extra{Part::Kind::extra, "cu126"};
    const std::vector<std::tuple<Part, std::optional<Part>, std::string>> rows = {
        {group, std::nullopt, "poetry sync --with cu126"},
        {group, group, "poetry sync --with cu126"},
        {group, Part{Part::Kind::group, "cpu"}, "poetry sync --without cpu --with cu126"},
        {extra, extra, "poetry sync"},
        {extra, Part{Part::Kind::extra, "cpu"}, "poetry sync --extras cu126"},
    };
    for (const auto& [part, usual, command] : rows) {
        Steering steering;
        steering.usual_part = usual;
        steering.parts.emplace_back(part);
        steering.wanted.emplace_back();
        steering.variables.emplace_back();
        CHECK(join(install_command(Tool::poetry, steering, 0), " ") == command);
    }
}
