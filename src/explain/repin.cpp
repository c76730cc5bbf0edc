#include "explain/repin.hpp"

#include <fmt/format.h>

#include "explain/explanation.hpp"
#include "explain/pinning.hpp"
#include "explain/remarks.hpp"
#include "packaging/filename.hpp"

namespace wg {
namespace {

/// What an attempt may do, each with all before it.
enum class Licence { move_gpu_packages, move_any_pin, leave_out };

/// The lines about one package that have a part in a failure.
struct Suspect {
    enum class Kind { gpu_package, needed_by_one, other };

    std::string name;
    Kind kind;
    /// The release that those lines come nearest to naming; none if they name none.
    std::optional<Version> anchor;
};

std::optional<Version> anchor_of(const Requirement& asked, const Offering* offering) {
    if (asked.specifiers.pin() != nullptr || asked.specifiers.clauses().empty()) return asked.named_version();
    const std::vector<uint32_t> allowed =
        offering == nullptr ? std::vector<uint32_t>() : offering->matching(asked.specifiers);
    if (!allowed.empty()) return *(*offering)[allowed.back()].version;
    return Version::try_parse(before(asked.specifiers.clauses().front().operand(), ".*"));
}

bool concerns_python(const Graph& graph) {
    const std::vector<Cause> proof = graph.proof();
    return std::ranges::any_of(proof, [&](const Cause& cause) {
        if (cause.kind == Cause::Kind::defect) return true;
        if (cause.kind != Cause::Kind::builds && cause.kind != Cause::Kind::unusable) return false;
        return std::ranges::any_of(demanded_candidates(*cause.from, proof), [](const Candidate* candidate) {
            return candidate->obstacle == Obstacle::python_tag || candidate->obstacle == Obstacle::requires_python ||
                   candidate->obstacle == Obstacle::format;
        });
    });
}

/// Lets go of ever more lines, each only once it has had a part in a failure, until the request resolves.
class Attempt {
public:
    Attempt(const OfferingCache& offerings, Scenario scenario, Licence licence)
        : offerings_(offerings), facts_(offerings.facts()), written_(std::move(scenario)), licence_(licence) {}

    std::optional<Repin> run() {
        for (size_t round = 0; round < most_rounds; ++round) {
            const Trial trial(offerings_, loosened());
            if (trial.answer() != nullptr) return pin_answer(written_, *trial.answer(), start_, offerings_);
            if (trial.graph() == nullptr) break;
            if (trial.refusal() != nullptr && take_fixes(*trial.refusal())) continue;
            concerns_python_ |= trial.refusal() == nullptr && concerns_python(*trial.graph());
            if (!let_go(trial)) break;
        }
        return std::nullopt;
    }

    [[nodiscard]] bool may_need_other_python() const { return concerns_python_; }

private:
    static constexpr size_t most_rounds = 60;

    [[nodiscard]] Scenario loosened() const {
        Scenario scenario = written_;
        scenario.apply(actions_of(start_));
        Request& request = scenario.request;
        for (const Row& row : offerings_.target().facts().tables["cautions"]) {
            if (row["hard_to_compile"].empty()) continue;
            for (const std::string& name : to_strings(row.list("package"))) {
                if (request.formats.allows_wheels(name)) request.formats.only_binary(name);
            }
        }
        request.anchors = anchors_;
        for (InputLine& line : request.lines) {
            if (line.is_preset || !anchors_.contains(line.requirement.name)) continue;
            line.requirement.specifiers = {};
            line.requirement.url.clear();
        }
        return scenario;
    }

    /// What `review` advises, such as a library to add.
    bool take_fixes(const Resolution& refusal) {
        const size_t known = start_.moves.size();
        for (const Fix& fix : refusal.suggestions) {
            for (const Action& action : fix.actions) {
                const auto* require = std::get_if<Require>(&action);
                const auto is_taken = [&](const PinMove& move) {
                    return move.line.requirement.name == require->package;
                };
                if (require != nullptr && !require->requirement.empty() && std::ranges::none_of(start_.moves, is_taken))
                    start_.moves.push_back({line_about(require->package, written_.request), require->requirement});
            }
        }
        return start_.moves.size() > known;
    }

