#include "hosts/environment_nodes.hpp"

#include "identify/signs.hpp"
#include "judge/needs.hpp"
#include "probe/installed.hpp"

namespace wg {
namespace {

/// A node that would have to compile the kernels counts only where no node has them ready.
std::vector<Host> nodes_that_run(const Pick& pick, const std::vector<Host>& nodes, const Facts& facts) {
    std::vector<Host> ready;
    std::vector<Host> others;
    for (const Host& node : nodes) {
        const Target target({node}, facts, false);
        const Tier tier = judge_package(*pick.build, {pick.rule}, target, target.cards()).tier;
        if (tier != Tier::bad) (tier == Tier::good ? ready : others).push_back(node);
    }
    return ready.empty() ? others : ready;
}

}  // namespace

std::vector<Host> nodes_of_environment(const Setup& setup, const PythonLayout& layout, std::vector<Host> nodes) try {
    if (nodes.empty()) return {};
    for (Host& node : nodes) node.python = layout.python;
    const Platform platform = nodes.front().platform;
    InstalledPicks installed(setup.facts, platform, layout.python);
    for (const Distribution& one : read_environment(layout, setup.variables).distributions) {
        if (setup.facts.packages.rule(one.name).has_builds() || names_gpu(one.name)) installed.add(one, {});
    }
    std::vector<Pick> picks = installed.all();
    std::erase_if(
        picks, [](const Pick& pick) { return !pick.is_for_gpu() || pick.rule.is_gpu_library() || pick.is_optional; });
    std::ranges::stable_partition(picks, [](const Pick& pick) { return pick.rule.role == Role::framework; });
    bool is_bound = false;
    for (const Pick& pick : picks) {
        std::vector<Host> running = nodes_that_run(pick, nodes, setup.facts);
        if (running.empty() && pick.rule.role == Role::framework) return {};
        if (running.empty()) continue;
        nodes = std::move(running);
        is_bound = true;
    }
    return is_bound ? nodes : std::vector<Host>();
} catch (const Error&) {
    return {};  // Whoever reads the environment next says what is wrong with it.
}

}  // namespace wg
