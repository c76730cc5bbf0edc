#include "contents/readers.hpp"

#include "binary/zip.hpp"
#include "contents/elf.hpp"
#include "gpu/arch.hpp"
#include "identify/build_files.hpp"
#include "packaging/name.hpp"

namespace wg {
namespace {

constexpr uint64_t largest_small_file = 32 << 20;
constexpr uint64_t largest_library = uint64_t{32} << 30;

void open_library(FileSource& file, Library& library) {
    // Some files with such a name are scripts for the linker.
    if (is_elf(file)) library.elf = at_place(library.path, [&] { return read_elf(file, ElfDepth::everything); });
}

/// What a file's name alone tells.
void note_path(std::string_view path, Contents& contents) {
    const std::string_view name = after_last(path, '/');
    if (is_one_of(after_last(name, '.'), {"dll", "pyd", "dylib", "cubin", "fatbin", "ptx", "hsaco", "co", "kpack"}) &&
        contains(name, "."))
        contents.has_other_code = true;
    const std::string_view target = before(before(after(name, "TensileLibrary_lazy_"), "."), "-xnack");
    if (contains(path, "rocblas/library/") && !parse_amd_target(target).empty())
        add_once(contents.rocblas_targets, target);
}

bool is_sampled(const ZipMember& member, Depth depth) {
    return depth == Depth::prefix && member.packed_size > Unpacker::first_input;
}

bool is_passed_over(const ZipMember& member, Depth depth, const Contents& contents) {
    const Library library{member.name};
    return is_sampled(member, depth) && (contents.is_foreign(library) || library.is_for_cpu());
}

void stream_library(ZipArchive& zip, const ZipMember& member, Depth depth, Contents& contents, Library& library) {
    if (member.size > largest_library)
        throw bad_input(fmt::format("it exceeds the limit of {} GB", largest_library >> 30));
    if (is_passed_over(member, depth, contents)) {
        contents.partial = true;
        return;
    }
    Inflated file(zip, member);
    if (is_elf(file)) {
        StreamedElf streamed =
            stream_elf(file, is_sampled(member, depth) ? SearchExtent::first_few : SearchExtent::all);
        library.elf = std::move(streamed.facts);
        contents.partial |= !streamed.whole;
    } else {
        // The libraries of macOS have such names too, beside scripts for the linker.
        contents.has_other_code |=
            contains(file.read(0, std::min<uint64_t>(file.size(), 64)), std::string_view("\0", 1));
        file.finish();
    }
}

void list_tree(const std::string& parent, const std::string& folder, Strings& paths) {
    for (const std::string& name : list_directory(fmt::format("{}/{}", parent, folder))) {
        const std::string path = fmt::format("{}/{}", folder, name);
        const std::string whole = fmt::format("{}/{}", parent, path);
        if (!is_directory(whole)) {
            paths.push_back(path);
        } else if (read_link(whole).empty()) {
            list_tree(parent, path, paths);
        }
    }
}

}  // namespace

Contents read_wheel_contents(ByteSource& wheel, std::string_view filename) {
    ZipArchive zip(wheel);
    const std::vector<ZipMember> members = zip.members();
    Contents contents;
    contents.size = wheel.size();
    contents.platform = before_last(after_last(filename, '-'), '.');
    // By what is inside, since the file may have been renamed.
    const auto metadata = std::ranges::find_if(members, [](const ZipMember& member) {
        return after(member.name, "/") == "METADATA" && contains(member.name, ".dist-info/");
    });
    if (metadata == members.end()) throw bad_input("the wheel has no METADATA file");
    contents.metadata = Metadata::parse(zip.read(*metadata, largest_small_file));
    const Strings wanted = build_file_names(replace_all(contents.metadata.name, "-", "_"));
    for (const ZipMember& member : members) {
        if (has(wanted, member.name)) contents.files[member.name] = zip.read(member, largest_small_file);
        if (is_library_name(member.name)) contents.libraries.push_back({member.name, member.size, {}});
        note_path(member.name, contents);
    }
    return contents;
}

void open_wheel_libraries(ByteSource& wheel, Depth depth, Contents& contents) {
    // No sample says more than a list in the small files.
    if (const auto stated = read_build(contents.files); depth == Depth::prefix && stated && stated->kernels.known()) {
        contents.deep = contents.partial = true;
        return;
    }
    ZipArchive zip(wheel);
    std::vector<ZipMember> members = zip.members();
    std::erase_if(members, [](const ZipMember& member) { return !is_library_name(member.name); });
    members.shrink_to_fit();
    std::ranges::sort(members, {}, &ZipMember::header_offset);
    std::vector<ByteRange> starts;
    for (const ZipMember& member : members) {
        if (!is_passed_over(member, depth, contents)) starts.push_back(member.start(Unpacker::first_input));
    }
    wheel.will_read_all(starts);
    for (const ZipMember& member : members) {
        const auto library = std::ranges::find(contents.libraries, member.name, &Library::path);
        if (library != contents.libraries.end())
            at_place(member.name, [&] { stream_library(zip, member, depth, contents, *library); });
    }
    contents.deep = true;
}

std::string installed_tag(const std::string& dist_info) {
    const std::string wheel = try_read_file(dist_info + "/WHEEL").value_or("");
    return std::string(trim(before(after(wheel, "Tag:"), "\n")));
}

std::string installed_platform(const std::string& dist_info) {
    return std::string(after_last(installed_tag(dist_info), '-'));
}

std::vector<std::pair<std::string, std::string>> read_record(const std::string& dist_info,
                                                             const std::function<bool(std::string_view)>& is_wanted) {
    std::vector<std::pair<std::string, std::string>> entries;
    const std::string text = try_read_file(dist_info + "/RECORD").value_or("");
    for (const std::string_view line : lines(text)) {
        // The path may hold commas, and is then quoted. The hash and the size never do.
        const std::string_view head = before_last(line, ',');
        std::string_view path = before_last(head, ',');
        if (path.size() > 1 && path.starts_with('"')) path = path.substr(1, path.size() - 2);
        if (!path.empty() && (!is_wanted || is_wanted(path))) entries.emplace_back(path, after_last(head, ','));
    }
    return entries;
}

Contents read_installed_contents(const std::string& parent, const std::string& module, const std::string& record,
                                 bool deep) {
    Contents contents;
    const auto metadata = record.empty() ? std::nullopt : try_read_file(record + "/METADATA");
    if (metadata) contents.metadata = at_place(record, [&] { return Metadata::parse(*metadata); });
    if (!metadata) contents.metadata.name = normalize_name(module);
    for (const std::string& name : build_file_names(module)) {
        if (auto text = try_read_file(fmt::format("{}/{}", parent, name))) contents.files[name] = std::move(*text);
    }
    if (!metadata) contents.metadata.version = stated_version(contents.files);
    const std::string rocblas = fmt::format("{}/{}/lib/rocblas/library/", parent, module);
    for (const std::string& name : list_directory(rocblas)) note_path(rocblas + name, contents);
    if (!deep) return contents;

    contents.deep = true;
    contents.platform = installed_platform(record);
    Strings paths;
    for (auto& [path, hash] : read_record(record)) paths.push_back(std::move(path));
    if (std::ranges::none_of(paths, is_library_name)) {
        paths.clear();
        for (const std::string& folder : {module, module + ".libs"}) list_tree(parent, folder, paths);
    }
    for (const std::string& path : paths) {
        const std::string whole = fmt::format("{}/{}", parent, path);
        contents.size += file_size(whole);
        note_path(path, contents);
        if (!is_library_name(path) || !exists(whole)) continue;
        FileSource file(whole);
        open_library(file, contents.libraries.emplace_back(Library{path, file.size(), {}}));
    }
    return contents;
}

Contents read_file_contents(const std::string& path) {
    Contents contents;
    FileSource file(path);
    const std::string name(after_last(path, '/'));
    contents.size = file.size();
    contents.metadata.name = name;
    if (is_elf(file)) {
        contents.libraries.push_back({name, file.size(), read_elf(file, ElfDepth::everything)});
        contents.metadata.name = contents.libraries.front().original_name();
        contents.metadata.version = contents.libraries.front().version();
        contents.deep = true;
        return contents;
    }
    const std::string text = file.size() < largest_small_file && !is_library_name(path) ? read_text_file(path) : "";
    if (!contains(text, ":BOOL=") && !contains(text, ":STRING="))
        throw bad_input("it is not a wheel, an ELF library or a CMakeCache.txt");
    contents.files[cmake_cache_name] = text;
    contents.size = 0;
    return contents;
}

}  // namespace wg
