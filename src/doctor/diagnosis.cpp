#include "doctor/diagnosis.hpp"

#include "answer/old_facts.hpp"
#include "answer/resolved_input.hpp"
#include "base/quoting.hpp"
#include "doctor/advice.hpp"
#include "installers/installer.hpp"
#include "os/files.hpp"

namespace wg {
namespace {

/// The Python of the project's `.venv`, unless the user has chosen one in any way.
std::string unnamed_python(const TargetFinder& finder) {
    const Variables& variables = finder.setup.variables;
    const bool is_chosen = finder.setup.settings.find("python") != nullptr ||
                           !variables[active_python_variable].empty() || !activated_python(variables).empty() ||
                           exists(prefix_of_program(finder.python_path()) + "/pyvenv.cfg");
    const std::string python = is_chosen ? "" : project_python();
    // It may be run, and anyone can leave a folder in /tmp.
    return !python.empty() && is_own_or_roots(prefix_of_program(python)) ? python : "";
}

StartPython allowed_start(const Settings& settings) {
    return settings.flag("run") || settings.flag("fix") ? StartPython::always : StartPython::never;
}

std::string python_in_folder(const std::string& operand) {
    const std::string folder = absolute_path(operand);
    if (is_environment(folder)) return python_of_environment(folder);
    if (is_environment(folder + "/.venv")) return python_of_environment(folder + "/.venv");
    if (exists(python_of_environment(folder))) return python_of_environment(folder);
    if (!exists(folder + "/.")) throw environment_error(fmt::format("cannot read {}: {}", operand, system_error()));
    throw bad_input(quote(operand) + " is a folder, but no environment, and has no .venv",
                    "To examine the environments under it, run: wheelguard doctor --scan " + shell_quote(operand));
}

PythonLayout layout_of(TargetFinder& finder, const std::string& python) try {
    return read_python_layout(python, finder.setup.variables);
} catch (const Error&) {
    if (allowed_start(finder.setup.settings) == StartPython::never) throw;
    const Interpreter& asked = finder.interpreter();
    return {python, asked.prefix, asked.prefix, asked.python};
}

}  // namespace

Subject choose_subject(TargetFinder& finder, const Strings& operands) {
    Subject subject;
    const Setting* named = finder.setup.settings.find("python");
    const bool names_path = named != nullptr && !Python::parse(named->value);
    std::string python;
    for (const std::string& operand : operands) {
        if (!exists(operand)) throw bad_input(quote(operand) + " does not exist");
        if (!is_directory(operand)) {
            subject.programs.push_back(operand);
        } else if (python.empty() && !names_path) {
            python = python_in_folder(operand);
        } else {
            throw bad_input(quote(operand) + " is a second environment", "To examine several, give each a --scan.");
        }
    }
    if (python.empty()) {
        python = unnamed_python(finder);
        subject.is_assumed = !python.empty();
    }
    // Unlike other commands, this one has something to say of an environment whose Python has gone.
    if (names_path && is_environment(named->value)) python = python_of_environment(absolute_path(named->value));
    if (const std::string& active = finder.setup.variables["VIRTUAL_ENV"];
        python.empty() && !names_path && finder.setup.variables[active_python_variable].empty() && !active.empty() &&
        is_environment(active) && !exists(python_of_environment(active)))
        python = python_of_environment(active);
    if (python.empty()) python = finder.python_path();
    if (python.empty()) throw environment_error("there is no Python on PATH", "Name one with --python PATH.");
    finder.use_python(python);
    subject.layout = layout_of(finder, python);
    return subject;
}

std::vector<Host> hosts_for(const Setup& setup, const PythonLayout& layout) {
    return load_hosts(
        setup, Reach::cluster, [&] { return Interpreter{layout.executable, layout.python, layout.prefix}; }, &layout);
}

Fix better_known_build(IndexClient& client, const Target& target, const Pick& pick) {
    if (target.facts().packages.known_channels(pick.name).empty()) return {};
    Inquiry known(client, {}, target.hosts(), true);
    return better_build(known, target, pick);
}

Fix better_build(Inquiry& sources, const Target& target, const Pick& pick) {
    Request request = sources.request;
    request.lines.emplace_back().requirement =
        Requirement::parse(pick.name + "==" + pick.version.without_local().text());
    request.no_deps = true;
    request.on_mismatch = OnMismatch::rewrite;
    const Resolution resolution = resolve(request, target, sources.catalog);
    Strings pins;
    if (const ResolvedPackage* package = resolution.find(pick.name);
        package != nullptr && (package->fit == Fit::native || package->inferred) && package->title() != pick.title())
        pins.push_back(package->name + "==" + package->version);
    if (!resolution.suggestions.empty()) append(pins, required_by(resolution.suggestions.front()));
    return pins.empty() ? Fix() : Fix::command({Install{pins}});
}

Findings doubts_about(const Setup& setup, const std::vector<Host>& hosts) {
    Findings findings;
    for (const Host& host : hosts) {
        for (const Notice& notice : host.notices) {
            if (notice.code != codes::profile_unclear) continue;
            findings.push_back({notice.code,
                                notice.severity,
                                (host.name.empty() ? "" : host.name + ": ") + notice.message,
                                {"Correct the profile", {}}});
        }
    }
    for (const Notice& notice : aging_notices(setup, hosts))
        findings.push_back({notice.code, notice.severity, notice.message, {}});
    return findings;
}

Diagnosis diagnose(const Setup& setup, const Subject& subject, const Target& target, const BetterBuild& better) {
    const PythonLayout& layout = subject.layout;
    const Variables& variables = setup.variables;
    Examination exam({&target}, variables, layout.executable,
                     read_environment(layout, variables, allowed_start(setup.settings)));
    examine_files(exam, layout, better, HostFaults::apart, subject.programs);
    examine_denials(exam, denials(setup.settings));
    Findings findings = examine_host(target, variables);
    // The loader's examination can tell where a libcuda of another driver comes from.
    const auto is_mismatch = [](const Finding& finding) {
        return finding.code == codes::driver_library_mismatch && finding.severity == Severity::error;
    };
    if (std::ranges::any_of(exam.on_target.front(), is_mismatch)) std::erase_if(findings, is_mismatch);
    findings.insert(findings.begin(), exam.on_target.front().begin(), exam.on_target.front().end());
    examine_compiler(exam, Root(setup.settings.text("root")));
    if (setup.settings.flag("run") && layout.fault.empty())
        run_kernel(exam, std::max(1, setup.settings.number("run-timeout", 120)));
    if (subject.is_assumed) {
        exam.report(codes::assumed_target, Severity::note,
                    fmt::format("no environment is active, so this is about {}", layout.prefix), {});
    }
    append(findings, exam.common);
    append(findings, doubts_about(setup, target.hosts()));
    std::ranges::stable_sort(findings, std::greater(), &Finding::severity);
    Diagnosis diagnosis{target.hosts().front(), exam.python, gpu_packages(exam), findings, findings, exam.failing};
    const Adviser adviser(layout, exam.site, variables, Adviser::Shell::this_one);
    for (Finding& finding : diagnosis.findings) finding.fix = adviser.adapt(finding);
    return diagnosis;
}

}  // namespace wg
