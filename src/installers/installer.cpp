#include "installers/installer.hpp"

#include "config/hook_variables.hpp"
#include "os/files.hpp"
#include "os/process.hpp"
#include "probe/interpreter.hpp"

namespace wg {
namespace {

/// The first on PATH that is not a script which calls us in its turn.
std::string find_real(const std::string& name, const Variables& variables) {
    for (const std::string_view folder : words(variables["PATH"], ":")) {
        std::string path = fmt::format("{}/{}", folder, name);
        const bool is_wrapper =
            file_size(path) < 1024 && contains(try_read_file(path).value_or(""), "wheelguard " + name);
        if (is_executable(path) && !is_wrapper && !contains(folder, hook_folder_prefix)) return path;
    }
    return {};
}

std::string named_python(const std::string& name, const Variables& variables) {
    return find_python(Python::parse(name) ? "python" + name : name, variables);
}

/// The Python that a pip script starts with, or else the one beside it.
std::string python_of_script(const std::string& pip) {
    constexpr uint64_t longest_script = 4096;
    const std::string text = file_size(pip) < longest_script ? try_read_file(pip).value_or("") : "";
    std::string program(text.starts_with("#!") ? before(trim(before(text, "\n").substr(2)), " ") : "");
    if (after_last(program, '/').starts_with("python") && is_executable(program)) return program;
    return find_active_python(Variables({{"PATH", std::string(before_last(pip, '/'))}}));
}

RealInstaller find_pip(const InstallerLine& line, const Variables& variables) {
    const std::string& environment = variables["VIRTUAL_ENV"];
    const std::string active = find_active_python(variables);
    const std::string& hooked = variables[hooked_program_variable];
    std::string pip =
        environment.empty() || !hooked.empty() ? hooked : find_program(environment + "/bin/pip", variables);
    for (const char* name : {"pip", "pip3"}) {
        if (pip.empty()) pip = find_real(name, variables);
    }
    if (pip.empty() && active.empty()) throw environment_error("there is no pip and no Python on PATH");
    if (pip.empty()) return {{active, "-m", "pip"}, active};

    RealInstaller found{{pip}, python_of_script(pip)};
    const Strings named = line.values("python");
    if (!named.empty()) {
        found.python = named_python(named.back(), variables);
    } else if (!line.job.empty() && hooked.empty() && active.starts_with(environment + "/bin/") &&
               !environment.empty() && !pip.starts_with(environment + "/")) {
        // An environment that has no pip of its own, as uv makes them.
        found = {{pip, "--python", active}, active};
    }
    if (found.python.empty()) found.python = active;
    return found;
}

RealInstaller find_uv(const InstallerLine& line, const Variables& variables) {
    const std::string& hooked = variables[hooked_program_variable];
    const std::string uv = hooked.empty() ? find_real("uv", variables) : hooked;
    if (uv.empty()) throw environment_error("there is no uv on PATH");
    const std::string name = line.has_option("python") ? line.value("python") : variables["UV_PYTHON"];
    if (line.job.empty()) return {{uv}, {}};
    if (!name.empty() && !Python::parse(name)) return {{uv}, named_python(name, variables)};
    if (!line.has_option("system")) {
        for (const std::string& python : {activated_python(variables), project_python()}) {
            if (!python.empty()) return {{uv}, python};
        }
    }
    return {
        {uv},
        name.empty() ? find_active_python(Variables({{"PATH", variables["PATH"]}})) : named_python(name, variables)};
}

}  // namespace

std::string activated_python(const Variables& variables) {
    const std::string conda = variables["CONDA_DEFAULT_ENV"] == "base" ? "" : variables["CONDA_PREFIX"];
    for (const std::string& prefix : {variables["VIRTUAL_ENV"], conda}) {
        if (!prefix.empty() && is_executable(prefix + "/bin/python")) return prefix + "/bin/python";
    }
    return {};
}

std::string project_python() {
    for (std::string folder = absolute_path("."); !folder.empty(); folder = before_last(folder, '/')) {
        if (is_executable(folder + "/.venv/bin/python")) return folder + "/.venv/bin/python";
    }
    return {};
}

Installer installer_of(const PythonLayout& layout, const SitePackages& site, const Variables& variables) {
    const auto is_uvs = [&](const Distribution& one) { return has(site.own, one.folder) && one.installer() == "uv"; };
    const bool prefers_uv =
        layout.is_made_by_uv || site.find("pip") == nullptr || std::ranges::any_of(site.distributions, is_uvs);
    return prefers_uv && !find_program("uv", variables).empty() ? Installer::uv : Installer::pip;
}

RealInstaller find_installer(const InstallerLine& line, const Variables& variables) {
    if (const std::string& caller = variables[hooked_python_variable];
        !caller.empty() && line.installer == Installer::pip)
        return {{caller, variables[hooked_program_variable]}, caller};
    const std::string& python = variables[active_python_variable];
    if (!python.empty() && !line.has_typed("python")) {
        if (line.installer == Installer::pip) return {{python, "-m", "pip"}, python};
        return {find_uv(line, variables).command, python};
    }
    return line.installer == Installer::pip ? find_pip(line, variables) : find_uv(line, variables);
}

}  // namespace wg
