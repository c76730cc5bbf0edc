#include "explain/audit.hpp"

#include "base/url.hpp"
#include "explain/answer.hpp"
#include "explain/explanation.hpp"
#include "explain/remarks.hpp"
#include "judge/change_review.hpp"
#include "packaging/filename.hpp"
#include "resolve/solution.hpp"

namespace wg {
namespace {

/// Adds what only the graph knows: who needs each package, and what is amiss with it apart from its build.
void add_graph(const Graph& graph, Resolution& audit) {
    Resolution seen = read_packages(graph);
    for (ResolvedPackage& package : seen.packages) {
        package.fit = audit.find(package.name)->fit;
        package.basis = audit.find(package.name)->basis;
        const auto is_named = [&](const ChannelRequest& one) {
            return one.is_out_of_reach && one.stack.label() == package.build;
        };
        if (package.build.empty() || !is_vendors(package.source) ||
            std::ranges::any_of(graph.selector().request().channels, is_named))
            continue;
        audit.notices.warn(
            codes::source_missing,
            fmt::format("pip finds {} {} only if it is given the {} index, which this input does not name",
                        package.name, package.version, graph.packages().at(package.name).offering->rule().index));
    }
    audit.packages = std::move(seen.packages);
    for (const Notice& notice : seen.notices) {
        if (notice.code.is_one_of({codes::incomplete, codes::yanked, codes::unverified, codes::unknown_extra,
                                   codes::cpu_only_package, codes::predates_python, codes::old_metadata}))
            audit.notices.add(notice);
    }
}

/// Whether each build that does not serve the cards has another, of its own release, that does.
bool other_builds_serve(const Cards& cards, const Environment& environment, const Request& request,
                        const Target& target, Catalog& indexes) try {
    OfferingCache offerings(indexes, target, request);
    Selector selector(offerings, request, {.cards = cards, .tier = Tier::jit});
    return std::ranges::all_of(environment.picks, [&](const Pick& pick) {
        if (!pick.build || pick.is_optional || pick.rule.is_gpu_library() ||
            target.judge(*pick.build, cards).tier != Tier::bad)
            return true;
        const Offering& offering = offerings.get(pick.name);
        return std::ranges::any_of(offering.candidates(), [&](const Candidate& other) {
            if (!other.usable() || other.version->public_key() != pick.version.public_key()) return false;
            const Assessment& assessment = selector.assess(offering, other);
            return assessment.admitted && assessment.build != nullptr && !assessment.build->lacks_evidence();
        });
    });
} catch (const Error&) {
    return false;
}

/// A build may leave out the most capable card only where `resolve` could do no better.
Cards cards_to_judge_by(const Environment& environment, const Policy& policy, const Request& request,
                        const Target& target, Catalog& indexes) {
    Cards served = cards_served(environment, target, policy);
    const std::vector<Cards>& sets = policy.card_sets;
    const bool is_lesser = std::ranges::find(sets, served) - sets.begin() > 1;
    return is_lesser && other_builds_serve(sets[1], environment, request, target, indexes) ? sets[1] : served;
}

/// What is wrong with the file itself, or with taking it: it is for another platform, denied, or not what was asked
/// for.
Findings objections_to(const std::vector<Taken>& files, const Environment& environment, Selector& selector) {
    Findings findings;
    for (size_t i = 0; i < files.size(); ++i) {
        const Verdict& verdict = selector.assess(*files[i].offering, *files[i].candidate).verdict;
        const Pick& pick = environment.picks[i];
        if (!files[i].candidate->usable() ||
            verdict.code.is_one_of({codes::denied, codes::not_requested, codes::nvcc_mismatch}))
            findings.push_back(finding_on(pick, Finding::About::build, verdict.code, Severity::error, verdict.reason));
    }
    return findings;
}

RunTerms terms_of_audit(Wishes asked, const Request& request, const Target& target) {
    RunTerms run_terms{.cards = cards_to_serve(request, asked, target).front(), .tier = Tier::unsure};
    if (request.accelerator) run_terms.only = {asked.emplace_back(Wish{*request.accelerator, {}})};
    run_terms.kept = wishes_to_keep(std::move(asked), target);
    return run_terms;
}

void add_packages(const std::vector<Taken>& files, Selector& selector, Resolution& result) {
    OfferingCache& offerings = selector.offerings();
    for (const Taken& file : files) {
        ResolvedPackage& package =
            result.packages.emplace_back(ResolvedPackage{file.offering->name(), file.candidate->version->text()});
        package.link = file.offering->link(*file.candidate);
        package.source = file.candidate->source();
        record_verdict(selector.assess(*file.offering, *file.candidate), file.is_needed, *file.offering,
                       *file.candidate, offerings, package);
        add_file_remarks(selector, *file.offering, *file.candidate, result.notices);
    }
}

class NamesCatalog final : public CatalogOverlay {
public:
    NamesCatalog(Catalog& base, const PackageFacts& facts, const ChannelsOf& channels)
        : CatalogOverlay(base), facts_(facts), channels_(channels) {}

