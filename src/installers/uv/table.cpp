#include "base/quoting.hpp"
#include "installers/manifest.hpp"
#include "installers/uv/config.hpp"
#include "packaging/name.hpp"

namespace wg {
namespace {

std::optional<Part> part_named_in(const Value& entry, const TableReader& reader) {
    return at_place(reader.place(entry), [&] { return Part::named_in(entry); });
}

void read_uv_indexes(const Value& uv, const TableReader& reader) {
    for (const Value& entry : reader.list(uv["index"], "tool.uv.index")) {
        if (reader.text(entry["url"], "url").empty()) reader.fail(entry, "an index needs a url");
    }
    reader.manifest.installer.rules.indexes = uv_indexes_in(uv, reader.manifest.path);
}

void read_uv_source(const std::string& package, const Value& entry, const TableReader& reader) {
    PackageSource source{
        .package = normalize_name(package),
        .index = reader.text(entry["index"], "index"),
        .url = reader.url(reader.text(entry["url"], "url") + reader.text(entry["path"], "path")),
        .in_workspace = entry["workspace"].is_true(),
        .marker = reader.marker(entry["marker"], "marker"),
        .part = part_named_in(entry, reader),
        .place = reader.place(entry),
    };
    if (const std::string git = reader.text(entry["git"], "git"); !git.empty()) {
        const std::string revision = entry["rev"].text() + entry["tag"].text() + entry["branch"].text();
        source.url = (git.starts_with("git+") ? "" : "git+") + git + (revision.empty() ? "" : "@" + revision);
    }
    if (!entry["subdirectory"].is_null()) source.url += "#subdirectory=" + entry["subdirectory"].text();
    if (source.index.empty() && source.url.empty() && !source.in_workspace)
        reader.fail(entry,
                    fmt::format("the source of {} needs an index, a url, a path, git or workspace", quote(package)));
    if (source.part && !has(reader.manifest.offer.parts, *source.part))
        reader.fail(entry, fmt::format("there is no {} {}", source.part->kind_name(), quote(source.part->name)));
    reader.manifest.sources.push_back(std::move(source));
}

void read_uv_offer(const Value& uv, const TableReader& reader) {
    Manifest& manifest = reader.manifest;
    Offer& offer = manifest.offer;
    const Part dev{Part::Kind::group, "dev"};
    if (!uv["dev-dependencies"].is_null())
        append(manifest.lines_of(dev), reader.requirements(uv["dev-dependencies"], "tool.uv.dev-dependencies"));
    const Value& defaults = uv["default-groups"];
    offer.defaults_to_all_groups = defaults.text() == "all";
    for (const Part& part : offer.parts) {
        if (defaults.is_null() ? part == dev : offer.defaults_to_all_groups && part.kind == Part::Kind::group)
            offer.defaults.push_back(part);
    }
    if (!offer.defaults_to_all_groups) {
        for (const std::string& name : reader.strings(defaults, "tool.uv.default-groups")) {
            offer.defaults.push_back({Part::Kind::group, normalize_name(name)});
            if (!has(offer.parts, offer.defaults.back())) reader.fail(defaults, "there is no group " + quote(name));
        }
    }
    for (const Value& set : reader.list(uv["conflicts"], "tool.uv.conflicts")) {
        PartList& parts = offer.conflicts.emplace_back();
        for (const Value& item : reader.list(set, "a conflict")) {
            const bool is_own = item["package"].is_null() || normalize_name(item["package"].text()) == manifest.name;
            if (const auto part = part_named_in(item, reader); part && is_own) parts.push_back(*part);
        }
    }
}

/// A table among these entries limits its rule to one package's dependencies.
std::vector<InputLine> global_entries(const Value& uv, const std::string& key, const TableReader& reader) {
    std::vector<InputLine> lines;
    for (const Value& item : reader.list(uv[key], "tool.uv." + key)) {
        if (item.is(Value::Kind::object)) {
            reader.ignore(item, "an entry of " + key + " that is for one package");
        } else {
            lines.push_back(reader.line(reader.text(item, "tool.uv." + key), item));
        }
    }
    return lines;
}

}  // namespace

void read_uv_limits(const Value& uv, const TableReader& reader) {
    InstallerModel& model = reader.manifest.installer;
    append(model.constraints, global_entries(uv, "constraint-dependencies", reader));
    // uv drops a constraint that allows every version, and its source with it.
    std::erase_if(model.constraints, [](const InputLine& line) {
        return line.requirement.specifiers.clauses().empty() && line.requirement.url.empty();
    });
    append(model.overrides.lines, global_entries(uv, "override-dependencies", reader));
    for (const InputLine& line : global_entries(uv, "exclude-dependencies", reader))
        model.overrides.excluded.push_back(line.requirement.name);
    for (const Value& entry : reader.list(uv["dependency-metadata"], "tool.uv.dependency-metadata")) {
        model.overrides.metadata.push_back({.name = normalize_name(reader.text(entry["name"], "name")),
                                            .version = reader.text(entry["version"], "version"),
                                            .requires_python = reader.text(entry["requires-python"], "requires-python"),
                                            .requires_dist = reader.strings(entry["requires-dist"], "requires-dist"),
                                            .extras = reader.strings(entry["provides-extra"], "provides-extra")});
    }
}

void read_uv_table(const Value& uv, const TableReader& reader) {
    Manifest& manifest = reader.manifest;
    read_uv_indexes(uv, reader);
    read_uv_offer(uv, reader);
    read_uv_limits(uv, reader);
    manifest.uv_table = {reader.files.absolute(manifest.path), uv};
    for (const auto& [package, entry] : reader.table(uv["sources"], "tool.uv.sources")) {
        if (!entry.is(Value::Kind::array)) read_uv_source(package, entry, reader);
        for (const Value& item : entry.items()) read_uv_source(package, item, reader);
    }

    const Value& environments = uv["environments"];
    for (const Value& item : environments.is(Value::Kind::string) ? std::vector{environments} : environments.items()) {
        if (const auto marker = reader.marker(item, "tool.uv.environments")) manifest.environments.push_back(*marker);
    }
    manifest.members = reader.strings(uv["workspace"]["members"], "tool.uv.workspace.members");
    reader.ignore(uv["required-environments"], "tool.uv.required-environments");
    for (const Value* setting : {&uv["torch-backend"], &uv["pip"]["torch-backend"], &uv["pip"]["index-url"],
                                 &uv["pip"]["extra-index-url"], &uv["pip"]["find-links"]})
        reader.ignore(*setting, "this setting of `uv pip`, as `uv sync` does");
}

}  // namespace wg
