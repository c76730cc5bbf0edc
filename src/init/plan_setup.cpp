#include "init/plan_setup.hpp"

#include "check/check.hpp"
#include "init/project_tables.hpp"
#include "installers/read_installer.hpp"
#include "report/install_plan.hpp"

namespace wg {
namespace {

std::optional<Tool> tool_asked_for(const Settings& settings) {
    if (settings.find("tool") == nullptr) return std::nullopt;
    const std::string name = settings.choice("tool", {"uv", "poetry", "pdm", "pip"});
    if (name == "pip")
        throw bad_input("pip has no tables that choose a build",
                        "Use `wheelguard lock -r pyproject.toml` for each target.")
            .at("--tool");
    if (name == "uv") return Tool::uv;
    return name == "pdm" ? Tool::pdm : Tool::poetry;
}

std::map<std::string, Version> versions_locked_for(const Manifest& manifest, const PartList& selected,
                                                   const MarkerEnvironment& environment) try {
    const std::optional<LockFile> file = lock_of(manifest, selected);
    const Lock lock = file ? file->read(environment, selected) : Lock();
    std::map<std::string, Version> versions;
    for (const LockedPackage& package : lock.packages) {
        if (std::ranges::count(lock.packages, package.name, &LockedPackage::name) == 1)
            versions.try_emplace(package.name, package.version);
    }
    return versions;
} catch (const Error&) {
    return {};  // The tool will make the lock again.
}

/// What each machine has taken so far, by the lock and by the tables as they are written.
std::vector<Machine> machines_with_past(TargetFinder& finder, const Manifest& written,
                                        const std::vector<RecordedTarget>& recorded) {
    const bool starts_afresh = finder.setup.settings.flag("upgrade");
    const auto locked = locked_versions(written);
    std::vector<Machine> machines;
    for (Host& host : project_hosts(finder, recorded)) {
        use_project_python(finder.setup, written, host);
        Machine& machine = machines.emplace_back(Machine{.host = std::move(host)});
        if (starts_afresh) continue;
        const auto known = std::ranges::find(recorded, machine.host.name,
                                             [](const RecordedTarget& target) { return target.host.name; });
        const bool has_part = known != recorded.end() && known->part && has(written.offer.parts, *known->part);
        const PartList selected = written.offer.select(has_part ? PartList{*known->part} : PartList());
        const MarkerEnvironment environment = machine.environment();
        machine.earlier_stack =
            known != recorded.end() ? known->stack : stack_named_for(written, selected, environment);
        for (const InputLine& line : demand_of(written, selected, environment).lines) {
            const Specifier* pin = line.requirement.specifiers.pin();
            if (const auto version = pin == nullptr ? std::nullopt : Version::try_parse(pin->operand()))
                machine.preferences.try_emplace(line.requirement.name, *version);
        }
        machine.preferences.merge(versions_locked_for(written, selected, environment));
        // Of the other parts' packages, only a version that the whole lock agrees on is known to be this machine's.
        for (const auto& [name, versions] : locked) {
            if (std::ranges::count(versions, versions.front().public_key(), &Version::public_key) ==
                std::ssize(versions))
                machine.preferences.try_emplace(name, versions.front());
        }
    }
    return machines;
}

/// What a passing fault of an index led to must not be written down for good.
void demand_all_indexes(const Notices& notices, const std::vector<Machine>& machines, bool has_record) {
    require_healthy_indexes({.notices = notices});
    // Behind a mirror that index may never answer. But it did once, if the project has been here before.
    if (const Notice* notice = has_record ? notices.find(codes::torch_index_unreachable) : nullptr) {
        throw environment_error("no build can be recorded, because " + std::string(before(notice->message, ". ")),
                                "Try again with --refresh, name a mirror with --torch-index-url, or pass "
                                "--torch-index-url none to go without it.");
    }
    for (const Machine& machine : machines) {
        for (const ResolvedPackage& package : machine.resolution.packages) {
            if (!package.verified())
                throw environment_error(
                    package.title() + " cannot be recorded: its index is out of reach, so its file is unverified",
                    "Run this where that index can be reached, or name a mirror with --torch-index-url.");
        }
    }
}

/// A partition that nobody named need not be served.
void leave_out_optional(std::vector<Machine>& machines, Notices& notices) {
    if (std::ranges::all_of(machines, &Machine::is_refused)) return;
    std::erase_if(machines, [&](const Machine& machine) {
        if (!machine.is_refused() || !machine.host.is_optional) return false;
        notices.warn(codes::target_left_out,
                     fmt::format("{} is left out: {}", machine.host.name, join(machine.resolution.reasons, "; ")));
        return true;
    });
}

void add_machine_notices(const std::vector<Machine>& machines, Notices& notices) {
    std::map<std::string, Strings> releases;
    for (const Machine& machine : machines) {
        Notices own = machine.host.notices;
        own.add(machine.resolution.notices);
        // The table says as much.
        if (machines.size() > 1) own.remove(codes::no_gpu);
        own.remove(codes::cpu_requested);
        for (Notice notice : own) {
            if (machines.size() > 1) notice.message = machine.host.name + ": " + notice.message;
            notices.add(std::move(notice));
        }
        if (const ResolvedPackage* lead = machine.resolution.find(machine.resolution.lead))
            add_once(releases[lead->name], before(lead->version, "+"));
    }
    for (const auto& [name, versions] : releases) {
        if (versions.size() > 1)
            notices.note(codes::versions_differ,
                         fmt::format("no release of {} was found that runs on every target, so they take {}", name,
                                     in_words(versions)));
    }
}

void note_costs(const Manifest& manifest, const Steering& steering, Notices& notices) {
    Strings packages;
    for (const Steer& steer : steering.steers) {
        const Strings& roots = steering.roots.at(steer.package);
        const auto brings_it = [&](const InputLine& line) { return has(roots, line.requirement.name); };
        const Steering::Choice* choice = steer.part ? steering.choice(*steer.part) : nullptr;
        if (choice != nullptr && choice->is_new && !choice->model &&
            std::ranges::none_of(manifest.dependencies, brings_it))
            add_once(packages, steer.package);
    }
    if (!packages.empty() && manifest.tool != Tool::poetry && steering.usual_part)
        notices.note(
            codes::always_installed,
            fmt::format("choosing a build installs {}, which only an extra or a group asked for", in_words(packages)));
}

void note_dropped_targets(const std::vector<RecordedTarget>& recorded, const std::vector<Machine>& machines,
                          Notices& notices) {
    Strings dropped;
    for (const RecordedTarget& target : recorded) {
        if (std::ranges::none_of(machines,
                                 [&](const Machine& machine) { return machine.host.name == target.host.name; }))
            dropped.push_back(target.host.name);
    }
    if (!dropped.empty())
        notices.warn(
            codes::target_left_out,
            fmt::format("{} will no longer be served. To keep the recorded targets, pass --add", in_words(dropped)));
}

/// The project, as it is written and as it would be without `init`.
struct Draft {
    std::string path = find_project();
    Manifest as_written;
    std::string text;
    Value written;
    std::vector<RecordedTarget> recorded;
    Value plain;
    Manifest manifest;
    /// They are gone from `plain`, as far as they are about builds.
    PoetryClashes clashes;

