// A plain `pip` or `uv` that the hook has brought here. Whatever fails on our side, it still runs.
#include <unistd.h>

#include <ranges>

#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "cli/wrapper_call.hpp"
#include "config/hook_variables.hpp"
#include "hook/backstop.hpp"
#include "hook/hook_plan.hpp"
#include "os/files.hpp"
#include "os/process.hpp"

namespace wg {
namespace {

/// Also puts back a backstop that was purged.
std::string read_hook_mode(const Variables& variables) {
    std::string mode;
    Invocation::run({}, variables, [&](Invocation& invocation) {
        mode = hook_mode(invocation.settings());
        const std::string folder = backstop_in_use(variables);
        try {
            if (!folder.empty() && !backstop_serves_pip(folder)) provide_backstop(invocation.setup());
        } catch (const Error&) {
            return 0;  // The next module command says why.
        }
        return 0;
    });
    return mode;
}

/// What would have run without the hook; nothing if there is no such program.
Strings plain_command(const std::string& name, const Strings& words, const Variables& variables) {
    Strings plain = words;
    const std::string& python = variables[hooked_python_variable];
    plain.front() = python.empty() ? find_program(name, without_hook(variables)) : name;
    if (plain.front().empty()) return {};
    if (!python.empty()) plain.insert(plain.begin(), python);
    return plain;
}

/// `pip install`, `uvx`, `python -m pip install`: none of the user's own words.
std::string command_title(const WrapperCall& call) {
    const InstallerLine& line = call.line;
    if (line.installer == Installer::pip)
        return (call.as_called[hooked_python_variable].empty() ? "pip " : "python -m pip ") + line.job;
    return (line.is_for_project ? "uv " : "uv pip ") + line.job;
}

/// In a child, whose output, failure or crash is lost, and which cannot read the user's input.
void observe(WrapperCall call, const Strings& words) {
    const auto log = [&](const Observation& seen) {
        Invocation::run({}, call.as_called, [&](Invocation& invocation) {
            log_observation(invocation.setup(), command_title(call), seen);
            return 0;
        });
    };
    const auto work = [&] {
        std::vector<Observation> all;
        call.observer = [&](const Observation& seen) { all.push_back(seen); };
        try {
            call.run(words);
        } catch (const std::exception&) {
            if (!call.line.job.empty()) all.emplace_back();
        }
        // `uv run` comes far more often than it installs.
        for (const Observation& seen : all) {
            if (seen.outcome != "unchanged" || !call.line.runs_program()) log(seen);
        }
        return std::string();
    };
    run_isolated(work, std::chrono::seconds(60));
}

int run_hooked(Strings words, Variables variables) {
    const std::string name =
        variables[hooked_program_variable].empty() ? words.front() : variables[hooked_program_variable];
    const Strings plain = plain_command(name, words, variables);
    if (plain.empty()) {
        print_line({name, ": command not found"}, variables);
        return 127;
    }
    const Variables unhooked = without_hook(without_hook_marks(variables));
    if (hook_is_off(variables) || has_come_back(plain, variables)) become(plain, unhooked);
    if (variables[hooked_python_variable].empty()) variables.set(hooked_program_variable, plain.front());
    if (name == "uvx") {
        // That is all that uvx does.
        variables.set(hooked_program_variable, fmt::format("{}/uv", before_last(real_path(plain.front()), '/')));
        words.insert(words.begin() + 1, {"tool", "uvx"});
    }
    const std::string start = absolute_path(".");
    WrapperCall call{variables};
    try {
        if (read_hook_mode(variables) != "observe") return call.run(words);
        observe(call, words);
        become(plain, words.front() == "uv" ? marked_as_handed_on(plain, without_hook_marks(variables)) : unhooked);
    } catch (const std::exception& error) {
        if (call.has_started || !call.line.own_pieces.empty()) throw;
        if (::chdir(start.c_str()) != 0 && !start.empty()) throw;
        print_warning(fmt::format("{}. {} runs unguarded", error.what(), words.front()), variables);
        become(plain, unhooked);
    }
}

/// Python finds its environment by the name that it was called by, so the links in that must stay.
std::string python_of(const std::string& process, std::string_view name, const std::string& runner,
                      const Variables& variables) {
    const std::string called = find_program(std::string(name), variables);
    const std::string beside = runner.substr(0, runner.rfind("/lib/")) + "/bin/python3";
    // A program that has renamed itself, or that embeds Python, is not to be started again.
    const bool is_python = contains(after_last(name, '/'), "py") && real_path(called) == read_link(process + "/exe");
    return absolute_path(is_python || (!is_executable(beside) && !called.empty()) ? called : beside);
}

/// Those of Python's own flags that decide which packages it sees, as the variables that mean the same.
void follow_flags(const Views& command, Variables& variables) {
    for (const std::string_view word : command | std::views::drop(1)) {
        if (!word.starts_with('-') || word.starts_with("--")) return;
        const std::string_view letters = word.substr(0, word.find_first_of("mcWX"));
        if (contains(letters, "I") || contains(letters, "s")) variables.set("PYTHONNOUSERSITE", "1");
        if (contains(letters, "I") || contains(letters, "E")) {
            for (const char* name : {"PYTHONPATH", "PYTHONHOME"}) variables.unset(name);
        }
        if (letters != word) return;
    }
}

/// For a process that pip has started in the place of Python, with its script `runner`: the variables of a hooked call
/// that runs that same pip, with the Python that it had.
Variables variables_of_calling_pip(const std::string& runner, Variables variables) {
    const std::string parent = fmt::format("/proc/{}", ::getppid());
    const std::string line = try_read_file(parent + "/cmdline").value_or("");
    const Views command = split(line, '\0');
    variables.set(hooked_python_variable, python_of(parent, before(line, {"\0", 1}), runner, variables));
    variables.set(hooked_program_variable, runner);
    variables.set("WHEELGUARD_HOOKED", "1");
    variables.unset("_PIP_RUNNING_IN_SUBPROCESS");
    follow_flags(command, variables);
    return variables;
}

}  // namespace

int run_installer(const Strings& words, Variables variables) {
    return is_hooked(variables) ? run_hooked(words, std::move(variables))
                                : WrapperCall{std::move(variables)}.run(words);
}

int run_for_pip(const Strings& words, Variables variables) {
    Strings for_pip = words;
    for_pip.front() = "pip";
    return run_hooked(std::move(for_pip), variables_of_calling_pip(words.front(), std::move(variables)));
}

}  // namespace wg
