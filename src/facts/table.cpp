#include "facts/table.hpp"

#include "base/digest.hpp"
#include "base/embedded.hpp"
#include "base/error.hpp"
#include "base/quoting.hpp"
#include "base/url_pattern.hpp"
#include "facts/symbol_set.hpp"
#include "gpu/arch.hpp"
#include "gpu/stack.hpp"
#include "packaging/requirement.hpp"

namespace wg {
namespace {

/// Each table, and the columns that a user's row must fill.
const std::map<std::string, Views, std::less<>>& required_columns() {
    static const std::map<std::string, Views, std::less<>> required = {
        {"abi", {"package"}},
        {"hints", {"package", "advice"}},
        {"indexes", {"name", "url", "framework"}},
        {"compilers", {"package", "tool", "cuda"}},
        {"libraries", {"names", "library"}},
        {"needs", {"package", "usually"}},
        {"architectures", {"arch", "vendor"}},
        {"bounds", {"package", "limit"}},
        {"builds", {"package", "build"}},
        {"cuda", {"version", "linux_floor"}},
        {"files", {"package", "versions", "channels", "platform", "pythons"}},
        {"gpus", {"name", "arch"}},
        {"jetpack", {"l4t", "cuda"}},
        {"modules", {"names", "meaning"}},
        {"packages", {"names", "role"}},
        {"pairs", {"package", "versions", "built_for"}},
        {"sources", {"packages", "name", "url", "stacks"}},
        {"recipes", {"package"}},
        {"symbols", {"package", "release", "platform", "date"}},
        {"sound", {"names"}},
        {"interfaces", {"package", "marks", "unless", "last", "limit", "title"}},
        {"cautions", {"package"}},
        {"amdgpu", {"version", "oldest_rocm", "newest_rocm"}},
        {"images", {"names"}},
        {"systems", {"names", "glibc", "python"}},
        {"conda", {"names"}},
        {"conda_builds", {"package", "channel", "versions", "builds", "pythons"}},
        {"vendors", {"tags", "vendor"}},
        {"standards", {"package"}},
        {"toolkits", {"cuda", "gcc"}},
        {"pci", {"vendor", "devices", "arch"}}};
    return required;
}

/// What a word of the column should have been, or nothing if it is valid.
std::string_view complaint_about(std::string_view column, std::string_view word) {
    const auto unless = [](bool valid, std::string_view expected) { return valid ? std::string_view() : expected; };
    if (column == "cudnn" && word == "none") return {};
    if (is_one_of(column,
                  {"version",     "linux_floor", "linux_full",      "windows_floor", "windows_full",   "first_driver",
                   "last_driver", "first_cuda",  "last_cuda",       "generic_from",  "supported_from", "oldest_rocm",
                   "newest_rocm", "oldest_gcc",  "standard",        "l4t",           "cuda",           "cudnn",
                   "ptx_cuda",    "glibc",       "unsuffixed_from", "gcc",           "clang",          "gigabytes"})) {
        return unless(Dotted::parse(word).has_value(), "a number such as 12.6");
    }
    if (is_one_of(column, {"kernels", "ptx", "broken", "doubtful", "incomplete", "partly_ptx", "oldest_gpu",
                           "floor_gpu", "spare_ptx", "below"})) {
        return unless(!parse_arch(word).empty(), "an architecture such as sm_80 or gfx90a");
    }
    if (column == "channels" && is_one_of(word, {"default", "root"})) return {};
    if (is_one_of(column, {"stack", "channels", "builds"}))
        return unless(Stack::parse(word).has_value(), "a build such as cu126");
    if (column == "versions") {
        return unless(Version::try_parse(word) || SpecifierSet::parse_leniently(word), "a version or a specifier");
    }
    if (is_one_of(column, {"built_for", "release", "base", "last"}))
        return unless(Version::try_parse(word).has_value(), "a version");
    if (column == "accepts") return unless(SpecifierSet::parse_leniently(word).has_value(), "a specifier");
    if (column == "role") {
        return unless(is_one_of(word, {"anchor", "companion", "extension", "neutral", "runtime", "support"}),
                      "anchor, companion, extension, neutral, runtime or support");
    }
    if (column == "meaning") {
        return unless(is_one_of(word, {"cuda", "rocm", "python", "torch", "nvhpc", "none"}),
                      "cuda, rocm, python, torch, nvhpc or none");
    }
    if (column == "page") return unless(is_one_of(word, {"index", "flat", "file"}), "index, flat or file");
    if (column == "stacks") return unless(word == "framework" || Stack::find_in(word), "a build such as cu126");
    if (is_one_of(column, {"url", "paths"})) {
        const auto is_known = [](std::string_view blank) {
            return is_one_of(blank, {"name", "version", "release", "series", "stack", "major", "number", "gpus",
                                     "python", "machine"});
        };
        return unless(std::ranges::all_of(blanks_in(word), is_known), "a pattern with only the blanks of [[sources]]");
    }
    if (column == "limit") Requirement::parse(replace_all(word, "{version}", "0"));
    if (is_one_of(column, {"added", "removed", "small"})) unpack_symbols(word);
    return {};
}

/// A word with a `*` is a shell pattern.
bool word_matches(std::string_view word, const std::string& text) {
    if (!word.empty() && is_alnum(word.front()) && !text.starts_with(word.front())) return false;
    if (!contains(word, "*")) return word == text;
    return text.starts_with(word.substr(0, word.find_first_of("*?["))) && matches_pattern(std::string(word), text);
}

std::string field_text(const Value& value, std::string_view column) {
    if (value.is(Value::Kind::boolean)) return value.is_true() ? "yes" : "";
    if (value.is(Value::Kind::number) && contains(value.text(), ".")) {
        throw bad_input(fmt::format("{} must be in quotes: as a number, 2.10 would read as 2.1", column));
    }
    std::string text = value.is(Value::Kind::array) ? join(value.as_strings(column), " ") : value.text();
    text = join(to_strings(words(text)), " ");
    for (const std::string_view word : words(text)) {
        const std::string_view expected = complaint_about(column, word);
        if (!expected.empty())
            throw bad_input(fmt::format("{} has {}, which is not {}", column, quote(word), expected));
    }
    return text;
}

std::string line_of(const Value& row, const Views& columns, const Views& required, const std::string& file) {
    for (const auto& [key, value] : row.members()) {
        if (has(columns, key) || key == "source" || key == "note") continue;
        throw bad_input("unknown key " + quote(key), did_you_mean(key, to_strings(columns))).at(place_of(value, file));
    }
    Strings fields;
    for (const std::string_view column : columns) {
        fields.push_back(at_place(place_of(row[column], file), [&] { return field_text(row[column], column); }));
        if (fields.back().empty() && has(required, column)) {
            throw bad_input("the row needs " + quote(column)).at(place_of(row, file));
        }
    }
    return join(fields, "\t");
}

}  // namespace

std::string_view Row::operator[](std::string_view column) const {
    const auto is_it = [&](std::string_view name) {
        return name.size() == column.size() && name.front() == column.front() && name == column;
    };
    const auto index = static_cast<size_t>(std::ranges::find_if(*columns_, is_it) - columns_->begin());
    if (index == columns_->size()) throw std::logic_error(fmt::format("data/ has no column {}", column));
    const auto start_of = [&](size_t field) { return field == 0 ? 0 : ends_[field - 1] + 1; };
    for (; ends_found_ <= index; ++ends_found_)
        ends_.at(ends_found_) = static_cast<uint32_t>(std::min(line_.find('\t', start_of(ends_found_)), line_.size()));
    return line_.substr(start_of(index), ends_[index] - start_of(index));
}

template <class Test>
bool Row::any_word(std::string_view column, Test test) const {
    for (std::string_view rest = (*this)[column]; !rest.empty();) {
        const size_t end = std::min(rest.find(' '), rest.size());
        if (test(rest.substr(0, end))) return true;
        rest.remove_prefix(std::min(end + 1, rest.size()));
    }
    return false;
}

bool Row::lists(std::string_view column, std::string_view word) const {
    return any_word(column, [&](std::string_view own) { return own == word; });
}

bool Row::matches(std::string_view column, const std::string& text) const {
    return any_word(column, [&](std::string_view word) { return word_matches(word, text); });
}

bool Row::covers(const Version& version) const {
    if (!versions_) {
        versions_ = std::make_unique<Versions>();
        versions_->words = list("versions");
        for (const std::string_view word : versions_->words) {
            auto specifiers = is_digit(word.front()) ? std::nullopt : SpecifierSet::parse_leniently(word);
            if (specifiers) versions_->ranges.push_back(std::move(*specifiers));
        }
    }
    return versions_->words.empty() || has(versions_->words, before(version.text(), "+")) ||
           std::ranges::any_of(versions_->ranges, [&](const SpecifierSet& range) { return range.contains(version); });
}

Tables::Table& Tables::load(std::string_view name) const {
    if (const auto found = std::ranges::find(tables_, name, &Table::name); found != tables_.end()) return *found;
    Table& table = tables_.emplace_back();
    table.name = name;
    std::string_view rest = embedded_file(std::string(name) + ".tsv");
    table.columns = split(before(rest, "\n"), '\t');
    size_t count = 0;
    for (size_t at = rest.find('\n'); at != std::string_view::npos; at = rest.find('\n', at + 1)) ++count;
    table.rows.reserve(count);
    while (rest = after(rest, "\n"), !rest.empty()) table.rows.emplace_back(table.columns, before(rest, "\n"));
    table.built_in = table.rows.size();
    return table;
}

const std::vector<Row>& Tables::operator[](std::string_view name) const {
    return load(name).rows;
}

std::string Tables::checked_rows(const Value& document, const std::string& file, const Strings& foreign) const {
    std::string text;
    Strings names = foreign;
    for (const auto& [name, columns] : required_columns()) names.push_back(name);
    for (const auto& member : document.members()) {
        const std::string& name = member.first;
        const Value& rows = member.second;
        if (!has(names, name)) {
            throw bad_input("unknown table " + quote(name), did_you_mean(name, names)).at(place_of(rows, file));
        }
        if (!rows.is(Value::Kind::array)) {
            throw bad_input(fmt::format("start each row with [[{}]]", name)).at(place_of(rows, file));
        }
        if (has(foreign, name)) continue;
        const Views& columns = load(name).columns;
        text += name + "\n";
        for (const Value& row : rows.items()) text += line_of(row, columns, required_columns().at(name), file) + "\n";
        text += "\n";
    }
    return text;
}

void Tables::add_rows(std::string checked) {
    std::string_view rest = added_.emplace_back(std::move(checked));
    const auto next_line = [&] {
        const std::string_view line = rest.substr(0, rest.find('\n'));
        rest.remove_prefix(std::min(line.size() + 1, rest.size()));
        return line;
    };
    while (!rest.empty()) {
        Table& table = load(next_line());
        const std::string_view own = rest.substr(0, rest.find("\n\n"));
        std::vector<Row> rows;
        rows.reserve(static_cast<size_t>(std::ranges::count(own, '\n')) + 1 + table.rows.size());
        for (std::string_view line = next_line(); !line.empty(); line = next_line())
            rows.emplace_back(table.columns, line);
        std::ranges::move(table.rows, std::back_inserter(rows));
        table.rows = std::move(rows);
    }
}

std::string Tables::layout() {
    std::string headers;
    for (const auto& [name, required] : required_columns()) headers += before(embedded_file(name + ".tsv"), "\n");
    return headers;
}

const std::vector<const Row*>& Tables::about(std::string_view name, const std::string& package) const {
    Table& table = load(name);
    if (table.by_name.empty() && table.patterns.empty()) table.index();
    // Most tables say nothing of most packages.
    static const std::vector<const Row*> none;
    if (table.patterns.empty()) {
        const auto named = table.by_name.find(package);
        return named == table.by_name.end() ? none : named->second;
    }
    const auto [slot, is_new] = table.by_package.try_emplace(package);
    std::vector<const Row*>& rows = slot->second;
    if (!is_new) return rows;
    if (const auto named = table.by_name.find(package); named != table.by_name.end()) rows = named->second;
    for (const auto& [pattern, row] : table.patterns) {
        if (word_matches(pattern, package)) add_once(rows, row);
    }
    std::ranges::sort(rows);
    return rows;
}

void Tables::Table::index() {
    // Most rows are about the same one package as the row above.
    std::vector<const Row*>* last = nullptr;
    std::string_view last_name;
    for (const Row& row : rows) {
        if (last != nullptr && row.subject() == last_name) {
            last->push_back(&row);
            continue;
        }
        for (const std::string_view word : words(row.subject())) {
            if (contains(word, "*")) {
                patterns.emplace_back(word, &row);
            } else {
                last = &by_name[last_name = word];
                if (last->empty() || last->back() != &row) last->push_back(&row);
            }
        }
    }
}

std::span<const Row> Tables::built_in(std::string_view name) const {
    const Table& table = load(name);
    return std::span(table.rows).last(table.built_in);
}

std::string Tables::additions() const {
    std::string hashes;
    for (const std::string& text : added_) hashes += text.empty() ? "" : fmt::format("{:x} ", quick_hash(text));
    return hashes;
}

}  // namespace wg
