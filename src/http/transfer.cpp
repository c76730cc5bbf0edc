#include "http/transfer.hpp"

#include <dlfcn.h>
#include <netinet/in.h>
#include <sys/stat.h>

#include "base/url.hpp"
#include "config.hpp"
#include "os/files.hpp"

namespace wg {
namespace {

Curl load() {
    Curl functions;
#if WG_LINK_CURL
#define WG_BIND(name) functions.name = &curl_##name;
#else
    void* library = ::dlopen("libcurl.so.4", RTLD_LAZY);
    if (library == nullptr) throw environment_error(std::string("cannot load libcurl: ") + ::dlerror());
    const auto find = [library](const char* name) {
        void* symbol = ::dlsym(library, name);
        if (symbol == nullptr) throw environment_error(std::string("libcurl has no ") + name);
        return symbol;
    };
#define WG_BIND(name) functions.name = reinterpret_cast<decltype(functions.name)>(find("curl_" #name));
#endif
    WG_CURL_FUNCTIONS(WG_BIND)
    if (functions.global_init(CURL_GLOBAL_DEFAULT) != CURLE_OK) throw environment_error("libcurl failed to start");
    return functions;
}

/// A server that sends less than this each second, for as long as the time-out, has stalled.
constexpr long slowest_bytes_per_second = 200;

/// A built-in libcurl knows no distribution's layout. And given one file, any libcurl reads it only once.
const std::string& system_certificates() {
    static const std::string found = [] {
        for (const char* path : {"/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt",
                                 "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem", "/etc/ssl/ca-bundle.pem",
                                 "/etc/ssl/cert.pem", "/etc/ssl/certs"}) {
            if (exists(path)) return path;
        }
        return "";
    }();
    return found;
}

uint64_t socket_inode(int socket) {
    struct stat status{};
    return ::fstat(socket, &status) == 0 ? status.st_ino : 0;
}

/// 0 until the socket is connected.
uint64_t peer_port(int socket) {
    sockaddr_in6 peer{};  // IPv4's port lies in the same place.
    socklen_t size = sizeof peer;
    return ::getpeername(socket, reinterpret_cast<sockaddr*>(&peer), &size) == 0 ? ntohs(peer.sin6_port) : 0;
}

uint64_t server_port(const std::string& url) {
    return parse_number(after_last(url_origin(url), ':')).value_or(url_scheme(url) == "https" ? 443 : 80);
}

}  // namespace

const Curl& curl() {
    static const Curl functions = load();
    return functions;
}

Transfer::Transfer(CURLM* multi, const HttpRequest& request, const NetworkOptions& options, const std::string& login)
    : multi_(multi), handle_(curl().easy_init()), request_(request) {
    if (handle_ == nullptr) throw environment_error("libcurl has run out of memory");
    response_.url = request.url;
    set(CURLOPT_URL, encode_unsafe(request.url).c_str());
    set(CURLOPT_USERAGENT, "wheelguard/" WG_VERSION);
    set(CURLOPT_ERRORBUFFER, message_.data());
    set(CURLOPT_NOSIGNAL, 1L);
    set(CURLOPT_CONNECTTIMEOUT, static_cast<long>(options.timeout_seconds));
    set(CURLOPT_LOW_SPEED_TIME, static_cast<long>(options.timeout_seconds));
    set(CURLOPT_LOW_SPEED_LIMIT, slowest_bytes_per_second);
    set(CURLOPT_SUPPRESS_CONNECT_HEADERS, 1L);
#if LIBCURL_VERSION_NUM >= 0x075700
    // Else abandoning a transfer waits for its name look-up.
    set(CURLOPT_QUICK_EXIT, 1L);
#endif
    if (request.compressed) set(CURLOPT_ACCEPT_ENCODING, "gzip");
    set(CURLOPT_HTTP_CONTENT_DECODING, 0L);  // `digest_body` does that, away from this thread.
    if (!request.range.empty()) set(CURLOPT_RANGE, request.range.c_str());
    if (request.resume_at > 0) set(CURLOPT_RANGE, fmt::format("{}-", request.resume_at).c_str());
    for (const std::string& header : request.headers) headers_ = curl().slist_append(headers_, header.c_str());
    set(CURLOPT_HTTPHEADER, headers_);
    set_security(options, login);

    set(CURLOPT_SOCKOPTDATA, this);
    set(
        CURLOPT_SOCKOPTFUNCTION, +[](void* self, curl_socket_t socket, curlsocktype) {
            static_cast<Transfer*>(self)->sockets_.emplace_back(socket, socket_inode(socket));
            return CURL_SOCKOPT_OK;
        });
    set(CURLOPT_HEADERDATA, this);
    set(
        CURLOPT_HEADERFUNCTION, +[](char* data, size_t, size_t size, void* self) {
            return static_cast<Transfer*>(self)->take_header({data, size}) ? size : 0;
        });
    set(CURLOPT_WRITEDATA, this);
    set(
        CURLOPT_WRITEFUNCTION, +[](char* data, size_t, size_t size, void* self) {
            return static_cast<Transfer*>(self)->take_body({data, size}) ? size : 0;
        });
    curl().multi_add_handle(multi_, handle_);
}

Transfer::~Transfer() {  // NOLINT(bugprone-exception-escape): the constructor has loaded libcurl.
    curl().multi_remove_handle(multi_, handle_);
    curl().easy_cleanup(handle_);
    curl().slist_free_all(headers_);
}

void Transfer::set_security(const NetworkOptions& options, const std::string& login) {
    const bool secure = url_scheme(request_.url) == "https";
    if (!login.empty()) set(CURLOPT_USERNAME, percent_decode(before(login, ":")).c_str());
    if (contains(login, ":")) {
        set(CURLOPT_PASSWORD, percent_decode(after(login, ":")).c_str());
    } else if (!options.netrc.empty()) {
        set(CURLOPT_NETRC, static_cast<long>(CURL_NETRC_OPTIONAL));
        set(CURLOPT_NETRC_FILE, options.netrc.c_str());
    }
    if (!options.proxy.empty()) {
        set(CURLOPT_PROXY, options.proxy.c_str());
        set(CURLOPT_NOPROXY, "");
    } else if (!secure && !options.plain_http_proxy.empty()) {
        set(CURLOPT_PROXY, options.plain_http_proxy.c_str());
    }
    if (const std::string& trusted = options.cert.empty() ? system_certificates() : options.cert; !trusted.empty()) {
        const bool folder = is_directory(trusted);
        for (const CURLoption file : {CURLOPT_CAINFO, CURLOPT_PROXY_CAINFO})
            set(file, folder ? nullptr : trusted.c_str());
        for (const CURLoption path : {CURLOPT_CAPATH, CURLOPT_PROXY_CAPATH})
            set(path, folder ? trusted.c_str() : nullptr);
    }
    if (!secure) return;
    // Waits to see whether the first connection multiplexes, instead of opening one for each request.
    set(CURLOPT_PIPEWAIT, 1L);
    if (!options.client_cert.empty()) set(CURLOPT_SSLCERT, options.client_cert.c_str());
    if (options.trusts(request_.url)) {
        set(CURLOPT_SSL_VERIFYPEER, 0L);
        set(CURLOPT_SSL_VERIFYHOST, 0L);
    }
}

// libcurl tells of a connection only after the TLS handshake, which is where a busy server stalls.
bool Transfer::has_connected() {
    const auto reaches_server = [&](const std::pair<int, uint64_t>& socket) {
        return socket_inode(socket.first) == socket.second && peer_port(socket.first) == server_port(request_.url);
    };
    long sent = 0;
    curl().easy_getinfo(handle_, CURLINFO_REQUEST_SIZE, &sent);
    curl_off_t handshake = 0;
    curl().easy_getinfo(handle_, CURLINFO_APPCONNECT_TIME_T, &handshake);
    // What is sent for an HTTPS URL may be only the request for a tunnel.
    const bool is_open = url_scheme(request_.url) == "https" ? handshake > 0 : sent > 0;
    connected_ = connected_ || is_open || response_.status != 0 || std::ranges::any_of(sockets_, reaches_server);
    return connected_;
}

void Transfer::start_body() {
    length_ = parse_number(response_.header("content-length")).value_or(0);
    response_.too_large = response_.status / 100 == 2 && length_ > request_.limit;
    // HTTP/2 marks the end of each body.
    response_.unbounded = response_.unbounded && !response_.headers.contains("content-length") &&
                          !response_.headers.contains("transfer-encoding");
    if (response_.status != 206 || request_.resume_at == 0) return;
    offset_ = parse_number(before(after(response_.header("content-range"), "bytes "), "-")).value_or(UINT64_MAX);
    if (offset_ > request_.resume_at) response_.failure = "the server sent another part than was asked for";
}

bool Transfer::take_header(std::string_view line) {
    if (line.starts_with("HTTP/")) {
        response_.headers.clear();
        response_.unbounded = line.starts_with("HTTP/1");
        response_.status = static_cast<long>(parse_number(trim(before(after(line, " "), " "))).value_or(0));
    } else if (contains(line, ":")) {
        std::string& value = response_.headers[lower(before(line, ":"))];
        value.append(value.empty() ? "" : ", ").append(trim(after(line, ":")));
    } else {
        start_body();
    }
    return !response_.too_large && response_.failure.empty();
}

bool Transfer::take_body(std::string_view piece) try {
    constexpr uint64_t largest_error_page = 1 << 20;
    const bool success = response_.status / 100 == 2;
    received_ += piece.size();
    if (offset_ + std::max(received_, length_) > (success ? request_.limit : largest_error_page)) {
        response_.too_large = true;
        return false;
    }
    if (success && request_.sink) {
        // A server that ignores Range sends again what the sink has.
        const uint64_t end = offset_ + received_;
        const uint64_t fresh = std::min<uint64_t>(piece.size(), end - std::min(end, request_.resume_at));
        fed_ += fresh;
        request_.sink(piece.substr(piece.size() - fresh), length_ == 0 ? 0 : offset_ + length_);
    } else if (success) {
        if (response_.body.empty()) response_.body.reserve(length_ + 64);
        response_.body.append(piece);
    }
    return true;
} catch (...) {
    thrown_ = std::current_exception();  // No exception may cross libcurl.
    return false;
}

HttpResponse Transfer::finish(CURLcode result) {
    if (thrown_) std::rethrow_exception(thrown_);
    response_.timed_out = result == CURLE_OPERATION_TIMEDOUT;
    if (response_.too_large) {
        if (response_.status / 100 == 2)
            response_.failure = fmt::format("it exceeds the limit of {} MB", request_.limit >> 20);
    } else if (result != CURLE_OK && response_.failure.empty()) {
        response_.failure = message_[0] != 0 ? message_.data() : curl().easy_strerror(result);
    }
    // To the sink, the rest of a body is the body.
    if (request_.resume_at > 0 && response_.status == 206) response_.status = 200;
    return std::move(response_);
}

}  // namespace wg
