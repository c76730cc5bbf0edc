#pragma once

#include <map>

#include "base/text.hpp"
#include "base/variables.hpp"

namespace wg::recipe {

/// Stands in a text before the spelling of what only a run could tell, as in `cu\1$CUDA`.
constexpr char unknown_mark = '\1';

inline std::string unknown_text(std::string_view spelling) {
    return unknown_mark + std::string(spelling);
}
inline bool is_known(std::string_view text) {
    return text.find(unknown_mark) == std::string_view::npos;
}
inline std::string_view known_start(std::string_view text) {
    return text.substr(0, text.find(unknown_mark));
}
/// For a message.
inline std::string spelled(std::string text) {
    std::erase(text, unknown_mark);
    return text;
}

/// What a shell's variables are known to hold. One that was never touched is the caller's, and so not known.
/// The arguments are the array `@`, and the working folder is `PWD`.
class ShellVariables {
public:
    struct Variable {
        /// Empty once it is unset.
        Strings values;
        bool is_exported = false;

        friend bool operator==(const Variable&, const Variable&) = default;
    };
    /// None for a variable that is the caller's.
    using Changes = std::map<std::string, std::optional<Variable>>;

    /// Null for one of the caller's.
    [[nodiscard]] const Variable* find(std::string_view name) const;
    [[nodiscard]] std::optional<Variable> copy_of(const std::string& name) const;
    /// These are empty for one of the caller's.
    [[nodiscard]] Strings values(const std::string& name) const { return copy_of(name).value_or(Variable()).values; }
    [[nodiscard]] std::string text(std::string_view name) const;
    [[nodiscard]] Variables exported() const;

    void put(const std::string& name, std::optional<Variable> variable);
    /// It stays exported if it was.
    void set(const std::string& name, Strings values, bool exports = false);
    void forget(const std::string& name);

    /// These cost as much as has changed, however many variables there are.
    [[nodiscard]] size_t checkpoint() const { return journal_.size(); }
    [[nodiscard]] Changes changes_since(size_t checkpoint) const;
    void go_back(size_t checkpoint);
    /// Keeps what all the ways agree on.
    void merge(const std::vector<Changes>& ways);

private:
    std::map<std::string, Variable, std::less<>> values_;
    /// The earlier value of each that was changed.
    std::vector<std::pair<std::string, std::optional<Variable>>> journal_;
};

}  // namespace wg::recipe
