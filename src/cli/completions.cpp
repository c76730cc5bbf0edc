// Completion scripts, made from the tables of commands and options.
#include "base/quoting.hpp"
#include "cli/commands.hpp"
#include "os/terminal.hpp"

namespace wg {
namespace {

/// The words of a usage such as `lmod|tcl|sh`; none if it has a placeholder such as `FILE`.
std::string choices_in(std::string_view usage) {
    return usage == lower(usage) ? replace_all(usage, "|", " ") : "";
}

std::vector<Option> options_of(const Command& command) {
    std::vector<Option> taken;
    std::ranges::copy_if(all_options(), std::back_inserter(taken),
                         [&](const Option& option) { return command.takes(option); });
    return taken;
}

std::string bash_script() {
    Strings names;
    std::string commands;
    for (const Command& command : all_commands()) {
        names.emplace_back(command.name);
        std::string flags = "--help";
        for (const Option& option : options_of(command)) flags += fmt::format(" --{}", option.name);
        commands +=
            fmt::format("    {}) flags='{}' words='{}' ;;\n", command.name, flags, choices_in(command.operands));
    }
    std::string values;
    for (const Option& option : all_options()) {
        if (option.kind != Option::Kind::flag)
            values += fmt::format("    --{}) words='{}' ;;\n", option.name, choices_in(option.value));
    }
    return fmt::format(R"script(_wheelguard() {{
    local flags='--help --version' words='{}' previous=$3
    ((COMP_CWORD == 1)) || case ${{COMP_WORDS[1]}} in
{}    esac
    [[ $previous != = ]] || previous=${{COMP_WORDS[COMP_CWORD - 2]}}
    case $previous in
{}    esac
    [[ $2 != -* ]] || words=$flags
    mapfile -t COMPREPLY < <(compgen -W "$words" -- "$2")
}}
complete -o default -F _wheelguard wheelguard
)script",
                       join(names, " "), commands, values);
}

std::string zsh_action(std::string_view usage) {
    return choices_in(usage).empty() ? "_files" : "(" + choices_in(usage) + ")";
}

std::string zsh_script() {
    std::string summaries;
    std::string cases;
    for (const Command& command : all_commands()) {
        summaries += fmt::format("    {}\n", shell_quote(fmt::format("{}:{}", command.name, command.summary)));
        cases += fmt::format("{}) _arguments --help", command.name);
        for (const Option& option : options_of(command)) {
            const bool bare = option.kind == Option::Kind::flag;
            const std::string spec = fmt::format("*--{}{}[{}]{}", option.name, bare ? "" : "=", option.help,
                                                 bare ? "" : ": :" + zsh_action(option.value));
            cases += " \\\n    " + shell_quote(spec);
        }
        cases += fmt::format(" '*: :{}' ;;\n", zsh_action(command.operands));
    }
    return fmt::format(R"(#compdef wheelguard
local -a summaries=(
{})
if ((CURRENT == 2)); then
    _describe command summaries
    return
fi
shift words
((CURRENT--))
case $words[1] in
{}esac
)",
                       summaries, cases);
}

std::string fish_script() {
    const auto offer = [](std::string_view usage) {
        return choices_in(usage).empty() ? "" : " -f -a " + shell_quote(choices_in(usage));
    };
    std::string script;
    for (const Command& command : all_commands()) {
        script += fmt::format("complete -c wheelguard -n __fish_use_subcommand -f -a {} -d {}\n", command.name,
                              shell_quote(command.summary));
        const std::string start =
            fmt::format("complete -c wheelguard -n '__fish_seen_subcommand_from {}'", command.name);
        if (!choices_in(command.operands).empty()) script += start + offer(command.operands) + "\n";
        for (const Option& option : options_of(command)) {
            script +=
                fmt::format("{} -l {}{}{} -d {}\n", start, option.name, option.kind == Option::Kind::flag ? "" : " -r",
                            offer(option.value), shell_quote(option.help));
        }
    }
    return script;
}

}  // namespace

int run_completions(Invocation& /*invocation*/, const Strings& operands) {
    const Strings shells = {"bash", "zsh", "fish"};
    const std::string shell = join(operands, " ");
    if (!has(shells, shell)) throw bad_input("name the shell: bash, zsh or fish", did_you_mean(shell, shells));
    if (shell == "bash") print(Stream::out, bash_script());
    if (shell == "zsh") print(Stream::out, zsh_script());
    if (shell == "fish") print(Stream::out, fish_script());
    return 0;
}

}  // namespace wg
