#pragma once

#include <span>

#include "identify/tie.hpp"
#include "judge/environment.hpp"
#include "judge/finding.hpp"
#include "judge/target.hpp"

// What packages need of each other and of the system, in order to run on a target.
namespace wg {

/// Its tie to that library, or null.
const HoldsLibrary* held_library(const Pick& pick, std::string_view library);

/// Of a build for one CUDA major, or else 0.
int cuda_major(const Pick& pick);

/// Whether its GPU code would run on a card of the target, if it had all that it needs.
bool serves_a_card(const Pick& pick, const Target& target);

/// The CUDA libraries that a build needs, and that neither the other packages nor the system supply.
Findings find_missing_libraries(const Environment& environment, const Target& target);
/// The libraries that a framework's wheel asks for and a lock lacks. Poetry, for one, may take the dependencies from
/// another platform's wheel.
Findings find_unlocked_libraries(const Environment& environment, const Target& target);
/// Whether a package or the loaded toolkit has this library of that CUDA major, as far as the facts tell.
bool is_gpu_library_supplied(const std::string& soname, int major, const Environment& environment,
                             const Target& target);

/// NVIDIA's package that has this library of that CUDA major; none if the facts name none.
std::optional<Require> supplier_of(const std::string& soname, int major, const Facts& facts);

/// The compilers that are used at run time, and do not know a GPU of the target.
Findings find_unfit_compilers(const Environment& environment, const Target& target);

/// What bears on a build's verdict besides the build.
struct PackageTraits {
    const PackageRule& rule;
    bool is_optional = false;
    bool is_source = false;
};
Verdict judge_package(const Build& build, const PackageTraits& package, const Target& target, const Cards& cards);

/// The verdict on a library of one CUDA major. Its fit is `any` if nothing is known against it or for it.
Verdict judge_library(const Pick& library, const Target& target, const Cards& cards);

/// Whether a library that cannot serve the target is a fault. It is none where only optional GPU code brings it, or
/// where a build pins it: that build's own verdict then says whether the two run.
bool must_run(const Pick& library, std::span<const Pick> picks);

}  // namespace wg
