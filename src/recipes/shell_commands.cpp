// The commands that the shell does by itself.
#include <ranges>

#include "base/quoting.hpp"
#include "recipes/shell.hpp"

namespace wg::recipe {
namespace {

bool is_declaration(std::string_view program) {
    return is_one_of(program, {"export", "local", "declare", "readonly", "typeset"});
}

/// People run them to learn something, so they may well fail.
bool is_question(std::string_view program) {
    return is_one_of(program, {"command", "which", "type", "hash", "grep", "egrep", "nvidia-smi", "nvcc", "rocminfo",
                               "rocm-smi", "lspci", "ls", "dpkg", "rpm", "cmp", "diff", "getopts", "read", "pgrep"});
}

/// By its name or address: the installer of a tool, or a shell's profile. These bring no Python package.
bool is_harmless_script(std::string_view text) {
    const std::string name = lower(text);
    constexpr std::string_view marks =
        "conda mamba forge /uv/ uv-install rustup .cargo/env poetry pyenv nodesource nvm git-lfs cmake bazel pixi "
        "profile bashrc zshrc lmod modules setvars /bin/env zsh";
    return std::ranges::any_of(words(marks), [&](std::string_view mark) { return contains(name, mark); });
}

}  // namespace

void Shell::assign(const Syntax& assignment, bool exports) {
    const std::string name(assignment.parts.front().text);
    const Syntax& value = assignment.parts.back();
    Strings values;
    if (value.kind == Syntax::Kind::word) values = {expander_.text(value)};
    for (const Syntax& word : value.parts) {
        if (value.kind == Syntax::Kind::array) append(values, expander_.fields(word));
    }
    if (!assignment.parts[1].text.empty()) return variables_.forget(name);
    if (const auto* old = variables_.find(name); old != nullptr && assignment.parts[2].text == "+=") {
        Strings whole = old->values;
        if (value.kind == Syntax::Kind::word && !whole.empty()) whole.front() += values.front();
        if (value.kind == Syntax::Kind::array || whole.empty()) append(whole, values);
        values = std::move(whole);
    }
    for (const std::string& one : values) reading_.budget.spend(one.size() + sizeof(Word));
    variables_.set(name, std::move(values), exports || variables_.text("-") == "a");
}

void Shell::declare(const Syntax& simple, const Strings& words) {
    const auto function = std::ranges::find(blocks_ | std::views::reverse, Scope::function, &OpenBlock::scope);
    const bool is_local =
        function != blocks_.rend() && !is_one_of(words.front(), {"export", "readonly"}) && !has(words, "-g");
    const bool exports = words.front() == "export" || has(words, "-x");
    const auto hide = [&](const std::string& name) {
        if (is_local) function->hidden.try_emplace(name, variables_.copy_of(name));
    };
    for (const std::string& word : words | std::views::drop(1)) {
        const std::string name(before(word, "="));
        hide(name);
        const auto* old = variables_.find(name);
        if (name != word) {
            variables_.set(name, {word.substr(name.size() + 1)}, exports);
        } else if (is_local || (exports && old != nullptr)) {
            variables_.set(name, is_local ? Strings() : old->values, exports);
        }
    }
    // `hide` is for the innermost function, and a value may call another.
    for (const Syntax& part : simple.parts) {
        if (part.kind == Syntax::Kind::assignment) hide(std::string(part.parts.front().text));
    }
    for (const Syntax& part : simple.parts) {
        if (part.kind == Syntax::Kind::assignment) assign(part, exports);
    }
}

void Shell::redirect(const Syntax& redirection, Command& command) {
    const std::string_view sign = redirection.parts.front().text;
    const std::string target = expander_.text(redirection.parts.back());
    if (const auto found = script_->parsed.documents.find(redirection.text.data());
        found != script_->parsed.documents.end()) {
        command.document.emplace(command.file, found->second, script_->source.line_at(found->second));
    } else if (sign.starts_with('>') && !redirection.text.starts_with('2')) {
        command.output = target;
    }
    const bool is_attached =
        redirection.text.data() > script_->source.text().data() && !is_space(*(redirection.text.data() - 1));
    if (is_attached && is_one_of(sign, {"<", ">"}) && !target.empty() && (target[0] == '=' || is_digit(target[0])))
        command.cut_requirement = redirection.text;
}

Truth Shell::run_simple(const Syntax& simple) {
    const ShellText& source = script_->source;
    reading_.budget.go_to(source.file(), source.line_at(simple.text));
    reading_.budget.spend(simple.parts.size() * sizeof(Word) + sizeof(Command));
    Command command{.file = source.file(), .spelling = simple.text};
    for (const Syntax& part : simple.parts) {
        if (part.kind == Syntax::Kind::redirection) redirect(part, command);
        if (part.kind != Syntax::Kind::word) continue;
        for (std::string& field : expander_.fields(part))
            command.words.push_back({std::move(field), source.line_at(part.text)});
    }
    if (!command.words.empty() && is_declaration(command.words.front().text)) {
        declare(simple, command.texts());
        return Truth::yes;
    }
    ShellVariables::Changes outer;
    for (const Syntax& part : simple.parts) {
        if (part.kind != Syntax::Kind::assignment) continue;
        const std::string name(part.parts.front().text);
        if (!command.words.empty()) outer.try_emplace(name, variables_.copy_of(name));
        assign(part, !command.words.empty());
    }
    if (command.words.empty())
        return contains(simple.text, "$(") || contains(simple.text, "`") ? Truth::likely : Truth::yes;
    const std::string output = command.output;
    const auto taken = output.empty() ? std::nullopt : std::exchange(output_, "");
    const Truth truth = run_command(std::move(command));
    if (!output.empty()) note_written(workplace_, output, *std::exchange(output_, taken));
    for (const auto& [name, variable] : outer) variables_.put(name, variable);
    return truth;
}

Truth Shell::unknown(const Command& command, const std::string& why) {
    steps_->push_back({command.place(), Unknown{why}, active_environments(workplace_)});
    return Truth::likely;
}

Truth Shell::call(const Command& command, const Work& body, size_t first_argument) {
    const auto outer = variables_.copy_of("@");
    variables_.set("@", command.texts(first_argument));
    const Truth truth = body();
    variables_.put("@", outer);
    return truth;
}

/// The file is the word at `at`.
Truth Shell::run_file(const Command& command, size_t at, bool is_sourced) {
    const std::string& name = command.words[at].text;
    if (is_sourced && activate_script(command, workplace_, reading_, *steps_)) return Truth::likely;
    if (is_sourced && is_profile(name) && !workplace_.profile.empty())
        return run_script({command.file, workplace_.profile, command.words[at].line});
    const auto is_about_installing = [&](std::string_view word) {
        return contains(lower(after_last(name, '/')), word);
    };
    if (reading_.is_manual && std::ranges::none_of(Views{"install", "setup", "env", "build"}, is_about_installing))
        return Truth::likely;
    if (!has_file(name)) {
        const std::string origin = fmt::format("{} {}", name, workplace_.downloads[workplace_.path(name)]);
        if (!is_sourced) read_tool_installer(command, origin, workplace_, *steps_);
        if (is_harmless_script(origin)) return Truth::likely;
        return unknown(command, fmt::format("the script {} is not among the project's files", spelled(name)));
    }
    const std::string path = workplace_.files.file_at(workplace_.path(name));
    const Work body = [&] {
        const Strings outer = {variables_.text("BASH_SOURCE")};
        variables_.set("BASH_SOURCE", {workplace_.path(name)});
        if (!is_sourced) variables_.set("0", {workplace_.path(name)});
        const Truth truth = run_script({short_path(path), reading_.read(path), 1});
        variables_.set("BASH_SOURCE", outer);
        return truth;
    };
    if (!is_sourced) return in_process([&] { return call(command, body, at + 1); });
    return in_block(Scope::function,
                    [&] { return command.words.size() > at + 1 ? call(command, body, at + 1) : body(); });
}

/// `bash …`.
Truth Shell::run_shell(const Command& command) {
    size_t at = 1;
    bool has_code = false;
    for (; at < command.words.size() && command.words[at].text.starts_with('-'); ++at) {
        const std::string& option = command.words[at].text;
        has_code |= !option.starts_with("--") && contains(option, "c");
        if (option == "-s") at = command.words.size() - 1;
        if (!option.starts_with("--") && option.ends_with('o')) ++at;
    }
    if (at < command.words.size() && !has_code) return run_file(command, at, false);
    if (at >= command.words.size() && !command.document) {
        return is_harmless_script(piped_) || piped_.empty()
                   ? Truth::likely
                   : unknown(command, "the script that is piped into the shell cannot be read");
    }
    const Word code = has_code && at < command.words.size() ? command.words[at] : Word();
    if (code.text.starts_with(unknown_mark)) {
        const bool is_harmless = is_harmless_script(command.spelling);
        return is_harmless ? Truth::likely : unknown(command, "the code that it runs is made at run time");
    }
    return in_process([&] {
        if (is_login_shell(command)) run_script({command.file, workplace_.profile, command.words.front().line});
        // A word's lines are the code's own only if it was written out.
        const Work body = [&] {
            return run_script(code.line == 0 ? *command.document : ShellText(command.file, code.text, code.line));
        };
        return call(command, body, at + 2);
    });
}

/// Adds to `output_` what the few commands print that are used to make paths and names.
bool Shell::print(const Command& command) {
    const std::string& program = command.words.front().text;
    Strings arguments = command.texts(1);
    if (program == "echo" && (arguments.empty() || !arguments.front().starts_with('-'))) {
        *output_ += join(arguments, " ") + "\n";
        return true;
    }
    std::erase_if(arguments, [](const std::string& word) { return word.starts_with('-'); });
    if (program == "pwd") arguments = {"."};
    if (arguments.size() != 1 || !is_known(arguments.front())) return false;
    const std::string& path = arguments.front();
    if (program == "dirname") {
        *output_ += contains(path, "/") ? std::string(before_last(path, '/')) : ".";
    } else if (is_one_of(program, {"pwd", "realpath", "readlink"})) {
        *output_ += workplace_.path(path);
    } else {
        return false;
    }
    *output_ += '\n';
    return true;
}

/// `set` and `shift`.
Truth Shell::set_arguments(const std::string& program, const Strings& arguments) {
    if (program == "set") {
        const auto first = std::ranges::find(arguments, "--");
        if (first != arguments.end()) variables_.set("@", {first + 1, arguments.end()});
        // Under `-a`, all that is assigned is exported.
        if (has(arguments, "-a") || has(arguments, "+a")) variables_.set("-", {has(arguments, "-a") ? "a" : ""});
        return Truth::yes;
    }
    const auto* old = variables_.find("@");
    if (old == nullptr || !std::ranges::all_of(old->values, is_known)) return Truth::likely;
    const uint64_t count = arguments.empty() ? 1 : parse_number(arguments.front()).value_or(UINT64_MAX);
    if (count > old->values.size()) return Truth::no;
    reading_.budget.spend(old->values.size() * sizeof(std::string));
    variables_.set("@", {old->values.begin() + static_cast<std::ptrdiff_t>(count), old->values.end()});
    return Truth::yes;
}

/// `exit` and `return`.
Truth Shell::run_exit(const std::string& program, const Strings& arguments) {
    const bool is_failure = !arguments.empty() && parse_number(arguments.front()).value_or(0) > 0;
    leave(program == "exit" ? Scope::process : Scope::function);
    has_failed_ = program == "exit" && is_failure;
    if (arguments.empty() || !is_known(arguments.front())) return Truth::unknown;
    return is_failure ? Truth::no : Truth::yes;
}

std::optional<Truth> Shell::run_variable_builtin(const Command& command) {
    const std::string& program = command.words.front().text;
    Strings arguments = command.texts(1);
    if (program == "set" || program == "shift") return set_arguments(program, arguments);
    std::erase_if(arguments, [](const std::string& word) { return word.starts_with('-') && word.size() > 1; });
    if (is_one_of(program, {"cd", "pushd", "popd"})) {
        change_folder(program, arguments.empty() ? "~" : arguments.front(), workplace_);
        return Truth::yes;
    }
    const bool may_assign = is_one_of(program, {"read", "getopts", "mapfile", "readarray", "let"}) ||
                            (program == "printf" && command.texts(1).size() > 1 && command.words[1].text == "-v");
    if (program != "unset" && !may_assign) return std::nullopt;
    for (const std::string& word : arguments) {
        const std::string name(before(word, "="));
        may_assign ? variables_.forget(name) : variables_.put(name, ShellVariables::Variable());
    }
    return may_assign ? Truth::unknown : Truth::yes;
}

std::optional<Truth> Shell::run_builtin(const Command& command) {
    const std::string& program = command.words.front().text;
    Strings arguments = command.texts(1);
    if (is_one_of(program, {"true", ":", "false"})) return program == "false" ? Truth::no : Truth::yes;
    if (program == "test" || program == "[") {
        if (program == "[" && !arguments.empty()) arguments.pop_back();
        return evaluate_test(arguments, false, [this](const std::string& path) { return has_file(path); });
    }
    if (program == "break" || program == "continue") return leave(program == "break" ? Scope::loop : Scope::pass);
    if (program == "exit" || program == "return") return run_exit(program, arguments);
    if (is_one_of(program, {"source", "."}) && !arguments.empty()) return run_file(command, 1, true);
    if (program != "eval") return run_variable_builtin(command);
    const std::string code = join(arguments, " ");
    if (!code.starts_with(unknown_mark)) return run_script({command.file, code, command.words.front().line});
    // Such a line nearly always sets up a tool for the shell.
    return contains(command.spelling, "$(") || contains(command.spelling, "`")
               ? Truth::likely
               : unknown(command, "the code that it runs is made at run time");
}

Truth Shell::run_command(Command command) {
    if (command.words.empty()) return Truth::yes;
    const std::string program = command.words.front().text;
    if (const auto found = functions_.find(program); found != functions_.end()) {
        const auto [script, body] = found->second;
        const Script* outer = std::exchange(script_, script);
        const Truth truth =
            in_block(Scope::function, [&, code = body] { return call(command, [&] { return run_node(*code); }, 1); });
        script_ = outer;
        return truth;
    }
    if (const auto truth = run_builtin(command)) return *truth;
    if (output_ && !print(command)) *output_ += unknown_text("$(…)");
    if (program == "echo" || program == "printf") return Truth::yes;
    const size_t checkpoint = variables_.checkpoint();
    if (unwrap(command, workplace_, reading_, *steps_)) {
        while (unwrap(command, workplace_, reading_, *steps_)) {
        }
        // A wrapper runs a program, and never a function.
        auto functions = std::exchange(functions_, {});
        const Truth truth = run_command(std::move(command));
        functions_ = std::move(functions);
        variables_.go_back(checkpoint);
        if (program == "exec") leave(Scope::process);
        return truth;
    }
    if (is_one_of(command.program(), {"bash", "sh", "dash", "zsh"})) return run_shell(command);
    if (read_command(command, workplace_, reading_, *steps_)) return Truth::likely;
    if (program.ends_with(".sh") || program.ends_with(".bash")) return run_file(command, 0, false);
    return is_question(command.program()) || !is_known(program) ? Truth::unknown : Truth::likely;
}

}  // namespace wg::recipe
