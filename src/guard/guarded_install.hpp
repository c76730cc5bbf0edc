#pragma once

#include "answer/resolved_input.hpp"
#include "guard/build_steps.hpp"
#include "guard/install_choice.hpp"
#include "guard/installed_check.hpp"
#include "guard/spare_copies.hpp"
#include "hosts/target_finder.hpp"
#include "installers/index_client.hpp"
#include "installers/installer.hpp"
#include "installers/uv/pip_input.hpp"
#include "os/files.hpp"

namespace wg {

// What a guarded install starts from: the user's files, the settings and the environment.

Presets presets_in(const Settings& settings);
PipTraits pip_traits(const Settings& settings, const SitePackages& site);
std::vector<InstalledFramework> installed_frameworks(const PackageFacts& facts, const SitePackages& site,
                                                     const Variables& variables);

/// What the requirements and constraints files hold that the installer is given.
Input files_on_line(IndexClient& client, const InstallerLine& line);

/// Turns the user's `install` into one that can take only builds that run.
class GuardedInstall {
public:
    GuardedInstall(IndexClient& client, TargetFinder& finder, InstallerLine line, RealInstaller installer);

    /// A refusal, or else the rewrites and notices to show.
    [[nodiscard]] const Resolution& outcome() const { return choice_.resolution; }
    /// If not empty, the install is to be planned again for just these nodes: those that the user's own choice of files
    /// is for, or all on which a framework runs that would be replaced.
    [[nodiscard]] const Strings& better_nodes() const { return better_nodes_; }
    [[nodiscard]] const Target& target() const { return target_; }
    /// As it is before the install.
    [[nodiscard]] const SitePackages& site() const { return site_; }
    /// The user's own.
    [[nodiscard]] const Step& command() const { return own_; }
    /// Those that must come first, as a source build may need.
    [[nodiscard]] const std::vector<Step>& earlier_commands() const { return earlier_; }
    /// Once the installer has run, a command for each new build that it took for the installed one.
    [[nodiscard]] std::vector<Step> later_commands() const;
    /// Whether nothing was changed, so that nothing is left to do after the installer.
    [[nodiscard]] bool is_plain() const { return !files_ && !stamps_; }
    /// Leaves the generated files in place, for a command that is only shown.
    void keep_files();
    /// Of the installed packages that the answer replaces, if it has a GPU package.
    [[nodiscard]] SpareCopies spare_copies() const;
    /// Removes the GPU libraries that only the replaced builds had needed, and installs again those that this spoils.
    /// `as_called` are the variables for another call of wheelguard, and `say` tells the user of each step.
    void clean_up(const Variables& as_called, const std::function<void(const std::string&)>& say) const;
    /// Whether what was really installed runs, and is what Python imports.
    [[nodiscard]] Notices check_afterwards() const;

private:
    bool check_locks();
    void keep_downloads(WheelReader& reader);
    void choose(Inquiry& inquiry);
    void reconsider_nodes(const Request& request);
    void refuse_other_processor();
    void refuse_fixed_rewrites();
    void check_synced_list(Inquiry& inquiry);
    void refuse(std::string reason, Fixes fixes);
    void plan_review();
    void plan_cleanup(const Request& request);

    Guard whole_guard(Inquiry& inquiry, Request request, const Strings& except);
    Plan plan(Inquiry& inquiry);
    void prepare(const Plan& plan);
    [[nodiscard]] bool may_be_skipped(const ResolvedPackage& package) const;
    Step write_step(const InstallerRun& run, const std::string& subfolder);
    [[nodiscard]] SitePackages read_site() const;

    IndexClient& client_;
    TargetFinder& finder_;
    InstallerLine line_;
    RealInstaller installer_;
    const Variables& variables_;
    Step own_;
    Target target_;
    SitePackages site_;
    InstallInput input_;
    InstallChoice choice_;
    Strings better_nodes_;
    SourceBuilds builds_;
    std::vector<Step> earlier_;
    std::map<std::string, Step> replacements_;
    std::optional<TemporaryDirectory> files_;
    /// The environment before the install; none if there will be nothing to review after it.
    std::optional<InstallStamps> stamps_;
    /// For each installed GPU build, the libraries that it brought and that the user has not named.
    std::map<std::string, Strings> libraries_before_;
};

}  // namespace wg
