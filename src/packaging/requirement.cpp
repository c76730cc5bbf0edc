#include "packaging/requirement.hpp"

#include "base/error.hpp"
#include "base/grammar.hpp"
#include "base/quoting.hpp"
#include "packaging/filename.hpp"
#include "packaging/name.hpp"

namespace wg {
namespace {

namespace requirement_rule {
struct Blank : peg::star<peg::blank> {};
struct Identifier : peg::seq<peg::alnum, peg::star<peg::star<peg::one<'-', '_', '.'>>, peg::alnum>> {};
struct Name : Identifier {};
struct Extra : Identifier {};
struct Extras : peg::seq<peg::one<'['>, Blank, peg::opt<peg::list<Extra, peg::one<','>, peg::blank>>, Blank,
                         peg::one<']'>, Blank> {};
struct Url : peg::plus<peg::not_one<' ', '\t', '\r', '\n'>> {};
// A clause is taken loosely, so that Specifier can say what is wrong with it.
struct Clause : peg::seq<peg::plus<peg::one<'<', '>', '=', '!', '~', '^'>>, Blank,
                         peg::star<peg::not_one<' ', '\t', '\r', '\n', ',', ';', ')'>>> {};
struct Clauses : peg::seq<peg::opt<peg::list_tail<Clause, peg::one<','>, peg::blank>>, Blank> {};
struct Versions : peg::sor<peg::seq<peg::one<'('>, Blank, Clauses, peg::one<')'>>, Clauses> {};
struct MarkerText : peg::star<peg::any> {};
struct Whole : peg::seq<Blank, Name, Blank, peg::opt<Extras>, peg::sor<peg::seq<peg::one<'@'>, Blank, Url>, Versions>,
                        Blank, peg::opt<peg::one<';'>, MarkerText>, peg::eof> {};
}  // namespace requirement_rule

struct Pieces {
    std::string_view name;
    Views extras;
    Views clauses;
    std::string_view url;
    std::optional<std::string_view> marker;
};

template <class Rule>
struct CollectPieces {
    template <class Input>
    static void apply(const Input& input, Pieces& pieces) {
        const std::string_view text = input.string_view();
        if constexpr (std::is_same_v<Rule, requirement_rule::Name>) pieces.name = text;
        if constexpr (std::is_same_v<Rule, requirement_rule::Extra>) pieces.extras.push_back(text);
        if constexpr (std::is_same_v<Rule, requirement_rule::Clause>) pieces.clauses.push_back(text);
        if constexpr (std::is_same_v<Rule, requirement_rule::Url>) pieces.url = text;
        if constexpr (std::is_same_v<Rule, requirement_rule::MarkerText>) pieces.marker = text;
    }
};

std::string syntax_hint(std::string_view text, const Pieces& pieces, std::string_view rest) {
    if (contains(text, std::string_view("\0", 1))) return "This is UTF-16 without a byte-order mark. Save it as UTF-8.";
    if (text.starts_with("<<<<<<<") || text.starts_with(">>>>>>>")) return "Resolve the merge conflict.";
    if (text.starts_with("\u2013") || text.starts_with("\u2014")) return "An option starts with two plain hyphens.";
    if (text.starts_with('"') || text.starts_with('\'')) return "Remove the quotes: only a shell needs them.";
    if (contains(text, "pip install") || contains(text, "pip3 install"))
        return "List only the packages, one on a line.";
    if (rest.starts_with(':')) return "This looks like YAML. List one requirement on a line.";
    if (rest.starts_with('\\')) return "A backslash continues a line only as its very last character.";
    if (contains(rest, "--hash")) return "Put a space, not a tab, before --hash.";
    if (pieces.clauses.empty() && !pieces.name.empty() && Version::try_parse(rest)) {
        return fmt::format("Did you mean '{}=={}'?", pieces.name, rest);
    }
    if (!pieces.clauses.empty() && rest.find_first_of("<>=!~") == 0) return "Put a comma between the clauses.";
    if (!rest.empty() && is_letter(rest.front())) return "Give each requirement as its own argument or line.";
    return "A requirement reads like: torch>=2.1,<3";
}

std::string clause_hint(const Pieces& pieces, std::string_view clause) {
    if (contains(clause, "${")) return "That variable is not set.";
    if (contains(clause, "#")) return "Put a space before a comment.";
    // conda writes `name=version=build`.
    const std::string repaired = repair_specifier(clause.find('=', 2) == std::string_view::npos || clause.size() < 2
                                                      ? clause
                                                      : clause.substr(0, clause.find('=', 2)));
    if (!Specifier::try_parse(repaired)) return {};
    if (contains(clause, "+") && !contains(repaired, "+")) {
        return fmt::format("Write '{0}=={1}' for that one build, or '{0}{2}' and let wheelguard choose the build.",
                           pieces.name, trim(clause.substr(clause.find_first_not_of("<>=!~^"))), repaired);
    }
    return fmt::format("Did you mean '{}{}'?", pieces.name, repaired);
}

Specifier read_invalid_clause(const Pieces& pieces, std::string_view clause, bool lenient) {
    try {
        return Specifier::parse(lenient ? repair_specifier(clause) : std::string(clause));
    } catch (const Error& error) {
        throw bad_input(error.what(), clause_hint(pieces, clause));
    }
}

Requirement read(std::string_view text, bool lenient) try {
    Pieces pieces;
    GrammarInput input(text);
    if (!peg::parse<requirement_rule::Whole, CollectPieces, TrackProgress>(input, pieces)) {
        const std::string_view rest = text.substr(input.furthest());
        std::string problem = rest.empty() ? "it ends too early" : "unexpected " + quote(rest);
        if (pieces.name.empty()) problem = "it must start with a package name";
        throw bad_input(problem, syntax_hint(text, pieces, rest));
    }
    Requirement requirement{normalize_name(pieces.name), {}, {}, std::string(pieces.url), {}};
    for (const std::string_view extra : pieces.extras) add_once(requirement.extras, normalize_name(extra));
    for (const std::string_view clause : pieces.clauses) {
        auto specifier = Specifier::try_parse(clause);
        requirement.is_repaired |= !specifier;
        requirement.specifiers.add(specifier ? std::move(*specifier) : read_invalid_clause(pieces, clause, lenient));
    }
    if (pieces.marker) requirement.marker = Marker::parse(*pieces.marker);
    return requirement;
} catch (const Error& error) {
    throw error.at("invalid requirement " + quote(text));
}

}  // namespace

Requirement Requirement::parse(std::string_view text) {
    return read(text, false);
}

Requirement Requirement::parse_leniently(std::string_view text) {
    return read(text, true);
}

std::optional<Version> Requirement::named_version() const {
    const Specifier* pin = specifiers.pin();
    return pin == nullptr ? version_of_wheel_url(url) : pin->version();
}

std::string Requirement::name_with_extras() const {
    return extras.empty() ? name : fmt::format("{}[{}]", name, join(extras, ","));
}

std::string Requirement::text() const {
    if (url.empty()) return name_with_extras() + specifiers.text();
    return name.empty() ? url : name_with_extras() + " @ " + url;
}

}  // namespace wg
