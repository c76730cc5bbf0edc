// https://docs.docker.com/reference/dockerfile/
#include "base/quoting.hpp"
#include "recipes/image_build.hpp"

namespace wg::recipe {
namespace {

struct Instruction {
    /// In lower case.
    std::string name;
    size_t line = 0;
    /// Such as `--from=build`.
    Strings flags;
    /// The rest, with its lines joined.
    ShellText text;
    /// The first here-document.
    std::optional<ShellText> document;
};

class InstructionSplitter {
public:
    InstructionSplitter(const std::string& path, std::string_view text) : path_(path), lines_(lines(text)) {
        for (size_t i = 0; i < lines_.size() && lines_[i].starts_with('#') && contains(lines_[i], "="); ++i) {
            if (lower(trim(before(lines_[i].substr(1), "="))) == "escape" && trim(after(lines_[i], "=")) == "`")
                escape_ = '`';
        }
    }

    std::optional<Instruction> next() {
        if (!skip_comments()) return std::nullopt;
        Instruction instruction{.line = at_ + 1, .text = ShellText(path_)};
        bool goes_on = true;
        while (goes_on && skip_comments()) {
            std::string_view piece = lines_[at_++];
            goes_on = trim(piece).ends_with(escape_);
            if (goes_on) piece = before_last(piece, escape_);
            add(piece, instruction);
        }
        if (is_one_of(instruction.name, {"run", "copy", "add"})) read_documents(instruction);
        return instruction;
    }

private:
    bool skip_comments() {
        while (at_ < lines_.size() && (trim(lines_[at_]).empty() || trim(lines_[at_]).starts_with('#'))) ++at_;
        return at_ < lines_.size();
    }

    void add(std::string_view piece, Instruction& instruction) const {
        while (instruction.text.text().empty()) {
            piece.remove_prefix(std::min(piece.find_first_not_of(" \t"), piece.size()));
            const std::string_view word = piece.substr(0, piece.find_first_of(" \t"));
            if (word.empty() || (!instruction.name.empty() && !word.starts_with("--"))) break;
            instruction.name.empty() ? void(instruction.name = lower(word))
                                     : void(instruction.flags.emplace_back(word));
            piece.remove_prefix(word.size());
        }
        instruction.text.add(piece, at_);
    }

    /// They are added to the text too, for the shell to find.
    void read_documents(Instruction& instruction) {
        const std::string head = instruction.text.text();
        for (std::string_view rest = head; contains(rest, "<<");) {
            const bool starts_word = before(rest, "<<").empty() || is_space(before(rest, "<<").back());
            rest = after(rest, "<<");
            std::string last(rest.substr(0, rest.find_first_of(" \t;|&>")));
            std::erase_if(last, [](char c) { return c == '"' || c == '\''; });
            if (last.starts_with('-')) last.erase(0, 1);
            if (!starts_word || last.empty() || (!is_letter(last.front()) && last.front() != '_')) continue;
            ShellText body(path_);
            for (; at_ < lines_.size() && trim(lines_[at_]) != last; ++at_) {
                body.add(fmt::format("{}\n", lines_[at_]), at_ + 1);
                instruction.text.add("\n", at_);
                instruction.text.add(lines_[at_], at_ + 1);
            }
            if (at_ == lines_.size())
                throw bad_input("no line ends the here-document " + quote(last))
                    .at(fmt::format("{}:{}", path_, instruction.line));
            instruction.text.add("\n" + last, ++at_);
            if (!instruction.document) instruction.document = std::move(body);
        }
    }

    const std::string& path_;
    Views lines_;
    size_t at_ = 0;
    char escape_ = '\\';
};

/// None unless it is in the form `["a", "b"]`.
std::optional<Strings> exec_form(const ShellText& text) try {
    return text.text().starts_with('[') ? std::optional(parse_json(text.text()).as_strings("words")) : std::nullopt;
} catch (const Error&) {
    return std::nullopt;  // Docker then hands it to the shell.
}

class DockerfileReader {
public:
    DockerfileReader(const std::string& path, const ImageTerms& terms, Reading& reading)
        : path_(path), terms_(terms), reading_(reading), build_(path, reading) {
        const std::string machine = terms.machine == "aarch64" ? "arm64" : "amd64";
        for (const std::string side : {"TARGET", "BUILD"}) {
            global_.variables.set(side + "ARCH", {machine});
            global_.variables.set(side + "OS", {"linux"});
            global_.variables.set(side + "PLATFORM", {"linux/" + machine});
        }
    }

    Steps read() {
        const std::string text = reading_.read(path_);
        InstructionSplitter splitter(path_, text);
        while (auto instruction = splitter.next()) follow(*instruction);
        if (!build_.has_begun()) throw bad_input("it has no FROM line").at(path_);
        Steps steps = *build_.stage().steps;
        if (!build_.stage().workplace.variables.text("NVIDIA_DISABLE_REQUIRE").empty())
            steps.push_back({path_, AnyDriver()});
        return steps;
    }

private:
    void follow(const Instruction& instruction) {
        const std::string& name = instruction.name;
        line_ = instruction.line;
        place_ = fmt::format("{}:{}", path_, line_);
        const Strings known =
            to_strings(words("from arg env workdir copy add run shell cmd entrypoint label expose user "
                             "volume maintainer onbuild stopsignal healthcheck"));
        if (!has(known, name))
            throw bad_input(quote(name) + " is not an instruction of a Dockerfile", did_you_mean(name, known))
                .at(place_);
        if (name == "from") return read_from(instruction);
        if (name == "arg") return read_arguments(instruction);
        if (!build_.has_begun()) throw bad_input("only ARG may come before the first FROM").at(place_);
        Workplace& workplace = build_.stage().workplace;
        if (name == "env") read_variables(instruction);
        if (name == "workdir") workplace.variables.set("PWD", {workplace.path(join(filled(instruction.text), " "))});
        if (name == "shell") build_.stage().shell = exec_form(instruction.text).value_or(Strings());
        if (name == "copy" || name == "add") read_copy(instruction);
        if (name == "run") read_run(instruction);
    }

