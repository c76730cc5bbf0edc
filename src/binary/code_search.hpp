#pragma once

#include "binary/byte_source.hpp"
#include "binary/gpu_code.hpp"

namespace wg {

constexpr std::string_view fatbin_magic("\x50\xED\x55\xBA\x01\x00\x10\x00", 8);
constexpr std::string_view bundle_magic = "__CLANG_OFFLOAD_BUNDLE__";
constexpr std::string_view packed_bundle_magic = "CCOB";

/// What follows one of those marks.
struct Container {
    uint64_t start = 0;
    /// Of one that is not sound, how far it was read.
    uint64_t end = 0;
    /// If not, it is damaged, or other data looks like the mark by chance.
    bool sound = false;
    Strings targets;
    uint32_t unread = 0;
    std::optional<Dotted> ptx_isa;
    std::optional<Dotted> toolkit;
};

/// Both read only headers, only forwards, and nothing from `limit` on.
Container read_cuda_fatbin(ByteSource& file, uint64_t start, uint64_t limit);
Container read_hip_bundle(ByteSource& file, uint64_t start, uint64_t limit);

/// What a search of a library's bytes came upon, in the order of the file.
struct Sightings {
    std::vector<Container> containers;
    /// Names such as `libcublas.so.12`, each with its offset.
    std::vector<std::pair<uint64_t, std::string>> library_names;
};

enum class SearchExtent { first_few, all };

/// Looks for GPU code by its marks, since it can lie in any section, and the table of sections comes last.
/// Steps back by less than `Inflated::recent_size`, so that a stream is passed once. Returns whether it reached `to`.
bool search_for_code(ByteSource& file, uint64_t from, uint64_t to, SearchExtent extent, Sightings& sightings);

}  // namespace wg
