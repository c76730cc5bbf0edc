#include "guard/guarded_install.hpp"

#include "base/quoting.hpp"
#include "check/check.hpp"
#include "guard/cleanup.hpp"
#include "guard/downloads.hpp"
#include "hosts/processor.hpp"
#include "installers/owner.hpp"
#include "installers/predict.hpp"
#include "os/process.hpp"
#include "probe/installed.hpp"
#include "probe/stray_libraries.hpp"
#include "report/resolution_report.hpp"
#include "resolve/wish.hpp"

namespace wg {
namespace {

/// `uv pip sync` adds no dependency. Says so if its list holds the GPU libraries of another build than the one that
/// wheelguard put in; empty otherwise.
std::string libraries_left_unfit(const Resolution& resolution, const Target& target, Catalog& catalog) {
    const PackageFacts& facts = target.facts().packages;
    const auto is_library = [&](const std::string& name) { return facts.is_gpu_library(name); };
    // Whoever lists no library has them from elsewhere.
    if (std::ranges::none_of(resolution.packages, is_library, &ResolvedPackage::name)) return {};
    const MarkerEnvironment environment = target.markers();
    for (const ResolvedPackage& package : resolution.packages) {
        const bool is_rewritten = std::ranges::count(resolution.rewrites, package.name, &Rewrite::name) > 0;
        const bool is_ours = package.source == SourceKind::vendor_index || is_rewritten;
        if (package.build.empty() || !package.verified() || package.source == SourceKind::installed || !is_ours)
            continue;
        for (const Requirement& need : plain_requirements(catalog.metadata(package.link), environment)) {
            const ResolvedPackage* listed = resolution.find(need.name);
            const auto version = listed == nullptr ? std::nullopt : Version::try_parse(listed->version);
            if (!is_library(need.name) || (version && need.specifiers.contains(*version))) continue;
            return fmt::format(
                "{} is the build for this target and needs {}, but the list was made for another build and {}",
                package.title(), need.text(), version ? "has " + version->text() : "lacks it");
        }
    }
    return {};
}

/// What concerns the host is left out where no GPU is involved, and what concerns a package is not.
Notices with_findings(Notices notices, const Notices& all) {
    for (const Notice& notice : all) {
        if (!notice.package.empty()) notices.add(notice);
    }
    return notices;
}

bool may_bring_native_code(const ResolvedPackage& package) {
    return package.source != SourceKind::installed && !package.link.filename.ends_with("-any.whl");
}

std::string downloads_in(const TemporaryDirectory& files) {
    return files.path() + "/downloads";
}

}  // namespace

GuardedInstall::GuardedInstall(IndexClient& client, TargetFinder& finder, InstallerLine line, RealInstaller installer)
    : client_(client),
      finder_(finder),
      line_(std::move(line)),
      installer_(std::move(installer)),
      variables_(client.setup.variables),
      own_{installer_.with(line_.words()), variables_},
      target_(finder.target()) {
    if (check_locks()) {
        if (outcome().status == Status::refused || installer_.python.empty()) return;
        plan_review();
        Request request;
        builds_ = settle_source_builds(client, target_, request, choice_.resolution, {.builds_here = true});
        for (const auto& [name, value] : builds_.variables) own_.variables.set(name, value);
        plan_cleanup(request);
        return;
    }
    input_ = read_install_input(client, finder, line_, target_, installer_.python);
    if (!line_.opaque && std::ranges::all_of(input_.input.lines, &InputLine::is_constraint) && !line_.reads_pipe())
        return;
    client.setup.notices.add(input_.installer.notices);
    Inquiry inquiry(client, std::move(input_.input), target_.hosts());
    site_ = read_site();
    // A wheel that is handed over has another name, under which it must not be saved.
    if (line_.installs()) keep_downloads(inquiry.catalog.reader());
    choose(inquiry);
    reconsider_nodes(inquiry.request);
    builds_ = settle_install_builds(client, target_, line_, site_, inquiry, choice_);
    Resolution& resolution = choice_.resolution;
    const bool involves_gpu = line_.opaque || builds_.concerns_gpu || resolution.status == Status::refused ||
                              std::ranges::any_of(resolution.packages, &ResolvedPackage::is_gpu_package) ||
                              resolution.notices.contains(codes::cpu_only_package);
    // The installer says itself what concerns ordinary packages.
    for (const Code::Name code :
         {codes::yanked, codes::pre_release, codes::unknown_extra, codes::assumed_dependencies, codes::incomplete})
        resolution.notices.remove(code);
    resolution.notices = involves_gpu ? gather_notices(client.setup, target_.hosts(), resolution.notices)
                                      : with_findings(inquiry.input.notices, resolution.notices);
    if (resolution.status == Status::refused ||
        std::ranges::any_of(resolution.packages, &ResolvedPackage::is_gpu_package))
        refuse_other_processor();
    refuse_fixed_rewrites();
    if (line_.job == "sync") check_synced_list(inquiry);
    if (resolution.status == Status::refused) return;
    if (involves_gpu || std::ranges::any_of(resolution.packages, may_bring_native_code)) plan_review();
    if (involves_gpu) plan_cleanup(inquiry.request);
    prepare(plan(inquiry));
}

void GuardedInstall::keep_downloads(WheelReader& reader) try {
    reader.keep_downloads_in(downloads_in(files_.emplace(temporary_directory(variables_))));
} catch (const Error&) {
    return;  // Most installs need no folder, and one that does will say why it has none.
}

void GuardedInstall::plan_review() {
    if (fills_own_environment(line_)) stamps_ = stamps_of(site_);
}

void GuardedInstall::reconsider_nodes(const Request& request) {
    const PackageFacts& facts = target_.facts().packages;
    const auto replaces_framework = [&](const ResolvedPackage& package) {
        return facts.is_framework(package.name) && package.source != SourceKind::installed;
    };
    const auto is_fixed = [](const InputLine& line) {
        return !line.hashes.empty() || line.requirement.url.ends_with(".whl");
    };
    const bool names_builds =
        std::ranges::any_of(request.lines, is_fixed) || !wishes_of(request.channels, request.lines, facts).empty();
    const bool moves_framework = std::ranges::any_of(outcome().packages, replaces_framework);
    for (const Host& host : target_.hosts()) {
        if ((names_builds && has(outcome().serving_nodes, host.name)) ||
            (host.is_kept && host.is_optional && moves_framework))
            better_nodes_.push_back(host.name);
    }
    // A pipe cannot be read again, and what the user has named stands.
    const Setting* partition = client_.setup.settings.find("partition");
    if (line_.reads_pipe() || (partition != nullptr && partition->is_named_now())) better_nodes_.clear();
}

void GuardedInstall::refuse_other_processor() {
    if (!line_.installs() || line_.has_option("platform") || line_.has_option("python-platform")) return;
    if (std::string reason = other_processor(target_.hosts()); !reason.empty()) refuse(std::move(reason), {});
}

void GuardedInstall::refuse_fixed_rewrites() {
    for (const InputLine& line : input_.fixed_lines) {
        const std::vector<Rewrite>& rewrites = outcome().rewrites;
        const auto rewrite = std::ranges::find(rewrites, mask_logins(line.requirement.text()), &Rewrite::from);
        if (rewrite == rewrites.end()) continue;
        return refuse(
            fmt::format("{} asks for {}, but {}", line.place, rewrite->from, rewrite->reason),
            {{fmt::format("Write {} there instead. wheelguard does not change that file.", rewrite->to), {}}});
    }
}

void GuardedInstall::check_synced_list(Inquiry& inquiry) {
    std::string reason = libraries_left_unfit(outcome(), target_, *inquiry.seen);
    if (reason.empty()) return;
    if (inquiry.request.on_mismatch == OnMismatch::warn)
        return choice_.resolution.notices.warn(codes::lock_mismatch, std::move(reason));
    return refuse(std::move(reason),
                  {{"Make the list for this target: wheelguard lock -r requirements.in -o requirements.txt", {}}});
}

void GuardedInstall::refuse(std::string reason, Fixes fixes) {
    choice_.resolution = {.status = Status::refused, .reasons = {std::move(reason)}, .suggestions = std::move(fixes)};
}

void GuardedInstall::plan_cleanup(const Request& request) {
    if (!stamps_) return;
    const PackageFacts& facts = target_.facts().packages;
    for (const Distribution& old : site_.distributions) {
        const ResolvedPackage* next = outcome().find(old.name);
        if (!facts.rule(old.name).has_builds() && (next == nullptr || !next->is_gpu_package())) continue;
        Strings& libraries = libraries_before_[old.name] = libraries_brought_by(site_, target_, {old.name});
        // Whoever installs without dependencies looks after the libraries themselves.
        std::erase_if(libraries,
                      [&](const std::string& name) { return request.no_deps || outcome().find(name) != nullptr; });
    }
}

/// A lock leaves nothing to choose, so it is only judged.
bool GuardedInstall::check_locks() {
    bool found = false;
    for (const std::string& file : requirement_files(client_.setup)) {
        if (!is_lock_file(file) || choice_.resolution.status == Status::refused) continue;
        if (!installer_.python.empty()) site_ = read_site();
        InstalledPicks picks(target_);
        const Environment installed =
            adds_to_environment(line_) ? picks.environment_of(site_, files_that_matter) : Environment();
        choice_.resolution = check_lock(client_, finder_, file, target_, &installed);
        found = true;
    }
    if (choice_.resolution.status == Status::refused && client_.setup.settings.text("on-mismatch") == "warn") {
        choice_.resolution.notices.warn(codes::lock_mismatch, join(choice_.resolution.reasons, "; "));
        choice_.resolution.status = Status::ok;
    }
    return found;
}

/// Where we fail for reasons that have nothing to do with GPUs, the installer may know better, and gets its turn.
void GuardedInstall::choose(Inquiry& inquiry) {
    std::string trouble;
    try {
        const IndexRules& rules = input_.installer.rules;
        const bool has_private = rules.first_only && rules.steps({}).size() > 1;
        for (const auto builds : {VendorBuilds::unless_private, VendorBuilds::of_private_versions}) {
            Catalog& catalog = predict(client_, input_.installer, inquiry, builds);
            choice_ = choose_install(line_, site_, target_, inquiry.request, catalog);
            if (choice_.resolution.status != Status::refused || !has_private) break;
        }
        if (choice_.resolution.status == Status::refused && !choice_.resolution.concerns_builds)
            trouble = join(choice_.resolution.reasons, "; ");
    } catch (const Error& error) {
        if (error.fault() == Fault::bad_input) throw;
        trouble = error.what();
    }
    if (!trouble.empty()) {
        choice_ = {};
        choice_.resolution.notices.warn(
            codes::unresolved, trouble + ". The installer runs all the same, under the guard for the whole target");
    }
    const auto unreadable = [](const ResolvedPackage& package) {
        return package.dependencies == Certainty::unreadable;
    };
    line_.opaque |= !trouble.empty() || std::ranges::any_of(choice_.resolution.packages, unreadable);
    for (const ResolvedPackage& package : choice_.resolution.packages) {
        const Distribution* old = package.is_gpu_package() ? site_.find(package.name) : nullptr;
        const auto owner = old == nullptr ? std::nullopt : owner_of(*old, site_, variables_);
        if (package.source == SourceKind::installed && owner) {
            choice_.resolution.notices.note(
                codes::not_replaced,
                fmt::format("{} {} belongs to {}, so it stays. To install your own, name a version or pass --upgrade",
                            package.name, package.version, owner->title()));
        }
    }
}

Guard GuardedInstall::whole_guard(Inquiry& inquiry, Request request, const Strings& except) {
    // What the user asked for against the target's own choice holds for the rest of that family too.
    const Wishes kept = wishes_to_keep(wishes_of(request.channels, request.lines, target_.facts().packages), target_);
    request.channels.clear();
    for (const Wish& wish : kept) request.channels.push_back({wish.stack, {}, wish.package});
    try {
        return guard_with_family(choice_.resolution, request, target_, *inquiry.seen, &except);
    } catch (const Error&) {
        Inquiry offline(client_, inquiry.input, target_.hosts(), true);
        InstallerModel model = input_.installer;
        model.rules = {};
        Catalog& catalog = predict(client_, model, offline, VendorBuilds::all);
        return guard_with_family(choice_.resolution, request, target_, catalog, &except);
    }
}

Plan GuardedInstall::plan(Inquiry& inquiry) {
    const InstallCase install{
        .request = inquiry.request,
        .resolution = choice_.resolution,
        .line = line_,
        .frameworks = installed_frameworks(target_.facts().packages, site_, variables_),
        .presets = presets_in(client_.setup.settings),
        .downloads = files_ ? hand_over_downloads(choice_.resolution, inquiry.catalog.reader(), files_->path())
                            : std::vector<Link>(),
        .overrides = input_.override_files,
        .resolution_guard = guard_resolution(choice_.resolution, target_),
        .whole_guard = [&](const Request& request,
                           const Strings& pinned) { return whole_guard(inquiry, request, pinned); },
        .user_files = [&] { return files_on_line(client_, line_); },
    };
    Plan plan = make_plan(install);
    // A site that has the module has its own rule for these wheels.
    if (has_older_glibc(target_.platform()) && !line_.has_any_option({"platform", "python-platform"}) &&
        (line_.opaque || std::ranges::any_of(outcome().packages, may_bring_native_code)) &&
        site_.importing_folder("_manylinux").empty())
        plan.older_platform = target_.platform();
    plan.extra_requirements = choice_.followers;
    for (const ResolvedPackage& package : outcome().packages) {
        if (package.is_added) plan.extra_requirements.push_back(package.name);
    }
    plan.header = target_lines(target_.hosts());
    return plan;
}

/// Writes the installer's files, and settles its words and variables.
void GuardedInstall::prepare(const Plan& plan) {
    if (files_) remove_tree(downloads_in(*files_));
    const std::vector<InstallerRun> runs =
        builds_.any_is_specific()
            ? runs_before_builds(builds_, outcome(), line_, plan, files_on_line(client_, line_), site_)
            : std::vector<InstallerRun>();
    const auto is_doubtful = [&](const ResolvedPackage& package) { return may_be_skipped(package); };
    const bool needs_files =
        plan.needs_files() || !runs.empty() || std::ranges::any_of(outcome().packages, is_doubtful);
    if (!needs_files) files_.reset();
    if (needs_files && !files_) files_.emplace(temporary_directory(variables_));
    for (const InstallerRun& run : runs)
        earlier_.push_back(write_step(run, fmt::format("/step-{}", earlier_.size() + 1)));
    for (const ResolvedPackage& package : outcome().packages) {
        if (!may_be_skipped(package)) continue;
        const InstallerRun run = run_to_replace(package, line_, plan, files_on_line(client_, line_));
        replacements_[package.name] = write_step(run, "/replace-" + package.name);
    }
    own_ = write_step(run_with_builds(builds_, line_, plan), "");
}

/// pip goes by the version in a wheel's metadata, which is the same for all of flash-attn's builds.
bool GuardedInstall::may_be_skipped(const ResolvedPackage& package) const {
    const bool is_by_url = package.source == SourceKind::publisher || package.source == SourceKind::direct;
    if (line_.installer != Installer::pip || !stamps_ || !is_by_url || !package.link.is_wheel()) return false;
    const Distribution* old = site_.find(package.name);
    const Version version = Version::parse(package.version);
    return old != nullptr && old->version == version.without_local() && built_version(*old) != version;
}

Step GuardedInstall::write_step(const InstallerRun& run, const std::string& subfolder) {
    const std::string folder = files_ ? files_->path() + subfolder : "";
    if (!subfolder.empty()) make_directories(folder);
    const PipTraits pip =
        run.line.installer == Installer::pip ? pip_traits(client_.index_settings(), site_) : PipTraits();
    Step step = make_step(run.plan, run.line, variables_, folder, pip);
    for (const auto& [name, text] : step.files) files_->write(fmt::format(".{}/{}", subfolder, name), text);
    for (const auto& [name, value] : run.variables) step.variables.set(name, value);
    return {installer_.with(step.words), std::move(step.variables), {}, run.is_optional};
}

SitePackages GuardedInstall::read_site() const {
    return read_environment(installer_.python, variables_, StartPython::if_in_doubt);
}

std::vector<Step> GuardedInstall::later_commands() const {
    if (replacements_.empty()) return {};
    const SitePackages site = read_site();
    const Strings fresh = changed_packages(site, *stamps_);
    std::vector<Step> commands;
    for (const auto& [name, command] : replacements_) {
        if (!has(fresh, name)) commands.push_back(command);
    }
    return commands;
}

void GuardedInstall::keep_files() {
    if (files_) files_->keep();
}

SpareCopies GuardedInstall::spare_copies() const {
    Strings names;
    for (const ResolvedPackage& package : outcome().packages) {
        // An old pip leaves no record of an editable one where we look.
        if (package.source != SourceKind::installed && !package.editable) names.push_back(package.name);
    }
    const bool matters = line_.installs() && std::ranges::any_of(outcome().packages, &ResolvedPackage::is_gpu_package);
    return {site_, matters ? names : Strings()};
}

void GuardedInstall::clean_up(const Variables& as_called, const std::function<void(const std::string&)>& say) const {
    if (libraries_before_.empty()) return;
    const PackageFacts& facts = target_.facts().packages;
    const SitePackages site = read_site();
    const Strings fresh = changed_packages(site, *stamps_);
    std::optional<Strings> leftovers;
    for (const auto& [name, libraries] : libraries_before_) {
        if (has(fresh, name)) append(leftovers ? *leftovers : leftovers.emplace(), libraries);
    }
    if (!leftovers) return;
    std::erase_if(*leftovers, [&](const std::string& name) { return has(fresh, name); });
    const std::vector<Distribution> strays = find_removable(site, target_, {.leftovers = *leftovers});
    if (!strays.empty())
        say(fmt::format("removing {}, which only the old build needed",
                        in_words(texts_of(strays, &Distribution::name), "and", strays.size())));
    const std::vector<Distribution> damaged = remove_strays(strays, fresh, site, facts, line_, installer_, variables_);
    if (damaged.empty()) return;

    const Strings names = texts_of(damaged, &Distribution::name);
    say(fmt::format("installing {} again, as the old build's libraries had spoilt some files",
                    in_words(names, "and", names.size())));
    const Strings words = reinstall_words(line_, damaged);
    Strings command = {own_executable()};
    append(command, words);
    const Strings named = named_packages(read_site(), facts);
    if (run_attached(command, as_called) != 0)
        throw environment_error("some libraries are not whole. Run: wheelguard " + mask_logins(shell_join(words)));
    unmark_libraries(names, named, read_site(), facts);
}

Notices GuardedInstall::check_afterwards() const {
    if (!stamps_) return {};
    const SitePackages site = read_site();
    Notices notices = inspect_source_builds(builds_, site, target_);
    notices.add(check_installed(site, *stamps_, outcome(), target_, variables_));
    return notices;
}

}  // namespace wg
