#pragma once

#include "app/resolving.hpp"

namespace wg {

struct CheckResult {
    /// A file's name, or the requirements.
    std::string subject;
    std::vector<Host> hosts;
    Resolution resolution;
};

/// Judges each input on each host. An operand may be a requirement, a wheel, a requirements file or a lock.
std::vector<CheckResult> check(Invocation& invocation, const Strings& operands);

/// Whether the file is a lock in TOML. Some tools give that name to a list of requirements.
bool is_lock_file(const std::string& path);
Resolution check_lock(Invocation& invocation, const std::string& path, const Target& target);

}  // namespace wg
