#pragma once

#include <deque>
#include <map>
#include <memory>
#include <span>
#include <unordered_map>

#include "base/value.hpp"
#include "packaging/specifier.hpp"

namespace wg {

/// One row of a table in data/. data/README.md explains the columns.
class Row {
public:
    Row(const Views& columns, std::string_view line) : columns_(&columns), line_(line) {}

    std::string_view operator[](std::string_view column) const;
    [[nodiscard]] Views list(std::string_view column) const { return words((*this)[column]); }
    [[nodiscard]] bool lists(std::string_view column, std::string_view word) const;
    /// Whether a shell pattern in the column matches.
    [[nodiscard]] bool matches(std::string_view column, const std::string& text) const;
    /// Whether the `platform` column takes in a family such as `linux_x86_64`. An empty one takes all.
    [[nodiscard]] bool is_for(std::string_view platform) const {
        return (*this)["platform"].empty() || lists("platform", platform);
    }
    /// The first column, without the cost of finding the others.
    [[nodiscard]] std::string_view subject() const { return line_.substr(0, line_.find('\t')); }
    /// Whether the `versions` column, of public versions and specifiers, takes in `version`. An empty one takes all.
    [[nodiscard]] bool covers(const Version& version) const;

private:
    /// Whether `test` holds for a word of the column.
    template <class Test>
    [[nodiscard]] bool any_word(std::string_view column, Test test) const;

    const Views* columns_;
    std::string_view line_;
    /// Where each field ends. They are found when needed, since most fields are never read.
    mutable std::array<uint32_t, 24> ends_{};
    mutable size_t ends_found_ = 0;
    /// Its `versions`, once they are needed, and the specifiers among them.
    struct Versions {
        Views words;
        std::vector<SpecifierSet> ranges;
    };
    mutable std::unique_ptr<Versions> versions_;
};

/// The tables of data/, with users' rows ahead of the built-in ones.
class Tables {
public:
    /// Adds the rows of a user's TOML file. Errors name the file and line.
    /// `foreign` names tables of the file that are someone else's to read.
    void extend(const Value& document, const std::string& file, const Strings& foreign = {}) {
        add_rows(checked_rows(document, file, foreign));
    }
    /// The two halves of that. Between them, each table is its name, a line for each row, and an empty line.
    [[nodiscard]] std::string checked_rows(const Value& document, const std::string& file,
                                           const Strings& foreign) const;
    void add_rows(std::string checked);
    /// Checked rows hold for as long as this stays the same.
    static std::string layout();
    const std::vector<Row>& operator[](std::string_view name) const;
    /// The rows whose first column takes in `package`.
    [[nodiscard]] const std::vector<const Row*>& about(std::string_view name, const std::string& package) const;
    [[nodiscard]] std::span<const Row> built_in(std::string_view name) const;
    /// Stands for all that users added, in cache keys.
    [[nodiscard]] std::string additions() const;

private:
    struct Table {
        std::string name;
        Views columns;
        std::vector<Row> rows;
        size_t built_in = 0;
        /// The rows that name a package plainly.
        std::unordered_map<std::string_view, std::vector<const Row*>> by_name;
        /// Each word with a `*` in a first column, and its row.
        std::vector<std::pair<std::string_view, const Row*>> patterns;
        /// The answers of `about` so far.
        std::unordered_map<std::string, std::vector<const Row*>> by_package;

        void index();
    };

    Table& load(std::string_view name) const;

    /// There are few, and a deque keeps each in its place.
    mutable std::deque<Table> tables_;
    std::deque<std::string> added_;
};

}  // namespace wg
