#define TOML_ENABLE_FORMATTERS 0
#include <toml++/toml.h>

#include <sstream>

#include "base/error.hpp"
#include "base/value.hpp"

namespace wg {
namespace {

Value convert(const toml::node& node) {
    Value value;
    if (const auto* table = node.as_table()) {
        value = Value::object();
        for (const auto& [key, member] : *table) value.set(std::string(key.str()), convert(member));
    } else if (const auto* array = node.as_array()) {
        value = Value::array();
        for (const toml::node& item : *array) value.push(convert(item));
    } else if (const auto* text = node.as_string()) {
        value = text->get();
    } else if (const auto* integer = node.as_integer()) {
        value = integer->get();
    } else if (const auto* real = node.as_floating_point()) {
        value = Value::number(fmt::format("{:#}", real->get()));
    } else if (const auto* flag = node.as_boolean()) {
        value = flag->get();
    } else {
        std::ostringstream moment;
        if (const auto* date = node.as_date()) moment << date->get();
        if (const auto* time = node.as_date_time()) moment << time->get();
        value = moment.str();
    }
    value.set_line(node.source().begin.line);
    return value;
}

}  // namespace

Value parse_toml(std::string_view text) {
    try {
        return convert(toml::parse(text));
    } catch (const toml::parse_error& error) {
        throw bad_input(fmt::format("not valid TOML at line {}, column {}: {}", error.source().begin.line,
                                    error.source().begin.column, error.description()));
    }
}

}  // namespace wg
