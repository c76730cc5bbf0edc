#include "explain/answer.hpp"
#include "explain/explanation.hpp"
#include "explain/rejections.hpp"
#include "explain/trial.hpp"

namespace wg {
namespace {

/// The facts that ruled a release out, on one line.
std::string ruled_out_by(const Graph& graph, const Package& package, size_t release) {
    constexpr size_t most_links = 3;
    Strings lines = explain_briefly(graph.why_not(package, release), graph);
    // The last link of a chain is its cause.
    if (lines.size() > most_links) lines.erase(lines.begin() + most_links - 1, lines.end() - 1);
    return join(lines, "; ");
}

/// The cause that asks for another release of a package which is being kept as installed or locked; or null.
const Cause* clash_with_kept(const std::vector<Cause>& causes, const Graph& graph) {
    const auto& preferences = graph.selector().request().preferences;
    const auto found = std::ranges::find_if(causes, [&](const Cause& cause) {
        const Candidate* kept = cause.to == nullptr || cause.from == nullptr ? nullptr : graph.chosen(*cause.to);
        const auto preferred = kept == nullptr ? preferences.end() : preferences.find(cause.to->offering->name());
        return preferred != preferences.end() && preferred->second == *kept->version &&
               !cause.to->offering->matches(*kept, cause.requirement->specifiers);
    });
    return found == causes.end() ? nullptr : &*found;
}

bool has_unfit_build(const std::vector<Cause>& causes, const Graph& graph) {
    return std::ranges::any_of(causes, [&](const Cause& cause) {
        return cause.kind == Cause::Kind::builds &&
               graph.selector().best(*cause.from->offering, cause.from->offering->releases()[cause.index]) == nullptr;
    });
}

/// What would lift the causes, where that is letting a package go, or a change to the machine.
std::string way_past(const std::vector<Cause>& causes, const Graph& graph) {
    if (const Cause* clash = clash_with_kept(causes, graph)) {
        const Candidate& kept = *graph.chosen(*clash->to);
        return fmt::format("The {} {} {} is kept, and --upgrade would let it go.",
                           kept.source() == SourceKind::installed ? "installed" : "locked", clash->to->offering->name(),
                           kept.version->text());
    }
    const bool is_unusable = std::ranges::count(causes, Cause::Kind::unusable, &Cause::kind) > 0;
    return is_unusable || has_unfit_build(causes, graph) ? remedy_for(causes, graph, true).text : "";
}

/// One release that is newer than the chosen one.
class HeldBack {
public:
    HeldBack(const Solution& solution, const Package& package, size_t release)
        : solution_(solution),
          graph_(solution.graph()),
          selector_(graph_.selector()),
          package_(package),
          offering_(*package.offering),
          index_(release),
          release_(offering_.releases()[release]) {}

    [[nodiscard]] bool is_for_gpus_sake() const { return concerns_builds(graph_.why_not(package_, index_)); }
    [[nodiscard]] bool cannot_run() const { return selector_.best(offering_, release_) == nullptr; }

    /// Empty if it was only passed over for a version that is installed or locked.
    std::string why(const Strings& dependents) {
        if (!cannot_run()) {
            const std::string others = ruled_out_by(graph_, package_, index_);
            const std::string way = way_past(graph_.why_not(package_, index_), graph_);
            return others.empty() ? others : others + (way.empty() ? "." : ". " + way);
        }
        const Candidate& nearest = nearest_miss(selector_, offering_, builds_for_platform(offering_, release_));
        const Assessment& miss = selector_.assess(offering_, nearest);
        const std::string fault = fmt::format(
            "{} {}.", offering_.has_builds() ? build_title(nearest, miss.build) : "it", miss.verdict.reason);
        const std::string more = what_would_lift_it(miss.verdict, miss.build, dependents);
        return more.empty() ? fault : fault + " " + more;
    }

private:
    /// The requirement or bound by which a chosen package keeps the release out, or null.
    const Requirement* limit_from(const Offering& other, const Candidate& chosen) {
        OfferingCache& offerings = solution_.offerings();
        const auto excludes = [&](const Requirement& limit) {
            return limit.name == offering_.name() && limit.applies(offerings.environment()) &&
                   !offering_.matches(release_, limit.specifiers);
        };
        for (const Requirement& need : offerings.dependencies(other, chosen).requirements) {
            if (excludes(need) && !solution_.request().no_deps) return &need;
        }
        for (const Tie& tie : offerings.pick(other, chosen).ties) {
            const auto* built = std::get_if<BuiltAgainst>(&tie);
            const Requirement* limit = built == nullptr ? std::get_if<Requirement>(&tie) : &built->framework;
            if (limit != nullptr && excludes(*limit)) return limit;
        }
        return nullptr;
    }

