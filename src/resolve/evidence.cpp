// Gathers what a catalog has about a candidate, for `identify` and `make_pick`.
#include "resolve/offering_cache.hpp"

namespace wg {
namespace {

/// All that takes no request.
Evidence evidence_in_name(const Offering& offering, const Candidate& candidate, const Readings& readings) {
    Evidence evidence{offering.name(), *candidate.version};
    const bool is_installed = candidate.source() == SourceKind::installed;
    if (!offering.is_wheel(candidate)) {
        evidence.form = Evidence::Form::source;
    } else if (!is_installed && candidate.file.tags().ends_with("-any")) {
        evidence.form = Evidence::Form::wheel_for_any_platform;
    }
    if (!is_installed) evidence.channel = candidate.channel;
    if (const Provenance& place = candidate.file.source->provenance; !place.source.empty())
        evidence.provenance = &place;
    evidence.is_unpublished = candidate.file.source->is_unpublished;
    evidence.has_sign =
        evidence.form != Evidence::Form::wheel_for_any_platform && has(readings.gpu_packages, offering.name());
    evidence.catches_failure = has(readings.catching_packages, offering.name());
    return evidence;
}

}  // namespace

bool shows_gpu_code(const Contents* contents) {
    const std::optional<Build> build = contents == nullptr ? std::nullopt : contents->build();
    return build && build->stack && build->stack->is_gpu();
}

const Contents* OfferingCache::contents(const Offering& offering, const Candidate& candidate) {
    const bool is_at_hand = candidate.source() == SourceKind::direct || candidate.source() == SourceKind::installed;
    if (readings_.files.empty() && !is_at_hand) return nullptr;
    const auto read = readings_.files.find(offering.address(candidate));
    if (read != readings_.files.end() && read->second != nullptr) return read->second;
    return is_at_hand && (offering.has_builds() || offering.rule().role == Role::runtime)
               ? catalog_.contents(offering.link(candidate))
               : nullptr;
}

bool OfferingCache::may_read(const Offering& offering, const Candidate& candidate) const {
    return readings_.is_on && candidate.usable() && offering.is_wheel(candidate) &&
           candidate.source() != SourceKind::known_files && candidate.source() != SourceKind::installed &&
           (readings_.files.empty() || !readings_.files.contains(offering.address(candidate)));
}

bool OfferingCache::is_optional(const Offering& offering) const {
    const bool can_do_without = offering.rule().role == Role::neutral ||
                                has(readings_.catching_packages, offering.name()) ||
                                (has(readings_.incidental_packages, offering.name()) && !is_requested(offering));
    return can_do_without && !has(gpu_requested_, offering.name());
}

const std::vector<Requirement>* OfferingCache::plain_requirements(const Offering& offering,
                                                                  const Candidate& candidate) {
    if (!candidate.usable()) return nullptr;
    const Dependencies& plain = dependencies(offering, candidate);
    return plain.certainty == Certainty::unreadable ? nullptr : &plain.requirements;
}

std::optional<FrameworkRelease> OfferingCache::find_framework(const Requirement& wanted) {
    const Offering& offering = get(wanted.name);
    for (const Release& release : offering.releases() | std::views::reverse) {
        const bool hidden = release.version->is_prerelease() && wanted.specifiers.pin() == nullptr;
        if (hidden || !wanted.specifiers.contains(*release.version)) continue;
        const Candidate* untagged = offering.untagged_wheel(release);
        const Build* its = untagged == nullptr ? nullptr : build(offering, *untagged);
        return FrameworkRelease{*release.version, its == nullptr ? std::nullopt : its->stack};
    }
    return std::nullopt;
}

Evidence OfferingCache::evidence(const Offering& offering, const Candidate& candidate) {
    Evidence evidence = evidence_in_name(offering, candidate, readings_);
    evidence.contents = contents(offering, candidate);
    // An installed package's file name is made up, so only its own record tells.
    if (candidate.source() == SourceKind::installed && evidence.contents != nullptr &&
        evidence.contents->platform == "any")
        evidence.form = Evidence::Form::wheel_for_any_platform;
    evidence.requirements = [this, &offering, &candidate] { return plain_requirements(offering, candidate); };
    if (candidate.usable())
        evidence.find_framework = [this](const Requirement& wanted) { return find_framework(wanted); };
    return evidence;
}

const Build* OfferingCache::build(const Offering& offering, const Candidate& candidate) {
    if (!offering.has_builds() && offering.rule().role != Role::runtime) return nullptr;
    auto found = builds_.find(&candidate);
    if (found == builds_.end()) {
        const Evidence seen = evidence(offering, candidate);
        // What an earlier step of a recipe installs has no files to look at, and has been identified then.
        const Pick* earlier = seen.contents == nullptr ? installed_pick(offering, candidate) : nullptr;
        auto build = earlier == nullptr ? identify(seen, target_.facts(), target_.platform()) : earlier->build;
        found = builds_.try_emplace(&candidate, std::move(build)).first;
    }
    const std::optional<Build>& build = found->second;
    return build ? &*build : nullptr;
}

std::optional<Build> OfferingCache::build_with(const Offering& offering, const Candidate& candidate,
                                               const Contents& contents) {
    Evidence seen = evidence(offering, candidate);
    seen.contents = &contents;
    return identify(seen, target_.facts(), target_.platform());
}

bool OfferingCache::build_needs_request(const Offering& offering, const Candidate& candidate) const {
    if (builds_.contains(&candidate)) return false;
    bool asked = false;
    Evidence evidence = evidence_in_name(offering, candidate, readings_);
    evidence.requirements = [&] {
        asked = true;
        return nullptr;
    };
    evidence.find_framework = [&](const Requirement& /*wanted*/) {
        asked = true;
        return std::nullopt;
    };
    identify(evidence, target_.facts(), target_.platform());
    // A file that was read has been chosen before, so its metadata is at hand.
    return asked && (readings_.files.empty() || !readings_.files.contains(offering.address(candidate)));
}

const Pick& OfferingCache::pick(const Offering& offering, const Candidate& candidate) {
    if (const auto found = picks_.find(&candidate); found != picks_.end()) return found->second;
    const Build* its = build(offering, candidate);
    Pick pick = make_pick(evidence(offering, candidate), its == nullptr ? std::nullopt : std::optional(*its),
                          target_.facts(), target_.platform());
    if (offering.direct() != nullptr && offering.direct()->metadata.version.empty()) {
        pick.version = {};
        // Its name is a guess too, and the limits in data/ are about published releases.
        std::erase_if(pick.ties, [](const Tie& tie) { return std::holds_alternative<Requirement>(tie); });
    }
    for (const Requirement* limit : limits_in_extras(offering, candidate)) pick.ties.emplace_back(*limit);
    pick.is_optional = is_optional(offering);
    pick.is_requested = requested_.contains(offering.name());
    pick.requirements = [this, &offering, &candidate] {
        return candidate.usable() ? &dependencies(offering, candidate, every_extra).requirements : nullptr;
    };
    if (candidate.source() == SourceKind::known_files) assume_libraries(pick, target_.facts(), target_.platform());
    return picks_.try_emplace(&candidate, std::move(pick)).first->second;
}

}  // namespace wg
