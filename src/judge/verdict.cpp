#include "judge/verdict.hpp"

#include "gpu/arch.hpp"
#include "judge/host_faults.hpp"
#include "judge/hsa_override.hpp"
#include "judge/kernel_verdict.hpp"

namespace wg {
namespace {

Fix upgrade_driver(const Dotted& version, const Host& host) {
    return {fmt::format("Upgrade the NVIDIA driver to {} or later{}.", version.text(), host.wsl ? ", in Windows" : ""),
            {ChangeHost{ChangeHost::Fact::driver, version.text()}}};
}

/// JetPack limits only the Jetson's own GPU. A card beside it goes by the driver.
Verdict judge_driver_of_card(const Dotted& cuda, const Gpu& gpu, const Host& host, const HardwareFacts& facts) {
    const bool tegra = facts.architecture(gpu.arch).tegra;
    const bool takes_compat = host.cuda_compat > host.driver;
    if (!host.l4t || !host.driver || tegra || gpu.arch.empty()) return judge_driver(cuda, host, takes_compat, facts);
    Host plain = host;
    plain.l4t.reset();
    return judge_driver(cuda, plain, takes_compat, facts);
}

/// For code that only PTX serves, which a driver compiles only if it knows all of the CUDA `needed`.
Verdict judge_compiler(Verdict code, const Dotted& needed, const Gpu& gpu, const Host& host,
                       const HardwareFacts& facts) {
    Verdict driver = judge_driver_of_card(needed, gpu, host, facts);
    if (driver.fit == Fit::unknown || (driver.fit == Fit::incompatible && !host.driver)) return driver;
    const Dotted full = facts.driver_need(needed, host.wsl || host.platform.os == Os::windows).full;
    const bool compiles = driver.fit != Fit::incompatible && driver.driver_in_full;
    if (!compiles) {
        code = Verdict::refuse(codes::driver_too_old,
                               fmt::format("has only PTX for {}, which driver {} cannot compile", gpu.title(),
                                           host.driver.value_or(Dotted()).text()),
                               upgrade_driver(full, host));
    }
    if (!compiles || !host.driver) code.driver_needed = full;
    return code;
}

std::string libraries_with_ptx(const Kernels& kernels, const Gpu& gpu) {
    const auto loads = [card = Capability::parse(gpu.arch)](std::string_view arch) {
        const auto code = Capability::parse(arch);
        return code && card && code->loads_on(*card);
    };
    Strings names;
    for (const std::string& entry : kernels.ptx_libraries) {
        if (std::ranges::any_of(split(after(entry, "="), ','), loads)) add_once(names, before(entry, "="));
    }
    return names.empty() ? "a part of it" : in_words(names, "and", 3);
}

/// The libraries that lack machine code for the GPU fall back on their PTX, which the driver may not know.
void warn_of_uncompiled_ptx(const Kernels& kernels, const Gpu& gpu, const Host& host, const HardwareFacts& facts,
                            Verdict& verdict) {
    if (!verdict.uses_ptx || !kernels.ptx_cuda) return;
    const Verdict compiler = judge_compiler({}, *kernels.ptx_cuda, gpu, host, facts);
    if (compiler.code != codes::driver_too_old || !compiler.driver_needed) return;
    std::erase_if(verdict.cautions, [](const Notice& caution) { return caution.code == codes::partial_kernels; });
    const bool is_spare = has(kernels.spare_ptx, gpu.arch);
    verdict.cautions.push_back(
        {codes::partial_kernels,
         fmt::format(
             "needs driver {} for {}, which has only PTX for {}{}", compiler.driver_needed->text(),
             libraries_with_ptx(kernels, gpu), gpu.title(),
             is_spare ? ". Its usual work does without that" : ". Upgrade the driver, or what uses that will fail"),
         is_spare ? Severity::note : Severity::warning});
    verdict.runs_in_part = !is_spare;
}

Verdict judge_cuda(const Build& build, const Gpu& gpu, const Host& host, const HardwareFacts& facts) {
    const Dotted& cuda = build.stack->version;
    const ArchitectureFacts& arch = facts.architecture(gpu.arch);
    Verdict code = judge_cuda_code(build, cuda, gpu, arch);
    if (code.fit == Fit::incompatible) return code;
    Verdict driver = cuda.size() == 0 ? Verdict() : judge_driver_of_card(cuda, gpu, host, facts);
    if (driver.fit == Fit::incompatible) return driver;

    if (const Dotted needed = build.kernels.ptx_cuda.value_or(cuda); code.fit == Fit::jit && needed.size() > 0) {
        driver.cautions.clear();
        code = judge_compiler(std::move(code), needed, gpu, host, facts);
        code.fails_on_use = code.fit == Fit::incompatible;
        if (code.fit == Fit::incompatible && build.kernels.sampled) code = kernels_unknown(gpu);
    } else if (cuda.size() == 0 && build.kernels.known() && code.fit != Fit::unknown) {
        code.cautions.push_back({codes::unknown_driver,
                                 "is not for one known CUDA version, so the driver was not checked", Severity::note});
    } else if (code.fit == Fit::native && arch.first_cuda && !cuda.reaches(*arch.first_cuda)) {
        code.cautions.push_back(
            {codes::nvrtc_too_old,
             fmt::format("predates {}: its own kernels run, but code that is compiled at run time may fail",
                         gpu.title())});
    }
    if (code.fit == Fit::native) warn_of_uncompiled_ptx(build.kernels, gpu, host, facts, code);
    if (driver.tier > code.tier) std::swap(code, driver);
    append(code.cautions, driver.cautions);
    if (!code.driver_needed) code.driver_needed = driver.driver_needed;
    code.driver_in_full &= driver.driver_in_full;
    code.runs_in_part |= driver.runs_in_part;
    return code;
}

/// `own` is the verdict on a sound host, and `fault` has a clause on what is wrong with this one.
Verdict with_fault(Verdict own, Verdict fault) {
    if (fault.fit == Fit::native) return own;
    const bool fails = fault.fit == Fit::incompatible;
    fault.reason = fmt::format("{} run: {}", fails ? "cannot" : "may not", fault.reason);
    if (fails) return fault;
    if (own.fit == Fit::incompatible) return own;
    if (own.fit == Fit::native) {
        own.code = fault.code;
        own.reason = fault.reason;
    } else {
        own.cautions.push_back({fault.code, fault.reason});
    }
    own.fit = Fit::unknown;
    return own;
}

Verdict judge_rocm_poses(const Build& build, const Gpu& gpu, const Host& host, const HardwareFacts& facts) {
    std::optional<Verdict> worst;
    for (const Pose& pose : poses_of(gpu, host, facts)) {
        Verdict verdict =
            with_fault(judge_rocm(build.kernels, {gpu.runtime, gpu.name, pose.arch}, facts), pose.verdict);
        if (!worst || std::tie(verdict.tier, verdict.fit) > std::tie(worst->tier, worst->fit))
            worst = std::move(verdict);
    }
    const auto window = host.amdgpu ? facts.rocm_window(*host.amdgpu) : std::nullopt;
    const Dotted& rocm = build.stack->version;
    if (window && rocm.size() > 1 && (rocm.series() < window->first || rocm.series() > window->second)) {
        worst.value().cautions.push_back(
            {codes::untested_driver,
             fmt::format("is untested on the kernel driver amdgpu {}, which AMD supports with ROCm {} to {}. If it "
                         "fails, change the driver, or take a build of that range",
                         host.amdgpu->text(), window->first.text(), window->second.text())});
    }
    return worst.value();
}

/// What detection found between any build and the card. It can be mended later, so it does not change the choice.
Verdict judge_access(const Gpu& gpu, const Host& host) {
    struct Obstacle {
        Runtime runtime;
        Code::Name code;
        const char* clause;
    };
    static constexpr std::array<Obstacle, 7> obstacles = {{
        {Runtime::cuda, codes::stub_libcuda, "libcuda is a stub"},
        {Runtime::cuda, codes::driver_library_mismatch, "libcuda is not the loaded driver's"},
        {Runtime::cuda, codes::driver_library_missing, "the driver's library was not found"},
        {Runtime::cuda, codes::driver_hangs, "the driver does not answer"},
        {Runtime::rocm, codes::device_unreachable, "/dev/kfd cannot be opened"},
        {Runtime::rocm, codes::unknown_driver, "AMD's runtime for WSL2 could not be checked"},
        {Runtime::xpu, codes::driver_library_missing, "the driver's library was not found"},
    }};
    for (const Obstacle& obstacle : obstacles) {
        if (obstacle.runtime == gpu.runtime && host.notices.contains(obstacle.code))
            return Verdict::doubt(obstacle.code, obstacle.clause);
    }
    return {};
}

Verdict judge_by_vendor(const Build& build, const Gpu& gpu, const Host& host, const HardwareFacts& facts) {
    if (gpu.runtime == Runtime::cuda) {
        Verdict verdict = with_fault(judge_cuda(build, gpu, host, facts), judge_driver_support(gpu, host, facts));
        return with_fault(std::move(verdict), judge_cuda_compat(gpu, host, facts));
    }
    if (gpu.runtime == Runtime::rocm) return judge_rocm_poses(build, gpu, host, facts);
    return facts.find_architecture(gpu.arch) ? Verdict() : kernels_unknown(gpu);
}

}  // namespace

std::string_view fit_name(Fit fit) {
    constexpr std::array<std::string_view, 6> names = {"native", "jit", "unknown", "cpu", "incompatible", "any"};
    return names.at(static_cast<size_t>(fit));
}

Verdict Verdict::refuse(Code code, std::string reason, Fix remedy) {
    return {Fit::incompatible, Tier::bad, std::move(code), std::move(reason), std::move(remedy)};
}

Verdict Verdict::unsure(Code code, std::string reason) {
    return {Fit::unknown, Tier::unsure, std::move(code), std::move(reason)};
}

Verdict Verdict::doubt(Code code, std::string reason) {
    return {Fit::unknown, Tier::good, std::move(code), std::move(reason)};
}

Verdict judge_driver(const Dotted& cuda, const Host& host, bool datacenter, const HardwareFacts& facts) {
    if (const auto jetpack = host.l4t ? facts.cuda_of_jetpack(*host.l4t) : std::nullopt) {
        if (cuda[0] == (*jetpack)[0]) return {};
        return Verdict::refuse(codes::driver_too_old,
                               fmt::format("needs CUDA {}, and this JetPack has {}", cuda[0], jetpack->text()),
                               jetson_advice());
    }
    const DriverNeed need = facts.driver_need(cuda, host.wsl || host.platform.os == Os::windows);
    const std::optional<Dotted> driver = datacenter && host.cuda_compat ? host.cuda_compat : host.driver;
    Verdict verdict;
    if (!driver) {
        const bool toolkit = host.toolkit && host.toolkit->runtime == Runtime::cuda && host.toolkit->version.size() > 0;
        if (toolkit && cuda[0] > host.toolkit->version[0]) {
            verdict = Verdict::refuse(
                codes::newer_than_toolkit,
                fmt::format("needs a CUDA {} driver; the driver is unknown, and {} vouches only for CUDA {}", cuda[0],
                            host.toolkit_source, host.toolkit->version[0]),
                {"Name the GPU nodes' driver with --driver, or load a newer CUDA module.",
                 {ChangeHost{ChangeHost::Fact::driver, need.floor.text()}}});
        }
        verdict.driver_needed = need.floor;
    } else if (!driver->reaches(need.floor)) {
        verdict = Verdict::refuse(codes::driver_too_old,
                                  fmt::format("needs driver {}{}, and this one is {}", need.floor.text(),
                                              need.unknown ? " at the very least" : " or later", driver->text()),
                                  upgrade_driver(need.floor, host));
        if (!need.unknown) verdict.driver_needed = need.floor;
    } else if (need.unknown) {
        verdict = Verdict::unsure(codes::unknown_driver,
                                  fmt::format("is for CUDA {}, whose driver is not known yet", cuda.text()));
    } else if (!driver->reaches(need.full)) {
        verdict.driver_in_full = false;
        verdict.cautions.push_back(
            {codes::minor_compatibility,
             fmt::format("runs on driver {} through CUDA's minor-version compatibility; extensions "
                         "that rely on PTX need {}",
                         driver->text(), need.full.text()),
             Severity::note});
    }
    return verdict;
}

Verdict judge_on_gpu(const Build& build, const Gpu& gpu, const Host& host, const HardwareFacts& facts) {
    if (build.stack && build.stack->runtime != gpu.runtime) {
        return Verdict::refuse(codes::wrong_vendor, fmt::format("is for {} GPUs", vendor_title(build.stack->runtime)));
    }
    if (const auto problem = host.driver_problems.find(std::string(vendor_key(gpu.runtime)));
        problem != host.driver_problems.end()) {
        return Verdict::refuse(codes::no_driver, fmt::format("cannot use {}: {}", gpu.title(), problem->second),
                               {fmt::format("Install {}'s driver and reboot.", vendor_title(gpu.runtime)),
                                {ChangeHost{ChangeHost::Fact::driver, {}}}});
    }
    if (!build.stack) return Verdict::unsure(codes::unknown_build, "does not say which accelerator it is built for");
    return with_fault(judge_by_vendor(build, gpu, host, facts), judge_access(gpu, host));
}

}  // namespace wg
