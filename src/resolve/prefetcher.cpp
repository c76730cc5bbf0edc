#include "resolve/prefetcher.hpp"

#include <utility>

#include "base/error.hpp"

namespace wg {

Prefetcher::Prefetcher(Selector& selector) : selector_(selector), offerings_(selector.offerings()) {
    for (const InputLine& line : selector.run_terms().lines)
        users_limits_.emplace(line.requirement.name, &line.requirement);
    offerings_.catalog().before_waiting(while_alive([this] { start_guesses(); }));
}

Prefetcher::~Prefetcher() {
    *alive_ = false;
}

std::function<void()> Prefetcher::while_alive(std::function<void()> work) {
    return [alive = alive_, work = std::move(work)] {
        try {
            if (*alive) work();
        } catch (const Error&) {
            return;  // If it matters, the solver meets the same error.
        }
    };
}

void Prefetcher::start_guesses() {
    for (const auto& [offering, candidate] : std::exchange(candidates_, {})) {
        if (candidate->file.is_wheel()) offerings_.catalog().when_described(candidate->file.link(), [] {});
    }
    const std::vector<const Requirement*> expected = std::exchange(requirements_, {});
    for (const Requirement* requirement : expected) guess(*requirement);
    for (const Requirement* requirement : expected) guess_usual_needs(*requirement);
}

void Prefetcher::guess(const Requirement& requirement) {
    const auto [first, last] = users_limits_.equal_range(requirement.name);
    const bool direct = std::any_of(first, last, [](const auto& entry) { return !entry.second->url.empty(); });
    if (direct || !requirement.url.empty() || !guessed_.insert(requirement.text()).second) return;
    offerings_.catalog().when_listed(requirement.name, while_alive([this, &requirement] {
                                         const Offering& offering = offerings_.get(requirement.name);
                                         if (const Candidate* candidate = likely_candidate(offering, requirement))
                                             follow(offering, *candidate, requirement.extras);
                                     }));
}

void Prefetcher::guess_usual_needs(const Requirement& requirement) {
    if (selector_.request().no_deps || offerings_.catalog().places(requirement.name).empty()) return;
    const std::optional<Version> version = requirement.named_version();
    for (const std::string& name : offerings_.facts().usual_needs(requirement.name, version ? &*version : nullptr,
                                                                  nullptr, offerings_.target().platform()))
        guess(hinted_.emplace_back(Requirement::parse(name)));
}

void Prefetcher::follow(const Offering& offering, const Candidate& candidate, const Strings& extras) {
    // A source archive has to be fetched whole, which is too much for a guess.
    if (!candidate.file.is_wheel() || candidate.source() == SourceKind::known_files) return;
    const bool is_known =
        offering.rule().role == Role::framework && !offerings_.build_needs_request(offering, candidate);
    const Build* build = is_known && !selector_.request().no_deps ? offerings_.build(offering, candidate) : nullptr;
    const auto guess_needs = [this, &offering, &candidate, &extras] {
        if (selector_.request().no_deps) return;
        Strings all = {""};
        append(all, extras);
        for (const std::string& extra : all) {
            for (const Requirement& need : offerings_.dependencies(offering, candidate, extra).requirements)
                guess(need);
        }
    };
    offerings_.catalog().when_described(candidate.file.link(), while_alive(guess_needs));
    if (build == nullptr || !build->stack) return;
    // These are pinned, so only their pages can be guessed.
    for (const std::string& name : offerings_.facts().usual_needs(offering.name(), candidate.version, &*build->stack,
                                                                  offerings_.target().platform()))
        offerings_.catalog().when_listed(name, [] {});
}

bool Prefetcher::user_allows(const std::string& name, const Version& version) const {
    const auto [first, last] = users_limits_.equal_range(name);
    return std::all_of(first, last, [&](const auto& entry) { return entry.second->specifiers.contains(version); });
}

const Candidate* Prefetcher::likely_candidate(const Offering& offering, const Requirement& requirement) {
    const auto wanted = [&](uint32_t index) {
        const Candidate& candidate = offering[index];
        return candidate.usable() && !candidate.yanked && requirement.specifiers.contains(*candidate.version) &&
               user_allows(offering.name(), *candidate.version);
    };
    for (const Release& release : offering.releases() | std::views::reverse) {
        if (release.version->is_prerelease() && !selector_.request().prereleases) continue;
        if (std::ranges::none_of(release.candidates(), wanted)) continue;
        if (!offering.has_builds()) return &offering[release.first];
        const auto pairing = offerings_.facts().pairing(offering.name(), *release.version);
        if (pairing && pairing->accepts.specifiers.pin() != nullptr &&
            !user_allows(pairing->accepts.name, pairing->built_for))
            continue;
        for (const uint32_t index : release.candidates()) {
            if (wanted(index) && offerings_.build_needs_request(offering, offering[index])) return &offering[index];
        }
        if (const Candidate* best = selector_.best(offering, release, wanted)) return best;
    }
    return nullptr;
}

}  // namespace wg