    Strings filled(const ShellText& text, bool is_global = false) {
        Steps none;
        return Shell(is_global || !build_.has_begun() ? global_ : build_.stage().workplace, reading_, none)
            .fill_in(text);
    }

    std::string filled(std::string_view word) { return join(filled(ShellText(path_, word, line_)), " "); }

    void read_from(const Instruction& instruction) {
        const Strings all = filled(instruction.text, true);
        if (all.empty() || (all.size() != 1 && (all.size() != 3 || lower(all[1]) != "as")))
            throw bad_input("FROM takes an image, and perhaps AS and a name").at(place_);
        build_.begin(place_, all.size() == 3 ? all[2] : "", {all.front()});
    }

    void read_arguments(const Instruction& instruction) {
        ShellVariables& variables = build_.has_begun() ? build_.stage().workplace.variables : global_.variables;
        // A later one may use an earlier one.
        const size_t count = std::min(filled(instruction.text).size(), deepest_nesting);
        for (size_t i = 0; i < count; ++i) {
            const std::string word = filled(instruction.text).at(i);
            const std::string name(before(word, "="));
            Strings values = global_.variables.values(name);
            if (contains(word, "=")) values = {std::string(after(word, "="))};
            if (terms_.arguments.is_set(name)) values = {terms_.arguments[name]};
            if (values.empty() && variables.find(name) != nullptr) continue;
            if (!build_.has_begun() || !build_.stage().fixed.contains(name))
                variables.set(name, std::move(values), true);
        }
    }

    void read_variables(const Instruction& instruction) {
        Strings all = filled(instruction.text);
        if (all.empty()) throw bad_input("ENV needs a name and a value").at(place_);
        if (!contains(all.front(), "=")) all = {all.front() + "=" + join({all.begin() + 1, all.end()}, " ")};
        for (const std::string& word : all) {
            const std::string name(before(word, "="));
            build_.stage().workplace.variables.set(name, {std::string(after(word, "="))}, true);
            build_.stage().fixed.insert(name);
        }
    }

    void read_copy(const Instruction& instruction) {
        Workplace& workplace = build_.stage().workplace;
        if (instruction.document) {
            const Views head = words(before(instruction.text.text(), "\n"));
            return workplace.files.alter(workplace.path(filled(head.back())));
        }
        std::optional<Strings> paths = exec_form(instruction.text);
        for (size_t i = 0; paths && i < paths->size(); ++i) (*paths)[i] = filled(json_quote((*paths)[i]));
        if (!paths) paths = filled(instruction.text);
        if (paths->size() < 2) throw bad_input("it needs a source and a destination").at(place_);
        std::string origin;
        for (const std::string& flag : instruction.flags) {
            if (flag.starts_with("--from=")) origin = filled(after(flag, "="));
        }
        build_.copy(place_, {paths->begin(), paths->end() - 1}, paths->back(), origin);
    }

    void read_mount(const std::string& flag) {
        std::map<std::string_view, std::string> parts = {{"type", "bind"}, {"source", "."}};
        for (const std::string_view part : words(after(flag, "="), ",")) {
            const std::string_view key = before(part, "=");
            parts[is_one_of(key, {"dst", "destination"}) ? "target" : key] = after(part, "=");
        }
        // What another stage lends is gone afterwards.
        if (parts["type"] == "bind" && parts["from"].empty())
            build_.copy(place_, {parts.contains("src") ? parts["src"] : parts["source"]}, parts["target"], {});
    }

    void read_run(const Instruction& instruction) {
        for (const std::string& flag : instruction.flags) {
            if (flag.starts_with("--mount=")) read_mount(filled(flag));
        }
        ImageBuild::Stage& stage = build_.stage();
        if (const auto program = exec_form(instruction.text)) {
            Words all;
            for (const std::string& word : *program) all.push_back({word, instruction.line});
            return build_.shell().run_program(path_, all);
        }
        const bool is_script = instruction.document && words(before(instruction.text.text(), "\n")).size() == 1;
        const ShellText& code = is_script ? *instruction.document : instruction.text;
        const std::string_view first_line = before(code.text(), "\n");
        const auto is_shell = [](std::string_view word) {
            return is_one_of(after_last(word, '/'), {"sh", "bash", "zsh", "dash", "ash"});
        };
        const bool is_foreign = is_script && first_line.starts_with("#!")
                                    ? std::ranges::none_of(words(first_line), is_shell)
                                    : !stage.shell.empty() && std::ranges::none_of(stage.shell, is_shell);
        if (!is_foreign) return build_.shell().run_apart(code, stage.shell);
        if (contains(code.text(), "install"))
            stage.steps->push_back(
                {place_, Unknown{"it is not written for a Unix shell"}, active_environments(stage.workplace)});
    }

    const std::string& path_;
    const ImageTerms& terms_;
    Reading& reading_;
    ImageBuild build_;
    /// For what comes before the first FROM.
    Workplace global_;
    size_t line_ = 0;
    std::string place_;
};

}  // namespace

Steps read_dockerfile(const std::string& path, const ImageTerms& terms, Reading& reading) {
    return DockerfileReader(path, terms, reading).read();
}

}  // namespace wg::recipe
