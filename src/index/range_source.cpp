#include "index/range_source.hpp"

#include "index/remote_file.hpp"

namespace wg {
namespace {

constexpr uint64_t largest_part = 2 << 20;
/// These bound the memory, and leave the client room for other wheels' requests.
constexpr uint64_t most_bytes_ahead = 8 << 20;
constexpr size_t most_parts_ahead = 16;

}  // namespace

std::unique_ptr<RangeSource> RangeSource::open(std::shared_ptr<HttpLine> line, const std::string& url) {
    // One byte tells the true size, which a page may not.
    const HttpResponse response = line->wait_for(line->start({.url = url, .range = "0-0", .limit = 1}));
    const auto size = parse_number(after(response.header("content-range"), "/"));
    if (response.is(206) && size) return std::make_unique<RangeSource>(std::move(line), url, *size);
    if (response.status / 100 == 2 || rejects_ranges(response)) return nullptr;
    throw response.error(url);
}

void RangeSource::will_read_all(const std::vector<ByteRange>& ranges) {
    const std::vector<ByteRange> runs = joined_ranges(ranges, least_range);
    plan_.emplace(runs.begin(), runs.end());
    std::erase_if(*plan_, [&](const ByteRange& run) { return run.offset >= size_; });
    for (ByteRange& run : *plan_) run.length = std::min(run.length, size_ - run.offset);
}

RangeSource::Parts::iterator RangeSource::part_at(uint64_t offset) {
    const auto next = parts_.upper_bound(offset);
    if (next == parts_.begin()) return parts_.end();
    const auto part = std::prev(next);
    return offset - part->first < part->second.length ? part : parts_.end();
}

void RangeSource::request_gaps(ByteRange range) {
    const uint64_t end = std::min(range.offset + range.length, size_);
    for (uint64_t at = range.offset; at < end;) {
        auto part = part_at(at);
        if (part == parts_.end()) {
            const auto next = parts_.upper_bound(at);
            const uint64_t length = std::min({end, at + largest_part, next == parts_.end() ? end : next->first}) - at;
            const HttpRequest request{.url = url_, .range = fmt::format("{}-{}", at, at + length - 1), .limit = length};
            part = parts_.insert_or_assign(at, Part{length, line_->start(request)}).first;
        }
        at = part->first + part->second.length;
    }
}

void RangeSource::follow_plan(uint64_t offset) {
    if (!plan_) return;
    std::erase_if(parts_, [&](const auto& part) { return part.first + part.second.length <= offset; });
    while (!plan_->empty()) {
        uint64_t bytes = 0;
        size_t count = 0;
        for (const auto& [start, part] : parts_) {
            bytes += part.answer.valid() ? part.length : 0;
            count += part.answer.valid() ? 1 : 0;
        }
        if (bytes >= most_bytes_ahead || count >= most_parts_ahead) return;
        ByteRange& run = plan_->front();
        const uint64_t length = std::min(run.length, largest_part);
        const uint64_t end = run.offset + length;
        if (const uint64_t start = std::max(run.offset, offset); start < end) request_gaps({start, end - start});
        run = {end, run.length - length};
        if (run.length == 0) plan_->pop_front();
    }
}

void RangeSource::receive(uint64_t offset, Part& part) {
    const std::string range = fmt::format("{}-{}", offset, offset + part.length - 1);
    // A server may send less than was asked for, or fail.
    part.length = 0;
    HttpResponse response = line_->wait_for(std::move(part.answer));
    if (!response.is(206) && response.status != 200) throw response.error("its bytes " + range);
    const std::string sent = response.header("content-range");
    if (response.body.empty() || parse_number(before(after(sent, "bytes "), "-")) != offset ||
        parse_number(after(sent, "/")) != size_)
        throw environment_error("the server did not send its bytes " + range);
    part.bytes = std::move(response.body);
    part.length = part.bytes.size();
}

std::string RangeSource::read_inside(uint64_t offset, uint64_t length) {
    std::string bytes;
    bytes.reserve(length);
    while (bytes.size() < length) {
        const uint64_t next = offset + bytes.size();
        const uint64_t left = length - bytes.size();
        follow_plan(next);
        request_gaps({next, std::max(left, expected_.offset == next ? expected_.length : 0)});
        auto& [start, part] = *part_at(next);
        if (part.answer.valid()) receive(start, part);
        if (next - start < part.length) bytes.append(part.bytes, next - start, left);
    }
    return bytes;
}

}  // namespace wg
