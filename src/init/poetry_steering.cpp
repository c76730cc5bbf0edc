// A steering in Poetry's notation. Its entries for a package must not overlap, and must stand in each table that
// names the package: entries in another table would be locked beside them.
#include "base/url.hpp"
#include "init/holds.hpp"
#include "init/project_tables.hpp"
#include "packaging/filename.hpp"
#include "packaging/name.hpp"

namespace wg {
namespace {

/// Where Poetry lists the dependencies of a group, or with an empty name the main ones.
Strings poetry_table(const Pyproject& project, const std::string& group) {
    if (group.empty()) return {"tool", "poetry", "dependencies"};
    if (group == "dev" && !project.at({"tool", "poetry", "dev-dependencies"}).is_null())
        return {"tool", "poetry", "dev-dependencies"};
    Strings keys = project.keys_of({"tool", "poetry", "group"}, group);
    keys.emplace_back("dependencies");
    return keys;
}

/// The project's own entries, which the record keeps while ours stand in their place.
Strings asked_keys(const std::string& group, const std::string& package) {
    return {"tool", "by-wheelguard", "asked", group.empty() ? "main" : group, package};
}

std::string poetry_versions(std::string_view versions) {
    return std::string(versions.starts_with("==") ? after_last(versions, '=') : versions);
}

/// What the record says of an entry.
std::string entry_requirement(const std::string& package, const Value& entry) {
    if (!entry["url"].is_null()) return package + " @ " + entry["url"].text();
    const std::string& version = entry["version"].text();
    return package + (!version.empty() && is_digit(version.front()) ? "==" : "") + version;
}

/// The keys of each entry, or list of entries, in all of Poetry's tables of dependencies, with its group.
std::vector<std::pair<Strings, std::string>> poetry_entries(const Pyproject& project) {
    Strings groups = {"", "dev"};
    for (const auto& member : project.at({"tool", "poetry", "group"}).members())
        add_once(groups, normalize_name(member.first));
    std::vector<std::pair<Strings, std::string>> all;
    for (const std::string& group : groups) {
        const Strings table = poetry_table(project, group);
        for (const auto& member : project.at(table).members())
            all.emplace_back(table, group).first.push_back(member.first);
    }
    return all;
}

Value as_table(const Value& entry) {
    return entry.is(Value::Kind::object) ? entry : Value::object({{"version", entry}});
}

/// The same release, in any build.
Value entry_without_build(Value entry, bool drops_source) {
    if (drops_source) set_value_at(entry, {"source"}, {});
    if (const auto version = version_of_wheel_url(entry["url"].text()))
        set_value_at(entry.set("version", version->text()), {"url"}, {});
    const std::string version = entry["version"].text();
    if (Stack::find_in(after(version, "+"))) entry.set("version", before(version, "+"));
    return entry;
}

class PoetryWriter {
public:
    PoetryWriter(Pyproject& project, const Steering& steering, const Manifest& manifest)
        : project_(project),
          steering_(steering),
          manifest_(manifest),
          is_standard_(!project.at({"project", "dependencies"}).items().empty() ||
                       (!project.at({"project", "optional-dependencies"}).is_null() &&
                        !project.names({"project", "dynamic"}, "dependencies"))) {}

    void write() {
        for (const Steering::Choice& choice : steering_.choices) {
            Strings keys = extra_keys(choice.part);
            if (project_.at(keys).is_null())
                project_.set(keys, choice.model ? project_.at(extra_keys(*choice.model)) : Value::array());
        }
        for (const std::string& package : steering_.packages()) {
            for (const std::string& group : make_direct(package)) write_entries(group, package);
        }
        const Value sources = project_.at(sources_);
        for (const Value& source : sources.items()) {
            if (steering_.is_channel(source["url"].text()))
                project_.set_in_row(sources_, source["name"].text(), "priority", "explicit");
        }
    }

private:
    [[nodiscard]] Strings extra_keys(const Part& extra) const {
        const bool is_old = project_.at({"project", "optional-dependencies"}).is_null() &&
                            (!is_standard_ || !project_.at({"tool", "poetry", "extras"}).is_null());
        return is_old ? project_.keys_of({"tool", "poetry", "extras"}, extra.name) : project_.keys_of(extra);
    }