    std::string what_would_lift_it(const Verdict& verdict, const Build* build, const Strings& dependents) {
        bool needs_trial = false;
        for (const auto& [name, other] : graph_.packages()) {
            const Offering& offering = *other.offering;
            const Candidate* chosen = graph_.chosen(other);
            if (chosen == nullptr || (!has(dependents, name) && !offering.has_builds() && !package_.bounded)) continue;
            const Requirement* limit = limit_from(offering, *chosen);
            // One that data/ pairs with it comes out beside each release, and is held back only for its sake.
            const bool is_paired = solution_.offerings().facts().pairing(name, *chosen->version).has_value();
            needs_trial |=
                !is_paired && (limit != nullptr || (offering.has_builds() && framework_of(graph_, other) == &package_));
            if (limit == nullptr) continue;
            if (newer_releases(graph_, offering, *chosen).empty())
                return fmt::format("Besides, {} {} needs {}.", name, chosen->version->text(), limit->text());
        }
        const bool needs_other_gpu = verdict.remedy.empty() && verdict.code == codes::no_kernels;
        if (!needs_other_gpu && verdict.remedy.actions.empty()) return verdict.remedy.text;
        const std::string advice = needs_other_gpu ? "Only another GPU would lift that." : verdict.remedy.text;
        if (needs_trial) {
            return after_trial(
                needs_other_gpu ? use_another_gpu(*build, solution_.offerings().target()) : verdict.remedy, advice);
        }
        return needs_other_gpu || build == nullptr ? advice : after_judging(verdict.remedy, *build);
    }

    /// Where no other package stands in the way, the verdict is all that a solve would add.
    std::string after_judging(const Fix& remedy, const Build& build) {
        const Target& target = solution_.offerings().target();
        std::vector<Host> hosts = target.hosts();
        change_hosts(remedy.actions, hosts);
        const Target changed(std::move(hosts), target.facts(), false);
        Cards cards;
        for (size_t i = 0; i < target.cards().size(); ++i) {
            if (has(selector_.run_terms().cards, target.cards()[i])) cards.push_back(changed.cards().at(i));
        }
        const Verdict verdict = changed.judge(build, cards);
        return verdict.tier == Tier::bad ? fmt::format("Besides, it {}.", verdict.reason) : remedy.text;
    }

    std::string after_trial(const Fix& remedy, const std::string& advice) {
        Scenario scenario = scenario_of(solution_);
        scenario.apply(remedy.actions);
        scenario.request.preferences.clear();
        scenario.request.serve_every_gpu |= selector_.run_terms().cards == solution_.offerings().target().cards();
        const Trial trial(solution_, std::move(scenario));
        const ResolvedPackage* given = trial.answer() == nullptr ? nullptr : trial.answer()->find(offering_.name());
        if (given == nullptr) return {};
        if (Version::parse(given->version) >= *release_.version) return advice;
        const std::string others = ruled_out_by(*trial.graph(), trial.graph()->packages().at(offering_.name()), index_);
        return others.empty() ? others : fmt::format("Besides, {}.", others);
    }

