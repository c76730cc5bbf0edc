#include "source/settle_builds.hpp"

#include "base/quoting.hpp"
#include "base/url.hpp"
#include "explain/resolver.hpp"
#include "os/process.hpp"
#include "packaging/filename.hpp"
#include "probe/compilers.hpp"

namespace wg {
namespace {

/// It is fetched once, within `--read-budget`, and what was seen is kept.
std::optional<SourceTree> look_at_remote_source(IndexClient& client, const Link& link) {
    const std::string key = fmt::format("metadata:source {} {}", link.url, link.sha256);
    if (const auto saved = client.setup.settings.flag("refresh") ? std::nullopt : client.setup.cache.get(key))
        return SourceTree::load(*saved);
    std::optional<uint64_t>& budget = client.read_budget();
    if (!budget || link.size > *budget || client.setup.settings.flag("offline")) return std::nullopt;
    const auto file = FileSource::temporary(temporary_directory(client.setup.variables));
    const auto keep = [&](std::string_view piece, uint64_t /*size*/) { file->append(piece); };
    const HttpResponse response = client.http().fetch({.url = link.url, .limit = *budget, .sink = keep});
    *budget -= std::min(file->size(), *budget);
    if (!response.is(200)) return std::nullopt;
    auto tree = read_source_archive(*file, link.filename);
    if (tree) client.setup.cache.put(key, tree->save());
    return tree;
}

bool is_large_download(const ResolvedPackage& package) {
    return package.source != SourceKind::installed && !package.build.empty() && !is_built_from_source(package);
}

class BuildSettler {
public:
    BuildSettler(IndexClient& client, const Target& target, Request& request, Resolution& resolution,
                 const BuildTerms& terms)
        : client_(client), target_(target), request_(request), resolution_(resolution), terms_(terms) {}

    SourceBuilds settle() {
        const std::optional<BuildCase> first = describe();
        const std::optional<BuildCase> build = first && choose_for_compiler(*first) ? describe() : first;
        note_frameworks();
        if (build) judge(*build);
        return std::move(builds_);
    }

private:
    [[nodiscard]] std::optional<FrameworkBuild> find_framework(const std::string& name) const {
        auto installed = terms_.installed ? terms_.installed(name) : std::nullopt;
        if (resolution_.find(name) == nullptr || (installed && terms_.takes_only_installed)) return installed;
        return framework_in(resolution_, name);
    }

    [[nodiscard]] bool will_have(const std::string& framework) const {
        if (resolution_.find(framework) != nullptr && !terms_.takes_only_installed) return true;
        return terms_.installed && terms_.installed(framework);
    }

    void describe_packages(Runtime runtime) {
        builds_.packages.clear();
        for (const ResolvedPackage& package : resolution_.packages) {
            if (!is_built_from_source(package)) continue;
            const auto [tree, is_new] = trees_.try_emplace(package.link.url);
            // With no GPU and no framework, an archive is not worth fetching.
            const bool matters = runtime != Runtime::cpu || url_scheme(package.link.url) == "file" ||
                                 std::ranges::any_of(target_.facts().packages.frameworks(), [&](const Framework& each) {
                                     return find_framework(each.name).has_value();
                                 });
            if (is_new && matters) tree->second = look_at_source(client_, package.link);
            builds_.packages.push_back(describe_source(package.name, package.version,
                                                       tree->second ? &*tree->second : nullptr, runtime,
                                                       target_.facts(), client_.setup.variables));
            builds_.packages.back().url = package.link.url;
        }
    }

    /// None if no GPU code is to be compiled.
    std::optional<BuildCase> describe() {
        Runtime runtime = runtime_to_compile_for(target_);
        describe_packages(runtime);
        std::optional<FrameworkBuild> framework;
        for (const SourcePackage& package : builds_.packages) {
            if (!framework && !package.framework.empty()) framework = find_framework(package.framework);
        }
        const bool asks_for_cpu = request_.accelerator && !request_.accelerator->is_gpu();
        const bool follows_framework = framework && framework->stack.is_gpu();
        if (follows_framework && framework->stack.runtime != runtime)
            describe_packages(runtime = framework->stack.runtime);
        if (asks_for_cpu || (runtime != Runtime::cuda && runtime != Runtime::rocm)) return std::nullopt;

        std::vector<SourcePackage> compiled = builds_.packages;
        std::erase_if(compiled, [&](const SourcePackage& package) {
            return package.gpu == GpuPart::none || (framework && !follows_framework && !package.framework.empty());
        });
        if (compiled.empty()) return std::nullopt;
        if (std::ranges::all_of(compiled, &std::string::empty, &SourcePackage::framework)) framework.reset();
        BuildCase build = local_build_case(client_.setup, target_, runtime, std::move(compiled), std::move(framework));
        if (!terms_.builds_here) consider_other_machine(build);
        return build;
    }

