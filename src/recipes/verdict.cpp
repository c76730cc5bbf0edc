// `review` of where each route ends, and one verdict on them all.
#include "recipes/verdict.hpp"

#include <ranges>

#include "base/quoting.hpp"
#include "explain/pinning.hpp"
#include "explain/remarks.hpp"
#include "explain/repin.hpp"
#include "gpu/gpu_libraries.hpp"
#include "judge/review.hpp"
#include "resolve/wish.hpp"

namespace wg::recipe {
namespace {

struct Outcome {
    Resolution resolution;
    const Target* target = nullptr;
    std::shared_ptr<const Site> site;
    /// The package to advise on, and the one that it clashes with; null where there is none.
    const Held* blamed = nullptr;
    const Held* partner = nullptr;

    [[nodiscard]] bool fails() const { return resolution.status == Status::refused; }
};

/// The best first.
enum class Standing { runs, may_run, fails, is_for_others, uses_no_gpu, has_no_gpu_package };

Standing standing_of(const Outcome& outcome) {
    const Resolution& resolution = outcome.resolution;
    if (outcome.fails()) return is_for_other_machines(resolution) ? Standing::is_for_others : Standing::fails;
    const ResolvedPackage* lead = resolution.find(resolution.lead);
    const bool is_unsure = resolution.notices.contains(codes::unsure);
    if (lead == nullptr) return Standing::has_no_gpu_package;
    if (lead->fit == Fit::cpu && !outcome.target->cards().empty()) return Standing::uses_no_gpu;
    return is_unsure ? Standing::may_run : Standing::runs;
}

void add_doubt(const Doubt& doubt, Resolution& resolution) {
    resolution.notices.add({codes::unsure,
                            doubt.place.empty() ? doubt.text : fmt::format("{}: {}", doubt.place, doubt.text),
                            Severity::warning,
                            {},
                            doubt.place});
}

/// Not set where it cannot be told.
SystemHas libraries_of(const Route& route) {
    if (!route.image || !route.image->is_known || route.has_other_toolkit || !route.image->packages.empty()) return {};
    return [image = route.image](const Pick& /*user*/, const std::string& soname, const std::string& /*version*/) {
        const std::optional<GpuLibrary> library = find_gpu_library(soname);
        if (!library || library->of_driver) return true;
        const std::optional<Stack> stack = stack_of_library(soname);
        return image->stack && (!stack || stack->overlaps(*image->stack));
    };
}

class SiteReviewer {
public:
    SiteReviewer(const Route& route, std::shared_ptr<const Site> site, const Target& target, bool serves_every_gpu)
        : site_(*site), target_(target), environment_(site->environment()), outcome_{{}, &target, std::move(site)} {
        environment_.system_has = libraries_of(route);
        Request request;
        request.serve_every_gpu = serves_every_gpu;
        policy_.card_sets = cards_to_serve(request, {}, target);
        policy_.is_partial = site_.has_hidden_builds() || (site_.framework() == nullptr && !site_.others.empty());
    }

    Outcome run() {
        Resolution& result = outcome_.resolution;
        if (site_.failure) {
            result = *site_.failure;
            result.notices.add(site_.notices);
            return std::move(outcome_);
        }
        Findings findings;
        for (const auto& [name, held] : site_.packages) {
            if (held->is_kept) policy_.kept.push_back(name);
            append(findings, held->objections);
            result.packages.push_back(held->package);
        }
        policy_.spares_libraries = target_.cards().empty();
        append(findings, review(environment_, target_, policy_));
        for (const Finding& finding : findings) add(finding);
        // A swap is the cause of the rest, so it comes first.
        const Strings reasons = std::exchange(result.reasons, {});
        const std::vector<RejectedBuild> rejected = std::exchange(result.rejected, {});
        tell_stranded();
        for (const std::string& reason : reasons) add_once(result.reasons, reason);
        append(result.rejected, rejected);
        result.notices.add(site_.notices);
        name_backend(environment_, result);
        if (outcome_.fails()) result.packages.clear();
        for (const Doubt& doubt : outcome_.fails() ? std::vector<Doubt>() : site_.doubts) add_doubt(doubt, result);
        return std::move(outcome_);
    }

private:
    void add(const Finding& finding) {
        Resolution& result = outcome_.resolution;
        const Held* own = site_.packages.at(finding.package).get();
        const auto found = site_.packages.find(finding.other);
        const Held* other = found == site_.packages.end() ? own : found->second.get();
        if (finding.is_consequence || (own->is_reviewed && other->is_reviewed)) return;
        if (finding.severity != Severity::error) return add_finding(finding, environment_, false, result);
        // Of two that do not go together, the one that came later is the cause.
        const Held* later = other->step > own->step ? other : own;
        // Whoever passes --no-deps may know that a stated limit is too strict.
        const bool is_overruled =
            finding.code == codes::out_of_bounds && later->inquiry != nullptr && later->inquiry->request.no_deps;
        if (site_.has_hidden_builds() || is_overruled)
            return add_doubt({later->place, "as far as can be told, " + finding.sentence()}, result);
        const Held* earlier = later == own ? other : own;
        if (later->replaced && earlier->step < later->step && finding.about == Finding::About::clash) {
            strand(*later, *earlier, finding.code);
        } else {
            add_finding(finding, environment_, false, result,
                        later == own ? own->lead_in : fmt::format("{} {} beside", later->lead_in, later->pick.title()));
            tell_place(*later);
        }
        if (outcome_.blamed != nullptr &&
            (outcome_.blamed->pick.rule.role == Role::framework || later->pick.rule.role != Role::framework))
            return;
        outcome_.blamed = later;
        outcome_.partner = earlier;
    }

