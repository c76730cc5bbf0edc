// The machine by itself, its compiler, and a real run.
#include "base/quoting.hpp"
#include "doctor/examination.hpp"
#include "judge/host_faults.hpp"
#include "os/process.hpp"
#include "probe/compilers.hpp"
#include "probe/software.hpp"

namespace wg {
namespace {

/// Its arguments are a framework's module and its `api`. The script is ours: a facts file must not bring code.
constexpr const char* kernel_script = R"(import sys
del sys.path[:int(sys.path[:1] == [""])]
framework = __import__(sys.argv[1])
device = "none"
if sys.argv[2] == "torch":
    backends = [name for name in ("cuda", "xpu") if hasattr(framework, name) and getattr(framework, name).is_available()]
    device = backends[0] if backends else "cpu"
    ones = framework.ones(8, 8, device=device)
    if (ones @ ones + 1).sum().item() != 576:
        raise ArithmeticError("the kernel's result is wrong")
sys.stdout.write("\nwheelguard %s\n" % device)
)";

void examine_hidden_gpus(const Host& host, const Variables& variables, Findings& findings) {
    for (const std::string name : {"CUDA_VISIBLE_DEVICES", "HIP_VISIBLE_DEVICES", "ROCR_VISIBLE_DEVICES"}) {
        const bool is_nvidias = name.starts_with("CUDA");
        const bool applies = host.has_gpu(Runtime::rocm) || (host.has_gpu(Runtime::cuda) && is_nvidias);
        if (!applies || !variables.is_set(name)) continue;
        std::string why = is_nvidias ? host.why_hidden : "";
        if (why.empty() && hides_every_gpu(variables[name]))
            why = fmt::format("{}='{}' hides every GPU", name, variables[name]);
        if (!why.empty())
            findings.push_back({codes::gpus_hidden, Severity::error, why, Fix::command({SetVariable{name, {}}})});
    }
}

void examine_dropped_gpus(const Target& target, Findings& findings) {
    const auto judge = [&](const Card& card) {
        return judge_driver_support(*card.gpu, *card.host, target.facts().hardware);
    };
    const auto is_dropped = [&](const Card& card) { return judge(card).fit == Fit::incompatible; };
    for (const Card& card : target.cards()) {
        if (!is_dropped(card)) continue;
        const auto stands_in = [&](const Card& other) { return other.host == card.host && !is_dropped(other); };
        const bool has_another = !card.host->is_partition && std::ranges::any_of(target.cards(), stands_in);
        const Verdict verdict = judge(card);
        findings.push_back({verdict.code, has_another ? Severity::warning : Severity::error,
                            verdict.reason + (card.host->name.empty() ? "" : " of " + card.host->name),
                            verdict.remedy});
    }
}

void compare_with_compiler(Examination& exam, const ImportedFramework& framework, const Root& root) {
    const Stack own = framework.stack();
    if (own.runtime != Runtime::cuda) return;
    const Toolchain found =
        detect_toolchain(root, exam.variables, own.runtime, ToolchainUse::examination, exam.target().facts());
    if (found.compiler.empty() || found.found_by == Toolchain::FoundBy::usual_folder || own.overlaps(found.stack))
        return;
    const bool has_compiled = std::ranges::any_of(
        exam.environment.picks, [](const Pick& pick) { return pick.imports_framework() && pick.rule.index.empty(); });
    // An nvcc that merely lies on PATH harms nobody who builds nothing.
    const bool in_use = found.found_by == Toolchain::FoundBy::variable || has_compiled || exam.target().toolkit();
    const bool rejected = !why_not_against(found.stack, own).empty();
    exam.report(
        codes::nvcc_mismatch, rejected && in_use ? Severity::warning : Severity::note,
        fmt::format("{} is of CUDA {}, and {} of {}: building an extension will {}", found.compiler,
                    found.stack.version.text(), framework.pick.title(), own.version.text(), rejected ? "fail" : "warn"),
        {fmt::format("Load a CUDA {} toolkit, or run: wheelguard pip install --match-toolkit {}", own.version.text(),
                     framework.row.name),
         {Install{{framework.row.name}, {"--match-toolkit"}}}});
}

constexpr const char* run_your_own = "Run a small program of your own on the GPU";

/// The line that follows the last traceback's frames. torch puts several lines of general advice after it.
std::string_view last_exception(std::string_view errors) {
    std::string_view found = after_last(trim(errors), '\n');
    bool in_frames = false;
    for (const std::string_view line : lines(errors)) {
        if (line.starts_with("  File ")) in_frames = true;
        if (!line.empty() && !line.starts_with(' ') && std::exchange(in_frames, false)) found = line;
    }
    return found;
}

void run_with(Examination& exam, const ImportedFramework& framework, int seconds) {
    const std::string& name = framework.row.name;
    const std::string module = replace_all(name, "-", "_");
    const Finished run = run_captured({exam.python, "-c", kernel_script, module, framework.row.api}, exam.variables,
                                      std::chrono::seconds(seconds));
    const std::string_view device = trim(before(after(run.out, "\nwheelguard "), "\n"));
    const std::string python = shell_quote(exam.python);
    const std::string trial = framework.row.api == "torch" ? fmt::format("; {}.ones(1).cuda() + 1", module) : "";
    const Fix fix{
        fmt::format("Mend any other error first. For the whole error, run: {} -c 'import {}{}'", python, module, trial),
        {}};
    if (run.timed_out) {
        exam.report(
            codes::run_failed, Severity::error,
            fmt::format("a small kernel of {} did not finish within {} s", name, seconds),
            {"wheelguard doctor --run --run-timeout 1800 --python " + python, {SetOption{"run-timeout", "1800"}}});
    } else if (!run.ok() || device.empty()) {
        exam.report(
            codes::run_failed, Severity::error,
            fmt::format("a small kernel of {} failed with status {}: {}", name, run.status, last_exception(run.err)),
            fix);
    } else if (device == "none") {
        exam.report(codes::not_run, Severity::warning,
                    fmt::format("{} imports, but no kernel was run: its row names no `api` that is known", name),
                    {run_your_own, {}});
    } else if (device == "cpu" && exam.target().has_discrete_card()) {
        exam.report(codes::run_failed, Severity::error,
                    fmt::format("a small kernel ran, but on the CPU: {} sees no GPU", name), fix);
    } else {
        exam.report(codes::run_passed, Severity::note,
                    fmt::format("a small kernel ran on the {} device, with {}", device, name), {});
    }
}

}  // namespace

