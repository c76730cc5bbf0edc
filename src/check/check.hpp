#pragma once

#include "answer/resolved_input.hpp"
#include "hosts/target_finder.hpp"
#include "installers/index_client.hpp"
#include "installers/manifest.hpp"
#include "installers/project_channels.hpp"
#include "installers/read_installer.hpp"
#include "recipes/verdict.hpp"

namespace wg {

/// The verdict on one choice of extras and groups.
struct JudgedInstall {
    /// What is asked for, beyond the defaults.
    PartList asked;
    Resolution resolution;
};

/// `--group cpu`; empty for the default install.
std::string part_flags(const PartList& asked);

/// A command of a recipe that installs something.
struct RecipeCommand {
    std::string place;
    Strings words;
    /// It is sure to run, and all its words are known.
    bool is_certain = false;
};

enum class Grade {
    ok,
    /// Something that decides the GPU build went unjudged.
    unsure,
    fail,
    /// Of a folder's files: it is for other machines, and another one serves this.
    skipped,
    /// Of a folder's files: it could not be judged at all.
    unread,
};

struct CheckResult {
    /// A file's name, or the requirements.
    std::string subject;
    std::vector<Host> hosts;
    Resolution resolution;
    /// For a whole project, each of its installs, and what the one that `resolution` is about asks for.
    std::vector<JudgedInstall> installs;
    PartList chosen;
    /// The files that were named, and that may be edited.
    Strings files;
    /// It is a project whose tool's tables say where its builds come from.
    bool is_steered = false;
    /// For a recipe, its commands; for a manual that has several ways to install, each of them.
    std::vector<RecipeCommand> commands;
    std::vector<recipe::JudgedWay> ways;
    /// It is one of several files that were found in a folder.
    bool is_listed = false;
    /// For such a file, the hosts as they are outside any image.
    std::vector<Host> machines;
    bool is_skipped = false;
    /// Why it could not be judged.
    std::optional<Error> trouble;

    [[nodiscard]] bool passes() const { return resolution.status != Status::refused || is_skipped; }
    [[nodiscard]] Grade grade() const;
};

struct CheckTerms {
    /// Look for other pins also for requirements that are in no file, and for pins that are likely not to compile.
    bool wants_repin = false;
    /// All hosts share one install.
    bool is_one_fleet = false;
    /// A series to judge for in place of the target's.
    std::string python;
    /// Without it, a failure comes with no search for what would run.
    bool wants_advice = true;
    /// The file was found, and not named. `--python` is then only for those that name no Python.
    bool is_in_folder = false;
};

/// What went unjudged and decides a GPU build, as notices with the code `unsure`.
Notices doubts_in(const Resolution& resolution);

/// Judges each input on each host. An operand may be a requirement, a wheel, a folder of wheels, a project, a script,
/// a recipe, a requirements file or a lock. With no input, it is this folder's install files.
std::vector<CheckResult> check(IndexClient& client, TargetFinder& finder, const Strings& operands,
                               const CheckTerms& terms = {});

/// Adds to a refusal the pins that would run, or what `resolve` advises.
void suggest_fix(Inquiry& inquiry, const Target& target, bool wants_repin, Resolution& audit);

/// `hosts` give way to those that a batch script asks for, unless the settings name a target.
CheckResult check_recipe(IndexClient& client, TargetFinder& finder, const std::string& path,
                         const recipe::Recipe& recipe, std::vector<Host> hosts, const CheckTerms& terms);

/// Each install of a project, by its lock where that is in step with the tables.
CheckResult check_project_installs(IndexClient& client, TargetFinder& finder, const Manifest& manifest,
                                   const Target& target);

/// Whether the file is a lock in TOML. Some tools give that name to a list of requirements.
bool is_lock_file(const std::string& path);
/// `installed` is what the lock is to be added to, if anything.
Resolution check_lock(IndexClient& client, TargetFinder& finder, const std::string& path, const Target& target,
                      const Environment* installed = nullptr);

enum class LockUse {
    /// Where it is in step with the tables. Otherwise its versions are only preferred.
    when_fresh,
    frozen,
    ignored,
};

struct JudgeOptions {
    LockUse lock = LockUse::when_fresh;
    /// Further dependencies, as for `uv add`.
    std::vector<InputLine> added;
    /// What the install is added to, if it removes nothing.
    const Environment* installed = nullptr;
    /// Where the installs of one project keep the lock that they share, so that it is parsed once.
    std::optional<LockFile>* shared_lock = nullptr;
};

/// Would the pick of the project's own tool run on the target? `manifest` comes from `load_project`, and
/// `selected` from `Offer::select`.
Resolution judge_project(IndexClient& client, TargetFinder& finder, const Manifest& manifest, const PartList& selected,
                         const Target& target, const JudgeOptions& options = {});

/// The same of a lock alone.
Resolution judge_lock(IndexClient& client, TargetFinder& finder, const LockFile& lock, const PartList& selected,
                      const Target& target, const Environment* installed);

/// The same of pip and the problem's request.
Resolution judge_request(IndexClient& client, TargetFinder& finder, Inquiry& inquiry, const Target& target);

/// The least change to its pins with which that install can run, given the right tables.
std::optional<Repin> repin_project(IndexClient& client, TargetFinder& finder, const Manifest& manifest,
                                   const PartList& selected, const Target& target);

/// Judges an install, given what `Offer::select` gave.
using InstallJudge = std::function<Resolution(const PartList& selected)>;

/// Parts that conflict are alternatives, of which a target needs one. Each other part is judged on top of that one.
/// The default comes first, if there is one. The result is about the install that serves the target, or else the one
/// that shows why none does.
CheckResult judge_installs(const Offer& offer, bool wants_gpu, const InstallJudge& judge);

/// Whether the settings name a target, rather than leave it to be this machine.
bool names_target(const Settings& settings);

/// The hosts that the command line would name with `arguments` in the place of the options that are `replaced`.
std::vector<Host> hosts_with(TargetFinder& finder, Arguments arguments, std::initializer_list<Key> replaced);

/// A machine for each profile, partition and `--gpu`, each with a name of its own. If the settings name none, those
/// that are `recorded`; with `--add`, both.
std::vector<Host> project_hosts(TargetFinder& finder, const std::vector<RecordedTarget>& recorded);

/// Gives the host the Python that the project's tool would choose there.
void use_project_python(const Setup& setup, const Manifest& manifest, Host& host);

}  // namespace wg
