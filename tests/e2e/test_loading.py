"""Whether a wheel loads: its symbols, NumPy's ABI, its libraries, the system and its files."""

import os
import shutil
import struct

import pytest
from binaries import compile_library, windows_library, with_strings_at_end
from harness import installed
from small_index import LINUX

CPU = ["--gpu", "none"]
EMBER = """
[[packages]]
names = "ember"
role = "anchor"
libraries = "libember*"
small_libraries = "libember*"
symbols = "ember"
[[builds]]
package = "ember"
build = "cpu"
default = true
"""
EMBER_EXPORTS = {"1.0": "first both", "2.0": "both later", "2.1": "both later"}
OPEN_EMBER = "import ctypes, os\nctypes.CDLL(os.path.dirname(__file__) + '/lib/libember.so', ctypes.RTLD_GLOBAL)\n"
# What `import_array` leaves in a module.
NUMPY_1 = "_ARRAY_API|numpy.core._multiarray_umath|module compiled against ABI version"
NUMPY_2 = NUMPY_1 + "|numpy._core._multiarray_umath"
MODULE = """
struct Definition { long head[5] = {1}; const char *name = "_core", *text = 0; long size = -1; void* rest[5]{}; };
extern "C" void* PyModule_Create2(Definition*, int);
extern "C" void* PyInit__core() { static Definition definition; return PyModule_Create2(&definition, 3); }
"""


class Shop:
    def __init__(self, wg, index):
        self.wg, self.index = wg, index

    def module(self, source="", *flags, **options):
        return compile_library(self.wg.home / "build/_core.so", MODULE + source, *flags, **options).read_bytes()

    def add(self, name, version, library, requires=(), init="from . import _core\n", **more):
        files = {f"{name}/_core.so": library, f"{name}/__init__.py": init, **more}
        return self.index.add(name, version, requires, tag=LINUX, files=files)

    def add_ember(self, version, exports):
        source = "namespace ember {" + "".join(f"void {name}() {{}}" for name in exports.split()) + "}"
        library = compile_library(self.wg.home / "build/libember.so", source)
        files = {"ember/lib/libember.so": library.read_bytes(), "ember/__init__.py": OPEN_EMBER}
        self.index.add("ember", version, tag=LINUX, files=files)

    def extension(self, symbol, *flags, padding=0):
        source = f"namespace ember {{ void {symbol}(); }} void* use = (void*) ember::{symbol};"
        return self.module(source, *flags, needs=[self.wg.home / "build/libember.so"]) + os.urandom(padding)

    def array_user(self, marks):
        uses = 'extern "C" void PyCapsule_GetPointer(); void* use = (void*) PyCapsule_GetPointer;'
        return self.module(f'{uses} const char* marks = "{marks}";')

    def imports(self, name):
        return self.wg.call("python", "-c", f"import {name}").status == 0


@pytest.fixture
def shop(wg, index):
    return Shop(wg, index)


@pytest.fixture
def ember(wg, shop):
    """The flags for a framework whose rows of symbols `facts` has made."""
    for version, exports in EMBER_EXPORTS.items():
        shop.add_ember(version, exports)
    flags = ["--facts", wg.write("ember.toml", EMBER)]
    assert wg("facts", "ember", "--deep", "--update", "symbols.toml", *flags).status == 0
    return [*flags, "--facts", "symbols.toml", *CPU]


@pytest.fixture
def numpy(index):
    for version in ("1.26.4", "2.0.0", "2.1.0"):
        index.add("numpy", version, tag=LINUX)


USES_EMBER = "import ember\nfrom . import _core\n"


