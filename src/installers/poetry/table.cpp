#include "base/quoting.hpp"
#include "installers/manifest.hpp"
#include "installers/poetry/range.hpp"
#include "packaging/name.hpp"

namespace wg {
namespace {

struct PoetryDependency {
    InputLine line;
    bool is_optional = false;
};

class PoetryReader {
public:
    PoetryReader(const Value& pyproject, const TableReader& reader)
        : project_(pyproject["project"]),
          poetry_(pyproject["tool"]["poetry"]),
          reader_(reader),
          manifest_(reader.manifest) {}

    void read() {
        manifest_.is_readable = true;
        if (manifest_.name.empty()) manifest_.name = normalize_name(reader_.text(poetry_["name"], "tool.poetry.name"));
        read_python();
        read_sources();
        read_main_dependencies();
        read_groups();
        read_conflicts();
    }

private:
    [[nodiscard]] PoetryRange range(const Value& value, std::string_view key) const {
        const std::string text = reader_.text(value, key);
        return at_place(reader_.place(value), [&] { return PoetryRange::parse(text); });
    }

    void read_python() {
        const Value& python = poetry_["dependencies"]["python"];
        if (python.is_null()) return;
        const std::string text = range(python, "python").envelope().text();
        std::string& required = manifest_.requires_python;
        required += (required.empty() || text.empty() ? "" : ",") + text;
    }

    void read_sources() {
        IndexRules& rules = manifest_.installer.rules;
        rules.goes_on = true;
        for (const Value& entry : reader_.list(poetry_["source"], "tool.poetry.source")) {
            NamedIndex index{.name = reader_.text(entry["name"], "name"),
                             .url = reader_.url(reader_.text(entry["url"], "url")),
                             .place = reader_.place(entry)};
            const bool is_pypi = lower(index.name) == "pypi";
            if (index.name.empty() || (index.url.empty() && !is_pypi))
                reader_.fail(entry, "a source needs a name and a url");
            const std::string priority = reader_.text(entry["priority"], "priority");
            if (!is_one_of(priority, {"", "default", "primary", "secondary", "supplemental", "explicit"}))
                reader_.fail(entry["priority"], quote(priority) + " is no priority",
                             "Use primary, supplemental or explicit.");
            if (priority == "supplemental") index.use = NamedIndex::Use::supplemental;
            if (priority == "explicit") index.use = NamedIndex::Use::when_named;
            // Any primary source takes the place of PyPI. Poetry 1's secondary ones are pooled with it.
            const bool is_secondary = priority == "secondary" || entry["secondary"].is_true();
            if (is_pypi || (index.use == NamedIndex::Use::ordinary && !is_secondary)) rules.has_default = false;
            rules.indexes.push_back(std::move(index));
        }
        if (rules.has_default) rules.indexes.insert(rules.indexes.begin(), NamedIndex{.name = "PyPI"});
        rules.has_default = false;
    }

    [[nodiscard]] std::optional<Marker> marker_of(const Value& entry) const {
        const std::optional<Marker> written = reader_.marker(entry["markers"], "markers");
        const std::string platform = reader_.text(entry["platform"], "platform");
        Strings conditions;
        for (const std::string& condition :
             {written ? written->text() : "", range(entry["python"], "python").python_marker(),
              platform.empty() ? "" : "sys_platform == " + json_quote(platform)}) {
            if (!condition.empty()) conditions.push_back("(" + condition + ")");
        }
        if (conditions.empty()) return std::nullopt;
        return at_place(reader_.place(entry), [&] { return Marker::parse(join(conditions, " and ")); });
    }

    /// Also notes its source.
    PoetryDependency dependency(const std::string& name, const Value& entry, const std::optional<Part>& group) {
        if (!is_valid_name(name)) reader_.fail(entry, quote(name) + " is not a package name");
        const Value& version = entry.is(Value::Kind::object) ? entry["version"] : entry;
        const PoetryRange versions = range(version, name);
        if (versions.alternatives.size() > 1) reader_.ignore(version, "the gaps in " + quote(version.text()));
        InputLine line{.place = reader_.place(entry)};
        Requirement& requirement = line.requirement;
        requirement = {.name = normalize_name(name), .specifiers = versions.envelope(), .marker = marker_of(entry)};
        for (const std::string& extra : reader_.strings(entry["extras"], "extras"))
            requirement.extras.push_back(normalize_name(extra));
        line.text = requirement.text();

        PackageSource source{.package = requirement.name,
                             .index = reader_.text(entry["source"], "source"),
                             .url = reader_.url(reader_.text(entry["url"], "url") +
                                                reader_.text(entry["path"], "path") + entry["file"].text()),
                             .marker = requirement.marker,
                             .part = group,
                             .place = line.place};
        if (!entry["git"].is_null()) source.url = "git+" + reader_.text(entry["git"], "git");
        if (!source.index.empty() || !source.url.empty()) manifest_.sources.push_back(std::move(source));
        return {std::move(line), reader_.flag(entry["optional"], "optional")};
    }

