#pragma once

#include <string>
#include <string_view>

namespace wg {

bool is_valid_name(std::string_view name);
/// The form in which project names and extras compare: lower case, each run of `-_.` as one `-`.
std::string normalize_name(std::string_view name);

/// The name that a requirement starts with, as it is written, whether or not the rest can be read.
std::string_view leading_name(std::string_view requirement);

}  // namespace wg
