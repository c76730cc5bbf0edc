
#include "base/url.hpp"
#include "explain/resolver.hpp"
#include "guard/build_steps.hpp"
#include "installers/requests.hpp"
#include "packaging/name.hpp"
#include "probe/compilers.hpp"
#include "probe/python_layout.hpp"

namespace wg {
namespace {

/// With no GPU in sight, the compiler that is there tells the vendor.
Runtime runtime_of_query(const Setup& setup, const Target& target, const Request& request) {
    if (request.accelerator) return request.accelerator->runtime;
    if (!target.cards().empty()) return target.cards().front().gpu->runtime;
    if (target.wants_gpu() || setup.settings.find("gpu") != nullptr) return runtime_to_compile_for(target);
    const auto has_compiler = [&](Runtime runtime) {
        const Root root(setup.settings.text("root"));
        return detect_toolchain(root, setup.variables, runtime, ToolchainUse::plain_build, target.facts()).exists();
    };
    return !has_compiler(Runtime::cuda) && has_compiler(Runtime::rocm) ? Runtime::rocm : Runtime::cuda;
}

SourcePackage describe_line(IndexClient& client, Catalog& catalog, const Requirement& requirement, Runtime runtime) {
    std::string name = requirement.name;
    const Specifier* pin = requirement.specifiers.pin();
    std::string version(pin == nullptr ? "" : pin->operand());
    std::optional<SourceTree> tree;
    if (url_scheme(requirement.url) == "file") {
        const DirectFile& file = catalog.direct(requirement.url);
        tree = look_at_source(client, file.link);
        if (name.empty()) name = normalize_name(file.metadata.name);
        version = file.metadata.version;
    }
    if (name.empty()) name = url_filename(requirement.url);
    return describe_source(name, version, tree ? &*tree : nullptr, runtime, client.setup.facts, client.setup.variables);
}

/// The build that an install of the user's lines about the framework would take, one that suits the compiler first.
std::optional<FrameworkBuild> requested_framework(const std::string& name, const Target& target, Inquiry& inquiry,
                                                  const Toolchain& toolchain, Findings& trouble) {
    Request request = inquiry.request;
    std::erase_if(request.lines, [&](const InputLine& line) { return line.requirement.name != name; });
    request.no_deps = true;
    if (!target.wants_gpu() && !request.accelerator) request.accelerator = Stack{toolchain.stack.runtime, {}};
    if (toolchain.exists()) {
        Request suited = request;
        suited.compilers[name] = toolchain.stack;
        const Resolution answer = resolve(suited, target, *inquiry.seen);
        if (answer.status == Status::ok) return framework_in(answer, name);
    }
    const Resolution answer = resolve(request, target, *inquiry.seen);
    if (answer.status == Status::refused) {
        trouble.push_back({codes::unresolved, Severity::error, join(answer.reasons, "; "),
                           answer.suggestions.empty() ? Fix() : answer.suggestions.front()});
    }
    return framework_in(answer, name);
}

std::optional<FrameworkBuild> framework_at_hand(TargetFinder& finder, const Target& target, const std::string& name) {
    const std::string python = finder.setup.settings.text("root").empty() ? finder.python_path() : "";
    if (python.empty()) return std::nullopt;
    // What is printed is for a build that this Python is about to run.
    const SitePackages site = read_environment(python, finder.setup.variables, StartPython::if_in_doubt);
    return installed_framework_build(site, name, target);
}

/// Options that the user has given CMake stay, unless they are set anew.
void keep_other_options(const Variables& own, Assignments& variables) {
    for (auto& [name, value] : variables) {
        Strings kept;
        if (!value.starts_with("-D")) continue;
        for (const std::string_view option : words(own[name])) {
            if (!option.starts_with("-D") || !contains(value, std::string(before(option, "=")) + "="))
                kept.emplace_back(option);
        }
        kept.push_back(value);
        value = join(kept, " ");
    }
}

/// A package is built for one vendor. The other's general variables are for a second build of it.
void add_other_vendor(const Setup& setup, const Target& target, Runtime first, BuildEnvironment& environment) {
    const Runtime other = first == Runtime::cuda ? Runtime::rocm : Runtime::cuda;
    if (target_architectures(target, other).empty()) return;
    const BuildEnvironment second = build_environment(local_build_case(setup, target, other, {}, {}));
    append(environment.architectures, second.architectures);
    append(environment.findings, second.findings);
    for (const auto& variable : second.variables) {
        if (std::ranges::count(environment.variables, variable.first, &Assignments::value_type::first) == 0)
            environment.variables.push_back(variable);
    }
}

}  // namespace

BuildAnswer query_build(IndexClient& client, TargetFinder& finder, const Target& target, const Strings& requirements) {
    Inquiry inquiry(client, read_input(client, finder, requirements, requirement_files(client.setup)), target.hosts());
    const Runtime runtime = runtime_of_query(client.setup, target, inquiry.request);
    if (runtime != Runtime::cuda && runtime != Runtime::rocm) {
        const Finding nothing{codes::no_gpu, Severity::note,
                              "the target has no GPU of NVIDIA's or AMD's, so there is nothing to set"};
        return {{target}, {.findings = {nothing}}};
    }

    const MarkerEnvironment markers = target.markers();
    std::vector<SourcePackage> packages;
    std::string framework;
    bool names_framework = false;
    for (const InputLine& line : inquiry.request.lines) {
        if (line.is_constraint || !line.requirement.applies(markers)) continue;
        if (target.facts().packages.is_framework(line.requirement.name)) {
            framework = line.requirement.name;
            names_framework = true;
            continue;
        }
        packages.push_back(describe_line(client, *inquiry.seen, line.requirement, runtime));
        if (framework.empty()) framework = packages.back().framework;
    }
    // What is not known may be an extension too, unless the framework could not serve one.
    const bool is_assumed = framework.empty() && (packages.empty() || std::ranges::count(packages, GpuPart::unseen,
                                                                                         &SourcePackage::gpu) > 0);
    if (is_assumed) framework = target.facts().packages.frameworks().front().name;
    std::erase_if(packages, [](const SourcePackage& package) { return package.gpu == GpuPart::none; });

    std::optional<FrameworkBuild> against;
    if (!framework.empty() && !names_framework) against = framework_at_hand(finder, target, framework);
    if (against && is_assumed && !against->stack.is_gpu()) against.reset();
    BuildCase build = local_build_case(client.setup, target, runtime, std::move(packages), against);
    Findings trouble;
    if (names_framework) build.framework = requested_framework(framework, target, inquiry, build.toolchain, trouble);
    BuildEnvironment environment = build_environment(build);
    append(environment.findings, trouble);
    if (!build.framework && !framework.empty() && !is_assumed && !names_framework && environment.works()) {
        environment.findings.push_back(
            {codes::framework_missing, Severity::warning,
             fmt::format("{0} is not installed. To suit this compiler, its build must be for {1}", framework,
                         build.toolchain.stack.major().title())});
    }
    if (!inquiry.request.accelerator) add_other_vendor(client.setup, target, runtime, environment);
    keep_other_options(client.setup.variables, environment.variables);
    return {std::move(build), std::move(environment)};
}

}  // namespace wg
