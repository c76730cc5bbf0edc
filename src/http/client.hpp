#pragma once

#include <memory>
#include <set>

#include "http/logins.hpp"
#include "http/message.hpp"

namespace wg {

class HttpLine;

/// Runs many requests at once on reused connections, following redirects and retrying.
class HttpClient {
public:
    explicit HttpClient(NetworkOptions options);
    ~HttpClient();
    HttpClient(const HttpClient&) = delete;
    HttpClient& operator=(const HttpClient&) = delete;

    /// Keeps the URL's login for later requests to its server, and returns the URL without it.
    std::string take_login(std::string_view url);

    void trust(const Strings& hosts) { append(options_.trusted_hosts, hosts); }

    /// Under that URL, these statuses say only that a page is missing.
    void ignore_statuses(const std::string& url, const Strings& statuses) { ignored_statuses_[url] = statuses; }
    [[nodiscard]] bool ignores(const std::string& url, const HttpResponse& response) const;

    /// Only queues. `then` runs inside a later `wait_until`, and must not wait itself.
    void start(HttpRequest request, std::function<void(HttpResponse)> then);
    void wait_until(const std::function<bool()>& done);
    HttpResponse fetch(HttpRequest request);
    /// Drops the requests of an owner that is going away. Their callbacks never run.
    void cancel(const void* owner);

    /// `work` runs each time before `wait_until` blocks.
    void before_waiting(std::function<void()> work) { before_waiting_ = std::move(work); }
    /// `work` runs when every request is out and no answer is in.
    void when_idle(std::function<void()> work) { when_idle_ = std::move(work); }

    [[nodiscard]] const NetworkOptions& options() const { return options_; }

    /// The URLs of the index pages that have been checked with their servers in this run, which is enough.
    std::set<std::string> checked_pages;

private:
    class Loop;

    friend HttpLine;
    void attach(HttpLine& line);
    void detach(HttpLine& line);
    /// The only call that any thread may make.
    void wake();

    NetworkOptions options_;
    Logins logins_{options_};
    std::map<std::string, Strings> ignored_statuses_;
    std::function<void()> before_waiting_;
    std::function<void()> when_idle_;
    std::vector<HttpLine*> lines_;
    std::unique_ptr<Loop> loop_;
};

}  // namespace wg
