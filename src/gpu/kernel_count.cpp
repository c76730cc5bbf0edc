#include "gpu/kernel_count.hpp"

#include <set>

#include "gpu/arch.hpp"
#include "gpu/gpu_libraries.hpp"

namespace wg {
namespace {

bool is_ptx_target(std::string_view target) {
    return target.starts_with("compute_");
}

/// Whether `code` runs on every GPU that `target` runs on. PTX stands in for machine code only if `by_ptx`.
bool covers(const std::string& code, const std::string& target, bool by_ptx) {
    const auto ours = Capability::parse(code);
    const auto theirs = Capability::parse(target);
    if (!ours || !theirs) return gfx_loads_on(code, target) || (by_ptx && code == amd_spirv);
    if (ours->suffix == 'a' && theirs->suffix != 'a') return false;
    if (!is_ptx_target(code)) return !is_ptx_target(target) && ours->loads_on(*theirs);
    if (is_ptx_target(target) && ours->suffix != 0 && theirs->suffix == 0) return false;
    return (by_ptx || is_ptx_target(target)) && ours->compiles_for(*theirs);
}

enum class Share { nothing, little, much };

Share share_of(const GpuCode& library, const std::string& target, bool by_ptx) {
    uint64_t serving = 0;
    for (const auto& [mix, count] : library.mixes) {
        if (std::ranges::any_of(mix, [&](const std::string& code) { return covers(code, target, by_ptx); }))
            serving += count;
    }
    if (serving == 0) return Share::nothing;
    return 3 * serving >= library.containers ? Share::much : Share::little;
}

size_t generations_of(const GpuCode& library) {
    std::set<std::string> generations;
    for (const auto* counts : {&library.sass, &library.ptx, &library.gfx}) {
        for (const auto& [arch, count] : *counts) {
            const auto capability = Capability::parse(arch);
            generations.insert(capability ? std::to_string(capability->major) : arch);
        }
    }
    return generations.size();
}

enum class CodeService { leftover, doubtful, incomplete, complete };

class LibraryCount {
public:
    explicit LibraryCount(const std::vector<const GpuCode*>& libraries) {
        size_t widest = 0;
        for (const GpuCode* library : libraries) widest = std::max(widest, generations_of(*library));
        for (const GpuCode* library : libraries)
            (3 * generations_of(*library) > 2 * widest ? core_ : optional_).push_back(library);
    }

    [[nodiscard]] CodeService service(const std::string& target) const {
        const size_t serving = count(core_, target, Share::much, false);
        if (2 * serving >= core_.size()) {
            const bool all = serving == core_.size() && count(optional_, target, Share::much, true) == optional_.size();
            return all ? CodeService::complete : CodeService::incomplete;
        }
        const bool rare = serving == 0 && count(optional_, target, Share::much, false) == 0;
        return rare && 2 * count(core_, target, Share::little, false) < core_.size() ? CodeService::leftover
                                                                                     : CodeService::doubtful;
    }

private:
    using Libraries = std::vector<const GpuCode*>;

    static size_t count(const Libraries& libraries, const std::string& target, Share least, bool by_ptx) {
        return static_cast<size_t>(std::ranges::count_if(
            libraries, [&](const GpuCode* library) { return share_of(*library, target, by_ptx) >= least; }));
    }

    Libraries core_;
    Libraries optional_;
};

}  // namespace

Strings in_arch_order(Strings names) {
    std::ranges::sort(names, {}, [](const std::string& name) {
        const auto capability = Capability::parse(name);
        return std::pair(capability ? static_cast<size_t>(capability->number()) : name.size(), name);
    });
    return names;
}

Strings arches_of(const std::map<std::string, uint32_t>& counts) {
    Strings names;
    for (const auto& [name, count] : counts) names.push_back(name);
    return in_arch_order(std::move(names));
}

bool has_only_ptx(const GpuCode& library, const std::string& target) {
    return share_of(library, target, false) == Share::nothing && share_of(library, target, true) == Share::much;
}

Kernels count_kernels(const std::vector<const GpuCode*>& libraries, Runtime runtime) {
    GpuCode all;
    for (const GpuCode* library : libraries) all.add(*library);
    const LibraryCount count(libraries);
    Kernels kernels;
    Strings compiled;
    if (runtime == Runtime::cuda) {
        for (const std::string& arch : arches_of(all.ptx)) {
            const std::string target = replace_all(arch, "sm_", "compute_");
            if (count.service(target) < CodeService::incomplete) continue;
            kernels.ptx.push_back(arch);
            compiled.push_back(target);
        }
    }
    for (const std::string& target : arches_of(runtime == Runtime::cuda ? all.sass : all.gfx)) {
        const CodeService service = count.service(target);
        if (service >= CodeService::incomplete) kernels.native.push_back(target);
        if (service == CodeService::incomplete) kernels.incomplete.push_back(target);
        const auto lacks_it = [&](const GpuCode* library) { return has_only_ptx(*library, target); };
        if (service >= CodeService::incomplete && runtime == Runtime::cuda && std::ranges::any_of(libraries, lacks_it))
            kernels.partly_ptx.push_back(target);
        if (service == CodeService::doubtful &&
            std::ranges::none_of(compiled, [&](const std::string& code) { return covers(code, target, true); }))
            kernels.doubtful.push_back(target);
    }
    if (all.ptx_isa && !(kernels.ptx.empty() && kernels.partly_ptx.empty()))
        kernels.ptx_cuda = cuda_of_ptx(*all.ptx_isa);
    return kernels;
}

std::optional<Dotted> cuda_of_code(const GpuCode& code) {
    return std::max(code.toolkit, code.ptx_isa ? std::optional(cuda_of_ptx(*code.ptx_isa)) : std::nullopt);
}

}  // namespace wg
