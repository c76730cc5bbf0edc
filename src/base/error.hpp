#pragma once

#include <stdexcept>
#include <string>
#include <utility>

#include "base/text.hpp"

namespace wg {

/// Whose fault a failure is. The values are the program's exit statuses.
enum class Fault { bad_input = 2, environment = 3 };

/// A failure that ends the command. A refusal is an answer, not an Error.
class Error : public std::runtime_error {
public:
    Error(Fault fault, const std::string& message, std::string hint)
        : std::runtime_error(message), fault_(fault), hint_(std::move(hint)) {}

    [[nodiscard]] Fault fault() const { return fault_; }
    [[nodiscard]] const std::string& hint() const { return hint_; }

    /// The same failure, with the place (a file and line, a flag, a URL) in front.
    [[nodiscard]] Error at(const std::string& place) const {
        // `what` would end at a zero byte.
        const std::string shown = replace_all(place, std::string(1, '\0'), "\\x00");
        return {fault_, place.empty() ? what() : shown + ": " + what(), hint_};
    }
    [[nodiscard]] Error as(Fault fault) const { return {fault, what(), hint_}; }

private:
    Fault fault_;
    std::string hint_;
};

inline Error bad_input(const std::string& message, std::string hint = {}) {
    return {Fault::bad_input, message, std::move(hint)};
}

inline Error environment_error(const std::string& message, std::string hint = {}) {
    return {Fault::environment, message, std::move(hint)};
}

/// Runs `work`, naming `place` in any Error that it throws.
template <class Work>
auto at_place(const std::string& place, Work&& work) {
    try {
        return std::forward<Work>(work)();
    } catch (const Error& error) {
        throw error.at(place);
    }
}

}  // namespace wg
