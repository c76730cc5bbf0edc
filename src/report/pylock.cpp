#include "report/pylock.hpp"

#include "base/quoting.hpp"
#include "base/url.hpp"
#include "packaging/filename.hpp"
#include "report/install_plan.hpp"

namespace wg {
namespace {

/// A file inside the lock's folder moves with it.
std::string location_of(const Link& link, const std::string& folder) {
    if (url_scheme(link.url) != "file") return "url = " + json_quote(link.url);
    const std::string path = file_url_path(link.url);
    if (!folder.empty() && path == folder) return R"(path = ".")";
    return "path = " +
           json_quote(!folder.empty() && path.starts_with(folder + "/") ? path.substr(folder.size() + 1) : path);
}

std::string source_of(const ResolvedPackage& package, const std::string& folder) {
    const Link& link = package.link;
    const std::string location = location_of(link, folder);
    if (!is_archive_name(link.filename))
        return fmt::format("directory = {{ {}, editable = {} }}", location, package.editable);
    const std::string hashes = fmt::format("hashes = {{ sha256 = {} }}", json_quote(link.sha256));
    if (package.source == SourceKind::direct) return fmt::format("archive = {{ {}, {} }}", location, hashes);
    const std::string file = fmt::format("{{ name = {}, {}, {} }}", json_quote(link.filename), location, hashes);
    return link.filename.ends_with(".whl") ? fmt::format("wheels = [{}]", file) : "sdist = " + file;
}

}  // namespace

std::string pylock_text(const Resolution& resolution, const Target& target, const Strings& header,
                        const std::string& folder) {
    const MarkerEnvironment environment = marker_environment(target.platform(), target.python());
    const std::string marker =
        fmt::format("sys_platform == '{}' and platform_machine == '{}'", environment.values.at("sys_platform"),
                    environment.values.at("platform_machine"));
    std::string text = comments(header);
    text += fmt::format(
        "lock-version = \"1.0\"\ncreated-by = \"wheelguard\"\nrequires-python = \"=={}.*\"\nenvironments = [{}]\n",
        target.python().version.series().text(), json_quote(marker));
    if (resolution.packages.empty()) text += "packages = []\n";
    for (const ResolvedPackage& package : resolution.packages) {
        text += fmt::format("\n[[packages]]\nname = {}\n", json_quote(package.name));
        if (is_archive_name(package.link.filename)) text += fmt::format("version = {}\n", json_quote(package.version));
        text += source_of(package, folder) + "\n";
    }
    return text;
}

}  // namespace wg
