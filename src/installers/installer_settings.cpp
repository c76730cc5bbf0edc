#include "installers/installer_settings.hpp"

#include "installers/pip/config.hpp"
#include "installers/uv/config.hpp"

namespace wg {
namespace {

bool takes_list(const std::string& option) {
    return option.ends_with("-package") || option.ends_with("-index") ||
           is_one_of(option, {"requirement", "constraint", "editable", "overrides", "excludes", "index",
                              "extra-index-url", "find-links", "trusted-host", "only-binary", "no-binary", "platform",
                              "extra", "group", "all-releases"});
}

std::string negation_of(const std::string& flag) {
    return flag.starts_with("no-") ? flag.substr(3) : "no-" + flag;
}

/// `uv pip sync` takes its files as they are.
bool is_unknown_to_sync(const std::string& option) {
    return is_one_of(option, {"overrides", "excludes", "resolution", "upgrade", "upgrade-package"});
}

std::vector<Setting> pips_options(const InstallerLine& line, const Variables& variables, const std::string& prefix) {
    std::vector<Setting> options;
    for (Setting option : read_pip_options(variables, prefix, line.job, line.has_option("isolated"))) {
        const auto known = find_installer_option(Installer::pip, option.name, true);
        if (!known || known->is_ours) continue;
        // pip stores the value as it is in a switch whose meaning is the opposite.
        if (known->name == "no-build-isolation") option.value = reads_as_true(option.value) ? "false" : "true";
        for (const std::string_view item : takes_list(known->name) ? words(option.value) : Views{option.value})
            options.push_back({known->name, expand_home(std::string(item), variables), option.place});
    }
    return options;
}

}  // namespace

void add_installer_settings(InstallerLine& line, const Variables& variables, const std::string& prefix) {
    if (line.installer == Installer::pip) return add_implied_options(line, pips_options(line, variables, prefix));
    const std::string project = line.has_option("project") ? line.value("project") : variables["UV_PROJECT"];
    add_uv_settings(line, variables, project.empty() ? "." : project);
    return readdress_typed_indexes(line, variables);
}

void add_implied_options(InstallerLine& line, const std::vector<Setting>& options) {
    Strings settled_flags;
    for (const Setting& option : options) {
        const KnownOption known =
            find_installer_option(line.installer, option.name, true).value_or(KnownOption{option.name, true});
        const std::string& name = known.name;
        // In uv a flag hides its variable, and adds to the files.
        if ((option.place.starts_with("UV_") && line.has_typed(name)) ||
            (line.job == "sync" && !line.is_for_project && is_unknown_to_sync(name)))
            continue;
        if (!known.takes_value) {
            if (has(settled_flags, name) || line.has_typed(negation_of(name))) continue;
            settled_flags.push_back(name);
            if (!reads_as_true(option.value)) continue;
        }
        line.opaque |= hides_requirements(name);
        // Of single values the last one counts.
        line.pieces.insert(takes_list(name) ? line.pieces.end() : line.pieces.begin(),
                           {name, known.takes_value ? option.value : "true", {}, option.place});
    }
}

std::vector<Setting> implied_settings(const InstallerLine& line, const Variables& variables) {
    std::vector<Setting> settings;
    for (const InstallerLine::Piece& piece : line.pieces) {
        const bool is_uvs_index = line.installer == Installer::uv &&
                                  is_one_of(piece.option, {"index", "default-index", "index-url", "extra-index-url"});
        if (piece.place.empty() || is_uvs_index || piece.option == "cache-dir") continue;
        if (auto own = as_own_argument(piece.option, piece.value))
            settings.push_back({own->first, own->second, piece.place, Origin::pip_configuration});
    }
    if (line.installer == Installer::pip) return settings;
    for (const NamedIndex& index : uv_index_rules(line, variables).indexes) {
        const char* option = index.use == NamedIndex::Use::last ? "index-url" : "extra-index-url";
        if (index.serves_unnamed())
            settings.push_back({index.is_flat ? "find-links" : option, index.address(), {}, Origin::pip_configuration});
    }
    return settings;
}

std::vector<Setting> read_uv_configuration(const Variables& variables) {
    InstallerLine line{.installer = Installer::uv};
    add_installer_settings(line, variables, {});
    std::vector<Setting> settings = implied_settings(line, variables);
    std::erase_if(settings, [](const Setting& setting) {
        return !setting.is_one_of(
            {"index-url", "extra-index-url", "find-links", "no-index", "constraint", "trusted-host", "offline"});
    });
    return settings;
}

Variables without_installer_settings(const Variables& variables) {
    Variables plain = variables;
    for (const auto& [name, value] : variables.all()) {
        const bool is_harmless =
            is_one_of(after(name, "_"), {"BREAK_SYSTEM_PACKAGES", "CACHE_DIR", "NO_CACHE", "LINK_MODE", "COMPILE",
                                         "NO_COMPILE", "COMPILE_BYTECODE"});
        if ((name.starts_with("PIP_") || name.starts_with("UV_")) && !is_harmless) plain.unset(name);
    }
    plain.set("PIP_CONFIG_FILE", "/dev/null");
    plain.set("PIP_DISABLE_PIP_VERSION_CHECK", "1");
    plain.set("PIP_ROOT_USER_ACTION", "ignore");
    plain.set("UV_NO_CONFIG", "1");
    return plain;
}

}  // namespace wg
