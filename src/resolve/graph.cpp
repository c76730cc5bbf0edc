// The solver's rules: what follows from the user's lines and from taking a candidate.
#include "resolve/graph.hpp"

#include "base/url.hpp"

namespace wg {

using pubgrub::ChoiceSet;
using pubgrub::PackageId;
using pubgrub::Term;

namespace {

/// The states that break "the package is in `allowed`". Being absent breaks only a requirement, not a limit.
ChoiceSet breach_of(ChoiceSet allowed, bool required) {
    if (!required) allowed.insert(allowed.absent());
    return ~allowed;
}

bool same_location(std::string_view a, std::string_view b) {
    return percent_decode(without_fragment(a)) == percent_decode(without_fragment(b));
}

}  // namespace

Graph::Graph(Selector& selector, Discoveries& discoveries)
    : selector_(selector), offerings_(selector.offerings()), discoveries_(discoveries), prefetcher_(selector) {}

bool Graph::solve() {
    const std::vector<InputLine>& lines = selector_.run_terms().lines;
    for (const InputLine& line : lines) {
        users_lines_.emplace(line.requirement.name, &line);
        if (!line.is_constraint) prefetcher_.expect(line.requirement);
    }
    for (const InputLine& line : lines) {
        const Cause cause = Cause::of_line(line);
        line.is_constraint ? limit({}, cause) : require({}, cause);
    }
    if (!solver_.solve(*this)) return false;
    review_solution();
    return is_solved_ = true;
}

PackageId Graph::add_node(Node node, size_t candidates) {
    int stage = node.kind == Node::Kind::stack ? 1 : 2 * static_cast<int>(node.kind == Node::Kind::build);
    if (node.package != nullptr && !node.package->offering->has_builds() &&
        node.package->offering->rule().is_gpu_library())
        stage = 3;
    // What has to stay near a version comes before all that could take any release, and a framework first of all.
    if (stage == 0 && selector_.request().anchors.contains(node.package->offering->name()))
        stage = node.package->offering->rule().role == Role::framework ? -2 : -1;
    // An installer reads what a package needs as soon as it has its release, and we do only once we have its build.
    if (selector_.run_terms().like_pip && node.package->offering->rule().role == Role::framework &&
        (selector_.request().repins_framework || !offerings_.is_requested(*node.package->offering)))
        stage = node.kind == Node::Kind::build ? 5 : 4;
    nodes_.push_back(std::move(node));
    return solver_.add_package(candidates, stage);
}

pubgrub::CauseId Graph::remember(const Cause& cause) {
    causes_.push_back(cause);
    return static_cast<pubgrub::CauseId>(causes_.size() - 1);
}

std::vector<Cause> Graph::causes(const std::vector<pubgrub::CauseId>& ids) const {
    std::vector<Cause> result;
    for (const pubgrub::CauseId id : ids) {
        if (causes_[id].kind != Cause::Kind::internal) result.push_back(causes_[id]);
    }
    return result;
}

bool Graph::is_barred_yank(const Candidate& candidate) const {
    return candidate.yanked && !discoveries_.pinned_yanks.contains(&candidate);
}

void Graph::note_pinned_yanks(const Offering& offering, const Requirement& requirement, bool frozen) {
    if (requirement.specifiers.pin() == nullptr) return;
    std::vector<const Candidate*> matching;
    for (const uint32_t index : offering.matching(requirement.specifiers)) {
        const Candidate& candidate = offering[index];
        if (!candidate.usable()) continue;
        if (!is_barred_yank(candidate)) return;
        matching.push_back(&candidate);
    }
    discoveries_.pinned_yanks.insert(matching.begin(), matching.end());
    if (frozen && !matching.empty()) throw Discoveries::Restart();
}

Package& Graph::load(const std::string& name) {
    if (const auto found = packages_.find(name); found != packages_.end()) return found->second;
    const auto [first, last] = users_lines_.equal_range(name);
    const auto direct =
        std::find_if(first, last, [](const auto& entry) { return !entry.second->requirement.url.empty(); });
    const auto discovered = discoveries_.urls.find(name);
    std::string url = discovered == discoveries_.urls.end() ? "" : discovered->second;
    if (direct != last) url = direct->second->requirement.url;

    const Offering& offering = offerings_.get(name, url);
    Package& package = packages_[name];
    package.offering = &offering;
    package.release_node = add_node({Node::Kind::release, &package, {}}, offering.releases().size());
    package.build_node = package.release_node;
    for (auto line = first; line != last; ++line) note_pinned_yanks(offering, line->second->requirement, false);
    if (offering.has_builds()) {
        package.build_node = add_node({Node::Kind::build, &package, {}}, offering.candidates().size());
        gpu_packages_.push_back(&package);
    } else {
        const bool may_be_denied = !selector_.run_terms().like_pip && !selector_.request().denials.empty();
        const bool has_to_run = must_run(package);
        const auto unusable = [&](size_t index) {
            const Candidate& candidate = offering[index];
            return !candidate.usable() || is_barred_yank(candidate) ||
                   (has_to_run && !selector_.assess(offering, candidate).admitted) ||
                   (may_be_denied && selector_.denial(offering, candidate, {}) != nullptr);
        };
        solver_.forbid({{package.release_node, ChoiceSet::where(offering.candidates().size(), unusable)}},
                       remember(Cause::about(Cause::Kind::unusable, package)));
    }
    for (auto [limit, end] = waiting_limits_.equal_range(name); limit != end; ++limit) {
        constrain(limit->second.condition, package, limit->second.cause, false);
    }
    apply_load_rules(package);
    return package;
}

PackageId Graph::extra_node(Package& package, const std::string& extra) {
    if (const auto found = package.extra_nodes.find(extra); found != package.extra_nodes.end()) return found->second;
    return package.extra_nodes[extra] =
               add_node({Node::Kind::extra, &package, extra}, package.offering->releases().size());
}

/// A package and its extras have one release. A rule for each release would be most of all rules, so this is said only
/// when one of them is to be decided. Returns whether that was news.
bool Graph::narrow_to_same_release(PackageId node) {
    const Node& info = nodes_[node];
    const auto follow = [&](PackageId leader) {
        const ChoiceSet& possible = solver_.allowed(leader);
        if (possible.contains(possible.absent()) || solver_.allowed(node).is_subset_of(possible)) return false;
        solver_.forbid({{leader, possible}, {node, breach_of(possible, false)}}, remember({}));
        return true;
    };
    if (info.kind == Node::Kind::extra) return follow(info.package->release_node);
    return std::ranges::any_of(info.package->extra_nodes | std::views::values, follow);
}

void Graph::constrain(const Terms& condition, Package& package, Cause cause, bool required) {
    const Offering& offering = *package.offering;
    const Requirement& requirement = *cause.requirement;
    cause.to = &package;
    package.bounded |= cause.kind == Cause::Kind::bound || cause.kind == Cause::Kind::clash;
    package.is_needed |= cause.kind == Cause::Kind::dependency;
    const pubgrub::CauseId id = remember(cause);
    const auto demand = [&](PackageId node, const ChoiceSet& allowed) {
        Terms terms = condition;
        terms.push_back({node, breach_of(allowed, required)});
        solver_.forbid(std::move(terms), id);
    };
    const bool elsewhere = !requirement.url.empty() && !same_location(requirement.url, offering.direct()->link.url) &&
                           &offerings_.catalog().direct(requirement.url) != offering.direct();
    ChoiceSet builds(offering.candidates().size());
    if (!elsewhere) {
        for (const uint32_t index : offering.matching(requirement.specifiers)) builds.insert(index);
    }
    ChoiceSet releases = builds;
    if (offering.has_builds()) {
        releases = ChoiceSet(offering.releases().size());
        for (const size_t index : builds.members()) releases.insert(offering[index].release);
        const auto whole_releases = [&](size_t index) { return releases.contains(offering[index].release); };
        if (builds != ChoiceSet::where(offering.candidates().size(), whole_releases))
            demand(package.build_node, builds);
    }
    demand(package.release_node, releases);
    if (!required || selector_.request().no_deps) return;
    for (const std::string& extra : requirement.extras) demand(extra_node(package, extra), releases);
}

/// Whether a framework has no build at all for the target. Going back to a dependent so old that it did without
/// it would then be an answer that nobody wants.
bool Graph::is_dead_end(const Package& package) {
    const Offering& offering = *package.offering;
    return offering.rule().role == Role::framework && !selector_.run_terms().like_pip &&
           std::ranges::none_of(offering.releases() | std::views::reverse,
                                [&](const Release& release) { return selector_.best(offering, release) != nullptr; });
}

void Graph::require(Terms condition, Cause cause) {
    const Requirement& requirement = *cause.requirement;
    if (has(selector_.request().ignored, requirement.name)) return;
    const bool loaded = packages_.contains(requirement.name);
    if (!requirement.url.empty() && cause.kind != Cause::Kind::user) {
        discoveries_.urls.try_emplace(requirement.name, requirement.url);
        if (loaded && packages_[requirement.name].offering->direct() == nullptr) throw Discoveries::Restart();
    }
    Package& package = load(requirement.name);
    note_pinned_yanks(*package.offering, requirement, true);
    if (!condition.empty() && is_dead_end(package)) condition.clear();
    constrain(condition, package, cause, true);
}

void Graph::limit(Terms condition, Cause cause) {
    const auto found = packages_.find(cause.requirement->name);
    if (found != packages_.end()) {
        constrain(condition, found->second, cause, false);
    } else {
        waiting_limits_.emplace(cause.requirement->name, Limit{std::move(condition), cause});
    }
}

/// An installer would go on without the extra, and so without the GPU.
bool Graph::bars_for_missing_extra(Package& package, size_t release, const Dependencies& dependencies, PackageId node,
                                   std::string_view extra) {
    const bool brings_gpu = contains(extra, "cuda") || contains(extra, "rocm");
    if (!brings_gpu || !offerings_.target().wants_gpu() || selector_.run_terms().like_pip) return false;
    if (has(dependencies.metadata->extras, extra)) {
        size_t& oldest = package.gpu_extras.try_emplace(std::string(extra), release).first->second;
        oldest = std::min(oldest, release);
        return false;
    }
    // A source archive's list may be incomplete, but it is no way out once a wheel has lacked the extra.
    if (dependencies.certainty != Certainty::stated && !package.has_lacked_gpu_extra) return false;
    package.has_lacked_gpu_extra = true;
    // Releases from before the extra came are not worth a request each.
    const auto offered = package.gpu_extras.find(extra);
    const bool came_later = offered != package.gpu_extras.end() && offered->second > release;
    const auto lacks_it = [&](size_t other) { return other == release || (came_later && other < release); };
    solver_.forbid({{node, ChoiceSet::where(package.offering->releases().size(), lacks_it)}},
                   remember({.kind = Cause::Kind::missing_extra, .from = &package, .index = release, .extra = extra}));
    return true;
}

void Graph::add_dependencies(Package& package, const Candidate& candidate, const Term& taken, std::string_view extra) {
    const Offering& offering = *package.offering;
    const Dependencies& dependencies = offerings_.dependencies(offering, candidate, extra);
    const auto& is_strict = selector_.request().rejects_old_metadata;
    if (!dependencies.defect.empty() || (!dependencies.invalid_line.empty() && is_strict && is_strict())) {
        solver_.forbid({taken}, remember(Cause::about(Cause::Kind::defect, package, offering.index_of(candidate))));
        return;
    }
    if (selector_.request().no_deps) return;
    if (bars_for_missing_extra(package, candidate.release, dependencies, taken.package, extra)) return;
    for (const Requirement& need : dependencies.requirements) {
        if (!packages_.contains(need.name)) prefetcher_.expect(need);
    }
    for (const Requirement& need : dependencies.requirements)
        require({taken}, Cause::needs(Cause::Kind::dependency, package, candidate.release, need, extra));
}

void Graph::expand_release(Package& package, size_t release) {
    const Offering& offering = *package.offering;
    const Version& version = *offering.releases()[release].version;
    const Term taken{package.release_node, ChoiceSet::only(offering.releases().size(), release)};
    const auto because = [&](Cause::Kind kind, Requirement requirement) {
        return Cause::needs(kind, package, release, own_requirements_.emplace_back(std::move(requirement)));
    };
    if (offering.has_builds()) {
        // The answer will say why the newest was passed over. Of a framework's family, data/ tells that.
        const Candidate& newest = offering.candidates().back();
        if (newest.release != release && newest.usable() && newest.source() == SourceKind::general &&
            offering.rule().framework.empty())
            prefetcher_.expect(offering, newest);
        add_builds(package, release, taken);
        if (selector_.best(offering, offering.releases()[release]) == nullptr) return;
    } else {
        add_dependencies(package, offering[release], taken, {});
    }
    if (selector_.run_terms().like_pip) return;

    for (Requirement& bound : offerings_.facts().bounds(offering.name(), version, offerings_.target().platform())) {
        limit({taken}, because(Cause::Kind::bound, std::move(bound)));
    }
    for (const Requirement* bound : offerings_.limits_in_extras(offering, offering[offering.releases()[release].first]))
        limit({taken}, Cause::needs(Cause::Kind::bound, package, release, *bound));
    // Stated here, the framework's release is decided before the stack, and at no cost in requests.
    if (auto pairing = offering.has_builds() ? offerings_.facts().pairing(offering.name(), version) : std::nullopt) {
        if (pairing->undeclared || selector_.request().no_deps) {
            limit({taken}, because(Cause::Kind::bound, std::move(pairing->accepts)));
        } else {
            require({taken}, because(Cause::Kind::dependency, std::move(pairing->accepts)));
        }
    }
    // A library is the same library in each of its releases.
    const auto any_release = [](size_t /*index*/) { return true; };
    if (!offering.has_builds() && !discoveries_.clashing.empty())
        watch(package, offering[release],
              {package.release_node, ChoiceSet::where(offering.releases().size(), any_release)});
}

void Graph::expand_build(Package& package, size_t index, const Term& taken) {
    const Candidate& candidate = (*package.offering)[index];
    const BuiltAgainst* tie = tie_of(*package.offering, candidate);
    if (tie != nullptr && !tie->framework.specifiers.clauses().empty()) {
        const Cause cause = Cause::needs(Cause::Kind::bound, package, candidate.release, tie->framework);
        // A wheel that we pick is right for only one framework, so that must be in the answer, declared or not.
        const bool brings_it = candidate.source() == SourceKind::publisher && !selector_.request().no_deps;
        brings_it ? require({taken}, cause) : limit({taken}, cause);
    }
    if (!package.offering->is_wheel(candidate) && !selector_.run_terms().like_pip) {
        for (Requirement& bound : offerings_.facts().build_limits(package.offering->name(), *candidate.version)) {
            limit({taken}, Cause::needs(Cause::Kind::bound, package, candidate.release,
                                        own_requirements_.emplace_back(std::move(bound))));
        }
    }
    watch(package, candidate, taken);
    add_dependencies(package, candidate, taken, {});
}

void Graph::expand(PackageId node, size_t candidate) {
    const Node& info = nodes_[node];
    if (info.kind == Node::Kind::stack) return;
    Package& package = *info.package;
    const Offering& offering = *package.offering;
    if (info.kind == Node::Kind::release) {
        expand_release(package, candidate);
    } else if (info.kind == Node::Kind::build) {
        expand_build(package, candidate, {node, ChoiceSet::only(offering.candidates().size(), candidate)});
    } else {
        const Release& release = offering.releases()[candidate];
        const Candidate* file = offering.has_builds() ? selector_.best(offering, release) : &offering[candidate];
        if (file != nullptr)
            add_dependencies(package, *file, {node, ChoiceSet::only(offering.releases().size(), candidate)}, info.name);
    }
}

const Candidate* Graph::chosen(const Package& package) const {
    const auto index = solver_.decision(package.build_node);
    return index ? &(*package.offering)[*index] : nullptr;
}

Strings Graph::extras_of(const Package& package) const {
    Strings extras = {""};
    for (const auto& [extra, node] : package.extra_nodes) {
        if (solver_.decision(node)) extras.push_back(extra);
    }
    return extras;
}

}  // namespace wg
