#include "installers/project_input.hpp"

#include "base/encoding.hpp"
#include "installers/read_installer.hpp"
#include "packaging/name.hpp"
#include "packaging/requirements_file.hpp"

namespace wg {
namespace {

constexpr std::string_view script_block_start = "# /// script";

/// The block's last closing line, among the comments that follow `start`; or 0.
size_t end_of_script_block(const Views& all, size_t start) {
    size_t end = 0;
    for (size_t at = start + 1; at < all.size() && (all[at] == "#" || all[at].starts_with("# ")); ++at) {
        if (trim(all[at]) == "# ///") end = at;
    }
    return end;
}

/// Shows the `pip:` list in the place of its file. conda runs pip in that file's folder.
class PipListFiles final : public InputFiles {
public:
    PipListFiles(InputFiles& files, std::string path, std::string list)
        : files_(files), path_(std::move(path)), list_(std::move(list)) {}

    std::string read(const std::string& location) override { return location == path_ ? list_ : files_.read(location); }
    bool exists(const std::string& path) override { return files_.exists(beside(path)); }
    bool is_directory(const std::string& path) override { return files_.is_directory(beside(path)); }
    std::string absolute(const std::string& path) override { return files_.absolute(beside(path)); }

private:
    [[nodiscard]] std::string beside(const std::string& path) const {
        const std::string folder = path_.substr(0, path_.rfind('/') + 1);
        return path.starts_with('/') || path.starts_with(folder) ? path : folder + path;
    }

