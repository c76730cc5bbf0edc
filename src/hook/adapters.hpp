#pragma once

#include "base/text.hpp"
#include "base/variables.hpp"

namespace wg {

// The hook's first half: the shell functions and aliases that send pip and uv through the wrappers.

enum class ShellFamily { sh, csh, fish };

/// The process number of the last shell to run the hook, and the commands that it sends, each with a comma after it.
constexpr const char* routed_variable = "_WHEELGUARD_ROUTED";

/// By a module system's name for the shell. Nothing for those that have no such functions, such as `python`.
std::optional<ShellFamily> shell_family(std::string_view name);

/// One line of code after which just `commands` go through `program`. It touches no function or alias of the user's.
std::string route_code(ShellFamily shell, const Strings& commands, const std::string& program);

/// Whether the shell that started this process sends the command through a wrapper.
bool is_routed_here(std::string_view command, const Variables& variables);

/// The code for `lmod` or `tcl` that calls this program after each module command.
std::string native_adapter(const std::string& kind);
/// The same for bash and zsh. `adapters` is the folder that has the other two, if any does.
std::string sh_adapter(const std::string& adapters);

/// What an adapter reads: a line `set NAME=VALUE` or `unset NAME` for each variable that is the hook's to keep.
std::string adapter_orders(const Variables& present, const Variables& wanted);

/// For csh and fish, which leave module commands to the `adapters`: the code that names those, and that turns the
/// `present` variables into the `wanted` ones.
std::string login_code(ShellFamily shell, const Variables& present, Variables wanted, const std::string& adapters);

}  // namespace wg
