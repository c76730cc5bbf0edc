#pragma once

#include <string_view>
#include <tao/pegtl.hpp>

// For source files only: PEGTL is heavy.
namespace wg {

namespace peg = tao::pegtl;

/// Input that remembers how far any rule got, which is where a syntax error lies.
class GrammarInput : public peg::memory_input<peg::tracking_mode::lazy, peg::eol::lf, const char*> {
public:
    explicit GrammarInput(std::string_view text)
        : memory_input(text.data(), text.data() + text.size(), ""), furthest_(text.data()) {}

    void note_progress() { furthest_ = std::max(furthest_, current()); }
    [[nodiscard]] size_t furthest() const { return static_cast<size_t>(furthest_ - begin()); }

private:
    const char* furthest_;
};

template <class Rule>
struct TrackProgress : peg::normal<Rule> {
    template <class... States>
    static void success(GrammarInput& input, States&&... /*states*/) {
        input.note_progress();
    }
};

}  // namespace wg
