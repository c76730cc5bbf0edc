#include "answer/old_facts.hpp"
#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "config/hook_variables.hpp"
#include "hook/adapters.hpp"
#include "hook/backstop.hpp"
#include "hook/hook_plan.hpp"
#include "hook/observation.hpp"
#include "hosts/processor.hpp"
#include "installers/pip/config.hpp"
#include "os/files.hpp"
#include "os/process.hpp"

namespace wg {
namespace {

/// Whether something that the user may type is guarded in this shell, and by what or why not.
struct GuardCoverage {
    std::string command;
    /// `wrapper`, `backstop`, or empty.
    std::string guard;
    std::string remark;
};

/// What may install a build that cannot run, and in silence. The manual's table has the same.
constexpr std::array<std::pair<const char*, const char*>, 5> out_of_reach = {{
    {"Poetry and PDM", "run `wheelguard check` in the project, and `wheelguard init` to steer it"},
    {"conda's own packages", "run `wheelguard check environment.yml`"},
    {"pixi", "run `wheelguard doctor` on its environment"},
    {"an image build", "run `wheelguard check` on its Dockerfile or definition"},
    {"uv by its path", "that goes for `python -m uv` and `uv tool upgrade` too"},
}};

/// The version of the active Python's pip, if that is too old to hand its command over.
std::string old_pip(const TargetFinder& finder) try {
    const SitePackages site = read_environment(finder.python_path(), finder.setup.variables);
    const Distribution* pip = site.find("pip");
    return pip != nullptr && pip->version < Version::parse("22.3") ? pip->version.text() : "";
} catch (const Error&) {
    return {};
}

class HookStatus {
public:
    HookStatus(Invocation& invocation, const Variables& shell)
        : settings_(invocation.settings()), shell_(shell), folder_(backstop_in_use(shell)) {
        find_target(invocation);
        plan_ = plan_hook(invocation.finder());
        if (!plan_.warning.empty()) warnings_.push_back(plan_.warning);
        old_pip_ = old_pip(invocation.finder());
        for (const char* name : {"pip", "pip3", "uv"}) coverage_.push_back(of_command(name));
        coverage_.push_back(of_backstop("python -m pip"));
        coverage_.push_back(of_command("uvx"));
        coverage_.push_back(of_backstop("uv from a program"));
    }

    [[nodiscard]] std::string text(TextPage page) const {
        page.line({{"Hook  ", Colour::bold}, state()});
        std::vector<Cells> rows;
        rows.reserve(coverage_.size());
        for (const auto& [command, guard, remark] : coverage_)
            rows.push_back(
                {command, guard.empty() ? Cell("not guarded", Colour::yellow) : Cell(guard, Colour::green), remark});
        page.heading("In this shell").table(rows);
        if (!coverage_[2].guard.empty())
            page.line({"  A uv project's own dependencies ",
                       projects() == "warn" ? "only get a warning" : "are guarded", " (hook-projects)."});
        rows.clear();
        for (const auto& [what, advice] : out_of_reach) rows.push_back({what, advice});
        page.heading("Never guarded").table(rows);
        page.heading("For these nodes");
        for (const Host& host : hosts_) page.line({"  ", host.summary()});
        page.line({"  Why: ", why_});
        if (!denials().empty()) page.heading("Denied");
        for (const std::string& denial : denials()) page.line({"  ", denial});
        page.heading("What switches it off");
        for (const std::string& way : ways_off()) page.line({"  ", way});
        if (!warnings_.empty()) page.line();
        for (const std::string& warning : warnings_) page.notice({{}, warning});
        return page.text();
    }

    [[nodiscard]] Value json() const {
        Value commands = Value::array();
        for (const auto& [command, guard, remark] : coverage_)
            commands.push(
                Value::object({{"command", command}, {"guard", Value::text_or_null(guard)}, {"remark", remark}}));
        Strings never;
        for (const auto& entry : out_of_reach) never.emplace_back(entry.first);
        const Strings nodes = texts_of(hosts_, &Host::summary);
        return Value::object({{"schema", 1},
                              {"on", is_on()},
                              {"state", state()},
                              {"mode", mode()},
                              {"projects", projects()},
                              {"commands", std::move(commands)},
                              {"never_guarded", never},
                              {"backstop", Value::text_or_null(folder_)},
                              {"nodes", nodes},
                              {"why", why_},
                              {"denied", denials()},
                              {"switches", ways_off()},
                              {"problems", warnings_}});
    }

private:
    /// As a wrapper would, which unlike the hook may ask Slurm.
    void find_target(Invocation& invocation) {
        try {
            hosts_ = invocation.finder().hosts();
        } catch (const Error&) {
            hosts_ = invocation.finder().hosts(Reach::instant);  // There may be no Python yet.
        }
        why_ = "this machine has them";
        if (hosts_.front().gpus.empty())
            why_ = hosts_.front().toolkit ? "no GPU is in sight, but " + hosts_.front().toolkit_source + " is loaded"
                                          : "no GPU is in sight";
        for (const Key key : std::initializer_list<Key>{"host", "partition", "gpu"}) {
            if (const Setting* setting = settings_.find(key))
                why_ = fmt::format("{} sets {}", setting->place, setting->name);
        }
        for (const Notice& notice : invocation.notices()) {
            if (notice.code == codes::assumed_target) why_ = notice.message;
            if (notice.code == codes::slurm_unreachable) warnings_.push_back(notice.message);
        }
        for (const Notice& notice : aging_notices(invocation.setup(), hosts_)) warnings_.push_back(notice.message);
        if (!other_processor(hosts_).empty()) warnings_.push_back(other_processor(hosts_));
    }

