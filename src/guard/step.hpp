#pragma once

#include "base/variables.hpp"
#include "guard/guard.hpp"
#include "installers/installer_line.hpp"

namespace wg {

/// What wheelguard's own settings add, which the installer has not heard of.
struct Presets {
    /// Empty if they name no main index.
    std::string index;
    /// Each is an option of a requirements file, such as `--find-links`, with its value.
    std::vector<std::pair<std::string, std::string>> options;
};

/// All that any installer must be told, so that it takes only builds that run.
struct Plan {
    /// Requirements as the user wrote them, and what stands in for each.
    std::map<std::string, std::string> rewrites;
    /// To install besides those that the user named.
    Strings extra_requirements;
    /// What the user's files hold, where a rewrite falls into one. The installer gets copies in their place.
    std::optional<Input> copied_files;
    /// The same for uv's files of overrides.
    std::vector<InputLine> copied_overrides;
    Presets presets;
    /// For the install itself. There is one wherever there are preset options or a build guard, even if it is empty.
    std::optional<Guard> guard;
    /// For the environments in which the installer builds source archives.
    std::optional<Guard> build_guard;
    /// The build guard would bar a framework that is to stay although no index has it, so it must not bind the install.
    bool build_guard_bars_install = false;
    /// The nodes' platform, if their glibc is older than the one by which the installer would choose wheels.
    std::optional<Platform> older_platform;
    /// Says in each generated file what it is for.
    Strings header;

    /// The requirement to give the installer for one that the user wrote.
    [[nodiscard]] std::string rewritten(const std::string& text) const;
    [[nodiscard]] bool needs_files() const { return copied_files || guard || older_platform; }
};

/// A framework, as the environment has it before the install.
struct InstalledFramework {
    std::string name;
    /// None if it is not installed.
    std::optional<Version> version;
    /// It belongs to conda, a module or another folder.
    bool is_foreign = false;
};

/// What is known of one install once its packages are chosen.
struct InstallCase {
    Request request;
    Resolution resolution;
    InstallerLine line;
    std::vector<InstalledFramework> frameworks;
    Presets presets;
    /// Local copies of chosen wheels, which were downloaded in order to be read.
    std::vector<Link> downloads;
    /// What uv's files of overrides hold.
    std::vector<InputLine> overrides;
    /// The guard for the resolution's own builds.
    Guard resolution_guard;

    // These may take files or an index to tell, so each is asked only if the plan needs it.

    /// The guard for the whole target, which holds only the `pinned` packages to the resolution.
    std::function<Guard(const Request& request, const Strings& pinned)> whole_guard;
    /// The requirements and constraints files on the installer's command line.
    std::function<Input()> user_files;
};

Plan make_plan(const InstallCase& install);

/// One run of an installer.
struct Step {
    Strings words;
    /// The user's, as the plan changes them.
    Variables variables;
    /// The text of each file to write first, by its name in the step's folder.
    std::map<std::string, std::string> files;
    /// If it fails, the install may still succeed.
    bool is_optional = false;
};

/// What an adapter must know of the pip that will run.
struct PipTraits {
    /// None if the environment has no pip of its own.
    std::optional<Version> version;
    /// The constraints files in its configuration.
    Strings constraints;
};

/// Turns the user's `line` into the arguments of one that follows the plan. `folder` is where the step's files will
/// lie.
Step make_step(const Plan& plan, const InstallerLine& line, const Variables& variables, const std::string& folder,
               const PipTraits& pip = {});

}  // namespace wg
