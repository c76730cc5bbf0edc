#include <set>

#include "base/date.hpp"
#include "base/url.hpp"
#include "check/check.hpp"
#include "check/lock_audit.hpp"
#include "explain/repin.hpp"
#include "installers/predict.hpp"
#include "installers/project_channels.hpp"
#include "os/process.hpp"
#include "packaging/filename.hpp"
#include "resolve/wish.hpp"
#include "source/settle_builds.hpp"

namespace wg {
namespace {

/// Each `--gpu` is a machine that the input must run on.
void demand_named_gpus(const Settings& settings, Request& request) {
    request.serve_every_gpu = settings.find("gpu") != nullptr;
}

/// Offline, what is not in the cache leaves the names.
Resolution audit_or_names(const Setup& setup, const Request& request, const Target& target, Catalog& catalog,
                          const ChannelsOf& channels) try {
    return audit_request(request, target, catalog);
} catch (const Error& error) {
    if (error.fault() != Fault::environment || !setup.settings.flag("offline")) throw;
    std::optional<Resolution> audit = audit_names(request, target, catalog, channels);
    if (!audit) throw;
    return std::move(*audit);
}

/// One install of a project on one target.
class ProjectJudge {
public:
    ProjectJudge(IndexClient& client, TargetFinder& finder, const Manifest& manifest, const PartList& selected,
                 const Target& target)
        : client_(client),
          finder_(finder),
          manifest_(manifest),
          selected_(selected),
          target_(target),
          facts_(target.facts().packages),
          environment_(target.markers()) {}

    Resolution judge(const JudgeOptions& options) {
        install_ = project_install(client_, manifest_, selected_, target_);
        std::optional<LockFile> own_file;
        // With PDM, each part may have a lock of its own.
        const bool is_shared = options.shared_lock != nullptr && manifest_.tool != Tool::pdm;
        std::optional<LockFile>& file = is_shared ? *options.shared_lock : own_file;
        if (!file && options.lock != LockUse::ignored)
            file = lock_of(manifest_, options.lock == LockUse::frozen ? PartList() : selected_);
        Input input = project_input(client_, finder_, manifest_);
        append(input.lines, install_.demand.lines);
        Inquiry inquiry(client_, std::move(input), target_.hosts());
        inquiry.request.installed = options.installed;
        Resolution result = judge_lock_or_tables(inquiry, file, options.lock);
        judge_picked_builds(client_, target_, inquiry.catalog, inquiry.request, result);
        result.notices.add(manifest_.installer.notices);
        return result;
    }

private:
    Resolution judge_lock_or_tables(Inquiry& inquiry, const std::optional<LockFile>& file, LockUse use) {
        Request& request = inquiry.request;
        demand_named_gpus(client_.setup.settings, request);
        ask_for_channels(install_.installer.rules, facts_, request);
        if (!file) return judge_new_lock(inquiry);
        Lock lock = file->read(environment_, selected_);
        const bool is_open = manifest_.tool == Tool::poetry && needs_solving(lock);
        const std::string fault = is_open || use == LockUse::frozen ? "" : why_stale(lock, *file);
        if (use != LockUse::frozen) lock.optional.clear();
        if (!is_open && fault.empty()) return audit_lock(lock, request, target_, inquiry.catalog);
        for (const LockedPackage& package : lock.packages)
            request.preferences[package.name] = package.version.without_local();
        Resolution result = fault.empty() ? judge_tables(inquiry) : judge_new_lock(inquiry);
        if (!fault.empty())
            result.notices.warn(codes::stale_lock,
                                fmt::format("{} {}, so what locking again would take was judged", file->name, fault));
        return result;
    }

    /// Whether Poetry's lock leaves a choice of builds, which Poetry then makes by the tables.
    [[nodiscard]] bool needs_solving(const Lock& lock) const {
        return std::ranges::any_of(lock.packages, [&](const LockedPackage& package) {
            return facts_.rule(package.name).has_builds() &&
                   std::ranges::count(lock.packages, package.name, &LockedPackage::name) > 1 &&
                   (package.may_not_apply || poetry_solves_again(manifest_));
        });
    }

