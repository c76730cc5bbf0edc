#pragma once

#include "base/variables.hpp"
#include "cache/cache.hpp"
#include "packaging/platform.hpp"

namespace wg {

/// `python -m wheelguard` names itself in this, and outranks the active environment.
inline constexpr const char* active_python_variable = "WHEELGUARD_ACTIVE_PYTHON";

struct Interpreter {
    /// What it calls itself, which behind a shim is not the path that was run.
    std::string executable;
    Python python;
    std::string prefix;
};

/// The path of the active environment's Python, or nothing.
std::string find_active_python(const Variables& variables);
/// The Python that `name` means: a program on PATH, a path, or an environment's folder. Throws if there is none.
std::string find_python(const std::string& name, const Variables& variables);
/// Runs the program unless the cache knows it. Throws if it is not a working CPython.
Interpreter describe_interpreter(const std::string& path, const Variables& variables, Cache& cache);

}  // namespace wg
