#pragma once

#include "explain/audit.hpp"
#include "installers/lock_file.hpp"

namespace wg {

/// What an installer would take from the lock. `catalog` is asked only about builds that data/ cannot identify.
Resolution audit_lock(const Lock& lock, Request request, const Target& target, Catalog& catalog);

}  // namespace wg
