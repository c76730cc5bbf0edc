#pragma once

#include "doctor/doctor_report.hpp"
#include "doctor/examination.hpp"
#include "hosts/target_finder.hpp"
#include "installers/index_client.hpp"
#include "installers/requests.hpp"

namespace wg {

/// What `doctor` is asked about.
struct Subject {
    PythonLayout layout;
    /// Binaries that link against its torch.
    Strings programs;
    /// Nobody named it: it is the project's `.venv`.
    bool is_assumed = false;
};

/// The environment that the operands or `--python` name, or else the active one, or else the project's.
/// It becomes the finder's Python.
Subject choose_subject(TargetFinder& finder, const Strings& operands);

/// The hosts that the settings name, with the layout's Python where they name none.
std::vector<Host> hosts_for(const Setup& setup, const PythonLayout& layout);

/// The right build of the installed version, or else the nearest release that runs; empty if there is neither.
Fix better_build(Inquiry& sources, const Target& target, const Pick& pick);
/// The same among the known files, with no request.
Fix better_known_build(IndexClient& client, const Target& target, const Pick& pick);

/// What may be wrong or out of date in the profiles and the facts.
Findings doubts_about(const Setup& setup, const std::vector<Host>& hosts);

/// Examines it without importing torch.
Diagnosis diagnose(const Setup& setup, const Subject& subject, const Target& target, const BetterBuild& better);

}  // namespace wg
