#include "explain/answer.hpp"

#include "explain/remarks.hpp"
#include "judge/change_review.hpp"
#include "resolve/passed_over.hpp"

namespace wg {
namespace {

Pin pin_for(const Offering& offering, const Candidate& candidate) {
    // A publisher's page is not handed on, since it could supply other packages too.
    if (offering.direct() != nullptr || candidate.source() == SourceKind::publisher) return Pin::url;
    if (!candidate.version->local().empty()) return Pin::version;
    if (candidate.source() == SourceKind::installed) return Pin::identity;
    if (is_hidden_from_installer(candidate.source()) && !offering.rule().index.empty() &&
        !offering.rule().only_on_index)
        return Pin::url;
    Pin pin = Pin::version;
    for (const uint32_t index : offering.releases()[candidate.release].candidates()) {
        const Candidate& other = offering[index];
        if (&other == &candidate || !other.usable() || is_hidden_from_installer(other.source()) ||
            !offering.is_wheel(other))
            continue;
        pin = std::max(pin, other.version->local().empty() ? Pin::url : Pin::identity);
    }
    return pin;
}

class AnswerReader {
public:
    explicit AnswerReader(const Graph& graph)
        : graph_(graph),
          selector_(graph.selector()),
          offerings_(selector_.offerings()),
          target_(offerings_.target()),
          lead_(lead_package(graph)) {}

    Resolution read(bool is_reviewed) {
        for (const auto& [name, package] : graph_.packages()) {
            if (const Candidate* candidate = graph_.chosen(package)) add(package, *candidate);
        }
        for (ResolvedPackage& package : result_.packages) {
            package.needed_by = std::move(needed_by_[package.name]);
            package.is_held |= is_held_by_own_bound(package.name);
            package.needs_pin = package.needs_pin || installer_would_try_newer(package.name);
        }
        add_shared_remarks();
        add_load_remarks(graph_, result_);
        add_cpu_only_hints();
        if (is_reviewed) add_findings();
        return std::move(result_);
    }

private:
    /// An installer knows only the limits in the metadata: not those of data/ or a site, nor what was read in a wheel.
    bool installer_would_try_newer(const std::string& name) {
        const Package& package = graph_.packages().at(name);
        const Offering& offering = *package.offering;
        const Candidate& chosen = *graph_.chosen(package);
        const std::vector<const Requirement*>& stated = stated_[name];
        return std::ranges::any_of(offering.candidates(), [&](const Candidate& other) {
            const auto allows = [&](const Requirement* need) { return offering.matches(other, need->specifiers); };
            return other.release > chosen.release && other.usable() && !other.yanked &&
                   (selector_.request().prereleases || !other.version->is_prerelease()) &&
                   offering.is_allowed(other, selector_.run_terms().lines) && std::ranges::all_of(stated, allows);
        });
    }

    /// As a pyarrow that needs NumPy 2, and does not say so, is where another package needs NumPy 1.
    bool is_held_by_own_bound(const std::string& name) {
        const Package& package = graph_.packages().at(name);
        if (package.offering->has_builds() || target_.facts().tables.about("bounds", name).empty()) return false;
        const std::vector<size_t> newer = newer_releases(graph_, *package.offering, *graph_.chosen(package));
        const auto is_own_bound = [&](const Cause& cause) {
            return cause.kind == Cause::Kind::bound && cause.from == &package;
        };
        return std::ranges::any_of(
            newer, [&](size_t release) { return std::ranges::any_of(graph_.why_not(package, release), is_own_bound); });
    }

    /// What many packages may have in common gets one line for all.
    void add_shared_remarks() {
        struct Remark {
            Code::Name code;
            Severity severity;
            const char* of_one;
            const char* of_many;
        };
        static constexpr std::array<Remark, 4> remarks = {{
            {codes::pre_release, Severity::note, "{} is a pre-release, taken because no final release would do",
             "{} are pre-releases, taken because no final release would do"},
            {codes::assumed_dependencies, Severity::note,
             "{} is built from source, and the build may ask for other dependencies than those assumed",
             "{} are built from source, and the builds may ask for other dependencies than those assumed"},
            {codes::incomplete, Severity::warning,
             "the dependencies of {} cannot be read without running its code, so they are left out",
             "the dependencies of {} cannot be read without running their code, so they are left out"},
            {codes::predates_python, Severity::warning,
             "{} has wheels only for older Pythons, and compiling it seldom works. Take a later release, or an older "
             "Python",
             "{} have wheels only for older Pythons, and compiling them seldom works. Take later releases, or an older "
             "Python"},
        }};
        for (const Remark& remark : remarks) {
            const Strings& titles = shared_[remark.code];
            if (titles.empty()) continue;
            const char* pattern = titles.size() == 1 ? remark.of_one : remark.of_many;
            result_.notices.add({remark.code, fmt::format(fmt::runtime(pattern), in_words(titles)), remark.severity});
        }
    }

