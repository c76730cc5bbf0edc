#include "recipes/commands.hpp"

#include "base/encoding.hpp"
#include "os/files.hpp"

namespace wg::recipe {
namespace {

struct Wrapper {
    std::string_view name;
    std::string_view options_with_value;
    /// Those that come before the program.
    size_t operands = 0;
};

constexpr auto wrappers = std::to_array<Wrapper>({
    {"sudo", "-u -g"},
    {"env", "-u"},
    {"time", "-f -o"},
    {"nohup", ""},
    {"exec", ""},
    {"nice", "-n"},
    {"timeout", "-s -k", 1},
    {"gosu", "", 1},
    {"srun", "-n -N -c -p -t -G -J -A"},
    {"wheelguard", ""},
});

void drop_words(Command& command, size_t count) {
    command.words.erase(command.words.begin(), command.words.begin() + static_cast<std::ptrdiff_t>(count));
}

bool is_own_project(std::string_view name, const std::string& root) {
    const std::string remotes = lower(try_read_file(root + "/.git/config").value_or(""));
    const auto has_remote = [&](std::string_view end) {
        return contains(remotes, fmt::format("/{}{}", lower(name), end));
    };
    const std::string folder = lower(after_last(root, '/'));
    return folder == lower(name) || folder == lower(name) + "-main" || has_remote(".git\n") || has_remote("\n");
}

void read_clone(const Command& command, Workplace& workplace, Reading& reading) {
    const Parsed parsed(command.words, 2, "-b --branch --depth -c --config -o -j --jobs --filter");
    if (parsed.operands.empty()) return;
    std::string_view name =
        words(parsed.operands.front().text, "/:").empty() ? "" : words(parsed.operands.front().text, "/:").back();
    if (name.ends_with(".git")) name.remove_suffix(4);
    const std::string folder = workplace.path(parsed.operands.size() > 1 ? parsed.operands[1].text : std::string(name));
    if (is_own_project(name, reading.root) || reading.takes_first_clone) {
        workplace.files.mount(folder, {reading.root});
        reading.takes_first_clone = false;
    }
}

void read_copy(const Command& command, Workplace& workplace) {
    const Parsed parsed(command.words, 1, "");
    if (parsed.operands.size() < 2) return;
    const std::string to = workplace.path(parsed.operands.back().text);
    for (size_t i = 0; i + 1 < parsed.operands.size(); ++i) {
        const std::string from = workplace.path(parsed.operands[i].text);
        const Strings places = workplace.files.places_of(from);
        const bool is_into_folder =
            !workplace.files.folder_at(to).empty() || parsed.operands.back().text.ends_with('/');
        workplace.files.mount(path_from(to, std::string(after_last(from, '/'))), places);
        if (!is_into_folder && (!places.empty() || !workplace.files.file_at(to).empty()))
            workplace.files.mount(to, places);
    }
}

void read_edit(const Command& command, Workplace& workplace) {
    const bool is_sed = command.program() == "sed";
    const Parsed parsed(command.words, 1, is_sed ? "-e -f" : "-o -O --output --output-document");
    const auto is_in_place = [](const auto& option) {
        return option.first.starts_with("-i") || option.first == "--in-place";
    };
    for (const Word& word : parsed.operands) {
        if (is_sed && std::ranges::any_of(parsed.options, is_in_place)) note_written(workplace, word.text, {});
    }
    for (const std::string& file : parsed.values({"-o", "-O", "--output", "--output-document"})) {
        note_written(workplace, file, {});
        workplace.downloads[workplace.path(file)] = join(command.texts(), " ");
    }
}

void read_module_command(const Command& command, Workplace& workplace, Steps& steps) {
    Strings names = texts_of(Parsed(command.words, 1, "").operands, &Word::text);
    const bool has_verb = !names.empty() && is_one_of(names.front(), {"load", "add", "try-load", "unload", "rm", "del",
                                                                      "swap", "switch", "purge", "reset", "restore"});
    if (names.empty() ||
        (!has_verb && (command.program() != "ml" || is_one_of(names.front(), {"list", "use", "av", "avail"}))))
        return;
    const std::string verb = has_verb ? names.front() : "load";
    if (has_verb) names.erase(names.begin());
    const bool purges = is_one_of(verb, {"purge", "reset", "restore"});
    Strings loaded = purges ? Strings() : workplace.variables.values("LOADEDMODULES");
    for (const std::string& name : purges ? Strings() : names) {
        // Lmod keeps one version of a name.
        std::erase_if(loaded, [&](const std::string& other) { return before(other, "/") == before(name, "/"); });
        const bool goes = is_one_of(verb, {"unload", "rm", "del"}) ||
                          (verb.starts_with("sw") && names.size() > 1 && name == names.front());
        if (!goes) loaded.push_back(name);
    }
    constexpr size_t most_modules = 200;
    loaded.resize(std::min(loaded.size(), most_modules));
    workplace.variables.set("LOADEDMODULES", loaded);
    steps.push_back({command.place(), ModuleChange{std::move(loaded), purges}});
}

bool installs_toolkit(const Command& command) {
    const auto is_toolkit = [](const Word& word) {
        return std::ranges::any_of(Views{"cuda", "cudnn", "cublas", "nccl", "rocm", "nvinfer"},
                                   [&](std::string_view part) { return contains(word.text, part); });
    };
    return is_one_of(command.program(),
                     {"apt", "apt-get", "dnf", "yum", "microdnf", "zypper", "dpkg", "amdgpu-install"}) &&
           std::ranges::any_of(command.words, is_toolkit);
}

}  // namespace

std::string Reading::read(const std::string& path, size_t most_megabytes) {
    const std::string name = short_path(absolute_path(path));
    if (file_size(path) > most_megabytes << 20)
        throw bad_input(fmt::format("it is larger than the {} MB that are read of such a file", most_megabytes))
            .at(name);
    recipe.used_files.insert(absolute_path(path));
    const std::string bytes = files.read(path);
    std::string text = at_place(name, [&] { return decode_text(bytes); });
    if (const size_t at = text.find('\0'); at != std::string::npos)
        throw bad_input("it is not text").at(fmt::format("{}:{}", name, lines(text.substr(0, at + 1)).size()));
    return text;
}

Strings Command::texts(size_t from) const {
    Strings all;
    for (size_t i = from; i < words.size(); ++i) all.push_back(words[i].text);
    return all;
}

Parsed::Parsed(const Words& all, size_t from, std::string_view options_with_value) : first_operand(all.size()) {
    const Views takes_value = words(options_with_value);
    for (size_t i = from; i < all.size(); ++i) {
        const std::string& word = all[i].text;
        if (!word.starts_with('-')) {
            first_operand = std::min(first_operand, i);
            operands.push_back(all[i]);
        } else if (has(takes_value, word) && i + 1 < all.size()) {
            options.emplace_back(word, all[++i].text);
        } else {
            options.emplace_back(before(word, "="), after(word, "="));
        }
    }
}

Strings Parsed::values(std::initializer_list<std::string_view> names) const {
    Strings found;
    for (const auto& [name, text] : options) {
        if (is_one_of(name, names)) found.push_back(text);
    }
    return found;
}

std::string Parsed::value(std::initializer_list<std::string_view> names) const {
    const Strings all = values(names);
    return all.empty() ? "" : all.back();
}

bool unwrap(Command& command, Workplace& workplace, Reading& reading, Steps& steps) {
    if (command.words.size() < 2) return false;
    const std::string_view program = command.program();
    const std::string& second = command.words[1].text;
    if (is_conda(program) && second == "run") {
        const Parsed whole(command.words, 2, "-n --name -p --prefix --cwd");
        const Parsed own(
            {command.words.begin(), command.words.begin() + static_cast<std::ptrdiff_t>(whole.first_operand)}, 2,
            "-n --name -p --prefix --cwd");
        if (const auto name = conda_environment_in(own, workplace)) activate(command, *name, workplace, reading, steps);
        drop_words(command, whole.first_operand);
        return true;
    }
    // `$SUDO pip install`.
    const bool is_prefix = command.words.front().text.starts_with(unknown_mark) &&
                           !contains(command.words.front().text, "/") &&
                           (second.starts_with("pip") || second.starts_with("python") || second.starts_with("apt"));
    const auto* wrapper = std::ranges::find(wrappers, program, &Wrapper::name);
    if (wrapper == wrappers.end() && !is_prefix && (program != "command" || second.starts_with('-'))) return false;
    const Wrapper how = wrapper == wrappers.end() ? Wrapper() : *wrapper;
    size_t at = 1;
    for (; at < command.words.size() &&
           (command.words[at].text.starts_with('-') || contains(command.words[at].text, "="));
         ++at) {
        const std::string& word = command.words[at].text;
        if (!word.starts_with('-'))
            workplace.variables.set(std::string(before(word, "=")), {std::string(after(word, "="))}, true);
        if (has(words(how.options_with_value), word)) ++at;
    }
    reading.budget.spend(command.words.size());
    drop_words(command, std::min(at + how.operands, command.words.size()));
    return true;
}

bool read_command(const Command& command, Workplace& workplace, Reading& reading, Steps& steps) {
    const std::string_view program = command.program();
    if (read_install_command(command, workplace, reading, steps) || read_environment_command(command, workplace, steps))
        return true;
    if (program == "git" && command.words.size() > 1 && command.words[1].text == "clone") {
        read_clone(command, workplace, reading);
    } else if (is_one_of(program, {"cp", "mv"})) {
        read_copy(command, workplace);
    } else if (is_one_of(program, {"sed", "wget", "curl"})) {
        read_edit(command, workplace);
    } else if (is_one_of(program, {"module", "ml"})) {
        read_module_command(command, workplace, steps);
    } else if (installs_toolkit(command)) {
        steps.push_back({command.place(), SystemToolkit()});
    } else {
        return false;
    }
    return true;
}

void change_folder(std::string_view program, const std::string& folder, Workplace& workplace) {
    ShellVariables& variables = workplace.variables;
    const std::string here = variables.text("PWD");
    Strings stack = variables.values("DIRSTACK");
    std::string next = folder == "-" ? variables.text("OLDPWD") : workplace.path(folder);
    if (program == "pushd" && stack.size() < deepest_nesting) stack.push_back(here);
    if (program == "popd") {
        next = stack.empty() ? here : stack.back();
        if (!stack.empty()) stack.pop_back();
    }
    // A manual may take it as read that the project has been fetched.
    if (workplace.files.places_of(next).empty() &&
        lower(folder) == lower(after_last(workplace.files.folder_at(here), '/')))
        next = here;
    constexpr size_t longest_path = 4096;
    if (program != "cd") variables.set("DIRSTACK", std::move(stack));
    variables.set("OLDPWD", {here});
    variables.set("PWD", {next.size() > longest_path ? unknown_text("$PWD") : next});
}

void note_written(Workplace& workplace, const std::string& file, const std::string& text) {
    if (is_profile(file) && is_known(text) && contains(text, "activate ")) workplace.profile = text;
    workplace.files.alter(workplace.path(file));
}

bool is_profile(std::string_view path) {
    return path.ends_with("bashrc") || path.ends_with("profile");
}

bool is_login_shell(const Command& command) {
    return std::ranges::any_of(command.words, [](const Word& word) {
        return is_one_of(word.text, {"--login", "-l", "-i", "-lc", "-cl", "-ic", "-ci"});
    });
}

}  // namespace wg::recipe
