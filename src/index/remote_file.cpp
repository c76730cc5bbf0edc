#include "index/remote_file.hpp"

#include <memory>

#include "binary/zip.hpp"

namespace wg {
namespace {

/// Where a server ignores Range, a file this small is simply taken whole.
constexpr uint64_t small_file = 2 << 20;
constexpr int most_rounds = 64;
constexpr size_t most_at_once = 24;

/// The parts of a remote archive that have been fetched by HTTP range. Reading any other part throws `Gaps`.
class RemoteFile : public ByteSource, public std::enable_shared_from_this<RemoteFile> {
public:
    RemoteFile(HttpClient& http, const Link& link, std::function<void(ByteSource&)> read, RangedAnswer& answer,
               const void* owner)
        : http_(http), url_(link.url), size_(link.size), read_(std::move(read)), answer_(answer), owner_(owner) {}

    void start() {
        if (size_ != 0) return advance();
        request(fmt::format("-{}", ZipArchive::tail_size), ZipArchive::tail_size);
    }

    [[nodiscard]] uint64_t size() const override { return size_; }
    void will_read(uint64_t offset, uint64_t length) override { expected_ = {offset, length}; }

    void will_read_all(const std::vector<ByteRange>& ranges) override {
        std::vector<ByteRange> gaps;
        for (ByteRange range : ranges) {
            if (range.offset >= size_) continue;
            range.length = std::min(range.length, size_ - range.offset);
            if (part_with(range) == nullptr) gaps.push_back(range);
        }
        if (gaps.empty()) return;
        gaps = joined_ranges(gaps, least_range);
        for (uint64_t distance = 2 * least_range; gaps.size() > most_at_once; distance *= 2)
            gaps = joined_ranges(gaps, distance);
        throw Gaps{std::move(gaps)};
    }

private:
    struct Gaps {
        std::vector<ByteRange> ranges;
    };

    /// Null if no part holds all of it.
    [[nodiscard]] const std::pair<const uint64_t, std::string>* part_with(ByteRange range) const {
        const auto found = std::ranges::find_if(parts_, [&](const auto& part) {
            return part.first <= range.offset && range.offset + range.length <= part.first + part.second.size();
        });
        return found == parts_.end() ? nullptr : &*found;
    }

    std::string read_inside(uint64_t offset, uint64_t length) override {
        if (const auto* part = part_with({offset, length})) return part->second.substr(offset - part->first, length);
        if (length == 0) return {};
        const uint64_t wanted = std::max({length, least_range, expected_.offset == offset ? expected_.length : 0});
        throw Gaps{{{offset, std::min(wanted, size_ - offset)}}};
    }

    void request(const std::string& range, uint64_t length) {
        if (unanswered_++ == 0 && ++rounds_ > most_rounds) {
            answer_.needs_whole_file = true;
            return;
        }
        http_.start({.url = url_, .range = range, .limit = std::max(length, small_file), .owner = owner_},
                    [file = shared_from_this(), suffix = range.starts_with('-')](HttpResponse response) {
                        file->receive(std::move(response), suffix);
                    });
    }

    void receive(HttpResponse response, bool suffix) {
        --unanswered_;
        // Only the first end counts, since several requests may be out.
        if (answer_.ready() || answer_.needs_whole_file) return;
        const std::string range = response.header("content-range");
        const auto offset = parse_number(before(after(range, "bytes "), "-"));
        const auto total = parse_number(after(range, "/"));
        const bool rejected = rejects_ranges(response);
        if (response.is(200) || (response.is(206) && offset && total)) {
            size_ = response.is(200) ? response.body.size() : total.value_or(0);
            std::string& part = parts_[response.is(200) ? 0 : offset.value_or(0)];
            if (response.body.size() > part.size()) part = std::move(response.body);
            if (unanswered_ == 0) advance();
        } else if ((suffix && (rejected || response.too_large)) || (response.is(416) && rounds_ == 1)) {
            // Some servers take only absolute ranges, and some pages give a wrong size. One byte tells the true one.
            request("0-0", 1);
        } else if (rejected || response.too_large || response.is(206)) {
            answer_.needs_whole_file = true;
        } else {
            answer_.settle(response.error(url_));
        }
    }

    void advance() try {
        answer_.settle_after([&] { on_server(url_, [&] { read_(*this); }); });
    } catch (const Gaps& gaps) {
        for (const ByteRange& gap : gaps.ranges)
            request(fmt::format("{}-{}", gap.offset, gap.offset + gap.length - 1), gap.length);
    }

    HttpClient& http_;
    std::string url_;
    uint64_t size_;
    std::function<void(ByteSource&)> read_;
    RangedAnswer& answer_;
    const void* owner_;
    std::map<uint64_t, std::string> parts_;
    ByteRange expected_;
    int rounds_ = 0;
    size_t unanswered_ = 0;
};

}  // namespace

std::vector<ByteRange> joined_ranges(std::vector<ByteRange> ranges, uint64_t distance) {
    std::ranges::sort(ranges, {}, &ByteRange::offset);
    std::vector<ByteRange> result;
    for (const ByteRange& range : ranges) {
        if (result.empty() || range.offset > result.back().offset + result.back().length + distance) {
            result.push_back(range);
        } else {
            result.back().length = std::max(result.back().length, range.offset + range.length - result.back().offset);
        }
    }
    return result;
}

bool rejects_ranges(const HttpResponse& response) {
    return response.failure.empty() && has(std::array{400L, 405L, 416L, 501L}, response.status);
}

void read_by_ranges(HttpClient& http, const Link& link, std::function<void(ByteSource&)> read, RangedAnswer& answer,
                    const void* owner) {
    std::make_shared<RemoteFile>(http, link, std::move(read), answer, owner)->start();
}

}  // namespace wg
