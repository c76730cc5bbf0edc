#include "installers/project_files.hpp"

#include <set>

#include "base/encoding.hpp"
#include "installers/pdm/config.hpp"
#include "installers/project_input.hpp"
#include "installers/uv/config.hpp"
#include "os/files.hpp"
#include "packaging/filename.hpp"

namespace wg {
namespace {

class DemandMaker {
public:
    DemandMaker(const Manifest& manifest, MarkerEnvironment environment)
        : manifest_(manifest), environment_(std::move(environment)) {}

    Demand make(const PartList& selected) {
        for (const Part& part : selected) select(part);
        if (!manifest_.omits_dependencies) select_extras_in(manifest_.dependencies);
        Strings& extras = environment_.sets["extra"];
        for (const Part& part : selected_) {
            if (part.kind == Part::Kind::extra) extras.push_back(part.name);
        }
        for (const InputLine& line : manifest_.dependencies) add(line, {}, manifest_.omits_dependencies);
        for (const auto& [part, lines] : manifest_.parts) {
            if (!has(selected_, part)) continue;
            for (const InputLine& line : lines) add(line, part, false);
        }
        for (const auto& [part, lines] : manifest_.parts) {
            if (has(selected_, part) || !shares_lock(part)) continue;
            for (const InputLine& line : lines) add(line, part, true);
        }
        for (const InputLine& line : manifest_.installer.constraints) add_as_it_is(line, {}, true);
        for (const InputLine& line : manifest_.installer.overrides.lines) add_as_it_is(line, {}, true);
        return std::move(demand_);
    }

private:
    [[nodiscard]] bool holds(const std::optional<Marker>& marker, const std::string& place) const {
        return !marker || at_place(place, [&] { return marker->evaluate(environment_); });
    }

    [[nodiscard]] bool is_own(const InputLine& line) const {
        return !manifest_.name.empty() && line.requirement.name == manifest_.name;
    }

    void select(const Part& part) {
        const auto found = std::ranges::find(manifest_.parts, part, &PartDependencies::part);
        if (has(selected_, part) || found == manifest_.parts.end()) return;
        selected_.push_back(part);
        select_extras_in(found->lines);
    }

    /// As in `all = ["demo[gpu]"]`.
    void select_extras_in(const std::vector<InputLine>& lines) {
        for (const InputLine& line : lines) {
            if (!is_own(line) || !holds(line.requirement.marker, line.place)) continue;
            for (const std::string& extra : line.requirement.extras) select({Part::Kind::extra, extra});
        }
    }

    [[nodiscard]] bool shares_lock(const Part& part) const {
        if (!manifest_.shares_lock) return false;
        return std::ranges::none_of(manifest_.offer.conflicts, [&](const PartList& set) { return has(set, part); });
    }

    /// uv applies a source for an extra or a group only to that part's own requirements.
    [[nodiscard]] const PackageSource* source_of(const InputLine& line, const std::optional<Part>& part) const {
        const Strings& without = manifest_.installer.without_sources;
        const bool is_barred = has(without, ":all:") || has(without, line.requirement.name);
        const PackageSource* found = nullptr;
        for (const PackageSource& source : manifest_.sources) {
            if (source.package != line.requirement.name || (source.part && source.part != part) || is_barred) continue;
            if ((found == nullptr || source.part) && holds(source.marker, source.place)) found = &source;
        }
        return found;
    }

    void add(InputLine line, const std::optional<Part>& part, bool as_constraint) {
        if (!manifest_.installer.overrides.covers(line.requirement.name))
            return add_as_it_is(std::move(line), part, as_constraint);
        for (const Requirement& requirement : manifest_.installer.overrides.apply(line.requirement)) {
            line.requirement = requirement;
            line.text = requirement.text();
            add_as_it_is(line, part, as_constraint);
        }
    }

    void add_as_it_is(InputLine line, const std::optional<Part>& part, bool as_constraint) {
        Requirement& requirement = line.requirement;
        if (is_own(line) || (as_constraint && requirement.name.empty()) || !holds(requirement.marker, line.place))
            return;
        requirement.marker.reset();
        line.is_constraint = as_constraint;
        if (as_constraint) requirement.extras.clear();
        if (const PackageSource* source = source_of(line, part)) {
            if (source->in_workspace) {
                if (!as_constraint) demand_.members.push_back(std::move(line));
                return;
            }
            if (!source->index.empty()) demand_.pinned.try_emplace(requirement.name, source->index);
            if (!source->url.empty()) requirement = {requirement.name, requirement.extras, {}, source->url, {}};
        }
        demand_.lines.push_back(std::move(line));
    }

