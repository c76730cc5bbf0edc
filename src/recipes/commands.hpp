// What the programs that a recipe calls do to its environments.
#pragma once

#include "facts/facts.hpp"
#include "recipes/file_map.hpp"
#include "recipes/shell_words.hpp"
#include "recipes/steps.hpp"

namespace wg::recipe {

constexpr size_t most_installs = 500;

/// What holds for the whole of one recipe while it is read.
struct Reading {
    InputFiles& files;
    const Facts& facts;
    /// This process's. A recipe never sees them, as it could send them to a server.
    const Variables& variables;
    /// The absolute folder of the project.
    std::string root;
    /// What has been found so far.
    Recipe recipe;
    WorkBudget budget;
    size_t blocks = 0;
    size_t installs = 0;
    /// It also shows how the project is used, so the scripts that it runs may have nothing to do with installing.
    bool is_manual = false;
    /// A manual starts by fetching its own project.
    bool takes_first_clone = false;

    /// As text. Throws if it is larger than that.
    std::string read(const std::string& path, size_t most_megabytes = 1);
};

/// The machine or image in which a recipe works, as far as its text tells.
struct Workplace {
    ShellVariables variables;
    FileMap files;
    /// The environments that it may have made.
    std::map<std::string, NewEnvironment> made;
    /// The command that fetched each file.
    std::map<std::string, std::string> downloads;
    /// The line of a shell's profile that activates an environment.
    std::string profile;
    /// What `pip config set` has stored, as pip's variables.
    Variables pip_settings;
    /// What `conda config` has stored.
    Strings channels;

    [[nodiscard]] std::string path(const std::string& name) const { return path_from(variables.text("PWD"), name); }
};

struct Command {
    Words words;
    std::string file;
    /// As it was written.
    std::string_view spelling;
    /// The file that it writes to.
    std::string output;
    std::optional<ShellText> document;
    /// The redirection that the shell made of an unquoted `>=2.0`.
    std::string_view cut_requirement;

    /// Without its folder.
    [[nodiscard]] std::string_view program() const { return words.empty() ? "" : after_last(words.front().text, '/'); }
    [[nodiscard]] std::string place() const { return fmt::format("{}:{}", file, words.front().line); }
    [[nodiscard]] Strings texts(size_t from = 0) const;
};

/// A command's arguments, sorted by a list of the options that take a value.
struct Parsed {
    Parsed(const Words& all, size_t from, std::string_view options_with_value);

    /// Of any of these spellings.
    [[nodiscard]] Strings values(std::initializer_list<std::string_view> names) const;
    [[nodiscard]] std::string value(std::initializer_list<std::string_view> names) const;
    [[nodiscard]] bool has_option(std::initializer_list<std::string_view> names) const {
        return !values(names).empty();
    }

    Words operands;
    /// The index of the first of them among the words.
    size_t first_operand;
    std::vector<std::pair<std::string, std::string>> options;
};

// environments.cpp

/// That of the environment in an absolute folder.
std::string environment_name(const std::string& folder);
bool is_conda(std::string_view program);
/// That of `-n` or `-p`.
std::optional<std::string> conda_environment_in(const Parsed& arguments, const Workplace& workplace);
/// Those on PATH, in its order.
Strings active_environments(const Workplace& workplace);
/// The same with the one that holds the command's program first.
Strings environments_of(const Command& command, const Workplace& workplace);
/// The series in `python3.11`, `/usr/bin/pip3.11` or `3.11.4`.
std::optional<Dotted> python_named(std::string_view text);
void make_environment(const Command& command, const NewEnvironment& environment, Workplace& workplace, Steps& steps);
void activate(const Command& command, const std::string& name, Workplace& workplace, Reading& reading, Steps& steps);
/// Returns whether the file that the command sources is an environment's own.
bool activate_script(const Command& command, Workplace& workplace, Reading& reading, Steps& steps);
/// Returns whether the command makes an environment, or changes the system's Python.
bool read_environment_command(const Command& command, Workplace& workplace, Steps& steps);
/// For a script that installs conda, which brings a Python of its own.
void read_tool_installer(const Command& command, const std::string& script, Workplace& workplace, Steps& steps);

// install_commands.cpp

bool read_install_command(const Command& command, Workplace& workplace, Reading& reading, Steps& steps);
/// The steps of `conda env create`.
void read_conda_file(const std::string& path, Workplace& workplace, Reading& reading, Steps& steps);

// commands.cpp

/// Takes off one program that runs the rest, such as `sudo` or `conda run`, and sets what that would set.
bool unwrap(Command& command, Workplace& workplace, Reading& reading, Steps& steps);
/// Returns whether the program is one that is known.
bool read_command(const Command& command, Workplace& workplace, Reading& reading, Steps& steps);
void change_folder(std::string_view program, const std::string& folder, Workplace& workplace);
void note_written(Workplace& workplace, const std::string& file, const std::string& text);
bool is_profile(std::string_view path);
bool is_login_shell(const Command& command);

}  // namespace wg::recipe