    const Sources& sources(const std::string& name) override {
        const auto [slot, is_new] = sources_.try_emplace(name);
        if (!is_new) return slot->second;
        const Strings channels = channels_(name);
        std::vector<Link> links;
        for (const KnownFile& file : facts_.known_files(name)) {
            if (has(channels, file.channel))
                links.push_back({.filename = file.filename,
                                 .url = fmt::format("known:/{}/{}", file.channel, percent_encode(file.filename))});
        }
        if (!links.empty())
            slot->second = {{&listings_.emplace_back(name, links), SourceKind::general, "the built-in facts", true}};
        return slot->second;
    }

    const Metadata& metadata(const Link& /*link*/) override { return unreadable_metadata; }
    const DirectFile& direct(const std::string& url) override {
        const Link link = RawLink{url}.link();
        const Metadata named{.version = version_of_wheel_url(url).value_or(Version()).text(),
                             .certainty = Certainty::unreadable};
        return direct_files_.try_emplace(url, DirectFile{link, named}).first->second;
    }
    const Contents* contents(const Link& /*link*/) override { return nullptr; }
    const Contents* look_inside(const Link& /*link*/, Depth /*depth*/, bool /*is_asked*/) override { return nullptr; }
    void start_looking_inside(const Link& /*link*/) override {}
    void when_listed(const std::string& /*name*/, std::function<void()> then) override { then(); }
    void when_described(const Link& /*link*/, std::function<void()> then) override { then(); }

private:
    const PackageFacts& facts_;
    const ChannelsOf& channels_;

