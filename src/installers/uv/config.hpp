#pragma once

#include <map>
#include <string_view>

#include "config/settings.hpp"
#include "installers/installer_line.hpp"
#include "installers/model.hpp"

namespace wg {

/// Goes where uv's `--directory` or its variable says, since uv's paths start there. Those of wheelguard's own flags
/// keep their meaning.
void enter_uv_directory(InstallerLine& line, Variables& variables);

/// Gives the line its files, and what they and uv's variables set and it does not overrule, by the names of uv's flags.
/// The files are looked for from the folder `start`. `known` is one that has been read already.
void add_uv_settings(InstallerLine& line, const Variables& variables, const std::string& start,
                     const SettingsFile& known = {});

/// A relative path in that file, made absolute. Anything else stays.
std::string located_beside(const std::string& file, const std::string& location);

/// What the settings of a line come to, for `uv pip` and the project commands alike. `model` is what a project's
/// tables say.
InstallerModel uv_model(const InstallerLine& line, const Variables& variables, InstallerModel model = {});

/// The `index` entries of one table of uv's settings, as they are written.
std::vector<NamedIndex> uv_indexes_in(const Value& table, const std::string& file);

/// Where uv looks, by a line that has its settings. The indexes have their proxies and logins. Those that a project
/// has `declared` serve its sources even where its other settings do not count.
IndexRules uv_index_rules(const InstallerLine& line, const Variables& variables,
                          const std::vector<NamedIndex>& declared = {});

/// Makes the line's arguments for wheelguard say where uv sends the requests, for an index that is typed by its name
/// or has a proxy or a login.
void readdress_typed_indexes(InstallerLine& line, const Variables& variables);

/// The root of the workspace that the project around the absolute folder `start` is a member of, or else `start`.
std::string workspace_root(const std::string& start);
/// The folders of the members, by name. `workspace` is the table of that name in the root's `[tool.uv]`.
std::map<std::string, std::string> workspace_members(const std::string& root, const Value& workspace);

/// Those that uv does not share, in the notation of installer_line.cpp.
constexpr std::string_view uv_options =
    "no-editable no-editable-package= overrides=:override excludes=:exclude build-constraint=:b:build-constraints "
    "extra= all-extras no-verify-hashes require-build-hashes system no-break-system-packages no-build python-platform= "
    "exact strict check output-format= torch-backend= index= default-index= index-strategy= upgrade-package=:P "
    "upgrade-group= resolution= prerelease= prerelease-package= fork-strategy= exclude-newer= exclude-newer-package= "
    "no-sources no-sources-package= reinstall-package= link-mode= compile-bytecode config-setting=:C:config-settings "
    "config-settings-package= no-build-isolation-package= no-cache:n:no-cache-dir refresh python=:p managed-python "
    "no-managed-python no-python-downloads color= system-certs:native-tls offline no-progress directory= project= "
    "config-file= no-config allow-empty-requirements no-allow-empty-requirements no-upgrade deps build-isolation "
    "no-force-reinstall:no-reinstall no-exact:inexact build no-offline no-system verify-hashes no-strict no-refresh "
    "no-compile-bytecode no-system-certs:no-native-tls preview no-preview preview-features=:preview-feature "
    "no-all-extras python-preference= python-fetch= allow-python-downloads show-settings no-installer-metadata "
    "no-require-build-hashes ask:a python-executable= pip-args=";

constexpr std::string_view uv_subcommands =
    "auth run init add remove version sync lock upgrade export tree format check audit tool python pip venv build "
    "publish workspace build-backend cache self clean generate-shell-completion help";
constexpr std::string_view uv_pip_subcommands = "compile sync install uninstall freeze list show tree check debug";

}  // namespace wg
