#include "index/remote_file.hpp"

#include "binary/zip.hpp"

namespace wg {
namespace {

/// Where a server ignores Range, a file this small is simply taken whole.
constexpr uint64_t small_file = 2 << 20;
constexpr int most_rounds = 64;
constexpr size_t most_at_once = 24;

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

RemoteFile::RemoteFile(HttpClient& http, const Link& link, std::function<void(ByteSource&)> read, Then then)
    : http_(http), url_(link.url), size_(link.size), read_(std::move(read)), then_(std::move(then)) {}

void RemoteFile::read_by_ranges(HttpClient& http, const Link& link, std::function<void(ByteSource&)> read, Then then,
                                const void* owner) {
    const auto file = std::make_shared<RemoteFile>(http, link, std::move(read), std::move(then));
    file->owner_ = owner;
    if (link.size == 0) {
        request(file, fmt::format("-{}", ZipArchive::tail_size), ZipArchive::tail_size);
    } else {
        advance(file);
    }
}

const std::pair<const uint64_t, std::string>* RemoteFile::part_with(ByteRange range) const {
    const auto found = std::ranges::find_if(parts_, [&](const auto& part) {
        return part.first <= range.offset && range.offset + range.length <= part.first + part.second.size();
    });
    return found == parts_.end() ? nullptr : &*found;
}

std::string RemoteFile::read_inside(uint64_t offset, uint64_t length) {
    if (const auto* part = part_with({offset, length})) return part->second.substr(offset - part->first, length);
    if (length == 0) return {};
    const uint64_t wanted = std::max({length, least_range, expected_.offset == offset ? expected_.length : 0});
    throw Gaps{{{offset, std::min(wanted, size_ - offset)}}};
}

void RemoteFile::will_read_all(const std::vector<ByteRange>& ranges) {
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

/// Only the first end counts, since several requests may be out.
void RemoteFile::finish(Outcome outcome, std::optional<Error> error) {
    if (then_) std::exchange(then_, nullptr)(outcome, std::move(error));
}

void RemoteFile::request(const std::shared_ptr<RemoteFile>& file, const std::string& range, uint64_t length) {
    if (file->unanswered_++ == 0 && ++file->rounds_ > most_rounds) return file->finish(Outcome::needs_whole_file);
    file->http_.start(
        {.url = file->url_, .range = range, .limit = std::max(length, small_file), .owner = file->owner_},
        [file, suffix = range.starts_with('-')](HttpResponse response) { receive(file, std::move(response), suffix); });
}

void RemoteFile::receive(const std::shared_ptr<RemoteFile>& file, HttpResponse response, bool suffix) {
    --file->unanswered_;
    if (!file->then_) return;
    const std::string range = response.header("content-range");
    const auto start = parse_number(before(after(range, "bytes "), "-"));
    const auto total = parse_number(after(range, "/"));
    const bool rejected = rejects_ranges(response);
    if (response.is(200) || (response.is(206) && start && total)) {
        file->size_ = response.is(200) ? response.body.size() : total.value_or(0);
        std::string& part = file->parts_[response.is(200) ? 0 : start.value_or(0)];
        if (response.body.size() > part.size()) part = std::move(response.body);
        if (file->unanswered_ == 0) advance(file);
    } else if ((suffix && (rejected || response.too_large)) || (response.is(416) && file->rounds_ == 1)) {
        // Some servers take only absolute ranges, and some pages give a wrong size. One byte tells the true one.
        request(file, "0-0", 1);
    } else if (rejected || response.too_large || response.is(206)) {
        file->finish(Outcome::needs_whole_file);
    } else {
        file->finish(Outcome::done, response.error(file->url_));
    }
}

void RemoteFile::advance(const std::shared_ptr<RemoteFile>& file) {
    std::optional<Error> failure;
    try {
        file->read_(*file);
    } catch (const Gaps& gaps) {
        for (const ByteRange& gap : gaps.ranges)
            request(file, fmt::format("{}-{}", gap.offset, gap.offset + gap.length - 1), gap.length);
        return;
    } catch (const Error& error) {
        failure = error.at(file->url_).as(Fault::environment);
    }
    file->finish(Outcome::done, std::move(failure));
}

}  // namespace wg
