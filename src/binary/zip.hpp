#pragma once

#include <optional>
#include <vector>

#include "binary/inflate.hpp"

namespace wg {

struct ZipMember {
    std::string name;
    uint64_t header_offset = 0;
    uint64_t packed_size = 0;
    uint64_t size = 0;
    uint32_t crc = 0;
    uint16_t method = 0;
    /// As MS-DOS packs it.
    uint16_t day = 0;

    /// When it was last changed: `2025-01-29`.
    [[nodiscard]] std::string date() const;
    /// Its header and, unless that is unusually long, this many of its packed bytes.
    [[nodiscard]] ByteRange start(uint64_t packed_bytes) const;
};

/// A member's bytes, checked against its size and, at the end, its checksum.
class MemberStream {
public:
    MemberStream(ByteSource& source, uint64_t start, const ZipMember& member);

    /// Valid until the next call, and empty at the end.
    std::string_view next();

private:
    const ZipMember& member_;
    Unpacker unpacker_;
    uint64_t size_ = 0;
    uint32_t crc_ = 0;
};

/// A zip or zip64 archive. Every function throws on a damaged one.
class ZipArchive {
public:
    /// Holds the end record whatever the length of its comment.
    static constexpr uint64_t tail_size = 66 << 10;

    explicit ZipArchive(ByteSource& source);

    /// Reads the whole directory, which for torch is over 1 MB.
    std::vector<ZipMember> members();
    /// The last member whose name is `wanted`. A wheel's metadata is listed last, so the tail is tried first.
    std::optional<ZipMember> find(const std::function<bool(std::string_view)>& wanted);

    std::string read(const ZipMember& member, uint64_t limit);
    /// What the first `packed_bytes` of it unpack to, up to about `limit`. No checksum vouches for that.
    std::string head(const ZipMember& member, uint64_t packed_bytes, uint64_t limit);
    /// `member` must outlive the stream.
    std::unique_ptr<MemberStream> open(const ZipMember& member);

private:
    uint64_t offset_of_data(const ZipMember& member);

    ByteSource& source_;
    uint64_t directory_offset_ = 0;
    uint64_t directory_size_ = 0;
    /// The part of the directory that came with the end record.
    std::string directory_tail_;
};

}  // namespace wg
