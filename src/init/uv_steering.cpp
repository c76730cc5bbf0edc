// A steering in uv's notation.
#include "base/url.hpp"
#include "init/holds.hpp"
#include "init/project_tables.hpp"
#include "packaging/name.hpp"

namespace wg {
namespace {

Strings uv_keys(const std::string& key) {
    return {"tool", "uv", key};
}

Value uv_part(const Part& part) {
    return Value::object({{part.kind_name(), part.name}});
}

/// As opposed to a folder or a repository.
bool is_build_source(const Value& entry) {
    return !entry["index"].is_null() || contains(entry["url"].text(), ".whl");
}

class UvWriter {
public:
    UvWriter(Pyproject& project, const Steering& steering) : project_(project), steering_(steering) {}

    void write() {
        for (const auto& [package, versions] : steering_.shared) {
            const std::string marker = steering_.python_marker.empty() ? "" : "; " + steering_.python_marker;
            project_.add_requirement(uv_keys("constraint-dependencies"), join({package, versions, marker}, ""));
        }
        for (const auto& [package, supply] : steering_.implied) {
            const std::string index = project_.index_for(uv_keys("index"), supply, Value::object({{"explicit", true}}));
            project_.set(source_keys(package), Value::array().push(Value::object({{"index", index}})));
        }
        for (const std::string& package : steering_.packages()) make_room(package);
        const Pyproject own = project_;
        for (const Steer& steer : steering_.steers) {
            project_.add_requirement(steer.part ? project_.keys_of(*steer.part) : uv_keys("constraint-dependencies"),
                                     steer.line());
            const auto serves_it = [&](const Value& source) { return serves(source, steer); };
            if (std::ranges::any_of(items_of(own.at(source_keys(steer.package))), serves_it)) continue;
            if (!settle_with_own_sources(steer) && steer.supply.kind != Supply::Kind::usual) add_source(steer);
            part_from_other_platforms(steer);
            supply_the_rest(steer);
        }
        make_channels_explicit();
        write_choices();
        write_source_builds();
        drop_idle_sources();
    }

    void write_source_builds() {
        for (const SourceBuild& build : steering_.source_builds) write_source_build(build);
        for (const Metadata& description : steering_.descriptions) write_description(description);
    }

private:
    [[nodiscard]] Strings source_keys(const std::string& package) const {
        return project_.keys_of(uv_keys("sources"), package);
    }

    [[nodiscard]] std::string url_of(const Value& source) const {
        const auto& rows = project_.at(uv_keys("index")).items();
        const auto row =
            std::ranges::find(rows, source["index"].text(), [](const Value& index) { return index["name"].text(); });
        return source["index"].is_null() || row == rows.end() ? source["url"].text() : (*row)["url"].text();
    }

    static bool holds_in(const Value& source, const MarkerEnvironment& environment) {
        return source["marker"].text().empty() || Marker::parse(source["marker"].text()).evaluate(environment);
    }

    [[nodiscard]] bool names_private_index(const Value& source) const {
        return !source["index"].is_null() && !steering_.is_channel(url_of(source));
    }

    /// Whether the project itself sends the steer's machines to the private index that they take the package from.
    [[nodiscard]] bool serves(const Value& source, const Steer& steer) const {
        return !Part::named_in(source) && names_private_index(source) && same_index(url_of(source), steer.supply.url) &&
               std::ranges::all_of(steer.environments, std::bind_front(holds_in, source));
    }

    /// The marker that is left to a source of the project's own; none if nothing is.
    [[nodiscard]] std::optional<std::string> marker_left_to(const std::string& package, const Value& source) const {
        std::optional<std::string> marker = source["marker"].text();
        if (is_build_source(source) && !names_private_index(source)) {
            if (marker->empty() && !source["index"].is_null()) marker = steering_.left_alone.marker();
            return marker->empty() ? std::nullopt : marker_beside(*marker, steering_.served);
        }
        for (const Steer& steer : steering_.steers) {
            if (marker && steer.package == package && steer.supply.kind != Supply::Kind::usual &&
                !serves(source, steer))
                marker = marker_beside(*marker, steer.region);
        }
        return marker;
    }

