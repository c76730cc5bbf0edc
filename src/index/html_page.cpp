#include "base/error.hpp"
#include "base/quoting.hpp"
#include "base/url.hpp"
#include "index/page_parser.hpp"
#include "packaging/filename.hpp"
#include "packaging/name.hpp"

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
        // No stop is a letter, and most characters are.
        const auto stops_here = [&](char c) { return !is_letter(c) && stops.find(c) != std::string_view::npos; };
        const std::string_view taken = rest_.substr(
            0, stops.size() == 1 ? rest_.find(stops[0])
                                 : static_cast<size_t>(std::ranges::find_if(rest_, stops_here) - rest_.begin()));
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

void read_anchor(const TagReader& tag, std::string_view href, const std::string& base, const LinkSink& take) {
    const auto python = tag.attribute("data-requires-python").value_or("");
    const auto yanked = tag.attribute("data-yanked");
    const auto uploaded = tag.attribute("data-upload-time").value_or("");
    auto metadata = tag.attribute("data-core-metadata");
    if (!metadata) metadata = tag.attribute("data-dist-info-metadata");
    take({.target = href,
          .base = base,
          .requires_python = python,
          .yank_reason = yanked ? *yanked : std::string_view(),
          .metadata_sha256 = metadata && contains(*metadata, "=") ? *metadata : std::string_view(),
          .yanked = yanked.has_value(),
          .has_metadata = metadata && *metadata != "false",
          .upload_time = uploaded});
}

/// What stands between the tags, word by word.
Strings visible_words(std::string_view html) {
    Strings found;
    for (; !html.empty(); html = after(after(html, "<"), ">")) append(found, to_strings(words(before(html, "<"))));
    return found;
}

bool has_any_phrase(std::string_view text, std::initializer_list<std::string_view> phrases) {
    return std::ranges::any_of(phrases, [&](std::string_view phrase) { return contains(text, phrase); });
}

Error login_page() {
    return bad_input("it is a login page, not an index page",
                     "Put a login in the index's URL, in ~/.netrc or in keyring.");
}

}  // namespace

void check_api_version(std::string_view version) {
    if (!version.empty() && before(version, ".") != "1") {
        throw bad_input(fmt::format("it speaks version {} of the index API, and wheelguard speaks 1", quote(version)));
    }
}

void parse_html_page(std::string_view html, const std::string& url, const LinkSink& take) {
    bool has_files = false;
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
        } else {
            has_files = has_files || is_archive_name(url_filename(trim(*href)));
            read_anchor(tag, trim(*href), base, take);
        }
    }
    if (!has_files && has_form) throw login_page();
    if (!has_tags && !trim(html).empty() && !trim(html).starts_with("<!"))
        throw bad_input("it is not an index page: it starts with " + quote(html.substr(0, 40)));
}

void require_empty_index(std::string_view html, std::string_view project) {
    const std::string page = lower(html);
    Strings said = visible_words(page);
    // The project may be called flask-login, and may have files that nobody installs any more, such as eggs.
    std::erase_if(
        said, [&](const std::string& word) { return !project.empty() && normalize_name(word).starts_with(project); });
    const std::string text = join(said, " ");
    if (contains(page, "pypi:repository-version") ||
        has_any_phrase(text, {"links for", "index of", "directory listing"}))
        return;
    const bool leads_away = has_any_phrase(page, {"<iframe", "http-equiv=\"refresh", "http-equiv='refresh",
                                                  "http-equiv=refresh", "location.href", "window.location"});
    if (leads_away || has_any_phrase(text, {"sign in", "sign-in", "sign-on", "log in", "login", "authenticat"}))
        throw login_page();
    if (project.empty() || has_any_phrase(text, {"not found", "simple index"})) return;
    if (!text.empty() || contains(page, "<script")) throw bad_input("it is not an index page: it says " + quote(text));
}

}  // namespace wg
