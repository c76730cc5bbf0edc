#include "judge/environment.hpp"

#include <set>

namespace wg {

Environment apply(const Environment& start, Change change) {
    std::set<std::string> gone;
    for (const Pick& pick : change.add) gone.insert(pick.name);
    Environment result{std::move(change.add), start.system_has};
    for (const Pick& pick : start.picks) {
        if (!gone.contains(pick.name)) result.picks.push_back(pick);
    }
    return result;
}

}  // namespace wg
