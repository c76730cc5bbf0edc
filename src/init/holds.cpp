#include "init/holds.hpp"

#include "packaging/filename.hpp"
#include "resolve/wish.hpp"

namespace wg {
namespace {

Supply file_supply(const ResolvedPackage& package) {
    return {Supply::Kind::file, std::string(after(package.requirement(), " @ ")), {}};
}

/// The index that has a project's page.
std::string_view index_above(std::string_view page) {
    return before_last(before_last(page, '/'), '/');
}

Supply publishers_supply(const ResolvedPackage& package, Tool tool) {
    const bool is_index = package.page.ends_with("/" + package.name + "/");
    // Poetry knows a flat page only by its ending.
    if (package.page.empty() || (tool == Tool::poetry && !is_index && !package.page.ends_with(".html")))
        return file_supply(package);
    const std::string url(is_index ? index_above(package.page) : package.page);
    return {is_index ? Supply::Kind::index : Supply::Kind::page, url,
            plain_name(package.publisher + " " + package.build)};
}

Supply channel_supply(const Fleet& fleet, const ResolvedPackage& package, const Resolution& resolution) {
    const std::string& backend = resolution.backend;
    // Files may lie on another host than the index's pages, and one that all channels share lies in none.
    std::string channel(after_last(before_last(package.link.url, '/'), '/'));
    const auto is_in_backend = [&](const Source&, std::string_view folder, std::string_view tags) {
        return folder == backend && contains(package.link.filename, tags);
    };
    if (!Stack::find_in(channel) ||
        any_file(fleet.catalog, package.name, Version::parse(package.version), is_in_backend))
        channel = backend;
    if (channel.empty()) return package.pin == Pin::url ? file_supply(package) : Supply();
    const std::string index = fleet.facts.packages.rule(package.name).index;
    const std::string url = resolution.channel_index(package, channel);
    return {Supply::Kind::index, url,
            plain_name((index == "torch" || index.empty() ? "pytorch" : index) + " " +
                       (contains(url, channel) ? channel : "all"))};
}

Supply supply_of(const Fleet& fleet, const ResolvedPackage& package, const Resolution& resolution) {
    const Tool tool = fleet.manifest.tool;
    // PDM pools its sources, so only a tag or a URL tells one file from another.
    if (package.pin == Pin::url && tool == Tool::pdm && !contains(package.version, "+")) return file_supply(package);
    if (const NamedIndex* own = explicit_index_of(fleet.manifest, package.page))
        return {own->is_flat ? Supply::Kind::page : Supply::Kind::index, own->url, own->name};
    if (package.source == SourceKind::publisher) return publishers_supply(package, tool);
    if (package.source == SourceKind::general) return package.pin == Pin::url ? file_supply(package) : Supply();
    return channel_supply(fleet, package, resolution);
}

/// Parts that conflict may take different versions, and then the range between them is held.
std::string versions_to_hold(const Resolution& resolution, const ResolvedPackage& package, Tool tool) {
    std::vector<Version> all;
    for (const ResolvedPackage& other : resolution.packages) {
        if (other.name == package.name) add_once(all, Version::parse(other.version).without_local());
    }
    if (all.size() > 1) return fmt::format(">={},<={}", std::ranges::min(all).text(), std::ranges::max(all).text());
    const bool is_pooled = tool == Tool::pdm && package.of_family && !contains(package.version, "+");
    return (is_pooled || package.pin == Pin::identity ? "===" : "==") + package.version;
}

/// The limits that a build's metadata omits.
void add_bounds(const PackageFacts& facts, const Machine& machine, Holds& holds) {
    Holds bounds;
    for (const ResolvedPackage& package : machine.resolution.packages) {
        const auto version = Version::try_parse(package.version);
        if (!version) continue;
        for (const Requirement& bound : facts.bounds(package.name, *version, machine.host.platform)) {
            // Under a conflicting part, the other package may be of a version that the bound is not meant for.
            const auto breaks_it = [&](const ResolvedPackage& other) {
                const auto taken = Version::try_parse(other.version);
                return other.name == bound.name && (!taken || !bound.specifiers.contains(*taken));
            };
            if (machine.resolution.find(bound.name) == nullptr ||
                std::ranges::count(holds, bound.name, &Hold::package) > 0 ||
                std::ranges::any_of(machine.resolution.packages, breaks_it))
                continue;
            add_once(bounds, Hold{bound.name, bound.specifiers.text(), {}});
        }
    }
    for (const Hold& bound : bounds) {
        const auto known = std::ranges::find(holds, bound.package, &Hold::package);
        if (known == holds.end()) {
            holds.push_back(bound);
        } else {
            known->versions += "," + bound.versions;
        }
    }
}

/// Whether the machine's plain install, with `more`, brings the package.
bool install_brings(const Fleet& fleet, const Machine& machine, PartList more, const std::string& package) {
    Strings roots;
    add_roots(roots, package, machine.resolution);
    for (const Part& part : fleet.manifest.offer.defaults) {
        if (std::ranges::count(fleet.build_parts, part, &BuildPart::part) == 0) more.push_back(part);
    }
    if (machine.model) more.push_back(*machine.model);
    const Demand demand = fleet.demand(fleet.manifest, more, machine.environment());
    return std::ranges::any_of(
        demand.lines, [&](const InputLine& line) { return !line.is_constraint && has(roots, line.requirement.name); });
}

}  // namespace

Holds holds_of(const Fleet& fleet, const Machine& machine) {
    const Resolution& resolution = machine.resolution;
    Holds holds;
    for (const ResolvedPackage& package : resolution.packages) {
        const PackageRule rule = fleet.facts.packages.rule(package.name);
        const bool has_build = (rule.has_builds() || !package.build.empty()) && rule.role != Role::neutral;
        if (!package.needs_pin || package.source == SourceKind::direct || package.version.empty()) continue;
        // The project's own tables already send an ordinary package to the channel that it comes from.
        const bool is_own =
            package.source == SourceKind::general || (package.source == SourceKind::channel && rule.index.empty());
        if ((is_own && !has_build && !package.is_held) || std::ranges::count(holds, package.name, &Hold::package) > 0)
            continue;
        holds.push_back({package.name, versions_to_hold(resolution, package, fleet.manifest.tool),
                         supply_of(fleet, package, resolution)});
    }
    add_bounds(fleet.facts.packages, machine, holds);
    return holds;
}

Runtime runtime_taken(const Resolution& resolution) {
    return Stack::find_in(resolution.backend).value_or(Stack()).runtime;
}

std::optional<Version> pinned_version(std::string_view versions) {
    return versions.starts_with("==") ? Version::try_parse(after_last(versions, '=')) : std::nullopt;
}

bool any_file(Catalog& catalog, const std::string& package, const Version& version,
              const std::function<bool(const Source&, std::string_view folder, std::string_view tags)>& visit) {
    for (const Source& source : catalog.sources(package)) {
        const Listing& listing = *source.listing;
        const auto release = std::ranges::find(listing.releases(), version, &Listing::Release::version);
        if (release == listing.releases().end() || source.kind == SourceKind::known_files) continue;
        for (uint32_t file = release->first_file; file < release->end_file; ++file) {
            const Listing::Kind& kind = listing.kinds()[listing.kind_of(file)];
            if (visit(source, listing.text(kind.folder), listing.text(kind.tags))) return true;
        }
    }
    return false;
}

const NamedIndex* explicit_index_of(const Manifest& manifest, const std::string& page) {
    for (const NamedIndex& index : manifest.installer.rules.indexes) {
        const bool has_page = same_index(index.url, index.is_flat ? page : index_above(page));
        if (has_page && index.use == NamedIndex::Use::when_named && !index.url.empty()) return &index;
    }
    return nullptr;
}

std::string plain_name(std::string_view text) {
    std::string name;
    for (const char c : lower(text)) name += is_alnum(c) ? c : ' ';
    return join(to_strings(words(name)), "-");
}

void add_roots(Strings& roots, const std::string& package, const Resolution& resolution) {
    Strings reached = {package};
    for (size_t i = 0; i < reached.size(); ++i) {
        for (const ResolvedPackage& other : resolution.packages) {
            if (other.name != reached[i]) continue;
            if (other.requested) add_once(roots, other.name);
            for (const std::string& needer : other.needed_by) add_once(reached, needer);
        }
    }
}

bool is_optional_on(const Fleet& fleet, const Machine& machine, const std::string& package) {
    return !install_brings(fleet, machine, {}, package) &&
           install_brings(fleet, machine, fleet.manifest.offer.parts, package);
}

PartList parts_for_lead(const Fleet& fleet, const Machine& machine) {
    const std::string& lead = machine.resolution.lead;
    if (!is_optional_on(fleet, machine, lead)) return {};
    // A part that is named `cpu` is the first for a machine that takes the CPU build, and the last for any other.
    PartList parts = fleet.manifest.offer.parts;
    std::ranges::stable_sort(parts, {}, [&](const Part& part) {
        const std::optional<Stack> named = Stack::parse(part.name);
        if (!named) return 1;
        return named->runtime == runtime_taken(machine.resolution) ? 0 : 2;
    });
    for (const Part& part : parts) {
        const bool is_build = std::ranges::count(fleet.build_parts, part, &BuildPart::part) > 0;
        if (!is_build && !has(machine.left_out, part) && install_brings(fleet, machine, {part}, lead)) return {part};
    }
    return {};
}

std::optional<Requirement> in_any_build(const Requirement& requirement, const PackageFacts& facts) {
    if (!stack_asked_by({.requirement = requirement})) return std::nullopt;
    const bool is_file = !requirement.url.empty();
    if (is_file && (requirement.url.starts_with("file:") || facts.rule(requirement.name).index.empty()))
        return std::nullopt;
    const auto version =
        is_file ? version_of_wheel_url(requirement.url) : Version::try_parse(requirement.specifiers.pin()->operand());
    if (!version) return std::nullopt;
    return Requirement{requirement.name,
                       requirement.extras,
                       SpecifierSet::parse("==" + version->without_local().text()),
                       {},
                       requirement.marker};
}

}  // namespace wg
