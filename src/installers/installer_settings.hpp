#pragma once

#include "config/settings.hpp"
#include "installers/installer_line.hpp"

// The installer's variables and configuration files, as pieces of its line.
namespace wg {

/// Adds what they set and the line does not overrule. `prefix` is that of pip's environment.
void add_installer_settings(InstallerLine& line, const Variables& variables, const std::string& prefix);
/// The same for `options` that have been read, of which the first wins.
void add_implied_options(InstallerLine& line, const std::vector<Setting>& options);

/// Those pieces as wheelguard's own settings, where it has any of the same meaning.
std::vector<Setting> implied_settings(const InstallerLine& line, const Variables& variables);

/// The indexes and constraints files alone, for a command that has no line of uv's.
std::vector<Setting> read_uv_configuration(const Variables& variables);

/// For a run of ours that needs no index. Whatever the user's variables and files say, as of a prefix, a dry run or an
/// exact sync, the installer then does only what its line says, and only to the environment named there.
Variables without_installer_settings(const Variables& variables);

}  // namespace wg
