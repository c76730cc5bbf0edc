#include "check/install_files.hpp"

#include "base/url.hpp"
#include "check/check.hpp"
#include "recipes/recipe.hpp"

namespace wg {
namespace {

using recipe::Format;

constexpr size_t most_install_files = 40;

bool has_part(const std::string& name, std::initializer_list<std::string_view> parts) {
    return std::ranges::any_of(words(name, "-_./"), [&](std::string_view part) { return is_one_of(part, parts); });
}

bool mentions(const std::string& path, std::initializer_list<std::string_view> marks) {
    constexpr uint64_t largest = 64 << 20;
    const std::string text = file_size(path) > largest ? "" : try_read_file(path).value_or("");
    // Nulls are all that UTF-16 adds to these words.
    const std::string plain = replace_all(text, std::string_view("\0", 1), "");
    return std::ranges::any_of(marks, [&](std::string_view mark) { return contains(plain, mark); });
}

/// What the file is, if it installs in a way that is not read; else empty. `name` is from the folder, in lower case.
std::string_view unread_kind(const std::string& name, const std::string& path) {
    if (name == "pixi.toml") return "pixi's files are not read";
    if (name == "pipfile") return "Pipenv's files are not read";
    const bool is_installer =
        name.ends_with(".py") && (name.starts_with("install") || name == "launch.py" || name == "one_click.py");
    return is_installer && mentions(path, {"pip", "install"}) ? "an installer in Python is not read" : "";
}

/// In a subfolder, only what is named for installing counts, as `docs/install.md` is.
bool is_install_file(const std::string& name, const std::string& path) {
    const std::string_view own = after_last(name, '/');
    if (has_part(name, {"dev", "test", "tests", "doc", "lint", "ci"}) || own.starts_with('.')) return false;
    const bool is_named_for_it = contains(own, "install") || contains(own, "setup") || contains(own, "env");
    switch (recipe::format_of(path)) {
        case Format::dockerfile: return !name.starts_with("docs/");
        case Format::apptainer: return mentions(path, {"ootstrap:", "ootStrap:"});
        case Format::conda: return !name.starts_with("docs/") && mentions(path, {"\ndependencies:"});
        case Format::manual:
            return name == "readme.md" || contains(own, "install") ||
                   has_part(std::string(own), {"setup", "started", "quickstart"});
        case Format::notebook: return own == name && mentions(path, {"pip install", "conda install"});
        case Format::script:
            return (own == name || is_named_for_it) && mentions(path, {"install", "create", "uv sync"});
        case Format::none: break;
    }
    if (name == "pyproject.toml") return mentions(path, {"dependencies", "[tool.uv", "[dependency-groups"});
    if (name == "setup.py") return mentions(path, {"install_requires"});
    // A folder of lists has one for each optional feature.
    const bool is_list = own.ends_with(".txt") &&
                         (contains(own, "requirements") ||
                          (name.starts_with("requirements/") && mentions(path, {"torch", "tensorflow", "jax"})));
    return (is_list && !contains(name, "docs")) || (own == name && own.starts_with("pylock") && own.ends_with(".toml"));
}

Strings candidates_in(const std::string& folder) {
    Strings names;
    for (const std::string& name : list_directory(folder)) {
        const bool is_usual = is_one_of(
            lower(name), {"docker", "dockerfiles", "container", "containers", "apptainer", "singularity",
                          "requirements", "env", "envs", "environments", "conda", "scripts", "install", "docs"});
        names.push_back(name);
        if (!is_usual) continue;
        for (const std::string& inner : list_directory(fmt::format("{}/{}", folder, name))) {
            const std::string path = fmt::format("{}/{}", name, inner);
            names.push_back(path);
            if (lower(name) == "docker") names.push_back(path + "/Dockerfile");
        }
    }
    std::ranges::stable_sort(names, {}, [](const std::string& name) { return contains(name, "/"); });
    return names;
}

bool installs(const recipe::Recipe& recipe) {
    bool is_found = false;
    for (const auto& way : recipe.ways) {
        recipe::for_each_step(way.second, [&](const recipe::Step& step, bool /*is_certain*/) {
            is_found |= !step.command.empty() || std::holds_alternative<recipe::BaseImage>(step.action);
        });
    }
    return is_found;
}

std::optional<InstallFile> read_install_file(IndexClient& client, const std::string& folder, const std::string& name,
                                             const std::string& path, const std::string& machine) try {
    if (!is_regular_file(path)) return std::nullopt;
    if (const std::string_view kind = unread_kind(lower(name), path); !kind.empty()) throw bad_input(std::string(kind));
    if (!is_install_file(lower(name), path)) return std::nullopt;
    if (name == "setup.py") return InstallFile{path, recipe::recipe_of_setup_script(path)};
    if (recipe::format_of(path) == Format::none) return InstallFile{path};
    recipe::Recipe recipe = recipe::read_recipe(path, folder, machine, client.setup, client.files);
    return installs(recipe) ? std::optional(InstallFile{path, std::move(recipe)}) : std::nullopt;
} catch (const Error& error) {
    return InstallFile{path, std::nullopt, error};
}

}  // namespace

std::vector<InstallFile> find_install_files(IndexClient& client, const std::string& folder,
                                            const std::string& machine) {
    std::vector<InstallFile> files;
    std::set<std::string> parts;
    for (const std::string& name : candidates_in(folder)) {
        const std::string path = folder == "." ? name : join_url(folder, name);
        std::optional<InstallFile> file =
            files.size() < most_install_files ? read_install_file(client, folder, name, path, machine) : std::nullopt;
        if (!file) continue;
        const Format format = recipe::format_of(path);
        if (file->recipe) parts.insert(file->recipe->partial_files.begin(), file->recipe->partial_files.end());
        // An image may bring what a list of requirements lacks elsewhere.
        if (file->recipe && (format == Format::manual || format == Format::script || format == Format::conda)) {
            file->recipe->used_files.erase(absolute_path(path));
            parts.insert(file->recipe->used_files.begin(), file->recipe->used_files.end());
        }
        files.push_back(std::move(*file));
    }
    std::erase_if(files, [&](const InstallFile& file) {
        const bool has_own_tool =
            file.path.ends_with("pyproject.toml") && load_manifest(file.path, client.files).tool != Tool::none;
        return parts.contains(absolute_path(file.path)) && !has_own_tool &&
               recipe::format_of(file.path) != Format::conda;
    });
    return files;
}

bool is_named_for_others(const std::string& path, const Host& host) {
    const std::string name = lower(path);
    const bool is_arm = host.platform.machine == "aarch64";
    return has_part(name, {"npu", "ascend", "tpu", "musa", "hpu", "gaudi"}) ||
           (!host.gpus.empty() && has_part(name, {"cpu", "cpuonly"})) ||
           (!host.has_gpu(Runtime::rocm) && has_part(name, {"rocm", "amd"})) ||
           (!host.has_gpu(Runtime::xpu) && has_part(name, {"xpu", "intel", "ipex"})) ||
           (!host.has_gpu(Runtime::cuda) && has_part(name, {"cuda", "nvidia"})) ||
           (host.platform.os != Os::macos && has_part(name, {"mac", "macos", "osx", "mps", "apple"})) ||
           (host.platform.os != Os::windows && has_part(name, {"win", "windows", "dml", "directml"})) ||
           (!is_arm && has_part(name, {"arm", "arm64", "aarch64", "jetson", "l4t"}));
}

}  // namespace wg
