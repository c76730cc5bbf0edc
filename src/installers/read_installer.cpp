#include "installers/read_installer.hpp"

#include "base/url.hpp"
#include "installers/installer_settings.hpp"
#include "installers/pdm/config.hpp"
#include "installers/pip/config.hpp"
#include "installers/project_channels.hpp"
#include "installers/uv/config.hpp"
#include "packaging/filename.hpp"
#include "probe/python_layout.hpp"

namespace wg {
namespace {

/// None where the project's GPU packages differ by Python.
std::optional<Version> oldest_python_of(const Manifest& manifest, const PackageFacts& facts) {
    std::vector<InputLine> lines = manifest.dependencies;
    append(lines, manifest.installer.constraints);
    for (const PartDependencies& part : manifest.parts) append(lines, part.lines);
    const bool forks = std::ranges::any_of(lines, [&](const InputLine& line) {
        const Requirement& requirement = line.requirement;
        return facts.rule(requirement.name).has_builds() && requirement.marker &&
               contains(requirement.marker->text(), "python");
    });
    if (forks) return std::nullopt;
    std::optional<Version> oldest;
    const SpecifierSet pythons = SpecifierSet::parse_leniently(manifest.requires_python).value_or(SpecifierSet());
    for (const Specifier& clause : pythons.clauses()) {
        if (is_one_of(clause.op(), {">=", "~="}) && oldest < clause.version()) oldest = clause.version();
    }
    return oldest;
}

/// Whether uv is told to install variant wheels, which it then matches to the GPU by itself.
bool takes_variants(const InstallerLine& line, const Variables& variables) {
    const std::string features = join(line.values("preview-features"), ",") + variables["UV_PREVIEW_FEATURES"];
    return contains(features, "wheel-variants") || line.has_option("preview");
}

}  // namespace

InstallerModel read_installer(const InstallerLine& line, const Variables& variables, const std::string& python) {
    if (line.installer == Installer::uv) return uv_model(line, variables);
    return pip_model(line, [python, &variables]() -> std::optional<Version> {
        if (python.empty()) return std::nullopt;
        const SitePackages site = read_environment(python, variables, StartPython::if_in_doubt);
        return site.find("pip") == nullptr ? std::nullopt : std::optional(site.find("pip")->version);
    });
}

InstallerModel read_installer(TargetFinder& finder, const Target& target) {
    InstallerLine line{.job = "install"};
    add_installer_settings(line, finder.setup.variables, finder.python_prefix());
    const bool is_abstract = Python::parse(finder.setup.settings.text("python")).has_value();
    InstallerModel model = read_installer(line, finder.setup.variables, is_abstract ? "" : finder.python_path());
    // pip 26.3 needs Python 3.10.
    if (target.python().version < Dotted(3, 10)) model.ranks_native_first = {};
    return model;
}

InstallerModel read_installer(const Manifest& manifest, const Variables& variables, InstallerLine line) {
    InstallerModel model = manifest.installer;
    if (manifest.tool == Tool::uv) {
        line.installer = Installer::uv;
        line.is_for_project = true;
        add_uv_settings(line, variables, manifest.root, manifest.uv_table);
        model = uv_model(line, variables, std::move(model));
        for (const SettingsFile& file : line.files) model.files.push_back(file.path);
    } else if (manifest.tool == Tool::poetry) {
        for (NamedIndex& index : model.rules.indexes)
            index.url = with_login_from("POETRY_HTTP_BASIC_", index.name, index.url, variables);
    } else if (manifest.tool == Tool::pdm) {
        add_users_pdm_settings(model, variables);
    }
    return model;
}

InstallInput read_install_input(IndexClient& client, TargetFinder& finder, InstallerLine& line, const Target& target,
                                const std::string& python) {
    const bool is_uv = line.installer == Installer::uv;
    Strings paths = requirement_files(client.setup);
    line.opaque |= std::erase_if(paths, [&](const std::string& path) {
                       return is_uv && !can_read_for_uv(path, client.files);
                   }) > 0;
    Strings operands = line.values({});
    if (is_uv && takes_variants(line, client.setup.variables)) {
        const auto is_variant = [](const std::string& operand) {
            return Filename::parse_variant(url_filename(operand)).has_value();
        };
        line.opaque |= std::erase_if(operands, is_variant) > 0;
    }
    InstallInput all{read_input(client, finder, operands, paths), read_installer(line, client.setup.variables, python)};
    for (const std::string& text : line.values("editable"))
        all.input.lines.push_back(parse_editable(text, client.files));
    if (is_uv) read_as_uv(client, line, target, all);
    return all;
}

Manifest load_project(const std::string& path, InputFiles& files, const Variables& variables, std::optional<Tool> tool,
                      const InstallerLine& line) {
    Manifest manifest = load_manifest(path, files, tool);
    manifest.installer = read_installer(manifest, variables, line);
    return manifest;
}

ProjectInstall project_install(IndexClient& client, const Manifest& manifest, const PartList& selected,
                               const Target& target) {
    ProjectInstall install{.installer = manifest.installer};
    IndexRules& rules = install.installer.rules;
    install.demand = whole_demand(manifest, selected, target.markers(), client.files, rules);
    rules.pinned = install.demand.pinned;
    mark_channels(client, rules);
    if (manifest.tool == Tool::poetry || manifest.tool == Tool::pdm)
        install.installer.oldest_python = oldest_python_of(manifest, target.facts().packages);
    return install;
}

Input project_input(IndexClient& client, TargetFinder& finder, const Manifest& manifest) {
    Input input = read_input(client, finder, {}, {});
    if (manifest.tool == Tool::none) return input;
    // Of pip's own configuration, only the mirror of the default index says anything about another tool.
    const auto is_pips = [](const auto& entry) { return entry.origin == Origin::pip_configuration; };
    std::erase_if(input.options.extra_indexes, is_pips);
    std::erase_if(input.options.find_links, is_pips);
    if (std::ranges::all_of(client.setup.settings.all({"constraint"}), is_pips)) input.lines.clear();
    manifest.installer.add_formats_to(input.options);
    return input;
}

}  // namespace wg
