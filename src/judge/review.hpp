#pragma once

#include "judge/environment.hpp"
#include "judge/finding.hpp"
#include "judge/target.hpp"

namespace wg {

/// All that may differ between the commands.
struct Policy {
    /// The sets of cards of which the builds must serve one, the best first. With none, they are the target's own.
    std::vector<Cards> card_sets;
    /// The packages whose builds the user asked for, whether or not the target has a use for them.
    Strings kept;
    /// Those whose builds are taken on somebody's word where they cannot be judged.
    Strings vouched_for;
    /// The user asked for CUDA that no card in sight could use, or for none at all. Its libraries are then no fault.
    bool spares_libraries = false;
    /// The packages are there already. Nobody is choosing, and where no GPU is in sight, nothing shows that they fail.
    bool is_installed = false;
    /// They are a lock's, which an installer takes with no thought for what they need.
    bool is_locked = false;
    /// Others will come that are not known, as under `--no-deps`.
    bool is_partial = false;
};

/// The only judge of an environment: its builds on the cards, its ties, its libraries, and how bad each fault is.
Findings review(const Environment& environment, const Target& target, const Policy& policy = {});

/// The set of cards that `review` holds the builds to: the first that they all serve, or else the nearest to that.
Cards cards_served(const Environment& environment, const Target& target, const Policy& policy = {});

}  // namespace wg