    /// Of the last reason.
    void tell_place(const Held& held) {
        Resolution& result = outcome_.resolution;
        result.reasons.back().insert(0, held.place + ": ");
        result.rejected.back().place = held.place;
        result.rejected.back().sentence = result.reasons.back();
        if (!held.cause.empty()) add_once(result.reasons, " " + held.cause);
    }

    /// One sentence tells of all that a swap leaves behind.
    void strand(const Held& swapped, const Held& left, const Code& code) {
        add_once(stranded_.try_emplace(&swapped, Stranding{code}).first->second.titles, left.pick.title());
    }

    void tell_stranded() {
        Resolution& result = outcome_.resolution;
        for (const auto& [swapped, left] : stranded_) {
            const std::string reason = fmt::format("does not go with the installed {}", in_words(left.titles));
            result.status = Status::refused;
            result.reasons.push_back(fmt::format("{} {}, which {}", swapped->lead_in, swapped->pick.title(), reason));
            result.rejected.push_back(
                {swapped->pick.name, swapped->package.version, swapped->package.build, left.code, reason});
            tell_place(*swapped);
        }
    }

    struct Stranding {
        Code code;
        Strings titles;
    };
    std::map<const Held*, Stranding> stranded_;

    const Site& site_;
    const Target& target_;
    Environment environment_;
    Policy policy_;
    Outcome outcome_;
};

class RecipeJudge {
public:
    RecipeJudge(IndexClient& client, TargetFinder& finder, std::vector<Host> hosts, const RecipeTerms& terms)
        : client_(client), finder_(finder), terms_(terms), follower_(client, std::move(hosts), terms) {}

    RecipeVerdict judge(const Recipe& recipe) {
        std::vector<Outcome> outcomes;
        RecipeVerdict verdict;
        for (const auto& [place, steps] : recipe.ways) {
            outcomes.push_back(judge_way(steps));
            const bool has_doubts = outcomes.back().resolution.notices.contains(codes::unsure);
            if (standing_of(outcomes.back()) != Standing::has_no_gpu_package || has_doubts)
                verdict.ways.push_back({place, outcomes.back().resolution});
        }
        if (verdict.ways.size() == 1) verdict.ways.clear();
        Outcome& best = *std::ranges::min_element(outcomes, {}, [](const Outcome& one) {
            return std::pair(standing_of(one), !one.resolution.notices.contains(codes::unsure));
        });
        const auto idle = std::ranges::find(outcomes, Standing::has_no_gpu_package, standing_of);
        if (standing_of(best) == Standing::is_for_others && idle != outcomes.end()) {
            add_doubt({place_of_failure(best.resolution), "the only way that names a GPU build is for other machines"},
                      idle->resolution);
            best = *idle;
        }
        if (best.fails() && terms_.advise) advise(best);
        verdict.resolution = std::move(best.resolution);
        verdict.resolution.notices.add(recipe.notices);
        verdict.hosts = best.target->hosts();
        return verdict;
    }

private:
    /// Each environment that the recipe uses has to run. The system's counts unless another has taken its place.
    Outcome judge_route(const Route& route) {
        std::vector<Outcome> all;
        const auto has_framework = [](const auto& entry) {
            return !entry.first.empty() && entry.second->framework() != nullptr;
        };
        const auto is_in_use = [](const auto& entry) { return !entry.first.empty() && entry.second->is_used; };
        const bool is_replaced = route.sites.at({})->is_used
                                     ? std::ranges::any_of(route.sites, has_framework) && !route.sites.at({})->failure
                                     : std::ranges::any_of(route.sites, is_in_use) && !route.modules;
        for (const auto& [name, site] : route.sites) {
            if (name.empty() ? !is_replaced : site->is_used)
                all.push_back(SiteReviewer(route, site, follower_.target_of(route, *site),
                                           client_.setup.settings.find("gpu") != nullptr)
                                  .run());
        }
        Outcome whole = *std::ranges::min_element(
            all, {}, [](const Outcome& one) { return std::pair(!one.fails(), standing_of(one)); });
        for (const Outcome& other : all) take_doubts(other, whole);
        if (route.image && route.checks_driver) judge_image(route, whole);
        return whole;
    }

