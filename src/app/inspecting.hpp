#pragma once

#include "app/invocation.hpp"
#include "audit/inspection.hpp"

namespace wg {

/// `subject` is a wheel, a URL, a library, a package's folder, a CMakeCache.txt, an installed package or a requirement.
Inspection inspect(Invocation& invocation, const Target& target, const std::string& subject);

}  // namespace wg
