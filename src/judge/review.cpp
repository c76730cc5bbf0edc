#include "judge/review.hpp"

#include "judge/load_faults.hpp"
#include "judge/needs.hpp"
#include "judge/rules.hpp"

namespace wg {
namespace {

constexpr std::string_view name_another_machine = "For another machine, pass --gpu NAME or --host FILE";

bool is_plain_library(const Pick& pick) {
    return pick.rule.role == Role::runtime;
}

class Reviewer {
public:
    Reviewer(const Environment& environment, const Target& target, const Policy& policy)
        : environment_(environment), picks_(environment.picks), target_(target), policy_(policy) {}

    [[nodiscard]] Cards best_cards() const {
        const std::vector<Cards> sets = policy_.card_sets.empty() ? target_.service_groups() : policy_.card_sets;
        if (sets.size() == 1) return sets.front();
        const auto failures = [&](const Cards& cards) {
            return std::ranges::count_if(picks_, [&](const Pick& pick) { return fails(pick, cards); });
        };
        return *std::ranges::min_element(sets, {}, failures);
    }

    Findings run() {
        cards_ = best_cards();
        for (const Pick& pick : picks_) {
            if (pick.build && !is_plain_library(pick)) review_build(pick);
        }
        for (const Pick& pick : picks_) {
            if (is_plain_library(pick)) review_library(pick);
        }
        for (Finding& clash : find_clashes(picks_)) review_clash(std::move(clash));
        append(findings_, find_unfit_compilers(environment_, target_));
        if (!policy_.is_partial) append(findings_, find_missing_libraries(environment_, target_));
        if (!policy_.is_partial && policy_.is_locked) append(findings_, find_unlocked_libraries(environment_, target_));
        if (!policy_.is_partial) append(findings_, find_misnamed(environment_, target_));
        review_loading();
        return std::move(findings_);
    }

private:
    [[nodiscard]] Verdict verdict_on(const Pick& pick, const Cards& cards) const {
        if (is_plain_library(pick)) return judge_library(pick, target_, policy_.spares_libraries ? Cards() : cards);
        Verdict verdict = judge_package(*pick.build, {pick.rule, pick.is_optional, pick.is_source}, target_, cards);
        if (verdict.tier == Tier::unsure && has(policy_.vouched_for, pick.name)) verdict.code = {};
        return verdict;
    }

    /// A build that is kept is for a machine that is not in sight, or is meant to leave the GPU unused.
    [[nodiscard]] bool is_excused(const Pick& pick, const Verdict& verdict) const {
        return has(policy_.kept, pick.name) && verdict.code != codes::toolkit_mismatch &&
               (verdict.fit != Fit::incompatible || verdict.code == codes::newer_than_toolkit);
    }

    [[nodiscard]] bool fails(const Pick& pick, const Cards& cards) const {
        if (is_plain_library(pick)) return verdict_on(pick, cards).fit == Fit::incompatible && must_run(pick, picks_);
        if (!pick.build) return false;
        const Verdict verdict = verdict_on(pick, cards);
        return verdict.tier == Tier::bad && !is_excused(pick, verdict);
    }

    [[nodiscard]] Severity severity_of_failure() const {
        if (!policy_.is_installed || (!cards_.empty() && !target_.only_integrated())) return Severity::error;
        // This may be a login node or an image build.
        if (target_.only_integrated()) return policy_.card_sets.empty() ? Severity::note : Severity::error;
        return target_.wants_gpu() ? Severity::warning : Severity::note;
    }

    Finding& add(const Pick& pick, Code code, Severity severity, std::string message, Fix fix = {}) {
        return findings_.emplace_back(
            finding_on(pick, Finding::About::build, std::move(code), severity, std::move(message), std::move(fix)));
    }

    /// For a sentence that does not start with the package.
    void remark(const Pick& pick, Code code, Severity severity, std::string sentence) {
        add(pick, std::move(code), severity, std::move(sentence)).subject.clear();
    }

    void review_build(const Pick& pick) {
        const Verdict verdict = verdict_on(pick, cards_);
        const Pick* framework = environment_.framework_of(pick);
        // A companion shares its framework's fate, so only a difference is news.
        const Verdict shared = framework == nullptr ? Verdict() : verdict_on(*framework, cards_);
        if (pick.build->mislabelled_as)
            add(pick, codes::mislabelled, Severity::warning,
                fmt::format("holds a {} build, whatever its name says", pick.build->label));
        if (fails(pick, cards_)) {
            const Verdict on_all = cards_.empty() ? verdict : verdict_on(pick, target_.cards());
            add(pick, on_all.code, severity_of_failure(), on_all.reason, on_all.remedy).is_consequence =
                verdict.code == shared.code;
        } else if (framework == nullptr || (!verdict.code.empty() && verdict.code != shared.code)) {
            tell_verdict(pick, verdict);
        }
        if (pick.is_optional && verdict.fit == Fit::cpu) return;
        for (const Notice& caution : verdict.cautions) {
            if (std::ranges::count(shared.cautions, caution.code, &Notice::code) == 0)
                add(pick, caution.code, caution.severity, caution.message);
        }
        if (verdict.tier != Tier::bad && verdict.fit != Fit::cpu) tell_cards_left_out(pick, framework);
        if (framework == nullptr && !policy_.is_installed) tell_assumptions(pick, verdict);
    }

