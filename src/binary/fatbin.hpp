#pragma once

#include <map>

#include "base/text.hpp"
#include "binary/byte_source.hpp"

namespace wg {

/// The GPU code in a library. It comes in containers, one for each source file, and each has its own architectures.
struct GpuCode {
    /// For each architecture, the number of containers that have it.
    std::map<std::string, uint32_t> sass;
    std::map<std::string, uint32_t> ptx;
    std::map<std::string, uint32_t> gfx;
    uint32_t containers = 0;
    /// Entries of a kind that is not known.
    uint32_t unread = 0;
};

/// Read an `.nv_fatbin` or a `.hip_fatbin` section by its headers alone. Both throw on a malformed one.
void read_cuda_fatbins(ByteSource& file, uint64_t offset, uint64_t size, GpuCode& code);
void read_hip_bundles(ByteSource& file, uint64_t offset, uint64_t size, GpuCode& code);

}  // namespace wg
