#pragma once

#include "identify/tie.hpp"

namespace wg {

/// Whether the system has a library for that package, by its soname, and that symbol version in it unless the version
/// is empty. It is not set where the system cannot be seen.
using SystemHas = std::function<bool(const Pick& user, const std::string& soname, const std::string& version)>;

/// The packages that one Python imports. It is the same value whether they are on an index, in a lock or installed.
/// Its picks may fetch their evidence when a rule asks for it, so whatever made them must outlive it.
struct Environment {
    std::vector<Pick> picks;
    SystemHas system_has;

    /// Null if it has no such package.
    [[nodiscard]] const Pick* find(std::string_view name) const { return find_by(picks, name, &Pick::name); }

    /// Null for a package that follows none, and for the framework itself.
    [[nodiscard]] const Pick* framework_of(const Pick& pick) const {
        const BuiltAgainst* tie = pick.built_against();
        const Pick* framework = tie == nullptr ? nullptr : find(tie->framework.name);
        return framework != nullptr && framework != &pick && framework->build ? framework : nullptr;
    }
};

/// What an install does to an environment. A package that is added takes the place of its namesake.
struct Change {
    std::vector<Pick> add;
};

Environment apply(const Environment& start, Change change);

}  // namespace wg