    [[nodiscard]] std::string mode() const { return hook_mode(settings_); }
    [[nodiscard]] std::string projects() const { return settings_.choice("hook-projects", {"warn", "guard"}); }
    [[nodiscard]] bool is_on() const {
        return std::ranges::any_of(coverage_, [](const GuardCoverage& one) { return !one.guard.empty(); });
    }

    [[nodiscard]] std::string state() const {
        if (hook_is_off(shell_)) return "off, by WHEELGUARD_HOOK=" + shell_["WHEELGUARD_HOOK"];
        const Setting* setting = settings_.find("hook-mode");
        const std::string log = log_folder(settings_);
        if (is_on() && mode() == "observe")
            return fmt::format("observing ({}): it changes nothing, and logs to {}", setting->place,
                               log.empty() ? "syslog" : log);
        if (is_on())
            return fmt::format("on, with hook-mode {} ({})", mode(),
                               setting == nullptr ? "the default" : setting->place);
        if (plan_.commands.empty() && !plan_.has_backstop)
            return "idle: there is no GPU, GPU module, profile, partition or denial to guard for";
        return "not active in this shell. Load a module, or run: eval \"$(wheelguard hook sh)\"";
    }

    /// Why the backstop does not reach pip; empty if it does.
    [[nodiscard]] std::string gap_for_pip() const {
        if (!backstop_serves_pip(folder_)) return "its files are gone; `module load` restores them";
        if (shell_["PIP_CONFIG_FILE"] == "/dev/null") return "PIP_CONFIG_FILE is /dev/null";
        for (const Setting& setting : read_pip_options(without_hook(shell_), shell_["VIRTUAL_ENV"], "global", false)) {
            if (setting.name == "python") return setting.place + " names pip's Python";
        }
        return old_pip_.empty() ? "" : fmt::format("pip {} is older than 22.3: upgrade it", old_pip_);
    }

    [[nodiscard]] std::string gap_for_uv() const {
        const std::string first = find_program("uv", shell_);
        if (first.empty()) return "it is not on PATH; the first module command after that guards it";
        if (!backstop_serves_uv(folder_)) return "its files are gone; `module load` restores them";
        return first.starts_with(folder_) ? "" : first + " comes first on PATH; `module load` mends that";
    }

    [[nodiscard]] GuardCoverage of_backstop(const std::string& command) const {
        if (folder_.empty() || hook_is_off(shell_))
            return {command, {}, mode() == "wrapper" ? "hook-mode is wrapper" : ""};
        const std::string gap = command.starts_with("uv") ? gap_for_uv() : gap_for_pip();
        return {command, gap.empty() ? "backstop" : "", gap};
    }

    [[nodiscard]] GuardCoverage of_command(const std::string& name) const {
        if (is_routed_here(name, shell_)) return {name, hook_is_off(shell_) ? "" : "wrapper", {}};
        GuardCoverage coverage = of_backstop(name);
        if (!coverage.remark.empty() || !has(plan_.commands, name)) return coverage;
        if (contains(shell_[routed_variable], "," + name + ",")) {
            coverage.remark = "you have redefined it, or this shell did not inherit it; `module load` defines it";
        } else if (shell_.is_set(routed_variable)) {
            coverage.remark = "you have your own function or alias, or it was not on PATH at the last module command";
        }
        return coverage;
    }

    [[nodiscard]] Strings denials() const {
        Strings all;
        for (const auto& [file, tables] : settings_.tables()) {
            for (const Value& row : tables["deny"].items()) {
                const std::string what =
                    join({row["package"].text(), row["versions"].text(), row["build"].text()}, " ");
                all.push_back(fmt::format("{}: {} ({})", join(to_strings(words(what)), " "), row["reason"].text(),
                                          place_of(row, file)));
            }
        }
        return all;
    }

    static Strings ways_off() {
        return {"All of it: WHEELGUARD_HOOK=off",
                R"(One half: hook-mode = "wrapper" or "constraints", in wheelguard.toml)",
                "For `python -m pip`: its --python option, or PIP_CONFIG_FILE=/dev/null"};
    }

    const Settings& settings_;
    const Variables& shell_;
    std::string folder_;
    HookPlan plan_;
    std::vector<Host> hosts_;
    std::string why_;
    std::string old_pip_;
    std::vector<GuardCoverage> coverage_;
    Strings warnings_;
};

}  // namespace

void show_hook_status(Invocation& invocation, const Variables& shell) {
    const HookStatus status(invocation, shell);
    print(Stream::out,
          invocation.settings().flag("json") ? status.json().to_json() : status.text(page_for(Stream::out, shell)));
}

}  // namespace wg
