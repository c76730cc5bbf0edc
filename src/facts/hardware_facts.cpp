#include "facts/hardware_facts.hpp"

#include "gpu/arch.hpp"

namespace wg {
namespace {

/// The words of a GPU's name that tell the model: `NVIDIA GeForce RTX 3090` gives `rtx`, `3090`.
Strings model_words(std::string_view name) {
    // pci.ids writes "GA102 [GeForce RTX 3090]".
    const std::string text = lower(contains(name, "[") ? after(name, "[") : name);
    Strings result;
    for (const std::string_view word : words(text, " \t-_/()[],.")) {
        if (!is_one_of(word,
                       {"nvidia", "tesla", "geforce", "amd", "instinct", "intel", "r", "tm", "gpu", "graphics"})) {
            result.emplace_back(word);
        }
    }
    return result;
}

/// A word that follows a model's name and makes it a card of another generation, as in `RTX 4000 Ada`.
bool names_generation(std::string_view word) {
    return is_one_of(word, {"ada", "blackwell", "pascal"});
}

}  // namespace

std::string Gpu::title() const {
    if (name.empty()) return fmt::format("{} {}", vendor_title(runtime), arch.empty() ? "GPU" : arch);
    return arch.empty() ? name : fmt::format("{} ({})", name, arch);
}

std::optional<Gpu> HardwareFacts::find_architecture(std::string_view text) const {
    std::string arch = lower(trim(text));
    std::optional<Runtime> runtime;
    if (auto capability = Capability::parse(arch)) {
        capability->suffix = 0;
        arch = capability->text();
        runtime = Runtime::cuda;
    } else if (!parse_gfx(arch).empty()) {
        arch = parse_gfx(arch);
        runtime = Runtime::rocm;
    }
    for (const Row& row : tables_["architectures"]) {
        if (row["arch"] != arch && !row.lists("aliases", arch)) continue;
        return Gpu{runtime_of_vendor(row["vendor"]).value_or(Runtime::cuda), {}, std::string(row["arch"])};
    }
    return runtime ? std::optional(Gpu{*runtime, {}, arch}) : std::nullopt;
}

/// Whole words only, so that a10 is not a100. Longer runs go first, and brand words may be left off the front.
const Row* HardwareFacts::find_model(std::string_view text) const {
    const Strings parts = model_words(text);
    const bool needs_generation = std::ranges::any_of(parts, names_generation);
    for (size_t start = 0; start < parts.size(); ++start) {
        for (size_t end = parts.size(); end > start; --end) {
            const std::string key = join({&parts[start], &parts[end - 1] + 1}, "");
            for (const Row& row : tables_["gpus"]) {
                const auto same_letter = [](char a, char b) { return (a | 0x20) == (b | 0x20); };
                const bool same_name = start == 0 &&
                                       !std::ranges::search(row["name"], parts[end - 1], same_letter).empty() &&
                                       join(model_words(row["name"]), "") == key;
                if (!same_name && !row.lists("aliases", key)) continue;
                if (!needs_generation || std::ranges::any_of(model_words(row["name"]), names_generation)) return &row;
            }
        }
        if (!is_one_of(parts[start], {"radeon", "jetson", "pro", "data", "center", "grid"})) break;
    }
    return nullptr;
}

std::optional<Gpu> HardwareFacts::find_gpu(std::string_view text) const {
    if (auto gpu = find_architecture(text)) return gpu;
    const Row* row = find_model(text);
    auto gpu = row == nullptr ? std::nullopt : find_architecture((*row)["arch"]);
    if (gpu) gpu->name = (*row)["name"];
    return gpu;
}

std::string HardwareFacts::machine_of(const Gpu& gpu) const {
    if (architecture(gpu.arch).tegra) return "aarch64";
    const Row* row = gpu.name.empty() ? nullptr : find_model(gpu.name);
    return std::string(row == nullptr ? "" : (*row)["machine"]);
}

std::string HardwareFacts::foreign_vendor(std::string_view tag) const {
    for (const std::string_view word : words(tag, "._-0123456789")) {
        for (const Row& row : tables_["vendors"]) {
            if (row.lists("tags", word)) return std::string(row["vendor"]);
        }
    }
    return {};
}

std::optional<std::pair<Dotted, Dotted>> HardwareFacts::rocm_window(const Dotted& amdgpu) const {
    for (const Row& row : tables_["amdgpu"]) {
        if (Dotted::parse(row["version"]) != amdgpu.series()) continue;
        return std::pair(Dotted::parse(row["oldest_rocm"]).value_or(Dotted()),
                         Dotted::parse(row["newest_rocm"]).value_or(Dotted()));
    }
    return std::nullopt;
}

Strings HardwareFacts::gpu_aliases() const {
    Strings aliases;
    for (const Row& row : tables_["gpus"]) append(aliases, to_strings(row.list("aliases")));
    return aliases;
}

std::string HardwareFacts::arch_of_pci(uint64_t vendor, uint64_t device) const {
    for (const Row& row : tables_["pci"]) {
        if (parse_number(row["vendor"], 16) != vendor) continue;
        for (const std::string_view range : row.list("devices")) {
            const bool inside =
                parse_number(before(range, "-"), 16) <= device && device <= parse_number(after_last(range, '-'), 16);
            if (inside) return std::string(row["arch"]);
        }
    }
    return {};
}

std::string HardwareFacts::arch_of_soc(std::string_view compatible) const {
    for (const Row& row : tables_["architectures"]) {
        if (!row["soc"].empty() && contains(compatible, row["soc"])) return std::string(row["arch"]);
    }
    return {};
}

std::string HardwareFacts::arch_of_soc_id(std::string_view id) const {
    for (const Row& row : tables_["architectures"]) {
        if (row.lists("soc_ids", id)) return std::string(row["arch"]);
    }
    return {};
}

std::string HardwareFacts::arch_of_jetpack(const Dotted& l4t) const {
    for (const Row& row : tables_["jetpack"]) {
        if (row["l4t"] == before(l4t.text(), ".")) return std::string(row["only_arch"]);
    }
    return {};
}

const ArchitectureFacts& HardwareFacts::architecture(std::string_view arch) const {
    if (const auto known = architectures_.find(arch); known != architectures_.end()) return known->second;
    ArchitectureFacts& facts = architectures_[std::string(arch)];
    for (const Row& row : tables_["architectures"]) {
        if (row["arch"] != arch) continue;
        facts = {row["kind"] == "integrated",          row["kind"] == "tegra",
                 Dotted::parse(row["first_cuda"]),     Dotted::parse(row["last_cuda"]),
                 Dotted::parse(row["last_driver"]),    Dotted::parse(row["generic_from"]),
                 Dotted::parse(row["supported_from"]), std::string(row["poses_as"])};
        break;
    }
    return facts;
}

bool HardwareFacts::is_datacenter(const Gpu& gpu) const {
    const Row* row = find_model(gpu.name);
    return row != nullptr && !(*row)["datacenter"].empty();
}

bool HardwareFacts::is_consumer(const Gpu& gpu) const {
    const Row* row = find_model(gpu.name);
    const std::string name = lower(row == nullptr ? gpu.name : (*row)["name"]);
    return contains(name, "geforce") || contains(name, "titan");
}

std::optional<Dotted> HardwareFacts::first_driver(const Gpu& gpu) const {
    const Row* row = find_model(gpu.name);
    return row == nullptr ? std::nullopt : Dotted::parse((*row)["first_driver"]);
}

DriverNeed HardwareFacts::driver_need(const Dotted& cuda, bool windows) const {
    // The row of this version, else of the nearest older one; for a major alone, that major's first.
    const Row* best = nullptr;
    Dotted best_version;
    if (cuda_rows_.empty()) {
        for (const Row& row : tables_["cuda"])
            cuda_rows_.emplace_back(Dotted::parse(row["version"]).value_or(Dotted()), &row);
    }
    const Dotted series = cuda.series();
    for (const auto& [version, row] : cuda_rows_) {
        if (version > series || (best != nullptr && version <= best_version)) continue;
        best = row;
        best_version = version;
    }
    if (best == nullptr) return {};
    const auto column = [&](std::string_view kind) {
        const auto own = windows ? Dotted::parse((*best)[fmt::format("windows_{}", kind)]) : std::nullopt;
        return own ? own : Dotted::parse((*best)[fmt::format("linux_{}", kind)]);
    };
    const Dotted floor = column("floor").value_or(Dotted());
    const Dotted full = column("full").value_or(floor);
    const bool unknown = best_version[0] != cuda[0];
    return {unknown ? full : floor, full, best_version != cuda.series(), unknown};
}

Strings HardwareFacts::compat_branches(const Dotted& libcuda) const {
    for (const Row& row : tables_["cuda"]) {
        if (before(row["linux_full"], ".") == before(libcuda.text(), "."))
            return to_strings(row.list("compat_branches"));
    }
    return {};
}

std::optional<Dotted> HardwareFacts::cuda_of_jetpack(const Dotted& l4t) const {
    for (const Row& row : tables_["jetpack"]) {
        if (row["l4t"] == before(l4t.text(), ".")) return Dotted::parse(row["cuda"]);
    }
    return std::nullopt;
}

}  // namespace wg