    static void take_doubts(const Outcome& from, Outcome& to) {
        for (const Notice& notice : from.resolution.notices) {
            if (notice.code == codes::unsure && !to.fails()) to.resolution.notices.add(notice);
        }
    }

    void judge_image(const Route& route, Outcome& outcome) const {
        Resolution& result = outcome.resolution;
        for (Host host : outcome.target->hosts()) {
            const Verdict verdict = judge_start(*route.image, host, client_.setup.facts.hardware);
            const std::string text = fmt::format("{}: the image {}", route.image_place, verdict.reason);
            if (verdict.fit == Fit::unknown) add_doubt({route.image_place, "the image " + verdict.reason}, result);
            if (verdict.fit != Fit::incompatible) continue;
            result.status = Status::refused;
            result.packages.clear();
            result.notices.remove(codes::unsure);
            result.notices.remove(codes::nothing_judged);
            result.reasons.insert(result.reasons.begin(), text);
            result.rejected.push_back({route.image_name,
                                       {},
                                       route.image->stack->label(),
                                       verdict.code,
                                       verdict.reason,
                                       false,
                                       true,
                                       route.image_place,
                                       text});
            add_once(result.suggestions, verdict.remedy);
        }
    }

    /// It fails if every route does. Where only some do, that is a doubt.
    Outcome judge_way(const Steps& steps) {
        std::vector<Outcome> all;
        std::vector<std::pair<std::string, Outcome>> options;
        for (const Route& route : follower_.follow(steps))
            route.option.empty() ? all.push_back(judge_route(route))
                                 : void(options.emplace_back(route.option, judge_route(route)));
        const auto rank = [](const Outcome& one) {
            const Standing standing = standing_of(one);
            return std::pair(standing == Standing::has_no_gpu_package ? 2 : static_cast<int>(one.fails()), standing);
        };
        if (std::ranges::all_of(all, [&](const Outcome& one) { return rank(one).first == 2; })) {
            const auto first = std::ranges::find_if(
                options, [&](const auto& option) { return !option.second.resolution.lead.empty(); });
            if (first != options.end()) all.push_back(first->second);
        }
        Outcome best = *std::ranges::min_element(all, {}, rank);
        for (const Outcome& other : all) {
            take_doubts(other, best);
            const Resolution& theirs = other.resolution;
            if (other.fails() && !best.fails())
                add_doubt({place_of_failure(theirs), "if a condition leads here, " + brief_failure(theirs)},
                          best.resolution);
            if (standing_of(other) == Standing::uses_no_gpu && standing_of(best) < Standing::fails)
                add_doubt(
                    {other.site->packages.at(theirs.lead)->place, "if a condition leads here, the GPU is left unused"},
                    best.resolution);
        }
        for (const auto& [place, other] : options) {
            if (best.fails() || !other.fails()) continue;
            const std::string text = "if this step is needed, " + brief_failure(other.resolution);
            if (other.resolution.rejected.empty() || is_for_other_machines(other.resolution)) {
                best.resolution.notices.add(
                    {codes::install_fails, fmt::format("{}: {}", place, text), Severity::note, {}, place});
            } else {
                add_doubt({place, text}, best.resolution);
            }
        }
        return best;
    }

