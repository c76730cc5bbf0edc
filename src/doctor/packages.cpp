// What the installed packages' records show, with no library opened.
#include "base/quoting.hpp"
#include "contents/readers.hpp"
#include "doctor/examination.hpp"

namespace wg {
namespace {

std::string title_of(const Distribution& distribution) {
    return title(distribution.name, distribution.version.text());
}

void examine_copies(Examination& exam, const ImportedFramework& framework) {
    const std::string& folder = framework.site;
    const SitePackages& site = exam.site;
    const bool on_python_path =
        std::ranges::any_of(words(exam.variables["PYTHONPATH"], ":"),
                            [&](std::string_view entry) { return absolute_path(std::string(entry)) == folder; });
    const bool is_user_site = site.is_user_site(folder);
    const std::string module = has(site.own, folder) ? "" : exam.module_behind(folder, framework.row.name);
    std::string origin = on_python_path ? "PYTHONPATH" : "its path";
    Fix fix{"Take " + folder + " off PYTHONPATH", {}};
    if (is_user_site)
        std::tie(origin, fix) = std::pair("the user site", Fix::command({SetVariable{"PYTHONNOUSERSITE", "1"}}));
    if (!module.empty()) std::tie(origin, fix) = std::pair("module " + module, Fix::command({UnloadModule{module}}));

    bool hides = false;
    for (const Distribution& other : site.distributions) {
        // A virtual environment's own copy is meant to hide the system's.
        if (other.name != framework.row.name || real_path(other.folder) == real_path(folder) ||
            (has(site.own, folder) && !is_user_site))
            continue;
        hides = true;
        exam.report(codes::import_shadowed, Severity::error,
                    fmt::format("{} in {}, from {}, hides {} in {}", framework.pick.title(), folder, origin,
                                title_of(other), other.folder),
                    fix);
    }
    if (!hides && !module.empty() && exists(prefix_of_program(exam.python) + "/pyvenv.cfg")) {
        exam.report(codes::torch_from_module, Severity::warning,
                    fmt::format("{} comes from module {}, not from this virtual environment, so the module's "
                                "torchrun will not see the packages installed here",
                                framework.pick.title(), module),
                    {shell_quote(exam.python) + " -m torch.distributed.run ...", {}});
    }
}

/// An install that was cut short, or a second installer, can leave two records of one package.
void examine_second_record(Examination& exam, const Distribution& a, const Distribution& b) {
    const ClaimedFiles& theirs = exam.files.at(b.info);
    for (const auto& [path, hash] : exam.files.at(a.info)) {
        const auto same = theirs.find(path);
        if (same == theirs.end() || (!hash.empty() && same->second == hash)) continue;
        const bool serious = exam.target().facts().packages.rule(a.name).role != Role::ordinary;
        return exam.report(
            codes::files_overwritten, serious ? Severity::error : Severity::warning,
            fmt::format("{} and {} overwrite each other's files, such as {}", title_of(a), title_of(b), path),
            {"Only you know which one you want. Uninstall both, and then install that one", {}});
    }
}

void examine_completeness(Examination& exam, const Distribution& distribution) {
    const std::string& name = distribution.name;
    const auto is_it = [&](const ImportedFramework& one) { return one.row.name == name; };
    const auto framework = std::ranges::find_if(exam.frameworks, is_it);
    const bool is_framework = framework != exam.frameworks.end();
    if (is_framework && distribution.folder != framework->site) return;
    const bool lacks_metadata = file_size(distribution.metadata_file()) == 0;
    const bool lacks_files = is_framework && !is_directory(framework->folder()) &&
                             exam.files[distribution.info].contains(name + "/__init__.py");
    if (!lacks_metadata && !lacks_files) return;
    exam.report(codes::broken_package, is_framework ? Severity::error : Severity::warning,
                fmt::format("{} is incomplete: its {} missing", distribution.info,
                            lacks_metadata ? "metadata is" : "files are"),
                reinstall_alone(name, distribution.version));
}

void examine_gpu_parts(Examination& exam, const Strings& names) {
    if (exam.target().cards().empty()) return;
    for (const std::string& name : names) {
        const auto needs_it = [&](const Pick& pick) {
            return std::ranges::any_of(pick.needs(),
                                       [&](const Requirement& need) { return need.name == name && !need.marker; });
        };
        const Facts& facts = exam.target().facts();
        if (facts.tables.about("hints", name).empty()) continue;
        const std::string advice =
            facts.packages.cpu_only_advice(name, names, std::ranges::any_of(exam.environment.picks, needs_it));
        if (!advice.empty())
            exam.report(codes::cpu_only_package, Severity::warning, name + " is installed without its GPU part",
                        {advice, {}});
    }
}

}  // namespace

void examine_packages(Examination& exam) {
    for (const ImportedFramework& framework : exam.frameworks) examine_copies(exam, framework);
    const std::vector<Distribution>& all = exam.site.distributions;
    for (const Pick& pick : exam.environment.picks) {
        if (const std::string& damage = exam.picks.damage(pick); !damage.empty())
            exam.report(codes::broken_package, Severity::error, damage, reinstall_alone(pick.name, pick.version));
    }
    Strings names;
    for (const Distribution& distribution : all) {
        if (!has(names, distribution.name)) examine_completeness(exam, distribution);
        add_once(names, distribution.name);
    }
    exam.on_each_target([&] { examine_gpu_parts(exam, names); });
    for (auto a = all.begin(); a != all.end(); ++a) {
        for (auto b = a + 1; b != all.end() && b->folder == a->folder; ++b) {
            if (a->name == b->name) examine_second_record(exam, *a, *b);
        }
    }
}

void examine_denials(Examination& exam, const std::vector<Denial>& denials) {
    for (const Pick& pick : exam.environment.picks) {
        const Denial* denial = find_denial(denials, pick.name, pick.version, pick.build ? pick.build->label : "");
        if (denial == nullptr) continue;
        const bool leaves_others = !denial->versions.text().empty() || !denial->build.empty();
        exam.report(codes::denied, Severity::warning,
                    fmt::format("{} is denied by this site: {}", pick.title(), denial->reason),
                    leaves_others ? Fix::command({Install{{pick.name + "!=" + pick.version.text()}}})
                                  : Fix{"Do without it, or ask your admin", {}});
    }
}

}  // namespace wg
