#pragma once

#include "base/notice.hpp"
#include "base/text.hpp"

namespace wg {

enum class Colour { plain, bold, green, yellow, red, dim };

struct Look {
    bool colour = false;
    size_t width = 120;
};

struct Cell {
    Cell(std::string words, Colour tint = Colour::plain) : text(std::move(words)), colour(tint) {}
    Cell(const char* words) : text(words) {}

    std::string text;
    Colour colour = Colour::plain;
};

using Cells = std::vector<Cell>;

/// Text for a terminal. Whatever is put in comes out as harmless text.
class TextPage {
public:
    explicit TextPage(Look look) : look_(look) {}

    /// The cells, one after another.
    TextPage& line(const Cells& cells = {});
    /// An indented table with aligned columns.
    TextPage& table(const std::vector<Cells>& rows);
    /// A blank line and a title.
    TextPage& heading(const std::string& title);
    TextPage& notice(const Notice& notice);

    [[nodiscard]] const Look& look() const { return look_; }
    [[nodiscard]] const std::string& text() const { return text_; }

private:
    void add(const std::string& safe_text, Colour colour);

    Look look_;
    std::string text_;
};

}  // namespace wg
