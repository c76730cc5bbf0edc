#pragma once

#include <optional>

#include "base/error.hpp"
#include "base/value.hpp"
#include "installers/installer_line.hpp"
#include "installers/model.hpp"

namespace wg {

/// An extra or a dependency group: what one install of a project may have and another may not.
struct Part {
    enum class Kind { extra, group };

    Kind kind = Kind::extra;
    /// Normalised.
    std::string name;

    [[nodiscard]] std::string kind_name() const { return kind == Kind::extra ? "extra" : "group"; }
    /// `extra gpu`.
    [[nodiscard]] std::string title() const { return kind_name() + " " + name; }
    /// The one that a table names under the key `extra` or `group`, as uv's tables do.
    static std::optional<Part> named_in(const Value& entry);
    friend auto operator<=>(const Part&, const Part&) = default;
};

using PartList = std::vector<Part>;

/// The installs that a project, or its lock, offers.
struct Offer {
    PartList parts;
    /// What the tool installs unasked.
    PartList defaults;
    /// Any group that is added is a default too, as under uv's `default-groups = "all"`.
    bool defaults_to_all_groups = false;
    /// Of each, an install may have one part at most.
    std::vector<PartList> conflicts;

    [[nodiscard]] bool conflict(const Part& one, const Part& other) const;
    /// The parts that are `asked` for, and the defaults that do not conflict with them.
    /// Throws if one is unknown or two conflict.
    [[nodiscard]] PartList select(const PartList& asked) const;
};

/// What installs a project. With `none`, it has only the standard tables and no lock.
enum class Tool { none, uv, poetry, pdm };

/// `uv`, `Poetry`, `PDM` or `pip`.
std::string tool_name(Tool tool);
/// `uv.lock`, and so on; empty for `none`.
std::string lock_name(Tool tool);

/// An entry of `[tool.uv.sources]`, or a Poetry dependency's `source`, `url`, `path` or `git`.
struct PackageSource {
    std::string package;
    /// One of these three is set. A path is a `file:` URL.
    std::string index;
    std::string url;
    bool in_workspace = false;

    std::optional<Marker> marker;
    /// The extra or group to which it is limited.
    std::optional<Part> part;
    std::string place;
};

struct PartDependencies {
    Part part;
    /// With those of the groups that it includes.
    std::vector<InputLine> lines;

    [[nodiscard]] bool names_any(const Strings& packages) const;
};

/// What a pyproject.toml or a script asks of its tool. Poetry's own notation is turned into the standard one.
struct Manifest {
    /// As the user would write it.
    std::string path;
    /// Absolute.
    std::string folder;
    Tool tool = Tool::none;
    bool is_script = false;
    /// Normalised; empty if it has none.
    std::string name;
    std::string requires_python;

    /// False if only a build could tell the dependencies.
    bool is_readable = true;
    std::vector<InputLine> dependencies;
    /// They only bind the groups that are installed, as under uv's `--only-group`.
    bool omits_dependencies = false;
    /// One for each of `offer.parts`, in that order.
    std::vector<PartDependencies> parts;
    Offer offer;

    /// Whether parts that an install leaves out still bind it, as one lock serves all. PDM locks only those asked for.
    bool shares_lock = false;
    std::vector<PackageSource> sources;
    /// By its tables alone, unless it comes from `load_project`.
    InstallerModel installer;
    /// The `[tool.uv]` of the workspace's root, or else its own, with an absolute path.
    SettingsFile uv_table;
    /// uv's `environments`: it locks only for these. Empty for all.
    std::vector<Marker> environments;
    /// Shell patterns of folders, from `[tool.uv.workspace]`.
    Strings members;

    /// The folder of the workspace, which has the lock. Outside one, it is `folder`.
    std::string root;
    /// The folders of the workspace's members, by name.
    std::map<std::string, std::string> workspace;

    /// Adds the part if it is new.
    std::vector<InputLine>& lines_of(const Part& part);
};

/// Reads as `tool` does, or else as the tool that the tables and the locks beside `path` point to.
/// Errors name the file and line.
Manifest read_manifest(const Value& pyproject, const std::string& path, InputFiles& files,
                       std::optional<Tool> tool = {});

/// Null if there is no such file.
Value toml_if_any(const std::string& path);
/// From the working folder if it lies in there, for messages.
std::string short_path(const std::string& path);

/// What the readers of each tool's tables share. Its errors name the value's line, and call it `key`.
struct TableReader {
    Manifest& manifest;
    InputFiles& files;

    [[nodiscard]] std::string place(const Value& value) const { return place_of(value, manifest.path); }
    [[noreturn]] void fail(const Value& value, const std::string& message, const std::string& hint = {}) const;
    /// Warns that `what` may change the pick and is not modelled, if the value is there.
    void ignore(const Value& value, std::string_view what) const;

    /// A missing value counts as empty or false.
    [[nodiscard]] std::string text(const Value& value, std::string_view key) const;
    [[nodiscard]] Strings strings(const Value& value, std::string_view key) const;
    [[nodiscard]] bool flag(const Value& value, std::string_view key) const;
    [[nodiscard]] const std::vector<Value>& list(const Value& value, std::string_view key) const;
    [[nodiscard]] const std::vector<Value::Member>& table(const Value& value, std::string_view key) const;
    [[nodiscard]] std::optional<Marker> marker(const Value& value, std::string_view key) const;

    /// `written` as a requirement at the place of `value`.
    [[nodiscard]] InputLine line(std::string_view written, const Value& value) const;
    [[nodiscard]] std::vector<InputLine> requirements(const Value& value, std::string_view key) const;
    /// A URL as it is, and a path, from the project's folder, as a `file:` URL.
    [[nodiscard]] std::string url(const std::string& location) const;
};

/// Each adds its tool's table to a manifest that holds the standard ones.
void read_uv_table(const Value& uv, const TableReader& reader);
/// The part of that which `uv pip` obeys too: constraints, overrides and exclusions.
void read_uv_limits(const Value& uv, const TableReader& reader);
void read_poetry_table(const Value& pyproject, const TableReader& reader);
void read_pdm_table(const Value& pdm, const TableReader& reader);

}  // namespace wg
