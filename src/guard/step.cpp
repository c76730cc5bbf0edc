#include "guard/step.hpp"

#include "base/quoting.hpp"
#include "base/url.hpp"
#include "report/install_plan.hpp"

namespace wg {
namespace {

void plan_rewrites(const InstallCase& install, Plan& plan) {
    const std::vector<Rewrite>& rewrites = install.resolution.rewrites;
    bool changes_a_file = install.line.reads_pipe();
    for (const InputLine& line : install.request.lines) {
        const Requirement& requirement = line.requirement;
        const auto rewrite = std::ranges::find(rewrites, mask_logins(requirement.text()), &Rewrite::from);
        if (rewrite == rewrites.end()) continue;
        plan.rewrites[line.text] = requirement.marker ? rewrite->to + " ; " + requirement.marker->text() : rewrite->to;
        changes_a_file |= !line.place.empty();
    }
    if (changes_a_file) plan.copied_files = install.user_files();
    const auto is_rewritten = [&](const InputLine& line) { return plan.rewrites.contains(line.text); };
    if (std::ranges::any_of(install.overrides, is_rewritten)) plan.copied_overrides = install.overrides;
}

/// Someone else's framework, which this install leaves alone.
bool stays_foreign(const InstallCase& install, const InstalledFramework& framework) {
    return framework.is_foreign && install.resolution.find(framework.name) == nullptr;
}

/// Under a cutoff date pip stops at a remote link on a page of ours, as no HTML tells it a time.
bool rejects_links(const InstallerLine& line) {
    return line.has_option("uploaded-prior-to");
}

/// What cannot be looked into may need another version, so then only what the user fixed, or has, stays pinned.
/// So does a library whose newer releases would not run.
Strings pinned_packages(const InstallCase& install) {
    Strings pinned;
    for (const ResolvedPackage& package : install.resolution.packages) {
        const auto fixes_it = [&](const InputLine& line) {
            return line.requirement.name == package.name &&
                   (line.requirement.specifiers.pin() != nullptr || !line.requirement.url.empty());
        };
        if (!install.line.opaque || rejects_links(install.line) || package.is_held ||
            package.source == SourceKind::installed || std::ranges::any_of(install.request.lines, fixes_it))
            pinned.push_back(package.name);
    }
    for (const InstalledFramework& framework : install.frameworks) {
        if (stays_foreign(install, framework)) pinned.push_back(framework.name);
    }
    return pinned;
}

bool builds_in_isolation(const InstallCase& install) {
    const auto is_source = [](const ResolvedPackage& package) { return !package.link.is_wheel(); };
    return !install.line.has_option("no-build-isolation") &&
           (install.line.opaque || std::ranges::any_of(install.resolution.packages, is_source));
}

/// A build gets the framework that the environment will have. An installed one must be fetched again for that.
void pin_framework(const InstallCase& install, const InstalledFramework& framework, const Strings& pinned,
                   Guard& build_guard) {
    const ResolvedPackage* chosen = install.resolution.find(framework.name);
    std::string version = framework.version ? framework.version->text() : "";
    if (chosen != nullptr) version = chosen->version;
    if (version.empty() || stays_foreign(install, framework) || (chosen != nullptr && !has(pinned, framework.name)))
        return;
    build_guard.constraints.push_back(framework.name + "==" + Version::parse(version).without_local().text());
}

bool bars_framework(const InstallCase& install, const InstalledFramework& framework, const Guard& build_guard) {
    const ResolvedPackage* chosen = install.resolution.find(framework.name);
    if (chosen == nullptr) return stays_foreign(install, framework);
    const auto is_its_file = [&](const Link& link) {
        return link.filename.starts_with(chosen->name + "-" + chosen->version + "-");
    };
    return chosen->source == SourceKind::direct ||
           (chosen->source == SourceKind::installed && std::ranges::none_of(build_guard.links, is_its_file));
}

Guard links_to_wheels(const Resolution& resolution) {
    Guard guard;
    for (const ResolvedPackage& package : resolution.packages) {
        if (package.source == SourceKind::general && package.link.is_wheel()) guard.links.push_back(package.link);
    }
    return guard;
}

/// Where no build is chosen yet, the links stay, so that the installer stops rather than take a wrong build.
void replace_links_by_urls(const Resolution& resolution, Guard& guard) {
    if (std::ranges::all_of(resolution.packages, &std::string::empty, &ResolvedPackage::build)) return;
    std::erase_if(guard.links, [](const Link& link) { return !link.url.starts_with("file:"); });
    for (ResolvedPackage package : resolution.packages) {
        const auto pin = std::ranges::find(guard.constraints, package.requirement());
        if (pin == guard.constraints.end() || package.source == SourceKind::general ||
            package.source == SourceKind::installed)
            continue;
        package.pin = Pin::url;
        *pin = package.requirement();
    }
}

void plan_guards(const InstallCase& install, Plan& plan) {
    const bool builds = builds_in_isolation(install);
    const bool hashed = install.line.has_option("require-hashes") || has_hashes(install.request.lines);
    const Strings pinned = pinned_packages(install);
    Request request = install.request;
    for (const InstalledFramework& framework : install.frameworks) {
        if (framework.version) request.preferences[framework.name] = *framework.version;
    }

    Guard guard = install.line.opaque ? install.whole_guard(request, pinned) : install.resolution_guard;
    const Strings names = texts_of(install.resolution.packages, &ResolvedPackage::name);
    const Strings denials = denial_constraints(request.denials, names);
    append(guard.constraints, denials);
    // Hashes fix every file, and uv takes no other constraint beside them.
    if (hashed) guard.constraints.clear();
    append(guard.links, install.downloads);
    if (rejects_links(install.line)) replace_links_by_urls(install.resolution, guard);
    // Under this option uv looks for GPU packages on an index of its own choosing.
    if (install.line.has_option("torch-backend") && !guard.constraints.empty())
        guard.add(links_to_wheels(install.resolution));
    if (guard.constraints.empty() && guard.links.empty() && install.presets.options.empty() && !builds) return;
    plan.guard = std::move(guard);
    if (!builds || hashed) return;

    Guard& build_guard = plan.build_guard.emplace(install.whole_guard(request, {}));
    append(build_guard.constraints, denials);
    for (const InstalledFramework& framework : install.frameworks) {
        pin_framework(install, framework, pinned, build_guard);
        plan.build_guard_bars_install |= bars_framework(install, framework, build_guard);
    }
}

/// Unlike `option_line`, this keeps a login: the file is private, and gone after the install.
std::string private_option(const std::string& flag, const std::string& value) {
    return fmt::format("{} {}\n", flag, url_scheme(value).empty() ? shell_quote(value) : encode_unsafe(value));
}

std::string private_options(IndexOptions options) {
    std::string text = options.index ? private_option("--index-url", options.index->url) : "";
    for (const Location& index : options.extra_indexes) text += private_option("--extra-index-url", index.url);
    for (const Location& page : options.find_links) text += private_option("--find-links", page.url);
    options.index.reset();
    options.extra_indexes.clear();
    options.find_links.clear();
    for (const InstallerOption& option : source_options({}, options)) text += option_line(option);
    if (options.prereleases) text += "--pre\n";
    if (options.prefer_binary) text += "--prefer-binary\n";
    return text;
}

/// A step in the making, in the words and file formats that pip and uv share.
class StepDraft {
public:
    /// Starts with the plan's rewrites made.
    StepDraft(const Plan& plan, InstallerLine line, const Variables& variables, std::string folder)
        : step{.variables = variables}, plan_(plan), line_(std::move(line)), folder_(std::move(folder)) {
        for (InstallerLine::Piece& piece : line_.pieces) {
            if (piece.option.empty()) piece.words = {plan.rewritten(piece.value)};
        }
        for (const std::string& name : plan.extra_requirements) line_.pieces.push_back({{}, name, {name}});
        if (plan.copied_files) replace_files(*plan.copied_files);
        if (!plan.copied_overrides.empty()) replace_overrides();
    }

