#pragma once

#include "facts/facts.hpp"
#include "machine/host.hpp"
#include "probe/root.hpp"

namespace wg {

/// The processor, the C library and the kernel.
void detect_platform(const Root& root, Host& host);

/// Of the instruction sets for x86-64 that wheels are compiled for, those that the processor lacks.
Strings missing_instructions(const Root& root);
/// Loaded modules, the toolkit that they or a container select, ROCm, and variables that hide or disguise GPUs.
/// With `any_toolkit`, CUDA_HOME counts although no module set it.
void detect_environment(const Root& root, const Variables& variables, const Facts& facts, bool any_toolkit, Host& host);
/// Whether a list such as CUDA_VISIBLE_DEVICES leaves none of `count` GPUs. It ends at its first entry that names none.
bool hides_every_gpu(std::string_view list, uint64_t count = UINT64_MAX);
/// What the version.json in a CUDA toolkit's folder states.
std::optional<Dotted> version_in_toolkit_json(const Root& root, const std::string& folder);
/// The version of a root's own python3, from its file names.
std::optional<Python> python_in_root(const Root& root);

}  // namespace wg
