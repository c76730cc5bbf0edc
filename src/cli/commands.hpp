#pragma once

#include "cli/invocation.hpp"

namespace wg {

struct Command {
    std::string_view name;
    std::string_view summary;
    /// The name of its operands in the help, or empty if it takes none.
    std::string_view operands;
    std::string_view example;
    /// It takes every option of these groups, and these others.
    std::vector<Option::Group> groups;
    std::vector<Key> options;
    /// Returns the exit status. Null for a wrapper.
    int (*run)(Invocation&, const Strings& operands);

    [[nodiscard]] bool takes(const Option& option) const {
        return has(groups, option.group) || std::ranges::find(options, option.name, &Key::name) != options.end();
    }
};

const std::vector<Command>& all_commands();

int run_resolve(Invocation& invocation, const Strings& operands);
int run_builds(Invocation& invocation, const Strings& operands);
int run_host(Invocation& invocation, const Strings& operands);
int run_check(Invocation& invocation, const Strings& operands);
int run_constraints(Invocation& invocation, const Strings& operands);
int run_lock(Invocation& invocation, const Strings& operands);
int run_init(Invocation& invocation, const Strings& operands);
int run_download(Invocation& invocation, const Strings& operands);
int run_build_env(Invocation& invocation, const Strings& operands);
int run_inspect(Invocation& invocation, const Strings& operands);
int run_diff(Invocation& invocation, const Strings& operands);
int run_doctor(Invocation& invocation, const Strings& operands);
int run_hook(Invocation& invocation, const Strings& operands);
/// Takes the whole command line, which is the installer's to define.
int run_installer(const Strings& words, Variables variables);
/// What the backstop's pip.conf calls. `words` are the script that runs pip, and then its arguments.
int run_for_pip(const Strings& words, Variables variables);
int run_cache(Invocation& invocation, const Strings& operands);
int run_facts(Invocation& invocation, const Strings& operands);
int run_completions(Invocation& invocation, const Strings& operands);

/// `hook status`. `shell` has the variables as the calling shell has them, with the hook's own entries.
void show_hook_status(Invocation& invocation, const Variables& shell);

struct CommandLine {
    /// Null if the line only asks for `text`: the help or the version.
    const Command* command = nullptr;
    Arguments arguments;
    Strings operands;
    std::string text;
};

/// Takes the words after the program's name. Throws bad input.
CommandLine parse_command_line(const Strings& words);

}  // namespace wg
