// The blocks of code in Markdown. They are written for a reader, who skips some and chooses among others.
#include "packaging/name.hpp"
#include "recipes/conda.hpp"
#include "recipes/formats.hpp"
#include "recipes/shell.hpp"

namespace wg::recipe {
namespace {

constexpr size_t most_ways = 16;

using CodeBlock = std::vector<Word>;

bool is_for_shell(std::string_view language) {
    return is_one_of(lower(language),
                     {"", "bash", "sh", "shell", "zsh", "console", "shell-session", "shellscript", "text", "txt",
                      "terminal", "commandline", "cmd", "python", "py", "angular2html"});
}

/// Without `$ ` or `(env) $ `.
std::string_view without_prompt(std::string_view line) {
    if (line.starts_with('(') && after(line, ") ").starts_with("$ ")) line = after(line, ") ");
    for (const std::string_view prompt : {"$ ", "% ", "> ", "!", "%"}) {
        if (line.starts_with(prompt) && !line.starts_with("! ")) return line.substr(prompt.size());
    }
    return line;
}

bool starts_with_tool(std::string_view line) {
    const std::string_view program = before(line, " ");
    return is_conda(program) || is_one_of(program, {"pip", "pip3", "uv", "git", "cd", "source"}) ||
           line.starts_with("python -m ");
}

bool is_list_mark(std::string_view text) {
    return is_one_of(text, {"*", "-"}) || (text.ends_with('.') && parse_number(before(text, ".")));
}

/// https://spec.commonmark.org/current/#fenced-code-blocks
class BlockFinder {
public:
    std::vector<CodeBlock> find(std::string_view text) {
        for (const std::string_view line : lines(text)) {
            ++number_;
            is_in_comment_ |= marks_.empty() && trim(line).starts_with("<!--");
            if (is_in_comment_) {
                is_in_comment_ = !contains(line, "-->");
            } else {
                marks_.empty() ? read_prose(line) : read_code(line);
            }
        }
        std::erase_if(blocks_, [](const CodeBlock& block) { return block.empty(); });
        return std::move(blocks_);
    }

private:
    void read_prose(std::string_view line) {
        // A block in a list is indented, and one in a quotation has `>` before each line.
        const size_t start = std::min(line.find_first_not_of(" \t>"), line.size());
        const std::string_view rest = line.substr(start);
        const std::string_view marks = rest.substr(0, rest.find_first_not_of(rest.starts_with('~') ? '~' : '`'));
        if (marks.size() >= 3 && !contains(rest.substr(marks.size()), "`")) {
            marks_ = marks;
            margin_ = line.substr(0, start);
            is_for_shell_ = is_for_shell(before(trim(rest.substr(marks.size())), " "));
            blocks_.emplace_back();
        } else if ((line.starts_with("    ") || line.starts_with('\t')) && starts_with_tool(without_prompt(rest))) {
            blocks_.back().push_back({std::string(without_prompt(rest)), number_});
        } else if (const std::string_view item = after(rest, " `");
                   is_list_mark(before(rest, " `")) && contains(item, "`") && starts_with_tool(item)) {
            blocks_.back().push_back({std::string(before(item, "`")), number_});
        }
    }

    void read_code(std::string_view line) {
        line.remove_prefix(static_cast<size_t>(std::ranges::mismatch(line, margin_).in1 - line.begin()));
        const std::string_view plain = trim(line);
        if (plain.starts_with(marks_) && plain.find_first_not_of(marks_.front()) == std::string_view::npos) {
            marks_ = {};
            blocks_.emplace_back();
        } else if (is_for_shell_) {
            // Nobody sees a space after a backslash.
            const std::string_view code = without_prompt(plain) == plain
                                              ? line.substr(0, line.find_last_not_of(" \t") + 1)
                                              : without_prompt(plain);
            blocks_.back().push_back({std::string(code), number_});
        }
    }

    std::vector<CodeBlock> blocks_{1};
    size_t number_ = 0;
    /// Of the fence that is open.
    std::string_view marks_;
    std::string_view margin_;
    bool is_for_shell_ = false;
    bool is_in_comment_ = false;
};

/// A block may hold output or prose too, so each line that is no command is passed over.
void run_block(const std::string& path, const CodeBlock& block, Shell& shell, Steps& steps) {
    ShellText whole(path);
    for (const Word& line : block) whole.add(line.text + "\n", line.line);
    if (is_shell_code(whole)) return shell.run(std::move(whole));
    for (size_t i = 0; i < block.size(); ++i) {
        ShellText code(path);
        const Word& first = block[i];
        code.add(first.text + "\n", first.line);
        for (; block[i].text.ends_with('\\') && i + 1 < block.size(); ++i)
            code.add(block[i + 1].text + "\n", block[i + 1].line);
        if (is_shell_code(code)) {
            shell.run(std::move(code));
        } else if (starts_with_tool(trim(first.text)) && contains(first.text, " install ")) {
            steps.push_back({fmt::format("{}:{}", path, first.line), Unknown{"it is not a command as it stands"}});
        }
    }
}

class WayFinder {
public:
    WayFinder(std::vector<Steps> blocks, const Facts& facts) : facts_(facts) {
        for (size_t number = 0; number < blocks.size(); ++number) {
            for (Step& step : blocks[number]) {
                const bool starts_anew = std::holds_alternative<NewEnvironment>(step.action) &&
                                         !std::get<NewEnvironment>(step.action).name.empty();
                if (sections_.empty() || starts_anew) sections_.emplace_back();
                sections_.back().push_back({std::move(step), number});
            }
        }
    }

