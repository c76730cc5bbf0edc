#pragma once

#include "facts/facts.hpp"
#include "identify/identify.hpp"

// What marks a wheel with native code as worth reading. A sign proves nothing by itself.
namespace wg {

/// Whether a package's name, or an extra, asks for a GPU: `spconv-cu120`, `faiss-gpu`, `and-cuda`.
bool names_gpu(std::string_view name);

/// By its name or its requirements, which are asked for only where the name does not tell.
bool has_gpu_sign(const Evidence& evidence, const PackageFacts& facts);

}  // namespace wg
