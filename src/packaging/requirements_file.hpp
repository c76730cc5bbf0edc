#pragma once

#include "packaging/input.hpp"

namespace wg {

/// Adds a requirements file, read as pip reads it, or a pyproject.toml's dependencies, to `input`.
/// Errors name the file and line. What pip would drop in silence becomes a notice.
void read_requirements_file(const std::string& location, bool as_constraints, const Variables& variables,
                            InputFiles& files, Input& input);

}  // namespace wg
