#pragma once

#include "installers/lock_file.hpp"

namespace wg {

/// What one install of a project asks for on one machine. The markers are decided, and gone.
struct Demand {
    /// Requirements and constraints. One whose source is a path or a URL has that URL.
    std::vector<InputLine> lines;
    /// The name of the only index that may serve a package, by package.
    std::map<std::string, std::string> pinned;
    /// The requirements that are members of the workspace.
    std::vector<InputLine> members;
    /// The projects whose own requirements are among the lines, so that no index is asked for them.
    Strings supplied;
};

/// `selected` is what `Offer::select` gave. One lock serves all installs, so the parts that are left out still
/// give constraints and sources, unless they are in a conflict.
Demand demand_of(const Manifest& manifest, const PartList& selected, MarkerEnvironment environment);

/// The pyproject.toml in `folder`, or else the nearest one above it; empty if there is none.
std::string find_project(const std::string& folder = ".");

/// The first line of the `.python-version` in a project's folder, or else in its workspace's `root`; empty if neither
/// has one.
std::string python_of_version_file(const std::string& folder, const std::string& root);

/// Whether the file is a Python script, by its name or else by its inline metadata.
bool is_script_file(const std::string& path);

/// Reads a pyproject.toml or a script as `tool` does, or else as its own tool does, with what it takes from its
/// workspace. `load_project` adds the tool's settings.
Manifest load_manifest(const std::string& path, InputFiles& files, std::optional<Tool> tool = {});

/// As `demand_of`, with the members of the workspace and the projects in other folders replaced by what they ask for.
/// The indexes that those name are added to `rules`.
Demand whole_demand(const Manifest& manifest, const PartList& selected, const MarkerEnvironment& environment,
                    InputFiles& files, IndexRules& rules);

/// A requirement of `Demand::members`, with the URL of its folder.
InputLine member_as_folder(InputLine line, const Manifest& manifest);
/// Throws if only a build could tell the dependencies.
void require_readable(const Manifest& manifest);

LockFile load_lock(const std::string& path);
/// Where the project's tool keeps its lock.
std::string lock_path(const Manifest& manifest);
/// The lock of the project's tool, if there is one. With PDM, a selected part may have its own, as `init` arranges.
std::optional<LockFile> lock_of(const Manifest& manifest, const PartList& selected = {});
/// Whether Poetry is set to pick from its lock by the project's tables, and not by the lock's markers.
bool poetry_solves_again(const Manifest& manifest);
/// Every version in that lock, for whichever machine, by name.
std::map<std::string, std::vector<Version>> locked_versions(const Manifest& manifest);

}  // namespace wg
