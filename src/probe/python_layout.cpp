// Follows CPython's Modules/getpath.py and Lib/site.py, and Debian's changes to the latter.
#include "probe/python_layout.hpp"

#include "base/encoding.hpp"
#include "base/quoting.hpp"
#include "os/files.hpp"
#include "os/process.hpp"

namespace wg {
namespace {

std::string folder_above(const std::string& path) {
    return std::string(before_last(path, '/'));
}

/// Empty unless the file is a script.
std::string script_text(const std::string& path) {
    constexpr uint64_t longest_script = 16 << 10;
    const std::string text = file_size(path) > longest_script ? "" : try_read_file(path).value_or("");
    return text.starts_with("#!") ? text : "";
}

/// Asks the version manager, which starts no Python for that. Shims that are not on PATH may be someone else's.
std::string behind_shim(const std::string& shim, const Variables& variables) {
    const std::string folder = folder_above(shim);
    if (!folder.ends_with("/shims") || !has(words(variables["PATH"], ":"), folder)) return {};
    for (const std::string name : {"pyenv", "asdf", "mise"}) {
        if (!contains(real_path(shim) + script_text(shim), name)) continue;
        std::string manager = find_program(name, variables);
        if (manager.empty()) manager = fmt::format("{}/bin/{}", folder_above(folder), name);
        const Finished run =
            run_captured({manager, "which", std::string(after_last(shim, '/'))}, variables, std::chrono::seconds(30));
        if (run.ok()) return std::string(trim(run.out));
    }
    return {};
}

/// The program of a script that does nothing but `exec PROGRAM "$@"`.
std::string behind_script(const std::string& script) try {
    const std::string text = script_text(script);
    Views statements = words(text, "\n");
    std::erase_if(statements, [](std::string_view line) { return trim(line).empty() || trim(line).starts_with('#'); });
    const Strings command = statements.size() == 1 ? shell_split(statements.front()) : Strings();
    return command.size() == 3 && command[0] == "exec" && command[1].starts_with('/') && command[2] == "$@" ? command[1]
                                                                                                            : "";
} catch (const Error&) {
    return {};
}

/// Of a name such as `python3.13t`.
std::optional<Python> python_in_name(std::string_view name) {
    if (name.ends_with('m')) name.remove_suffix(1);
    return name.starts_with("python") && contains(name, ".") ? Python::parse(name.substr(6)) : std::nullopt;
}

/// The newest Python for which a `lib/pythonX.Y` of the prefix holds `landmark`.
std::optional<Python> python_under(const std::string& prefix, std::string_view landmark) {
    std::optional<Python> newest;
    for (const std::string& folder : {prefix + "/lib", prefix + "/lib64"}) {
        for (const std::string& name : list_directory(folder)) {
            const auto python = python_in_name(name);
            if (python && exists(fmt::format("{}/{}/{}", folder, name, landmark)) &&
                (!newest || python->version > newest->version))
                newest = python;
        }
    }
    return newest;
}

/// The nearest folder from `start` up that has a standard library.
std::string find_base_prefix(const std::string& start, const std::optional<Python>& python) {
    for (std::string folder = start; !folder.empty(); folder = folder_above(folder)) {
        const auto has_library = [&](const char* lib) {
            return exists(fmt::format("{}/{}/python{}/os.py", folder, lib, python->series()));
        };
        if (python ? has_library("lib") || has_library("lib64") : python_under(folder, "os.py").has_value())
            return folder;
    }
    return {};
}

std::map<std::string, std::string> read_venv_settings(const std::string& prefix) {
    const std::string text = try_read_file(prefix + "/pyvenv.cfg").value_or("");
    std::map<std::string, std::string> settings;
    for (const std::string_view line : lines(text)) {
        if (contains(line, "=")) settings[lower(trim(before(line, "=")))] = trim(after(line, "="));
    }
    return settings;
}

std::string fault_of_executable(const std::string& path) {
    if (exists(path)) return file_size(path) == 0 ? path + " is empty" : "";
    demand_readable(path);
    std::string target = path;
    constexpr int most_links = 8;
    for (int links = 0; links < most_links && !read_link(target).empty(); ++links) {
        const std::string next = read_link(target);
        target = next.starts_with('/') ? next : absolute_path(fmt::format("{}/{}", folder_above(target), next));
    }
    return target == path ? path + " is missing" : fmt::format("{} is a link to {}, which has gone", path, target);
}

/// `running` is the Python that the executable's real name shows.
void read_environment_layout(PythonLayout& layout, const std::optional<Python>& running) {
    const std::string& prefix = layout.prefix;
    for (const char* part : {"/pyvenv.cfg", "/bin", "/lib"}) demand_readable(prefix + part);
    auto settings = read_venv_settings(prefix);
    if (!is_one_of(lower(settings["implementation"]), {"", "cpython"}) || exists(prefix + "/bin/pypy"))
        throw environment_error(prefix + " is not of CPython, and wheelguard knows only that");
    layout.is_virtual = exists(prefix + "/pyvenv.cfg");
    layout.is_made_by_uv = settings.contains("uv");
    layout.sees_base = lower(settings.try_emplace("include-system-site-packages", "true").first->second) == "true";
    layout.fault = fault_of_executable(layout.executable);

    const auto stated =
        Dotted::parse_prefix(settings["version"].empty() ? settings["version_info"] : settings["version"]);
    const bool has_its_folder = running && exists(fmt::format("{}/lib/python{}", prefix, running->series()));
    auto python = has_its_folder ? running : python_under(prefix, layout.is_virtual ? "." : "os.py");
    if (!python) python = python_under(prefix, ".");
    if (layout.fault.empty() && !python) layout.fault = prefix + "/lib has no folder for its packages";
    if (layout.fault.empty() && running && running->series() != python->series()) {
        layout.fault = fmt::format("{} is now Python {}, and the packages were installed for {}", layout.executable,
                                   running->series(), python->series());
    }
    layout.python = python.value_or(running.value_or(Python{stated.value_or(Dotted(3, 0))}));
    if (stated && stated->series() == layout.python.version) layout.python.version = *stated;
    const std::string home = settings["home"].empty() ? folder_above(real_path(layout.executable)) : settings["home"];
    layout.base_prefix = layout.is_virtual ? find_base_prefix(home, layout.python) : prefix;
    if (layout.base_prefix.empty())
        layout.base_prefix = find_base_prefix(folder_above(real_path(layout.executable)), layout.python);
}

/// Those of a prefix that may hold packages. The first is the one that its installer writes to.
Strings site_folders(const std::string& prefix, const PythonLayout& layout) {
    const std::string python = "python" + layout.python.series();
    const bool is_debians = is_directory(layout.base_prefix + "/lib/python3/dist-packages");
    Strings names = {fmt::format("lib/{}/site-packages", python), fmt::format("lib64/{}/site-packages", python)};
    if (is_debians && !layout.is_virtual) names.clear();
    if (is_debians) {
        append(names, Strings{fmt::format("local/lib/{}/dist-packages", python), "lib/python3/dist-packages",
                              fmt::format("lib/{}/dist-packages", python)});
    } else if (prefix == "/usr" && !layout.is_virtual) {
        // Fedora and its kin keep what pip installs apart.
        names.insert(names.begin(), {"local/" + names[0], "local/" + names[1]});
    }
    for (std::string& name : names) name = fmt::format("{}/{}", prefix, name);
    return names;
}

std::string user_site(const PythonLayout& layout, const Variables& variables) {
    if (!layout.sees_base || !is_one_of(variables["PYTHONNOUSERSITE"], {"", "0"})) return {};
    const std::string& base = variables["PYTHONUSERBASE"];
    return fmt::format("{}/lib/python{}/site-packages", base.empty() ? home_directory(variables) + "/.local" : base,
                       layout.python.series());
}

/// Builds `sys.path`.
class SearchPath {
public:
    explicit SearchPath(SitePackages& site) : site_(site) {}

