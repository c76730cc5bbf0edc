#include "guard/uv_project.hpp"

#include "check/check.hpp"
#include "cli/console.hpp"
#include "cli/wrapper_call.hpp"
#include "config/hook_variables.hpp"
#include "guard/own_choice.hpp"
#include "installers/installer.hpp"
#include "installers/installer_settings.hpp"
#include "installers/project_files.hpp"
#include "installers/uv/config.hpp"
#include "installers/uv/own_environment.hpp"
#include "os/files.hpp"
#include "os/process.hpp"

namespace wg {
namespace {

/// Whether the hook has brought a project's command here that is never to be refused or changed.
bool only_warns(const WrapperCall& call, const Settings& settings) {
    return is_hooked(call.as_called) && settings.choice("hook-projects", {"warn", "guard"}) == "warn";
}

/// Tells the user of a verdict on what a project or a script has chosen itself. Returns false if it is refused.
bool tell_verdict(const WrapperCall& call, Invocation& invocation, const Resolution& outcome) {
    const Variables& variables = invocation.variables();
    const bool is_mild = only_warns(call, invocation.settings());
    const bool stops =
        outcome.status == Status::refused && !is_mild && invocation.settings().text("on-mismatch") != "warn";
    if (call.observer) {
        Observation seen = Observation::of(invocation.finder().hosts(), outcome, outcome);
        if (seen.outcome == "refused" && !stops) seen.outcome = "warned";
        call.observer(seen);
    }
    if (stops) return print_outcome(outcome, variables);
    TextPage page = page_for(Stream::err, variables);
    for (const Notice& notice : outcome.notices) {
        if (notice.severity != Severity::note || !(is_mild || call.line.has_option("quiet"))) page.notice(notice);
    }
    for (const std::string& reason : outcome.reasons) page.notice({{}, std::string(trim(reason))});
    for (const Fix& fix : outcome.suggestions) page.line({"  ", fix.text});
    print(Stream::err, page.text());
    return true;
}

/// For `uvx`, `uv tool install`, and `uv run` with a script or `--with`.
class OwnEnvironment {
public:
    OwnEnvironment(WrapperCall& call, InstallerLine& line, const Variables& variables)
        : call_(call), line_(line), variables_(variables), path_(script_with_dependencies(line)) {}

    bool guard() {
        if (!path_.empty()) {
            Invocation::run(line_.arguments, variables_, [&](Invocation& invocation) {
                script_ = load_project(path_, invocation.client().files, invocation.variables(), Tool::uv, line_);
                return 0;
            });
        }
        const Strings words = as_pip_install(line_, script());
        if (words.empty()) return true;
        like_ = parse_installer_line(Installer::uv, words);
        if (like_.reads_pipe()) return true;
        like_.is_for_project = true;
        add_uv_settings(like_, variables_, script_ ? script_->folder : settings_folder());
        readdress_typed_indexes(like_, variables_);
        const Finished found =
            run_captured(call_.installer.with(python_query(line_, path_)), variables_, std::chrono::seconds(30));
        if (found.ok()) python_ = trim(found.out);
        const std::string python = python_.empty() ? line_.value("python") : python_;
        if (!python_.empty() || Python::parse(python)) like_.arguments.emplace_back("python", python);
        const auto work = [&](Invocation& invocation) {
            invocation.finder().spare_python();
            const bool goes_on = has_own_choice() ? judge_script(invocation) : steer(invocation);
            return goes_on ? 0 : 1;
        };
        return Invocation::run(like_.arguments, variables_, work) == 0;
    }

private:
    [[nodiscard]] const Manifest* script() const { return script_ ? &*script_ : nullptr; }
    /// No project's settings count for a tool.
    [[nodiscard]] std::string settings_folder() const { return line_.job == "run" ? "." : "/"; }

    /// A script with its own sources or a lock is a project in one file.
    [[nodiscard]] bool has_own_choice() const {
        return script_ && (!script_->uv_table.settings.members().empty() || exists(path_ + ".lock"));
    }

    bool judge_script(Invocation& invocation) const {
        const Target target = invocation.finder().target();
        return tell_verdict(call_, invocation,
                            judge_project(invocation.client(), invocation.finder(), *script_, {}, target));
    }

    bool steer(Invocation& invocation) {
        const Variables& variables = invocation.variables();
        const bool has_base = line_.job == "run" && !python_.empty() && !line_.has_option("isolated");
        if (has_base) invocation.finder().follow_environment(python_);
        invocation.client().use_installer_settings(implied_settings(like_, variables));
        const Target target = invocation.finder().target();
        const OwnChoice choice =
            choose_for_own_environment(invocation.client(), invocation.finder(), like_, target,
                                       has_base ? read_environment(python_, variables) : SitePackages());
        if (call_.observer)
            call_.observer(Observation::of(target.hosts(), choice.plain, choice.outcome.value_or(choice.plain)));
        for (const ResolvedPackage& package : choice.plain.packages) {
            if (package.requested && package.dependencies == Certainty::unreadable)
                print_warning(fmt::format("only building {} tells what it needs, so that is not checked", package.name),
                              variables);
        }
        if (!choice.outcome) return true;
        if (!print_outcome(*choice.outcome, variables)) return false;
        announce(*choice.outcome, variables);
        const std::string wanted = script_ && python_.empty() ? script_->requires_python : python_;
        hold_to(line_, choice.pins, choice.pages, choice.outcome->rewrites, script(), wanted);
        return true;
    }

