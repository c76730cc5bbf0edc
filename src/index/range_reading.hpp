#pragma once

#include <atomic>

#include "contents/readers.hpp"
#include "http/line.hpp"
#include "os/background_work.hpp"
#include "packaging/link.hpp"

namespace wg {

/// The outline and the libraries, with the hash that the index gives.
Contents read_to_depth(ByteSource& wheel, const Link& link, Depth depth);

/// Reads a remote wheel by ranges on a thread of its own, so that wheels are fetched and unpacked side by side. That
/// thread touches nothing else. Destroying this gives the reading up.
class RangeReading {
public:
    struct Result {
        /// None if the server takes no ranges.
        std::optional<uint64_t> size;
        /// None if the budget does not reach. Those of a whole wheel have the hash of the bytes that came.
        std::optional<Contents> contents;
        uint64_t cost = 0;
    };

    RangeReading(HttpClient& http, Link link, Depth depth, uint64_t budget);
    ~RangeReading();
    RangeReading(const RangeReading&) = delete;
    RangeReading& operator=(const RangeReading&) = delete;

    /// Whether `finish` would wait for the thread.
    [[nodiscard]] bool is_running() const { return work_.is_running(); }
    [[nodiscard]] uint64_t bytes_read() const { return bytes_read_; }
    /// 0 if that is not known.
    [[nodiscard]] uint64_t bytes_to_read() const { return bytes_to_read_; }
    /// Once it is no longer running. Throws what the reading threw.
    Result finish() { return work_.finish(); }

private:
    Result read();
    Result read_from(ByteSource& remote);

    std::shared_ptr<HttpLine> line_;
    Link link_;
    Depth depth_;
    uint64_t budget_;
    std::atomic<uint64_t> bytes_read_ = 0;
    std::atomic<uint64_t> bytes_to_read_ = 0;
    /// Last, since destroying it waits for the thread.
    BackgroundWork<Result> work_;
};

}  // namespace wg
