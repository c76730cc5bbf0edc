#include "binary/inflate.hpp"

#include <zlib.h>

#include <algorithm>
#include <memory>

namespace wg {
namespace {

constexpr uint64_t input_piece = 4 << 20;
constexpr uint64_t largest_output_piece = 256 << 10;

}  // namespace

void unpack(ByteSource& source, uint64_t offset, uint64_t length, Compression compression, const ByteSink& sink) {
    z_stream stream{};
    if (inflateInit2(&stream, compression == Compression::gzip ? 16 + MAX_WBITS : -MAX_WBITS) != Z_OK) {
        throw environment_error("zlib could not start");
    }
    const std::unique_ptr<z_stream, int (*)(z_stream*)> closer(&stream, inflateEnd);
    std::string output(std::min(largest_output_piece, 4096 + 4 * std::min(length, input_piece)), '\0');
    for (uint64_t done = 0; done < length;) {
        std::string input = source.read(offset + done, std::min(input_piece, length - done));
        done += input.size();
        if (compression == Compression::none) {
            if (!sink(input)) return;
            continue;
        }
        stream.next_in = reinterpret_cast<Bytef*>(input.data());
        stream.avail_in = static_cast<uInt>(input.size());
        do {
            stream.next_out = reinterpret_cast<Bytef*>(output.data());
            stream.avail_out = static_cast<uInt>(output.size());
            const int status = inflate(&stream, Z_NO_FLUSH);
            if (status != Z_OK && status != Z_STREAM_END && status != Z_BUF_ERROR) {
                throw bad_input("its compressed data is damaged");
            }
            if (!sink({output.data(), output.size() - stream.avail_out}) || status == Z_STREAM_END) return;
        } while (stream.avail_out == 0);
    }
    if (compression != Compression::none) throw bad_input("its compressed data is cut short");
}

}  // namespace wg
