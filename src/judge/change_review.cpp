#include "judge/change_review.hpp"

#include <set>

namespace wg {
namespace {

bool is_old_error(const Finding& finding, const Findings& start) {
    return std::ranges::any_of(start, [&](const Finding& old) {
        // Which of two is told to change depends on their order.
        const bool is_same = finding.about == Finding::About::clash ? old.is_between(finding.package, finding.other)
                                                                    : old.package == finding.package;
        return old.severity == Severity::error && old.code == finding.code && is_same;
    });
}

}  // namespace

ChangeReview review_change(const Environment& start, Change change, const Target& target, const Policy& policy) {
    std::set<std::string> added;
    for (const Pick& pick : change.add) added.insert(pick.name);
    ChangeReview reviewed{apply(start, std::move(change))};
    const auto stays = [&](const std::string& name) { return !name.empty() && !added.contains(name); };
    const auto is_as_before = [&](const std::string& name) {
        const Pick* old = start.find(name);
        return name.empty() || (old != nullptr && old->title() == reviewed.result.find(name)->title());
    };
    std::optional<Findings> before;
    for (Finding finding : review(reviewed.result, target, policy)) {
        if (finding.severity == Severity::error && is_as_before(finding.package) &&
            (finding.about != Finding::About::clash || is_as_before(finding.other))) {
            if (!before) before = review(start, target, policy);
            if (is_old_error(finding, *before)) finding.severity = Severity::warning;
        }
        // The libraries of a build that is replaced go with it.
        if (stays(finding.package) && start.find(finding.package)->rule.is_gpu_library()) continue;
        if (finding.severity == Severity::error && (stays(finding.package) || stays(finding.other))) {
            reviewed.breakage.push_back(std::move(finding));
        } else if (!stays(finding.package)) {
            reviewed.own.push_back(std::move(finding));
        }
    }
    return reviewed;
}

}  // namespace wg
