#pragma once

#include "binary/fatbin.hpp"
#include "compat/build.hpp"
#include "packaging/metadata.hpp"

namespace wg {

/// What a shared library says of itself.
struct ElfFacts {
    std::string soname;
    Strings needed;
    std::string rpath;
    std::string runpath;
    /// The symbol versions that it needs, and those that it defines: `GLIBC_2.28`.
    Strings needed_versions;
    Strings defined_versions;
    /// From `.comment`.
    Strings compilers;
    /// `cxx11`, `pre-cxx11`, or empty if its interface has no `std::string`.
    std::string cxx_abi;
    uint16_t machine = 0;
    GpuCode code;
};

struct Library {
    /// Inside the package.
    std::string path;
    uint64_t size = 0;
    /// None if it was not opened.
    std::optional<ElfFacts> elf;

    /// `libgomp` of `torch.libs/libgomp-a34b3233.so.1`.
    [[nodiscard]] std::string original_name() const;
    /// From the file name; empty if that has none.
    [[nodiscard]] std::string version() const;
    /// Python's extension modules are not.
    [[nodiscard]] bool is_bundled() const;
};

/// What was read from a wheel, an installed package, a library or a build's CMakeCache.txt.
struct Contents {
    Metadata metadata;
    /// A wheel's platform tags.
    std::string platform;
    uint64_t size = 0;
    std::string sha256;
    /// Those of `build_file_names`, by path.
    std::map<std::string, std::string> files;
    std::vector<Library> libraries;
    /// Whether the libraries were opened.
    bool deep = false;

    /// The build that the small files state, or else that the libraries show; none if there is no sign of one.
    [[nodiscard]] std::optional<Build> build() const;
    /// The recorded compiler and CMake settings.
    [[nodiscard]] std::map<std::string, std::string> flags() const;
    /// That of the package's own libraries together, or if they have none, of those that it vendors.
    [[nodiscard]] GpuCode code() const;
    /// The highest version that any library needs of a family such as `GLIBC`, and that the package does not supply.
    [[nodiscard]] std::optional<Dotted> newest_needed(std::string_view family) const;
    /// The libraries that it needs and does not have.
    [[nodiscard]] Strings outside_needs() const;
    [[nodiscard]] std::string cxx_abi() const;

    [[nodiscard]] std::string save() const;
    static Contents load(std::string_view bytes);
};

/// Sorted as people expect: sm_90 before sm_100.
Strings in_arch_order(Strings names);
Strings arches_of(const std::map<std::string, uint32_t>& counts);

}  // namespace wg
