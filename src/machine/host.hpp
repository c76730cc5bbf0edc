#pragma once

#include "base/notice.hpp"
#include "facts/hardware_facts.hpp"
#include "packaging/platform.hpp"

namespace wg {

/// A machine that packages must run on.
struct Host {
    /// A profile's or partition's name; empty for this machine.
    std::string name;
    /// Its GPUs are on different nodes, and a job may land on any of them.
    bool is_partition = false;
    /// Nobody named it: it is just one of the cluster's partitions, and may be left out.
    bool is_optional = false;
    /// It is the target because the environment runs on it already.
    bool is_kept = false;
    Platform platform;
    Python python;
    std::vector<Gpu> gpus;
    Strings modules;

    /// NVIDIA's driver. None means unknown, not missing.
    std::optional<Dotted> driver;
    /// A forward-compatible libcuda that the loader picks ahead of the driver's own.
    std::optional<Dotted> cuda_compat;
    /// The driver branches that this library says it runs on, if it says.
    Strings cuda_compat_branches;
    /// LD_LIBRARY_PATH without that library's folder, if the folder is on it.
    std::optional<std::string> library_path_without_compat;
    /// Why no build can use the GPUs of a vendor, by `vendor_key`.
    std::map<std::string, std::string> driver_problems;
    /// The instruction sets that its processor is known to lack, as /proc/cpuinfo names them: `avx`.
    Strings processor_lacks;
    /// Why programs see no NVIDIA GPU, if CUDA_VISIBLE_DEVICES is the cause. Only detection can count the GPUs.
    std::string why_hidden;
    /// WSL2 runs Linux wheels on a Windows driver.
    bool wsl = false;
    /// A Jetson's release of Linux for Tegra.
    std::optional<Dotted> l4t;

    std::optional<Dotted> rocm;
    /// The version of AMD's own kernel module. The one that comes with Linux states none.
    std::optional<Dotted> amdgpu;
    /// The target that HSA_OVERRIDE_GFX_VERSION makes AMD GPUs pose as.
    std::string gfx_override;
    /// For each AMD architecture here, the overrides that its cards get, as `NAME=value`; an empty one for a card
    /// that gets none. Where this is filled, it takes the place of `gfx_override`.
    std::map<std::string, Strings> hsa_overrides;

    /// The CUDA or ROCm that modules or a container image select.
    std::optional<Stack> toolkit;
    /// The module or variable that selects it.
    std::string toolkit_source;

    /// Each fact's name, and where it came from.
    std::map<std::string, std::string> sources;
    Notices notices;

    /// `2 x Tesla V100 (sm_70), driver 450.80.02, cudatoolkit/11.0, Python 3.7`.
    [[nodiscard]] std::string summary() const;
    [[nodiscard]] bool has_gpu(Runtime runtime) const;
};

/// A machine with the same software and environment as `host`, of whose hardware nothing is known yet.
Host another_node(const Host& host);

}  // namespace wg
