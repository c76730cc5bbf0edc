// `wheelguard pip …` and `wheelguard uv …`.
#include <unistd.h>

#include "base/quoting.hpp"
#include "check/check.hpp"
#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "cli/wrapper_call.hpp"
#include "config/hook_variables.hpp"
#include "guard/guarded_install.hpp"
#include "guard/own_choice.hpp"
#include "installers/installer_settings.hpp"
#include "installers/uv/config.hpp"
#include "os/process.hpp"
#include "probe/python_layout.hpp"

namespace wg {
namespace {

void print_progress(const std::string& message, const Variables& variables) {
    print_line({{"wheelguard: ", Colour::bold}, message}, variables);
}

void show_command(const Step& run, const Variables& before) {
    Strings parts;
    for (const auto& variable : before.all()) {
        if (!run.variables.is_set(variable.first)) parts.push_back("env -u " + variable.first);
    }
    for (const auto& [name, value] : run.variables.all()) {
        if (value != before[name]) parts.push_back(name + "=" + shell_quote(value));
    }
    parts.push_back(shell_join(run.words));
    print(Stream::out, page_for(Stream::out, before).line({join(parts, " ")}).text());
}

void look_afterwards(const GuardedInstall& guarded, const Variables& as_called) {
    try {
        guarded.clean_up(as_called, [&](const std::string& message) { print_progress(message, as_called); });
    } catch (const Error& error) {
        print_warning(std::string("cannot clean up after the old build: ") + error.what(), as_called);
    }
    try {
        print_notices(guarded.check_afterwards(), as_called);
    } catch (const Error& error) {
        print_warning(std::string("cannot check the result: ") + error.what(), as_called);
    }
}

int run_commands(const GuardedInstall& guarded, const Variables& variables) {
    for (const Step& earlier : guarded.earlier_commands()) {
        print_progress(earlier.is_optional ? "installing the tools that the source build needs"
                                           : "first installing what the source build rests on",
                       variables);
        const int status = run_attached(earlier.words, earlier.variables);
        if (status < 0 || (status != 0 && !earlier.is_optional)) return status;
    }
    if (const int status = run_attached(guarded.command().words, guarded.command().variables); status != 0)
        return status;
    for (const Step& later : guarded.later_commands()) {
        print_progress("replacing a build that pip takes for the new one, as their versions are the same", variables);
        if (const int status = run_attached(later.words, later.variables); status != 0) return status;
    }
    return 0;
}

int run_keeping_spares(const GuardedInstall& guarded, const Variables& variables) {
    const SpareCopies spares = guarded.spare_copies();
    const int status = run_commands(guarded, variables);
    if (const Strings restored = spares.restore_lost(); !restored.empty()) {
        print_warning(fmt::format("put back {}, which the installer had removed from the environment and not replaced",
                                  in_words(restored)),
                      variables);
    }
    return status;
}

int observe(Invocation& invocation, const WrapperCall& call, const GuardedInstall& guarded) {
    const Resolution& ours = guarded.outcome();
    const Target& target = guarded.target();
    // A lock has no other pick than its own.
    const bool is_locked = std::ranges::any_of(requirement_files(invocation.setup()), is_lock_file);
    call.observer(Observation::of(target.hosts(),
                                  is_locked ? ours
                                            : audit_plain_install(invocation.client(), invocation.finder(), call.line,
                                                                  target, guarded.site(), call.installer.python),
                                  ours));
    return 0;
}

/// A fatal signal's number comes back negated.
int install(Invocation& invocation, WrapperCall& call) {
    const InstallerLine& line = call.line;
    const Variables& variables = invocation.variables();
    invocation.client().use_installer_settings(implied_settings(line, variables));
    invocation.finder().use_python(call.installer.python);
    if (line.installs() && !line.has_any_option({"target", "prefix", "root"}))
        invocation.finder().follow_environment(call.installer.python);
    GuardedInstall guarded(invocation.client(), invocation.finder(), line, call.installer);
    invocation.cache().commit();
    if (const Strings& nodes = guarded.better_nodes(); !nodes.empty()) {
        if (guarded.outcome().status == Status::refused)
            print_progress(fmt::format("the builds that you name run on {}, so that is the target", in_words(nodes)),
                           variables);
        call.line.arguments.emplace_back("partition", join(nodes, ","));
        return Invocation::run(line.arguments, variables, [&](Invocation& again) { return install(again, call); });
    }
    if (call.observer) return observe(invocation, call, guarded);
    if (!print_outcome(guarded.outcome(), variables)) return 1;
    announce(guarded.outcome(), variables);
    if (line.dry_run) {
        guarded.keep_files();
        for (const Step& earlier : guarded.earlier_commands()) show_command(earlier, variables);
        show_command(guarded.command(), variables);
        return 0;
    }
    call.has_started = true;
    if (guarded.is_plain()) become(guarded.command().words, guarded.command().variables);
    const int status = run_keeping_spares(guarded, variables);
    if (status == 0) look_afterwards(guarded, call.as_called);
    return status;
}

/// pip's settings depend on its environment, and the settings of both may name another environment.
void find_configured_installer(WrapperCall& call) {
    InstallerLine& line = call.line;
    const bool is_pip = line.installer == Installer::pip;
    if (is_pip || line.job.empty()) call.installer = find_installer(line, call.as_called);
    if (line.job.empty()) return;
    if (!is_pip) enter_uv_directory(line, call.as_called);
    add_installer_settings(line, without_hook(call.as_called), prefix_of_program(call.installer.python));
    if (!is_pip || line.has_option("python")) call.installer = find_installer(line, call.as_called);
}

int run_pip_command(WrapperCall& call) {
    InstallerLine& line = call.line;
    // Whoever asks the plain tool for a dry run expects the tool's.
    if (is_hooked(call.as_called) && std::exchange(line.dry_run, false))
        line.pieces.push_back({"dry-run", "true", {"--dry-run"}});
    find_configured_installer(call);
    Variables variables = without_hook(without_hook_marks(call.as_called));
    // Only this variable can tell uv of a Python that is not the active one.
    if (line.installer == Installer::uv && !variables[active_python_variable].empty())
        variables.set("UV_PYTHON", variables[active_python_variable]);
    if (call.observer && line.reads_pipe()) {
        call.observer({});
        return 0;
    }
    if (line.job.empty()) {
        if (!line.own_pieces.empty())
            print_warning("this subcommand is not guarded, so it runs without " + line.own_options_in_words(),
                          variables);
        return call.hand_over(line.words(), variables);
    }
    // Plain pip installs for its own Python, whichever one the site's description of the nodes names.
    const bool names_python = std::ranges::count(line.arguments, "python", &Arguments::value_type::first) > 0;
    if (is_hooked(call.as_called) && !names_python && !call.installer.python.empty())
        line.arguments.emplace_back("python", call.installer.python);
    const int status =
        Invocation::run(line.arguments, variables, [&](Invocation& invocation) { return install(invocation, call); });
    if (status < 0) die_of(-status);
    return status;
}

}  // namespace

void announce(const Resolution& resolution, const Variables& variables) {
    Strings builds;
    for (const ResolvedPackage& package : resolution.packages) {
        const bool shows_build = contains(package.version, "+");
        if (package.build.empty()) continue;
        builds.push_back(fmt::format("{} {}{}{}", package.name, package.version,
                                     shows_build ? "" : " (" + package.build + ")",
                                     package.source == SourceKind::installed ? " as installed" : ""));
    }
    if (!builds.empty()) print_progress("using " + in_words(builds), variables);
}

int WrapperCall::hand_over(const Strings& words, const Variables& variables) const {
    if (observer) return 0;
    const Strings command = installer.with(words);
    become(command, backstop_in_use(variables).empty() ? variables : marked_as_handed_on(command, variables));
}

int WrapperCall::run(const Strings& words) {
    line =
        parse_installer_line(words.front() == "pip" ? Installer::pip : Installer::uv, {words.begin() + 1, words.end()});
    for (const std::string& doubt : line.doubts()) print_warning(doubt, as_called);
    return line.is_for_project ? run_uv_command(*this) : run_pip_command(*this);
}

}  // namespace wg