    /// What shows that the lock is out of step with the tables; empty if nothing does.
    [[nodiscard]] std::string why_stale(const Lock& lock, const LockFile& file) const {
        const Dotted& python = target_.python().version;
        const bool has_python = allows_python(lock.requires_python, python);
        if (!has_python && manifest_.tool == Tool::uv && !manifest_.requires_python.empty() &&
            allows_python(manifest_.requires_python, python))
            return "is for other Pythons than the project";
        if (!lock.covers_platform || !has_python) return {};
        std::set<std::string_view> demanded;
        for (const InputLine& line : install_.demand.lines) {
            if (!line.is_constraint) demanded.insert(line.requirement.name);
        }
        for (const std::string& name : lock.requested) {
            if (manifest_.name.empty()) break;
            if (!has(lock.trees, name) && !demanded.contains(name)) return "still has " + name;
        }
        if (is_past_cutoff(file)) return "was made without the present exclude-newer";
        for (const PartList& set : file.conflicts()) {
            if (std::ranges::count_if(selected_, [&](const Part& part) { return has(set, part); }) > 1)
                return "has other conflicts";
        }
        return why_packages_stale(lock);
    }

    /// uv takes a date to end by the local clock, so the lock's may differ by some hours.
    [[nodiscard]] bool is_past_cutoff(const LockFile& file) const {
        constexpr int64_t day = 86'400;
        const auto cutoff = parse_cutoff(install_.installer.cutoff, DateMeans::its_end, seconds_now());
        const auto locked = parse_moment(file.document["options"]["exclude-newer"].text());
        return cutoff && (!locked || *locked > *cutoff + day);
    }

    [[nodiscard]] std::string why_packages_stale(const Lock& lock) const {
        std::map<std::string_view, std::vector<const LockedPackage*>> by_name;
        for (const LockedPackage& package : lock.packages) by_name[package.name].push_back(&package);
        for (const InputLine& line : install_.demand.lines) {
            const Requirement& wanted = line.requirement;
            if (line.is_constraint || wanted.name.empty() || has(lock.trees, wanted.name)) continue;
            const auto meets = [&](const LockedPackage* package) { return allows(wanted, *package); };
            if (std::ranges::none_of(by_name[wanted.name], meets))
                return "does not have " + (wanted.url.empty() ? wanted.text() : wanted.name);
        }
        for (const LockedPackage& package : lock.packages) {
            const bool is_alone = by_name[package.name].size() == 1;
            if (is_alone && facts_.rule(package.name).has_builds() && is_from_elsewhere(package))
                return fmt::format("has {} from another index than the project names", package.name);
        }
        return {};
    }

    /// PDM's versions have no tag, but its files do.
    static bool allows(const Requirement& wanted, const LockedPackage& package) {
        return wanted.specifiers.contains(package.version) || std::ranges::any_of(package.files, [&](const Link& file) {
                   const auto version = version_of_wheel_url("file:///" + file.filename);
                   return version && wanted.specifiers.contains(*version);
               });
    }

    [[nodiscard]] bool is_from_elsewhere(const LockedPackage& package) const {
        const IndexRules& rules = install_.installer.rules;
        const auto is_its = [&](const NamedIndex& index) { return same_index(index.url, package.index); };
        const std::vector<NamedIndex> first = rules.first_step(package.name);
        if (manifest_.tool == Tool::pdm) {
            const auto stack = first.size() == 1 ? first.front().channel : std::nullopt;
            const auto version = version_of_wheel_url("file:///" + package.files.front().filename);
            const auto locked = version ? Stack::find_in(version->local()) : std::nullopt;
            return stack && locked && stack != locked;
        }
        if (rules.pinned.contains(package.name))
            return url_scheme(first.front().url).starts_with("http") && !is_its(first.front());
        if (package.index.empty()) return false;
        return stack_in_url(package.index, facts_) && std::ranges::none_of(rules.indexes, is_its) &&
               manifest_.workspace.size() <= 1;
    }

