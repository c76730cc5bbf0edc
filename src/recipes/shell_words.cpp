#include "recipes/shell_words.hpp"

#include "base/error.hpp"

namespace wg::recipe {
namespace {

constexpr size_t most_work = size_t{64} << 20;
/// A pattern is tried on each part of a value, so that is done only for short ones.
constexpr size_t longest_edited_value = 256;

std::string without_matching_end(const std::string& value, const std::string& pattern, std::string_view operation) {
    const bool is_start = operation.starts_with('#');
    for (size_t i = 0; i <= value.size(); ++i) {
        const size_t cut = operation.size() == 2 ? value.size() - i : i;
        if (is_start && matches_pattern(pattern, value.substr(0, cut))) return value.substr(cut);
        if (!is_start && matches_pattern(pattern, value.substr(value.size() - cut)))
            return value.substr(0, value.size() - cut);
    }
    return value;
}

std::optional<std::string> slice_of(const std::string& value, std::string_view range) {
    const auto start = parse_number(before(range, ":"));
    const auto length = contains(range, ":") ? parse_number(after(range, ":")) : value.size();
    if (!start || !length) return std::nullopt;
    return value.substr(std::min<size_t>(*start, value.size()), *length);
}

bool has_brace_list(std::string_view bare) {
    const std::string_view inside = before(after(bare, "{"), "}");
    return contains(inside, ",") || contains(inside, "..");
}

}  // namespace

void WorkBudget::spend(size_t units) {
    spent_ += units;
    if (spent_ <= most_work) return;
    throw bad_input(fmt::format("its loops, functions and variables expand to more than {} MB", most_work >> 20))
        .at(fmt::format("{}:{}", file_, line_));
}

std::optional<Strings> Expander::values_of(const Syntax& parameter) const {
    const std::string_view name = parameter.parts.front().text;
    const std::string_view subscript = parameter.parts.size() > 1 ? parameter.parts[1].text : "";
    const uint64_t position = parse_number(name).value_or(0);
    const bool is_about_arguments = position > 0 || is_one_of(name, {"@", "*", "#"});
    const ShellVariables::Variable* variable = variables_.find(is_about_arguments ? "@" : name);
    if (variable == nullptr) return std::nullopt;
    const Strings& values = variable->values;
    if (is_one_of(name, {"@", "*"}) || is_one_of(subscript, {"[@]", "[*]"})) return values;
    const auto index = subscript.empty() ? std::max<uint64_t>(position, 1) - 1
                                         : parse_number(subscript.substr(1, subscript.size() - 2));
    // What is not known may be any number of words.
    const bool is_counted = std::ranges::all_of(values, is_known) || (index == 0 && name != "#");
    if (!index || !is_counted) return Strings{unknown_text(fmt::format("${}", name))};
    if (name == "#") return Strings{std::to_string(values.size())};
    return *index < values.size() ? Strings{values[*index]} : Strings();
}

std::optional<std::string> Expander::replaced(const std::string& value, bool all, const Syntax& operand) {
    const auto slash = std::ranges::find_if(
        operand.parts, [](const Syntax& part) { return part.kind == Syntax::Kind::bare && part.text == "/"; });
    const std::string from = pattern({operand.kind, {}, {operand.parts.begin(), slash}});
    const std::string to =
        text({operand.kind, {}, {slash + (slash == operand.parts.end() ? 0 : 1), operand.parts.end()}});
    if (!is_known(from) || from.starts_with('#') || from.starts_with('%') || contains(to, "&")) return std::nullopt;
    std::string result;
    bool is_done = from.empty();
    for (size_t at = 0; at < value.size();) {
        size_t length = is_done ? 0 : value.size() - at;
        budget_.spend(length * from.size() + to.size());
        while (length > 0 && !matches_pattern(from, value.substr(at, length))) --length;
        result += length == 0 ? value.substr(at, 1) : to;
        at += std::max<size_t>(length, 1);
        is_done |= length > 0 && !all;
    }
    return result;
}

std::optional<std::string> Expander::edited(const std::string& value, std::string_view operation,
                                            const Syntax& operand) {
    if (operation.ends_with('?') || (operation.empty() && operand.parts.empty())) return value;
    if (!is_known(value) || value.size() > longest_edited_value || operation.empty()) return std::nullopt;
    if (operation.starts_with('/')) return replaced(value, operation == "//", operand);
    const std::string argument = pattern(operand);
    budget_.spend(value.size() * argument.size());
    if (!is_known(argument)) return std::nullopt;
    if (operation == ":") return slice_of(value, argument);
    if (operation == ",," || operation == "^^") return operation == ",," ? lower(value) : upper(value);
    return without_matching_end(value, argument, operation);
}

/// For `${a:-b}`, `${a:=b}` and `${a:+b}`. Returns whether the operand has taken the place of the values.
bool Expander::expand_operand(const Syntax& parameter, Strings& values, bool is_quoted, Pieces& pieces) {
    const std::string_view operation = parameter.parts[2].text;
    const Syntax& operand = parameter.parts[3];
    const bool is_set = operation.starts_with(':') ? !join(values, " ").empty() : !values.empty();
    if (operation.ends_with('=') && !is_set) {
        values = {text(operand)};
        variables_.set(std::string(parameter.parts.front().text), values);
    }
    if (operation.ends_with('=') || is_set == operation.ends_with('-')) return false;
    const size_t first = pieces.size();
    expand(operand, is_quoted, pieces);
    for (size_t i = first; i < pieces.size(); ++i) {
        if (pieces[i].kind == Piece::Kind::bare) pieces[i].kind = Piece::Kind::to_split;
    }
    return true;
}

void Expander::expand_parameter(const Syntax& parameter, bool is_quoted, Pieces& pieces) {
    const std::string name(parameter.parts.front().text);
    const bool has_braces = parameter.parts.size() > 1;
    const std::string_view operation = has_braces ? parameter.parts[2].text : "";
    const Piece unknown{is_quoted ? Piece::Kind::quoted : Piece::Kind::to_split, unknown_text("$" + name)};
    const std::optional<Strings> found = values_of(parameter);
    const bool has_default = operation.ends_with('-') || operation.ends_with('=');
    const bool slices_list = operation == ":" && (name == "@" || !parameter.parts[1].text.empty());
    // A default is what its author means where the caller sets nothing.
    if ((!found && (!has_default || name.starts_with('!'))) || slices_list) return pieces.push_back(unknown);
    Strings values = found.value_or(Strings());
    if (has_default || operation.ends_with('+')) {
        if (join(values, " ").starts_with(unknown_mark)) return pieces.push_back(unknown);
        if (expand_operand(parameter, values, is_quoted, pieces)) return;
    } else if (has_braces) {
        for (std::string& value : values) value = edited(value, operation, parameter.parts[3]).value_or(unknown.text);
    }
    if (name == "*" || contains(parameter.text, "[*]")) values = {join(values, " ")};
    for (const std::string& value : values) {
        if (&value != &values.front()) pieces.push_back({Piece::Kind::field_end, " "});
        budget_.spend(value.size() + sizeof(Piece));
        pieces.push_back({unknown.kind, value});
    }
}

void Expander::expand(const Syntax& part, bool is_quoted, Pieces& pieces) {
    using enum Syntax::Kind;
    const Piece::Kind result = is_quoted ? Piece::Kind::quoted : Piece::Kind::to_split;
    budget_.spend(part.parts.empty() ? part.text.size() + 1 : 1);
    if (part.kind == parameter) return expand_parameter(part, is_quoted, pieces);
    if (part.kind == substitution || part.kind == backticks) return pieces.push_back({result, output_of_(part)});
    if (part.kind == opaque) return pieces.push_back({result, unknown_text("$(…)")});
    if (part.kind == bare || part.kind == literal)
        return pieces.push_back(
            {part.kind == bare && !is_quoted ? Piece::Kind::bare : Piece::Kind::quoted, std::string(part.text)});
    // Quotes make a word even of nothing, but not of an empty list.
    const bool is_list = part.parts.size() == 1 && part.parts.front().kind == parameter && contains(part.text, "@");
    if (part.kind == quoted && !is_list) pieces.push_back({Piece::Kind::quoted, {}});
    for (const Syntax& inner : part.parts) expand(inner, is_quoted || part.kind == quoted, pieces);
}

Strings Expander::fields(const Syntax& word) {
    Pieces pieces;
    expand(word, false, pieces);
    const std::string separators = variables_.text("IFS");
    Strings all;
    bool is_open = false;
    const auto add = [&](std::string_view text) {
        if (!std::exchange(is_open, true)) all.emplace_back();
        all.back() += text;
    };
    for (const auto& [kind, text] : pieces) {
        const bool is_unknown = kind == Piece::Kind::bare
                                    ? has_brace_list(text)
                                    : kind == Piece::Kind::to_split && !separators.empty() &&
                                          text.find_first_of(" " + separators) != std::string::npos;
        if (kind == Piece::Kind::field_end) {
            is_open = false;
        } else if (is_unknown || kind != Piece::Kind::to_split) {
            add(is_unknown ? unknown_text(text) : text);
        } else {
            for (const char& c : text) is_space(c) ? void(is_open = false) : add({&c, 1});
        }
    }
    budget_.spend(all.size() * sizeof(std::string));
    return all;
}

std::string Expander::text(const Syntax& word) {
    Pieces pieces;
    expand(word, false, pieces);
    std::string whole;
    for (const Piece& piece : pieces) whole += piece.text;
    return whole;
}

std::string Expander::pattern(const Syntax& word) {
    Pieces pieces;
    expand(word, false, pieces);
    std::string whole;
    for (const Piece& piece : pieces) {
        for (const char c : piece.text) whole.append(piece.kind == Piece::Kind::quoted ? 1 : 0, '\\').push_back(c);
        // bash's extended patterns, such as `@(a|b)`.
        if (piece.kind != Piece::Kind::quoted && contains(piece.text, "(")) whole += unknown_mark;
    }
    return whole;
}

}  // namespace wg::recipe
