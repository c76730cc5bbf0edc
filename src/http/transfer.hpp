#pragma once

#include <exception>
#include <memory>

#include "http/curl.hpp"
#include "http/message.hpp"

namespace wg {

/// One exchange with one server: no redirects and no retries.
class Transfer {
public:
    /// `login` is `name:password`, percent-encoded, or empty. The request must outlive the transfer.
    Transfer(CURLM* multi, const HttpRequest& request, const NetworkOptions& options, const std::string& login);
    ~Transfer();
    Transfer(const Transfer&) = delete;
    Transfer& operator=(const Transfer&) = delete;

    [[nodiscard]] CURL* handle() const { return handle_; }
    [[nodiscard]] bool has_answered() const { return response_.status != 0; }
    [[nodiscard]] bool has_fed_sink() const { return fed_sink_; }
    /// Rethrows what the request's sink threw.
    HttpResponse finish(CURLcode result);

private:
    template <class Value>
    void set(CURLoption option, Value value) {
        curl().easy_setopt(handle_, option, value);
    }
    void set_security(const NetworkOptions& options, const std::string& login);
    bool take_header(std::string_view line);
    bool take_body(std::string_view piece);

    CURLM* multi_;
    CURL* handle_;
    curl_slist* headers_ = nullptr;
    const HttpRequest& request_;
    HttpResponse response_;
    uint64_t length_ = 0;
    uint64_t received_ = 0;
    bool fed_sink_ = false;
    std::exception_ptr thrown_;
    std::array<char, CURL_ERROR_SIZE> message_{};
};

}  // namespace wg
