#pragma once

#include "cli/commands.hpp"

namespace wg {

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
