#include "explain/suggestions.hpp"

#include "base/error.hpp"
#include "base/quoting.hpp"
#include "base/url.hpp"
#include "explain/explanation.hpp"
#include "explain/rejections.hpp"
#include "explain/remarks.hpp"
#include "explain/repin.hpp"
#include "explain/trial.hpp"

namespace wg {
namespace {

/// Of each kind.
constexpr size_t most_trials = 4;

Require pin_of(const ResolvedPackage& package) {
    const std::string extras = package.extras.empty() ? "" : fmt::format("[{}]", join(package.extras, ","));
    return {package.name, fmt::format("{}{}=={}", package.name, extras, package.version)};
}

/// The user's GPU packages as `answer` has them, and `also`.
std::vector<Action> gpu_pins(const Resolution& answer, const Strings& also = {}) {
    std::vector<Action> pins;
    for (const ResolvedPackage& package : answer.packages) {
        if (has(also, package.name) || (!package.build.empty() && package.requested))
            pins.emplace_back(pin_of(package));
    }
    return pins;
}

std::string as_arguments(const std::vector<Action>& pins) {
    Strings words;
    for (const Action& pin : pins) words.push_back(std::get<Require>(pin).requirement);
    return shell_join(words);
}

class Suggester {
public:
    Suggester(const Solution& failure, Resolution& refusal)
        : failure_(failure),
          repin_(refusal.repin),
          serving_nodes_(refusal.serving_nodes),
          graph_(failure.graph()),
          offerings_(failure.offerings()),
          proof_(graph_.proof()),
          scenario_(scenario_of(failure)) {
        if (scenario_.request.site_nodes) nodes_ = scenario_.request.site_nodes();
        for (const Cause& cause : proof_) {
            if (cause.kind != Cause::Kind::user) continue;
            // Attempts keep the order of the lines.
            add_once(blamed_, &scenario_.request.lines.at(
                                  static_cast<size_t>(cause.line - graph_.selector().run_terms().lines.data())));
        }
    }

    Fixes run() {
        for (const Cause& cause : proof_) {
            if (cause.kind == Cause::Kind::user && cause.to->offering->releases().empty())
                mend_name(*cause.requirement);
        }
        if (!fixes_.empty()) return fixes_;
        const Package* blocked = blocked_package(proof_);
        const bool is_about_builds = blocked != nullptr && blocked->offering->has_builds();
        choose_nodes();
        drop_hashes();
        drop_accelerator();
        take_sibling();
        repin_ = find_repin(failure_.request(), offerings_);
        const bool has_small_fix = !fixes_.empty();
        const bool is_whole = repin_ && repin_->obstacles.empty();
        if (is_whole) add_once(fixes_, as_advice(*repin_));
        loosen_presets();
        change_machine(false);
        if (repin_ && !is_whole && !has_small_fix) add_once(fixes_, as_advice(*repin_));
        if (is_about_builds && offerings_.target().wants_gpu() && !is_whole)
            offer({"To do without the GPU, pass --accelerator cpu.", {SetOption{"accelerator", "cpu"}}});
        if (!has_tried_fix()) leave_out_all();
        if (!is_whole && !has_small_fix && !has_machine_fix() && nodes_.empty()) change_machine(true);
        return fixes_;
    }

private:
    [[nodiscard]] bool has_tried_fix() const {
        return std::ranges::any_of(fixes_, [](const Fix& fix) { return !fix.actions.empty(); });
    }

    [[nodiscard]] bool has_machine_fix() const {
        return std::ranges::any_of(fixes_, [](const Fix& fix) {
            return !fix.actions.empty() && std::holds_alternative<ChangeHost>(fix.actions.front());
        });
    }

    [[nodiscard]] Scenario scenario_after(const std::vector<Action>& actions) const {
        Scenario changed = scenario_;
        changed.apply(actions);
        return changed;
    }

    [[nodiscard]] std::optional<Resolution> answer_to(Scenario scenario) const {
        const Trial trial(failure_, std::move(scenario));
        return trial.answer() == nullptr ? std::nullopt : std::optional(*trial.answer());
    }

    /// Adds a fix that is known to give `answer`.
    void add(Fix fix, const Resolution& answer) {
        if (!answer.rewrites.empty() && scenario_.request.on_mismatch == OnMismatch::refuse) {
            fix.text += " (with --on-mismatch rewrite)";
            fix.actions.emplace_back(SetOption{"on-mismatch", "rewrite"});
        }
        add_once(fixes_, std::move(fix));
    }

