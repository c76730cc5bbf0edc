#include "init/fleet.hpp"

#include <set>

#include "explain/answer.hpp"
#include "init/holds.hpp"
#include "resolve/solution.hpp"

namespace wg {
namespace {

using Preferences = std::map<std::string, Version>;

/// A set's answer has notices on all its machines, so they share one copy of it.
using SharedAnswer = std::shared_ptr<const Resolution>;

SharedAnswer to_share(std::optional<Resolution> answer) {
    return answer ? std::make_shared<const Resolution>(std::move(*answer)) : nullptr;
}

/// The fewest installs, found greedily, that have each of the parts and break no conflict.
std::vector<PartList> installs_covering(const PartList& parts, const Offer& offer) {
    std::vector<PartList> installs;
    const auto is_covered = [&](const Part& part) {
        return std::ranges::any_of(installs, [&](const PartList& install) { return has(install, part); });
    };
    for (const Part& first : parts) {
        if (is_covered(first)) continue;
        PartList& install = installs.emplace_back(PartList{first});
        for (const Part& part : parts) {
            if (std::ranges::none_of(install, [&](const Part& other) { return offer.conflict(part, other); }))
                add_once(install, part);
        }
    }
    return installs.empty() ? std::vector<PartList>(1) : installs;
}

/// 0 where all is certain to run at once. Libraries share the fate of the builds that bring them.
int doubt_in(const Resolution& resolution, const PackageFacts& facts) {
    int doubt = 0;
    for (const ResolvedPackage& package : resolution.packages) {
        if ((package.fit == Fit::jit || package.fit == Fit::unknown) && !facts.is_gpu_library(package.name)) ++doubt;
    }
    return doubt;
}

Preferences versions_taken(const Resolution& resolution) {
    Preferences versions;
    for (const ResolvedPackage& package : resolution.packages) {
        if (const auto version = Version::try_parse(package.version); version && package.needs_pin)
            versions.try_emplace(package.name, *version);
    }
    return versions;
}

class FleetPlanner {
public:
    explicit FleetPlanner(Fleet& fleet) : fleet_(fleet), machines_(fleet.machines), manifest_(fleet.manifest) {
        PartList choices;
        for (const BuildPart& build : fleet.build_parts) choices.push_back(build.part);
        // Poetry and PDM have no way to say so.
        manifest_.offer.conflicts.push_back(choices);
        for (const Part& part : manifest_.offer.parts) {
            if (!has(choices, part)) parts_.push_back(part);
        }
    }

    void plan() {
        std::map<std::string, Members> kinds;
        for (size_t i = 0; i < machines_.size(); ++i) {
            if (solve_alone(i)) kinds[kind_of(machines_[i])].push_back(i);
        }
        const std::vector<size_t> twins = first_twins(machines_);
        const auto can_share = [&](const Members& set) {
            // Two twins tell as much as any number would. One does not, as a lone machine may leave a GPU out.
            Members few;
            for (const size_t member : set) {
                if (std::ranges::count(few, twins[member]) < 2) few.push_back(twins[member]);
            }
            return solve_set(few, {}).has_value();
        };
        for (const auto& [kind, members] : kinds) append(sets_, fewest_sets(members, can_share));
        std::ranges::sort(sets_);
        adopt(agree_on_versions());
    }

private:
    struct Terms {
        std::optional<Part> model;
        std::optional<Stack> stack;
        PartList left_out;
        Preferences preferences;
    };
    /// One for each machine of a set.
    using Answers = std::vector<SharedAnswer>;

    /// Only machines of one kind may share a build.
    [[nodiscard]] std::string kind_of(const Machine& machine) const {
        const Host& host = machine.host;
        return fmt::format("{} {} {} {} {} {}", host.platform.family(), host.platform.musl.has_value(),
                           runtime_key(runtime_taken(machine.resolution)), machine.model.value_or(Part()).name,
                           machine.is_served_by_model,
                           fleet_.match_toolkit ? host.toolkit.value_or(Stack()).label() : "");
    }

