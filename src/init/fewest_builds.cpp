#include <map>

#include "base/toml_edit.hpp"
#include "init/fleet.hpp"
#include "machine/profile.hpp"

namespace wg {
namespace {

/// Branch and bound. The first descent puts each machine into the first set that takes it.
struct SetSearch {
    const Members& machines;
    const std::function<bool(const Members&)>& can_share;
    size_t most_questions;
    std::map<Members, bool> answers;
    std::vector<Members> sets;
    std::vector<Members> best;

    void place(size_t next) {
        if (!best.empty() && (sets.size() >= best.size() || answers.size() >= most_questions)) return;
        if (next == machines.size()) {
            best = sets;
            return;
        }
        // NOLINTNEXTLINE(modernize-loop-convert): a deeper call may move the sets.
        for (size_t i = 0, count = sets.size(); i < count; ++i) {
            sets[i].push_back(machines[next]);
            const auto [answer, is_new] = answers.try_emplace(sets[i]);
            if (is_new) answer->second = can_share(sets[i]);
            if (answer->second) place(next + 1);
            sets[i].pop_back();
        }
        sets.push_back({machines[next]});
        place(next + 1);
        sets.pop_back();
    }
};

}  // namespace

std::vector<Members> fewest_sets(const Members& machines, const std::function<bool(const Members&)>& can_share,
                                 size_t most_questions) {
    SetSearch search{machines, can_share, most_questions, {}, {}, {}};
    search.place(0);
    return search.best;
}

std::vector<size_t> first_twins(const std::vector<Machine>& machines) {
    std::map<std::tuple<std::string, bool, std::map<std::string, Version>, std::string>, size_t> places;
    std::vector<size_t> twins;
    for (const Machine& machine : machines) {
        Value profile = write_profile(machine.host);
        for (const char* key : {"name", "sources"}) set_value_at(profile, {key}, {});
        const std::tuple key(profile.to_json(), machine.host.is_optional, machine.preferences,
                             machine.earlier_stack ? machine.earlier_stack->label() : "");
        twins.push_back(places.try_emplace(key, twins.size()).first->second);
    }
    return twins;
}

}  // namespace wg