def test_a_wheels_symbols_bound_its_framework_and_it_then_imports(wg, shop, ember, installer):
    shop.add("spark", "1.0", shop.extension("first"), ["ember"], USES_EMBER)
    assert wg.call(*installer.command, "spark").status == 0 and not shop.imports("spark")
    (finding,) = [one for one in wg("doctor", "--json", *ember).json["findings"] if one["severity"] == "error"]
    assert (finding["code"], finding["symbols"]) == ("undefined-symbol", ["ember::first"])
    assert finding["fix"].endswith("pip install ember spark")
    run = wg(*installer.command, "ember", "spark", *ember)
    assert installed(installer.site)["ember"] == "1.0" and "built for ember<2.0" in run.err, run
    assert shop.imports("spark") and wg("doctor", *ember).status == 0
    assert wg(*installer.command, "ember==2.1", *ember).status == 1 and shop.imports("spark")


def test_the_reason_for_an_older_framework_outlasts_the_move_of_a_companion(wg, shop, ember):
    site = wg.activate()
    for version, symbol in [("1.0", "first"), ("2.0", "later")]:
        shop.add("flame", version, shop.extension(symbol), ["ember"], USES_EMBER)
    shop.add("spark", "1.0", shop.extension("first"), ["ember"], USES_EMBER)
    assert wg("pip", "install", "flame", *ember).status == 0
    run = wg("pip", "install", "spark", *ember)
    assert installed(site) == {"ember": "1.0", "flame": "1.0", "spark": "1.0"} and shop.imports("flame, spark"), run
    assert "spark 1.0 was built for ember<2.0" in run.err


def test_a_pinned_framework_takes_the_release_that_suits_it_or_is_refused(wg, shop, ember):
    shop.add("spark", "1.0", shop.extension("first"), ["ember"], USES_EMBER)
    shop.add("spark", "2.0", shop.extension("later"), ["ember"], USES_EMBER)
    assert wg.resolve("ember==1.0", "spark", *ember).versions["spark"] == "1.0"
    assert wg.resolve("ember", "spark", *ember).versions == {"ember": "2.1", "spark": "2.0"}
    refusal = wg.resolve("ember==2.0", "spark==1.0", *ember)
    assert "ember::first" in refusal.json["reason"] and "ember==1.0" in " ".join(refusal.json["suggestions"])
    assert wg("check", "spark==1.0", "--json", *ember).refused_for == {"undefined-symbol"}
    assert wg.resolve("ember==2.0", "spark==1.0", "--on-mismatch", "warn", *ember).codes >= {"undefined-symbol"}


@pytest.mark.parametrize("layout", ["bfd", "gold", "patchelf"])
def test_of_a_large_library_only_the_start_is_read_if_that_tells(wg, index, shop, ember, layout):
    flags = [] if layout == "patchelf" or not shutil.which(f"ld.{layout}") else [f"-fuse-ld={layout}"]
    library = shop.extension("first", *flags, padding=4 << 20)
    shop.add("spark", "1.0", with_strings_at_end(library) if layout == "patchelf" else library, ["ember"], USES_EMBER)
    index.requests.clear()
    assert wg.resolve("spark", *ember).versions["ember"] == "1.0"
    asked = [headers["Range"] for path, headers in index.fetched(".whl") if "spark" in path]
    ranges = [text.removeprefix("bytes=").split("-") for text in asked]
    fetched = sum(int(last) - int(first or 0) for first, last in ranges)
    assert (fetched < 1 << 20) == (layout != "patchelf")
    index.requests.clear()
    assert wg.resolve("spark", *ember).versions["ember"] == "1.0" and not index.requests


def test_a_framework_with_no_row_is_judged_from_its_small_libraries(wg, shop, ember):
    shop.add_ember("3.0", "later")
    shop.add("spark", "1.0", shop.extension("both"), ["ember"], USES_EMBER)
    shop.add("flame", "1.0", shop.extension("later"), ["ember"], USES_EMBER)
    assert wg.resolve("flame", "--refresh", *ember).versions["ember"] == "3.0"
    assert wg.resolve("spark", *ember).versions["ember"] == "2.1"
    assert "inferred to lack" in wg.resolve("spark", "ember==3.0", *ember).json["reason"]


