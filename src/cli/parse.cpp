#include <CLI/CLI.hpp>

#include "base/quoting.hpp"
#include "cli/commands.hpp"
#include "installers/installer_line.hpp"
#include "wheelguard/version.hpp"

namespace wg {
namespace {

std::string overview() {
    std::string text =
        "Picks the builds of Python packages that will run on your GPU, and says why.\n\n"
        "Usage: wheelguard COMMAND [OPTIONS]\n\nCommands:\n";
    for (const Command& command : all_commands())
        text += fmt::format("  {:<13}{}\n{:15}$ {}\n", command.name, command.summary, "", command.example);
    return text +
           "\nFor a command's options: wheelguard COMMAND --help\n"
           "Exit status: 0 fine or rewritten, 1 refused, 2 bad input, 3 network, cache or environment.\n";
}

/// The options that a word such as `-yrFILE` names: its letters, up to the first that takes a value.
std::string letters_in(const Strings& words) {
    std::string letters;
    for (const std::string& word : words) {
        if (!word.starts_with('-') || word.starts_with("--")) continue;
        for (const char letter : std::string_view(word).substr(1)) {
            letters += letter;
            const auto takes_value = [&](const Option& option) {
                return option.letter == letter && option.kind != Option::Kind::flag;
            };
            if (std::ranges::any_of(all_options(), takes_value)) break;
        }
    }
    return letters;
}

/// CLI11 takes long over each option, so it is told only of those that may be among `words`.
void add_options(CLI::App& app, const Strings& words, CommandLine& line) {
    constexpr std::array<const char*, 7> titles = {"Options", "Options", "Target", "Indexes", "Cache and settings",
                                                   "Options", "Site"};
    const std::string letters = letters_in(words);
    for (const Option& option : all_options()) {
        const auto names_it = [&](std::string_view word) {
            return word.starts_with("--") && is_one_of(before(word.substr(2), "="), {option.name, "help"});
        };
        const bool may_be_named =
            has(letters, option.letter) || has(letters, 'h') || std::ranges::any_of(words, names_it);
        if (!line.command->takes(option) || !may_be_named) continue;
        const std::string names =
            fmt::format("{}--{}", option.letter == 0 ? "" : fmt::format("-{},", option.letter), option.name);
        const auto record = [&line, &option](const std::string& value) {
            line.arguments.emplace_back(option.name, value);
        };
        CLI::Option* added = option.kind == Option::Kind::flag
                                 ? app.add_flag_callback(
                                       names, [record] { record("true"); }, std::string(option.help))
                                 : app.add_option_function<std::string>(names, record, std::string(option.help))
                                       ->type_name(std::string(option.value));
        // The order of --only-binary and --no-binary matters.
        added->trigger_on_parse()->group(titles.at(static_cast<size_t>(option.group)));
    }
}

/// Names a command's operands in its usage line, and nowhere else.
class HelpFormatter final : public CLI::Formatter {
public:
    explicit HelpFormatter(std::string_view operands) : operands_(operands) {}

