#include "index/archive_metadata.hpp"

#include "binary/tar.hpp"
#include "binary/zip.hpp"
#include "os/files.hpp"
#include "packaging/name.hpp"
#include "packaging/pyproject.hpp"

namespace wg {
namespace {

using Files = std::map<std::string, std::string>;

Metadata read_wheel(ByteSource& source, std::string_view filename) {
    const std::string project = normalize_name(before(filename, "-")) + "-";
    ZipArchive zip(source);
    const auto member = zip.find([&](std::string_view name) {
        return name.ends_with(".dist-info/METADATA") && after(name, "/") == "METADATA" &&
               normalize_name(name).starts_with(project);
    });
    if (!member) throw bad_input("the wheel has no METADATA file for " + std::string(before(filename, "-")));
    return Metadata::parse(zip.read(*member, largest_metadata));
}

bool describes_source(std::string_view name) {
    const std::string_view inside = after(name.starts_with("./") ? name.substr(2) : name, "/");
    return is_one_of(inside, {"PKG-INFO", "pyproject.toml"}) ||
           (std::ranges::count(inside, '/') <= 2 &&
            (inside.ends_with(".egg-info/requires.txt") || inside.ends_with(".egg-info/SOURCES.txt")));
}

const std::string* ending_in(const Files& files, std::string_view suffix) {
    const auto found = std::ranges::find_if(files, [&](const auto& file) { return file.first.ends_with(suffix); });
    return found == files.end() ? nullptr : &found->second;
}

Metadata read_source_files(const Files& files) {
    Metadata metadata;
    metadata.certainty = Certainty::unreadable;
    if (const std::string* text = ending_in(files, "/PKG-INFO")) metadata = Metadata::parse_pkg_info(*text);
    if (metadata.certainty == Certainty::stated) return metadata;
    if (const std::string* text = ending_in(files, "/pyproject.toml")) {
        Metadata project = at_place("pyproject.toml", [&] { return read_project_table(parse_toml(*text)); });
        if (project.version.empty()) project.version = metadata.version;
        if (project.certainty == Certainty::stated || metadata.name.empty()) return project;
    }
    // setuptools leaves requires.txt out of an egg-info that has no dependencies.
    if (metadata.certainty == Certainty::unreadable && ending_in(files, ".egg-info/SOURCES.txt") != nullptr) {
        metadata.certainty = Certainty::assumed;
    }
    const std::string* requirements = ending_in(files, ".egg-info/requires.txt");
    if (requirements != nullptr && metadata.requires_dist.empty()) metadata.assume_egg_requirements(*requirements);
    return metadata;
}

}  // namespace

Metadata read_archive_metadata(ByteSource& source, std::string_view filename) {
    if (filename.ends_with(".whl")) return read_wheel(source, filename);
    Files files;
    if (filename.ends_with(".zip")) {
        ZipArchive zip(source);
        for (const ZipMember& member : zip.members()) {
            if (describes_source(member.name)) files[member.name] = zip.read(member, largest_metadata);
        }
    } else if (filename.ends_with(".tar.gz") || filename.ends_with(".tgz") || filename.ends_with(".tar")) {
        files = read_tar_files(source, describes_source, largest_metadata);
    }
    return read_source_files(files);
}

Metadata read_folder_metadata(const std::string& path) {
    Files files;
    for (const char* name : {"/PKG-INFO", "/pyproject.toml"}) {
        if (exists(path + name)) files[name] = read_text_file(path + name);
    }
    return read_source_files(files);
}

}  // namespace wg