def test_a_failure_that_the_package_catches_is_avoided_but_never_refused(wg, shop, ember):
    init = "try:\n    from . import _core\nexcept ImportError:\n    pass\n"
    shop.add("spark", "1.0", shop.extension("first"), ["ember"], init)
    assert wg.resolve("spark", *ember).versions["ember"] == "1.0"
    pinned = wg.resolve("spark", "ember==2.0", *ember)
    assert pinned.status == 0 and "undefined-symbol" in pinned.codes


@pytest.mark.parametrize(("requires", "version"), [([], "2.1"), (["ember"], "1.0")])
def test_a_plug_in_for_a_framework_that_the_package_does_not_need_costs_no_release(wg, shop, ember, requires, version):
    source = "namespace ember { void first(); } void* use = (void*) ember::first;"
    plug_in = compile_library(wg.home / "build/ops.so", source, needs=[wg.home / "build/libember.so"])
    shop.add("mesh", "1.0", shop.module(), requires, **{"mesh/ops.so": plug_in.read_bytes()})
    assert wg.resolve("mesh", "ember", *ember).versions["ember"] == version


def test_a_dependency_that_may_never_be_imported_does_not_cost_its_dependent_a_release(wg, index, shop, ember):
    shop.add("spark", "1.0", shop.extension("first"), ["ember"], USES_EMBER)
    index.add("glue", "1.0", ["spark"])
    for version in ("1.0", "2.1"):
        index.add("server", version, ["glue", f"ember=={version}"])
    run = wg.resolve("server", *ember)
    assert run.versions["server"] == "2.1" and "undefined-symbol" in run.codes
    assert wg.resolve("server", "spark", *ember).versions["server"] == "1.0"


def test_a_wheel_with_a_library_for_each_release_of_its_framework(wg, index, shop, ember):
    files = {f"addon/libaddon_ember{tag}.so": shop.extension(name) for tag, name in [(10, "first"), (20, "gone")]}
    index.add("addon", "1.0", ["ember"], tag=LINUX, files=files)
    assert "undefined-symbol" not in wg.resolve("addon", "ember==1.0", *ember).codes
    assert wg.resolve("addon", "ember==2.1", *ember).status == 0


def test_a_framework_that_a_wheel_links_and_does_not_ask_for_is_added(wg, shop, ember):
    site = wg.activate()
    shop.add("spark", "1.0", shop.extension("first"), [], USES_EMBER)
    assert wg("check", "spark", *ember).status == 0
    run = wg("pip", "install", "spark", *ember)
    assert installed(site) == {"ember": "1.0", "spark": "1.0"} and shop.imports("spark"), run


@pytest.mark.parametrize(
    "marks, requires, version",
    [
        (NUMPY_1, "numpy>=1.17", "1.26.4"),
        (NUMPY_2, "numpy", "2.1.0"),
        ("_ARRAY_API|numpy.core.multiarray", "numpy", "2.1.0"),
    ],
    ids=["numpy-1", "numpy-2", "old-pybind11"],
)
def test_only_a_wheel_for_numpy_1_holds_numpy_back(wg, shop, numpy, marks, requires, version):
    shop.add("fit", "1.0", shop.array_user(marks) + os.urandom(1 << 20), [requires])
    run = wg.resolve("numpy", "fit", *CPU)
    assert run.versions == {"fit": "1.0", "numpy": version} and bool(run.codes) == (version < "2")


def test_a_wheel_that_imports_numpy_and_does_not_ask_for_it_gets_the_right_one(wg, shop, numpy):
    shop.add("search", "1.0", shop.array_user(NUMPY_1) + os.urandom(1 << 20), init="import numpy as np\n")
    shop.add("plain", "1.0", shop.array_user(NUMPY_1), init="")
    assert wg.resolve("search", *CPU).versions == {"search": "1.0", "numpy": "1.26.4"}
    assert wg.resolve("plain", "numpy", *CPU).versions["numpy"] == "2.1.0"


