#pragma once

#include <string>
#include <utility>
#include <variant>

namespace wheelguard {

/// Why no answer could be given. A refusal is an answer, not an Error.
struct Error {
    /// What the program would exit with: 2 for bad input, 3 for the network, cache or environment.
    int status = 0;
    std::string message;
    /// What to do about it; may be empty.
    std::string hint;
};

/// A value or an Error, with the member names of `std::expected`.
template <class T>
class [[nodiscard]] Result {
public:
    Result(T value) : content_(std::move(value)) {}
    Result(Error error) : content_(std::move(error)) {}

    [[nodiscard]] bool has_value() const { return content_.index() == 0; }
    explicit operator bool() const { return has_value(); }

    /// Each throws `std::bad_variant_access` if the result holds the other.
    [[nodiscard]] const T& value() const { return std::get<0>(content_); }
    [[nodiscard]] const Error& error() const { return std::get<1>(content_); }
    const T& operator*() const { return value(); }
    const T* operator->() const { return &value(); }

private:
    std::variant<T, Error> content_;
};

}  // namespace wheelguard
