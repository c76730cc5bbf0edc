#pragma once

#include "judge/denial.hpp"
#include "judge/review.hpp"
#include "probe/installed.hpp"
#include "probe/loader.hpp"
#include "probe/python_layout.hpp"
#include "probe/root.hpp"

namespace wg {

struct Examination;

/// The copy of a framework that Python would import.
struct ImportedFramework {
    const Framework& row;
    const Pick& pick;
    /// The entry of `sys.path` that holds it.
    std::string site;

    [[nodiscard]] std::string folder() const { return site + "/" + replace_all(row.name, "-", "_"); }
    /// The CPU's if its build cannot be told.
    [[nodiscard]] Stack stack() const { return pick.build ? pick.build->stack.value_or(Stack()) : Stack(); }
    [[nodiscard]] std::string pin() const { return row.name + "==" + pick.version.text(); }
    /// The paths of the libraries that its import loads, in that order.
    [[nodiscard]] Strings loaded_libraries() const;
};

/// A process that imports one package and no other.
class PackageProcess {
public:
    PackageProcess(const Examination& exam, const Pick& pick);

    /// The library that one of the package's own, or else Python, would find; null if there is none.
    const Loader::Object* find(const std::string& soname);

private:
    const Pick& pick_;
    const Strings& gpu_libraries_;
    Loader loader_;
};

/// The environment under examination, and the findings so far.
struct Examination {
    /// Its files are read once, as for the first of the targets, and judged on each.
    Examination(std::vector<const Target*> its_targets, const Variables& its_variables, std::string its_python,
                SitePackages its_site);

    std::vector<const Target*> targets;
    const Variables& variables;
    std::string python;
    SitePackages site;
    InstalledPicks picks;
    /// By the `info` of each distribution.
    std::map<std::string, ClaimedFiles> files;
    /// Its system has a library if the loader would find it.
    Environment environment;
    std::vector<ImportedFramework> frameworks;
    std::map<std::string, PackageProcess> processes;
    /// The paths of the libraries that the frameworks and NVIDIA's packages bring, by file name.
    std::map<std::string, std::string> shared_libraries;
    /// Those that hold on any target, and those of each.
    Findings common;
    std::vector<Findings> on_target;
    /// The packages that are compiled against a framework and have an error, if only the same as that one.
    Strings failing;
    /// Set within `on_each_target`.
    std::optional<size_t> turn;

    /// Runs an examination once for each target, which is then `target()`, and gets its findings.
    void on_each_target(const std::function<void()>& examine);
    [[nodiscard]] const Target& target() const { return *targets[turn.value_or(0)]; }
    Findings& findings() { return turn ? on_target[*turn] : common; }
    void report(Finding finding);
    void report(Code code, Severity severity, std::string message, Fix fix) {
        report({std::move(code), severity, std::move(message), std::move(fix)});
    }
    /// What `review` has found between two packages, or null.
    [[nodiscard]] const Finding* clash_between(const std::string& a, const std::string& b) const;
    PackageProcess& process_of(const Pick& pick);
    /// The loaded module that most likely provides `path`, which holds `software`; empty if none does.
    [[nodiscard]] std::string module_behind(const std::string& path, std::string_view software) const;
    /// Installs the package anew that should have a file of that name; empty if none should.
    [[nodiscard]] Fix restore(std::string_view filename) const;
};

/// The titles of the packages that have to do with GPUs.
Strings gpu_packages(const Examination& exam);
/// Installs the same release anew, and nothing else.
Fix reinstall_alone(const std::string& name, const Version& version);

/// The requirements that a resolver's advice adds.
Strings required_by(const Fix& advice);

/// Gives the fix for a package whose build does not fit; empty if it knows of no build that does.
using BetterBuild = std::function<Fix(const Pick&, const Target&)>;

/// Where a fault of the host, which stops every build, is told.
enum class HostFaults { apart, with_each_build };

/// All that is examined of any environment without running it. `programs` are binaries that link against its framework.
void examine_files(Examination& exam, const PythonLayout& layout, const BetterBuild& better_build,
                   HostFaults host_faults, const Strings& programs = {});

/// Reports what `review` finds, each with a fix that suits an installed environment.
void examine_builds(Examination& exam, const BetterBuild& better_build, HostFaults host_faults);
/// What stands between any build and the target's GPUs.
Findings examine_host(const Target& target, const Variables& variables);
void examine_packages(Examination& exam);
void examine_denials(Examination& exam, const std::vector<Denial>& denials);
void examine_libraries(Examination& exam, const Strings& programs);
/// Which packages find NVIDIA's libraries only if something loads them by their paths.
void examine_preloads(Examination& exam);
void examine_compiler(Examination& exam, const Root& root);
/// Runs a small kernel with each framework, in a child process.
void run_kernel(Examination& exam, int seconds);

}  // namespace wg
