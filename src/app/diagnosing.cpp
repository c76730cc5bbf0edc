#include "app/diagnosing.hpp"

#include "app/hosts.hpp"
#include "app/resolving.hpp"
#include "base/quoting.hpp"
#include "doctor/patient.hpp"
#include "os/files.hpp"

namespace wg {
namespace {

/// The right build of the installed version, or else the nearest way out, by the built-in facts.
std::string better_build(Invocation& invocation, const Patient& patient) {
    Input input;
    input.lines.emplace_back().requirement =
        Requirement::parse(patient.anchor + "==" + patient.torch->version.without_local().text());
    Problem problem(invocation, std::move(input), patient.target.hosts(), true);
    problem.request.no_deps = true;
    problem.request.on_mismatch = OnMismatch::rewrite;
    const Resolution resolution = resolve(problem.request, patient.target, problem.catalog);
    const ResolvedPackage* package = resolution.find(patient.anchor);
    if (package != nullptr && package->fit == Fit::native)
        return "wheelguard pip install " + shell_quote(package->name + "==" + package->version);
    std::string any_release = "wheelguard pip install --upgrade " + patient.anchor;
    if (package != nullptr || !resolution.concerns_builds || resolution.suggestions.empty()) return any_release;
    const std::string_view pins = after(resolution.suggestions.front(), "runs here: ");
    return pins.empty() ? resolution.suggestions.front() : fmt::format("wheelguard pip install {}", pins);
}

}  // namespace

Diagnosis diagnose(Invocation& invocation, const Strings& programs) {
    for (const std::string& program : programs) {
        if (!exists(program)) throw bad_input(quote(program) + " does not exist");
    }
    const Target target(load_hosts(invocation), invocation.facts(), false);
    if (invocation.python_path().empty())
        throw environment_error("there is no Python on PATH", "Name one with --python PATH.");
    Patient patient(target, invocation.variables(), invocation.python_path());
    examine_build(patient, [&] { return better_build(invocation, patient); });
    examine_host(patient);
    examine_packages(patient);
    examine_libraries(patient, programs);
    examine_compiler(patient);
    if (invocation.settings().flag("run"))
        run_kernel(patient, std::max(1, invocation.settings().number("run-timeout", 120)));

    Diagnosis diagnosis{target.hosts().front(), patient.python, {}, std::move(patient.findings)};
    std::ranges::stable_sort(diagnosis.findings, std::greater(), &Finding::severity);
    if (patient.torch) diagnosis.packages.push_back(patient.torch_title());
    for (const Distribution& distribution : patient.site.distributions) {
        const PackageRule rule = invocation.facts().packages.rule(distribution.name);
        if (rule.has_builds() && rule.role != Role::anchor)
            diagnosis.packages.push_back(distribution.name + " " + distribution.version.text());
    }
    return diagnosis;
}

}  // namespace wg
