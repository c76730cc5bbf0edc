// The solver's rules for what goes with what.
//
// PubGrub needs sets, where a tie is about a pair. So each framework has a node whose candidates are stacks, and a
// build allows those that its tie accepts. Any other clash is rare, and becomes a rule only once `find_clashes` has
// found it.
#include "identify/signs.hpp"
#include "judge/needs.hpp"
#include "judge/rules.hpp"
#include "resolve/graph.hpp"

namespace wg {

using pubgrub::ChoiceSet;

const BuiltAgainst* Graph::tie_of(const Offering& offering, const Candidate& candidate) {
    if (selector_.run_terms().like_pip || offerings_.build(offering, candidate) == nullptr) return nullptr;
    return offerings_.pick(offering, candidate).built_against();
}

pubgrub::PackageId Graph::stack_node(const std::string& framework) {
    if (const auto found = stack_nodes_.find(framework); found != stack_nodes_.end()) return found->second;
    const auto& known = offerings_.target().facts().builds.known_stacks(framework);
    const std::vector<Stack>& stacks = discoveries_.stacks.try_emplace(framework, known).first->second;
    return stack_nodes_[framework] = add_node({Node::Kind::stack, nullptr, framework}, stacks.size());
}

ChoiceSet Graph::stacks_of(const BuiltAgainst& tie) {
    std::vector<Stack>& stacks = discoveries_.stacks.at(tie.framework.name);
    if (tie.stack && !has(stacks, *tie.stack)) {
        stacks.push_back(*tie.stack);
        throw Discoveries::Restart();
    }
    // A major alone would let two exact builds of different minors both pass.
    const bool needs_minor = tie.stack && tie.match == Match::exact && tie.stack->version.size() > 1;
    return ChoiceSet::where(stacks.size(), [&](size_t i) {
        return tie.accepts(stacks[i]) && (!needs_minor || stacks[i].version.size() > 1);
    });
}

void Graph::add_builds(Package& package, size_t release, const pubgrub::Term& taken) {
    const Offering& offering = *package.offering;
    const size_t count = offering.candidates().size();
    const pubgrub::CauseId cause = remember(Cause::about(Cause::Kind::builds, package, release));
    ChoiceSet admitted(count);
    // For each stack node, what any of the release's builds accepts.
    std::map<pubgrub::PackageId, ChoiceSet> accepted;
    bool all_are_tied = true;
    for (const uint32_t index : offering.releases()[release].candidates()) {
        const Candidate& candidate = offering[index];
        if (!candidate.usable() || is_barred_yank(candidate) || !selector_.assess(offering, candidate).admitted)
            continue;
        admitted.insert(index);
        const BuiltAgainst* tie = tie_of(offering, candidate);
        if (tie == nullptr || !tie->stack) {
            all_are_tied = false;
            continue;
        }
        const pubgrub::PackageId node = stack_node(tie->framework.name);
        const ChoiceSet own = stacks_of(*tie);
        accepted.try_emplace(node, own).first->second |= own;
        solver_.forbid({{package.build_node, ChoiceSet::only(count, index)}, {node, ~own}}, cause);
    }
    solver_.forbid({taken, {package.build_node, ~admitted}}, cause);
    if (all_are_tied && accepted.size() == 1)
        solver_.forbid({taken, {accepted.begin()->first, ~accepted.begin()->second}}, cause);
}

void Graph::watch(const Package& package, const Candidate& candidate, const pubgrub::Term& taken) {
    const std::string& name = package.offering->name();
    const auto involves_it = [&](const auto& pair) { return pair.first == name || pair.second == name; };
    if (std::ranges::none_of(discoveries_.clashing, involves_it)) return;
    const Watched next{&offerings_.pick(*package.offering, candidate), taken};
    for (const Watched& earlier : watched_) {
        if (!discoveries_.clashing.contains(std::minmax(name, earlier.pick->name))) continue;
        const std::vector<Pick> both = {*next.pick, *earlier.pick};
        const Findings clashes = find_clashes(both);
        if (clashes.empty()) continue;
        const std::string& text = own_texts_.emplace_back(clashes.front().sentence());
        solver_.forbid({next.taken, earlier.taken},
                       remember({.kind = Cause::Kind::clash, .from = &package, .text = text}));
    }
    watched_.push_back(next);
}

std::vector<Taken> Graph::files() const {
    std::vector<Taken> taken;
    for (const auto& [name, package] : packages_) {
        const Candidate* candidate = chosen(package);
        if (candidate == nullptr) continue;
        const auto [first, last] = users_lines_.equal_range(name);
        const auto line = std::find_if(first, last, [](const auto& entry) { return !entry.second->is_constraint; });
        taken.push_back({package.offering, candidate, line == last ? "" : line->second->place, package.is_needed});
    }
    return taken;
}

std::vector<Pick> Graph::gather_picks(bool with_ordinary) const {
    // An extra may bring a build's kernels, in wheels for any platform.
    const auto has_gpu_extra = [](const Package* package) { return !package->extra_nodes.empty(); };
    with_ordinary |= std::ranges::any_of(gpu_packages_, has_gpu_extra);
    // Plain Python matters where it may write into the folder of a package with native code.
    std::set<std::string> folders;
    for (const auto& [name, package] : packages_) {
        const Candidate* candidate = with_ordinary ? nullptr : chosen(package);
        const Linkage* linkage =
            candidate == nullptr ? nullptr : offerings_.look(*package.offering, *candidate).linkage;
        if (linkage == nullptr) continue;
        for (const std::string& folder : linkage->folders) folders.insert(replace_all(folder, "_", "-"));
    }
    std::vector<Pick> picks;
    picks.reserve(packages_.size());
    for (const auto& [name, package] : packages_) {
        const Offering& offering = *package.offering;
        const Candidate* candidate = chosen(package);
        if (candidate == nullptr) continue;
        if (!with_ordinary && !offering.has_builds() && !offering.rule().is_gpu_library() &&
            offering.is_wheel(*candidate) && !may_be_native(offering, *candidate) && !folders.contains(name) &&
            offerings_.target().facts().tables.about("cautions", name).empty())
            continue;
        Pick& pick = picks.emplace_back(offerings_.taken_pick(offering, *candidate));
        pick.is_optional = pick.is_optional && std::ranges::none_of(extras_of(package), names_gpu);
    }
    return picks;
}

bool Graph::is_unfit_library(const Pick& pick) {
    const Package& package = packages_.at(pick.name);
    return package.offering->is_plain_library() && !selector_.assess(*package.offering, *chosen(package)).admitted;
}

void Graph::review_solution() {
    for (const auto& [name, package] : packages_) {
        if (const Candidate* candidate = chosen(package)) offerings_.start_linkage(*package.offering, *candidate);
    }
    if (selector_.run_terms().like_pip) return;
    // Ordinary packages are many, and matter only as those that bring a library which is at fault.
    picks_ = gather_picks(false);
    Findings clashes = find_clashes(picks_);
    if (find_by(clashes, Code(codes::two_majors), &Finding::code) != nullptr ||
        std::ranges::any_of(picks_, [&](const Pick& pick) { return is_unfit_library(pick); })) {
        picks_ = gather_picks(true);
        clashes = find_clashes(picks_);
    }
    bool is_new = false;
    for (const Finding& clash : clashes) {
        if (clash.severity == Severity::error)
            is_new |= discoveries_.clashing.insert(std::minmax(clash.package, clash.other)).second;
    }
    for (const Pick& pick : picks_) {
        if (is_unfit_library(pick) && wg::must_run(pick, picks_))
            is_new |= discoveries_.must_run.insert(pick.name).second;
    }
    if (is_new || review_loading()) throw Discoveries::Restart();
}

}  // namespace wg
