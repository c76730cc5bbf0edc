// The layouts are those of clang's ClangOffloadBundler.rst.
#include "base/bytes.hpp"
#include "binary/code_search.hpp"
#include "binary/inflate.hpp"

namespace wg {
namespace {

/// The list of targets stands at a bundle's start, and is far shorter than this.
constexpr uint64_t head_size = 16 << 10;
/// Holds a whole block of zstd.
constexpr uint64_t packed_head_size = 160 << 10;

/// Adds the targets to `found`, and returns the bundle's size; nothing if `head` starts no bundle.
std::optional<uint64_t> read_targets(std::string_view head, Container& found) try {
    ByteReader in(head);
    if (in.take(bundle_magic.size()) != bundle_magic) return std::nullopt;
    uint64_t size = 0;
    for (uint64_t count = in.u64(); count > 0; --count) {
        const uint64_t start = in.u64();
        size = std::max(size, start + in.u64());
        const std::string_view id = before(in.take(in.u64()), ":");
        if (id.empty() || !std::ranges::all_of(id, [](char c) { return is_alnum(c) || c == '-' || c == '_'; }))
            return std::nullopt;
        if (contains(id, "gfx")) {
            add_once(found.targets, id.substr(id.find("gfx")));
        } else if (id.ends_with(amd_spirv)) {
            add_once(found.targets, amd_spirv);
        } else if (!id.starts_with("host")) {
            ++found.unread;
        }
    }
    return std::max(size, head.size() - in.rest().size());
} catch (const Error&) {
    return std::nullopt;
}

/// Returns how many bytes are known to be the bundle's.
std::optional<uint64_t> read_packed(std::string_view head, Container& found) {
    constexpr size_t longest_header = 32;
    if (head.size() < longest_header) return std::nullopt;
    ByteReader in(head.substr(packed_bundle_magic.size()));
    const uint16_t version = in.u16();
    const uint16_t method = in.u16();
    if (version < 1 || version > 3 || method > 1) return std::nullopt;
    // The first version does not state its size.
    const uint64_t narrow_size = version == 2 ? in.u32() : longest_header;
    const uint64_t size = version == 3 ? in.u64() : narrow_size;
    in.take(version == 3 ? 16 : 12);
    const std::string plain = method == 1 ? zstd_head(in.rest(), head_size) : zlib_head(in.rest(), head_size);
    return size >= longest_header && read_targets(plain, found) ? std::optional(size) : std::nullopt;
}

}  // namespace

Container read_hip_bundle(ByteSource& file, uint64_t start, uint64_t limit) {
    Container found{start, start + packed_bundle_magic.size()};
    const bool packed = file.read(start, packed_bundle_magic.size()) == packed_bundle_magic;
    const std::string head = file.read(start, std::min(packed ? packed_head_size : head_size, limit - start));
    const auto size = packed ? read_packed(head, found) : read_targets(head, found);
    found.sound = size && *size <= limit - start;
    if (found.sound) found.end = start + size.value_or(0);
    return found;
}

}  // namespace wg
