// The solver's rules for what loads. Only a chosen wheel is read, so each is found in an answer, and the run starts
// again.
#include "judge/load_faults.hpp"
#include "judge/needs.hpp"
#include "judge/rules.hpp"
#include "resolve/graph.hpp"

namespace wg {

using pubgrub::ChoiceSet;
using pubgrub::Term;

namespace {

/// After so many releases that do not load, the older ones are presumed not to either.
constexpr std::ptrdiff_t most_faulty_releases = 4;

Term only_candidate(const Package& package, const Candidate& candidate) {
    const Offering& offering = *package.offering;
    return {package.build_node, ChoiceSet::only(offering.candidates().size(), offering.index_of(candidate))};
}

Term older_releases(const Package& package, const Candidate& candidate) {
    const auto is_older = [&](size_t release) { return release < candidate.release; };
    return {package.release_node, ChoiceSet::where(package.offering->releases().size(), is_older)};
}

/// Nothing loads NVIDIA's packages for a library whose own search path does not lead there.
bool looks_in_packages(const Pick& pick) {
    return std::ranges::any_of(pick.linkage->libraries,
                               [](const LinkedLibrary& library) { return contains(library.search_path, "/nvidia/"); });
}

/// For a library without which the package cannot be imported.
std::vector<Action> cures_of_import(const Pick& pick, const Environment& environment, const Target& target) {
    const auto lack = pick.is_optional ? std::nullopt : find_unmet_need(pick, environment, target, false);
    return lack && lack->stops_import ? lack->fix.actions : std::vector<Action>();
}

}  // namespace

void Graph::apply_limit(Package& package, const LoadRule& rule, const Cause& cause) {
    limit({only_candidate(package, *rule.candidate)}, cause);
    if (!rule.covers_older) return;
    Cause presumed = cause;
    presumed.requirement = &own_requirements_.emplace_back(upper_bound_of(rule.requirement));
    limit({older_releases(package, *rule.candidate)}, presumed);
}

void Graph::apply_bar(const Package& package, const Package* other, const LoadRule& rule, const Cause& cause) {
    for (const Term& term : {only_candidate(package, *rule.candidate), older_releases(package, *rule.candidate)}) {
        Terms terms = other == nullptr ? Terms() : Terms{only_candidate(*other, *rule.with)};
        terms.push_back(term);
        solver_.forbid(std::move(terms), remember(cause));
        if (!rule.covers_older) break;
    }
}

void Graph::apply_load_rules(Package& package) {
    // These terms put up with what does not run.
    if (selector_.run_terms().tier == Tier::bad) return;
    const auto loaded = [&](const Offering* offering) -> Package* {
        const auto found = offering == nullptr ? packages_.end() : packages_.find(offering->name());
        return found != packages_.end() && found->second.offering == offering ? &found->second : nullptr;
    };
    for (const LoadRule& rule : discoveries_.load_rules) {
        Package* own = loaded(rule.offering);
        const Package* other = loaded(rule.other);
        if (own == nullptr || (own != &package && other != &package)) continue;
        const Term taken = only_candidate(*own, *rule.candidate);
        Cause cause{.kind = Cause::Kind::clash, .from = own, .index = rule.candidate->release, .text = rule.reason};
        if (rule.kind == LoadRule::Kind::bars) {
            if (rule.other == nullptr || other != nullptr) apply_bar(*own, other, rule, cause);
        } else if (rule.kind == LoadRule::Kind::limits) {
            cause.requirement = &rule.requirement;
            apply_limit(*own, rule, cause);
        } else if (rule.kind == LoadRule::Kind::adds) {
            require({taken}, Cause::needs(Cause::Kind::dependency, *own, rule.candidate->release, rule.requirement));
        }
    }
}

int Graph::misgivings_about(const Offering& offering, const Release& release) const {
    return static_cast<int>(std::ranges::count_if(discoveries_.load_rules, [&](const LoadRule& rule) {
        const bool is_about_it = rule.kind != LoadRule::Kind::bars && rule.requirement.name == offering.name();
        return is_about_it && !offering.matches(release, rule.requirement.specifiers);
    }));
}

bool Graph::discover(const Pick& pick, LoadRule::Kind kind, std::string reason, Requirement requirement,
                     const std::string& other) {
    const Package& package = packages_.at(pick.name);
    LoadRule rule{kind, package.offering, chosen(package), std::move(reason), std::move(requirement)};
    if (!other.empty()) {
        rule.other = packages_.at(other).offering;
        rule.with = chosen(packages_.at(other));
    }
    std::deque<LoadRule>& rules = discoveries_.load_rules;
    const auto is_known = [&](const LoadRule& known) {
        return known.kind == kind && known.candidate == rule.candidate && known.with == rule.with &&
               known.requirement.text() == rule.requirement.text();
    };
    if (std::ranges::any_of(rules, is_known)) return false;
    // A tagged release has a build for each framework.
    const bool is_one_build = rule.candidate->version->local().empty() && rule.candidate->channel.empty();
    const auto is_like_it = [&](const LoadRule& known) {
        return known.kind == kind && known.offering == rule.offering && known.with == rule.with;
    };
    rule.covers_older = is_one_build && (kind == LoadRule::Kind::limits ||
                                         std::ranges::count_if(rules, is_like_it) + 1 >= most_faulty_releases);
    rules.push_back(std::move(rule));
    return true;
}

/// A release that the user has pinned or installed stays.
bool Graph::discover_preference(const Pick& pick, const Requirement& liked, std::string reason) {
    const auto package = packages_.find(liked.name);
    const Candidate* given = package == packages_.end() ? nullptr : chosen(package->second);
    if (given == nullptr || liked.specifiers.contains(given->version->without_local())) return false;
    const auto [first, last] = users_lines_.equal_range(liked.name);
    const auto pins_it = [](const auto& entry) { return entry.second->requirement.specifiers.pin() != nullptr; };
    return std::none_of(first, last, pins_it) && given->source() != SourceKind::installed &&
           discover(pick, LoadRule::Kind::prefers, std::move(reason), liked);
}

/// A package is added only where that is sure to be the cure, and the system is not expected to have the library.
bool Graph::discover_additions(const Environment& solved) {
    const Request& request = selector_.request();
    if (request.no_deps || std::ranges::none_of(solved.picks, &Pick::has_libraries)) return false;
    const Environment environment = apply(request.start(), {.add = solved.picks});
    const bool is_lack_certain = environment.system_has || std::ranges::any_of(environment.picks, [](const Pick& pick) {
                                     return pick.rule.role == Role::runtime;
                                 });
    const auto is_absent = [&](const std::string& name) {
        return environment.find(name) == nullptr && !has(request.ignored, name) &&
               !offerings_.get(name).releases().empty();
    };
    const auto is_cure = [&](const Pick& pick, const std::string& name) {
        return offerings_.facts().is_framework(name) || (looks_in_packages(pick) && is_lack_certain);
    };
    const auto add = [&](const Pick& pick, Requirement wanted) {
        std::string reason = fmt::format("{} needs {} and does not say so", pick.title(), wanted.name);
        return discover(pick, LoadRule::Kind::adds, std::move(reason), std::move(wanted));
    };
    bool is_new = false;
    for (const Pick& pick : solved.picks) {
        if (!pick.has_libraries() || !pick.site.empty()) continue;
        for (const Row& row : offerings_.target().facts().tables["interfaces"]) {
            const std::string name(row["package"]);
            if (has(pick.linkage->python_imports, name) && is_absent(name))
                is_new |= add(pick, Requirement::parse(name));
        }
        for (const Action& action : cures_of_import(pick, environment, offerings_.target())) {
            Requirement wanted = Requirement::parse(std::get<Require>(action).requirement);
            if (is_cure(pick, wanted.name) && is_absent(wanted.name)) is_new |= add(pick, std::move(wanted));
        }
    }
    return is_new;
}

bool Graph::review_loading() {
    if (selector_.run_terms().tier == Tier::bad || std::ranges::none_of(picks_, &Pick::has_libraries)) return false;
    Environment environment{picks_, selector_.request().system_has};
    std::vector<LoadFault> faults = find_load_faults(environment, offerings_.target());
    // How bad a fault is depends on who brings the package, which may be plain Python.
    if (!faults.empty()) {
        environment.picks = picks_ = gather_picks(true);
        faults = find_load_faults(environment, offerings_.target());
    }
    bool is_new = false;
    for (const auto& [finding, limit] : faults) {
        const Pick& pick = *environment.find(finding.package);
        if (finding.severity == Severity::error) {
            is_new |= limit ? discover(pick, LoadRule::Kind::limits, finding.sentence(), *limit)
                            : discover(pick, LoadRule::Kind::bars, finding.sentence(), {}, finding.other);
        } else if (limit && finding.code == codes::undefined_symbol) {
            is_new |= discover_preference(pick, *limit, finding.sentence());
        }
    }
    for (const Pick& pick : environment.picks) {
        for (const Requirement& likely : likely_company(pick, environment, offerings_.target())) {
            is_new |=
                discover_preference(pick, likely,
                                    fmt::format("{} was most likely built for {}, and may crash beside a later one",
                                                pick.title(), likely.text()));
        }
    }
    return is_new || discover_additions(environment);
}

}  // namespace wg
