// NVIDIA does not publish this layout. It was observed with nvcc 12 and 13, and agrees with cuobjdump.
#include "binary/fatbin.hpp"

#include "base/bytes.hpp"

namespace wg {
namespace {

constexpr uint32_t container_magic = 0xBA55ED50;
constexpr uint64_t container_header_size = 16;
constexpr uint64_t entry_header_size = 48;
constexpr uint16_t ptx_kind = 1;
constexpr uint16_t cubin_kind = 2;
constexpr uint16_t lto_kind = 8;
constexpr uint64_t chip_specific = 0x100000;
constexpr uint64_t family_specific = 0x200000;

Error malformed_fatbin(uint64_t offset) {
    return bad_input(fmt::format("its fatbin is malformed at byte {}", offset));
}

void read_container(ByteSource& file, uint64_t at, uint64_t end, GpuCode& code) {
    std::map<uint16_t, Strings> by_kind;
    while (at < end) {
        if (end - at < entry_header_size) throw malformed_fatbin(at);
        const std::string header = file.read(at, entry_header_size);
        ByteReader in(header);
        const uint16_t kind = in.u16();
        in.u16();
        const uint64_t header_size = in.u32();
        const uint64_t payload_size = in.u64();
        in.take(12);
        const uint32_t arch = in.u32();
        in.take(8);
        const uint64_t flags = in.u64();
        if (header_size < entry_header_size || header_size > end - at || payload_size > end - at - header_size)
            throw malformed_fatbin(at);
        const char* suffix = (flags & family_specific) != 0 ? "f" : "";
        add_once(by_kind[kind], fmt::format("sm_{}{}", arch, (flags & chip_specific) != 0 ? "a" : suffix));
        if (kind != ptx_kind && kind != cubin_kind && kind != lto_kind) ++code.unread;
        at += header_size + payload_size;
    }
    for (const std::string& arch : by_kind[cubin_kind]) ++code.sass[arch];
    for (const std::string& arch : by_kind[ptx_kind]) ++code.ptx[arch];
    ++code.containers;
}

}  // namespace

void read_cuda_fatbins(ByteSource& file, uint64_t offset, uint64_t size, GpuCode& code) {
    const uint64_t end = offset + size;
    for (uint64_t at = offset; end - at >= container_header_size;) {
        const std::string header = file.read(at, container_header_size);
        ByteReader in(header);
        const uint32_t magic = in.u32();
        if (magic == 0) {  // The linker pads between the containers of different objects.
            at += 4;
            continue;
        }
        in.u16();
        const uint64_t header_size = in.u16();
        const uint64_t entries_size = in.u64();
        if (magic != container_magic || header_size < container_header_size || header_size > end - at ||
            entries_size > end - at - header_size)
            throw malformed_fatbin(at);
        read_container(file, at + header_size, at + header_size + entries_size, code);
        at += header_size + entries_size;
    }
}

}  // namespace wg
