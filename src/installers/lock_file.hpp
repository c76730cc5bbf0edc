#pragma once

#include <set>

#include "base/quoting.hpp"
#include "base/url.hpp"
#include "base/value.hpp"
#include "installers/manifest.hpp"
#include "packaging/listing.hpp"
#include "packaging/marker.hpp"
#include "packaging/name.hpp"

namespace wg {

struct LockedPackage {
    std::string name;
    Version version;
    /// A URL is empty where the lock gives only a name.
    std::vector<Link> files;
    /// `file:line`.
    std::string place;
    /// The lock does not say on which platforms it is installed.
    bool may_not_apply = false;
    /// The index that it was locked from, if the lock says.
    std::string index;
    /// A pylock.toml's demand for this package.
    std::string requires_python;
};

/// What one environment gets from a lock.
struct Lock {
    /// Without folders and repositories, which have no build to judge.
    std::vector<LockedPackage> packages;
    std::string requires_python;
    bool covers_platform = true;
    /// The names of the folders and repositories.
    Strings trees;
    /// What the project itself asks for, if the lock says.
    std::set<std::string> requested;
    /// Packages that a part which was not selected would bring.
    std::map<Part, std::set<std::string>> optional;
};

/// A pylock.toml, a uv.lock, a poetry.lock or a pdm.lock. The format is told from the content.
struct LockFile {
    Value document;
    /// Absolute.
    std::string path;
    /// For messages.
    std::string name;
    /// The member of a uv workspace that is installed; empty for all.
    std::string project;
    /// Only its groups are installed.
    bool omits_dependencies = false;

    [[nodiscard]] Offer offer() const;
    /// Those of the offer, without the cost of listing its parts.
    [[nodiscard]] std::vector<PartList> conflicts() const;
    /// `selected` is what `Offer::select` gave.
    [[nodiscard]] Lock read(const MarkerEnvironment& environment, const PartList& selected) const;
};

/// Whether the name is that of a lock.
bool is_lock_name(std::string_view path);

/// What the readers of each format share.
struct LockReader {
    LockReader(const LockFile& given, MarkerEnvironment markers, const PartList& selected)
        : source(given), document(given.document), environment(std::move(markers)) {
        for (const Part& part : selected) (part.kind == Part::Kind::extra ? extras : groups).push_back(part.name);
        environment.sets = {{"extra", extras}, {"extras", extras}, {"dependency_groups", groups}};
    }

    template <class Work>
    [[nodiscard]] auto at(const Value& value, Work work) const {
        return at_place(place_of(value, source.name), work);
    }

    [[nodiscard]] bool holds(const Value& marker) const {
        return marker.is_null() ||
               at(marker, [&] { return Marker::parse(marker.as_text("a marker")).evaluate(environment); });
    }

    [[nodiscard]] bool any_holds(const Value& markers) const {
        return markers.items().empty() ||
               std::ranges::any_of(markers.items(), [&](const Value& marker) { return holds(marker); });
    }

    [[nodiscard]] const std::vector<Value>& entries(std::string_view key) const {
        return *at(document[key], [&] { return &document[key].as_array(key); });
    }

    [[nodiscard]] Error fault(const Value& value, const std::string& message) const {
        return bad_input(message).at(place_of(value, source.name));
    }

    void check_version(const Value& version, std::string_view highest) const {
        if (before(version.text(), ".") <= highest && before(version.text(), ".").size() == 1) return;
        throw fault(version, fmt::format("its format is {}, which this wheelguard cannot read", quote(version.text())));
    }

    [[nodiscard]] Link link_of(const Value& file) const {
        Link link;
        if (!file["url"].is_null()) link.url = without_login(without_fragment(file["url"].text()));
        if (!file["path"].is_null()) link.url = resolve_url(file_url(source.path), percent_encode(file["path"].text()));
        link.filename = file["name"].text() + file["filename"].text() + file["file"].text();
        if (link.filename.empty()) link.filename = url_filename(link.url);
        link.sha256 = file["hashes"]["sha256"].text() + std::string(after(file["hash"].text(), "sha256:"));
        if (link.filename.empty()) throw fault(file, "a file has neither a name, a url nor a path");
        return link;
    }

    /// Null for a package that has no file.
    LockedPackage* add(const Value& entry, const std::vector<const Value*>& files) {
        const std::string name = at(entry, [&] { return entry["name"].as_text("name"); });
        if (!is_valid_name(name)) throw fault(entry, "a package has no valid name");
        LockedPackage package{normalize_name(name), {}, {}, place_of(entry, source.name)};
        for (const Value* file : files) {
            if (!file->is_null()) package.files.push_back(link_of(*file));
        }
        if (package.files.empty()) {
            lock.trees.push_back(package.name);
            return nullptr;
        }
        const std::string_view in_filename = before(after(package.files.front().filename, "-"), "-");
        const Value& version = entry["version"];
        const bool from_wheel = package.files.front().is_wheel();
        if (version.is_null() && !from_wheel) return nullptr;
        package.version = at(version.is_null() ? entry : version, [&] {
            return Version::parse(version.is_null() ? in_filename : version.as_text("version"));
        });
        package.index = without_login(entry["source"]["registry"].text());
        package.requires_python = entry["requires-python"].text();
        return &lock.packages.emplace_back(std::move(package));
    }

    [[nodiscard]] std::vector<const Value*> files_in(const Value& list,
                                                     std::initializer_list<const Value*> more = {}) const {
        std::vector<const Value*> files;
        for (const Value& file : *at(list, [&] { return &list.as_array("the list of files"); })) files.push_back(&file);
        append(files, more);
        return files;
    }

    const LockFile& source;
    const Value& document;
    MarkerEnvironment environment;
    Strings extras;
    Strings groups;
    Lock lock;
};

/// `names` is a list, or a table whose keys count.
void add_parts(PartList& parts, Part::Kind kind, const Value& names);

Offer uv_offer(const LockFile& file);
Lock read_pylock(LockReader reader);
Lock read_uv_lock(LockReader reader);
Lock read_poetry_lock(LockReader reader);
Lock read_pdm_lock(LockReader reader);

}  // namespace wg
