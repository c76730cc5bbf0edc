#include "doctor/scan.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <deque>

#include "base/quoting.hpp"
#include "config/arguments.hpp"
#include "contents/readers.hpp"
#include "doctor/advice.hpp"
#include "doctor/diagnosis.hpp"
#include "doctor/package_folder.hpp"
#include "os/files.hpp"
#include "os/process.hpp"

namespace wg {
namespace {

Strings scan_roots(const Settings& settings) {
    Strings roots;
    for (const Setting& root : settings.all({"scan"})) {
        if (!is_directory(root.value)) throw bad_input(quote(root.value) + " is not a folder").at(root.place);
        roots.push_back(root.value);
    }
    if (const Setting* python = settings.find("python"); python != nullptr && python->place == "--python")
        throw bad_input("--scan judges each environment with its own Python, so it takes no --python");
    return roots;
}

/// The hosts that the settings name, but with each environment to bring its own Python, and perhaps without `--driver`.
std::vector<Host> scan_hosts(const Setup& setup, bool with_new_driver) {
    const Setting* driver = setup.settings.find("driver");
    Arguments arguments =
        with_new_driver ? arguments_without(setup.settings, {}) : arguments_without(setup.settings, {"driver"});
    arguments.emplace_back("python", "3.12");
    Variables variables = setup.variables;
    if (!with_new_driver && driver != nullptr) variables.unset(driver->place);
    const Settings settings(arguments, variables);
    std::vector<Host> hosts = load_hosts({settings, setup.variables, setup.facts, setup.cache, setup.notices},
                                         Reach::site, [] { return Interpreter(); });
    for (Host& host : hosts) host.sources.erase("python");
    return hosts;
}

bool names_hosts(const Settings& settings) {
    const Setting* partition = settings.find("partition");
    return settings.find("host") != nullptr || (partition != nullptr && partition->is_named_now());
}

/// What the scanner's shell adds to Python's path says nothing of the shells of the environments' owners.
Variables neutral_variables(Variables variables) {
    for (const char* name : {"PYTHONPATH", "PYTHONHOME", "LD_PRELOAD", "GOMP_CPU_AFFINITY", "OMP_PROC_BIND"})
        variables.unset(name);
    variables.set("PYTHONNOUSERSITE", "1");
    return variables;
}

/// The processor that its compiled wheels are for; empty if it has none.
std::string machine_of(const SitePackages& site) {
    for (const Distribution& distribution : site.distributions) {
        const std::string tag = installed_platform(distribution.info);
        for (const char* machine : {"x86_64", "aarch64", "ppc64le"}) {
            if (tag.ends_with(machine)) return machine;
        }
    }
    return {};
}

/// An installer's record that cannot be opened would pass for a package without GPU code.
void demand_readable_records(const SitePackages& site) {
    for (const Distribution& distribution : site.distributions) demand_readable(distribution.info + "/RECORD");
}

Health health_of(const Examination& exam, const Findings& on_target) {
    Health health = gpu_packages(exam).empty() ? Health::no_gpu_package : Health::ok;
    for (const Findings* findings : {&exam.common, &on_target}) {
        for (const Finding& finding : *findings) {
            if (finding.code.is_one_of({codes::unknown_build, codes::unknown_kernels, codes::unknown_gpu,
                                        codes::unknown_driver, codes::startup_code}))
                health = std::max(health, Health::unknown);
            if (finding.severity != Severity::note)
                health = std::max(health, finding.severity == Severity::error ? Health::error : Health::warning);
        }
    }
    return health;
}

/// The vendor's runtime that its builds are for, the framework's first.
std::optional<Runtime> runtime_of(const Examination& exam) {
    for (const ImportedFramework& framework : exam.frameworks) {
        if (framework.stack().is_gpu()) return framework.stack().runtime;
    }
    for (const Pick& pick : exam.environment.picks) {
        if (pick.is_for_gpu()) return pick.stack()->runtime;
    }
    return std::nullopt;
}

/// What several partitions share is told once.
void merge(const Findings& findings, const std::string& partition, std::vector<ScanFinding>& all) {
    for (const Finding& finding : findings) {
        auto same = std::ranges::find_if(all, [&](const ScanFinding& other) {
            return other.finding.sentence() == finding.sentence() && other.finding.severity == finding.severity &&
                   other.finding.fix == finding.fix;
        });
        if (same == all.end()) same = all.insert(all.end(), {finding, {}});
        if (!partition.empty()) same->partitions.push_back(partition);
    }
}

class Scanner {
public:
    explicit Scanner(IndexClient& client)
        : client_(client),
          variables_(neutral_variables(client.setup.variables)),
          denials_(denials(client.setup.settings)) {
        scan_.needs_all_hosts = names_hosts(client.setup.settings);
        scan_.hosts = hosts_ = scan_hosts(client.setup, true);
        if (const Setting* driver = client.setup.settings.find("driver")) compare_with_present(driver->value);
        for (const Host& host : scan_.hosts) examine_one_host(host);
        append(scan_.findings, doubts_about(client.setup, scan_.hosts));
    }

