#include "guard/installed_check.hpp"

#include "installers/owner.hpp"
#include "judge/review.hpp"
#include "os/files.hpp"
#include "probe/installed.hpp"

namespace wg {
namespace {

void check_import(const Distribution& own, const SitePackages& site, const Variables& variables, Notices& notices) {
    const std::string folder = site.importing_folder(own.name);
    if (folder.empty() || folder == own.folder) return;
    const auto owner = owner_of(Distribution{own.name, {}, folder, {}}, site, variables);
    const bool is_modules = owner && owner->kind == Owner::Kind::module;
    notices.warn(codes::import_shadowed,
                 fmt::format("{0} {1} is installed, but Python will import another {0} from {2}. {3}", own.name,
                             own.version.text(), folder,
                             is_modules ? "Run: " + Fix::command({UnloadModule{owner->name}}).text
                                        : "Take that folder off PYTHONPATH."));
}

/// What went as planned has been spoken of.
bool is_as_planned(const Pick& pick, const Resolution& planned) {
    const ResolvedPackage* expected = planned.find(pick.name);
    return expected != nullptr && (expected->fit == Fit::cpu || expected->fit == Fit::incompatible) &&
           (pick.rule.role == Role::runtime || expected->build == pick.build->label);
}

}  // namespace

InstallStamps stamps_of(const SitePackages& site) {
    InstallStamps stamps;
    for (const Distribution& distribution : site.distributions)
        stamps[distribution.info] = file_stamp(distribution.info + "/RECORD");
    return stamps;
}

Strings changed_packages(const SitePackages& site, const InstallStamps& before) {
    const InstallStamps now = stamps_of(site);
    Strings names;
    for (const Distribution& distribution : site.distributions) {
        const auto old = before.find(distribution.info);
        if (old == before.end() || old->second != now.at(distribution.info)) names.push_back(distribution.name);
    }
    return names;
}

Notices check_installed(const SitePackages& site, const InstallStamps& before, const Resolution& planned,
                        const Target& target, const Variables& variables) {
    const Strings changed = changed_packages(site, before);
    const auto is_concerned = [&](const std::string& name) {
        return has(changed, name) || planned.find(name) != nullptr;
    };
    const PackageFacts& facts = target.facts().packages;
    const bool looks_at_all =
        std::ranges::any_of(changed, [&](const std::string& name) { return facts.is_compiled_against(name); });
    Notices notices;
    InstalledPicks picks(target);
    for (const Distribution& distribution : site.distributions) {
        if (!has(site.own, distribution.folder)) continue;
        const std::string& name = distribution.name;
        picks.add(distribution, looks_at_all || has(changed, name) ? files_that_matter(distribution) : ClaimedFiles());
        if (facts.is_framework(name) && is_concerned(name)) check_import(distribution, site, variables, notices);
    }
    for (const Pick& pick : picks.all()) {
        if (!picks.damage(pick).empty()) notices.warn(codes::broken_package, picks.damage(pick));
    }
    for (const Finding& finding : review({picks.all()}, target, {.is_partial = true})) {
        const bool is_bad = finding.severity == Severity::error || finding.code == codes::gpu_unused;
        if (!is_bad || finding.is_consequence || !(is_concerned(finding.package) || is_concerned(finding.other)))
            continue;
        if (finding.about != Finding::About::build || !is_as_planned(*picks.find(finding.package), planned))
            notices.warn(finding.code, "the installed " + finding.sentence());
    }
    return notices;
}

}  // namespace wg
