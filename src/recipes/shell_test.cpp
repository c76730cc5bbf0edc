// The conditions of `test` and `[[`.
#include "recipes/shell.hpp"

#include <span>

#include "recipes/shell_variables.hpp"

namespace wg::recipe {
namespace {

Truth truth_of(bool holds) {
    return holds ? Truth::yes : Truth::no;
}

Truth is_filled(const std::string& text) {
    return text.starts_with(unknown_mark) ? Truth::unknown : truth_of(!text.empty());
}

Truth compare_numbers(const std::string& left, std::string_view sign, const std::string& right) {
    const auto a = parse_number(left);
    const auto b = parse_number(right);
    if (!a || !b || !is_one_of(sign, {"-eq", "-ne", "-lt", "-le", "-gt", "-ge"})) return Truth::unknown;
    if (*a == *b) return truth_of(is_one_of(sign, {"-eq", "-le", "-ge"}));
    return truth_of(sign == "-ne" || sign[1] == (*a < *b ? 'l' : 'g'));
}

using TestTerms = std::span<const std::string>;

/// Of the parts between each two `sign`s, one that is `decisive` decides the whole.
Truth truth_of_parts(TestTerms terms, std::string_view sign, Truth decisive,
                     const std::function<Truth(TestTerms)>& part) {
    Truth whole = negation(decisive);
    for (auto start = terms.begin();;) {
        const auto end = std::find(start, terms.end(), sign);
        const Truth one = part({start, end});
        if (one == decisive) return one;
        if (one == Truth::unknown) whole = one;
        if (end == terms.end()) return whole;
        start = end + 1;
    }
}

Truth compare_terms(const std::string& left, const std::string& sign, const std::string& right, bool has_patterns) {
    if (!is_one_of(sign, {"=", "==", "!="})) return compare_numbers(left, sign, right);
    if (!is_known(left) || !is_known(right)) return Truth::unknown;
    const Truth same = has_patterns ? pattern_matches(right, left) : truth_of(left == right);
    return sign == "!=" ? negation(same) : same;
}

Truth single_test(TestTerms terms, bool has_patterns, const std::function<bool(const std::string&)>& exists) {
    if (terms.empty() || terms.size() > 4) return terms.empty() ? Truth::no : Truth::unknown;
    if (terms.size() == 1) return is_filled(terms[0]);
    if (terms[0] == "!") return negation(single_test(terms.subspan(1), has_patterns, exists));
    if (terms.size() == 3) return compare_terms(terms[0], terms[1], terms[2], has_patterns);
    if (terms.size() == 2 && is_one_of(terms[0], {"-n", "-z"}))
        return terms[0] == "-n" ? is_filled(terms[1]) : negation(is_filled(terms[1]));
    return is_one_of(terms[0], {"-f", "-e"}) && exists(terms[1]) ? Truth::yes : Truth::unknown;
}

}  // namespace

Truth negation(Truth truth) {
    return truth == Truth::yes || truth == Truth::no ? truth_of(truth == Truth::no) : Truth::unknown;
}

Truth pattern_matches(const std::string& pattern, const std::string& text) {
    constexpr size_t longest = 1024;
    if (pattern == "*") return Truth::yes;
    const bool can_tell = is_known(pattern) && is_known(text) && std::max(pattern.size(), text.size()) <= longest;
    return can_tell ? truth_of(matches_pattern(pattern, text)) : Truth::unknown;
}

Truth evaluate_test(const Strings& arguments, bool has_patterns,
                    const std::function<bool(const std::string&)>& exists) {
    if (arguments.size() > 3 && has(arguments, "(")) return Truth::unknown;
    const auto one = [&](TestTerms terms) { return single_test(terms, has_patterns, exists); };
    const auto all = [&](TestTerms terms) { return truth_of_parts(terms, has_patterns ? "&&" : "-a", Truth::no, one); };
    return truth_of_parts(arguments, has_patterns ? "||" : "-o", Truth::yes, all);
}

}  // namespace wg::recipe