    const Manifest& manifest_;
    MarkerEnvironment environment_;
    PartList selected_;
    Demand demand_;
};

/// A member's own source for a package hides the root's, and so does its own index of a name. Settings, overrides
/// and constraints count only at the root.
void join_workspace(Manifest& member, const Manifest& root) {
    std::vector<NamedIndex> indexes = std::exchange(member.installer, root.installer).rules.indexes;
    for (NamedIndex& index : indexes) index.use = NamedIndex::Use::when_named;
    append(indexes, root.installer.rules.indexes);
    member.installer.rules.indexes = std::move(indexes);
    const std::vector<PackageSource> own = member.sources;
    for (const PackageSource& source : root.sources) {
        if (std::ranges::count(own, source.package, &PackageSource::package) == 0) member.sources.push_back(source);
    }
    member.uv_table = root.uv_table;
    member.environments = root.environments;
    member.root = root.folder;
    member.workspace = root.workspace;
}

/// Unasked, PDM installs whichever groups and extras its lock was made for.
void default_to_locked_groups(Manifest& manifest) {
    const std::optional<LockFile> lock = lock_of(manifest);
    if (!lock || lock->document["metadata"]["groups"].is_null()) return;
    const PartList locked = lock->offer().parts;
    manifest.offer.defaults = manifest.offer.parts;
    std::erase_if(manifest.offer.defaults, [&](const Part& part) { return !has(locked, part); });
}

/// Follows a project's dependencies on other projects in folders, whose own sources uv and Poetry obey.
class DemandGatherer {
public:
    DemandGatherer(const Manifest& top, const MarkerEnvironment& environment, InputFiles& files, IndexRules& rules)
        : top_(top), environment_(environment), files_(files), rules_(rules) {}

    void add(const Manifest& manifest, const PartList& selected) {
        Demand own = demand_of(manifest, selected, environment_);
        for (const auto& [package, name] : own.pinned) pin(manifest, package, name);
        for (const InputLine& line : own.members) own.lines.push_back(member_as_folder(line, manifest));
        for (InputLine& line : own.lines) {
            if (line.is_constraint || !follow(line.requirement)) demand_.lines.push_back(std::move(line));
        }
    }

    /// False if it is no project in a folder, or one that only a build could describe.
    bool follow(const Requirement& requirement) {
        const std::string path =
            url_scheme(requirement.url) == "file" ? file_url_path(requirement.url) + "/pyproject.toml" : "";
        if (top_.tool == Tool::none || !exists(path)) return false;
        Manifest other = load_manifest(short_path(path), files_);
        if (!other.is_readable) return false;
        if (!seen_.insert(path + " " + join(requirement.extras, ",")).second) return true;
        if (other.tool != top_.tool) other.sources.clear();
        other.installer.overrides = top_.installer.overrides;
        other.installer.without_sources = top_.installer.without_sources;
        if (other.tool == Tool::uv) other.installer.constraints.clear();
        if (other.root != top_.root) other.shares_lock = false;
        PartList extras;
        for (const std::string& extra : requirement.extras) extras.push_back({Part::Kind::extra, extra});
        // Others may need it too, and must not look for it on an index.
        if (!other.name.empty()) add_once(demand_.supplied, other.name);
        add(other, extras);
        return true;
    }

    Demand take() { return std::move(demand_); }

private:
    void pin(const Manifest& manifest, const std::string& package, const std::string& name) {
        const NamedIndex* index = (&manifest == &top_ ? rules_ : manifest.installer.rules).find(name);
        if (index == nullptr && manifest.tool == Tool::poetry && lower(name) == "pypi") return;
        if (index == nullptr) {
            const auto source = std::ranges::find(manifest.sources, name, &PackageSource::index);
            throw bad_input(fmt::format("the index {} is not declared", quote(name))).at(source->place);
        }
        const NamedIndex* known = rules_.find(name);
        if (known != nullptr && known->url == index->url) {
            demand_.pinned.try_emplace(package, name);
            return;
        }
        NamedIndex added = *index;
        added.name = manifest.path + ":" + name;
        added.use = NamedIndex::Use::when_named;
        demand_.pinned.try_emplace(package, added.name);
        rules_.indexes.push_back(std::move(added));
    }

