#include "packaging/name.hpp"

#include "base/text.hpp"

namespace wg {
namespace {

bool is_separator(char c) {
    return c == '-' || c == '_' || c == '.';
}

}  // namespace

bool is_valid_name(std::string_view name) {
    return !name.empty() && is_alnum(name.front()) && is_alnum(name.back()) &&
           std::ranges::all_of(name, [](char c) { return is_alnum(c) || is_separator(c); });
}

std::string normalize_name(std::string_view name) {
    std::string normal;
    for (const char c : lower(name)) {
        if (!is_separator(c)) {
            normal += c;
        } else if (!normal.ends_with('-')) {
            normal += '-';
        }
    }
    return normal;
}

}  // namespace wg
