#pragma once

#include <set>

#include "judge/environment.hpp"
#include "judge/finding.hpp"
#include "pubgrub/solver.hpp"
#include "resolve/prefetcher.hpp"

namespace wg {

/// A package in one solver run.
struct Package {
    const Offering* offering = nullptr;
    pubgrub::PackageId release_node = 0;
    /// Only a package with builds has one of its own.
    pubgrub::PackageId build_node = 0;
    std::map<std::string, pubgrub::PackageId> extra_nodes;
    /// The oldest release that was tried, and how many times an older one had to be.
    size_t tried_down_to = SIZE_MAX;
    size_t steps_back = 0;
    /// The oldest release whose metadata was asked for ahead of need, and how many were.
    size_t guessed_down_to = SIZE_MAX;
    size_t guesses = 0;
    /// For each extra that brings GPU code, the oldest release that was seen to have it.
    std::map<std::string, size_t, std::less<>> gpu_extras;
    bool has_lacked_gpu_extra = false;
    /// Whether data/ limits its version.
    bool bounded = false;
    /// Whether another package that was tried needs it.
    bool is_needed = false;
};

/// Why a fact given to the solver holds.
struct Cause {
    enum class Kind {
        /// `line` asks for, or constrains, `to`.
        user,
        /// A release of `from` needs `to`.
        dependency,
        /// data/ limits `to` under a release of `from`.
        bound,
        /// Candidates of `from` cannot be installed, are yanked or are denied.
        unusable,
        /// Candidate `index` of `from` has a defect in its metadata.
        defect,
        /// Release `index` of `from` has only some admitted builds, or none.
        builds,
        /// `from` does not go with another package, or does not load, as `text` says.
        clash,
        /// Release `index` of `from` lacks `extra`, which is what would bring the GPU code.
        missing_extra,
        /// Ties a package's nodes together.
        internal,
    };

    Kind kind = Kind::internal;
    const Package* from = nullptr;
    size_t index = 0;
    const Package* to = nullptr;
    const Requirement* requirement = nullptr;
    const InputLine* line = nullptr;
    /// The extra of `from` that has the dependency.
    std::string_view extra;
    std::string_view text;

    static Cause of_line(const InputLine& line) {
        return {.kind = Kind::user, .requirement = &line.requirement, .line = &line};
    }
    static Cause about(Kind kind, const Package& package, size_t index = 0) {
        return {.kind = kind, .from = &package, .index = index};
    }
    static Cause needs(Kind kind, const Package& package, size_t release, const Requirement& requirement,
                       std::string_view extra = {}) {
        return {.kind = kind, .from = &package, .index = release, .requirement = &requirement, .extra = extra};
    }
};

/// What a chosen wheel's own libraries have shown.
struct LoadRule {
    enum class Kind {
        /// It does not load: beside the candidate `with` of `other`, or if that is null, at all.
        bars,
        /// It loads only beside the releases that the `requirement` allows.
        limits,
        /// It is likelier to work beside those.
        prefers,
        /// It needs that package, and does not say so.
        adds,
    };

    Kind kind;
    const Offering* offering;
    const Candidate* candidate;
    /// A whole sentence.
    std::string reason;
    Requirement requirement;
    const Offering* other = nullptr;
    const Candidate* with = nullptr;
    /// The same is presumed of its older releases, so that they are not read one by one.
    bool covers_older = false;
};

/// What a run learns too late to use, because candidates are frozen once loaded. The run then starts again.
struct Discoveries {
    /// The stacks that each framework may have.
    std::map<std::string, std::vector<Stack>> stacks;
    /// Packages that clashed in an answer, so that their candidates are now compared pair by pair.
    std::set<std::pair<std::string, std::string>> clashing;
    /// Libraries that could not serve the target in an answer, and have to.
    std::set<std::string> must_run;
    /// URLs that dependencies name.
    std::map<std::string, std::string> urls;
    /// Yanked candidates that a requirement pins exactly.
    std::set<const Candidate*> pinned_yanks;
    std::deque<LoadRule> load_rules;

    struct Restart {};
};

/// One run of the solver: turns requirements, metadata and verdicts into its rules.
///
/// Releases are decided first, then the stack of each framework, then builds, so that the choice of a build never costs
/// a version. GPU libraries come last, so that their newest version never costs the best build.
class Graph final : pubgrub::Provider {
public:
    Graph(Selector& selector, Discoveries& discoveries);

    /// Throws `Discoveries::Restart` when it has added to the discoveries.
    bool solve();

    [[nodiscard]] bool is_solved() const { return is_solved_; }
    [[nodiscard]] Selector& selector() const { return selector_; }
    [[nodiscard]] const std::map<std::string, Package>& packages() const { return packages_; }
    /// Null if the package is not in the solution.
    [[nodiscard]] const Candidate* chosen(const Package& package) const;
    /// Null also if there is no solution.
    [[nodiscard]] const Candidate* chosen(const std::string& name) const {
        const auto found = packages_.find(name);
        return !is_solved_ || found == packages_.end() ? nullptr : chosen(found->second);
    }
    /// The solution. Its packages of plain Python are left out, unless a fault made them matter.
    [[nodiscard]] const std::vector<Pick>& picks() const { return picks_; }
    [[nodiscard]] std::vector<Taken> files() const;
    [[nodiscard]] std::vector<Pick> pick_all() const { return gather_picks(true); }
    [[nodiscard]] bool must_run(const Package& library) const {
        return discoveries_.must_run.contains(library.offering->name());
    }
    [[nodiscard]] const std::deque<LoadRule>& load_rules() const { return discoveries_.load_rules; }
    /// Those in the solution, after an empty one that stands for the package itself.
    [[nodiscard]] Strings extras_of(const Package& package) const;
    [[nodiscard]] bool is_barred_yank(const Candidate& candidate) const;
    /// After a failure, the facts that together admit no solution.
    [[nodiscard]] std::vector<Cause> proof() const { return causes(solver_.proof()); }
    /// After a success, the facts that ruled a release out.
    [[nodiscard]] std::vector<Cause> why_not(const Package& package, size_t release) const {
        return causes(solver_.why_not(package.release_node, release));
    }

private:
    using Terms = std::vector<pubgrub::Term>;

