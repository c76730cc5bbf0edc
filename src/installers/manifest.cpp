#include "installers/manifest.hpp"

#include "base/quoting.hpp"
#include "base/url.hpp"
#include "os/files.hpp"
#include "packaging/name.hpp"
#include "packaging/requirements_file.hpp"

namespace wg {
namespace {

Error unknown_part(const Part& part, const PartList& known) {
    Strings names;
    std::string hint;
    for (const Part& other : known) {
        if (other.kind == part.kind) names.push_back(other.name);
        if (other.name == part.name) hint = fmt::format("Did you mean --{}?", other.title());
    }
    if (hint.empty()) hint = did_you_mean(part.name, names);
    if (hint.empty()) hint = names.empty() ? "It has none." : fmt::format("It has {}.", in_words(names));
    return bad_input(fmt::format("there is no {} {}", part.kind_name(), quote(part.name)), hint);
}

constexpr std::array project_tools = {Tool::uv, Tool::poetry, Tool::pdm};

/// The first of the tool's keys that steer an install. Poetry and PDM also serve as mere build backends.
const Value::Member* steering_key(const Value& pyproject, Tool tool) {
    for (const Value::Member& member : pyproject["tool"][lower(tool_name(tool))].members()) {
        const bool steers =
            tool == Tool::uv
                ? member.first != "build-backend"
                : is_one_of(member.first, {"dependencies", "dev-dependencies", "group", "source", "resolution"});
        if (steers) return &member;
    }
    return nullptr;
}

Tool tool_of(const Value& pyproject, const std::string& folder, InputFiles& files) {
    const bool is_poetrys = !pyproject["tool"]["poetry"].is_null();
    if (is_poetrys && pyproject["project"].is_null()) return Tool::poetry;
    Tool best = is_poetrys ? Tool::poetry : Tool::none;
    int most_signs = 0;
    for (const Tool tool : project_tools) {
        // `pdm init` writes only this key, and its build backend does not read it.
        const bool has_table = steering_key(pyproject, tool) != nullptr ||
                               (tool == Tool::pdm && !pyproject["tool"]["pdm"]["distribution"].is_null());
        const int signs = (files.exists(folder + "/" + lock_name(tool)) ? 2 : 0) + (has_table ? 1 : 0);
        if (signs > most_signs) best = tool;
        most_signs = std::max(most_signs, signs);
    }
    return best;
}

/// The lines of the files that a build backend takes dependencies from; none if `names` is null.
std::optional<std::vector<InputLine>> lines_in_files(const Value& names, const TableReader& reader) {
    if (names.is_null()) return std::nullopt;
    const std::string& path = reader.manifest.path;
    const std::string folder = path.substr(0, path.rfind('/') + 1);
    Input input;
    for (const std::string& name :
         names.is(Value::Kind::string) ? Strings{names.text()} : reader.strings(names, "file"))
        at_place(reader.place(names), [&] { read_requirements_file(folder + name, false, {}, reader.files, input); });
    return input.lines;
}

void read_dynamic_dependencies(const Value& pyproject, const TableReader& reader) {
    Manifest& manifest = reader.manifest;
    const Value& fields = pyproject["project"]["dynamic"];
    const Strings dynamic = reader.strings(fields, "project.dynamic");
    const Value& setuptools = pyproject["tool"]["setuptools"]["dynamic"];
    const Value& hatch = pyproject["tool"]["hatch"]["metadata"]["hooks"]["requirements_txt"];
    if (has(dynamic, "dependencies")) {
        manifest.is_readable = false;
        for (const Value* names : {&setuptools["dependencies"]["file"], &hatch["files"], &hatch["filename"]}) {
            const auto found = lines_in_files(*names, reader);
            if (found) append(manifest.dependencies, *found);
            manifest.is_readable |= found.has_value();
        }
    }
    if (!has(dynamic, "optional-dependencies")) return;
    for (const Value* extras : {&setuptools["optional-dependencies"], &hatch["optional-dependencies"]}) {
        for (const auto& [name, entry] : extras->members()) {
            if (const auto found =
                    lines_in_files(extras == &hatch["optional-dependencies"] ? entry : entry["file"], reader))
                manifest.lines_of({Part::Kind::extra, normalize_name(name)}) = *found;
        }
    }
    if (manifest.parts.empty() && manifest.tool != Tool::poetry)
        reader.ignore(fields, "the extras that only a build can tell");
}

/// PEP 735. `open` holds the groups that are being read, and `seen` all that have been.
void add_group_lines(const Value& groups, const Value::Member& group, const TableReader& reader, Strings open,
                     Strings& seen, std::vector<InputLine>& lines) {
    const std::string key = "dependency-groups." + group.first;
    if (has(open, group.first))
        reader.fail(group.second, fmt::format("the group {} includes itself", quote(group.first)));
    if (has(seen, group.first)) return;
    open.push_back(group.first);
    seen.push_back(group.first);
    for (const Value& item : reader.list(group.second, key)) {
        if (item["include-group"].is_null()) {
            lines.push_back(reader.line(reader.text(item, key), item));
            continue;
        }
        const std::string name = normalize_name(reader.text(item["include-group"], "include-group"));
        const auto included = std::ranges::find_if(
            groups.members(), [&](const Value::Member& other) { return normalize_name(other.first) == name; });
        if (included == groups.members().end()) reader.fail(item, "there is no group " + quote(name) + " to include");
        add_group_lines(groups, *included, reader, open, seen, lines);
    }
}

void read_standard_tables(const Value& pyproject, const TableReader& reader) {
    Manifest& manifest = reader.manifest;
    const Value& project = pyproject["project"];
    const Value& groups = pyproject["dependency-groups"];
    manifest.is_readable = !reader.table(project, "project").empty() ||
                           !pyproject["tool"]["uv"]["workspace"].is_null() ||
                           (!groups.is_null() && pyproject["build-system"].is_null());
    manifest.name = normalize_name(reader.text(project["name"], "project.name"));
    manifest.requires_python = reader.text(project["requires-python"], "project.requires-python");
    if (!SpecifierSet::parse_leniently(manifest.requires_python))
        reader.fail(project["requires-python"], quote(manifest.requires_python) + " is not a range of versions");
    manifest.dependencies = reader.requirements(project["dependencies"], "project.dependencies");
    for (const auto& [name, list] : reader.table(project["optional-dependencies"], "project.optional-dependencies")) {
        manifest.lines_of({Part::Kind::extra, normalize_name(name)}) =
            reader.requirements(list, "project.optional-dependencies." + name);
    }
    read_dynamic_dependencies(pyproject, reader);
    for (const Value::Member& group : reader.table(groups, "dependency-groups")) {
        Strings seen;
        add_group_lines(groups, group, reader, {}, seen,
                        manifest.lines_of({Part::Kind::group, normalize_name(group.first)}));
    }
}

void warn_of_other_tools(const Value& pyproject, const TableReader& reader) {
    Manifest& manifest = reader.manifest;
    for (const Tool other : project_tools) {
        const Value::Member* key = steering_key(pyproject, other);
        if (other == manifest.tool || key == nullptr) continue;
        manifest.installer.notices.warn(
            codes::table_ignored,
            fmt::format("{}: [tool.{}] is ignored, as the project is read as {} reads it", reader.place(key->second),
                        lower(tool_name(other)), tool_name(manifest.tool)));
    }
    const Value& tools = pyproject["tool"];
    reader.ignore(tools["pixi"], "[tool.pixi]");
    reader.ignore(tools["rye"]["sources"], "[[tool.rye.sources]]");
    for (const auto& [name, environment] : tools["hatch"]["envs"].members()) {
        for (const auto& [variable, value] : environment["env-vars"].members()) {
            if (variable.starts_with("PIP_") || variable.starts_with("UV_"))
                reader.ignore(value, fmt::format("{} in [tool.hatch.envs.{}]", variable, name));
        }
    }
}

}  // namespace

std::optional<Part> Part::named_in(const Value& entry) {
    if (!entry["extra"].is_null()) return Part{Kind::extra, normalize_name(entry["extra"].as_text("extra"))};
    if (!entry["group"].is_null()) return Part{Kind::group, normalize_name(entry["group"].as_text("group"))};
    return std::nullopt;
}

bool Offer::conflict(const Part& one, const Part& other) const {
    return one != other &&
           std::ranges::any_of(conflicts, [&](const PartList& set) { return has(set, one) && has(set, other); });
}

PartList Offer::select(const PartList& asked) const {
    PartList selected;
    const auto take = [&](const Part& part) {
        for (const Part& other : selected) {
            if (!conflict(part, other)) continue;
            throw bad_input(fmt::format("the {} and the {} conflict", other.title(), part.title()),
                            "Name one of them at a time, with --extra or --group.");
        }
        add_once(selected, part);
    };
    for (const Part& part : asked) {
        if (!has(parts, part)) throw unknown_part(part, parts);
        take(part);
    }
    for (const Part& part : defaults) {
        if (std::ranges::none_of(asked, [&](const Part& other) { return conflict(part, other); })) take(part);
    }
    return selected;
}

std::string tool_name(Tool tool) {
    constexpr std::array names = {"pip", "uv", "Poetry", "PDM"};
    return names.at(static_cast<size_t>(tool));
}

std::string lock_name(Tool tool) {
    return tool == Tool::none ? "" : lower(tool_name(tool)) + ".lock";
}

bool PartDependencies::names_any(const Strings& packages) const {
    return std::ranges::any_of(lines, [&](const InputLine& line) { return has(packages, line.requirement.name); });
}

std::vector<InputLine>& Manifest::lines_of(const Part& part) {
    const auto found = std::ranges::find(parts, part, &PartDependencies::part);
    if (found != parts.end()) return found->lines;
    offer.parts.push_back(part);
    return parts.emplace_back(PartDependencies{part, {}}).lines;
}

Manifest read_manifest(const Value& pyproject, const std::string& path, InputFiles& files, std::optional<Tool> tool) {
    Manifest manifest{.path = path, .folder = std::string(before_last(files.absolute(path), '/'))};
    manifest.root = manifest.folder;
    manifest.tool = tool ? *tool : tool_of(pyproject, manifest.folder, files);
    manifest.shares_lock = manifest.tool == Tool::uv || manifest.tool == Tool::poetry;
    const TableReader reader{manifest, files};
    read_standard_tables(pyproject, reader);
    if (manifest.tool == Tool::uv) read_uv_table(pyproject["tool"]["uv"], reader);
    if (manifest.tool == Tool::poetry) read_poetry_table(pyproject, reader);
    if (manifest.tool == Tool::pdm) read_pdm_table(pyproject["tool"]["pdm"], reader);
    warn_of_other_tools(pyproject, reader);
    return manifest;
}

Value toml_if_any(const std::string& path) {
    return exists(path) ? read_toml_file(path) : Value();
}

std::string short_path(const std::string& path) {
    const std::string here = absolute_path(".") + "/";
    return path.starts_with(here) ? path.substr(here.size()) : path;
}

void TableReader::fail(const Value& value, const std::string& message, const std::string& hint) const {
    throw bad_input(message, hint).at(place(value));
}

void TableReader::ignore(const Value& value, std::string_view what) const {
    if (!value.is_null()) manifest.installer.ignore(place(value), what);
}

std::string TableReader::text(const Value& value, std::string_view key) const {
    return at_place(place(value), [&] { return value.as_text(key); });
}

Strings TableReader::strings(const Value& value, std::string_view key) const {
    return at_place(place(value), [&] { return value.as_strings(key); });
}

bool TableReader::flag(const Value& value, std::string_view key) const {
    if (!value.is_null() && !value.is(Value::Kind::boolean)) fail(value, quote(key) + " must be true or false");
    return value.is_true();
}

const std::vector<Value>& TableReader::list(const Value& value, std::string_view key) const {
    return *at_place(place(value), [&] { return &value.as_array(key); });
}

const std::vector<Value::Member>& TableReader::table(const Value& value, std::string_view key) const {
    if (!value.is_null() && !value.is(Value::Kind::object)) fail(value, quote(key) + " must be a table");
    return value.members();
}

std::optional<Marker> TableReader::marker(const Value& value, std::string_view key) const {
    if (trim(text(value, key)).empty()) return std::nullopt;
    return at_place(place(value), [&] { return Marker::parse(value.text()); });
}

InputLine TableReader::line(std::string_view written, const Value& value) const {
    // PDM's and Hatch's names for the project's folder.
    const std::string root = file_url(manifest.folder);
    std::string expanded = replace_all(replace_all(written, "file:///${PROJECT_ROOT}", root), "{root:uri}", root);
    const bool is_editable = expanded.starts_with("-e ");
    if (is_editable) expanded = trim(expanded.substr(3));
    const std::string_view location = trim(before(after(expanded, "@"), ";"));
    if (location.starts_with('.')) expanded = replace_all(expanded, location, url(std::string(location)) + " ");
    InputLine result = at_place(place(value), [&] { return parse_input_line(expanded, files); });
    result.place = place(value);
    result.editable = is_editable;
    return result;
}

std::vector<InputLine> TableReader::requirements(const Value& value, std::string_view key) const {
    std::vector<InputLine> all;
    for (const Value& item : list(value, key)) all.push_back(line(text(item, key), item));
    return all;
}

std::string TableReader::url(const std::string& location) const {
    if (location.empty() || !url_scheme(location).empty()) return location;
    return file_url(files.absolute(location.starts_with('/') ? location : manifest.folder + "/" + location));
}

}  // namespace wg
