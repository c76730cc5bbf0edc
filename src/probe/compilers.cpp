#include "probe/compilers.hpp"

#include "gpu/arch.hpp"
#include "machine/modules.hpp"
#include "os/files.hpp"
#include "os/process.hpp"
#include "probe/python_layout.hpp"
#include "probe/software.hpp"

namespace wg {
namespace {

/// A relative entry of PATH leads into whatever repository the user stands in.
bool is_brought_along(const std::string& program) {
    if (!program.starts_with('/')) return true;
    for (std::string path : {real_path(program), real_path(std::string(before_last(program, '/')))}) {
        for (; !path.empty(); path = before_last(path, '/')) {
            if (is_environment(path)) return true;
        }
    }
    return false;
}

class CompilerProbe {
public:
    CompilerProbe(const Root& root, const Variables& variables, Runtime runtime, ToolchainUse use)
        : root_(root), variables_(variables), use_(use), may_run_(root.is_live()), is_cuda_(runtime == Runtime::cuda) {
        found_.stack.runtime = runtime;
    }

    Toolchain detect(const Facts& facts, const std::string& site) {
        find_compiler(site);
        if (use_ == ToolchainUse::examination && is_brought_along(found_.compiler)) may_run_ = false;
        if (!found_.compiler.empty() && found_.home.empty()) find_home();
        if (!found_.compiler.empty()) is_cuda_ ? examine_nvcc() : examine_hipcc();
        if (use_ == ToolchainUse::examination) return std::move(found_);
        if (!found_.compiler.empty() && is_cuda_) found_.host = host_compiler(use_ == ToolchainUse::framework_build);
        find_spare_folders();
        find_spare_modules(facts);
        return std::move(found_);
    }

private:
    [[nodiscard]] std::string program_in(const std::string& home) const {
        return join({home.ends_with('/') ? home.substr(0, home.size() - 1) : home, std::string(found_.program())},
                    "/bin/");
    }

    [[nodiscard]] std::string on_path(const std::string& name) const {
        if (root_.is_live() || name.empty()) return name.empty() ? "" : find_program(name, variables_);
        if (contains(name, "/")) return root_.exists(name) ? name : "";
        for (const std::string_view folder : words(variables_["PATH"], ":")) {
            std::string path = fmt::format("{}/{}", folder, name);
            if (root_.exists(path)) return path;
        }
        return {};
    }

    [[nodiscard]] std::string output_of(const Strings& command) const {
        if (!may_run_) return {};
        Variables plain = variables_;
        plain.set("LC_ALL", "C");
        const Finished run = run_captured(command, plain, std::chrono::seconds(20));
        return run.ok() ? run.out + run.err : "";
    }

    /// In the order of torch.utils.cpp_extension, with CMake's CUDACXX ahead of PATH.
    void find_compiler(const std::string& site) {
        for (const char* name :
             is_cuda_ ? std::array{"CUDA_HOME", "CUDA_PATH"} : std::array{"ROCM_HOME", "ROCM_PATH"}) {
            const std::string& home = variables_[name];
            if (home.empty()) continue;
            found_.home = home;
            found_.found_by = Toolchain::FoundBy::variable;
            found_.compiler = on_path(program_in(home));
            if (found_.compiler.empty())
                found_.trouble = fmt::format("{} is {}, which has no bin/{}", name, home, found_.program());
            return;
        }
        if (!is_cuda_ && !site.empty() && find_in_site(site)) return;
        using enum Toolchain::FoundBy;
        for (const auto& [how, name] :
             {std::pair(variable, std::string(is_cuda_ ? before(variables_["CUDACXX"], " ") : "")),
              {path, std::string(found_.program())},
              {usual_folder, program_in(is_cuda_ ? "/usr/local/cuda" : "/opt/rocm")}}) {
            found_.compiler = on_path(name);
            found_.found_by = how;
            if (!found_.compiler.empty()) return;
        }
    }

    /// A torch that brings ROCm as packages compiles with those.
    bool find_in_site(const std::string& site) {
        const Strings homes = {site + "/_rocm_sdk_devel", site + "/_rocm_sdk_core"};
        const auto home =
            std::ranges::find_if(homes, [&](const std::string& one) { return root_.exists(program_in(one)); });
        if (home == homes.end()) return false;
        found_.home = *home;
        found_.compiler = program_in(found_.home);
        found_.lacks_headers = !root_.exists(homes.front());
        return true;
    }