    struct Node {
        enum class Kind { stack, release, build, extra };
        Kind kind;
        Package* package;
        /// The extra, or the framework whose stack it is.
        std::string name;
    };

    /// A candidate that was tried, of a package that has clashed.
    struct Watched {
        const Pick* pick;
        pubgrub::Term taken;
    };

    /// A limit on a package that nothing has asked for yet.
    struct Limit {
        Terms condition;
        Cause cause;
    };

    std::optional<size_t> choose(pubgrub::PackageId node, const pubgrub::ChoiceSet& allowed) override;
    size_t choose_release(Package& package, const pubgrub::ChoiceSet& allowed);
    void guess_older_releases(Package& package, size_t tried, const pubgrub::ChoiceSet& allowed,
                              const std::function<bool(size_t)>& is_likely);
    size_t choose_stack(const std::string& framework, const pubgrub::ChoiceSet& allowed);
    std::optional<std::pair<Rank, bool>> rank_stack(const std::string& framework, size_t index);
    size_t choose_build(const Package& package, const pubgrub::ChoiceSet& allowed);
    const Candidate* best_build(const Offering& offering, const Release& release,
                                const std::function<bool(uint32_t)>& test,
                                const std::function<bool(uint32_t)>& is_liked);
    std::vector<int> majors_in_use(const std::string& except);
    [[nodiscard]] const Release* decided_release(const Package& package) const;

    void expand(pubgrub::PackageId node, size_t candidate) override;
    void expand_release(Package& package, size_t release);
    void expand_build(Package& package, size_t index, const pubgrub::Term& taken);
    void add_builds(Package& package, size_t release, const pubgrub::Term& taken);
    bool bars_for_missing_extra(Package& package, size_t release, const Dependencies& dependencies,
                                pubgrub::PackageId node, std::string_view extra);
    void add_dependencies(Package& package, const Candidate& candidate, const pubgrub::Term& taken,
                          std::string_view extra);

    pubgrub::PackageId add_node(Node node, size_t candidates);
    Package& load(const std::string& name);
    pubgrub::PackageId extra_node(Package& package, const std::string& extra);
    bool narrow_to_same_release(pubgrub::PackageId node);
    void require(Terms condition, Cause cause);
    void limit(Terms condition, Cause cause);
    void constrain(const Terms& condition, Package& package, Cause cause, bool required);
    void note_pinned_yanks(const Offering& offering, const Requirement& requirement, bool frozen);
    bool is_dead_end(const Package& package);
    const BuiltAgainst* tie_of(const Offering& offering, const Candidate& candidate);
    pubgrub::PackageId stack_node(const std::string& framework);
    pubgrub::ChoiceSet stacks_of(const BuiltAgainst& tie);
    void watch(const Package& package, const Candidate& candidate, const pubgrub::Term& taken);
    [[nodiscard]] std::vector<Pick> gather_picks(bool with_ordinary) const;
    bool is_unfit_library(const Pick& pick);
    void review_solution();

    void apply_load_rules(Package& package);
    void apply_bar(const Package& package, const Package* other, const LoadRule& rule, const Cause& cause);
    void apply_limit(Package& package, const LoadRule& rule, const Cause& cause);
    /// How many chosen wheels would rather have another release of the package.
    [[nodiscard]] int misgivings_about(const Offering& offering, const Release& release) const;
    /// These return whether they have added to the discoveries.
    bool review_loading();
    bool discover(const Pick& pick, LoadRule::Kind kind, std::string reason, Requirement requirement,
                  const std::string& other = {});
    bool discover_preference(const Pick& pick, const Requirement& liked, std::string reason);
    bool discover_additions(const Environment& solved);
    pubgrub::CauseId remember(const Cause& cause);
    [[nodiscard]] std::vector<Cause> causes(const std::vector<pubgrub::CauseId>& ids) const;

    Selector& selector_;
    OfferingCache& offerings_;
    Discoveries& discoveries_;
    Prefetcher prefetcher_;
    pubgrub::Solver solver_;
    std::deque<Node> nodes_;
    std::map<std::string, pubgrub::PackageId> stack_nodes_;
    std::map<std::string, Package> packages_;
    /// Those with builds.
    std::vector<Package*> gpu_packages_;
    std::multimap<std::string, const InputLine*> users_lines_;
    std::multimap<std::string, Limit> waiting_limits_;
    std::vector<Cause> causes_;
    std::deque<Requirement> own_requirements_;
    std::deque<std::string> own_texts_;
    std::vector<Watched> watched_;
    std::vector<Pick> picks_;
    bool is_solved_ = false;
};

}  // namespace wg
