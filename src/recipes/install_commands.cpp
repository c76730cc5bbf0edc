// The commands of pip, uv, conda, Poetry and PDM, as steps.
#include <ranges>

#include "base/url.hpp"
#include "installers/installer_settings.hpp"
#include "installers/project_input.hpp"
#include "os/files.hpp"
#include "packaging/filename.hpp"
#include "packaging/name.hpp"
#include "recipes/commands.hpp"

namespace wg::recipe {
namespace {

class InstallReader {
public:
    InstallReader(const Command& command, Workplace& workplace, Reading& reading, Steps& steps)
        : command_(command), all_(command.texts()), workplace_(workplace), reading_(reading), steps_(steps) {}

    bool read() {
        std::string_view program = command_.program();
        size_t from = 1;
        const auto module = std::ranges::find(all_, "-m");
        const bool is_python = program.starts_with("python") || !is_known(program);
        if (is_python && module != all_.end() && module + 1 != all_.end() && module - all_.begin() < 4) {
            program = *(module + 1);
            from = static_cast<size_t>(module - all_.begin()) + 2;
        }
        if (program.starts_with("pip") && program.find_first_not_of("0123456789.", 3) == std::string_view::npos)
            return read_pip(Installer::pip, from);
        if (program == "uv")
            return has(all_, "pip") && !has(all_, "venv") ? read_pip(Installer::uv, from)
                                                          : read_project(Tool::uv, from);
        if (program == "poetry" || program == "pdm")
            return read_project(program == "pdm" ? Tool::pdm : Tool::poetry, from);
        if (is_conda(program)) return read_conda();
        return read_other(program);
    }

    /// Unless the environment is `named`, the file names it.
    void read_conda_file(const std::string& path, const std::optional<std::string>& named, bool creates) {
        reading_.recipe.used_files.insert(absolute_path(path));
        const std::string file = short_path(absolute_path(path));
        CondaEnvironment environment = load_conda_environment(file, reading_.files);
        const std::string name = named.value_or(environment.name == "base" ? "" : "envs/" + environment.name);
        const bool is_new = creates || (!name.empty() && !workplace_.made.contains(name));
        const std::string folder(before_last(absolute_path(path), '/'));
        if (is_new) make_environment(command_, {name, pinned_python(environment.specs), true}, workplace_, steps_);
        for (CondaSpec& spec : environment.specs) spec.place = fmt::format("{}:{}", file, spec.place);
        add(CondaInstall{std::move(environment.specs), with_stored(environment.channels)}, {name});
        if (environment.pip_list.empty()) return;
        const size_t line = command_.words.front().line;
        add(
            PipInstall{
                Installer::pip, {{"install", line}, {"-r", line}, {absolute_path(path), line}}, settings(), folder},
            {name});
        steps_.back().command.clear();
        steps_.back().place = fmt::format("{}:{}", file, environment.pip_list.find_first_not_of('\n') + 1);
    }

private:
    template <class Action>
    bool add(Action action, Strings environments) {
        if (++reading_.installs > most_installs)
            throw bad_input(fmt::format("it installs more than {} times", most_installs)).at(command_.place());
        steps_.push_back({command_.place(), std::move(action), std::move(environments), all_});
        return true;
    }

    bool add_unknown(const std::string& why) { return add(Unknown{why}, environments_of(command_, workplace_)); }

    [[nodiscard]] Variables settings() const {
        Variables variables = workplace_.pip_settings;
        const Variables exported = workplace_.variables.exported();
        for (const auto& [name, value] : exported.all()) {
            reading_.budget.spend(name.size() + value.size() + sizeof(Variables));
            variables.set(name, value);
        }
        for (const char* name : {"PIP_CONSTRAINT", "PIP_REQUIREMENT", "UV_CONSTRAINT", "UV_OVERRIDE"}) {
            Strings files;
            for (const std::string& file : to_strings(words(variables[name]))) {
                const std::string found =
                    url_scheme(file).empty() ? workplace_.files.file_at(workplace_.path(file)) : file;
                files.push_back(found.empty() ? unknown_text(spelled(file)) : found);
            }
            if (!files.empty()) variables.set(name, join(files, " "));
        }
        return variables;
    }