    [[nodiscard]] Suspect::Kind kind_of(const std::string& name, const Graph& graph,
                                        const std::vector<Cause>& proof) const {
        const auto package = graph.packages().find(name);
        if (facts_.is_compiled_against(name) || facts_.is_gpu_library(name) ||
            (package != graph.packages().end() && package->second.offering->has_builds()))
            return Suspect::Kind::gpu_package;
        const auto is_need = [&](const Cause& cause) {
            return cause.from != nullptr && cause.to != nullptr && cause.to->offering->name() == name &&
                   (cause.from->offering->has_builds() || cause.from->offering->rule().is_gpu_library());
        };
        return std::ranges::any_of(proof, is_need) ? Suspect::Kind::needed_by_one : Suspect::Kind::other;
    }

    /// The last line comes first, as earlier ones tend to matter more.
    [[nodiscard]] std::vector<Suspect> suspects_in(const Trial& trial) const {
        const Graph& graph = *trial.graph();
        const std::vector<Cause> proof = graph.is_solved() ? std::vector<Cause>() : graph.proof();
        std::vector<Suspect> suspects;
        for (const InputLine& line : graph.selector().run_terms().lines | std::views::reverse) {
            const std::string& name = line.requirement.name;
            const bool is_blamed = graph.is_solved()
                                       ? std::ranges::count(trial.refusal()->rejected, name, &RejectedBuild::name) > 0
                                       : std::ranges::count(proof, &line, &Cause::line) > 0;
            if (!is_blamed || line.is_preset) continue;
            const auto package = graph.packages().find(name);
            const Offering* offering = package == graph.packages().end() ? nullptr : package->second.offering;
            suspects.push_back({name, kind_of(name, graph, proof), anchor_of(line.requirement, offering)});
        }
        return suspects;
    }

    /// Returns whether there was anything to let go of.
    bool let_go(const Trial& trial) {
        const std::vector<Suspect> suspects = suspects_in(trial);
        const Strings chain = trial.refusal() != nullptr ? trial.refusal()->reasons
                                                         : explain_briefly(trial.graph()->proof(), *trial.graph());
        for (const auto kind : {Suspect::Kind::gpu_package, Suspect::Kind::needed_by_one, Suspect::Kind::other}) {
            if (kind == Suspect::Kind::other && drop_libraries(suspects)) return true;
            if (kind == Suspect::Kind::other && licence_ == Licence::move_gpu_packages) return false;
            const size_t known = anchors_.size();
            for (const Suspect& suspect : suspects) {
                if (suspect.kind != kind || !suspect.anchor || anchors_.contains(suspect.name)) continue;
                anchors_[suspect.name] = *suspect.anchor;
                if (facts_.is_gpu_library(suspect.name)) free_libraries();
                if (kind == Suspect::Kind::gpu_package) continue;
                start_.reasons[suspect.name] = link_about(suspect.name, chain);
                break;
            }
            if (anchors_.size() > known) return true;
        }
        return licence_ == Licence::leave_out && leave_out(suspects, chain);
    }

    /// A freeze has a dozen, which all follow the framework.
    void free_libraries() {
        for (const InputLine& line : written_.request.lines) {
            const auto anchor = anchor_of(line.requirement, nullptr);
            if (anchor && facts_.is_gpu_library(line.requirement.name))
                anchors_.try_emplace(line.requirement.name, *anchor);
        }
    }

    /// Those whose name has a CUDA major cannot move to another. Without a framework, they are what the user is after.
    bool drop_libraries(const std::vector<Suspect>& suspects) {
        const auto major_of = [&](const std::string& name) {
            return facts_.rule(name).role == Role::runtime ? Stack::find_in(name) : std::nullopt;
        };
        const auto is_framework = [&](const InputLine& line) { return facts_.is_framework(line.requirement.name); };
        const auto stuck =
            std::ranges::find_if(suspects, [&](const Suspect& one) { return major_of(one.name).has_value(); });
        if (stuck == suspects.end() || std::ranges::none_of(written_.request.lines, is_framework)) return false;
        const size_t known = start_.moves.size();
        for (const InputLine& line : written_.request.lines) {
            if (!line.is_preset && major_of(line.requirement.name) == major_of(stuck->name))
                start_.moves.push_back({line, {}});
        }
        return start_.moves.size() > known;
    }