    Scan run(const Strings& roots) {
        for (const FoundFolder& folder : search_for_environments(roots)) {
            ScannedEnvironment scanned = examine(folder);
            // Programs bring many folders of packages that are no one's environment.
            if (!folder.has_python() && scanned.is_read && scanned.packages.empty()) continue;
            scanned.owner = owner_name(folder.path);
            scan_.environments.push_back(std::move(scanned));
        }
        if (scan_.environments.empty()) {
            scan_.findings.push_back({codes::no_environments,
                                      Severity::warning,
                                      fmt::format("there is no environment under {}", in_words(roots)),
                                      {"Links are not followed: give each folder that one leads to a --scan", {}}});
        }
        return std::move(scan_);
    }

private:
    /// Puts the hosts as they are now behind those with the new driver.
    void compare_with_present(const std::string& driver) {
        const std::vector<Host> present = scan_hosts(client_.setup, false);
        if (present.size() != hosts_.size()) return;
        scan_.new_driver = driver;
        for (size_t i = 0; i < present.size(); ++i) {
            // NVIDIA's driver gives a partition of CPUs no GPU.
            if (!present[i].name.empty() && !present[i].has_gpu(Runtime::cuda)) scan_.hosts[i] = hosts_[i] = present[i];
        }
        append(hosts_, present);
    }

    void examine_one_host(const Host& host) {
        const Target target({host}, client_.setup.facts, false);
        Findings findings = examine_host(target, {});
        if (!target.wants_gpu() && scan_.hosts.size() == 1) {
            findings.push_back({codes::no_gpu,
                                Severity::note,
                                "the target has no GPU, so no build is judged on one",
                                {"Name the GPU nodes with --partition, --host or --gpu", {}}});
        } else if (host.has_gpu(Runtime::cuda) && !host.driver && host.driver_problems.empty()) {
            findings.push_back({codes::driver_unknown,
                                Severity::note,
                                fmt::format("the driver of {} is unknown, so no build is judged against it",
                                            host.name.empty() ? "the target" : host.name),
                                {"Name it with --driver, or learn it with: wheelguard host --slurm --probe", {}}});
        }
        append(scan_.findings, findings);
    }

    /// One for each of `hosts_`, with that Python.
    std::vector<const Target*> targets_for(const Python& python, FoundFolder::Kind kind) {
        const bool brings_glibc = kind == FoundFolder::Kind::sandbox;
        std::deque<Target>& targets = targets_[{python.series(), brings_glibc}];
        std::vector<const Target*> pointers;
        while (targets.size() < hosts_.size()) {
            Host host = hosts_[targets.size()];
            host.python = python;
            if (brings_glibc && host.platform.glibc) host.platform.glibc = Dotted(2, 99);
            targets.emplace_back(std::vector<Host>{std::move(host)}, client_.setup.facts, false);
        }
        pointers.reserve(targets.size());
        for (const Target& target : targets) pointers.push_back(&target);
        return pointers;
    }

    Fix remembered_better_build(const Pick& pick, const Target& target) {
        const auto [slot, is_new] = better_builds_.try_emplace({&target, pick.title()});
        if (is_new) slot->second = better_known_build(client_, target, pick);
        return slot->second;
    }

    [[nodiscard]] ScannedEnvironment unread(const FoundFolder& folder, const std::string& why) const {
        const char* option = folder.has_python() ? "" : "--scan ";
        const Fix fix{fmt::format("Have its owner run: wheelguard doctor {}{}", option, shell_quote(folder.path)), {}};
        return {.folder = folder,
                .findings = {{{codes::unreadable, Severity::warning, why, fix}, {}}},
                .health = std::vector(scan_.hosts.size(), Health::unknown)};
    }

    ScannedEnvironment examine(const FoundFolder& folder) try {
        if (folder.kind == FoundFolder::Kind::closed)
            return unread(folder, fmt::format("cannot read {}: {}", folder.path, folder.trouble));
        return folder.has_python() ? examine_environment(folder) : examine_packages_in(folder);
    } catch (const Error& error) {
        return unread(folder, error.what());
    }

    ScannedEnvironment examine_environment(const FoundFolder& folder) {
        const Settings& settings = client_.setup.settings;
        const PythonLayout layout = read_python_layout(python_of_environment(folder.path), variables_);
        const bool runs = settings.flag("run") && layout.fault.empty() && is_ours_to_run(folder.path);
        SitePackages site = read_environment(layout, variables_, runs ? StartPython::always : StartPython::never);
        demand_readable_records(site);
        const std::vector<const Target*> targets = targets_for(layout.python, folder.kind);
        const std::string machine = machine_of(site);

        Examination exam(with_processor(targets, machine), variables_, layout.executable, std::move(site));
        examine_files(exam, layout, better_build_, HostFaults::with_each_build);
        examine_denials(exam, denials_);
        if (runs) run_kernel(exam, std::max(1, settings.number("run-timeout", 120)));
        if (!runs && settings.flag("run"))
            exam.report(codes::not_run, Severity::note, "no kernel was run: it is broken, or another user's", {});
        ScannedEnvironment scanned = gather(folder, exam, targets, machine);
        scanned.python = layout.python.series();
        if (scanned.findings.empty()) return scanned;
        const Adviser adviser(layout, exam.site, variables_, Adviser::Shell::any);
        for (ScanFinding& found : scanned.findings) found.finding.fix = adviser.adapt(found.finding);
        return scanned;
    }