    std::deque<Listing> listings_;
    std::map<std::string, DirectFile> direct_files_;
    std::map<std::string, Sources> sources_;
};

}  // namespace

void name_backend(const Environment& environment, Resolution& result) {
    for (const Pick& pick : environment.picks) {
        if (pick.build && !pick.rule.is_gpu_library() &&
            (result.backend.empty() || pick.rule.role == Role::framework)) {
            result.backend = pick.build->label;
            result.lead = pick.name;
        }
    }
    const auto is_judged = [](const Pick& pick) { return pick.build || pick.rule.is_cuda_itself(); };
    if (result.status != Status::refused && std::ranges::none_of(environment.picks, is_judged))
        result.notices.note(codes::nothing_judged,
                            "no GPU package was found in it, so nothing was judged against the GPU");
}

Resolution installers_failure(const Solution& solution) {
    Resolution refusal{.status = Status::refused, .concerns_builds = false};
    refusal.reasons = explain(solution.graph().proof(), solution.graph());
    refusal.reasons.insert(refusal.reasons.begin(), "the installer would fail");
    return refusal;
}

std::vector<Taking> takings_of(const Solution& solution, Notices& notices) {
    const Graph& graph = solution.graph();
    const Request& request = solution.request();
    OfferingCache& offerings = solution.offerings();
    const Wishes asked = wishes_of(request.channels, graph.selector().run_terms().lines, offerings.facts());
    Selector selector(offerings, request, terms_of_audit(asked, request, offerings.target()));
    const std::vector<Taken> files = graph.files();
    const Environment environment{graph.pick_all()};
    const Strings kept = selector.policy_for(files).kept;
    const Findings objections = objections_to(files, environment, selector);
    Resolution audit;
    add_packages(files, selector, audit);
    add_graph(graph, audit);
    std::vector<Taking> all;
    for (size_t i = 0; i < files.size(); ++i) {
        const std::string& name = environment.picks[i].name;
        Taking& taking =
            all.emplace_back(Taking{environment.picks[i], *audit.find(name), files[i].place, has(kept, name)});
        std::ranges::copy_if(objections, std::back_inserter(taking.objections),
                             [&](const Finding& one) { return one.package == name; });
    }
    notices.add(audit.notices);
    return all;
}

Resolution audit_request(const Request& request, const Target& target, Catalog& catalog) {
    const Solution solution(request, target, catalog, {}, Solution::Chooser::pip);
    const Graph& graph = solution.graph();
    if (!solution.solved()) {
        Resolution refusal = installers_failure(solution);
        add_verdicts_on_the_rest(
            solution, [&](const Request& rest) { return audit_request(rest, target, catalog); }, refusal);
        refusal.notices.remove(codes::nothing_judged);
        return refusal;
    }
    OfferingCache& offerings = solution.offerings();
    const Wishes asked = wishes_of(request.channels, graph.selector().run_terms().lines, offerings.facts());
    Resolution audit = audit_files(graph.files(), graph.pick_all(), asked, request, offerings, catalog);
    if (audit.status != Status::refused) add_graph(graph, audit);
    return audit;
}

Resolution audit_files(const std::vector<Taken>& files, std::vector<Pick> picks, Wishes asked, const Request& request,
                       OfferingCache& offerings, Catalog& indexes) {
    const Target& target = offerings.target();
    const Environment environment{std::move(picks), request.system_has};
    const std::vector<Cards> card_sets = cards_to_serve(request, asked, target);
    RunTerms run_terms = terms_of_audit(std::move(asked), request, target);
    Policy policy = Selector(offerings, request, run_terms).policy_for(files);
    policy.card_sets = card_sets;
    run_terms.cards = cards_to_judge_by(environment, policy, request, target, indexes);
    policy.card_sets = {run_terms.cards};
    Selector selector(offerings, request, run_terms);

    Findings findings = objections_to(files, environment, selector);
    const size_t objections = findings.size();
    ChangeReview reviewed = review_change(request.start(), {.add = environment.picks}, target, policy);
    for (Finding& finding : reviewed.own) {
        const bool is_barred =
            std::ranges::count(std::span(findings).first(objections), finding.package, &Finding::package) > 0;
        // Each line that has to change is named.
        const bool is_news =
            !finding.is_consequence ||
            (finding.severity == Severity::error && finding.about == Finding::About::build && finding.other.empty());
        if (is_news && (!is_barred || finding.about != Finding::About::build)) findings.push_back(std::move(finding));
    }
    Resolution result;
    for (const Finding& finding : findings) {
        const std::string& place =
            files.at(static_cast<size_t>(environment.find(finding.package) - environment.picks.data())).place;
        add_finding(finding, environment,
                    request.on_mismatch == OnMismatch::warn && finding.about == Finding::About::lack, result,
                    (place.empty() ? "" : place + ": ") + "the installer would take");
        if (!result.rejected.empty() && result.rejected.back().name == finding.package)
            result.rejected.back().place = place;
    }
    for (const Finding& finding : reviewed.breakage)
        add_finding(finding, reviewed.result, false, result, "the environment would have");
    name_backend(environment, result);
    if (result.status == Status::refused) return result;
    add_packages(files, selector, result);
    return result;
}

std::optional<Resolution> audit_names(Request request, const Target& target, Catalog& catalog,
                                      const ChannelsOf& channels) {
    const PackageFacts& facts = target.facts().packages;
    NamesCatalog names(catalog, facts, channels);
    Strings unjudged;
    std::erase_if(request.lines, [&](const InputLine& line) {
        const Requirement& wanted = line.requirement;
        // Which release an open range gets depends on the index, and on what the other packages need.
        const bool is_told = wanted.url.empty()
                                 ? wanted.specifiers.pin() != nullptr && facts.rule(wanted.name).has_builds() &&
                                       !names.sources(wanted.name).empty()
                                 : stack_asked_by(line).has_value();
        if (!is_told && !line.is_constraint) add_once(unjudged, wanted.name.empty() ? line.text : wanted.name);
        return !is_told;
    });
    for (InputLine& line : request.lines) line.hashes.clear();
    request.no_deps = true;
    // A file that data/ does not know may well exist.
    if (!Solution(request, target, names, {}, Solution::Chooser::pip).solved()) return std::nullopt;
    Resolution audit = audit_request(request, target, names);
    if (audit.packages.empty() && audit.rejected.empty()) return std::nullopt;

    for (ResolvedPackage& package : audit.packages) {
        package.source = SourceKind::known_files;
        package.link.url.clear();
    }
    audit.notices.remove(codes::incomplete);
    unjudged.emplace_back("all dependencies");
    audit.notices.warn(
        codes::not_judged,
        "offline, only the pinned GPU packages were judged, by their names. Not judged: " + in_words(unjudged));
    return audit;
}

}  // namespace wg
