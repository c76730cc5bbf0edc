#pragma once

#include <span>

#include "base/notice.hpp"
#include "identify/tie.hpp"

namespace wg {

/// Two picks that do not go together.
struct Clash {
    /// The one to change.
    const Pick* pick;
    const Pick* other;
    Code code;
    Severity severity = Severity::error;
    /// Follows the title of `pick` in a sentence.
    std::string reason;
};

/// Each clash among the packages of one environment, once. The clashes point into `picks`.
std::vector<Clash> find_clashes(std::span<const Pick> picks);

}  // namespace wg
