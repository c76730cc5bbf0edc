#include "check/check.hpp"

#include "check/install_files.hpp"
#include "check/subjects.hpp"
#include "explain/repin.hpp"
#include "installers/predict.hpp"
#include "installers/project_input.hpp"
#include "packaging/filename.hpp"
#include "packaging/name.hpp"
#include "packaging/tags.hpp"
#include "recipes/file_map.hpp"
#include "recipes/recipe.hpp"
#include "report/install_plan.hpp"
#include "source/settle_builds.hpp"

namespace wg {
namespace {

Fix install_instead(Resolution better, const IndexOptions& options) {
    std::erase_if(better.packages, [](const ResolvedPackage& package) {
        return package.source == SourceKind::installed && !package.requested;
    });
    const Strings command = pip_command(better, options, false);
    const auto first_option =
        std::ranges::find_if(command, [](const std::string& word) { return word.starts_with('-'); });
    const Install install{{command.begin() + 2, first_option}, {first_option, command.end()}, false};
    return {"This would run: " + shell_join(command), {install}};
}

bool has_file(const Request& request) {
    return std::ranges::any_of(request.lines,
                               [](const InputLine& line) { return !line.place.empty() && !line.is_preset; });
}

Resolution check_inquiry(IndexClient& client, TargetFinder& finder, Inquiry& inquiry, const Target& target,
                         const CheckTerms& terms) {
    Resolution audit = judge_request(client, finder, inquiry, target);
    const Request as_asked = inquiry.request;
    inquiry.request.on_mismatch = OnMismatch::rewrite;
    if (audit.status == Status::refused && terms.wants_advice) {
        suggest_fix(inquiry, target, terms.wants_repin, audit);
    } else if (terms.wants_repin && audit.notices.contains(codes::predates_python)) {
        audit.repin = find_repin(inquiry.request, target, *inquiry.seen);
    }
    judge_picked_builds(client, target, inquiry.catalog, as_asked, audit);
    return audit;
}

Resolution check_requirements(IndexClient& client, TargetFinder& finder, const Strings& requirements,
                              const Strings& files, const Target& target, const CheckTerms& terms = {}) {
    Inquiry inquiry(client, read_input(client, finder, requirements, files), target.hosts());
    const auto is_wheel = [](const InputLine& line) {
        return line.is_constraint || line.requirement.url.ends_with(".whl");
    };
    inquiry.request.no_deps |= files.empty() && std::ranges::all_of(inquiry.request.lines, is_wheel);
    return check_inquiry(client, finder, inquiry, target, terms);
}

/// Of each package, the wheel that pip would take. A package whose wheels are all for other machines is left out.
Resolution check_wheel_folder(IndexClient& client, TargetFinder& finder, const std::string& folder,
                              const Target& target) {
    const SupportedTags tags(target.platform(), target.python());
    Strings packages;
    Strings others;
    for (const std::string& name : wheels_in(folder)) {
        const auto wheel = Filename::parse_wheel(name);
        if (wheel && Version::try_parse(wheel->version) && tags.rank(wheel->tags)) {
            add_once(packages, normalize_name(wheel->project));
        } else {
            others.push_back(name);
        }
    }
    std::erase_if(others, [&](const std::string& name) { return has(packages, normalize_name(before(name, "-"))); });
    const auto matters = [&](const std::string& name) {
        return target.facts().packages.rule(normalize_name(before(name, "-"))).has_builds();
    };
    if (packages.empty() || std::ranges::any_of(others, matters))
        return {.status = Status::refused, .reasons = {"the target can install none of " + in_words(others)}};
    Input input{.options = {.find_links = {{as_url(folder)}}, .no_index = true}};
    for (const std::string& name : packages) input.lines.push_back({.requirement = {.name = name}, .text = name});
    Inquiry inquiry(client, std::move(input), target.hosts());
    inquiry.request.no_deps = true;
    predict(client, read_installer(finder, target), inquiry, VendorBuilds::all);
    // Named by their paths, the wheels are judged as files that the user asked for.
    const Strings wheels = predicted_files(inquiry, target);
    Resolution audit = wheels.empty() ? check_inquiry(client, finder, inquiry, target, {})
                                      : check_requirements(client, finder, wheels, {}, target);
    if (!others.empty())
        audit.notices.warn(codes::not_judged, "these are for other machines, and were not judged: " + in_words(others));
    return audit;
}

/// A project or a lock: an input that has extras and groups.
struct Installable {
    std::string path;
    Offer offer;
    std::function<Resolution(const PartList&, const Target&)> judge;
    /// For builds that do not run.
    std::string advice;
    /// Not set for a lock.
    std::function<std::optional<Repin>(const PartList&, const Target&)> repin;
};

/// Puts advice on the pins first, unless they could stay and only their builds have to change.
void advise_on_pins(const Installable& input, const PartList& selected, const Target& target, Resolution& audit) {
    if (!input.repin || (audit.status != Status::refused && !audit.notices.contains(codes::predates_python))) return;
    audit.repin = input.repin(selected, target);
    if (!audit.repin || audit.status != Status::refused) return;
    const auto is_other_release = [](const PinMove& move) {
        const auto version = Version::try_parse(after_last(before(move.to, "+"), '='));
        return !move.is_added() && (!version || !move.line.requirement.specifiers.contains(*version));
    };
    const Repin& repin = *audit.repin;
    if (std::ranges::any_of(repin.moves, is_other_release) || !repin.python.empty() || !repin.obstacles.empty())
        audit.suggestions = {as_advice(repin)};
}

Installable installable_project(IndexClient& client, TargetFinder& finder, Manifest manifest, LockUse use) {
    add_rival_parts(client, manifest);
    const auto lock = std::make_shared<std::optional<LockFile>>();
    const auto judge = [&client, &finder, manifest, use, lock](const PartList& selected, const Target& target) {
        return judge_project(client, finder, manifest, selected, target, {.lock = use, .shared_lock = lock.get()});
    };
    return {manifest.path, manifest.offer, judge,
            manifest.is_script ? "For builds that run, use: wheelguard resolve -r " + shell_quote(manifest.path)
                               : "For the tables that make the project take builds that run, use: wheelguard init",
            [&client, &finder, manifest](const PartList& selected, const Target& target) {
                return repin_project(client, finder, manifest, selected, target);
            }};
}

/// The project beside a lock knows which groups are the default, and which builds were asked for.
Installable installable_lock(IndexClient& client, TargetFinder& finder, const std::string& path,
                             const Environment* installed) {
    const LockFile lock = load_lock(path);
    const std::string project = path.substr(0, path.rfind('/') + 1) + "pyproject.toml";
    const std::string_view name = after_last(path, '/');
    const bool is_tools = is_one_of(name, {"uv.lock", "poetry.lock", "pdm.lock"});
    Installable input{path, lock.offer(),
                      [&client, &finder, lock, installed](const PartList& selected, const Target& target) {
                          return judge_lock(client, finder, lock, selected, target, installed);
                      },
                      is_tools ? "For the tables that make the project lock builds that run, use: wheelguard init"
                               : "Lock again for this target. For builds that run, use: wheelguard resolve"};
    if (!is_tools || !exists(project)) return input;
    const Manifest manifest = load_project(project, client.files, client.setup.variables);
    if (lock_name(manifest.tool) != name || !manifest.members.empty()) return input;
    const Installable whole = installable_project(client, finder, manifest, LockUse::frozen);
    input.judge = whole.judge;
    if (manifest.tool == Tool::pdm) return input;
    append(input.offer.conflicts, whole.offer.conflicts);
    for (const Part& part : whole.offer.parts) add_once(input.offer.parts, part);
    input.offer.defaults = whole.offer.defaults;
    return input;
}

/// Names the install that would serve, or else the command that makes one. Returns whether there is such an install.
bool advise(const Installable& input, const Target& target, bool wants_gpu, Resolution& audit) {
    if (audit.status != Status::refused || audit.rejected.empty() || !audit.suggestions.empty()) return false;
    audit.suggestions = {{input.advice, {}}};
    if (input.offer.conflicts.empty()) return false;
    try {
        const CheckResult best = judge_installs(
            input.offer, wants_gpu, [&](const PartList& selected) { return input.judge(selected, target); });
        const std::string flags = part_flags(best.chosen);
        if (best.passes())
            audit.suggestions = {{flags.empty() ? "The default install runs here." : "It runs here with " + flags, {}}};
        return best.passes();
    } catch (const Error&) {
        return false;  // The finding stands without it.
    }
}

bool wants_gpu_build(const Setup& setup, const Target& target) {
    return target.has_discrete_card() && lower(setup.settings.text("accelerator")) != "cpu";
}

Resolution check_install(const Setup& setup, const Installable& input, const Target& target) {
    const PartList asked = parts_asked_for(setup.settings);
    const PartList selected = at_place(input.path, [&] { return input.offer.select(asked); });
    Resolution audit = input.judge(selected, target);
    if (!advise(input, target, wants_gpu_build(setup, target), audit)) advise_on_pins(input, selected, target, audit);
    Strings others;
    for (const Part& part : input.offer.parts) {
        const auto is_told = [&](const Part& other) {
            return other.name == part.name || input.offer.conflict(part, other);
        };
        if (std::ranges::none_of(selected, is_told)) others.push_back("the " + part.title());
    }
    if (!others.empty() && !audit.notices.contains(codes::extra_unchecked)) {
        audit.notices.note(codes::extra_unchecked, fmt::format("{}: not judged: {}. Name one with --extra or --group",
                                                               input.path, in_words(others)));
    }
    return audit;
}

CheckResult check_all_installs(const Setup& setup, const Installable& input, const Target& target) {
    CheckResult result = judge_installs(input.offer, wants_gpu_build(setup, target),
                                        [&](const PartList& selected) { return input.judge(selected, target); });
    result.subject = input.path;
    Resolution& audit = result.resolution;
    if (!result.passes() && !audit.rejected.empty() && audit.suggestions.empty())
        audit.suggestions = {{input.advice, {}}};
    advise_on_pins(input, input.offer.select(result.chosen), target, audit);
    for (const JudgedInstall& other : result.installs) {
        const auto is_alternative = [&](const PartList& set) { return has(set, other.asked.back()); };
        if (other.resolution.status != Status::refused || !result.passes()) continue;
        if (!other.asked.empty() && std::ranges::any_of(input.offer.conflicts, is_alternative)) continue;
        const Host& host = target.hosts().front();
        const std::string where = host.name.empty() ? "" : " on " + host.name;
        audit.notices.warn(codes::install_fails, other.asked.empty()
                                                     ? fmt::format("the default install fails{}. Use the {}", where,
                                                                   result.chosen.front().title())
                                                     : fmt::format("the {} fails{}: {}", other.asked.back().title(),
                                                                   where, join(other.resolution.reasons, "; ")));
    }
    return result;
}

CheckResult check_tables(IndexClient& client, TargetFinder& finder, const std::string& path,
                         const std::vector<Host>& hosts) {
    const Manifest manifest = load_project(path, client.files, client.setup.variables);
    Resolution audit = check_install(client.setup, installable_project(client, finder, manifest, LockUse::ignored),
                                     finder.target(hosts));
    if (manifest.tool != Tool::none && exists(lock_path(manifest)))
        audit.notices.note(codes::not_judged, fmt::format("the tables were judged, not {0}. To judge that, name {0}",
                                                          lock_path(manifest)));
    return {.subject = path,
            .hosts = hosts,
            .resolution = audit,
            .is_steered = manifest.tool != Tool::none && !manifest.is_script};
}

CheckResult check_file(IndexClient& client, TargetFinder& finder, const std::string& file,
                       const std::vector<Host>& hosts, const CheckTerms& terms) {
    if (!is_directory(file) && recipe::format_of(file) != recipe::Format::none) {
        if (lower(file).ends_with(".yml")) refuse_foreign_format(file);
        const std::string root =
            recipe::is_within(absolute_path(file), absolute_path(".")) ? "." : absolute_path(file + "/..");
        return check_recipe(client, finder, file,
                            recipe::read_recipe(file, root, hosts.front().platform.machine, client.setup, client.files),
                            hosts, terms);
    }
    const InputKind kind = input_kind(file);
    if (is_directory(file)) return {file, hosts, check_wheel_folder(client, finder, file, finder.target(hosts))};
    if (is_lock_file(file)) return {file, hosts, check_lock(client, finder, file, finder.target(hosts))};
    if (kind == InputKind::project) return check_tables(client, finder, file, hosts);
    return {file, hosts, check_requirements(client, finder, {}, {file}, finder.target(hosts), terms)};
}

CheckResult check_project(IndexClient& client, TargetFinder& finder, const std::string& path, std::vector<Host> hosts,
                          const CheckTerms& terms) {
    const Manifest manifest = load_project(path, client.files, client.setup.variables);
    const Installable input = installable_project(client, finder, manifest, LockUse::when_fresh);
    const PartList asked = parts_asked_for(client.setup.settings);
    for (Host& host : hosts) {
        if (terms.python.empty()) use_project_python(client.setup, manifest, host);
    }
    const Target target = finder.target(hosts);
    CheckResult result = asked.empty() ? check_all_installs(client.setup, input, target)
                                       : CheckResult{path, {}, check_install(client.setup, input, target), {}, asked};
    result.hosts = std::move(hosts);
    result.is_steered = manifest.tool != Tool::none;
    if (manifest.tool != Tool::none && exists(lock_path(manifest))) result.subject += " with " + lock_path(manifest);
    return result;
}

CheckResult check_install_file(IndexClient& client, TargetFinder& finder, const InstallFile& file,
                               const std::vector<Host>& hosts, const CheckTerms& terms) {
    if (file.trouble) throw Error(*file.trouble);
    if (file.recipe) return check_recipe(client, finder, file.path, *file.recipe, hosts, terms);
    return after_last(file.path, '/') == "pyproject.toml" ? check_project(client, finder, file.path, hosts, terms)
                                                          : check_file(client, finder, file.path, hosts, terms);
}

/// One file that cannot be read, or is for other machines, says nothing against the rest.
std::vector<CheckResult> check_folder(IndexClient& client, TargetFinder& finder, const std::string& folder,
                                      const std::vector<Host>& hosts, CheckTerms terms) {
    const std::vector<InstallFile> files = find_install_files(client, folder, hosts.front().platform.machine);
    if (files.empty()) throw bad_input("it has no file that says what to install").at(folder);
    terms.wants_advice = terms.wants_repin || files.size() == 1;
    terms.is_in_folder = true;
    const auto is_for_others = [&](const InstallFile& file) {
        return is_named_for_others(file.path.substr(folder == "." ? 0 : folder.size()), hosts.front());
    };
    const bool has_own = !std::ranges::all_of(files, is_for_others);
    std::vector<CheckResult> results;
    for (const InstallFile& file : files) {
        CheckResult& result = results.emplace_back(CheckResult{file.path, hosts});
        try {
            result.is_skipped = has_own && is_for_others(file);
            if (!result.is_skipped) result = check_install_file(client, finder, file, hosts, terms);
        } catch (const Error& error) {
            const bool is_known_kind = file.trouble && !contains(error.what(), file.path);
            const bool is_bad_project = file.path.ends_with("pyproject.toml") && error.fault() == Fault::bad_input;
            if ((files.size() == 1 && !is_known_kind) || is_bad_project) throw;
            result.trouble = error;
        }
        result.files = {file.path};
        result.machines = hosts;
        result.is_listed = files.size() > 1 || result.trouble;
    }
    const auto serves = [](const CheckResult& result) { return result.passes() && !result.resolution.lead.empty(); };
    for (CheckResult& result : results)
        result.is_skipped |= recipe::is_for_other_machines(result.resolution) && std::ranges::any_of(results, serves);
    const auto says_nothing = [](const CheckResult& result) {
        return result.grade() == Grade::ok && result.resolution.lead.empty() && !result.commands.empty();
    };
    if (!std::ranges::all_of(results, says_nothing)) std::erase_if(results, says_nothing);
    return results;
}

}  // namespace

void suggest_fix(Inquiry& inquiry, const Target& target, bool wants_repin, Resolution& audit) {
    const Request& request = inquiry.request;
    try {
        Resolution better = resolve(request, target, *inquiry.seen);
        if (better.status != Status::refused) {
            if (wants_repin || has_file(request)) better.repin = find_repin(request, target, *inquiry.seen);
            better.suggestions = {better.repin ? as_advice(*better.repin)
                                               : install_instead(better, inquiry.input.options)};
        }
        audit.suggestions = std::move(better.suggestions);
        audit.repin = std::move(better.repin);
    } catch (const Error&) {
        audit.suggestions.clear();  // The finding stands without it.
    }
    if (audit.suggestions.empty()) audit.suggestions = {{"To see what would run, use: wheelguard resolve", {}}};
}

Notices doubts_in(const Resolution& resolution) {
    Notices doubts;
    for (const Notice& notice : resolution.notices) {
        if (notice.code == codes::unsure) doubts.add(notice);
        const bool hides_pick =
            notice.code.is_one_of({codes::not_judged, codes::table_ignored}) && notice.severity == Severity::warning;
        if (hides_pick) doubts.warn(codes::unsure, notice.message);
    }
    for (const ResolvedPackage& package : resolution.packages) {
        if (package.fit == Fit::unknown && !package.build.empty())
            doubts.warn(codes::unsure, package.title() + " is not known to run");
    }
    return doubts;
}

Grade CheckResult::grade() const {
    if (trouble) return Grade::unread;
    if (is_skipped) return Grade::skipped;
    if (resolution.status == Status::refused) return Grade::fail;
    return doubts_in(resolution).empty() ? Grade::ok : Grade::unsure;
}

std::string part_flags(const PartList& asked) {
    Strings words;
    for (const Part& part : asked) words.push_back("--" + part.title());
    return join(words, " ");
}

CheckResult check_project_installs(IndexClient& client, TargetFinder& finder, const Manifest& manifest,
                                   const Target& target) {
    Installable input = installable_project(client, finder, manifest, LockUse::when_fresh);
    input.repin = {};
    return check_all_installs(client.setup, input, target);
}

bool is_lock_file(const std::string& path) {
    if (!is_lock_name(path) || !exists(path)) return false;
    return !lower(after_last(path, '/')).starts_with("requirements") || contains(read_text_file(path), "[[package");
}

Resolution check_lock(IndexClient& client, TargetFinder& finder, const std::string& path, const Target& target,
                      const Environment* installed) {
    return check_install(client.setup, installable_lock(client, finder, path, installed), target);
}

std::vector<CheckResult> check(IndexClient& client, TargetFinder& finder, const Strings& operands,
                               const CheckTerms& terms) {
    const Subjects subjects = sort_subjects(client, operands);
    // Each named host has its own install. The partitions of a cluster share one.
    std::vector<std::vector<Host>> fleets;
    for (Host& host : finder.hosts()) {
        if (fleets.empty() || (!host.is_optional && !terms.is_one_fleet)) fleets.emplace_back();
        host.python = Python::parse(terms.python).value_or(host.python);
        fleets.back().push_back(std::move(host));
    }
    std::vector<CheckResult> results;
    const auto add = [&](CheckResult result, Strings files) {
        result.resolution.notices = gather_notices(client.setup, result.hosts, result.resolution.notices);
        result.files = std::move(files);
        results.push_back(std::move(result));
    };
    Strings joint = subjects.requirements;
    append(joint, subjects.joint_files);
    for (const std::vector<Host>& hosts : fleets) {
        if (!joint.empty()) {
            add({mask_logins(join(joint, " ")), hosts,
                 check_requirements(client, finder, subjects.requirements, subjects.joint_files, finder.target(hosts),
                                    terms)},
                subjects.joint_files);
        }
        for (const std::string& file : subjects.lone_files) add(check_file(client, finder, file, hosts, terms), {file});
        for (const std::string& path : subjects.projects)
            add(check_project(client, finder, path, hosts, terms), {path});
        for (const std::string& folder : subjects.folders) {
            for (const CheckResult& result : check_folder(client, finder, folder, hosts, terms))
                add(result, result.files);
        }
    }
    return results;
}

}  // namespace wg