    void find_home() {
        if (root_.is_live()) found_.compiler = absolute_path(found_.compiler);
        found_.home = prefix_of_program(found_.compiler);
        if (!has_headers(found_.home)) find_true_home();
    }

    [[nodiscard]] bool has_headers(const std::string& home) const {
        return root_.exists(home + (is_cuda_ ? "/include/cuda_runtime.h" : "/include/hip"));
    }

    /// What lies on PATH may be a link into the toolkit, or a script that calls it. nvcc knows its own folder.
    void find_true_home() {
        std::string program = root_.resolve(found_.compiler);
        if (is_cuda_ && !has_headers(prefix_of_program(program))) {
            const std::string steps = output_of({found_.compiler, "--dryrun", "-E", "-x", "cu", "/dev/null"});
            program = std::string(before(after(steps, "#$ _HERE_="), "\n")) + "/nvcc";
        }
        const std::string home = prefix_of_program(program);
        if (home.empty() || !has_headers(home) || !root_.exists(program_in(home))) return;
        found_.home = home;
        found_.compiler = program_in(found_.home);
    }

    [[nodiscard]] std::optional<Dotted> version_in_files(const std::string& home) const {
        if (!is_cuda_) return Dotted::parse_prefix(root_.first_line(home + "/.info/version"));
        const std::string header = root_.read(home + "/include/cuda.h");
        const auto number = parse_number(trim(before(after(header, "#define CUDA_VERSION "), "\n")));
        if (number && *number < 1000000)
            return Dotted(static_cast<int>(*number / 1000), static_cast<int>(*number % 1000 / 10));
        const auto stated = version_in_toolkit_json(root_, home);
        return stated ? stated : Dotted::parse_prefix(after(after_last(root_.resolve(home), '/'), "cuda-"));
    }

    [[nodiscard]] std::optional<Dotted> version_of_nvcc() const {
        if (may_run_) return Dotted::parse_prefix(after(output_of({found_.compiler, "--version"}), "release "));
        if (auto stated = version_in_files(found_.home)) return stated;
        // What `nvcc --version` prints is one string in the program.
        return Dotted::parse_prefix(after(root_.read(found_.compiler), "Cuda compilation tools, release "));
    }

    void examine_nvcc() {
        const auto version = version_of_nvcc();
        if (version) found_.stack.version = version->series();
        if (!version && may_run_) {
            found_.trouble = std::exchange(found_.compiler, {}) + " does not run, or does not tell its version";
            return;
        }
        if (use_ == ToolchainUse::examination) return;
        const std::string listed = output_of({found_.compiler, "--list-gpu-code"});
        for (const std::string_view line : lines(listed)) {
            if (line.starts_with("sm_") && Capability::parse(line)) found_.architectures.emplace_back(line);
        }
    }

    /// The compiler links each target with a device library of its own, so those files tell the targets.
    void examine_hipcc() {
        auto version = version_in_files(found_.home);
        if (!version) version = Dotted::parse_prefix(after(output_of({found_.compiler, "--version"}), "HIP version: "));
        if (version) found_.stack.version = version->series();
        for (const std::string& file : root_.list(found_.home + "/amdgcn/bitcode")) {
            std::string arch = parse_gfx(fmt::format("gfx{}", before(after(file, "oclc_isa_version_"), ".bc")));
            if (!arch.empty()) found_.architectures.push_back(std::move(arch));
        }
    }

    [[nodiscard]] std::string host_compiler_name(std::string_view flags, bool for_framework) const {
        for (const char* option : {"-ccbin", "--compiler-bindir"}) {
            const Views following = words(after(flags, option), " =");
            if (!following.empty()) return std::string(following.front());
        }
        const std::string named = for_framework ? variables_.first_of({"CC", "CXX", "NVCC_CCBIN"})
                                                : variables_.first_of({"CUDAHOSTCXX", "NVCC_CCBIN"});
        // A launcher such as ccache may stand before it, and options after it.
        std::string name;
        for (const std::string_view word : words(before(named, " -"))) name = word;
        return name;
    }

