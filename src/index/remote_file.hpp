#pragma once

#include "binary/byte_source.hpp"
#include "http/client.hpp"
#include "index/pending.hpp"
#include "packaging/listing.hpp"

namespace wg {

/// Fewer bytes than this are not worth a request of their own.
constexpr uint64_t least_range = 32 << 10;

/// In order, and with one made of those that lie no further apart than `distance`.
std::vector<ByteRange> joined_ranges(std::vector<ByteRange> ranges, uint64_t distance);
bool rejects_ranges(const HttpResponse& response);

/// A damaged file on a server is not the user's fault.
template <class Work>
auto on_server(const std::string& url, Work work) try {
    return work();
} catch (const Error& error) {
    throw error.at(url).as(Fault::environment);
}

/// What is read from a remote archive, by ranges where its server allows that.
struct RangedAnswer : Pending {
    /// Ranges cannot give it. It is then left unsettled, for whoever needs it enough to fetch the whole file.
    bool needs_whole_file = false;

    void wait(HttpClient& http) const {
        http.wait_until([&] { return ready() || needs_whole_file; });
    }
};

/// Runs `read` again and again, fetching what it lacked each time, until it gets through. Does not wait.
void read_by_ranges(HttpClient& http, const Link& link, std::function<void(ByteSource&)> read, RangedAnswer& answer,
                    const void* owner = nullptr);

}  // namespace wg
