#pragma once

#include <string_view>

namespace wg {

/// A file of data/, as the build compiled it in; nothing for an unknown name.
std::string_view embedded_file(std::string_view name);

}  // namespace wg
