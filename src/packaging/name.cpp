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
    std::string normal = lower(name);
    std::ranges::replace_if(normal, is_separator, '-');
    normal.erase(std::ranges::unique(normal, [](char a, char b) { return a == '-' && b == '-'; }).begin(),
                 normal.end());
    return normal;
}

std::string_view leading_name(std::string_view requirement) {
    return requirement.substr(0, requirement.find_first_of(" \t[(<>=!~;@"));
}

}  // namespace wg
