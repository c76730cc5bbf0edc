// The guard for a whole target, which leaves the versions to the installer.
#include <set>

#include "guard/guard.hpp"
#include "resolve/selector.hpp"

namespace wg {
namespace {

/// pip quotes constraints in its refusals, so this harmless clause tells the user where to look.
constexpr std::string_view pointer_clause = "!=0+see.wheelguard.resolve";

/// A file that data/ knows of has no address if its source has none.
bool has_address(const FileRef& file) {
    return file.source->kind != SourceKind::known_files || !file.source->url.empty();
}

/// The package's clauses, as requirements of a moderate length.
Strings requirement_lines(const std::string& name, const Strings& clauses) {
    // pip reads one long line faster, and uv's refusals grow with the length of a line.
    constexpr size_t clauses_per_line = 12;
    Strings found;
    for (size_t index = 0; index < clauses.size(); ++index) {
        if (index % clauses_per_line == 0) {
            found.push_back(name + clauses[index]);
        } else {
            found.back() += "," + clauses[index];
        }
    }
    return found;
}

/// Finds, for each release of a framework and of its companions, the build to steer an installer to.
class FamilyGuard {
public:
    FamilyGuard(OfferingCache& offerings, const Request& request, RunTerms run_terms, const std::string& framework)
        : offerings_(offerings),
          selector_(offerings, request, std::move(run_terms)),
          supported_(offerings.target().platform(), offerings.target().python()),
          framework_(offerings.get(framework)) {
        for (const std::string& name : offerings.facts().family(framework)) {
            if (name != framework) companions_.push_back(&offerings.get(name));
        }
        for (const Release& release : framework_.releases()) {
            if (const Candidate* candidate = choose_framework(release)) allowed_[*release.version] = candidate;
        }
    }

    [[nodiscard]] bool allows_nothing() const { return allowed_.empty(); }

    Guard make(const Strings& except) {
        if (!has(except, framework_.name())) {
            add_package(framework_);
            ban_unfit_runtimes();
        }
        for (const Offering* offering : companions_) {
            if (!has(except, offering->name())) add_package(*offering);
        }
        for (const Offering* offering : support_packages()) {
            for (const Candidate& candidate : offering->candidates()) add_links(*offering, candidate);
        }
        return std::move(guard_);
    }

private:
    /// Those for the target's platform.
    [[nodiscard]] std::vector<FileRef> files_of(const Offering& offering, const Candidate& candidate) const {
        std::vector<FileRef> files = offering.files_of(candidate);
        std::erase_if(files, [&](const FileRef& file) {
            const std::string_view folder = file.source->listing->text(file.file().folder);
            const bool by_folder =
                file.source->has_channels && candidate.version->local().empty() && Stack::find_in(folder);
            return file.file().yanked != 0 || (file.is_wheel() && !supported_.accepts_platform(file.tags())) ||
                   (offering.has_builds() && (!file.is_wheel() || (by_folder ? folder : "") != candidate.channel));
        });
        return files;
    }

    /// `cp37-cp37m` and the like, for the target's Python.
    [[nodiscard]] std::set<std::string_view> pythons_of(const Offering& offering, const Candidate& candidate) const {
        std::set<std::string_view> found;
        for (const FileRef& file : files_of(offering, candidate)) {
            if (supported_.accepts_python(file.tags())) found.insert(before_last(file.tags(), '-'));
        }
        return found;
    }

    const Assessment* assess(const Offering& offering, const Candidate& candidate) try {
        return &selector_.assess(offering, candidate);
    } catch (const Error&) {
        return nullptr;  // A build that cannot be identified is not allowed.
    }

    /// No specifier bans the untagged file alone, so the installer must have no reason to fall back on it.
    [[nodiscard]] bool can_be_enforced(const Offering& offering, const Release& release,
                                       const Candidate& candidate) const {
        const Candidate* untagged = offering.untagged_wheel(release);
        if (untagged != &candidate && !has_address(candidate.file)) return false;
        if (untagged == nullptr || untagged == &candidate) return true;
        if (candidate.version->local().empty()) return false;
        const auto own = pythons_of(offering, candidate);
        const bool serves_all = std::ranges::any_of(own, [](std::string_view tags) { return tags.ends_with("-none"); });
        return serves_all || std::ranges::includes(own, pythons_of(offering, *untagged));
    }

    bool goes_with(const Offering& offering, const Candidate& candidate, const Candidate& framework) {
        const BuiltAgainst* tie = offerings_.pick(offering, candidate).built_against();
        return tie == nullptr || breach(*tie, offerings_.pick(framework_, framework)).empty();
    }