    std::string make_positionals(const CLI::App* /*app*/) const override { return {}; }
    std::string make_option_usage(const CLI::Option* /*option*/) const override {
        return fmt::format("[{}...]", operands_);
    }

private:
    std::string_view operands_;
};

/// `wheelguard pip --help` is the installer's own, so that an alias is safe. This is for `wheelguard help pip`.
std::string wrapper_help(const Command& command) {
    const Installer installer = command.name == "pip" ? Installer::pip : Installer::uv;
    std::string text = fmt::format("{}\n\nIt takes the installer's own arguments, and these options of wheelguard's:\n",
                                   command.summary);
    const auto add = [&](std::string_view usage, std::string_view help) {
        const bool fits = usage.size() < 28;
        text += fmt::format("  {:<28}{}{}\n", usage, fits ? "" : "\n" + std::string(30, ' '), help);
    };
    add("--dry-run", "Show the command instead of running it");
    for (const Option& option : all_options()) {
        const auto known = find_installer_option(installer, option.name, true);
        if (known && known->is_ours) add(fmt::format("--{} {}", option.name, option.value), option.help);
    }
    if (installer == Installer::pip)
        text += "\n--root is wheelguard's too, where it names a copy of a machine's /proc or /sys.\n";
    return text + fmt::format("\nExample:\n  {}\n", command.example);
}

void reject_unknown_options(const Strings& words, const Command& command) {
    Strings known = {"--help", "-h"};
    for (const Option& option : all_options()) {
        if (!command.takes(option)) continue;
        known.push_back(fmt::format("--{}", option.name));
        if (option.letter != 0) known.push_back({'-', option.letter});
    }
    for (const std::string& word : words) {
        if (word == "--") return;
        const std::string name(word.starts_with("--") ? before(word, "=") : std::string_view(word).substr(0, 2));
        if (!name.starts_with('-') || name.size() == 1 || is_digit(name[1]) || has(known, name)) continue;
        const std::string guess = did_you_mean(word.starts_with("--") ? name : "-" + word, known);
        throw bad_input(fmt::format("{} has no option {}", command.name, quote(before(word, "="))),
                        guess.empty() ? fmt::format("See: wheelguard {} --help", command.name) : guess);
    }
}

/// `--host` and `--gpu` add up, so whoever repeats one of these expects the result to serve both.
void reject_two_pythons(const CommandLine& line) {
    for (const char* name : {"python", "platform"}) {
        Strings values;
        for (const auto& [option, value] : line.arguments) {
            if (option == name) add_once(values, value);
        }
        if (values.size() < 2) continue;
        throw bad_input(fmt::format("--{} takes one value, and was given {}", name, in_words(values)),
                        "For several, write a profile of each and repeat --host.");
    }
}

const Command& find_command(const std::string& name) {
    Strings names;
    for (const Command& command : all_commands()) {
        if (command.name == name) return command;
        names.emplace_back(command.name);
    }
    if (name.starts_with('-'))
        throw bad_input("the command must come before " + quote(name),
                        "The commands are " + in_words(names, "and", 20) + ".");
    const std::string guess = did_you_mean(name, names);
    throw bad_input("unknown command " + quote(name),
                    guess.empty() ? "The commands are " + in_words(names, "and", 20) + "." : guess);
}

}  // namespace

CommandLine parse_command_line(const Strings& words) {
    CommandLine line;
    if (words.empty()) throw bad_input("no command was given", "See: wheelguard --help");
    if (words.front() == "help" && words.size() > 1) return parse_command_line({words[1], "--help"});
    if (is_one_of(words.front(), {"-h", "--help", "help"})) line.text = overview();
    if (is_one_of(words.front(), {"-V", "--version"}))
        line.text = fmt::format("wheelguard {} (facts of {})\n", wheelguard::version(), wheelguard::facts_date());
    if (!line.text.empty()) return line;

    const Command& command = find_command(words.front());
    if (command.run == nullptr) return {nullptr, {}, {}, wrapper_help(command)};
    line.command = &command;
    reject_unknown_options(words, command);
    CLI::App app(std::string(command.summary), fmt::format("wheelguard {}", command.name));
    app.formatter(std::make_shared<HelpFormatter>(command.operands));
    app.footer(fmt::format("Example:\n  {}", command.example));
    add_options(app, words, line);
    if (!command.operands.empty()) app.add_option("arguments", line.operands);
    try {
        app.parse(Strings(words.rbegin(), words.rend() - 1));
    } catch (const CLI::CallForHelp&) {
        return {nullptr, {}, {}, app.help()};
    } catch (const CLI::ParseError& error) {
        throw bad_input(error.what(), fmt::format("See: wheelguard {} --help", command.name));
    }
    if (is_one_of(command.name, {"check", "constraints", "download", "init", "lock"})) reject_two_pythons(line);
    return line;
}

}  // namespace wg
