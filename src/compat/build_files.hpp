#pragma once

#include <functional>

#include "compat/build.hpp"

namespace wg {

/// The build that a package's own small files state, if they do. `read` takes a path such as `torch/version.py`,
/// and gives nothing for a file that is not there.
std::optional<Build> read_build(const std::string& name, const std::function<std::string(const std::string&)>& read);

}  // namespace wg
