#include "recipes/follow.hpp"

#include <ranges>

#include "machine/modules.hpp"
#include "probe/python_layout.hpp"
#include "recipes/conda.hpp"
#include "recipes/shell_variables.hpp"

namespace wg::recipe {
namespace {

constexpr size_t most_routes = 12;

std::string site_name(const Step& step, const Route& route) {
    const auto found =
        std::ranges::find_if(step.environments, [&](const std::string& name) { return route.sites.contains(name); });
    return found == step.environments.end() ? "" : *found;
}

/// Routes share their sites until one changes.
Site& own_site(Route& route, const std::string& name) {
    const auto fresh =
        route.sites.contains(name) ? std::make_shared<Site>(*route.sites.at(name)) : std::make_shared<Site>();
    route.sites[name] = fresh;
    return *fresh;
}

std::string signature_of(const Route& route, const PackageFacts& facts) {
    std::string text = fmt::format("{} {}", route.leaving, route.modules ? join(route.modules->loaded, " ") : "");
    for (const auto& [name, site] : route.sites) text += fmt::format("\n{}: {}", name, site->signature(facts));
    return text;
}

/// It keeps what either says, and the packages of the one that has more.
void join_routes(Route& kept, const Route& other) {
    for (const auto& [name, theirs] : other.sites) {
        const std::shared_ptr<const Site> ours = kept.sites.at(name);
        if (ours == theirs) continue;
        if (theirs->packages.size() > ours->packages.size()) kept.sites[name] = theirs;
        Site& site = own_site(kept, name);
        for (const auto& one : {ours, theirs}) {
            for (const Doubt& doubt : one->doubts) site.add_doubt(doubt);
            site.notices.add(one->notices);
        }
    }
    kept.has_other_toolkit |= other.has_other_toolkit;
}

void move_into_image(const Route& route, const HardwareFacts& facts, Host& host) {
    const Image& image = *route.image;
    host.modules.clear();
    host.notices.remove(codes::module_shadows);
    host.cuda_compat.reset();
    // With no card in sight, the image's stack is the only sign of what it is for.
    host.toolkit = host.gpus.empty() && !host.sources.contains("gpus") ? image.stack : std::nullopt;
    host.toolkit_source = host.toolkit ? route.image_name : "";
    if (host.platform.os != Os::gnu_linux) host.platform = {.machine = host.platform.machine, .glibc = Dotted(2, 35)};
    if (image.glibc) host.platform.glibc = image.glibc;
    host.platform.musl = image.has_musl ? std::optional(Dotted(1, 2)) : std::nullopt;
    if (image.has_musl) host.platform.glibc.reset();
    if (route.checks_driver) judge_start(image, host, facts);
}

}  // namespace

bool Route::has_failed() const {
    return std::ranges::any_of(sites | std::views::values,
                               [](const auto& site) { return site->failure && !site->is_failure_about_builds; });
}

const Target& Follower::target_of(const Route& route, const Site& site) {
    const Facts& facts = client_.setup.facts;
    const std::optional<Dotted> python = terms_.python ? terms_.python : site.python;
    const std::string key = fmt::format("{} {} {}", python.value_or(Dotted()).text(), route.image_name,
                                        route.modules ? join(route.modules->loaded, " ") + "." : "");
    std::unique_ptr<const Target>& target = targets_[key];
    if (target) return *target;
    std::vector<Host> hosts = hosts_;
    for (Host& host : hosts) {
        if (route.image) move_into_image(route, facts.hardware, host);
        if (route.modules && !route.image) {
            if (route.modules->purges) host.modules.clear();
            append(host.modules, route.modules->loaded);
            if (route.modules->purges || read_modules(route.modules->loaded, facts).toolkit) host.toolkit.reset();
            host.notices.remove(codes::module_shadows);
            apply_modules(facts, host);
            host.notices.remove(codes::module_shadows);
        }
        if (python && host.python.version.series() != python->series()) host.python = {*python};
    }
    target = std::make_unique<const Target>(std::move(hosts), facts, client_.setup.settings.flag("match-toolkit"));
    return *target;
}

void Follower::start_image(const Step& step, const BaseImage& base, Route& route) {
    route = {};
    route.image = std::make_shared<Image>(describe_image(base.reference, client_.setup.facts));
    route.image_name = spelled(base.reference);
    route.image_place = step.place;
    route.checks_driver = base.is_for_docker;
    Site& site = own_site(route, {});
    site.python = route.image->python;
    site.is_python_unknown = !site.python;
    site.has_old_pip = true;
    if (!route.image->is_known) {
        site.add_doubt({step.place, is_known(base.reference) && !base.reference.empty()
                                        ? fmt::format("what the image {} holds is not known", route.image_name)
                                        : "the image depends on an argument: name that with --build-arg"});
    }
    const Target& target = target_of(route, site);
    for (const Stated& package : route.image->packages)
        site.hold(held_as(pick_of(package, target), step.place, "the image has", target));
}

void Follower::make(const Step& step, const NewEnvironment& environment, Route& route) {
    const std::shared_ptr<const Site> maker = route.sites.at(site_name(step, route));
    const Site& system = *route.sites.at({});
    if (environment.name.empty() && !environment.has_own_python && environment.python == system.python) return;
    Site site = environment.sees_base ? *maker : Site();
    site.python = environment.python || environment.has_own_python ? environment.python : maker->python;
    site.is_python_unknown = !environment.python && (environment.has_own_python || maker->is_python_unknown);
    site.has_old_pip = maker->has_old_pip && !environment.has_own_python;
    // Which Python an unknown image starts with says nothing of its packages.
    if (environment.name.empty() && !environment.has_own_python && !system.python) site = system;
    if (environment.python) site.python = environment.python;
    route.sites[environment.name] = std::make_shared<Site>(std::move(site));
}

void Follower::activate(const Step& step, const Activation& activation, Route& route) {
    const std::string& name = activation.environment.name;
    if (route.sites.contains(name)) return;
    if (activation.is_made_here || (terms_.is_lenient && activation.folder.empty()))
        return make(step, activation.environment, route);
    Site& site = own_site(route, name);
    site.is_used = true;
    if (activation.folder.empty()) {
        site.is_python_unknown = true;
        return site.add_doubt({step.place, fmt::format("what the environment {} holds is not known",
                                                       spelled(std::string(after_last(name, '/'))))});
    }
    const PythonLayout layout = read_python_layout(python_of_environment(activation.folder), client_.setup.variables);
    const SitePackages packages = read_environment(layout, client_.setup.variables);
    site.python = layout.python.version;
    const Target& target = target_of(route, site);
    InstalledPicks& picks = installed_.emplace_back(target);
    for (Pick& pick : picks.environment_of(packages, files_that_matter).picks) {
        const Distribution* found = packages.find(pick.name);
        Held held = held_as(std::move(pick), step.place, "the environment has", target);
        held.is_kept = target.cards().empty();
        if (found != nullptr) held.metadata = [distribution = *found] { return metadata_of(distribution); };
        site.hold(std::move(held));
    }
}

void Follower::load_modules(const Step& step, const ModuleChange& change, Route& route) const {
    const bool purges = change.purges || (route.modules && route.modules->purges);
    route.modules = {change.loaded, purges};
    const ModuleFacts found = read_modules(change.loaded, client_.setup.facts);
    Site& site = own_site(route, {});
    if (found.python) site.python = found.python->version;
    const std::string text = fmt::format("what the module {} holds is not known", found.torch_module);
    if (!found.torch_module.empty() && std::ranges::count(site.doubts, text, &Doubt::text) == 0)
        site.add_doubt({step.place, text});
}

void Follower::adopt(const Adoption& adoption, Route& route) {
    if (!stages_.contains(adoption.stage.get())) stages_[adoption.stage.get()] = follow(*adoption.stage, {Route()});
    const Routes& ends = stages_.at(adoption.stage.get());
    const Route& origin = ends.front();
    const auto found = origin.sites.find(adoption.from);
    if (found == origin.sites.end() ||
        (!found->second->is_used && found->second->packages.empty() && found->second->doubts.empty()))
        return;
    Site theirs = *found->second;
    if (ends.size() > 1)
        theirs.add_doubt(
            {origin.image_place, "what this stage installs depends on a condition that only a run could tell"});
    // Files that are copied over an environment add to it.
    if (const auto own = route.sites.find(adoption.to); own != route.sites.end()) {
        theirs.packages.insert(own->second->packages.begin(), own->second->packages.end());
        for (const Doubt& doubt : theirs.framework() == nullptr ? own->second->doubts : std::vector<Doubt>())
            theirs.add_doubt(doubt);
    }
    route.sites[adoption.to] = std::make_shared<Site>(std::move(theirs));
    route.has_other_toolkit |= origin.has_other_toolkit;
}

void Follower::install_with_conda(const CondaInstall& install, const Target& target, Site& site) const {
    append(site.conda_pins, install.specs);
    const Held* present = site.framework();
    CondaOutcome outcome =
        follow_conda(install.specs, site.conda_pins, install.channels, present == nullptr ? nullptr : &present->pick,
                     !site.python && site.is_python_unknown, target);
    if (outcome.python) site.python = outcome.python;
    for (const std::string& name : outcome.others) {
        const auto names_it = [&](const CondaSpec& spec) { return python_name(spec.name, target.facts()) == name; };
        if (std::ranges::any_of(install.specs, names_it)) site.packages.erase(name);
        if (!site.packages.contains(name)) add_once(site.others, name);
    }
    for (const auto& [package, place] : outcome.packages) {
        Held held = held_as(pick_of(package, target), place, "conda would take", target);
        held.step = count_;
        if (held.pick.rule.role == Role::framework && present == nullptr) site.doubts.clear();
        site.hold(std::move(held));
    }
    const bool hides_builds = site.framework() == nullptr;
    for (auto& [place, text] : outcome.doubts) site.add_doubt({place, text, hides_builds});
}

void Follower::sync_project(const Step& step, const Route& route, Site& site) {
    const auto& sync = std::get<ProjectSync>(step.action);
    const Target& target = target_of(route, site);
    Variables variables = route.image ? Variables() : client_.setup.variables;
    for (const auto& [name, value] : sync.variables.all()) {
        if (is_known(value)) variables.set(name, value);
    }
    StepClient own(client_, {}, std::move(variables), route.image != nullptr);
    Resolution verdict;
    try {
        verdict = terms_.judge_project(own, sync, target);
    } catch (const Error& error) {
        if (!terms_.is_lenient) throw error.at(step.place);
        return site.add_doubt({step.place, error.what()});
    }
    site.notices.add(own.notices);
    site.notices.add(verdict.notices);
    site.notices.remove(codes::nothing_judged);
    for (const ResolvedPackage& package : verdict.packages) {
        const Stated stated{
            package.name, Version::try_parse(package.version).value_or(Version()), Stack::find_in(package.build), {}};
        Held held{{pick_of(stated, target), package, step.place}, "the project has"};
        held.step = count_;
        held.is_reviewed = true;
        site.hold(std::move(held));
    }
    if (verdict.status != Status::refused) return;
    verdict.place = step.place;
    verdict.reasons.push_back(fmt::format(" {}: this step installs the project", step.place));
    site.is_failure_about_builds = !verdict.rejected.empty();
    site.failure = std::move(verdict);
}

/// For the steps that act on one environment.
void Follower::change_site(const Step& step, Route& route) {
    Site& site = own_site(route, site_name(step, route));
    site.is_used = true;
    ++count_;
    if (const auto* unknown = std::get_if<Unknown>(&step.action)) {
        site.add_doubt({step.place, unknown->why});
    } else if (const auto* removal = std::get_if<Removal>(&step.action)) {
        for (const std::string& name : removal->names) {
            site.packages.erase(python_name(name, client_.setup.facts));
            std::erase(site.others, python_name(name, client_.setup.facts));
        }
    } else if (const auto* conda = std::get_if<CondaInstall>(&step.action)) {
        if (const auto python = pinned_python(conda->specs)) {
            site.python = python;
            site.is_python_unknown = false;
        }
        route.has_other_toolkit = true;
        install_with_conda(*conda, target_of(route, site), site);
    } else if (std::holds_alternative<ProjectSync>(step.action)) {
        sync_project(step, route, site);
    } else {
        const PipStep::Terms terms{target_of(route, site), count_, route.image != nullptr, terms_.is_lenient};
        pip_steps_.emplace_back(step, terms).apply(client_, site);
    }
}

Routes Follower::merged(Routes routes, const std::string& place) {
    Routes distinct;
    Strings signatures;
    for (Route& route : routes) {
        const std::string signature = routes.size() == 1 ? "" : signature_of(route, client_.setup.facts.packages);
        const auto same = std::ranges::find(signatures, signature);
        if (same != signatures.end()) {
            join_routes(distinct[static_cast<size_t>(same - signatures.begin())], route);
        } else if (distinct.size() < most_routes) {
            signatures.push_back(signature);
            distinct.push_back(std::move(route));
        } else {
            for (const auto& entry : std::map(distinct.front().sites))
                own_site(distinct.front(), entry.first)
                    .add_doubt(
                        {place, fmt::format("its conditions allow more than {} sets of GPU builds", most_routes)});
        }
    }
    return distinct;
}

void Follower::apply(const Step& step, Route& route) {
    if (const auto* optional = std::get_if<Optional>(&step.action)) {
        for (Route& end : follow(optional->steps, {route})) options_.emplace_back(std::move(end)).option = step.place;
    } else if (const auto* leave = std::get_if<Leave>(&step.action)) {
        route.leaving = leave->block;
    } else if (const auto* base = std::get_if<BaseImage>(&step.action)) {
        start_image(step, *base, route);
    } else if (const auto* environment = std::get_if<NewEnvironment>(&step.action)) {
        make(step, *environment, route);
    } else if (const auto* activation = std::get_if<Activation>(&step.action)) {
        activate(step, *activation, route);
    } else if (const auto* change = std::get_if<ModuleChange>(&step.action)) {
        load_modules(step, *change, route);
    } else if (const auto* adoption = std::get_if<Adoption>(&step.action)) {
        adopt(*adoption, route);
    } else if (std::holds_alternative<SystemToolkit>(step.action)) {
        route.has_other_toolkit = true;
    } else if (std::holds_alternative<AnyDriver>(step.action)) {
        route.checks_driver = false;
    } else {
        change_site(step, route);
    }
}

Routes Follower::follow(const Step& step, Route route) {
    Routes ends;
    if (const auto* branches = std::get_if<Branches>(&step.action)) {
        for (const Steps& way : branches->ways) append(ends, follow(way, {route}));
    } else if (const auto* fallback = std::get_if<Fallback>(&step.action)) {
        for (const Route& end : follow(fallback->tried, {route}))
            append(ends, end.has_failed() ? follow(fallback->otherwise, {route}) : Routes{end});
    } else if (const auto* block = std::get_if<Block>(&step.action)) {
        ends = follow(*block->steps, {std::move(route)});
        for (Route& end : ends) end.leaving = end.leaving == block->number ? 0 : end.leaving;
    } else {
        apply(step, route);
        ends.push_back(std::move(route));
    }
    return ends;
}

Routes Follower::follow(const Steps& steps, Routes routes) {
    for (const Step& step : steps) {
        Routes next;
        for (const Route& route : routes) {
            const bool goes_on = route.leaving == 0 && !route.has_failed();
            append(next, goes_on ? follow(step, route) : Routes{route});
        }
        routes = merged(std::move(next), step.place);
    }
    return routes;
}

Routes Follower::follow(const Steps& steps) {
    Routes routes = follow(steps, {Route()});
    append(routes, std::exchange(options_, {}));
    return routes;
}

}  // namespace wg::recipe
