#include "http/line.hpp"

namespace wg {

HttpLine::HttpLine(HttpClient& http) : http_(http) {
    http_.attach(*this);
}

HttpLine::~HttpLine() {
    close();
}

HttpLine::Answer HttpLine::start(HttpRequest request) {
    std::promise<HttpResponse> promise;
    Answer answer = promise.get_future();
    if (const std::scoped_lock lock(mutex_); !is_closed_) outbox_.emplace_back(std::move(request), std::move(promise));
    wake();
    return answer;
}

HttpResponse HttpLine::wait_for(Answer answer) {
    if (std::this_thread::get_id() == home_)
        http_.wait_until([&] { return answer.wait_for(std::chrono::seconds(0)) == std::future_status::ready; });
    return answer.get();
}

void HttpLine::wake() {
    const std::scoped_lock lock(mutex_);
    has_news_ = true;
    if (!is_closed_) http_.wake();
}

void HttpLine::close() {
    const std::scoped_lock lock(mutex_);
    is_closed_ = true;
    outbox_.clear();
    http_.detach(*this);
}

bool HttpLine::collect() {
    const std::scoped_lock lock(mutex_);
    for (auto& [request, promise] : std::exchange(outbox_, {})) {
        request.owner = this;
        http_.start(std::move(request), [kept = std::make_shared<std::promise<HttpResponse>>(std::move(promise))](
                                            HttpResponse response) { kept->set_value(std::move(response)); });
    }
    return std::exchange(has_news_, false);
}

}  // namespace wg