    /// Holds where that part is chosen; for none, where no part is. Of several the usual one wins, and then the
    /// earlier, since Poetry would lock a build of its own choice for any case that is left.
    [[nodiscard]] std::string chosen(const std::optional<Part>& part) const {
        const std::optional<Part>& usual = steering_.usual_part;
        Strings terms;
        if (usual && part != usual) terms.push_back(fmt::format("extra != '{}'", usual->name));
        for (const Steering::Choice& choice : steering_.choices) {
            if (choice.part == part && part != usual) break;
            if (choice.part != usual) terms.push_back(fmt::format("extra != '{}'", choice.part.name));
        }
        std::string rivals = join(terms, " and ");
        if (!part) return rivals;
        const std::string own = fmt::format("extra == '{}'", part->name);
        if (part != usual) return all_markers({own, rivals});
        return rivals.empty() ? "" : own + " or " + rivals;
    }

    [[nodiscard]] std::string marker_of(const Steer& steer) const {
        return all_markers({steer.region.marker(), steer.part ? chosen(steer.part) : ""});
    }

    /// Only the project's own requirements can have a source, so the package joins whichever lists bring it.
    /// Returns the groups that have it; an empty name stands for the main dependencies and the extras.
    Strings make_direct(const std::string& package) {
        const Strings& roots = steering_.roots.at(package);
        Strings groups;
        const auto join_list = [&](const std::vector<InputLine>& lines, const std::optional<Part>& part) {
            const auto is_it = [&](const InputLine& line) { return line.requirement.name == package; };
            const auto brings_it = [&](const InputLine& line) { return has(roots, line.requirement.name); };
            const bool is_named = std::ranges::any_of(lines, is_it);
            if (!is_named && (is_in_main_ || std::ranges::none_of(lines, brings_it))) return;
            const bool is_group = part && part->kind == Part::Kind::group;
            add_once(groups, is_group ? part->name : "");
            is_in_main_ |= !part;
            Strings list = {"project", "dependencies"};
            if (part) list = is_group ? project_.keys_of(*part) : extra_keys(*part);
            if (is_named || project_.at(list).items().empty()) return;
            add_to_list(list, package);
        };
        is_in_main_ = false;
        join_list(manifest_.dependencies, {});
        for (const auto& [part, lines] : manifest_.parts) join_list(lines, part);
        for (const Steering::Choice& choice : steering_.choices) {
            // What a new extra copied from its model is in the manifest only as the model's.
            const Strings list = extra_keys(choice.part);
            if (choice.is_new && choice.model && project_.names(extra_keys(*choice.model), package) &&
                !project_.names(list, package))
                add_to_list(list, package);
        }
        return groups;
    }

    void add_to_list(const Strings& list, const std::string& package) {
        Strings markers;
        for (const Steer& steer : steering_.steers) {
            if (steer.package == package) markers.push_back(marker_of(steer));
        }
        const bool is_bare = list.front() == "tool" || steering_.shared.contains(package);
        project_.add_requirement(list, is_bare ? package : package + "; " + join(markers, " or "));
    }

    void write_entries(const std::string& group, const std::string& package) {
        const Strings keys = project_.keys_of(poetry_table(project_, group), package);
        std::vector<Value> own = own_entries(keys);
        if (const auto implied = steering_.implied.find(package); implied != steering_.implied.end()) {
            if (own.empty()) own = {Value::object()};
            for (Value& entry : own) entry.set("source", project_.index_for(sources_, implied->second, {}));
        }
        const bool says_more = std::ranges::any_of(own, [](const Value& entry) { return !entry.members().empty(); });
        if (says_more) project_.set(asked_keys(group, package), one_or_list(own));
        const bool is_listed =
            group.empty() ? is_standard_ : !project_.at(project_.keys_of({Part::Kind::group, group})).is_null();
        Value common = Value::object({{"optional", !is_listed && group.empty() && !is_in_main_ ? true : Value()}});
        if (!own.empty()) common.set("extras", own.front()["extras"]);
        std::vector<Value> entries;
        for (const Steer& steer : steering_.steers) {
            if (steer.package != package) continue;
            Value entry = Value::object({{"version", poetry_versions(steer.versions)}});
            if (steer.supply.kind == Supply::Kind::file)
                entry = Value::object({{"url", before(steer.supply.url, "#")}});
            if (steer.supply.kind == Supply::Kind::index || steer.supply.kind == Supply::Kind::page)
                entry.set("source",
                          project_.index_for(sources_, steer.supply, Value::object({{"priority", "explicit"}})));
            project_.note_added(entry_requirement(package, entry));
            for (const auto& [key, value] : common.members()) entry.set(key, value);
            entries.push_back(entry.set("markers", marker_of(steer)));
        }
        const std::vector<Value> demands = plain_demands(group, package, own);
        if (own.empty() && (steering_.shared.contains(package) || has(steering_.roots.at(package), package)))
            own = {common};
        for (const Value& entry : own) append(entries, entries_for_the_rest(package, entry));
        entries = merged(entries, usual_source(package));
        const auto names_extra = [](const Value& entry) { return contains(entry["markers"].text(), "extra"); };
        if (std::ranges::any_of(entries, names_extra)) append(entries, demands);
        project_.set(keys, one_or_list(entries));
    }

