#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>

namespace wg {

/// A process's environment variables, as a value.
class Variables {
public:
    using Map = std::map<std::string, std::string, std::less<>>;

    Variables() = default;
    explicit Variables(Map values) : values_(std::move(values)) {}

    /// An unset variable is empty.
    const std::string& operator[](std::string_view name) const {
        static const std::string unset;
        const auto found = values_.find(name);
        return found == values_.end() ? unset : found->second;
    }
    /// The first of `names` that is not empty.
    [[nodiscard]] std::string first_of(std::initializer_list<std::string_view> names) const {
        for (const std::string_view name : names) {
            if (!(*this)[name].empty()) return (*this)[name];
        }
        return {};
    }
    [[nodiscard]] bool is_set(std::string_view name) const { return values_.contains(name); }
    [[nodiscard]] const Map& all() const { return values_; }

    void set(const std::string& name, std::string value) { values_[name] = std::move(value); }
    void unset(const std::string& name) { values_.erase(name); }

private:
    Map values_;
};

}  // namespace wg
