#pragma once

#include <deque>
#include <functional>

#include "recipes/commands.hpp"
#include "recipes/shell_words.hpp"

namespace wg::recipe {

/// Whether a command succeeds. One that does some work is `likely` to, as the recipe would be of no use otherwise.
enum class Truth { yes, no, likely, unknown };

Truth negation(Truth truth);
/// The shell's patterns. Either text may have unknown parts.
Truth pattern_matches(const std::string& pattern, const std::string& text);

/// The arguments of `test` or `[[`. In the latter, the right side of `==` is a pattern. `exists` can only confirm.
Truth evaluate_test(const Strings& arguments, bool has_patterns, const std::function<bool(const std::string&)>& exists);

/// Follows shell code as far as its text tells, and writes down the steps that install. It runs nothing.
class Shell {
public:
    Shell(Workplace& workplace, Reading& reading, Steps& steps);
    Shell(const Shell&) = delete;
    Shell& operator=(const Shell&) = delete;

    /// What it sets stays, as in a terminal. An `exit` ends only this piece of code.
    void run(ShellText code);
    /// As a process of its own, started by `shell`, as in `bash -c`.
    void run_apart(ShellText code, const Strings& shell);
    void run_program(const std::string& file, const Words& words);
    /// The words of an instruction that the shell does not run, each with its variables filled in.
    Strings fill_in(ShellText words);

private:
    struct Script {
        ShellText source;
        ParsedShell parsed;
    };
    enum class Scope { pass, loop, function, process };
    struct OpenBlock {
        Scope scope;
        size_t number;
        bool may_be_left = false;
        /// The outer values of a function's local variables.
        ShellVariables::Changes hidden;
    };
    using Work = std::function<Truth()>;

    // shell.cpp: the flow of control.
    Truth run_node(const Syntax& node);
    Truth run_list(const Syntax& list);
    Truth run_chain(const Syntax& chain, size_t from, size_t to, Truth truth);
    Truth run_pipeline(const Syntax& pipeline);
    Truth run_if(const Syntax& clause, size_t from);
    Truth run_case(const Syntax& clause);
    Truth run_arm(const Syntax& clause, size_t at);
    Truth run_for(const Syntax& loop);
    Truth run_any_times(const Syntax& loop, const Work& pass);
    Truth run_test(const Syntax& test);
    Truth run_script(ShellText code);
    Truth in_block(Scope scope, const Work& work);
    Truth in_process(const Work& work);
    /// Follows each way from the same start.
    Truth branch(const std::vector<Work>& ways);
    Steps steps_of(const Work& work);
    Truth leave(Scope scope);
    std::string output_of(const Syntax& substitution);

    // shell_commands.cpp: single commands.
    Truth run_simple(const Syntax& simple);
    Truth run_command(Command command);
    std::optional<Truth> run_builtin(const Command& command);
    std::optional<Truth> run_variable_builtin(const Command& command);
    Truth set_arguments(const std::string& program, const Strings& arguments);
    Truth run_exit(const std::string& program, const Strings& arguments);
    bool print(const Command& command);
    Truth run_shell(const Command& command);
    Truth run_file(const Command& command, size_t at, bool is_sourced);
    Truth call(const Command& command, const Work& body, size_t first_argument);
    void assign(const Syntax& assignment, bool exports);
    void declare(const Syntax& simple, const Strings& words);
    void redirect(const Syntax& redirection, Command& command);
    Truth unknown(const Command& command, const std::string& why);

    [[nodiscard]] bool is_leaving() const { return leaving_ != 0; }
    [[nodiscard]] bool has_file(const std::string& path) const;

    Workplace& workplace_;
    ShellVariables& variables_;
    Reading& reading_;
    Steps* steps_;
    Expander expander_;
    std::deque<Script> scripts_;
    const Script* script_ = nullptr;
    std::map<std::string, std::pair<const Script*, const Syntax*>, std::less<>> functions_;
    std::vector<OpenBlock> blocks_;
    /// The number of the block whose end comes next; 0 for none.
    size_t leaving_ = 0;
    /// It has exited with a failure, so this way is not one that anybody means.
    bool has_failed_ = false;
    /// One way of the last `branch` did.
    bool ends_in_failure_ = false;
    /// The command whose output the present one reads.
    std::string_view piped_;
    size_t depth_ = 0;
    /// What has been printed, while that is being taken.
    std::optional<std::string> output_;
};

}  // namespace wg::recipe
