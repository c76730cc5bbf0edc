#pragma once

#include "base/error.hpp"
#include "base/value.hpp"
#include "config/option_table.hpp"
#include "packaging/input.hpp"

namespace wg {

/// Never defined: a key that reaches one of these does not compile, and the error names the function.
void there_is_no_option_of_this_name();
void this_option_is_of_another_kind();

/// An option's name as the code spells it, checked when compiling. A name that a user typed goes to `find_option`.
template <Option::Kind... kinds>
class KeyOf {
public:
    consteval KeyOf(const char* name) : name_(name) {
        for (const Option& option : option_table::options) {
            if (option.name != name_) continue;
            if (((option.kind != kinds) && ...)) this_option_is_of_another_kind();
            return;
        }
        there_is_no_option_of_this_name();
    }

    [[nodiscard]] constexpr std::string_view name() const { return name_; }

private:
    std::string_view name_;
};

using FlagKey = KeyOf<Option::Kind::flag>;
using SingleKey = KeyOf<Option::Kind::single>;
using ListKey = KeyOf<Option::Kind::list, Option::Kind::sum>;
using Key = KeyOf<Option::Kind::flag, Option::Kind::single, Option::Kind::list, Option::Kind::sum>;

struct Setting {
    std::string name;
    std::string value;
    /// `--gpu`, `WHEELGUARD_GPU` or `wheelguard.toml:3`.
    std::string place;
    Origin origin = Origin::request;
    /// A higher layer wins.
    int layer = 0;

    /// Its file was found here or above, and so may be a stranger's, as in a cloned repository.
    [[nodiscard]] bool is_from_folder() const;
    /// It comes from a flag or a variable, and not from a file.
    [[nodiscard]] bool is_named_now() const;
    [[nodiscard]] bool is(Key key) const { return name == key.name(); }
    [[nodiscard]] bool is_one_of(std::initializer_list<Key> keys) const {
        return std::ranges::any_of(keys, [this](Key key) { return is(key); });
    }
};

/// The value of every option: from flags, variables, the project's, user's and site's files, then pip's configuration.
class Settings {
public:
    Settings(const Arguments& arguments, const Variables& variables);
    /// Adds the lowest layer.
    void add_pip_configuration(const std::vector<Setting>& settings);

    /// Those that it `keeps`, under more flags.
    [[nodiscard]] Settings with(const Arguments& arguments, const std::function<bool(const Setting&)>& keeps) const;

    /// Null if it is not set.
    [[nodiscard]] const Setting* find(Key key) const { return winner(key.name()); }
    [[nodiscard]] std::string text(SingleKey key) const;
    [[nodiscard]] bool flag(FlagKey key) const;
    [[nodiscard]] int number(SingleKey key, int fallback) const;
    /// One of `choices`; the first if the option is not set.
    [[nodiscard]] std::string choice(SingleKey key, const Strings& choices) const;
    /// That of `--format` or `--json`, or else the first. One that is preset for `resolve` means nothing elsewhere.
    [[nodiscard]] std::string given_format(const Strings& formats) const;
    /// The values of repeatable options, in the order in which they apply.
    [[nodiscard]] std::vector<Setting> all(std::initializer_list<ListKey> keys) const;

    /// The actions that a file asked for.
    [[nodiscard]] const std::vector<Setting>& ignored() const { return ignored_; }
    /// Those that name a file to read.
    [[nodiscard]] std::vector<Setting> files() const;
    /// Those of the command line.
    [[nodiscard]] std::vector<Setting> given() const;

    /// The `[[tables]]` of each file that was read, the lowest layer first.
    [[nodiscard]] const std::vector<std::pair<std::string, Value>>& tables() const { return tables_; }

private:
    [[nodiscard]] const Setting* winner(std::string_view name) const;
    void read_file(const std::string& path, int layer, const Variables& variables);
    void read_variables(const Variables& variables);

    /// By layer, and within one in the order given.
    std::vector<Setting> settings_;
    std::vector<Setting> ignored_;
    std::vector<std::pair<std::string, Value>> tables_;
};

/// `$XDG_CONFIG_HOME`, or empty if the user has no home.
std::string config_home(const Variables& variables);
/// Replaces a leading `~`.
std::string expand_home(const std::string& path, const Variables& variables);

/// Empty if the user has no home and names none.
std::string cache_directory(const Settings& settings, const Variables& variables);
/// Where generated guards lie. Running jobs depend on them, so nothing clears it. Throws if there is no cache.
std::string guards_directory(const std::string& cache_directory);

}  // namespace wg
