#pragma once

#include <map>

#include "binary/byte_source.hpp"

namespace wg {

/// The contents of the `wanted` files of a tar archive, plain or gzipped. Throws if together they exceed `limit`.
std::map<std::string, std::string> read_tar_files(ByteSource& source,
                                                  const std::function<bool(std::string_view)>& wanted, uint64_t limit);

}  // namespace wg
