#pragma once

#include "judge/verdict.hpp"

namespace wg {

/// A refusal if the host's driver is of a branch that has dropped the GPU. Its reason is a whole clause.
Verdict judge_driver_support(const Gpu& gpu, const Host& host, const HardwareFacts& facts);

/// Whether the host's forward-compatible libcuda, if it has one, works with its driver and with `gpu`.
/// Where it does not, no CUDA build does. The reason is a whole clause.
Verdict judge_cuda_compat(const Gpu& gpu, const Host& host, const HardwareFacts& facts);

/// How the host's forward-compatible libcuda, or its override of an AMD GPU's target, stands or may stand in the way
/// of every build. Each reason is a whole clause, and each has a remedy.
std::vector<Verdict> setting_faults(const Host& host, const HardwareFacts& facts);

}  // namespace wg
