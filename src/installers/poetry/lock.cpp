#include "installers/lock_file.hpp"

namespace wg {
namespace {

/// Whether an extra that was asked for brings Poetry's optional package.
bool poetry_extra_brings(LockReader& reader, const Value& entry) {
    const std::string name = normalize_name(entry["name"].text());
    const auto names_it = [&](const Value& line) { return normalize_name(before(line.text(), " ")) == name; };
    bool is_in_extra = false;
    for (const auto& [extra, names] : reader.document["extras"].members()) {
        if (std::ranges::none_of(names.items(), names_it)) continue;
        if (has(reader.extras, normalize_name(extra))) return true;
        reader.lock.optional[{Part::Kind::extra, extra}].insert(name);
        is_in_extra = true;
    }
    return !is_in_extra && !reader.extras.empty();
}

/// Groups and markers came with format 2.1, which has either one marker for all groups or one for each.
bool poetry_installs(LockReader& reader, const Value& entry) {
    const std::string name = normalize_name(entry["name"].text());
    const Value& markers = entry["markers"];
    const bool is_asked = !entry["optional"].is_true() || poetry_extra_brings(reader, entry);
    if (entry["groups"].is_null()) return is_asked && reader.holds(markers);
    bool is_installed = false;
    for (const Value& group : entry["groups"].items()) {
        const Value& marker = markers.is(Value::Kind::object) ? markers[group.text()] : markers;
        const bool is_selected = group.text() == "main" || has(reader.groups, normalize_name(group.text()));
        if (!is_selected) reader.lock.optional[{Part::Kind::group, group.text()}].insert(name);
        is_installed |= is_selected && reader.holds(marker) &&
                        (is_asked || group.text() != "main" || contains(marker.text(), "extra"));
    }
    return is_installed;
}

}  // namespace

Lock read_poetry_lock(LockReader reader) {
    const Value& metadata = reader.document["metadata"];
    if (!metadata["lock-version"].is_null()) reader.check_version(metadata["lock-version"], "2");
    for (const Value& entry : reader.entries("package")) {
        if (!poetry_installs(reader, entry)) continue;
        LockedPackage* package = reader.add(
            entry,
            reader.files_in(entry["files"].is_null() ? metadata["files"][entry["name"].text()] : entry["files"]));
        if (package == nullptr) continue;
        package->may_not_apply = entry["groups"].is_null();
        const std::string& source = entry["source"]["url"].text();
        if (entry["source"]["type"].text() == "legacy") package->index = without_login(source);
        for (Link& file : package->files) {
            if (entry["source"]["type"].text() == "url") file.url = without_login(source);
            if (entry["source"]["type"].text() == "legacy")
                file.url = join_url(without_login(source), percent_encode(file.filename));
        }
    }
    return std::move(reader.lock);
}

}  // namespace wg
