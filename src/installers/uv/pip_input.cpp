#include "installers/uv/pip_input.hpp"

#include "base/url.hpp"
#include "installers/project_channels.hpp"
#include "installers/project_files.hpp"
#include "installers/uv/config.hpp"
#include "packaging/name.hpp"
#include "packaging/requirements_file.hpp"

namespace wg {
namespace {

/// A file's `--index-url` neither overrules uv's own settings nor makes it forget an index.
void order_uv_indexes(IndexClient& client, IndexOptions& options, IndexRules& rules) {
    for (const NamedIndex& index : rules.indexes) client.admit(index);
    const auto main = std::ranges::find(rules.indexes, NamedIndex::Use::last, &NamedIndex::use);
    if (main != rules.indexes.end() && !main->is_flat && !same_index(main->address(), options.index->url)) {
        const bool is_kept =
            options.index->origin == Origin::settings ||
            (options.index->origin == Origin::request && channel_behind(client, {.url = options.index->url}));
        if (is_kept) *main = {.url = options.index->url, .use = NamedIndex::Use::last};
        options.index->url = main->address();
    }
    const auto add = [&](const std::string& url, NamedIndex::Use use) {
        const auto is_it = [&](const NamedIndex& index) {
            return index.serves_unnamed() && same_index(index.address(), url);
        };
        if (std::ranges::none_of(rules.indexes, is_it))
            client.admit(rules.indexes.emplace_back(NamedIndex{.url = url, .use = use}));
    };
    if (std::exchange(rules.has_default, false)) add(options.index->url, NamedIndex::Use::last);
    for (const Location& extra : options.extra_indexes) add(extra.url, NamedIndex::Use::ordinary);
    for (const Location& page : options.find_links) client.admit({.url = page.url});
    // Then only the input's find-links pages are left.
    if (options.no_index) rules = {};
}

Strings local_projects(const InstallerLine& line, const Input& input) {
    Strings paths = line.values("requirement");
    std::erase_if(paths, [](const std::string& path) { return !path.ends_with("pyproject.toml"); });
    for (const std::string& group : line.values("group"))
        add_once(paths, contains(group, ":") ? std::string(before_last(group, ':')) : "pyproject.toml");
    for (const InputLine& own : input.lines) {
        if (url_scheme(own.requirement.url) == "file")
            add_once(paths, file_url_path(without_fragment(own.requirement.url)) + "/pyproject.toml");
    }
    std::erase_if(paths, [](const std::string& path) { return !exists(path); });
    return paths;
}

PartList selected_parts(const InstallerLine& line, const Manifest& manifest, const Input& input) {
    Strings extras = line.values("extra");
    for (const InputLine& own : input.lines) {
        if (own.requirement.url == file_url(manifest.folder)) append(extras, own.requirement.extras);
    }
    PartList parts;
    for (const std::string& extra : extras) parts.push_back({Part::Kind::extra, normalize_name(extra)});
    for (const std::string& group : line.values("group"))
        parts.push_back({Part::Kind::group, normalize_name(after_last(group, ':'))});
    for (const Part& part : manifest.offer.parts) {
        if (part.kind == Part::Kind::extra && line.has_option("all-extras")) parts.push_back(part);
    }
    return parts;
}

/// `uv pip` follows the `[tool.uv.sources]` of a project that it installs.
void add_project_sources(IndexClient& client, const InstallerLine& line, const Target& target, const std::string& path,
                         InstallInput& all) {
    // A project without sources is the installer's to read, and to find fault with.
    const std::string text = client.files.read(path);
    if (!contains(text, "tool.uv") || !contains(text, "sources")) return;
    Manifest manifest = load_manifest(path, client.files, Tool::uv);
    manifest.installer.without_sources = all.installer.without_sources;
    const Demand demand = demand_of(manifest, selected_parts(line, manifest, all.input), target.markers());
    const IndexRules own = uv_index_rules(line, client.setup.variables, manifest.installer.rules.indexes);
    for (InputLine wanted : demand.lines) {
        const std::string& name = wanted.requirement.name;
        const auto pin = demand.pinned.find(name);
        const NamedIndex* index = pin == demand.pinned.end() ? nullptr : own.find(pin->second);
        if (wanted.is_constraint || (index == nullptr && wanted.requirement.url.empty())) continue;
        if (index != nullptr) {
            NamedIndex& added = all.installer.rules.indexes.emplace_back(*index);
            added.name = path + ":" + index->name;
            added.use = NamedIndex::Use::when_named;
            // uv takes the package from there or not at all, so even a channel is not replaceable.
            if (const auto channel = channel_behind(client, added)) added.channel = channel->stack;
            all.installer.rules.pinned.try_emplace(name, added.name);
        }
        wanted.is_constraint = true;
        wanted.requirement.extras.clear();
        all.fixed_lines.push_back(wanted);
        all.input.lines.push_back(std::move(wanted));
    }
}

void add_uv_limits(IndexClient& client, const SettingsFile& file, InstallerModel& model) try {
    Manifest holder{.path = file.path, .folder = absolute_path(file.path + "/.."), .installer = model};
    for (const Value* table : {&file.settings["pip"], &file.settings}) read_uv_limits(*table, {holder, client.files});
    model = std::move(holder.installer);
} catch (const Error&) {
    // uv passes over a pyproject.toml whose settings it cannot read.
    if (!file.path.ends_with("pyproject.toml")) throw;
}

std::vector<InputLine> lines_of_option(IndexClient& client, const InstallerLine& line, std::string_view option) {
    Input input;
    for (const std::string& file : line.values(option))
        read_requirements_file(file, false, client.setup.variables, client.files, input);
    return std::move(input.lines);
}

/// An override's versions move to a constraint, since only the user's own lines can ask for a build or be
/// rewritten.
void apply_overrides(Overrides& overrides, std::vector<InputLine>& all) {
    for (InputLine& wanted : overrides.lines) {
        InputLine& constraint = all.emplace_back(wanted);
        constraint.is_constraint = true;
        constraint.requirement.extras.clear();
        wanted.requirement.specifiers = {};
        wanted.requirement.url.clear();
    }
    for (InputLine& own : std::exchange(all, {})) {
        if (own.is_constraint) {
            all.push_back(own);
            continue;
        }
        for (Requirement& other : overrides.apply(own.requirement)) {
            own.requirement = std::move(other);
            all.push_back(own);
        }
    }
}

}  // namespace

bool can_read_for_uv(const std::string& file, InputFiles& files) {
    if (file.ends_with(".py") || file.ends_with("setup.cfg")) return false;
    if (!file.ends_with("pyproject.toml") || !exists(file)) return true;
    const Manifest manifest = load_manifest(file, files, Tool::uv);
    return manifest.is_readable && !manifest.name.empty();
}

void read_as_uv(IndexClient& client, const InstallerLine& line, const Target& target, InstallInput& all) {
    InstallerModel& model = all.installer;
    order_uv_indexes(client, all.input.options, model.rules);
    for (const std::string& path : local_projects(line, all.input))
        add_project_sources(client, line, target, path, all);
    // `uv pip sync` takes its files as they are.
    for (const SettingsFile& file : line.files) {
        if (line.job != "sync") add_uv_limits(client, file, model);
    }
    for (InputLine& constraint : model.constraints) constraint.is_constraint = true;
    append(all.input.lines, model.constraints);
    append(all.fixed_lines, model.constraints);
    append(all.fixed_lines, model.overrides.lines);
    all.override_files = lines_of_option(client, line, "overrides");
    append(model.overrides.lines, all.override_files);
    for (const InputLine& one : lines_of_option(client, line, "excludes"))
        model.overrides.excluded.push_back(one.requirement.name);
    apply_overrides(model.overrides, all.input.lines);
}

}  // namespace wg
