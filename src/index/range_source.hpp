#pragma once

#include <deque>

#include "http/line.hpp"

namespace wg {

/// A remote file that is fetched by HTTP ranges as it is read. A mirror that lacks a file passes each range on, at
/// about 80 ms apiece whatever its size, so what the reader announces is fetched ahead and side by side.
class RangeSource : public ByteSource {
public:
    /// Null if the server takes no ranges.
    static std::unique_ptr<RangeSource> open(std::shared_ptr<HttpLine> line, const std::string& url);

    RangeSource(std::shared_ptr<HttpLine> line, std::string url, uint64_t size)
        : line_(std::move(line)), url_(std::move(url)), size_(size) {}

    [[nodiscard]] uint64_t size() const override { return size_; }
    void will_read(uint64_t offset, uint64_t length) override { expected_ = {offset, length}; }
    /// From then on, what lies before a read is dropped.
    void will_read_all(const std::vector<ByteRange>& ranges) override;
    void may_read(uint64_t offset, uint64_t length) override { request_gaps({offset, length}); }

private:
    struct Part {
        uint64_t length = 0;
        /// Valid until it has been waited for.
        HttpLine::Answer answer;
        std::string bytes;
    };
    /// By offset. No two overlap.
    using Parts = std::map<uint64_t, Part>;

    std::string read_inside(uint64_t offset, uint64_t length) override;
    Parts::iterator part_at(uint64_t offset);
    void request_gaps(ByteRange range);
    void follow_plan(uint64_t offset);
    void receive(uint64_t offset, Part& part);

    std::shared_ptr<HttpLine> line_;
    std::string url_;
    uint64_t size_;
    ByteRange expected_;
    /// What was announced and has not been asked for yet, in order.
    std::optional<std::deque<ByteRange>> plan_;
    Parts parts_;
};

}  // namespace wg