    void add(const std::string& folder) {
        const std::string identity = real_path(absolute_path(folder));
        if (!exists(identity) || has(seen_, identity)) return;
        seen_.push_back(identity);
        site_.path.push_back(absolute_path(folder));
    }

    void add_site_folder(const std::string& folder) {
        demand_readable(folder);
        add(folder);
        if (has(sites_, real_path(folder))) return;
        sites_.push_back(real_path(folder));
        for (const std::string& name : list_directory(folder)) {
            if (name.ends_with(".pth") && !name.starts_with('.')) read_path_file(folder, name);
        }
    }

private:
    void read_path_file(const std::string& folder, const std::string& name) {
        const std::string file = fmt::format("{}/{}", folder, name);
        const std::string text = try_read_file(file).value_or("");
        const auto from_here = [&](std::string_view path) {
            return path.starts_with('/') ? std::string(path) : fmt::format("{}/{}", folder, path);
        };
        for (const std::string_view line : lines(without_byte_order_mark(text))) {
            if (trim(line).empty() || line.starts_with('#')) continue;
            if (!line.starts_with("import ") && !line.starts_with("import\t")) {
                add(from_here(trim(line)));
            } else if (const Views call = words(after(line, "site.addsitedir("), "'\"");
                       call.size() == 2 && call[0].starts_with('/') && trim(call[1]) == ")") {
                add_site_folder(std::string(call[0]));
            } else if (contains(line, "sys.path") || contains(line, "addsitedir")) {
                add_once(site_.unrun_code, file);
            }
        }
    }

