#pragma once

#include "binary/byte_source.hpp"

namespace wg {

enum class Compression { none, deflate, gzip };

/// Streams a range of `source` to `sink`, unpacked, in bounded memory. Throws on damaged or incomplete data.
void unpack(ByteSource& source, uint64_t offset, uint64_t length, Compression compression, const ByteSink& sink);

}  // namespace wg
