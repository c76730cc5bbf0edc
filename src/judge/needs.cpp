#include "judge/needs.hpp"

#include "gpu/gpu_libraries.hpp"

namespace wg {
namespace {

/// One library, as a build for one CUDA major needs it.
struct Needed {
    const Row* row;
    std::string soname;
    int major;

    /// cuDNN's 8 or 9, which its package's name does not fix; else 0.
    [[nodiscard]] int own_version() const {
        return (*row)["own_version"].empty() ? 0 : Dotted::parse(after(soname, ".so.")).value_or(Dotted())[0];
    }

    [[nodiscard]] Require requirement() const {
        const auto unsuffixed_from = parse_number((*row)["unsuffixed_from"]);
        const bool has_suffix = !unsuffixed_from || std::cmp_less(major, *unsuffixed_from);
        const std::string name = std::string((*row)["library"]) + (has_suffix ? fmt::format("-cu{}", major) : "");
        return {name, own_version() == 0 ? name : fmt::format("{}=={}.*", name, own_version())};
    }

    /// A framework has the libraries of its CUDA inside its wheel, but for those that it takes from packages.
    [[nodiscard]] bool is_bundled_by(const Pick& framework, const Environment& environment) const {
        if (cuda_major(framework) != major ||
            (own_version() != 0 && own_version() != std::max(framework.build->kernels.cudnn, 8)))
            return false;
        const auto is_a_package_here = [&](const Requirement& need) {
            const Pick* library = environment.find(need.name);
            return library != nullptr && library->rule.role == Role::runtime;
        };
        if (std::ranges::none_of(framework.needs(), is_a_package_here)) return true;
        const WrittenFiles* files = framework.files ? framework.files() : nullptr;
        const auto is_it = [&](const WrittenFile& file) { return after_last(file.path, '/') == soname; };
        return files != nullptr && std::ranges::any_of(*files, is_it);
    }

    [[nodiscard]] bool is_supplied(const Environment& environment, const Target& target) const {
        const std::optional<Stack> toolkit = target.toolkit();
        const bool in_toolkit = toolkit && toolkit->runtime == Runtime::cuda && toolkit->version[0] == major &&
                                own_version() == 0 && (*row)["apart"].empty();
        const auto is_bundled = [&](const Pick& pick) {
            return pick.rule.role == Role::framework && is_bundled_by(pick, environment);
        };
        return in_toolkit ||
               std::ranges::any_of(environment.picks, [&](const Pick& pick) { return is_held_by(pick); }) ||
               std::ranges::any_of(environment.picks, is_bundled);
    }

