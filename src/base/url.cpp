#include "base/url.hpp"

#include "base/text.hpp"

namespace wg {
namespace {

size_t scheme_length(std::string_view text) {
    if (text.empty() || !is_letter(text[0])) return 0;
    size_t i = 1;
    while (i < text.size() && (is_alnum(text[i]) || text[i] == '+' || text[i] == '-' || text[i] == '.')) ++i;
    return i < text.size() && text[i] == ':' ? i : 0;
}

size_t find_end(std::string_view text, size_t from, bool at_slash) {
    while (from < text.size() && text[from] != '?' && text[from] != '#' && (!at_slash || text[from] != '/')) ++from;
    return from;
}

/// Where `login@host:port` starts and ends.
std::pair<size_t, size_t> authority_span(std::string_view url) {
    const size_t scheme = scheme_length(url);
    const size_t start = scheme == 0 ? 0 : scheme + 1;
    if (url.substr(start, 2) != "//") return {start, start};
    const size_t end = find_end(url, start + 2, true);
    // In `http://bob:pass/word@host`, no server is called bob.
    const size_t login_end = has_bad_port(url.substr(start + 2, end - start - 2)) ? url.find('@', end) : end;
    return {start + 2, find_end(url, login_end == std::string_view::npos ? end : login_end, true)};
}

std::string_view authority(std::string_view url) {
    const auto [start, end] = authority_span(url);
    return url.substr(start, end - start);
}

std::string remove_dot_segments(std::string_view path) {
    if (!contains(path, "/.")) return std::string(path);
    Strings kept;
    for (const std::string_view segment : split(path, '/')) {
        if (segment == ".." && kept.size() > 1) kept.pop_back();
        if (segment != ".." && segment != ".") kept.emplace_back(segment);
    }
    if (path.ends_with("/.") || path.ends_with("/..")) kept.emplace_back();
    return join(kept, "/");
}

template <class Predicate>
std::string encode_unless(std::string_view text, Predicate keep) {
    std::string result;
    for (const char* rest = text.begin(); rest != text.end();) {
        const char* odd = std::find_if_not(rest, text.end(), keep);
        result.append(rest, odd);
        if (odd == text.end()) break;
        result += fmt::format("%{:02X}", static_cast<unsigned char>(*odd));
        rest = odd + 1;
    }
    return result;
}

}  // namespace

std::string url_scheme(std::string_view text) {
    const size_t length = scheme_length(text);
    return length > 1 ? lower(text.substr(0, length)) : "";  // One letter is a Windows drive.
}

std::string url_origin(std::string_view url) {
    const std::string scheme = url_scheme(url);
    std::string_view host = after_last(authority(url), '@');
    if (host.ends_with(scheme == "https" ? ":443" : ":80")) host = before_last(host, ':');
    return scheme + "://" + lower(host);
}

std::string url_host(std::string_view url) {
    const std::string_view host = after_last(authority(url), '@');
    return lower(host.starts_with('[') ? before(host.substr(1), "]") : before(host, ":"));
}

std::string_view url_path(std::string_view url) {
    const size_t start = authority_span(url).second;
    return url.substr(start, find_end(url, start, false) - start);
}

std::string url_filename(std::string_view url) {
    return percent_decode(after_last(url_path(url), '/'));
}

std::string_view url_login(std::string_view url) {
    return before_last(authority(url), '@');
}

bool has_bad_port(std::string_view authority) {
    const std::string_view host = after_last(after_last(authority, '@'), ']');
    return !std::ranges::all_of(after(host, ":"), is_digit);
}

std::string without_login(std::string_view url) {
    const std::string_view login = url_login(url);
    if (login.empty() || (url_scheme(url).ends_with("ssh") && !contains(login, ":"))) return std::string(url);
    return std::string(url).erase(authority_span(url).first, login.size() + 1);
}

std::string_view without_fragment(std::string_view url) {
    return before(url, "#");
}

std::string fragment_value(std::string_view url, std::string_view key) {
    for (const std::string_view pair : split(after(url, "#"), '&')) {
        if (before(pair, "=") == key) return std::string(after(pair, "="));
    }
    return {};
}

std::string resolve_url(std::string_view base, std::string_view link) {
    if (scheme_length(link) != 0) return std::string(link);
    if (link.starts_with("//")) return url_scheme(base) + ":" + std::string(link);
    const std::string_view link_path = link.substr(0, find_end(link, 0, false));
    std::string path;
    if (link_path.empty()) {
        path = url_path(base);
    } else if (link_path.starts_with('/')) {
        path = link_path;
    } else {
        path.append(before_last(url_path(base), '/')).append("/").append(link_path);
    }
    return std::string(base.substr(0, authority_span(base).second))
        .append(remove_dot_segments(path))
        .append(link.substr(link_path.size()));
}

std::string join_url(std::string_view parent, std::string_view child) {
    return std::string(parent).append(parent.ends_with('/') ? "" : "/").append(child);
}

std::string percent_decode(std::string_view text) {
    std::string result;
    for (size_t at = text.find('%'); at != std::string_view::npos; at = text.find('%')) {
        const auto byte = text.size() >= at + 3 ? parse_number(text.substr(at + 1, 2), 16) : std::nullopt;
        result.append(text.substr(0, at)) += byte ? static_cast<char>(*byte) : '%';
        text.remove_prefix(at + (byte ? 3 : 1));
    }
    return result.append(text);
}

std::string percent_encode(std::string_view text) {
    return encode_unless(
        text, [](char c) { return is_alnum(c) || c == '-' || c == '.' || c == '_' || c == '~' || c == '/'; });
}

std::string encode_unsafe(std::string_view url) {
    return encode_unless(url, [](char c) {
        return c > ' ' && c < 0x7F && c != '"' && c != '\'' && c != '<' && c != '>' && c != '\\' && c != '`' &&
               c != '{' && c != '}';
    });
}

std::string inert_url(std::string_view url) {
    return replace_all(encode_unsafe(without_login(url)), "${", "%24%7B");
}

std::string file_url(std::string_view absolute_path) {
    return "file://" + percent_encode(absolute_path);
}

std::string file_url_path(std::string_view url) {
    return percent_decode(url_path(url));
}

}  // namespace wg
