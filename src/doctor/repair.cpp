#include "doctor/repair.hpp"

#include "base/quoting.hpp"
#include "base/url.hpp"
#include "doctor/repair_plan.hpp"
#include "guard/cleanup.hpp"
#include "guard/downloads.hpp"
#include "guard/installed_check.hpp"
#include "guard/spare_copies.hpp"
#include "guard/step.hpp"
#include "index/downloader.hpp"
#include "index/range_source.hpp"
#include "installers/installer_settings.hpp"
#include "installers/uv/config.hpp"
#include "os/files.hpp"
#include "os/process.hpp"
#include "probe/stray_libraries.hpp"

namespace wg {
namespace {

std::vector<Host> hosts_to_serve(const Setup& setup, const PythonLayout& layout, const SitePackages& site) {
    std::vector<Host> hosts = hosts_for(setup, layout);
    // Whatever Python a profile names, the wheels are for this one.
    for (Host& host : hosts) host.python = layout.python;
    // On a site with GPUs of several vendors, an environment stays with its own.
    const Stack stack = installed_stack(site, hosts.front(), setup.facts).value_or(Stack());
    const auto is_its_vendors = [&](const Host& host) { return host.has_gpu(stack.runtime); };
    if (std::ranges::any_of(hosts, is_its_vendors)) std::erase_if(hosts, std::not_fn(is_its_vendors));
    return hosts;
}

/// 0 if neither the page nor the server tells.
uint64_t size_of(HttpClient& http, const Link& link) try {
    if (link.size != 0) return link.size;
    if (url_scheme(link.url) == "file") return file_size(file_url_path(link.url));
    const auto file = RangeSource::open(std::make_shared<HttpLine>(http), link.url);
    return file ? file->size() : 0;
} catch (const Error&) {
    return 0;  // The download will say what is wrong.
}

/// pip takes a wheel whose metadata lacks the tag of its name only by its URL, which also keeps that tag on record.
bool goes_by_url(const ResolvedPackage& package) {
    return package.source == SourceKind::publisher;
}

/// Links to local copies, which outrank the same files in any folder that the installer is configured with.
std::vector<Link> fetch_wheels(HttpClient& http, const RepairPlan& plan, const std::string& folder) try {
    std::vector<Link> links;
    for (const RepairPlan::Change& change : plan.changes) {
        if (goes_by_url(change.package)) continue;
        Link& link = links.emplace_back(change.package.link);
        link.filename = with_higher_build_tag(link.filename);
    }
    const std::vector<DownloadedFile> files = download_files(http, links, folder);
    for (size_t i = 0; i < links.size(); ++i) links[i] = {links[i].filename, file_url(files[i].path), files[i].sha256};
    return links;
} catch (const Error& error) {
    throw environment_error(error.what(), "The environment was not changed.");
}

}  // namespace

Repair::Repair(IndexClient& client, TargetFinder& finder, Subject subject)
    : client_(client),
      subject_(std::move(subject)),
      site_(read_environment(subject_.layout, client.setup.variables, StartPython::always)),
      installer_(installer_of(subject_.layout, site_, client.setup.variables)),
      target_(hosts_to_serve(client.setup, subject_.layout, site_), client.setup.facts, false) {
    if (installer_ == Installer::uv) client.use_installer_settings(read_uv_configuration(client.setup.variables));
    sources_.emplace(client, read_input(client, finder, {}, {}), target_.hosts());
}

Diagnosis Repair::examine() {
    return diagnose(client_.setup, subject_, target_,
                    [this](const Pick& pick, const Target& target) { return better_build(*sources_, target, pick); });
}

RepairPlan Repair::plan(const Diagnosis& diagnosis) {
    const InstallerLine line = install_line({});
    RepairPlan plan =
        plan_repair({subject_.layout, site_, client_.setup.variables, target_, *sources_, line}, diagnosis);
    for (RepairPlan::Change& change : plan.changes) change.size = size_of(client_.http(), change.package.link);
    plan.notices.add(client_.setup.notices);
    client_.setup.cache.commit();
    return plan;
}

InstallerLine Repair::install_line(const Strings& more) const {
    const std::string& python = subject_.layout.executable;
    Strings words = {"install", "--quiet"};
    if (installer_ == Installer::uv) {
        words = {"pip", "install", "--quiet", "--python", python};
    } else if (site_.find("pip") == nullptr) {
        words.insert(words.begin(), {"--python", python});
    }
    // Of the installer's own settings only this one is passed on: it is the user's consent to change a system's Python.
    InstallerLine configured = parse_installer_line(installer_, words);
    add_installer_settings(configured, client_.setup.variables, subject_.layout.prefix);
    if (configured.has_option("break-system-packages")) words.emplace_back("--break-system-packages");
    append(words, more);
    return parse_installer_line(installer_, words);
}

void Repair::install(const RepairPlan& plan, const RealInstaller& installer, const Variables& variables) {
    const TemporaryDirectory files(temporary_directory(variables));
    Plan from_folder;
    from_folder.guard.emplace().links = fetch_wheels(client_.http(), plan, files.path() + "/wheels");
    std::string wanted;
    for (const RepairPlan::Change& change : plan.changes) {
        const ResolvedPackage& package = change.package;
        wanted += (goes_by_url(package) ? package.requirement() : package.name + "===" + package.version) + "\n";
    }
    files.write("repair.txt", wanted);
    const InstallerLine line =
        install_line({"--no-index", "--no-deps", "--force-reinstall", "-r", files.path() + "/repair.txt"});
    const Step step = make_step(from_folder, line, variables, files.path());
    for (const auto& [name, text] : step.files) files.write(name, text);

    Strings names;
    for (const RepairPlan::Change& change : plan.changes) names.push_back(change.package.name);
    const SpareCopies spares(site_, names);
    const int status = run_attached(installer.with(step.words), step.variables);
    const Strings restored = spares.restore_lost();
    if (status == 0 && restored.empty()) return;
    throw failure(fmt::format("{} could not install the new wheels{}", plan.installer,
                              restored.empty() ? "" : ", so wheelguard put back " + in_words(restored)));
}

void Repair::carry_out(const RepairPlan& plan) {
    const Variables& variables = client_.setup.variables;
    const PackageFacts& facts = target_.facts().packages;
    const InstallerLine line = install_line({});
    Variables naming_python = variables;
    naming_python.set(active_python_variable, subject_.layout.executable);
    const RealInstaller installer = find_installer(line, naming_python);
    const Strings named = named_packages(site_, facts);
    const InstallStamps before = stamps_of(site_);
    if (!plan.changes.empty()) install(plan, installer, without_installer_settings(variables));

    site_ = read_environment(subject_.layout, variables, StartPython::always);
    const Strings fresh = changed_packages(site_, before);
    for (const RepairPlan::Change& change : plan.changes) {
        if (!has(fresh, change.package.name))
            throw failure(
                fmt::format("{} did not put {} into this environment", plan.installer, change.package.title()));
    }
    unmark_libraries(fresh, named, site_, facts);
    // The new packages may need what only their files show.
    RemovalWish wish;
    for (const RepairPlan::Removal& removal : plan.removals)
        (removal.is_replaced ? wish.replaced : wish.leftovers).push_back(removal.name);
    const std::vector<Distribution> leaving = find_removable(site_, target_, wish);
    if (!leaving.empty()) remove_strays(leaving, fresh, site_, facts, line, installer, variables);
}

Error Repair::failure(const std::string& what) const {
    return environment_error(what, "Nothing was removed. To see how the environment stands, run: wheelguard doctor " +
                                       shell_join({"--python", subject_.layout.executable}));
}

}  // namespace wg
