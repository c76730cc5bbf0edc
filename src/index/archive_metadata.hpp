#pragma once

#include "binary/byte_source.hpp"
#include "packaging/metadata.hpp"

// Reads a package's metadata without running any of its code.
namespace wg {

constexpr uint64_t largest_metadata = uint64_t{32} << 20;

/// From a wheel or a source archive, as `filename` says. Throws on a damaged one.
Metadata read_archive_metadata(ByteSource& source, std::string_view filename);
/// From a project's folder.
Metadata read_folder_metadata(const std::string& path);

}  // namespace wg
