#include "guard/install_choice.hpp"

#include "explain/audit.hpp"
#include "installers/installed_catalog.hpp"
#include "installers/owner.hpp"
#include "probe/installed.hpp"

namespace wg {
namespace {

InputLine line_of(const std::string& text, bool is_constraint, const std::string& place) {
    return {.requirement = Requirement::parse(text), .place = place, .is_constraint = is_constraint};
}

Fix name_them_too(const Strings& installed) {
    return {fmt::format("Name {0} too, to replace {1}, or uninstall {1} first.", in_words(installed),
                        installed.size() == 1 ? "it" : "them"),
            {}};
}

class InstallChooser {
public:
    InstallChooser(const InstallerLine& line, const SitePackages& site, const Target& target, Request request,
                   Catalog& indexes)
        : line_(line), site_(site), target_(target), facts_(target.facts().packages), indexes_(indexes) {
        for (const Distribution& installed : site.distributions) {
            const bool is_out_of_uvs_sight = line.installer == Installer::uv && !has(site.own, installed.folder);
            if (is_out_of_uvs_sight || !is_visible(line, installed.name)) continue;
            const Distribution distribution = as_built(installed);
            start_.visible.push_back(distribution);
            if (!is_upgraded(line, request, distribution.name)) prefer_installed(distribution, request);
        }
        start_.request = std::move(request);
    }

    InstallChoice choose() {
        look_at_installed(false);
        Try best = solved(start_);
        // Any package may be compiled against the framework or NumPy, and only its files tell.
        if (replaces_foundation(best.resolution) && look_at_installed(true)) best = solved(start_);
        respect_installed_needs(best);
        for (const Framework& framework : facts_.frameworks()) {
            if (!line_.has_option("upgrade")) keep_installed_framework(framework.name, best);
        }
        while (!best.resolution.breakage.empty() && take_along(best)) {
        }
        return settle(std::move(best));
    }

    [[nodiscard]] Resolution audit() const {
        return audit_request(start_.request, target_, *catalog_with(start_.visible));
    }

private:
    struct Try {
        Request request;
        /// What the solver may keep as it is installed.
        std::vector<Distribution> visible;
        /// The installed packages that the user did not name, and that are solved for all the same.
        Strings joined;
        Resolution resolution;
    };

    [[nodiscard]] Distribution as_built(Distribution distribution) const {
        if (facts_.rule(distribution.name).has_builds()) distribution.version = built_version(distribution);
        return distribution;
    }

    void prefer_installed(const Distribution& distribution, Request& request) const {
        if (request.preferences.try_emplace(distribution.name, distribution.version).second &&
            facts_.rule(distribution.name).has_builds() && owner_of(distribution, site_, {}))
            request.untouchable.push_back(distribution.name);
    }

    /// Returns whether there is anything to look at.
    bool look_at_installed(bool opens_libraries) {
        if (!adds_to_environment(line_)) return false;
        const auto files_of = [&](const Distribution& one) {
            const auto names_it = [&](const InputLine& line) { return line.requirement.name == one.name; };
            const bool is_opened = opens_libraries || (!facts_.is_framework(one.name) &&
                                                       std::ranges::any_of(start_.request.lines, names_it));
            return is_opened ? files_that_matter(one) : ClaimedFiles();
        };
        installed_ = picks_.emplace(target_).environment_of(site_, files_of);
        start_.request.installed = &installed_;
        return !installed_.picks.empty();
    }

    [[nodiscard]] bool replaces_foundation(const Resolution& resolution) const {
        return std::ranges::any_of(resolution.packages, [&](const ResolvedPackage& package) {
            return facts_.is_compiled_against(package.name) && package.source != SourceKind::installed;
        });
    }

