#include "answer/resolved_input.hpp"

#include "answer/old_facts.hpp"
#include "base/url.hpp"
#include "index/downloader.hpp"
#include "index/file_check.hpp"
#include "installers/predict.hpp"
#include "installers/project_channels.hpp"
#include "installers/project_input.hpp"
#include "installers/read_installer.hpp"
#include "os/process.hpp"
#include "packaging/filename.hpp"
#include "report/install_plan.hpp"
#include "source/settle_builds.hpp"

namespace wg {
namespace {

std::string hash_of_file(IndexClient& client, const Link& link) {
    if (url_scheme(link.url) == "file") {
        const std::string path = file_url_path(link.url);
        const auto file = at_place(path, [&] { return std::make_unique<FileSource>(path); });
        return checked_sha256(link, *file);
    }
    if (std::string saved = recall_sha256(client.setup, link); !saved.empty()) return saved;
    const TemporaryDirectory folder(temporary_directory(client.setup.variables));
    std::string digest = download_files(client.http(), {link}, folder.path()).front().sha256;
    remember_sha256(client.setup, link, digest);
    return digest;
}

std::string checked_hash_key(const Link& link) {
    return fmt::format("metadata:checked-sha256 {} {}", link.url, link.other_hash);
}

/// The names of its indexes get its path, as another project may use the same.
void add_project(InstallerModel& all, const InstallerModel& own, const std::string& path) {
    for (NamedIndex index : own.rules.indexes) {
        index.name = path + ":" + index.name;
        all.rules.indexes.push_back(std::move(index));
    }
    for (const auto& [package, name] : own.rules.pinned)
        all.rules.pinned.try_emplace(package, fmt::format("{}:{}", path, name));
    append(all.rules.find_links, own.rules.find_links);
    all.rules.has_default &= own.rules.has_default;
    // A project that keeps a name to its first index must not lose that by another's leniency.
    const auto is_strict = [](const IndexRules& rules) { return rules.first_only && !rules.goes_on; };
    all.rules.goes_on = (all.rules.goes_on || own.rules.goes_on) && !is_strict(all.rules) && !is_strict(own.rules);
    all.rules.first_only |= own.rules.first_only;
    append(all.overrides.lines, own.overrides.lines);
    append(all.overrides.excluded, own.overrides.excluded);
    append(all.overrides.metadata, own.overrides.metadata);
}

/// None if there is no project that has a tool. Of settings that take one value, the first project's count.
std::optional<InstallerModel> model_of_projects(IndexClient& client, const Target& target) {
    std::optional<InstallerModel> all;
    for (const std::string& path : requirement_files(client.setup)) {
        if (input_kind(path) != InputKind::project) continue;
        Manifest manifest = load_project(path, client.files, client.setup.variables);
        if (manifest.tool == Tool::none) continue;
        add_rival_parts(client, manifest);
        // The default groups are left out of the answer, but one of them may say where its torch comes from.
        const PartList selected =
            at_place(path, [&] { return manifest.offer.select(parts_asked_for(client.setup.settings)); });
        InstallerModel own = project_install(client, manifest, selected, target).installer;
        if (all) {
            add_project(*all, own, path);
        } else {
            all = std::move(own);
        }
    }
    return all;
}

/// The default index is one for the project and for pip: that of `--index-url`, or else the project's.
void agree_on_default_index(IndexRules& rules, IndexOptions& options) {
    const bool is_alone = !rules.has_default && std::ranges::count_if(rules.indexes, &NamedIndex::serves_unnamed) == 1;
    for (NamedIndex& index : rules.indexes) {
        const bool is_default = index.use == NamedIndex::Use::last || (is_alone && index.serves_unnamed());
        if (!is_default || index.url.empty() || index.channel || index.is_flat || !options.index) continue;
        if (options.index->origin != Origin::request && !same_index(index.address(), options.index->url))
            options.index = Location{index.address(), Origin::settings};
        // Without a URL, it stands for all the indexes that the command is given.
        index.proxy = index.address();
        index.url.clear();
    }
}

bool is_given_to_pip(const std::string& page, const IndexOptions& options) {
    std::vector<Location> places = options.indexes();
    append(places, options.find_links);
    return std::ranges::any_of(places, [&](const Location& place) {
        const std::string url = as_url(place.url);
        return same_index(page, url) || same_index(before_last(before_last(page, '/'), '/'), url);
    });
}

/// Makes pip take the very files of the answer, although it pools its indexes and knows no overrides.
void pin_files(const ProjectTerms& terms, Inquiry& inquiry, Resolution& resolution) {
    if (terms.has_overrides && !std::exchange(inquiry.request.no_deps, true))
        resolution.notices.note(codes::table_ignored,
                                "pip does not know the project's overrides, so give it --no-deps");
    for (ResolvedPackage& package : resolution.packages) {
        package.needs_pin |= terms.has_overrides;
        const bool is_from_index = package.source == SourceKind::general || package.source == SourceKind::channel;
        if (!terms.has_own_indexes || !is_from_index || is_given_to_pip(package.page, inquiry.input.options)) continue;
        package.needs_pin = true;
        // A tag tells a channel's build from all others, and then pip needs only its page.
        if (package.source == SourceKind::channel && package.of_family && contains(package.version, "+")) {
            package.source = SourceKind::vendor_index;
        } else {
            package.pin = Pin::url;
        }
    }
}

}  // namespace

std::string recall_sha256(const Setup& setup, const Link& link) {
    if (setup.settings.flag("refresh")) return {};
    auto saved = setup.cache.get(checked_hash_key(link));
    // The first release saved the hash of whatever came, so that serves only offline.
    if (!saved && setup.settings.flag("offline")) saved = setup.cache.get("metadata:sha256 " + link.url);
    return saved.value_or("");
}

void remember_sha256(const Setup& setup, const Link& link, const std::string& sha256) {
    setup.cache.put(checked_hash_key(link), sha256);
}

Notices gather_notices(const Setup& setup, const std::vector<Host>& hosts, const Notices& own) {
    Notices all;
    for (const Host& host : hosts) {
        for (Notice notice : host.notices) {
            if (hosts.size() > 1 && notice.code != codes::module_shadows)
                notice.message = host.name + ": " + notice.message;
            all.add(std::move(notice));
        }
    }
    all.add(aging_notices(setup, hosts));
    all.add(setup.notices);
    all.add(own);
    return all;
}

ResolvedInput::ResolvedInput(IndexClient& client, TargetFinder& finder, const Strings& requirements,
                             const std::function<void(Request&)>& adjust, bool is_for_here)
    : target(finder.target()),
      inquiry(client, read_input(client, finder, requirements, requirement_files(client.setup)), target.hosts()) {
    const ProjectTerms terms = obey_projects(client, inquiry, target);
    if (adjust) adjust(inquiry.request);
    resolution = resolve(inquiry.request, target, *inquiry.seen);
    builds = settle_answer_builds(client, target, *inquiry.seen, inquiry.request, resolution, is_for_here);
    pin_files(terms, inquiry, resolution);
    // Saved now, so that trouble with the cache is among the notices.
    client.setup.cache.commit();
    resolution.notices = gather_notices(client.setup, target.hosts(), resolution.notices);
}

Strings ResolvedInput::command() const {
    if (resolution.packages.empty()) return {};
    return pip_command(resolution, inquiry.input.options, inquiry.request.no_deps);
}

std::vector<ShellStep> ResolvedInput::steps() const {
    return install_steps(resolution, inquiry.input.options, inquiry.request.no_deps, builds);
}

void require_healthy_indexes(const Resolution& resolution) {
    if (const Notice* trouble = resolution.notices.find(codes::index_failing)) {
        throw environment_error(trouble->message + ", so it is not recorded",
                                "Try again, perhaps with a longer --timeout. To do without that index, pass "
                                "--torch-index-url none or --no-vendor-sources.");
    }
}

void complete_for_lock(IndexClient& client, Resolution& resolution, bool allows_folders) {
    require_healthy_indexes(resolution);
    const auto refuse = [&](std::string reason, const std::string& fix) {
        resolution.reasons.push_back(std::move(reason));
        add_once(resolution.suggestions, Fix{fix, {}});
        resolution.status = Status::refused;
    };
    for (const ResolvedPackage& package : resolution.packages) {
        if (!package.verified()) {
            refuse(fmt::format("{} {} cannot be locked: the torch index is out of reach, so its file is unverified",
                               package.name, package.version),
                   "Lock where the torch index can be reached, or name a mirror with --torch-index-url.");
        } else if (package.dependencies == Certainty::unreadable) {
            refuse(fmt::format("{} cannot be locked: its dependencies cannot be read without running its code",
                               package.name),
                   "Build a wheel of it with `pip wheel`, and pass that folder with --find-links.");
        } else if (!is_archive_name(package.link.filename) && !allows_folders) {
            refuse(fmt::format("{} is a folder, which has no hash", package.name),
                   "Lock to a pylock.toml, or leave it out.");
        }
    }
    if (resolution.status == Status::refused) resolution.packages.clear();
    for (ResolvedPackage& package : resolution.packages) {
        if (package.link.sha256.empty() && is_archive_name(package.link.filename))
            package.link.sha256 = hash_of_file(client, package.link);
    }
}

ProjectTerms obey_projects(IndexClient& client, Inquiry& inquiry, const Target& target) {
    std::optional<InstallerModel> model = model_of_projects(client, target);
    if (!model) return {};
    agree_on_default_index(model->rules, inquiry.input.options);
    predict(client, *model, inquiry, VendorBuilds::all);
    return {inquiry.seen != &inquiry.catalog, !model->overrides.empty()};
}

}  // namespace wg
