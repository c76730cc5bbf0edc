#include "guard/own_choice.hpp"

#include "answer/resolved_input.hpp"
#include "guard/install_choice.hpp"
#include "installers/predict.hpp"
#include "report/install_plan.hpp"

namespace wg {

Resolution audit_plain_install(IndexClient& client, TargetFinder& finder, InstallerLine line, const Target& target,
                               const SitePackages& site, const std::string& python) {
    InstallInput all = read_install_input(client, finder, line, target, python);
    // The installer has not heard of the sources in wheelguard's own settings.
    const auto is_ours = [](const Location& location) { return location.origin == Origin::settings; };
    std::erase_if(all.input.options.find_links, is_ours);
    Inquiry inquiry(client, std::move(all.input), target.hosts());
    Catalog& catalog = predict(client, all.installer, inquiry, VendorBuilds::none);
    return audit_install(line, site, target, inquiry.request, catalog);
}

OwnChoice choose_for_own_environment(IndexClient& client, TargetFinder& finder, InstallerLine line,
                                     const Target& target, const SitePackages& base) {
    OwnChoice choice{audit_plain_install(client, finder, line, target, {}, {})};
    if (choice.plain.status != Status::refused || !choice.plain.concerns_builds) return choice;
    InstallInput all = read_install_input(client, finder, line, target, {});
    Inquiry inquiry(client, std::move(all.input), target.hosts());
    Catalog& catalog = predict(client, all.installer, inquiry, VendorBuilds::unless_private);
    for (const Distribution& one : base.distributions) inquiry.request.preferences.try_emplace(one.name, one.version);
    Resolution& ours = choice.outcome.emplace(resolve(inquiry.request, target, catalog));
    ours.notices = gather_notices(client.setup, target.hosts(), ours.notices);
    for (const ResolvedPackage& package : ours.packages) {
        const ResolvedPackage* theirs = choice.plain.find(package.name);
        const bool differs = theirs != nullptr && theirs->version != package.version &&
                             !target.facts().packages.is_gpu_library(package.name);
        if (package.source != SourceKind::direct && (package.needs_pin || package.is_added || differs))
            choice.pins.push_back(package.requirement());
    }
    for (const auto& [flag, value] : source_options(ours, inquiry.input.options)) {
        if (flag == "-f") choice.pages.push_back(value);
    }
    return choice;
}

}  // namespace wg