    InputFiles& files_;
    std::string path_;
    std::string list_;
};

void read_conda_input(const Setup& setup, const std::string& path, InputFiles& files, Input& input) {
    const CondaEnvironment environment = load_conda_environment(path, files);
    PipListFiles list(files, path, environment.pip_list);
    read_requirements_file(path, false, setup.variables, list, input);
    Strings names;
    for (const CondaSpec& spec : environment.specs) {
        if (!is_one_of(spec.name, {"python", "pip", ""})) names.push_back(spec.name);
    }
    if (names.empty()) return;
    input.notices.warn(
        codes::not_judged,
        fmt::format("{}: only the pip list was read. What conda installs was not judged: {}", path, in_words(names)));
}

void warn_of_steering(const Manifest& manifest, const PartList& asked, Notices& notices) {
    notices.add(manifest.installer.notices);
    for (const auto& [part, lines] : manifest.parts) {
        if (has(manifest.offer.defaults, part) && !has(asked, part) && !lines.empty() && asked.empty())
            notices.note(codes::table_ignored, fmt::format("the default {} is left out", part.title()));
    }
}

void read_project_input(TargetFinder& finder, const std::string& path, InputFiles& files, Input& input) {
    Manifest manifest = load_project(path, files, finder.setup.variables);
    require_readable(manifest);
    const PartList asked = parts_asked_for(finder.setup.settings);
    warn_of_steering(manifest, asked, input.notices);
    manifest.offer.defaults.clear();
    const PartList selected = at_place(path, [&] { return manifest.offer.select(asked); });
    if (manifest.tool == Tool::none && selected.empty()) return append(input.lines, manifest.dependencies);
    const Target target = finder.target();
    manifest.shares_lock = false;
    // Whoever is given the answer must be given the members too, so they stay requirements.
    const Demand demand = demand_of(manifest, selected, target.markers());
    append(input.lines, demand.lines);
    for (const InputLine& member : demand.members) input.lines.push_back(member_as_folder(member, manifest));
    manifest.installer.add_formats_to(input.options);
}

}  // namespace

bool has_script_block(std::string_view text) {
    return contains(text, script_block_start) && has(lines(text), script_block_start);
}

Value script_metadata(std::string_view script) {
    const Views all = lines(script);
    std::string toml;
    for (size_t start = 0; start < all.size(); ++start) {
        if (all[start] != script_block_start) continue;
        const size_t end = end_of_script_block(all, start);
        if (end == 0) throw bad_input(fmt::format("the block at line {} has no closing `# ///`", start + 1));
        if (!toml.empty()) throw bad_input(fmt::format("there is a second script block at line {}", start + 1));
        toml.assign(start + 1, '\n');
        while (++start < end) toml.append(all[start].substr(std::min<size_t>(2, all[start].size()))).append("\n");
    }
    if (toml.empty()) {
        throw bad_input("it has no `# /// script` block that lists its dependencies",
                        "Add one with `uv add --script`, or name a requirements file.");
    }
    const Value metadata = parse_toml(toml);
    return Value::object({{"project", Value::object({{"dependencies", metadata["dependencies"]},
                                                     {"requires-python", metadata["requires-python"]}})},
                          {"tool", metadata["tool"]}});
}

CondaEnvironment CondaEnvironment::parse(std::string_view text) {
    const Value document = parse_yaml(text);
    if (document["dependencies"].is_null()) throw bad_input("it has no `dependencies`, so it is no conda environment");
    CondaEnvironment environment{.name = document["name"].text()};
    for (const Value& channel : document["channels"].items()) environment.channels.push_back(channel.text());
    uint32_t line = 1;
    for (const Value& entry : document["dependencies"].as_array("dependencies")) {
        if (entry.is(Value::Kind::string)) {
            environment.specs.emplace_back(CondaSpec::parse(entry.text())).place = std::to_string(entry.line());
            continue;
        }
        const std::string place = fmt::format("line {}", entry.line());
        if (entry.members().size() != 1 || entry.members().front().first != "pip")
            throw bad_input("an entry must be a package or a `pip:` list").at(place);
        for (const Value& item : *at_place(place, [&] { return &entry["pip"].as_array("pip"); })) {
            for (; line < item.line(); ++line) environment.pip_list += '\n';
            environment.pip_list += at_place(place, [&] { return item.as_text("an entry of pip"); }) + '\n';
            ++line;
        }
    }
    return environment;
}

void refuse_foreign_format(const std::string& path) {
    struct Format {
        const char* patterns;
        const char* what;
        const char* advice;
    };
    constexpr std::array<Format, 5> formats = {{
        {"pipfile pipfile.lock", "Pipenv's files",
         "Write `pipenv requirements > requirements.txt`, and name that file."},
        {"pixi.toml pixi.lock", "pixi's files",
         "Write `pixi workspace export conda-environment environment.yml`, and name that file."},
        {"setup.cfg setup.py", "setuptools' own files",
         "Put install_requires in a requirements file or in pyproject.toml, and name that."},
        {"dockerfile dockerfile.* *.dockerfile containerfile containerfile.*", "the recipe of an image as requirements",
         "To judge it, use: wheelguard check"},
        {"conda-lock.yml conda-lock.yaml", "conda-lock's files", "Name the environment.yml."},
    }};
    const std::string name = lower(after_last(path, '/'));
    for (const Format& format : formats) {
        for (const std::string_view pattern : words(format.patterns)) {
            if (matches_pattern(std::string(pattern), name) && !name.ends_with(".txt"))
                throw bad_input(fmt::format("wheelguard does not read {}", format.what), format.advice).at(path);
        }
    }
}

InputKind input_kind(const std::string& path) {
    refuse_foreign_format(path);
    const std::string name = lower(path);
    if (name.ends_with(".yml") || name.ends_with(".yaml")) return InputKind::conda;
    return name.ends_with(".toml") || is_script_file(path) ? InputKind::project : InputKind::requirements;
}

CondaEnvironment load_conda_environment(const std::string& path, InputFiles& files) {
    const std::string bytes = files.read(path);
    return at_place(path, [&] { return CondaEnvironment::parse(decode_text(bytes)); });
}

void read_input_file(TargetFinder& finder, const std::string& path, InputFiles& files, Input& input) {
    const InputKind kind = input_kind(path);
    if (kind == InputKind::conda) read_conda_input(finder.setup, path, files, input);
    if (kind == InputKind::project) read_project_input(finder, path, files, input);
    if (kind == InputKind::requirements) read_requirements_file(path, false, finder.setup.variables, files, input);
}

PartList parts_asked_for(const Settings& settings) {
    PartList parts;
    for (const Setting& setting : settings.all({"extra", "group"})) {
        for (const std::string_view name : words(setting.value, ", "))
            add_once(parts, Part{setting.is("extra") ? Part::Kind::extra : Part::Kind::group, normalize_name(name)});
    }
    return parts;
}

}  // namespace wg
