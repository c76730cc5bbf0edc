#include "base/encoding.hpp"
#include "check/annotations.hpp"
#include "check/check_report.hpp"
#include "check/pin_fix.hpp"
#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "cli/file_changes.hpp"

namespace wg {
namespace {

std::string text_of_check(const std::vector<CheckResult>& results, const Variables& variables) {
    TextPage page = page_for(Stream::out, variables);
    write_results(page, results);
    const auto has_pins_to_move = [](const CheckResult& result) {
        return !result.files.empty() && result.resolution.repin && !result.resolution.repin->moves.empty() &&
               !result.passes();
    };
    const auto has_more_to_say = [](const CheckResult& result) {
        return result.is_listed && (result.grade() == Grade::fail || result.grade() == Grade::unsure);
    };
    if (std::ranges::any_of(results, has_more_to_say)) {
        page.line({"For all the reasons, and for what would run, name a file."});
    } else if (std::ranges::any_of(results, has_pins_to_move)) {
        page.line({"      To see the change to your files, add --fix."});
    }
    return page.text();
}

bool all_pass(const std::vector<CheckResult>& results) {
    return std::ranges::all_of(results, &CheckResult::passes);
}

/// Adds to the drafts what `init` would, where the project of this folder does not take the new builds by itself.
void steer_project(Invocation& invocation, PinFix& fix) try {
    if (real_path(find_project()) != real_path(fix.projects.front()))
        throw bad_input("it is not this folder's project");
    const ProjectSetup setup = plan_setup(invocation.client(), invocation.finder());
    for (const FileChange& change : setup.changes) {
        if (!holds_secret(change.old_text, false)) require_no_secret(change.new_text, false);
    }
    for (const FileChange& change : setup.changes) {
        if (invocation.client().files.drafts.insert_or_assign(real_path(change.path), change.new_text).second)
            fix.files.push_back(change.path);
    }
} catch (const Error& error) {
    fix.by_hand.push_back(fmt::format("Then run `wheelguard init --write` beside {}. That could not be done here: {}.",
                                      fix.projects.front(), error.what()));
}

std::vector<FileChange> changes_of(Invocation& invocation, const PinFix& fix) {
    std::vector<FileChange> changes;
    for (const std::string& path : fix.files)
        changes.push_back(
            {path, try_read_file(path).value_or(""), invocation.client().files.drafts.at(real_path(path))});
    return changes;
}

std::string diff_of(const std::vector<FileChange>& changes) {
    const auto text_of = [](const std::string& bytes) {
        std::string text;
        edit_encoded(bytes, [&](const std::string& plain) { return text = plain; });
        return text;
    };
    std::string diff;
    for (const FileChange& change : changes)
        diff += unified_diff(text_of(change.old_text), text_of(change.new_text), change.path);
    return mask_logins(diff);
}

void write_outcome(TextPage& page, const PinFix& fix, std::vector<CheckResult> after, bool is_written) {
    for (const std::string& reason : fix.reasons) page.line({reason});
    if (!fix.files.empty()) page.line({is_written ? "Wrote " + in_words(fix.files) + ". Now:" : "With this change:"});
    for (CheckResult& result : after) {
        if (!fix.by_hand.empty()) result.resolution.suggestions.clear();
    }
    write_results(page, after);
    if (!fix.python.empty()) page.line({{fmt::format("This takes Python {}.", fix.python), Colour::bold}});
    for (const std::string& step : fix.by_hand) page.line({{step, Colour::bold}});
    if (!fix.files.empty() && !is_written) page.line({"To make it, add --write."});
    if (fix.files.empty() && all_pass(after) && fix.python.empty()) page.line({"Nothing needs to change."});
}

int run_check_fix(Invocation& invocation, const Strings& operands, bool wants_json) {
    const Settings& settings = invocation.settings();
    PinFix fix = fix_pins(invocation.client(), invocation.finder(), operands);
    const auto check_drafts = [&] {
        const bool is_same = fix.files.empty() && fix.python.empty();
        return is_same ? fix.before : check(invocation.client(), invocation.finder(), operands, {.python = fix.python});
    };
    std::vector<CheckResult> after = check_drafts();
    if (!all_pass(after) && !fix.projects.empty() && fix.by_hand.empty()) {
        steer_project(invocation, fix);
        after = check_drafts();
    }
    const std::vector<FileChange> changes = changes_of(invocation, fix);
    const bool writes = settings.flag("write") && !changes.empty();
    if (writes) write_changes(changes);
    if (wants_json) {
        Value document = check_json(after).set("diff", diff_of(changes)).set("written", writes);
        print(Stream::out,
              document.set("python", Value::text_or_null(fix.python)).set("by_hand", fix.by_hand).to_json());
    } else {
        if (!changes.empty()) print_diff(diff_of(changes), invocation.variables());
        TextPage page = page_for(Stream::out, invocation.variables());
        write_outcome(page, fix, after, writes);
        print(Stream::out, page.text());
    }
    print_notices(notices_of(after, settings.flag("all")), invocation.variables());
    return check_status(writes && fix.python.empty() ? after : fix.before, settings);
}

}  // namespace

int run_check(Invocation& invocation, const Strings& operands) {
    const Settings& settings = invocation.settings();
    const std::string format = settings.given_format({"text", "json", "github", "sarif"});
    if (settings.flag("fix") && is_one_of(format, {"github", "sarif"})) throw bad_input("--fix writes text or JSON");
    if (settings.flag("fix")) return run_check_fix(invocation, operands, format == "json");
    if (settings.flag("write")) throw bad_input("--write goes with --fix");
    const std::vector<CheckResult> results = check(invocation.client(), invocation.finder(), operands);
    if (format == "text") print(Stream::out, text_of_check(results, invocation.variables()));
    if (format == "json") print(Stream::out, check_json(results).to_json());
    if (format == "sarif") print(Stream::out, sarif_log(results).to_json());
    if (format == "github") print(Stream::out, github_commands(results));
    const Notices notices = notices_of(results, settings.flag("all"));
    print_notices(notices, invocation.variables());
    return check_status(results, settings);
}

}  // namespace wg