    WrapperCall& call_;
    InstallerLine& line_;
    const Variables& variables_;
    std::string path_;
    std::optional<Manifest> script_;
    /// The `uv pip install` that asks for the same.
    InstallerLine like_;
    /// The Python that uv would use; empty if it has yet to fetch one.
    std::string python_;
};

/// Holds the line to builds that run in the environment that it makes for a tool, a script or `--with`.
/// Returns false if it is refused.
bool guard_own_environment(WrapperCall& call, InstallerLine& line, const Variables& variables) try {
    return (!line.runs_program() && line.job != "tool install") || OwnEnvironment(call, line, variables).guard();
} catch (const Error& error) {
    if (error.fault() == Fault::bad_input && !line.own_pieces.empty()) throw;
    // uv may have all that it needs in its cache.
    if (call.observer) call.observer({});
    print_warning(fmt::format("{}. uv runs unguarded", error.what()), variables);
    return true;
}

/// The Python that uv would use, as `--python` names it; empty if that is the active one.
std::string python_for_uv(const InstallerLine& line, const std::string& pin, const std::string& own_python) {
    std::string named = line.value("python");
    if (Python::parse(named) || is_executable(named)) return named;
    return Python::parse(pin) ? pin : own_python;
}

/// Nothing if the command is refused.
std::optional<Strings> choose_words(Invocation& invocation, const WrapperCall& call, const UvProjectLine& command,
                                    const std::string& path) {
    const bool may_choose = !only_warns(call, invocation.settings());
    const UvDecision decision = decide_for_uv(invocation.client(), invocation.finder(), command, path, may_choose);
    if (!tell_verdict(call, invocation, decision.outcome)) return std::nullopt;
    if (!decision.announcement.empty() && may_choose && !command.line.has_option("quiet")) {
        print_line({{"wheelguard: ", Colour::bold},
                    command.line.job == "lock" ? "this machine takes " : "using ",
                    decision.announcement},
                   invocation.variables());
    }
    return may_choose && command.line.job != "lock" && !call.observer ? decision.words : Strings();
}

}  // namespace

int run_uv_command(WrapperCall& call) {
    Variables variables = call.as_called;
    UvProjectLine command = UvProjectLine::of(call.line, variables);
    const InstallerLine& line = command.line;
    enter_uv_directory(command.line, variables);
    call.installer = find_installer({.installer = Installer::uv}, variables);
    // What uv runs is under the hook in its turn.
    const Variables for_uv = without_hook_marks(variables);
    const bool runs_script = !script_with_dependencies(line).empty();
    if (!guard_own_environment(call, command.line, for_uv)) return 1;
    const std::string path = find_project(line.has_option("project") ? line.value("project") : ".");
    if (path.empty() || command.leaves_project_alone() || runs_script) {
        if (!line.own_pieces.empty() && !runs_script && as_pip_install(line, nullptr).empty())
            print_warning("no project's dependencies are installed, so uv runs without " + line.own_options_in_words(),
                          variables);
        return call.hand_over(command.words_with({}), for_uv);
    }

    Arguments arguments = line.arguments;
    const std::string folder(before_last(absolute_path(path), '/'));
    const std::string root = workspace_root(folder);
    std::string own_python = command.environment(root, variables) + "/bin/python";
    if (!is_executable(own_python)) own_python.clear();
    const std::string python = python_for_uv(line, python_of_version_file(folder, root), own_python);
    if (Python::parse(python) || (!python.empty() && line.has_option("python")))
        arguments.emplace_back("python", python);
    std::optional<Strings> chosen;
    Invocation::run(arguments, for_uv, [&](Invocation& invocation) {
        if (!python.empty() && !Python::parse(python)) invocation.finder().use_python(python);
        invocation.finder().follow_environment(own_python);
        chosen = choose_words(invocation, call, command, path);
        return 0;
    });
    if (!chosen) return 1;
    if (line.job != "add" || chosen->empty() || line.has_option("no-sync"))
        return call.hand_over(command.words_with(line.job == "add" ? Strings() : *chosen), for_uv);
    // `uv add` takes no choice of groups, and would install the default one's build.
    const Strings adding = call.installer.with(command.add_words(UvProjectLine::Adding::without_sync));
    call.has_started = true;
    const int status = run_attached(adding, for_uv);
    if (status < 0) die_of(-status);
    return status == 0 ? call.hand_over(command.sync_words(*chosen), for_uv) : status;
}

}  // namespace wg
