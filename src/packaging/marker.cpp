#include "packaging/marker.hpp"

#include "base/error.hpp"
#include "base/grammar.hpp"
#include "base/quoting.hpp"
#include "packaging/name.hpp"
#include "packaging/specifier.hpp"

namespace wg {
namespace {

using Node = Marker::Node;
using Operand = Marker::Operand;

constexpr std::ptrdiff_t most_parentheses = 200;

namespace marker_rule {
struct Blank : peg::star<peg::blank> {};
template <class Letters>
struct Word : peg::seq<Letters, peg::not_at<peg::identifier_other>> {};
template <char Mark>
struct Quoted : peg::seq<peg::one<Mark>, peg::star<peg::not_one<Mark>>, peg::one<Mark>> {};
struct Literal : peg::sor<Quoted<'"'>, Quoted<'\''>> {};
struct Variable : peg::list<peg::identifier, peg::one<'.'>> {};
struct Side : peg::seq<Blank, peg::sor<Literal, Variable>, Blank> {};
struct In : Word<TAO_PEGTL_STRING("in")> {};
struct Operator : peg::sor<TAO_PEGTL_STRING("==="), peg::seq<peg::one<'=', '~', '!', '<', '>'>, peg::one<'='>>,
                           peg::one<'<', '>'>, In, peg::seq<TAO_PEGTL_STRING("not"), peg::plus<peg::blank>, In>> {};
struct Comparison : peg::seq<Side, Operator, Side> {};
struct Alternatives;
struct Group : peg::seq<Blank, peg::one<'('>, Alternatives, peg::one<')'>, Blank> {};
struct Atom : peg::sor<Group, Comparison> {};
struct AndAtom : peg::seq<Word<TAO_PEGTL_STRING("and")>, Atom> {};
struct Conjunction : peg::seq<Atom, peg::star<AndAtom>> {};
struct OrConjunction : peg::seq<Word<TAO_PEGTL_STRING("or")>, Conjunction> {};
struct Alternatives : peg::seq<Conjunction, peg::star<OrConjunction>> {};
struct Whole : peg::seq<Alternatives, peg::eof> {};
}  // namespace marker_rule

bool is_version_variable(std::string_view name) {
    return is_one_of(name, {"python_version", "python_full_version", "implementation_version", "platform_release"});
}

bool holds_names(std::string_view variable) {
    return is_one_of(variable, {"extra", "extras", "dependency_groups"});
}

std::string variable_name(std::string_view written) {
    static const Views known = {"python_version",
                                "python_full_version",
                                "os_name",
                                "sys_platform",
                                "platform_release",
                                "platform_system",
                                "platform_version",
                                "platform_machine",
                                "platform_python_implementation",
                                "implementation_name",
                                "implementation_version",
                                "extra",
                                "extras",
                                "dependency_groups",
                                "variant_label",
                                "variant_namespaces",
                                "variant_features",
                                "variant_properties"};
    if (has(known, written)) return std::string(written);
    std::string name = replace_all(written, ".", "_");
    if (name == "python_implementation") name = "platform_python_implementation";
    if (!has(known, name))
        throw bad_input(quote(written) + " is not a marker variable", did_you_mean(name, to_strings(known)));
    return name;
}

/// Marker strings are Python's, so a backslash escapes.
std::string literal_value(std::string_view quoted) {
    const std::string_view body = quoted.substr(1, quoted.size() - 2);
    if (!contains(body, "\\") && !contains(body, "\n")) return std::string(body);
    std::string value;
    for (size_t i = 0; i < body.size(); ++i) {
        const bool escape = body[i] == '\\';
        const bool cut_short = escape && (i + 1 == body.size() || (body[i + 1] == 'x' && i + 3 >= body.size()));
        if (cut_short || body[i] == '\n') throw bad_input(quote(quoted) + " is not a complete string");
        if (escape && body[i + 1] == '\\') ++i;
        value += body[i];
    }
    return value;
}

struct Builder {
    std::vector<Operand> operands;
    std::string op;
    std::vector<Node> nodes;

    void compare() {
        Node node{op, std::move(operands[operands.size() - 2]), std::move(operands.back()), {}, false};
        operands.clear();
        if (node.left.is_variable != node.right.is_variable) {
            Operand& literal = node.left.is_variable ? node.right : node.left;
            if (holds_names((node.left.is_variable ? node.left : node.right).text)) {
                literal.text = normalize_name(literal.text);
            }
        }
        nodes.push_back(std::move(node));
    }

