#pragma once

#include <tao/pegtl.hpp>

#include <string_view>

// For source files only: PEGTL is heavy.
namespace wg {

namespace peg = tao::pegtl;

/// Input that remembers how far any rule got, which is where a syntax error lies.
class GrammarInput : public peg::memory_input<peg::tracking_mode::lazy, peg::eol::lf, const char*> {
public:
    explicit GrammarInput(std::string_view text)
        : memory_input(text.data(), text.data() + text.size(), ""), furthest_(text.data()) {}

    void note_progress() const { furthest_ = std::max(furthest_, current()); }
    [[nodiscard]] size_t furthest() const { return static_cast<size_t>(furthest_ - begin()); }

private:
    mutable const char* furthest_;  // PEGTL shows its hooks only a constant input.
};

template <class Rule>
struct TrackProgress : peg::normal<Rule> {
    template <class... States>
    static void success(const GrammarInput& input, States&&... /*states*/) {
        input.note_progress();
    }
};

}  // namespace wg
