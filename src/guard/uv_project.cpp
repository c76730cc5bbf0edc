#include "guard/uv_project.hpp"

#include "answer/resolved_input.hpp"
#include "base/digest.hpp"
#include "base/quoting.hpp"
#include "check/check.hpp"
#include "installers/project_channels.hpp"
#include "installers/read_installer.hpp"
#include "machine/profile.hpp"
#include "os/process.hpp"
#include "packaging/requirements_file.hpp"
#include "probe/installed.hpp"
#include "probe/python_layout.hpp"

namespace wg {
namespace {

/// What a decision rests on, bar the project's other files, and the indexes: while the lock stands, they do not count.
std::string decision_key(const Setup& setup, const UvProjectLine& command, const std::string& path,
                         const std::vector<Host>& hosts, bool may_choose) {
    std::string text =
        fmt::format("{} {} {}\n{}", may_choose, absolute_path(path), file_stamp(own_executable()), read_file(path));
    for (const Host& host : hosts) text += write_profile(host).to_json();
    for (const InstallerLine::Piece& piece : command.line.pieces) {
        if (piece.option != "rest") text += piece.option + "=" + piece.value + "\n";
    }
    for (const Setting& setting : setup.settings.given()) text += setting.name + "=" + setting.value + "\n";
    for (const Setting& file : setup.settings.all({"facts"})) text += file_stamp(file.value);
    for (const auto& [file, tables] : setup.settings.tables()) text += file + file_stamp(file);
    for (const auto& [name, value] : setup.variables.all()) {
        if (name.starts_with("UV_") || name.starts_with("WHEELGUARD_")) text += fmt::format("{}={}\n", name, value);
    }
    return "project:" + sha256(text);
}

std::string stamps_of_files(const Strings& files) {
    std::string stamps;
    for (const std::string& file : files) stamps += file_stamp(file) + ";";
    return sha256(stamps);
}

/// Its lines are the files, their stamps, the words, the announcement and the warnings.
std::optional<UvDecision> recall_decision(std::string_view saved) {
    const Views parts = split(saved, '\n');
    if (parts.size() < 4 || stamps_of_files(to_strings(split(parts[0], '\t'))) != parts[1]) return std::nullopt;
    UvDecision decision{to_strings(words(parts[2])), std::string(parts[3]), {}};
    for (size_t i = 4; i < parts.size(); ++i) decision.outcome.notices.warn({}, std::string(parts[i]));
    return decision;
}

/// One way to go on, and what it comes to.
struct WayOn {
    std::optional<BuildPart> build;
    PartList selected;
    Resolution outcome;
    /// The lower the better; none if it will not do.
    std::optional<int> cost;
};

class UvChooser {
public:
    UvChooser(IndexClient& client, TargetFinder& finder, const UvProjectLine& command, const std::string& path,
              std::vector<Host> hosts)
        : client_(client),
          finder_(finder),
          command_(command),
          manifest_(load_project(path, client_.files, client.setup.variables, Tool::uv, command.line)),
          recorded_(recorded_targets(read_toml_file(path), path, client.setup.facts)),
          builds_(own_build_parts(client, manifest_, recorded_)),
          target_(finder.target(with_project_python(std::move(hosts)))),
          selected_(command.selected(manifest_.offer)) {
        manifest_.omits_dependencies = command.takes_only_groups();
        if (keeps_others()) look_at_environment();
    }

    UvDecision decide(bool may_choose) {
        // A group that chooses a build would install more than the groups that are named.
        std::vector<WayOn> ways = ways_to_go_on(may_choose && !command_.takes_only_groups());
        for (WayOn& way : ways) {
            judge(way);
            if (way.cost == 0) return accept(way);
        }
        const auto best = std::ranges::min_element(ways, {}, [](const WayOn& way) { return way.cost.value_or(100); });
        return best->cost ? accept(*best) : refuse(ways, may_choose);
    }