    [[nodiscard]] HostCompiler host_compiler(bool for_framework) const {
        const std::string flags =
            join({variables_["NVCC_PREPEND_FLAGS"], variables_["NVCC_APPEND_FLAGS"], variables_["CUDAFLAGS"]}, " ");
        const std::string name = host_compiler_name(flags, for_framework);
        HostCompiler host;
        host.is_unchecked = contains(flags, "-allow-unsupported-compiler");
        for (const std::string& choice : name.empty() ? Strings{"g++", "gcc"} : Strings{name + "/g++", name}) {
            if (host.path.empty()) host.path = on_path(choice);
        }
        if (host.path.empty()) return host;
        read_host_version(host);
        const std::string header = root_.read(found_.home + "/include/crt/host_config.h");
        const bool is_gcc = host.family == "gcc";
        const auto bound =
            Dotted::parse_prefix(after(header, is_gcc ? "gcc versions later than "
                                                      : "unsupported clang version! clang version must be less than "));
        if (bound) host.newest_accepted = (*bound)[0] - (is_gcc ? 0 : 1);
        return host;
    }

    void read_host_version(HostCompiler& host) const {
        const std::string banner = output_of({host.path, "--version"});
        const std::string program(after_last(root_.resolve(host.path), '/'));
        if (contains(banner, "clang version ")) {
            host.family = "clang";
            host.version = Dotted::parse_prefix(after(banner, "clang version "));
        } else if (contains(banner, "Free Software") || banner.starts_with("g++") || banner.starts_with("gcc")) {
            host.family = "gcc";
            host.version = Dotted::parse_prefix(after(before(banner, "\n"), ") "));
        } else if (!root_.is_live() && !contains(program, "clang")) {
            // Debian's links end at a name such as x86_64-linux-gnu-g++-12.
            host.family = "gcc";
            host.version = Dotted::parse(after_last(program, '-'));
        }
    }

    void find_spare_folders() {
        for (const std::string parent : {"/usr/local", "/opt"}) {
            for (const std::string& name : root_.list(parent)) {
                const std::string home = fmt::format("{}/{}", parent, name);
                if (!name.starts_with(is_cuda_ ? "cuda" : "rocm") || !root_.exists(program_in(home))) continue;
                if (const auto version = version_in_files(home)) found_.spare_toolkits.push_back({*version, {}, home});
            }
        }
        for (const std::string_view folder : words(variables_["PATH"], ":")) {
            for (const std::string& name : root_.list(std::string(folder))) {
                const auto version = name.starts_with("g++-") ? Dotted::parse(name.substr(4)) : std::nullopt;
                if (version) found_.spare_gccs.push_back({*version, {}, fmt::format("{}/{}", folder, name)});
            }
        }
    }

    /// Modules are files NAME/VERSION under MODULEPATH. They come first, since a site would have its users take them.
    void find_spare_modules(const Facts& facts) {
        for (const std::string_view folder : words(variables_["MODULEPATH"], ":")) {
            for (const std::string& name : root_.list(std::string(folder))) {
                const auto toolkit = read_modules({name}, facts).toolkit;
                const bool is_toolkit = toolkit && toolkit->runtime == found_.stack.runtime;
                if (!is_toolkit && lower(name) != "gcc") continue;
                for (const std::string& file : root_.list(fmt::format("{}/{}", folder, name)))
                    add_module(name, file.ends_with(".lua") ? before_last(file, '.') : file, is_toolkit, facts);
            }
        }
    }

    void add_module(const std::string& name, std::string_view release, bool is_toolkit, const Facts& facts) {
        const std::string module = fmt::format("{}/{}", name, release);
        const Dotted version = is_toolkit ? read_modules({module}, facts).toolkit.value_or(Stack()).version
                                          : Dotted::parse_prefix(release).value_or(Dotted());
        std::vector<SpareCompiler>& spares = is_toolkit ? found_.spare_toolkits : found_.spare_gccs;
        if (version.size() > 0 && !release.starts_with('.')) spares.insert(spares.begin(), {version, module, {}});
    }

    const Root& root_;
    const Variables& variables_;
    ToolchainUse use_;
    bool may_run_;
    bool is_cuda_;
    Toolchain found_;
};

}  // namespace

Toolchain detect_toolchain(const Root& root, const Variables& variables, Runtime runtime, ToolchainUse use,
                           const Facts& facts, const std::string& site) {
    return CompilerProbe(root, variables, runtime, use).detect(facts, site);
}

}  // namespace wg
