#include "doctor/repair_plan.hpp"

#include "doctor/remedies.hpp"
#include "guard/install_choice.hpp"
#include "installers/owner.hpp"
#include "os/files.hpp"
#include "probe/installed.hpp"
#include "probe/stray_libraries.hpp"

namespace wg {
namespace {

/// What would put the old builds back at its next sync, or nothing.
std::string lock_behind(const PythonLayout& layout, const SitePackages& site, const Variables& variables) {
    Strings folders = {std::string(before_last(layout.prefix, '/'))};
    const std::string& named = variables["UV_PROJECT_ENVIRONMENT"];
    if (!named.empty() && real_path(named) == real_path(layout.prefix)) folders.push_back(absolute_path("."));
    if (!layout.is_virtual) folders.clear();
    for (const std::string& folder : folders) {
        for (const char* name : {"/uv.lock", "/poetry.lock", "/pdm.lock"}) {
            if (exists(folder + name)) return folder + name;
        }
    }
    // These keep their environments apart from the project by default.
    for (const Distribution& one : site.distributions) {
        const std::string installer = lower(one.installer());
        if (has(site.own, one.folder) && installer.starts_with("poetry")) return "a Poetry project's lock";
        if (has(site.own, one.folder) && installer.starts_with("pdm")) return "a PDM project's lock";
    }
    return {};
}

bool share_a_library(const Distribution& a, const ClaimedFiles& theirs) {
    return std::ranges::any_of(files_that_matter(a), [&](const auto& file) {
        const std::string& path = file.first;
        // All of NVIDIA's packages have the same empty modules.
        return (is_library_name(path) || !path.starts_with("nvidia/")) && theirs.contains(path);
    });
}

/// Nothing that must be compiled can be fetched beforehand, and a toolkit is the user's to choose.
bool is_for_a_person(const Action& action) {
    const auto* install = std::get_if<Install>(&action);
    return install != nullptr && (has(install->options, "--no-binary") || has(install->options, "--match-toolkit"));
}

std::string without_wheel(const std::string& name) {
    return name + " has no wheel that fits, so you have to compile it afterwards";
}

/// Finds the install that carries out one set of remedies.
class RepairAttempt {
public:
    /// The packages `left_behind` fail already, and so do not count against a change.
    RepairAttempt(const RepairCase& repair, Remedies remedies, Strings left_behind)
        : repair_(repair),
          site_(repair.site),
          target_(repair.target),
          facts_(target_.facts().packages),
          remedies_(std::move(remedies)),
          left_behind_(std::move(left_behind)) {}

    /// Returns why there is no plan; empty if there is one.
    std::string fill(RepairPlan& plan) {
        while (true) {
            const InstallChoice choice = solve_within_reach();
            if (std::string why = obstacle(choice); !why.empty()) return why;
            RepairPlan next{plan.prefix, plan.installer};
            list_changes(choice, next);
            // What shares files with a package that goes is installed anew, so that the files are its own.
            if (renew_overwritten(next)) continue;
            warn_of_consequences(choice.resolution, next);
            plan = std::move(next);
            return {};
        }
    }

private:
    /// As the wrapper would install them, so it adds no error and takes along what must move too.
    InstallChoice solve() {
        Request request = repair_.sources.request;
        for (const Requirement& wanted : remedies_.wanted) {
            // The builds of a framework and its companions are chosen together.
            const std::optional<Version> pin = wanted.named_version();
            const bool is_open = target_.wants_gpu() && pin && has(remedies_.renewed, wanted.name) &&
                                 pin != installed_version(wanted.name);
            request.lines.emplace_back().requirement =
                is_open ? Requirement::parse(wanted.name + "==" + pin->without_local().text()) : wanted;
        }
        request.on_mismatch = OnMismatch::rewrite;
        request.prefer_binary = true;
        if (!moving_up_.empty())
            request.takes_oldest = [this](const std::string& name) { return has(moving_up_, name); };
        request.verify |= remedies_.verify;
        // With no GPU in sight, a repair must not turn a GPU build into the CPU's.
        if (!request.accelerator && !target_.wants_gpu())
            request.accelerator = installed_stack(site_, target_.hosts().front(), target_.facts());
        InstallerLine line = repair_.line;
        for (const std::string& name : remedies_.renewed) line.pieces.push_back({"reinstall-package", name});
        SitePackages start = site_;
        std::erase_if(start.distributions, [&](const Distribution& one) {
            return has(remedies_.removed, one.name) || has(left_behind_, one.name);
        });
        return choose_install(line, start, target_, request, repair_.sources.catalog);
    }

    /// Where a package must change its release anyway, and the nearest lies on an index that is out of reach, this asks
    /// for one that is further on. An outage alone never changes a release. Returns whether it did.
    bool pass_over_unreachable(const Resolution& resolution) {
        for (Requirement& wanted : remedies_.wanted) {
            const ResolvedPackage* package = resolution.find(wanted.name);
            if (package == nullptr || package->verified() || site_.find(wanted.name) == nullptr) continue;
            const Version release = Version::parse(package->version).without_local();
            const Version installed = installed_version(wanted.name).without_local();
            if (release == installed) continue;
            if (release > installed) add_once(moving_up_, wanted.name);
            wanted = Requirement::parse(wanted.name + (release > installed ? ">" : "<") + release.text());
            return true;
        }
        return false;
    }

