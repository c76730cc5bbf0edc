#pragma once

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "base/code.hpp"
#include "base/text.hpp"

namespace wg {

enum class Severity { note, warning, error };

/// Something the user should know.
struct Notice {
    Code code;
    std::string message;
    Severity severity = Severity::warning;
    /// Empty unless it tells a finding about one package.
    std::string package;
    /// `file:line`, where the message starts with that.
    std::string place;

    /// Whether they read the same.
    friend bool operator==(const Notice& one, const Notice& other) {
        return one.code == other.code && one.message == other.message && one.severity == other.severity;
    }
};

/// Notices in order of arrival, each once.
class Notices {
public:
    void add(Notice notice) {
        if (std::ranges::find(items_, notice) == items_.end()) items_.push_back(std::move(notice));
    }
    void add(const Notices& others) {
        for (const Notice& notice : others) add(notice);
    }
    void remove(const Code& code) {
        std::erase_if(items_, [&](const Notice& notice) { return notice.code == code; });
    }
    void warn(Code code, std::string message) { add({std::move(code), std::move(message), Severity::warning}); }
    void note(Code code, std::string message) { add({std::move(code), std::move(message), Severity::note}); }

    [[nodiscard]] std::vector<Notice>::const_iterator begin() const { return items_.begin(); }
    [[nodiscard]] std::vector<Notice>::const_iterator end() const { return items_.end(); }
    /// The first with that code, or null.
    [[nodiscard]] const Notice* find(const Code& code) const { return find_by(items_, code, &Notice::code); }
    [[nodiscard]] bool contains(const Code& code) const { return find(code) != nullptr; }
    [[nodiscard]] bool empty() const { return items_.empty(); }

private:
    std::vector<Notice> items_;
};

}  // namespace wg
