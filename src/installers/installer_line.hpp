#pragma once

#include "base/value.hpp"
#include "config/options.hpp"

namespace wg {

enum class Installer { pip, uv };

/// A uv.toml, or the `[tool.uv]` of a pyproject.toml or a script.
struct SettingsFile {
    std::string path;
    /// Null if there are none.
    Value settings;
};

/// The words after `wheelguard pip` or `wheelguard uv`, sorted out.
struct InstallerLine {
    /// One option with its value, or one operand.
    struct Piece {
        /// The long name, whichever spelling was used; empty for an operand.
        std::string option;
        std::string value;
        Strings words;
        /// The variable or file that sets it, which the installer reads by itself; empty on the command line.
        std::string place;
    };

    Installer installer = Installer::pip;
    /// In order, without wheelguard's own options.
    std::vector<Piece> pieces;
    std::vector<Piece> own_pieces;
    /// What wheelguard takes from the line: its own options, and the installer's that it shares.
    Arguments arguments;
    /// The subcommand, without uv's `pip`. Empty for one that is not guarded.
    std::string job;
    /// It is one of uv's commands for a project or a tool, which have other options and settings than `uv pip`.
    bool is_for_project = false;
    /// The files of uv's that count, the one that wins first.
    std::vector<SettingsFile> files;
    bool dry_run = false;
    /// Something may be installed that wheelguard does not see.
    bool opaque = false;

    [[nodiscard]] bool has_option(std::string_view name) const;
    [[nodiscard]] bool has_any_option(std::initializer_list<std::string_view> names) const;
    /// Whether it stands on the command line itself.
    [[nodiscard]] bool has_typed(std::string_view name) const;
    [[nodiscard]] Strings values(std::string_view name) const;
    /// The one that counts, of an option that takes a single value; or nothing.
    [[nodiscard]] std::string value(std::string_view name) const;
    /// Whether packages go into an environment or a folder like one, rather than being saved as files.
    [[nodiscard]] bool installs() const { return job == "install" || job == "sync"; }
    [[nodiscard]] bool runs_program() const { return job == "run" || job == "tool run"; }
    /// Whether one of its files can be read only once.
    [[nodiscard]] bool reads_pipe() const;
    [[nodiscard]] Strings words() const;
    void remove_options(std::initializer_list<std::string_view> names);
    /// `--gpu and --driver`.
    [[nodiscard]] std::string own_options_in_words() const;
    /// A warning for each option that is not known, since it may change what is installed.
    [[nodiscard]] Strings doubts() const;
};

/// Throws if wheelguard's own options are given to a subcommand that would choose packages without them.
InstallerLine parse_installer_line(Installer installer, const Strings& words);

/// An option that may stand on a wrapper's command line.
struct KnownOption {
    std::string name;
    bool takes_value = false;
    /// The wrapper takes it for itself, and keeps it from the installer.
    bool is_ours = false;
};

/// `spelling` is without its dashes.
std::optional<KnownOption> find_installer_option(Installer installer, std::string_view spelling, bool is_long);

/// The same for one of uv's project commands, which is `job`.
std::optional<KnownOption> find_project_option(std::string_view spelling, bool is_long, const std::string& job);

/// wheelguard's option of the same meaning as one of the installer's, with its value; none if it has no such option.
std::optional<std::pair<std::string, std::string>> as_own_argument(const std::string& name, const std::string& value);
/// Whether the option brings requirements that wheelguard does not read.
bool hides_requirements(std::string_view name);

/// An index as uv takes it: `URL` or `name=URL`.
struct IndexArgument {
    std::string name;
    std::string url;

    static IndexArgument parse(std::string_view text);
};

}  // namespace wg
