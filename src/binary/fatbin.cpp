// NVIDIA does not publish this layout. It was observed with nvcc 11 to 13, and agrees with cuobjdump.
#include "base/bytes.hpp"
#include "binary/code_search.hpp"
#include "binary/inflate.hpp"

namespace wg {
namespace {

constexpr uint64_t container_header_size = 16;
constexpr uint64_t entry_header_size = 48;
constexpr size_t most_fatbin_targets = 256;
constexpr uint16_t ptx_kind = 1;
constexpr uint16_t cubin_kind = 2;
constexpr uint16_t lto_kind = 8;
constexpr uint64_t lz4_packed = 0x2000;
constexpr uint64_t chip_specific = 0x100000;
constexpr uint64_t family_specific = 0x200000;

struct FatbinEntry {
    uint16_t kind = 0;
    uint64_t header_size = 0;
    uint64_t payload_size = 0;
    /// Of PTX, its ISA. Of a cubin, 1 and its ELF ABI version.
    Dotted version;
    uint32_t arch = 0;
    uint64_t flags = 0;

    explicit FatbinEntry(std::string_view header) {
        ByteReader in(header);
        kind = in.u16();
        in.u16();
        header_size = in.u32();
        payload_size = in.u64();
        in.take(8);
        const uint16_t minor = in.u16();
        version = Dotted(in.u16(), minor);
        arch = in.u32();
        in.take(8);
        flags = in.u64();
    }

    [[nodiscard]] std::string target() const {
        const char* family = (flags & family_specific) != 0 ? "f" : "";
        return fmt::format("{}_{}{}", kind == ptx_kind ? "compute" : "sm", arch,
                           (flags & chip_specific) != 0 ? "a" : family);
    }
};

/// Up to CUDA 12 a cubin's e_version is the toolkit's: 128 for 12.8. The next ABI came with 12.8 for sm_100 and
/// later, and with 13.0 for the rest.
std::optional<Dotted> toolkit_of(const FatbinEntry& cubin, ByteSource& file, uint64_t payload) {
    if (cubin.version == Dotted(1, 8) && cubin.arch < 100) return Dotted(13, 0);
    if (cubin.version != Dotted(1, 7)) return std::nullopt;
    constexpr size_t version_offset = 20;
    std::string head = file.read(payload, std::min<uint64_t>(cubin.payload_size, 64));
    if ((cubin.flags & lz4_packed) != 0) head = lz4_head(head, version_offset + 4);
    if (head.size() < version_offset + 4 || !head.starts_with("\177ELF")) return std::nullopt;
    const uint32_t number = ByteReader(std::string_view(head).substr(version_offset)).u32();
    if (number < 50 || number > 129) return std::nullopt;
    return Dotted(static_cast<int>(number / 10), static_cast<int>(number % 10));
}

}  // namespace

Container read_cuda_fatbin(ByteSource& file, uint64_t start, uint64_t limit) {
    Container found{start, start + fatbin_magic.size()};
    if (limit - start < container_header_size) return found;
    const uint64_t size = ByteReader(file.read(found.end, 8)).u64();
    found.end = start + container_header_size;
    if (size > limit - found.end) return found;
    for (const uint64_t end = found.end + size; found.end < end;) {
        const uint64_t left = end - found.end;
        if (left < entry_header_size || found.targets.size() > most_fatbin_targets) return found;
        const FatbinEntry entry(file.read(found.end, entry_header_size));
        if (entry.header_size < entry_header_size || entry.header_size > left ||
            entry.payload_size > left - entry.header_size)
            return found;
        if (entry.kind == ptx_kind || entry.kind == cubin_kind) {
            add_once(found.targets, entry.target());
        } else if (entry.kind != lto_kind) {
            ++found.unread;
        }
        if (entry.kind == ptx_kind && entry.version[0] > 0)
            found.ptx_isa = std::max(found.ptx_isa, std::optional(entry.version));
        if (entry.kind == cubin_kind && !found.toolkit)
            found.toolkit = toolkit_of(entry, file, found.end + entry.header_size);
        found.end += entry.header_size + entry.payload_size;
    }
    found.sound = true;
    return found;
}

}  // namespace wg