    const Manifest& top_;
    const MarkerEnvironment& environment_;
    InputFiles& files_;
    IndexRules& rules_;
    std::set<std::string> seen_;
    Demand demand_;
};

}  // namespace

Demand demand_of(const Manifest& manifest, const PartList& selected, MarkerEnvironment environment) {
    return DemandMaker(manifest, std::move(environment)).make(selected);
}

std::string find_project(const std::string& folder) {
    std::string path = folder == "." ? "" : folder + "/";
    for (std::string absolute = absolute_path(folder);; absolute = before_last(absolute, '/')) {
        if (exists(absolute + "/pyproject.toml")) return path + "pyproject.toml";
        if (absolute.size() <= 1) return {};
        path += "../";
    }
}

std::string python_of_version_file(const std::string& folder, const std::string& root) {
    for (const std::string& place : {folder, root}) {
        if (const auto text = try_read_file(place + "/.python-version")) return std::string(trim(before(*text, "\n")));
    }
    return {};
}

bool is_script_file(const std::string& path) {
    const std::string name = lower(path);
    if (name.ends_with(".py")) return true;
    // A pipe has no size, and can be read only once.
    if (name.ends_with(".toml") || is_archive_name(path) || is_directory(path) || file_size(path) == 0) return false;
    return has_script_block(try_read_file(path).value_or(""));
}

Manifest load_manifest(const std::string& path, InputFiles& files, std::optional<Tool> tool) {
    const std::string bytes = files.read(path);
    const bool is_script = is_script_file(path);
    const Value document = at_place(
        path, [&] { return is_script ? script_metadata(decode_text(bytes)) : parse_toml(decode_text(bytes)); });
    Manifest manifest = read_manifest(document, path, files, is_script ? Tool::uv : tool);
    manifest.is_script = is_script;
    if (is_script || !url_scheme(path).empty()) return manifest;
    const bool may_be_member = (manifest.tool == Tool::uv || manifest.tool == Tool::none) && manifest.members.empty();
    const std::string root = may_be_member ? workspace_root(manifest.folder) : manifest.folder;
    if (manifest.tool == Tool::none && !tool && (root != manifest.folder || exists(root + "/uv.toml")))
        manifest = read_manifest(document, path, files, Tool::uv);
    if (root != manifest.folder) {
        join_workspace(manifest, load_manifest(short_path(root + "/pyproject.toml"), files, Tool::uv));
    } else if (manifest.tool == Tool::uv) {
        manifest.workspace = workspace_members(root, manifest.uv_table.settings["workspace"]);
        if (!manifest.name.empty()) manifest.workspace[manifest.name] = root;
    }
    if (manifest.tool == Tool::pdm) {
        add_pdm_file(manifest.installer.rules, short_path(manifest.folder + "/pdm.toml"));
        default_to_locked_groups(manifest);
    }
    return manifest;
}

Demand whole_demand(const Manifest& manifest, const PartList& selected, const MarkerEnvironment& environment,
                    InputFiles& files, IndexRules& rules) {
    DemandGatherer gatherer(manifest, environment, files, rules);
    gatherer.add(manifest, selected);
    // A root that is no project stands for all its members.
    for (const auto& [name, folder] : manifest.workspace) {
        if (manifest.name.empty()) gatherer.follow({.name = name, .url = file_url(folder)});
    }
    return gatherer.take();
}

InputLine member_as_folder(InputLine line, const Manifest& manifest) {
    const auto member = manifest.workspace.find(line.requirement.name);
    if (member == manifest.workspace.end())
        throw bad_input(quote(line.requirement.name) + " is no member of the workspace").at(line.place);
    line.requirement = {line.requirement.name, line.requirement.extras, {}, file_url(member->second), {}};
    return line;
}

void require_readable(const Manifest& manifest) {
    if (manifest.is_readable) return;
    const Notice* ignored = manifest.installer.notices.find(codes::table_ignored);
    throw bad_input(manifest.path + ": it has no static [project] dependencies" +
                        (ignored == nullptr ? "" : ". " + ignored->message),
                    "Pass a requirements file with the project's dependencies instead.");
}

LockFile load_lock(const std::string& path) {
    return {read_toml_file(path), absolute_path(path), path, {}};
}

std::string lock_path(const Manifest& manifest) {
    return manifest.is_script ? manifest.path + ".lock" : short_path(manifest.root + "/" + lock_name(manifest.tool));
}

bool poetry_solves_again(const Manifest& manifest) {
    return toml_if_any(short_path(manifest.folder + "/poetry.toml"))["installer"]["re-resolve"].is_true();
}

std::optional<LockFile> lock_of(const Manifest& manifest, const PartList& selected) {
    std::string path = lock_path(manifest);
    for (const Part& part : selected) {
        const std::string own = short_path(fmt::format("{}/pdm.{}.lock", manifest.folder, part.name));
        if (manifest.tool == Tool::pdm && exists(own)) path = own;
    }
    if (manifest.tool == Tool::none || !exists(path)) return std::nullopt;
    LockFile lock = load_lock(path);
    lock.project = manifest.name;
    lock.omits_dependencies = manifest.omits_dependencies;
    return lock;
}

std::map<std::string, std::vector<Version>> locked_versions(const Manifest& manifest) {
    std::map<std::string, std::vector<Version>> versions;
    const LockFile lock = lock_of(manifest).value_or(LockFile());
    for (const Value& entry : lock.document["package"].items()) {
        if (const auto version = Version::try_parse(entry["version"].text()))
            add_once(versions[normalize_name(entry["name"].text())], *version);
    }
    return versions;
}

}  // namespace wg
