#pragma once

#include "base/toml_edit.hpp"
#include "init/steering.hpp"
#include "installers/project_channels.hpp"

// The whole of a pyproject.toml, with and without what `init` adds to it.
namespace wg {

/// A pyproject.toml as a value, and the changes to it that all the tools need.
class Pyproject {
public:
    explicit Pyproject(Value document) : document_(std::move(document)) {}

    [[nodiscard]] const Value& document() const { return document_; }
    [[nodiscard]] const Value& at(const Strings& keys) const { return value_at(document_, keys); }
    /// Null removes it.
    void set(const Strings& keys, Value value) { set_value_at(document_, keys, std::move(value)); }
    /// Unless the array has it already.
    void push(const Strings& keys, const Value& item);
    /// Of an array, or of a value that stands for an array of one. If nothing is left, the key goes too.
    void remove_items(const Strings& keys, const std::function<bool(const Value&)>& is_unwanted);
    /// Sets a member of the row with that `name`.
    void set_in_row(const Strings& keys, const std::string& name, const std::string& key, const Value& value);

    /// `table`, and the key in it that spells this package, extra or group.
    [[nodiscard]] Strings keys_of(Strings table, const std::string& name) const;
    /// The part's list of requirements in the standard tables.
    [[nodiscard]] Strings keys_of(const Part& part) const;
    [[nodiscard]] bool names(const Strings& list, const std::string& package) const;

    /// Adds a requirement that is `init`'s own, and notes it in the record.
    void add_requirement(const Strings& list, const std::string& line);
    void note_added(std::string_view requirement);
    /// Whether the record has this requirement, whatever its marker.
    [[nodiscard]] bool was_added(std::string_view requirement) const;
    [[nodiscard]] bool was_steered(const std::string& package) const;
    /// Notes that the project itself binds the package to the index of that name, so that this is never taken back.
    void note_bound(const std::string& index, const std::string& package);
    [[nodiscard]] bool was_bound(const std::string& index, const std::string& package) const;
    void remove_added(const Strings& list);

    /// Makes the parts that are new, and takes the builds out of the project's own requirements.
    void prepare(const Steering& steering, const PackageFacts& facts);
    /// The name of the row for this supply among `rows`. If there is none, `row` is added with a name and the URL.
    std::string index_for(const Strings& rows, const Supply& supply, const Value& row);

private:
    Value document_;
    /// The project's own requirements, less their markers.
    Strings own_;
};

/// An array's items, or else the value itself.
std::vector<Value> items_of(const Value& value);
/// A list of one is written as its item, and an empty one not at all.
Value one_or_list(const std::vector<Value>& items);

// For each tool: taking back what `init` wrote, given the parts that it made, and writing it.
void unsteer_uv(Pyproject& project, const PartList& made);
void steer_uv(Pyproject& project, const Steering& steering);
void unsteer_poetry(Pyproject& project);
void steer_poetry(Pyproject& project, const Steering& steering, const Manifest& manifest);
void unsteer_pdm(Pyproject& project);
void steer_pdm(Pyproject& project, const Steering& steering, const Manifest& manifest);

/// With no build in the entries that clash, but for those that an extra chooses. `rules` are marked.
Value without_clashes(const Value& pyproject, const PoetryClashes& clashes, const IndexRules& rules);

/// For a project of uv's whose builds need no steering.
Value with_source_builds(const Value& plain, const Steering& steering);

// Writes what `recorded_targets` reads.

/// As it would be had `init` never run, but for indexes that nothing uses.
Value without_steering(const Value& pyproject, Tool tool, const std::vector<RecordedTarget>& targets);
/// `plain` is what `without_steering` made of `written`, and what the fleet's manifest was read from.
Value with_steering(const Value& plain, const Value& written, const Fleet& fleet, const Steering& steering);
/// `text`, edited to hold `wanted`.
std::string pyproject_text(std::string_view text, const Value& wanted);

/// A poetry.toml with which Poetry heeds the extra that is chosen. The markers in its lock lose that extra as soon
/// as another package needs the one that is steered, and then it installs every build at once.
std::string poetry_settings_text(std::string_view text);

/// The command that installs the project on the machine at that place in the fleet.
Strings install_command(Tool tool, const Steering& steering, size_t machine);

}  // namespace wg