    /// Where the path is on this machine, with what follows it in brackets. Empty if it is not there.
    [[nodiscard]] std::string place_of(const std::string& option, const std::string& value) const {
        const std::string path = workplace_.path(std::string(before(value, "[")));
        if (option == "find-links") return workplace_.files.folder_at(path);
        std::string found = workplace_.files.file_at(path);
        if (!option.empty() && option != "editable") {
            if (!found.empty()) reading_.recipe.used_files.insert(found);
            return found;
        }
        if (!is_archive_name(found)) found = workplace_.files.project_at(path);
        if (is_directory(found)) reading_.recipe.used_files.insert({found + "/pyproject.toml", found + "/setup.py"});
        return found.empty() ? "" : found + value.substr(before(value, "[").size());
    }

    static bool names_path(const InstallerLine::Piece& piece) {
        if (!url_scheme(piece.value).empty() || contains(piece.value, "://") || contains(piece.value, "git@"))
            return false;
        if (!piece.option.empty())
            return is_one_of(piece.option,
                             {"requirement", "constraint", "editable", "find-links", "overrides", "excludes"});
        return contains(piece.value, "/") || piece.value.starts_with('.') || is_archive_name(piece.value);
    }

    /// The words again, with this machine's paths.
    PipInstall placed(const InstallerLine& line, size_t from) {
        PipInstall install{line.installer, {}, settings(), workplace_.files.folder_at(workplace_.path("."))};
        std::map<std::string_view, size_t> numbers;
        for (const Word& word : command_.words | std::views::drop(from)) numbers.try_emplace(word.text, word.line);
        for (const InstallerLine::Piece& piece : line.pieces) {
            const auto known = numbers.find(piece.words.back());
            const size_t number = known == numbers.end() ? command_.words.front().line : known->second;
            Strings own = piece.words;
            if (names_path(piece)) {
                const std::string found = place_of(piece.option, piece.value);
                own = {found};
                if (!piece.option.empty() && piece.words.front().starts_with('-')) own = {"--" + piece.option, found};
                if (piece.option == "requirement" && line.values("requirement").size() > 1)
                    reading_.recipe.partial_files.insert(found);
                if (found.empty()) install.missing.emplace_back(piece.option, spelled(piece.value));
                if (found.empty()) continue;
            }
            for (std::string& word : own) install.words.push_back({std::move(word), number});
        }
        for (const auto& [name, value] : line.arguments) {
            if (name == "accelerator") install.variables.set("UV_TORCH_BACKEND", value);
        }
        return install;
    }

    bool read_pip(Installer installer, size_t from) {
        const Parsed parsed(command_.words, from,
                            "--python --proxy --cache-dir --timeout --retries --default-timeout -r");
        const Strings rest = command_.texts(from);
        if (has(rest, "uninstall"))
            return add(Removal{names_in(parsed.operands)}, environments_of(command_, workplace_));
        if (has(rest, "config") && has(rest, "set") && parsed.operands.size() == 4) return store_pip_setting(parsed);
        InstallerLine line;
        try {
            line = parse_installer_line(installer, rest);
        } catch (const Error& error) {
            return has(rest, "install") && add_unknown(error.what());
        }
        if (line.job.empty() && !rest.empty() && !is_known(rest.front()))
            return add_unknown("what pip is to do is not known");
        if (!line.installs() || line.dry_run || line.has_option("dry-run")) return false;
        if (!command_.cut_requirement.empty()) {
            reading_.recipe.notices.add(
                {codes::unquoted_range,
                 fmt::format("{}: the shell takes {} for a redirection, so pip never sees it. Put the "
                             "requirement in quotes",
                             command_.place(), command_.cut_requirement),
                 Severity::warning,
                 {},
                 command_.place()});
        }
        return add(placed(line, from), environments_for(line));
    }

    Strings environments_for(const InstallerLine& line) {
        Strings names = environments_of(command_, workplace_);
        if (line.installer == Installer::uv) {
            names.push_back(workplace_.path(".venv"));
            if (line.has_option("system") || reads_as_true(workplace_.variables.text("UV_SYSTEM_PYTHON")))
                names = active_environments(workplace_);
        }
        const std::string python = line.value("python");
        if (contains(python, "/")) {
            const std::string path = workplace_.path(python);
            names.insert(names.begin(), environment_name(contains(path, "/bin/") ? path_from(path, "../..") : path));
        }
        const auto series = python_named(command_.program());
        if (series && names.empty()) steps_.push_back({command_.place(), NewEnvironment{.python = series}});
        const std::string folder = line.value(line.has_option("target") ? "target" : "prefix");
        if (folder.empty() || environment_name(workplace_.path(folder)).empty()) return names;
        if (!workplace_.made.contains(workplace_.path(folder)))
            make_environment(command_, {workplace_.path(folder)}, workplace_, steps_);
        return {workplace_.path(folder)};
    }

