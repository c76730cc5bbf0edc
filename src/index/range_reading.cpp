#include "index/range_reading.hpp"

#include "index/range_source.hpp"
#include "index/remote_file.hpp"
#include "index/watched_sources.hpp"

namespace wg {

Contents read_to_depth(ByteSource& wheel, const Link& link, Depth depth) {
    Contents contents = read_wheel_contents(wheel, link.filename);
    open_wheel_libraries(wheel, depth, contents);
    contents.sha256 = link.sha256;
    return contents;
}

RangeReading::RangeReading(HttpClient& http, Link link, Depth depth, uint64_t budget)
    : line_(std::make_shared<HttpLine>(http)),
      link_(std::move(link)),
      depth_(depth),
      budget_(budget),
      work_([this] { return read(); }, [this] { line_->wake(); }) {}

RangeReading::~RangeReading() {
    line_->close();
}

RangeReading::Result RangeReading::read() {
    const auto remote = RangeSource::open(line_, link_.url);
    try {
        return remote ? on_server(link_.url, [&] { return read_from(*remote); }) : Result();
    } catch (const OverBudget&) {
        return {remote->size()};
    }
}

RangeReading::Result RangeReading::read_from(ByteSource& remote) {
    const auto tell = [this](uint64_t bytes) { bytes_read_ = bytes; };
    if (depth_ == Depth::prefix) {
        MeteredSource source(remote, tell, budget_);
        Contents contents = read_to_depth(source, link_, depth_);
        return {remote.size(), std::move(contents), source.spent()};
    }
    if (remote.size() > budget_) throw OverBudget();
    bytes_to_read_ = remote.size();
    MeteredSource metered(remote, tell);
    HashedSource source(metered);
    Contents contents = read_to_depth(source, link_, depth_);
    contents.sha256 = source.finish();
    return {remote.size(), std::move(contents), remote.size()};
}

}  // namespace wg