    std::vector<PoetryDependency> dependencies(const Value& table, const std::optional<Part>& group) {
        std::vector<PoetryDependency> all;
        for (const auto& [name, entry] : reader_.table(table, "dependencies")) {
            if (lower(name) == "python") continue;
            if (!entry.is(Value::Kind::array)) all.push_back(dependency(name, entry, group));
            for (const Value& item : entry.items()) all.push_back(dependency(name, item, group));
        }
        return all;
    }

    /// Where `[project]` lists the dependencies, Poetry's table only narrows them and gives their sources.
    void read_main_dependencies() {
        const Strings dynamic = reader_.strings(project_["dynamic"], "project.dynamic");
        const bool has_extras = !project_["optional-dependencies"].members().empty();
        const bool lists_required = manifest_.dependencies.empty() && (!has_extras || has(dynamic, "dependencies"));
        for (const PoetryDependency& entry : dependencies(poetry_["dependencies"], {})) {
            if (entry.is_optional && !has_extras) {
                add_to_extras(entry.line);
            } else if (!entry.is_optional && lists_required) {
                manifest_.dependencies.push_back(entry.line);
            } else {
                narrow(entry.line);
            }
        }
    }

    void narrow(const InputLine& line) {
        if (line.requirement.specifiers.clauses().empty()) return;
        manifest_.installer.constraints.emplace_back(line).requirement.extras.clear();
    }

    void add_to_extras(const InputLine& line) {
        for (const auto& [extra, names] : reader_.table(poetry_["extras"], "tool.poetry.extras")) {
            std::vector<InputLine>& lines = manifest_.lines_of({Part::Kind::extra, normalize_name(extra)});
            for (const std::string& name : reader_.strings(names, "tool.poetry.extras." + extra)) {
                if (normalize_name(trim(before(name, "["))) == line.requirement.name) lines.push_back(line);
            }
        }
    }

    void read_group(const Part& group, const Value& table) {
        const bool is_listed = !manifest_.lines_of(group).empty();
        for (const PoetryDependency& entry : dependencies(table, group))
            is_listed ? narrow(entry.line) : manifest_.lines_of(group).push_back(entry.line);
    }

    void read_groups() {
        const auto& groups = reader_.table(poetry_["group"], "tool.poetry.group");
        Strings optional;
        for (const auto& [name, group] : groups) {
            read_group({Part::Kind::group, normalize_name(name)}, group["dependencies"]);
            if (reader_.flag(group["optional"], "optional")) optional.push_back(normalize_name(name));
        }
        const Part dev{Part::Kind::group, "dev"};
        for (const PoetryDependency& entry : dependencies(poetry_["dev-dependencies"], dev))
            manifest_.lines_of(dev).push_back(entry.line);
        for (const auto& [name, group] : groups) include_groups(name, group);
        for (const Part& part : manifest_.offer.parts) {
            if (part.kind == Part::Kind::group && !has(optional, part.name)) manifest_.offer.defaults.push_back(part);
        }
    }

    void include_groups(const std::string& name, const Value& group) {
        Strings included = reader_.strings(group["include-groups"], "include-groups");
        for (size_t i = 0; i < included.size(); ++i) {
            const std::string other = included[i];
            const Part part{Part::Kind::group, normalize_name(other)};
            if (!has(manifest_.offer.parts, part) || other == name)
                reader_.fail(group["include-groups"], fmt::format("the group {} cannot be included", quote(other)));
            const std::vector<InputLine> lines = manifest_.lines_of(part);
            std::vector<InputLine>& own = manifest_.lines_of({Part::Kind::group, normalize_name(name)});
            for (const InputLine& line : lines) {
                const auto is_same = [&](const InputLine& known) {
                    return known.place == line.place && known.text == line.text;
                };
                if (std::ranges::none_of(own, is_same)) own.push_back(line);
            }
            for (const std::string& more : reader_.strings(poetry_["group"][other]["include-groups"], "include-groups"))
                add_once(included, more);
        }
    }

    /// Poetry has no table of conflicts. Markers such as `extra == "a" and extra != "b"` say the same.
    void read_conflicts() {
        for (const PackageSource& source : manifest_.sources) {
            const std::string marker = source.marker ? source.marker->text() : "";
            const Part own{Part::Kind::extra, normalize_name(before(after(marker, "extra == \""), "\""))};
            for (const Part& part : manifest_.offer.parts) {
                if (part.kind == Part::Kind::extra && has(manifest_.offer.parts, own) && !contains(marker, " or ") &&
                    contains(marker, fmt::format("extra != \"{}\"", part.name)) && !manifest_.offer.conflict(own, part))
                    manifest_.offer.conflicts.push_back({own, part});
            }
        }
    }

    const Value& project_;
    const Value& poetry_;
    const TableReader& reader_;
    Manifest& manifest_;
};

}  // namespace

void read_poetry_table(const Value& pyproject, const TableReader& reader) {
    PoetryReader(pyproject, reader).read();
}

}  // namespace wg
