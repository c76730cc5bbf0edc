#include "judge/needs.hpp"
#include "judge/rules.hpp"

namespace wg {
namespace {

/// `code` is how `breaker` breaks the tie.
Finding describe_breach(const Pick& tied, const Tie& tie, const Pick& breaker, const Code& code) {
    const auto clash = [&](const std::string& message) {
        return clash_of(tied, breaker, code, Severity::error, message);
    };
    const auto* built = std::get_if<BuiltAgainst>(&tie);
    if (code == codes::out_of_bounds) {
        const Requirement& limit = built == nullptr ? std::get<Requirement>(tie) : built->framework;
        return clash_of(breaker, tied, code, Severity::error,
                        fmt::format("does not work with {}: that needs {}", tied.title(), limit.text()));
    }
    if (code == codes::mixed_stacks && !built->alternatives.empty())
        return clash(fmt::format("has no library for {}, only for {}", breaker.title(),
                                 join(labels_of(built->alternatives), " ")));
    if (code == codes::mixed_stacks)
        return clash(fmt::format("does not go with {}: one is built for {}, and the other for {}", breaker.title(),
                                 built->stack->title(), breaker.built_against()->stack->title()));
    if (code == codes::mixed_abi) return clash("has another C++ ABI than " + breaker.title());
    const auto& library = std::get<HoldsLibrary>(tie);
    const std::string& twin = held_library(breaker, library.library)->package;
    return clash(fmt::format("{} the same library as {}{}, for another stack, and one may overwrite the other",
                             library.package == tied.name ? "is" : "needs " + library.package + ",", twin,
                             twin == breaker.name ? "" : " of " + breaker.title()));
}

bool is_runtime_of(const Pick& pick, int major) {
    return pick.rule.role == Role::runtime && std::ranges::any_of(pick.ties, [&](const Tie& tie) {
               const auto* library = std::get_if<HoldsLibrary>(&tie);
               return library != nullptr && library->major == major;
           });
}

/// Whether it is a framework in its own right for that CUDA major: it is built for it, or it needs that major's
/// libraries and no framework.
bool uses_major(const Pick& user, int major, std::span<const Pick> picks) {
    if (user.rule.is_gpu_library()) return false;
    if (user.stack() != nullptr && user.stack()->version.size() > 0) return cuda_major(user) == major;

    bool needs_library = false;
    for (const Requirement& need : user.needs()) {
        const auto needed = std::ranges::find(picks, need.name, &Pick::name);
        if (needed == picks.end()) continue;
        const bool only_for_extra = need.marker && contains(need.marker->text(), "extra");
        if (needed->rule.role == Role::framework && !only_for_extra) return false;
        needs_library |= is_runtime_of(*needed, major);
    }
    return needs_library;
}

bool has_own_framework(int major, std::span<const Pick> picks) {
    const auto uses_it = [&](const Pick& pick) { return uses_major(pick, major, picks); };
    // Builds are asked first, since they answer without a request.
    return major != 0 && (std::ranges::any_of(picks, [&](const Pick& pick) { return pick.build && uses_it(pick); }) ||
                          std::ranges::any_of(picks, uses_it));
}

/// Two majors are borne where each comes with its own framework. Otherwise the one that has none is to blame.
Finding weigh_twins(const Pick& owner, const HoldsLibrary& library, const Pick& other, std::span<const Pick> picks) {
    const HoldsLibrary& twin = *held_library(other, library.library);
    const bool ours = has_own_framework(library.major, picks);
    const bool theirs = has_own_framework(twin.major, picks);
    if (ours && !theirs) return describe_breach(other, twin, owner, codes::two_majors);
    Finding clash = describe_breach(owner, library, other, codes::two_majors);
    if (ours) clash.severity = Severity::warning;
    return clash;
}

/// A clash is seen from both sides. It is told from the companion's, or else from the later pick's.
bool is_told_from(const Pick& owner, const Tie& tie, const Pick& other, std::span<const Pick> picks) {
    const auto* built = std::get_if<BuiltAgainst>(&tie);
    if (built == nullptr) return std::holds_alternative<Requirement>(tie) || &owner > &other;
    const std::string& framework = built->framework.name;
    if (std::ranges::count(picks, framework, &Pick::name) > 0) return other.name == framework;
    return &owner > &other;
}

}  // namespace

Findings find_clashes(std::span<const Pick> picks) {
    Findings clashes;
    for (const Pick& owner : picks) {
        for (const Tie& tie : owner.ties) {
            for (const Pick& other : picks) {
                const Code code = &other == &owner ? Code() : breach(tie, other);
                if (code.empty() || !is_told_from(owner, tie, other, picks)) continue;
                if (code != codes::two_majors) {
                    clashes.push_back(describe_breach(owner, tie, other, code));
                } else if (!are_seen_apart(owner, other)) {
                    clashes.push_back(weigh_twins(owner, std::get<HoldsLibrary>(tie), other, picks));
                }
            }
        }
    }
    return clashes;
}

}  // namespace wg
