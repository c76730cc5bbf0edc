#pragma once

#include "base/variables.hpp"
#include "installers/installer_line.hpp"
#include "probe/python_layout.hpp"

namespace wg {

/// The real installer of the active environment.
struct RealInstaller {
    /// The words that run it.
    Strings command;
    /// The Python that it installs for; empty if that cannot be told.
    std::string python;

    [[nodiscard]] Strings with(const Strings& arguments) const {
        Strings words = command;
        append(words, arguments);
        return words;
    }
};

/// The Python of the virtual or conda environment that was activated, but not of conda's base; or nothing.
std::string activated_python(const Variables& variables);
/// The Python of the `.venv` in the working folder or the nearest above it; or nothing.
std::string project_python();

/// The one that made the environment or filled it, if it is at hand.
Installer installer_of(const PythonLayout& layout, const SitePackages& site, const Variables& variables);

/// Throws if there is none.
RealInstaller find_installer(const InstallerLine& line, const Variables& variables);

}  // namespace wg