def test_a_bound_between_ordinary_packages_reaches_the_installer(wg, index, numpy, installer):
    index.add("stats", "1.0", ["numpy"])
    row = wg.write("rows.toml", '[[bounds]]\npackage = "stats"\nlimit = "numpy<2.1"')
    assert wg(*installer.command, "stats", "--facts", row, *CPU).status == 0
    assert installed(installer.site)["numpy"] == "2.0.0"


def test_holding_numpy_holds_what_needs_numpy_2_and_does_not_say_so(wg, index, shop, numpy, installer):
    shop.add("fit", "1.0", shop.array_user(NUMPY_1), ["numpy"])
    for version in ("25.0.0", "26.0.0"):
        index.add("pyarrow", version, tag=LINUX)
    run = wg(*installer.command, "pyarrow", "fit", *CPU)
    assert installed(installer.site) == {"fit": "1.0", "numpy": "1.26.4", "pyarrow": "25.0.0"}, run
    assert "pyarrow 26.0.0 is held back" in run.err


def test_numpy_is_held_in_an_install_but_not_at_anothers_cost(wg, index, shop, numpy, installer):
    shop.add("fit", "1.0", shop.array_user(NUMPY_1), ["numpy"])
    index.add("modern", "1.0", ["numpy>=2"])
    run = wg(*installer.command, "fit", *CPU)
    assert installed(installer.site)["numpy"] == "1.26.4" and run.err.count("built for NumPy 1") == 1, run
    assert wg(*installer.command, "modern", *CPU).status == 1
    assert wg.call(*installer.command, "modern").status == 0
    (finding,) = [one for one in wg("doctor", "--json", *CPU).json["findings"] if one["severity"] == "error"]
    assert finding["code"] == "old-interface" and finding["fix"].endswith("'numpy<2'")
    refusal = wg(*installer.command, "fit", *CPU)
    assert refusal.status == 1 and "the installed modern 1.0" in refusal.text, refusal


def test_numpy_is_not_held_at_the_cost_of_a_gpu_package(wg, index, shop, numpy):
    shop.add("fit", "1.0", shop.array_user(NUMPY_1), ["numpy"])
    index.add("cupy-cuda12x", "14.0.0", ["numpy>=2"], tag=LINUX)
    site = wg.activate()
    assert wg.call("uv", "pip", "install", "cupy-cuda12x").status == 0
    run = wg("uv", "pip", "install", "fit", "--gpu", "a100")
    assert run.status == 1 and "the installed cupy-cuda12x" in run.text and "fit" not in installed(site), run
    assert "Name cupy-cuda12x too" in run.text and "Change the constraint" not in run.text


def test_a_library_comes_from_the_wheel_another_package_or_the_system(wg, index, shop):
    paint = compile_library(wg.home / "elsewhere/libpaint.so.9")
    index.add("paint", "1.0", tag=LINUX, files={"paint/libpaint.so.9": paint.read_bytes()})
    shop.add("needy", "1.0", shop.module(needs=[paint]))
    shop.add("linked", "1.0", shop.module(needs=[paint], runpath="$ORIGIN/../paint"), ["paint"])
    shop.add("astray", "1.0", shop.module(needs=[paint]), ["paint"])
    wg.activate()
    assert wg.resolve("needy").refused_for == {"missing-library"}
    assert wg.resolve("needy", env={"LD_LIBRARY_PATH": str(paint.parent)}).codes == set()
    assert wg.resolve("needy", *CPU).status == 0
    assert wg.resolve("linked").codes == set() and wg.resolve("astray").codes == {"library-out-of-reach"}
    assert wg.call("pip", "install", "needy", "linked", "astray").status == 0
    assert [shop.imports(name) for name in ("needy", "linked", "astray")] == [False, True, False]


