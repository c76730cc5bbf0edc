#pragma once

#include "packaging/platform.hpp"
#include "probe/site_packages.hpp"

// A Python as its files describe it. Nothing of the environment is run unasked, so it may be anyone's.
namespace wg {

struct PythonLayout {
    std::string executable;
    /// `sys.prefix`.
    std::string prefix;
    /// `sys.base_prefix`; empty if that Python has gone.
    std::string base_prefix;
    Python python;
    bool is_virtual = false;
    bool is_made_by_uv = false;
    /// Whether the base Python's packages and the user's can be imported.
    bool sees_base = true;
    /// Why it would not start, or would not find its packages; empty if nothing shows.
    std::string fault;
};

/// Whether the folder is a virtual environment or one of conda's, working or not.
bool is_environment(const std::string& folder);
/// `/opt/env` of `/opt/env/bin/python`.
std::string prefix_of_program(std::string_view path);
/// The Python that an environment's folder should have.
std::string python_of_environment(const std::string& folder);

/// Throws where the files cannot be read or do not tell, as for most scripts and for any Python but CPython.
PythonLayout read_python_layout(const std::string& python, const Variables& variables);

/// A Python that starts runs the code of its `.pth` files, so only the user's word or an install allows that.
enum class StartPython { never, if_in_doubt, always };

/// The one answer to "what is installed?": all that this Python can import, with conda's and the modules' packages.
SitePackages read_environment(const std::string& python, const Variables& variables,
                              StartPython start = StartPython::never);
/// The same where the layout is at hand. One with a fault is never started.
SitePackages read_environment(const PythonLayout& layout, const Variables& variables,
                              StartPython start = StartPython::never);

}  // namespace wg
