#include "init/steering.hpp"
#include "source/settle_builds.hpp"

namespace wg {
namespace {

using BuildVariables = std::map<std::string, std::string>;

/// The machines that share one build compile for all their GPUs, each with a toolkit like that build's.
BuildVariables variables_for_set(const Fleet& fleet, const Machine& machine, const SourcePackage& package,
                                 Runtime runtime, Notices& notices) {
    const std::optional<FrameworkBuild> framework = framework_in(machine.resolution, package.framework);
    if (!package.has_gpu_source() || (runtime != Runtime::cuda && runtime != Runtime::rocm) ||
        (framework && framework->stack.runtime != runtime))
        return {};
    std::vector<Host> hosts;
    for (const Machine& other : fleet.machines) {
        if (other.set == machine.set && other.resolution.find(package.name) != nullptr)
            hosts.emplace_back(other.host).python = machine.host.python;
    }
    const Target target(hosts, fleet.facts, false);
    const Toolchain toolchain{.stack = framework ? framework->stack : target.toolkit().value_or(Stack{runtime, {}}),
                              .stated_by = "the target"};
    const BuildEnvironment environment = build_environment({target, toolchain, {package}, framework, {}});
    for (const Finding& finding : environment.findings) {
        if (finding.severity == Severity::error)
            notices.warn(finding.code, machine.host.name + ": " + finding.with_fix().message);
    }
    notices.note(codes::source_build, fmt::format("{} is compiled on {}, which needs a toolkit for {}", package.title(),
                                                  machine.host.name, toolchain.stack.title()));
    return {environment.variables.begin(), environment.variables.end()};
}

/// Only uv has a table for them, and that holds on every machine.
void place_variables(const std::map<size_t, BuildVariables>& by_machine, Tool tool, SourceBuild& build,
                     Steering& steering) {
    for (const auto& [machine, own] : by_machine) {
        for (const auto& variable : own) {
            const auto shares_it = [&](const auto& other) { return has(other.second, variable); };
            const bool is_in_table = tool == Tool::uv && std::ranges::all_of(by_machine, shares_it);
            (is_in_table ? build.variables : steering.variables[machine]).insert(variable);
        }
    }
}

/// uv gives a build the locked framework only if it knows the dependencies beforehand.
void describe_for_uv(const Fleet& fleet, const ResolvedPackage& chosen, SourceBuild& build, Steering& steering) {
    if (chosen.dependencies == Certainty::stated || fleet.manifest.tool != Tool::uv) return;
    if (chosen.dependencies == Certainty::assumed && !chosen.version.empty()) {
        const Metadata& metadata = chosen.source == SourceKind::direct ? fleet.catalog.direct(chosen.link.url).metadata
                                                                       : fleet.catalog.metadata(chosen.link);
        return steering.descriptions.push_back(
            {chosen.name, chosen.version, {}, metadata.requires_dist, metadata.extras});
    }
    build.is_described = has(fleet.described, chosen.name);
    if (!build.is_described) {
        steering.notices.warn(
            codes::framework_missing,
            fmt::format(
                "uv may compile {0} against another {1} than the locked one. List the dependencies of {0} under "
                "[[tool.uv.dependency-metadata]], and run this again",
                chosen.name, build.framework));
    }
}

}  // namespace

void add_source_builds(IndexClient& client, const Fleet& fleet, Steering& steering) {
    std::map<std::string, SourceBuild> builds;
    std::map<std::string, std::map<size_t, BuildVariables>> variables;
    for (size_t i = 0; i < fleet.machines.size(); ++i) {
        const Machine& machine = fleet.machines[i];
        const Runtime runtime = runtime_to_compile_for(Target({machine.host}, fleet.facts, false));
        for (const ResolvedPackage& chosen : machine.resolution.packages) {
            if (!is_built_from_source(chosen)) continue;
            const std::optional<SourceTree> tree = look_at_source(client, chosen.link);
            // The variables of whoever runs this have no say in what is written for all.
            const SourcePackage package =
                describe_source(chosen.name, chosen.version, tree ? &*tree : nullptr, runtime, fleet.facts, {});
            SourceBuild& build = builds[chosen.name];
            build.package = chosen.name;
            if (machine.resolution.find(package.framework) != nullptr) {
                build.framework = package.framework;
                for (const std::string& tool : package.tools) add_once(build.tools, tool);
                describe_for_uv(fleet, chosen, build, steering);
            }
            variables[chosen.name][i] = variables_for_set(fleet, machine, package, runtime, steering.notices);
        }
    }
    steering.variables.resize(fleet.machines.size());
    for (auto& [name, build] : builds) {
        place_variables(variables[name], fleet.manifest.tool, build, steering);
        const bool is_idle = build.framework.empty() && build.variables.empty();
        if (!is_idle && fleet.manifest.tool == Tool::uv) steering.source_builds.push_back(build);
        if (!build.framework.empty() && fleet.manifest.tool != Tool::uv) {
            steering.notices.warn(
                codes::framework_missing,
                fmt::format("{} is compiled against {}, and {} has no table that gives its build the locked one. "
                            "Build its wheel with `wheelguard pip wheel`, and depend on that",
                            name, build.framework, tool_name(fleet.manifest.tool)));
        }
    }
}

}  // namespace wg
