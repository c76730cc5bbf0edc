#pragma once

#include "base/value.hpp"
#include "packaging/metadata.hpp"

namespace wg {

/// The `[project]` table as core metadata. Dependencies that a build computes are `unreadable`.
Metadata read_project_table(const Value& pyproject);

}  // namespace wg
