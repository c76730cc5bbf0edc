#include "binary/inflate.hpp"

#include <libdeflate.h>
#include <zlib.h>
#include <zstd.h>

#include <algorithm>

#include "base/bytes.hpp"
#include "base/text.hpp"

namespace wg {
namespace {

constexpr uint64_t largest_input = 4 << 20;
constexpr uint64_t largest_output = 256 << 10;

/// Four bits of a token, and more bytes where those are all set.
size_t lz4_length(size_t length, ByteReader& in) {
    for (bool more = length == 15; more;) {
        const auto byte = in.read<uint8_t>();
        length += byte;
        more = byte == 255;
    }
    return length;
}

}  // namespace

Unpacker::Unpacker(ByteSource& source, uint64_t offset, uint64_t length, Compression compression)
    : source_(source), offset_(offset), length_(length) {
    if (compression == Compression::none) return;
    output_.resize(std::min(largest_output, 4096 + 4 * std::min(length, largest_input)));
    stream_ = std::make_unique<z_stream>();
    if (inflateInit2(stream_.get(), compression == Compression::gzip ? 16 + MAX_WBITS : -MAX_WBITS) != Z_OK)
        throw environment_error("zlib could not start");
}

Unpacker::~Unpacker() {
    if (stream_) inflateEnd(stream_.get());
}

void Unpacker::refill() {
    const uint64_t left = length_ - done_;
    const uint64_t length = std::min(std::clamp(done_ / 4, first_input, largest_input), left);
    // The further it has gone, the further it is likely to go.
    if (done_ > 0)
        source_.may_read(offset_ + done_,
                         std::min(length + std::clamp(done_ / 2, first_input, 2 * largest_input), left));
    input_ = source_.read(offset_ + done_, length);
    done_ += input_.size();
}

std::string_view Unpacker::next() {
    if (!stream_) {
        refill();
        return input_;
    }
    while (!ended_) {
        stream_->next_out = reinterpret_cast<Bytef*>(output_.data());
        stream_->avail_out = static_cast<uInt>(output_.size());
        const int status = inflate(stream_.get(), Z_NO_FLUSH);
        if (status != Z_OK && status != Z_STREAM_END && status != Z_BUF_ERROR)
            throw bad_input("its compressed data is damaged");
        ended_ = status == Z_STREAM_END;
        if (stream_->avail_out < output_.size()) return {output_.data(), output_.size() - stream_->avail_out};
        if (ended_) break;
        if (done_ == length_) throw bad_input("its compressed data is cut short");
        refill();
        stream_->next_in = reinterpret_cast<Bytef*>(input_.data());
        stream_->avail_in = static_cast<uInt>(input_.size());
    }
    return {};
}

void unpack(ByteSource& source, uint64_t offset, uint64_t length, Compression compression, const ByteSink& sink) {
    Unpacker unpacker(source, offset, length, compression);
    for (std::string_view piece = unpacker.next(); !piece.empty() && sink(piece);) piece = unpacker.next();
}

std::string gunzip(std::string_view packed, uint64_t limit) {
    const std::unique_ptr<libdeflate_decompressor, void (*)(libdeflate_decompressor*)> decompressor(
        libdeflate_alloc_decompressor(), libdeflate_free_decompressor);
    if (!decompressor) throw std::bad_alloc();
    // A whole file of one member ends with its size. That is only a first guess, and not trusted with much memory.
    const uint64_t stated = packed.size() < 4 ? 0 : ByteReader(packed.substr(packed.size() - 4)).u32();
    std::string text;
    text.reserve(std::min({stated, 20 * uint64_t{packed.size()}, limit}) + 64);  // Room for a parser's padding.
    text.resize(text.capacity() - 64);
    size_t size = 0;
    for (;;) {
        size_t read = 0;
        size_t written = 0;
        const libdeflate_result result = libdeflate_gzip_decompress_ex(
            decompressor.get(), packed.data(), packed.size(), text.data() + size, text.size() - size, &read, &written);
        if (result == LIBDEFLATE_SUCCESS) {
            size += written;
            packed.remove_prefix(read);
            if (!packed.starts_with("\x1f\x8b")) break;
        } else if (result != LIBDEFLATE_INSUFFICIENT_SPACE) {
            throw bad_input("its compressed data is damaged or cut short");
        } else if (text.size() >= limit) {
            throw bad_input(fmt::format("it exceeds the limit of {} MB", limit >> 20));
        } else {
            text.resize(std::min<uint64_t>(2 * text.size() + 4096, limit));
        }
    }
    text.resize(size);
    return text;
}

std::string zlib_head(std::string_view packed, size_t size) {
    std::string head(size, '\0');
    uLongf written = size;
    uncompress(reinterpret_cast<Bytef*>(head.data()), &written, reinterpret_cast<const Bytef*>(packed.data()),
               packed.size());
    return head.substr(0, written);
}

std::string zstd_head(std::string_view packed, size_t size) {
    const std::unique_ptr<ZSTD_DCtx, size_t (*)(ZSTD_DCtx*)> context(ZSTD_createDCtx(), ZSTD_freeDCtx);
    // Clang asks for a window as large as the bundle. Only the pages of its first block are touched.
    ZSTD_DCtx_setParameter(context.get(), ZSTD_d_windowLogMax, 30);
    std::string head(size, '\0');
    ZSTD_outBuffer output{head.data(), head.size(), 0};
    ZSTD_inBuffer input{packed.data(), packed.size(), 0};
    ZSTD_decompressStream(context.get(), &output, &input);
    return head.substr(0, output.pos);
}

// The layout is that of lz4_Block_format.md.
std::string lz4_head(std::string_view packed, size_t size) try {
    std::string head;
    for (ByteReader in(packed); head.size() < size;) {
        const auto token = in.read<uint8_t>();
        const size_t literals = lz4_length(token >> 4, in);
        head += in.take(std::min(literals, size - head.size()));
        if (head.size() == size) break;
        const size_t distance = in.u16();
        if (distance == 0 || distance > head.size()) return {};
        for (size_t left = lz4_length(token & 15, in) + 4; left > 0 && head.size() < size; --left)
            head += head[head.size() - distance];
    }
    return head;
} catch (const Error&) {
    return {};
}

}  // namespace wg