    [[nodiscard]] std::optional<Resolution> refuse_other_targets() const {
        const auto holds = [&](const Marker& marker) { return marker.evaluate(environment_); };
        if (!manifest_.environments.empty() && std::ranges::none_of(manifest_.environments, holds)) {
            return Resolution{.status = Status::refused,
                              .reasons = {"the project is not for " + target_.platform().family()},
                              .suggestions = {{"Add this platform to tool.uv.environments.", {}}}};
        }
        if (allows_python(manifest_.requires_python, target_.python().version)) return std::nullopt;
        return Resolution{.status = Status::refused,
                          .reasons = {fmt::format("the project is for Python {}, and the target has {}",
                                                  manifest_.requires_python, target_.python().version.text())},
                          .suggestions = {{"Use a Python that it allows, and name that with --python.", {}}}};
    }

    Resolution judge_new_lock(Inquiry& inquiry) {
        const PoetryClashes clashes = poetry_clashes(manifest_, facts_);
        if (clashes.empty()) return judge_tables(inquiry);
        return {.status = Status::refused,
                .reasons = {why_poetry_cannot_lock(clashes)},
                .suggestions = {{"Name one release of it, and let extras choose its build: wheelguard init", {}}}};
    }

    Resolution judge_tables(Inquiry& inquiry) {
        require_readable(manifest_);
        if (auto refusal = refuse_other_targets()) return std::move(*refusal);
        append(inquiry.request.ignored, install_.demand.supplied);
        if (manifest_.tool == Tool::none) return judge_request(client_, finder_, inquiry, target_);
        IndexRules& rules = install_.installer.rules;
        const auto channels = [&](const std::string& name) {
            Strings labels;
            for (const NamedIndex& index : rules.first_step(name)) {
                if (index.channel || index.url.empty() || index.use == NamedIndex::Use::last)
                    labels.push_back(index.channel ? index.channel->label() : "default");
            }
            return labels;
        };
        Catalog& catalog = predict(client_, install_.installer, inquiry, VendorBuilds::none);
        Resolution audit = audit_or_names(client_.setup, inquiry.request, target_, catalog, channels);
        // The tool also goes on to a later index for the sake of another package's requirement.
        const bool would_fail = audit.status == Status::refused && !audit.concerns_builds;
        return would_fail && rules.goes_on && std::exchange(rules.first_only, false) ? judge_tables(inquiry) : audit;
    }

