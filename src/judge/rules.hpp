// The rules that `review` applies to an environment, beside those on builds and on loading.
#pragma once

#include <span>

#include "judge/environment.hpp"
#include "judge/finding.hpp"
#include "judge/target.hpp"

namespace wg {

/// Each clash among the packages of one environment, once.
Findings find_clashes(std::span<const Pick> picks);

/// The pairs of packages that write one file with different contents. Only those that share a folder are compared, and
/// unless `compares_all`, only where one has native code: nothing else is worth a request.
Findings find_overwrites(const Environment& environment, const Target& target, bool compares_all);

/// Whether both are seen to have libraries, and to write no file with different contents.
bool are_seen_apart(const Pick& a, const Pick& b);

/// The packages whose GPU code for this target has to be asked for in other words: by another name, or with an extra.
Findings find_misnamed(const Environment& environment, const Target& target);

/// A library that the package's own libraries need, and that the loader would not find.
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