    [[nodiscard]] Request request_for(const Target& target, PartList selected, const Terms& terms) const {
        Request request = fleet_.request;
        if (terms.model) selected.push_back(*terms.model);
        Demand demand = fleet_.demand(manifest_, selected, target.markers());
        append(request.ignored, demand.supplied);
        for (InputLine& line : demand.lines) {
            line.requirement = in_any_build(line.requirement, fleet_.facts.packages).value_or(line.requirement);
            request.lines.push_back(std::move(line));
        }
        // A tag that no file has keeps the release, and leaves the build to the machine.
        for (const auto& [name, version] : terms.preferences) {
            const bool has_builds = fleet_.facts.packages.rule(name).has_builds();
            request.preferences[name] = has_builds ? Version::parse(version.without_local().text() + "+any") : version;
        }
        if (terms.stack) request.accelerator = terms.stack;
        request.serve_every_gpu = target.hosts().size() > 1;
        return request;
    }

    /// All the installs take the stack of the first that has one.
    [[nodiscard]] std::optional<Resolution> solve_in_turn(const Target& target, Catalog& catalog,
                                                          const std::vector<PartList>& installs, Terms terms) const {
        Resolution all;
        for (const PartList& install : installs) {
            const Solution solution(request_for(target, install, terms), target, catalog);
            if (!solution.solved()) return std::nullopt;
            Resolution answer = read_answer(solution.graph());
            if (answer.status == Status::refused) return std::nullopt;
            terms.preferences.merge(versions_taken(answer));
            if (all.backend.empty() && !answer.backend.empty()) {
                all.backend = answer.backend;
                all.lead = answer.lead;
                terms.stack = Stack::find_in(answer.backend);
            }
            append(all.packages, answer.packages);
            all.notices.add(answer.notices);
        }
        return all;
    }

    /// For the machine alone, or for the `hosts` of a set that starts with it.
    [[nodiscard]] std::optional<Resolution> solve(const Machine& machine, const Terms& terms,
                                                  const std::vector<Host>& hosts = {}) const {
        const Target target(hosts.empty() ? std::vector{machine.host} : hosts, fleet_.facts, fleet_.match_toolkit);
        PartList parts = parts_;
        std::erase_if(parts, [&](const Part& part) { return has(terms.left_out, part); });
        std::vector<PartList> installs = installs_covering(parts, manifest_.offer);
        for (size_t turn = 0; turn < installs.size(); ++turn) {
            if (auto answer = solve_in_turn(target, *machine.catalog, installs, terms)) return answer;
            std::ranges::rotate(installs, installs.begin() + 1);
        }
        return std::nullopt;
    }

    /// With as many parts as will run there.
    bool solve_with_most_parts(Machine& machine) const {
        Terms terms{machine.model, {}, {}, machine.preferences};
        std::optional<Resolution> answer = solve(machine, terms);
        if (!answer) {
            terms.left_out = parts_;
            answer = solve(machine, terms);
            if (!answer) return false;
            for (const Part& part : parts_) {
                std::erase(terms.left_out, part);
                if (auto wider = solve(machine, terms)) {
                    answer = std::move(wider);
                } else {
                    terms.left_out.push_back(part);
                }
            }
        }
        machine.resolution = std::move(*answer);
        machine.left_out = terms.left_out;
        return true;
    }

    /// Why `selected` cannot be had there.
    [[nodiscard]] Resolution refusal_on(const Machine& machine, const PartList& selected) const {
        const Target target({machine.host}, fleet_.facts, fleet_.match_toolkit);
        return resolve(request_for(target, selected, {machine.model, {}, {}, {}}), target, *machine.catalog);
    }

    /// Whether it is as good as `best`, which was chosen freely.
    [[nodiscard]] bool rivals(const Resolution& answer, const Resolution& best) const {
        const PackageFacts& facts = fleet_.facts.packages;
        return runtime_taken(answer) == runtime_taken(best) && doubt_in(answer, facts) <= doubt_in(best, facts) &&
               (best.notices.contains(codes::gpu_left_out) || !answer.notices.contains(codes::gpu_left_out));
    }

    bool solve_alone(size_t index) {
        Machine& machine = machines_[index];
        std::optional<Machine> modelled;
        for (const BuildPart& build : fleet_.build_parts) {
            Machine trial = machine;
            trial.model = build.part;
            if (!solve_with_most_parts(trial)) continue;
            const bool is_akin = build.stack && build.stack->runtime == runtime_taken(trial.resolution);
            const auto own = is_akin && may_take(*build.stack)
                                 ? solve(machine, {build.part, build.stack, trial.left_out, machine.preferences})
                                 : std::nullopt;
            trial.is_served_by_model = own && rivals(*own, trial.resolution);
            if (trial.is_served_by_model) trial.resolution = *own;
            if (!modelled || is_better_model(trial, *modelled)) modelled = std::move(trial);
        }
        if (modelled) {
            machine = std::move(*modelled);
            return true;
        }
        if (fleet_.build_parts.empty() && solve_with_most_parts(machine)) return true;
        if (!fleet_.build_parts.empty()) machine.model = fleet_.build_parts.front().part;
        machine.resolution = refusal_on(machine, {});
        machine.resolution.status = Status::refused;
        return false;
    }

