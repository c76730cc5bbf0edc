#include "installers/pip/config.hpp"

#include "os/files.hpp"
#include "os/process.hpp"

namespace wg {
namespace {

using IniSection = std::map<std::string, Setting>;

/// Later files win.
Strings configuration_files(const Variables& variables, const std::string& prefix, bool is_isolated) {
    const std::string& named = variables["PIP_CONFIG_FILE"];
    if (named == "/dev/null") return {};
    Strings files;
    const std::string folders = variables["XDG_CONFIG_DIRS"].empty() ? "/etc/xdg" : variables["XDG_CONFIG_DIRS"];
    for (const std::string_view folder : words(folders, ":")) files.push_back(std::string(folder) + "/pip/pip.conf");
    files.emplace_back("/etc/pip.conf");
    if (!is_isolated && (named.empty() || !exists(named)))
        append(files, Strings{home_directory(variables) + "/.pip/pip.conf", config_home(variables) + "/pip/pip.conf"});
    if (!prefix.empty()) files.push_back(prefix + "/pip.conf");
    if (!named.empty()) files.push_back(named);
    return files;
}

Setting& put_ini_key(IniSection& section, std::string_view key, std::string_view value, const std::string& place) {
    std::string name = replace_all(lower(trim(key)), "_", "-");
    if (name.starts_with("--")) name.erase(0, 2);
    if (name == "default-timeout") name = "timeout";
    if (name == "pypi-url") name = "index-url";
    return section[name] = {name, std::string(value), place, Origin::pip_configuration};
}

/// The format of Python's configparser: a line that is indented further than its key continues the value.
void read_ini(const std::string& path, std::map<std::string, IniSection>& sections) {
    const std::string text = read_text_file(path);
    IniSection* section = nullptr;
    Setting* entry = nullptr;
    size_t key_indent = 0;
    size_t number = 0;
    for (const std::string_view raw : lines(text)) {
        const std::string place = fmt::format("{}:{}", path, ++number);
        const std::string_view line = trim(raw);
        if (line.empty() || line.starts_with('#') || line.starts_with(';')) continue;
        const size_t indent = raw.find_first_not_of(" \t");
        const size_t separator = line.find_first_of("=:");
        if (entry != nullptr && indent > key_indent) {
            entry->value.append(entry->value.empty() ? "" : "\n").append(line);
        } else if (line.starts_with('[') && contains(line, "]")) {
            section = &sections[std::string(before_last(line.substr(1), ']'))];
            entry = nullptr;
        } else if (section != nullptr && separator != std::string_view::npos) {
            entry = &put_ini_key(*section, line.substr(0, separator), trim(line.substr(separator + 1)), place);
            key_indent = indent;
        } else {
            throw bad_input(section == nullptr ? "pip's configuration must start with a section such as [global]"
                                               : "this is not a 'key = value' line")
                .at(place);
        }
    }
}

}  // namespace

std::vector<Setting> read_pip_options(const Variables& variables, const std::string& prefix,
                                      const std::string& subcommand, bool is_isolated) {
    std::map<std::string, IniSection> sections;
    for (const std::string& path : configuration_files(variables, prefix, is_isolated)) {
        if (try_read_file(path)) read_ini(path, sections);
    }
    for (const auto& [name, value] : variables.all()) {
        if (name.starts_with("PIP_") && !is_isolated) put_ini_key(sections[":env:"], name.substr(4), value, name);
    }
    IniSection merged;
    for (const std::string& name : Strings{"global", subcommand, ":env:"}) {
        for (const auto& [key, entry] : sections[name]) {
            if (!entry.value.empty()) merged[key] = entry;
        }
    }
    std::vector<Setting> options;
    for (const auto& [name, entry] : merged) options.push_back(entry);
    return options;
}

std::vector<Setting> read_pip_configuration(const Variables& variables, const std::string& prefix) {
    std::vector<Setting> settings;
    for (const Setting& entry : read_pip_options(variables, prefix, "install", false)) {
        const Option* option = find_option(entry.name);
        const bool shared = option != nullptr &&
                            (option->group == Option::Group::index || is_one_of(entry.name, {"constraint", "pre"}));
        if (!shared || entry.name == "torch-index-url") continue;
        for (const std::string_view item : option->is_repeatable() ? words(entry.value) : Views{entry.value})
            settings.push_back({entry.name, expand_home(std::string(item), variables), entry.place, entry.origin});
    }
    return settings;
}

InstallerModel pip_model(const InstallerLine& line, std::function<std::optional<Version>()> version) {
    InstallerModel model{.cutoff = line.value("uploaded-prior-to"), .date_means = DateMeans::its_start};
    model.repins_framework = true;
    model.rejects_old_metadata = [version] {
        return version().value_or(Version::parse("24.1")) >= Version::parse("24.1");
    };
    // From 26.3 pip ranks its tags as packaging's `sys_tags` does.
    model.ranks_native_first = [pip = std::move(version)] {
        return pip().value_or(Version::parse("26.3")) >= Version::parse("26.3");
    };
    for (const InstallerLine::Piece& piece : line.pieces) {
        if (piece.option == "all-releases") append(model.prereleases_of, words(piece.value, ","));
        if (is_one_of(piece.option, {"only-final", "ignore-requires-python", "abi", "implementation"}))
            model.ignore(piece.place, "pip's " + piece.option);
    }
    return model;
}

}  // namespace wg
