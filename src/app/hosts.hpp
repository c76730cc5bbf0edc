#pragma once

#include "app/invocation.hpp"
#include "compat/host.hpp"

namespace wg {

/// The hosts that the settings name: profiles, a root or this machine, with single facts overridden.
std::vector<Host> load_hosts(Invocation& invocation);

}  // namespace wg
