#include "base/quoting.hpp"
#include "base/url.hpp"
#include "explain/answer.hpp"
#include "explain/explanation.hpp"
#include "explain/rejections.hpp"

namespace wg {
namespace {

/// Why the best of `candidates`, which the user asked for, is not in the answer.
std::string why_replaced(Selector& selector, const Offering& offering, const std::vector<const Candidate*>& candidates,
                         const std::string& backend) {
    const Candidate& nearest = nearest_miss(selector, offering, candidates);
    const Assessment& miss = selector.assess(offering, nearest);
    const std::string asked = candidate_title(selector, offering, nearest);
    if (!miss.admitted && miss.verdict.code != codes::not_requested) return asked + " " + miss.verdict.reason;
    return fmt::format("{} does not go with the other requirements, which call for {}", asked, backend);
}

void add_pin_rewrites(const Graph& graph, const std::vector<InputLine>& written, Resolution& resolution) {
    Selector& selector = graph.selector();
    for (size_t i = 0; i < written.size(); ++i) {
        const Requirement& asked = written[i].requirement;
        const ResolvedPackage* given = resolution.find(asked.name);
        if (given == nullptr || asked.text() == selector.run_terms().lines[i].requirement.text()) continue;
        if (asked.url.empty() ? asked.specifiers.contains(Version::parse(given->version))
                              : without_fragment(asked.url) == given->link.url)
            continue;

        const Offering& offering = selector.offerings().get(asked.name, asked.url);
        std::vector<const Candidate*> candidates;
        for (const Candidate& candidate : offering.candidates()) {
            if (offering.matches(candidate, asked.specifiers)) candidates.push_back(&candidate);
        }
        std::string reason = candidates.empty() ? why_nothing_matches(offering, asked, selector.offerings())
                                                : why_replaced(selector, offering, candidates, given->build);
        if (!contains(given->version, "+") && !given->build.empty())
            reason += fmt::format("; the untagged file is the {} build", given->build);
        const std::string replacement = given->source == SourceKind::publisher
                                            ? given->requirement(true)
                                            : asked.name_with_extras() + "==" + given->version;
        resolution.rewrites.push_back(
            {mask_logins(asked.text()), replacement, reason, asked.name, selector.run_terms().lines[i].is_constraint});
    }
}

/// The first chosen build that a channel of the framework's index is a request for.
const Package* package_of_family(const Graph& graph, const std::string& framework) {
    const Package* found = nullptr;
    for (const auto& [name, package] : graph.packages()) {
        const Candidate* chosen = package.offering->rule().framework == framework ? graph.chosen(package) : nullptr;
        if (chosen == nullptr || graph.selector().assess(*package.offering, *chosen).build == nullptr) continue;
        if (found == nullptr || name == framework) found = &package;
    }
    return found;
}

/// The newest candidate in the channel that the user's lines allow, or null.
const Candidate* newest_in_channel(const Offering& offering, const Stack& channel,
                                   const std::vector<InputLine>& lines) {
    for (const Candidate& candidate : offering.candidates() | std::views::reverse) {
        const std::string_view place = candidate.channel.empty() ? candidate.version->local() : candidate.channel;
        if (Stack::find_in(place) == channel && candidate.obstacle != Obstacle::platform &&
            offering.is_allowed(candidate, lines))
            return &candidate;
    }
    return nullptr;
}

void add_channel_rewrite(const Graph& graph, const ChannelRequest& channel, Resolution& resolution) {
    const Package* package = package_of_family(graph, channel.framework);
    if (package == nullptr) return;
    Selector& selector = graph.selector();
    const Request& request = selector.request();
    const Offering& offering = *package->offering;
    const Candidate& chosen = *graph.chosen(*package);
    const Pick& pick = selector.offerings().pick(offering, chosen);
    const Build& build = *pick.build;
    const auto is_served = [&](const ChannelRequest& other) {
        return !build.stack || build.stack->overlaps(other.stack) || pick.built_against()->accepts(other.stack);
    };
    const auto pins_it = [&](const InputLine& line) { return stack_asked_by(line) == build.stack; };
    if (std::ranges::any_of(request.channels, is_served) || std::ranges::any_of(request.lines, pins_it)) return;

    const Candidate* asked = newest_in_channel(offering, channel.stack, selector.run_terms().lines);
    const std::string label = channel.stack.label();
    // A mirror's may be part of a name, as in `torch-cu126/+simple`.
    std::string sibling = channel.url;
    if (const size_t start = sibling.rfind(label); start != std::string::npos)
        sibling.replace(start, label.size(), build.label);
    resolution.rewrites.push_back({channel.url,
                                   sibling,
                                   asked == nullptr ? fmt::format("{} {} has no {} build", offering.name(),
                                                                  chosen.version->without_local().text(), label)
                                                    : why_replaced(selector, offering, {asked}, build.label),
                                   {}});
}

/// An index is named by its root, not by a package's page.
std::string place_of_page(const std::string& page, const std::string& name) {
    return page.ends_with("/" + name + "/") ? page.substr(0, page.size() - name.size() - 2) : page;
}

/// A publisher's page that the user named, where the wheel comes from its sibling.
void add_page_rewrites(const Graph& graph, Resolution& resolution) {
    for (const ResolvedPackage& given : resolution.packages) {
        if (given.source != SourceKind::publisher || given.page.empty()) continue;
        const Offering& offering = *graph.packages().at(given.name).offering;
        const Candidate& chosen = *graph.chosen(given.name);
        for (const Source& source : offering.sources()) {
            const std::string from = place_of_page(source.url, given.name);
            if (source.kind == SourceKind::publisher || source.provenance.source != given.publisher ||
                source.provenance.tag == chosen.channel ||
                std::ranges::count(resolution.rewrites, from, &Rewrite::from) > 0)
                continue;
            resolution.rewrites.push_back({from,
                                           place_of_page(given.page, given.name),
                                           fmt::format("that page has {} for {}, and this install needs {}", given.name,
                                                       source.provenance.tag, chosen.channel),
                                           {}});
        }
    }
}

}  // namespace

void add_rewrites(const Solution& solution, Resolution& resolution) {
    add_pin_rewrites(solution.graph(), applicable_lines(solution.request(), solution.offerings()), resolution);
    for (const ChannelRequest& channel : solution.request().channels)
        add_channel_rewrite(solution.graph(), channel, resolution);
    add_page_rewrites(solution.graph(), resolution);
    if (!resolution.rewrites.empty()) resolution.status = Status::rewritten;
}

}  // namespace wg
