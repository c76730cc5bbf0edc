#pragma once

#include "explain/resolver.hpp"
#include "installers/installer_line.hpp"
#include "probe/site_packages.hpp"

namespace wg {

/// What one `install` should end with, given what is installed already.
struct InstallChoice {
    Resolution resolution;
    /// Installed packages that the user did not name, and that must be replaced in order to go on working.
    Strings followers;
};

/// Whether the environment's other packages are still there afterwards.
bool adds_to_environment(const InstallerLine& line);

/// It is a refusal if the result would have an error that the environment does not have now.
InstallChoice choose_install(const InstallerLine& line, const SitePackages& site, const Target& target, Request request,
                             Catalog& indexes);

/// What the installer would take by itself, and whether that runs.
Resolution audit_install(const InstallerLine& line, const SitePackages& site, const Target& target, Request request,
                         Catalog& indexes);

}  // namespace wg
