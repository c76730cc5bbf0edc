#include "cli/commands.hpp"

namespace wg {

const std::vector<Command>& all_commands() {
    using enum Option::Group;
    static const std::vector<Command> commands = {
        {"resolve",
         "The files to install on this target, dependencies included",
         "REQUIREMENT",
         "wheelguard resolve torch torchvision --gpu v100 --driver 535.183.01",
         {input, solving, target, index, cache},
         {"json", "format", "explain"},
         run_resolve},
        {"builds",
         "A matrix of a package's versions by builds, with each one's fit",
         "PACKAGE",
         "wheelguard builds 'torch>=2.6' --gpu a100",
         {target, index, cache},
         {"json", "pre"},
         run_builds},
        {"host",
         "What was detected, and where each fact came from",
         "",
         "wheelguard host --json > node.json",
         {target, cache},
         {"json"},
         run_host},
        {"cache",
         "Show, clear or prune the cache",
         "info|clear|prune",
         "wheelguard cache prune --days 7",
         {cache},
         {"json", "days"},
         run_cache},
    };
    return commands;
}

}  // namespace wg