    explicit Draft(IndexClient& client) {
        if (path.empty())
            throw bad_input("there is no pyproject.toml in this folder or above it", "Start a project with `uv init`.");
        as_written = load_manifest(path, client.files, tool_asked_for(client.setup.settings));
        const Tool tool = as_written.tool == Tool::none ? Tool::uv : as_written.tool;
        // Only a workspace's root has a say in its lock.
        if (!as_written.root.empty() && as_written.root != as_written.folder)
            path = as_written.root + "/pyproject.toml";
        as_written = load_project(path, client.files, client.setup.variables, tool);
        mark_channels(client, as_written.installer.rules);
        text = client.files.read(path);
        written = at_place(path, [&] { return parse_toml(text); });
        recorded = recorded_targets(written, path, client.setup.facts);
        plain = at_place(path, [&] { return without_steering(written, tool, recorded); });
        manifest = read_as(client, plain);
        clashes = poetry_clashes(manifest, client.setup.facts.packages);
        if (!clashes.empty()) {
            plain = without_clashes(plain, clashes, manifest.installer.rules);
            manifest = read_as(client, plain);
        }
        for (const auto& [name, folder] : manifest.workspace) {
            if (name != manifest.name)
                manifest.dependencies.push_back({.requirement = {.name = name, .url = file_url(folder)}, .text = name});
        }
    }

