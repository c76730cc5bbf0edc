#pragma once

#include "cli/invocation.hpp"
#include "hook/observation.hpp"
#include "installers/installer.hpp"

namespace wg {

/// One call of a wrapper.
struct WrapperCall {
    /// With the hook's marks, as another call of wheelguard needs them.
    Variables as_called;
    InstallerLine line;
    RealInstaller installer;
    bool has_started = false;
    /// If set, nothing is run, and this hears what would be done.
    std::function<void(const Observation&)> observer;

    /// `words` start with `pip` or `uv`. Returns the exit status.
    int run(const Strings& words);
    /// Becomes the installer, with these arguments, unless there is an observer.
    [[nodiscard]] int hand_over(const Strings& words, const Variables& variables) const;
};

/// For a line of uv's that is not `uv pip`.
int run_uv_command(WrapperCall& call);

/// One line that says which builds the installer is held to.
void announce(const Resolution& resolution, const Variables& variables);

}  // namespace wg