    /// The files that the decision will do for as long as they stay; none if it is for this once.
    [[nodiscard]] Strings lasting_on() const {
        if (!exists(lock_path(manifest_)) || upgrades() || keeps_others() || command_.line.job == "add") return {};
        Strings files = {absolute_path(lock_path(manifest_))};
        for (const char* name : {"/pyproject.toml", "/uv.toml", "/.python-version"}) {
            for (const std::string& folder : {manifest_.root, manifest_.folder}) add_once(files, folder + name);
        }
        for (const std::string& file : manifest_.installer.files) {
            if (!file.empty()) add_once(files, absolute_path(file));
        }
        for (const auto& [name, folder] : manifest_.workspace) add_once(files, folder + "/pyproject.toml");
        return files;
    }

private:
    std::vector<Host> with_project_python(std::vector<Host> hosts) {
        for (Host& host : hosts) use_project_python(client_.setup, manifest_, host);
        return hosts;
    }

    [[nodiscard]] bool upgrades() const { return command_.line.has_any_option({"upgrade", "upgrade-package"}); }

    /// As under `uv sync --inexact`.
    [[nodiscard]] bool keeps_others() const {
        return command_.line.job == "sync" && command_.line.has_option("no-exact");
    }

    void look_at_environment() try {
        const Variables& variables = client_.setup.variables;
        const std::string folder = command_.environment(manifest_.root, variables);
        if (!is_environment(folder)) return;
        const PythonLayout layout = read_python_layout(python_of_environment(folder), variables);
        // For another Python, uv makes the environment anew.
        if (layout.python.series() != target_.python().series()) return;
        installed_ = picks_.environment_of(read_environment(layout, variables), files_that_matter);
    } catch (const Error&) {
        return;  // The project is then judged alone, and uv says what is wrong with the environment.
    }

    [[nodiscard]] bool is_build(const Part& part) const {
        return std::ranges::count(builds_, part, &BuildPart::part) > 0;
    }

    /// What uv would take unasked comes first.
    [[nodiscard]] std::vector<WayOn> ways_to_go_on(bool may_choose) const {
        const PartList asked = command_.asked();
        const auto is_asked = [&](const BuildPart& build) { return has(asked, build.part); };
        std::vector<WayOn> ways;
        for (const BuildPart& build : builds_) {
            if (command_.bars(build.part) || (!may_choose && !has(selected_, build.part))) continue;
            if (std::ranges::any_of(builds_, is_asked) && !is_asked(build)) continue;
            WayOn way{build, {build.part}, {}, {}};
            for (const Part& part : selected_) {
                if (!is_build(part) || (part != build.part && has(asked, part))) way.selected.push_back(part);
            }
            ways.insert(has(selected_, build.part) ? ways.begin() : ways.end(), std::move(way));
        }
        if (ways.empty()) ways.push_back({{}, selected_, {}, {}});
        return ways;
    }

    [[nodiscard]] JudgeOptions judge_options() {
        const InstallerLine& line = command_.line;
        JudgeOptions options{.installed = &installed_};
        if (line.has_option("frozen") || line.has_option("locked")) options.lock = LockUse::frozen;
        if (upgrades()) options.lock = LockUse::ignored;
        Input added;
        for (const std::string& operand : line.values("")) {
            if (line.job == "add") added.lines.push_back(parse_input_line(operand, client_.files));
        }
        for (const std::string& file : line.values("requirement"))
            read_requirements_file(file, false, client_.setup.variables, client_.files, added);
        options.added = std::move(added.lines);
        return options;
    }

    void judge(WayOn& way) {
        Resolution& outcome = way.outcome;
        for (const Part& part : way.selected) {
            if (!way.build || !manifest_.offer.conflict(way.build->part, part)) continue;
            if (is_build(part))
                throw bad_input(fmt::format("the {} and the {} conflict", way.build->part.title(), part.title()));
            outcome = {.status = Status::refused, .reasons = {"it conflicts with the " + part.title()}};
            return;
        }
        try {
            outcome = judge_project(client_, finder_, manifest_, way.selected, target_, judge_options());
        } catch (const Error& error) {
            // uv may have a login or a route that we lack.
            if (error.fault() != Fault::environment) throw;
            outcome = {.status = Status::refused, .reasons = {error.what()}};
            outcome.concerns_builds = false;
        }
        if (outcome.status != Status::refused || !outcome.concerns_builds) weigh(way);
    }

