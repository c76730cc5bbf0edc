#pragma once

#include "resolve/selector.hpp"

namespace wg {

/// Looks inside a chosen wheel if that is due, and adds what it learns to `readings`. Returns whether it did.
/// `is_needed` says that another package brings it.
bool read_if_due(Selector& selector, const Offering& offering, const Candidate& chosen, bool is_needed,
                 Readings& readings);
/// Only begins that, so that many wheels are read side by side. Returns whether it is due.
bool start_if_due(Selector& selector, const Offering& offering, const Candidate& chosen, bool is_needed,
                  Readings& readings);

}  // namespace wg
