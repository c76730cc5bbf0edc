#include "base/quoting.hpp"
#include "source/build_environment.hpp"

namespace wg {
namespace {

std::string why_no_compiler(const BuildCase& build) {
    if (!build.toolchain.trouble.empty()) return build.toolchain.trouble;
    return fmt::format("there is no {} to compile with", build.toolchain.program());
}

/// The target's cards for which none of `offered` gives code.
Strings cards_without_code(const BuildCase& build, const Strings& offered) {
    const Strings gpus = target_architectures(build.target, build.runtime());
    Strings titles = offered.empty() ? Strings() : fewest_architectures(gpus, offered, build.target.facts()).unserved;
    for (const Card& card : build.target.cards()) std::ranges::replace(titles, card.gpu->arch, card.title());
    return titles;
}

void judge_source_kernels(const BuildCase& build, const SourcePackage& package, Findings& findings) {
    const Strings left_out = cards_without_code(build, package.kernels);
    if (left_out.empty()) return;
    findings.push_back({codes::no_kernels,
                        Severity::error,
                        fmt::format("{} cannot be compiled for {}: its build knows only {}", package.title(),
                                    in_words(left_out), in_words(package.kernels)),
                        {fmt::format("Leave out {}, or take a release that knows this GPU.", package.name),
                         {Require{package.name, {}}}}});
}

Verdict toolkit_on_driver(const BuildCase& build, const Dotted& cuda, const Host& host) {
    return judge_driver(cuda, host, host.cuda_compat > host.driver, build.target.facts().hardware);
}

/// Those that another toolkit would mend.
std::vector<Notice> toolkit_faults(const BuildCase& build, const Toolchain& toolchain) {
    std::vector<Notice> faults;
    const Dotted& version = toolchain.stack.version;
    if (const Strings left_out = cards_without_code(build, architectures_of(toolchain, build.target.facts()));
        !left_out.empty()) {
        faults.push_back({codes::compiler_lacks_gpu, toolchain.title() + " cannot compile for " + in_words(left_out)});
    }
    if (build.framework && !why_not_against(toolchain.stack, build.framework->stack).empty()) {
        faults.push_back({codes::nvcc_mismatch,
                          fmt::format("{} is built for {}, so {} cannot compile against it", build.framework->title,
                                      build.framework->stack.title(), toolchain.title())});
    }
    if (build.runtime() != Runtime::cuda || version.size() == 0) return faults;
    for (const SourcePackage& package : build.packages) {
        if (!package.oldest_cuda || version.reaches(*package.oldest_cuda)) continue;
        faults.push_back(
            {codes::compiler_too_old, fmt::format("{} needs CUDA {} or later, and the compiler is {}", package.title(),
                                                  package.oldest_cuda->text(), toolchain.title())});
    }
    for (const Host& host : build.target.hosts()) {
        const Verdict verdict = toolkit_on_driver(build, version, host);
        if (verdict.code != codes::driver_too_old) continue;
        faults.push_back(
            {codes::driver_too_old, fmt::format("what {} compiles {}", toolchain.title(), verdict.reason)});
        break;
    }
    return faults;
}

/// Of the toolkits that would do, the framework's own is best, then one that the drivers know in full.
std::optional<SpareCompiler> best_toolkit(const BuildCase& build, std::vector<SpareCompiler> toolkits) {
    std::erase_if(toolkits, [&](const SpareCompiler& toolkit) {
        Toolchain other;
        other.stack = {build.runtime(), toolkit.version};
        return toolkit.version.series() == build.toolchain.stack.version.series()
                   ? build.toolchain.exists()
                   : !toolkit_faults(build, other).empty();
    });
    if (toolkits.empty()) return std::nullopt;
    return std::ranges::max(toolkits, {}, [&](const SpareCompiler& toolkit) {
        const bool is_frameworks =
            build.framework && build.framework->stack.overlaps({build.runtime(), toolkit.version});
        const bool in_full = std::ranges::all_of(build.target.hosts(), [&](const Host& host) {
            return build.runtime() != Runtime::cuda || toolkit_on_driver(build, toolkit.version, host).driver_in_full;
        });
        return std::tuple(is_frameworks, in_full, toolkit.version);
    });
}

std::vector<SpareCompiler> published_toolkits(const BuildCase& build) {
    std::vector<SpareCompiler> all;
    if (build.framework && build.framework->stack.version.size() > 1)
        all.push_back({build.framework->stack.version, {}, {}});
    for (const Row& row : build.target.facts().tables["cuda"]) {
        const auto version = Dotted::parse(row["version"]);
        if (version && build.runtime() == Runtime::cuda && row["basis"] != "inferred")
            all.push_back({*version, {}, {}});
    }
    return all;
}

Fix fix_by_command(std::vector<Action> actions, const std::string& lead_in = "Run: ") {
    Fix fix = Fix::command(std::move(actions));
    fix.text.insert(0, lead_in);
    return fix;
}

Fix another_toolkit(const BuildCase& build) {
    const auto change = [&](const SpareCompiler& toolkit) {
        return ChangeHost{ChangeHost::Fact::toolkit, Stack{build.runtime(), toolkit.version.series()}.label()};
    };
    if (const auto spare = best_toolkit(build, build.toolchain.spare_toolkits)) {
        if (!spare->module.empty()) return {"Run: module load " + shell_quote(spare->module), {change(*spare)}};
        return fix_by_command({SetVariable{build.runtime() == Runtime::cuda ? "CUDA_HOME" : "ROCM_PATH", spare->path}});
    }
    const auto wanted = best_toolkit(build, published_toolkits(build));
    if (build.runtime() == Runtime::rocm) {
        return {fmt::format("Load a module of {}, or install its package rocm-hip-sdk.",
                            wanted ? "ROCm " + wanted->version.text() : "a ROCm that knows the GPU"),
                wanted ? std::vector<Action>{change(*wanted)} : std::vector<Action>()};
    }
    if (!wanted) return {"No one CUDA toolkit suits all of this. Make an environment for each GPU.", {}};
    return {fmt::format("Load a module of CUDA {0}.{1}, or install NVIDIA's package cuda-toolkit-{0}-{1}, or with "
                        "conda cuda-toolkit={0}.{1}.",
                        wanted->version[0], wanted->version[1]),
            {change(*wanted)}};
}

/// No toolkit helps against a framework that is built for the CPU or for another vendor.
Fix toolkit_remedy(const BuildCase& build) {
    if (!build.framework || build.framework->stack.runtime == build.runtime()) return another_toolkit(build);
    return fix_by_command({Install{{build.framework->name}}});
}

std::optional<int> newest_accepted(const BuildCase& build, const std::string& family) {
    for (const Row& row : build.target.facts().tables["toolkits"]) {
        if (!row.lists("cuda", build.toolchain.stack.version.series().text())) continue;
        if (const auto newest = Dotted::parse(row[family])) return (*newest)[0];
    }
    return std::nullopt;
}

/// A number in the row of data/standards.tsv about the framework's build; 0 if there is none.
int demand_of_framework(const BuildCase& build, std::string_view column) {
    if (!build.framework) return 0;
    for (const Row* row : build.target.facts().tables.about("standards", build.framework->name)) {
        const bool is_its = (*row)["stack"].empty() || row->lists("stack", build.toolchain.stack.label());
        if (is_its && row->covers(build.framework->version)) return Dotted::parse((*row)[column]).value_or(Dotted())[0];
    }
    return 0;
}

Fix another_gcc(const BuildCase& build, int newest) {
    const int oldest = demand_of_framework(build, "oldest_gcc");
    if (const int limit = demand_of_framework(build, "gcc"); limit > 0) newest = std::min(newest, limit);
    const SpareCompiler* best = nullptr;
    for (const SpareCompiler& gcc : build.toolchain.spare_gccs) {
        if (gcc.version[0] >= oldest && gcc.version[0] <= newest && (best == nullptr || gcc.version > best->version))
            best = &gcc;
    }
    if (best != nullptr && !best->module.empty()) return {"Run: module load " + shell_quote(best->module), {}};
    const std::string compiler = best != nullptr ? best->path : fmt::format("g++-{}", newest);
    const std::string c_compiler = std::string(before_last(compiler, '/')) + (best != nullptr ? "/" : "") +
                                   replace_all(after_last(compiler, '/'), "g++", "gcc");
    // torch hands CC to nvcc and checks CXX; CMake hands it CUDAHOSTCXX.
    return fix_by_command(
        {SetVariable{"CC", c_compiler}, SetVariable{"CXX", compiler}, SetVariable{"CUDAHOSTCXX", compiler}},
        best != nullptr ? "Run: " : fmt::format("Install the package {}, and run: ", compiler));
}

/// Returns whether there is a fault.
bool judge_gcc_for_framework(const BuildCase& build, const HostCompiler& gcc, Findings& findings) {
    const int oldest = demand_of_framework(build, "oldest_gcc");
    const int newest = demand_of_framework(build, "gcc");
    const int own = gcc.version.value()[0];
    if (own >= oldest && (newest == 0 || own <= newest)) return false;
    const int wanted = gcc.newest_accepted.value_or(newest_accepted(build, "gcc").value_or(std::max(oldest, newest)));
    findings.push_back(
        {codes::host_compiler, Severity::error,
         fmt::format("{} needs gcc {} or {} for its extensions, and {} is {}", build.framework.value().title,
                     own < oldest ? oldest : newest, own < oldest ? "later" : "earlier", gcc.path, gcc.version->text()),
         another_gcc(build, wanted)});
    return true;
}

void judge_standard(const BuildCase& build, const SourcePackage& package, Findings& findings) {
    const int needed = demand_of_framework(build, "standard");
    if (package.standard == 0 || package.standard >= needed) return;
    findings.push_back({codes::host_compiler,
                        Severity::warning,
                        fmt::format("the script of {} asks for C++{}, and the headers of {} stop below C++{}",
                                    package.title(), package.standard, build.framework.value().title, needed),
                        {fmt::format("If the build fails, take an older {}.", build.framework->name), {}}});
}

void judge_host_compiler(const BuildCase& build, const HostCompiler& host, Findings& findings) {
    if (host.path.empty()) {
        findings.push_back({codes::host_compiler,
                            Severity::error,
                            "nvcc needs a C++ compiler, and there is none",
                            {"Install the package g++, or load a gcc module.", {}}});
    }
    if (host.family == "gcc" && host.version && judge_gcc_for_framework(build, host, findings)) return;
    if (host.is_unchecked || host.family.empty() || !host.version) return;
    const std::optional<int> newest = host.newest_accepted ? host.newest_accepted : newest_accepted(build, host.family);
    if (!newest || (*host.version)[0] <= *newest) return;
    const std::optional<int> newest_gcc = host.family == "gcc" ? newest : newest_accepted(build, "gcc");
    findings.push_back({codes::host_compiler, Severity::error,
                        fmt::format("{} accepts {} up to {}, and {} is {}", build.toolchain.title(), host.family,
                                    *newest, host.path, host.version->text()),
                        newest_gcc ? another_gcc(build, *newest_gcc) : Fix{"Compile with gcc.", {}}});
}

}  // namespace

Findings judge_toolchain(const BuildCase& build) {
    Findings findings;
    for (const SourcePackage& package : build.packages) {
        judge_source_kernels(build, package, findings);
        judge_standard(build, package, findings);
    }
    if (build.toolchain.lacks_headers) {
        findings.push_back({codes::no_compiler,
                            Severity::warning,
                            "the ROCm of this environment lacks the headers of its libraries",
                            {"If the build misses one, run: pip install 'rocm[devel]' && rocm-sdk init", {}}});
    }
    const std::vector<Notice> faults = build.toolchain.exists()
                                           ? toolkit_faults(build, build.toolchain)
                                           : std::vector<Notice>{{codes::no_compiler, why_no_compiler(build)}};
    for (const Notice& fault : faults)
        findings.push_back({fault.code, Severity::error, fault.message, toolkit_remedy(build)});
    if (build.toolchain.host) judge_host_compiler(build, *build.toolchain.host, findings);
    return findings;
}

}  // namespace wg