    const Solution& solution_;
    const Graph& graph_;
    Selector& selector_;
    const Package& package_;
    const Offering& offering_;
    size_t index_;
    const Release& release_;
};

/// Whether the package is older than it could be so that nothing has to be compiled, which is then said.
bool add_held_for_wheels(const Solution& solution, const Package& package, size_t newest, Resolution& resolution) {
    const Offering& offering = *package.offering;
    const Version& given = *offering.releases()[solution.graph().chosen(package)->release].version;
    const Strings& with_wheels = solution.offerings().readings().must_fit;
    const Version* passed_over = solution.choice_if_compiled(offering.name());
    const auto is_source = [&](uint32_t index) {
        return offering[index].usable() && !offering.is_wheel(offering[index]);
    };
    if (has(with_wheels, offering.name()) && std::ranges::any_of(offering.releases()[newest].candidates(), is_source))
        passed_over = offering.releases()[newest].version;
    if (passed_over == nullptr || *passed_over <= given) return false;
    resolution.notices.note(
        codes::held_back,
        fmt::format(
            "{0} {1} is held back: {2} is the newest with which there is a fitting wheel of {3}. To go without, "
            "which may mean an hour of compiling, ask for {0}=={1}",
            offering.name(), passed_over->text(), given.text(),
            has(with_wheels, offering.name()) ? "it" : in_words(with_wheels)));
    return true;
}

/// Empty if that is no news, as where it only follows another package that the user did not name either.
std::string why_held_back(const Solution& solution, const Package& package, const std::vector<size_t>& newer,
                          const ResolvedPackage& given, bool is_lead) {
    HeldBack newest(solution, package, newer.front());
    if (given.build.empty() && !given.is_held && !solution.request().tells_all_held_back &&
        (newest.cannot_run() || !newest.is_for_gpus_sake()))
        return {};
    if (!given.requested)
        return newest.cannot_run() || is_lead || (given.is_held && given.build.empty()) ? newest.why(given.needed_by)
                                                                                        : "";
    std::string why = newest.why(given.needed_by);
    // The newest may have a fault of its own, while what keeps the answer so far back is a GPU or a kept package.
    const Graph& graph = solution.graph();
    const auto is_telling = [&](size_t release) {
        const std::vector<Cause> causes = graph.why_not(package, release);
        return clash_with_kept(causes, graph) != nullptr || (given.build.empty() && has_unfit_build(causes, graph));
    };
    const auto telling = std::ranges::find_if(newer, is_telling);
    if (why.empty() || telling == newer.end() || telling == newer.begin()) return why;
    return fmt::format("{} So is {}: {}", why, package.offering->releases()[*telling].version->text(),
                       HeldBack(solution, package, *telling).why(given.needed_by));
}

}  // namespace

void add_held_back(const Solution& solution, Resolution& resolution) {
    const Graph& graph = solution.graph();
    Notices others;
    for (const ResolvedPackage& given : resolution.packages) {
        const auto is_told = [&](const Notice& one) {
            return one.code == codes::held_back && one.package == given.name;
        };
        if ((given.build.empty() && !given.is_held && !given.requested) ||
            std::ranges::any_of(resolution.notices, is_told))
            continue;
        if (solution.request().takes_oldest && solution.request().takes_oldest(given.name)) continue;
        const Package& package = graph.packages().at(given.name);
        const bool follows = !given.is_held && framework_of(graph, package) != nullptr;
        if (follows && given.of_family) continue;
        const std::vector<size_t> newer = newer_releases(graph, *package.offering, *graph.chosen(package));
        if (newer.empty() || add_held_for_wheels(solution, package, newer.front(), resolution)) continue;
        const std::string why = why_held_back(solution, package, newer, given, given.name == resolution.lead);
        if (why.empty()) continue;
        const std::string newest = package.offering->releases()[newer.front()].version->text();
        // What the user asked for comes first.
        (given.requested ? resolution.notices : others)
            .add({codes::held_back, fmt::format("{} {} is held back: {}", given.name, newest, why), Severity::note,
                  given.is_held ? given.name : ""});
    }
    resolution.notices.add(others);
}

}  // namespace wg