    /// A profile that states a toolkit is taken at its word. With any other named target, this machine's compiler
    /// may or may not be the one that will be used.
    void consider_other_machine(BuildCase& build) {
        const Settings& settings = client_.setup.settings;
        const Host& host = target_.hosts().front();
        const bool has_profile = settings.find("host") != nullptr;
        is_in_doubt_ = has_profile || settings.find("gpu") != nullptr || settings.find("platform") != nullptr;
        Toolchain& toolchain = build.toolchain;
        const Runtime runtime = toolchain.stack.runtime;
        const bool is_stated =
            has_profile && host.toolkit && host.toolkit->runtime == runtime && host.toolkit->version.size() > 0;
        if (is_stated) is_in_doubt_ = false;
        const bool is_foreign = host.platform.os != Os::gnu_linux;
        if (!is_foreign && (!is_stated || (toolchain.exists() && toolchain.stack.overlaps(*host.toolkit)))) return;
        toolchain = {.stack = is_stated ? *host.toolkit : Stack{runtime, {}}};
        if (is_stated) toolchain.stated_by = host.toolkit_source;
        build.limits = {};
    }

    /// Returns whether the answer has changed.
    bool choose_for_compiler(const BuildCase& build) {
        const Stack& compiler = build.toolchain.stack;
        const ResolvedPackage* chosen = build.framework ? resolution_.find(build.framework->name) : nullptr;
        if (!terms_.solve || chosen == nullptr || !build.toolchain.exists() ||
            compiler.overlaps(build.framework->stack))
            return false;
        if (terms_.takes_only_installed && will_have(chosen->name)) return false;
        const bool would_do = why_not_against(compiler, build.framework->stack).empty();
        // An installed framework is replaced only where the user names it, and it will not do.
        if (chosen->source == SourceKind::installed && (would_do || !chosen->requested)) return false;
        for (const Finding& fault : judge_toolchain(build)) {
            if (!fault.code.is_one_of({codes::nvcc_mismatch, codes::host_compiler})) return false;
        }
        Request narrowed = request_;
        narrowed.compilers[chosen->name] = compiler;
        Resolution other = terms_.solve(narrowed);
        const auto suited = framework_in(other, chosen->name);
        if (other.status == Status::refused || !suited || suited->title == build.framework->title ||
            !why_not_against(compiler, suited->stack).empty())
            return false;
        if (is_in_doubt_ && other.rewrites.size() > resolution_.rewrites.size()) return false;
        other.notices.note(codes::compiler_decides,
                           fmt::format("{} is taken in place of {}, to suit {}, which must compile {} against it",
                                       suited->title, build.framework->title, build.toolchain.title(),
                                       in_words(texts_of(build.packages, &SourcePackage::title))));
        request_ = std::move(narrowed);
        resolution_ = std::move(other);
        return true;
    }

    void note_frameworks() {
        for (const SourcePackage& package : builds_.packages) {
            const std::string& name = package.framework;
            if (name.empty()) continue;
            builds_.concerns_gpu = true;
            if (will_have(name)) {
                builds_.against_framework.push_back(package.name);
            } else if (!package.declares_framework && (terms_.builds_here || !request_.no_deps)) {
                resolution_.notices.warn(
                    codes::framework_missing,
                    fmt::format("{0} imports {1} in order to be built, and its build would not have it. {2}",
                                package.title(), name,
                                terms_.takes_only_installed ? "Install it first" : fmt::format("Name {} too", name)));
            }
        }
    }

    /// Whether the user's own variables may get round the fault.
    [[nodiscard]] bool is_overridden(const Finding& finding) const {
        return finding.code == codes::compiler_lacks_gpu &&
               !client_.setup.variables.first_of({"TORCH_CUDA_ARCH_LIST", "CUDAARCHS", "PYTORCH_ROCM_ARCH"}).empty();
    }

