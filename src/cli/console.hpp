#pragma once

#include "app/invocation.hpp"
#include "os/terminal.hpp"
#include "report/resolution_report.hpp"

namespace wg {

/// An empty page that suits the stream.
TextPage page_for(Stream stream, const Variables& variables);
/// To stderr.
void print_notices(const Notices& notices, const Variables& variables);

/// For a command whose stdout is a file's content: the notices, and the rewrites or the refusal, to stderr.
/// Returns whether there is an answer.
bool print_outcome(const Resolution& resolution, const Variables& variables);

}  // namespace wg
