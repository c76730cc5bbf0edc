#pragma once

#include <map>

#include "packaging/platform.hpp"

namespace wg {

/// The wheel tags that one Python on one platform accepts, ranked as pip ranks them.
class SupportedTags {
public:
    SupportedTags(const Platform& platform, const Python& python);

    /// The best rank (0 is first) in a wheel's dotted tag set, or none if the wheel cannot be installed.
    [[nodiscard]] std::optional<uint32_t> rank(std::string_view wheel_tags) const;
    [[nodiscard]] bool accepts_python(std::string_view wheel_tags) const;
    [[nodiscard]] bool accepts_platform(std::string_view wheel_tags) const;
    /// Every tag, best first.
    [[nodiscard]] Strings all() const;

private:
    using Ranks = std::map<std::string, uint32_t, std::less<>>;

    static std::optional<uint32_t> best_interpreter(const Ranks& ranks, std::string_view wheel_tags);
    [[nodiscard]] std::optional<uint32_t> best_platform(std::string_view wheel_tags) const;

    // The full list is a product of about a thousand tags, so its factors are kept instead.
    Ranks interpreters_;
    Ranks portable_interpreters_;
    Ranks platforms_;
};

}  // namespace wg
