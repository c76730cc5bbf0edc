#pragma once

#include <functional>
#include <vector>

#include "explain/resolver.hpp"
#include "installers/project_channels.hpp"
#include "installers/project_files.hpp"
#include "installers/requests.hpp"

// Chooses the builds that one project takes on each of several machines.
namespace wg {

struct Machine {
    /// It has a name.
    Host host;
    /// It is the machine's own, as the project may pin a package to an index on some machines only.
    Catalog* catalog = nullptr;
    /// What it took before, to be kept where that still runs.
    std::map<std::string, Version> preferences;
    std::optional<Stack> earlier_stack;

    /// Over all the parts that it can have. Where conflicting parts take different versions, each is listed.
    Resolution resolution;
    /// The parts that would not run on it.
    PartList left_out;
    /// Machines with the same number take the same build.
    size_t set = 0;
    /// The project's own build part that serves it, or else the one that a new part is modelled on.
    std::optional<Part> model;
    bool is_served_by_model = false;

    [[nodiscard]] MarkerEnvironment environment() const { return marker_environment(host.platform, host.python); }
    [[nodiscard]] bool is_refused() const { return resolution.status == Status::refused; }
};

struct Fleet {
    const Manifest& manifest;
    std::vector<BuildPart> build_parts;
    const Facts& facts;
    /// It offers the vendors' builds, whatever channels the project names.
    Catalog& catalog;
    /// Its lines are added to the project's.
    Request request;
    bool match_toolkit = false;
    std::vector<Machine> machines;
    /// What one install asks for. It may read the projects in other folders too.
    std::function<Demand(const Manifest&, const PartList&, const MarkerEnvironment&)> demand = demand_of;
    /// The packages whose dependencies the project states itself.
    Strings described;
    /// An earlier `init` made one build's group a default, and plain installs have come to rely on that.
    bool has_default_build = false;
};

/// Fills in the machines: as few builds as will serve, and the same versions where that can be.
/// A machine that nothing serves gets a refusal.
void choose_builds(Fleet& fleet);

/// Places in a list of machines, in rising order.
using Members = std::vector<size_t>;

/// Divides `machines` into the fewest sets of which each `can_share` a build. That is asked once for a set, and
/// never of one machine. Once it has been asked `most_questions` times, the best division so far stands.
std::vector<Members> fewest_sets(const Members& machines, const std::function<bool(const Members&)>& can_share,
                                 size_t most_questions = 64);

/// For each machine, the place of the first that differs from it only in name.
std::vector<size_t> first_twins(const std::vector<Machine>& machines);

/// Gives each machine what `init` chooses from. Those on which the project's pins are the same share a catalog.
void give_catalogs(IndexClient& client, Inquiry& inquiry, const Manifest& manifest, std::vector<Machine>& machines);

}  // namespace wg
