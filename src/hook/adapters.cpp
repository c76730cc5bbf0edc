#include "hook/adapters.hpp"

#include <unistd.h>

#include "base/embedded.hpp"
#include "base/quoting.hpp"
#include "config/hook_variables.hpp"
#include "os/files.hpp"
#include "os/process.hpp"

namespace wg {
namespace {

/// The commands that may be sent through a wrapper.
constexpr std::array<std::string_view, 4> routable_commands = {"pip", "pip3", "uv", "uvx"};
constexpr std::string_view missing_program = "wheelguard is missing, so this install is not checked";

/// Lmod's output reaches csh through unquoted backticks, where only backslashes keep their meaning.
std::string csh_word(std::string_view text) {
    std::string word;
    for (const char c : text) {
        if (!is_alnum(c) && !contains("/._-:,", std::string_view(&c, 1)) && static_cast<unsigned char>(c) < 0x80)
            word += '\\';
        word += c;
    }
    return word.empty() ? "''" : word;
}

std::string fish_word(std::string_view text) {
    return "'" + replace_all(replace_all(text, "\\", "\\\\"), "'", "\\'") + "'";
}

std::string_view wrapper_of(std::string_view command) {
    return command.starts_with("pip") ? "pip" : "uv";
}

/// Each function stands alone, since a job may inherit some and not others.
std::string sh_routes(const Strings& commands, const std::string& program) {
    std::string code =
        commands.empty() ? fmt::format("unset {}; ", routed_variable) : fmt::format("export {}=$$,; ", routed_variable);
    for (const std::string_view name : routable_commands) {
        if (!has(commands, name)) {
            code +=
                fmt::format("case $(typeset -f {0} || :) in *WHEELGUARD_HOOKED=1\\ _*) unset -f {0} ;; esac; ", name);
            continue;
        }
        // With the word `function`, an alias of the same name is not expanded here.
        code += fmt::format(
            "case $(typeset -f {0} || :) in ''|*WHEELGUARD_HOOKED=1\\ _*) function {0} {{ "
            "if {2} --version >/dev/null 2>&1; then WHEELGUARD_HOOKED=1 _WHEELGUARD_INSTALLER={0} {2} {1} \"$@\"; "
            "else case \" $* \" in *' install '*) echo '{3}' >&2 ;; esac; command {0} \"$@\"; fi; }}; "
            "[ -z \"${{BASH_VERSION-}}\" ] || export -f {0}; {4}=${{{4}}}{0}, ;; esac; ",
            name, wrapper_of(name), shell_quote(program), missing_program, routed_variable);
    }
    // Other shells of the family would stumble over the text.
    return fmt::format("if [ -n \"${{BASH_VERSION-}}${{ZSH_VERSION-}}\" ]; then eval {}; fi;", shell_quote(code));
}

/// An alias cannot hold a condition, so sh decides. The code has no character that csh would take for a pattern.
std::string csh_routes(const Strings& commands, const std::string& program) {
    const std::string script = fmt::format(
        "name=$1 tool=$2; shift 2; if test -x \"$0\"; then export WHEELGUARD_HOOKED=1 _WHEELGUARD_INSTALLER=$name; "
        "exec \"$0\" $tool \"$@\"; fi; if test \"$1\" = install || test \"$2\" = install; then echo '{}' >&2; fi; exec "
        "$name \"$@\"",
        missing_program);
    std::string code =
        commands.empty()
            ? fmt::format("unset _wheelguard_script _wheelguard_program; unalias _wheelguard_run; unsetenv {}; ",
                          routed_variable)
            : fmt::format(
                  "set _wheelguard_script = {}; set _wheelguard_program = {}; alias _wheelguard_run {}; setenv {} "
                  "$$,; ",
                  csh_word(script), csh_word(program),
                  csh_word("/bin/sh -c $_wheelguard_script:q $_wheelguard_program:q"), routed_variable);
    for (const std::string_view name : routable_commands) {
        const std::string own = fmt::format("_wheelguard_run {} {}", name, wrapper_of(name));
        const std::string if_own = fmt::format(R"-(if ("`alias {}`" == "{}"))-", name, own);
        code += has(commands, name)
                    ? fmt::format(R"-(if ("`alias {0}`" == "") alias {0} {1}; {2} setenv {3} "${3}"{0},; )-", name, own,
                                  if_own, routed_variable)
                    : fmt::format("{} unalias {}; ", if_own, name);
    }
    return code + "true;";
}

std::string fish_routes(const Strings& commands, const std::string& program) {
    std::string code =
        fmt::format(fmt::runtime(commands.empty() ? "set -e {}; " : "set -gx {} \"$fish_pid\",; "), routed_variable);
    for (const std::string_view name : routable_commands) {
        code += fmt::format(
            "if functions -q {0}; and functions {0} | string match -q '*-lx WHEELGUARD_HOOKED*'; functions -e {0}; "
            "end; ",
            name);
        if (!has(commands, name)) continue;
        code += fmt::format(
            "if not functions -q {0}; function {0}; if test -x {2}; set -lx WHEELGUARD_HOOKED 1; "
            "set -lx _WHEELGUARD_INSTALLER {0}; {2} {1} $argv; "
            "else; if contains install $argv; echo '{3}' >&2; end; command {0} $argv; end; end; set -gx {4} "
            "\"${4}\"{0},; end; ",
            name, wrapper_of(name), fish_word(program), missing_program, routed_variable);
    }
    return code + "true;";
}

/// A double-quoted string in Lua or Tcl, with a numeric escape for each character that either might act on.
std::string script_string(std::string_view text, bool is_lua) {
    std::string result = "\"";
    for (const char c : text) {
        const auto code = static_cast<unsigned char>(c);
        if (is_alnum(c) || contains("/._- '", std::string_view(&c, 1)) || code >= 0x80) {
            result += c;
        } else {
            result += is_lua ? fmt::format("\\{:03}", code) : fmt::format("\\{:03o}", code);
        }
    }
    return result + '"';
}

/// A command that exports the variable, for csh or fish.
std::string export_code(ShellFamily shell, const std::string& name, const std::optional<std::string>& value) {
    if (shell == ShellFamily::csh)
        return value ? fmt::format("setenv {} {};", name, csh_word(*value)) : fmt::format("unsetenv {};", name);
    // fish splits a variable whose name ends in PATH by itself.
    return value ? fmt::format("set -gx {} {};", name, fish_word(*value)) : fmt::format("set -e {};", name);
}

}  // namespace

std::optional<ShellFamily> shell_family(std::string_view name) {
    if (is_one_of(name, {"sh", "bash", "zsh"})) return ShellFamily::sh;
    if (is_one_of(name, {"csh", "tcsh"})) return ShellFamily::csh;
    return name == "fish" ? std::optional(ShellFamily::fish) : std::nullopt;
}

std::string route_code(ShellFamily shell, const Strings& commands, const std::string& program) {
    if (shell == ShellFamily::sh) return sh_routes(commands, program);
    return shell == ShellFamily::csh ? csh_routes(commands, program) : fish_routes(commands, program);
}

bool is_routed_here(std::string_view command, const Variables& variables) {
    const std::string parent = fmt::format("/proc/{}", ::getppid());
    const std::string& exported = variables[fmt::format("BASH_FUNC_{}%%", command)];
    const std::string program(after_last(read_link(parent + "/exe"), '/'));
    const bool is_other_shell = program != "bash" && (contains(program, "zsh") || program.ends_with("sh"));
    if (!exported.empty() && !is_other_shell) return contains(exported, "WHEELGUARD_HOOKED=1 _");
    // Other shells pass the variable on, but not their functions. A subshell has its parent's command line.
    const std::string shell(before(variables[routed_variable], ","));
    const bool is_same_shell =
        shell == std::to_string(::getpid()) ||
        (parse_number(shell) && try_read_file("/proc/" + shell + "/cmdline") == try_read_file(parent + "/cmdline"));
    return is_same_shell && contains(variables[routed_variable], fmt::format(",{},", command));
}

std::string native_adapter(const std::string& kind) {
    if (kind == "lmod")
        return replace_all(embedded_file("hook.lua"), "@COMMAND@",
                           script_string(shell_join({own_executable(), "hook"}), true));
    return replace_all(embedded_file("hook.tcl"), "@PROGRAM@", script_string(own_executable(), false));
}

std::string sh_adapter(const std::string& adapters) {
    const std::string_view script = embedded_file("hook.sh");
    return fmt::format("{}{}{}", replace_all(before(script, "@ADAPTERS@"), "@PROGRAM@", shell_quote(own_executable())),
                       shell_quote(adapters), after(script, "@ADAPTERS@"));
}

std::string adapter_orders(const Variables& present, const Variables& wanted) {
    std::string orders;
    for (const auto& [name, value] : wanted.all()) {
        // Lmod may have changed its own environment without telling the shell.
        const bool is_due =
            value != present[name] || (name == "XDG_CONFIG_DIRS" && contains(value, hook_folder_prefix));
        if (is_due && !contains(value, "\n")) orders += fmt::format("set {}={}\n", name, value);
    }
    for (const auto& [name, value] : present.all()) {
        if (!wanted.is_set(name)) orders += fmt::format("unset {}\n", name);
    }
    return orders;
}

std::string login_code(ShellFamily shell, const Variables& present, Variables wanted, const std::string& adapters) {
    const std::string& packages = present["LMOD_PACKAGE_PATH"];
    if (!adapters.empty() && !present["LMOD_CMD"].empty() && !contains(packages, adapters))
        wanted.set("LMOD_PACKAGE_PATH", packages.empty() ? adapters : packages + ":" + adapters);
    if (!adapters.empty() && !present["MODULES_CMD"].empty() && present["MODULES_SITECONFIG"].empty())
        wanted.set("MODULES_SITECONFIG", adapters + "/siteconfig.tcl");
    std::string code;
    for (const auto& [name, value] : wanted.all()) {
        if (value != present[name]) code += export_code(shell, name, value) + " ";
    }
    for (const auto& [name, value] : present.all()) {
        if (!wanted.is_set(name)) code += export_code(shell, name, std::nullopt) + " ";
    }
    return code;
}

}  // namespace wg
