#pragma once

#include "binary/gpu_code.hpp"
#include "gpu/kernels.hpp"
#include "gpu/stack.hpp"

namespace wg {

/// Which GPUs of one vendor a package serves, from the code of libraries that are all loaded side by side.
///
/// A library serves a GPU if a third of its containers do; the rest are often for one generation alone. The core
/// libraries are those built for about as many generations as the widest. A GPU is served if half of those serve it.
/// Code that is rare in its library, and that most core libraries lack, is a leftover and counts for nothing.
Kernels count_kernels(const std::vector<const GpuCode*>& libraries, Runtime runtime);

/// The CUDA that compiled it. Either witness may state too early a minor, but never too late a one.
std::optional<Dotted> cuda_of_code(const GpuCode& code);

bool has_only_ptx(const GpuCode& library, const std::string& target);

/// Sorted as people expect: sm_90 before sm_100.
Strings in_arch_order(Strings names);
Strings arches_of(const std::map<std::string, uint32_t>& counts);

}  // namespace wg
