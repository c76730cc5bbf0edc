#pragma once

#include <memory>

#include "http/client.hpp"
#include "packaging/listing.hpp"

namespace wg {

/// Fewer bytes than this are not worth a request of their own.
constexpr uint64_t least_range = 32 << 10;

/// In order, and with one made of those that lie no further apart than `distance`.
std::vector<ByteRange> joined_ranges(std::vector<ByteRange> ranges, uint64_t distance);
bool rejects_ranges(const HttpResponse& response);

/// The parts of a remote archive that have been fetched by HTTP range. Reading any other part throws `Gaps`.
class RemoteFile : public ByteSource {
public:
    struct Gaps {
        std::vector<ByteRange> ranges;
    };
    enum class Outcome { done, needs_whole_file };
    using Then = std::function<void(Outcome, std::optional<Error>)>;

    /// Runs `read` again and again, fetching what it lacked each time, until it gets through. Does not wait.
    static void read_by_ranges(HttpClient& http, const Link& link, std::function<void(ByteSource&)> read, Then then,
                               const void* owner = nullptr);

    RemoteFile(HttpClient& http, const Link& link, std::function<void(ByteSource&)> read, Then then);

    [[nodiscard]] uint64_t size() const override { return size_; }
    void will_read(uint64_t offset, uint64_t length) override { expected_ = {offset, length}; }
    void will_read_all(const std::vector<ByteRange>& ranges) override;

private:
    std::string read_inside(uint64_t offset, uint64_t length) override;
    /// Null if no part holds all of it.
    [[nodiscard]] const std::pair<const uint64_t, std::string>* part_with(ByteRange range) const;
    void finish(Outcome outcome, std::optional<Error> error = std::nullopt);
    static void request(const std::shared_ptr<RemoteFile>& file, const std::string& range, uint64_t length);
    static void receive(const std::shared_ptr<RemoteFile>& file, HttpResponse response, bool suffix);
    static void advance(const std::shared_ptr<RemoteFile>& file);

    HttpClient& http_;
    std::string url_;
    uint64_t size_;
    std::function<void(ByteSource&)> read_;
    Then then_;
    std::map<uint64_t, std::string> parts_;
    ByteRange expected_;
    int rounds_ = 0;
    size_t unanswered_ = 0;
    const void* owner_ = nullptr;
};

}  // namespace wg