    /// The builds that may be allowed, the best first. `beside` is the framework's build that they must go with.
    std::vector<const Candidate*> options(const Offering& offering, const Release& release, const Candidate* beside) {
        std::vector<const Candidate*> found;
        for (const uint32_t index : release.candidates() | std::views::reverse) {
            const Candidate& candidate = offering[index];
            if (!candidate.usable() || candidate.yanked || release.version->is_prerelease() ||
                !offering.is_wheel(candidate))
                continue;
            const Assessment* assessment = assess(offering, candidate);
            if (assessment == nullptr || !assessment->admitted) continue;
            if (beside != nullptr && !goes_with(offering, candidate, *beside)) continue;
            if (can_be_enforced(offering, release, candidate)) found.push_back(&candidate);
        }
        std::ranges::stable_sort(found, {}, [&](const Candidate* candidate) {
            return std::pair(pythons_of(offering, *candidate).empty(), selector_.assess(offering, *candidate).rank);
        });
        return found;
    }

    std::optional<Stack> stack_of(const Candidate& framework) {
        const Build* build = selector_.assess(framework_, framework).build;
        return build == nullptr ? std::nullopt : build->stack;
    }

    /// The best build, unless a worse one has more of its companions. Those that go with any minor do not count.
    const Candidate* choose_framework(const Release& release) {
        const Candidate* best = nullptr;
        int most = -1;
        for (const Candidate* candidate : options(framework_, release, nullptr)) {
            int served = 0;
            for (const Offering* offering : companions_) {
                const auto goes_with_it = [&](const Release& other) {
                    return built_for(*offering, other) == *release.version &&
                           !options(*offering, other, candidate).empty();
                };
                if (offering->rule().match != Match::major && std::ranges::any_of(offering->releases(), goes_with_it))
                    ++served;
            }
            if (selector_.assess(framework_, *candidate)[Criterion::not_site] == 0) return candidate;
            if (served > most) std::tie(best, most) = std::pair(candidate, served);
        }
        return best;
    }

    const std::optional<Version>& built_for(const Offering& offering, const Release& release) {
        const auto [slot, is_new] = built_for_.try_emplace(&release);
        if (const auto pairing = is_new ? offerings_.facts().pairing(offering.name(), *release.version) : std::nullopt)
            slot->second = pairing->built_for;
        return slot->second;
    }

    /// The build for the stack of the newest allowed release of the framework that takes it.
    const Candidate* choose_companion(const Offering& offering, const Release& release) {
        std::optional<SpecifierSet> accepted;
        if (const auto pairing = offerings_.facts().pairing(offering.name(), *release.version))
            accepted = pairing->accepts.specifiers;
        const std::vector<const Candidate*> all = options(offering, release, nullptr);
        if (all.empty()) return nullptr;
        try {
            const auto& needs =
                accepted ? std::vector<Requirement>() : offerings_.dependencies(offering, *all.front()).requirements;
            for (const Requirement& need : needs) {
                if (need.name == framework_.name()) accepted = need.specifiers;
            }
        } catch (const Error&) {
            return nullptr;
        }
        for (const auto& [version, chosen] : allowed_ | std::views::reverse) {
            if (!accepted || !(accepted->contains(version) || accepted->contains(*chosen->version))) continue;
            const std::vector<const Candidate*> fitting = options(offering, release, chosen);
            if (!fitting.empty()) return fitting.front();
        }
        return nullptr;
    }

    /// Null if the release has no build to take.
    const Candidate* choose(const Offering& offering, const Release& release) {
        if (&offering != &framework_) return choose_companion(offering, release);
        const auto found = allowed_.find(*release.version);
        return found == allowed_.end() ? nullptr : found->second;
    }

    /// The packages that the allowed builds need from a vendor index.
    std::vector<const Offering*> support_packages() {
        std::set<Runtime> runtimes;
        for (const auto& [version, chosen] : allowed_) runtimes.insert(stack_of(*chosen).value_or(Stack()).runtime);
        std::vector<const Offering*> found;
        for (const Runtime runtime : runtimes) {
            const Strings names = offerings_.facts().support_packages(framework_.rule().index, runtime);
            for (const std::string& name : names) offerings_.catalog().when_listed(name, [] {});
            for (const std::string& name : names) found.push_back(&offerings_.get(name));
        }
        return found;
    }

    void add_links(const Offering& offering, const Candidate& candidate) {
        for (const FileRef& file : files_of(offering, candidate)) {
            Link link = file.link();
            const bool on_default_index =
                candidate.version->local().empty() && candidate.channel.empty() && !link.url.starts_with("file:");
            if (offering.has_builds() && on_default_index) continue;
            if (linked_.insert(link.filename).second) guard_.links.push_back(std::move(link));
        }
    }