    [[nodiscard]] std::string fault_of(const std::string& subject, bool is_needed, const Finding& finding) const {
        return fmt::format("{} {}{} {}", subject,
                           is_needed ? "must be compiled, but" : "is built from source, and may leave the GPU unused:",
                           is_in_doubt_ ? " on this machine" : "", finding.message);
    }

    void judge(const BuildCase& build) {
        const BuildEnvironment environment = build_environment(build);
        std::vector<SourcePackage> known = build.packages;
        std::erase_if(known, [](const SourcePackage& package) { return !package.has_gpu_source(); });
        const bool is_needed = std::ranges::count(known, GpuPart::needed, &SourcePackage::gpu) > 0;
        // Where the compiler cannot do it, a build that can go without GPU code is left to do so.
        if (environment.works() || is_needed) {
            for (const SourcePackage& package : known) builds_.for_gpu.push_back(package.name);
            take_variables(environment.variables, !known.empty());
            const auto is_out_of_sight = [&](const SourcePackage& package) { return !trees_[package.url]; };
            builds_.doubts_cache = std::ranges::any_of(build.packages, is_out_of_sight) &&
                                   std::ranges::none_of(resolution_.packages, is_large_download);
        }
        if (known.empty()) return;
        builds_.concerns_gpu = true;
        const std::string subject = in_words(texts_of(known, &SourcePackage::title));
        const bool refuses =
            is_needed && terms_.may_refuse && !is_in_doubt_ && request_.on_mismatch != OnMismatch::warn;
        bool is_told = false;
        for (Finding finding : environment.findings) {
            if (finding.severity == Severity::error) {
                // The faults of this machine's compiler may not matter at all, so one is enough.
                if (is_in_doubt_ && std::exchange(is_told, true)) continue;
                finding.message = fault_of(subject, is_needed, finding);
                if (refuses && !is_overridden(finding)) {
                    refuse(finding, known.front());
                    continue;
                }
            }
            resolution_.notices.warn(finding.code, finding.with_fix().message);
        }
        if (is_told) drop_doubts(known);
        if (resolution_.status == Status::refused) {
            resolution_.suggestions.push_back(
                {"To go on all the same, pass --on-mismatch warn.", {SetOption{"on-mismatch", "warn"}}});
            if (terms_.solve) resolution_.packages.clear();
        } else if (environment.works() && !environment.architectures.empty()) {
            drop_doubts(known);
            resolution_.notices.note(codes::source_build,
                                     fmt::format("{} will be compiled from source by {}, for {}", subject,
                                                 build.toolchain.title(), in_words(environment.architectures)));
        }
    }

    /// The resolver knows nothing of a source archive's GPU code, and says so. Now that is settled.
    void drop_doubts(const std::vector<SourcePackage>& compiled) {
        for (const Notice& notice : std::exchange(resolution_.notices, {})) {
            if (!notice.code.is_one_of({codes::unknown_build, codes::unknown_kernels}) ||
                std::ranges::count(compiled, notice.package, &SourcePackage::name) == 0)
                resolution_.notices.add(notice);
        }
    }

    void refuse(const Finding& finding, const SourcePackage& package) {
        resolution_.status = Status::refused;
        resolution_.concerns_builds = true;
        resolution_.reasons.push_back(finding.message);
        resolution_.rejected.push_back({package.name, package.version, "source", finding.code, finding.message});
        add_once(resolution_.suggestions, finding.fix);
        const ResolvedPackage* framework = resolution_.find(package.framework);
        const bool was_left_alone =
            framework == nullptr || (framework->source == SourceKind::installed && !framework->requested);
        if (finding.code == codes::nvcc_mismatch && terms_.builds_here && was_left_alone &&
            !package.framework.empty()) {
            resolution_.suggestions.push_back(
                {fmt::format("Or name {} too, to have it replaced by a build that suits the compiler.",
                             package.framework),
                 {Require{package.framework, package.framework}}});
        }
    }

    void take_variables(const Assignments& variables, bool is_known) {
        for (const auto& [name, value] : variables) {
            const std::string& own = client_.setup.variables[name];
            const bool is_jobs = is_one_of(name, {"MAX_JOBS", "CMAKE_BUILD_PARALLEL_LEVEL"});
            // Only a GPU's compiler needs so much memory that a job count matters.
            if (is_jobs && (!is_known || !client_.setup.variables["MAX_JOBS"].empty())) continue;
            if (own.empty()) builds_.variables.emplace_back(name, value);
            if (own.empty() || own == value || is_jobs || !is_known || value.starts_with('/')) continue;
            resolution_.notices.note(codes::variable_kept,
                                     fmt::format("your {}={} stays. For this target it would be {}", name,
                                                 shell_quote(own), shell_quote(value)));
        }
    }

