#include "installers/uv/config.hpp"

#include <unistd.h>

#include "base/url.hpp"
#include "installers/installer_settings.hpp"
#include "installers/manifest.hpp"
#include "os/files.hpp"
#include "packaging/name.hpp"

namespace wg {
namespace {

/// From the settings and environment references of uv 0.14: those that bear on which files are taken, or from where.
/// The keys that have no flag are read from the line's files.
constexpr std::string_view keys_of_uv_files =
    "find-links no-index index-strategy keyring-provider allow-insecure-host offline resolution prerelease "
    "prerelease-package fork-strategy exclude-newer exclude-newer-package no-sources no-sources-package upgrade "
    "upgrade-package reinstall reinstall-package no-build no-binary only-binary no-build-package no-binary-package "
    "no-build-isolation torch-backend no-deps extra all-extras group require-hashes exact python system target prefix "
    "python-version python-platform";

struct UvVariable {
    const char* name;
    const char* option;
    /// Between the items of a list.
    const char* separator = "";
    /// `uv pip` does not read it.
    bool is_for_projects = false;
};

/// Of two that set one option, the first wins.
constexpr auto uv_variables = std::to_array<UvVariable>({
    {"UV_DEFAULT_INDEX", "default-index"},
    {"UV_INDEX", "index", " \n"},
    {"UV_INDEX_URL", "index-url"},
    {"UV_EXTRA_INDEX_URL", "extra-index-url", " "},
    {"UV_FIND_LINKS", "find-links", ","},
    {"UV_INDEX_STRATEGY", "index-strategy"},
    {"UV_KEYRING_PROVIDER", "keyring-provider"},
    {"UV_INSECURE_HOST", "allow-insecure-host", " "},
    {"UV_OFFLINE", "offline"},
    {"UV_CONSTRAINT", "constraint", " "},
    {"UV_OVERRIDE", "overrides", " "},
    {"UV_EXCLUDE", "excludes", " "},
    {"UV_RESOLUTION", "resolution"},
    {"UV_PRERELEASE", "prerelease"},
    {"UV_EXCLUDE_NEWER", "exclude-newer"},
    {"UV_TORCH_BACKEND", "torch-backend"},
    {"UV_FORK_STRATEGY", "fork-strategy"},
    {"UV_NO_SOURCES", "no-sources"},
    {"UV_NO_SOURCES_PACKAGE", "no-sources-package", " "},
    {"UV_NO_BUILD_ISOLATION", "no-build-isolation"},
    {"UV_REQUIRE_HASHES", "require-hashes"},
    {"UV_PYTHON", "python"},
    {"UV_NO_BUILD", "no-build", "", true},
    {"UV_NO_BUILD_PACKAGE", "only-binary", " ", true},
    {"UV_NO_BINARY", "no-binary", "", true},
    {"UV_NO_BINARY_PACKAGE", "no-binary-package", " ", true},
    {"UV_PIP_SYSTEM_PYTHON", "system"},
    {"UV_SYSTEM_PYTHON", "system"},
});

void add_uv_key(const std::string& key, const Value& value, const std::string& file, std::vector<Setting>& options) {
    const auto add = [&](std::string name, std::string text) {
        options.push_back({std::move(name), std::move(text), place_of(value, file), Origin::pip_configuration});
    };
    for (const Value& item : value.items()) add_uv_key(key, item, file, options);
    if (is_one_of(key, {"exclude-newer-package", "prerelease-package"})) {
        for (const auto& [package, own] : value.members()) add(key, package + "=" + own.text());
    }
    if (value.text().empty()) return;
    if (key == "no-binary" && value.is(Value::Kind::boolean)) return value.is_true() ? add(key, ":all:") : void();
    if (key == "no-binary-package") return add("no-binary", value.text());
    if (key == "no-build-package") return add("only-binary", value.text());
    return add(key, key == "find-links" ? located_beside(file, value.text()) : value.text());
}

void add_uv_table(const Value& table, const std::string& file, std::vector<Setting>& options) {
    const Views keys = words(keys_of_uv_files);
    for (const auto& [key, value] : table.members()) {
        if (has(keys, key)) add_uv_key(key, value, file, options);
    }
}

/// The settings in a uv.toml or a pyproject.toml; null if it has none. uv passes over a pyproject.toml that is broken.
Value uv_settings_in(const std::string& file) try {
    const Value document = toml_if_any(file);
    return file.ends_with("pyproject.toml") ? document["tool"]["uv"] : document;
} catch (const Error&) {
    if (!file.ends_with("pyproject.toml")) throw;
    return {};
}

SettingsFile uv_project_file(const std::string& start, const SettingsFile& known) {
    for (std::string folder = workspace_root(absolute_path(start)); !folder.empty();
         folder = before_last(folder, '/')) {
        for (const char* name : {"/uv.toml", "/pyproject.toml"}) {
            const std::string path = folder + name;
            Value settings = path == known.path ? known.settings : uv_settings_in(path);
            if (!settings.is_null()) return {short_path(path), std::move(settings)};
        }
    }
    return {};
}

/// The one system-wide uv.toml that uv reads, or nothing.
std::string uv_system_file(const Variables& variables) {
    const std::string folders = variables["XDG_CONFIG_DIRS"].empty() ? "/etc/xdg" : variables["XDG_CONFIG_DIRS"];
    for (const std::string_view folder : words(folders, ":")) {
        if (std::string file = std::string(folder) + "/uv/uv.toml"; exists(file)) return file;
    }
    return exists("/etc/uv/uv.toml") ? "/etc/uv/uv.toml" : "";
}

std::vector<SettingsFile> uv_files(const InstallerLine& line, const Variables& variables, const std::string& start,
                                   const SettingsFile& known) {
    std::vector<SettingsFile> files;
    // A script's own settings come before all.
    if (!known.settings.is_null() && !known.path.ends_with("pyproject.toml"))
        files.push_back({short_path(known.path), known.settings});
    const auto add = [&](const std::string& path) { files.push_back({path, uv_settings_in(path)}); };
    const std::string named = line.has_option("config-file") ? line.value("config-file") : variables["UV_CONFIG_FILE"];
    const bool discovers = !line.has_option("no-config") && !reads_as_true(variables["UV_NO_CONFIG"]) &&
                           (line.is_for_project || !line.has_option("isolated"));
    if (!named.empty()) {
        add(named);
    } else if (discovers) {
        files.push_back(uv_project_file(start, known));
        add(config_home(variables) + "/uv/uv.toml");
        if (!reads_as_true(variables["UV_NO_SYSTEM_CONFIG"])) add(uv_system_file(variables));
    }
    return files;
}

/// Those of `uv pip` are pip's options, and reach the input as those do.
void read_project_format(const InstallerLine::Piece& piece, FormatControl& formats) {
    const std::string& option = piece.option;
    if (option == "no-build" || is_one_of(option, {"no-build-package", "only-binary"}))
        formats.only_binary(option == "no-build" ? ":all:" : piece.value);
    // A flag or a variable is a switch. The files' keys have been spelt as pip's option.
    const bool is_switch = option == "no-binary" && !contains(piece.place, ":");
    if (is_switch && (piece.place.empty() || reads_as_true(piece.value))) formats.no_binary(":all:");
    if (!is_switch && is_one_of(option, {"no-binary", "no-binary-package"})) formats.no_binary(piece.value);
}

bool is_unmodelled(const InstallerLine::Piece& piece, const InstallerLine& line) {
    if (piece.option == "prerelease") return is_one_of(piece.value, {"disallow", "explicit"});
    if (piece.option == "fork-strategy") return line.is_for_project && piece.value == "fewest";
    // Where these are typed, the lock is set aside.
    const bool upgrades = is_one_of(piece.option, {"upgrade", "upgrade-package"}) && !piece.place.empty();
    return piece.option == "upgrade-group" || (line.is_for_project && upgrades);
}

bool is_member(const std::string& project, const std::string& root, const Value& workspace) {
    const auto names_it = [&](const Value& pattern) {
        return matches_pattern(absolute_path(root + "/" + pattern.text()), project);
    };
    return std::ranges::any_of(workspace["members"].items(), names_it) &&
           std::ranges::none_of(workspace["exclude"].items(), names_it);
}

Strings folders_matching(const std::string& root, const std::string& pattern) {
    Strings folders = {root};
    for (const std::string& part : to_strings(words(pattern, "/"))) {
        for (const std::string& folder : std::exchange(folders, {})) {
            const Strings names =
                part.find_first_of("*?[") == std::string::npos ? Strings{part} : list_directory(folder);
            for (const std::string& name : names) {
                if (matches_pattern(part, name)) folders.push_back(absolute_path(fmt::format("{}/{}", folder, name)));
            }
        }
    }
    return folders;
}

}  // namespace

std::string located_beside(const std::string& file, const std::string& location) {
    const bool is_relative = url_scheme(location).empty() && !location.starts_with('/');
    return is_relative ? absolute_path(file + "/../" + location) : location;
}

void enter_uv_directory(InstallerLine& line, Variables& variables) {
    const std::string named = line.has_option("directory") ? line.value("directory") : variables["UV_WORKING_DIR"];
    if (named.empty()) return;
    const std::string folder = absolute_path(named);
    for (InstallerLine::Piece& piece : line.own_pieces) {
        if (!is_one_of(find_option(piece.option)->value, {"FILE", "DIR"})) continue;
        std::ranges::replace(line.arguments, std::pair(piece.option, piece.value),
                             std::pair(piece.option, absolute_path(piece.value)));
        piece.words = {"--" + piece.option, absolute_path(piece.value)};
    }
    for (InstallerLine::Piece& piece : line.pieces) {
        if (piece.option == "directory") piece.words = {"--directory", folder};
    }
    if (!variables["UV_WORKING_DIR"].empty()) variables.set("UV_WORKING_DIR", folder);
    if (::chdir(folder.c_str()) != 0) throw bad_input(fmt::format("cannot enter {}: {}", named, system_error()));
}

void add_uv_settings(InstallerLine& line, const Variables& variables, const std::string& start,
                     const SettingsFile& known) {
    std::vector<Setting> options;
    for (const auto& [name, option, separator, is_for_projects] : uv_variables) {
        if (is_for_projects && !line.is_for_project) continue;
        for (const std::string_view value : words(variables[name], separator))
            options.push_back({option, std::string(value), name, Origin::pip_configuration});
    }
    line.files = uv_files(line, variables, start, known);
    // The files are merged first, so any [pip] table outranks every top level.
    for (const SettingsFile& file : line.files) {
        if (!line.is_for_project) add_uv_table(file.settings["pip"], file.path, options);
    }
    for (const SettingsFile& file : line.files) add_uv_table(file.settings, file.path, options);
    add_implied_options(line, options);
}

InstallerModel uv_model(const InstallerLine& line, const Variables& variables, InstallerModel model) {
    model.rules = uv_index_rules(line, variables, model.rules.indexes);
    model.prereleases = line.value("prerelease") == "allow";
    model.cutoff = line.value("exclude-newer");
    if (line.value("resolution") == "lowest") model.versions = InstallerModel::Versions::lowest;
    if (line.value("resolution") == "lowest-direct") model.versions = InstallerModel::Versions::lowest_direct;
    for (const InstallerLine::Piece& piece : line.pieces) {
        const std::string package = normalize_name(before(piece.value, "="));
        const std::string_view rule = after(piece.value, "=");
        if (piece.option == "exclude-newer-package") model.package_cutoffs.try_emplace(package, rule);
        if (piece.option == "prerelease-package" && rule == "allow") model.prereleases_of.push_back(package);
        if (piece.option == "no-sources") model.without_sources.emplace_back(":all:");
        if (piece.option == "no-sources-package") model.without_sources.push_back(package);
        if (line.is_for_project) at_place(piece.place, [&] { read_project_format(piece, model.formats); });
        if (is_unmodelled(piece, line)) model.ignore(piece.place, "uv's " + piece.option);
    }
    return model;
}

std::string workspace_root(const std::string& start) {
    std::string project;
    for (std::string folder = start; !folder.empty(); folder = before_last(folder, '/')) {
        if (!exists(folder + "/pyproject.toml")) continue;
        // uv looks no further than the next project above.
        if (!project.empty())
            return is_member(project, folder, uv_settings_in(folder + "/pyproject.toml")["workspace"]) ? folder : start;
        project = folder;
    }
    return start;
}

std::map<std::string, std::string> workspace_members(const std::string& root, const Value& workspace) {
    std::map<std::string, std::string> members;
    for (const Value& pattern : workspace["members"].items()) {
        for (const std::string& folder : folders_matching(root, pattern.text())) {
            if (!is_member(folder, root, workspace)) continue;
            const std::string name = toml_if_any(folder + "/pyproject.toml")["project"]["name"].text();
            if (!name.empty()) members[normalize_name(name)] = folder;
        }
    }
    return members;
}

}  // namespace wg
