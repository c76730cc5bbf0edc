// The shell commands in a Jupyter notebook: https://ipython.readthedocs.io/en/stable/interactive/magics.html
#include "base/quoting.hpp"
#include "recipes/formats.hpp"
#include "recipes/shell.hpp"

namespace wg::recipe {
namespace {

/// Outputs with pictures make notebooks large.
constexpr size_t most_notebook_megabytes = 64;

/// Finds the line of the file for each piece of source, which the JSON parser does not tell. They are asked for in
/// order.
class LineFinder {
public:
    explicit LineFinder(std::string_view text) : rest_(text) {}

    void go_to_source() { go_to("\"source\""); }

    size_t line_of(std::string_view source) {
        // Writers differ in what they escape.
        const auto* end =
            std::ranges::find_if(source, [](char c) { return c < ' ' || c > '~' || contains("\"\\/<>&'=", {&c, 1}); });
        go_to({source.begin(), end});
        return line_;
    }

private:
    void go_to(std::string_view piece) {
        const size_t at = is_lost_ ? std::string_view::npos : rest_.find(piece);
        is_lost_ = at == std::string_view::npos;
        if (is_lost_) return;
        line_ += static_cast<size_t>(std::ranges::count(rest_.substr(0, at), '\n'));
        rest_.remove_prefix(at + piece.size());
    }

    std::string_view rest_;
    size_t line_ = 1;
    bool is_lost_ = false;
};

/// IPython fills in `{expression}`.
std::string without_python(std::string_view command) {
    std::string text;
    while (contains(after(command, "{"), "}")) {
        const std::string_view start = before(command, "{");
        const std::string_view inside = before(after(command, "{"), "}");
        text += start;
        if (start.ends_with('$')) {
            text += fmt::format("{{{}}}", inside);
        } else {
            text += inside == "sys.executable" ? "python" : unknown_text("{…}");
        }
        command = after(after(command, "{"), "}");
    }
    return text.append(command);
}

std::string as_export(std::string_view setting) {
    const size_t end = std::min(setting.find_first_of("= "), setting.size());
    return fmt::format("export {}={}", setting.substr(0, end),
                       shell_quote(trim(setting.substr(std::min(end + 1, setting.size())))));
}

/// Each `!` line has a shell of its own.
Steps steps_of_code(ShellText code, bool stays, bool is_conditional, Workplace& workplace, Reading& reading) {
    const std::string place = code.place_at(code.text());
    if (!is_shell_code(code))
        return contains(code.text(), "install") ? Steps{{place, Unknown{"the shell would not take this line"}}}
                                                : Steps();
    Steps steps;
    Shell shell(workplace, reading, steps);
    stays ? shell.run(std::move(code)) : shell.run_apart(std::move(code), {});
    if (is_conditional && !steps.empty()) return {{place, Branches{{steps, {}}}}};
    return steps;
}

void read_cell(const std::string& path, const Words& cell, Workplace& workplace, Reading& reading, Steps& steps) {
    const Views first = words(cell.front().text);
    if (!first.empty() && is_one_of(first.front(), {"%%bash", "%%sh", "%%shell"})) {
        ShellText code(path);
        for (size_t i = 1; i < cell.size(); ++i) code.add(cell[i].text + "\n", cell[i].line);
        return append(steps, steps_of_code(std::move(code), false, false, workplace, reading));
    }
    if (!first.empty() && first.front() == "%%writefile") return note_written(workplace, std::string(first.back()), {});
    for (size_t i = 0; i < cell.size(); ++i) {
        const std::string_view line = trim(cell[i].text);
        const std::string_view magic = line.starts_with('%') ? before(line.substr(1), " ") : before(line, " ");
        const bool is_tool =
            is_one_of(magic, {"pip", "uv", "conda", "mamba", "micromamba"}) && contains(line, " install ");
        const bool stays = line.starts_with('%') && is_one_of(magic, {"cd", "env", "set_env"});
        if (!line.starts_with('!') && !is_tool && !stays) continue;
        const bool is_conditional = cell[i].text.starts_with(' ') || cell[i].text.starts_with('\t');
        ShellText code(path);
        const std::string_view command =
            line.substr(line.find_first_not_of("!%") == std::string_view::npos ? 0 : line.find_first_not_of("!%"));
        code.add(without_python(magic.ends_with("env") && stays ? as_export(after(command, " ")) : command) + "\n",
                 cell[i].line);
        for (; trim(cell[i].text).ends_with('\\') && i + 1 < cell.size(); ++i)
            code.add(without_python(cell[i + 1].text) + "\n", cell[i + 1].line);
        append(steps, steps_of_code(std::move(code), stays, is_conditional, workplace, reading));
    }
}

}  // namespace

Steps read_notebook(const std::string& path, Workplace& workplace, Reading& reading) {
    const std::string text = reading.read(path, most_notebook_megabytes);
    const Value document = at_place(path, [&] { return parse_json(text); });
    if (!document["cells"].is(Value::Kind::array)) throw bad_input("it has no `cells`, so it is no notebook").at(path);
    Steps steps;
    LineFinder finder(text);
    for (const Value& cell : document["cells"].items()) {
        finder.go_to_source();
        std::string source = cell["source"].text();
        for (const Value& piece : cell["source"].items()) source += piece.text();
        if (cell["cell_type"].text() != "code") continue;
        std::vector<Word> all;
        for (const std::string_view line : lines(source))
            all.push_back({std::string(line), finder.line_of(trim(line))});
        if (!all.empty()) read_cell(path, all, workplace, reading, steps);
    }
    return steps;
}

}  // namespace wg::recipe