    void combine(std::string_view joiner) {
        Node right = std::move(nodes.back());
        nodes.pop_back();
        Node& left = nodes.back();
        if (left.op != joiner || left.in_parentheses) {
            Node parent{std::string(joiner), {}, {}, {}, false};
            parent.children.push_back(std::move(left));
            left = std::move(parent);
        }
        left.children.push_back(std::move(right));
    }
};

template <class Rule>
struct MarkerAction {
    template <class Input>
    static void apply(const Input& input, Builder& builder) {
        const std::string_view text = input.string_view();
        if constexpr (std::is_same_v<Rule, marker_rule::Literal>)
            builder.operands.push_back({false, literal_value(text)});
        if constexpr (std::is_same_v<Rule, marker_rule::Variable>)
            builder.operands.push_back({true, variable_name(text)});
        if constexpr (std::is_same_v<Rule, marker_rule::Operator>)
            builder.op = text.starts_with("not") ? "not in" : text;
        if constexpr (std::is_same_v<Rule, marker_rule::Comparison>) builder.compare();
        if constexpr (std::is_same_v<Rule, marker_rule::Group>) builder.nodes.back().in_parentheses = true;
        if constexpr (std::is_same_v<Rule, marker_rule::AndAtom>) builder.combine("and");
        if constexpr (std::is_same_v<Rule, marker_rule::OrConjunction>) builder.combine("or");
    }
};

std::string operand_text(const Operand& operand) {
    if (operand.is_variable) return operand.text;
    const char mark = contains(operand.text, "\"") ? '\'' : '"';
    return mark + operand.text + mark;
}

std::string node_text(const Node& node) {
    if (node.children.empty())
        return fmt::format("{} {} {}", operand_text(node.left), node.op, operand_text(node.right));
    Strings parts;
    for (const Node& child : node.children) {
        parts.push_back(child.in_parentheses && !child.children.empty() ? "(" + node_text(child) + ")"
                                                                        : node_text(child));
    }
    return join(parts, " " + node.op + " ");
}

bool is_extra(const Operand& operand) {
    return operand.is_variable && std::string_view(operand.text) == "extra";
}

std::string_view value_of(const Operand& operand, const MarkerEnvironment& environment, std::string_view extra) {
    if (!operand.is_variable) return operand.text;
    if (is_extra(operand)) return extra;
    // Only plain wheels are chosen, and those have no variant (PEP 825).
    if (operand.text.starts_with("variant_")) return {};
    const auto found = environment.values.find(operand.text);
    if (found == environment.values.end()) throw bad_input(quote(operand.text) + " cannot be used this way here");
    return found->second;
}

/// None if `right` is no version, so that the two compare as text.
std::optional<bool> compare_versions(const Node& node, std::string left, std::string right) {
    for (const auto& [operand, value] : {std::pair(&node.left, &left), {&node.right, &right}}) {
        // A Python built between releases calls itself `3.11.1+`.
        if (operand->is_variable && operand->text == "python_full_version" && value->ends_with('+')) *value += "local";
    }
    const auto specifier = Specifier::try_parse(node.op + right);
    if (!specifier) return std::nullopt;
    if (node.op == "===") return lower(left) == lower(right);
    const auto version = Version::try_parse(left);
    return version && specifier->contains(*version);
}

bool compare(const Node& node, const MarkerEnvironment& environment, std::string_view extra) {
    const std::string_view op = node.op;
    const auto extras = environment.sets.find("extra");
    for (const auto& [variable, name] : {std::pair(&node.left, &node.right), {&node.right, &node.left}}) {
        if (extras != environment.sets.end() && is_extra(*variable) && is_one_of(op, {"==", "!="}))
            return has(extras->second, normalize_name(name->text)) == (op == "==");
    }
    const std::string_view left = value_of(node.left, environment, extra);
    const auto set = node.right.is_variable ? environment.sets.find(node.right.text) : environment.sets.end();
    if (op.ends_with("in") && set != environment.sets.end()) return has(set->second, left) == (op == "in");
    const std::string_view right = value_of(node.right, environment, extra);
    if (op.ends_with("in")) return contains(right, left) == (op == "in");

    if (is_version_variable(node.left.is_variable ? node.left.text : node.right.text)) {
        if (const auto result = compare_versions(node, std::string(left), std::string(right))) return *result;
    }
    if (op == "~=" || op == "===") throw bad_input(fmt::format("{} compares only versions: {}", op, node_text(node)));
    if (op == "<" || op == ">") return false;
    return (left == right) != (op == "!=");
}

bool holds(const Node& node, const MarkerEnvironment& environment, std::string_view extra) {
    if (node.children.empty()) return compare(node, environment, extra);
    const auto child_holds = [&](const Node& child) { return holds(child, environment, extra); };
    return std::string_view(node.op) == "and" ? std::ranges::all_of(node.children, child_holds)
                                              : std::ranges::any_of(node.children, child_holds);
}

}  // namespace

Marker Marker::parse(std::string_view text) {
    if (std::ranges::count(text, '(') > most_parentheses) {
        throw bad_input(fmt::format("the marker has more than {} parentheses", most_parentheses));
    }
    Builder builder;
    GrammarInput input(text);
    if (!peg::parse<marker_rule::Whole, MarkerAction, TrackProgress>(input, builder)) {
        const std::string_view rest = text.substr(input.furthest());
        const bool curly = contains(rest, "\u201c") || contains(rest, "\u2018");
        throw bad_input(rest.empty() ? "the marker ends too early" : "the marker has an unexpected " + quote(rest),
                        curly ? "Use straight quotes." : "A marker reads like: python_version >= \"3.9\"");
    }
    return Marker(std::move(builder.nodes.back()));
}

bool Marker::evaluate(const MarkerEnvironment& environment, std::string_view extra) const {
    return holds(*root_, environment, normalize_name(extra));
}

std::string Marker::text() const {
    return node_text(*root_);
}

std::string all_markers(const Strings& markers) {
    Strings parts;
    for (const std::string& marker : markers) {
        if (!marker.empty()) add_once(parts, marker);
    }
    for (std::string& part : parts) {
        if (parts.size() > 1 && contains(part, " or ")) part = fmt::format("({})", part);
    }
    return join(parts, " and ");
}

}  // namespace wg
