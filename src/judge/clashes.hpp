#pragma once

#include <span>

#include "judge/finding.hpp"

namespace wg {

/// Each clash among the packages of one environment, once.
Findings find_clashes(std::span<const Pick> picks);

}  // namespace wg
