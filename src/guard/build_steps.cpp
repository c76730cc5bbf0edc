#include "guard/build_steps.hpp"

#include "base/url.hpp"
#include "probe/installed.hpp"

namespace wg {
namespace {

/// The user's options, for an install of `requirements` in place of the user's own.
InstallerRun run_for(const std::vector<InputLine>& requirements, InstallerLine line, Plan plan, Input files) {
    line.remove_options({"", "editable", "group", "extra", "all-extras", "requirements-from-script", "only-deps",
                         "report", "exact", "strict", "no-deps", "allow-empty-requirements"});
    for (InstallerLine::Piece& piece : line.pieces) {
        if (piece.option == "subcommand" && piece.value == "sync") piece = {"subcommand", "install", {"install"}};
    }
    line.job = "install";
    std::erase_if(files.lines, [](const InputLine& own) { return !own.is_constraint; });
    append(files.lines, requirements);
    plan.copied_files = std::move(files);
    plan.extra_requirements.clear();
    return {std::move(line), std::move(plan)};
}

/// A folder, a repository or an archive that the user named is built again by the user's own line, whatever is there.
bool waits_for_last_run(const ResolvedPackage& package, const SourceBuilds& builds) {
    return builds.is_specific(package.name) || (package.source == SourceKind::direct && !package.link.is_wheel());
}

InputLine line_for(const ResolvedPackage& package, const Input& user_files) {
    InputLine line;
    line.text = package.requirement();
    for (const InputLine& own : user_files.lines) {
        if (own.requirement.name != package.name || own.is_constraint) continue;
        append(line.hashes, own.hashes);
        append(line.build_settings, own.build_settings);
    }
    return line;
}

std::vector<InputLine> first_requirements(const SourceBuilds& builds, const Resolution& resolution,
                                          const Input& user_files) {
    std::vector<InputLine> lines;
    // Without a framework, only a large download is worth a run that may use the cache.
    bool is_worthwhile = !builds.against_framework.empty();
    for (const ResolvedPackage& package : resolution.packages) {
        if (package.source == SourceKind::installed || waits_for_last_run(package, builds)) continue;
        is_worthwhile |= !package.build.empty();
        lines.push_back(line_for(package, user_files));
    }
    return is_worthwhile ? lines : std::vector<InputLine>();
}

/// Only `uv pip install` can lift it for single packages, and only for those that state their names.
bool lifts_isolation_for_all(const SourceBuilds& builds, const InstallerLine& line) {
    return std::ranges::any_of(builds.packages, [&](const SourcePackage& package) {
        return has(builds.against_framework, package.name) &&
               (line.installer == Installer::pip || line.job != "install" || package.version.empty());
    });
}

std::vector<InputLine> lacking_tools(const SourceBuilds& builds, const Resolution& resolution,
                                     const InstallerLine& line, const SitePackages& site) {
    Strings wanted;
    for (const SourcePackage& package : builds.packages) {
        const bool shares_their_fate =
            lifts_isolation_for_all(builds, line) && waits_for_last_run(*resolution.find(package.name), builds);
        if (!shares_their_fate && !has(builds.against_framework, package.name)) continue;
        for (const std::string& tool : package.tools) add_once(wanted, tool);
    }
    std::vector<InputLine> lines;
    for (const std::string& text : wanted) {
        const Requirement tool = Requirement::parse_leniently(text);
        const Distribution* present = site.find(tool.name);
        if (resolution.find(tool.name) == nullptr &&
            (present == nullptr || !tool.specifiers.contains(present->version)))
            lines.emplace_back().text = text;
    }
    return lines;
}

void add_installer_option(InstallerLine& line, const std::string& option, const std::string& value = {}) {
    if (value.empty() && line.has_typed(option)) return;
    line.pieces.push_back({option, value, {"--" + option + (value.empty() ? "" : "=" + value)}});
}

/// Empty unless the install is editable.
std::string edited_project(const Distribution& distribution) {
    const Value origin = direct_origin(distribution);
    return origin["dir_info"]["editable"].is_true() ? file_url_path(origin["url"].text()) : "";
}

/// A project that only a build could describe was named after its folder, so it is known by that.
const Distribution* find_built(const SourcePackage& package, const SitePackages& site) {
    if (!package.version.empty() || url_scheme(package.url) != "file") return site.find(package.name);
    for (const Distribution& distribution : site.distributions) {
        const std::string url = direct_origin(distribution)["url"].text();
        if (url_scheme(url) == "file" && real_path(file_url_path(url)) == real_path(file_url_path(package.url)))
            return &distribution;
    }
    return site.find(package.name);
}

void inspect_source_build(Distribution distribution, const Target& target, Notices& notices) {
    ClaimedFiles files = files_that_matter(distribution);
    const auto is_library = [](const auto& file) { return is_library_name(file.first); };
    // setuptools leaves an editable install's libraries in the project, where no other check looks.
    const std::string project = std::ranges::any_of(files, is_library) ? "" : edited_project(distribution);
    if (!project.empty()) {
        distribution.folder = project;
        for (const std::string& file : files_of_project(project)) {
            if (is_library_name(file) && !file.starts_with("build/")) files[file];
        }
    }
    InstalledPicks picks(target);
    picks.add(distribution, files);
    const Pick& pick = picks.all().front();
    const std::string subject = title(pick.name, pick.version.text());
    if (!pick.build || !pick.build->kernels.known() || pick.build->basis.kernels != Basis::contents) {
        if (!picks.gpu_libraries(pick).empty()) return;
        return notices.warn(codes::gpu_unused, subject +
                                                   " has GPU source, but no compiled GPU code was found among "
                                                   "its files, so it may leave the GPU unused");
    }
    const Kernels& kernels = pick.build->kernels;
    notices.note(codes::built,
                 fmt::format("{} was built with {}{}", subject,
                             kernels.native.empty() ? "no machine code" : "kernels for " + in_words(kernels.native),
                             kernels.ptx.empty() ? "" : ", and PTX for " + in_words(kernels.ptx)));
    const Verdict verdict = target.judge(*pick.build);
    // The check of the whole install speaks of an installed file that does not run.
    if (verdict.tier == Tier::jit || (verdict.tier == Tier::bad && !project.empty()))
        notices.warn(verdict.code, subject + " " + verdict.reason);
}

}  // namespace

bool fills_own_environment(const InstallerLine& line) {
    return line.installs() && !line.has_any_option({"target", "prefix", "root", "dry-run", "check"});
}

std::vector<InstallerRun> runs_before_builds(const SourceBuilds& builds, const Resolution& resolution,
                                             const InstallerLine& line, const Plan& plan, const Input& user_files,
                                             const SitePackages& site) {
    std::vector<InstallerRun> runs;
    if (!builds.any_is_specific() || !fills_own_environment(line)) return runs;
    if (const auto first = first_requirements(builds, resolution, user_files); !first.empty())
        add_installer_option(runs.emplace_back(run_for(first, line, plan, user_files)).line, "no-deps");

    // Who checks hashes wants nothing in the environment that has none.
    const bool checks_hashes = line.has_option("require-hashes") || has_hashes(user_files.lines);
    const auto tools = lacking_tools(builds, resolution, line, site);
    if (!tools.empty() && !checks_hashes) {
        InstallerRun& run = runs.emplace_back(run_for(tools, line, plan, user_files));
        run.line.remove_options({"force-reinstall", "ignore-installed", "upgrade", "no-binary"});
        run.is_optional = true;
    }
    return runs;
}

InstallerRun run_to_replace(const ResolvedPackage& package, const InstallerLine& line, const Plan& plan,
                            const Input& user_files) {
    InstallerRun run = run_for({line_for(package, user_files)}, line, plan, user_files);
    add_installer_option(run.line, "no-deps");
    add_installer_option(run.line, "force-reinstall");
    return run;
}

InstallerRun run_with_builds(const SourceBuilds& builds, InstallerLine line, Plan plan) {
    InstallerRun run{std::move(line), std::move(plan), builds.variables};
    const bool is_pip = run.line.installer == Installer::pip;
    // Both installers keep a built wheel by its source alone, whatever the GPU and the framework were.
    if (builds.any_is_specific() || builds.doubts_cache)
        add_installer_option(run.line, is_pip ? "no-cache-dir" : "no-cache");
    if (run.line.has_option("no-build-isolation")) return run;
    if (!lifts_isolation_for_all(builds, run.line)) {
        for (const std::string& name : builds.against_framework)
            add_installer_option(run.line, "no-build-isolation-package", name);
        return run;
    }
    add_installer_option(run.line, "no-build-isolation");
    // pip takes no build constraints then, from whatever place.
    run.plan.build_guard.reset();
    run.line.remove_options({"build-constraint"});
    if (!is_pip) return run;
    run.variables.emplace_back("PIP_BUILD_CONSTRAINT", "");
    // For -e an older pip runs `setup.py develop`, in which setuptools 80 starts an isolated build of its own.
    if (run.line.has_option("editable") && !run.line.has_option("no-use-pep517"))
        add_installer_option(run.line, "use-pep517");
    return run;
}

std::optional<FrameworkBuild> installed_framework_build(const SitePackages& site, const std::string& name,
                                                        const Target& target) {
    const Distribution* distribution = site.find(name);
    if (distribution == nullptr) return std::nullopt;
    InstalledPicks picks(target);
    picks.add(*distribution, {});
    const Pick& pick = picks.all().front();
    if (pick.stack() == nullptr) return std::nullopt;
    FrameworkBuild build{
        name, "the installed " + pick.title(), *pick.build->stack, {}, pick.version, distribution->folder};
    const std::string packages = fmt::format("{}/{}/share/cmake", distribution->folder, name);
    for (const std::string& package : list_directory(packages)) {
        if (lower(package) == name) build.cmake_folder = fmt::format("{}/{}", packages, package);
    }
    return build;
}

SourceBuilds settle_install_builds(IndexClient& client, const Target& target, const InstallerLine& line,
                                   const SitePackages& site, Inquiry& inquiry, InstallChoice& choice) {
    if (line.job == "download") return {};
    InstallChoice other;
    const BuildTerms terms{
        .builds_here = true,
        .may_refuse = true,
        .installed = [&](const std::string& name) { return installed_framework_build(site, name, target); },
        .takes_only_installed = !fills_own_environment(line),
        .solve =
            [&](const Request& request) {
                other = choose_install(line, site, target, request, *inquiry.seen);
                return other.resolution;
            },
    };
    SourceBuilds builds = settle_source_builds(client, target, inquiry.request, choice.resolution, terms);
    if (!inquiry.request.compilers.empty()) choice.followers = other.followers;
    return builds;
}

Notices inspect_source_builds(const SourceBuilds& builds, const SitePackages& site, const Target& target) {
    Notices notices;
    for (const SourcePackage& package : builds.packages) {
        const Distribution* distribution = has(builds.for_gpu, package.name) ? find_built(package, site) : nullptr;
        if (distribution != nullptr) inspect_source_build(*distribution, target, notices);
    }
    return notices;
}

}  // namespace wg
