#include "identify/tie.hpp"

namespace wg {
namespace {

bool links_against(const Contents& contents, const Framework& framework) {
    return std::ranges::any_of(contents.outside_needs(),
                               [&](const std::string& name) { return framework.has_library(name); });
}

/// For a package whose row and tag do not tell: the framework that its libraries or its metadata need.
std::string needed_framework(const Evidence& evidence, const PackageFacts& facts) {
    for (const Framework& framework : facts.frameworks()) {
        if (evidence.contents != nullptr && links_against(*evidence.contents, framework)) return framework.name;
    }
    const std::vector<Requirement>* needs = evidence.requirements();
    for (const Framework& framework : facts.frameworks()) {
        if (needs != nullptr && std::ranges::count(*needs, framework.name, &Requirement::name) > 0)
            return framework.name;
    }
    return {};
}

std::optional<BuiltAgainst> framework_tie(const Evidence& evidence, const Pick& pick, const PackageFacts& facts) {
    const PackageRule& rule = pick.rule;
    BuiltAgainst tie{{.name = rule.framework}, pick.build->stack, rule.match, pick.build->cxx11_abi};
    if (rule.role == Role::framework) return tie;
    // What can do without a GPU loads beside any build of its framework.
    if (rule.role == Role::neutral && tie.stack == Stack()) tie.stack.reset();
    for (const Alternative& one : pick.build->alternatives) tie.alternatives.push_back(one.stack);
    for (const std::string_view tag : {evidence.channel, evidence.version.local()}) {
        if (auto tagged = framework_in_tag(tag, facts)) tie.framework = std::move(*tagged);
    }
    if (tie.framework.name.empty() && !rule.stands_alone && !rule.is_gpu_library() && rule.role != Role::neutral &&
        tie.stack)
        tie.framework.name = needed_framework(evidence, facts);
    // Only a framework's own companions check the minor when they are imported.
    if (rule.role != Role::companion && rule.match == Match::exact && tie.alternatives.empty())
        tie.match = Match::loose;
    return tie.framework.name.empty() ? std::nullopt : std::optional(std::move(tie));
}

std::optional<HoldsLibrary> library_tie(const std::string& name, const Version& version, const PackageRule& rule) {
    if (!rule.siblings.empty()) return HoldsLibrary{rule.siblings, name, 0};
    if (rule.role != Role::runtime) return std::nullopt;
    const auto named = Stack::parse(after_last(name, '-'));
    const auto stack = named ? named : rule.stack;
    const int major = stack ? stack->version[0] : version.numbers()[0];
    return HoldsLibrary{std::string(named ? before_last(name, '-') : name), name, major};
}

bool is_within(const Requirement& limit, const Pick& pick) {
    return pick.name != limit.name || pick.version.text().empty() || limit.specifiers.contains(pick.version) ||
           limit.specifiers.contains(pick.version.without_local());
}

bool share_a_stack(const BuiltAgainst& a, const BuiltAgainst& b) {
    const auto offers = [](const BuiltAgainst& one, const BuiltAgainst& other) {
        const auto is_accepted = [&](const Stack& stack) { return other.accepts(stack); };
        return one.alternatives.empty() ? is_accepted(*one.stack) : std::ranges::any_of(one.alternatives, is_accepted);
    };
    return offers(a, b) || offers(b, a);
}

/// Tags often drop the dots: 21 is 2.1, 113 is 1.13, 271 is 2.7.1, and 2100 is 2.10.0.
std::string series_in_tag(const Dotted& number) {
    if (number.size() > 1) return number.series().text();
    const std::string& digits = number.text();
    const bool has_long_minor = digits.size() > 3 || digits[1] == '1';
    return fmt::format("{}.{}", digits[0], digits.substr(1, has_long_minor ? 2 : 1));
}

/// As `tensorrt-cu13` and `tensorrt-cu13-libs` are.
bool are_parts_of_one(const HoldsLibrary& a, const HoldsLibrary& b) {
    const auto stack = Stack::find_in(a.package);
    return a.major == 0 && stack && stack == Stack::find_in(b.package);
}

struct BreachFinder {
    const Pick& other;

