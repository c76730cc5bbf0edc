#pragma once

#include "compat/target.hpp"
#include "resolve/request.hpp"
#include "resolve/resolution.hpp"

namespace wg {

/// The files to install on the target, or a refusal with its causes and what to do.
Resolution resolve(const Request& request, const Target& target, Catalog& catalog);

}  // namespace wg