    bool store_pip_setting(const Parsed& parsed) {
        const std::string name = "PIP_" + upper(replace_all(after(parsed.operands[2].text, "."), "-", "_"));
        workplace_.pip_settings.set(name, parsed.operands[3].text);
        return true;
    }

    static Strings names_in(const Words& operands) {
        Strings names;
        for (const Word& word : operands | std::views::drop(1)) names.push_back(normalize_name(before(word.text, "=")));
        return names;
    }

    bool read_project(Tool tool, size_t from) {
        const Parsed parsed(command_.words, from,
                            "--extra --extras -E --group --with --only --only-group -G --without --python -p --project "
                            "--directory -C --no-install-package --no-group --package --index");
        const std::string verb = parsed.operands.empty() ? "" : parsed.operands.front().text;
        const std::string named = parsed.value({"--project", "--directory", "-C"});
        const std::string inner = workplace_.path(named.empty() ? "." : named);
        if (verb == "add") return add_unknown(fmt::format("`{} add` is not followed", command_.program()));
        if (verb != "sync" && (verb != "install" || tool == Tool::uv)) return false;
        const std::string folder = workplace_.files.project_at(inner);
        if (folder.empty() || !exists(folder + "/pyproject.toml") || !std::ranges::all_of(all_, is_known))
            return add_unknown(folder.empty() ? "its pyproject.toml is not among the project's files"
                                              : "a part of the command is known only at run time");
        reading_.recipe.used_files.insert(folder + "/pyproject.toml");
        ProjectSync sync{
            short_path(folder + "/pyproject.toml"), tool, {}, parsed.has_option({"--all-extras"}), settings()};
        for (const auto& [option, value] : parsed.options) {
            const bool is_extra = is_one_of(option, {"--extra", "--extras", "-E"});
            if (!is_extra && !is_one_of(option, {"--group", "--with", "--only", "--only-group", "-G"})) continue;
            for (const std::string_view part : words(value, ", "))
                sync.parts.push_back({is_extra ? Part::Kind::extra : Part::Kind::group, normalize_name(part)});
        }
        if (tool != Tool::uv) return add(std::move(sync), environments_of(command_, workplace_));
        const std::string own = workplace_.variables.text("UV_PROJECT_ENVIRONMENT");
        const std::string name = environment_name(path_from(inner, own.empty() ? ".venv" : own));
        if (!name.empty() && !workplace_.made.contains(name))
            make_environment(command_, {name, python_named(parsed.value({"--python", "-p"}))}, workplace_, steps_);
        return add(std::move(sync), {name});
    }

    [[nodiscard]] Strings with_stored(Strings channels) const {
        append(channels, workplace_.channels);
        if (contains(command_.program(), "mamba")) channels.emplace_back("conda-forge");
        return channels;
    }

    bool read_conda() {
        const Parsed parsed(command_.words, 1,
                            "-n --name -p --prefix -c --channel -f --file --clone --solver -r --root-prefix");
        Words operands = parsed.operands;
        if (!operands.empty() && operands.front().text == "env") operands.erase(operands.begin());
        const std::string verb = operands.empty() ? "" : operands.front().text;
        const std::optional<std::string> named = conda_environment_in(parsed, workplace_);
        const Strings environments = named ? Strings{*named} : active_environments(workplace_);
        if (verb == "activate") {
            const std::string name = operands.size() > 1 ? operands[1].text : "base";
            const std::string whole = contains(name, "/") ? environment_name(workplace_.path(name)) : "envs/" + name;
            activate(command_, name == "base" ? "" : whole, workplace_, reading_, steps_);
            return true;
        }
        if (verb == "config" && operands.size() == 3 && operands[1].text == "channels") {
            Strings& channels = workplace_.channels;
            channels.insert(parsed.has_option({"--append"}) ? channels.end() : channels.begin(), operands[2].text);
            channels.resize(std::min(channels.size(), deepest_nesting));
            return true;
        }
        if (is_one_of(verb, {"remove", "uninstall"})) return add(Removal{names_in(operands)}, environments);
        if (!is_one_of(verb, {"create", "install", "update"})) return false;
        if (parsed.has_option({"--clone"})) return add_unknown("the environment that it copies is not known");
        if (parsed.has_option({"-f", "--file"}) || operands.size() < parsed.operands.size())
            return read_conda_files(parsed, verb, named);
        CondaInstall install{{}, with_stored(parsed.values({"-c", "--channel"}))};
        for (const Word& word : operands | std::views::drop(1)) {
            install.specs.push_back(CondaSpec::parse(word.text));
            install.specs.back().place = fmt::format("{}:{}", command_.file, word.line);
        }
        if (verb == "create")
            make_environment(command_, {named.value_or(""), pinned_python(install.specs), true}, workplace_, steps_);
        if (verb != "update") add(std::move(install), environments);
        // A reader knows to enter the new environment.
        if (verb == "create" && named && reading_.is_manual) activate(command_, *named, workplace_, reading_, steps_);
        return true;
    }

