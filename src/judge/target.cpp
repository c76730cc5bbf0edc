#include "judge/target.hpp"

#include "base/error.hpp"
#include "gpu/arch.hpp"

namespace wg {
namespace {

/// Lower is more capable: NVIDIA before AMD before Intel, then the later architecture.
std::pair<Runtime, int64_t> capability_order(const Card& card) {
    const auto capability = Capability::parse(card.gpu->arch);
    const std::string gfx = parse_gfx(card.gpu->arch);
    const auto number = static_cast<int64_t>(gfx.empty() ? 0 : parse_number(gfx.substr(3), 16).value_or(0));
    return {card.gpu->runtime, capability ? -capability->number() : -number};
}

/// A fault that nothing mends is the worse, so that no remedy is offered which leaves another card out.
std::tuple<Tier, Fit, bool> badness(const Verdict& verdict) {
    return {verdict.tier, verdict.fit, verdict.tier == Tier::bad && verdict.remedy.empty()};
}

void demand_toolkit(const Build& build, const Stack& toolkit, Verdict& verdict) {
    const Stack series{toolkit.runtime, toolkit.version.size() > 2 ? toolkit.version.series() : toolkit.version};
    if (build.stack && build.stack->overlaps(series)) return;
    verdict.tier = Tier::bad;
    verdict.code = codes::toolkit_mismatch;
    verdict.reason = fmt::format("is not built for {}, as --match-toolkit demands", series.title());
    verdict.remedy = {"Load the toolkit of a build that exists, or leave out --match-toolkit.",
                      {SetOption{"match-toolkit", {}}}};
}

}  // namespace

Target::Target(std::vector<Host> hosts, const Facts& facts, bool match_toolkit)
    : hosts_(std::move(hosts)), facts_(facts), match_toolkit_(match_toolkit), platform_(hosts_.at(0).platform) {
    Cards integrated;
    for (const Host& host : hosts_) {
        const Host& first = hosts_.front();
        if (host.platform.family() != platform_.family() || host.python.series() != first.python.series()) {
            throw bad_input(fmt::format("{} (Python {}, {}) and {} (Python {}, {}) cannot share an environment",
                                        first.name, first.python.series(), platform_.family(), host.name,
                                        host.python.series(), host.platform.family()),
                            "Resolve for each on its own.");
        }
        platform_.glibc = std::min(platform_.glibc, host.platform.glibc);
        for (const Gpu& gpu : host.gpus) {
            if (&*std::ranges::find(host.gpus, gpu) != &gpu) continue;
            (facts.hardware.architecture(gpu.arch).integrated ? integrated : cards_).push_back({&host, &gpu});
        }
    }
    if (cards_.empty()) cards_ = integrated;
    if (platform_.os == Os::macos) cards_.clear();
    std::ranges::stable_sort(cards_, {}, capability_order);
    if (match_toolkit && toolkit().value_or(Stack()).version.size() == 0) {
        throw bad_input("--match-toolkit needs a toolkit whose version is known, and the target has none",
                        "Load its module, or name the build with --accelerator cu126.");
    }
}

std::optional<Stack> Target::toolkit() const {
    for (const Host& host : hosts_) {
        if (host.toolkit) return host.toolkit;
        if (host.rocm && host.has_gpu(Runtime::rocm)) return Stack{Runtime::rocm, *host.rocm};
    }
    return std::nullopt;
}

bool Target::only_integrated() const {
    return !cards_.empty() && facts_.hardware.architecture(cards_.front().gpu->arch).integrated;
}

std::vector<Cards> Target::service_groups() const {
    std::vector<Cards> groups = {cards_};
    if (only_integrated()) {
        groups.emplace_back();
    } else if (hosts_.front().is_optional || (hosts_.size() == 1 && !hosts_.front().is_partition)) {
        for (const Card& card : cards_) add_once(groups, Cards{card});
    } else {
        Cards best_of_each;
        for (const Card& card : cards_) {
            const bool host_served = std::ranges::find(best_of_each, card.host, &Card::host) != best_of_each.end();
            if (!host_served || card.host->is_partition) best_of_each.push_back(card);
        }
        add_once(groups, best_of_each);
    }

    return groups;
}

Verdict Target::judge_without_card(const Build& build) const {
    const Host& host = hosts_.front();
    if (!build.stack) return Verdict::unsure(codes::unknown_build, "does not say which accelerator it is built for");
    const Stack& stack = *build.stack;
    if (!host.toolkit) {
        // A CUDA build falls back to the CPU by design, and is all that the default index has for Linux.
        return {Fit::cpu, stack.runtime == Runtime::cuda ? Tier::good : Tier::bad, codes::no_gpu,
                fmt::format("is for {} GPUs, and the target has none", vendor_title(stack.runtime))};
    }
    if (stack.runtime != host.toolkit->runtime) {
        return Verdict::refuse(codes::wrong_vendor,
                               fmt::format("is for {} GPUs, and {} is for {}'s", vendor_title(stack.runtime),
                                           host.toolkit_source, vendor_title(host.toolkit->runtime)));
    }
    Verdict verdict;
    if (stack.runtime == Runtime::cuda) {
        verdict = judge_driver(stack.version, host, false, facts_.hardware);
    } else if (host.toolkit->version.size() > 0 && stack.version[0] > host.toolkit->version[0]) {
        verdict =
            Verdict::refuse(codes::newer_than_toolkit,
                            fmt::format("is newer than {}, and the GPU nodes' driver is unknown", host.toolkit_source),
                            {"Name the GPU with --gpu, or load a newer ROCm module.",
                             {ChangeHost{ChangeHost::Fact::toolkit, stack.label()}}});
    }
    if (verdict.fit == Fit::native) verdict.fit = Fit::unknown;
    return verdict;
}

/// The best of them counts, and of equals the one that the cards' vendor could come nearest to running.
Verdict Target::judge_alternatives(const Build& build, const Cards& cards) const {
    std::optional<Verdict> best;
    const auto order = [](const Verdict& verdict) {
        const bool beside_the_point = verdict.code.is_one_of({codes::wrong_vendor, codes::cpu_only});
        return std::tuple(verdict.tier, beside_the_point, verdict.fit, verdict.remedy.empty(), verdict.cautions.size(),
                          verdict.driver_needed);
    };
    for (const Alternative& one : build.alternatives) {
        Verdict verdict = judge({.stack = one.stack, .kernels = one.kernels, .basis = build.basis}, cards);
        if (!best || order(verdict) < order(*best)) best = std::move(verdict);
    }
    return std::move(*best);
}

Verdict Target::judge_on_cards(const Build& build, const Cards& cards) const {
    Verdict worst;
    for (const Card& card : cards) {
        Verdict verdict = judge_on_gpu(build, *card.gpu, *card.host, facts_.hardware);
        if (hosts_.size() > 1 && !verdict.reason.empty()) verdict.reason += fmt::format(" (on {})", card.host->name);
        if (badness(verdict) > badness(worst)) std::swap(verdict, worst);
        if (worst.tier == Tier::bad && verdict.tier != Tier::bad) continue;
        for (const Notice& caution : verdict.cautions) add_once(worst.cautions, caution);
        worst.driver_needed = std::max(worst.driver_needed, verdict.driver_needed);
        worst.driver_in_full &= verdict.driver_in_full;
        worst.runs_in_part |= verdict.runs_in_part;
    }
    return worst;
}

Verdict Target::judge(const Build& build, const Cards& cards) const {
    if (build.glibc && platform_.glibc && build.glibc->series() > platform_.glibc) {
        Verdict verdict = glibc_too_old(*build.glibc, platform_);
        // Nobody should fetch a container only to learn of this next.
        const bool has_kernels = !cards.empty() && build.alternatives.empty() && build.stack && build.stack->is_gpu();
        if (const Verdict other = has_kernels ? judge_on_cards(build, cards) : Verdict();
            other.code == codes::no_kernels)
            verdict.reason += ". It also " + other.reason;
        return verdict;
    }
    if (!build.foreign_vendor.empty() && wants_gpu())
        return Verdict::refuse(codes::wrong_vendor, fmt::format("is for {} accelerators", build.foreign_vendor));
    if (!build.alternatives.empty()) return judge_alternatives(build, cards);
    if (build.stack && !build.stack->is_gpu()) {
        const bool wasteful = !cards.empty() || (cards_.empty() && wants_gpu() && platform_.os != Os::macos);
        return wasteful
                   ? Verdict{Fit::cpu, Tier::bad, codes::cpu_only, "would leave the GPU unused: it has no GPU code"}
                   : Verdict{Fit::cpu};
    }
    Verdict worst = cards.empty() ? judge_without_card(build) : judge_on_cards(build, cards);
    // A guess is enough to choose by, but not to promise that it runs.
    if (build.basis.kernels == Basis::neighbour && (worst.fit == Fit::native || worst.fit == Fit::jit))
        worst.fit = Fit::unknown;
    if (match_toolkit_ && worst.tier != Tier::bad) demand_toolkit(build, *toolkit(), worst);
    return worst;
}

Verdict Target::judge_runtime(const Stack& stack, const Cards& cards) const {
    // With no kernels listed, only the vendor, the driver and the range of that CUDA can refuse.
    Verdict verdict = cards.empty() ? Verdict() : judge({.stack = stack}, cards);
    return verdict.fit == Fit::incompatible ? verdict : Verdict();
}

Verdict glibc_too_old(const Dotted& needed, const Platform& platform) {
    return Verdict::refuse(
        codes::glibc_too_old,
        fmt::format("needs glibc {}, and the target has {}", needed.text(), platform.glibc.value_or(Dotted()).text()),
        {fmt::format("Use a system or container with glibc {} or later.", needed.text()),
         {ChangeHost{ChangeHost::Fact::glibc, needed.text()}}});
}

Basis basis_of(const Verdict& verdict, const Build& build) {
    if (verdict.fit == Fit::unknown) return build.basis.kernels == Basis::neighbour ? Basis::neighbour : Basis::unknown;
    const bool rests_on_kernels = verdict.fit == Fit::native || verdict.fit == Fit::jit ||
                                  verdict.code.is_one_of({codes::no_kernels, codes::known_broken});
    return rests_on_kernels && build.basis.kernels != Basis::unknown ? build.basis.kernels : build.basis.stack;
}

}  // namespace wg
