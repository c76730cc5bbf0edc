#pragma once

#include "check/check.hpp"
#include "report/resolution_report.hpp"

namespace wg {

/// The exit status.
int check_status(const std::vector<CheckResult>& results, const Settings& settings);
/// That of the first failure, or else of the first that is unsure, or else of the first result, and with several
/// results also each of them.
Value check_json(const std::vector<CheckResult>& results);
void write_results(TextPage& page, const std::vector<CheckResult>& results);
/// Those for stderr. A file that has one line in a list keeps its own to itself, unless `all` are wanted.
Notices notices_of(const std::vector<CheckResult>& results, bool all);

}  // namespace wg
