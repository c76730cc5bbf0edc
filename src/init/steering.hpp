#pragma once

#include "init/fleet.hpp"

// What a project must say for each machine to take its build, in no tool's notation yet.
namespace wg {

/// Some environments, in a form whose marker can be negated, which PEP 508 has no word for.
struct Region {
    /// All the terms of one clause hold. A term compares by `==`.
    std::vector<Strings> clauses;
    /// A comparison by `==` or `>=` that holds too; empty for every Python.
    std::string python;

    /// Just these of the platforms that are `known`. A system is named alone where all its known ones are meant.
    static Region of(const std::vector<Platform>& platforms, const std::vector<Platform>& known);

    [[nodiscard]] std::string marker() const;
    [[nodiscard]] std::string opposite_marker() const;
};

/// Whether one of them has the same system and processor.
bool has_family(const std::vector<Platform>& platforms, const Platform& platform);

/// Where a package is to come from.
struct Supply {
    enum class Kind { usual, index, page, file };

    Kind kind = Kind::usual;
    std::string url;
    /// What to call an index or a page, if the project has no name for it yet.
    std::string name;

    friend bool operator==(const Supply&, const Supply&) = default;
};

/// What one package must be held to, for one machine to take the chosen file.
struct Hold {
    std::string package;
    /// `==2.14.1+cu126`.
    std::string versions;
    Supply supply;

    friend bool operator==(const Hold&, const Hold&) = default;
};
using Holds = std::vector<Hold>;

/// A hold, on some machines.
struct Steer : Hold {
    /// None if it holds whichever part is chosen.
    std::optional<Part> part;
    Region region;
    /// Those of the region: its machines', and those that borrow from them.
    std::vector<Platform> platforms;
    /// Of the machines that it is for.
    std::vector<MarkerEnvironment> environments;
    /// It is a library that only a build asks for.
    bool follows = false;
    /// It is a framework, and not among the project's own main dependencies.
    bool is_indirect_framework = false;

    /// As a requirement, with its marker.
    [[nodiscard]] std::string line() const { return package + versions + "; " + region.marker(); }
};

/// A package that is built from source.
struct SourceBuild {
    std::string package;
    /// The framework that its build imports; empty if there is none.
    std::string framework;
    /// What else its build needs and does not declare.
    Strings tools;
    /// Its dependencies are known before it is built, as they must be for the locked framework to be chosen.
    bool is_described = true;
    std::map<std::string, std::string> variables;
};

struct Steering {
    struct Choice {
        Part part;
        /// The project's own part whose requirements a new one starts with.
        std::optional<Part> model;
        bool is_new = true;
        bool is_used = true;
        /// The parts that run on none of its machines.
        PartList excludes;
    };

    std::vector<Steer> steers;
    /// The versions that hold on every platform, by package: `==2.14.1`.
    std::map<std::string, std::string> shared;
    /// Where the pins have no files for the project's oldest Pythons, the marker that leaves those out.
    std::string python_marker;
    /// Of the targets.
    std::vector<MarkerEnvironment> environments;
    /// The platforms of the targets, and those that borrow their builds.
    Region served;
    /// The other platforms that the project's own tables supply. It may have no clauses.
    Region left_alone;
    /// The channel that those take a package from for want of a source, which they will now need.
    std::map<std::string, Supply> implied;
    /// The parts that choose a build. An install has one at most.
    std::vector<Choice> choices;
    /// The one that is taken unasked.
    std::optional<Part> usual_part;
    /// For each machine, the part to ask for.
    std::vector<std::optional<Part>> parts;
    /// For each machine, the project's own parts to ask for too, as only they bring its GPU packages.
    std::vector<PartList> wanted;
    /// For each package that is steered, the project's own requirements that bring it.
    std::map<std::string, Strings> roots;
    /// For each of those that the project's ordinary indexes have, the page that lists it.
    std::map<std::string, std::string> usual_pages;
    /// The URLs of the channels that supply a steer, and of the project's own that may be replaced.
    Strings channels;
    std::vector<SourceBuild> source_builds;
    /// What releases depend on, for a tool that would otherwise build their source to find out. The first of one
    /// counts.
    std::vector<Metadata> descriptions;
    /// For each machine, the build variables that its command must set, since no table can hold them.
    std::vector<std::map<std::string, std::string>> variables;
    Notices notices;

    [[nodiscard]] const Choice* choice(const Part& part) const;
    [[nodiscard]] bool is_channel(std::string_view url) const;
    /// In the order of their first steers.
    [[nodiscard]] Strings packages() const;
};

/// For a fleet whose machines all have their builds.
Steering steer(const Fleet& fleet);

/// Adds what the packages that are built from source need, in order to be built for each machine.
void add_source_builds(IndexClient& client, const Fleet& fleet, Steering& steering);

}  // namespace wg