    /// Poetry takes an entry whose marker names an extra for optional, and leaves the package out unless something
    /// else needs it. These entries need it as the project did, and leave its version and source to the others.
    [[nodiscard]] std::vector<Value> plain_demands(const std::string& group, const std::string& package,
                                                   std::vector<Value> own) const {
        if ((group.empty() && !is_in_main_) || !has(steering_.roots.at(package), package)) return {};
        if (own.empty()) own = {Value::object()};
        std::vector<Value> demands;
        for (const Value& entry : own) {
            Value demand = Value::object({{"version", "*"}});
            for (const char* key : {"markers", "platform", "python"}) set_value_at(demand, {key}, entry[key]);
            const auto is_same = [&](const Value& known) { return same_content(known, demand); };
            if (!contains(entry["markers"].text(), "extra") && std::ranges::none_of(demands, is_same))
                demands.push_back(std::move(demand));
        }
        return demands;
    }

    /// Empty if only channels have the package.
    [[nodiscard]] std::string usual_source(const std::string& package) const {
        const auto page = steering_.usual_pages.find(package);
        if (page == steering_.usual_pages.end()) return {};
        for (const NamedIndex& index : manifest_.installer.rules.indexes) {
            if (!index.url.empty() && same_index(join_url(index.url, package), page->second)) return index.name;
        }
        return "PyPI";
    }

    /// Poetry solves once for each mix of entries, so like ones become one. Each names its source, or its version
    /// would be taken to mean the tagged builds too.
    static std::vector<Value> merged(const std::vector<Value>& entries, const std::string& usual) {
        std::vector<Value> all;
        std::vector<Strings> markers;
        for (Value entry : entries) {
            const std::string marker = entry["markers"].text();
            if (entry["source"].is_null() && entry["url"].is_null() && entries.size() > 1)
                entry.set("source", Value::text_or_null(usual));
            set_value_at(entry, {"markers"}, {});
            size_t at = 0;
            while (at < all.size() && !same_content(all[at], entry)) ++at;
            if (at == all.size()) all.push_back(entry);
            markers.resize(all.size());
            markers[at].push_back(marker);
        }
        for (size_t i = 0; i < all.size(); ++i)
            set_value_at(all[i], {"markers"}, Value::text_or_null(join(markers[i], " or ")));
        return all;
    }

    [[nodiscard]] bool is_channel(const Value& name) const {
        return std::ranges::any_of(project_.at(sources_).items(), [&](const Value& source) {
            return same_content(source["name"], name) && steering_.is_channel(source["url"].text());
        });
    }

    /// What is left of such an entry holds only where no target is.
    [[nodiscard]] bool serves_other_platforms(const Value& entry) const {
        const std::string& marker = entry["markers"].text();
        if (!marker.empty() && !holds_in_any(Marker::parse(marker), steering_.environments)) return true;
        const bool is_limited = !marker.empty() || !entry["platform"].is_null();
        return !steering_.left_alone.clauses.empty() && (is_limited || entry["url"].is_null());
    }

    /// As tables, and without the builds that they name for all machines.
    [[nodiscard]] std::vector<Value> own_entries(const Strings& keys) const {
        std::vector<Value> entries;
        for (Value entry : items_of(project_.at(keys))) {
            entry = as_table(entry);
            const bool stays = contains(entry["markers"].text(), "extra") || serves_other_platforms(entry);
            entries.push_back(stays ? entry : entry_without_build(entry, is_channel(entry["source"])));
        }
        return entries;
    }

