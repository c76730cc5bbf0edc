#include "http/client.hpp"

#include <list>
#include <set>

#include "base/quoting.hpp"
#include "base/secrets.hpp"
#include "base/url.hpp"
#include "binary/inflate.hpp"
#include "http/line.hpp"
#include "http/transfer.hpp"
#include "os/background_work.hpp"
#include "os/process.hpp"
#include "os/terminal.hpp"

namespace wg {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

constexpr int most_redirects = 30;
/// As many as uv makes.
constexpr size_t most_transfers = 50;
/// Each holds a whole page in memory, three times over.
constexpr size_t most_readers = 2;
constexpr auto longest_retry_after = 60s;
/// For an optional server. The rest of 3 s is for the program's start and its answer.
constexpr auto time_to_connect = 2500ms;
constexpr auto time_to_connect_again = 500ms;
/// A longer pause between two turns of the loop is this program's doing, and is not held against a server.
constexpr auto longest_turn = 100ms;
/// A download that gained this much before it was cut starts its retries anew.
constexpr uint64_t least_headway = 16 << 10;

constexpr auto time_before_progress = 500ms;

/// `Retry-After` is a number of seconds or a date (RFC 9110, 10.2.3). A date is read by the server's own clock.
std::chrono::seconds retry_after(const HttpResponse& response) {
    const std::string text = response.header("retry-after");
    if (const auto seconds = parse_number(text)) return std::chrono::seconds(std::min<uint64_t>(*seconds, INT32_MAX));
    const time_t then = curl().getdate(text.c_str(), nullptr);
    const time_t now = curl().getdate(response.header("date").c_str(), nullptr);
    return std::chrono::seconds(std::clamp<int64_t>(then - (now < 0 ? seconds_now() : now), 0, INT32_MAX));
}

/// How many times a failure of this kind is worth retrying.
int retries_for(CURLcode result, const HttpResponse& response, int configured) {
    switch (result) {
        case CURLE_OK:
            return has(std::array{408L, 429L, 500L, 502L, 503L, 504L, 520L, 527L}, response.status) ? configured : 0;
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

/// Decompresses a response's body and hands it to the request's `parse`. It may run on any thread.
void digest_body(const HttpRequest& request, HttpResponse& response) {
    if (!response.is(200)) return;
    const std::string encoding = lower(response.header("content-encoding"));
    try {
        if (request.compressed && is_one_of(encoding, {"gzip", "x-gzip"})) {
            response.body = gunzip(response.body, request.limit);
        } else if (request.compressed && is_one_of(encoding, {"br", "compress", "deflate", "zstd"})) {
            // Any other word is a mistake such as `UTF-8`, and pip reads the body as it is.
            throw bad_input(fmt::format("it is encoded as {}, which was not asked for", quote(encoding)));
        }
    } catch (const Error& error) {
        response.failure = error.what();
        return;
    }
    if (request.parse) request.parse(response);
}

/// Whether `digest_body` would keep other responses waiting for long.
bool is_long_to_digest(const HttpRequest& request, const HttpResponse& response) {
    // About a millisecond of work. A page shrinks to a sixth.
    const size_t least_bytes = response.header("content-encoding").empty() ? 200'000 : 32'000;
    return request.parse && response.body.size() >= least_bytes;
}

}  // namespace

class HttpClient::Loop {
public:
    explicit Loop(HttpClient& client) : client_(client) {}
    Loop(const Loop&) = delete;
    Loop& operator=(const Loop&) = delete;
    ~Loop() {  // NOLINT(bugprone-exception-escape): with a handle, libcurl is loaded.
        active_.clear();
        arrived_.clear();
        if (multi_ != nullptr) curl().multi_cleanup(multi_);
    }

    void add(HttpRequest request, std::function<void(HttpResponse)> then) {
        if (jobs_made_ == 0) first_request_ = Clock::now();
        Job& job = waiting_.emplace_back();
        job.number = jobs_made_++;
        job.request = std::move(request);
        job.then = std::move(then);
    }

    void open() {
        if (multi_ != nullptr) return;
        multi_ = curl().multi_init();
        curl().multi_setopt(multi_, CURLMOPT_MAXCONNECTS, static_cast<long>(2 * most_transfers));
    }

    void wake() { curl().multi_wakeup(multi_); }

    void cancel(const void* owner) {
        for (Jobs* jobs : {&waiting_, &active_, &arrived_})
            jobs->remove_if([&](const Job& job) { return job.request.owner == owner; });
    }

    /// Does what can be done at once; if that is nothing, waits for the network.
    void step() {
        if (collect_lines()) return;
        if (waiting_.empty() && active_.empty() && arrived_.empty() && client_.lines_.empty())
            throw std::logic_error("waiting for a request that was never made");
        if (client_.options_.offline) {
            deliver(waiting_, waiting_.begin(),
                    {.failure = "it is not in the cache, and --offline is set", .unreachable = true});
            return;
        }
        start_due_jobs();
        int running = 0;
        curl().multi_perform(multi_, &running);
        watch_connections();
        if (finish_reading() || finish_one() || give_up_on_silence()) return;
        int events = 0;
        curl().multi_poll(multi_, nullptr, 0, 1, &events);
        if (events > 0 || finish_reading() || collect_lines()) return;
        if (client_.when_idle_) client_.when_idle_();
        curl().multi_poll(multi_, nullptr, 0, active_.empty() ? 10 : 50, nullptr);
    }

    /// Names the oldest request, and counts all that has been received.
    void show_progress(std::optional<Progress>& line) const {
        if (active_.empty() || Clock::now() - first_request_ < time_before_progress) return;
        if (!line) line.emplace("");
        if (!line->is_due()) return;
        uint64_t received = received_;
        for (const Job& job : active_) received += job.transfer->received();
        const Views parts = words(url_path(active_.front().request.url), "/");
        line->update_if_alone(fmt::format("reading {}", parts.empty() ? "the index" : parts.back()), received);
    }

private:
    struct Server {
        bool connected = false;
        /// For a connection, by all requests together.
        Clock::duration waited{};
    };

    struct Job {
        HttpRequest request;
        std::function<void(HttpResponse)> then;
        std::optional<Transfer> transfer;
        HttpResponse response;
        /// After the request and the response, since destroying it waits for the thread that has them.
        std::optional<BackgroundWork<void>> reading;
        Clock::time_point due;
        Server* server = nullptr;
        std::string login;
        size_t number = 0;
        int failures = 0;
        int redirects = 0;
    };
    using Jobs = std::list<Job>;

    bool collect_lines() { return std::ranges::count_if(client_.lines_, &HttpLine::collect) > 0; }

    void start_due_jobs() {
        open();
        const Clock::time_point now = Clock::now();
        for (auto next = waiting_.begin(); next != waiting_.end() && active_.size() < most_transfers;) {
            const auto job = next++;
            if (job->due > now) continue;
            job->server = &servers_[url_origin(job->request.url)];
            job->login = client_.logins_.for_url(job->request.url);
            job->transfer.emplace(multi_, job->request, client_.options_, job->login);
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
        const std::string next = client_.logins_.take(resolve_url(job->request.url, response.header("location")));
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

    /// Whether the job goes on, because it was refused and that may not be the last word.
    bool ask_again(Jobs::iterator job, const HttpResponse& response) {
        const bool again = (response.is(401) && client_.logins_.replace(job->request.url, job->login)) ||
                           (response.is(403) && std::exchange(job->request.doubts_403, false));
        if (again) requeue(job, {});
        return again;
    }

    bool retry(Jobs::iterator job, CURLcode result, const HttpResponse& response) {
        int allowed = retries_for(result, response, client_.options_.retries);
        if (job->request.impatient) allowed = response.unreachable || response.timed_out ? 0 : std::min(allowed, 3);
        const std::chrono::seconds asked = retry_after(response);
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
        const auto job = std::ranges::find(active_, message->easy_handle,
                                           [](const Job& active) { return active.transfer->handle(); });
        Transfer& transfer = *job->transfer;
        Server& server = *job->server;
        server.connected = server.connected || transfer.has_connected();
        received_ += transfer.received();
        HttpResponse response = transfer.finish(result);
        response.unreachable = !server.connected;
        job->request.resume_at += transfer.fed();
        if (transfer.fed() >= least_headway && !response.timed_out) job->failures = 0;
        if (result == CURLE_OK && (redirect(job, response) || ask_again(job, response))) return true;
        if (!retry(job, result, response)) read_body(job, std::move(response));
        return true;
    }

    void read_body(Jobs::iterator job, HttpResponse response) {
        job->transfer.reset();
        job->response = std::move(response);
        if (is_long_to_digest(job->request, job->response)) {
            // What was asked for first is needed first.
            const auto goes_later = [&](const Job& other) { return !other.reading && other.number > job->number; };
            arrived_.splice(std::ranges::find_if(arrived_, goes_later), active_, job);
        } else {
            deliver_reading(active_, job);
        }
    }

    static void deliver_reading(Jobs& jobs, Jobs::iterator job) {
        // Taken out first, so that it is gone if parsing throws.
        Jobs own;
        own.splice(own.end(), jobs, job);
        job->reading ? job->reading->finish() : digest_body(job->request, job->response);
        deliver(own, job, std::move(job->response));
    }

    /// Keeps the readers busy, and delivers one response that has been read.
    bool finish_reading() {
        size_t running = 0;
        for (Job& job : arrived_) {
            if (!job.reading && running < most_readers)
                job.reading.emplace([&job] { digest_body(job.request, job.response); }, [this] { wake(); });
            running += job.reading && job.reading->is_running() ? 1 : 0;
        }
        const auto job =
            std::ranges::find_if(arrived_, [](const Job& one) { return one.reading && !one.reading->is_running(); });
        if (job == arrived_.end()) return false;
        deliver_reading(arrived_, job);
        return true;
    }

    /// Notes which servers have connected, and for how long each of the others has been waited for.
    void watch_connections() {
        const Clock::time_point now = Clock::now();
        const Clock::duration turn = std::min<Clock::duration>(now - std::exchange(last_turn_, now), longest_turn);
        std::set<Server*> silent;
        for (Job& job : active_) {
            Server& server = *job.server;
            server.connected = server.connected || job.transfer->has_connected();
            if (!server.connected && silent.insert(&server).second) server.waited += turn;
        }
    }

    bool give_up_on_silence() {
        const auto job = std::ranges::find_if(active_, [](const Job& active) {
            return active.request.impatient && !active.server->connected &&
                   active.server->waited >= (active.request.was_unreachable ? time_to_connect_again : time_to_connect);
        });
        if (job == active_.end()) return false;
        deliver(active_, job, {.failure = "it does not answer", .timed_out = true, .unreachable = true});
        return true;
    }

    HttpClient& client_;
    CURLM* multi_ = nullptr;
    Jobs waiting_;
    /// Each of these has its transfer.
    Jobs active_;
    /// Those whose large bodies are being read, and then those that wait for a reader.
    Jobs arrived_;
    size_t jobs_made_ = 0;
    Clock::time_point first_request_;
    /// By the transfers that have ended.
    uint64_t received_ = 0;
    /// By origin.
    std::map<std::string, Server> servers_;
    Clock::time_point last_turn_ = Clock::now();
};

HttpClient::HttpClient(NetworkOptions options) : options_(std::move(options)), loop_(std::make_unique<Loop>(*this)) {}

HttpClient::~HttpClient() = default;

bool HttpClient::ignores(const std::string& url, const HttpResponse& response) const {
    return std::ranges::any_of(ignored_statuses_, [&](const auto& entry) {
        return url.starts_with(entry.first) && has(entry.second, std::to_string(response.status));
    });
}

std::string HttpClient::take_login(std::string_view url) {
    keep_query_secret(url);
    if (url_login(url).find_first_of("/?#") != std::string_view::npos) {
        throw bad_input(fmt::format("the login for {} is not valid in a URL", without_login(url)),
                        "In a password, write / as %2F, ? as %3F and # as %23.");
    }
    std::string bare = logins_.take(url);
    logins_.add_service(bare);
    return bare;
}

void HttpClient::start(HttpRequest request, std::function<void(HttpResponse)> then) {
    request.url = logins_.take(request.url);
    loop_->add(std::move(request), std::move(then));
}

void HttpClient::wait_until(const std::function<bool()>& done) {
    std::optional<Progress> line;
    while (!done()) {
        loop_->show_progress(line);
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

void HttpClient::attach(HttpLine& line) {
    loop_->open();
    lines_.push_back(&line);
}

void HttpClient::detach(HttpLine& line) {
    std::erase(lines_, &line);
    cancel(&line);
}

void HttpClient::wake() {
    loop_->wake();
}

void HttpClient::cancel(const void* owner) {
    loop_->cancel(owner);
}

}  // namespace wg