    /// An installer would not have gone back to that release, so it must still suit the packages that stay.
    void respect_installed_needs(Try& best) const {
        const auto is_moved = [](const ResolvedPackage& one) {
            return one.is_held && one.source != SourceKind::installed;
        };
        if (installed_.picks.empty() || std::ranges::none_of(best.resolution.packages, is_moved)) return;
        const MarkerEnvironment markers = target_.markers();
        Try next = best;
        Strings obstacles;
        for (const Distribution& staying : site_.distributions) {
            if (best.resolution.find(staying.name) != nullptr) continue;
            for (const Requirement& need : plain_requirements(metadata_of(staying), markers)) {
                const ResolvedPackage* held = best.resolution.find(need.name);
                const Distribution* now = site_.find(need.name);
                if (held == nullptr || now == nullptr || !is_moved(*held) || !need.specifiers.contains(now->version) ||
                    need.specifiers.contains(Version::parse(held->version)))
                    continue;
                // What is compiled against a framework moves with it.
                if (facts_.is_framework(need.name) && installed_.find(staying.name)->build) continue;
                next.request.lines.push_back(line_of(need.name + need.specifiers.text(), true,
                                                     "the installed " + title(staying.name, staying.version.text())));
                add_once(obstacles, staying.name);
            }
        }
        if (obstacles.empty()) return;
        best = solved(std::move(next));
        // The solver would advise changing those constraints, which are in no file.
        if (best.resolution.status == Status::refused) best.resolution.suggestions = {name_them_too(obstacles)};
    }

    [[nodiscard]] std::unique_ptr<Catalog> catalog_with(const std::vector<Distribution>& visible) const {
        std::vector<InstalledPackage> packages;
        packages.reserve(visible.size());
        for (const Distribution& one : visible) {
            packages.push_back({one.name, one.version, one.folder, [&one] { return is_unpublished(one); },
                                [&one] { return metadata_of(one); }, [&one] { return read_distribution(one); }});
        }
        return installed_catalog(indexes_, packages);
    }

    [[nodiscard]] Try solved(Try next) const {
        next.resolution = resolve(next.request, target_, *catalog_with(next.visible));
        return next;
    }

    /// Dependents give way before gigabytes of a working framework are replaced. Not so to one that is too new for
    /// them: an older release that takes it has only forgotten to say that it does not.
    void keep_installed_framework(const std::string& framework, Try& best) const {
        const ResolvedPackage* wanted = best.resolution.find(framework);
        if (wanted == nullptr || !best.request.preferences.contains(framework)) return;
        const Version installed = best.request.preferences[framework].without_local();
        if (Version::parse(wanted->version).without_local() <= installed) return;
        Try held = best;
        held.request.lines.push_back(line_of(framework + "==" + installed.text(), true, "installed"));
        if (held = solved(std::move(held)); held.resolution.status != Status::refused) best = std::move(held);
    }

    /// The installed packages that an answer would break, or be broken by.
    [[nodiscard]] static Strings stranded_by(const Resolution& resolution) {
        Strings names;
        for (const Finding& finding : resolution.breakage) {
            for (const std::string& name : {finding.package, finding.other}) {
                if (!name.empty() && resolution.find(name) == nullptr) add_once(names, name);
            }
        }
        return names;
    }

    /// A framework that nobody named stays as it is, and so does what another owns or the user has built.
    [[nodiscard]] bool may_move(const std::string& name) const {
        return !facts_.is_framework(name) && !facts_.is_gpu_library(name) && !owner_of(name, site_, {}) &&
               !is_unpublished(*site_.find(name));
    }

    [[nodiscard]] Try joined_by(const Strings& names, Try next, bool keeps_releases) const {
        for (const ResolvedPackage& package : next.resolution.packages) {
            if (facts_.is_framework(package.name))
                next.request.lines.push_back(
                    line_of(package.name + "==" + Version::parse(package.version).without_local().text(), true, {}));
        }
        for (const std::string& name : names) {
            const Distribution distribution = as_built(*site_.find(name));
            const std::string pin = "==" + distribution.version.without_local().text();
            next.request.lines.push_back(
                line_of(keeps_releases || !may_move(name) ? name + pin : name, false, "installed"));
            prefer_installed(distribution, next.request);
            next.visible.push_back(distribution);
            next.joined.push_back(name);
        }
        return solved(std::move(next));
    }