    SitePackages& site_;
    Strings seen_;
    Strings sites_;
};

/// What the `site` module would make of it. Lines of `.pth` files that are code are not run.
SitePackages site_from_files(const PythonLayout& layout, const Variables& variables) {
    SitePackages site;
    SearchPath path(site);
    const std::string& extra = variables["PYTHONPATH"];
    if (!extra.empty()) {
        for (const std::string_view entry : split(extra, ':')) path.add(entry.empty() ? "." : std::string(entry));
    }
    const Strings own = site_folders(layout.prefix, layout);
    const std::string user = user_site(layout, variables);
    Strings folders = layout.is_virtual ? own : Strings();
    if (!user.empty()) folders.push_back(user);
    if (layout.sees_base && !layout.base_prefix.empty()) append(folders, site_folders(layout.base_prefix, layout));
    for (const std::string& folder : folders) path.add_site_folder(folder);

    const bool has_lib64 = own[1] != own[0] && contains(own[1], "/lib64/") && has(site.path, own[1]);
    site.own = {own[0], own[has_lib64 ? 1 : 0]};
    if (!user.empty()) site.own.push_back(user);
    site.find_distributions();
    return site;
}

/// Only the files of a plain virtual environment leave no doubt.
std::optional<SitePackages> site_beyond_doubt(const std::string& python, const Variables& variables) try {
    const bool is_plain = exists(prefix_of_program(python) + "/pyvenv.cfg") && script_text(python).empty() &&
                          variables["PYTHONHOME"].empty();
    if (!is_plain) return std::nullopt;
    const PythonLayout layout = read_python_layout(python, variables);
    if (layout.sees_base || !layout.fault.empty() || layout.base_prefix.empty()) return std::nullopt;
    SitePackages site = site_from_files(layout, variables);
    if (!site.unrun_code.empty() || !site.importing_folder("sitecustomize").empty()) return std::nullopt;
    return site;
} catch (const Error&) {
    return std::nullopt;
}

constexpr const char* paths_question = R"(import sys
del sys.path[:int(sys.path[:1] == [""])]
import site, sysconfig
own = [sysconfig.get_path("purelib"), sysconfig.get_path("platlib")]
own += [site.USER_SITE] if site.ENABLE_USER_SITE else []
sys.stdout.write("\nwheelguard\n" + "\0".join(own) + "\n" + "\0".join(sys.path))
)";

SitePackages site_from_python(const std::string& python, Variables variables) {
    Finished run;
    // A broken library path is something to find, and must not keep Python from answering.
    for (const char* harmful : {"LD_PRELOAD", "LD_LIBRARY_PATH"}) {
        variables.unset(harmful);
        run = run_captured({python, "-c", paths_question}, variables, std::chrono::seconds(60));
        const std::string_view answer = after(run.out, "\nwheelguard\n");
        if (!run.ok() || answer.empty()) continue;
        SitePackages site{to_strings(split(after(answer, "\n"), '\0')), to_strings(split(before(answer, "\n"), '\0'))};
        site.find_distributions();
        return site;
    }
    throw environment_error(fmt::format("{} does not run as Python: {}", python, after_last(trim(run.err), '\n')));
}

}  // namespace

bool is_environment(const std::string& folder) {
    return exists(folder + "/pyvenv.cfg") || is_directory(folder + "/conda-meta");
}

std::string prefix_of_program(std::string_view path) {
    return std::string(before_last(before_last(path, '/'), '/'));
}

std::string python_of_environment(const std::string& folder) {
    return folder +
           (!exists(folder + "/bin/python") && exists(folder + "/bin/python3") ? "/bin/python3" : "/bin/python");
}

PythonLayout read_python_layout(const std::string& python, const Variables& variables) {
    PythonLayout layout{absolute_path(python)};
    for (const bool is_shim : {true, false}) {
        if (is_environment(prefix_of_program(layout.executable))) break;
        const std::string behind =
            is_shim ? behind_shim(layout.executable, variables) : behind_script(layout.executable);
        if (!behind.empty()) layout.executable = behind;
    }
    const std::string real = real_path(layout.executable);
    const auto running = python_in_name(after_last(real, '/'));
    layout.prefix = prefix_of_program(layout.executable);
    if (is_environment(layout.prefix)) {
        read_environment_layout(layout, running);
        return layout;
    }
    if (script_text(real).empty() && after_last(real, '/').starts_with("python"))
        layout.prefix = layout.base_prefix = find_base_prefix(folder_above(real), running);
    if (layout.base_prefix.empty()) {
        throw environment_error(fmt::format("only running {} would tell which Python it starts", python),
                                "Name the environment's folder, or allow that with --run.");
    }
    layout.python = running ? *running : python_under(layout.prefix, "os.py").value_or(Python());
    return layout;
}

SitePackages read_environment(const PythonLayout& layout, const Variables& variables, StartPython start) {
    if (start == StartPython::never || !layout.fault.empty()) return site_from_files(layout, variables);
    return read_environment(layout.executable, variables, start);
}

SitePackages read_environment(const std::string& python, const Variables& variables, StartPython start) {
    if (start == StartPython::never) return site_from_files(read_python_layout(python, variables), variables);
    auto site = start == StartPython::if_in_doubt ? site_beyond_doubt(python, variables) : std::nullopt;
    return site ? std::move(*site) : site_from_python(python, variables);
}

}  // namespace wg