    /// A source that names no part would hold beside ours, and uv takes no two for one package. It keeps the
    /// platforms that are no target.
    void make_room(const std::string& package) {
        const Strings keys = source_keys(package);
        Value kept = Value::array();
        for (Value source : items_of(project_.at(keys))) {
            if (!Part::named_in(source)) {
                const std::optional<std::string> marker = marker_left_to(package, source);
                if (!marker) continue;
                if (!marker->empty()) source.set("marker", *marker);
                if (names_private_index(source)) project_.note_bound(source["index"].text(), package);
            }
            kept.push(std::move(source));
        }
        const bool is_list = project_.at(keys).is(Value::Kind::array) && !kept.items().empty();
        project_.set(keys, is_list ? kept : one_or_list(kept.items()));
    }

    [[nodiscard]] bool is_in_own_part(const Steer& steer) const {
        return steer.part && !steering_.choice(*steer.part)->is_new;
    }

    /// Whether a source of the project's own part does the steer's job. One that is in its way gives way.
    bool settle_with_own_sources(const Steer& steer) {
        if (!is_in_own_part(steer)) return false;
        std::vector<Value> sources = items_of(project_.at(source_keys(steer.package)));
        for (Value& source : sources) {
            const std::string marker = source["marker"].text();
            const auto holds = std::bind_front(holds_in, source);
            if (Part::named_in(source) != steer.part || std::ranges::none_of(steer.environments, holds)) continue;
            if (same_index(url_of(source), steer.supply.url) && std::ranges::all_of(steer.environments, holds))
                return true;
            if (steer.supply.kind == Supply::Kind::usual && !steering_.is_channel(url_of(source))) return true;
            source.set("marker", all_markers({marker, steer.region.opposite_marker()}));
            project_.set(source_keys(steer.package), one_or_list(sources));
        }
        return false;
    }

    void add_source(const Steer& steer) {
        const Supply& supply = steer.supply;
        const Value row =
            Value::object({{"format", supply.kind == Supply::Kind::page ? "flat" : Value()}, {"explicit", true}});
        Value source = supply.kind == Supply::Kind::file
                           ? Value::object({{"url", before(supply.url, "#")}})
                           : Value::object({{"index", project_.index_for(uv_keys("index"), supply, row)}});
        if (steer.part) source.set(steer.part->kind_name(), steer.part->name);
        // A part's source holds only for that part's requirement, which has the marker.
        const auto is_rival = [&](const Steer& other) {
            return other.package == steer.package && other.part == steer.part;
        };
        const bool is_alone = steer.follows && steer.part && std::ranges::count_if(steering_.steers, is_rival) == 1;
        const Strings keys = source_keys(steer.package);
        project_.push(keys, is_alone ? source : source.set("marker", steer.region.marker()));
        if (is_alone) project_.set(keys, one_or_list(project_.at(keys).items()));
    }

    /// Otherwise uv takes every package from the first channel that has it, on every machine.
    void make_channels_explicit() {
        Value rows = Value::array();
        for (Value row : project_.at(uv_keys("index")).items()) {
            if (steering_.is_channel(row["url"].text())) {
                if (row["name"].is_null()) continue;
                set_value_at(row.set("explicit", true), {"default"}, {});
            }
            rows.push(std::move(row));
        }
        project_.set(uv_keys("index"), rows.items().empty() ? Value() : rows);
        for (const char* key : {"index-url", "extra-index-url", "find-links"})
            project_.remove_items(uv_keys(key), [&](const Value& url) { return steering_.is_channel(url.text()); });
    }

