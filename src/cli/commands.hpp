#pragma once

#include "app/invocation.hpp"

namespace wg {

struct Command {
    std::string_view name;
    std::string_view summary;
    /// The name of its operands in the help, or empty if it takes none.
    std::string_view operands;
    std::string_view example;
    /// It takes every option of these groups, and these others.
    std::vector<Option::Group> groups;
    Views options;
    /// Returns the exit status.
    int (*run)(Invocation&, const Strings& operands);

    [[nodiscard]] bool takes(const Option& option) const {
        return has(groups, option.group) || has(options, option.name);
    }
};

const std::vector<Command>& all_commands();

int run_resolve(Invocation& invocation, const Strings& operands);
int run_builds(Invocation& invocation, const Strings& operands);
int run_host(Invocation& invocation, const Strings& operands);
int run_cache(Invocation& invocation, const Strings& operands);

}  // namespace wg
