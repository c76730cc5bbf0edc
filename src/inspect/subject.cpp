#include "inspect/subject.hpp"

#include "answer/resolved_input.hpp"
#include "base/quoting.hpp"
#include "base/url.hpp"
#include "contents/readers.hpp"
#include "identify/build_files.hpp"
#include "os/process.hpp"
#include "packaging/filename.hpp"
#include "packaging/name.hpp"
#include "probe/installed.hpp"
#include "probe/python_layout.hpp"
#include "probe/root.hpp"

namespace wg {
namespace {

struct Found {
    Contents contents;
    /// As the wheel's file name or the installed record has it, which is where a tag shows.
    std::optional<Version> version;
    std::string channel;
    bool is_unpublished = true;
    /// Where an installed package's dependencies keep their libraries.
    std::string site;
    /// The libraries of the frameworks and GPU libraries that are installed with it, by their file names.
    std::map<std::string, std::string> neighbours;
};

Found from_wheel(IndexClient& client, const Link& link) {
    WheelReader reader(client.http(), client.setup.cache, temporary_directory(client.setup.variables));

    const bool local = url_scheme(link.url) == "file";
    Found found{reader.read(link, local || client.setup.settings.flag("deep"))};
    found.version = version_of_wheel_url(link.url);
    found.is_unpublished = false;
    const std::string_view folder = after_last(before_last(url_path(link.url), '/'), '/');
    if (!local && Stack::parse(folder)) found.channel = folder;
    return found;
}

/// The file that `resolve` would take, or the one named even if it would not run.
Found from_requirement(IndexClient& client, TargetFinder& finder, const Target& target, const std::string& text) {
    Inquiry inquiry(client, read_input(client, finder, {text}, {}), target.hosts());
    inquiry.request.no_deps = true;
    inquiry.request.on_mismatch = OnMismatch::warn;
    inquiry.request.formats.only_binary(":all:");
    const Resolution resolution = resolve(inquiry.request, target, *inquiry.seen);
    if (resolution.packages.empty())
        throw bad_input(
            resolution.reasons.empty() ? text + " does not apply to this target" : join(resolution.reasons, "; "),
            resolution.suggestions.empty() ? "" : resolution.suggestions.front().text);
    if (!resolution.rewrites.empty())
        throw bad_input(resolution.rewrites.front().reason,
                        "To inspect a wheel for another machine, pass --python or --platform.");
    return from_wheel(client, resolution.packages.front().link);
}

Found from_folder(const std::string& path) {
    if (exists(path + "/CMakeCache.txt")) return {read_file_contents(path + "/CMakeCache.txt")};
    // A checkout that was built in place holds the package.
    const std::string inner = fmt::format("{}/torch", path);
    const std::string folder = !exists(path + "/__init__.py") && is_directory(inner) ? inner : path;
    const std::string parent(before_last(folder, '/'));
    const std::string module(after_last(folder, '/'));
    std::string record;
    for (const std::string& name : list_directory(parent)) {
        if (name.starts_with(module + "-") && name.ends_with(".dist-info")) record = fmt::format("{}/{}", parent, name);
    }
    Found found{read_installed_contents(parent, module, record, true), {}, {}, true, parent};
    if (record.empty() && found.contents.libraries.empty() && found.contents.files.empty())
        throw bad_input("it holds no package, library or CMakeCache.txt");
    return found;
}

SitePackages packages_in_sight(const TargetFinder& finder) {
    const std::string python = finder.python_path();
    try {
        return read_environment(python, finder.setup.variables);
    } catch (const Error& error) {
        finder.setup.notices.warn(codes::unreadable, fmt::format("installed packages are left out: {}", error.what()));
        return {};
    }
}

/// A framework loads these before any extension asks for them, so an extension needs no path to them.
std::map<std::string, std::string> preloaded_libraries(const SitePackages& site, const Facts& facts) {
    std::map<std::string, std::string> paths;
    for (const Distribution& other : site.distributions) {
        const PackageRule& rule = facts.packages.rule(other.name);
        if (rule.role != Role::framework && !rule.is_gpu_library()) continue;
        for (const auto& [path, hash] : files_that_matter(other))
            paths.try_emplace(std::string(after_last(path, '/')), fmt::format("{}/{}", other.folder, path));
    }
    return paths;
}

Found find_subject(IndexClient& client, TargetFinder& finder, const Target& target, const std::string& subject) {
    const std::string scheme = url_scheme(subject);
    if (is_one_of(scheme, {"http", "https", "file"})) {
        const std::string url = client.http().take_login(subject);
        if (!url_filename(url).ends_with(".whl")) throw bad_input(quote(url) + " is not a wheel");
        return from_wheel(client, RawLink{url}.link());
    }
    const bool is_path = contains(subject, "/") ? !contains(subject, "://")
                                                : (exists(subject) && (!is_directory(subject) || subject == ".")) ||
                                                      subject.ends_with(".whl") || is_library_name(subject);
    if (is_path) {
        if (!exists(subject)) throw bad_input(quote(subject) + " does not exist");
        const std::string path = absolute_path(subject);
        if (subject.ends_with(".whl"))
            return from_wheel(client, {.filename = std::string(after_last(path, '/')), .url = file_url(path)});
        return at_place(subject, [&] {
            if (is_directory(path)) return from_folder(path);
            return Found{.contents = read_file_contents(path), .site = std::string(before_last(path, '/'))};
        });
    }
    if (is_valid_name(subject) && !finder.python_path().empty()) {
        const SitePackages site = packages_in_sight(finder);
        if (const Distribution* installed = site.find(normalize_name(subject))) {
            return {read_installed_contents(installed->folder, replace_all(installed->name, "-", "_"), installed->info,
                                            true),
                    installed->version,
                    {},
                    is_unpublished(*installed),
                    installed->folder,
                    preloaded_libraries(site, target.facts())};
        }
    }
    return from_requirement(client, finder, target, subject);
}

/// Beside an installed package, by its libraries' own search paths or in its framework; or else on the system.
std::string locate(const std::string& name, const Found& found, const Variables& variables) {
    for (const Library& library : found.contents.libraries) {
        if (found.site.empty() || !library.elf) continue;
        const std::string origin = fmt::format("{}/{}", found.site, before_last(library.path, '/'));
        const std::string folders = replace_all(library.elf->rpath + ":" + library.elf->runpath, "$ORIGIN", origin);
        for (const std::string_view folder : words(folders, ":")) {
            if (const std::string path = fmt::format("{}/{}", folder, name); exists(path)) return absolute_path(path);
        }
    }
    if (const auto beside = found.neighbours.find(name); beside != found.neighbours.end() && exists(beside->second))
        return beside->second;
    return Root().find_library(name, variables);
}

}  // namespace

Inspection inspect(IndexClient& client, TargetFinder& finder, const Target& target, const std::string& subject) {
    const Found found = find_subject(client, finder, target, subject);
    const Metadata& metadata = found.contents.metadata;
    const std::vector<Requirement> needs = plain_requirements(metadata, target.markers());
    Evidence evidence{metadata.name,
                      found.version.value_or(Version::try_parse(metadata.version).value_or(Version::parse("0")))};
    // The settings that a build tree is read for are the framework's.
    if (found.contents.files.contains(cmake_cache_name))
        evidence.name = target.facts().packages.frameworks().front().name;
    if (found.contents.platform == "any") evidence.form = Evidence::Form::wheel_for_any_platform;
    evidence.channel = found.channel;
    evidence.is_unpublished = found.is_unpublished;
    evidence.requirements = [&] { return &needs; };
    Inspection inspection = assess_contents(mask_logins(subject), found.contents, std::move(evidence), target);
    for (const std::string& name : found.contents.outside_needs())
        inspection.needs[name] = locate(name, found, client.setup.variables);
    return inspection;
}

}  // namespace wg