    InstallChoice solve_within_reach() {
        constexpr int most_steps = 6;
        InstallChoice nearest = solve();
        InstallChoice further = nearest;
        for (int step = 0; step < most_steps && pass_over_unreachable(further.resolution); ++step) further = solve();
        return obstacle(further).empty() ? further : nearest;
    }

    [[nodiscard]] Version installed_version(const std::string& name) const {
        const Distribution* installed = site_.find(name);
        return installed == nullptr ? Version::parse("0") : installed->version;
    }

    [[nodiscard]] std::string obstacle(const InstallChoice& choice) const {
        const Resolution& resolution = choice.resolution;
        if (resolution.status == Status::refused) {
            Strings reasons;
            for (const std::string& reason : resolution.reasons) reasons.emplace_back(trim(reason));
            return join(reasons, "; ");
        }
        for (const ResolvedPackage& package : resolution.packages) {
            if (package.source == SourceKind::installed) continue;
            if (const auto owner = owner_of(package.name, site_, repair_.variables))
                return fmt::format("the repair needs {}, and the installed one belongs to {}", package.title(),
                                   owner->title());
            if (has(choice.followers, package.name) && is_unpublished(*site_.find(package.name)))
                return fmt::format("the repair would replace {}, which was built here", package.name);
            if (!package.verified()) return fmt::format("the index that has {} is out of reach", package.title());
            if (!package.link.is_wheel()) return without_wheel(package.name);
        }
        return {};
    }

    /// The installed GPU libraries that share files with one that the answer needs, as another major of it does.
    [[nodiscard]] Strings libraries_in_the_way(const Resolution& resolution) const {
        const auto is_library = [&](const Distribution& one) { return facts_.is_gpu_library(one.name); };
        ClaimedFiles needed;
        for (const Distribution& one : site_.distributions) {
            if (is_library(one) && resolution.find(one.name) != nullptr) needed.merge(files_that_matter(one));
        }
        Strings names;
        for (const Distribution& one : site_.distributions) {
            if (is_library(one) && share_a_library(one, needed)) names.push_back(one.name);
        }
        return names;
    }

    void list_changes(const InstallChoice& choice, RepairPlan& plan) const {
        const Resolution& resolution = choice.resolution;
        Strings leaving;
        for (const ResolvedPackage& package : resolution.packages) {
            if (package.source == SourceKind::installed) continue;
            const Distribution* old = site_.find(package.name);
            plan.changes.push_back(
                {package, old == nullptr ? "" : old->version.text(), has(choice.followers, package.name)});
            leaving.push_back(package.name);
        }
        SitePackages staying = site_;
        std::erase_if(staying.distributions, [&](const Distribution& one) { return has(leaving, one.name); });
        append(leaving, remedies_.removed);
        RemovalWish wish = remedies_.removal_wish();
        append(wish.leftovers, libraries_brought_by(site_, target_, leaving));
        append(wish.leftovers, libraries_in_the_way(resolution));
        const auto is_in_answer = [&](const std::string& name) { return resolution.find(name) != nullptr; };
        std::erase_if(wish.leftovers, is_in_answer);
        std::erase_if(wish.replaced, is_in_answer);
        for (const Distribution& one : find_removable(staying, target_, wish))
            plan.removals.push_back(
                {one.name, one.version.text(), !has(remedies_.removed, one.name), has(wish.replaced, one.name)});
    }

    static bool touches(const RepairPlan& plan, const std::string& name) {
        return std::ranges::count(plan.removals, name, &RepairPlan::Removal::name) > 0 ||
               std::ranges::any_of(plan.changes,
                                   [&](const RepairPlan::Change& change) { return change.package.name == name; });
    }

    /// Returns whether that adds to the remedies.
    bool renew_overwritten(const RepairPlan& plan) {
        ClaimedFiles leaving;
        for (const RepairPlan::Removal& removal : plan.removals)
            leaving.merge(files_that_matter(*site_.find(removal.name)));
        const size_t count = remedies_.renewed.size();
        for (const Distribution& one : site_.distributions) {
            if (leaving.empty() || touches(plan, one.name) || has(remedies_.renewed, one.name) ||
                site_.find(one.name) != &one || owner_of(one, site_, {}) || !share_a_library(one, leaving))
                continue;
            remedies_.renewed.push_back(one.name);
            if (!remedies_.wants(one.name))
                remedies_.wanted.push_back(Requirement::parse(one.name + "==" + one.version.text()));
        }
        return remedies_.renewed.size() > count;
    }

