#include "binary/zip.hpp"

#include <libdeflate.h>

#include "base/bytes.hpp"
#include "base/quoting.hpp"

// The layout is that of PKWARE's APPNOTE.TXT, section 4.3.
namespace wg {
namespace {

constexpr std::string_view local_signature = "PK\3\4";
constexpr std::string_view entry_signature = "PK\1\2";
constexpr std::string_view end_signature = "PK\5\6";
constexpr std::string_view end64_signature = "PK\6\6";
constexpr std::string_view locator_signature = "PK\6\7";
constexpr size_t end_size = 22;
constexpr size_t locator_size = 20;
constexpr size_t local_header_size = 30;
constexpr uint64_t largest_directory = 128 << 20;
constexpr uint16_t stored = 0;
constexpr uint16_t deflated = 8;

void expect(ByteReader& in, std::string_view signature) {
    if (in.take(4) != signature) throw bad_input("the zip archive is damaged");
}

ZipMember read_entry(ByteReader& in) {
    ZipMember member;
    expect(in, entry_signature);
    in.take(6);
    member.method = in.u16();
    in.take(2);
    member.day = in.u16();
    member.crc = in.u32();
    member.packed_size = in.u32();
    member.size = in.u32();
    const uint16_t name_size = in.u16();
    const uint16_t extra_size = in.u16();
    const uint16_t comment_size = in.u16();
    in.take(8);
    member.header_offset = in.u32();
    member.name = in.take(name_size);
    for (ByteReader extra(in.take(extra_size)); extra.rest().size() >= 4;) {
        const uint16_t kind = extra.u16();
        ByteReader field(extra.take(std::min<size_t>(extra.u16(), extra.rest().size())));
        if (kind != 1) continue;
        for (uint64_t* wide : {&member.size, &member.packed_size, &member.header_offset}) {
            if (*wide == UINT32_MAX) *wide = field.u64();
        }
    }
    in.take(comment_size);
    return member;
}

std::vector<ZipMember> read_entries(std::string_view directory) {
    std::vector<ZipMember> members;
    for (ByteReader in(directory); !in.rest().empty();) members.push_back(read_entry(in));
    return members;
}

/// The entries of a directory that starts in mid-entry. A start is right only if the entries run exactly to the end.
std::vector<ZipMember> read_last_entries(std::string_view tail) {
    const size_t start = tail.find(entry_signature);
    try {
        return read_entries(tail.substr(std::min(start, tail.size())));
    } catch (const Error&) {
        return {};
    }
}

}  // namespace

std::string ZipMember::date() const {
    return fmt::format("{}-{:02}-{:02}", 1980 + (day >> 9), day >> 5 & 15, day & 31);
}

ByteRange ZipMember::start(uint64_t packed_bytes) const {
    constexpr uint64_t usual_extra_size = 256;
    return {header_offset, local_header_size + name.size() + usual_extra_size + std::min(packed_size, packed_bytes)};
}

MemberStream::MemberStream(ByteSource& source, uint64_t start, const ZipMember& member)
    : member_(member),
      unpacker_(source, start, member.packed_size, member.method == stored ? Compression::none : Compression::deflate) {
}

std::string_view MemberStream::next() {
    const std::string_view piece = unpacker_.next();
    size_ += piece.size();
    if (!piece.empty()) crc_ = libdeflate_crc32(crc_, piece.data(), piece.size());
    if (size_ > member_.size || (piece.empty() && (size_ != member_.size || crc_ != member_.crc)))
        throw bad_input(quote(member_.name) + " is damaged: it does not match its size or checksum");
    return piece;
}

ZipArchive::ZipArchive(ByteSource& source) : source_(source) {
    const uint64_t tail_offset = source.size() - std::min(source.size(), tail_size);
    const std::string tail = source.read(tail_offset, source.size() - tail_offset);
    const size_t end = tail.size() < end_size ? std::string::npos : tail.rfind(end_signature, tail.size() - end_size);
    if (end == std::string::npos) throw bad_input("it is not a zip archive, or it is cut short");

    ByteReader record(std::string_view(tail).substr(end + 12));
    directory_size_ = record.u32();
    directory_offset_ = record.u32();
    if (end >= locator_size && tail.compare(end - locator_size, 4, locator_signature) == 0) {
        const std::string end64 = source.read(ByteReader(std::string_view(tail).substr(end - 12)).u64(), 56);
        ByteReader wide(end64);
        expect(wide, end64_signature);
        wide.take(36);
        directory_size_ = wide.u64();
        directory_offset_ = wide.u64();
    }
    if (directory_size_ > largest_directory) {
        throw bad_input(fmt::format("its zip directory exceeds the limit of {} MB", largest_directory >> 20));
    }
    if (directory_offset_ > source.size() || directory_size_ > source.size() - directory_offset_) {
        throw bad_input("the zip archive is damaged: its directory lies outside the file");
    }
    const uint64_t start = std::max(directory_offset_, tail_offset);
    const uint64_t directory_end = directory_offset_ + directory_size_;
    if (directory_end > start) directory_tail_ = tail.substr(start - tail_offset, directory_end - start);
}

std::vector<ZipMember> ZipArchive::members() {
    const uint64_t missing = directory_size_ - directory_tail_.size();
    return read_entries(missing == 0 ? directory_tail_ : source_.read(directory_offset_, missing) + directory_tail_);
}

std::optional<ZipMember> ZipArchive::find(const std::function<bool(std::string_view)>& wanted) {
    for (const bool whole : {false, true}) {
        const std::vector<ZipMember> entries = whole ? members() : read_last_entries(directory_tail_);
        for (size_t i = entries.size(); i-- > 0;) {
            if (wanted(entries[i].name)) return entries[i];
        }
    }
    return std::nullopt;
}

uint64_t ZipArchive::offset_of_data(const ZipMember& member) {
    if (member.method != stored && member.method != deflated) {
        throw bad_input(
            fmt::format("{} uses zip method {}, which is not supported", quote(member.name), member.method));
    }
    source_.will_read(member.header_offset, member.start(Unpacker::first_input).length);
    const std::string header = source_.read(member.header_offset, local_header_size);
    ByteReader in(header);
    expect(in, local_signature);
    in.take(22);
    const uint64_t name_size = in.u16();
    return member.header_offset + local_header_size + name_size + in.u16();
}

std::unique_ptr<MemberStream> ZipArchive::open(const ZipMember& member) {
    return std::make_unique<MemberStream>(source_, offset_of_data(member), member);
}

std::string ZipArchive::head(const ZipMember& member, uint64_t packed_bytes, uint64_t limit) {
    const uint64_t start = offset_of_data(member);
    std::string content;
    try {
        unpack(source_, start, std::min(member.packed_size, packed_bytes),
               member.method == stored ? Compression::none : Compression::deflate,
               [&](std::string_view piece) { return (content += piece).size() < limit; });
    } catch (const Error&) {
        return content;  // The stream ends too soon, as it must.
    }
    return content;
}

std::string ZipArchive::read(const ZipMember& member, uint64_t limit) {
    if (member.size > limit)
        throw bad_input(fmt::format("{} exceeds the limit of {} MB", quote(member.name), limit >> 20));
    std::string content;
    const auto stream = open(member);
    for (std::string_view piece = stream->next(); !piece.empty(); piece = stream->next()) content += piece;
    return content;
}

}  // namespace wg
