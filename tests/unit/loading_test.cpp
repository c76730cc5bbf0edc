#include <doctest/doctest.h>

#include <random>

#include "gpu/gpu_libraries.hpp"
#include "identify/python_loading.hpp"
#include "judge/symbol_fit.hpp"

namespace wg {
namespace {

using Loading = LinkedLibrary::Loading;

TEST_CASE("on random sets, packed symbols come back as they were") {
    std::mt19937 random(5);
    for (const size_t size : {0U, 1U, 2U, 3U, 64U, 1000U}) {
        Strings names;
        while (names.size() < size) names.push_back(std::to_string(random()));
        const SymbolSet symbols = symbol_set(names);
        CHECK(unpack_symbols(pack_symbols(symbols)) == symbols);
    }
}

TEST_CASE("a symbol is a framework's by its outermost name") {
    const std::vector<std::pair<const char*, bool>> rows = {
        {"_ZNK3c105Error4whatEv", true},
        {"_ZTVN5torch8autograd4NodeE", true},
        {"_ZTSN3c105ErrorE", true},
        {"_ZN8pybind116detail11type_casterIN2at6TensorEvE4loadENS_6handleEb", true},
        {"aoti_torch_get_dim", true},
        {"_Z16THPVariable_WrapN2at10TensorBaseE", true},
        {"_ZNSt6vectorIN2at6TensorESaIS1_EED1Ev", false},
        {"_ZN8pybind116handle7dec_refEv", false},
        {"_ZN9torch_npu4initEv", false},
        {"_ZN6vision3ops3nmsERKN2at6TensorE", false},
        {"atexit", false},
    };
    const Facts facts;
    for (const auto& [symbol, is_torchs] : rows) {
        const std::string name = symbol;
        CAPTURE(name);
        CHECK(facts.packages.frameworks().front().has_symbol(name) == is_torchs);
    }
}

TEST_CASE("the row of a wheel for the stable ABI admits just the releases that have its symbols") {
    const Facts facts;
    Platform platform;
    platform.machine = "x86_64";
    const Exports& exports = facts.symbols.exports("torch", platform);
    const std::vector<bool> exporters = exports.exporters_of("torch_new_stable_ivalue");
    const auto pairing = facts.packages.pairing("torchaudio", Version::parse("2.11.1"));
    REQUIRE(has(exporters, true));
    for (size_t index = 0; index < exporters.size(); ++index) {
        const Version& release = exports.releases()[index].version;
        CAPTURE(release.text());
        CHECK((pairing && pairing->accepts.specifiers.contains(release)) == exporters[index]);
    }
}

TEST_CASE("a package's __init__.py shows whether it can do without a module") {
    const std::vector<std::pair<std::string, Loading>> rows = {
        {"from ._C import f", Loading::at_import},
        {"from . import other  # _C", Loading::unknown},
        {"def f():\n    from . import _C", Loading::unknown},
        {"try:\n    from . import _C\nexcept ImportError:\n    _C = None", Loading::failure_caught},
        {"try:\n    from . import _C\nexcept ImportError as e:\n    if bad(e):\n        raise", Loading::unknown},
        {"try:\n    from . import _C\nfinally:\n    done()", Loading::unknown},
        {"try:\n    a()\nexcept E:\n    pass\nimport pkg._C", Loading::at_import},
        {"try:\n  try:\n    import _C\n  except A:\n    raise B\nexcept B:\n  pass", Loading::failure_caught},
        {"try:\n    for f in files:\n        torch.ops.load_library(f)\nexcept Exception:\n    log()",
         Loading::failure_caught},
    };
    for (const auto& row : rows) {
        CAPTURE(row.first);
        Linkage linkage{.libraries = {{.path = "pkg/_C.abi3.so", .is_module = true}}};
        note_python_loading("pkg", row.first, linkage);
        CHECK(linkage.libraries.front().loading == row.second);
    }
}

TEST_CASE("a failing library stops the import only where the package cannot do without it") {
    struct Case {
        /// A `*` marks a module, a `!` one that fails, and what follows a `>` is needed by it.
        std::string libraries;
        std::optional<Loss> loss;
    };
    const std::vector<Case> cases = {
        {"*a.so", std::nullopt},
        {"*!a.so", Loss::all},
        {"*!a.so *b.so", Loss::part},
        {"*a.so>libc.so *b.so>libc.so !libc.so", Loss::all},
        {"*!a6.so *a7.so", std::nullopt},
        {"*!a6.so *!a7.so", Loss::all},
        {"*a.so !libplugin.so", Loss::part},
        {"!libopened.so", Loss::native_code},
    };
    for (const Case& one : cases) {
        CAPTURE(one.libraries);
        Linkage linkage;
        for (const std::string_view word : words(one.libraries)) {
            const std::string_view name = before(word.substr(word.find_first_not_of("*!")), ">");
            linkage.libraries.push_back({.path = fmt::format("pkg/{}", name),
                                         .needed = to_strings(words(after(word, ">"))),
                                         .is_module = word.starts_with('*'),
                                         .wants_executable_stack = contains(word, "!")});
        }
        const auto failure =
            PackageParts({.linkage = &linkage}, nullptr).failure(&LinkedLibrary::wants_executable_stack);
        CHECK((failure ? std::optional(failure->loss) : std::nullopt) == one.loss);
    }
}

TEST_CASE("a DLL of CUDA's goes by the name of its twin for Linux") {
    CHECK(soname_of_dll("cublasLt64_12.dll") == "libcublasLt.so.12");
    CHECK(soname_of_dll("nvrtc64_120_0.dll") == "libnvrtc.so.12");
    CHECK(soname_of_dll("cudnn_ops64_9.dll") == "libcudnn_ops.so.9");
    CHECK(soname_of_dll("other64_12.dll") == "other64_12.dll");
}

}  // namespace
}  // namespace wg
