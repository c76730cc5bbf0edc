#include "cli/console.hpp"

#include "base/quoting.hpp"
#include "base/url.hpp"
#include "os/writing.hpp"

namespace wg {

TextPage page_for(Stream stream, const Variables& variables) {
    return TextPage({wants_colour(stream, variables), terminal_width(stream)});
}

void print_line(const Cells& cells, const Variables& variables) {
    print(Stream::err, page_for(Stream::err, variables).line(cells).text());
}

void print_warning(const std::string& message, const Variables& variables) {
    print(Stream::err, page_for(Stream::err, variables).notice({{}, message}).text());
}

void print_notices(const Notices& notices, const Variables& variables) {
    TextPage page = page_for(Stream::err, variables);
    for (const Notice& notice : notices) page.notice(notice);
    print(Stream::err, page.text());
}

bool print_outcome(const Resolution& resolution, const Variables& variables) {
    TextPage page = page_for(Stream::err, variables);
    for (const Notice& notice : resolution.notices) page.notice(notice);
    for (const Rewrite& rewrite : resolution.rewrites) {
        page.line(
            {{"wheelguard: ", Colour::bold}, fmt::format("{} -> {}: {}", rewrite.from, rewrite.to, rewrite.reason)});
    }
    if (resolution.status == Status::refused) write_refusal(page, resolution);
    print(Stream::err, page.text());
    return resolution.status != Status::refused;
}

std::string output_file(Invocation& invocation, const std::string& fallback, std::string_view own_mark) {
    const Setting* setting = invocation.settings().find("output");
    const std::string path = setting == nullptr ? fallback : setting->value;
    if (is_directory(path)) throw bad_input(path + " is a directory").at("--output");
    for (const Setting& input : invocation.settings().files()) {
        const bool is_renewed = !own_mark.empty() && input.origin != Origin::request &&
                                contains(try_read_file(input.value).value_or(""), own_mark);
        count_as_read(input.value, !is_renewed);
    }
    at_place("--output", [&] { require_no_input(path); });
    return path == "-" ? "" : path;
}

Strings file_header(const Invocation& invocation, const std::vector<Host>& hosts, const std::string& command,
                    const Strings& operands, std::string_view place) {
    Strings words = {"wheelguard", command};
    for (const std::string& operand : operands) words.push_back(mask_logins(operand));
    for (const Setting& setting : invocation.settings().given()) {
        const Option& option = *find_option(setting.name);
        // Only what decides the content, so that the same content is the same file.
        if (option.group == Option::Group::cache || option.group == Option::Group::output) continue;
        words.push_back("--" + setting.name);
        if (option.kind != Option::Kind::flag) words.push_back(mask_logins(without_login(setting.value)));
    }
    Strings lines = target_lines(hosts);
    lines.push_back(fmt::format("To make it again: {} {}", shell_join(words), place));
    return lines;
}

void require_no_secret(const std::string& text, bool expands_variables) {
    if (secret_values().empty()) return;
    const auto has_it = [&](std::string_view word) { return holds_secret(word, expands_variables); };
    const Views all = words(text, " \n\"");
    const auto found = std::ranges::find_if(all, has_it);
    if (found == all.end()) return;
    throw bad_input("the file would need a token, in " + quote(*found),
                    "Write the token as ${VARIABLE} in a requirements file and lock to a .txt file, which keeps the "
                    "variable. Or give the server a login, in ~/.netrc.");
}

void deliver(Invocation& invocation, const std::string& output, const std::string& text, const Resolution& resolution,
             const std::vector<Host>& hosts) {
    print_outcome(resolution, invocation.variables());
    if (!output.empty()) write_file(output, text);
    if (invocation.settings().flag("json")) {
        Value document = resolution_json(resolution, hosts).set("output", Value::text_or_null(output));
        print(Stream::out, document.set("text", text).to_json());
    } else if (output.empty()) {
        print(Stream::out, text);
    } else {
        const std::string builds =
            resolution.backend.empty() ? "" : fmt::format(", with {} builds", resolution.backend);
        print_line({"Wrote ", output, builds, "."}, invocation.variables());
    }
}

int deliver_refusal(Invocation& invocation, const Resolution& resolution, const std::vector<Host>& hosts) {
    print_outcome(resolution, invocation.variables());
    if (invocation.settings().flag("json")) print(Stream::out, resolution_json(resolution, hosts).to_json());
    return 1;
}

}  // namespace wg
