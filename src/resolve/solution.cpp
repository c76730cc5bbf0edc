#include "resolve/solution.hpp"

#include "resolve/reading.hpp"

namespace wg {
namespace {

std::unique_ptr<SolverRun> run_like_pip(OfferingCache& offerings, const Request& request) {
    RunTerms blind{applicable_lines(request, offerings), offerings.target().cards(), Tier::bad};
    blind.like_pip = true;
    return std::make_unique<SolverRun>(offerings, request, std::move(blind), Discoveries());
}

/// The frameworks that the installer would take from a nightly or test channel. They are never swapped for stable.
Strings unstable_frameworks(const Request& request, const Target& target, Catalog& catalog) {
    Strings names;
    if (std::ranges::none_of(request.channels, &ChannelRequest::is_unstable)) return names;
    OfferingCache offerings(catalog, target, request);
    const std::unique_ptr<SolverRun> blind = run_like_pip(offerings, request);
    for (const ChannelRequest& channel : request.channels) {
        const Candidate* taken = channel.is_unstable ? blind->graph->chosen(channel.framework) : nullptr;
        if (taken != nullptr && taken->file.source->url.starts_with(channel.url)) add_once(names, channel.framework);
    }
    return names;
}

}  // namespace

Solution::Solution(Request request, const Target& target, Catalog& catalog, Readings readings, Chooser chooser)
    : request_(std::move(request)) {
    const Solve solve = [&](Readings known) {
        OwnedRun next{std::make_unique<OfferingCache>(catalog, target, request_, std::move(known)), nullptr};
        for (;;) {
            next.run = chooser == Chooser::pip ? run_like_pip(*next.offerings, request_)
                                               : make_attempts(*next.offerings, request_);
            known = next.offerings->readings();
            if (!next.run->solved || !read_due_wheels(next.run->selector, next.run->graph->files(), known)) return next;
            next.run.reset();
            next.offerings->learn(std::move(known));
        }
    };
    readings.is_on = true;
    readings.must_fit = readings.freed = {};
    if (chooser == Chooser::wheelguard) readings.unstable = unstable_frameworks(request_, target, catalog);
    owned_ = solve(std::move(readings));
    if (chooser == Chooser::pip) return;
    for (const Framework& framework : target.facts().packages.frameworks()) {
        if (const Candidate* first = graph().chosen(framework.name))
            first_choices_[framework.name] = first->version->without_local();
    }
    owned_ = seek_wheels(std::move(owned_), solve);
}

const Version* Solution::choice_if_compiled(const std::string& framework) const {
    const auto found = first_choices_.find(framework);
    return found == first_choices_.end() || offerings().readings().must_fit.empty() ? nullptr : &found->second;
}

}  // namespace wg
