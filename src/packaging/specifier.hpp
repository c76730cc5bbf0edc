#pragma once

#include <vector>

#include "packaging/version.hpp"

namespace wg {

/// One clause, such as `>=1.9`, held as a range of version keys.
class Specifier {
public:
    static Specifier parse(std::string_view text);
    static std::optional<Specifier> try_parse(std::string_view text);

    /// Pre-releases are ordinary versions here: whether to take one is the solver's policy.
    [[nodiscard]] bool contains(const Version& version) const;

    /// Whether the versions that it contains are one unbroken run, and whether that run starts after `version`.
    [[nodiscard]] bool is_range() const { return op_.size() < 3 && op_.front() != '!'; }
    [[nodiscard]] bool starts_after(const Version& version) const { return version.key() < lower_; }

    [[nodiscard]] const std::string& op() const { return op_; }
    /// What follows the operator, as written.
    [[nodiscard]] const std::string& operand() const { return operand_; }
    /// The version that the clause names; none for `1.*` or for arbitrary text.
    [[nodiscard]] const std::optional<Version>& version() const { return version_; }
    [[nodiscard]] bool is_pin() const { return op_ == "===" || (op_ == "==" && version_); }

private:
    /// Returns what is wrong with `text`, or nothing.
    std::string read(std::string_view text);
    std::string set_range(const Version& version);

    std::string op_;
    std::string operand_;
    std::optional<Version> version_;
    std::string lower_;           // inclusive
    std::string upper_ = "\xFF";  // exclusive
};

/// Clauses that must all hold. An empty set allows every version.
class SpecifierSet {
public:
    static SpecifierSet parse(std::string_view text);
    /// For text from an index, where `>=3.6.*` and `>=1.0+cpu` occur: reads them as their authors meant.
    static std::optional<SpecifierSet> parse_leniently(std::string_view text);

    void add(Specifier clause) { clauses_.push_back(std::move(clause)); }

    [[nodiscard]] bool contains(const Version& version) const;
    [[nodiscard]] bool names_prerelease() const;
    /// The `==` or `===` clause that fixes one version, if any.
    [[nodiscard]] const Specifier* pin() const;
    [[nodiscard]] const std::vector<Specifier>& clauses() const { return clauses_; }
    [[nodiscard]] std::string text() const;

private:
    std::vector<Specifier> clauses_;
};

/// The valid clause that an invalid one most likely means: `==1.9` for `=1.9`, `>=1.7` for `>=1.7.*`.
std::string repair_specifier(std::string_view clause);

}  // namespace wg
