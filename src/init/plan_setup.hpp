#pragma once

#include "answer/resolved_input.hpp"
#include "hosts/target_finder.hpp"
#include "init/steering.hpp"
#include "installers/index_client.hpp"
#include "report/page.hpp"

namespace wg {

struct FileChange {
    std::string path;
    /// Empty if there is no such file yet.
    std::string old_text;
    std::string new_text;
};

/// What `init` comes to.
struct ProjectSetup {
    std::string path;
    Tool tool = Tool::uv;
    /// In the order in which to write them: the pyproject.toml is last. None if a machine is refused.
    std::vector<FileChange> changes;
    std::vector<Machine> machines;
    /// For each machine, unless one is refused.
    std::vector<Strings> commands;
    /// The machines are those that the project records, and this one was not looked at.
    bool is_from_record = false;
    /// The project serves the machines as it is, so they are not recorded.
    bool is_left_alone = false;
    Notices notices;

    [[nodiscard]] bool is_refused() const { return commands.empty(); }
    /// With no logins.
    [[nodiscard]] std::string diff() const;
};

/// Each machine's build and command, and what to do next; or the refusals.
void write_setup(TextPage& page, const ProjectSetup& setup, bool is_written);
Value setup_json(const ProjectSetup& setup, bool is_written);

/// The difference in the unified form that `patch` reads; empty if there is none.
std::string unified_diff(std::string_view old_text, std::string_view new_text, const std::string& name);

/// What the project in this folder, or the nearest above, must say for each target to take a build that runs.
/// It changes no file.
ProjectSetup plan_setup(IndexClient& client, TargetFinder& finder);

/// The tables that make `uv sync` take the builds of one answer.
std::string uv_project_tables(IndexClient& client, ResolvedInput& resolved, const Strings& header);

/// None unless `check` passes the project as it is written on each machine, with a build that uses its GPU at once.
/// Each machine gets what its install takes, and the parts that fail there as those that are left out.
/// The result steers nothing, and only names each machine's parts.
std::optional<Steering> standing_of(IndexClient& client, TargetFinder& finder, const Manifest& written,
                                    std::vector<Machine>& machines);

}  // namespace wg
