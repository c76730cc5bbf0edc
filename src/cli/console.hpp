#pragma once

#include "cli/invocation.hpp"
#include "os/terminal.hpp"
#include "report/resolution_report.hpp"

namespace wg {

/// An empty page that suits the stream.
TextPage page_for(Stream stream, const Variables& variables);
// These three go to stderr.
void print_line(const Cells& cells, const Variables& variables);
void print_warning(const std::string& message, const Variables& variables);
void print_notices(const Notices& notices, const Variables& variables);

/// For a command whose stdout is a file's content: the notices, and the rewrites or the refusal, to stderr.
/// Returns whether there is an answer.
bool print_outcome(const Resolution& resolution, const Variables& variables);

/// The file of `-o`, or `fallback`; empty for stdout. Throws if writing it would lose an input.
/// A file that has `own_mark` is this command's earlier output, and may be renewed although a setting names it.
std::string output_file(Invocation& invocation, const std::string& fallback, std::string_view own_mark = {});
/// What a generated file is for, and the command that makes it again.
Strings file_header(const Invocation& invocation, const std::vector<Host>& hosts, const std::string& command,
                    const Strings& operands, std::string_view place = "-o FILE");
/// Throws if the file would not work without a secret. Only a requirements file `expands_variables`.
void require_no_secret(const std::string& text, bool expands_variables);
/// Writes `text` to `output` and reports on it.
void deliver(Invocation& invocation, const std::string& output, const std::string& text, const Resolution& resolution,
             const std::vector<Host>& hosts);
/// Returns the exit status.
int deliver_refusal(Invocation& invocation, const Resolution& resolution, const std::vector<Host>& hosts);

}  // namespace wg