    /// Nobody expects an hour of compiling from a package that they did not name.
    [[nodiscard]] bool is_acceptable(const Try& next) const {
        return next.resolution.status != Status::refused &&
               std::ranges::all_of(next.joined, [&](const std::string& name) {
                   const ResolvedPackage* package = next.resolution.find(name);
                   return package != nullptr &&
                          (package->source == SourceKind::installed || (may_move(name) && package->link.is_wheel()));
               });
    }

    /// Solves again with the stranded packages: in another build if that will do, or else in another release.
    bool take_along(Try& best) const {
        const Strings names = stranded_by(best.resolution);
        // A module's package may have no record to solve with.
        if (std::ranges::any_of(names, [&](const std::string& name) { return site_.find(name) == nullptr; }))
            return false;
        for (const bool keeps_releases : {true, false}) {
            Try next = joined_by(names, best, keeps_releases);
            if (!is_acceptable(next)) continue;
            // That solve was told the framework's release, and so does not know the reason for it.
            for (const Notice& notice : best.resolution.notices) {
                if (notice.code == codes::held_back && facts_.is_framework(notice.package))
                    next.resolution.notices.add(notice);
            }
            best = std::move(next);
            return true;
        }
        return false;
    }

    [[nodiscard]] InstallChoice settle(Try best) const {
        InstallChoice choice{std::move(best.resolution), {}};
        Resolution& resolution = choice.resolution;
        // The installer is held to what stays by the version that it knows.
        for (ResolvedPackage& package : resolution.packages) {
            if (package.source == SourceKind::installed) package.version = site_.find(package.name)->version.text();
        }
        for (const std::string& name : best.joined) {
            const ResolvedPackage& package = *resolution.find(name);
            if (package.source == SourceKind::installed) continue;
            choice.followers.push_back(name);
            resolution.notices.note(codes::companion_moved,
                                    fmt::format("the installed {} would no longer work, so it becomes {}",
                                                installed_.find(name)->title(), package.title()));
        }
        if (resolution.breakage.empty()) return choice;
        const Strings stranded = stranded_by(resolution);
        Strings reasons;
        for (const Finding& finding : resolution.breakage) add_once(reasons, finding.sentence());
        if (best.request.on_mismatch == OnMismatch::warn) {
            for (const std::string& reason : reasons) resolution.notices.warn(codes::companion_left_behind, reason);
            return choice;
        }
        Resolution refusal{.status = Status::refused, .reasons = std::move(reasons)};
        refusal.reasons.insert(refusal.reasons.begin(),
                               fmt::format("this would not work with the installed {}", in_words(stranded)));
        for (const Finding& finding : resolution.breakage) {
            if (!finding.fix.empty()) add_once(refusal.suggestions, finding.fix);
        }
        refusal.suggestions.push_back(name_them_too(stranded));
        refusal.suggestions.push_back(
            {"To go on all the same, pass --on-mismatch warn.", {SetOption{"on-mismatch", "warn"}}});
        return {std::move(refusal), {}};
    }

    const InstallerLine& line_;
    const SitePackages& site_;
    const Target& target_;
    const PackageFacts& facts_;
    Catalog& indexes_;
    std::optional<InstalledPicks> picks_;
    Environment installed_;
    Try start_;
};

}  // namespace

bool adds_to_environment(const InstallerLine& line) {
    return line.job == "install" && !line.has_any_option({"target", "prefix", "root", "exact"});
}

InstallChoice choose_install(const InstallerLine& line, const SitePackages& site, const Target& target, Request request,
                             Catalog& indexes) {
    return InstallChooser(line, site, target, std::move(request), indexes).choose();
}

Resolution audit_install(const InstallerLine& line, const SitePackages& site, const Target& target, Request request,
                         Catalog& indexes) {
    return InstallChooser(line, site, target, std::move(request), indexes).audit();
}

}  // namespace wg