    /// Adds the fix if following it gives an answer.
    bool offer(Fix fix) {
        const auto answer = answer_to(scenario_after(fix.actions));
        if (answer) add(std::move(fix), *answer);
        return answer.has_value();
    }

    void mend_name(const Requirement& asked) {
        if (const auto& rows = offerings_.facts().source_rows(asked.name); !rows.empty()) {
            fixes_.push_back(
                {fmt::format("{} is published at {}. Let wheelguard ask there, or name its page with --find-links.",
                             asked.name, url_host((*rows.front())["url"])),
                 {}});
            return;
        }
        if (!variant_wheels(offerings_.get(asked.name)).empty()) {
            fixes_.push_back(
                {fmt::format("Ask the publisher of {} for a wheel without a label, or name an index that has one.",
                             asked.name),
                 {}});
            return;
        }
        Strings known = offerings_.facts().families();
        std::erase(known, asked.name);
        // conda's name for it, or a slip.
        const std::string& name = asked.name;
        const auto meant = nearest(name.starts_with("py") && has(known, name.substr(2)) ? name.substr(2) : name, known);
        if (meant &&
            offer({fmt::format("Did you mean {}?", quote(*meant)), {Require{name, *meant + asked.specifiers.text()}}}))
            return;
        fixes_.push_back(
            {fmt::format("Check the spelling of {}, or add its index with --extra-index-url.", quote(name)), {}});
    }

    void choose_nodes() {
        Strings names;
        for (const Host& node : nodes_) {
            if (scenario_.hosts.size() == 1 && scenario_.hosts.front().name == node.name) continue;
            Scenario there = scenario_;
            there.hosts = {node};
            if (const auto answer = answer_to(std::move(there)); answer && answer->rewrites.empty())
                names.push_back(node.name);
        }
        if (names.empty()) return;
        Fix fix{fmt::format("It can be had for {}{}. Add --partition {} to the command.", in_words(names),
                            names.size() == 1 ? "" : ", each by itself", shell_quote(names.front())),
                {}};
        fix.actions.emplace_back(SetOption{"partition", names.front()});
        fixes_.push_back(std::move(fix));
        serving_nodes_ = std::move(names);
    }

    /// On a site, the driver, the GPUs and the system are the admins'.
    [[nodiscard]] bool is_out_of_users_hands(const Fix& fix) const {
        return !nodes_.empty() && std::ranges::any_of(fix.actions, [](const Action& action) {
            const auto* change = std::get_if<ChangeHost>(&action);
            return change != nullptr && change->fact != ChangeHost::Fact::python &&
                   change->fact != ChangeHost::Fact::toolkit;
        });
    }

    void drop_hashes() {
        if (!has_hashes(scenario_.request.lines)) return;
        const auto answer = answer_to(scenario_after({Relock{}}));
        if (!answer) return;
        const std::string pins = as_arguments(gpu_pins(*answer));
        add({fmt::format("A requirement with a hash is never rewritten. Lock again for this target{}.",
                         pins.empty() ? "" : ", which gives " + pins),
             {Relock{}}},
            *answer);
    }

    void drop_accelerator() {
        const std::vector<Action> actions = {SetOption{"accelerator", {}}};
        if (const auto answer = scenario_.request.accelerator ? answer_to(scenario_after(actions)) : std::nullopt)
            add({fmt::format("Leave out --accelerator, which gives the {} build.", answer->backend), actions}, *answer);
    }

    /// The same software for another stack, by its name or its extra. It is only ever suggested.
    void take_sibling() {
        for (const InputLine* line : blamed_) {
            const Requirement& asked = line->requirement;
            Strings others = line->is_constraint ? Strings() : offerings_.facts().siblings(asked.name);
            for (const std::string& extra : asked.extras) {
                for (const std::string& other : with_neighbouring_majors(extra))
                    others.push_back(fmt::format("{}[{}]", asked.name, other));
            }
            for (const std::string& other : others) {
                if (offer({fmt::format("Ask for {} instead of {}.", other, asked.name_with_extras()),
                           {Require{asked.name, other}}}))
                    break;
            }
        }
    }

