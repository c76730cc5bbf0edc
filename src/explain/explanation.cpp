#include "explain/explanation.hpp"

#include "explain/rejections.hpp"
#include "explain/remarks.hpp"

namespace wg {
namespace {

constexpr size_t most_groups = 3;

/// Groups items under a text, keeping the order in which texts first come.
template <class Item>
struct Groups {
    std::vector<std::pair<std::string, std::vector<Item>>> entries;

    void add(const std::string& key, Item item) {
        auto found = std::ranges::find(entries, key, [](const auto& entry) { return entry.first; });
        if (found == entries.end()) found = entries.emplace(entries.end(), key, std::vector<Item>());
        add_once(found->second, std::move(item));
    }
};

/// `a 1.0`, `a 1.0 and 1.1`, or `each of a 1.0 to 1.9`, which all take a verb in the singular.
std::string releases_in_words(const Offering& offering, std::vector<size_t> releases, std::string_view extra = {}) {
    std::ranges::sort(releases);
    const std::string name = extra.empty() ? offering.name() : fmt::format("{}[{}]", offering.name(), extra);
    const auto text = [&](size_t index) { return offering.releases()[index].version->text(); };
    if (releases.size() == 1) return fmt::format("{} {}", name, text(releases.front()));
    if (releases.size() == 2)
        return fmt::format("each of {} {} and {}", name, text(releases.front()), text(releases.back()));
    return fmt::format("each of {} releases of {} ({} to {})", releases.size(), name, text(releases.front()),
                       text(releases.back()));
}

class Explainer {
public:
    Explainer(const std::vector<Cause>& causes, const Graph& graph, bool is_brief)
        : causes_(causes),
          graph_(graph),
          selector_(graph.selector()),
          offerings_(selector_.offerings()),
          is_brief_(is_brief) {}

    Strings run() {
        std::vector<const Package*> packages;
        for (const Cause& cause : causes_) {
            if (cause.kind == Cause::Kind::user) explain_user(cause);
            if (cause.from != nullptr) add_once(packages, cause.from);
        }
        std::ranges::sort(packages, {}, &Package::release_node);
        for (const Package* package : packages) explain_dependencies(*package);
        for (const Package* package : packages) {
            explain_unusable(*package);
            explain_builds(*package);
        }
        explain_clashes();
        return std::move(lines_);
    }

private:
    [[nodiscard]] std::vector<size_t> indexes(const Package& package, Cause::Kind kind) const {
        std::vector<size_t> found;
        for (const Cause& cause : causes_) {
            if (cause.from == &package && cause.kind == kind) add_once(found, cause.index);
        }
        std::ranges::sort(found, std::greater());
        return found;
    }

    std::string with_absence(std::string text, const Cause& cause) {
        const Offering& offering = *cause.to->offering;
        const auto matches = [&](const Candidate& candidate) {
            return offering.matches(candidate, cause.requirement->specifiers);
        };
        if (std::ranges::any_of(offering.candidates(), matches)) return text;
        return fmt::format("{}, but {}", text, why_nothing_matches(offering, *cause.requirement, offerings_));
    }

    void explain_user(const Cause& cause) {
        const InputLine& line = *cause.line;
        const std::string place = line.place.empty() ? "" : fmt::format(" ({})", line.place);
        add_once(lines_,
                 with_absence(fmt::format("{} {}{}", line.is_constraint ? "a constraint allows only" : "you ask for",
                                          line.text.empty() ? line.requirement.text() : line.text, place),
                              cause));
    }

    void explain_dependencies(const Package& package) {
        Groups<const Cause*> by_target;
        for (const Cause& cause : causes_) {
            if (cause.from == &package && cause.requirement != nullptr && cause.kind != Cause::Kind::clash)
                by_target.add(cause.requirement->name, &cause);
        }
        for (auto& [name, causes] : by_target.entries) {
            std::ranges::stable_sort(causes, std::greater(), &Cause::index);
            Groups<const Cause*> by_text;
            for (const Cause* cause : causes)
                by_text.add(cause->requirement->text() + std::string(cause->extra), cause);
            const size_t shown = by_text.entries.size() > most_groups ? 1 : by_text.entries.size();
            std::vector<size_t> releases;
            for (size_t i = 0; i < by_text.entries.size(); ++i) {
                for (const Cause* cause : by_text.entries[i].second) add_once(releases, cause->index);
                if (i >= shown) continue;
                const Cause& first = *by_text.entries[i].second.front();
                const std::string who = releases_in_words(*package.offering, std::exchange(releases, {}), first.extra);
                lines_.push_back(first.kind == Cause::Kind::bound
                                     ? fmt::format("{} works only with {}, although its metadata does not say so", who,
                                                   first.requirement->text())
                                     : with_absence(fmt::format("{} needs {}", who, first.requirement->text()), first));
            }
            if (!releases.empty()) {
                lines_.push_back(fmt::format("{} needs a {} that cannot be had either",
                                             releases_in_words(*package.offering, releases), name));
            }
        }
    }