    /// Never the framework or its family, without which the rest would be of no use.
    bool leave_out(std::vector<Suspect> suspects, const Strings& chain) {
        std::erase_if(suspects, [&](const Suspect& one) {
            const PackageRule& rule = facts_.rule(one.name);
            return facts_.is_compiled_against(one.name) || !rule.index.empty() ||
                   line_about(one.name, written_.request).is_constraint;
        });
        if (suspects.empty()) return false;
        const std::string& name = suspects.front().name;
        start_.obstacles.push_back({line_about(name, written_.request), {}, link_about(name, chain)});
        return true;
    }

    /// The last that names the package, as the first ones only repeat the user's lines.
    static std::string link_about(const std::string& name, const Strings& chain) {
        for (const std::string& link : chain | std::views::reverse) {
            if (contains(link, name) && !link.starts_with("you ask")) return link;
        }
        return chain.empty() ? "" : chain.back();
    }

    const OfferingCache& offerings_;
    const PackageFacts& facts_;
    const Scenario written_;
    Licence licence_;
    std::map<std::string, Version> anchors_;
    Loosening start_;
    bool concerns_python_ = false;
};

class RepinSearch {
public:
    RepinSearch(const Request& request, const OfferingCache& offerings)
        : offerings_(offerings), scenario_{request, offerings.target().hosts(), offerings.target().matches_toolkit()} {
        Request& own = scenario_.request;
        own.on_mismatch = OnMismatch::rewrite;
        own.reads_answer_freely = false;
        own.why.clear();
        for (InputLine& line : own.lines) line.hashes.clear();
    }

    std::optional<Repin> run() {
        const int own = offerings_.target().python().version[1];
        if (auto repin = attempt(own, Licence::move_gpu_packages)) return repin;
        const std::vector<PythonChoice> pythons =
            concerns_python_ ? python_choices(own) : std::vector{PythonChoice{0, 0, own}};
        for (const PythonChoice& python : pythons) {
            if (python.minor == own || python.pins_without_wheel > 0) continue;
            if (auto repin = attempt(python.minor, Licence::move_gpu_packages)) return repin;
        }
        for (const Licence licence : {Licence::move_any_pin, Licence::leave_out}) {
            for (const PythonChoice& python : pythons) {
                if (auto repin = attempt(python.minor, licence)) return repin;
            }
        }
        return std::nullopt;
    }

private:
    /// The better is less.
    struct PythonChoice {
        size_t pins_without_wheel;
        int distance;
        int minor;

        friend auto operator<=>(const PythonChoice&, const PythonChoice&) = default;
    };

    [[nodiscard]] Scenario scenario_for(int minor) const {
        Scenario scenario = scenario_;
        if (minor != offerings_.target().python().version[1])
            scenario.apply({ChangeHost{ChangeHost::Fact::python, fmt::format("3.{}", minor)}});
        return scenario;
    }

    std::optional<Repin> attempt(int minor, Licence licence) {
        if (scenario_.request.on_trial)
            scenario_.request.on_trial(fmt::format("looking for the nearest pins that run, with Python 3.{}", minor));
        Scenario scenario = scenario_for(minor);
        for (const std::string& name : pins_without_wheel(minor).value_or(Strings())) {
            if (scenario.request.formats.allows_wheels(name)) scenario.request.formats.only_binary(name);
        }
        Attempt attempt(offerings_, std::move(scenario), licence);
        std::optional<Repin> repin = attempt.run();
        concerns_python_ |= attempt.may_need_other_python();
        if (repin && minor != offerings_.target().python().version[1]) repin->python = fmt::format("3.{}", minor);
        return repin;
    }