    /// For one that would run, whether it is what this machine wants.
    void weigh(WayOn& way) const {
        Resolution& outcome = way.outcome;
        std::optional<Stack> stack = Stack::find_in(outcome.backend);
        if (!stack && way.build && outcome.status == Status::refused) stack = way.build->stack;
        const ResolvedPackage* lead = outcome.find(outcome.lead);
        const bool is_sure = outcome.status != Status::refused &&
                             (lead == nullptr || (lead->fit != Fit::jit && lead->fit != Fit::unknown));
        const bool is_asked = way.build && has(command_.asked(), way.build->part);
        const auto wish = Stack::parse(lower(client_.setup.settings.text("accelerator")));
        const bool wants_gpu = wish ? wish->is_gpu() : target_.wants_gpu() && !target_.only_integrated();
        if (stack && wish && !wish->overlaps(*stack)) {
            outcome = {.status = Status::refused,
                       .reasons = {fmt::format("it takes the {} build, and --accelerator asks for {}", stack->label(),
                                               wish->label())}};
        } else if (stack && !stack->is_gpu() && wants_gpu && !is_asked && (way.build || !recorded_.empty())) {
            outcome = {.status = Status::refused,
                       .reasons = {"it takes a CPU build, which would leave the GPU unused"}};
        } else {
            // A build that is installed already only draws a warning, but any other way is better.
            const bool is_broken = std::ranges::count(outcome.packages, Fit::incompatible, &ResolvedPackage::fit) > 0;
            way.cost = (is_sure ? 0 : 1) + (is_broken ? 4 : 0) +
                       (stack && stack->is_gpu() != (wants_gpu || (!wish && target_.only_integrated())) ? 2 : 0);
        }
    }

    UvDecision accept(WayOn& way) const {
        UvDecision decision{{}, {}, std::move(way.outcome)};
        Resolution& outcome = decision.outcome;
        // An install without GPU packages is uv's alone.
        outcome.notices.remove(codes::nothing_judged);
        decision.is_certain = outcome.status != Status::refused && !outcome.notices.contains(codes::stale_lock);
        if (way.build) {
            const Part& chosen = way.build->part;
            for (const Part& part : selected_) {
                if (is_build(part) && part != chosen)
                    append(decision.words, Strings{"--no-" + part.kind_name(), part.name});
            }
            if (!has(selected_, chosen)) append(decision.words, Strings{"--" + chosen.kind_name(), chosen.name});
            decision.announcement = "the " + chosen.title();
            if (!has(command_.asked(), chosen)) outcome.notices.remove(codes::cpu_requested);
        }
        if (const ResolvedPackage* lead = outcome.find(outcome.lead))
            decision.announcement += (way.build ? ", with " : "") + lead->title();
        if (outcome.status == Status::refused) {
            // uv may know better, and if not it says why itself.
            outcome.notices.warn(codes::not_judged,
                                 "not all of the project could be judged: " + join(outcome.reasons, "; "));
            outcome = {.notices = outcome.notices};
        }
        outcome.notices = gather_notices(client_.setup, target_.hosts(), outcome.notices);
        return decision;
    }

