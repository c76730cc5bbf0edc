#include "recipes/site.hpp"

#include <ranges>

#include "judge/needs.hpp"

namespace wg::recipe {

Held held_as(Pick pick, const std::string& place, std::string lead_in, const Target& target) {
    ResolvedPackage package{pick.name, pick.version.text()};
    package.source = SourceKind::installed;
    if (pick.build && !pick.rule.is_gpu_library()) {
        const Verdict verdict =
            judge_package(*pick.build, {pick.rule, pick.is_optional, false}, target, target.cards());
        package.build = pick.build->label;
        package.fit = verdict.fit;
        package.basis = basis_of(verdict, *pick.build);
    }
    Held held{{std::move(pick), std::move(package), place}, std::move(lead_in)};
    // To name a CPU build or an image of one is to ask for it, and so is any build where no GPU is in sight.
    held.is_kept = held.pick.stack() != nullptr && (!held.pick.is_for_gpu() || target.cards().empty());
    return held;
}

std::string last_cause(const Strings& reasons) {
    const auto head = std::ranges::find_if(reasons | std::views::reverse,
                                           [](const std::string& line) { return !line.starts_with(' '); });
    if (head == reasons.rbegin() || head == reasons.rend()) return reasons.back();
    // What follows a list of builds is the same for most of them.
    const std::string_view detail = trim(reasons.back());
    return head->ends_with(':') && contains(detail, ": ") ? fmt::format("{} it {}", *head, after(detail, ": ")) : *head;
}

void Site::hold(Held held) {
    std::erase(others, held.pick.name);
    const std::string name = held.pick.name;
    packages[name] = std::make_shared<const Held>(std::move(held));
}

const Held* Site::framework() const {
    for (const auto& held : packages | std::views::values) {
        if (held->pick.rule.role == Role::framework) return held.get();
    }
    return nullptr;
}

Environment Site::environment() const {
    Environment environment;
    for (const auto& held : packages | std::views::values) environment.picks.push_back(held->pick);
    return environment;
}

std::string Site::signature(const PackageFacts& facts) const {
    std::string text = fmt::format("{} {} {} {}", python.value_or(Dotted()).text(), is_used, has_hidden_builds(),
                                   failure ? join(failure->reasons, " ") : "");
    for (const auto& held : packages | std::views::values) {
        const Pick& pick = held->pick;
        if ((pick.build && !pick.rule.is_gpu_library()) || facts.is_compiled_against(pick.name))
            text += " " + pick.title();
    }
    return text;
}

}  // namespace wg::recipe