    /// uv binds a package to an index as soon as a source may apply, and would lock that build for a Mac too. A
    /// constraint for the other platforms makes it solve them apart. It needs a version, or it is ignored.
    /// `environments` would do the same, but then every package must have a wheel for each.
    void part_from_other_platforms(const Steer& steer) {
        const bool has_source = steer.supply != Supply() || (!steering_.left_alone.clauses.empty() &&
                                                             !project_.at(source_keys(steer.package)).is_null());
        if (!has_source || steer.follows) return;
        const std::string line = steer.package + ">=0; " + steer.region.opposite_marker();
        project_.add_requirement(uv_keys("constraint-dependencies"), line);
        // A constraint acts only once something asks for the package, and the group's own line may be settled by then.
        const auto asks_everywhere = [&](const Value& item) {
            return !contains(item.text(), ";") && item.text().starts_with(steer.package);
        };
        if (steer.part && steer.is_indirect_framework &&
            std::ranges::none_of(project_.at(project_.keys_of(*steer.part)).items(), asks_everywhere))
            project_.add_requirement(project_.keys_of(*steer.part), line);
    }

    /// uv locks for the other platforms too, and for no build at all, and must find the package there.
    void supply_the_rest(const Steer& steer) {
        const Supply& supply = steer.supply;
        if (steer.follows || steering_.usual_pages.contains(steer.package) || supply.name.empty() ||
            steering_.is_channel(supply.url))
            return;
        const auto is_listed = [&](const Steer& other) {
            return other.package == steer.package && !other.supply.name.empty();
        };
        if (&*std::ranges::find_if(steering_.steers, is_listed) != &steer) return;
        project_.add_requirement(uv_keys("find-links"), supply.kind == Supply::Kind::page
                                                            ? supply.url
                                                            : join_url(supply.url, steer.package + "/"));
    }

    void write_description(const Metadata& description) {
        const Strings keys = uv_keys("dependency-metadata");
        const auto is_its = [&](const Value& row) {
            return normalize_name(row["name"].text()) == description.name &&
                   (row["version"].is_null() || row["version"].text() == description.version);
        };
        if (std::ranges::any_of(project_.at(keys).items(), is_its)) return;
        project_.push(keys,
                      Value::object({{"name", description.name},
                                     {"version", description.version},
                                     {"requires-dist", description.requires_dist},
                                     {"provides-extra", description.extras.empty() ? Value() : description.extras}}));
    }

    void write_choices() {
        Value conflicts = Value::array();
        Value all = Value::array();
        const auto is_choice = [&](const Value& item) {
            return Part::named_in(item) && steering_.choice(*Part::named_in(item)) != nullptr;
        };
        for (const Value& set : project_.at(uv_keys("conflicts")).items()) {
            const bool is_theirs = all.items().empty() && std::ranges::count_if(set.items(), is_choice) > 1;
            is_theirs ? all = set : conflicts.push(set);
        }
        for (const Steering::Choice& choice : steering_.choices) {
            if (std::ranges::count(all.items(), choice.part, Part::named_in) == 0) all.push(uv_part(choice.part));
            if (project_.at(project_.keys_of(choice.part)).is_null())
                project_.set(project_.keys_of(choice.part), Value::array());
        }
        if (all.items().size() > 1) project_.set(uv_keys("conflicts"), conflicts.push(all));
        for (const Steering::Choice& choice : steering_.choices) {
            for (const Part& part : choice.excludes)
                project_.push(uv_keys("conflicts"), Value::array().push(uv_part(choice.part)).push(uv_part(part)));
        }
        if (steering_.usual_part && steering_.choice(*steering_.usual_part)->is_new) write_default_groups();
    }

    void write_default_groups() {
        const Value& written = project_.at(uv_keys("default-groups"));
        Strings groups = texts_of(written.items(), &Value::text);
        const bool was_implied = written.is_null();
        // Once the list is written, `dev` is a default only if it is named, and it can be named only if it exists.
        if (was_implied) groups.emplace_back("dev");
        if (was_implied && project_.at({"dependency-groups", "dev"}).is_null() &&
            project_.at(uv_keys("dev-dependencies")).is_null())
            project_.set({"dependency-groups", "dev"}, Value::array());
        groups.push_back(steering_.usual_part->name);
        project_.set(uv_keys("default-groups"), groups);
    }

