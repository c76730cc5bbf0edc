#include "probe/interpreter.hpp"

#include "base/digest.hpp"
#include "base/quoting.hpp"
#include "os/files.hpp"
#include "os/process.hpp"
#include "probe/python_layout.hpp"

namespace wg {
namespace {

constexpr const char* question = R"(import sys
sys.stdout.write("\nwheelguard\n%d.%d.%d%s\n%s\n%s\n%s\n" % (tuple(sys.version_info[:3]) + (
    "t" if "t" in getattr(sys, "abiflags", "") else "", sys.executable, sys.prefix,
    sys.implementation.name if hasattr(sys, "implementation") else "cpython")))
)";

/// All that decides which Python a pyenv, asdf or mise shim runs.
std::string shim_state(const std::string& path, const Variables& variables) {
    std::string state =
        variables["PATH"] + variables.first_of({"PYENV_VERSION", "ASDF_PYTHON_VERSION", "MISE_PYTHON_VERSION"});
    state += file_stamp(std::string(before(path, "/shims/")) + "/version") +
             file_stamp(variables["HOME"] + "/.tool-versions") +
             file_stamp(variables["HOME"] + "/.config/mise/config.toml");
    for (std::string folder = absolute_path("."); !folder.empty(); folder = before_last(folder, '/')) {
        for (const char* name : {"/.python-version", "/.tool-versions", "/mise.toml", "/.mise.toml"})
            state += file_stamp(folder + name);
    }
    return state;
}

bool is_script(const std::string& path) {
    FileSource file(path);
    return file.size() >= 2 && file.read(0, 2) == "#!";
}

}  // namespace

std::string find_active_python(const Variables& variables) {
    if (!variables[active_python_variable].empty()) return variables[active_python_variable];
    Strings folders = to_strings(words(variables["PATH"], ":"));
    if (!variables["VIRTUAL_ENV"].empty()) folders.insert(folders.begin(), variables["VIRTUAL_ENV"] + "/bin");
    for (const std::string& folder : folders) {
        for (const char* name : {"/python3", "/python"}) {
            if (is_executable(folder + name)) return folder + name;
        }
    }
    return {};
}

std::string find_python(const std::string& name, const Variables& variables) {
    std::string path = find_program(is_directory(name) ? name + "/bin/python" : name, variables);
    if (path.empty())
        throw bad_input(quote(name) + " is neither a Python version nor a program",
                        "Write a version such as 3.12, or a path.");
    return absolute_path(path);
}

Interpreter describe_interpreter(const std::string& path, const Variables& variables, Cache& cache) {
    const bool shim = contains(path, "/shims/");
    const std::string environment = prefix_of_program(path) + "/pyvenv.cfg";
    const std::string key =
        "host:python " + sha256(join({node_name(), path, file_stamp(path), file_stamp(environment),
                                      variables["LOADEDMODULES"], shim ? shim_state(path, variables) : ""},
                                     "\n"));
    std::string answer = cache.get(key).value_or("");
    Views fields = lines(answer);
    if (fields.size() < 5 || fields[4] != file_stamp(std::string(fields[1]))) {
        const Finished run = run_captured({path, "-c", question}, variables, std::chrono::seconds(30));
        answer = after(run.out, "\nwheelguard\n");
        if (!run.ok() || lines(answer).size() < 4) {
            const std::string_view said = after_last(trim(run.err), '\n');
            throw environment_error(fmt::format("{} does not run as Python{}{}", path, said.empty() ? "" : ": ", said),
                                    "Name another with --python.");
        }
        answer += file_stamp(std::string(lines(answer)[1]));
        fields = lines(answer);
        // What any other script runs cannot be told from outside.
        if (shim || !is_script(path)) cache.put(key, answer);
    }
    const auto python = Python::parse(fields[0]);
    if (!python || fields[3] != "cpython")
        throw environment_error(fmt::format("{} is {}, and wheelguard knows only CPython", path, fields[3]));
    return {std::string(fields[1]), *python, std::string(fields[2])};
}

}  // namespace wg