    std::vector<std::pair<std::string, Steps>> ways() {
        for (const Section& section : sections_) {
            const size_t known = ways_.size();
            for (const Entry& entry : section) {
                if (chooses_build(entry.step)) add_way(section, &entry);
            }
            if (ways_.size() == known) add_way(section, nullptr);
        }
        return std::move(ways_);
    }

private:
    struct Entry {
        Step step;
        size_t block;
    };
    /// From one new environment to the next.
    using Section = std::vector<Entry>;

    [[nodiscard]] bool names_build(std::string_view word) const {
        const std::string name = normalize_name(word.substr(0, word.find_first_of("=<>~![ ")));
        if (facts_.packages.is_framework(name)) return true;
        // `requirements-rocm.txt`, `.[cu128]`.
        const std::string variant = lower(word.ends_with(".txt") ? after_last(word, '/') : after(word, "["));
        return std::ranges::any_of(words(variant, "-_.,]"), [](std::string_view part) {
            return Stack::parse(part) ||
                   is_one_of(part, {"gpu", "amd", "nvidia", "intel", "mac", "macos", "apple", "mps", "npu", "windows"});
        });
    }

    /// Two such steps in a manual are alternatives.
    [[nodiscard]] bool chooses_build(const Step& step) const {
        if (const auto* conda = std::get_if<CondaInstall>(&step.action)) {
            return std::ranges::any_of(
                conda->specs, [&](const CondaSpec& spec) { return names_build(python_name(spec.name, facts_)); });
        }
        const bool is_install =
            std::holds_alternative<PipInstall>(step.action) || std::holds_alternative<ProjectSync>(step.action);
        return is_install && std::ranges::any_of(step.command, [&](const std::string& word) {
                   return names_build(word) || (Stack::parse(word) && std::holds_alternative<ProjectSync>(step.action));
               });
    }

    /// It installs the project, or its list of requirements.
    static bool installs_project(const Step& step) {
        const auto* pip = std::get_if<PipInstall>(&step.action);
        const auto is_path = [](const Word& word) { return word.text.starts_with('/'); };
        return pip == nullptr ? std::holds_alternative<ProjectSync>(step.action)
                              : std::ranges::any_of(pip->words, is_path);
    }

    /// The blocks up to the one that completes the install are needed. Each later one may be skipped.
    void add_way(const Section& section, const Entry* choice) {
        const auto is_install = [](const Entry& entry) {
            return std::holds_alternative<PipInstall>(entry.step.action);
        };
        const auto is_taken = [&](const Entry& entry) { return &entry == choice || !chooses_build(entry.step); };
        auto last = std::ranges::find_if(
            section, [&](const Entry& entry) { return is_taken(entry) && installs_project(entry.step); });
        if (last == section.end()) last = std::ranges::find_if(section, is_install);
        const size_t needed = std::max(last == section.end() ? section.front().block : last->block,
                                       choice == nullptr ? 0 : choice->block);
        Steps steps;
        std::map<size_t, Steps> optional;
        for (const Entry& entry : section) {
            if (is_taken(entry)) (entry.block <= needed ? steps : optional[entry.block]).push_back(entry.step);
        }
        for (auto& [number, own] : optional) steps.push_back({own.front().place, Optional{std::move(own)}});
        bool installs = false;
        for_each_step(steps, [&](const Step& step, bool /*is_certain*/) { installs |= !step.command.empty(); });
        if (installs && ways_.size() < most_ways)
            ways_.emplace_back(choice == nullptr ? section.front().step.place : choice->step.place, std::move(steps));
    }

    const Facts& facts_;
    std::vector<Section> sections_;
    std::vector<std::pair<std::string, Steps>> ways_;
};

}  // namespace

std::vector<std::pair<std::string, Steps>> read_manual(const std::string& path, Workplace& workplace,
                                                       Reading& reading) {
    const std::string text = reading.read(path);
    std::vector<Steps> blocks;
    for (const CodeBlock& block : BlockFinder().find(text)) {
        Steps& steps = blocks.emplace_back();
        Shell shell(workplace, reading, steps);
        const std::string folder = workplace.variables.text("PWD");
        run_block(path, block, shell, steps);
        const auto entry =
            std::ranges::find_if(block, [](const Word& line) { return contains(line.text, "docker run"); });
        if (entry != block.end() && !steps.empty() && !steps.back().command.empty())
            steps.insert(steps.begin(), {fmt::format("{}:{}", path, entry->line),
                                         Unknown{"what follows is meant for a container"}, steps.back().environments});
        // A reader finds the way back from a folder that one block has entered.
        if (workplace.files.folder_at(workplace.path(".")) != reading.root) workplace.variables.set("PWD", {folder});
    }
    return WayFinder(std::move(blocks), reading.facts).ways();
}

}  // namespace wg::recipe