    /// A site's constraints are left alone by the other fixes.
    void loosen_presets() {
        for (const InputLine* line : blamed_ | std::views::take(most_trials)) {
            const Requirement& written = line->requirement;
            if (!line->is_preset || written.specifiers.clauses().empty()) continue;
            const auto answer = answer_to(scenario_after({Require{written.name, written.name, true}}));
            const ResolvedPackage* package = answer ? answer->find(written.name) : nullptr;
            if (package == nullptr) continue;
            const Require pin{written.name, fmt::format("{}=={}", written.name, package->version), true};
            offer({fmt::format("Change the constraint {} to {}, which resolves.", written.text(), pin.requirement),
                   {pin}});
        }
    }

    /// One change may only uncover the next fault, so they add up until there is an answer.
    void change_machine(bool may_change_gpu) {
        Fix all = remedy_for(proof_, graph_, may_change_gpu);
        if (!all.empty() && all.actions.empty()) return add_once(fixes_, all);
        // The search has found the nearest Python.
        const auto* change = all.empty() ? nullptr : std::get_if<ChangeHost>(&all.actions.front());
        if (change != nullptr && change->fact == ChangeHost::Fact::python && repin_ && !repin_->python.empty()) return;
        for (size_t trials = 0; trials < most_trials && !all.empty() && !is_out_of_users_hands(all); ++trials) {
            const Trial trial(failure_, scenario_after(all.actions));
            if (trial.answer() != nullptr) {
                const Package* blocked = blocked_package(proof_);
                const std::string pins =
                    as_arguments(gpu_pins(*trial.answer(), {blocked == nullptr ? "" : blocked->offering->name()}));
                return add({pins.empty() ? all.text : fmt::format("{} That gives {}", all.text, pins), all.actions},
                           *trial.answer());
            }
            const Fix next =
                trial.graph() == nullptr ? Fix() : remedy_for(trial.graph()->proof(), *trial.graph(), may_change_gpu);
            if (next.actions.empty() || contains(all.text, next.text)) return;
            all.text += " " + next.text;
            append(all.actions, next.actions);
        }
    }

    /// For where even the framework cannot be had.
    void leave_out_all() {
        Strings names;
        std::vector<Action> actions;
        std::optional<Trial> trial;
        for (std::vector<Cause> proof = proof_;;) {
            const size_t known = names.size();
            for (const Cause& cause : proof) {
                if (cause.kind == Cause::Kind::user && !cause.line->is_constraint)
                    add_once(names, cause.requirement->name);
            }
            if (names.size() == known) return;
            for (const std::string& name : names | std::views::drop(known)) actions.emplace_back(Require{name, {}});
            trial.emplace(failure_, scenario_after(actions));
            if (trial->answer() != nullptr)
                return add({fmt::format("Leave out {}: the rest resolves.", in_words(names)), actions},
                           *trial->answer());
            if (trial->graph() == nullptr || trial->graph()->is_solved()) return;
            proof = trial->graph()->proof();
        }
    }

    const Solution& failure_;
    std::optional<Repin>& repin_;
    Strings& serving_nodes_;
    const Graph& graph_;
    OfferingCache& offerings_;
    std::vector<Cause> proof_;
    Scenario scenario_;
    /// Those of the site, if there is one.
    std::vector<Host> nodes_;
    /// The user's lines that have a part in the proof, as they were written.
    std::vector<const InputLine*> blamed_;
    Fixes fixes_;
};

}  // namespace

Strings irreconcilable_hosts(const Solution& failure) {
    const std::vector<Host>& hosts = failure.offerings().target().hosts();
    const auto can_serve = [&](std::vector<Host> some) {
        Scenario scenario = scenario_of(failure);
        scenario.hosts = std::move(some);
        return Trial(failure, std::move(scenario)).answer() != nullptr;
    };
    if (hosts.size() < 2 || hosts.front().is_optional) return {};
    if (!std::ranges::all_of(hosts, [&](const Host& host) { return can_serve({host}); })) return {};
    for (auto first = hosts.begin(); first != hosts.end(); ++first) {
        for (auto second = first + 1; second != hosts.end(); ++second) {
            if (!can_serve({*first, *second})) return {first->name, second->name};
        }
    }
    return {};
}

void add_suggestions(const Solution& failure, Resolution& refusal) {
    refusal.suggestions = Suggester(failure, refusal).run();
}

}  // namespace wg