    void tell_installed(const Pick& pick, const Verdict& verdict) {
        // That data/ lacks a package shows no fault in it.
        const bool is_harmless =
            verdict.tier == Tier::good || (verdict.fit == Fit::unknown && pick.rule.role != Role::framework);
        if (!verdict.code.empty())
            add(pick, verdict.code, is_harmless ? Severity::note : Severity::warning, verdict.reason, verdict.remedy);
    }

    /// Of a build that passes.
    void tell_verdict(const Pick& pick, const Verdict& verdict) {
        const bool is_kept = has(policy_.kept, pick.name);
        if (pick.is_optional && verdict.fit == Fit::cpu) {
            // Beside a framework that uses the GPU, nobody expects a CPU build.
            if (verdict.code == codes::gpu_unused ||
                (verdict.code == codes::cpu_only && environment_.framework_of(pick) != nullptr))
                add(pick, verdict.code, Severity::warning, verdict.reason, verdict.remedy);
        } else if (policy_.is_installed) {
            tell_installed(pick, verdict);
        } else if (is_kept && verdict.code == codes::cpu_only) {
            add(pick, codes::cpu_requested, Severity::note, "leaves the GPU unused, as you asked");
        } else if (is_kept && cards_.empty() && verdict.code.is_one_of({codes::no_gpu, codes::newer_than_toolkit})) {
            add(pick, codes::gpu_build_kept, Severity::note,
                "is kept as you asked, although no GPU is in sight to check it against");
        } else if (verdict.code == codes::no_gpu) {
            // Only of a framework and its companions is it known that a GPU build falls back on the CPU.
            const bool falls_back = !pick.rule.index.empty() || pick.rule.role == Role::framework;
            remark(pick, codes::no_gpu, Severity::note,
                   fmt::format(
                       "no GPU is in sight, and {} {}. {}", pick.title(),
                       falls_back ? "will run on the CPU; no smaller CPU build of it could be had" : "may need one",
                       name_another_machine));
        } else if (!verdict.code.empty()) {
            add(pick, verdict.code, Severity::warning, verdict.reason, verdict.remedy);
        } else if (verdict.fit == Fit::cpu && !is_kept && target_.platform().os != Os::macos) {
            remark(pick, codes::no_gpu, Severity::note,
                   target_.cards().empty()
                       ? fmt::format("no GPU is in sight, so this is the CPU build. {}", name_another_machine)
                       : fmt::format("no build supports the integrated {}, so this is the CPU build",
                                     target_.cards().front().title()));
        }
    }

    void tell_cards_left_out(const Pick& pick, const Pick* framework) {
        for (const Card& card : target_.cards()) {
            const auto leaves_it_out = [&](const Pick& one) {
                return target_.judge(*one.build, {card}).tier == Tier::bad;
            };
            if (has(cards_, card) || !leaves_it_out(pick) || (framework != nullptr && leaves_it_out(*framework)))
                continue;
            const Verdict own = target_.judge(*pick.build, {card});
            add(pick, codes::gpu_left_out, Severity::warning,
                fmt::format("{}, so {} is left out", own.reason, card.title()), own.remedy);
        }
    }

    void tell_assumptions(const Pick& pick, const Verdict& verdict) {
        const Build& build = *pick.build;
        if (build.is_inferred() && verdict.fit == Fit::unknown) {
            const std::string& neighbour = build.kernels.inferred_from;
            add(pick, codes::inferred, Severity::warning,
                fmt::format("is not in wheelguard's facts, so it is judged from {}{}",
                            build.basis.stack == Basis::neighbour ? "its metadata" : "its tag",
                            neighbour.empty() ? "" : " and from " + neighbour));
        }
        if (!build.stack || !build.stack->is_gpu() || verdict.fit == Fit::incompatible) return;
        const Host& host = target_.hosts().front();
        if (target_.cards().empty() && host.toolkit) {
            remark(pick, codes::assumed_target, Severity::note,
                   fmt::format("no GPU is in sight, so the target is {}, as {} suggests. The GPU's architecture could "
                               "not be checked: name it with --gpu",
                               host.toolkit->title(), host.toolkit_source));
        }
        if (verdict.driver_needed) {
            remark(pick, codes::driver_unknown, Severity::note,
                   fmt::format("the driver is unknown; {} needs {} or later", pick.title(),
                               verdict.driver_needed->text()));
        }
        const auto toolkit = target_.toolkit();
        if (toolkit && verdict.code.empty() && toolkit->runtime == build.stack->runtime &&
            !toolkit->major().overlaps(*build.stack)) {
            add(pick, codes::toolkit_major, Severity::warning,
                fmt::format("brings its own {}, and the loaded toolkit is {}: it runs, but extensions compiled with "
                            "that toolkit will not",
                            build.stack->title(), toolkit->title()));
        }
    }

