#include "http/client.hpp"

#include <list>
#include <set>
#include <thread>

#include "base/url.hpp"
#include "http/transfer.hpp"
#include "os/terminal.hpp"

namespace wg {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

constexpr int most_redirects = 30;
/// As many as uv makes.
constexpr size_t most_transfers = 50;
constexpr auto longest_retry_after = 60s;
/// An optional server that is silent this long gets a trivial request too, which tells a slow page from a dead server.
constexpr auto time_before_ping = 1s;
constexpr auto time_to_show_life = 2500ms;

/// How many times a failure of this kind is worth retrying.
int retries_for(CURLcode result, const HttpResponse& response, int configured) {
    switch (result) {
        case CURLE_OK:
            return has(std::array{429L, 500L, 502L, 503L, 504L, 520L, 527L}, response.status) ? configured : 0;
        case CURLE_COULDNT_RESOLVE_HOST:
        case CURLE_COULDNT_RESOLVE_PROXY:
        case CURLE_COULDNT_CONNECT: return std::min(configured, 2);
        case CURLE_OPERATION_TIMEDOUT: return std::min(configured, 1);
        case CURLE_GOT_NOTHING:
        case CURLE_HTTP2:
        case CURLE_HTTP2_STREAM:
        case CURLE_PARTIAL_FILE:
        case CURLE_RECV_ERROR:
        case CURLE_SEND_ERROR:
        case CURLE_SSL_CONNECT_ERROR: return configured;
        default: return 0;
    }
}

}  // namespace

class HttpClient::Loop {
public:
    explicit Loop(HttpClient& client) : client_(client) {}
    Loop(const Loop&) = delete;
    Loop& operator=(const Loop&) = delete;
    ~Loop() {
        active_.clear();
        if (multi_ != nullptr) curl().multi_cleanup(multi_);
    }

    void add(HttpRequest request, std::function<void(HttpResponse)> then) {
        Job& job = waiting_.emplace_back();
        job.request = std::move(request);
        job.then = std::move(then);
    }

    /// Does what can be done at once; if that is nothing, waits for the network.
    void step() {
        if (waiting_.empty() && active_.empty()) throw std::logic_error("waiting for a request that was never made");
        if (client_.options_.offline) {
            HttpResponse response;
            response.failure = "it is not in the cache, and --offline is set";
            deliver(waiting_, waiting_.begin(), std::move(response));
            return;
        }
        start_due_jobs();
        int running = 0;
        curl().multi_perform(multi_, &running);
        if (finish_one() || give_up_on_silence()) return;
        if (active_.empty()) std::this_thread::sleep_for(10ms);
        int events = 0;
        curl().multi_wait(multi_, nullptr, 0, 1, &events);
        if (events > 0) return;
        if (client_.when_idle_) client_.when_idle_();
        curl().multi_wait(multi_, nullptr, 0, 50, nullptr);
    }

private:
    struct Job {
        HttpRequest request;
        std::function<void(HttpResponse)> then;
        std::optional<Transfer> transfer;
        Clock::time_point due;
        Clock::time_point first_started;
        int failures = 0;
        int redirects = 0;
        bool pinged = false;
    };
    using Jobs = std::list<Job>;

    /// That of the longest URL on the same server that shares most of the path. A login never leaves its server.
    [[nodiscard]] std::string login_for(const std::string& url) const {
        const std::string origin = url_origin(url);
        std::pair<std::ptrdiff_t, std::string> best(-1, "");
        for (const auto& [known, login] : client_.logins_) {
            const std::string its = url_origin(known);
            if (its != origin && replace_all(its, "http://", "https://") != origin) continue;
            const std::ptrdiff_t shared = std::ranges::mismatch(known, url).in1 - known.begin();
            if (shared > best.first) best = {shared, login};
        }
        return best.second;
    }

    void start_due_jobs() {
        if (multi_ == nullptr) {
            multi_ = curl().multi_init();

            curl().multi_setopt(multi_, CURLMOPT_MAXCONNECTS, static_cast<long>(2 * most_transfers));
        }
        const Clock::time_point now = Clock::now();
        for (auto next = waiting_.begin(); next != waiting_.end() && active_.size() < most_transfers;) {
            const auto job = next++;
            if (job->due > now) continue;
            if (job->first_started == Clock::time_point()) job->first_started = now;
            job->transfer.emplace(multi_, job->request, client_.options_, login_for(job->request.url));
            active_.splice(active_.end(), waiting_, job);
        }
    }

    static void deliver(Jobs& jobs, Jobs::iterator job, HttpResponse response) {
        const auto then = std::move(job->then);
        jobs.erase(job);
        then(std::move(response));
    }

    void requeue(Jobs::iterator job, Clock::duration delay) {
        job->transfer.reset();
        job->due = Clock::now() + delay;
        waiting_.splice(waiting_.begin(), active_, job);
    }

