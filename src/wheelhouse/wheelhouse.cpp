#include "wheelhouse/wheelhouse.hpp"

#include "answer/resolved_input.hpp"
#include "base/digest.hpp"
#include "base/url.hpp"
#include "binary/zip.hpp"
#include "os/process.hpp"
#include "os/writing.hpp"
#include "report/install_plan.hpp"
#include "report/resolution_report.hpp"

namespace wg {
namespace {

/// A profile's name may hold anything, and must not lead out of the folder.
std::string as_file_stem(std::string name) {
    for (char& c : name) {
        if (!is_alnum(c) && !contains("._+-", std::string_view(&c, 1))) c = '_';
    }
    if (name.starts_with('.') || name.starts_with('-')) name.front() = '_';
    return name;
}

bool is_zip_archive(ByteSource& file) try { return !ZipArchive(file).members().empty(); } catch (const Error&) {
    return false;
}

/// What is no wheel would have to be built, with tools that come from an index.
void keep_to_wheels(Resolution& resolution) {
    for (const ResolvedPackage& package : resolution.packages) {
        if (!package.verified()) {
            resolution.reasons.push_back(
                fmt::format("{} cannot be downloaded: the torch index is out of reach", package.title()));
            add_once(
                resolution.suggestions,
                Fix{"Download where the torch index can be reached, or name a mirror with --torch-index-url.", {}});
        } else if (!package.link.is_wheel()) {
            resolution.reasons.push_back(
                fmt::format("{} has no wheel for this target, and building it would need an index", package.title()));
            add_once(resolution.suggestions,
                     Fix{"Build a wheel with `pip wheel` on a machine like the target, and pass its folder with "
                         "--find-links. If an older release has one, --prefer-binary takes that.",
                         {}});
        }
    }
    if (resolution.reasons.empty()) return;
    resolution.status = Status::refused;
    resolution.packages.clear();
}

/// Two indexes can have different files of one name. The first goes into the folder itself, unless that place
/// `is_taken`, and each other into a subfolder of its own.
std::map<std::string, std::vector<Link*>> links_by_subfolder(std::vector<Wheelhouse::Part>& parts,
                                                             const std::function<bool(const Link&)>& is_taken) {
    std::map<std::string, std::vector<Link*>> by_folder;
    std::map<std::string, std::string> identities;
    for (Wheelhouse::Part& part : parts) {
        for (ResolvedPackage& package : part.resolution.packages) {
            Link& link = package.link;
            const std::string identity = link.hash().empty() ? link.url : link.hash();
            const auto [first, is_new] = identities.try_emplace(link.filename, identity);
            if (is_new && is_taken(link)) first->second.clear();
            by_folder[first->second == identity ? "" : sha256(identity).substr(0, 12) + "/"].push_back(&link);
        }
    }
    return by_folder;
}

}  // namespace

Wheelhouse::Wheelhouse(IndexClient& client, TargetFinder& finder, const Strings& requirements, std::string folder)
    : client_(client),
      finder_(finder),
      folder_(std::move(folder)),
      scratch_(temporary_directory(client.setup.variables)) {
    for (Host& host : finder.hosts()) parts_.push_back({std::move(host)});
    name_parts();
    for (Part& part : parts_) resolve_part(part, requirements);
}

void Wheelhouse::name_parts() {
    const std::vector<Setting> profiles = client_.setup.settings.all({"host"});
    Strings paths;
    for (Part& part : parts_) {
        std::string name = part.host.name;
        if (name.empty() && profiles.size() == 1 && profiles.front().value.ends_with(".json"))
            name = before_last(after_last(profiles.front().value, '/'), '.');
        part.path = join_url(folder_, as_file_stem(name.empty() ? "requirements" : name) + ".txt");
        if (has(paths, part.path))
            throw bad_input("two targets would share " + part.path, "Give each profile a \"name\" of its own.");
        paths.push_back(part.path);
        part.earlier = EarlierDownload(part.path, client_.files);
    }
}

void Wheelhouse::resolve_part(Part& part, const Strings& requirements) {
    Host host = part.host;
    host.is_optional = false;
    const Target target = finder_.target({std::move(host)});
    const bool is_new_target = !part.earlier.text().starts_with(comments(target_lines({part.host})));
    // An earlier pin stays as it is, unless what it rests on has changed. Then it is resolved with the rest.
    for (WheelhousePins carried;;) {
        resolve_with(part, target, requirements, carried);
        if (part.is_refused()) return;
        const WheelhousePins replaced = part.earlier.replaced_by(part.resolution);
        part.kept = part.earlier.kept_beside(part.resolution);
        const size_t known = carried.size();
        for (const WheelhousePin& pin : part.kept) {
            const bool is_carried = std::ranges::count(carried, pin.name, &WheelhousePin::name) > 0;
            if (!is_carried && (is_new_target || part.earlier.needs_any(pin, replaced))) carried.push_back(pin);
        }
        if (carried.size() == known) break;
    }
    Strings moves;
    for (const WheelhousePin& pin : part.earlier.replaced_by(part.resolution))
        moves.push_back(fmt::format("{} {} to {}", pin.name, pin.version, part.resolution.find(pin.name)->version));
    if (!moves.empty()) part.resolution.notices.note(codes::versions_differ, part.path + " moves " + in_words(moves));
    part.needs_no_deps |= !part.kept.empty() && contains(part.earlier.text(), " --no-deps");
}

void Wheelhouse::resolve_with(Part& part, const Target& target, const Strings& requirements,
                              const WheelhousePins& carried) {
    Input input = read_input(client_, finder_, requirements, requirement_files(client_.setup));
    at_place("--dest", [&] { require_no_input(part.path); });
    std::map<std::string, Version> preferences;
    for (const WheelhousePin& pin : part.earlier.pins()) preferences[pin.name] = Version::parse(pin.version);
    for (const InputLine& line : input.lines) {
        if (!line.is_constraint) preferences.erase(line.requirement.name);
    }
    for (const WheelhousePin& pin : carried) {
        input.lines.push_back({.requirement = Requirement::parse(pin.name), .text = pin.name, .place = part.path});
        // It may have come from an index that this run is not given.
        if (!pin.path.empty()) input.options.find_links.push_back({join_url(folder_, pin.path), Origin::settings});
    }
    Inquiry inquiry(client_, std::move(input), target.hosts());
    inquiry.request.preferences = std::move(preferences);
    WheelReader& reader = inquiry.catalog.reader();
    reader.keep_downloads_in(fmt::format("{}/{}", scratch_.path(), after_last(part.path, '/')));
    const ProjectTerms terms = obey_projects(client_, inquiry, target);
    Resolution& resolution = part.resolution = resolve(inquiry.request, target, *inquiry.seen);
    client_.setup.cache.commit();
    resolution.notices = gather_notices(client_.setup, target.hosts(), resolution.notices);
    require_healthy_indexes(resolution);
    keep_to_wheels(resolution);
    if (resolution.status == Status::refused && !carried.empty()) {
        resolution.suggestions.push_back(
            {fmt::format("{} still pins {}. Remove that file to start anew, or name another folder with -d.", part.path,
                         carried.back().name),
             {}});
    }
    part.needs_no_deps = inquiry.request.no_deps || terms.has_overrides;
    for (ResolvedPackage& package : resolution.packages) {
        Link& link = package.link;
        part.needs_no_deps |= package.source == SourceKind::direct && !package.needed_by.empty();
        if (const std::string path = reader.downloaded(link); !path.empty()) fetched_[link.url] = path;
    }
}

bool Wheelhouse::serves_all() const {
    const auto is_missed = [](const Part& part) { return part.is_refused() && !part.host.is_optional; };
    return serves_any() && std::ranges::none_of(parts_, is_missed);
}

/// Such a wheel may be the user's patched one, or an earlier target's. A file that is no archive is only in the way.
bool Wheelhouse::has_other_wheel_named(const Link& link) {
    const std::string path = join_url(folder_, link.filename);
    if (!exists(path) || link.url == file_url(absolute_path(path))) return false;
    FileSource present(path);
    if (!is_zip_archive(present)) return false;
    std::string wanted = link.sha256.empty() ? recall_sha256(client_.setup, link) : link.sha256;
    if (wanted.empty()) {
        const auto file = download_files(client_.http(), {link}, join_url(scratch_.path(), sha256(link.url))).front();
        fetched_[link.url] = file.path;
        wanted = file.sha256;
    }
    const std::string found = sha256_of(present);
    if (found == wanted) present_[link.url] = {path, found, present.size(), true};
    return found != wanted;
}

std::vector<DownloadedFile> Wheelhouse::fetch() {
    const auto by_folder = links_by_subfolder(parts_, [this](const Link& link) { return has_other_wheel_named(link); });
    make_directories(folder_);
    std::vector<DownloadedFile> all;
    for (const auto& [inner, links] : by_folder) {
        std::vector<Link> wanted;
        for (const Link* link : links) {
            if (present_.contains(link->url)) continue;
            Link& source = wanted.emplace_back(*link);
            // What an earlier run fetched from there need not come again.
            if (link->hash().empty() && exists(join_url(folder_, inner + link->filename)))
                source.sha256 = recall_sha256(client_.setup, *link);
            if (const auto kept = fetched_.find(link->url); kept != fetched_.end()) source.url = file_url(kept->second);
        }
        const std::vector<DownloadedFile> files = download_files(client_.http(), wanted, join_url(folder_, inner));
        auto next = files.begin();
        for (Link* link : links) {
            const DownloadedFile& file = present_.contains(link->url) ? present_.at(link->url) : *next++;
            if (link->sha256.empty() && url_scheme(link->url) != "file")
                remember_sha256(client_.setup, *link, file.sha256);
            link->sha256 = file.sha256;
            if (paths_.try_emplace(link->sha256, inner + link->filename).second) all.push_back(file);
        }
    }
    wheels_ = wheels_by_release(folder_);
    return all;
}

}  // namespace wg