    void add_option(const std::string& option, const std::string& value) {
        line_.pieces.push_back({option, value, {"--" + option, value}});
    }
    /// One of uv's options hides the `variable` of the same meaning, so that is carried along.
    void add_uv_file(const std::string& option, const std::string& variable, const std::string& file) {
        if (!line_.has_typed(option)) {
            for (const std::string_view hidden : wg::words(variable)) add_option(option, std::string(hidden));
        }
        add_option(option, file);
    }

    /// Returns its path. The files of a dry run stay, so they get no login.
    std::string add_file(const std::string& name, std::string text) {
        step.files[name] = line_.dry_run ? mask_logins(text) : std::move(text);
        return folder_ + "/" + name;
    }

    /// Each returns the path of a constraints file.
    std::string add_guard_file() { return add_guard_files(*plan_.guard, "constraints", preset_lines()); }
    std::string add_build_guard_file() { return add_guard_files(*plan_.build_guard, "build-constraints", {}); }

    [[nodiscard]] Strings words() const { return line_.words(); }

    Step step;

private:
    std::string add_guard_files(const Guard& guard, const std::string& name, const std::string& more) {
        const std::string page = add_file(name + ".html", links_page(guard));
        return add_file(name + ".txt", constraints_text(guard, plan_.header, file_url(page)) + more);
    }

    /// A dry run's command can still be used where the source needs no login.
    [[nodiscard]] std::string preset_lines() const {
        std::string text;
        for (const auto& [flag, value] : plan_.presets.options)
            text += private_option(flag, line_.dry_run ? without_login(value) : value);
        return text;
    }

    void replace_overrides() {
        line_.remove_options({"overrides"});
        std::string text;
        for (const InputLine& line : plan_.copied_overrides) text += plan_.rewritten(line.text) + "\n";
        add_option("overrides", add_file("overrides.txt", text));
    }

    [[nodiscard]] bool is_configured(std::string_view option) const {
        return std::ranges::any_of(line_.pieces, [&](const InstallerLine::Piece& piece) {
            return piece.option == option && !piece.place.empty();
        });
    }

