// `uvx`, `uv tool install`, and `uv run` with a script or `--with`.
#include "check/check.hpp"
#include "cli/console.hpp"
#include "cli/wrapper_call.hpp"
#include "guard/own_choice.hpp"
#include "installers/installer_settings.hpp"
#include "installers/uv/config.hpp"
#include "installers/uv/own_environment.hpp"
#include "os/process.hpp"

namespace wg {
namespace {

class OwnEnvironment {
public:
    OwnEnvironment(WrapperCall& call, InstallerLine& line, const Variables& variables)
        : call_(call), line_(line), variables_(variables), path_(script_with_dependencies(line)) {}

    bool guard() {
        if (!path_.empty()) {
            Invocation::run(line_.arguments, variables_, [&](Invocation& invocation) {
                script_ = load_project(path_, invocation.client().files, invocation.variables(), Tool::uv, line_);
                return 0;
            });
        }
        const Strings words = as_pip_install(line_, script());
        if (words.empty()) return true;
        like_ = parse_installer_line(Installer::uv, words);
        if (like_.reads_pipe()) return true;
        like_.is_for_project = true;
        add_uv_settings(like_, variables_, script_ ? script_->folder : settings_folder());
        readdress_typed_indexes(like_, variables_);
        const Finished found =
            run_captured(call_.installer.with(python_query(line_, path_)), variables_, std::chrono::seconds(30));
        if (found.ok()) python_ = trim(found.out);
        const std::string python = python_.empty() ? line_.value("python") : python_;
        if (!python_.empty() || Python::parse(python)) like_.arguments.emplace_back("python", python);
        const auto work = [&](Invocation& invocation) {
            invocation.finder().spare_python();
            const bool goes_on = has_own_choice() ? judge_script(invocation) : steer(invocation);
            return goes_on ? 0 : 1;
        };
        return Invocation::run(like_.arguments, variables_, work) == 0;
    }

private:
    [[nodiscard]] const Manifest* script() const { return script_ ? &*script_ : nullptr; }
    /// No project's settings count for a tool.
    [[nodiscard]] std::string settings_folder() const { return line_.job == "run" ? "." : "/"; }

    /// A script with its own sources or a lock is a project in one file.
    [[nodiscard]] bool has_own_choice() const {
        return script_ && (!script_->uv_table.settings.members().empty() || exists(path_ + ".lock"));
    }

    bool judge_script(Invocation& invocation) const {
        const Target target = invocation.finder().target();
        return tell_verdict(call_, invocation,
                            judge_project(invocation.client(), invocation.finder(), *script_, {}, target));
    }

    bool steer(Invocation& invocation) {
        const Variables& variables = invocation.variables();
        const bool has_base = line_.job == "run" && !python_.empty() && !line_.has_option("isolated");
        if (has_base) invocation.finder().follow_environment(python_);
        invocation.client().use_installer_settings(implied_settings(like_, variables));
        const Target target = invocation.finder().target();
        const OwnChoice choice =
            choose_for_own_environment(invocation.client(), invocation.finder(), like_, target,
                                       has_base ? read_environment(python_, variables) : SitePackages());
        if (call_.observer)
            call_.observer(Observation::of(target.hosts(), choice.plain, choice.outcome.value_or(choice.plain)));
        for (const ResolvedPackage& package : choice.plain.packages) {
            if (package.requested && package.dependencies == Certainty::unreadable)
                print_warning(fmt::format("only building {} tells what it needs, so that is not checked", package.name),
                              variables);
        }
        if (!choice.outcome) return true;
        if (!print_outcome(*choice.outcome, variables)) return false;
        announce(*choice.outcome, variables);
        const std::string wanted = script_ && python_.empty() ? script_->requires_python : python_;
        hold_to(line_, choice.pins, choice.pages, choice.outcome->rewrites, script(), wanted);
        return true;
    }

    WrapperCall& call_;
    InstallerLine& line_;
    const Variables& variables_;
    std::string path_;
    std::optional<Manifest> script_;
    /// The `uv pip install` that asks for the same.
    InstallerLine like_;
    /// The Python that uv would use; empty if it has yet to fetch one.
    std::string python_;
};

}  // namespace

bool guard_own_environment(WrapperCall& call, InstallerLine& line, const Variables& variables) try {
    return (!line.runs_program() && line.job != "tool install") || OwnEnvironment(call, line, variables).guard();
} catch (const Error& error) {
    if (error.fault() == Fault::bad_input && !line.own_pieces.empty()) throw;
    // uv may have all that it needs in its cache.
    if (call.observer) call.observer({});
    print_warning(fmt::format("{}. uv runs unguarded", error.what()), variables);
    return true;
}

}  // namespace wg
