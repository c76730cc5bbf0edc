#pragma once

#include <map>
#include <memory>

#include "base/text.hpp"

namespace wg {

/// The values that markers test.
struct MarkerEnvironment {
    std::map<std::string, std::string, std::less<>> values;
    /// `extras` and `dependency_groups`, which only lock files have. With `extra`, as in Poetry and uv.lock,
    /// `extra == "a" and extra != "b"` asks of all the chosen extras at once.
    std::map<std::string, Strings, std::less<>> sets;
};

/// An environment marker: `python_version < "3.8" and extra == "gpu"`.
class Marker {
public:
    static Marker parse(std::string_view text);

    /// Throws on a comparison that has no meaning, such as `os_name ~= "1.0"`.
    [[nodiscard]] bool evaluate(const MarkerEnvironment& environment, std::string_view extra = {}) const;
    /// The normal form.
    [[nodiscard]] std::string text() const;

    struct Operand {
        bool is_variable = false;
        std::string text;
    };

    /// A comparison of two operands, or `and` or `or` over children.
    struct Node {
        std::string op;
        Operand left;
        Operand right;
        std::vector<Node> children;
        bool in_parentheses = false;
    };

private:
    explicit Marker(Node root) : root_(std::make_shared<const Node>(std::move(root))) {}

    /// Apart, since most requirements have no marker, and would each carry the room for one.
    std::shared_ptr<const Node> root_;
};

/// The marker that holds where all of these do. An empty one always holds.
std::string all_markers(const Strings& markers);

}  // namespace wg
