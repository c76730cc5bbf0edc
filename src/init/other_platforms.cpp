#include "init/holds.hpp"
#include "installers/index_rules.hpp"

namespace wg {
namespace {

std::string opposite_term(std::string_view term) {
    return replace_all(replace_all(term, "==", "!="), ">=", "<");
}

/// The project's requirements of these packages that hold on no target.
std::vector<Requirement> limits_for_others(const Fleet& fleet, const Strings& packages) {
    std::vector<InputLine> lines = fleet.manifest.dependencies;
    append(lines, fleet.manifest.installer.constraints);
    for (const PartDependencies& part : fleet.manifest.parts) append(lines, part.lines);
    const std::vector<MarkerEnvironment> targets = environments_of(fleet.machines);
    std::vector<Requirement> limits;
    for (const InputLine& line : lines) {
        const Requirement& wanted = line.requirement;
        const bool says_more = !wanted.url.empty() || !wanted.specifiers.clauses().empty();
        if (says_more && has(packages, wanted.name) && !holds_in_any(wanted.marker, targets)) limits.push_back(wanted);
    }
    return limits;
}

/// Whether the channel has a wheel for the platform, of a release that the project allows there.
bool channel_serves(const Fleet& fleet, const NamedIndex& channel, const std::string& package,
                    const Platform& platform) {
    const Demand demand = demand_of(fleet.manifest, fleet.manifest.offer.defaults,
                                    marker_environment(platform, fleet.machines.front().host.python));
    const auto is_allowed = [&](const Version& version) {
        return std::ranges::all_of(demand.lines, [&](const InputLine& line) {
            return line.requirement.name != package || line.requirement.specifiers.contains(version);
        });
    };
    const auto is_there = [&](const Source&, std::string_view folder, std::string_view tags) {
        return folder == channel.channel->label() && tags.ends_with(tag_ending(platform)) &&
               contains(tags, "macosx") == (platform.os == Os::macos);
    };
    for (const Source& source : fleet.catalog.sources(package)) {
        for (const Listing::Release& release : source.listing->releases()) {
            if (is_allowed(release.version) && any_file(fleet.catalog, package, release.version, is_there)) return true;
        }
    }
    return false;
}

/// Whether the source is meant for that environment by its marker, or for all by naming a private index.
bool is_deliberate(const PackageSource& source, const NamedIndex* index, const MarkerEnvironment& environment) {
    if (!source.marker) return index != nullptr && !index->is_replaceable;
    return !contains(source.marker->text(), "extra") && source.marker->evaluate(environment);
}

}  // namespace

bool has_family(const std::vector<Platform>& platforms, const Platform& platform) {
    return std::ranges::count(platforms, platform.family(), &Platform::family) > 0;
}

Region Region::of(const std::vector<Platform>& platforms, const std::vector<Platform>& known) {
    Region region;
    for (const Platform& platform : known) {
        if (!has_family(platforms, platform)) continue;
        MarkerEnvironment environment = marker_environment(platform, {Dotted(3, 0)});
        const auto term = [&](const char* name) { return fmt::format("{} == '{}'", name, environment.values[name]); };
        Strings clause = {term("sys_platform")};
        const auto is_left_out = [&](const Platform& other) {
            return other.os == platform.os && !has_family(platforms, other);
        };
        if (std::ranges::any_of(known, is_left_out)) clause.push_back(term("platform_machine"));
        add_once(region.clauses, clause);
    }
    return region;
}

std::string Region::marker() const {
    Strings parts;
    for (const Strings& clause : clauses) {
        const std::string text = join(clause, " and ");
        parts.push_back(clause.size() > 1 && clauses.size() > 1 ? "(" + text + ")" : text);
    }
    return all_markers({join(parts, " or "), python});
}

std::string Region::opposite_marker() const {
    Strings parts;
    for (const Strings& clause : clauses) parts.push_back(opposite_term(join(clause, " or ")));
    return all_markers(parts) + (python.empty() ? "" : " or " + opposite_term(python));
}

bool holds_in_any(const std::optional<Marker>& marker, const std::vector<MarkerEnvironment>& environments) {
    return !marker || contains(marker->text(), "extra") ||
           std::ranges::any_of(environments, [&](const MarkerEnvironment& one) { return marker->evaluate(one); });
}

const NamedIndex* implied_channel(const Fleet& fleet, const std::string& package) {
    const Manifest& manifest = fleet.manifest;
    if (manifest.tool == Tool::pdm || !has(fleet.facts.packages.families(), package) ||
        std::ranges::count(manifest.sources, package, &PackageSource::package) > 0)
        return nullptr;
    for (const NamedIndex& first : manifest.installer.rules.first_step(package)) {
        if (first.is_replaceable)
            return &*std::ranges::find(manifest.installer.rules.indexes, first.url, &NamedIndex::url);
    }
    return nullptr;
}

bool has_own_supply(const Fleet& fleet, const Strings& packages, const Platform& platform) {
    const Manifest& manifest = fleet.manifest;
    const MarkerEnvironment environment = marker_environment(platform, fleet.machines.front().host.python);
    const auto holds = [&](const Requirement& wanted) { return wanted.marker->evaluate(environment); };
    if (std::ranges::any_of(limits_for_others(fleet, packages), holds)) return true;
    // A channel that is named for all machines is of no use to those that it has no wheels for.
    std::vector<bool> served;
    for (const PackageSource& source : manifest.sources) {
        if (!has(packages, source.package) || (source.part && manifest.tool == Tool::uv)) continue;
        const NamedIndex* index = source.index.empty() ? nullptr : manifest.installer.rules.find(source.index);
        if (is_deliberate(source, index, environment)) return true;
        if (!source.marker && index != nullptr)
            served.push_back(channel_serves(fleet, *index, source.package, platform));
    }
    for (const std::string& package : packages) {
        if (const NamedIndex* channel = implied_channel(fleet, package))
            served.push_back(channel_serves(fleet, *channel, package, platform));
    }
    return !served.empty() && !has(served, false);
}

bool limits_elsewhere(const Fleet& fleet, const Strings& packages) {
    const std::vector<MarkerEnvironment> targets = environments_of(fleet.machines);
    return !limits_for_others(fleet, packages).empty() ||
           std::ranges::any_of(fleet.manifest.sources, [&](const PackageSource& source) {
               return has(packages, source.package) && !source.part && !holds_in_any(source.marker, targets);
           });
}

std::string tag_ending(const Platform& platform) {
    return platform.os == Os::windows ? platform.family() : "_" + platform.machine;
}

std::optional<std::string> marker_beside(const std::string& own, const Region& steered) {
    std::string outside = steered.opposite_marker();
    if (own.empty()) return outside;
    if (contains(own, outside)) return own;
    const Marker marker = Marker::parse(own);
    const Marker ours = Marker::parse(steered.marker());
    bool overlaps = false;
    bool remains = false;
    for (const MarkerEnvironment& environment : conceivable_environments()) {
        if (marker.evaluate(environment)) (ours.evaluate(environment) ? overlaps : remains) = true;
    }
    if (overlaps && !remains) return std::nullopt;
    // One that holds nowhere asks about something else, such as the kernel's release.
    return remains && !overlaps ? own : all_markers({own, outside});
}

std::vector<MarkerEnvironment> environments_of(const std::vector<Machine>& machines) {
    std::vector<MarkerEnvironment> all;
    all.reserve(machines.size());
    for (const Machine& machine : machines) all.push_back(machine.environment());
    return all;
}

}  // namespace wg
