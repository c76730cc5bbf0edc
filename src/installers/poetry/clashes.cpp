// Poetry locks all of a project's groups and extras together, so only markers can keep two builds of a package apart.
#include <set>
#include <span>

#include "installers/project_channels.hpp"
#include "packaging/platform.hpp"

namespace wg {
namespace {

/// What one entry or requirement demands of a package. It has a source or versions.
struct PoetryClaim {
    std::string package;
    std::optional<Marker> marker;
    /// An index's name, or a URL.
    std::string source;
    SpecifierSet versions;
};

/// Poetry repeats an extra's requirement under the marker of each entry for that package.
void add_extras_claims(const Manifest& manifest, const Part& extra, const Requirement& wanted,
                       std::vector<PoetryClaim>& claims) {
    Strings markers;
    for (const PackageSource& source : manifest.sources) {
        if (source.package == wanted.name && !source.part)
            markers.push_back(source.marker ? source.marker->text() : "");
    }
    if (markers.empty()) markers.emplace_back();
    for (const std::string& marker : markers) {
        const std::string all =
            all_markers({fmt::format("extra == '{}'", extra.name), wanted.marker ? wanted.marker->text() : "", marker});
        claims.push_back({wanted.name, Marker::parse(all), wanted.url, wanted.specifiers});
    }
}

std::vector<PoetryClaim> poetry_claims(const Manifest& manifest, const PackageFacts& facts) {
    std::vector<InputLine> lines = manifest.dependencies;
    append(lines, manifest.installer.constraints);
    std::vector<PoetryClaim> claims;
    for (const auto& [part, own] : manifest.parts) {
        if (part.kind == Part::Kind::group) {
            append(lines, own);
        } else {
            for (const InputLine& line : own) add_extras_claims(manifest, part, line.requirement, claims);
        }
    }
    for (const InputLine& line : lines) {
        const Requirement& wanted = line.requirement;
        claims.push_back({wanted.name, wanted.marker, wanted.url, wanted.specifiers});
    }
    for (const PackageSource& source : manifest.sources)
        claims.push_back({source.package, source.marker, source.index + source.url, {}});
    std::erase_if(claims, [&](const PoetryClaim& claim) { return !facts.rule(claim.package).has_builds(); });
    return claims;
}

/// The machines with one of these Pythons, but only one of those that the claims' markers cannot tell apart.
std::vector<MarkerEnvironment> distinct_environments(const std::vector<PoetryClaim>& claims,
                                                     const std::string& requires_python) {
    std::string markers;
    for (const PoetryClaim& claim : claims) markers += claim.marker ? claim.marker->text() : "";
    std::vector<MarkerEnvironment> all = conceivable_environments();
    Strings asked;
    for (const auto& variable : all.front().values) {
        if (contains(markers, variable.first)) asked.push_back(variable.first);
    }
    std::vector<MarkerEnvironment> distinct;
    std::set<Strings> seen;
    for (MarkerEnvironment& environment : all) {
        Strings answers;
        for (const std::string& name : asked) answers.push_back(environment.values[name]);
        if (seen.contains(answers) ||
            !allows_python(requires_python, Dotted::parse_prefix(environment.values["python_version"]).value()))
            continue;
        seen.insert(std::move(answers));
        distinct.push_back(std::move(environment));
    }
    return distinct;
}

/// Whether one of the environments meets both, once it is given every extra that they ask for.
bool can_hold_together(const std::optional<Marker>& one, const std::optional<Marker>& other,
                       std::vector<MarkerEnvironment>& environments) {
    const std::string both = (one ? one->text() : "") + (other ? other->text() : "");
    constexpr std::string_view asking = "extra == \"";
    Strings extras;
    for (std::string_view rest = after(both, asking); !rest.empty(); rest = after(rest, asking))
        extras.emplace_back(before(rest, "\""));
    for (MarkerEnvironment& environment : environments) {
        environment.sets["extra"] = extras;
        if ((!one || one->evaluate(environment)) && (!other || other->evaluate(environment))) return true;
    }
    return false;
}

bool contradict(const PoetryClaim& one, const PoetryClaim& other) {
    if (!one.source.empty() && !other.source.empty()) return one.source != other.source;
    const Specifier* ours = one.versions.pin();
    const Specifier* theirs = other.versions.pin();
    if (ours == nullptr || theirs == nullptr || !ours->version() || !theirs->version()) return false;
    return !one.versions.contains(*theirs->version()) && !other.versions.contains(*ours->version());
}

}  // namespace

PoetryClashes poetry_clashes(const Manifest& manifest, const PackageFacts& facts) {
    if (manifest.tool != Tool::poetry) return {};
    const std::vector<PoetryClaim> claims = poetry_claims(manifest, facts);
    PoetryClashes clashes;
    // Most projects have no contradiction, and need none.
    std::vector<MarkerEnvironment> environments;
    for (size_t i = 0; i < claims.size(); ++i) {
        for (const PoetryClaim& other : std::span(claims).first(i)) {
            const PoetryClaim& one = claims[i];
            if (one.package != other.package || !contradict(one, other)) continue;
            if (environments.empty()) environments = distinct_environments(claims, manifest.requires_python);
            if (can_hold_together(one.marker, other.marker, environments))
                append(clashes[one.package], Strings{one.source, other.source});
        }
    }
    return clashes;
}

std::string why_poetry_cannot_lock(const PoetryClashes& clashes) {
    return "Poetry locks all groups and extras together, and they contradict each other on " + clashes.begin()->first;
}

}  // namespace wg