    IndexClient& client_;
    TargetFinder& finder_;
    const Manifest& manifest_;
    const PartList& selected_;
    const Target& target_;
    const PackageFacts& facts_;
    MarkerEnvironment environment_;
    ProjectInstall install_;
};

/// The best first.
enum class Service { suits, runs, fails_to_run, uses_no_gpu, fails_to_install };

/// On a GPU target, an install that fails outranks one that avoids the GPU, so that the CPU is no silent way out.
Service service_of(const Resolution& resolution, bool wants_gpu, bool is_default) {
    if (resolution.status == Status::refused)
        return resolution.rejected.empty() && !is_default ? Service::fails_to_install : Service::fails_to_run;
    const auto uses_gpu = [](const ResolvedPackage& package) {
        return !package.build.empty() && package.fit != Fit::cpu && package.fit != Fit::any;
    };
    if (!wants_gpu) {
        if (resolution.backend == "cpu") return Service::suits;
        return is_default || !resolution.backend.empty() ? Service::runs : Service::uses_no_gpu;
    }
    const ResolvedPackage* lead = resolution.find(resolution.lead);
    if (lead == nullptr || !uses_gpu(*lead)) return Service::uses_no_gpu;
    return lead->fit == Fit::native ? Service::suits : Service::runs;
}

const JudgedInstall& best_install(const std::vector<JudgedInstall>& installs, bool wants_gpu) {
    const auto service = [&](const JudgedInstall& install) {
        return service_of(install.resolution, wants_gpu, install.asked.empty());
    };
    return *std::ranges::min_element(installs, {}, service);
}

}  // namespace

Resolution judge_project(IndexClient& client, TargetFinder& finder, const Manifest& manifest, const PartList& selected,
                         const Target& target, const JudgeOptions& options) {
    if (options.added.empty()) return ProjectJudge(client, finder, manifest, selected, target).judge(options);
    Manifest wider = manifest;
    append(wider.dependencies, options.added);
    return ProjectJudge(client, finder, wider, selected, target).judge(options);
}

std::optional<Repin> repin_project(IndexClient& client, TargetFinder& finder, const Manifest& manifest,
                                   const PartList& selected, const Target& target) {
    if (!manifest.is_readable) return std::nullopt;
    const ProjectInstall install = project_install(client, manifest, selected, target);
    Input input = project_input(client, finder, manifest);
    append(input.lines, install.demand.lines);
    Inquiry inquiry(client, std::move(input), target.hosts());
    demand_named_gpus(client.setup.settings, inquiry.request);
    append(inquiry.request.ignored, install.demand.supplied);
    const InstallerModel model = manifest.tool == Tool::none ? read_installer(finder, target) : install.installer;
    return find_repin(inquiry.request, target, predict(client, model, inquiry, VendorBuilds::all));
}

Resolution judge_lock(IndexClient& client, TargetFinder& finder, const LockFile& lock, const PartList& selected,
                      const Target& target, const Environment* installed) {
    const Lock packages = lock.read(target.markers(), selected);
    Inquiry inquiry(client, read_input(client, finder, {}, {}), target.hosts());
    demand_named_gpus(client.setup.settings, inquiry.request);
    inquiry.request.lines.clear();
    inquiry.request.channels.clear();
    inquiry.request.installed = installed;
    Resolution audit = audit_lock(packages, inquiry.request, target, inquiry.catalog);
    judge_picked_builds(client, target, inquiry.catalog, inquiry.request, audit);
    return audit;
}

Resolution judge_request(IndexClient& client, TargetFinder& finder, Inquiry& inquiry, const Target& target) {
    demand_named_gpus(client.setup.settings, inquiry.request);
    const InstallerModel pip = read_installer(finder, target);
    client.setup.notices.add(pip.notices);
    Catalog& catalog = predict(client, pip, inquiry, VendorBuilds::all);
    return audit_or_names(client.setup, inquiry.request, target, catalog, [&](const std::string& /*name*/) {
        Strings channels;
        const PackageFacts& facts = target.facts().packages;
        for (const Location& index : inquiry.input.options.indexes()) {
            const auto stack = inquiry.catalog.layout().stack_of(index.url);
            channels.push_back(stack ? stack->label() : "default");
        }
        for (const Wish& wish : wishes_of(inquiry.request.channels, inquiry.request.lines, facts))
            channels.push_back(wish.stack.label());
        return channels;
    });
}

CheckResult judge_installs(const Offer& offer, bool wants_gpu, const InstallJudge& judge) {
    const auto is_alternative = [&](const Part& part) {
        return std::ranges::any_of(offer.parts, [&](const Part& other) { return offer.conflict(part, other); });
    };
    std::vector<JudgedInstall> installs;
    const auto add = [&](const PartList& asked) { installs.push_back({asked, judge(offer.select(asked))}); };
    const bool has_default = std::ranges::none_of(offer.defaults, [&](const Part& part) {
        return std::ranges::any_of(offer.defaults, [&](const Part& other) { return offer.conflict(part, other); });
    });
    const auto is_judged = [&](const Part& part) { return has_default && has(offer.defaults, part); };
    if (has_default) add({});
    for (const Part& part : offer.parts) {
        if (is_alternative(part) && !is_judged(part)) add({part});
    }
    const PartList base = installs.empty() ? PartList() : best_install(installs, wants_gpu).asked;
    for (const Part& part : offer.parts) {
        if (is_alternative(part) || has(offer.defaults, part)) continue;
        PartList asked = base;
        asked.push_back(part);
        add(asked);
    }
    const JudgedInstall& best = best_install(installs, wants_gpu);
    return {.resolution = best.resolution, .installs = installs, .chosen = best.asked};
}

}  // namespace wg
