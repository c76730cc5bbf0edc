#pragma once

#include <vector>

#include "wheelguard/result.hpp"

namespace wheelguard {

struct Package {
    std::string name;
    std::string version;
    /// `cu111`; empty for an ordinary package.
    std::string build;
    std::string url;
};

struct Answer {
    bool refused = false;
    std::vector<Package> packages;
    /// All that `wheelguard resolve --json` prints.
    std::string json;
};

/// The program's long flags without their dashes, each with its value: `{"gpu", "v100"}`, `{"offline", "true"}`.
using Options = std::vector<std::pair<std::string, std::string>>;

/// Does what `wheelguard resolve` does, under the same variables and files.
Result<Answer> resolve(const std::vector<std::string>& requirements, const Options& options = {});

}  // namespace wheelguard
