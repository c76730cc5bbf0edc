#include <dlfcn.h>

#include "binary/elf_file.hpp"
#include "gpu/arch.hpp"
#include "judge/host_faults.hpp"
#include "os/files.hpp"
#include "os/process.hpp"
#include "probe/hardware.hpp"

namespace wg {
namespace {

/// What NVIDIA's own software says.
struct DriverAnswer {
    std::optional<Dotted> driver;
    std::vector<Gpu> gpus;
    /// `NVML` or `nvidia-smi`; empty if neither answered.
    std::string source;
    bool hung = false;
};

/// Without persistence mode, a healthy driver takes seconds to start.
constexpr std::chrono::seconds deadline(8);
constexpr std::string_view wsl_folder = "/usr/lib/wsl/lib/";

/// Calls a function of nvml.h. They all return 0 for success, and an old driver may lack any.
template <class... Arguments>
bool call(void* library, const char* name, Arguments... arguments) {
    const auto function = reinterpret_cast<int (*)(Arguments...)>(::dlsym(library, name));
    return function != nullptr && function(arguments...) == 0;
}

/// Answers in nvidia-smi's form: `name, driver, capability` for each GPU.
std::string query_nvml() {
    // The name without a number may be a toolkit's stub.
    void* library = ::dlopen("libnvidia-ml.so.1", RTLD_LAZY);
    if (library == nullptr) library = ::dlopen((std::string(wsl_folder) + "libnvidia-ml.so.1").c_str(), RTLD_LAZY);
    std::array<char, 96> driver{};
    unsigned count = 0;
    if (library == nullptr || !call(library, "nvmlInit_v2") || !call(library, "nvmlDeviceGetCount_v2", &count))
        return {};
    call(library, "nvmlSystemGetDriverVersion", driver.data(), 80U);
    std::string rows;
    for (unsigned index = 0; index < count; ++index) {
        void* device = nullptr;
        std::array<char, 97> name{};
        int major = 0;
        int minor = 0;
        if (!call(library, "nvmlDeviceGetHandleByIndex_v2", index, &device)) continue;
        call(library, "nvmlDeviceGetName", device, name.data(), 96U);
        call(library, "nvmlDeviceGetCudaComputeCapability", device, &major, &minor);
        rows += fmt::format("{}, {}, {}.{}\n", name.data(), driver.data(), major, minor);
    }
    call(library, "nvmlShutdown");
    return rows;
}

DriverAnswer read_rows(const Finished& run, const std::string& source) {
    DriverAnswer answer;
    answer.hung = run.timed_out;
    if (!run.ok()) return answer;
    for (const std::string_view line : lines(run.out)) {
        const Views fields = split(line, ',');
        const auto driver = fields.size() < 2 ? std::nullopt : Dotted::parse(trim(fields[1]));
        if (!driver) continue;
        const auto capability = fields.size() > 2 ? Capability::parse(trim(fields[2])) : std::nullopt;
        answer.gpus.push_back({Runtime::cuda, std::string(trim(fields[0])), capability ? capability->text() : ""});
        answer.driver = driver;
        answer.source = source;
    }
    return answer;
}

/// Asks NVML, and failing that nvidia-smi, each in a child process with a deadline.
DriverAnswer ask_nvidia_driver(const Variables& variables) {
    DriverAnswer answer = read_rows(run_isolated(query_nvml, deadline), "NVML");
    std::string program = find_program("nvidia-smi", variables);
    if (program.empty()) program = find_program(std::string(wsl_folder) + "nvidia-smi", variables);
    // Drivers before 510 reject compute_cap.
    for (const char* query : {"--query-gpu=name,driver_version,compute_cap", "--query-gpu=name,driver_version"}) {
        if (!answer.gpus.empty() || answer.hung || program.empty()) break;
        answer = read_rows(run_captured({program, query, "--format=csv,noheader"}, variables, deadline), "nvidia-smi");
    }
    return answer;
}

std::optional<Dotted> number_of_library(const std::string& path) {
    const auto version = Dotted::parse(after(after_last(path, '/'), ".so."));
    return version && (*version)[0] > 1 ? version : std::nullopt;
}

/// A recent libcuda lists the driver branches that it runs on, as JSON in a note. NVIDIA's container toolkit reads it
/// too.
Strings read_compat_branches(const std::string& path) try {
    FileSource file(path);
    ElfFile elf(file);
    Strings branches;
    for (const ElfSection& section : elf.sections()) {
        if (section.name != ".note.cuda.fwd_compatibility") continue;
        const std::string note = file.read(section.offset, std::min<uint64_t>(section.size, 4096));
        const std::string_view text = after(after(note, "NVIDIA Corporation"), "{");
        const Value policy = parse_json(fmt::format("{{{}}}", before_last(text, '}')));
        for (const Value& branch : policy["driver"].items()) branches.push_back(branch.text());
    }
    return branches;
} catch (const Error&) {
    return {};
}

/// An upgrade replaces all of the driver's libraries. cuda-compat brings only libcuda, and leaves the driver's own.
bool is_beside_the_driver(const Probe& probe, const std::string& library, const Dotted& driver) {
    const std::string_view folder = before_last(library, '/');
    return contains(folder, "compat") || probe.root.exists(fmt::format("{}/libcuda.so.{}", folder, driver.text())) ||
           number_of_library(probe.root.find_library("libnvidia-ml.so.1", probe.variables)) == driver;
}

std::optional<std::string> library_path_without(const Probe& probe, const std::string& library) {
    const Strings all = to_strings(words(probe.variables["LD_LIBRARY_PATH"], ":;"));
    Strings rest = all;
    std::erase_if(rest,
                  [&](const std::string& folder) { return probe.root.resolve(folder + "/libcuda.so.1") == library; });
    return rest == all ? std::nullopt : std::optional(join(rest, ":"));
}

void record_compat(const Probe& probe, const std::string& library, Host& host) {
    host.cuda_compat = number_of_library(library);
    host.sources["cuda_compat"] = library;
    host.cuda_compat_branches = read_compat_branches(probe.root.outside(library));
    host.library_path_without_compat = library_path_without(probe, library);
    for (const Gpu& gpu : host.gpus) {
        const Verdict verdict = judge_cuda_compat(gpu, host, probe.facts);
        if (verdict.fit == Fit::incompatible)
            host.notices.warn(verdict.code,
                              fmt::format("{}. {}", verdict.reason, before_last(verdict.remedy.text, '.')));
    }
}

constexpr const char* proc_gpus = "/proc/driver/nvidia/gpus";

void read_driver_version(const Root& root, Host& host) {
    for (const char* path : {"/sys/module/nvidia/version", "/proc/driver/nvidia/version"}) {
        const std::string line = root.first_line(path);
        for (const std::string_view word : words(line)) {
            host.driver = contains(word, ".") ? Dotted::parse(word) : std::nullopt;
            if (!host.driver) continue;
            host.sources["driver"] = path;
            return;
        }
    }
}

std::string field_in_proc(const Root& root, const std::string& slot, std::string_view key) {
    const std::string text = root.read(fmt::format("{}/{}/information", proc_gpus, slot));
    const std::string_view value = trim(before(after(text, key), "\n"));
    return std::string(value == "Unknown" ? "" : value);
}

/// A Jetson's architecture, and what told it. Docker masks the device tree, but not the rest of sysfs.
std::pair<std::string, std::string> find_jetson_chip(const Probe& probe, const std::optional<Dotted>& l4t) {
    const Root& root = probe.root;
    std::string arch = probe.facts.arch_of_soc(root.read("/proc/device-tree/compatible"));
    if (!arch.empty()) return {arch, "/proc/device-tree"};
    for (const std::string& name : root.list("/sys/bus/soc/devices")) {
        const std::string folder = "/sys/bus/soc/devices/" + name;
        const std::string id = root.first_line(folder + "/soc_id");
        // Other makers use plain numbers too.
        if (parse_number(id) && root.first_line(folder + "/family") != "Tegra") continue;
        arch = probe.facts.arch_of_soc_id(id);
        if (!arch.empty()) return {arch, folder};
    }
    return {l4t ? probe.facts.arch_of_jetpack(*l4t) : "", "/etc/nv_tegra_release"};
}

std::optional<Gpu> find_jetson(const Probe& probe, Host& host) {
    const std::string release = probe.root.first_line("/etc/nv_tegra_release");
    // "# R36 (release), REVISION: 4.3, GCID: ..."
    host.l4t = Dotted::parse(
        fmt::format("{}.{}", before(after(release, "R"), " "), before(after(release, "REVISION: "), ",")));
    const auto [arch, source] = find_jetson_chip(probe, host.l4t);
    if (release.empty() && arch.empty()) return std::nullopt;
    const std::string model(before(probe.root.read("/proc/device-tree/model"), std::string_view("\0", 1)));
    host.sources["gpus"] = source;
    return Gpu{Runtime::cuda, model.empty() ? "NVIDIA Jetson" : model, arch};
}

/// The driver binds only the cards that it knows: its open modules start at Turing.
std::vector<FoundCard> find_cards(const Probe& probe, const std::vector<PciGpu>& devices, Host& host) {
    const Root& root = probe.root;
    Strings slots = root.list(proc_gpus);
    std::vector<FoundCard> cards;
    for (const PciGpu& device : devices) {
        if (device.runtime != Runtime::cuda) continue;
        const bool driven = std::erase(slots, device.slot) > 0 || device.driver == "nvidia";
        const std::string model = field_in_proc(root, device.slot, "Model:");
        cards.push_back(found_card({Runtime::cuda, model.empty() ? pci_name(root, device) : model,
                                    probe.facts.arch_of_pci(device.vendor, device.device)},
                                   device, driven, "NVIDIA's driver"));
        if (field_in_proc(root, device.slot, "GPU Excluded:") == "Yes")
            cards.back().problem = "the driver is set to exclude the card";
        if (!model.empty()) host.sources["gpus"] = proc_gpus;
        host.sources.try_emplace("gpus", "/sys/bus/pci/devices");
    }
    for (const std::string& slot : slots) {
        const std::string model = field_in_proc(root, slot, "Model:");
        cards.push_back({{Runtime::cuda, model.empty() ? "NVIDIA GPU" : model, {}}, {}});
        host.sources["gpus"] = proc_gpus;
    }
    return cards;
}

bool shows_bindings(const Root& root, const std::vector<PciGpu>& devices) {
    const auto is_bound = [](const PciGpu& device) {
        return device.runtime == Runtime::cuda && !device.driver.empty();
    };
    return !root.list(proc_gpus).empty() || std::ranges::any_of(devices, is_bound);
}

void detect_cards(const Probe& probe, const std::vector<PciGpu>& devices, Host& host) {
    std::vector<FoundCard> cards = find_cards(probe, devices, host);
    if (std::optional<Gpu> jetson = find_jetson(probe, host)) {
        // The chip's own GPU may show on the bus, as Thor's does, or in the driver's list.
        const auto is_the_chip = [&](const FoundCard& card) {
            return card.gpu.arch.empty() || probe.facts.architecture(card.gpu.arch).tegra;
        };
        const auto twin = std::ranges::find_if(cards, is_the_chip);
        if (jetson->arch.empty() && twin != cards.end()) jetson->arch = twin->gpu.arch;
        std::erase_if(cards, is_the_chip);
        cards.insert(cards.begin(), {*jetson, {}});
    } else if (host.driver && !shows_bindings(probe.root, devices)) {
        // The driver does not load without a card, so this is a sandbox's or a copy's incomplete /sys.
        for (FoundCard& card : cards) card.problem.clear();
    }
    add_cards(cards, probe.facts, host);
}

void ask_driver(const Probe& probe, Host& host) {
    const DriverAnswer answer = ask_nvidia_driver(probe.variables);
    if (answer.hung) {
        host.notices.warn(codes::driver_hangs, "NVIDIA's driver did not answer in time; CUDA programs may hang too");
        // With no card to talk to, it would have failed at once.
        if (host.gpus.empty()) host.gpus.push_back({Runtime::cuda, "NVIDIA GPU", {}});
        host.sources.try_emplace("gpus", "NVML");
    }
    if (answer.gpus.empty()) return;
    host.gpus = answer.gpus;
    host.sources["gpus"] = answer.source;
    host.driver_problems.clear();
    host.notices.remove(codes::no_driver);
    if (host.driver) return;
    host.driver = answer.driver;
    host.sources["driver"] = answer.source;
}

/// Compares the libcuda that the loader would take with the driver and the cards.
void check_libcuda(const Probe& probe, Host& host) {
    const std::string library = probe.root.find_library("libcuda.so.1", probe.variables);
    const auto version = number_of_library(library);
    const bool differs = version && host.driver && version != host.driver && !host.wsl;
    if (contains(library, "/stubs/")) {
        host.notices.warn(
            codes::stub_libcuda,
            fmt::format("the loader would take the stub {} for the driver. Take its folder off LD_LIBRARY_PATH",
                        library));
    } else if (probe.in_container() &&
               (library.empty() || !probe.root.exists(host.wsl ? "/dev/dxg" : "/dev/nvidiactl"))) {
        host.notices.warn(codes::container_without_gpu,
                          "this container cannot reach the machine's GPU, which is the target all the same. "
                          "Run it with --gpus all, or --nv for Apptainer");
    } else if (library.empty()) {
        host.notices.warn(codes::driver_library_missing,
                          "NVIDIA's kernel driver is loaded, but its libcuda.so.1 was not found");
    } else if (differs && is_beside_the_driver(probe, library, *host.driver)) {
        record_compat(probe, library, host);
    } else if (differs && !host.l4t) {
        host.notices.warn(
            codes::driver_library_mismatch,
            fmt::format("the loaded driver is {}, but libcuda is {}: no build will use the GPU until they match. "
                        "After an upgrade, reboot",
                        host.driver->text(), version->text()));
    }
}

}  // namespace

void detect_nvidia(const Probe& probe, const std::vector<PciGpu>& devices, Host& host) {
    const Root& root = probe.root;
    read_driver_version(root, host);
    detect_cards(probe, devices, host);
    host.wsl = contains(lower(root.first_line("/proc/sys/kernel/osrelease")), "microsoft") && root.exists("/dev/dxg");
    const bool wsl_driver = host.wsl && !root.find_library("libcuda.so.1", probe.variables).empty();
    // Sandboxes such as gVisor pass the device through and show nothing of it in /sys.
    const bool hidden_card = host.gpus.empty() && (wsl_driver || root.exists("/dev/nvidiactl"));

    const auto lacks_arch = [](const Gpu& gpu) { return gpu.arch.empty(); };
    // JetPack stands for a Jetson's driver.
    const bool lacks_driver = (!host.driver && !host.l4t) || !host.driver_problems.empty();
    const bool gaps = host.gpus.empty() || lacks_driver || std::ranges::any_of(host.gpus, lacks_arch);
    const bool has_software =
        hidden_card || !host.gpus.empty() || !root.find_library("libnvidia-ml.so.1", probe.variables).empty();
    if (probe.may_ask_driver && gaps && has_software) ask_driver(probe, host);
    if (host.gpus.empty() && hidden_card) {
        host.gpus.push_back({Runtime::cuda, "NVIDIA GPU", {}});
        host.sources["gpus"] = wsl_driver ? "/dev/dxg and libcuda.so.1" : "/dev/nvidiactl";
    }
    for (Gpu& gpu : host.gpus) {
        if (gpu.arch.empty()) gpu.arch = probe.facts.find_gpu(gpu.name).value_or(Gpu()).arch;
        if (gpu.arch.empty())
            host.notices.warn(codes::unknown_gpu,
                              fmt::format("the architecture of the {} is unknown. Name it with --gpu", gpu.name));
    }
    if (!host.gpus.empty() && host.driver_problems.empty()) check_libcuda(probe, host);
}

}  // namespace wg