    bool read_conda_files(const Parsed& parsed, const std::string& verb, const std::optional<std::string>& named) {
        const std::string file =
            parsed.has_option({"-f", "--file"}) ? parsed.value({"-f", "--file"}) : "environment.yml";
        const std::string path = workplace_.files.file_at(workplace_.path(file));
        if (path.ends_with(".yml") || path.ends_with(".yaml")) {
            Strings active = active_environments(workplace_);
            active.emplace_back();
            read_conda_file(path, verb == "install" ? named.value_or(active.front()) : named, verb == "create");
            return true;
        }
        if (verb == "create") make_environment(command_, {named.value_or(""), {}, true}, workplace_, steps_);
        return add(Unknown{fmt::format("conda's file {} cannot be read here", spelled(file))},
                   named ? Strings{*named} : active_environments(workplace_));
    }

    bool read_other(std::string_view program) {
        const auto has_any = [&](std::initializer_list<std::string_view> choices) {
            return std::ranges::any_of(all_, [&](const std::string& word) { return is_one_of(word, choices); });
        };
        const std::string script = all_.size() > 1 ? std::string(after_last(all_[1], '/')) : "";
        if (program.starts_with("python") && script == "setup.py" && has_any({"install", "develop"})) {
            InstallerLine line;
            line.pieces = {{"subcommand", {}, {"install"}}, {{}, all_[1] + "/..", {all_[1]}}};
            return add(placed(line, 1), environments_of(command_, workplace_));
        }
        if (program.starts_with("python") && script.starts_with("install") && script.ends_with(".py"))
            return add_unknown(fmt::format("{} is an installer in Python, which is not read", script));
        if (is_one_of(program, {"pixi", "pipenv", "conda-lock", "pip-sync", "mim", "hatch", "rye"}) &&
            (program == "pip-sync" || has_any({"install", "sync"})))
            return add_unknown(fmt::format("what {} installs is not read", program));
        const bool has_pip =
            std::ranges::any_of(all_, [](const std::string& word) { return is_one_of(word, {"pip", "pip3"}); });
        const bool is_elsewhere = is_one_of(program, {"docker", "podman", "ssh", "apptainer", "singularity", "apt",
                                                      "apt-get", "yum", "dnf", "brew", "apk"});
        const bool may_install =
            (has_pip && !is_elsewhere) || (!is_known(program) && all_.size() > 1 && all_[1] == "install");
        return may_install && has_any({"install"}) &&
               add_unknown(fmt::format("what {} installs is known only at run time", spelled(std::string(program))));
    }

    const Command& command_;
    Strings all_;
    Workplace& workplace_;
    Reading& reading_;
    Steps& steps_;
};

}  // namespace

bool read_install_command(const Command& command, Workplace& workplace, Reading& reading, Steps& steps) {
    return InstallReader(command, workplace, reading, steps).read();
}

void read_conda_file(const std::string& path, Workplace& workplace, Reading& reading, Steps& steps) {
    const Command command{.words = {{"conda", 1}, {"env", 1}, {"create", 1}, {"-f", 1}, {path, 1}}, .file = path};
    InstallReader(command, workplace, reading, steps).read_conda_file(path, std::nullopt, true);
}

}  // namespace wg::recipe