    void add_cpu_only_hints() {
        Strings names;
        for (const ResolvedPackage& package : result_.packages) names.push_back(package.name);
        for (const ResolvedPackage& package : result_.packages) {
            const std::string advice = target_.wants_gpu() ? offerings_.facts().cpu_only_advice(
                                                                 package.name, names, !package.needed_by.empty())
                                                           : "";
            const auto is_its_gpu_part = [&](const ResolvedPackage& other) {
                return other.name.starts_with(package.name) && !other.build.empty() && other.fit != Fit::cpu;
            };
            if (advice.empty() || std::ranges::any_of(result_.packages, is_its_gpu_part)) continue;
            result_.notices.warn(
                codes::cpu_only_package,
                fmt::format("{} is CPU-only like this, and would leave the GPU unused. {}", package.name, advice));
        }
    }
    void add(const Package& package, const Candidate& candidate) {
        const Offering& offering = *package.offering;
        ResolvedPackage entry;
        entry.name = offering.name();
        if (offering.direct() == nullptr || !offering.direct()->metadata.version.empty())
            entry.version = candidate.version->text();
        entry.link = offering.link(candidate);
        entry.source = candidate.source();
        entry.page = candidate.file.source->url;
        entry.publisher = candidate.file.source->provenance.source;
        entry.needs_pin = offering.has_builds() || package.bounded || entry.source != SourceKind::general;
        // Left to itself, an installer takes a pre-release only where a requirement names one.
        entry.needs_pin |= candidate.version->is_prerelease() || selector_.request().is_dated;
        entry.pin = pin_for(offering, candidate);
        entry.of_family = offering.rule().has_builds() && !offering.rule().index.empty();
        bool prerelease_asked = selector_.request().prereleases;
        for (const InputLine& line : selector_.run_terms().lines) {
            if (line.requirement.name != entry.name) continue;
            entry.requested |= !line.is_constraint;
            entry.needs_pin |= line.is_constraint;
            entry.editable |= line.editable;
            prerelease_asked |= line.requirement.specifiers.names_prerelease() || !line.requirement.url.empty();
            for (const std::string& extra : line.requirement.extras) add_once(entry.extras, extra);
        }
        if (offering.has_builds() || offering.rule().role == Role::runtime || !offerings_.readings().files.empty() ||
            may_be_native(offering, candidate)) {
            record_verdict(selector_.assess(offering, candidate), package.is_needed, offering, candidate, offerings_,
                           entry);
            add_file_remarks(selector_, offering, candidate, result_.notices);
        }
        entry.is_held = graph_.must_run(package);
        entry.needs_pin |= entry.is_held;
        if (&package == lead_) {
            result_.backend = selector_.assess(offering, candidate).build->label;
            result_.lead = entry.name;
        }
        add_dependencies(package, candidate, entry);

        if (entry.source == SourceKind::publisher) {
            result_.notices.note(codes::from_publisher,
                                 fmt::format("{} comes from {} ({}), as your indexes have no wheel of it that fits",
                                             entry.title(), entry.publisher, before_last(entry.link.url, '/')));
        }
        if (candidate.yanked) {
            result_.notices.warn(codes::yanked,
                                 fmt::format("{} is yanked{}{}", entry.title(),
                                             entry.link.yank_reason.empty() ? "" : ": ", entry.link.yank_reason));
        }
        if (candidate.version->is_prerelease() && !prerelease_asked)
            shared_[codes::pre_release].push_back(entry.title());
        if (predates_python(offering, candidate, offerings_) && selector_.request().formats.allows_wheels(entry.name))
            shared_[codes::predates_python].push_back(entry.title());
        result_.packages.push_back(std::move(entry));
    }

