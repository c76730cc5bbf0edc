#include "binary/tar.hpp"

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

class TarReader {
public:
    TarReader(const std::function<bool(std::string_view)>& wanted, uint64_t limit) : wanted_(wanted), limit_(limit) {}

    bool feed(std::string_view piece) {
        unpacked_ += piece.size();
        if (unpacked_ > largest_unpacked) throw bad_input("it unpacks to more than the limit of 8 GB");
        while (!piece.empty() && !ended_) {
            const std::string_view taken = piece.substr(0, body_left_ > 0 ? body_left_ : block_size - header_.size());
            piece.remove_prefix(taken.size());
            if (body_left_ > 0) {
                body_left_ -= taken.size();
                if (kept_ != nullptr) kept_->append(taken.substr(0, size_ - kept_->size()));
            } else if (header_.append(taken).size() == block_size) {
                start_entry(std::exchange(header_, {}));
            }
        }
        return !ended_;
    }

    std::map<std::string, std::string> finish() {
        if (body_left_ > 0 || !header_.empty()) throw bad_input("the tar archive is cut short");
        return std::move(files_);
    }

private:
    std::string entry_name(std::string_view header) {
        const std::string extension = std::exchange(extension_, {});
        if (kind_ == 'L') return std::string(field(extension, 0, extension.size()));
        if (kind_ == 'x' && contains(extension, " path=")) return std::string(before(after(extension, " path="), "\n"));
        const std::string_view prefix =
            header.substr(257, 6) == std::string_view("ustar\0", 6) ? field(header, 345, 155) : "";
        return fmt::format("{}{}{}", prefix, prefix.empty() ? "" : "/", field(header, 0, 100));
    }

    void start_entry(std::string_view header) {
        ended_ = header.front() == '\0';
        if (ended_) return;
        const auto size = parse_number(trim(field(header, 124, 12)), 8);
        if (!size) throw bad_input("it is not a tar archive");
        const std::string name = entry_name(header);
        kind_ = header[156];
        size_ = *size;
        body_left_ = (size_ + block_size - 1) / block_size * block_size;
        kept_ = nullptr;
        if ((kind_ == 'L' || kind_ == 'x') && size_ <= longest_extension) {
            kept_ = &extension_;
        } else if ((kind_ == '0' || kind_ == '\0') && wanted_(name)) {
            kept_size_ += size_ + block_size;
            if (kept_size_ > limit_)
                throw bad_input(fmt::format("its metadata exceeds the limit of {} MB", limit_ >> 20));
            kept_ = &(files_[name] = {});
        }
    }

    const std::function<bool(std::string_view)>& wanted_;
    uint64_t limit_;
    std::map<std::string, std::string> files_;
    std::string header_;
    std::string extension_;
    std::string* kept_ = nullptr;
    uint64_t size_ = 0;
    uint64_t body_left_ = 0;
    uint64_t kept_size_ = 0;
    uint64_t unpacked_ = 0;
    char kind_ = '0';
    bool ended_ = false;
};

}  // namespace

std::map<std::string, std::string> read_tar_files(ByteSource& source,
                                                  const std::function<bool(std::string_view)>& wanted, uint64_t limit) {
    TarReader reader(wanted, limit);
    const Compression compression = source.read(0, 2) == "\x1F\x8B" ? Compression::gzip : Compression::none;
    unpack(source, 0, source.size(), compression, [&](std::string_view piece) { return reader.feed(piece); });
    return reader.finish();
}

}  // namespace wg
