#pragma once

#include <map>

#include "base/value.hpp"
#include "judge/environment.hpp"
#include "judge/target.hpp"
#include "probe/site_packages.hpp"

// Installed packages as evidence.
namespace wg {

/// As for pip, a package whose metadata is broken is installed and needs nothing.
Metadata metadata_of(const Distribution& distribution);
/// The platform of its wheel, and the small files that state its build. No library is opened.
Contents read_distribution(const Distribution& distribution);
/// Where it was installed from (PEP 610); null for a package from an index.
Value direct_origin(const Distribution& distribution);
/// With the tag that only its file's name had, as flash-attn's has. The installer knows it without that tag.
Version built_version(const Distribution& distribution);
/// Whether conda or a build on this machine made it.
bool is_unpublished(const Distribution& distribution);

/// The libraries that a distribution claims, and of each top-level folder its `__init__.py` and its first code, by
/// their paths, with their hashes.
using ClaimedFiles = std::map<std::string, std::string>;
ClaimedFiles files_that_matter(const Distribution& distribution);

/// The copy that Python would import. A module may provide one with no record, whose `info` is then empty.
std::optional<Distribution> imported_copy(const SitePackages& site, const std::string& name);

/// What Python would import, as `review` takes it.
class InstalledPicks {
public:
    InstalledPicks(const Facts& facts, const Platform& platform, const Python& python)
        : facts_(facts), platform_(platform), environment_(marker_environment(platform, python)) {}
    explicit InstalledPicks(const Target& target)
        : InstalledPicks(target.facts(), target.platform(), target.python()) {}
    InstalledPicks(const InstalledPicks&) = delete;
    InstalledPicks& operator=(const InstalledPicks&) = delete;

    /// A second package of one name is hidden by the first, and is ignored. Only the libraries among `files` are
    /// opened, and only as far as rows and small files leave a doubt.
    void add(const Distribution& distribution, const ClaimedFiles& files);

    /// Adds all that the site has, with the files that `files_of` gives for each. This object must outlive the result.
    Environment environment_of(const SitePackages& site,
                               const std::function<ClaimedFiles(const Distribution&)>& files_of);

    [[nodiscard]] const std::vector<Pick>& all() const { return picks_; }
    /// Null if it is not installed.
    [[nodiscard]] const Pick* find(std::string_view name) const;

    /// Its own libraries that hold GPU code or link a GPU library, by their whole paths.
    [[nodiscard]] const Strings& gpu_libraries(const Pick& pick) const { return records_.at(pick.name).gpu_libraries; }
    /// Why its GPU code cannot be read; empty if it can.
    [[nodiscard]] const std::string& damage(const Pick& pick) const { return records_.at(pick.name).damage; }

private:
    struct Record {
        Distribution distribution;
        std::optional<std::vector<Requirement>> plain;
        std::vector<Requirement> with_extras;
        Strings gpu_libraries;
        std::string damage;
        bool has_sign = false;
        std::optional<Linkage> linkage;
        std::optional<WrittenFiles> files;
    };

    void read_requirements(Record& record) const;
    void read_linkage(Record& record, const Contents& contents, Evidence& evidence) const;
    /// Whether another package brings it, and nothing but its contents speaks of a GPU.
    bool is_incidental(const Pick& pick);
    void attach_files(Record& record, Pick& pick);
    /// Those of the symbols that neither the framework in that folder nor one of its extensions defines.
    [[nodiscard]] Strings undefined_beside(const std::string& folder, Strings symbols) const;
    /// `contents` are those of the evidence.
    void look_inside(Record& record, const ClaimedFiles& files, Evidence& evidence, Contents& contents) const;

    const Facts& facts_;
    const Platform& platform_;
    MarkerEnvironment environment_;
    std::map<std::string, Record> records_;
    std::vector<Pick> picks_;
};

}  // namespace wg
