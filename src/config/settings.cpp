#include "config/settings.hpp"

#include <ranges>

#include "base/dotted.hpp"
#include "base/quoting.hpp"
#include "base/url.hpp"
#include "os/files.hpp"
#include "os/process.hpp"

namespace wg {
namespace {

constexpr const char* settings_file_name = "/wheelguard.toml";
/// The project's file is either found in the folder or named.
enum Layer { pip_layer, site_layer, user_layer, folder_layer, project_layer, variable_layer, flag_layer };

std::string first_existing(const Strings& folders) {
    for (const std::string& folder : folders) {
        if (exists(folder + settings_file_name)) return folder + settings_file_name;
    }
    return {};
}

std::string site_file(const Variables& variables) {
    if (!variables["WHEELGUARD_SITE_CONFIG"].empty()) return variables["WHEELGUARD_SITE_CONFIG"];
    Strings folders;
    for (const std::string_view folder : words(variables["XDG_CONFIG_DIRS"], ":"))
        folders.push_back(std::string(folder) + "/wheelguard");
    append(folders, Strings{"/etc/xdg/wheelguard", "/etc/wheelguard", "/etc"});
    return first_existing(folders);
}

/// A pyproject.toml that does not speak of wheelguard is not parsed, so its faults stop no command. The parser cannot
/// tell whether a broken one has our table, and passing over all of them would drop the user's settings in silence.
bool has_settings_table(const std::string& pyproject) {
    return contains(try_read_file(pyproject).value_or(""), "wheelguard") &&
           !read_toml_file(pyproject)["tool"]["wheelguard"].is_null();
}

std::string project_file() {
    for (std::string folder = absolute_path("."); folder.size() > 1; folder = before_last(folder, '/')) {
        // On a shared machine, anyone may have left a file in a folder above.
        if (is_own_or_roots(folder + settings_file_name)) return folder + settings_file_name;
        std::string pyproject = folder + "/pyproject.toml";
        if (is_own_or_roots(pyproject) && has_settings_table(pyproject)) return pyproject;
    }
    return {};
}

bool is_path(const Option& option, const std::string& value) {
    if (!url_scheme(value).empty()) return false;
    return is_one_of(option.value, {"FILE", "DIR", "PATH", "URL|DIR"}) ||
           (option.name != "proxy" && option.name != "gpu" && contains(value, "/"));
}

Strings values_in_file(const Option& option, const Value& value) {
    if (option.is_repeatable() && value.is(Value::Kind::array)) return value.as_strings(option.name);
    if (option.kind == Option::Kind::flag && !value.is(Value::Kind::boolean))
        throw bad_input(fmt::format("{} must be true or false", option.name));
    const bool counts = is_one_of(option.value, {"SECONDS", "COUNT", "MB"});
    if (value.is(Value::Kind::number) && !counts && contains(value.text(), ".")) {
        throw bad_input(fmt::format("{} must be in quotes: as a number, 3.10 would read as 3.1", option.name));
    }
    return {option.kind == Option::Kind::flag || value.is(Value::Kind::number) ? value.text()
                                                                               : value.as_text(option.name)};
}

Error unknown_key(const std::string& key, const Value& value) {
    const std::string message = "unknown key " + quote(key);
    if (value.is(Value::Kind::object))
        return bad_input(message,
                         "Settings stand at the top of the file, and a table's rows start with [[" + key + "]].");
    const Strings names = texts_of(all_options(), &Option::name);
    return bad_input(message, did_you_mean(replace_all(key, "_", "-"), names));
}

}  // namespace

std::string Option::variable() const {
    return "WHEELGUARD_" + upper(replace_all(name, "-", "_"));
}

std::span<const Option> all_options() {
    return option_table::options;
}

const Option* find_option(std::string_view name) {
    return find_by(all_options(), name, &Option::name);
}

bool Setting::is_from_folder() const {
    return layer == folder_layer;
}

bool Setting::is_named_now() const {
    return layer >= variable_layer;
}

std::string config_home(const Variables& variables) {
    if (!variables["XDG_CONFIG_HOME"].empty()) return variables["XDG_CONFIG_HOME"];
    const std::string home = home_directory(variables);
    return home.empty() ? home : home + "/.config";
}

std::string expand_home(const std::string& path, const Variables& variables) {
    return path == "~" || path.starts_with("~/") ? home_directory(variables) + path.substr(1) : path;
}

Settings::Settings(const Arguments& arguments, const Variables& variables) {
    std::string project = variables["WHEELGUARD_CONFIG"];
    for (const auto& [name, value] : arguments) {
        if (name == "config") project = value;
    }
    const std::string user = config_home(variables);
    read_file(site_file(variables), site_layer, variables);
    if (!user.empty()) read_file(first_existing({user + "/wheelguard", user}), user_layer, variables);
    read_file(project.empty() ? project_file() : project, project.empty() ? folder_layer : project_layer, variables);
    read_variables(variables);
    for (const auto& [name, value] : arguments) {
        if (find_option(name) == nullptr) throw bad_input("unknown option " + quote(name));
        settings_.push_back({name, expand_home(value, variables), "--" + name, Origin::request, flag_layer});
    }
}

void Settings::read_file(const std::string& path, int layer, const Variables& variables) {
    if (path.empty()) return;
    const Value whole = read_toml_file(path);
    const bool is_pyproject = after_last(path, '/') == "pyproject.toml" && !whole["tool"]["wheelguard"].is_null();
    const Value& document = is_pyproject ? whole["tool"]["wheelguard"] : whole;
    Value tables = Value::object();
    for (const auto& member : document.members()) {
        const Value& value = member.second;
        const std::string name = replace_all(member.first, "_", "-");
        const std::string place = place_of(value, path);
        const Option* option = find_option(name);
        if (!value.items().empty() && value.items().front().is(Value::Kind::object)) {
            tables.set(member.first, value);
        } else if (option == nullptr || option->group == Option::Group::input) {
            throw unknown_key(member.first, value).at(place);
        } else if (option->acts) {
            if (value.text() != "false") ignored_.push_back({name, value.text(), place, Origin::settings, layer});
        } else {
            for (const std::string& written : at_place(place, [&] { return values_in_file(*option, value); })) {
                std::string item = expand_home(written, variables);
                if (is_path(*option, item) && !item.starts_with('/'))
                    item = absolute_path(fmt::format("{}/../{}", path, item));
                settings_.push_back({name, std::move(item), place, Origin::settings, layer});
            }
        }
    }
    tables_.emplace_back(path, std::move(tables));
}

void Settings::read_variables(const Variables& variables) {
    for (const Option& option : all_options()) {
        const std::string name = option.variable();
        const std::string& value = variables[name];
        if (value.empty() || option.group == Option::Group::input) continue;
        // GPU names have spaces and are split where they are read. The path of a file may have spaces too.
        const bool whole = !option.is_repeatable() || option.name == "gpu" || (option.value == "FILE" && exists(value));
        for (const std::string_view item : whole ? Views{value} : words(value, " \t\n,")) {
            settings_.push_back(
                {std::string(option.name), std::string(trim(item)), name, Origin::settings, variable_layer});
        }
    }
}

void Settings::add_pip_configuration(const std::vector<Setting>& settings) {
    settings_.insert(settings_.begin(), settings.begin(), settings.end());
}

Settings Settings::with(const Arguments& arguments, const std::function<bool(const Setting&)>& keeps) const {
    Settings other = *this;
    std::erase_if(other.settings_, std::not_fn(keeps));
    for (const auto& [name, value] : arguments)
        other.settings_.push_back({name, value, "--" + name, Origin::request, flag_layer});
    return other;
}

const Setting* Settings::winner(std::string_view name) const {
    const auto reversed = settings_ | std::views::reverse;
    return find_by(reversed, name, &Setting::name);
}

std::string Settings::text(SingleKey key) const {
    const Setting* setting = winner(key.name());
    return setting == nullptr ? "" : setting->value;
}

bool Settings::flag(FlagKey key) const {
    const Setting* setting = winner(key.name());
    if (setting == nullptr || is_one_of(lower(setting->value), {"0", "false", "no", "off", "n", "f"})) return false;
    if (reads_as_true(setting->value)) return true;
    throw bad_input(quote(setting->value) + " is neither true nor false").at(setting->place);
}

int Settings::number(SingleKey key, int fallback) const {
    const Setting* setting = winner(key.name());
    if (setting == nullptr) return fallback;
    const auto number = Dotted::parse(setting->value);
    if (!number || number->size() > 2) throw bad_input(quote(setting->value) + " is not a number").at(setting->place);
    return (*number)[0] + ((*number)[1] > 0 ? 1 : 0);
}

std::string Settings::given_format(const Strings& formats) const {
    const Setting* chosen = find("format");
    if (chosen != nullptr && chosen->place.starts_with("--")) return choice("format", formats);
    return flag("json") ? "json" : formats.front();
}

std::string Settings::choice(SingleKey key, const Strings& choices) const {
    const Setting* setting = winner(key.name());
    if (setting == nullptr) return choices.front();
    if (has(choices, lower(setting->value))) return lower(setting->value);
    throw bad_input(fmt::format("{} is not {}", quote(setting->value), in_words(choices, "or")),
                    did_you_mean(setting->value, choices))
        .at(setting->place);
}

std::vector<Setting> Settings::files() const {
    std::vector<Setting> found = settings_;
    std::erase_if(found, [](const Setting& setting) {
        const Option& option = *find_option(setting.name);
        return option.acts || !is_one_of(option.value, {"FILE", "PATH"});
    });
    return found;
}

std::vector<Setting> Settings::given() const {
    std::vector<Setting> found = settings_;
    std::erase_if(found, [](const Setting& setting) { return setting.layer != flag_layer; });
    return found;
}

std::vector<Setting> Settings::all(std::initializer_list<ListKey> keys) const {
    std::vector<Setting> found;
    for (const Setting& setting : settings_) {
        if (std::ranges::find(keys, setting.name, &ListKey::name) == keys.end()) continue;
        if (find_option(setting.name)->kind == Option::Kind::sum || setting.layer == winner(setting.name)->layer)
            found.push_back(setting);
    }
    return found;
}

std::string cache_directory(const Settings& settings, const Variables& variables) {
    if (!settings.text("cache-dir").empty()) return absolute_path(settings.text("cache-dir"));
    if (variables["XDG_CACHE_HOME"].starts_with('/')) return variables["XDG_CACHE_HOME"] + "/wheelguard";
    const std::string home = home_directory(variables);
    return home.empty() ? home : absolute_path(home + "/.cache/wheelguard");
}

std::string guards_directory(const std::string& cache_directory) {
    if (cache_directory.empty())
        throw environment_error("there is no cache directory for the guard's files", "Set HOME or pass --cache-dir.");
    return cache_directory + "/guards";
}

}  // namespace wg
