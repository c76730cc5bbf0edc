#include "explain/resolver.hpp"

#include "base/error.hpp"
#include "explain/answer.hpp"
#include "explain/explanation.hpp"
#include "explain/rejections.hpp"
#include "explain/remarks.hpp"
#include "explain/repin.hpp"
#include "explain/suggestions.hpp"
#include "explain/trial.hpp"

namespace wg {
namespace {

bool concerns_denial(const Graph& graph) {
    return std::ranges::any_of(graph.proof(), [&](const Cause& cause) {
        if (cause.kind != Cause::Kind::unusable) return false;
        const Offering& offering = *cause.from->offering;
        return std::ranges::any_of(offering.candidates(), [&](const Candidate& candidate) {
            return graph.selector().denial(offering, candidate, {}) != nullptr;
        });
    });
}

/// Turns an answer that needed rewrites into the refusal that `--on-mismatch refuse` asks for.
void refuse_rewrites(Resolution& resolution) {
    resolution.status = Status::refused;
    Strings replacements;
    std::vector<Action> actions;
    for (const Rewrite& rewrite : std::exchange(resolution.rewrites, {})) {
        resolution.reasons.push_back(fmt::format("you ask for {}, but {}", rewrite.from, rewrite.reason));
        replacements.push_back(rewrite.to);
        if (!rewrite.name.empty()) actions.emplace_back(Require{rewrite.name, rewrite.to, rewrite.is_constraint});
    }
    // No action changes an index, so for a channel the flag is what can be followed.
    if (actions.size() < replacements.size()) actions = {SetOption{"on-mismatch", "rewrite"}};
    resolution.suggestions = {
        {fmt::format("Write {} instead, or pass --on-mismatch rewrite.", in_words(replacements)), actions}};
    resolution.packages.clear();
    resolution.backend.clear();
    resolution.notices = {};
}

/// An answer whose packages lack something is a refusal, with the fixes that are found to mend all of it.
Resolution refusal_for_lacks(const Solution& solution, Resolution refusal) {
    Fix all;
    for (const Fix& fix : std::exchange(refusal.suggestions, {})) {
        if (fix.actions.empty()) {
            refusal.suggestions.push_back(fix);
            continue;
        }
        all.text += (all.empty() ? "" : " ") + fix.text;
        append(all.actions, fix.actions);
    }
    Scenario scenario = scenario_of(solution);
    scenario.apply(all.actions);
    refusal.repin = find_repin(solution.request(), solution.offerings());
    if (!all.empty() && Trial(solution, std::move(scenario)).answer() != nullptr) {
        refusal.suggestions.push_back(std::move(all));
    } else if (refusal.repin && refusal.repin->obstacles.empty()) {
        refusal.suggestions.push_back(as_advice(*refusal.repin));
    }
    refusal.suggestions.push_back(
        {"To go on all the same, pass --on-mismatch warn.", {SetOption{"on-mismatch", "warn"}}});
    refusal.packages.clear();
    refusal.backend.clear();
    return refusal;
}

/// The answer for the names that the wheels go by, where only the user's own lines ask for the plain ones.
std::optional<Resolution> with_other_names(const Solution& solution, const Resolution& plain) {
    Request request = solution.request();
    if (plain.renames.empty() || request.on_mismatch != OnMismatch::rewrite) return std::nullopt;
    std::vector<Rewrite> rewrites;
    for (InputLine& line : request.lines) {
        Requirement& asked = line.requirement;
        const auto rename = std::ranges::find(plain.renames, asked.name, &Require::package);
        if (rename == plain.renames.end() || line.is_constraint || !asked.url.empty() || !line.hashes.empty() ||
            !request.formats.allows_wheels(asked.name) || !plain.find(asked.name)->needed_by.empty())
            continue;
        const std::string from = asked.text();
        const std::string name = std::exchange(asked.name, rename->requirement);
        line.text = asked.text();
        rewrites.push_back(
            {from, line.text, fmt::format("the wheels of {} for this target go by that name", name), name});
    }
    if (rewrites.empty()) return std::nullopt;
    Resolution renamed = resolve(request, solution.offerings().target(), solution.offerings().catalog());
    if (renamed.status == Status::refused) return std::nullopt;
    append(renamed.rewrites, rewrites);
    renamed.status = Status::rewritten;
    return renamed;
}

Resolution answer_of(const Solution& solution) {
    Resolution resolution = read_answer(solution.graph());
    if (auto renamed = with_other_names(solution, resolution)) return std::move(*renamed);
    if (resolution.status == Status::refused) return refusal_for_lacks(solution, std::move(resolution));
    add_rejections(solution.graph(), resolution);
    add_held_back(solution, resolution);
    add_rewrites(solution, resolution);
    add_unasked_sources(solution.graph(), resolution.notices);
    if (const std::string& name = solution.request().why; !name.empty())
        resolution.why = chain_of_reasons(solution.graph(), resolution, name);
    if (!resolution.rewrites.empty() && solution.request().on_mismatch == OnMismatch::refuse)
        refuse_rewrites(resolution);
    return resolution;
}

Resolution refusal_of(const Solution& failure) {
    const Graph& graph = failure.graph();
    Resolution resolution;
    resolution.status = Status::refused;
    resolution.reasons = explain(graph.proof(), graph);
    resolution.concerns_builds = concerns_builds(graph.proof()) || concerns_denial(graph);
    add_refused_builds(graph, resolution);
    add_unasked_sources(graph, resolution.notices);
    for (const Cause& cause : graph.proof()) {
        if (cause.to != nullptr)
            add_variant_remark(*cause.to->offering, cause.requirement->specifiers, resolution.notices);
    }
    add_suggestions(failure, resolution);
    if (const Strings pair = irreconcilable_hosts(failure); !pair.empty()) {
        resolution.reasons.insert(resolution.reasons.begin(), in_words(pair) + " cannot share a build");
        resolution.suggestions.insert(
            resolution.suggestions.begin(),
            {fmt::format("Make one environment for {} and another for {}.", pair[0], pair[1]), {}});
    }
    return resolution;
}

}  // namespace

void add_verdicts_on_the_rest(const Solution& failure, const std::function<Resolution(const Request&)>& judge,
                              Resolution& refusal) try {
    const Strings missing = missing_packages(failure.graph().proof());
    if (missing.empty()) return;
    Request without = failure.request();
    append(without.ignored, missing);
    const Resolution rest = judge(without);
    refusal.notices.add(rest.notices);
    append(refusal.rejected, rest.rejected);
    if (rest.status == Status::refused) {
        for (const std::string& reason : rest.reasons) add_once(refusal.reasons, reason);
        // These were solved for with the missing packages left out, so advice on the whole is better.
        for (Fix fix : rest.suggestions) {
            if (refusal.repin) break;
            if (!fix.actions.empty()) {
                fix.text = fmt::format("Without {}: {}", in_words(missing), fix.text);
                for (const std::string& name : missing) fix.actions.emplace_back(Require{name, {}});
            }
            add_once(refusal.suggestions, std::move(fix));
        }
        refusal.concerns_builds |= rest.concerns_builds;
    }
    Strings builds;
    for (const ResolvedPackage& package : rest.packages) {
        if (!package.build.empty())
            builds.push_back(fmt::format("{}, whose fit is {}", package.title(), fit_name(package.fit)));
    }
    if (!builds.empty())
        refusal.notices.note(codes::rest_resolves,
                             fmt::format("without {}, the rest gives {}", in_words(missing), join(builds, "; ")));
} catch (const Error&) {
    return;  // The refusal stands without them.
}

Resolution resolve(const Request& request, const Target& target, Catalog& catalog) {
    const Solution solution(request, target, catalog);
    if (solution.solved()) return answer_of(solution);
    Resolution refusal = refusal_of(solution);
    add_verdicts_on_the_rest(solution, [&](const Request& rest) { return resolve(rest, target, catalog); }, refusal);
    return refusal;
}

}  // namespace wg