    Code operator()(const BuiltAgainst& ours) const {
        if (!is_within(ours.framework, other)) return codes::out_of_bounds;
        const BuiltAgainst* theirs = other.built_against();
        if (theirs == nullptr || theirs->framework.name != ours.framework.name) return {};
        if (ours.stack && theirs->stack && !share_a_stack(ours, *theirs)) return codes::mixed_stacks;
        const bool abi_differs = ours.cxx11_abi && theirs->cxx11_abi && ours.cxx11_abi != theirs->cxx11_abi;
        return abi_differs ? Code(codes::mixed_abi) : Code();
    }
    Code operator()(const HoldsLibrary& ours) const {
        const auto is_twin = [&](const Tie& tie) {
            const auto* theirs = std::get_if<HoldsLibrary>(&tie);
            return theirs != nullptr && theirs->library == ours.library && theirs->package != ours.package &&
                   !are_parts_of_one(*theirs, ours);
        };
        return std::ranges::any_of(other.ties, is_twin) ? Code(codes::two_majors) : Code();
    }
    Code operator()(const Requirement& limit) const {
        return is_within(limit, other) ? Code() : Code(codes::out_of_bounds);
    }
};

}  // namespace

bool BuiltAgainst::accepts(const Stack& other) const {
    const auto loads = [&](const Stack& one) { return (match == Match::exact ? one : one.major()).overlaps(other); };
    if (!alternatives.empty()) return std::ranges::any_of(alternatives, loads);
    if (!stack) return true;
    if (match == Match::major || (match == Match::loose && stack->runtime == Runtime::cuda))
        return stack->major().overlaps(other);
    // rocm6.2 and rocm6.2.4 are two stacks; only a major alone stands for several.
    const bool both_state_minor = stack->version.size() > 1 && other.version.size() > 1;
    return both_state_minor && match == Match::exact ? *stack == other : stack->overlaps(other);
}

const BuiltAgainst* Pick::built_against() const {
    for (const Tie& tie : ties) {
        if (const auto* found = std::get_if<BuiltAgainst>(&tie)) return found;
    }
    return nullptr;
}

std::optional<Requirement> framework_in_tag(std::string_view tag, const PackageFacts& facts) {
    for (const Framework& framework : facts.frameworks()) {
        for (const std::string& word : framework.tags) {
            const std::string_view rest = after(tag, word);
            const auto number = Dotted::parse_prefix(rest.substr(rest.starts_with('.') ? 1 : 0));
            // A short word could be part of any other, so it counts only at the start.
            const bool stands_out = word == framework.name || tag.starts_with(word);
            if (!stands_out || !number || number->text().size() < 2) continue;
            return Requirement::parse(fmt::format("{}=={}.*", framework.name, series_in_tag(*number)));
        }
    }
    return std::nullopt;
}

Pick make_pick(const Evidence& evidence, std::optional<Build> build, const Facts& facts, const Platform& platform) {
    Pick pick{evidence.name, evidence.version, rule_for(evidence, facts), std::move(build)};
    pick.is_optional = pick.rule.role == Role::neutral;
    pick.is_source = evidence.form == Evidence::Form::source;
    pick.requirements = evidence.requirements;
    if (auto tie = pick.build ? framework_tie(evidence, pick, facts.packages) : std::nullopt)
        pick.ties.emplace_back(std::move(*tie));
    if (auto tie = library_tie(pick.name, pick.version, pick.rule)) pick.ties.emplace_back(std::move(*tie));
    append(pick.ties, facts.packages.bounds(pick.name, pick.version, platform));
    if (pick.is_source) append(pick.ties, facts.packages.build_limits(pick.name, pick.version));
    if (auto pairing = facts.packages.pairing(pick.name, pick.version))
        pick.ties.emplace_back(std::move(pairing->accepts));
    return pick;
}

void assume_libraries(Pick& pick, const Facts& facts, const Platform& platform) {
    if (pick.stack() == nullptr) return;
    const Stack& stack = *pick.build->stack;
    for (const std::string& name : facts.packages.usual_needs(pick.name, &pick.version, &stack, platform)) {
        auto tie = library_tie(name, {}, facts.packages.rule(name));
        if (!tie) continue;
        tie->major = stack.version[0];
        pick.ties.emplace_back(std::move(*tie));
    }
}

Code breach(const Tie& tie, const Pick& other) {
    return std::visit(BreachFinder{other}, tie);
}

}  // namespace wg
