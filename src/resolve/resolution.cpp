#include "resolve/resolution.hpp"

#include "base/url.hpp"

namespace wg {

std::string ResolvedPackage::requirement(bool with_extras) const {
    const std::string subject = with_extras && !extras.empty() ? fmt::format("{}[{}]", name, join(extras, ",")) : name;
    if (pin != Pin::url) return subject + (pin == Pin::identity ? "===" : "==") + version;
    // A project that states no name was given one here, which pip would take for a contradiction.
    if (version.empty() && link.url.starts_with("file:") && extras.empty()) return inert_url(link.url);
    const bool hashed = !link.sha256.empty() && !contains(link.url, "#");
    return fmt::format("{} @ {}{}", subject, inert_url(link.url), hashed ? "#sha256=" + link.sha256 : "");
}

}  // namespace wg