    /// Where no steer holds, the project's own entry does.
    std::vector<Value> entries_for_the_rest(const std::string& package, Value entry) {
        const std::string own_marker = replace_all(entry["markers"].text(), "\"", "'");
        std::vector<std::optional<Part>> parts;
        for (const Steering::Choice& choice : steering_.choices) {
            if (!contains(own_marker, "extra") ||
                contains(Marker::parse(own_marker).text(), fmt::format("extra == \"{}\"", choice.part.name)))
                parts.emplace_back(choice.part);
        }
        if (parts.empty() || (!steering_.usual_part && !contains(own_marker, "extra"))) parts.emplace_back();
        Strings markers;
        for (const std::optional<Part>& part : parts)
            markers.push_back(all_markers({own_marker, unsteered(package, part)}));
        if (contains(own_marker, "extra") || std::ranges::count(markers, markers.front()) != std::ssize(markers)) {
            for (size_t i = 0; i < parts.size(); ++i) markers[i] = all_markers({markers[i], chosen(parts[i])});
        } else {
            markers.resize(1);
        }
        if (entry["version"].is_null() && entry["url"].is_null()) entry.set("version", "*");
        std::vector<Value> entries;
        const auto shared = steering_.shared.find(package);
        for (const std::string& marker : markers) {
            Value rest = entry;
            if (shared != steering_.shared.end()) {
                const std::string& floor = steering_.python_marker;
                if (!floor.empty())
                    entries.push_back(Value(rest).set("markers", all_markers({marker, replace_all(floor, ">=", "<")})));
                rest.set("version", poetry_versions(shared->second));
                project_.note_added(entry_requirement(package, rest));
            }
            entries.push_back(
                rest.set("markers", Value::text_or_null(all_markers(
                                        {marker, shared == steering_.shared.end() ? "" : steering_.python_marker}))));
        }
        return entries;
    }

    [[nodiscard]] std::string unsteered(const std::string& package, const std::optional<Part>& part) const {
        Strings markers;
        for (const Steer& steer : steering_.steers) {
            if (steer.package == package && (!steer.part || steer.part == part))
                markers.push_back(steer.region.opposite_marker());
        }
        return all_markers(markers);
    }

    Pyproject& project_;
    const Steering& steering_;
    const Manifest& manifest_;
    /// `[project]` lists the dependencies, and Poetry's table only says more of them.
    bool is_standard_;
    /// Whether the package in hand is among the main dependencies.
    bool is_in_main_ = false;
    const Strings sources_ = {"tool", "poetry", "source"};
};

}  // namespace

void unsteer_poetry(Pyproject& project) {
    const Value document = project.document();
    for (const auto& [keys, group] : poetry_entries(project)) {
        const std::string package = normalize_name(keys.back());
        const auto is_ours = [&](const Value& entry) { return project.was_added(entry_requirement(package, entry)); };
        if (std::ranges::any_of(items_of(project.at(keys)), is_ours))
            project.set(keys, project.at(asked_keys(group, package)));
    }
    // The record has our entries too, and one may read as the project's own pin does. Our lines name no version.
    project.remove_items({"project", "dependencies"}, [&](const Value& line) {
        return project.was_added(line.text()) && is_valid_name(trim(before(line.text(), ";")));
    });
    for (const Strings& table :
         {Strings{"project", "optional-dependencies"}, {"dependency-groups"}, {"tool", "poetry", "extras"}}) {
        for (const auto& member : value_at(document, table).members())
            project.remove_added(project.keys_of(table, normalize_name(member.first)));
    }
}

Value without_clashes(const Value& pyproject, const PoetryClashes& clashes, const IndexRules& rules) {
    Pyproject project(pyproject);
    for (const auto& [keys, group] : poetry_entries(project)) {
        const auto clash = clashes.find(normalize_name(keys.back()));
        if (clash == clashes.end()) continue;
        std::vector<Value> entries = items_of(project.at(keys));
        for (Value& entry : entries) {
            const std::string source = entry["source"].text() + entry["url"].text();
            if (!has(clash->second, source) || contains(entry["markers"].text(), "extra")) continue;
            const NamedIndex* index = rules.find(entry["source"].text());
            // A private index that serves only by name stays.
            entry = entry_without_build(as_table(entry),
                                        index != nullptr && (index->is_replaceable || index->serves_unnamed()));
        }
        project.set(keys, one_or_list(entries));
    }
    return project.document();
}

void steer_poetry(Pyproject& project, const Steering& steering, const Manifest& manifest) {
    PoetryWriter(project, steering, manifest).write();
}

}  // namespace wg
