#include "check/check_report.hpp"

namespace wg {
namespace {

Value& add_part_names(Value& document, const PartList& parts) {
    for (const Part::Kind kind : {Part::Kind::extra, Part::Kind::group}) {
        Strings names;
        for (const Part& part : parts) {
            if (part.kind == kind) names.push_back(part.name);
        }
        document.set(Part{kind, {}}.kind_name() + "s", names);
    }
    return document;
}

Value installs_json(const CheckResult& result) {
    Value all = Value::array();
    for (const JudgedInstall& install : result.installs) {
        const Value whole = resolution_json(install.resolution, result.hosts);
        Value entry = Value::object();
        add_part_names(entry, install.asked);
        for (const char* key : {"status", "backend", "reason"}) entry.set(key, whole[key]);
        all.push(entry);
    }
    return all;
}

Cell install_cell(const Resolution& resolution) {
    std::string failure = "FAIL";
    for (const RejectedBuild& rejected : resolution.rejected) {
        if (!rejected.build.empty()) failure = "FAIL " + rejected.build;
    }
    if (resolution.status == Status::refused) return {failure, Colour::red};
    const ResolvedPackage* lead = resolution.find(resolution.lead);
    if (lead == nullptr) return {"-", Colour::dim};
    const Cell fit = fit_cell(lead->fit);
    return {lead->fit == Fit::native || lead->build == "cpu" ? lead->build : lead->build + ", " + fit.text, fit.colour};
}

std::string target_label(const CheckResult& result) {
    const Host& host = result.hosts.front();
    return host.name.empty() || result.hosts.size() > 1 ? std::string(before(host.summary(), ", ")) : host.name;
}

/// A row for each install and a column for each target, as a project may have many extras.
void write_matrix(TextPage& page, const std::vector<CheckResult>& results, const std::string& subject) {
    const auto label_of = [](const JudgedInstall& install) {
        return install.asked.empty() ? "default" : install.asked.back().title();
    };
    std::vector<Cells> rows = {{{subject, Colour::bold}}};
    for (const CheckResult& result : results) {
        if (result.subject != subject) continue;
        rows.front().emplace_back(target_label(result), Colour::bold);
        for (size_t i = 0; i < result.installs.size(); ++i) {
            if (rows.size() == i + 1) rows.push_back({label_of(result.installs[i])});
            rows[i + 1].push_back(install_cell(result.installs[i].resolution));
        }
    }
    page.table(rows).line();
}

Cell grade_cell(Grade grade) {
    static const std::array<Cell, 5> cells = {{{"ok", Colour::green},
                                               {"unsure", Colour::yellow},
                                               {"FAIL", Colour::red},
                                               {"skipped", Colour::dim},
                                               {"unread", Colour::yellow}}};
    return cells.at(static_cast<size_t>(grade));
}

std::string summary_of(const CheckResult& result) {
    const Resolution& resolution = result.resolution;
    if (result.trouble) return result.trouble->what();
    if (result.is_skipped) return "it is for other machines";
    if (resolution.status == Status::refused) {
        const std::string place = recipe::place_of_failure(resolution);
        return fmt::format("{}{}{}", place, place.empty() ? "" : ": ", recipe::brief_failure(resolution));
    }
    const Notices doubts = doubts_in(resolution);
    const ResolvedPackage* lead = resolution.find(resolution.lead);
    std::string text =
        lead == nullptr ? "no GPU package was judged" : fmt::format("{} {}", lead->title(), fit_cell(*lead).text);
    if (!result.chosen.empty()) text += " with " + part_flags(result.chosen);
    const auto failures =
        std::ranges::count(result.ways, Status::refused, [](const auto& way) { return way.resolution.status; });
    if (failures > 0)
        text += fmt::format(", but {} of its {} ways to install {}", failures, result.ways.size(),
                            failures == 1 ? "fails" : "fail");
    return doubts.empty() ? text : fmt::format("{}; {}", text, doubts.begin()->message);
}

void write_result(TextPage& page, const CheckResult& result) {
    const Resolution& resolution = result.resolution;
    Cell grade = grade_cell(result.grade());
    grade.text = fmt::format("{:<4}  ", grade.text);
    page.line({grade, result.subject, result.chosen.empty() ? "" : " " + part_flags(result.chosen)});
    for (const Host& host : result.hosts) page.line({"      on ", host.summary()});
    for (const ResolvedPackage& package : resolution.packages) {
        if (!package.build.empty())
            page.line(
                {fmt::format("      {} {} ({}): ", package.name, package.version, package.build), fit_cell(package)});
    }
    for (const std::string& reason : resolution.reasons)
        page.line({reason.starts_with(' ') ? "        " : "      - ", reason});
    for (const Notice& doubt : resolution.notices) {
        if (doubt.code == codes::unsure && result.passes()) page.line({"      ? ", doubt.message});
    }
    if (resolution.notices.contains(codes::nothing_judged)) page.line({"      no GPU package was judged"});
    for (const Fix& fix : resolution.suggestions) page.line({"      ", fix.text});
    std::vector<Cells> ways;
    for (const recipe::JudgedWay& way : result.ways) {
        const CheckResult own{.resolution = way.resolution};
        ways.push_back({"  ", grade_cell(own.grade()), way.place, summary_of(own)});
    }
    if (!ways.empty()) page.line({"      Its ways to install:"}).table(ways);
}

void write_list(TextPage& page, std::span<const CheckResult> results) {
    std::vector<Cells> rows;
    for (const CheckResult& result : results)
        rows.push_back({grade_cell(result.grade()), result.subject, summary_of(result)});
    for (const Host& host : results.front().machines) page.line({{"Target  ", Colour::bold}, host.summary()});
    page.table(rows);
}

bool is_complete(const CheckResult& result) {
    return result.grade() != Grade::unsure && result.grade() != Grade::unread;
}

Value result_json(const CheckResult& result) {
    Value document = resolution_json(result.resolution, result.hosts).set("input", result.subject);
    Value commands = Value::array();
    for (const RecipeCommand& command : result.commands)
        commands.push(
            Value::object({{"place", command.place}, {"words", command.words}, {"certain", command.is_certain}}));
    Value ways = Value::array();
    for (const recipe::JudgedWay& way : result.ways) {
        const CheckResult own{.resolution = way.resolution};
        ways.push(Value::object(
            {{"place", way.place}, {"verdict", lower(grade_cell(own.grade()).text)}, {"summary", summary_of(own)}}));
    }
    if (!result.commands.empty()) document.set("commands", std::move(commands));
    if (!result.ways.empty()) document.set("ways", std::move(ways));
    document.set("verdict", lower(grade_cell(result.grade()).text));
    if (!is_complete(result)) document.set("complete", false);
    if (result.trouble) document.set("reason", result.trouble->what());
    if (!result.installs.empty()) add_part_names(document, result.chosen).set("installs", installs_json(result));
    return document;
}

}  // namespace

int check_status(const std::vector<CheckResult>& results, const Settings& settings) {
    if (!std::ranges::all_of(results, &CheckResult::passes)) return 1;
    const auto was_cut_off = [](const CheckResult& result) {
        return result.trouble && result.trouble->fault() == Fault::environment;
    };
    if (std::ranges::any_of(results, was_cut_off)) return static_cast<int>(Fault::environment);
    return settings.flag("strict") && !std::ranges::all_of(results, is_complete) ? 1 : 0;
}

Value check_json(const std::vector<CheckResult>& results) {
    Value document = result_json(*std::ranges::min_element(results, {}, [](const CheckResult& result) {
        return std::tuple(result.passes(), result.grade() != Grade::unsure, result.grade(),
                          result.is_listed && result.resolution.lead.empty());
    }));
    if (!std::ranges::all_of(results, is_complete)) document.set("complete", false);
    Value all = Value::array();
    for (const CheckResult& result : results) all.push(result_json(result));
    return results.size() > 1 ? document.set("results", all) : document;
}

void write_results(TextPage& page, const std::vector<CheckResult>& results) {
    Strings tabled;
    for (const CheckResult& result : results) {
        if (result.installs.size() > 1 && !has(tabled, result.subject))
            write_matrix(page, results, tabled.emplace_back(result.subject));
    }
    for (auto first = results.begin(); first != results.end();) {
        // The same file comes again for the next machine.
        const auto end = std::find_if(first + 1, results.end(), [&](const CheckResult& other) {
            return !first->is_listed || !other.is_listed || other.subject == first->subject;
        });
        first->is_listed ? write_list(page, {first, end}) : write_result(page, *first);
        first = end;
    }
}

Notices notices_of(const std::vector<CheckResult>& results, bool all) {
    Notices notices;
    for (const CheckResult& result : results) {
        for (const Notice& notice : result.resolution.notices) {
            const bool is_about_run =
                notice.code.is_one_of({codes::no_gpu, codes::assumed_target, codes::torch_index_unreachable,
                                       codes::facts_old, codes::cache_unusable});
            if (notice.code != codes::unsure && (all || !result.is_listed || is_about_run)) notices.add(notice);
        }
    }
    return all ? notices : in_brief(notices);
}

}  // namespace wg
