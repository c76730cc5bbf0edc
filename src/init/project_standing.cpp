#include "check/check.hpp"
#include "init/plan_setup.hpp"
#include "installers/project_channels.hpp"
#include "installers/read_installer.hpp"

namespace wg {
namespace {

/// `check` also passes a CPU build that the project asks for, but whoever names a GPU wants it used.
bool serves_well(const Resolution& resolution, const Target& target) {
    const bool has_gpu = target.has_discrete_card();
    const auto is_poor = [&](const ResolvedPackage& package) {
        return package.fit == Fit::jit || package.fit == Fit::incompatible ||
               (has_gpu && package.fit == Fit::cpu && (package.of_family || package.name == resolution.lead));
    };
    return resolution.status != Status::refused && std::ranges::none_of(resolution.packages, is_poor);
}

/// False if the machine is not served.
bool note_install(const CheckResult& result, const PartList& builds, const Target& target, Machine& machine,
                  Steering& steering) {
    if (!serves_well(result.resolution, target)) return false;
    machine.resolution = result.resolution;
    std::optional<Part>& build = steering.parts.emplace_back();
    PartList& others = steering.wanted.emplace_back();
    for (const Part& part : result.chosen) {
        if (has(builds, part)) build = part;
        if (!has(builds, part)) others.push_back(part);
    }
    for (const JudgedInstall& install : result.installs) {
        if (serves_well(install.resolution, target)) continue;
        if (install.asked.empty() && !build) return false;
        if (!install.asked.empty() && !has(builds, install.asked.back()))
            machine.left_out.push_back(install.asked.back());
    }
    return true;
}

/// The members of a workspace share its lock, whether or not the root depends on them.
bool members_are_served(IndexClient& client, TargetFinder& finder, const Manifest& root, const Target& target) {
    return std::ranges::all_of(root.workspace, [&](const auto& member) {
        if (member.first == root.name) return true;
        const Manifest manifest =
            load_project(member.second + "/pyproject.toml", client.files, client.setup.variables, root.tool);
        return serves_well(check_project_installs(client, finder, manifest, target).resolution, target);
    });
}

}  // namespace

std::optional<Steering> standing_of(IndexClient& client, TargetFinder& finder, const Manifest& written,
                                    std::vector<Machine>& machines) try {
    Steering standing;
    PartList builds;
    for (const BuildPart& build : own_build_parts(client, written, {})) {
        builds.push_back(build.part);
        if (has(written.offer.defaults, build.part)) standing.usual_part = build.part;
    }
    for (size_t i = 0; i < machines.size(); ++i) {
        Machine& machine = machines[i];
        machine.set = i;
        const Target target = finder.target({machine.host});
        const CheckResult result = check_project_installs(client, finder, written, target);
        if (!note_install(result, builds, target, machine, standing) ||
            !members_are_served(client, finder, written, target))
            return std::nullopt;
    }
    return standing;
} catch (const Error&) {
    return std::nullopt;  // The fault may be one that other tables mend. If not, choosing builds meets it too.
}

}  // namespace wg
