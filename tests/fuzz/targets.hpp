#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace wg {

/// One parser of ours. On any input it returns or throws `Error`.
struct FuzzTarget {
    std::string_view name;
    /// Valid input to start from.
    std::string seed;
    std::function<void(std::string_view)> parse;
};

const std::vector<FuzzTarget>& fuzz_targets();

/// Whether the target accepts `input`.
bool accepts(const FuzzTarget& target, std::string_view input);

}  // namespace wg
