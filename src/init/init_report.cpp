#include "base/quoting.hpp"
#include "init/plan_setup.hpp"
#include "machine/profile.hpp"
#include "report/resolution_report.hpp"

namespace wg {
namespace {

Cells machine_row(const Machine& machine, const Strings& command) {
    const Cell name{machine.host.name, Colour::bold};
    const ResolvedPackage* lead = machine.resolution.find(machine.resolution.lead);
    if (lead == nullptr) return {name, "no GPU package", "", shell_join(command)};
    if (machine.host.platform.os == Os::macos)
        return {name, lead->name + " " + lead->version, "built for macOS", shell_join(command)};
    return {name, lead->title(), fit_cell(lead->fit), shell_join(command)};
}

void write_refused_machines(TextPage& page, const ProjectSetup& setup) {
    for (const Machine& machine : setup.machines) {
        if (!machine.is_refused()) continue;
        write_target(page, {machine.host});
        write_refusal(page, machine.resolution);
        page.line();
    }
    page.line({setup.path, " is unchanged."});
}

struct DiffLine {
    /// A space, `-` or `+`.
    char sign;
    std::string_view text;
};

Views lines_with_ends(std::string_view text) {
    Views all;
    while (!text.empty()) {
        all.push_back(text.substr(0, std::min(text.find('\n'), text.size() - 1) + 1));
        text.remove_prefix(all.back().size());
    }
    return all;
}

/// The fewest lines to drop and to add before the two agree again. A blank line agrees too easily to count.
std::pair<size_t, size_t> lines_until_agreement(const Views& old, size_t from_old, const Views& fresh,
                                                size_t from_fresh) {
    const size_t old_left = old.size() - from_old;
    const size_t fresh_left = fresh.size() - from_fresh;
    for (size_t total = 1; total < old_left + fresh_left; ++total) {
        for (size_t dropped = total < fresh_left ? 0 : total - fresh_left + 1; dropped <= total && dropped < old_left;
             ++dropped) {
            const std::string_view line = old[from_old + dropped];
            if (line == fresh[from_fresh + total - dropped] && !trim(line).empty()) return {dropped, total - dropped};
        }
    }
    return {old_left, fresh_left};
}

std::vector<DiffLine> align_lines(const Views& old, const Views& fresh) {
    std::vector<DiffLine> all;
    for (size_t i = 0, j = 0; i < old.size() || j < fresh.size();) {
        if (i < old.size() && j < fresh.size() && old[i] == fresh[j]) {
            all.push_back({' ', old[i++]});
            ++j;
            continue;
        }
        auto [dropped, added] = lines_until_agreement(old, i, fresh, j);
        for (; dropped > 0 && added > 0 && old[i + dropped - 1] == fresh[j + added - 1]; --added) --dropped;
        for (; dropped > 0; --dropped) all.push_back({'-', old[i++]});
        for (; added > 0; --added) all.push_back({'+', fresh[j++]});
    }
    return all;
}

}  // namespace

std::string ProjectSetup::diff() const {
    std::string text;
    for (const FileChange& change : changes) text += unified_diff(change.old_text, change.new_text, change.path);
    return mask_logins(text);
}

void write_setup(TextPage& page, const ProjectSetup& setup, bool is_written) {
    if (setup.is_refused()) return write_refused_machines(page, setup);
    std::vector<Cells> rows;
    rows.reserve(setup.machines.size());
    for (size_t i = 0; i < setup.machines.size(); ++i)
        rows.push_back(machine_row(setup.machines[i], setup.commands[i]));
    page.table(rows).line();
    const Strings paths = texts_of(setup.changes, &FileChange::path);
    if (paths.empty()) {
        page.line({setup.path, " needs no change."});
    } else if (!is_written) {
        page.line({"Nothing is changed yet. To write ", in_words(paths), ", pass --write."});
    } else {
        const std::string locking = setup.tool == Tool::pdm
                                        ? "Each command makes its own lock"
                                        : fmt::format("Run `{} lock`", lower(tool_name(setup.tool)));
        page.line({"Wrote ", in_words(paths), ". ", locking, ", and commit all these files."});
    }
    if (setup.is_left_alone) page.line({"No target is recorded, so name them all when you add a machine."});
    if (setup.is_from_record) page.line({"These are the targets that it records. To add this machine, pass --add."});
}

Value setup_json(const ProjectSetup& setup, bool is_written) {
    Value targets = Value::array();
    for (size_t i = 0; i < setup.machines.size(); ++i) {
        const Machine& machine = setup.machines[i];
        targets.push(
            resolution_json(machine.resolution, {machine.host}, setup.is_refused() ? Strings() : setup.commands[i])
                .set("name", machine.host.name));
    }
    const char* status = setup.changes.empty() ? "ok" : "rewritten";
    return Value::object({{"schema", 1},
                          {"status", setup.is_refused() ? "refused" : status},
                          {"tool", lower(tool_name(setup.tool))},
                          {"file", setup.path},
                          {"written", is_written},
                          {"diff", setup.diff()},
                          {"targets", targets},
                          {"warnings", notices_to_json(setup.notices)}});
}

std::string unified_diff(std::string_view old_text, std::string_view new_text, const std::string& name) {
    constexpr size_t context = 3;
    const std::vector<DiffLine> all = align_lines(lines_with_ends(old_text), lines_with_ends(new_text));
    const auto is_shown = [&](size_t at) {
        for (size_t i = at - std::min(at, context); i < std::min(all.size(), at + context + 1); ++i) {
            if (all[i].sign != ' ') return true;
        }
        return false;
    };
    std::string text;
    size_t old_line = 0;
    size_t new_line = 0;
    for (size_t at = 0; at < all.size(); ++at, ++old_line, ++new_line) {
        std::string hunk;
        size_t old_count = 0;
        size_t new_count = 0;
        for (; at < all.size() && is_shown(at); ++at) {
            hunk += all[at].sign + std::string(all[at].text);
            if (!hunk.ends_with('\n')) hunk += "\n\\ No newline at end of file\n";
            old_count += all[at].sign == '+' ? 0 : 1;
            new_count += all[at].sign == '-' ? 0 : 1;
        }
        if (hunk.empty()) continue;
        text += fmt::format("@@ -{},{} +{},{} @@\n{}", old_line + std::min<size_t>(old_count, 1), old_count,
                            new_line + std::min<size_t>(new_count, 1), new_count, hunk);
        old_line += old_count;
        new_line += new_count;
    }
    return text.empty() ? text : fmt::format("--- {0}\n+++ {0}\n{1}", name, text);
}

}  // namespace wg
