#include "explain/rejections.hpp"

#include "explain/answer.hpp"
#include "explain/explanation.hpp"

namespace wg {
namespace {

std::string why_outranked(const Assessment& loser, const Assessment& winner, const Target& target) {
    const auto [differs, unused] = std::ranges::mismatch(loser.rank, winner.rank);
    const std::string label = winner.build == nullptr ? "another file" : winner.build->label;
    if (differs == loser.rank.end()) return "is the same build in another file";
    if (loser.rank < winner.rank) return fmt::format("would run, but the other requirements call for {}", label);
    if (loser[Criterion::compiled] > 0) return "would have to be compiled";
    switch (static_cast<Criterion>(differs - loser.rank.begin())) {
        case Criterion::unverified: return "would run, but its index cannot be reached";
        case Criterion::not_kept: return fmt::format("would run, but {} is already in use", label);
        case Criterion::not_site: return "would run, but this site has a build of its own";
        case Criterion::cards_left: return "serves fewer of the GPUs";
        case Criterion::from_publisher: return "would run, but your own indexes have a wheel";
        case Criterion::warned:
            for (const Notice& caution : loser.verdict.cautions) {
                if (caution.severity == Severity::warning) return std::string(before(caution.message, ". "));
            }
            if (!target.toolkit()) return loser.verdict.reason;
            [[fallthrough]];
        case Criterion::toolkit:
            return fmt::format("would run, but the loaded toolkit is {}", target.toolkit().value_or(Stack()).title());
        case Criterion::driver_demand: return "would run, but asks more of a driver that is unknown";
        case Criterion::not_default: return fmt::format("would run, but {} is the default build", label);
        case Criterion::driver_short: return fmt::format("would run, but the driver supports {} in full", label);
        case Criterion::age: return fmt::format("would run, but {} is newer", label);
        case Criterion::variant: return "is the same build in another file";
        default: return loser.verdict.reason;
    }
}

/// `chosen` is the candidate in the answer, if there is one.
void add_release(const Graph& graph, const Offering& offering, const Release& release, const Candidate* chosen,
                 Resolution& resolution) {
    Selector& selector = graph.selector();
    bool first = true;
    Strings seen;
    for (const Candidate* candidate : builds_for_platform(offering, release)) {
        const bool sorts_first =
            candidate->usable() && std::exchange(first, false) && candidate->source() != SourceKind::known_files;
        const Assessment& own = selector.assess(offering, *candidate);
        if (candidate == chosen || own.build == nullptr) continue;
        const bool same_release = chosen != nullptr && chosen->release == candidate->release;
        RejectedBuild entry{offering.name(),  candidate->version->text(), own.build->label,
                            own.verdict.code, own.verdict.reason,         sorts_first,
                            same_release};
        if (own.admitted && graph.is_barred_yank(*candidate)) {
            entry.code = codes::yanked;
            entry.reason = "is yanked";
        } else if (own.admitted && !same_release) {
            entry.code = codes::conflict;
            entry.reason = "would run, but conflicts with other requirements";
        } else if (own.admitted) {
            const Assessment& winner = selector.assess(offering, *chosen);
            if (winner.build != nullptr && winner.build->label == own.build->label) continue;
            if (own.verdict.code.empty() || own.verdict.code == winner.verdict.code) entry.code = codes::outranked;
            entry.reason = why_outranked(own, winner, selector.offerings().target());
        }
        if (has(seen, entry.build + entry.reason)) continue;
        seen.push_back(entry.build + entry.reason);
        resolution.rejected.push_back(std::move(entry));
    }
}

/// A library has no builds to choose from, so the proof only says that its files cannot be used.
void add_refused_library(const Graph& graph, const Package& package, const std::vector<Cause>& proof,
                         Resolution& resolution) {
    const auto rules_it_out = [&](const Cause& cause) {
        return cause.from == &package && cause.kind == Cause::Kind::unusable;
    };
    if (std::ranges::none_of(proof, rules_it_out)) return;
    for (const Candidate* candidate : demanded_candidates(package, proof)) {
        const Assessment& own = graph.selector().assess(*package.offering, *candidate);
        if (!candidate->usable() || own.verdict.fit != Fit::incompatible) continue;
        resolution.rejected.push_back({package.offering->name(), candidate->version->text(),
                                       own.build == nullptr ? "" : own.build->label, own.verdict.code,
                                       own.verdict.reason});
        return;
    }
}

}  // namespace

const Candidate& nearest_miss(Selector& selector, const Offering& offering,
                              const std::vector<const Candidate*>& candidates) {
    const auto distance = [&](const Candidate* candidate) {
        const Assessment& assessment = selector.assess(offering, *candidate);
        const Verdict& verdict = assessment.verdict;
        const bool cpu_build = assessment.build != nullptr && assessment.build->stack == Stack();
        const bool beside_the_point =
            verdict.code == codes::wrong_vendor || (cpu_build && selector.offerings().target().wants_gpu());
        return std::tuple(beside_the_point, !offering.is_wheel(*candidate), verdict.tier, !candidate->usable(),
                          verdict.remedy.empty(), verdict.driver_needed, *candidate->version);
    };
    return **std::ranges::min_element(candidates, {}, distance);
}

std::string candidate_title(Selector& selector, const Offering& offering, const Candidate& candidate) {
    const Build* build = selector.assess(offering, candidate).build;
    return title(offering.name(), candidate.version->text(), build == nullptr ? "" : build->label);
}

void add_rejections(const Graph& graph, Resolution& resolution) {
    const Package* lead = lead_package(graph);
    for (const auto& [name, package] : graph.packages()) {
        const Offering& offering = *package.offering;
        const Candidate* chosen = offering.has_builds() ? graph.chosen(package) : nullptr;
        if (chosen == nullptr) continue;
        add_release(graph, offering, offering.releases()[chosen->release], chosen, resolution);
        if (&package != lead) continue;
        for (const size_t index : newer_releases(graph, offering, *chosen)) {
            add_release(graph, offering, offering.releases()[index], chosen, resolution);
            if (!graph.selector().request().explain) break;
        }
    }
}

void add_refused_builds(const Graph& graph, Resolution& resolution) {
    const std::vector<Cause> proof = graph.proof();
    std::map<const Package*, size_t> newest;
    for (const Cause& cause : proof) {
        if (cause.kind == Cause::Kind::builds) newest[cause.from] = std::max(newest[cause.from], cause.index);
    }
    for (const auto& [name, package] : graph.packages()) {
        if (newest.contains(&package))
            add_release(graph, *package.offering, package.offering->releases()[newest[&package]], nullptr, resolution);
        if (!newest.contains(&package) && package.offering->rule().role == Role::runtime)
            add_refused_library(graph, package, proof, resolution);
    }
}

}  // namespace wg