    void add_package(const Offering& offering) {
        std::vector<const Candidate*> allowed;
        for (const Release& release : offering.releases()) allowed.push_back(choose(offering, release));
        const auto is_allowed = [](const Candidate* candidate) { return candidate != nullptr; };
        const auto first = static_cast<size_t>(std::ranges::find_if(allowed, is_allowed) - allowed.begin());
        while (!allowed.empty() && allowed.back() == nullptr) allowed.pop_back();
        Strings clauses = {std::string(pointer_clause)};
        if (allowed.empty()) {
            clauses.emplace_back("<0");
        } else {
            append(clauses, Strings{">=" + offering.releases()[first].version->text(),
                                    "<=" + offering.releases()[allowed.size() - 1].version->text()});
        }
        for (size_t index = first; index < allowed.size(); ++index) {
            const Release& release = offering.releases()[index];
            if (allowed[index] == nullptr) {
                clauses.push_back("!=" + release.version->text());
                continue;
            }
            add_links(offering, *allowed[index]);
            for (const uint32_t other : release.candidates()) {
                const Version& version = *offering[other].version;
                if (version.local().empty() || version == *allowed[index]->version ||
                    offering[other].obstacle == Obstacle::platform)
                    continue;
                add_once(clauses, "!=" + version.text());
            }
        }
        append(guard_.constraints, requirement_lines(offering.name(), clauses));
    }

    /// An untagged file that cannot run is out of the installer's reach once its own CUDA libraries are.
    void ban_unfit_runtimes() {
        std::vector<Stack> unfit;
        std::vector<Stack> in_use;
        for (const auto& [version, chosen] : allowed_) {
            if (const auto stack = stack_of(*chosen)) add_once(in_use, *stack);
            const Candidate* untagged = framework_.untagged_wheel(framework_.releases()[chosen->release]);
            const Assessment* assessment = untagged == nullptr ? nullptr : assess(framework_, *untagged);
            if (assessment == nullptr || assessment->build == nullptr || !assessment->build->stack) continue;
            add_once(assessment->verdict.fit == Fit::incompatible ? unfit : in_use, *assessment->build->stack);
        }
        for (const Stack& stack : unfit) {
            if (!has(in_use, stack)) append(guard_.constraints, offerings_.facts().runtime_bans(stack));
        }
    }

    OfferingCache& offerings_;
    Selector selector_;
    SupportedTags supported_;
    const Offering& framework_;
    std::vector<const Offering*> companions_;
    /// The framework's releases that have a build.
    std::map<Version, const Candidate*> allowed_;
    std::map<const Release*, std::optional<Version>> built_for_;
    std::set<std::string> linked_;
    Guard guard_;
};

/// The frameworks whose files are known, so that their families can be guarded.
Strings frameworks_to_guard(OfferingCache& offerings) {
    const PackageFacts& facts = offerings.facts();
    for (const std::string& name : facts.families()) offerings.catalog().when_listed(name, [] {});
    Strings names;
    for (const Framework& framework : facts.frameworks()) {
        const bool is_listed =
            !facts.rule(framework.name).index.empty() && !offerings.get(framework.name).releases().empty();
        if (is_listed || !facts.known_channels(framework.name).empty()) names.push_back(framework.name);
    }
    return names;
}

Guard guard_family(const std::string& framework, const Request& request, OfferingCache& offerings,
                   const Strings& except) {
    const Target& target = offerings.target();
    const Wishes asked =
        request.accelerator ? Wishes{{*request.accelerator, {}}} : wishes_of(request.channels, {}, offerings.facts());
    std::optional<FamilyGuard> family;
    for (const Cards& cards : cards_to_serve(request, asked, target)) {
        for (const Tier tier : {Tier::good, Tier::jit}) {
            if (!family || family->allows_nothing())
                family.emplace(offerings, request, RunTerms{{}, cards, tier, asked, wishes_to_keep(asked, target)},
                               framework);
        }
    }
    Guard guard = family->make(except);
    if (family->allows_nothing()) {
        guard.notices.warn(codes::nothing_allowed,
                           fmt::format("no known build of {0} runs on this target, so installing it will fail. "
                                       "To learn why, run: wheelguard resolve {0}",
                                       framework));
    }
    return guard;
}

}  // namespace

Guard guard_target(Request request, const Target& target, Catalog& catalog, const Strings& except) {
    request.any_python = true;
    request.lines.clear();
    OfferingCache offerings(catalog, target, request);
    Guard guard;
    for (const std::string& framework : frameworks_to_guard(offerings))
        guard.add(guard_family(framework, request, offerings, except));
    return guard;
}

}  // namespace wg
