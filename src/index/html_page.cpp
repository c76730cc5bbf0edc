#include "base/error.hpp"
#include "base/quoting.hpp"
#include "base/url.hpp"
#include "index/page_parser.hpp"
#include "packaging/filename.hpp"

namespace wg {
namespace {

void append_utf8(std::string& out, uint64_t code) {
    if (code < 0x80) {
        out += static_cast<char>(code);
        return;
    }
    const int tail = code < 0x800 ? 1 : 2 + static_cast<int>(code >= 0x10000);
    out += static_cast<char>((0xFF80 >> tail & 0xFF) | code >> (6 * tail));
    for (int i = tail - 1; i >= 0; --i) out += static_cast<char>(0x80 | (code >> (6 * i) & 0x3F));
}

std::optional<uint64_t> entity_code(std::string_view name) {
    constexpr std::array<std::pair<std::string_view, char>, 7> named = {
        {{"amp", '&'}, {"lt", '<'}, {"gt", '>'}, {"quot", '"'}, {"apos", '\''}, {"plus", '+'}, {"equals", '='}}};
    if (name.starts_with("#x") || name.starts_with("#X")) return parse_number(name.substr(2), 16);
    if (name.starts_with('#')) return parse_number(name.substr(1));
    for (const auto& [entity, character] : named) {
        if (name == entity) return character;
    }
    return std::nullopt;
}

std::string unescape(std::string_view text) {
    std::string result;
    for (size_t at = text.find('&'); at != std::string_view::npos; at = text.find('&')) {
        result += text.substr(0, at);
        text.remove_prefix(at + 1);
        const size_t end = text.substr(0, 10).find(';');
        const auto code = end == std::string_view::npos ? std::nullopt : entity_code(text.substr(0, end));
        const bool valid = code && *code > 0 && *code <= 0x10FFFF;
        append_utf8(result, valid ? *code : '&');
        if (valid) text.remove_prefix(end + 1);
    }
    return result.append(text);
}

/// Reads start tags, and skips all else.
class TagReader {
public:
    explicit TagReader(std::string_view html) : rest_(html) {}

    bool next() {
        if (name_ == "script" || name_ == "style") rest_ = after(rest_, "</" + name_);
        while (contains(rest_, "<")) {
            rest_ = after(rest_, "<");
            if (rest_.starts_with("!--"))
                rest_ = after(rest_, "-->");
            else if (!rest_.empty() && is_letter(rest_.front()))
                return read_tag();
        }
        return false;
    }

    [[nodiscard]] const std::string& name() const { return name_; }

    [[nodiscard]] std::optional<std::string> attribute(std::string_view wanted) const {
        for (const auto& [key, value] : attributes_) {
            if (key.size() == wanted.size() && (key == wanted || lower(key) == wanted)) return unescape(value);
        }
        return std::nullopt;
    }

private:
    std::string_view take_until(std::string_view stops) {
        const std::string_view taken =
            rest_.substr(0, stops.size() == 1 ? rest_.find(stops[0]) : rest_.find_first_of(stops));
        rest_.remove_prefix(taken.size());
        return taken;
    }

    void skip_space() {
        while (!rest_.empty() && is_space(rest_.front())) rest_.remove_prefix(1);
    }

    std::string_view read_value() {
        skip_space();
        if (!rest_.starts_with('=')) return {};
        rest_.remove_prefix(1);
        skip_space();
        if (!rest_.starts_with('"') && !rest_.starts_with('\'')) return take_until(" \t\r\n>");
        const std::string_view mark = rest_.substr(0, 1);
        rest_.remove_prefix(1);
        const std::string_view value = take_until(mark);
        if (!rest_.empty()) rest_.remove_prefix(1);
        return value;
    }

    bool read_tag() {
        name_ = lower(take_until(" \t\r\n/>"));
        attributes_.clear();
        for (skip_space(); !rest_.empty() && rest_.front() != '>'; skip_space()) {
            const std::string_view key = take_until(" \t\r\n/>=");
            if (key.empty())
                rest_.remove_prefix(1);
            else
                attributes_.emplace_back(key, read_value());
        }
        if (rest_.empty()) throw bad_input("the page ends in the middle of a tag");
        return true;
    }

    std::string_view rest_;
    std::string name_;
    std::vector<std::pair<std::string_view, std::string_view>> attributes_;
};

Link read_anchor(const TagReader& tag, const std::string& href, const std::string& base) {
    Link link = link_to(trim(href), base);
    link.requires_python = tag.attribute("data-requires-python").value_or("");
    if (const auto reason = tag.attribute("data-yanked")) {
        link.yanked = true;
        link.yank_reason = *reason;
    }
    auto metadata = tag.attribute("data-core-metadata");
    if (!metadata) metadata = tag.attribute("data-dist-info-metadata");
    link.has_metadata = metadata && *metadata != "false";
    if (metadata) link.metadata_sha256 = valid_sha256(after(*metadata, "sha256="));
    return link;
}

}  // namespace

void check_api_version(std::string_view version) {
    if (!version.empty() && before(version, ".") != "1") {
        throw bad_input(fmt::format("it speaks version {} of the index API, and wheelguard speaks 1", quote(version)));
    }
}

std::string valid_sha256(std::string_view digest) {
    const auto is_hex = [](char c) { return is_digit(c) || ((c | 0x20) >= 'a' && (c | 0x20) <= 'f'); };
    return digest.size() == 64 && std::ranges::all_of(digest, is_hex) ? lower(digest) : "";
}

Link link_to(std::string_view target, const std::string& base) {
    Link link;
    link.url = encode_unsafe(without_login(resolve_url(base, without_fragment(target))));
    link.filename = url_filename(link.url);
    link.sha256 = valid_sha256(fragment_value(target, "sha256"));
    return link;
}

std::vector<Link> parse_html_page(std::string_view html, const std::string& url) {
    std::vector<Link> links;
    std::string base = url;
    bool has_form = false;
    bool has_tags = false;
    for (TagReader tag(html); tag.next(); has_tags = true) {
        has_form |= tag.name() == "form" || tag.name() == "input";
        if (tag.name() == "meta" && tag.attribute("name") == "pypi:repository-version")
            check_api_version(tag.attribute("content").value_or(""));
        const auto href = tag.name() == "a" || tag.name() == "base" ? tag.attribute("href") : std::nullopt;
        if (!href) continue;
        if (tag.name() == "base") {
            base = resolve_url(url, *href);
        } else if (Link link = read_anchor(tag, *href, base); is_archive_name(link.filename)) {
            links.push_back(std::move(link));
        }
    }
    if (links.empty() && has_form)
        throw bad_input("it is a login page, not an index page", "Put a login in the index's URL or in ~/.netrc.");
    if (!has_tags && !trim(html).empty() && !trim(html).starts_with("<!"))
        throw bad_input("it is not an index page: it starts with " + quote(html.substr(0, 40)));
    return links;
}

}  // namespace wg
