#include "probe/loader.hpp"

#include "base/bytes.hpp"
#include "contents/elf.hpp"

namespace wg {
namespace {

/// The paths that /etc/ld.so.cache has for `name`. Names are offsets from the start of its newer header.
Strings cached_paths(std::string_view cache, std::string_view name) try {
    constexpr std::string_view magic = "glibc-ld.so.cache1.1";
    cache.remove_prefix(std::min(cache.find(magic), cache.size()));
    ByteReader in(cache);
    in.take(magic.size());
    const uint32_t count = in.u32();
    in.take(24);
    const auto text_at = [&](uint32_t offset) {
        return before(cache.substr(std::min<size_t>(offset, cache.size())), std::string_view("\0", 1));
    };
    Strings paths;
    for (uint32_t i = 0; i < count; ++i) {
        in.u32();
        const std::string_view key = text_at(in.u32());
        const std::string_view path = text_at(in.u32());
        in.take(12);
        if (key == name) paths.emplace_back(path);
    }
    return paths;
} catch (const Error&) {
    return {};
}

}  // namespace

Loader::Loader(const std::string& program, const Variables& variables)
    : library_path_(variables["LD_LIBRARY_PATH"]), cache_(try_read_file("/etc/ld.so.cache").value_or("")) {
    const Object* main = try_path(real_path(program), program, nullptr, {});
    broken_.clear();  // The program may be a script that starts Python.
    for (const std::string_view name : words(variables["LD_PRELOAD"], " :"))
        find(std::string(name), main, "LD_PRELOAD");
    load_dependencies();
}

std::vector<std::pair<std::string, std::string>> Loader::search_path(const Object* caller) const {
    std::vector<std::pair<std::string, std::string>> folders;
    const auto add = [&](const std::string& list, const Object* owner, const char* how) {
        const std::string origin(owner == nullptr ? "" : before_last(owner->path, '/'));
        if (list.empty()) return;
        for (const std::string_view folder : split(list, ':')) {
            folders.emplace_back(
                folder.empty() ? "." : replace_all(replace_all(folder, "${ORIGIN}", origin), "$ORIGIN", origin), how);
        }
    };
    // An RPATH is inherited by all that its library loads, and a RUNPATH switches that off.
    for (const Object* owner = caller; owner != nullptr && caller->elf.runpath.empty(); owner = owner->parent) {
        if (owner->elf.runpath.empty()) add(owner->elf.rpath, owner, "RPATH");
    }
    add(replace_all(library_path_, ";", ":"), nullptr, "LD_LIBRARY_PATH");
    if (caller != nullptr) add(caller->elf.runpath, caller, "RUNPATH");
    return folders;
}

const Loader::Object* Loader::try_path(const std::string& path, const std::string& name, const Object* caller,
                                       const std::string& how) {
    if (!exists(path) || is_directory(path)) return nullptr;
    const std::string identity = real_path(path);
    if (const auto known = by_name_.find(identity); known != by_name_.end()) return by_name_[name] = known->second;
    try {
        FileSource file(path);
        ElfFacts elf = read_elf(file, ElfDepth::linkage);
        if (!objects_.empty() && elf.machine != objects_.front().elf.machine) return nullptr;
        const Object& object = objects_.emplace_back(Object{absolute_path(path), name, how, caller, std::move(elf)});
        for (const std::string& key : {identity, name, object.elf.soname}) by_name_.try_emplace(key, &object);
        return &object;
    } catch (const Error& error) {
        broken_[path] = error.what();
        return nullptr;
    }
}

const Loader::Object* Loader::find(const std::string& name, const Object* caller, const std::string& how) {
    if (const auto known = by_name_.find(name); known != by_name_.end()) return known->second;
    if (contains(name, "/")) return try_path(name, name, caller, how);
    std::vector<std::pair<std::string, std::string>> paths = search_path(caller);
    for (auto& [folder, unused] : paths) folder += "/" + name;
    for (const std::string& path : cached_paths(cache_, name)) paths.emplace_back(path, "ld.so.cache");
    for (const char* folder :
         {"/lib/x86_64-linux-gnu", "/lib/aarch64-linux-gnu", "/lib64", "/usr/lib64", "/lib", "/usr/lib"}) {
        paths.emplace_back(fmt::format("{}/{}", folder, name), "system");
    }
    for (const auto& [path, source] : paths) {
        if (const Object* object = try_path(path, name, caller, how.empty() ? source : how)) return object;
        // The loader stops at a file that is no library, where it skips one for another processor.
        if (broken_.contains(path)) break;
    }
    return nullptr;
}

void Loader::load_dependencies() {
    for (; finished_ < objects_.size(); ++finished_) {
        const Object& object = objects_[finished_];
        for (const std::string& name : object.elf.needed) {
            if (find(name, &object) == nullptr) missing_.push_back({name, &object});
        }
    }
}

const Loader::Object* Loader::open(const std::string& name, const Object* caller) {
    const Object* object = find(name, caller != nullptr || objects_.empty() ? caller : &objects_.front());
    load_dependencies();
    return object;
}

}  // namespace wg
