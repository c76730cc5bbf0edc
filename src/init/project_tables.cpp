#include "init/project_tables.hpp"

#include "init/holds.hpp"

namespace wg {
namespace {

const Strings& added_keys() {
    static const Strings keys = {"tool", "by-wheelguard", "added"};
    return keys;
}

std::string_view without_marker(std::string_view requirement) {
    return trim(before(requirement, ";"));
}

std::string package_of_line(std::string_view requirement) {
    requirement = trim(requirement);
    return normalize_name(requirement.substr(0, requirement.find_first_of(" =<>!~[(;@")));
}

/// A requirement that is only for other machines keeps its build.
Value untagged_list(const Value& list, const Steering& steering, const PackageFacts& facts) {
    Value result = Value::array();
    for (const Value& item : list.items()) {
        const bool may_name_build = contains(item.text(), "+") || contains(item.text(), ".whl");
        // PDM also allows pip's `-e URL` here.
        const auto plain = may_name_build && !item.text().starts_with('-')
                               ? in_any_build(Requirement::parse(item.text()), facts)
                               : std::nullopt;
        result.push(!plain || !holds_in_any(plain->marker, steering.environments)
                        ? item
                        : plain->text() + (plain->marker ? "; " + plain->marker->text() : ""));
    }
    return result;
}

/// The texts under every such key, however deep.
void gather_texts(const Value& value, std::string_view key, Strings& texts) {
    for (const Value& item : value.items()) gather_texts(item, key, texts);
    for (const auto& [name, member] : value.members()) {
        if (name == key && member.is(Value::Kind::string)) texts.push_back(member.text());
        gather_texts(member, key, texts);
    }
}

/// Those that only sources can name, and that have just lost their last.
void drop_idle_indexes(Pyproject& project, const Value& written, const Steering& steering, const std::string& tool,
                       const std::string& key) {
    Strings used_before;
    Strings used;
    gather_texts(written["tool"][tool], key, used_before);
    gather_texts(project.at({"tool", tool}), key, used);
    gather_texts(project.at({"tool", "by-wheelguard"}), key, used);
    project.remove_items({"tool", tool, key}, [&](const Value& row) {
        const bool is_explicit = row["explicit"].is_true() || row["priority"].text() == "explicit";
        const bool was_in_use = has(used_before, row["name"].text()) || steering.is_channel(row["url"].text());
        return is_explicit && !row["default"].is_true() && was_in_use && !has(used, row["name"].text());
    });
}

/// The words that add `part` in the tool's own install command.
Strings asking_words(Tool tool, const Part& part) {
    if (tool == Tool::poetry) return {part.kind == Part::Kind::extra ? "--extras" : "--with", part.name};
    return {tool == Tool::uv ? "--" + part.kind_name() : "--group", part.name};
}

/// Those that take it in place of the usual one.
Strings choosing_words(Tool tool, const std::optional<Part>& part, const std::optional<Part>& usual) {
    if (!part) return {};
    const auto is_group = [](const Part& one) { return one.kind == Part::Kind::group; };
    // Poetry's groups may be optional, and then even the usual one has to be named.
    if (part == usual) return tool == Tool::poetry && is_group(*part) ? asking_words(tool, *part) : Strings();
    Strings words;
    if (usual && (tool != Tool::poetry || is_group(*usual)))
        words = {tool == Tool::uv ? "--no-group" : "--without", usual->name};
    append(words, asking_words(tool, *part));
    if (tool == Tool::pdm) append(words, Strings{"--lockfile", "pdm." + part->name + ".lock"});
    return words;
}

/// The `targets` of the record.
Value record_of_targets(const std::vector<Machine>& machines, const Steering& steering) {
    Value targets = Value::array();
    bool has_first = machines.size() == 1;
    for (size_t i = 0; i < machines.size(); ++i) {
        Value target = short_profile(machines[i].host);
        const std::optional<Part>& part = steering.parts[i];
        target.set("build", Value::text_or_null(machines[i].resolution.backend));
        if (part) target.set(part->kind_name(), part->name);
        if ((!steering.usual_part || part == steering.usual_part) && !std::exchange(has_first, true))
            target.set("first", true);
        targets.push(std::move(target));
    }
    return targets;
}

}  // namespace

void Pyproject::push(const Strings& keys, const Value& item) {
    const std::vector<Value> items = items_of(at(keys));
    if (std::ranges::none_of(items, [&](const Value& known) { return same_content(known, item); }))
        set(keys, Value::array(items).push(item));
}

void Pyproject::remove_items(const Strings& keys, const std::function<bool(const Value&)>& is_unwanted) {
    std::vector<Value> items = items_of(at(keys));
    if (std::erase_if(items, is_unwanted) > 0) set(keys, items.empty() ? Value() : Value::array(items));
}

void Pyproject::set_in_row(const Strings& keys, const std::string& name, const std::string& key, const Value& value) {
    Value rows = Value::array();
    for (Value row : at(keys).items()) {
        if (row["name"].text() == name) set_value_at(row, {key}, value);
        rows.push(std::move(row));
    }
    set(keys, rows);
}

Strings Pyproject::keys_of(Strings table, const std::string& name) const {
    const auto& members = at(table).members();
    const auto found =
        std::ranges::find(members, name, [](const Value::Member& member) { return normalize_name(member.first); });
    table.push_back(found == members.end() ? name : found->first);
    return table;
}

Strings Pyproject::keys_of(const Part& part) const {
    return keys_of(
        part.kind == Part::Kind::group ? Strings{"dependency-groups"} : Strings{"project", "optional-dependencies"},
        part.name);
}

bool Pyproject::names(const Strings& list, const std::string& package) const {
    return std::ranges::any_of(at(list).items(),
                               [&](const Value& item) { return package_of_line(item.text()) == package; });
}

void Pyproject::add_requirement(const Strings& list, const std::string& line) {
    // The project's own line says as much, if it has no marker.
    if (std::ranges::count(at(list).items(), without_marker(line), &Value::text) == 0) push(list, line);
    note_added(line);
}

void Pyproject::note_added(std::string_view requirement) {
    // What the record has is taken back, so it must have nothing that the project says itself.
    if (!has(own_, without_marker(requirement))) push(added_keys(), without_marker(requirement));
}

bool Pyproject::was_added(std::string_view requirement) const {
    return std::ranges::count(at(added_keys()).items(), without_marker(requirement), &Value::text) > 0;
}

bool Pyproject::was_steered(const std::string& package) const {
    return names(added_keys(), normalize_name(package));
}

void Pyproject::note_bound(const std::string& index, const std::string& package) {
    set({"tool", "by-wheelguard", "asked", index, normalize_name(package)}, true);
}

bool Pyproject::was_bound(const std::string& index, const std::string& package) const {
    return at({"tool", "by-wheelguard", "asked", index, normalize_name(package)}).is_true();
}

void Pyproject::remove_added(const Strings& list) {
    remove_items(list, [this](const Value& item) { return was_added(item.text()); });
}

void Pyproject::prepare(const Steering& steering, const PackageFacts& facts) {
    std::vector<Strings> lists = {
        {"project", "dependencies"}, {"tool", "uv", "constraint-dependencies"}, {"tool", "uv", "dev-dependencies"}};
    for (const Part::Kind kind : {Part::Kind::extra, Part::Kind::group}) {
        Strings table = keys_of({kind, {}});
        table.pop_back();
        for (const auto& [name, list] : at(table).members()) {
            const Steering::Choice* choice = steering.choice({kind, normalize_name(name)});
            if (choice == nullptr || choice->is_used) lists.push_back(keys_of(table, normalize_name(name)));
        }
    }
    for (const Strings& list : lists) {
        if (at(list).is(Value::Kind::array)) set(list, untagged_list(at(list), steering, facts));
        for (const Value& item : at(list).items()) {
            // A plain requirement is never taken for a pin, and pins are taken back only from these.
            const bool is_choice = list.size() > 1 && list.back() != "dependencies";
            if (is_choice || contains(item.text(), ";") || package_of_line(item.text()) == item.text())
                own_.emplace_back(without_marker(item.text()));
        }
    }
    for (const Steering::Choice& choice : steering.choices) {
        if (choice.is_new && choice.model && !at(keys_of(*choice.model)).is_null())
            set(keys_of(choice.part), untagged_list(at(keys_of(*choice.model)), steering, facts));
    }
}

std::string Pyproject::index_for(const Strings& rows, const Supply& supply, const Value& row) {
    Strings taken;
    for (const Value& known : at(rows).items()) {
        if (same_index(known["url"].text(), supply.url) && !known["name"].is_null()) return known["name"].text();
        taken.push_back(known["name"].text());
    }
    std::string name = supply.name;
    for (int number = 2; has(taken, name); ++number) name = fmt::format("{}-{}", supply.name, number);
    Value added = Value::object({{"name", name}, {"url", without_login(supply.url)}});
    for (const auto& [key, value] : row.members()) added.set(key, value);
    push(rows, added);
    return name;
}

std::vector<Value> items_of(const Value& value) {
    return value.is_null() || value.is(Value::Kind::array) ? value.items() : std::vector{value};
}

Value one_or_list(const std::vector<Value>& items) {
    if (items.size() > 1) return Value::array(items);
    return items.empty() ? Value() : items.front();
}

Value without_steering(const Value& pyproject, Tool tool, const std::vector<RecordedTarget>& targets) {
    Pyproject project(pyproject);
    if (tool == Tool::poetry) unsteer_poetry(project);
    PartList made;
    for (const RecordedTarget& target : targets) {
        if (!target.part) continue;
        const Strings old_extra = project.keys_of({"tool", "poetry", "extras"}, target.part->name);
        const Strings list = project.at(old_extra).is_null() ? project.keys_of(*target.part) : old_extra;
        project.remove_added(list);
        if (!project.at(list).items().empty()) continue;
        project.set(list, {});
        made.push_back(*target.part);
    }
    if (tool == Tool::uv) unsteer_uv(project, made);
    if (tool == Tool::pdm) unsteer_pdm(project);
    for (const char* key : {"added", "asked", "targets"}) project.set({"tool", "by-wheelguard", key}, {});
    return project.document();
}

Value with_steering(const Value& plain, const Value& written, const Fleet& fleet, const Steering& steering) {
    Pyproject project(plain);
    const Tool tool = fleet.manifest.tool;
    if (!steering.packages().empty() || !steering.source_builds.empty()) {
        project.prepare(steering, fleet.facts.packages);
        if (tool == Tool::uv) steer_uv(project, steering);
        if (tool == Tool::poetry) steer_poetry(project, steering, fleet.manifest);
        if (tool == Tool::pdm) steer_pdm(project, steering, fleet.manifest);
        // New tables are written in the order of their keys, and the record belongs last.
        Value record = project.at({"tool", "by-wheelguard"});
        project.set({"tool", "by-wheelguard"}, {});
        const Value tools = project.at({"tool"});
        project.set({"tool"}, {});
        project.set({"tool"}, tools);
        set_value_at(record, {"targets"}, record_of_targets(fleet.machines, steering));
        project.set({"tool", "by-wheelguard"}, record);
    } else if (written["tool"]["by-wheelguard"].is_null()) {
        return written;
    }
    // The members of a workspace may name the root's indexes too.
    if (tool == Tool::uv && fleet.manifest.members.empty())
        drop_idle_indexes(project, written, steering, "uv", "index");
    if (tool == Tool::poetry) drop_idle_indexes(project, written, steering, "poetry", "source");
    return project.document();
}

std::string pyproject_text(std::string_view text, const Value& wanted) {
    static const Strings sections = to_strings(words(
        "tool dependency-groups project.optional-dependencies tool.by-wheelguard tool.by-wheelguard.asked tool.uv "
        "tool.uv.sources tool.uv.index tool.uv.dependency-metadata tool.uv.extra-build-dependencies "
        "tool.uv.extra-build-variables tool.pdm "
        "tool.pdm.source tool.poetry tool.poetry.source tool.poetry.extras tool.poetry.*dependencies"));
    return edit_toml(text, wanted, sections);
}

std::string poetry_settings_text(std::string_view text) {
    Value settings = parse_toml(text);
    set_value_at(settings, {"installer", "re-resolve"}, true);
    return edit_toml(text, settings, {"installer"});
}

Strings install_command(Tool tool, const Steering& steering, size_t machine) {
    Strings command;
    for (const auto& [name, value] : steering.variables[machine]) command.push_back(fmt::format("{}={}", name, value));
    if (!command.empty()) command.insert(command.begin(), "env");
    append(command, Strings{lower(tool_name(tool)), tool == Tool::pdm ? "install" : "sync"});
    append(command, choosing_words(tool, steering.parts[machine], steering.usual_part));
    for (const Part& part : steering.wanted[machine]) append(command, asking_words(tool, part));
    return command;
}

}  // namespace wg
