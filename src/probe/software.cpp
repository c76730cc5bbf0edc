#include "probe/software.hpp"

#include <gnu/libc-version.h>
#include <sys/utsname.h>

#include "machine/modules.hpp"
#include "probe/hardware.hpp"

namespace wg {
namespace {

void detect_root_libc(const Root& root, Host& host) {
    Platform& platform = host.platform;
    for (const std::string& name : root.list("/lib")) {
        if (!name.starts_with("ld-musl-") || !root.find_library("libc.so.6", {}).empty()) continue;
        // musl states its version only when run. 1.2 has been current since 2020.
        platform.musl = Dotted(1, 2);
        platform.glibc.reset();
        if (is_one_of(before(name.substr(8), "."), {"x86_64", "aarch64"}))
            platform.machine = before(name.substr(8), ".");
        host.sources["libc"] = "/lib/" + name;
        return;
    }
    const std::string path = root.find_library("libc.so.6", {});
    const std::string bytes = root.read(path);
    auto version = Dotted::parse_prefix(after(after(bytes, "GNU C Library"), "release version "));
    if (!version) version = Dotted::parse_prefix(after(after_last(path, '/'), "libc-"));
    if (!version) return;
    platform.glibc = version->series();
    host.sources["libc"] = path;

    // ELF's e_machine, or else the folder of a multiarch layout.
    const int machine = bytes.starts_with("\177ELF") && bytes.size() > 18 ? static_cast<unsigned char>(bytes[18]) : 0;
    for (const auto& [number, name] : {std::pair(62, "x86_64"), {183, "aarch64"}, {21, "ppc64le"}}) {
        if (machine == number || contains(path, name) || platform.kernel.ends_with(name)) platform.machine = name;
    }
}

std::optional<Dotted> toolkit_version_in(const Root& root, const std::string& folder) {
    if (folder.empty()) return std::nullopt;
    const auto version = version_in_toolkit_json(root, folder);
    return version ? version : Dotted::parse_prefix(after(root.read(folder + "/version.txt"), "CUDA Version "));
}

void detect_toolkit(const Root& root, const Variables& variables, const Facts& facts, bool any_toolkit, Host& host) {
    const ModuleFacts modules = read_modules(host.modules, facts);
    const auto take = [&](Runtime runtime, const std::optional<Dotted>& version, const std::string& source) {
        if (host.toolkit || !version) return;
        host.toolkit = Stack{runtime, runtime == Runtime::cuda && version->size() > 2 ? version->series() : *version};
        const bool same = modules.toolkit && modules.toolkit->overlaps(*host.toolkit);
        host.toolkit_source = same ? modules.toolkit_module : source;
        host.sources["toolkit"] = source;
    };
    const auto take_variable = [&](Runtime runtime, const std::string& name) {
        take(runtime, Dotted::parse_prefix(after_last(variables[name], '_')), name + "=" + variables[name]);
    };
    // Where both vendors' modules are loaded, the card decides.
    const bool amd_only = host.has_gpu(Runtime::rocm) && !host.has_gpu(Runtime::cuda);
    for (const char* name : {"EBVERSIONCUDA", "EBVERSIONCUDACORE", "CRAY_CUDATOOLKIT_VERSION"}) {
        if (!amd_only) take_variable(Runtime::cuda, name);
    }
    for (const char* name : {"EBVERSIONROCM", "CRAY_ROCM_VERSION"}) take_variable(Runtime::rocm, name);
    if (modules.toolkit && modules.toolkit->version.size() > 1)
        take(modules.toolkit->runtime, modules.toolkit->version, "LOADEDMODULES");
    if (any_toolkit || (modules.toolkit && modules.toolkit->runtime == Runtime::cuda)) {
        for (const char* name : {"CUDA_HOME", "CUDA_PATH", "EBROOTCUDA", "NVHPC_CUDA_HOME"}) {
            take(Runtime::cuda, toolkit_version_in(root, variables[name]), fmt::format("{}={}", name, variables[name]));
        }
        if (!variables["NVHPC_ROOT"].empty())
            take(Runtime::cuda, toolkit_version_in(root, variables["NVHPC_ROOT"] + "/cuda"), "NVHPC_ROOT");
    }
    if (!modules.toolkit) take_variable(Runtime::cuda, "CUDA_VERSION");
    if (!modules.toolkit) take_variable(Runtime::rocm, "ROCM_VERSION");
}

void detect_rocm(const Root& root, const Variables& variables, Host& host) {
    Strings folders = {variables["ROCM_PATH"], "/opt/rocm"};
    const bool from_module = host.toolkit && host.toolkit->runtime == Runtime::rocm && host.toolkit->version.size() > 0;
    if (from_module) folders.pop_back();
    std::map<Dotted, std::string, std::greater<>> side_by_side;
    for (const std::string& name : root.list("/opt")) {
        if (const auto version = Dotted::parse(after(name, "rocm-")); version && !from_module)
            side_by_side[*version] = "/opt/" + name;
    }
    for (const auto& [version, folder] : side_by_side) folders.push_back(folder);
    for (const std::string& folder : folders) {
        if (folder.empty() || host.rocm) continue;
        host.rocm = Dotted::parse_prefix(root.first_line(folder + "/.info/version"));
        if (host.rocm) host.sources["rocm"] = folder + "/.info/version";
    }
    if (!host.rocm && host.toolkit && from_module) host.rocm = host.toolkit->version;
}

void detect_hidden_gpus(const Root& root, const Variables& variables, Host& host) {
    const auto count = static_cast<uint64_t>(std::ranges::count(host.gpus, Runtime::cuda, &Gpu::runtime));
    if (count == 0 || !variables.is_set("CUDA_VISIBLE_DEVICES")) return;
    // The parts of a card that MIG has split may have numbers of their own.
    const std::string cards = "/proc/driver/nvidia/capabilities/";
    const bool is_split = std::ranges::any_of(
        root.list(cards), [&](const std::string& card) { return !root.list(cards + card + "/mig").empty(); });
    const std::string& list = variables["CUDA_VISIBLE_DEVICES"];
    if (!hides_every_gpu(list, is_split ? UINT64_MAX : count)) return;
    const std::string why = hides_every_gpu(list) ? "" : fmt::format(", since the last one here is {}", count - 1);
    host.why_hidden = fmt::format("CUDA_VISIBLE_DEVICES='{}' hides every GPU from programs{}", list, why);
    host.notices.warn(codes::gpus_hidden, host.why_hidden);
}

}  // namespace

Strings missing_instructions(const Root& root) {
    Strings missing;
#ifdef __x86_64__
    // On older kernels, opening /proc/cpuinfo waits for every core.
    if (root.is_live() && !__builtin_cpu_supports("avx")) missing.emplace_back("avx");
    if (root.is_live() && !__builtin_cpu_supports("avx2")) missing.emplace_back("avx2");
#endif
    const std::string cpuinfo = root.is_live() ? "" : root.read("/proc/cpuinfo");
    const Views flags = words(before(after(cpuinfo, "\nflags"), "\n"));
    for (const char* flag : {"avx", "avx2"}) {
        if (has(flags, "sse2") && !has(flags, flag)) missing.emplace_back(flag);
    }
    return missing;
}

std::optional<Dotted> version_in_toolkit_json(const Root& root, const std::string& folder) {
    const std::string json = root.read(folder + "/version.json");
    return Dotted::parse_prefix(after(after(after(json, "\"cuda\""), "\"version\""), "\""));
}

void detect_platform(const Root& root, Host& host) {
    utsname names{};
    ::uname(&names);
    host.platform.machine = names.machine;
    host.platform.kernel = root.is_live() ? names.release : root.first_line("/proc/sys/kernel/osrelease");
    host.platform.glibc = Dotted::parse_prefix(::gnu_get_libc_version());
    host.sources["libc"] = "this machine's C library";
    if (!root.is_live()) detect_root_libc(root, host);
}

void detect_environment(const Root& root, const Variables& variables, const Facts& facts, bool any_toolkit,
                        Host& host) {
    host.modules = to_strings(words(variables["LOADEDMODULES"], ":"));
    if (!host.modules.empty()) host.sources["modules"] = "LOADEDMODULES";
    detect_toolkit(root, variables, facts, any_toolkit, host);
    detect_rocm(root, variables, host);
    detect_hsa_overrides({root, variables, facts.hardware}, host);
    detect_hidden_gpus(root, variables, host);
}

bool hides_every_gpu(std::string_view list, uint64_t count) {
    // The driver reads a number as strtol does.
    const std::string first(list);
    char* end = nullptr;
    const long index = std::strtol(first.c_str(), &end, 10);
    if (end == first.c_str()) return !list.starts_with("GPU-") && !list.starts_with("MIG-");
    return index < 0 || std::cmp_greater_equal(index, count);
}

std::optional<Python> python_in_root(const Root& root) {
    return Python::parse(after(after_last(root.resolve("/usr/bin/python3"), '/'), "python"));
}

}  // namespace wg
