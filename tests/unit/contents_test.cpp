#include "identify/contents.hpp"

#include <doctest/doctest.h>

#include "base/bytes.hpp"
#include "binary/tar.hpp"
#include "gpu/gpu_libraries.hpp"

namespace wg {
namespace {

/// `code` is such as `3 sm_80 compute_80, 1 sm_90a`: for each mix of targets, its containers.
Library library_with(std::string path, std::string_view code, std::string_view needed = "") {
    ElfFacts elf;
    elf.needed = to_strings(words(needed));
    for (const std::string_view mix : words(code, ",")) {
        const auto count = static_cast<uint32_t>(parse_number(before(trim(mix), " ")).value());
        elf.code.add(to_strings(words(after(trim(mix), " "))), count);
    }
    return {std::move(path), 0, std::move(elf)};
}

std::string tar_entry(char kind, const std::string& name, const std::string& body) {
    std::string header(512, '\0');
    header.replace(0, name.size(), name).replace(124, 11, fmt::format("{:011o}", body.size()));
    header[156] = kind;
    return header + body + std::string((512 - body.size() % 512) % 512, '\0');
}

/// As it comes back from the cache.
Contents package_of(std::vector<Library> libraries, std::string name = "a") {
    Contents contents;
    contents.metadata.name = std::move(name);
    contents.libraries = std::move(libraries);
    contents.deep = true;
    return Contents::load(contents.save());
}

std::string label_of(const Contents& contents) {
    const auto build = contents.build();
    return build ? build->stack->label() : "";
}

}  // namespace

TEST_CASE("kernels are counted by library and by GPU") {
    struct Case {
        std::string_view name, libraries, native, incomplete, doubtful, ptx;
    };
    const std::vector<Case> cases = {
        {"one kernel is no build", "5 sm_80, 1 sm_80 sm_90", "sm_80", "", "sm_90", ""},
        {"PTX serves the rest", "5 sm_80 compute_80, 1 sm_90", "sm_80", "", "", "sm_80"},
        {"a family counts with its chip", "5 sm_80, 2 sm_120, 2 sm_120f", "sm_80 sm_120 sm_120f", "", "", ""},
        {"one chip does not vouch for its family", "9 sm_120a, 1 sm_120", "sm_120a", "", "sm_120", ""},
        {"a large optional library", "2 sm_75 sm_80 sm_90; 99 sm_90a", "sm_75 sm_80 sm_90 sm_90a", "sm_75 sm_80 sm_90",
         "", ""},
        {"only an optional library", "2 sm_80 sm_90 sm_100; 1 sm_70", "sm_80 sm_90 sm_100", "sm_80 sm_90 sm_100",
         "sm_70", ""},
        {"leftovers", "2 sm_70 sm_75 sm_80, 8 sm_75 sm_80; 3 sm_75 sm_80; 3 sm_75 sm_80", "sm_75 sm_80", "", "", ""},
        {"rare PTX", "9 sm_80, 1 sm_80 compute_80", "sm_80", "", "", ""},
        {"generic AMD code", "9 gfx11-generic, 1 gfx1100", "gfx1100 gfx11-generic", "", "", ""},
    };
    for (const Case& row : cases) {
        CAPTURE(row.name);
        std::vector<Library> libraries;
        for (const std::string_view code : words(row.libraries, ";")) libraries.push_back(library_with("a/k.so", code));
        const Kernels kernels = package_of(libraries).build().value().kernels;
        CHECK(join(kernels.native, " ") == row.native);
        CHECK(join(kernels.incomplete, " ") == row.incomplete);
        CHECK(join(kernels.doubtful, " ") == row.doubtful);
        CHECK(join(kernels.ptx, " ") == row.ptx);
    }
}

TEST_CASE("the stack comes from the best witness") {
    struct Case {
        std::string_view code, needed, isa, toolkit, bundled, label;
    };
    const std::vector<Case> cases = {
        {"1 sm_80", "libcudart.so.12", "7.0", "", "", "cu12"},
        {"1 sm_70", "libcudart.so.10.2", "", "", "", "cu102"},
        {"1 sm_80", "libcudart-0a1b2c3d.so.11.0", "", "", "", "cu11"},
        {"1 sm_80", "libcufft.so.11 libnvrtc.so.12", "", "", "", "cu12"},
        {"1 compute_80", "libc.so.6", "8.7", "", "", "cu12"},
        {"1 sm_80 compute_80", "libc.so.6", "7.1", "12.4", "", "cu12"},
        {"1 sm_80", "libc.so.6", "", "", "libcudart.9b083ad7.so.13", "cu13"},
        {"1 sm_80", "libcufft.so.11", "", "", "", "cuda"},
        {"1 gfx942", "libamdhip64.so.7", "", "", "", "rocm7"},
        {"1 amdgcnspirv", "", "", "", "", "rocm"},
        {"", "libcudart.so.12", "", "", "", "cu12"},
        {"", "libc.so.6", "", "", "", ""},
    };
    for (const Case& row : cases) {
        INFO(fmt::format("'{}' that needs '{}'", row.code, row.needed));
        std::vector libraries = {library_with("a/_C.so", row.code, row.needed)};
        libraries[0].elf->code.ptx_isa = Dotted::parse(row.isa);
        libraries[0].elf->code.toolkit = Dotted::parse(row.toolkit);
        if (!row.bundled.empty()) libraries.push_back(library_with(fmt::format("a.libs/{}", row.bundled), ""));
        CHECK(label_of(package_of(libraries)) == row.label);
    }
    for (const std::string_view pair : words("6.0=9.0 6.5=10.2 7.8=11.8 8.5=12.5 8.6=12.8 8.7=12.8 8.8=12.9 9.2=13.2"))
        CHECK(cuda_of_ptx(Dotted::parse(before(pair, "=")).value()).text() == after(pair, "="));
}

TEST_CASE("a vendor's library speaks only for its own package") {
    const Library jpeg = library_with("a/libnvjpeg.so.12", "9 sm_50 sm_80");
    CHECK(package_of({jpeg, library_with("a/libcuda_ops.so", "1 sm_80")}).build()->kernels.native == Strings{"sm_80"});
    CHECK(package_of({jpeg}).gpu_code() == Presence::none);
    CHECK(package_of({jpeg}, "nvidia-nvjpeg-cu12").build()->kernels.native == Strings{"sm_50", "sm_80"});
}

TEST_CASE("libraries whose names differ in the stack are alternatives") {
    const Contents contents = package_of(
        {library_with("a/liba_cpu.so", ""), library_with("a/liba_cuda110.so", "1 sm_80", "libcudart.so.11.0"),
         library_with("a/liba_cuda110_old.so", "1 sm_50 sm_60 sm_70"), library_with("a/liba_cuda130.so", "1 sm_120"),
         library_with("a/liba_rocm714.so", "9 gfx90a gfx942 gfx950 gfx1100 gfx1101 gfx1200", "libhipblas.so.3"),
         library_with("a/liba_xpu2025.so", ""), library_with("a/liba_xpu2026.so", "")});
    const auto alternatives = contents.alternatives();
    Strings labels;
    for (const Alternative& one : alternatives) labels.push_back(one.stack.label());
    REQUIRE(join(labels, " ") == "cpu cu110 cu130 rocm7.14 xpu");
    CHECK(join(alternatives[1].kernels.native, " ") == "sm_50 sm_60 sm_70 sm_80");
    CHECK(contents.gpu_needs(alternatives[3].libraries).linked == Strings{"libhipblas.so.3"});
    CHECK(label_of(contents) == "cuda");
    CHECK(package_of({library_with("libt_cpu.so", ""), library_with("libt_xpu.so", "")}).alternatives().empty());
    CHECK(package_of({library_with("x.so", "1 sm_80"), library_with("y.so", "1 gfx942")}).alternatives().size() == 2);
}

TEST_CASE("needs leave out the driver and what is bundled, and tell whether cuDNN is used") {
    Library own = library_with("a/_C.so", "1 sm_80", "libcuda.so.1 libcudart.so.12 libcufft.so.11 libm.so.6");
    const Contents plain = package_of({own, library_with("a/libcudart.so.12", "")});
    CHECK(plain.gpu_needs().linked == Strings{"libcufft.so.11"});
    CHECK(plain.build()->kernels.needs_no_cudnn);
    own.elf->named = {"libcudnn.so.9", "libcufft.so.11"};
    const Contents opening = package_of({own});
    CHECK(opening.gpu_needs().opened == Strings{"libcudnn.so.9"});
    CHECK((opening.build()->kernels.cudnn == 9 && !opening.build()->kernels.needs_no_cudnn));
}

TEST_CASE("finding no GPU code differs from not having looked") {
    const Contents read = package_of({library_with("a/_C.so", "")});
    CHECK(read.gpu_code() == Presence::none);
    for (const auto flag : {&Contents::deep, &Contents::partial, &Contents::has_other_code}) {
        Contents changed = read;
        changed.*flag = !(changed.*flag);
        CHECK(Contents::load(changed.save()).gpu_code() == Presence::unread);
    }
}

TEST_CASE("a version.py states the build only of a framework or a companion, and never hides machine code") {
    struct Case {
        Role role;
        std::string_view source, code, label;
    };
    const std::vector<Case> cases = {
        {Role::framework, "cuda = None", "", "cpu"},
        {Role::framework, "cuda = '12.6'", "1 sm_90", "cu126"},
        {Role::framework, "cuda = None", "1 sm_90", "cu12"},
        {Role::companion, "__version__ = '1.0+cu126'", "1 sm_90", "cu126"},
        {Role::extension, "cuda = '11.8'", "1 sm_90", "cu12"},
        {Role::ordinary, "cuda = None", "1 sm_90", "cu12"},
        {Role::ordinary, "hip = '6.1'", "", ""},
    };
    for (const Case& row : cases) {
        CAPTURE(row.source);
        Contents contents = package_of({library_with("a/k.so", row.code, row.code.empty() ? "" : "libcudart.so.12")});
        contents.files["a/version.py"] = row.source;
        const auto build = contents.build({.role = row.role});
        CHECK((build ? build->stack->label() : "") == row.label);
    }
}

TEST_CASE("contents in the first release's layout still load") {
    ByteWriter out;
    out.text(Metadata().save()).text("any").text("").write(uint64_t{9}).write(true).count(0);
    out.text("a/k.so").write(uint64_t{9}).write(true).text("").text("").text("").text("").write(uint16_t{62});
    out.count(6).count(0).count(1).text("libcudart.so.12").count(0).count(0).count(0);
    out.count(2).text("sm_80").count(6).text("sm_90").count(1).count(1).text("sm_90").count(6).count(0);
    const Contents contents = Contents::load(out.take());
    CHECK(label_of(contents) == "cu12");
    CHECK(contents.code().containers == 6);
    CHECK(contents.code().sass == std::map<std::string, uint32_t>{{"sm_80", 6}, {"sm_90", 1}});
    CHECK(contents.build()->kernels.ptx == Strings{"sm_90"});
}

TEST_CASE("a tar archive gives its wanted files by their long names, unless it is cut short or they are too large") {
    using Files = std::map<std::string, std::string>;
    const auto read = [](std::string bytes, uint64_t limit) {
        MemorySource source(std::move(bytes));
        return read_tar_files(source, [](std::string_view name) { return name != "other"; }, limit);
    };
    const std::string large(600'000, 'x');
    const std::string tar = tar_entry('L', "link", "gnu") + tar_entry('0', "cut", "1") +
                            tar_entry('0', "other", large) + tar_entry('x', "pax", "12 path=pax\n") +
                            tar_entry('0', "cut", large) + tar_entry('5', "folder", "") + tar_entry('0', "plain", "");
    const Files files = {{"gnu", "1"}, {"pax", large}, {"plain", ""}};
    CHECK((read(tar, 1 << 20) == files));
    CHECK((read(tar + std::string(1024, '\0') + "rest", 1 << 20) == files));
    CHECK_THROWS_AS(read(tar, large.size()), Error);
    for (const size_t size : {100U, 513U, 300'000U}) CHECK_THROWS_AS(read(tar.substr(0, size), 1 << 20), Error);
}

}  // namespace wg
