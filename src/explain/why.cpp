#include <fmt/format.h>

#include "explain/answer.hpp"
#include "explain/explanation.hpp"
#include "resolve/passed_over.hpp"

namespace wg {
namespace {

/// `vllm 0.19.1 needs torch==2.10.0`.
std::string need_of(const Graph& graph, const ResolvedPackage& dependent, const std::string& name) {
    const Package& package = graph.packages().at(dependent.name);
    OfferingCache& offerings = graph.selector().offerings();
    Strings needs;
    for (const std::string& extra : graph.extras_of(package)) {
        for (const Requirement& need :
             offerings.dependencies(*package.offering, *graph.chosen(package), extra).requirements) {
            if (need.name == name) add_once(needs, need.text());
        }
    }
    return fmt::format("{} {} needs {}", dependent.name, dependent.version,
                       needs.empty() ? name + ", and does not say so" : in_words(needs));
}

/// The shortest way from something that the user asked for down to the package, which comes last.
Strings path_to(const Resolution& answer, const std::string& name) {
    std::map<std::string, std::string> needs = {{name, {}}};
    for (std::deque<std::string> next = {name}; !next.empty(); next.pop_front()) {
        const ResolvedPackage& package = *answer.find(next.front());
        if (package.requested) {
            Strings path;
            for (std::string step = package.name; !step.empty(); step = needs.at(step)) path.push_back(step);
            return path;
        }
        for (const std::string& dependent : package.needed_by) {
            if (needs.try_emplace(dependent, package.name).second) next.push_back(dependent);
        }
    }
    return {name};
}

void add_users_lines(const Graph& graph, const std::string& name, Strings& chain) {
    for (const InputLine& line : graph.selector().run_terms().lines) {
        if (line.requirement.name != name) continue;
        add_once(chain, fmt::format("{} {}{}", line.is_constraint ? "a constraint allows only" : "you ask for",
                                    line.requirement.text(), line.place.empty() ? "" : " (" + line.place + ")"));
    }
}

void add_newest(const Graph& graph, const std::string& name, Strings& chain) {
    const Package& package = graph.packages().at(name);
    const std::vector<size_t> newer = newer_releases(graph, *package.offering, *graph.chosen(package));
    if (newer.empty()) {
        chain.emplace_back("no newer release is allowed by your requirements");
        return;
    }
    const std::string newest = package.offering->releases()[newer.front()].version->text();
    const Strings causes = explain_briefly(graph.why_not(package, newer.front()), graph);
    chain.push_back(fmt::format("the newest, {}, is passed over{}", newest, causes.empty() ? "" : ":"));
    for (const std::string& cause : causes) chain.push_back("  " + cause);
}

}  // namespace

Strings chain_of_reasons(const Graph& graph, const Resolution& answer, const std::string& name) {
    const ResolvedPackage* package = answer.find(name);
    if (package == nullptr) return {"nothing in this answer needs " + name};
    const Strings path = path_to(answer, name);
    Strings chain;
    add_users_lines(graph, path.front(), chain);
    for (size_t i = 0; i + 1 < path.size(); ++i) chain.push_back(need_of(graph, *answer.find(path[i]), path[i + 1]));
    add_users_lines(graph, name, chain);
    for (const std::string& dependent : package->needed_by) {
        const std::string need = need_of(graph, *answer.find(dependent), name);
        if (!need.ends_with(" needs " + name)) add_once(chain, need);
    }
    add_newest(graph, name, chain);
    for (const Notice& notice : answer.notices) {
        if (notice.code == codes::held_back && notice.package == name) chain.push_back(notice.message);
    }
    for (const RejectedBuild& build : answer.rejected) {
        if (build.name == name && build.of_chosen_release)
            chain.push_back(title(name, build.version, build.build) + " " + build.reason);
    }
    return chain;
}

}  // namespace wg