    [[nodiscard]] bool may_take(const Stack& stack) const {
        return !fleet_.request.accelerator || fleet_.request.accelerator->overlaps(stack);
    }

    [[nodiscard]] std::optional<Stack> stack_of(const Part& part) const {
        return std::ranges::find(fleet_.build_parts, part, &BuildPart::part)->stack;
    }

    [[nodiscard]] bool is_better_model(const Machine& one, const Machine& other) const {
        const auto merit = [&](const Machine& machine) {
            const std::optional<Stack> stack = stack_of(*machine.model);
            const ResolvedPackage* lead = machine.resolution.find(machine.resolution.lead);
            return std::tuple(machine.is_served_by_model, parts_.size() - machine.left_out.size(),
                              machine.is_served_by_model && stack == machine.earlier_stack,
                              stack && stack->runtime == runtime_taken(machine.resolution),
                              lead == nullptr ? std::nullopt : Version::try_parse(before(lead->version, "+")));
        };
        return merit(one) > merit(other);
    }

    /// A set's answer has only the parts that all its machines can have. Each must have its others on that build.
    [[nodiscard]] std::optional<Resolution> with_own_parts(const Machine& machine, const Resolution& shared,
                                                           Terms terms) const {
        terms.left_out = machine.left_out;
        terms.stack = Stack::find_in(shared.backend);
        for (const auto& [name, version] : versions_taken(shared)) terms.preferences[name] = version;
        std::optional<Resolution> own = solve(machine, terms);
        const auto is_kept = [&](const ResolvedPackage& package) {
            const ResolvedPackage* same = own->find(package.name);
            return package.build.empty() || (same != nullptr && same->link.filename == package.link.filename);
        };
        return own && rivals(*own, machine.resolution) && std::ranges::all_of(shared.packages, is_kept) ? own
                                                                                                        : std::nullopt;
    }

    /// One build for the whole set, each machine with its own Python, and for none a worse one than it has alone.
    [[nodiscard]] std::optional<Answers> solve_set_as(const Members& set, Terms terms) const {
        std::vector<Host> hosts;
        for (const size_t member : set) hosts.push_back(machines_[member].host);
        std::map<std::string, SharedAnswer> by_python;
        Answers answers;
        for (const size_t member : set) {
            const Machine& machine = machines_[member];
            SharedAnswer& common = by_python[machine.host.python.series()];
            if (!common) {
                for (Host& host : hosts) host.python = machine.host.python;
                common = to_share(solve(machines_[set.front()], terms, hosts));
            }
            if (!common || !rivals(*common, machine.resolution)) return std::nullopt;
            const bool has_own_parts = terms.left_out.size() != machine.left_out.size();
            const SharedAnswer own = has_own_parts ? to_share(with_own_parts(machine, *common, terms)) : common;
            if (!own || (!answers.empty() && own->backend != answers.front()->backend)) return std::nullopt;
            answers.push_back(own);
            if (answers.size() > 1) continue;
            for (const auto& [name, version] : versions_taken(*own)) terms.preferences[name] = version;
            terms.stack = Stack::find_in(own->backend);
        }
        return answers;
    }

    /// `preferences` come before the machines' own. A stack that one of them had before is kept if it will do.
    [[nodiscard]] std::optional<Answers> solve_set(const Members& set, const Preferences& preferences) const {
        const Machine& first = machines_[set.front()];
        Terms terms{first.model, {}, first.left_out, preferences};
        std::vector<std::optional<Stack>> stacks;
        for (const size_t member : set) {
            const Machine& machine = machines_[member];
            terms.preferences.insert(machine.preferences.begin(), machine.preferences.end());
            for (const Part& part : machine.left_out) add_once(terms.left_out, part);
            if (machine.earlier_stack && may_take(*machine.earlier_stack)) add_once(stacks, machine.earlier_stack);
        }
        stacks.emplace_back();
        // The first machine's Python may lead to a build that another's lacks.
        for (const size_t member : set) add_once(stacks, Stack::find_in(machines_[member].resolution.backend));
        if (first.is_served_by_model) stacks = {stack_of(*first.model)};
        for (const std::optional<Stack>& stack : stacks) {
            terms.stack = stack;
            if (auto answers = solve_set_as(set, terms)) return answers;
        }
        return std::nullopt;
    }