def test_one_of_several_alternatives_is_enough(wg, shop):
    codecs = [compile_library(wg.home / f"codec{number}/libcodec.so.{number}") for number in (6, 7)]
    files = {
        f"video/_core{number}.so": shop.module(needs=[codec]) for number, codec in zip((6, 7), codecs, strict=True)
    }
    shop.index.add("video", "1.0", tag=LINUX, files=files)
    assert wg.resolve("video").refused_for == {"missing-library"}
    assert wg.resolve("video", env={"LD_LIBRARY_PATH": str(codecs[0].parent)}).codes == set()


def test_nvidias_package_is_added_where_the_search_path_leads_to_it(wg, index, shop):
    rand = compile_library(wg.home / "elsewhere/libcurand.so.10")
    runtime = compile_library(wg.home / "elsewhere/libcudart.so.12")
    index.add("nvidia-cuda-runtime-cu12", "12.6", tag=LINUX)
    index.add("nvidia-curand-cu12", "10.3", tag=LINUX)
    for name, runpath in [("dice", "$ORIGIN/../nvidia/curand/lib"), ("coin", None)]:
        shop.add(name, "1.0", shop.module(needs=[rand, runtime], runpath=runpath), ["nvidia-cuda-runtime-cu12"])
    a100 = ["--gpu", "a100", "--driver", "580.65.06"]
    added, warned = wg.resolve("dice", *a100), wg.resolve("coin", *a100)
    assert "nvidia-curand-cu12" in added.versions and "library-added" in added.codes
    assert "nvidia-curand-cu12" not in warned.versions and "nvidia-curand-cu12" in warned.out


def needing_version(wg, shop, soname, version):
    script = wg.write("build/versions", f"{version} {{ global: *; }};")
    options = ["-nostdlib", f"-Wl,--version-script={script}"]
    library = compile_library(wg.home / "future" / soname, 'extern "C" void later() {}', *options)
    return shop.module(
        'extern "C" void later(); void* use = (void*) later;', "-nostdlib", "-fno-threadsafe-statics", needs=[library]
    )


def test_what_the_system_cannot_give_costs_a_release(wg, shop):
    shop.add("tool", "1.0", shop.module())
    shop.add("tool", "2.0", needing_version(wg, shop, "libc.so.6", "GLIBC_2.39"))
    shop.add("tool", "3.0", shop.module("", "-Wl,-z,execstack"))
    shop.add("tool", "4.0", needing_version(wg, shop, "libstdc++.so.6", "GLIBCXX_3.4.99"))
    for glibc, version in [("2.40", "3.0"), ("2.41", "2.0")]:
        assert wg.resolve("tool", "--glibc", glibc).versions == {"tool": version}
    assert wg.resolve("tool<3", "--glibc", "2.38").versions == {"tool": "1.0"}
    for release, code in [("2.0", "glibc-too-old"), ("4.0", "libstdcxx-too-old")]:
        assert wg("check", f"tool=={release}", "--glibc", "2.38", "--json").refused_for == {code}
    assert wg("check", "tool==3.0", "--glibc", "2.41", "--json").refused_for == {"executable-stack"}


@pytest.mark.parametrize("flags, status", [("sse2 sse4_2", 1), ("sse2 avx", 0)])
def test_a_row_says_which_processor_a_package_needs(wg, index, flags, status):
    index.add("tensorflow-cpu", "2.12.0", tag=LINUX)
    wg.write("root/proc/cpuinfo", f"processor\t: 0\nflags\t\t: fpu {flags}\n")
    target = ["--python", "3.11", "--platform", "linux_x86_64"]
    profile = wg.write("host.json", wg("host", "--json", "--root", "root", *target).out)
    assert wg.resolve("tensorflow-cpu", "--host", profile).status == status