    void warn_of_consequences(const Resolution& resolution, RepairPlan& plan) const {
        for (const Notice& notice : resolution.notices) {
            if (notice.severity != Severity::note) plan.notices.add(notice);
        }
        const MarkerEnvironment markers = target_.markers();
        for (const Distribution& one : site_.distributions) {
            if (touches(plan, one.name) || !has(site_.own, one.folder)) continue;
            for (const Requirement& need : plain_requirements(metadata_of(one), markers)) {
                const ResolvedPackage* next = resolution.find(need.name);
                if (!touches(plan, need.name) ||
                    (next != nullptr && need.specifiers.contains(Version::parse(next->version))))
                    continue;
                plan.notices.warn(codes::conflict, fmt::format("{} asks for {}, which it will no longer have",
                                                               title(one.name, one.version.text()), need.text()));
            }
        }
    }

    const RepairCase& repair_;
    const SitePackages& site_;
    const Target& target_;
    const PackageFacts& facts_;
    Remedies remedies_;
    Strings left_behind_;
    /// Packages of which the oldest release that will do is wanted, as it is the nearest to the installed one.
    Strings moving_up_;
};

/// Why the remedies are not doctor's to carry out; empty if they are.
std::string why_barred(const Remedies& remedies, const RepairCase& repair) {
    const SitePackages& site = repair.site;
    for (const std::string& name : remedies.changed) {
        if (const auto owner = owner_of(name, site, repair.variables))
            return fmt::format("{} belongs to {}, so it is left alone", name, owner->title());
    }
    const std::vector<Distribution> removable = find_removable(site, repair.target, remedies.removal_wish());
    for (const std::string& name : remedies.removed) {
        if (site.find(name) == nullptr || std::ranges::count(removable, name, &Distribution::name) > 0) continue;
        const bool is_named =
            !has(remedies.replaced, name) && was_named_by_user(*site.find(name), repair.target.facts().packages);
        return fmt::format("{} {}, so it is not removed. If you can do without it, follow the finding's fix", name,
                           is_named ? "may have been installed by name" : "may be needed by another package");
    }
    return {};
}

/// Takes each remedy that goes with those before it, so that one which cannot be had does not hold the others back.
void mend_one_by_one(const RepairCase& repair, const std::vector<Remedies>& each, Strings failing, RepairPlan& plan,
                     Notices& left) {
    Remedies taken;
    for (const Remedies& one : each) {
        Remedies more = taken;
        more.add(one, repair.target.facts().packages);
        Strings behind = failing;
        std::erase_if(behind, [&](const std::string& name) { return more.wants(name); });
        if (const std::string why = RepairAttempt(repair, more, behind).fill(plan); why.empty()) {
            taken = std::move(more);
            failing = std::move(behind);
        } else {
            const Strings names = texts_of(one.wanted, &Requirement::text);
            left.warn(codes::not_repaired,
                      fmt::format("the plan goes without {}: {}", in_words(names.empty() ? one.removed : names), why));
        }
    }
    if (plan.empty()) return;
    for (const std::string& name : Strings(failing)) {
        Strings others = failing;
        std::erase(others, name);
        if (RepairAttempt(repair, taken, others).fill(plan).empty()) {
            failing = std::move(others);
        } else {
            left.warn(codes::not_repaired, without_wheel(name));
        }
    }
}

}  // namespace

std::optional<Stack> installed_stack(const SitePackages& site, const Host& host, const Facts& facts) {
    InstalledPicks picks(facts, host.platform, host.python);
    for (const Framework& framework : facts.packages.frameworks()) {
        if (const auto copy = imported_copy(site, framework.name)) picks.add(*copy, {});
    }
    return picks.all().empty() || !picks.all().front().build ? std::nullopt : picks.all().front().build->stack;
}

RepairPlan plan_repair(const RepairCase& repair, const Diagnosis& diagnosis) {
    RepairPlan plan{repair.layout.prefix, repair.line.installer == Installer::uv ? "uv" : "pip"};
    Notices left;
    std::vector<Remedies> each;
    Remedies all;
    for (const Finding& finding : diagnosis.for_repair) {
        if (finding.severity == Severity::note || std::ranges::any_of(finding.fix.actions, is_for_a_person)) continue;
        Remedies own = remedies_of(finding, repair.site);
        if (const std::string why = why_barred(own, repair); !why.empty()) {
            left.warn(codes::not_repaired, why);
        } else if (!own.empty()) {
            all.add(own, repair.target.facts().packages);
            each.push_back(std::move(own));
        }
    }
    if (each.empty()) return {plan.prefix, plan.installer, {}, {}, left};
    if (!repair.layout.fault.empty()) {
        left.warn(codes::not_repaired, "no installer can run in an environment whose Python is broken");
    } else if (const std::string lock = lock_behind(repair.layout, repair.site, repair.variables); !lock.empty()) {
        left.warn(codes::not_repaired,
                  fmt::format("the environment follows {}, and the next sync would undo a repair. In the "
                              "project, run `wheelguard init --write`, then lock and sync again",
                              lock));
    } else if (!RepairAttempt(repair, all, {}).fill(plan).empty()) {
        mend_one_by_one(repair, each, diagnosis.failing, plan, left);
    }
    plan.notices.add(left);
    return plan;
}

}  // namespace wg