    ScannedEnvironment examine_packages_in(const FoundFolder& folder) {
        SitePackages site = read_package_folder(folder.path);
        demand_readable_records(site);
        const std::optional<Python> python = python_of_packages(site);
        const std::vector<const Target*> targets = targets_for(python.value_or(hosts_.front().python), folder.kind);
        const std::string machine = machine_of(site);

        Examination exam(with_processor(targets, machine), variables_, {}, std::move(site));
        examine_package_folder(exam, better_build_);
        examine_denials(exam, denials_);
        ScannedEnvironment scanned = gather(folder, exam, targets, machine);
        if (python) scanned.python = python->series();
        for (ScanFinding& found : scanned.findings)
            found.finding.fix = advice_for_folder(found.finding, folder.kind, exam.site, variables_);
        return scanned;
    }

    /// If none has it, the files are still worth a look.
    static std::vector<const Target*> with_processor(const std::vector<const Target*>& all,
                                                     const std::string& machine) {
        std::vector<const Target*> targets = all;
        std::erase_if(targets,
                      [&](const Target* target) { return !machine.empty() && target->platform().machine != machine; });
        return targets.empty() ? std::vector{all.front()} : targets;
    }

    ScannedEnvironment gather(const FoundFolder& folder, const Examination& exam,
                              const std::vector<const Target*>& targets, const std::string& machine) {
        ScannedEnvironment scanned{.folder = folder, .is_read = true, .packages = gpu_packages(exam)};
        for (const Finding& finding : exam.common) {
            if (finding.code != codes::no_torch) scanned.findings.push_back({finding, {}});
        }
        const std::optional<Runtime> runtime = runtime_of(exam);
        std::vector<Findings> on_host(targets.size());
        std::vector<bool> is_of_its_kind;
        for (size_t i = 0; i < targets.size(); ++i) {
            const auto turn = static_cast<size_t>(std::ranges::find(exam.targets, targets[i]) - exam.targets.begin());
            const std::string& processor = targets[i]->platform().machine;
            const bool has_its_processor = machine.empty() || machine == processor;
            if (has_its_processor) {
                on_host[i] = exam.on_target[turn];
            } else if (!scanned.packages.empty()) {
                on_host[i] = {{codes::wrong_platform,
                               Severity::error,
                               fmt::format("its packages are for {} processors, not for {}", machine, processor),
                               {"Make another environment on one of those nodes", {}}}};
            }
            (i < scan_.hosts.size() ? scanned.health : scanned.health_before).push_back(health_of(exam, on_host[i]));
            is_of_its_kind.push_back(has_its_processor && (!runtime || hosts_[i].has_gpu(*runtime)));
        }
        for (size_t i = 0; i < scan_.hosts.size(); ++i) {
            // Mending it for nodes that it is not meant for would move it away from its own.
            const bool has_own_nodes = !scanned.runs_nowhere() || (!is_of_its_kind[i] && has(is_of_its_kind, true));
            if (!scan_.needs_all_hosts && has_own_nodes && scanned.health[i] == Health::error &&
                !scanned.would_break_on(i)) {
                for (Finding& finding : on_host[i])
                    std::tie(finding.severity, finding.fix) = std::pair(Severity::note, Fix());
            }
            merge(on_host[i], scan_.hosts[i].name, scanned.findings);
        }
        std::ranges::stable_sort(scanned.findings, std::greater(),
                                 [](const ScanFinding& found) { return found.finding.severity; });
        return scanned;
    }

    IndexClient& client_;
    Variables variables_;
    std::vector<Denial> denials_;
    BetterBuild better_build_ = [this](const Pick& pick, const Target& on) {
        return remembered_better_build(pick, on);
    };
    Scan scan_;
    std::vector<Host> hosts_;
    /// By the Python's series, and by whether any glibc will do.
    std::map<std::pair<std::string, bool>, std::deque<Target>> targets_;
    std::map<std::pair<const Target*, std::string>, Fix> better_builds_;
};

}  // namespace

Scan scan_environments(IndexClient& client) {
    const Strings roots = scan_roots(client.setup.settings);
    return Scanner(client).run(roots);
}

bool is_ours_to_run(const std::string& prefix) {
    struct stat status{};
    return ::stat(prefix.c_str(), &status) == 0 && status.st_uid == ::geteuid();
}

}  // namespace wg