    /// Of the ordinary packages, by the listings alone. None if a framework that is asked for has no wheel at all.
    [[nodiscard]] std::optional<Strings> pins_without_wheel(int minor) const {
        const Scenario scenario = scenario_for(minor);
        const Target target(scenario.hosts, offerings_.target().facts(), false);
        OfferingCache offerings(offerings_.catalog(), target, scenario.request);
        Strings names;
        for (const InputLine& line : applicable_lines(scenario.request, offerings)) {
            if (!line.requirement.url.empty() || line.is_constraint) continue;
            const Offering& offering = offerings.get(line.requirement.name);
            const auto will_do = [&](uint32_t index) {
                return offering[index].usable() && !predates_python(offering, offering[index], offerings);
            };
            if (offering.rule().role == Role::framework && std::ranges::none_of(offering.matching({}), will_do))
                return std::nullopt;
            const std::vector<uint32_t> allowed = offering.matching(line.requirement.specifiers);
            const bool may_move = offering.has_builds() || offering.rule().is_gpu_library() ||
                                  offerings.facts().is_compiled_against(offering.name());
            if (!may_move && !allowed.empty() && std::ranges::none_of(allowed | std::views::reverse, will_do))
                names.push_back(offering.name());
        }
        return names;
    }

    [[nodiscard]] std::vector<PythonChoice> python_choices(int own) const {
        constexpr int oldest = 6;
        constexpr int farthest = 6;
        std::vector<PythonChoice> choices;
        for (int minor = std::max(oldest, own - farthest); minor <= own + farthest; ++minor) {
            // A newer one wins a tie.
            const int distance = 2 * std::abs(minor - own) + (minor < own ? 1 : 0);
            if (const auto names = pins_without_wheel(minor)) choices.push_back({names->size(), distance, minor});
        }
        std::ranges::sort(choices);
        return choices;
    }

    const OfferingCache& offerings_;
    Scenario scenario_;
    bool concerns_python_ = false;
};

}  // namespace

std::optional<Repin> find_repin(const Request& request, const OfferingCache& offerings) {
    std::optional<Repin> repin;
    try {
        repin = RepinSearch(request, offerings).run();
    } catch (const Error&) {
        repin.reset();  // What is being advised on stands, whatever became of the advice.
    }
    if (request.on_trial) request.on_trial({});
    if (repin) repin->has_hashes = has_hashes(request.lines);
    const bool changes_nothing =
        repin && repin->moves.empty() && repin->indexes.empty() && repin->python.empty() && repin->obstacles.empty();
    return changes_nothing ? std::nullopt : repin;
}

std::optional<Repin> find_repin(const Request& request, const Target& target, Catalog& catalog) {
    return find_repin(request, OfferingCache(catalog, target, request));
}

Fix as_advice(const Repin& repin) {
    Strings sentences;
    for (const PinMove& obstacle : repin.obstacles) {
        sentences.push_back(fmt::format("Leave out {}, or find another build of it: {}.",
                                        obstacle.line.requirement.name, obstacle.reason));
    }
    if (!repin.python.empty()) sentences.push_back(fmt::format("Use Python {}.", repin.python));
    if (repin.has_hashes) sentences.emplace_back("Lock again, without the hashes.");
    Strings arguments;
    Strings removed;
    for (const PinMove& move : repin.moves) {
        if (move.to.empty()) {
            add_once(removed, move.line.requirement.name);
        } else if (move.line.is_constraint) {
            sentences.push_back(fmt::format("Change the constraint {} to {}.", move.line.requirement.text(), move.to));
        } else {
            add_once(arguments, move.to);
        }
    }
    for (const UseIndex& index : repin.indexes) {
        if (index.from.empty()) {
            append(arguments, Strings{"-f", index.to});
        } else if (index.to.empty()) {
            removed.push_back(index.from);
        } else {
            sentences.push_back(fmt::format("Replace {} with {}.", index.from, index.to));
        }
    }
    if (!removed.empty()) sentences.push_back(fmt::format("Remove {}.", in_words(removed, "and", removed.size())));
    if (!arguments.empty()) sentences.push_back("Take the nearest pins that run: " + shell_join(arguments));
    if (sentences.size() == repin.obstacles.size()) sentences.emplace_back("The rest resolves.");
    return {join(sentences, " "), actions_of(repin)};
}

}  // namespace wg
