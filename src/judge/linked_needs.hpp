// Whether the loader finds each library that a package's own libraries need.
#pragma once

#include "judge/environment.hpp"
#include "judge/finding.hpp"
#include "judge/target.hpp"

namespace wg {

/// Its fix requires the package that has the library, where the facts name one.
/// With `is_installed`, the files of every package are at hand.
std::optional<Finding> find_unmet_need(const Pick& pick, const Environment& environment, const Target& target,
                                       bool is_installed);

/// A package whose metadata, under an extra that was not chosen, asks for a newer GPU library than is there.
Findings find_old_libraries(const Environment& environment);

/// An installed GPU package that asks for a later interface than is there, as for NumPy 2 beside NumPy 1. A bound
/// within one interface is often only what was tested, and is left to the installer's own check.
Findings find_old_providers(const Environment& environment, const Target& target);

}  // namespace wg
