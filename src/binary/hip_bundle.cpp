// The layouts of clang's offload bundler.
#include <zstd.h>

#include <memory>

#include "base/bytes.hpp"
#include "binary/fatbin.hpp"
#include "binary/inflate.hpp"

namespace wg {
namespace {

constexpr std::string_view plain_magic = "__CLANG_OFFLOAD_BUNDLE__";
constexpr std::string_view packed_magic = "CCOB";
/// The list of targets stands at a bundle's start, and is far shorter than this.
constexpr uint64_t head_size = 64 << 10;

/// Returns the bundle's size.
uint64_t read_targets(std::string_view head, GpuCode& code) {
    ByteReader in(head);
    if (in.take(plain_magic.size()) != plain_magic) throw bad_input("a packed bundle holds no bundle");
    Strings targets;
    uint64_t size = 0;
    for (uint64_t count = in.u64(); count > 0; --count) {
        const uint64_t start = in.u64();
        size = std::max(size, start + in.u64());
        const std::string_view id = in.take(in.u64());
        if (contains(id, "gfx")) add_once(targets, "gfx" + std::string(before(after(id, "gfx"), ":")));
    }
    for (const std::string& target : targets) ++code.gfx[target];
    ++code.containers;
    return std::max(size, head.size() - in.rest().size());
}

std::string unpack_zstd_head(ByteSource& file, uint64_t offset, uint64_t size) {
    const std::unique_ptr<ZSTD_DCtx, size_t (*)(ZSTD_DCtx*)> context(ZSTD_createDCtx(), ZSTD_freeDCtx);
    std::string head(head_size, '\0');
    ZSTD_outBuffer output{head.data(), head.size(), 0};
    unpack(file, offset, std::min<uint64_t>(size, 4 * head_size), Compression::none, [&](std::string_view piece) {
        ZSTD_inBuffer input{piece.data(), piece.size(), 0};
        const size_t left = ZSTD_decompressStream(context.get(), &output, &input);
        if (ZSTD_isError(left) != 0)
            throw bad_input(fmt::format("a bundle cannot be unpacked: {}", ZSTD_getErrorName(left)));
        return left != 0 && output.pos < output.size;
    });
    return head.substr(0, output.pos);
}

uint64_t read_packed(ByteSource& file, uint64_t at, std::string_view head, uint64_t available, GpuCode& code) {
    ByteReader in(head.substr(packed_magic.size()));
    const uint16_t version = in.u16();
    const uint16_t method = in.u16();
    if (version != 2 && version != 3) {
        ++code.unread;
        return available;
    }
    const uint64_t size = version == 2 ? in.u32() : in.u64();
    in.take(version == 2 ? 12 : 16);
    const uint64_t header_size = head.size() - in.rest().size();
    if (size <= header_size || size > available) throw bad_input("a packed bundle overruns its section");
    if (method == 1) {
        read_targets(unpack_zstd_head(file, at + header_size, size - header_size), code);
    } else {
        ++code.unread;
    }
    return size;
}

}  // namespace

void read_hip_bundles(ByteSource& file, uint64_t offset, uint64_t size, GpuCode& code) try {
    const uint64_t end = offset + size;
    for (uint64_t at = offset; at < end;) {
        const std::string head = file.read(at, std::min(head_size, end - at));
        // Bundles are padded to a page with zeros.
        uint64_t length = std::min(head.find_first_not_of('\0'), head.size());
        if (length == 0 && head.starts_with(packed_magic)) length = read_packed(file, at, head, end - at, code);
        if (length == 0 && head.starts_with(plain_magic)) length = read_targets(head, code);
        if (length == 0 || length > end - at) throw bad_input(fmt::format("there is no whole bundle at byte {}", at));
        at += length;
    }
} catch (const Error& error) {
    throw error.at("its HIP fatbin is malformed");
}

}  // namespace wg