    IndexClient& client_;
    const Target& target_;
    Request& request_;
    Resolution& resolution_;
    const BuildTerms& terms_;
    /// By URL.
    std::map<std::string, std::optional<SourceTree>> trees_;
    /// The build may take place on another machine, with another compiler.
    bool is_in_doubt_ = false;
    SourceBuilds builds_;
};

}  // namespace

bool is_built_from_source(const ResolvedPackage& package) {
    return package.source != SourceKind::installed && package.verified() && !package.link.url.empty() &&
           !package.link.is_wheel();
}

std::optional<SourceTree> look_at_source(IndexClient& client, const Link& link) try {
    const std::string scheme = url_scheme(link.url);
    if (!fragment_value(link.url, "subdirectory").empty()) return std::nullopt;
    if (scheme == "file") {
        const std::string path = file_url_path(link.url);
        if (is_directory(path)) return read_source_folder(path);
        FileSource file(path);
        return read_source_archive(file, link.filename);
    }
    if (!is_one_of(scheme, {"http", "https"}) || !is_archive_name(link.filename)) return std::nullopt;
    return look_at_remote_source(client, link);
} catch (const Error&) {
    return std::nullopt;  // It is then judged by its name, and the installer will say what is wrong with it.
}

Runtime runtime_to_compile_for(const Target& target) {
    if (target.has_discrete_card()) return target.cards().front().gpu->runtime;
    return target.hosts().front().toolkit.value_or(Stack()).runtime;
}

std::optional<FrameworkBuild> framework_in(const Resolution& resolution, const std::string& name) {
    const ResolvedPackage* package = resolution.find(name);
    const auto stack = package == nullptr ? std::nullopt : Stack::find_in(package->build);
    if (!stack) return std::nullopt;
    return FrameworkBuild{name, package->title(), *stack, {}, Version::parse(package->version)};
}

BuildCase local_build_case(const Setup& setup, const Target& target, Runtime runtime,
                           std::vector<SourcePackage> packages, std::optional<FrameworkBuild> framework) {
    const Root root(setup.settings.text("root"));
    const Variables& variables = setup.variables;
    const ToolchainUse use = framework ? ToolchainUse::framework_build : ToolchainUse::plain_build;
    Toolchain toolchain =
        detect_toolchain(root, variables, runtime, use, target.facts(), framework ? framework->site : "");
    return {target, std::move(toolchain), std::move(packages), std::move(framework),
            detect_job_limits(root, variables)};
}

SourceBuilds settle_source_builds(IndexClient& client, const Target& target, Request& request, Resolution& resolution,
                                  const BuildTerms& terms) {
    if (resolution.status == Status::refused || std::ranges::none_of(resolution.packages, is_built_from_source))
        return {};
    return BuildSettler(client, target, request, resolution, terms).settle();
}

SourceBuilds settle_answer_builds(IndexClient& client, const Target& target, Catalog& catalog, Request& request,
                                  Resolution& resolution, bool may_refuse) {
    const auto solve = [&](const Request& narrowed) { return resolve(narrowed, target, catalog); };
    return settle_source_builds(client, target, request, resolution, {.may_refuse = may_refuse, .solve = solve});
}

void judge_picked_builds(IndexClient& client, const Target& target, Catalog& catalog, Request request,
                         Resolution& pick) {
    if (pick.status == Status::refused) return;
    settle_source_builds(client, target, request, pick, {.may_refuse = true});
    if (pick.status != Status::refused || request.lines.empty()) return;
    try {
        request.on_mismatch = OnMismatch::rewrite;
        Resolution better = resolve(request, target, catalog);
        settle_answer_builds(client, target, catalog, request, better, true);
        for (const Framework& framework : target.facts().packages.frameworks()) {
            const ResolvedPackage* suited = better.find(framework.name);
            const ResolvedPackage* picked = pick.find(framework.name);
            if (suited == nullptr || picked == nullptr || suited->build == picked->build) continue;
            pick.suggestions.insert(pick.suggestions.begin(),
                                    {fmt::format("Take {}, which suits the compiler.", suited->requirement()),
                                     {Require{suited->name, suited->requirement()}}});
        }
    } catch (const Error&) {
        return;  // The finding stands without that advice.
    }
}

}  // namespace wg
