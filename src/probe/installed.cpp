#include "probe/installed.hpp"

#include "base/error.hpp"
#include "contents/elf.hpp"
#include "contents/readers.hpp"
#include "gpu/gpu_libraries.hpp"
#include "identify/signs.hpp"
#include "packaging/filename.hpp"
#include "probe/installed_linkage.hpp"

namespace wg {
namespace {

bool has_gpu_section(FileSource& file) {
    ElfFile elf(file);
    return std::ranges::any_of(elf.sections(),
                               [](const ElfSection& section) { return contains(section.name, "fatbin"); });
}

/// Reads the headers alone, and tells whether they show GPU code or a need of a GPU library.
bool read_headers(const std::string& path, Library& library) try {
    FileSource file(path);
    library.size = file.size();
    library.elf = read_elf(file, ElfDepth::linkage);
    const auto is_for_gpus = [](const std::string& name) { return find_gpu_library(name).has_value(); };
    return std::ranges::any_of(library.elf->needed, is_for_gpus) || has_gpu_section(file);
} catch (const Error&) {
    return false;  // It is a script for the linker, or a fault that the loader's checks report.
}

/// Whether the libraries link the runtime of another stack than the build's, and none of its own.
bool links_another_stack(const Contents& contents, const Build& build) {
    bool links_another = false;
    if (!build.alternatives.empty()) return false;
    for (const std::string& name : contents.outside_needs()) {
        const auto stack = stack_of_library(name);
        if (stack && build.stack && stack->overlaps(*build.stack)) return false;
        links_another |= stack.has_value();
    }
    return links_another;
}

}  // namespace

Metadata metadata_of(const Distribution& distribution) try {
    return Metadata::parse(try_read_file(distribution.metadata_file()).value_or(""));
} catch (const Error&) {
    return {};
}

Contents read_distribution(const Distribution& distribution) {
    Contents contents =
        read_installed_contents(distribution.folder, replace_all(distribution.name, "-", "_"), {}, false);
    contents.platform = installed_platform(distribution.info);
    return contents;
}

Value direct_origin(const Distribution& distribution) try {
    return parse_json(try_read_file(distribution.info + "/direct_url.json").value_or("null"));
} catch (const Error&) {
    return {};
}

Version built_version(const Distribution& distribution) {
    const std::optional<Version> named = version_of_wheel_url(direct_origin(distribution)["url"].text());
    return named && named->without_local() == distribution.version ? *named : distribution.version;
}

bool is_unpublished(const Distribution& distribution) {
    const Value origin = direct_origin(distribution);
    return !distribution.info.ends_with(".dist-info") || distribution.is_condas() || !origin["dir_info"].is_null() ||
           !origin["vcs_info"].is_null();
}

ClaimedFiles files_that_matter(const Distribution& distribution) {
    ClaimedFiles files;
    std::string last_folder;
    const auto matters = [&](std::string_view path) {
        const size_t slash = path.find('/');
        const bool is_first = path.substr(0, slash) != last_folder && is_code_name(path);
        if (is_first) last_folder = path.substr(0, slash);
        if (path.ends_with(".py") || path.ends_with(".pyc")) return is_first || path.substr(slash + 1) == "__init__.py";
        return is_first || is_library_name(path);
    };
    for (auto& [path, hash] : read_record(distribution.info, matters)) files[std::move(path)] = std::move(hash);
    if (!files.empty()) return files;
    // conda and some modules leave no RECORD.
    const std::string module = replace_all(distribution.name, "-", "_");
    for (const std::string& folder : {module + "/", module + "/lib/", std::string()}) {
        for (const std::string& name : list_directory(distribution.folder + "/" + folder)) {
            if (is_library_name(name) && (!folder.empty() || name.starts_with(module))) files[folder + name];
        }
    }
    return files;
}

std::optional<Distribution> imported_copy(const SitePackages& site, const std::string& name) {
    const std::string folder = site.importing_folder(name);
    for (const Distribution& distribution : site.distributions) {
        if (distribution.name == name && (folder.empty() || distribution.folder == folder)) return distribution;
    }
    if (folder.empty()) return std::nullopt;
    const std::string stated = read_installed_contents(folder, name, {}, false).metadata.version;
    return Distribution{name, Version::try_parse(stated).value_or(Version::parse("0")), folder, {}};
}

void InstalledPicks::read_requirements(Record& record) const {
    if (record.plain) return;
    const Metadata metadata = metadata_of(record.distribution);
    record.plain = plain_requirements(metadata, environment_);
    record.with_extras = all_requirements(metadata);
}

void InstalledPicks::read_linkage(Record& record, const Contents& contents, Evidence& evidence) const {
    const bool is_sound = linkage_by_row(evidence.name, evidence.version, facts_, platform_).has_value();
    const LinkageWish wish =
        is_sound ? LinkageWish{&facts_} : LinkageWish::for_package(*evidence.requirements(), facts_);
    record.linkage = read_installed_linkage(record.distribution, contents.libraries, wish);
    evidence.catches_failure = record.linkage->catches_failure() && !names_gpu(evidence.name);
}

Strings InstalledPicks::undefined_beside(const std::string& folder, Strings symbols) const {
    Strings paths;
    for (const std::string& name : list_directory(folder)) paths.push_back(fmt::format("{}/{}", folder, name));
    for (const auto& [name, record] : records_) {
        if (!record.linkage) continue;
        for (const LinkedLibrary& library : record.linkage->libraries) {
            if (!library.imports.empty()) paths.push_back(record.distribution.folder + "/" + library.path);
        }
    }
    remove_defined_in(paths, symbols);
    return symbols;
}

void InstalledPicks::attach_files(Record& record, Pick& pick) {
    pick.site = record.distribution.folder;
    pick.files = [&record] {
        if (!record.files) record.files = read_installed_files(record.distribution);
        return &*record.files;
    };
    const std::vector<Framework>& frameworks = facts_.packages.frameworks();
    const auto row = std::ranges::find(frameworks, pick.name, &Framework::name);
    // Where a row says what a framework loads, doctor follows that.
    if (record.linkage && (row == frameworks.end() || row->loads.empty())) pick.linkage = &*record.linkage;
    const std::string folder = fmt::format("{}/{}/lib", pick.site, replace_all(pick.name, "-", "_"));
    if (row == frameworks.end() || std::ranges::none_of(list_directory(folder), is_library_name)) return;
    pick.lacks = [this, folder](Strings symbols) { return undefined_beside(folder, std::move(symbols)); };
    pick.has_cxx11_abi = [folder, &framework = *row] { return read_cxx11_abi(folder, framework); };
}

void InstalledPicks::look_inside(Record& record, const ClaimedFiles& files, Evidence& evidence,
                                 Contents& contents) const {
    const Distribution& distribution = record.distribution;
    const auto path_of = [&](const Library& library) { return distribution.folder + "/" + library.path; };
    for (const auto& [name, hash] : files) {
        if (!is_library_name(name)) continue;
        Library& library = contents.libraries.emplace_back(Library{name});
        if (read_headers(path_of(library), library) && !contents.is_foreign(library))
            record.gpu_libraries.push_back(path_of(library));
    }
    read_linkage(record, contents, evidence);
    // A row is about the file on an index, and a wheel from elsewhere may have the same version.
    const bool is_from_index = !evidence.is_unpublished && direct_origin(distribution).is_null();
    const std::optional<Build> known = identify(evidence, facts_, platform_);
    if (known && !known->lacks_evidence() && is_from_index && !links_another_stack(contents, *known)) return;

    const bool is_marked = record.has_sign = has_gpu_sign(evidence, facts_.packages);
    try {
        if (record.gpu_libraries.empty() && is_marked) {
            // Its code may lie among its data, where no header shows it.
            contents = read_installed_contents(distribution.folder, replace_all(distribution.name, "-", "_"),
                                               distribution.info, true);
        }
        for (Library& library : contents.libraries) {
            if (!has(record.gpu_libraries, path_of(library))) continue;
            FileSource file(path_of(library));
            library.elf = at_place(path_of(library), [&] { return read_elf(file, ElfDepth::everything); });
        }
    } catch (const Error& error) {
        record.damage = error.what();
        record.linkage->damage.clear();
        contents.partial = true;
    }
    contents.deep = true;
    evidence.has_sign = is_marked && contents.gpu_code() != Presence::none;
    evidence.has_sign |= is_marked && Stack::find_in(evidence.name).value_or(Stack()).is_gpu();
}

void InstalledPicks::add(const Distribution& distribution, const ClaimedFiles& files) {
    if (records_.contains(distribution.name)) return;
    Record& record = records_[distribution.name] = {distribution};
    Evidence evidence{distribution.name, distribution.version};
    evidence.requirements = [this, &record] {
        read_requirements(record);
        return &*record.plain;
    };
    std::optional<Contents> contents;
    const PackageRule rule = rule_for(evidence, facts_);
    if (rule.has_builds()) evidence.version = built_version(distribution);
    // A library follows the build that brings it, and is gigabytes of GPU code.
    const bool may_have_code = !rule.is_gpu_library() &&
                               std::ranges::any_of(files, [](const auto& file) { return is_library_name(file.first); });
    if (may_have_code || rule.has_builds() || Stack::find_in(distribution.version.local())) {
        evidence.contents = &contents.emplace(read_distribution(distribution));
        evidence.is_unpublished = is_unpublished(distribution);
        if (contents->platform == "any") evidence.form = Evidence::Form::wheel_for_any_platform;
        if (may_have_code && (rule.role != Role::framework || !contents->is_settled(rule)))
            look_inside(record, files, evidence, *contents);
    }
    Pick& pick = picks_.emplace_back(make_pick(evidence, identify(evidence, facts_, platform_), facts_, platform_));
    pick.requirements = [this, &record] {
        read_requirements(record);
        return &record.with_extras;
    };
    attach_files(record, pick);
    for (const auto& [path, hash] : files) add_once(pick.folders, before(path, "/"));
    // No resolver has seen to it that the framework is the release which the metadata asks for.
    const std::string framework = pick.built_against() == nullptr ? "" : pick.built_against()->framework.name;
    if (framework.empty() || facts_.packages.pairing(pick.name, pick.version)) return;
    for (const Requirement& need : *evidence.requirements()) {
        if (need.name == framework) pick.ties.emplace_back(need);
    }
}

bool InstalledPicks::is_incidental(const Pick& pick) {
    if (!pick.build || pick.rule.role != Role::ordinary || records_.at(pick.name).has_sign ||
        !pick.version.local().empty())
        return false;
    return std::ranges::any_of(records_, [&](auto& entry) {
        read_requirements(entry.second);
        return std::ranges::count(*entry.second.plain, pick.name, &Requirement::name) > 0;
    });
}

Environment InstalledPicks::environment_of(const SitePackages& site,
                                           const std::function<ClaimedFiles(const Distribution&)>& files_of) {
    for (const Framework& framework : facts_.packages.frameworks()) {
        if (const auto copy = imported_copy(site, framework.name)) add(*copy, files_of(*copy));
    }
    for (const Distribution& distribution : site.distributions) add(distribution, files_of(distribution));
    for (Pick& pick : picks_) {
        pick.is_in_own_site = has(site.own, pick.site) && !site.is_user_site(pick.site);
        pick.is_optional |= is_incidental(pick);
    }
    return {picks_};
}

const Pick* InstalledPicks::find(std::string_view name) const {
    return find_by(picks_, name, &Pick::name);
}

}  // namespace wg
