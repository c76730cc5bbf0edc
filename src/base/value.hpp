#pragma once

#include <concepts>

#include "base/text.hpp"

namespace wg {

/// A JSON or TOML value. It keeps the parsers' heavy headers out of every other file.
class Value {
public:
    enum class Kind { null, boolean, number, string, array, object };
    using Member = std::pair<std::string, Value>;

    Value() = default;
    Value(std::nullptr_t) {}
    Value(bool flag) : kind_(Kind::boolean), text_(flag ? "true" : "false") {}
    Value(std::string text) : kind_(Kind::string), text_(std::move(text)) {}
    Value(std::string_view text) : Value(std::string(text)) {}
    Value(const char* text) : Value(std::string(text)) {}
    Value(const Strings& items);
    template <std::integral Integer>
    Value(Integer number) : kind_(Kind::number), text_(std::to_string(number)) {}

    static Value number(std::string text);
    static Value array(std::vector<Value> items = {});
    static Value object(std::initializer_list<Member> members = {});
    static Value text_or_null(std::string_view text) { return text.empty() ? Value() : Value(text); }

    Value& push(Value item);
    /// Adds a member, or replaces the one of that key.
    Value& set(const std::string& key, Value value);
    void set_line(uint32_t line) { line_ = line; }

    [[nodiscard]] Kind kind() const { return kind_; }
    [[nodiscard]] bool is(Kind kind) const { return kind_ == kind; }
    [[nodiscard]] bool is_null() const { return kind_ == Kind::null; }
    [[nodiscard]] bool is_true() const { return kind_ == Kind::boolean && text_ == "true"; }
    /// A scalar as it reads, and nothing for the other kinds.
    [[nodiscard]] const std::string& text() const { return text_; }
    /// The source line, or 0 if the parser tells none.
    [[nodiscard]] uint32_t line() const { return line_; }
    [[nodiscard]] const std::vector<Value>& items() const { return items_; }
    [[nodiscard]] const std::vector<Member>& members() const { return members_; }
    /// A missing member is null.
    const Value& operator[](std::string_view key) const;

    /// These throw if the value is of another kind, calling it `name`. Null counts as empty.
    [[nodiscard]] const std::string& as_text(std::string_view name) const;
    [[nodiscard]] const std::vector<Value>& as_array(std::string_view name) const;
    [[nodiscard]] Strings as_strings(std::string_view name) const;

    /// Indented JSON, ending in a newline.
    [[nodiscard]] std::string to_json() const;

private:
    void require(Kind kind, std::string_view name) const;
    void write(std::string& out, size_t depth) const;

    Kind kind_ = Kind::null;
    uint32_t line_ = 0;
    std::string text_;
    std::vector<Value> items_;
    std::vector<Member> members_;
};

/// From a map, or from a list of keys with their values.
template <class Pairs>
Value object_of(const Pairs& pairs) {
    Value object = Value::object();
    for (const auto& [key, item] : pairs) object.set(key, item);
    return object;
}

/// Each throws on bad syntax, naming the line.
Value parse_json(std::string_view text);
Value parse_toml(std::string_view text);
/// The first document. Every scalar is text, except that an empty one is null.
Value parse_yaml(std::string_view text);

/// `file:line`, or `file` where the line is unknown.
std::string place_of(const Value& value, const std::string& file);

}  // namespace wg
