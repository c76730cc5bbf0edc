#pragma once

#include "base/fix.hpp"
#include "base/notice.hpp"
#include "identify/tie.hpp"

namespace wg {

/// Something that is wrong with an environment, or worth knowing of it.
struct Finding {
    enum class About { environment, build, clash, lack };

    Code code;
    Severity severity = Severity::error;
    /// Follows the `subject` in a sentence, or stands alone where there is none.
    std::string message;
    Fix fix;
    About about = About::environment;
    /// The name of the package to change, and its title.
    std::string package;
    std::string subject;
    /// The package that it clashes with, or for a library, one that uses it.
    std::string other;
    /// Another finding has the same cause, as a framework's has for its companions.
    bool is_consequence = false;
    /// The package cannot be imported unless something that is not in sight makes up for it.
    bool stops_import = false;
    /// What is missing. The symbols are demangled, and only the first few.
    Strings libraries;
    Strings symbols;

    [[nodiscard]] std::string sentence() const { return subject.empty() ? message : subject + " " + message; }
    [[nodiscard]] bool is_between(const std::string& a, const std::string& b) const {
        return std::minmax(package, other) == std::minmax(a, b);
    }
    /// For where a fix has no place of its own.
    [[nodiscard]] Notice with_fix() const {
        return {code, fix.empty() ? sentence() : sentence() + ". " + fix.text, severity};
    }
};

using Findings = std::vector<Finding>;

inline Finding finding_on(const Pick& pick, Finding::About about, Code code, Severity severity, std::string message,
                          Fix fix = {}) {
    return {std::move(code), severity, std::move(message), std::move(fix), about, pick.name, pick.title()};
}

/// Something that the package lacks.
inline Finding lack_of(const Pick& pick, Code code, Severity severity, std::string message, Fix fix) {
    return finding_on(pick, Finding::About::lack, std::move(code), severity, std::move(message), std::move(fix));
}

/// Two packages that do not go together, of which `blamed` is the one to change.
inline Finding clash_of(const Pick& blamed, const Pick& partner, Code code, Severity severity, std::string message,
                        Fix fix = {}) {
    Finding clash =
        finding_on(blamed, Finding::About::clash, std::move(code), severity, std::move(message), std::move(fix));
    clash.other = partner.name;
    return clash;
}

inline bool has_error(const Findings& findings) {
    return std::ranges::count(findings, Severity::error, &Finding::severity) > 0;
}

}  // namespace wg