    /// The manifest that the project would have with these tables.
    [[nodiscard]] Manifest read_as(IndexClient& client, const Value& tables) const {
        RealFiles files(client);
        files.drafts = client.files.drafts;
        files.drafts[real_path(path)] = at_place(path, [&] { return pyproject_text(text, tables); });
        Manifest result = load_project(path, files, client.setup.variables, as_written.tool);
        require_readable(result);
        mark_channels(client, result.installer.rules);
        return result;
    }

    /// `init` chooses among builds, and not among the releases that the project names.
    void require_lockable(IndexClient& client, const std::string& new_text) const {
        const PoetryClashes left = poetry_clashes(read_as(client, parse_toml(new_text)), client.setup.facts.packages);
        if (left.empty()) return;
        throw bad_input(why_poetry_cannot_lock(left),
                        "Give it the same release and source in each, and run this again.")
            .at(path);
    }

    /// All that may be missing where the builds `are_right` is what a source build needs.
    [[nodiscard]] std::vector<FileChange> changes(const Fleet& fleet, const Steering& steering, bool are_right) const {
        if (are_right && steering.source_builds.empty()) return {};
        if (manifest.tool == Tool::uv && manifest.name.empty() && steering.choices.size() > 1) {
            throw bad_input("the targets need different builds, and uv lets only a named project's groups conflict",
                            "Give this file a [project] table with a name and a version.")
                .at(path);
        }
        std::vector<FileChange> all;
        if (manifest.tool == Tool::poetry && steering.choices.size() > 1) {
            const std::string settings = path.substr(0, path.rfind("pyproject.toml")) + "poetry.toml";
            const std::string old = exists(settings) ? read_file(settings) : "";
            all.push_back({settings, old, at_place(settings, [&] { return poetry_settings_text(old); })});
        }
        const auto edited = [&] {
            return pyproject_text(
                text, are_right ? with_source_builds(plain, steering) : with_steering(plain, written, fleet, steering));
        };
        all.push_back({path, text, at_place(path, edited)});
        std::erase_if(all, [](const FileChange& change) { return change.new_text == change.old_text; });
        return all;
    }
};

/// A channel that the project names on a mirror shows where the other channels are.
Input with_channels_of(const Manifest& manifest, Input input) {
    for (const NamedIndex& index : manifest.installer.rules.indexes) {
        if (index.channel && !index.is_flat)
            input.options.extra_indexes.push_back({index.url, Origin::pip_configuration});
    }
    return input;
}

/// Fills in the fleet's machines. Returns the steering of the project as it stands, if that cannot be bettered.
std::optional<Steering> choose_or_keep_builds(IndexClient& client, TargetFinder& finder, const Draft& draft,
                                              Fleet& fleet) {
    const Settings& settings = client.setup.settings;
    std::vector<Machine> as_written = fleet.machines;
    std::optional<Steering> standing;
    // A project with a record is planned anew, since its pins must follow its dependencies.
    if (draft.recorded.empty() && draft.clashes.empty() && !settings.flag("upgrade") &&
        is_one_of(lower(settings.text("accelerator")), {"", "auto"}))
        standing = standing_of(client, finder, draft.as_written, as_written);
    if (!standing || !std::ranges::all_of(as_written, &PartList::empty, &Machine::left_out)) {
        choose_builds(fleet);
        demand_all_indexes(client.setup.notices, fleet.machines, !draft.recorded.empty());
    }
    const auto is_no_worse = [](const Machine& now, const Machine& planned) {
        return std::ranges::all_of(now.left_out, [&](const Part& part) { return has(planned.left_out, part); });
    };
    const bool has_plan = std::ranges::none_of(fleet.machines, &Machine::is_refused);
    if (!standing || (has_plan && !std::ranges::equal(as_written, fleet.machines, is_no_worse))) return std::nullopt;
    fleet.machines = std::move(as_written);
    return standing;
}

}  // namespace

ProjectSetup plan_setup(IndexClient& client, TargetFinder& finder) {
    const Settings& settings = client.setup.settings;
    const Draft draft(client);
    const Manifest& manifest = draft.manifest;
    std::vector<Machine> machines = machines_with_past(finder, draft.as_written, draft.recorded);
    std::vector<Host> hosts(machines.size());
    std::ranges::transform(machines, hosts.begin(), &Machine::host);

    Manifest whole = manifest;
    const auto demand = [&](const Manifest& project, const PartList& selected, const MarkerEnvironment& environment) {
        return whole_demand(project, selected, environment, client.files, whole.installer.rules);
    };
    // The projects in other folders may name indexes of their own.
    for (const auto& pin : demand(manifest, {}, machines.front().environment()).pinned) {
        const auto is_own = [&](const PackageSource& source) {
            return source.package == pin.first && source.index == pin.second;
        };
        if (std::ranges::none_of(manifest.sources, is_own))
            whole.sources.push_back({.package = pin.first, .index = pin.second});
    }
    mark_channels(client, whole.installer.rules);
    const Input input = project_input(client, finder, manifest);
    Inquiry inquiry(client, with_channels_of(manifest, input), hosts);
    inquiry.input = input;

    give_catalogs(client, inquiry, whole, machines);
    Fleet fleet{manifest,        build_parts(manifest, draft.recorded), client.setup.facts, *machines.front().catalog,
                inquiry.request, settings.flag("match-toolkit"),        machines,           demand};
    // No marker can name a group, so in Poetry only an extra chooses a build.
    std::erase_if(fleet.build_parts, [&](const BuildPart& build) {
        return manifest.tool == Tool::poetry && build.part.kind == Part::Kind::group;
    });
    for (const Value& row : draft.plain["tool"]["uv"]["dependency-metadata"].items())
        fleet.described.push_back(normalize_name(row["name"].text()));
    fleet.has_default_build = std::ranges::any_of(draft.recorded, [&](const RecordedTarget& target) {
        return target.part && has(draft.as_written.offer.defaults, *target.part);
    });
    const std::optional<Steering> kept = choose_or_keep_builds(client, finder, draft, fleet);
    leave_out_optional(fleet.machines, client.setup.notices);

    ProjectSetup result{.path = draft.path,
                        .tool = manifest.tool,
                        .machines = fleet.machines,
                        .is_from_record = !draft.recorded.empty() && !names_target(settings) && !settings.flag("add"),
                        .is_left_alone = kept.has_value(),
                        .notices = client.setup.notices};
    result.notices.add(manifest.installer.notices);
    add_machine_notices(result.machines, result.notices);
    if (std::ranges::any_of(fleet.machines, &Machine::is_refused)) return result;
    Steering steering = kept ? *kept : steer(fleet);
    add_source_builds(client, fleet, steering);
    result.changes = draft.changes(fleet, steering, kept.has_value());
    if (!draft.clashes.empty())
        draft.require_lockable(client, result.changes.empty() ? draft.text : result.changes.back().new_text);
    for (size_t i = 0; i < fleet.machines.size(); ++i)
        result.commands.push_back(install_command(result.tool, steering, i));
    result.notices.add(steering.notices);
    note_costs(manifest, steering, result.notices);
    note_dropped_targets(draft.recorded, result.machines, result.notices);
    return result;
}

std::string uv_project_tables(IndexClient& client, ResolvedInput& resolved, const Strings& header) {
    Manifest manifest{.tool = Tool::uv};
    for (const std::string& file : requirement_files(client.setup)) {
        if (after_last(file, '/') == "pyproject.toml")
            manifest.requires_python = load_manifest(file, client.files).requires_python;
    }
    Catalog& catalog = resolved.inquiry.catalog;
    const Machine machine{
        .host = resolved.target.hosts().front(), .catalog = &catalog, .resolution = resolved.resolution};
    const Steering steering =
        steer({.manifest = manifest, .facts = client.setup.facts, .catalog = catalog, .machines = {machine}});
    Pyproject project(Value::object());
    steer_uv(project, steering);
    project.set({"tool", "by-wheelguard"}, {});
    const bool has_source =
        std::ranges::any_of(steering.steers, [](const Steer& steer) { return steer.supply != Supply(); });
    return comments(header) + pyproject_text("", project.document()) +
           (has_source ? "" : comments({"The default index has every build, so no source is needed."}));
}

}  // namespace wg
