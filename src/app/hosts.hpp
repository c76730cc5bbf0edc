#pragma once

#include "app/invocation.hpp"
#include "compat/host.hpp"

namespace wg {

/// How far to look for the target where the user names none.
enum class Reach {
    /// Only this machine.
    here,
    /// Where it has no GPU, the site's profiles, and then what Slurm reports.
    cluster,
    /// The same, but only from files, and for any Python.
    instant,
    /// Every partition that Slurm has now, with GPUs or not.
    partitions,
};

/// The hosts that the settings name: profiles, partitions, a root or this machine, with single facts overridden.
std::vector<Host> load_hosts(Invocation& invocation, Reach reach = Reach::cluster);

}  // namespace wg
