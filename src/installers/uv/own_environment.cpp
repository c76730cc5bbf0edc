#include "installers/uv/own_environment.hpp"

#include "installers/project_input.hpp"
#include "os/files.hpp"
#include "packaging/name.hpp"

namespace wg {
namespace {

using Piece = InstallerLine::Piece;

/// Those that mean the same to `uv pip install`, and bear on what is picked.
constexpr std::string_view picking_options =
    "index default-index index-url extra-index-url find-links no-index index-strategy constraint overrides excludes "
    "resolution prerelease prerelease-package exclude-newer exclude-newer-package offline no-config config-file "
    "cache-dir trusted-host torch-backend python-platform no-build";

/// uv splits a value of `--with` at each comma that a name follows, but not among extras.
Strings split_requirements(std::string_view text) {
    Strings all;
    for (const std::string_view part : split(text, ',')) {
        const bool is_among_extras = !all.empty() && contains(all.back(), "[") && !contains(all.back(), "]");
        if (all.empty() || (!is_among_extras && !trim(part).empty() && is_alnum(trim(part).front()))) {
            all.emplace_back(trim(part));
        } else {
            all.back() += fmt::format(",{}", part);
        }
    }
    return all;
}

/// A tool may be named as `ruff@0.6` or `ruff@latest`. `python` is none.
std::string tool_requirement(const std::string& text) {
    const std::string_view name = before(text, "@");
    const std::string_view version = after(text, "@");
    if (name == "python" || (name.starts_with("python") && Python::parse(name.substr(6)))) return {};
    if (version == "latest") return std::string(name);
    return is_valid_name(before(name, "[")) && Version::try_parse(version) ? fmt::format("{}=={}", name, version)
                                                                           : text;
}

/// The option whose value is the tool's package.
std::string tool_option(const InstallerLine& line) {
    if (line.has_option("from")) return "from";
    return line.job == "tool run" ? "rest" : "";
}

std::string rewritten(const std::string& text, const std::vector<Rewrite>& rewrites) {
    const std::string name = normalize_name(leading_name(text));
    const auto found = std::ranges::find(rewrites, name, &Rewrite::name);
    return name.empty() || found == rewrites.end() || found->is_constraint ? text : found->to;
}

Piece option_piece(const std::string& option, const std::string& value) {
    return {option, value, {"--" + option, value}};
}

void rewrite_requirements(InstallerLine& line, const std::vector<Rewrite>& rewrites) {
    for (Piece& piece : line.pieces) {
        const bool is_tool = line.job != "run" && piece.option == tool_option(line) && piece.option != "rest";
        if (!is_tool && piece.option != "with") continue;
        piece.words.clear();
        for (const std::string& text : is_tool ? Strings{piece.value} : split_requirements(piece.value)) {
            if (!piece.option.empty()) piece.words.push_back("--" + piece.option);
            piece.words.push_back(rewritten(text, rewrites));
        }
    }
}

}  // namespace

std::string script_with_dependencies(const InstallerLine& line) {
    const std::string file = line.value("rest");
    const bool is_script = file.ends_with(".py") || line.has_any_option({"script", "gui-script"});
    return line.job == "run" && is_script && !line.has_option("module") && is_regular_file(file) &&
                   has_script_block(try_read_file(file).value_or(""))
               ? file
               : "";
}

Strings as_pip_install(const InstallerLine& line, const Manifest* script) {
    Strings asked;
    Strings options = {"pip", "install"};
    for (const Piece& piece : line.pieces) {
        if (is_one_of(piece.option, {"with", "with-executables-from"})) append(asked, split_requirements(piece.value));
        if (piece.option == "with-requirements") append(asked, Strings{"--requirement", piece.value});
        if (piece.option == "with-editable") append(asked, Strings{"--editable", piece.value});
        if (has(words(picking_options), piece.option)) append(options, piece.words);
    }
    if (line.job != "run") {
        if (std::string tool = tool_requirement(line.value(tool_option(line))); !tool.empty())
            asked.push_back(std::move(tool));
    }
    if (script != nullptr) {
        for (const InputLine& dependency : script->dependencies) asked.push_back(dependency.requirement.text());
    }
    if (asked.empty() || line.has_any_option({"help", "version"})) return {};
    for (const Piece& piece : line.own_pieces) append(options, piece.words);
    append(options, asked);
    return options;
}

Strings python_query(const InstallerLine& line, const std::string& script) {
    Strings query = {"python", "find", "--no-python-downloads"};
    if (line.has_option("python")) {
        query.push_back(line.value("python"));
    } else if (!script.empty()) {
        append(query, Strings{"--script", script});
    } else if (line.job != "run") {
        // No folder's environment or pin counts for a tool.
        append(query, Strings{"--system", "--no-project", "--directory", "/"});
    }
    for (const Piece& piece : line.pieces) {
        if (is_one_of(piece.option, {"managed-python", "no-managed-python", "python-preference"}))
            append(query, piece.words);
    }
    return query;
}

void hold_to(InstallerLine& line, const Strings& pins, const Strings& pages, const std::vector<Rewrite>& rewrites,
             const Manifest* script, const std::string& python) {
    rewrite_requirements(line, rewrites);
    std::vector<Piece> more;
    if (script != nullptr) {
        line.remove_options({"script", "gui-script", "no-project", "isolated"});
        more = {{"no-project", {}, {"--no-project"}}, {"isolated", {}, {"--isolated"}}};
        if (!line.has_typed("python") && !python.empty()) more.push_back(option_piece("python", python));
        for (const InputLine& dependency : script->dependencies)
            more.push_back(option_piece("with", rewritten(dependency.requirement.text(), rewrites)));
        Strings& rest = std::ranges::find(line.pieces, "rest", &Piece::option)->words;
        rest.insert(std::ranges::find(rest, script->path), "python");
    }
    for (const std::string& pin : pins) more.push_back(option_piece("with", pin));
    for (const std::string& page : pages) more.push_back(option_piece("find-links", page));
    const auto is_job = [](const Piece& piece) { return piece.option == "subcommand" && piece.value != "tool"; };
    line.pieces.insert(std::ranges::find_if(line.pieces, is_job) + 1, more.begin(), more.end());
}

}  // namespace wg
