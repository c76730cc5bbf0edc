#pragma once

#include <string_view>

namespace wheelguard {

/// `0.1.0`.
std::string_view version();
/// The day, as `YYYY-MM-DD`, on which the built-in facts were last brought up to date.
std::string_view facts_date();

}  // namespace wheelguard
