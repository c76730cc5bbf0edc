#include "base/dotted.hpp"

#include "base/text.hpp"

namespace wg {

Dotted::Dotted(int first, int second)
    : parts_{first, second}, size_(2), text_(std::to_string(first) + '.' + std::to_string(second)) {}

std::optional<Dotted> Dotted::parse(std::string_view text) {
    Dotted number;
    size_t digits = 0;
    for (const char c : text) {
        if (is_digit(c) && ++digits <= 8) {
            int& part = number.parts_.at(number.size_);
            part = part * 10 + (c - '0');
        } else if (c == '.' && digits > 0 && ++number.size_ < number.parts_.size()) {
            digits = 0;
        } else {
            return std::nullopt;
        }
    }
    if (digits == 0) return std::nullopt;
    ++number.size_;
    number.text_ = text;
    return number;
}

std::optional<Dotted> Dotted::parse_prefix(std::string_view text) {
    text = text.substr(0, text.find_first_not_of("0123456789."));
    while (text.ends_with('.')) text.remove_suffix(1);
    return parse(text);
}

bool Dotted::reaches(const Dotted& floor) const {
    for (size_t i = 0; i < size_; ++i) {
        if ((*this)[i] != floor[i]) return (*this)[i] > floor[i];
    }
    return true;
}

}  // namespace wg
