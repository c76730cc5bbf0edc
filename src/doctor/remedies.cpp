#include "doctor/remedies.hpp"

namespace wg {
namespace {

void add_install(const Finding& finding, const Install& install, const SitePackages& site, Remedies& remedies) {
    remedies.verify |= has(install.options, "--verify");
    const bool is_forced = has(install.options, "--force-reinstall") || has(install.options, "--upgrade");
    for (const std::string& text : install.requirements) {
        const Requirement& wanted = remedies.wanted.emplace_back(Requirement::parse(text));
        const Distribution* installed = site.find(wanted.name);
        const std::optional<Version> pin = wanted.named_version();
        // A fix pins the installed framework to say what the others must suit.
        const bool pins_installed = installed != nullptr && pin == installed->version;
        // Two builds may have one version. A bound is another matter: the resolver knows it, and whether it still
        // holds.
        const bool is_blamed = wanted.name == finding.package && finding.code != codes::out_of_bounds;
        const bool is_renewed =
            is_forced || is_blamed || has(remedies.removed, wanted.name) || (pin && !pins_installed);
        if (is_renewed) remedies.renewed.push_back(wanted.name);
        if (is_renewed || !pins_installed) remedies.changed.push_back(wanted.name);
    }
}

}  // namespace

Remedies remedies_of(const Finding& finding, const SitePackages& site) {
    Remedies remedies;
    for (const Action& action : finding.fix.actions) {
        if (const auto* uninstall = std::get_if<Uninstall>(&action)) append(remedies.removed, uninstall->names);
        if (const auto* install = std::get_if<Install>(&action)) add_install(finding, *install, site, remedies);
    }
    std::erase_if(remedies.removed, [&](const std::string& name) { return remedies.wants(name); });
    append(remedies.changed, remedies.removed);
    const auto is_new = [&](const Requirement& wanted) { return site.find(wanted.name) == nullptr; };
    if (std::ranges::any_of(remedies.wanted, is_new)) remedies.replaced = remedies.removed;
    return remedies;
}

void Remedies::add(const Remedies& later, const PackageFacts& facts) {
    const auto is_framework = [&](const std::string& name) { return facts.is_framework(name); };
    const auto is_library = [&](const std::string& name) { return facts.is_gpu_library(name); };
    const auto is_removed = [&](const Requirement& requirement) { return has(removed, requirement.name); };
    const bool renews_framework = std::ranges::any_of(renewed, is_framework);
    // A library follows its framework, so what was said of it holds no longer once that is replaced.
    if (std::ranges::any_of(later.wanted, is_removed) ||
        (renews_framework && std::ranges::any_of(later.removed, is_library)))
        return;
    for (Requirement requirement : later.wanted) {
        // NumPy's bound was the old framework's. The resolver knows that of the new one.
        const bool is_bound = !has(later.renewed, requirement.name) && !is_library(requirement.name);
        if (renews_framework && is_bound) requirement = Requirement::parse(requirement.name);
        const auto earlier = std::ranges::find(wanted, requirement.name, &Requirement::name);
        if (earlier == wanted.end()) {
            wanted.push_back(requirement);
        } else if (has(later.renewed, requirement.name) && !has(renewed, requirement.name)) {
            *earlier = requirement;
        }
    }
    append(renewed, later.renewed);
    append(removed, later.removed);
    append(replaced, later.replaced);
    verify |= later.verify;
}

}  // namespace wg
