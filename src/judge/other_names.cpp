#include <fmt/format.h>

#include "judge/needs.hpp"
#include "judge/rules.hpp"

namespace wg {
namespace {

/// Of the names whose CUDA runs, that of the framework's major if there is one, and else the first.
std::string name_for_target(const Views& names, const Environment& environment, const Target& target) {
    std::string first;
    for (const std::string_view name : names) {
        const Stack stack = Stack::find_in(name).value_or(Stack());
        if (target.judge_runtime(stack, target.cards()).fit == Fit::incompatible) continue;
        const auto has_it = [&](const Pick& pick) {
            return pick.rule.role == Role::framework && pick.stack() != nullptr && pick.stack()->overlaps(stack);
        };
        if (std::ranges::any_of(environment.picks, has_it)) return std::string(name);
        if (first.empty()) first = name;
    }
    return first;
}

std::optional<Finding> find_plain_name(const Pick& pick, const Environment& environment, const Target& target) {
    // An installed one has been compiled, or comes from conda.
    if (!pick.is_source || !pick.site.empty()) return std::nullopt;
    for (const Row* row : target.facts().tables.about("cautions", pick.name)) {
        const std::string name = name_for_target(row->list("instead"), environment, target);
        if (name.empty() || !row->covers(pick.version)) continue;
        const bool is_placeholder = !(*row)["placeholder"].empty();
        return lack_of(pick, codes::other_name, is_placeholder ? Severity::error : Severity::warning,
                       is_placeholder ? "is only a placeholder" : "would be compiled, as its wheels go by other names",
                       {fmt::format("Ask for {} instead.", name), {Require{pick.name, name}}});
    }
    return std::nullopt;
}

/// AMD's own builds hold only the host's code, and have an extra with the kernels of each GPU.
std::optional<Finding> find_missing_device(const Pick& pick, const Environment& environment, const Target& target) {
    if (!pick.is_for(Runtime::rocm) || pick.build->kernels.known()) return std::nullopt;
    Strings extras;
    for (const Card& card : target.cards()) {
        const std::string extra = "device-" + card.gpu->arch;
        for (const Requirement& need : pick.needs()) {
            if (need.marker && contains(need.marker->text(), '"' + extra + '"') &&
                environment.find(need.name) == nullptr)
                add_once(extras, extra);
        }
    }
    if (extras.empty()) return std::nullopt;
    const std::string wanted = fmt::format("{}[{}]=={}", pick.name, join(extras, ","), pick.version.text());
    return lack_of(pick, codes::other_name, Severity::error,
                   "has its kernels in other packages, which only an extra brings",
                   {fmt::format("Ask for {}.", wanted), {Require{pick.name, wanted}}});
}

}  // namespace

Findings find_misnamed(const Environment& environment, const Target& target) {
    Findings findings;
    for (const Pick& pick : environment.picks) {
        auto finding = find_plain_name(pick, environment, target);
        if (!finding) finding = find_missing_device(pick, environment, target);
        if (finding) findings.push_back(std::move(*finding));
    }
    return findings;
}

}  // namespace wg
