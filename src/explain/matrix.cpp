#include "explain/matrix.hpp"

#include "base/error.hpp"
#include "explain/explanation.hpp"
#include "resolve/reading.hpp"

namespace wg {

namespace {

/// The wheel that `resolve` would read first. If it has GPU code, the others are no longer taken to have none.
Readings read_newest(const Requirement& requirement, const Request& request, const Target& target, Catalog& catalog) {
    Readings readings{.is_on = true};
    OfferingCache offerings(catalog, target, request, readings);
    Selector selector(offerings, request, {.lines = {{requirement}}, .cards = target.cards(), .tier = Tier::bad});
    const Offering& offering = offerings.get(requirement.name);
    for (const Release& release : offering.releases() | std::views::reverse) {
        const bool is_shown =
            offering.matches(release, requirement.specifiers) &&
            (!release.version->is_prerelease() || request.prereleases || requirement.specifiers.names_prerelease());
        const Candidate* best = is_shown ? selector.best(offering, release) : nullptr;
        if (best == nullptr) continue;
        read_due_wheels(selector, {{&offering, best}}, readings);
        break;
    }
    readings.is_on = false;
    return readings;
}

}  // namespace

std::vector<MatrixCell> build_matrix(const Requirement& requirement, const Request& request, const Target& target,
                                     Catalog& catalog) {
    OfferingCache offerings(catalog, target, request, read_newest(requirement, request, target, catalog));
    RunTerms run_terms;
    run_terms.cards = target.cards();
    if (request.accelerator) run_terms.only = run_terms.kept = {{*request.accelerator, {}}};
    Selector selector(offerings, request, std::move(run_terms));
    const Offering& offering = offerings.get(requirement.name);
    const bool prereleases = request.prereleases || requirement.specifiers.names_prerelease();

    std::vector<MatrixCell> cells;
    for (const Release& release : offering.releases() | std::views::reverse) {
        if (release.version->is_prerelease() && !prereleases) continue;
        const Candidate* best =
            offering.matches(release, requirement.specifiers) ? selector.best(offering, release) : nullptr;
        for (const uint32_t index : release.candidates()) {
            const Candidate& candidate = offering[index];
            const bool placeholder = candidate.obstacle == Obstacle::format && offering.rule().role == Role::framework;
            if (candidate.obstacle == Obstacle::platform || placeholder ||
                !offering.matches(candidate, requirement.specifiers))
                continue;
            const Assessment& assessment = selector.assess(offering, candidate);
            const Build plain;
            const Build& build = assessment.build == nullptr ? plain : *assessment.build;
            cells.push_back({release.version->text(), candidate.version->text(), build.label, assessment.verdict,
                             build.is_default, build.is_inferred(), candidate.source() != SourceKind::known_files,
                             &candidate == best});
        }
    }
    if (cells.empty()) {
        const auto matches = [&](const Release& release) { return offering.matches(release, requirement.specifiers); };
        throw bad_input(fmt::format("nothing matches {}: {}", requirement.text(),
                                    std::ranges::any_of(offering.releases(), matches)
                                        ? "it has no final release for " + target.platform().family()
                                        : why_nothing_matches(offering, requirement, offerings)));
    }
    return cells;
}

}  // namespace wg