    std::string why_not_taken(const Offering& offering, const Candidate& candidate) {
        if (candidate.usable() && graph_.is_barred_yank(candidate)) {
            const std::string reason = candidate.file.link().yank_reason;
            return "is yanked" + (reason.empty() ? "" : ": " + reason);
        }
        const Assessment& assessment = selector_.assess(offering, candidate);
        // A library that may lie unused is not ruled out by its verdict.
        const bool is_excused = offering.rule().role == Role::runtime && candidate.usable() &&
                                !graph_.must_run(graph_.packages().at(offering.name())) &&
                                assessment.verdict.code != codes::denied;
        return assessment.admitted || is_excused ? "" : assessment.verdict.reason;
    }

    void explain_unusable(const Package& package) {
        const Offering& offering = *package.offering;
        Groups<size_t> by_reason;
        if (!indexes(package, Cause::Kind::unusable).empty()) {
            for (const Candidate* candidate : demanded_candidates(package, causes_)) {
                const std::string reason = why_not_taken(offering, *candidate);
                if (!reason.empty()) by_reason.add(reason, candidate->release);
            }
        }
        for (const size_t index : indexes(package, Cause::Kind::defect)) {
            const Dependencies& stated = offerings_.dependencies(offering, offering[index], every_extra);
            by_reason.add(stated.defect.empty() ? stated.invalidity() : stated.defect, offering[index].release);
        }
        for (const Cause& cause : causes_) {
            if (cause.from == &package && cause.kind == Cause::Kind::missing_extra)
                by_reason.add(fmt::format("has no extra '{}', and would run on the CPU", cause.extra), cause.index);
        }
        for (const auto& [reason, releases] : by_reason.entries | std::views::take(most_groups)) {
            lines_.push_back(releases_in_words(offering, releases) + " " + reason);
        }
        if (by_reason.entries.size() > most_groups)
            lines_.push_back(fmt::format("older releases of {} fail in like ways", offering.name()));
    }

    void explain_builds(const Package& package) {
        const Offering& offering = *package.offering;
        std::vector<size_t> releases = indexes(package, Cause::Kind::builds);
        if (releases.empty()) return;
        const auto stable =
            std::ranges::find_if(releases, [&](size_t i) { return !offering.releases()[i].version->is_prerelease(); });
        const size_t newest = stable == releases.end() ? releases.front() : *stable;
        std::erase(releases, newest);

        std::vector<const Candidate*> candidates = demanded_candidates(package, causes_);
        std::erase_if(candidates, [&](const Candidate* candidate) { return candidate->release != newest; });
        // Other platforms' builds are worth a line only if there is nothing else.
        if (std::ranges::any_of(candidates, [](const Candidate* c) { return c->obstacle != Obstacle::platform; })) {
            std::erase_if(candidates, [](const Candidate* c) { return c->obstacle == Obstacle::platform; });
        }
        Groups<std::string> by_reason;
        Strings usable;
        for (const Candidate* candidate : candidates | std::views::reverse) {
            const std::string reason = why_not_taken(offering, *candidate);
            const Build* build = selector_.assess(offering, *candidate).build;
            if (!reason.empty()) {
                by_reason.add(reason, build_title(*candidate, build));
            } else if (build != nullptr) {
                add_once(usable, build->label);
            }
        }
        const std::string release = releases_in_words(offering, {newest});
        if (!usable.empty()) with_builds_.push_back(&package);
        if (is_brief_ && !usable.empty()) {
            limited_.push_back(fmt::format("{} can be used only as {}", release, in_words(usable, "or")));
            return;
        }
        if (is_brief_ && !candidates.empty()) {
            const Candidate& nearest = nearest_miss(selector_, offering, candidates);
            lines_.push_back(candidate_title(selector_, offering, nearest) + " " + why_not_taken(offering, nearest));
            return;
        }
        if (!usable.empty() && by_reason.entries.empty() && releases.empty()) bare_line_ = lines_.size();
        lines_.push_back(usable.empty() ? fmt::format("{} has no usable build here:", release)
                                        : fmt::format("{} can be used only as {}{}", release, in_words(usable, "or"),
                                                      by_reason.entries.empty() ? "" : ":"));
        for (const auto& [reason, builds] : by_reason.entries)
            lines_.push_back(fmt::format("  {}: {}", join(builds, ", "), reason));
        if (!releases.empty())
            lines_.push_back(fmt::format("{} does no better", releases_in_words(offering, releases)));
    }

    void explain_clashes() {
        std::map<const Package*, size_t> told;
        for (const Cause& cause : causes_) {
            if (cause.kind == Cause::Kind::clash && told[cause.from]++ == 0) lines_.emplace_back(cause.text);
        }
        // That a release has builds is worth saying only where they meet another package's.
        if (bare_line_ && with_builds_.size() == 1 && told.empty())
            lines_.erase(lines_.begin() + static_cast<std::ptrdiff_t>(*bare_line_));
        if (is_brief_ && lines_.empty()) lines_ = limited_;
        if (!is_brief_ && with_builds_.size() > 1)
            lines_.emplace_back("what is compiled against a framework must share its stack");
    }