    void write_source_build(const SourceBuild& build) {
        const Strings needs = project_.keys_of(uv_keys("extra-build-dependencies"), build.package);
        const bool is_isolated = !project_.at(uv_keys("no-build-isolation")).is_true() &&
                                 !project_.names(uv_keys("no-build-isolation-package"), build.package);
        if (is_isolated && !build.framework.empty()) {
            project_.remove_items(
                needs, [&](const Value& item) { return build.is_described && item.text() == build.framework; });
            project_.push(needs, build.is_described
                                     ? Value::object({{"requirement", build.framework}, {"match-runtime", true}})
                                     : build.framework);
        }
        if (is_isolated) {
            for (const std::string& tool : build.tools) project_.push(needs, tool);
        }
        for (const auto& [name, value] : build.variables) {
            Strings keys = project_.keys_of(uv_keys("extra-build-variables"), build.package);
            const std::string package = keys.back();
            keys.push_back(name);
            // The project's own value stays.
            if (!project_.at(keys).is_null()) continue;
            project_.set(keys, value);
            project_.note_added(fmt::format("{}: {}", package, name));
        }
    }

    /// uv rejects a source for a part that does not list the package.
    void drop_idle_sources() {
        const Value sources = project_.at(uv_keys("sources"));
        for (const auto& member : sources.members()) {
            const std::string package = normalize_name(member.first);
            project_.remove_items(source_keys(package), [&](const Value& source) {
                const auto part = Part::named_in(source);
                if (!part || steering_.choice(*part) == nullptr) return false;
                const Strings list = project_.keys_of(*part);
                const auto includes = [](const Value& item) { return item.is(Value::Kind::object); };
                return !project_.names(list, package) && std::ranges::none_of(project_.at(list).items(), includes);
            });
        }
    }

    Pyproject& project_;
    const Steering& steering_;
};

}  // namespace

void unsteer_uv(Pyproject& project, const PartList& made) {
    const auto is_made = [&](const Value& entry) { return Part::named_in(entry) && has(made, *Part::named_in(entry)); };
    // Each of our sources that names no part has the marker of a pin that we added.
    const Value constraints = project.at(uv_keys("constraint-dependencies"));
    const auto has_our_pin = [&](const std::string& package, const Value& source) {
        return std::ranges::any_of(constraints.items(), [&](const Value& line) {
            const std::string& text = line.text();
            return !project.was_bound(source["index"].text(), package) && project.was_added(text) &&
                   !contains(text, ">=0;") && contains(text, ";") &&
                   Requirement::parse(text).name == normalize_name(package) &&
                   trim(after(text, ";")) == source["marker"].text();
        });
    };
    project.remove_added(uv_keys("constraint-dependencies"));
    project.remove_added(uv_keys("find-links"));
    const Value uv = project.at({"tool", "uv"});
    for (const auto& member : uv["sources"].members()) {
        project.remove_items({"tool", "uv", "sources", member.first}, [&](const Value& source) {
            return is_made(source) ||
                   (!Part::named_in(source) && is_build_source(source) && has_our_pin(member.first, source));
        });
    }
    for (const auto& member : uv["extra-build-variables"].members()) {
        for (const auto& [name, value] : member.second.members()) {
            if (project.was_added(member.first + ": " + name))
                project.set({"tool", "uv", "extra-build-variables", member.first, name}, {});
        }
    }
    project.set(uv_keys("conflicts"), {});
    for (const Value& set : uv["conflicts"].items()) {
        std::vector<Value> rest = set.items();
        std::erase_if(rest, is_made);
        if (rest.size() > 1) project.push(uv_keys("conflicts"), Value::array(rest));
    }
    Strings groups;
    for (const Value& group : uv["default-groups"].items()) {
        if (!has(made, Part{Part::Kind::group, normalize_name(group.text())})) groups.push_back(group.text());
    }
    if (groups.size() < uv["default-groups"].items().size())
        project.set(uv_keys("default-groups"), groups == Strings{"dev"} ? Value() : Value(groups));
}

Value with_source_builds(const Value& plain, const Steering& steering) {
    Pyproject project(plain);
    UvWriter(project, steering).write_source_builds();
    return project.document();
}

void steer_uv(Pyproject& project, const Steering& steering) {
    UvWriter(project, steering).write();
}

}  // namespace wg