    [[nodiscard]] bool is_held_by(const Pick& pick) const {
        const HoldsLibrary* held = held_library(pick, (*row)["library"]);
        return held != nullptr && held->major == major &&
               (own_version() == 0 || own_version() == pick.version.numbers()[0]);
    }
};

/// None if the facts have no row for it, or the major is not known.
std::optional<Needed> needed_library(const std::string& soname, int major, const Facts& facts) {
    const std::vector<const Row*>& rows = facts.tables.about("libraries", soname);
    if (rows.empty() || major == 0) return std::nullopt;
    return Needed{rows.front(), soname, major};
}

std::vector<Needed> unsupplied_libraries(const Pick& user, const Strings& sonames, const Environment& environment,
                                         const Target& target) {
    std::vector<Needed> found;
    for (const std::string& soname : sonames) {
        const auto needed = needed_library(soname, cuda_major(user), target.facts());
        // A package may try the libraries of several majors in turn.
        const auto stack = stack_of_library(soname);
        if (!needed || (stack && stack->version[0] != needed->major)) continue;
        if (needed->is_supplied(environment, target)) continue;
        if (!environment.system_has || !environment.system_has(user, soname, {})) found.push_back(*needed);
    }
    return found;
}

std::optional<Finding> check_supply(const Pick& pick, const Environment& environment, const Target& target) {
    const GpuNeeds& needs = pick.build->needs;
    const std::vector<Needed> linked = unsupplied_libraries(pick, needs.linked, environment, target);
    std::vector<Needed> all = linked;
    append(all, unsupplied_libraries(pick, needs.opened, environment, target));
    std::erase_if(all,
                  [&](const Needed& one) { return !(*one.row)["optional"].empty() && !has(needs.linked, one.soname); });
    if (all.empty()) return std::nullopt;
    Strings sonames;
    Strings requirements;
    Fix fix;
    for (const Needed& needed : all) {
        sonames.push_back(needed.soname);
        const Require require = needed.requirement();
        if (has(requirements, require.requirement)) continue;
        requirements.push_back(require.requirement);
        fix.actions.emplace_back(require);
    }
    fix.text =
        fmt::format("Add {}, or load a CUDA {} toolkit that has them.", in_words(requirements), cuda_major(pick));
    const bool is_certain = environment.system_has && !linked.empty() && !pick.is_optional;
    return lack_of(pick, codes::library_not_supplied, is_certain ? Severity::error : Severity::warning,
                   fmt::format("needs {} of CUDA {}, which no other package here supplies, {}", in_words(sonames),
                               cuda_major(pick), environment.system_has ? "nor does the system" : "so the system must"),
                   std::move(fix));
}

/// Why a compiler of that CUDA cannot compile for a card of the target; empty if it can for all.
std::string why_not_for_cards(const Dotted& cuda, const Target& target) {
    for (const Card& card : target.cards()) {
        const ArchitectureFacts& arch = target.facts().hardware.architecture(card.gpu->arch);
        if (arch.first_cuda && cuda.series() < *arch.first_cuda)
            return fmt::format("does not know {}, which takes CUDA {}", card.title(), arch.first_cuda->text());
    }
    return {};
}

std::optional<Finding> check_bundled_compiler(const Pick& pick, const Target& target) {
    for (const Row* row : target.facts().tables.about("compilers", pick.name)) {
        if (!row->covers(pick.version)) continue;
        const std::string why = why_not_for_cards(Dotted::parse((*row)["cuda"]).value_or(Dotted()), target);
        if (why.empty()) return std::nullopt;
        return lack_of(
            pick, codes::compiler_lacks_gpu, Severity::warning,
            fmt::format("compiles its kernels with the {} of CUDA {}, which {}", (*row)["tool"], (*row)["cuda"], why),
            {std::string((*row)["advice"]), {}});
    }
    return std::nullopt;
}

std::optional<Finding> check_compiler_package(const Pick& user, std::span<const Pick> picks, const Target& target) {
    for (const Pick& pick : picks) {
        const HoldsLibrary* held = held_library(pick, user.rule.compiler);
        if (held == nullptr || held->package != pick.name || held->major != cuda_major(user)) continue;
        const std::string why = why_not_for_cards(pick.version.numbers(), target);
        if (why.empty()) continue;
        return lack_of(user, codes::compiler_lacks_gpu, user.is_optional ? Severity::warning : Severity::error,
                       fmt::format("compiles its kernels with {}, which {}", pick.title(), why),
                       {fmt::format("Ask for {} without a version, so that a newer one is taken.", pick.name),
                        {Require{pick.name, pick.name}}});
    }
    return std::nullopt;
}

bool is_in_use(const Pick& pick, const Target& target) {
    return cuda_major(pick) != 0 && serves_a_card(pick, target);
}

/// The wheel's metadata is asked for only where data/ gives cause.
Strings libraries_left_out(const Pick& framework, const Environment& environment, const Target& target) {
    const PackageFacts& facts = target.facts().packages;
    const auto is_no_library = [&](const std::string& name) { return facts.rule(name).role != Role::runtime; };
    const auto is_there = [&](const std::string& name) { return environment.find(name) != nullptr; };
    Strings names = facts.usual_needs(framework.name, &framework.version, &*framework.build->stack, target.platform());
    std::erase_if(names, is_no_library);
    if (!names.empty() && std::ranges::all_of(names, is_there)) return {};

    // A tagged build may hold the libraries itself.
    if (!framework.version.local().empty()) names.clear();
    if (!framework.needs().empty()) {
        const MarkerEnvironment markers = target.markers();
        names.clear();
        for (const Requirement& requirement : framework.needs()) {
            if (requirement.applies(markers)) names.push_back(requirement.name);
        }
        std::erase_if(names, is_no_library);
    }
    std::erase_if(names, is_there);
    return names;
}

/// The verdict for a package that falls back on the CPU where its GPU code does not run.
Verdict as_optional(Verdict verdict, const PackageRule& rule) {
    if (rule.takes_gpu && verdict.fails_on_use) return verdict;
    if (rule.has_rows && rule.stands_alone && verdict.code == codes::cpu_only) {
        verdict.code = codes::gpu_unused;
        verdict.reason = "has no GPU code for this platform, so it will run on the CPU";
    }
    if (verdict.fit == Fit::incompatible) {
        verdict.fit = Fit::cpu;
        verdict.code = codes::gpu_unused;
        verdict.reason += rule.catches_failure || rule.role != Role::neutral ? ", so it will go without its own kernels"
                                                                             : ", so it will run on the CPU";
        verdict.driver_needed.reset();
    }
    verdict.tier = Tier::good;
    return verdict;
}

}  // namespace

const HoldsLibrary* held_library(const Pick& pick, std::string_view library) {
    for (const Tie& tie : pick.ties) {
        const auto* held = std::get_if<HoldsLibrary>(&tie);
        if (held != nullptr && held->library == library) return held;
    }
    return nullptr;
}

int cuda_major(const Pick& pick) {
    return pick.is_for(Runtime::cuda) ? pick.stack()->version[0] : 0;
}

bool serves_a_card(const Pick& pick, const Target& target) {
    const auto is_served = [&](const Card& card) { return target.judge(*pick.build, {card}).tier != Tier::bad; };
    return pick.build && std::ranges::any_of(target.cards(), is_served);
}

Findings find_unlocked_libraries(const Environment& environment, const Target& target) {
    Findings findings;
    for (const Pick& pick : environment.picks) {
        const int major = cuda_major(pick);
        if (pick.rule.role != Role::framework || major == 0) continue;
        const Strings names = libraries_left_out(pick, environment, target);
        if (names.empty()) continue;
        // As with any library, the lack is certain only where the system can be seen.
        const bool has_toolkit = target.toolkit() && target.toolkit()->version[0] == major;
        const bool is_certain = environment.system_has && !has_toolkit &&
                                !environment.system_has(pick, fmt::format("libcudart.so.{}", major), {});
        findings.push_back(lack_of(
            pick, codes::lock_lacks_library, is_certain ? Severity::error : Severity::warning,
            fmt::format("needs CUDA libraries that the lock lacks, {}: {}",
                        is_certain ? "as does the system" : "so the system must have them", in_words(names, "and", 4)),
            is_certain ? Fix{fmt::format("Add {} to the project's dependencies, and lock again.", join(names, " ")), {}}
                       : Fix()));
    }
    return findings;
}

Verdict judge_package(const Build& build, const PackageTraits& package, const Target& target, const Cards& cards) {
    Verdict verdict = target.judge(build, cards);
    const Role role = package.rule.role;
    // With no GPU in sight, an unread wheel is most likely for CUDA, and a source archive is compiled for the CPU.
    if (verdict.code == codes::unknown_build && role != Role::framework && role != Role::companion &&
        !target.wants_gpu())
        verdict = target.judge({.stack = package.is_source ? Stack() : Stack{Runtime::cuda, {}}}, {});
    if (package.is_source && verdict.code.is_one_of({codes::unknown_build, codes::unknown_kernels}))
        verdict.reason = "has to be compiled, and only then can it be judged";
    if (package.is_optional) return as_optional(std::move(verdict), package.rule);
    // Only a framework and its companions have a CPU build to take instead.
    if (verdict.code == codes::no_gpu && package.rule.framework.empty()) verdict.tier = Tier::good;
    if (package.is_source && verdict.fit == Fit::native) verdict.fit = Fit::unknown;
    return verdict;
}

Findings find_missing_libraries(const Environment& environment, const Target& target) {
    Findings lacks;
    for (const Pick& pick : environment.picks) {
        // Frameworks and libraries state their needs, and what is compiled against a framework uses that one's.
        if (!pick.build || pick.built_against() != nullptr || pick.rule.is_gpu_library() || !is_in_use(pick, target))
            continue;
        if (auto lack = check_supply(pick, environment, target)) lacks.push_back(std::move(*lack));
    }
    return lacks;
}

bool is_gpu_library_supplied(const std::string& soname, int major, const Environment& environment,
                             const Target& target) {
    const std::optional<Stack> stack = stack_of_library(soname);
    const auto needed = needed_library(soname, stack ? stack->version[0] : major, target.facts());
    // Nothing is known against one that has no row, as ROCm's have not.
    return !needed || needed->is_supplied(environment, target);
}

std::optional<Require> supplier_of(const std::string& soname, int major, const Facts& facts) {
    const auto needed = needed_library(soname, major, facts);
    return needed ? std::optional(needed->requirement()) : std::nullopt;
}

Findings find_unfit_compilers(const Environment& environment, const Target& target) {
    Findings lacks;
    for (const Pick& pick : environment.picks) {
        std::optional<Finding> lack = check_bundled_compiler(pick, target);
        if (!lack && !pick.rule.compiler.empty() && is_in_use(pick, target))
            lack = check_compiler_package(pick, environment.picks, target);
        if (lack) lacks.push_back(std::move(*lack));
    }
    return lacks;
}

Verdict judge_library(const Pick& library, const Target& target, const Cards& cards) {
    Verdict verdict{Fit::any};
    if (cards.empty()) return verdict;
    if (library.build) return target.judge(*library.build, cards);
    if (!library.rule.is_cuda_itself()) return verdict;
    const Stack stack{Runtime::cuda, library.version.numbers()};
    Verdict runtime = target.judge_runtime(stack.major(), cards);
    return runtime.fit == Fit::incompatible ? runtime : verdict;
}

bool must_run(const Pick& library, std::span<const Pick> picks) {
    bool is_needed = false;
    for (const Pick& user : picks) {
        const Requirement* need = &user == &library ? nullptr : find_by(user.needs(), library.name, &Requirement::name);
        if (need == nullptr) continue;
        is_needed = true;
        if (user.is_optional || user.rule.is_gpu_library()) continue;
        if (library.rule.is_cuda_itself() || (user.build && need->specifiers.pin() == nullptr)) return true;
    }
    return library.is_requested && !is_needed;
}

}  // namespace wg
