#include "identify/contents.hpp"

#include "gpu/gpu_libraries.hpp"
#include "identify/build_files.hpp"

namespace wg {

bool is_library_name(std::string_view path) {
    const std::string_view name = after_last(path, '/');
    return name.ends_with(".so") || Dotted::parse(after(name, ".so.")).has_value();
}

std::string Library::original_name() const {
    const std::string_view stem = before(before(filename(), ".so"), ".dll");
    std::string name(stem);
    // auditwheel adds eight digits of a hash, once for each time it ran. torchvision's own tool puts them after a dot.
    while (name.size() > 9 && is_one_of(name.substr(name.size() - 9, 1), {"-", "."}) &&
           parse_number(std::string_view(name).substr(name.size() - 8), 16))
        name.resize(name.size() - 9);
    return name;
}

std::string Library::version() const {
    return std::string(after(filename(), ".so."));
}

bool Library::is_bundled() const {
    const std::string_view name = filename();
    return name.starts_with("lib") && !contains(name, ".cpython-") && !contains(name, ".abi3.");
}

bool Library::is_for_cpu() const {
    const std::string name = lower(original_name());
    const Views parts = words(std::string_view(name).substr(name.starts_with("lib") ? 3 : 0), "_-");
    return std::ranges::any_of(parts, [](std::string_view part) {
        return part.starts_with("openblas") || is_one_of(part, {"cpu", "mkl", "gfortran", "gomp", "stdc++"});
    });
}

bool Contents::is_foreign(const Library& library) const {
    // CUPTI comes as a folder, with helpers of ordinary names.
    const auto known = find_gpu_library(contains(library.path, "/cupti") ? "libcupti.so" : library.filename());
    if (!known || metadata.name == library.original_name()) return false;
    const std::string name = lower(metadata.name);
    const bool of_vendor = name.starts_with("nvidia") || name.starts_with("rocm") || name.starts_with("tensorrt");
    return !of_vendor && !has(words(name, "-_"), lower(known->family));
}

std::vector<const Library*> Contents::own_code() const {
    std::vector<const Library*> own;
    std::vector<const Library*> vendored;
    for (const Library& library : libraries) {
        if (library.elf && library.elf->code.containers > 0 && !is_foreign(library))
            (contains(library.path, ".libs/") ? vendored : own).push_back(&library);
    }
    return own.empty() ? vendored : own;
}

GpuCode Contents::code() const {
    GpuCode all;
    for (const Library* library : own_code()) all.add(library->elf->code);
    for (const Library& library : libraries) {
        if (library.elf && library.elf->code.containers == 0 && !is_foreign(library))
            all.unread += library.elf->code.unread;
    }
    return all;
}

Presence Contents::gpu_code() const {
    const GpuCode found = code();
    if (found.containers > 0) return Presence::found;
    const bool all_read = libraries.empty() || (deep && !partial);
    return all_read && !has_other_code && found.unread == 0 ? Presence::none : Presence::unread;
}

std::map<std::string, std::string> Contents::flags() const {
    auto flags = read_flags(files);
    Strings compilers;
    for (const Library& library : libraries) {
        if (!library.elf) continue;
        for (const std::string& compiler : library.elf->compilers) add_once(compilers, compiler);
    }
    if (!compilers.empty()) flags["COMPILER"] = join(compilers, "; ");
    return flags;
}

std::optional<Dotted> Contents::newest_needed(std::string_view family) const {
    Strings supplied;
    for (const Library& library : libraries) {
        if (library.elf && libraries.size() > 1) append(supplied, library.elf->defined_versions);
    }
    std::optional<Dotted> newest;
    for (const Library& library : libraries) {
        if (!library.elf) continue;
        for (const std::string& version : library.elf->needed_versions) {
            if (before(version, "_") == family && !has(supplied, version))
                newest = std::max(newest, Dotted::parse(after(version, "_")));
        }
    }
    return newest;
}

Strings Contents::outside_needs() const {
    Strings needs;
    for (const Library& library : libraries) {
        if (!library.elf) continue;
        for (const std::string& needed : library.elf->needed) add_once(needs, needed);
    }
    for (const Library& library : libraries) {
        std::erase(needs, library.filename());
        if (library.elf) std::erase(needs, library.elf->soname);
    }
    std::ranges::sort(needs);
    return needs;
}

std::string Contents::cxx_abi() const {
    const Library* largest = nullptr;
    for (const Library& library : libraries) {
        if (library.elf && !library.elf->cxx_abi.empty() && (largest == nullptr || library.size > largest->size))
            largest = &library;
    }
    // A library of the old ABI may hold parts of the new one from libstdc++, so the recorded flag comes first.
    const std::string flag = read_flags(files)["GLIBCXX_USE_CXX11_ABI"];
    if (!flag.empty()) return flag == "ON" ? "cxx11" : "pre-cxx11";
    return largest == nullptr ? "" : largest->elf->cxx_abi;
}

}  // namespace wg
