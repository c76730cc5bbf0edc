#include <simdjson.h>
#include <tao/pegtl/contrib/json.hpp>

#include "base/error.hpp"
#include "base/grammar.hpp"
#include "base/quoting.hpp"
#include "base/value.hpp"

namespace wg {
namespace {

constexpr size_t deepest_nesting = 64;

Value convert(simdjson::dom::element element) {
    using Type = simdjson::dom::element_type;
    switch (element.type()) {
        case Type::ARRAY: {
            Value array = Value::array();
            for (const simdjson::dom::element item : simdjson::dom::array(element)) array.push(convert(item));
            return array;
        }
        case Type::OBJECT: {
            Value object = Value::object();
            for (const auto [key, value] : simdjson::dom::object(element)) {
                if (!object[key].is_null()) throw bad_input(fmt::format("the key {} is given twice", quote(key)));
                object.set(std::string(key), convert(value));
            }
            return object;
        }
        case Type::STRING: return element.get_string().value();
        case Type::BOOL: return element.get_bool().value();
        case Type::NULL_VALUE: return {};
        default: return Value::number(simdjson::minify(element));
    }
}

/// simdjson tells no position, so a second parser finds it.
Error syntax_error(std::string_view text, simdjson::error_code code) {
    if (code == simdjson::DEPTH_ERROR || std::ranges::count(text, '[') + std::ranges::count(text, '{') > 2000) {
        return bad_input(fmt::format("not valid JSON: {}", simdjson::error_message(code)));
    }
    GrammarInput input(text);
    peg::parse<peg::seq<peg::json::text, peg::eof>, peg::nothing, TrackProgress>(input);
    const std::string_view good = text.substr(0, input.furthest());
    const std::string_view rest = before(text.substr(good.size()), "\n").substr(0, 20);
    return bad_input(fmt::format("not valid JSON at line {}, column {}: {}", std::ranges::count(good, '\n') + 1,
                                 after_last(good, '\n').size() + 1,
                                 good.size() == text.size() ? "it ends too early" : "unexpected " + quote(rest)));
}

}  // namespace

Value parse_json(std::string_view text) {
    const simdjson::padded_string padded(text);
    simdjson::dom::parser parser;
    simdjson::dom::element root;
    simdjson::error_code code = parser.allocate(padded.size(), deepest_nesting);
    if (code == simdjson::SUCCESS) code = parser.parse(padded).get(root);
    if (code != simdjson::SUCCESS) throw syntax_error(text, code);
    return convert(root);
}

}  // namespace wg