Findings examine_host(const Target& target, const Variables& variables) {
    static const std::map<Code, std::pair<Severity, std::string>> faults = {
        {codes::no_driver, {Severity::error, "Install the vendor's driver, and reboot"}},
        {codes::driver_library_mismatch, {Severity::error, "sudo reboot"}},
        {codes::driver_library_missing, {Severity::error, "Install the driver's user-space libraries"}},
        {codes::driver_hangs, {Severity::error, "sudo reboot"}},
        {codes::container_without_gpu, {Severity::error, "docker run --gpus all ..."}},
        {codes::device_unreachable, {Severity::error, "sudo usermod -aG render \"$USER\""}},
        {codes::undriven_gpu, {Severity::warning, "To use that GPU, give it to its vendor's driver, and reboot"}},
        {codes::unidentified_gpu, {Severity::warning, "Name the GPU with --gpu, and run this again"}},
        {codes::toolkit_newer_than_driver, {Severity::warning, "Load an older CUDA module"}}};
    const Host& host = target.hosts().front();
    Findings findings;
    for (const Notice& notice : host.notices) {
        const auto fault = faults.find(notice.code);
        if (fault == faults.end()) continue;
        // A card that was passed to a guest is left out on purpose.
        const bool is_meant = notice.code == codes::undriven_gpu && notice.severity == Severity::note;
        findings.push_back({notice.code,
                            is_meant ? Severity::note : fault->second.first,
                            notice.message,
                            {is_meant ? "" : fault->second.second, {}}});
    }
    for (const Verdict& fault : setting_faults(host, target.facts().hardware)) {
        findings.push_back({fault.code, fault.fit == Fit::incompatible ? Severity::error : Severity::warning,
                            fault.reason, fault.remedy});
    }
    for (const auto& [vendor, problem] : host.driver_problems) {
        if (!host.notices.contains(codes::no_driver))
            findings.push_back({codes::no_driver, Severity::error, problem, {faults.at(codes::no_driver).second, {}}});
    }
    examine_dropped_gpus(target, findings);
    examine_hidden_gpus(host, variables, findings);
    return findings;
}

void examine_compiler(Examination& exam, const Root& root) {
    for (const ImportedFramework& framework : exam.frameworks) compare_with_compiler(exam, framework, root);
}

void run_kernel(Examination& exam, int seconds) {
    for (const ImportedFramework& framework : exam.frameworks) run_with(exam, framework, seconds);
    if (exam.frameworks.empty() && !gpu_packages(exam).empty())
        exam.report(codes::not_run, Severity::warning, "no kernel was run: there is no framework to run one with",
                    {run_your_own, {}});
}

}  // namespace wg
