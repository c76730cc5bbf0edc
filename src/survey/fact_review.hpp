#pragma once

#include "base/notice.hpp"
#include "base/value.hpp"
#include "facts/facts.hpp"
#include "resolve/catalog.hpp"

namespace wg {

/// How the indexes differ from the facts.
struct FactReview {
    /// The rows to add, by table. Each is an object of its columns, as a user's file has them.
    std::map<std::string, std::vector<Value>> rows;
    /// What no row can be proposed for.
    Notices notices;
};

using ReadWhole = std::function<Contents(const Link&)>;

/// `wanted` names packages and their releases. With none, it is each framework's family, from the newest known release
/// on. `look_inside` gives the build that a wheel holds. `read_whole` is empty unless whole wheels may be downloaded,
/// which the rows of any package but a framework take.
FactReview review_facts(const Facts& facts, Catalog& catalog, std::vector<Requirement> wanted,
                        const std::function<std::optional<Build>(const Link&)>& look_inside,
                        const ReadWhole& read_whole);

/// Reads one Linux wheel of each wanted release that has no row in `builds`, and proposes the rows. Neighbours that
/// agree share theirs, and the releases between them are inferred to agree too.
void review_releases(const Facts& facts, Catalog& catalog, const Requirement& wanted, const ReadWhole& read_whole,
                     FactReview& review);

}  // namespace wg