    [[nodiscard]] Fix init_command() const {
        Strings words = {"wheelguard", "init"};
        if (!recorded_.empty()) words.emplace_back("--add");
        for (const InstallerLine::Piece& piece : command_.line.own_pieces) {
            if (piece.option != "on-mismatch") append(words, piece.words);
        }
        for (const Setting& setting : client_.setup.settings.given()) {
            const bool is_typed = setting.is("platform") || (setting.is("python") && command_.line.has_typed("python"));
            if (is_typed && !has(words, "--" + setting.name))
                append(words, Strings{"--" + setting.name, setting.value});
        }
        std::string text = shell_join(words) + " --write";
        if (command_.line.job == "add") {
            text =
                fmt::format("{}uv {} && {}", client_.setup.variables["UV_NO_SYNC"].empty() ? "" : "env -u UV_NO_SYNC ",
                            shell_join(command_.add_words(UvProjectLine::Adding::without_lock)), text);
        }
        if (command_.line.has_option("project") || command_.line.has_option("directory"))
            text = "cd " + shell_quote(manifest_.folder) + " && " + text;
        return {"To give the project a build that runs here: " + text, {}};
    }

    UvDecision refuse(std::vector<WayOn>& ways, bool may_choose) const {
        Resolution refusal{.status = Status::refused};
        for (WayOn& way : ways) {
            const std::string subject = way.build ? way.build->part.title() + ": " : "";
            // The framework's companions and libraries would say the same again.
            Strings& reasons = way.outcome.reasons;
            const auto& rejected = way.outcome.rejected;
            const auto is_frameworks = [&](const RejectedBuild& build) {
                return target_.facts().packages.is_framework(build.name);
            };
            const auto framework = std::ranges::find_if(rejected, is_frameworks);
            if (ways.size() > 1 && framework != rejected.end())
                reasons = {title(framework->name, framework->version, framework->build) + " " + framework->reason};
            for (const std::string& reason : way.outcome.reasons)
                refusal.reasons.push_back(reason.starts_with(' ') ? reason : subject + reason);
        }
        if (ways.size() < builds_.size() && builds_.size() > 1)
            refusal.suggestions.push_back(
                {may_choose
                     ? "Name no group or extra that chooses a build, and one that runs here is looked for."
                     : fmt::format("To have a build that runs here looked for: wheelguard uv {}", command_.line.job),
                 {}});
        if (!installed_.picks.empty())
            refusal.suggestions.push_back({"Without --inexact, the packages that the project lacks are removed.", {}});
        refusal.suggestions.push_back(init_command());
        refusal.notices = gather_notices(client_.setup, target_.hosts(), {});
        return {{}, {}, std::move(refusal)};
    }

    IndexClient& client_;
    TargetFinder& finder_;
    const UvProjectLine& command_;
    Manifest manifest_;
    std::vector<RecordedTarget> recorded_;
    std::vector<BuildPart> builds_;
    Target target_;
    PartList selected_;
    InstalledPicks picks_{target_};
    /// Empty unless other packages stay.
    Environment installed_;
};

}  // namespace

UvDecision decide_for_uv(IndexClient& client, TargetFinder& finder, const UvProjectLine& command,
                         const std::string& path, bool may_choose) {
    const std::vector<Host> hosts = finder.hosts();
    const std::string key = decision_key(client.setup, command, path, hosts, may_choose);
    const auto saved = client.setup.settings.flag("refresh") ? std::nullopt : client.setup.cache.get(key);
    if (auto recalled = saved ? recall_decision(*saved) : std::nullopt) return std::move(*recalled);
    UvChooser chooser(client, finder, command, path, hosts);
    const Strings files = chooser.lasting_on();
    const std::string stamps = stamps_of_files(files);
    UvDecision decision = chooser.decide(may_choose);
    if (decision.outcome.status == Status::refused || files.empty() || !decision.is_certain) return decision;
    // Notes are said once, and warnings each time.
    Strings parts = {join(files, "\t"), stamps, join(decision.words, " "), decision.announcement};
    for (const Notice& notice : decision.outcome.notices) {
        if (notice.severity != Severity::note || notice.code == codes::cpu_requested)
            parts.push_back(printable(notice.message));
    }
    client.setup.cache.put(key, join(parts, "\n"));
    return decision;
}

}  // namespace wg
