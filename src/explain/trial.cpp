#include "explain/trial.hpp"

#include "base/error.hpp"
#include "explain/answer.hpp"
#include "explain/explanation.hpp"
#include "explain/rejections.hpp"
#include "gpu/arch.hpp"
#include "judge/hsa_override.hpp"

namespace wg {
namespace {

void change_host(const ChangeHost& change, bool is_one_of_several, Host& host) {
    const std::optional<Dotted> version = Dotted::parse(change.value);
    switch (change.fact) {
        case ChangeHost::Fact::driver:
            host.driver_problems.clear();
            host.driver = is_one_of_several ? std::max(host.driver, version) : version;
            break;
        case ChangeHost::Fact::python: host.python = Python::parse(change.value).value_or(host.python); break;
        case ChangeHost::Fact::glibc: host.platform.glibc = std::max(host.platform.glibc, version); break;
        case ChangeHost::Fact::toolkit: host.toolkit = Stack::parse(change.value); break;
        case ChangeHost::Fact::gpu:
            host.gpus = {{parse_gfx(change.value).empty() ? Runtime::cuda : Runtime::rocm, {}, change.value}};
            break;
    }
}

/// The variables that a remedy may set: the pose of AMD's GPUs, and a library path without a forward-compatible
/// libcuda.
void set_variable(const SetVariable& variable, Host& host) {
    if (variable.name.starts_with(hsa_override_variable)) {
        host.hsa_overrides.clear();
        host.gfx_override = parse_hsa_override(variable.value.value_or(""));
    }
    if (variable.name == "LD_LIBRARY_PATH") host.cuda_compat.reset();
}

void replace_lines(const Require& require, std::vector<InputLine>& lines) {
    const bool has_own = std::ranges::any_of(lines, [&](const InputLine& line) {
        return line.requirement.name == require.package && line.is_constraint && !line.is_preset;
    });
    const auto is_about_it = [&](const InputLine& line) {
        return line.requirement.name == require.package && line.is_constraint == require.is_constraint &&
               (!line.is_preset || !has_own);
    };
    const auto place = std::ranges::find_if(lines, is_about_it) - lines.begin();
    std::erase_if(lines, is_about_it);
    if (require.requirement.empty()) return;
    lines.insert(lines.begin() + place,
                 {.requirement = Requirement::parse(require.requirement), .is_constraint = require.is_constraint});
}

void use_index(const UseIndex& index, Request& request) {
    request.index_changes.push_back(index);
    std::erase_if(request.channels, [&](const ChannelRequest& channel) { return channel.url == index.from; });
}

void set_option(const SetOption& option, Scenario& scenario) {
    if (option.name == "accelerator") scenario.request.accelerator = Stack::parse(option.value.value_or(""));
    if (option.name == "on-mismatch") scenario.request.on_mismatch = OnMismatch::rewrite;
    if (option.name == "match-toolkit") scenario.match_toolkit = option.value.has_value();
}

}  // namespace

void change_hosts(const std::vector<Action>& actions, std::vector<Host>& hosts) {
    for (const Action& action : actions) {
        const auto* change = std::get_if<ChangeHost>(&action);
        const auto* variable = std::get_if<SetVariable>(&action);
        for (Host& host : hosts) {
            if (change != nullptr) change_host(*change, hosts.size() > 1, host);
            if (variable != nullptr) set_variable(*variable, host);
        }
    }
}

void Scenario::apply(const std::vector<Action>& actions) {
    change_hosts(actions, hosts);
    for (const Action& action : actions) {
        if (const auto* require = std::get_if<Require>(&action)) replace_lines(*require, request.lines);
        if (const auto* index = std::get_if<UseIndex>(&action)) use_index(*index, request);
        if (const auto* option = std::get_if<SetOption>(&action)) set_option(*option, *this);
        if (!std::holds_alternative<Relock>(action)) continue;
        for (InputLine& line : request.lines) line.hashes.clear();
    }
}

Scenario scenario_of(const Solution& solution) {
    const Target& target = solution.offerings().target();
    Scenario scenario{solution.request(), target.hosts(), target.matches_toolkit()};
    scenario.request.lines = applicable_lines(solution.request(), solution.offerings());
    scenario.request.reads_answer_freely = false;
    // A build that is merely put up with is no success.
    if (scenario.request.on_mismatch == OnMismatch::warn) scenario.request.on_mismatch = OnMismatch::rewrite;
    return scenario;
}

Trial::Trial(const OfferingCache& offerings, Scenario scenario) {
    try {
        target_.emplace(std::move(scenario.hosts), offerings.target().facts(), scenario.match_toolkit);
        solution_.emplace(std::move(scenario.request), *target_, offerings.catalog(), offerings.readings());
        if (!solution_->solved()) return;
        Resolution answer = read_answer(solution_->graph());
        if (answer.status == Status::refused) {
            refusal_ = std::move(answer);
            return;
        }
        add_rewrites(*solution_, answer);
        answer_ = std::move(answer);
    } catch (const Error&) {
        solution_.reset();  // What is being advised on stands, whatever became of the advice.
    }
}

const Package* blocked_package(const std::vector<Cause>& proof) {
    const Package* blocked = nullptr;
    const auto weight = [](const Package& package) {
        const Offering& offering = *package.offering;
        return std::tuple(offering.rule().role == Role::framework, offering.has_builds(),
                          offering.rule().role == Role::runtime);
    };
    for (const Cause& cause : proof) {
        if (cause.kind != Cause::Kind::builds && cause.kind != Cause::Kind::unusable) continue;
        if (blocked == nullptr || weight(*cause.from) > weight(*blocked)) blocked = cause.from;
    }
    return blocked;
}

Fix remedy_for(const std::vector<Cause>& proof, const Graph& graph, bool may_change_gpu) {
    std::vector<const Package*> packages = {blocked_package(proof)};
    for (const Cause& cause : proof) add_once(packages, cause.from);
    std::erase(packages, nullptr);
    for (const Package* package : packages) {
        std::vector<const Candidate*> candidates = demanded_candidates(*package, proof);
        if (candidates.empty()) continue;
        std::erase_if(candidates,
                      [release = candidates.front()->release](const Candidate* c) { return c->release != release; });
        const Assessment& miss =
            graph.selector().assess(*package->offering, nearest_miss(graph.selector(), *package->offering, candidates));
        if (!miss.verdict.remedy.empty()) return miss.verdict.remedy;
        if (may_change_gpu && miss.build != nullptr && miss.verdict.fit == Fit::incompatible)
            return use_another_gpu(*miss.build, graph.selector().offerings().target());
    }
    return {};
}

Fix use_another_gpu(const Build& build, const Target& target) {
    if (!build.stack || target.cards().empty()) return {};
    const Card& card = target.cards().front();
    Host host = *card.host;
    host.driver.reset();
    host.toolkit.reset();
    // The rows go from old to new, so this is the first that is newer than the card, or else the newest.
    std::string found;
    bool is_past_card = false;
    for (const Row& row : target.facts().tables["architectures"]) {
        const Gpu gpu{build.stack->runtime, {}, std::string(row["arch"])};
        is_past_card |= gpu.arch == card.gpu->arch;
        if (row["kind"] != "discrete" || row["vendor"] != vendor_key(gpu.runtime)) continue;
        const auto first_cuda = target.facts().hardware.architecture(gpu.arch).first_cuda;
        const Verdict verdict = judge_on_gpu(build, gpu, host, target.facts().hardware);
        const bool is_too_new = verdict.fit == Fit::unknown && first_cuda && !build.stack->version.reaches(*first_cuda);
        if (verdict.tier == Tier::bad || is_too_new) continue;
        found = gpu.arch;
        if (is_past_card) break;
    }
    if (found.empty()) return {};
    return {fmt::format("Use another GPU, such as one of {}.", found), {ChangeHost{ChangeHost::Fact::gpu, found}}};
}

}  // namespace wg