    /// For a framework that conda or the image brings: the pins with which pip would bring one that runs.
    void advise_on_stated(Outcome& outcome) {
        const Held& blamed = *outcome.blamed;
        Strings pins;
        for (const auto& [name, held] : outcome.site->packages) {
            if (held->pick.rule.framework == blamed.pick.name && !held->pick.rule.index.empty() &&
                held->inquiry == nullptr && !held->pick.version.is_prerelease())
                pins.push_back(fmt::format("{}=={}", name, held->pick.version.without_local().text()));
        }
        if (pins.empty()) pins = {fmt::format("{}>={}", blamed.pick.name, blamed.pick.version.numbers().text())};
        Inquiry inquiry(client_, read_input(client_, finder_, pins, {}), outcome.target->hosts());
        const std::optional<Repin> repin = find_repin(inquiry.request, *outcome.target, inquiry.catalog);
        std::vector<PinMove> moves = repin ? repin->moves : std::vector<PinMove>();
        for (const InputLine& line : inquiry.request.lines) {
            const auto is_moved = [&](const PinMove& move) {
                return move.line.requirement.name == line.requirement.name;
            };
            if (!line.is_constraint && std::ranges::none_of(moves, is_moved)) moves.push_back({line, line.text});
        }
        Strings command = {"pip", "install"};
        for (const PinMove& move : moves) command.push_back(move.to);
        for (const UseIndex& index : repin ? repin->indexes : std::vector<UseIndex>())
            append(command, Strings{"-f", index.to});
        const std::string python =
            repin && !repin->python.empty() ? fmt::format("With Python {}, this", repin->python) : "This";
        if (!repin && resolve(inquiry.request, *outcome.target, inquiry.catalog).status == Status::refused) return;
        if (!repin) command.insert(command.begin() + 2, "--force-reinstall");
        outcome.resolution.suggestions.push_back(
            {fmt::format("Change the {} of {}. {} would run in its place: {}", blamed.pick.name, blamed.place, python,
                         shell_join(command)),
             {}});
    }

    /// A pin makes the installer go back to releases that accept the build that is there.
    static bool advise_keeping(const Held& swapped, Resolution& refusal) {
        const Held* old = swapped.replaced.get();
        if (old == nullptr || swapped.target->judge(old->pick.build.value_or(Build())).tier != Tier::good) return false;
        const std::string pin = fmt::format("{}=={}", old->pick.name, old->pick.version.without_local().text());
        Request request = swapped.inquiry->request;
        Repin repin{.moves = {{line_about(old->pick.name, request), pin}}, .lines = request.lines};
        if (repin.moves.front().line.requirement.specifiers.pin() != nullptr) return false;
        request.lines.push_back({.requirement = Requirement::parse(pin)});
        request.preferences[old->pick.name] = old->pick.version;
        if (audit_request(request, *swapped.target, *swapped.inquiry->seen).status == Status::refused) return false;
        refusal.suggestions = {
            {fmt::format("To keep {}, ask for {} in that step too.", old->pick.title(), pin), actions_of(repin)}};
        refusal.repin = std::move(repin);
        return true;
    }

    void advise(Outcome& outcome) try {
        const Held* blamed = outcome.blamed;
        Inquiry* inquiry = blamed == nullptr ? outcome.site->failed_inquiry : blamed->inquiry;
        if (inquiry == nullptr)
            return blamed != nullptr && blamed->pick.rule.role == Role::framework ? advise_on_stated(outcome) : void();
        if (blamed != nullptr && advise_keeping(*blamed, outcome.resolution)) return;
        // What it strands has to move with it.
        if (const Held* partner = outcome.partner;
            blamed != nullptr && partner != blamed && partner->inquiry != inquiry)
            inquiry->request.lines.push_back({.requirement = {.name = partner->pick.name}});
        inquiry->request.on_mismatch = OnMismatch::rewrite;
        const Fixes own = std::exchange(outcome.resolution.suggestions, {});
        terms_.advise(*inquiry, blamed == nullptr ? *outcome.site->failed_target : *blamed->target, outcome.resolution);
        for (const Fix& fix : own) {
            if (fix.actions.empty()) add_once(outcome.resolution.suggestions, fix);
        }
    } catch (const Error&) {
        return;  // The finding stands without it.
    }

    IndexClient& client_;
    TargetFinder& finder_;
    const RecipeTerms& terms_;
    Follower follower_;
};

}  // namespace

std::string place_of_failure(const Resolution& refusal) {
    return refusal.rejected.empty() || refusal.rejected.front().place.empty() ? refusal.place
                                                                              : refusal.rejected.front().place;
}

std::string brief_failure(const Resolution& refusal) {
    const std::string start = place_of_failure(refusal) + ": ";
    const std::string& first = refusal.reasons.at(0);
    const std::string text = first.starts_with(start) ? first.substr(start.size()) : first;
    return refusal.rejected.empty() && refusal.reasons.size() > 1
               ? fmt::format("{}: {}", text, last_cause(refusal.reasons))
               : text;
}

bool is_for_other_machines(const Resolution& refusal) {
    return std::ranges::any_of(refusal.rejected,
                               [](const RejectedBuild& build) { return build.code == codes::wrong_vendor; });
}

RecipeVerdict judge_recipe(IndexClient& client, TargetFinder& finder, const Recipe& recipe, std::vector<Host> hosts,
                           const RecipeTerms& terms) {
    return RecipeJudge(client, finder, std::move(hosts), terms).judge(recipe);
}

}  // namespace wg::recipe
