#include "base/text.hpp"

#include <fmt/ranges.h>
#include <fnmatch.h>

#include <bitset>
#include <charconv>
#include <cstring>
#include <numeric>

namespace wg {
namespace {

constexpr auto npos = std::string_view::npos;

constexpr std::array<std::string_view, 19> unicode_spaces = {
    "\u0085", "\u00a0", "\u1680", "\u2000", "\u2001", "\u2002", "\u2003", "\u2004", "\u2005", "\u2006",
    "\u2007", "\u2008", "\u2009", "\u200a", "\u2028", "\u2029", "\u202f", "\u205f", "\u3000"};

/// Several times as fast as `rfind`.
size_t find_last(std::string_view text, char c) {
    const auto* found = static_cast<const char*>(text.empty() ? nullptr : ::memrchr(text.data(), c, text.size()));
    return found == nullptr ? npos : static_cast<size_t>(found - text.data());
}

size_t space_length(std::string_view text, bool at_end) {
    if (text.empty()) return 0;
    const char edge = at_end ? text.back() : text.front();
    if (static_cast<unsigned char>(edge) < 0x80) return is_space(edge) ? 1 : 0;
    for (const std::string_view space : unicode_spaces) {
        if (at_end ? text.ends_with(space) : text.starts_with(space)) return space.size();
    }
    return 0;
}

/// Insertions, deletions, substitutions and swaps of neighbours each count one.
size_t edit_distance(std::string_view a, std::string_view b) {
    std::vector<size_t> older(b.size() + 1);
    std::vector<size_t> previous(b.size() + 1);
    std::vector<size_t> row(b.size() + 1);
    std::iota(row.begin(), row.end(), 0);
    for (size_t i = 1; i <= a.size(); ++i) {
        older.swap(previous);
        previous.swap(row);
        row[0] = i;
        for (size_t j = 1; j <= b.size(); ++j) {
            row[j] = std::min({previous[j] + 1, row[j - 1] + 1, previous[j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1)});
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) {
                row[j] = std::min(row[j], older[j - 2] + 1);
            }
        }
    }
    return row.back();
}

}  // namespace

std::string_view trim(std::string_view text) {
    while (const size_t length = space_length(text, false)) text.remove_prefix(length);
    while (const size_t length = space_length(text, true)) text.remove_suffix(length);
    return text;
}

std::string lower(std::string_view text) {
    std::string result(text);
    for (char& c : result) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
    return result;
}

std::string upper(std::string_view text) {
    std::string result(text);
    for (char& c : result) c = c >= 'a' && c <= 'z' ? static_cast<char>(c - 'a' + 'A') : c;
    return result;
}

std::string replace_all(std::string_view text, std::string_view from, std::string_view to) {
    std::string result;
    for (size_t at = text.find(from); at != npos; at = text.find(from)) {
        result.append(text.substr(0, at)).append(to);
        text.remove_prefix(at + from.size());
    }
    return result.append(text);
}

std::string_view after_last(std::string_view text, char separator) {
    return text.substr(find_last(text, separator) + 1);
}

std::string_view before_last(std::string_view text, char separator) {
    const size_t at = find_last(text, separator);
    return text.substr(0, at == npos ? 0 : at);
}

Views split(std::string_view text, char separator) {
    Views fields;
    fields.reserve(8);
    for (size_t at = text.find(separator); at != npos; at = text.find(separator)) {
        fields.push_back(text.substr(0, at));
        text.remove_prefix(at + 1);
    }
    fields.push_back(text);
    return fields;
}

Views words(std::string_view text, std::string_view separators) {
    Views fields;
    // `find_first_of` would call memchr for each character.
    std::bitset<256> is_separator;
    for (const char c : separators) is_separator[static_cast<unsigned char>(c)] = true;
    for (size_t start = 0, end = 0; end <= text.size(); ++end) {
        if (end < text.size() && !is_separator[static_cast<unsigned char>(text[end])]) continue;
        if (end > start) fields.push_back(text.substr(start, end - start));
        start = end + 1;
    }
    return fields;
}

Views lines(std::string_view text) {
    Views result;
    for (std::string_view line : split(text, '\n')) {
        if (line.ends_with('\r')) line.remove_suffix(1);
        if (contains(line, "\r")) {
            append(result, split(line, '\r'));
        } else {
            result.push_back(line);
        }
    }
    if (result.back().empty()) result.pop_back();
    return result;
}

Strings to_strings(const Views& views) {
    return {views.begin(), views.end()};
}

std::string join(const Strings& items, std::string_view separator) {
    return fmt::to_string(fmt::join(items, separator));
}

std::string in_words(const Strings& items, std::string_view conjunction, size_t most) {
    if (items.size() <= 1) return items.empty() ? "" : items.front();
    if (items.size() > most) return fmt::format("{} to {} ({} in all)", items.front(), items.back(), items.size());
    return fmt::format("{} {} {}", join({items.begin(), items.end() - 1}, ", "), conjunction, items.back());
}

std::optional<uint64_t> parse_number(std::string_view text, int base) {
    if (base == 16 && text.starts_with("0x")) text.remove_prefix(2);
    uint64_t value = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value, base);
    if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
    return value;
}

bool reads_as_true(std::string_view value) {
    return is_one_of(lower(value), {"1", "true", "yes", "on", "y", "t"});
}

std::string to_hex(std::string_view bytes) {
    std::string hex;
    for (const char c : bytes) hex += fmt::format("{:02x}", static_cast<unsigned char>(c));
    return hex;
}

std::string in_megabytes(uint64_t bytes) {
    return fmt::format("{:.1f} MB", static_cast<double>(bytes) / 1e6);
}

bool matches_pattern(const std::string& pattern, const std::string& text) {
    return fnmatch(pattern.c_str(), text.c_str(), 0) == 0;
}

std::optional<std::string> nearest(std::string_view typed, const Strings& choices) {
    std::optional<std::string> best;
    size_t best_distance = typed.size() <= 4 ? 2 : 3;
    const std::string wanted = lower(typed.substr(0, 200));
    for (const std::string& choice : choices) {
        const size_t distance = edit_distance(wanted, lower(choice));
        if (distance >= best_distance) continue;
        best_distance = distance;
        best = choice;
    }
    return best;
}

std::string did_you_mean(std::string_view typed, const Strings& choices) {
    const auto choice = nearest(typed, choices);
    return choice ? fmt::format("Did you mean '{}'?", *choice) : "";
}

}  // namespace wg
