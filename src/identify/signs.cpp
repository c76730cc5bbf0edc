#include "identify/signs.hpp"

namespace wg {
namespace {

/// `==2.4.0`, `~=2.4.0`, `==2.4.*` or `>=2.4,<2.5`.
bool allows_one_series(const SpecifierSet& specifiers) {
    if (specifiers.pin() != nullptr) return true;
    const auto excludes_neighbours = [&](const Specifier& clause) {
        const Dotted named = Dotted::parse_prefix(clause.operand()).value_or(Dotted());
        const auto allows = [&](int minor) {
            return minor >= 0 && specifiers.contains(Version::parse(fmt::format("{}.{}.1", named[0], minor)));
        };
        return named.size() > 1 && !allows(named[1] - 1) && !allows(named[1] + 1);
    };
    return std::ranges::any_of(specifiers.clauses(), excludes_neighbours);
}

/// Whether the requirement is of a library of CUDA or ROCm, or ties the wheel to one series of a framework.
bool is_gpu_software(const Requirement& need, const PackageFacts& facts) {
    const PackageRule& rule = facts.rule(need.name);
    if (rule.role == Role::framework) return allows_one_series(need.specifiers);
    return rule.role == Role::runtime || (rule.role == Role::support && names_gpu(need.name));
}

}  // namespace

bool names_gpu(std::string_view name) {
    const auto is_gpu_word = [](std::string_view word) { return is_one_of(word, {"gpu", "cuda", "rocm"}); };
    return Stack::find_in(name).value_or(Stack()).is_gpu() || std::ranges::any_of(words(name, "-"), is_gpu_word);
}

bool has_gpu_sign(const Evidence& evidence, const PackageFacts& facts) {
    if (names_gpu(evidence.name)) return true;
    const std::vector<Requirement>* needs = evidence.requirements();
    return needs != nullptr &&
           std::ranges::any_of(*needs, [&](const Requirement& need) { return is_gpu_software(need, facts); });
}

}  // namespace wg