def test_a_dll_that_needs_another_cuda_than_torch_brings(wg, index):
    windows = "py3-none-win_amd64"
    for build in ("cu128", "cu130"):
        index.add("torch", f"2.9.1+{build}", channel=build, tag=windows)
    index.add(
        "speech", "1.0", tag=windows, files={"speech/core.dll": windows_library(["KERNEL32.dll"], b"cublas64_12.dll\0")}
    )
    index.add(
        "sound", "1.0", tag=windows, files={"sound/core.pyd": windows_library(["KERNEL32.dll", "cudart64_12.dll"])}
    )
    target = ["--platform", "win_amd64", "--gpu", "3090", "--driver", "581.29"]
    for name in ("speech", "sound"):
        assert "missing-library" not in wg.resolve(name, "torch==2.9.1+cu128", *target).codes
        assert "64_12.dll of CUDA 12" in wg.resolve(name, "torch==2.9.1+cu130", *target).out


@pytest.mark.parametrize(
    "ours, theirs, status, codes",
    [
        ({"engine/core.so": "a"}, {"engine/core.so": "b"}, 1, None),
        ({"engine/core.so": "a"}, {"engine/core.so": "a"}, 0, set()),
        ({"engine/core.so": "a"}, {"engine/more.so": "b", "tests/a.py": "b"}, 0, set()),
        ({"engine/core.so": "a", "engine/api.py": "a"}, {"engine/api.py": "b"}, 0, {"files-overwritten"}),
        ({"engine/core.so": "a", "build_backend.py": "a"}, {"engine/x.py": "", "build_backend.py": "b"}, 0, set()),
    ],
)
def test_packages_clash_only_where_they_write_one_path_differently(wg, index, ours, theirs, status, codes):
    index.add("motor", "1.0", tag=LINUX, files={**ours, "tests/a.py": "a"})
    index.add("turbine", "1.0", tag=LINUX, files=theirs)
    run = wg.resolve("motor", "turbine", *CPU)
    assert run.status == status and (run.refused_for == {"files-overwritten"} if status else run.codes == codes), run


@pytest.mark.parametrize("folder, status", [("cu13", 0), ("comm", 1)])
def test_two_majors_of_a_library_go_together_if_they_share_no_file(wg, index, folder, status):
    for major, place in [("12", "comm"), ("13", folder)]:
        index.add(f"nvidia-comm-cu{major}", "1.0", tag=LINUX, files={f"nvidia/{place}/libcomm.so.2": major})
    assert wg.resolve("nvidia-comm-cu12", "nvidia-comm-cu13", "--gpu", "a100", "--driver", "580.65.06").status == status


def test_a_damaged_library_or_an_unread_wheel_is_unknown(wg, index, shop):
    library = bytearray(shop.module())
    struct.pack_into("<Q", library, 0x28, 1 << 60)
    shop.add("broken", "1.0", bytes(library))
    shop.add("whole", "1.0", shop.module())
    index.add("torn", "1.0", tag="py3-none-win_amd64", files={"torn/core.pyd": windows_library(["a.dll"])[:0x190]})
    for request in (["broken"], ["whole", "--read-budget", "0"], ["torn", "--platform", "win_amd64"]):
        run = wg.resolve(*request, "--gpu", "a100", "--driver", "580.65.06")
        assert (run.status, run.package(request[0])["fit"], run.codes) == (0, "unknown", {"unread"}), run
    assert wg.resolve("whole", *CPU).package("whole")["basis"] == "contents"


def test_a_lock_is_judged_like_its_requirements(wg, shop, numpy):
    shop.add("fit", "1.0", shop.array_user(NUMPY_1), ["numpy"])
    assert wg("lock", "fit", "numpy==2.0.0", "-o", "pylock.toml", "--on-mismatch", "warn", *CPU).status == 0
    assert wg("check", "pylock.toml", "--json", *CPU).refused_for == {"old-interface"}


def test_a_server_without_ranges_gives_the_same_answer(wg, index, shop, numpy):
    index.ranges = False
    shop.add("fit", "1.0", shop.array_user(NUMPY_1) + os.urandom(3 << 20), ["numpy"])
    assert wg.resolve("fit", *CPU).versions["numpy"] == "1.26.4"