    void replace_files(const Input& input) {
        // pip adds its configured files to those of its line. A variable hides them.
        const bool hides_constraints = line_.installer == Installer::pip && is_configured("constraint");
        if (is_configured("requirement")) step.variables.set("PIP_REQUIREMENT", "/dev/null");
        line_.remove_options({"constraint", "requirement"});
        std::string requirements = private_options(input.options);
        std::string constraints;
        for (const InputLine& line : input.lines) {
            std::string text = line.editable ? "-e " + shell_quote(line.text) : plan_.rewritten(line.text);
            for (const std::string& hash : line.hashes) text += " --hash=" + hash;
            for (const std::string& setting : line.build_settings) text += " --config-settings " + shell_quote(setting);
            (line.is_constraint ? constraints : requirements) += text + "\n";
        }
        const std::string copy = add_file("requirements.txt", requirements);
        line_.pieces.push_back(
            {"requirement", copy, line_.job == "sync" ? Strings{copy} : Strings{"--requirement", copy}});
        if (constraints.empty()) return;
        const std::string limits = add_file("user-constraints.txt", constraints);
        if (!hides_constraints) return add_option("constraint", limits);
        step.variables.set("PIP_CONSTRAINT", file_url(limits));
    }

    const Plan& plan_;
    InstallerLine line_;
    std::string folder_;
};

/// A variable of pip's with one more file. Setting it hides the `configured` files, so those are carried along.
std::string pip_file_list(const std::string& variable, const Strings& configured, const std::string& file) {
    Strings files = to_strings(words(variable));
    if (files.empty()) files = configured;
    files.push_back(file_url(file));
    return join(files, " ");
}

/// PEP 600 lets this module narrow the tags that pip takes.
std::string manylinux_module(const Dotted& glibc) {
    return fmt::format("def manylinux_compatible(major, minor, arch):\n    return (major, minor) <= ({}, {})\n",
                       glibc[0], glibc[1]);
}

/// The nearest that uv has a name for.
std::string uv_platform(const Platform& platform) {
    const int minor = (*platform.glibc)[1];
    const int known = minor < 28 ? 17 : 28;
    return fmt::format("{}-manylinux_2_{}", platform.machine, minor < 31 ? known : std::min(minor, 40));
}

void tell_pip(const Plan& plan, const std::string& folder, const PipTraits& pip, StepDraft& draft) {
    Variables& variables = draft.step.variables;
    if (!plan.presets.index.empty()) variables.set("PIP_INDEX_URL", plan.presets.index);
    if (plan.older_platform) {
        draft.add_file("_manylinux.py", manylinux_module(*plan.older_platform->glibc));
        variables.set("PYTHONPATH", variables["PYTHONPATH"].empty() ? folder : folder + ":" + variables["PYTHONPATH"]);
    }
    if (!plan.guard) return;
    const std::string file = draft.add_guard_file();
    draft.add_option("constraint", file);
    if (!plan.build_guard) return;
    const std::string build_file = draft.add_build_guard_file();
    if (pip.version && *pip.version >= Version::parse("25.3")) return draft.add_option("build-constraint", build_file);
    // An older pip hands this variable down to its builds, and knows no other way. It binds the install too.
    variables.set("PIP_CONSTRAINT", pip_file_list(variables["PIP_CONSTRAINT"], pip.constraints,
                                                  plan.build_guard_bars_install ? file : build_file));
    variables.set("PIP_BUILD_CONSTRAINT", pip_file_list(variables["PIP_BUILD_CONSTRAINT"], {}, build_file));
}

void tell_uv(const Plan& plan, const std::string& folder, StepDraft& draft) {
    Variables& variables = draft.step.variables;
    if (!plan.presets.index.empty()) variables.set("UV_DEFAULT_INDEX", plan.presets.index);
    if (plan.older_platform) draft.add_option("python-platform", uv_platform(*plan.older_platform));
    // The guard has taken its place.
    if (plan.guard && !variables["UV_TORCH_BACKEND"].empty()) variables.unset("UV_TORCH_BACKEND");
    if (plan.guard) draft.add_uv_file("constraint", variables["UV_CONSTRAINT"], draft.add_guard_file());
    if (!plan.build_guard) return;
    draft.add_uv_file("build-constraint", variables["UV_BUILD_CONSTRAINT"], draft.add_build_guard_file());
    if (!plan.build_guard->links.empty()) draft.add_option("find-links", folder + "/build-constraints.html");
}

}  // namespace

std::string Plan::rewritten(const std::string& text) const {
    const auto found = rewrites.find(text);
    return found == rewrites.end() ? text : found->second;
}

Plan make_plan(const InstallCase& install) {
    Plan plan;
    plan.presets = install.presets;
    plan_rewrites(install, plan);
    plan_guards(install, plan);
    return plan;
}

Step make_step(const Plan& plan, const InstallerLine& line, const Variables& variables, const std::string& folder,
               const PipTraits& pip) {
    StepDraft draft(plan, line, variables, folder);
    line.installer == Installer::pip ? tell_pip(plan, folder, pip, draft) : tell_uv(plan, folder, draft);
    draft.step.words = draft.words();
    return std::move(draft.step);
}

}  // namespace wg
