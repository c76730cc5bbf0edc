#include <deque>

#include "installers/lock_file.hpp"

namespace wg {
namespace {

/// The packages of a uv.lock that are the project itself.
std::vector<const Value*> uv_roots(const LockFile& file) {
    std::vector<const Value*> roots;
    const Strings members =
        at_place(file.name, [&] { return file.document["manifest"]["members"].as_strings("members"); });
    for (const Value& entry : file.document["package"].items()) {
        const std::string folder = entry["source"]["editable"].text() + entry["source"]["virtual"].text();
        if (folder != "." && !has(members, entry["name"].text())) continue;
        if (entry["name"].text() == file.project) return {&entry};
        roots.push_back(&entry);
    }
    return roots;
}

class UvLockReader {
public:
    explicit UvLockReader(LockReader reader) : reader_(std::move(reader)) {}

    /// uv's lock is a graph for all platforms, whose edges carry the markers.
    Lock read() {
        reader_.check_version(reader_.document["version"], "1");
        for (const Value& entry : reader_.entries("package")) entries_by_name_[entry["name"].text()].push_back(&entry);
        const std::vector<const Value*> roots = uv_roots(reader_.source);
        for (const Value* root : roots) {
            for (const std::string& extra : reader_.extras) activate("extra", *root, extra);
            for (const std::string& group : reader_.groups) activate("group", *root, group);
        }
        // An edge may switch on an extra that an earlier edge's marker asked about.
        for (size_t known = SIZE_MAX; std::exchange(known, reader_.environment.sets["extra"].size()) !=
                                      reader_.environment.sets["extra"].size();) {
            reader_.lock = {};
            visited_.clear();
            for (const Value* root : roots) follow_root(*root);
        }
        follow_parts(reader_.document["manifest"]["dependency-groups"], Part::Kind::group);
        for (const Value& entry : reader_.entries("package")) {
            if (roots.empty() && reader_.any_holds(entry["resolution-markers"]) && visit(entry))
                follow(entry["dependencies"]);
        }
        reader_.lock.requires_python = reader_.document["requires-python"].text();
        reader_.lock.covers_platform = reader_.any_holds(reader_.document["supported-markers"]);
        return std::move(reader_.lock);
    }

private:
    /// In a marker, uv spells demo's extra `gpu` as `extra-4-demo-gpu`.
    void activate(std::string_view kind, const Value& entry, const std::string& part) {
        const std::string& name = entry["name"].text();
        add_once(reader_.environment.sets["extra"], fmt::format("{}-{}-{}-{}", kind, name.size(), name, part));
    }

    void follow_root(const Value& root) {
        if (reader_.source.omits_dependencies) return follow_parts(root["dev-dependencies"], Part::Kind::group);
        for (const Value& edge : root["dependencies"].items()) {
            if (reader_.holds(edge["marker"])) reader_.lock.requested.insert(edge["name"].text());
        }
        follow(root["dependencies"]);
        follow_parts(root["optional-dependencies"], Part::Kind::extra);
        return follow_parts(root["dev-dependencies"], Part::Kind::group);
    }

    void follow_parts(const Value& parts, Part::Kind kind) {
        for (const auto& [name, edges] : parts.members()) {
            if (has(kind == Part::Kind::extra ? reader_.extras : reader_.groups, name)) {
                follow(edges);
                continue;
            }
            for (const Value& edge : edges.items()) reader_.lock.optional[{kind, name}].insert(edge["name"].text());
        }
    }

    const Value& entry_meant_by(const Value& edge) {
        for (const Value* entry : entries_by_name_[edge["name"].text()]) {
            if ((edge["version"].is_null() || edge["version"].text() == (*entry)["version"].text()) &&
                (edge["source"].is_null() || edge["source"].to_json() == (*entry)["source"].to_json()))
                return *entry;
        }
        throw reader_.fault(edge, fmt::format("the dependency {} is not in the lock", quote(edge["name"].text())));
    }

    /// Without recursion, since a chain of dependencies may be as long as the lock.
    void follow(const Value& first_edges) {
        for (std::deque<const Value*> pending = {&first_edges}; !pending.empty(); pending.pop_front()) {
            const Value& edges = *pending.front();
            for (const Value& edge : *reader_.at(edges, [&] { return &edges.as_array("dependencies"); })) {
                if (!reader_.holds(edge["marker"])) continue;
                const Value& entry = entry_meant_by(edge);
                if (visit(entry)) pending.push_back(&entry["dependencies"]);
                for (const Value& extra : edge["extra"].items()) {
                    activate("extra", entry, extra.text());
                    const Value& more = entry["optional-dependencies"][extra.text()];
                    if (visited_.insert(&more).second) pending.push_back(&more);
                }
            }
        }
    }

    /// Adds the package, and returns whether it is new.
    bool visit(const Value& entry) {
        if (!visited_.insert(&entry).second) return false;
        const bool has_archive = !entry["sdist"]["url"].is_null() || !entry["sdist"]["path"].is_null();
        reader_.add(entry, has_archive ? reader_.files_in(entry["wheels"], {&entry["sdist"]})
                                       : reader_.files_in(entry["wheels"]));
        return true;
    }

    LockReader reader_;
    std::map<std::string, std::vector<const Value*>> entries_by_name_;
    std::set<const Value*> visited_;
};

}  // namespace

Offer uv_offer(const LockFile& file) {
    Offer offer;
    add_parts(offer.parts, Part::Kind::group, file.document["manifest"]["dependency-groups"]);
    Value defaults(Strings{"dev"});
    for (const Value* root : uv_roots(file)) {
        add_parts(offer.parts, Part::Kind::extra, (*root)["optional-dependencies"]);
        add_parts(offer.parts, Part::Kind::extra, (*root)["metadata"]["provides-extras"]);
        add_parts(offer.parts, Part::Kind::group, (*root)["dev-dependencies"]);
        add_parts(offer.parts, Part::Kind::group, (*root)["metadata"]["requires-dev"]);
        if (!(*root)["default-groups"].is_null()) defaults = (*root)["default-groups"];
    }
    for (const Part& part : offer.parts) {
        const bool is_named = std::ranges::count(defaults.items(), part.name, &Value::text) > 0;
        if (part.kind == Part::Kind::group && (is_named || defaults.text() == "all")) offer.defaults.push_back(part);
    }
    offer.conflicts = file.conflicts();
    return offer;
}

Lock read_uv_lock(LockReader reader) {
    return UvLockReader(std::move(reader)).read();
}

}  // namespace wg
