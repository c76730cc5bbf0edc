#pragma once

#include "init/steering.hpp"

namespace wg {

/// For those of the machine's packages of which the tool might take another file.
Holds holds_of(const Fleet& fleet, const Machine& machine);

/// A requirement for the same release in any build, if this one names a build that `init` chooses in its stead.
std::optional<Requirement> in_any_build(const Requirement& requirement, const PackageFacts& facts);
/// That of its leading build; the CPU's if it has none.
Runtime runtime_taken(const Resolution& resolution);
/// None for a range.
std::optional<Version> pinned_version(std::string_view versions);
/// Whether `visit` is true of some file of a package whose version is this one, tag and all.
bool any_file(Catalog& catalog, const std::string& package, const Version& version,
              const std::function<bool(const Source&, std::string_view folder, std::string_view tags)>& visit);
/// The project's index that has this page, if it serves only the packages that name it; or null.
const NamedIndex* explicit_index_of(const Manifest& manifest, const std::string& page);
/// Letters, digits and hyphens, as the names of groups and indexes need.
std::string plain_name(std::string_view text);

// Which installs of a project bring a package.

/// Adds the project's own requirements that bring the package.
void add_roots(Strings& roots, const std::string& package, const Resolution& resolution);

/// Whether the machine has the package only under an extra or a group that must be asked for.
bool is_optional_on(const Fleet& fleet, const Machine& machine, const std::string& package);

/// The extra or group to ask for, if the machine's install would otherwise lack its leading GPU package.
PartList parts_for_lead(const Fleet& fleet, const Machine& machine);

// What a project says itself about the platforms that are no target. `init` leaves that as it is.

std::vector<MarkerEnvironment> environments_of(const std::vector<Machine>& machines);

/// Whether it holds in one of the environments. One that asks about extras may.
bool holds_in_any(const std::optional<Marker>& marker, const std::vector<MarkerEnvironment>& environments);

/// The channel that a package with no source comes from, since the project looks there first for everything; or null.
/// `init` makes that channel explicit.
const NamedIndex* implied_channel(const Fleet& fleet, const std::string& package);

/// Whether a source or a requirement of the project's own tells that platform where to take one of the packages from.
bool has_own_supply(const Fleet& fleet, const Strings& packages, const Platform& platform);
/// Whether the project limits one of the packages on some machines, none of which is a target.
bool limits_elsewhere(const Fleet& fleet, const Strings& packages);

/// How the tags of a platform's wheels end.
std::string tag_ending(const Platform& platform);

/// The marker for a source of the project's own, so that it holds as before but for where `init` steers.
/// None if nothing is left.
std::optional<std::string> marker_beside(const std::string& own, const Region& steered);

}  // namespace wg
