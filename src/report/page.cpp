#include "report/page.hpp"

#include "base/quoting.hpp"

namespace wg {

void TextPage::add(const std::string& safe_text, Colour colour) {
    constexpr std::array<std::string_view, 6> codes = {"", "1", "32", "33", "31", "2"};
    const bool painted = look_.colour && colour != Colour::plain;
    text_ += painted ? fmt::format("\x1b[{}m{}\x1b[0m", codes.at(static_cast<size_t>(colour)), safe_text) : safe_text;
}

TextPage& TextPage::line(const Cells& cells) {
    for (const Cell& cell : cells) add(printable(cell.text), cell.colour);
    text_ += '\n';
    return *this;
}

TextPage& TextPage::table(const std::vector<Cells>& rows) {
    std::vector<size_t> widths;
    for (const Cells& row : rows) {
        widths.resize(std::max(widths.size(), row.size()));
        for (size_t i = 0; i + 1 < row.size(); ++i) widths[i] = std::max(widths[i], printable(row[i].text).size());
    }
    for (const Cells& row : rows) {
        size_t gap = 2;
        for (size_t i = 0; i < row.size(); ++i) {
            const std::string safe = printable(row[i].text);
            if (!safe.empty()) text_.append(std::exchange(gap, 0), ' ');
            add(safe, row[i].colour);
            gap += std::max(widths[i], safe.size()) - safe.size() + 2;
        }
        text_ += '\n';
    }
    return *this;
}

TextPage& TextPage::heading(const std::string& title) {
    return line().line({{title, Colour::bold}});
}

TextPage& TextPage::notice(const Notice& notice) {
    static const std::array<Cell, 3> labels = {
        {{"note: ", Colour::dim}, {"warning: ", Colour::yellow}, {"error: ", Colour::red}}};
    return line({labels.at(static_cast<size_t>(notice.severity)), notice.message});
}

}  // namespace wg
