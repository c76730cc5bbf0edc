#pragma once

#include "resolve/selector.hpp"

namespace wg {

/// Looks inside those of the files for which that is due, side by side, and adds what it learns to `readings`.
/// Returns whether any was due. If it `spares_unreachable`, one that cannot be had counts as unread.
bool read_due_wheels(Selector& selector, const std::vector<Taken>& files, Readings& readings,
                     bool spares_unreachable = false);

}  // namespace wg
