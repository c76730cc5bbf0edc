#include "recipes/recipe.hpp"

#include "base/encoding.hpp"
#include "base/quoting.hpp"
#include "os/files.hpp"
#include "os/process.hpp"
#include "recipes/formats.hpp"
#include "recipes/shell.hpp"

namespace wg::recipe {
namespace {

Variables build_arguments(const Setup& setup) {
    Variables arguments;
    for (const Setting& setting : setup.settings.all({"build-arg"})) {
        const std::string name(before(setting.value, "="));
        if (name.empty() || name == setting.value)
            throw bad_input(quote(setting.value) + " is not NAME=VALUE").at(setting.place);
        arguments.set(name, std::string(after(setting.value, "=")));
        if (names_a_secret(name)) keep_secret(arguments[name], "${" + name + "}");
    }
    return arguments;
}

/// A script is run from the project's folder or from its own, and no file says which.
Workplace this_machine(const std::string& path, const Variables& arguments, const Reading& reading) {
    Workplace workplace;
    const std::string whole = absolute_path(path);
    workplace.files.mount("/", {"/"});
    workplace.files.mount("/~", {home_directory(reading.variables)});
    workplace.files.mount(reading.root, {reading.root, std::string(before_last(whole, '/'))});
    ShellVariables& variables = workplace.variables;
    variables.set("PWD", {reading.root});
    variables.set("SLURM_SUBMIT_DIR", {reading.root});
    variables.set("HOME", {"/~"});
    variables.set("PATH", {"/usr/bin"}, true);
    variables.set("OSTYPE", {"linux-gnu"});
    variables.set("0", {whole});
    variables.set("BASH_SOURCE", {whole});
    for (const auto& [name, value] : arguments.all()) variables.set(name, {value}, true);
    return workplace;
}

/// sbatch reads these up to the first command.
Arguments job_of(std::string_view script, const HardwareFacts& facts) {
    Words all;
    for (const std::string_view line : lines(script)) {
        if (!trim(line).empty() && !trim(line).starts_with('#')) break;
        if (!line.starts_with("#SBATCH")) continue;
        for (const std::string_view word : words(before(after(line, "#SBATCH"), " #"), " \t\"'"))
            all.push_back({std::string(word)});
    }
    const Parsed options(all, 0, "-p --partition --gres -G --gpus --gpus-per-node --gpus-per-task -C --constraint");
    Arguments job;
    if (options.has_option({"-p", "--partition"})) job.emplace_back("partition", options.value({"-p", "--partition"}));
    for (const std::string& wish :
         options.values({"--gres", "-G", "--gpus", "--gpus-per-node", "--gpus-per-task", "-C", "--constraint"})) {
        for (const std::string_view name : words(wish, ":,&|[]")) {
            if (!parse_number(name) && name != "gpu" && facts.find_gpu(name)) job.emplace_back("gpu", name);
        }
    }
    return job;
}

}  // namespace

Format format_of(const std::string& path) {
    const std::string name = lower(after_last(path, '/'));
    const std::string_view ending = contains(name, ".") ? after_last(name, '.') : "";
    if (is_one_of(ending, {"yml", "yaml"})) return Format::conda;
    if (is_one_of(ending, {"md", "markdown"})) return Format::manual;
    if (ending == "ipynb") return Format::notebook;
    if (is_one_of(ending, {"sh", "bash", "sbatch", "slurm", "job", "pbs"})) return Format::script;
    if (is_one_of(ending, {"txt", "toml", "py", "lock", "in", "whl", "dockerignore"})) return Format::none;
    if (contains(name, "dockerfile") || contains(name, "containerfile") || ending == "docker")
        return Format::dockerfile;
    if (ending == "def" || is_one_of(before(name, "."), {"singularity", "apptainer"})) return Format::apptainer;
    if (!is_regular_file(path)) return Format::none;
    FileSource file(path);
    const std::string start = file.read(0, std::min<uint64_t>(file.size(), 100));
    const Views first = words(before(without_byte_order_mark(start), "\n"), " \r/");
    const bool is_script = !first.empty() && first.front() == "#!" && (has(first, "bash") || has(first, "sh"));
    return is_script ? Format::script : Format::none;
}

Recipe read_recipe(const std::string& path, const std::string& root, const std::string& machine, const Setup& setup,
                   InputFiles& files) {
    Reading reading{files, setup.facts, setup.variables, path_from("/", absolute_path(root))};
    const ImageTerms terms{build_arguments(setup), machine};
    const Format format = format_of(path);
    Workplace workplace = this_machine(path, terms.arguments, reading);
    Recipe& recipe = reading.recipe;
    recipe.is_manual = format == Format::manual;
    reading.is_manual = reading.takes_first_clone = format == Format::manual || format == Format::notebook;
    Steps steps;
    if (format == Format::dockerfile) steps = read_dockerfile(path, terms, reading);
    if (format == Format::apptainer) steps = read_apptainer_definition(path, terms, reading);
    if (format == Format::notebook) steps = read_notebook(path, workplace, reading);
    if (format == Format::conda) read_conda_file(path, workplace, reading, steps);
    if (format == Format::script) {
        const std::string text = reading.read(path);
        recipe.job = job_of(text, setup.facts.hardware);
        Shell(workplace, reading, steps).run({path, text, 1});
    }
    if (format == Format::manual) recipe.ways = read_manual(path, workplace, reading);
    if (recipe.ways.empty()) recipe.ways.emplace_back(path, std::move(steps));
    return std::move(recipe);
}

Recipe recipe_of_setup_script(const std::string& path) {
    const std::string folder = absolute_path(path + "/..");
    const PipInstall install{Installer::pip, {{"install", 1}, {folder, 1}}, {}, folder};
    return {{{path, {{path + ":1", install}}}}};
}

}  // namespace wg::recipe
