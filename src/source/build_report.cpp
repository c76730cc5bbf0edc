#include "source/build_report.hpp"

#include "base/quoting.hpp"
#include "report/finding_report.hpp"
#include "report/install_plan.hpp"

namespace wg {
namespace {

std::string cmake_setting(std::string_view name, std::string_view value) {
    std::string text = printable(value);
    for (const char* special : {"\\", "\"", "$"}) text = replace_all(text, special, fmt::format("\\{}", special));
    return fmt::format("set({} \"{}\" CACHE STRING \"\" FORCE)\n", name, text);
}

/// The packages that can be installed before any that is built for this framework or GPU.
Resolution part_before_builds(Resolution resolution, const SourceBuilds& builds) {
    Strings later;
    for (const SourcePackage& package : builds.packages) {
        // What a folder or a repository needs may not be known.
        if (builds.is_specific(package.name) || resolution.find(package.name)->pin == Pin::url)
            later.push_back(package.name);
    }
    for (size_t i = 0; i < later.size(); ++i) {
        for (const std::string& dependent : resolution.find(later[i])->needed_by) add_once(later, dependent);
    }
    std::erase_if(resolution.packages, [&](const ResolvedPackage& package) { return has(later, package.name); });
    // An ordinary source archive needs the isolation that the last step goes without.
    for (ResolvedPackage& package : resolution.packages) package.needs_pin |= !package.link.is_wheel();
    return resolution;
}

}  // namespace

std::string export_lines(const Assignments& variables) {
    std::string text;
    for (const auto& [name, value] : variables) text += fmt::format("export {}={}\n", name, shell_quote(value));
    return text;
}

std::string cmake_settings(const Assignments& variables, const std::optional<FrameworkBuild>& framework) {
    // libtorch's own CMake files read TORCH_CUDA_ARCH_LIST and CUDA_TOOLKIT_ROOT_DIR.
    const std::map<std::string, Strings> cache_names = {
        {"TORCH_CUDA_ARCH_LIST", {"TORCH_CUDA_ARCH_LIST"}},
        {"CUDAARCHS", {"CMAKE_CUDA_ARCHITECTURES"}},
        {"CUDA_HOME", {"CUDAToolkit_ROOT", "CUDA_TOOLKIT_ROOT_DIR"}},
        {"CUDACXX", {"CMAKE_CUDA_COMPILER"}},
        {"PYTORCH_ROCM_ARCH", {"PYTORCH_ROCM_ARCH", "CMAKE_HIP_ARCHITECTURES", "GPU_TARGETS"}},
        {"ROCM_PATH", {"ROCM_PATH"}}};
    std::string text;
    for (const auto& [name, value] : variables) {
        if (const auto found = cache_names.find(name); found != cache_names.end()) {
            for (const std::string& cache_name : found->second) text += cmake_setting(cache_name, value);
        }
        if (name != "CMAKE_ARGS") continue;
        for (const std::string_view option : words(value)) {
            const std::string setting = cmake_setting(before(after(option, "-D"), "="), after(option, "="));
            if (is_variable_name(before(after(option, "-D"), "=")) && !contains(text, setting)) text += setting;
        }
    }
    if (framework && !framework->cmake_folder.empty())
        text += cmake_setting(fmt::format("{}_DIR", after_last(framework->cmake_folder, '/')), framework->cmake_folder);
    return text;
}

Value build_json(const BuildCase& build, const BuildEnvironment& environment) {
    const Toolchain& toolchain = build.toolchain;
    const Value compiler = Value::object({{"path", toolchain.compiler},
                                          {"version", Value::text_or_null(toolchain.stack.version.text())},
                                          {"home", toolchain.home}});
    Value findings = Value::array();
    for (const Finding& finding : environment.findings) findings.push(finding_json(finding));
    return Value::object({{"schema", 1},
                          {"status", environment.works() ? "ok" : "refused"},
                          {"compiler", toolchain.compiler.empty() ? Value() : compiler},
                          {"framework", build.framework ? Value(build.framework->title) : Value()},
                          {"architectures", environment.architectures},
                          {"variables", object_of(environment.variables)},
                          {"findings", std::move(findings)}});
}

std::string ShellStep::text() const {
    std::string line;
    for (const auto& [name, value] : variables) line += fmt::format("{}={} ", name, shell_quote(value));
    return line + shell_join(command);
}

std::vector<ShellStep> install_steps(const Resolution& resolution, const IndexOptions& options, bool no_deps,
                                     const SourceBuilds& builds) {
    if (resolution.packages.empty()) return {};
    ShellStep last{builds.variables, pip_command(resolution, options, no_deps)};
    if (builds.any_is_specific()) last.command.emplace_back("--no-cache-dir");
    if (builds.against_framework.empty()) return {last};

    last.command.emplace_back("--no-build-isolation");
    const Resolution earlier = part_before_builds(resolution, builds);
    ShellStep first{{}, pip_command(earlier, options, no_deps)};
    Strings tools;
    for (const SourcePackage& package : builds.packages) {
        if (earlier.find(package.name) != nullptr) continue;
        for (const std::string& tool : package.tools) add_once(tools, tool);
    }
    first.command.insert(first.command.begin() + 2, tools.begin(), tools.end());
    return {first, last};
}

Value steps_json(const std::vector<ShellStep>& steps) {
    Value list = Value::array();
    for (const ShellStep& step : steps)
        list.push(Value::object({{"variables", object_of(step.variables)}, {"command", step.command}}));
    return list;
}

}  // namespace wg
