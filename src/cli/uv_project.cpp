#include "guard/uv_project.hpp"

#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "cli/wrapper_call.hpp"
#include "config/hook_variables.hpp"
#include "installers/installer.hpp"
#include "installers/project_files.hpp"
#include "installers/uv/config.hpp"
#include "installers/uv/own_environment.hpp"
#include "os/files.hpp"
#include "os/process.hpp"

namespace wg {
namespace {

/// That of the project's environment; empty if there is none yet.
std::string environment_python(const std::string& folder, const Variables& variables) {
    const std::string& other = variables["UV_PROJECT_ENVIRONMENT"];
    const std::string environment = other.starts_with('/') ? other : folder + "/" + (other.empty() ? ".venv" : other);
    return is_executable(environment + "/bin/python") ? environment + "/bin/python" : "";
}

/// The Python that uv would use, as `--python` names it; empty if that is the active one.
std::string python_for_uv(const InstallerLine& line, const std::string& folder, const Variables& variables) {
    std::string named = line.value("python");
    if (Python::parse(named) || is_executable(named)) return named;
    std::string pin(trim(before(try_read_file(folder + "/.python-version").value_or(""), "\n")));
    return Python::parse(pin) ? pin : environment_python(folder, variables);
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

bool only_warns(const WrapperCall& call, const Settings& settings) {
    return is_hooked(call.as_called) && settings.choice("hook-projects", {"warn", "guard"}) == "warn";
}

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
    const std::string python = python_for_uv(line, folder, variables);
    if (Python::parse(python) || (!python.empty() && line.has_option("python")))
        arguments.emplace_back("python", python);
    std::optional<Strings> chosen;
    Invocation::run(arguments, for_uv, [&](Invocation& invocation) {
        if (!python.empty() && !Python::parse(python)) invocation.finder().use_python(python);
        invocation.finder().follow_environment(environment_python(folder, variables));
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
