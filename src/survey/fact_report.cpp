#include "survey/fact_report.hpp"

#include "base/quoting.hpp"
#include "base/toml_writer.hpp"
#include "facts/facts_date.hpp"
#include "machine/profile.hpp"

namespace wg {
namespace {

bool is_same_row(const Value& a, const Value& b) {
    const auto is_in = [](const Value& row, const Value& other) {
        return std::ranges::all_of(row.members(), [&](const Value::Member& member) {
            return member.second.to_json() == other[member.first].to_json();
        });
    };
    return is_in(a, b) && is_in(b, a);
}

}  // namespace

std::string merged_facts(const std::string& text, const FactReview& review, const std::string& date) {
    const Value old = parse_toml(text);
    FactReview added = review;
    for (auto& table : added.rows) {
        std::erase_if(table.second, [&](const Value& row) {
            return std::ranges::any_of(old[table.first].items(),
                                       [&](const Value& other) { return is_same_row(row, other); });
        });
    }
    std::string merged = date.empty() ? text : with_date_of_facts(text, date);
    const std::string rows = facts_toml(added);
    if (rows.empty()) return merged;
    if (!merged.empty()) merged += merged.ends_with('\n') ? "\n" : "\n\n";
    return merged + rows;
}

std::string facts_toml(const FactReview& review) {
    std::string text;
    for (const auto& [table, rows] : review.rows) {
        for (const Value& row : rows) text += (text.empty() ? "" : "\n") + toml_row(table, row);
    }
    return text;
}

Value facts_json(const FactReview& review, const Notices& notices) {
    Value tables = Value::object();
    for (const auto& [table, rows] : review.rows) tables.set(table, Value::array(rows));
    return Value::object({{"schema", 1}, {"rows", tables}, {"warnings", notices_to_json(notices)}});
}

std::string with_rows(std::string table, const std::vector<Value>& rows) {
    const Strings columns = to_strings(split(trim(before(table, "\n")), '\t'));
    if (!has(columns, "package")) throw bad_input("it is not a table of facts");
    if (!table.ends_with('\n')) table += '\n';
    for (const Value& row : rows) {
        Strings fields;
        for (const std::string& column : columns) {
            const Value& value = row[column];
            std::string field = value.is(Value::Kind::array) ? join(value.as_strings(column), " ") : value.text();
            if (value.is(Value::Kind::boolean)) field = value.is_true() ? "yes" : "";
            fields.push_back(column == "basis" && field.empty() ? "read" : printable(field));
        }
        const std::string line = join(fields, "\t") + "\n";
        if (!contains(table, "\n" + line)) table += line;
    }
    return table;
}

}  // namespace wg
