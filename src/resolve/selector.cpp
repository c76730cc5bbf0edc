#include "resolve/selector.hpp"

#include "judge/needs.hpp"
#include "machine/toolchain.hpp"
#include "resolve/obstacles.hpp"

namespace wg {
namespace {

int version_number(const Dotted& version) {
    return version[0] * 10000 + version[1] * 100 + version[2];
}

/// 0 for the toolkit's own version, then its series, then its major.
int distance_from_toolkit(const Stack& stack, const std::optional<Stack>& toolkit) {
    if (!toolkit || toolkit->runtime != stack.runtime || toolkit->version[0] != stack.version[0]) return 3;
    if (toolkit->version == stack.version) return 0;
    return toolkit->version[1] == stack.version[1] ? 1 : 2;
}

bool driver_is_unknown(const Cards& cards) {
    return std::ranges::any_of(cards, [](const Card& card) {
        return card.gpu->runtime == Runtime::cuda && !card.host->driver && !card.host->toolkit;
    });
}

/// A package whose name fixes its stack has no choice to make, and one with only GPU builds none under `cpu`.
bool binds(const Wish& wish, const Offering& offering) {
    const PackageRule& rule = offering.rule();
    if (!wish.package.empty()) return wish.package == offering.name() || wish.package == rule.framework;
    return !rule.framework.empty() || (!Stack::find_in(offering.name()) && (wish.stack.is_gpu() || !rule.stack));
}

/// pip knows of no vendor index, but a pinned tag can only mean a file from there.
bool pip_sees(const Offering& offering, const Candidate& candidate, const std::vector<InputLine>& lines,
              const Request& request) {
    const std::vector<UseIndex>& changes = request.index_changes;
    const std::string_view channel = candidate.channel.empty() ? candidate.version->local() : candidate.channel;
    const auto brings_it = [&](const UseIndex& change) {
        const Views folders = words(change.to, "/");
        return (channel.empty() || has(folders, channel)) && !change.to.empty() &&
               (!change.from.empty() || folders.back() == offering.name());
    };
    const auto takes_it_away = [&](const UseIndex& change) {
        return !change.from.empty() && candidate.file.source->url.starts_with(change.from) && offering.has_builds();
    };
    if (std::ranges::any_of(changes, brings_it)) return true;
    if (std::ranges::any_of(changes, takes_it_away)) return false;
    const bool is_of_family = offering.has_builds() && !offering.rule().index.empty();
    for (const ChannelRequest& named : request.channels) {
        if (named.is_out_of_reach && channel == named.stack.label()) return true;
    }
    if (is_of_family && candidate.source() == SourceKind::general &&
        std::ranges::any_of(request.channels, &ChannelRequest::is_only_source))
        return false;
    const auto pins_tag = [&](const InputLine& line) {
        const Specifier* pin = line.requirement.specifiers.pin();
        return line.requirement.name == offering.name() && pin != nullptr && contains(pin->operand(), "+");
    };
    return !is_vendors(candidate.source()) || std::ranges::any_of(lines, pins_tag);
}

}  // namespace

const Denial* Selector::denial(const Offering& offering, const Candidate& candidate, std::string_view build) const {
    return find_denial(request_.denials, offering.name(), *candidate.version, build);
}

Verdict Selector::judge(const Offering& offering, const Candidate& candidate, const Build& build) const {
    const PackageTraits traits{offering.rule(), offerings_.is_optional(offering), !offering.is_wheel(candidate)};
    Verdict verdict = judge_package(build, traits, offerings_.target(), run_terms_.cards);
    const Role role = offering.rule().role;
    const bool follows_no_framework = role != Role::framework && role != Role::companion;
    const bool is_listed =
        build.kernels.known() && !build.kernels.sampled && !build.lacks_evidence() && !traits.is_optional;
    // That data/ lacks a release of anything but a framework is no reason to take an older one.
    const bool unlisted =
        (verdict.code == codes::unknown_kernels && role != Role::framework && !is_listed) ||
        (verdict.code == codes::unknown_build && follows_no_framework && offering.is_wheel(candidate));
    const bool vouched_for = verdict.tier == Tier::unsure && is_vouched_for(candidate);
    if (unlisted || vouched_for) verdict.tier = Tier::good;
    if (vouched_for) verdict.code = {};
    return verdict;
}

bool Selector::is_vouched_for(const Candidate& candidate) const {
    return has(request_.site_tags, candidate.version->local()) || candidate.source() == SourceKind::installed;
}

bool Selector::spares_libraries() const {
    return std::ranges::any_of(run_terms_.kept, [](const Wish& wish) {
        return wish.stack.is_gpu() ? wish.stack.runtime == Runtime::cuda : wish.package.empty();
    });
}

Policy Selector::policy_for(const std::vector<Taken>& files) {
    Policy policy{.card_sets = {run_terms_.cards},
                  .spares_libraries = spares_libraries(),
                  .is_locked = request_.is_locked,
                  .is_partial = request_.no_deps};
    for (const Taken& file : files) {
        if (!file.offering->has_builds()) continue;
        if (assess(*file.offering, *file.candidate).kept) policy.kept.push_back(file.offering->name());
        if (is_vouched_for(*file.candidate)) policy.vouched_for.push_back(file.offering->name());
    }
    return policy;
}

Verdict Selector::judge_runtime(const Offering& offering, const Candidate& candidate) {
    Verdict verdict = judge_library(offerings_.pick(offering, candidate), offerings_.target(),
                                    spares_libraries() ? Cards() : run_terms_.cards);
    if (verdict.fit != Fit::incompatible) verdict.tier = Tier::good;
    return verdict;
}

/// Of those that are known to run that way.
bool Selector::has_newer_release_through_ptx(const Offering& offering, uint32_t release) {
    PtxSearch& search = ptx_searches_.try_emplace(&offering, PtxSearch{offering.candidates().size()}).first->second;
    while (search.found == 0 && search.unseen > 0 && offering[search.unseen - 1].release > release) {
        const Candidate& candidate = offering[--search.unseen];
        if (!candidate.usable() || offerings_.build_needs_request(offering, candidate)) continue;
        const Build* build = offerings_.build(offering, candidate);
        if (build != nullptr && !build->lacks_evidence() && judge(offering, candidate, *build).tier == Tier::jit)
            search.found = candidate.release;
    }
    return search.found > release;
}

void Selector::weigh_readings(const Offering& offering, const Candidate& candidate, Assessment& assessment) {
    const Readings& readings = offerings_.readings();
    const Build* build = assessment.build;
    Verdict& verdict = assessment.verdict;
    // What is only guessed against a wheel must not keep it from being chosen, and so read.
    const bool is_guess =
        (verdict.code.is_one_of({codes::unknown_kernels, codes::unknown_build}) &&
         (build == nullptr || build->lacks_evidence() || build->kernels.sampled)) ||
        (verdict.may_be_disproved && offering.rule().role == Role::ordinary) ||
        (verdict.code == codes::no_kernels && build != nullptr && !build->kernels.inferred_from.empty());
    assessment.admitted |= is_guess && offerings_.may_read(offering, candidate);
    // An older release will hardly have kernels for a GPU that a newer one serves through PTX, so it is not tried
    // first.
    const bool is_unproven = offering.has_builds() && offering.rule().role != Role::framework &&
                             (is_guess || build == nullptr || !offering.is_wheel(candidate));
    if (is_unproven && run_terms_.tier < Tier::jit && has_newer_release_through_ptx(offering, candidate.release)) {
        verdict = Verdict::unsure(codes::unknown_kernels, "is not known to have more kernels than a newer release");
        assessment.admitted = false;
    }
    // Once the budget has run out in a search through older releases, only one that is known to run will do.
    const bool is_unjudged = is_guess || build == nullptr || !offering.is_wheel(candidate);
    if (is_unjudged && has(readings.exhausted_packages, offering.name())) {
        verdict = Verdict::unsure(codes::unknown_kernels, "could not be judged, and a newer release does not run");
        assessment.admitted = run_terms_.tier >= Tier::unsure;
    }
    if (!has(readings.unfit_packages, offering.name()) || !candidate.usable() || !offering.is_wheel(candidate)) return;
    if (const auto presumed = readings.presumed.find(offering.address(candidate));
        presumed != readings.presumed.end()) {
        verdict = presumed->second;
    } else if (build == nullptr && offering.has_builds()) {
        verdict =
            Verdict::refuse(codes::cpu_only, "has no GPU code, unlike other releases, and would leave the GPU unused");
    }
    assessment.admitted &= verdict.tier <= run_terms_.tier;
}

void Selector::rank(const Offering& offering, const Candidate& candidate, Assessment& assessment) const {
    const Target& target = offerings_.target();
    const Build* build = assessment.build;
    const std::string_view tag = candidate.version->local();
    const auto preference = request_.preferences.find(offering.name());
    const bool kept = preference != request_.preferences.end() && preference->second == *candidate.version;

    assessment[Criterion::tier] =
        static_cast<int>(assessment.verdict.tier) * 2 + (assessment.verdict.fit == Fit::incompatible ? 1 : 0);
    assessment[Criterion::unverified] = candidate.source() == SourceKind::known_files && !kept ? 1 : 0;
    assessment[Criterion::not_kept] = kept ? static_cast<int>(candidate.source() != SourceKind::installed) : 2;
    assessment[Criterion::not_site] = has(request_.site_tags, tag) ? 0 : 1;
    assessment[Criterion::from_publisher] = candidate.source() == SourceKind::publisher ? 1 : 0;
    assessment[Criterion::warned] = 1;
    assessment[Criterion::toolkit] = 4;
    assessment[Criterion::compiled] = offering.is_wheel(candidate) ? 0 : 1;
    if (build == nullptr || !build->stack || !offering.is_wheel(candidate)) return;

    const Stack& stack = *build->stack;
    if (run_terms_.cards.size() < target.cards().size()) {
        assessment[Criterion::cards_left] = -static_cast<int>(std::ranges::count_if(
            target.cards(), [&](const Card& card) { return target.judge(*build, {card}).tier != Tier::bad; }));
    }
    assessment[Criterion::needless_gpu] = stack.is_gpu() && assessment.verdict.fit == Fit::cpu ? 1 : 0;
    const auto compiler = request_.compilers.find(offering.name());
    assessment[Criterion::toolkit] =
        distance_from_toolkit(stack, compiler == request_.compilers.end() ? target.toolkit() : compiler->second);
    const bool is_other_major = target.toolkit() && !target.toolkit()->major().overlaps(stack);
    assessment[Criterion::warned] =
        static_cast<int>(std::ranges::count(assessment.verdict.cautions, Severity::warning, &Notice::severity)) +
        (is_other_major || !stack.is_gpu() ? 1 : 0);
    if (driver_is_unknown(run_terms_.cards)) assessment[Criterion::driver_demand] = version_number(stack.version);
    assessment[Criterion::not_default] = build->is_default ? 0 : 1;
    assessment[Criterion::driver_short] = assessment.verdict.driver_in_full ? 0 : 1;
    assessment[Criterion::age] = -version_number(stack.version);
    const bool plain =
        tag.empty() ? candidate.channel.empty() || candidate.channel == build->label : tag == build->label;
    assessment[Criterion::variant] = (plain ? 0 : 2) + (tag.empty() && !build->is_default ? 1 : 0);
}

bool Selector::fits(const Offering& offering, const Candidate& candidate, const Assessment& assessment) const {
    const Target& target = offerings_.target();
    const auto asks_for_cpu = [](const Wish& wish) { return !wish.stack.is_gpu(); };
    const bool is_idle = assessment.verdict.fit == Fit::cpu && (target.wants_gpu() || !target.cards().empty()) &&
                         target.platform().os != Os::macos && std::ranges::none_of(run_terms_.kept, asks_for_cpu);
    return offering.is_wheel(candidate) && assessment.admitted && assessment.verdict.tier != Tier::jit && !is_idle;
}

/// What earlier runs have shown that the answer can do without.
void Selector::narrow(const Offering& offering, const Candidate& candidate, Assessment& assessment) const {
    const Readings& readings = offerings_.readings();
    if (!assessment.admitted || candidate.source() == SourceKind::installed) return;
    if (has(readings.must_fit, offering.name()) && !fits(offering, candidate, assessment)) {
        assessment.admitted = false;
        assessment.verdict.code = codes::outranked;
        assessment.verdict.reason =
            offering.is_wheel(candidate) ? "would make less use of the GPU" : "would have to be compiled";
    }
    const bool is_stable = candidate.source() != SourceKind::channel && candidate.source() != SourceKind::vendor_index;
    if (is_stable && has(readings.unstable, offering.name())) {
        assessment.admitted = false;
        assessment.verdict.code = codes::not_requested;
        assessment.verdict.reason = "is a stable build, and you named a channel of other builds";
    }
}

bool Selector::is_kept(const Offering& offering, const Candidate& candidate, const Stack& stack) {
    return std::ranges::any_of(run_terms_.kept, [&](const Wish& wish) {
        if (!wish.stack.overlaps(stack)) return false;
        if (wish.package.empty() || binds(wish, offering)) return true;
        const BuiltAgainst* tie = offerings_.pick(offering, candidate).built_against();
        return tie != nullptr && tie->framework.name == wish.package;
    });
}

void Selector::grant_wishes(const Offering& offering, const Candidate& candidate, Assessment& assessment) {
    const Build& build = *assessment.build;
    Verdict& verdict = assessment.verdict;
    const Target& target = offerings_.target();
    assessment.kept =
        build.stack && verdict.code != codes::toolkit_mismatch && is_kept(offering, candidate, *build.stack);
    assessment.admitted |= assessment.kept;
    // A build that is kept is for a machine that is not in sight, so nothing shows that it fails there.
    if (assessment.kept && target.only_integrated() && verdict.fit == Fit::incompatible)
        verdict = target.judge(build, {});
    if (assessment.kept && verdict.code == codes::newer_than_toolkit) verdict.fit = Fit::unknown;

    std::vector<Stack> allowed;
    for (const Wish& wish : run_terms_.only) {
        if (binds(wish, offering)) allowed.push_back(wish.stack);
    }
    if (!assessment.admitted || allowed.empty() || !build.stack) return;
    const BuiltAgainst* tie = offerings_.pick(offering, candidate).built_against();
    const auto suits = [&](const Stack& stack) {
        return build.stack->overlaps(stack) || (tie != nullptr && tie->accepts(stack));
    };
    if (std::ranges::any_of(allowed, suits)) return;
    assessment.admitted = false;
    verdict.code = codes::not_requested;
    verdict.reason = fmt::format("is not the {} build that was asked for", in_words(labels_of(allowed), "or"));
}

void Selector::respect_owner(const Offering& offering, const Candidate& candidate, Assessment& assessment) const {
    const std::string& name = offering.name();
    if (!has(request_.untouchable, name)) {
        // Beside a CPU framework that has to stay, no other build would load.
        assessment.admitted |=
            assessment.verdict.code == codes::cpu_only && has(request_.untouchable, offering.rule().framework);
    } else if (candidate.source() == SourceKind::installed) {
        assessment.admitted = true;
        assessment.verdict.tier = Tier::good;
    } else if (const auto installed = request_.preferences.find(name);
               installed != request_.preferences.end() &&
               candidate.version->public_key() == installed->second.public_key()) {
        // An installer takes that release for installed already.
        const auto asks_for_build = [&](const InputLine& line) {
            return line.requirement.name == name && stack_asked_by(line);
        };
        assessment.admitted &= request_.accelerator || std::ranges::any_of(request_.lines, asks_for_build);
    }
}

/// What the site, the environment's owner or a plain installer allows, whatever the verdict.
void Selector::apply_policy(const Offering& offering, const Candidate& candidate, Assessment& assessment) const {
    if (const Denial* denied =
            denial(offering, candidate, assessment.build == nullptr ? "" : assessment.build->label)) {
        assessment.admitted = false;
        assessment.verdict = Verdict::refuse(codes::denied, "is denied by this site: " + denied->reason);
    }
    const auto compiler = request_.compilers.find(offering.name());
    if (compiler != request_.compilers.end() && assessment.admitted && assessment.build != nullptr) {
        const std::string reason = why_not_against(compiler->second, assessment.build->stack.value_or(Stack()));
        assessment.admitted = reason.empty();
        if (!reason.empty()) assessment.verdict = Verdict::refuse(codes::nvcc_mismatch, reason);
    }
    if (!request_.untouchable.empty()) respect_owner(offering, candidate, assessment);
    if (!run_terms_.like_pip) return;
    assessment.admitted = pip_sees(offering, candidate, run_terms_.lines, request_);
    if (!assessment.admitted)
        assessment.verdict = Verdict::refuse(codes::not_visible, "is in no index that pip is given");
}

const Assessment& Selector::assess(const Offering& offering, const Candidate& candidate) {
    if (const auto found = assessments_.find(&candidate); found != assessments_.end()) return found->second;
    Assessment result;
    result.build = offerings_.build(offering, candidate);
    result.verdict.fit = Fit::any;
    const bool is_library = offering.is_plain_library();
    if (is_library) result.verdict = judge_runtime(offering, candidate);
    if (!is_library && result.build != nullptr) result.verdict = judge(offering, candidate, *result.build);
    result.admitted = result.verdict.tier <= run_terms_.tier;
    weigh_readings(offering, candidate, result);
    if (!is_library && result.build != nullptr && !offerings_.is_optional(offering))
        grant_wishes(offering, candidate, result);
    apply_policy(offering, candidate, result);
    narrow(offering, candidate, result);
    if (!candidate.usable()) {
        result.admitted = false;
        if (result.verdict.code != codes::wrong_vendor)
            result.verdict = obstacle_verdict(offering, candidate, offerings_.target());
    }
    if (!run_terms_.like_pip) rank(offering, candidate, result);
    if (run_terms_.like_pip && request_.preferences.contains(offering.name()))
        result[Criterion::not_kept] = candidate.source() == SourceKind::installed ? 0 : 1;
    return assessments_.try_emplace(&candidate, std::move(result)).first->second;
}

const Candidate* Selector::best(const Offering& offering, const Release& release,
                                const std::function<bool(uint32_t)>& test) {
    const Candidate* best = nullptr;
    for (const uint32_t index : release.candidates()) {
        const Candidate& candidate = offering[index];
        if (!candidate.usable() || (test && !test(index))) continue;
        const Assessment& assessment = assess(offering, candidate);
        // Of equals the later wins, which is pip's whole rule.
        if (assessment.admitted && (best == nullptr || assessment.rank <= assess(offering, *best).rank))
            best = &candidate;
    }
    return best;
}

}  // namespace wg