    /// Whether the job goes on, at another address.
    bool redirect(Jobs::iterator job, HttpResponse& response) {
        if (response.status / 100 != 3 || response.status == 304 || response.header("location").empty()) return false;
        const std::string next = client_.take_login(resolve_url(job->request.url, response.header("location")));
        if (++job->redirects > most_redirects) {
            response.failure = "the server redirects in a loop";
        } else if (!is_one_of(url_scheme(next), {"http", "https"})) {
            response.failure = "the server redirects to " + next;
        } else {
            job->request.url = next;
            requeue(job, {});
        }
        return response.failure.empty();
    }

    bool retry(Jobs::iterator job, CURLcode result, const HttpResponse& response) {
        int allowed = retries_for(result, response, client_.options_.retries);
        if (job->request.impatient)
            allowed = std::min(
                allowed, response.status == 0 && result != CURLE_RECV_ERROR && result != CURLE_GOT_NOTHING ? 0 : 3);
        const auto asked = std::chrono::seconds(
            std::min<uint64_t>(parse_number(response.header("retry-after")).value_or(0), INT32_MAX));
        if (job->failures >= allowed || asked > longest_retry_after) return false;
        requeue(job, std::max<Clock::duration>(asked, 125ms * (1 << std::min(job->failures++, 7))));
        return true;
    }

    /// One at a time, so that the requests which an answer leads to go out before the next answer is parsed.
    bool finish_one() {
        int left = 0;
        const CURLMsg* message = curl().multi_info_read(multi_, &left);
        if (message == nullptr) return false;
        const CURLcode result = message->data.result;
        const auto job = std::ranges::find(active_, message->easy_handle, [](const Job& active) {
            return active.transfer ? active.transfer->handle() : nullptr;
        });
        Transfer* transfer = job->transfer ? &*job->transfer : nullptr;
        if (transfer == nullptr) return true;
        if (transfer->has_answered()) alive_.insert(url_origin(job->request.url));
        const bool repeatable = !transfer->has_fed_sink();
        HttpResponse response = transfer->finish(result);
        if (result == CURLE_OK && redirect(job, response)) return true;
        if (!repeatable || !retry(job, result, response)) deliver(active_, job, std::move(response));
        return true;
    }

    bool give_up_on_silence() {
        for (auto job = active_.begin(); job != active_.end(); ++job) {
            if (!job->request.impatient || !job->transfer || job->transfer->has_answered()) continue;
            const std::string origin = url_origin(job->request.url);
            const Clock::duration silence = Clock::now() - job->first_started;
            if (alive_.contains(origin) || silence < time_before_ping) continue;
            if (!std::exchange(job->pinged, true))
                add({.url = origin + "/robots.txt", .limit = 0}, [](const HttpResponse&) {});
            if (silence < time_to_show_life) continue;
            HttpResponse response;
            response.failure = "it does not answer";
            response.timed_out = true;
            deliver(active_, job, std::move(response));
            return true;
        }
        return false;
    }

    HttpClient& client_;
    CURLM* multi_ = nullptr;
    Jobs waiting_;
    Jobs active_;
    std::set<std::string> alive_;
};

HttpClient::HttpClient(NetworkOptions options) : options_(std::move(options)), loop_(std::make_unique<Loop>(*this)) {}

HttpClient::~HttpClient() = default;

std::string HttpClient::take_login(std::string_view url) {
    std::string bare = without_login(url);
    if (!url_login(url).empty()) logins_[bare] = url_login(url);
    return bare;
}

void HttpClient::start(HttpRequest request, std::function<void(HttpResponse)> then) {
    request.url = take_login(request.url);
    loop_->add(std::move(request), std::move(then));
}

void HttpClient::wait_until(const std::function<bool()>& done) {
    while (!done()) {
        if (before_waiting_ && !options_.offline) before_waiting_();
        if (!done()) loop_->step();
    }
}

HttpResponse HttpClient::fetch(HttpRequest request) {
    // Shared, since an exception may leave the request in flight.
    const auto answer = std::make_shared<std::optional<HttpResponse>>();
    start(std::move(request), [answer](HttpResponse response) { *answer = std::move(response); });
    wait_until([&] { return answer->has_value(); });
    return std::move(*answer).value_or(HttpResponse());
}

void HttpClient::download(const std::string& url, const std::function<void(std::string_view)>& sink) {
    Progress progress(url_filename(url));
    uint64_t done = 0;
    const HttpResponse response = fetch({.url = url, .sink = [&](std::string_view piece, uint64_t total) {
                                             sink(piece);
                                             progress.update(done += piece.size(), total);
                                         }});
    if (!response.is(200)) throw response.error(without_login(url));
}

}  // namespace wg
