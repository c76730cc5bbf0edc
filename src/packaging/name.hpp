#pragma once

#include <string>
#include <string_view>

namespace wg {

bool is_valid_name(std::string_view name);
/// The form in which project names and extras compare: lower case, each run of `-_.` as one `-`.
std::string normalize_name(std::string_view name);

}  // namespace wg
