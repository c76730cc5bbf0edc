#pragma once

#include <array>
#include <compare>
#include <optional>
#include <string>
#include <string_view>

namespace wg {

/// A plain dotted number, such as a driver's `450.80.02` or glibc's `2.27`. It prints as it was written.
class Dotted {
public:
    Dotted() = default;
    Dotted(int first, int second);

    static std::optional<Dotted> parse(std::string_view text);
    /// The number that `text` starts with: `7.2.1` of `7.2.1-81`.
    static std::optional<Dotted> parse_prefix(std::string_view text);

    /// Missing parts are 0.
    int operator[](size_t index) const { return parts_.at(index); }
    [[nodiscard]] size_t size() const { return size_; }
    [[nodiscard]] const std::string& text() const { return text_; }
    /// The first two parts.
    [[nodiscard]] Dotted series() const { return {parts_[0], parts_[1]}; }

    /// Compares only the parts that this number states, so that the branch `525` reaches `525.60.13`.
    [[nodiscard]] bool reaches(const Dotted& floor) const;

    friend bool operator==(const Dotted& a, const Dotted& b) { return a.parts_ == b.parts_; }
    friend auto operator<=>(const Dotted& a, const Dotted& b) { return a.parts_ <=> b.parts_; }

private:
    std::array<int, 4> parts_{};
    size_t size_ = 0;
    std::string text_;
};

}  // namespace wg
