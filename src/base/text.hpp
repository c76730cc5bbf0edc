#pragma once

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace wg {

using Strings = std::vector<std::string>;
using Views = std::vector<std::string_view>;

constexpr bool is_digit(char c) {
    return c >= '0' && c <= '9';
}
constexpr bool is_letter(char c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}
constexpr bool is_alnum(char c) {
    return is_digit(c) || is_letter(c);
}
constexpr bool is_space(char c) {
    return c == ' ' || (c >= '\t' && c <= '\r');
}
/// Most parts are one character, which is found in half the time when it is searched for as one.
constexpr size_t find_part(std::string_view text, std::string_view part) {
    return part.size() == 1 ? text.find(part.front()) : text.find(part);
}
constexpr bool contains(std::string_view text, std::string_view part) {
    return find_part(text, part) != std::string_view::npos;
}

template <class Range, class Item>
bool has(const Range& range, const Item& item) {
    return std::find(range.begin(), range.end(), item) != range.end();
}

/// The first item whose `member` is `key`, or null.
template <class Range, class Key, class Member>
const auto* find_by(const Range& items, const Key& key, Member member) {
    const auto found = std::ranges::find(items, key, member);
    return found == items.end() ? nullptr : &*found;
}

template <class Item, class Added>
void add_once(std::vector<Item>& items, Added&& item) {
    if (!has(items, item)) items.emplace_back(std::forward<Added>(item));
}

template <class Item, class Range>
void append(std::vector<Item>& items, const Range& more) {
    items.insert(items.end(), more.begin(), more.end());
}

/// One text for each item: `texts_of(packages, &Package::name)`.
template <class Range, class Member>
Strings texts_of(const Range& items, Member member) {
    Strings texts;
    for (const auto& item : items) texts.emplace_back(std::invoke(member, item));
    return texts;
}

inline bool is_one_of(std::string_view text, std::initializer_list<std::string_view> choices) {
    return has(choices, text);
}

/// Strips white space at both ends, Unicode's included, as Python's `str.strip` does.
std::string_view trim(std::string_view text);
std::string lower(std::string_view text);
std::string upper(std::string_view text);
std::string replace_all(std::string_view text, std::string_view from, std::string_view to);

/// The text before and after the first `separator`; without one, `before` is all and `after` is empty.
constexpr std::string_view before(std::string_view text, std::string_view separator) {
    return text.substr(0, find_part(text, separator));
}
constexpr std::string_view after(std::string_view text, std::string_view separator) {
    const size_t at = find_part(text, separator);
    return text.substr(at == std::string_view::npos ? text.size() : at + separator.size());
}
/// The text after the last `separator`, or all of it.
std::string_view after_last(std::string_view text, char separator);
/// The text before the last `separator`, or nothing.
std::string_view before_last(std::string_view text, char separator);

/// Keeps empty fields.
Views split(std::string_view text, char separator);
/// Splits at runs of any of `separators`, so that no field is empty.
Views words(std::string_view text, std::string_view separators = " \t\r\n");
/// Splits at LF, CRLF or a lone CR.
Views lines(std::string_view text);
Strings to_strings(const Views& views);

std::string join(const Strings& items, std::string_view separator);
/// "a, b and c". Beyond `most` items, the middle is left out.
std::string in_words(const Strings& items, std::string_view conjunction = "and", size_t most = 8);

std::optional<uint64_t> parse_number(std::string_view text, int base = 10);
/// How pip, uv and wheelguard read a switch in a variable.
bool reads_as_true(std::string_view value);
std::string to_hex(std::string_view bytes);
/// `12.3 MB`.
std::string in_megabytes(uint64_t bytes);
/// Shell-style patterns: `*`, `?` and `[…]`.
bool matches_pattern(const std::string& pattern, const std::string& text);

/// The choice that `typed` is most likely a slip for, if any is close.
std::optional<std::string> nearest(std::string_view typed, const Strings& choices);
/// "Did you mean 'x'?", or nothing.
std::string did_you_mean(std::string_view typed, const Strings& choices);

}  // namespace wg
