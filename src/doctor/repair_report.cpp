#include "doctor/repair_report.hpp"

#include "machine/profile.hpp"

namespace wg {
namespace {

std::string download_line(const RepairPlan& plan) {
    uint64_t total = 0;
    for (const RepairPlan::Change& change : plan.changes) total += change.size;
    if (total == 0) return "The size of the download is not known.";
    const bool is_whole = std::ranges::count(plan.changes, 0U, &RepairPlan::Change::size) == 0;
    return fmt::format("It downloads {}{}.", is_whole ? "" : "more than ", in_megabytes(total));
}

}  // namespace

void write_repair_plan(TextPage& page, const RepairPlan& plan) {
    std::vector<Cells> rows;
    for (const auto& [package, old, follows, size] : plan.changes) {
        const bool is_same = old == package.version;
        std::string remark = old.empty() || is_same ? "" : "in place of " + old;
        if (follows) remark += remark.empty() ? "which would no longer work" : ", which would no longer work";
        rows.push_back({{is_same ? "reinstall" : "install", Colour::green},
                        package.title(),
                        size == 0 ? "" : in_megabytes(size),
                        remark});
    }
    for (const auto& [name, version, is_stray, is_replaced] : plan.removals)
        rows.push_back({{"remove", Colour::red}, title(name, version), "", is_stray ? "which nothing will need" : ""});
    if (!rows.empty()) page.heading(fmt::format("The plan for {}, with {}:", plan.prefix, plan.installer)).table(rows);
    if (!plan.changes.empty()) page.line().line({download_line(plan)});
    if (!plan.notices.empty()) page.line();
    for (const Notice& notice : plan.notices) page.notice(notice);
}

Value repair_json(const RepairPlan& plan, RepairStatus status) {
    constexpr std::array<std::string_view, 3> statuses = {"nothing-done", "declined", "done"};
    Value installs = Value::array();
    for (const auto& [package, old, follows, size] : plan.changes) {
        installs.push(Value::object({{"name", package.name},
                                     {"version", package.version},
                                     {"build", Value::text_or_null(package.build)},
                                     {"replaces", Value::text_or_null(old)},
                                     {"size", size == 0 ? Value() : Value(size)}}));
    }
    Value removals = Value::array();
    for (const auto& [name, version, is_stray, is_replaced] : plan.removals)
        removals.push(Value::object({{"name", name}, {"version", version}, {"stray", is_stray}}));
    return Value::object({{"path", plan.prefix},
                          {"status", statuses.at(static_cast<size_t>(status))},
                          {"installer", Value::text_or_null(plan.installer)},
                          {"install", installs},
                          {"remove", removals},
                          {"warnings", notices_to_json(plan.notices)}});
}

}  // namespace wg