    const std::vector<Cause>& causes_;
    const Graph& graph_;
    Selector& selector_;
    OfferingCache& offerings_;
    bool is_brief_;
    Strings lines_;
    /// In brief, the builds that a release is limited to. They are told only if nothing else is.
    Strings limited_;
    std::vector<const Package*> with_builds_;
    /// The line that lists a release's builds and rules none out.
    std::optional<size_t> bare_line_;
};

std::string why_tag_is_missing(const Offering& offering, const Version& pinned) {
    Strings builds;
    Strings releases;
    for (const Candidate& candidate : offering.candidates()) {
        const std::string_view tag = candidate.version->local();
        if (tag == pinned.local()) add_once(releases, offering.releases()[candidate.release].version->text());
        if (candidate.version->public_key() == pinned.public_key() && candidate.obstacle != Obstacle::platform) {
            add_once(builds, tag.empty() ? "an untagged one" : fmt::format("+{}", tag));
        }
    }
    std::string text =
        fmt::format("{} {} has no +{} build", offering.name(), pinned.without_local().text(), pinned.local());
    if (!builds.empty()) text += fmt::format(" (it has {})", in_words(builds));
    if (releases.empty()) return text + ", nor has any other release";
    return fmt::format("{}; +{} exists only for {}", text, pinned.local(), in_words(releases));
}

}  // namespace

std::string build_title(const Candidate& candidate, const Build* build) {
    if (!candidate.version->local().empty()) return fmt::format("+{}", candidate.version->local());
    if (build == nullptr) return "untagged";
    if (!candidate.from_wheel) return "the source archive";
    return build->stack ? build->label + " (untagged)" : "the wheel";
}

std::string why_nothing_matches(const Offering& offering, const Requirement& requirement, OfferingCache& offerings) {
    if (offering.direct() != nullptr)
        return fmt::format("{} holds {}", offering.direct()->link.url, offering[0].version->text());
    if (const std::string wheels = variant_wheels(offering, requirement.specifiers); !wheels.empty())
        return "there are only " + wheels;
    if (offering.releases().empty()) {
        const Strings places = offerings.catalog().places(offering.name());
        if (places.empty()) return "there is no index to look in";
        return fmt::format("no package of that name is in {}", in_words(places, "or"));
    }
    const Specifier* pin = requirement.specifiers.pin();
    if (pin != nullptr && pin->version() && !pin->version()->local().empty()) {
        const auto same_release = [&](const Release& release) {
            return release.version->public_key() == pin->version()->public_key();
        };
        if (std::ranges::any_of(offering.releases(), same_release))
            return why_tag_is_missing(offering, *pin->version());
    }
    Strings versions;
    for (const Release& release : offering.releases()) versions.push_back(release.version->text());
    const std::vector<Specifier>& clauses = requirement.specifiers.clauses();
    const auto named =
        std::ranges::find_if(clauses, [](const Specifier& clause) { return clause.version().has_value(); });
    if (named == clauses.end() || versions.size() <= 4)
        return fmt::format("{} has only {}", offering.name(), in_words(versions));
    const auto above = std::ranges::partition_point(offering.releases(),
                                                    [&](const Release& r) { return *r.version < named->version(); });
    const auto first = std::clamp<std::ptrdiff_t>(above - offering.releases().begin() - 2, 0, std::ssize(versions) - 4);
    return fmt::format("{} has no such release; the nearest are {}", offering.name(),
                       in_words({versions.begin() + first, versions.begin() + first + 4}));
}

std::vector<const Candidate*> demanded_candidates(const Package& package, const std::vector<Cause>& causes) {
    const Offering& offering = *package.offering;
    std::vector<const Candidate*> candidates;
    for (const Candidate& candidate : offering.candidates() | std::views::reverse) {
        bool users_allow = true;
        std::optional<bool> some_dependent_allows;
        for (const Cause& cause : causes) {
            if (cause.to != &package) continue;
            const bool matches = offering.matches(candidate, cause.requirement->specifiers);
            if (cause.kind == Cause::Kind::user) users_allow &= matches;
            if (cause.kind == Cause::Kind::dependency)
                some_dependent_allows = matches || some_dependent_allows.value_or(false);
        }
        const bool users_ask = std::ranges::any_of(
            causes, [&](const Cause& c) { return c.to == &package && c.kind == Cause::Kind::user; });
        if (users_allow && (users_ask || some_dependent_allows.value_or(true))) candidates.push_back(&candidate);
    }
    return candidates;
}

Strings explain(const std::vector<Cause>& causes, const Graph& graph) {
    return Explainer(causes, graph, false).run();
}

Strings explain_briefly(const std::vector<Cause>& causes, const Graph& graph) {
    return Explainer(causes, graph, true).run();
}

}  // namespace wg
