#pragma once

#include "facts/table.hpp"
#include "gpu/stack.hpp"

namespace wg {

struct Gpu {
    Runtime runtime = Runtime::cuda;
    std::string name;
    /// `sm_70`, `gfx90a` or `dg2`; empty if unknown.
    std::string arch;

    /// `Tesla V100 (sm_70)`.
    [[nodiscard]] std::string title() const;
    friend bool operator==(const Gpu&, const Gpu&) = default;
};

struct ArchitectureFacts {
    bool integrated = false;
    bool tegra = false;
    /// The toolkits that can compile for it.
    std::optional<Dotted> first_cuda;
    std::optional<Dotted> last_cuda;
    std::optional<Dotted> last_driver;
    /// The CUDA from which a Tegra part runs the code of its desktop generation.
    std::optional<Dotted> generic_from;
    /// The CUDA from which NVIDIA supports that, where it is a later one.
    std::optional<Dotted> supported_from;
    /// The HSA_OVERRIDE_GFX_VERSION that people use for it.
    std::string poses_as;
};

/// The drivers that one CUDA version needs.
struct DriverNeed {
    /// Runs machine code.
    Dotted floor;
    /// Also compiles its PTX and has all its driver calls.
    Dotted full;
    /// The version is newer than data/, so `full` is only a lower bound.
    bool inferred = false;
    /// So is its major, and `floor` too is only a lower bound.
    bool unknown = false;
};

/// What data/ says about GPUs and drivers.
class HardwareFacts {
public:
    explicit HardwareFacts(const Tables& tables) : tables_(tables) {}

    /// A GPU from an architecture, or from a name as people, drivers or Slurm write it.
    [[nodiscard]] std::optional<Gpu> find_gpu(std::string_view text) const;
    [[nodiscard]] std::optional<Gpu> find_architecture(std::string_view text) const;
    /// The names that `find_gpu` knows.
    [[nodiscard]] Strings gpu_aliases() const;
    [[nodiscard]] std::string arch_of_pci(uint64_t vendor, uint64_t device) const;
    /// `compatible` is the device tree's list.
    [[nodiscard]] std::string arch_of_soc(std::string_view compatible) const;
    /// `id` is the `soc_id` of one of NVIDIA's chips in sysfs.
    [[nodiscard]] std::string arch_of_soc_id(std::string_view id) const;
    /// Empty unless the release runs on just one chip.
    [[nodiscard]] std::string arch_of_jetpack(const Dotted& l4t) const;

    [[nodiscard]] const ArchitectureFacts& architecture(std::string_view arch) const;
    [[nodiscard]] bool is_datacenter(const Gpu& gpu) const;
    /// A GeForce or a TITAN.
    [[nodiscard]] bool is_consumer(const Gpu& gpu) const;
    [[nodiscard]] std::optional<Dotted> first_driver(const Gpu& gpu) const;

    [[nodiscard]] DriverNeed driver_need(const Dotted& cuda, bool windows) const;
    /// The older driver branches that a forward-compatible libcuda of this number is known to run on.
    [[nodiscard]] Strings compat_branches(const Dotted& libcuda) const;
    /// The processor that a card comes with, as a GH200 does; empty for most.
    [[nodiscard]] std::string machine_of(const Gpu& gpu) const;
    /// The maker of the accelerators that a wheel's tag names, where no stack stands for them; else empty.
    [[nodiscard]] std::string foreign_vendor(std::string_view tag) const;
    /// The oldest and newest series of ROCm that AMD tests on that kernel module; none if it is not known.
    [[nodiscard]] std::optional<std::pair<Dotted, Dotted>> rocm_window(const Dotted& amdgpu) const;
    [[nodiscard]] std::optional<Dotted> cuda_of_jetpack(const Dotted& l4t) const;

private:
    [[nodiscard]] const Row* find_model(std::string_view text) const;

    const Tables& tables_;
    mutable std::vector<std::pair<Dotted, const Row*>> cuda_rows_;
    mutable std::map<std::string, ArchitectureFacts, std::less<>> architectures_;
};

}  // namespace wg
