#include "compat/arch.hpp"

#include "base/dotted.hpp"
#include "base/text.hpp"

namespace wg {

std::optional<Capability> Capability::parse(std::string_view text) {
    if (const auto dotted = Dotted::parse(text); dotted && dotted->size() == 2) {
        if ((*dotted)[0] == 0 || (*dotted)[0] > 99 || (*dotted)[1] > 9) return std::nullopt;
        return Capability{(*dotted)[0], (*dotted)[1]};
    }
    if (!text.starts_with("sm") && !text.starts_with("compute")) return std::nullopt;
    text.remove_prefix(text.starts_with("sm") ? 2 : 7);
    if (text.starts_with('_') || text.starts_with('-')) text.remove_prefix(1);
    const char suffix = text.ends_with('a') || text.ends_with('f') ? text.back() : '\0';
    const auto number = parse_number(suffix == 0 ? text : text.substr(0, text.size() - 1));
    if (!number || *number < 10 || *number > 999) return std::nullopt;
    return Capability{static_cast<int>(*number / 10), static_cast<int>(*number % 10), suffix};
}

std::string Capability::text() const {
    return fmt::format("sm_{}{}", number(), suffix == 0 ? "" : std::string(1, suffix));
}

bool Capability::loads_on(const Capability& gpu) const {
    return major == gpu.major && (suffix == 'a' ? minor == gpu.minor : minor <= gpu.minor);
}

bool Capability::compiles_for(const Capability& gpu) const {
    return suffix == 0 ? number() <= gpu.number() : loads_on(gpu);
}

std::string parse_gfx(std::string_view text) {
    const std::string_view name = before(text, ":");
    const bool valid =
        name.starts_with("gfx") && name.size() >= 6 && name.size() <= 7 && parse_number(name.substr(3), 16);
    return std::string(valid ? name : "");
}

std::string gfx_name(unsigned major, unsigned minor, unsigned stepping) {
    return fmt::format("gfx{}{:x}{:x}", major, minor, stepping);
}

}  // namespace wg