    static std::set<std::string> releases_in(const std::vector<Answers>& all) {
        std::set<std::string> releases;
        for (const Answers& answers : all) {
            for (const SharedAnswer& answer : answers) {
                if (const ResolvedPackage* lead = answer->find(answer->lead))
                    releases.insert(fmt::format("{} {}", lead->name, before(lead->version, "+")));
            }
        }
        return releases;
    }

    /// Offers each set's versions to all the others, the newest first, and keeps the offer that most of them take.
    [[nodiscard]] std::vector<Answers> agree_on_versions() const {
        std::vector<Answers> own;
        own.reserve(sets_.size());
        for (const Members& set : sets_)
            own.push_back(solve_set(set, {}).value_or(Answers{to_share(machines_[set.front()].resolution)}));
        std::map<Version, Preferences, std::greater<>> offers;
        for (const Answers& answers : own) {
            for (const SharedAnswer& answer : answers) {
                Preferences versions = versions_taken(*answer);
                if (versions.contains(answer->lead))
                    offers.try_emplace(versions[answer->lead].without_local(), versions);
            }
        }
        std::vector<Answers> best = own;
        for (const auto& [release, versions] : offers) {
            if (releases_in(best).size() == 1) break;
            std::vector<Answers> trial = own;
            for (size_t i = 0; i < sets_.size(); ++i) {
                auto answers = solve_set(sets_[i], versions);
                if (answers &&
                    versions_taken(*answers->front())[answers->front()->lead].public_key() == release.public_key())
                    trial[i] = std::move(*answers);
            }
            if (releases_in(trial).size() < releases_in(best).size()) best = std::move(trial);
        }
        return best;
    }

    /// A set's answer has the verdicts and notices of all its machines together.
    void judge_alone(Machine& machine) const {
        Resolution& shared = machine.resolution;
        Terms terms{machine.model, Stack::find_in(shared.backend), machine.left_out, {}};
        for (const ResolvedPackage& package : shared.packages) {
            if (const auto version = Version::try_parse(package.version))
                terms.preferences.try_emplace(package.name, *version);
        }
        const auto has_same_files = [&](const std::optional<Resolution>& other) {
            const auto file_of = [](const ResolvedPackage& package) { return package.link.filename; };
            return other && std::ranges::equal(other->packages, shared.packages, {}, file_of, file_of);
        };
        std::optional<Resolution> own = solve(machine, terms);
        if (!has_same_files(own)) {
            // Packages that share no library may differ in stack.
            terms.stack.reset();
            own = solve(machine, terms);
        }
        if (!has_same_files(own)) return;
        for (size_t i = 0; i < shared.packages.size(); ++i) shared.packages[i].fit = own->packages[i].fit;
        shared.notices = own->notices;
    }

    void adopt(const std::vector<Answers>& all) {
        for (size_t i = 0; i < sets_.size(); ++i) {
            for (size_t j = 0; j < sets_[i].size(); ++j) {
                Machine& machine = machines_[sets_[i][j]];
                machine.set = i;
                machine.resolution = *all[i].at(j);
                if (sets_[i].size() > 1) judge_alone(machine);
                for (const Part& part : machine.left_out) {
                    const Resolution refusal = refusal_on(machine, {part});
                    const std::string why = refusal.reasons.empty() ? "it does not go with the other extras and groups"
                                                                    : join(refusal.reasons, "; ");
                    machine.resolution.notices.warn(
                        codes::part_left_out,
                        fmt::format("the {} cannot be had here: {}", part.title(), replace_all(why, ";   ", " ")));
                }
            }
        }
    }

    Fleet& fleet_;
    std::vector<Machine>& machines_;
    Manifest manifest_;
    /// All but those that choose a build.
    PartList parts_;
    std::vector<Members> sets_;
};

}  // namespace

void choose_builds(Fleet& fleet) {
    FleetPlanner(fleet).plan();
}

}  // namespace wg