    void add_dependencies(const Package& package, const Candidate& candidate, ResolvedPackage& entry) {
        const Dependencies& dependencies = offerings_.dependencies(*package.offering, candidate);
        if (selector_.request().no_deps) return;
        entry.dependencies = dependencies.certainty;
        const Strings& offered = dependencies.metadata->extras;
        for (const std::string& extra : graph_.extras_of(package)) {
            const Dependencies& added = offerings_.dependencies(*package.offering, candidate, extra);
            for (const Requirement& need : added.requirements) {
                if (need.name != entry.name) add_once(needed_by_[need.name], entry.name);
                stated_[need.name].push_back(&need);
            }
            if (!added.invalid_line.empty()) {
                result_.notices.warn(codes::old_metadata, fmt::format("{} {}. Take another release, or an older pip",
                                                                      entry.title(), added.invalidity()));
            }
            if (extra.empty() || has(offered, extra) || dependencies.certainty != Certainty::stated) continue;
            const std::string guess = did_you_mean(extra, offered);
            result_.notices.warn(codes::unknown_extra, fmt::format("{} has no extra '{}'{}", entry.title(), extra,
                                                                   guess.empty() ? "" : ". " + guess));
        }
        if (!entry.verified()) {
            result_.notices.warn(codes::unverified,
                                 entry.title() +
                                     " is named from wheelguard's catalogue: the file could not be seen, "
                                     "and its dependencies are assumed");
        } else if (dependencies.certainty == Certainty::unreadable) {
            shared_[codes::incomplete].push_back(entry.title());
        } else if (dependencies.certainty == Certainty::assumed) {
            shared_[codes::assumed_dependencies].push_back(entry.title());
        }
    }

    void add_findings() {
        const Request& request = selector_.request();
        const Environment start = request.start();
        // Only what is installed can have a tie to an ordinary package that the solver has not seen to.
        ChangeReview reviewed = review_change(start, {.add = start.picks.empty() ? graph_.picks() : graph_.pick_all()},
                                              target_, selector_.policy_for(graph_.files()));
        for (const Finding& finding : reviewed.own) {
            if (!finding.is_consequence)
                add_finding(finding, reviewed.result, request.on_mismatch == OnMismatch::warn, result_);
        }
        result_.breakage = std::move(reviewed.breakage);
    }

    const Graph& graph_;
    Selector& selector_;
    OfferingCache& offerings_;
    const Target& target_;
    const Package* lead_;
    Resolution result_;
    std::map<std::string, Strings> needed_by_;
    /// The packages that each of the shared remarks is about.
    std::map<Code, Strings> shared_;
    /// What the chosen packages' metadata asks of each package.
    std::map<std::string, std::vector<const Requirement*>> stated_;
};

}  // namespace

const Package* framework_of(const Graph& graph, const Package& package) {
    const Offering& offering = *package.offering;
    const BuiltAgainst* tie = graph.selector().offerings().pick(offering, *graph.chosen(package)).built_against();
    if (tie == nullptr || tie->framework.name == offering.name()) return nullptr;
    const auto found = graph.packages().find(tie->framework.name);
    return found == graph.packages().end() || graph.chosen(found->second) == nullptr ? nullptr : &found->second;
}

const Package* lead_package(const Graph& graph) {
    const Package* lead = nullptr;
    const auto order = [](const Package& package) {
        return std::pair(package.offering->rule().role != Role::framework, package.release_node);
    };
    for (const auto& [name, package] : graph.packages()) {
        const Candidate* candidate = package.offering->has_builds() ? graph.chosen(package) : nullptr;
        if (candidate == nullptr || graph.selector().assess(*package.offering, *candidate).build == nullptr) continue;
        if (graph.selector().offerings().is_optional(*package.offering) &&
            graph.selector().assess(*package.offering, *candidate).verdict.fit == Fit::cpu)
            continue;
        if (lead == nullptr || order(package) < order(*lead)) lead = &package;
    }
    return lead;
}

Resolution read_answer(const Graph& graph) {
    return AnswerReader(graph).read(true);
}

Resolution read_packages(const Graph& graph) {
    return AnswerReader(graph).read(false);
}

}  // namespace wg
