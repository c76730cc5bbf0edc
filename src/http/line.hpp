#pragma once

#include <future>
#include <mutex>

#include "http/client.hpp"

namespace wg {

/// Lets one thread, which may be another than the client's, keep several requests out. They move only while the
/// client's own thread waits, for whatever. That thread makes, closes and destroys the line.
class HttpLine {
public:
    using Answer = std::future<HttpResponse>;

    explicit HttpLine(HttpClient& http);
    ~HttpLine();
    HttpLine(const HttpLine&) = delete;
    HttpLine& operator=(const HttpLine&) = delete;

    Answer start(HttpRequest request);
    /// Throws `std::future_error` once the line is closed.
    HttpResponse wait_for(Answer answer);
    /// Has the client's thread look again at what it waits for.
    void wake();

    /// Drops the requests that are out, and all later ones.
    void close();
    /// Hands the new requests to the client. Returns whether anything has happened since the last time.
    bool collect();

private:
    HttpClient& http_;
    std::thread::id home_ = std::this_thread::get_id();
    std::mutex mutex_;
    std::vector<std::pair<HttpRequest, std::promise<HttpResponse>>> outbox_;
    bool has_news_ = false;
    bool is_closed_ = false;
};

}  // namespace wg
