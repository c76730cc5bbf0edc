#include "binary/tar.hpp"

#include <optional>
#include <utility>

#include "base/text.hpp"
#include "binary/inflate.hpp"

// The layout is POSIX's ustar, with long names in pax or GNU form.
namespace wg {
namespace {

constexpr size_t block_size = 512;
constexpr uint64_t largest_unpacked = uint64_t{8} << 30;
constexpr uint64_t longest_extension = 1 << 20;

std::string_view field(std::string_view header, size_t offset, size_t size) {
    return before(header.substr(offset, size), std::string_view("\0", 1));
}

class TarStream {
public:
    explicit TarStream(ByteSource& source)
        : unpacker_(source, 0, source.size(), source.read(0, 2) == "\x1F\x8B" ? Compression::gzip : Compression::none) {
    }

    bool has_more() {
        if (!piece_.empty()) return true;
        piece_ = unpacker_.next();
        unpacked_ += piece_.size();
        if (unpacked_ > largest_unpacked) throw bad_input("it unpacks to more than the limit of 8 GB");
        return !piece_.empty();
    }

    /// Passes the blocks that hold `size` bytes, and returns those bytes if they are `wanted`.
    std::string take(uint64_t size, bool wanted) {
        std::string bytes;
        for (uint64_t left = (size + block_size - 1) / block_size * block_size; left > 0;) {
            if (!has_more()) throw bad_input("the tar archive is cut short");
            const std::string_view part = piece_.substr(0, left);
            if (wanted) bytes += part.substr(0, size - bytes.size());
            piece_.remove_prefix(part.size());
            left -= part.size();
        }
        return bytes;
    }

private:
    Unpacker unpacker_;
    std::string_view piece_;
    uint64_t unpacked_ = 0;
};

std::string name_in_header(std::string_view header) {
    const std::string_view prefix =
        header.substr(257, 6) == std::string_view("ustar\0", 6) ? field(header, 345, 155) : "";
    return fmt::format("{}{}{}", prefix, prefix.empty() ? "" : "/", field(header, 0, 100));
}

/// The name that an entry of GNU's kind `L`, or of pax's `x`, gives to the next.
std::optional<std::string> long_name_in(char kind, std::string_view body) {
    if (kind == 'L') return std::string(field(body, 0, body.size()));
    if (kind == 'x' && contains(body, " path=")) return std::string(before(after(body, " path="), "\n"));
    return std::nullopt;
}

}  // namespace

std::map<std::string, std::string> read_tar_files(ByteSource& source,
                                                  const std::function<bool(std::string_view)>& wanted, uint64_t limit) {
    std::map<std::string, std::string> files;
    std::optional<std::string> long_name;
    uint64_t kept = 0;
    for (TarStream stream(source); stream.has_more();) {
        const std::string header = stream.take(block_size, true);
        if (header.front() == '\0') break;
        const auto size = parse_number(trim(field(header, 124, 12)), 8);
        if (!size) throw bad_input("it is not a tar archive");
        const std::string name = std::exchange(long_name, std::nullopt).value_or(name_in_header(header));
        const char kind = header[156];
        if ((kind == '0' || kind == '\0') && wanted(name)) {
            kept += *size + block_size;
            if (kept > limit) throw bad_input(fmt::format("its metadata exceeds the limit of {} MB", limit >> 20));
            files[name] = stream.take(*size, true);
        } else {
            long_name =
                long_name_in(kind, stream.take(*size, (kind == 'L' || kind == 'x') && *size <= longest_extension));
        }
    }
    return files;
}

}  // namespace wg