    [[nodiscard]] bool has_error(const std::string& name) const {
        return std::ranges::any_of(
            findings_, [&](const Finding& one) { return one.package == name && one.severity == Severity::error; });
    }

    /// A library that cannot serve the cards is a fault only for a package that cannot do without it.
    void review_library(const Pick& library) {
        const Verdict verdict = verdict_on(library, cards_);
        if (verdict.fit != Fit::incompatible) return;
        const Pick* user = nullptr;
        for (const Pick& pick : picks_) {
            if (must_run(library, {&pick, 1}) && (user == nullptr || has_error(user->name) || user == &library))
                user = &pick;
        }
        if (must_run(library, picks_)) {
            Finding& finding = add(library, verdict.code, severity_of_failure(), verdict.reason, verdict.remedy);
            finding.other = user == nullptr ? "" : user->name;
            finding.is_consequence = user != nullptr && user != &library && has_error(user->name);
        } else if (verdict.code == codes::no_kernels) {
            const bool is_told = std::ranges::any_of(findings_, [&](const Finding& one) {
                return one.code == verdict.code && one.severity == Severity::error;
            });
            const Severity severity = policy_.is_installed ? Severity::note : Severity::warning;
            add(library, verdict.code, severity, verdict.reason + ", so what uses it may fail").is_consequence =
                is_told;
        }
    }

    void review_clash(Finding clash) {
        // One that is for the wrong machine is of another stack too, and each library of a second major says the same.
        clash.is_consequence = clash.severity == Severity::error
                                   ? clash.code == codes::mixed_stacks && has_error(clash.package)
                                   : std::ranges::count(findings_, clash.code, &Finding::code) > 0;
        findings_.push_back(std::move(clash));
    }

    /// One cause gets one finding: a package that is of the wrong release or stack lacks symbols and libraries too.
    [[nodiscard]] bool is_explained(const Finding& finding) const {
        return std::ranges::any_of(findings_, [&](const Finding& told) {
            const bool is_about_it = told.package == finding.package || told.other == finding.package;
            // Where two majors of a library are installed, the file that they share is the news.
            if (finding.code == codes::files_overwritten && policy_.is_installed && told.severity == Severity::error)
                return false;
            if (finding.about == Finding::About::clash)
                return told.about == finding.about && told.is_between(finding.package, finding.other);
            if (told.code == finding.code ||
                (told.code == codes::library_not_supplied && finding.code == codes::missing_library))
                return told.package == finding.package;
            return finding.code == codes::missing_library && told.about == Finding::About::clash && is_about_it &&
                   told.code != codes::files_overwritten;
        });
    }

    void add_unless_explained(Finding finding) {
        if (!is_explained(finding)) findings_.push_back(std::move(finding));
    }

    void review_loading() {
        for (LoadFault& fault : find_load_faults(environment_, target_)) add_unless_explained(std::move(fault.finding));
        for (Finding& finding : find_overwrites(environment_, target_, policy_.is_installed))
            add_unless_explained(std::move(finding));
        append(findings_, find_known_faults(environment_, target_));
        append(findings_, find_old_libraries(environment_));
        // A resolver has seen to the requirements of any other environment.
        if (policy_.is_installed) append(findings_, find_old_providers(environment_, target_));
        for (const Pick& pick : picks_) {
            auto finding =
                policy_.is_partial ? std::nullopt : find_unmet_need(pick, environment_, target_, policy_.is_installed);
            if (finding) add_unless_explained(std::move(*finding));
        }
        tell_unseen();
    }

    void tell_unseen() {
        std::vector<const Pick*> unseen;
        Strings names;
        for (const Pick& pick : picks_) {
            if (pick.linkage != nullptr && !pick.linkage->damage.empty()) {
                add(pick, pick.site.empty() ? codes::unread : codes::broken_package, Severity::warning,
                    "may not load, as one of its libraries cannot be read: " + pick.linkage->damage);
            } else if (pick.is_unseen && !pick.build) {
                unseen.push_back(&pick);
                names.push_back(pick.name);
            }
        }
        if (unseen.empty()) return;
        remark(
            *unseen.front(), codes::unread, Severity::note,
            fmt::format("the native code of {} was not looked at, offline or within --read-budget, so it is not known "
                        "whether it loads",
                        in_words(names, "and", 4)));
    }

    const Environment& environment_;
    const std::vector<Pick>& picks_;
    const Target& target_;
    const Policy& policy_;
    Cards cards_;
    Findings findings_;
};

}  // namespace

Findings review(const Environment& environment, const Target& target, const Policy& policy) {
    return Reviewer(environment, target, policy).run();
}

Cards cards_served(const Environment& environment, const Target& target, const Policy& policy) {
    return Reviewer(environment, target, policy).best_cards();
}

}  // namespace wg
