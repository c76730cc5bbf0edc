#include "judge/kernel_verdict.hpp"

#include <functional>

#include "binary/gpu_code.hpp"
#include "gpu/arch.hpp"

namespace wg {
namespace {

/// cuDNN 9 dropped Kepler. Built for CUDA 12 or later, it is also the first to run on GPUs newer than itself.
constexpr int forward_compatible_cudnn = 9;
constexpr int first_capability_of_cudnn9 = 50;
constexpr int first_cuda_of_forward_cudnn = 12;
/// The others have code for the GPUs that their CUDA knows, up to Hopper.
constexpr int last_capability_of_older_cudnn = 90;

template <class Test>
bool any_capability(const Strings& names, Test test) {
    return std::ranges::any_of(names, [&](const std::string& name) {
        const auto capability = Capability::parse(name);
        return capability && test(*capability);
    });
}

Verdict no_kernels(const Kernels& kernels, const Gpu& gpu) {
    if (kernels.sampled) return kernels_unknown(gpu);
    const std::string code = kernels.native.empty() ? "later GPUs, as PTX" : join(kernels.native, " ");
    return Verdict::refuse(codes::no_kernels, kernels.inferred_from.empty()
                                                  ? fmt::format("has no code for {}, only for {}", gpu.title(), code)
                                                  : fmt::format("is inferred, from {}, to have no code for {}",
                                                                kernels.inferred_from, gpu.title()));
}

/// The target's fault, not the build's: no other build would be surer.
Verdict gpu_unknown(const Gpu& gpu) {
    return Verdict::doubt(
        codes::unknown_gpu,
        fmt::format("could not be checked against {}, whose architecture is unknown. Name it with --gpu", gpu.title()));
}

Verdict compiled_on_loading(std::string reason) {
    return {Fit::jit, Tier::jit, codes::jit, std::move(reason)};
}

bool cudnn_runs_on(const Kernels& kernels, const Dotted& cuda, const Capability& card, const ArchitectureFacts& arch) {
    const bool old_cuda = cuda.size() > 0 && cuda[0] < first_cuda_of_forward_cudnn;
    if (kernels.cudnn >= forward_compatible_cudnn && !old_cuda) return true;
    const Dotted compiler = kernels.ptx_cuda.value_or(cuda);
    return card.number() <= last_capability_of_older_cudnn && arch.first_cuda && compiler >= *arch.first_cuda;
}

Verdict judge_ptx(const Kernels& kernels, bool cudnn_runs, const Gpu& gpu) {
    if (!kernels.needs_no_cudnn && !cudnn_runs) {
        if (kernels.sampled) return kernels_unknown(gpu);
        return Verdict::refuse(codes::no_kernels,
                               fmt::format("has only PTX for {}, and its cuDNN does not run on that GPU", gpu.title()));
    }
    return compiled_on_loading(fmt::format(
        "has only PTX for {}: the driver compiles it, which can delay the first run by many minutes", gpu.title()));
}

/// Nothing if no machine code of the build `loads` on the GPU.
template <class Test>
std::optional<Verdict> judge_machine_code(const Kernels& kernels, const Gpu& gpu, Test loads) {
    Strings loading = kernels.native;
    std::erase_if(loading, std::not_fn(loads));
    if (loading.empty())
        return std::ranges::any_of(kernels.doubtful, loads) ? std::optional(kernels_unknown(gpu)) : std::nullopt;
    Verdict verdict;
    if (std::ranges::all_of(loading, [&](const std::string& code) { return has(kernels.incomplete, code); })) {
        verdict.cautions.push_back(
            {codes::partial_kernels,
             fmt::format("has code for {} in only some of its libraries, so some features may be missing", gpu.title()),
             Severity::note});
    }
    verdict.uses_ptx =
        std::ranges::all_of(loading, [&](const std::string& code) { return has(kernels.partly_ptx, code); });
    return verdict;
}

void warn_of_desktop_code(const Kernels& kernels, const Capability& card, const Gpu& gpu, const ArchitectureFacts& arch,
                          Verdict& verdict) {
    const auto is_own = [&](const Capability& code) { return code.chip() == card.chip(); };
    if (!arch.tegra || any_capability(kernels.native, is_own)) return;
    verdict.cautions.push_back(
        {codes::partial_kernels,
         fmt::format("runs on {} with a desktop GPU's code, which NVIDIA supports only from CUDA {}", gpu.title(),
                     arch.supported_from->text())});
}

/// For a build that has no lists.
Verdict judge_by_range(const Kernels& kernels, const Dotted& cuda, const Capability& card, const Gpu& gpu,
                       const ArchitectureFacts& arch) {
    const bool predates = arch.first_cuda && card.minor == 0 && !cuda.reaches(*arch.first_cuda);
    // Code for an earlier GPU of its generation would load, so this is sure only of what is compiled for it at run
    // time.
    const bool major_predates = arch.first_cuda && cuda.size() > 0 && cuda[0] < (*arch.first_cuda)[0] && !arch.tegra &&
                                (!kernels.oldest_gpu.empty() || cuda[0] + 1 < (*arch.first_cuda)[0]);
    // A range reaches only as far as the facts know which CUDA compiles for the GPU.
    const bool in_range = !kernels.oldest_gpu.empty() && arch.first_cuda;
    if (kernels.has_none && kernels.oldest_gpu.empty()) return {};
    if (!predates && !major_predates) return in_range || kernels.is_python ? Verdict() : kernels_unknown(gpu);
    Verdict verdict = Verdict::refuse(codes::no_kernels, fmt::format("has no code for {}, which needs CUDA {} or later",
                                                                     gpu.title(), arch.first_cuda->text()));
    verdict.may_be_disproved = kernels.oldest_gpu.empty();
    return verdict;
}

}  // namespace

Fix jetson_advice() {
    return {"Take a build for this JetPack: try --allow-source jetson-ai-lab, or name its folder with --find-links.",
            {}};
}

Verdict kernels_unknown(const Gpu& gpu) {
    return Verdict::unsure(codes::unknown_kernels, "is not known to have code for " + gpu.title());
}

Verdict judge_cuda_code(const Build& build, const Dotted& cuda, const Gpu& gpu, const ArchitectureFacts& arch) {
    const auto card = Capability::parse(gpu.arch);
    if (!card) return gpu_unknown(gpu);
    const Kernels& kernels = build.kernels;
    if (has(kernels.broken, gpu.arch))
        return Verdict::refuse(codes::known_broken, "is known to fail on " + gpu.title());
    if (arch.last_cuda && cuda.series() > *arch.last_cuda) {
        return Verdict::refuse(codes::no_kernels, fmt::format("has no code for {}: CUDA dropped that GPU after {}",
                                                              gpu.title(), arch.last_cuda->text()));
    }
    if (const auto oldest = Capability::parse(kernels.floor_gpu.empty() ? kernels.oldest_gpu : kernels.floor_gpu);
        oldest && card->number() < oldest->number()) {
        return Verdict::refuse(codes::no_kernels,
                               fmt::format("has no code for {}: it starts at {}", gpu.title(), oldest->text()));
    }
    if (!kernels.compilable.empty() &&
        !any_capability(kernels.compilable, [&](const Capability& code) { return code.loads_on(*card); })) {
        return Verdict::refuse(codes::no_kernels, fmt::format("cannot be compiled for {}: its build knows only {}",
                                                              gpu.title(), in_words(kernels.compilable)));
    }
    if (!kernels.known()) return judge_by_range(kernels, cuda, *card, gpu, arch);
    if (kernels.cudnn >= forward_compatible_cudnn && card->number() < first_capability_of_cudnn9) {
        return Verdict::refuse(codes::no_kernels,
                               fmt::format("brings cuDNN {}, which does not run on {}", kernels.cudnn, gpu.title()));
    }
    const bool needs_own_code = arch.tegra && !(arch.generic_from && cuda >= *arch.generic_from);
    const auto loads = [&](const std::string& name) {
        const auto code = Capability::parse(name);
        return code && (needs_own_code ? code->chip() == card->chip() : code->loads_on(*card));
    };
    if (auto verdict = judge_machine_code(kernels, gpu, loads)) {
        if (cuda < arch.supported_from) warn_of_desktop_code(kernels, *card, gpu, arch, *verdict);
        return std::move(*verdict);
    }
    if (!needs_own_code &&
        any_capability(kernels.ptx, [&](const Capability& code) { return code.compiles_for(*card); })) {
        return judge_ptx(kernels, cudnn_runs_on(kernels, cuda, *card, arch), gpu);
    }
    // A later release may have added a newer GPU, but none brings an old one back.
    const bool newest =
        !any_capability(kernels.native, [&](const Capability& code) { return code.number() > card->number(); });
    const bool possible = !arch.first_cuda || cuda.reaches(*arch.first_cuda);
    if (!kernels.inferred_from.empty() && newest && possible) return kernels_unknown(gpu);
    Verdict verdict = no_kernels(kernels, gpu);
    if (arch.tegra) verdict.remedy = jetson_advice();
    return verdict;
}

Verdict judge_rocm(const Kernels& kernels, const Gpu& gpu, const HardwareFacts& facts) {
    if (gpu.arch.empty()) return gpu_unknown(gpu);
    if (has(kernels.broken, gpu.arch))
        return Verdict::refuse(codes::known_broken, "is known to fail on " + gpu.title());
    const auto loads = [&](const std::string& code) { return gfx_loads_on(code, gpu.arch); };
    if (auto verdict = judge_machine_code(kernels, gpu, loads)) return std::move(*verdict);
    if (has(kernels.native, amd_spirv)) {
        return compiled_on_loading(fmt::format(
            "has only SPIR-V for {}: ROCm 6.4 or later compiles it, which delays the first run", gpu.title()));
    }
    const auto number = [](std::string_view arch) { return parse_number(arch.substr(3), 16); };
    const bool newest =
        std::ranges::all_of(kernels.native, [&](const std::string& arch) { return number(arch) < number(gpu.arch); });
    if (!kernels.known() || (!kernels.inferred_from.empty() && newest)) {
        return kernels_unknown(gpu);
    }
    Verdict verdict = no_kernels(kernels, gpu);
    if (const std::string pose = facts.architecture(gpu.arch).poses_as; !pose.empty()) {
        verdict.remedy.actions = {SetVariable{"HSA_OVERRIDE_GFX_VERSION", pose}};
        verdict.remedy.text = fmt::format(
            "Many people run this card with HSA_OVERRIDE_GFX_VERSION={}, which AMD does not "
            "support. Export it and resolve again.",
            pose);
    }
    return verdict;
}

}  // namespace wg
