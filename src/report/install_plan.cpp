#include "report/install_plan.hpp"

#include "base/quoting.hpp"
#include "base/toml_writer.hpp"
#include "base/url.hpp"
#include "packaging/filename.hpp"

namespace wg {
namespace {

Strings extra_pages(const Resolution& resolution) {
    Strings pages;
    for (const ResolvedPackage& package : resolution.packages) {
        if (package.pin == Pin::url) continue;
        if (package.source == SourceKind::vendor_index) add_once(pages, package.page);
        if (package.source == SourceKind::known_files)
            add_once(pages, fmt::format("{}/{}/", before_last(package.link.url, '/'), package.name));
    }
    return pages;
}

/// A file inside the lock's folder moves with it.
Value& add_location(Value& table, const Link& link, const std::string& folder) {
    if (url_scheme(link.url) != "file") return table.set("url", link.url);
    const std::string path = file_url_path(link.url);
    if (!folder.empty() && path == folder) return table.set("path", ".");
    return table.set("path", !folder.empty() && path.starts_with(folder + "/") ? path.substr(folder.size() + 1) : path);
}

Value locked_package(const ResolvedPackage& package, const std::string& folder) {
    const Link& link = package.link;
    Value entry = Value::object({{"name", package.name}});
    Value source = Value::object();
    if (!is_archive_name(link.filename))
        return entry.set("directory", add_location(source, link, folder).set("editable", package.editable));
    entry.set("version", package.version);
    if (package.source != SourceKind::direct) source.set("name", link.filename);
    add_location(source, link, folder).set("hashes", Value::object({{"sha256", link.sha256}}));
    if (package.source == SourceKind::direct) return entry.set("archive", source);
    return link.is_wheel() ? entry.set("wheels", Value::array().push(source)) : entry.set("sdist", source);
}

}  // namespace

std::vector<InstallerOption> source_options(const Resolution& resolution, const IndexOptions& options) {
    std::vector<InstallerOption> result;
    const auto add = [&](const char* flag, const Location& location) {
        const std::string url = without_login(location.url);
        const auto replaced = [&](const Rewrite& rewrite) {
            return rewrite.name.empty() && url.starts_with(rewrite.from);
        };
        const auto supplies = [&](const ResolvedPackage& package) { return package.page.starts_with(url); };
        const bool idle =
            std::ranges::any_of(resolution.rewrites, replaced) && std::ranges::none_of(resolution.packages, supplies);
        if (location.origin != Origin::pip_configuration && !idle) add_once(result, InstallerOption(flag, url));
    };
    if (options.no_index) {
        result.emplace_back("--no-index", "");
    } else {
        if (options.index) add("--index-url", *options.index);
        for (const Location& location : options.extra_indexes) add("--extra-index-url", location);
    }
    for (const Location& location : options.find_links) add("-f", location);
    for (const std::string& page : extra_pages(resolution)) add_once(result, InstallerOption("-f", page));
    for (const std::string& host : options.trusted_hosts) add_once(result, InstallerOption("--trusted-host", host));
    // A name undoes `:all:` only if it comes after it.
    const Strings& only = options.formats.only_binary_names();
    const Strings& none = options.formats.no_binary_names();
    std::vector<InstallerOption> formats = {{"--only-binary", join(only, ",")}, {"--no-binary", join(none, ",")}};
    if (has(none, ":all:")) std::swap(formats[0], formats[1]);
    std::ranges::copy_if(formats, std::back_inserter(result),
                         [](const InstallerOption& option) { return !option.second.empty(); });
    return result;
}

Strings pip_command(const Resolution& resolution, const IndexOptions& options, bool no_deps) {
    Strings command = {"pip", "install"};
    for (const ResolvedPackage& package : resolution.packages) {
        if (package.editable) command.emplace_back("-e");
        if (package.requested || package.needs_pin) command.push_back(package.requirement(true));
    }
    if (no_deps) command.emplace_back("--no-deps");
    if (options.prereleases) command.emplace_back("--pre");
    for (const auto& [flag, value] : source_options(resolution, options)) {
        command.push_back(flag);
        if (!value.empty()) command.push_back(value);
    }
    return command;
}

std::string comments(const Strings& lines) {
    std::string text;
    // pip reads "coding:" in a first comment as the file's encoding.
    for (const std::string& line : lines)
        text += fmt::format("# {}\n",
                            replace_all(replace_all(printable(line), "coding:", "coding :"), "coding=", "coding ="));
    return text;
}

std::string option_line(const InstallerOption& option) {
    const auto& [flag, value] = option;
    if (value.empty()) return flag + "\n";
    return fmt::format(
        "{} {}\n", flag,
        url_scheme(value).empty() ? shell_quote(printable(value)) : replace_all(inert_url(value), "'", "%27"));
}

std::string requirements_text(const Resolution& resolution, const IndexOptions& options, const Strings& header,
                              bool with_hashes) {
    std::string text = comments(header);
    for (const InstallerOption& option : source_options(resolution, options)) text += option_line(option);
    for (const ResolvedPackage& package : resolution.packages) {
        text += package.editable ? "-e " + inert_url(package.link.url) : package.requirement();
        text += with_hashes ? fmt::format(" \\\n    --hash=sha256:{}\n", package.link.sha256) : "\n";
    }
    return text;
}

std::string pylock_text(const Resolution& resolution, const Target& target, const Strings& header,
                        const std::string& folder) {
    const MarkerEnvironment environment = target.markers();
    const std::string marker =
        fmt::format("sys_platform == '{}' and platform_machine == '{}'", environment.values.at("sys_platform"),
                    environment.values.at("platform_machine"));
    Value top = Value::object({{"lock-version", "1.0"},
                               {"created-by", "wheelguard"},
                               {"requires-python", fmt::format("=={}.*", target.python().version.series().text())},
                               {"environments", Strings{marker}}});
    if (resolution.packages.empty()) top.set("packages", Value::array());
    std::string text = comments(header) + toml_members(top);
    for (const ResolvedPackage& package : resolution.packages)
        text += "\n" + toml_row("packages", locked_package(package, folder));
    return text;
}

}  // namespace wg
