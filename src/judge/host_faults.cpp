#include "judge/host_faults.hpp"

#include "judge/hsa_override.hpp"

namespace wg {
namespace {

Fix stop_using_compat(const Host& host) {
    const auto& rest = host.library_path_without_compat;
    if (!rest) return {"Remove the cuda-compat library, or take its folder out of the loader's configuration.", {}};
    return {"Take the folder of cuda-compat off LD_LIBRARY_PATH.",
            {SetVariable{"LD_LIBRARY_PATH", rest->empty() ? std::nullopt : rest}}};
}

/// Fit::native where `compat` runs on `driver`.
Fit fit_on_driver(const Dotted& compat, const Dotted& driver, const Host& host, const HardwareFacts& facts) {
    if (compat[0] < driver[0]) return Fit::incompatible;
    if (compat[0] == driver[0]) return compat < driver ? Fit::unknown : Fit::native;
    const std::string branch = std::to_string(driver[0]);
    if (!host.cuda_compat_branches.empty())
        return has(host.cuda_compat_branches, branch) ? Fit::native : Fit::incompatible;
    // NVIDIA's tables leave out retired branches that the library still accepts.
    const Strings known = facts.compat_branches(compat);
    if (has(known, branch)) return Fit::native;
    const auto is_newer = [&](const std::string& other) { return Dotted::parse(other) > driver; };
    return !known.empty() && std::ranges::all_of(known, is_newer) ? Fit::incompatible : Fit::unknown;
}

}  // namespace

/// https://docs.nvidia.com/deploy/cuda-compatibility/forward-compatibility.html
Verdict judge_cuda_compat(const Gpu& gpu, const Host& host, const HardwareFacts& facts) {
    if (!host.cuda_compat || host.cuda_compat == host.driver || facts.architecture(gpu.arch).tegra) return {};
    const auto path = host.sources.find("cuda_compat");
    const std::string library = fmt::format("cuda-compat {}{}", host.cuda_compat->text(),
                                            path == host.sources.end() ? "" : fmt::format(" ({})", path->second));
    const auto fails = [&](const std::string& how) {
        return Verdict::refuse(codes::cuda_compat_unusable, fmt::format("the loader takes {}, which {}", library, how),
                               stop_using_compat(host));
    };
    const auto may_fail = [&](const std::string& subject) {
        return Verdict::doubt(codes::cuda_compat_unusable,
                              fmt::format("the loader takes {}, which is not known to work with {}", library, subject));
    };
    const Fit fit = host.driver ? fit_on_driver(*host.cuda_compat, *host.driver, host, facts) : Fit::native;
    if (fit == Fit::incompatible)
        return fails(fmt::format("does not run on driver {} (CUDA error 803)", host.driver->text()));
    if (facts.is_consumer(gpu)) return fails(fmt::format("does not support {} (CUDA error 804)", gpu.title()));
    if (fit == Fit::unknown) return may_fail("driver " + host.driver->text());
    // Some workstation cards are supported, and NVIDIA does not list them.
    return facts.is_datacenter(gpu) ? Verdict() : may_fail(gpu.title());
}

Verdict judge_driver_support(const Gpu& gpu, const Host& host, const HardwareFacts& facts) {
    const std::optional<Dotted> last = facts.architecture(gpu.arch).last_driver;
    if (!host.driver || !last || (*host.driver)[0] <= (*last)[0] + 9) return {};
    return Verdict::refuse(codes::no_driver,
                           fmt::format("driver {} no longer supports {}", host.driver->text(), gpu.title()),
                           {fmt::format("Install a driver of the {} branch.", last->text()),
                            {ChangeHost{ChangeHost::Fact::driver, last->text()}}});
}

std::vector<Verdict> setting_faults(const Host& host, const HardwareFacts& facts) {
    std::vector<Verdict> faults;
    const auto add = [&](Verdict verdict, const char* if_in_doubt) {
        if (verdict.code.empty() || std::ranges::count(faults, verdict.reason, &Verdict::reason) > 0) return;
        if (verdict.remedy.empty()) verdict.remedy.text = if_in_doubt;
        faults.push_back(std::move(verdict));
    };
    for (const Gpu& gpu : host.gpus) {
        if (gpu.runtime == Runtime::cuda)
            add(judge_cuda_compat(gpu, host, facts), "If CUDA fails, take cuda-compat off the loader's path.");
        if (gpu.runtime != Runtime::rocm) continue;
        for (const Pose& pose : poses_of(gpu, host, facts)) add(pose.verdict, "If kernels fail, unset that variable.");
    }
    return faults;
}

}  // namespace wg
