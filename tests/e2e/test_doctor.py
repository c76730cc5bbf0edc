"""Environments of real ELF files, each broken in one way that people have reported."""

import re
import socket
import sys

import pytest
from binaries import compile_library, fatbin, hip_bundle, with_section
from harness import PYTHON
from small_index import LINUX, metadata_text, torch_version_file
from trees import Tree

H100 = ["--gpu", "h100", "--driver", "570.124.06"]
ERROR = "#include <string>\nnamespace c10 { struct Error { Error(std::string); }; }\n"
DEFINES_ERROR = ERROR + "c10::Error::Error(std::string) {}"
USES_ERROR = ERROR + 'void fail() { throw c10::Error("x"); }'


class Environment:
    def __init__(self, wg):
        self.wg = wg
        self.site = wg.activate()
        self.lib = self.site / "torch/lib"

    def package(self, name, version, files=(), site=None, requires=()):
        info = (site or self.site) / f"{name.replace('-', '_')}-{version}.dist-info"
        self.wg.write(info / "METADATA", metadata_text(name, version, requires))
        self.wg.write(info / "RECORD", "".join(f"{path},sha256={name}{version},1\n" for path in files))

    def torch(self, version="2.6.0+cu126", abi=1, needs=(), site=None, **options):
        site = site or self.site
        self.wg.write(site / "torch/__init__.py", "raise SystemExit('doctor must not import torch')")
        self.wg.write(site / "torch/version.py", torch_version_file(version, version.split("+")[1]))
        c10 = compile_library(site / "torch/lib/libc10.so", DEFINES_ERROR, f"-D_GLIBCXX_USE_CXX11_ABI={abi}")
        compile_library(
            site / "torch/lib/libtorch_global_deps.so", needs=[c10, *needs], **(options or {"runpath": "$ORIGIN"})
        )
        self.package("torch", version, ["torch/__init__.py"], site)

    def extension(self, name, version, source, *flags):
        compile_library(self.site / f"{name}_cuda.abi3.so", source, *flags, needs=[self.lib / "libc10.so"])
        self.package(name, version, [f"{name}_cuda.abi3.so"])

    def kernels(self, path, sass=(90,), needs=(), **options):
        """A library with CUDA code. Those that it needs lie out of the loader's sight."""
        needs = [compile_library(self.wg.home / "elsewhere" / name) for name in needs]
        with_section(self.site / path, ".nv_fatbin", fatbin(sass), needs=needs, **options)
        return path

    def facts(self, rows):
        return ["--facts", self.wg.write("rows.toml", rows)]

    def findings(self, *flags, **variables):
        run = self.wg("doctor", "--json", *(flags or H100), env=variables)
        found = {entry["code"]: entry for entry in run.json["findings"] if entry["severity"] != "note"}
        assert run.status == int(any(entry["severity"] == "error" for entry in found.values()))
        assert all(entry["fix"] for entry in found.values())
        return {code: f"{entry['message']} | {entry['fix']}" for code, entry in found.items()}


@pytest.fixture
def env(wg):
    return Environment(wg)


def test_inspect_finds_the_frameworks_libraries_for_an_installed_extension_and_beside_a_library(env, wg):
    env.torch()
    env.package("torch", "2.6.0+cu126", ["torch/__init__.py", "torch/lib/libc10.so"])
    env.extension("spark", "1.0", USES_ERROR)
    for subject in ["spark", env.lib / "libtorch_global_deps.so"]:
        needs = {entry["name"]: entry["path"] for entry in wg("inspect", subject, "--json", *H100).json["needs"]}
        assert needs["libc10.so"] == str(env.lib / "libc10.so")


def test_a_healthy_environment(env):
    assert env.findings() == {}
    env.torch()
    env.extension("fast", "1.0", USES_ERROR)
    assert env.findings() == env.findings("--gpu", "none") == {}


@pytest.mark.parametrize(
    "version, flags, code, fix",
    [
        ("2.6.0+rocm6.1", H100, "wrong-vendor", "torch==2.6.0"),
        ("2.6.0+cpu", H100, "cpu-only", "torch==2.6.0"),
        ("2.6.0+cu126", ["--gpu", "a100", "--driver", "470.57"], "driver-too-old", "torch==2.6.0+cu118"),
        ("2.6.0+cu126", ["--gpu", "5090", "--driver", "570.1"], "no-kernels", "torch==2.7.0+cu128"),
        ("2.10.0+cu130", ["--gpu", "sm_130", "--driver", "600.1"], "jit", "--upgrade torch"),
    ],
)
def test_a_build_that_does_not_suit_the_machine(env, version, flags, code, fix):
    env.torch(version)
    assert fix in env.findings(*flags)[code]


@pytest.mark.parametrize("torch_abi, said", [(0, "new (cxx11)"), (1, "old (pre-cxx11)")])
def test_an_extension_of_the_other_abi_whatever_its_label(env, torch_abi, said):
    env.torch(abi=torch_abi)
    label = f"2.8.2+cu12torch2.6cxx11abi{bool(torch_abi)}"
    env.extension("flash-attn", label, USES_ERROR, f"-D_GLIBCXX_USE_CXX11_ABI={1 - torch_abi}")
    finding = env.findings()["mixed-abi"]
    assert said in finding and "c10::Error::Error" in finding


def test_only_a_gpu_package_that_asks_for_numpy_2_is_told_of_numpy_1(env):
    env.package("numpy", "1.24.0")
    env.package("plain", "1.0", requires=["numpy>=2"])
    env.package("onnxruntime-gpu", "1.22.0", requires=["numpy>=1.26"])
    assert "old-interface" not in env.findings()
    env.package("cupy-cuda12x", "14.0.1", requires=["numpy>=2.0"])
    message, fix = env.findings()["old-interface"].split(" | ")
    assert "cupy-cuda12x" in message and "numpy>=2.0" in fix


def test_packages_of_other_versions_and_stacks(env):
    env.torch("2.2.2+cu121")
    env.package("numpy", "2.0.0")
    env.package("torchvision", "0.17.2+cpu")
    env.extension("old", "1.0", "namespace at { void gone(int); } void f() { at::gone(1); }")
    found = env.findings()
    assert (
        "numpy<2" in found["out-of-bounds"]
        and "torchvision" in found["mixed-stacks"]
        and "at::gone" in found["undefined-symbol"]
    )


@pytest.mark.parametrize(
    "first, second, path",
    [
        ("onnxruntime", "onnxruntime-gpu", "onnxruntime/__init__.py"),
        ("nvidia-nccl-cu11", "nvidia-nccl-cu12", "nvidia/nccl/lib/libnccl.so.2"),
    ],
)
def test_packages_that_overwrite_each_other(env, first, second, path):
    env.torch()
    for name in (first, second):
        env.package(name, "1.23.2", [path, "nvidia/__init__.py"])
    env.package("nvidia-cublas-cu12", "12.6", ["nvidia/__init__.py"])
    run = env.wg("doctor", "--json", *H100)
    (finding,) = [entry for entry in run.json["findings"] if entry["code"] == "files-overwritten"]
    assert path in finding["message"] and finding["fix"].endswith(f"{second}==1.23.2")


def test_a_modules_torch(env, wg):
    env.torch("2.5.1+cu121", site=wg.home / "apps/PyTorch/2.5.1")
    module = {"PYTHONPATH": str(wg.home / "apps/PyTorch/2.5.1"), "LOADEDMODULES": "GCC/12:PyTorch/2.5.1"}
    assert "torchrun" in env.findings(**module)["torch-from-module"]
    env.torch()
    assert "module unload PyTorch/2.5.1" in env.findings(**module)["import-shadowed"]


def test_condas_untagged_build_gets_no_pip_command(env, wg):
    wg.write(env.site / "torch/version.py", "__version__ = '2.5.1'\ncuda = None\n")
    env.package("torch", "2.5.1")
    wg.write(env.site / "torch-2.5.1.dist-info/INSTALLER", "conda")
    assert "belongs to conda" in env.findings()["cpu-only"]


def test_the_user_sites_torch(env, wg):
    config = wg.home / "venv/pyvenv.cfg"
    config.write_text(config.read_text().replace("packages = false", "packages = true"))
    env.torch("2.13.0+cpu", site=wg.home / f".local/lib/python{PYTHON}/site-packages")
    env.torch("2.13.0+rocm7.2", site=wg.home / "application")
    wg.write(f".local/lib/python{PYTHON}/site-packages/later.pth", str(wg.home / "application"))
    found = env.findings("--gpu", "gfx1151")
    assert "PYTHONNOUSERSITE=1" in found["import-shadowed"] and "cpu-only" in found


@pytest.mark.parametrize("variable", ["LD_LIBRARY_PATH", "LD_PRELOAD"])
def test_a_stub_libcuda(env, wg, variable):
    env.torch()
    stub = compile_library(wg.home / "cuda/libcuda.so.1", 'extern "C" int cuInit(int) { return 34; }')
    assert (
        f"unset {variable}"
        in env.findings(**{variable: str(stub if variable == "LD_PRELOAD" else stub.parent)})["stub-libcuda"]
    )


def test_a_libcuda_of_another_driver(env, wg):
    env.torch()
    real = compile_library(
        wg.home / "old/libcuda.so.535.54.03", 'extern "C" int cuInit(int) { return 0; }', soname="libcuda.so.1"
    )
    (real.parent / "libcuda.so.1").symlink_to(real)
    assert set(env.findings(LD_LIBRARY_PATH=str(real.parent))) == {"driver-library-mismatch"}


def test_a_list_of_devices_ends_at_its_first_entry_that_names_no_gpu(env, wg):
    env.torch()
    wg.write("node/sys/module/nvidia/version", "570.124.06")
    wg.write("node/proc/driver/nvidia/gpus/0000:01:00.0/information", "Model: NVIDIA H100 80GB HBM3")

    def hides(value):
        return "gpus-hidden" in env.findings("--root", "node", CUDA_VISIBLE_DEVICES=value)

    # As driver 580 takes them on one H100.
    hiding = ["1", "3,0", "-1,0", "all", "cuda:0"]
    assert [value for value in [*hiding, "0", "0,3", " 0", "GPU-2ca04723"] if hides(value)] == hiding
    wg.write("node/proc/driver/nvidia/capabilities/gpu0/mig/gi1/access", "")
    assert not hides("1")


def test_what_keeps_the_gpu_out_of_reach(env, wg, data):
    env.torch()
    assert "unset CUDA_VISIBLE_DEVICES" in env.findings(CUDA_VISIBLE_DEVICES="")["gpus-hidden"]
    for name, code in [
        ("container-without-gpu-access", "container-without-gpu"),
        ("driver-library-mismatch",) * 2,
        ("nvidia-card-nouveau", "no-driver"),
    ]:
        wg.call("python", "-B", data / "hosts/make_root.py", name, name)
        assert code in env.findings("--root", name)


@pytest.mark.parametrize("tag", ["runpath", "rpath"])
def test_a_modules_library_wins_exactly_when_the_real_loader_lets_it(env, wg, tag):
    own = compile_library(env.site / "nvidia/nvjitlink/lib/libnvJitLink.so.12", 'extern "C" void addData_12_1() {}')
    user = 'extern "C" void addData_12_1(); void f() { addData_12_1(); }'
    paths = {tag: "$ORIGIN/../../nvjitlink/lib"}
    sparse = compile_library(env.site / "nvidia/cusparse/lib/libcusparse.so.12", user, needs=[own], **paths)
    env.torch(needs=[sparse], runpath="$ORIGIN:$ORIGIN/../../nvidia/cusparse/lib")
    system = compile_library(wg.home / "apps/cuda/12.0/lib64/libnvJitLink.so.12")
    variables = {"LD_LIBRARY_PATH": f"{system.parent}:", "LOADEDMODULES": "cuda/12.0"}
    load = f"import ctypes; ctypes.CDLL('{env.lib}/libtorch_global_deps.so')"
    really = wg.call("python", "-c", load, env=variables).status != 0
    found = env.findings(**variables)
    assert really == (tag == "runpath") == ("library-shadowed" in found)
    assert not really or (
        "addData_12_1" in found["library-shadowed"] and "module unload cuda/12.0" in found["library-shadowed"]
    )


def test_a_library_that_torch_preloads_by_path_is_safe(env, wg):
    own = compile_library(env.site / "nvidia/cu13/lib/libnvJitLink.so.13")
    env.torch()
    compile_library(env.lib / "libtorch_cuda.so", needs=[own], runpath=str(own.parent))
    other = compile_library(wg.home / "cuda/libnvJitLink.so.13").parent
    assert "library-shadowed" in env.findings(LD_LIBRARY_PATH=str(other))
    wg.write(env.site / "torch/__init__.py", 'patterns, maps = ["libnvJitLink.so.*[0-9]"], "/proc/self/maps"')
    assert env.findings(LD_LIBRARY_PATH=str(other)) == {}


def test_a_sites_cudnn_even_where_only_its_parts_are_replaced(env, wg):
    compile_library(env.lib / "libcudnn_ops_infer.so.8")
    env.torch(needs=[compile_library(env.lib / "libcudnn.so.8", runpath="$ORIGIN")], rpath="$ORIGIN")
    site = compile_library(wg.home / "cudnn-8.0.3/libcudnn_ops_infer.so.8")
    finding = env.findings(LD_LIBRARY_PATH=f"{site.parent}:/other")["library-shadowed"]
    assert str(site) in finding and finding.endswith("export LD_LIBRARY_PATH=/other")


def test_a_missing_library_and_old_system_libraries(env, wg):
    gone = compile_library(wg.home / "gone/libgomp-a34b3233.so.1")
    env.torch(needs=[gone])
    assert "libgomp-a34b3233.so.1" in env.findings()["missing-library"]
    env.extension("new", "1", USES_ERROR + "\n#include <sys/random.h>\nlong g() { return getrandom(0, 0, 0); }")
    assert "GLIBC_2.25" in env.findings(*H100, "--glibc", "2.17")["glibc-too-old"]
    compile_library(env.lib / "libstdc++.so.6", "", "-nostdlib")
    assert "libstdc++.so.6 does not have" in env.findings()["libstdcxx-too-old"]


def test_two_openmp_runtimes(env, wg):
    env.torch(needs=[compile_library(env.lib / "libgomp-a34b3233.so.1")])
    assert env.findings() == {}
    assert "GOMP_CPU_AFFINITY" in env.findings(GOMP_CPU_AFFINITY="0-3")["two-openmp"]
    program = compile_library(wg.home / "program", "", "-fopenmp", needs=[env.lib / "libtorch_global_deps.so"])
    assert "libgomp.so.1" in env.findings(*H100, program)["two-openmp"]


def test_an_nvcc_of_another_cuda(env, wg):
    env.torch()
    wg.write("cuda/bin/nvcc", "#!/bin/sh\necho 'Cuda compilation tools, release 11.8, V11.8.89'\n")
    assert "CUDA 11.8" in env.findings(CUDA_HOME=str(wg.home / "cuda"))["nvcc-mismatch"]
    assert "CUDA 11.8" in env.findings(CUDACXX=str(wg.home / "cuda/bin/nvcc"))["nvcc-mismatch"]


def test_a_broken_package_is_a_finding(env):
    env.torch()
    (env.lib / "libc10.so").write_bytes((env.lib / "libc10.so").read_bytes()[:2000])
    assert "libc10.so: it is not a valid ELF file" in env.findings()["broken-package"]


@pytest.mark.parametrize(
    "body, said",
    [
        ("import time; time.sleep(60)", "within 1 s"),
        (
            r"raise OSError('no kernel image\nSearch for `cudaErrorNoKernelImageForDevice`')",
            "OSError: no kernel image |",
        ),
    ],
)
def test_the_run_has_a_time_limit_and_shows_the_error(env, wg, body, said):
    env.torch()
    wg.write(env.site / "torch/__init__.py", body)
    assert said in env.findings(*H100, "--run", "--run-timeout", "1")["run-failed"]


def test_a_second_framework_is_examined_and_run_by_its_row(env, wg):
    row = '[[packages]]\nnames = "ember"\nrole = "anchor"\nlibraries = "libember*"\nsymbols = "ember"\n'
    core = env.kernels("ember/lib/libember.so")
    env.package("ember", "2.1.0", [core])
    wg.write(env.site / "ember/__init__.py", "")
    assert set(env.findings(*H100, "--run", *env.facts(row))) == {"not-run"}
    assert "attribute 'ones'" in env.findings(*H100, "--run", *env.facts(row + 'api = "torch"'))["run-failed"]
    env.torch()
    compile_library(env.site / "spark.so", "namespace ember { void gone(); } void f() { ember::gone(); }")
    env.package("spark", "1.0", ["spark.so"])
    assert "ember::gone" in env.findings(*H100, *env.facts(row))["undefined-symbol"]


def test_plug_ins_are_optional_and_a_wrong_companion_is_one_finding(env, wg):
    env.torch()
    ffmpeg = compile_library(wg.home / "elsewhere/libavcodec.so.60")
    core = compile_library(env.site / "torchaudio/lib/libtorchaudio.so", USES_ERROR, needs=[env.lib / "libc10.so"])
    plug_in = compile_library(core.with_name("libtorchaudio_ffmpeg6.so"), USES_ERROR, needs=[core, ffmpeg])
    env.package("torchaudio", "2.6.0+cu126", [path.relative_to(env.site) for path in (core, plug_in)])
    assert env.findings() == {}
    env.extension("torchvision", "0.17.2+cu118", "namespace at { void gone(int); } void f() { at::gone(1); }")
    (finding,) = env.findings().values()
    assert finding.endswith("pip install torch==2.6.0+cu126 torchvision")


def test_the_report_names_nobody(env, wg):
    env.torch()
    folder = compile_library(wg.home / f"alice/{socket.gethostname()}/stubs/libcuda.so.1").parent
    variables = {
        "USER": "alice",
        "LD_LIBRARY_PATH": str(folder),
        "LOADEDMODULES": "cuda/12.6-https://me:s3cret@example.invalid/",
    }
    report = wg("doctor", "--report", *H100, env=variables).out
    assert "~/USER/HOST/stubs/libcuda.so.1" in report and report.startswith("### ")
    assert not re.search(f"alice|s3cret|{wg.home}", report)


@pytest.mark.parametrize("name, requires", [("xformers", ["torch"]), ("unheard-of", ["torch>=2"])])
def test_cuda_code_under_a_rocm_torch(env, name, requires):
    env.torch("2.6.0+rocm6.1")
    env.package(name, "0.0.29.post9", [env.kernels("ops/_C.so")], requires=requires)
    found = env.findings("--gpu", "mi250")
    assert found["wrong-vendor"].startswith(name) and found["mixed-stacks"].startswith(name)


@pytest.mark.parametrize("torch, codes", [("2.8.0+cu129", {"mixed-stacks"}), ("2.8.0+cu128", set())])
def test_alternatives_are_told_by_their_file_names_and_only_one_must_load(env, torch, codes):
    env.torch(torch)
    old = compile_library(env.wg.home / "elsewhere/libcudart.so.11.0")
    files = {f"bytes/libbytes_{stack}.so": [old] * (stack == "cuda118") for stack in ("cpu", "cuda118", "cuda128")}
    for path, needs in files.items():
        compile_library(env.site / path, needs=needs)
    env.package("bytes", "0.46.0", files, requires=["torch>=2.2"])
    assert set(env.findings()) == codes


OPTIONAL = '[[packages]]\nnames = "sample"\nrole = "neutral"\n'


@pytest.mark.parametrize(
    "section, code, rows, fit, finding",
    [
        (".nv_fatbin", fatbin([90]), "", "native", None),
        (".nv_fatbin", fatbin([70]), "", "incompatible", ("no-kernels", "error")),
        (".nv_fatbin", fatbin([70], [70], (8, 0)), "", "jit", ("jit", "warning")),
        (".hip_fatbin", hip_bundle("gfx90a"), "", "incompatible", ("wrong-vendor", "error")),
        (".nv_fatbin", fatbin([70]), OPTIONAL, "cpu", ("gpu-unused", "warning")),
    ],
    ids=["native", "another GPU", "PTX", "another vendor", "optional"],
)
def test_all_commands_agree_on_a_wheel(env, wg, index, section, code, rows, fit, finding):
    library = with_section(wg.home / "made/_core.so", section, code)
    wheel = index.add("sample", "1.0", tag=LINUX, files={"sample/_core.so": library.read_bytes()})
    flags = [*H100, *env.facts(rows)]
    for command in ("resolve", "check"):
        run = wg(command, "--json", "--verify", "sample", *flags)
        if fit == "incompatible":
            assert finding[0] in run.refused_for
        else:
            assert run.package("sample")["fit"] == fit
    inspected = wg("inspect", "--json", "--deep", wg.write(wheel.name, wheel.content), *flags)
    assert inspected.json["fit"] == fit
    assert wg.call("uv", "pip", "install", "sample").status == 0
    run = wg("doctor", "--json", *flags)
    found = [(entry["code"], entry["severity"]) for entry in run.json["findings"] if entry["severity"] != "note"]
    assert (run.status, found) == (int(fit == "incompatible"), [finding] * bool(finding))
    assert run.json["packages"][0].startswith("sample 1.0")


def test_a_row_speaks_only_for_the_file_from_the_index(env, wg):
    rows = """
        [[packages]]
        names = "sample"
        role = "extension"
        [[builds]]
        package = "sample"
        versions = "1.0"
        build = "cu12"
        default = true
        kernels = ["sm_70"]
    """
    env.package("sample", "1.0", [env.kernels("sample/_core.so")])
    assert set(env.findings(*H100, *env.facts(rows))) == {"no-kernels"}
    wg.write(env.site / "sample-1.0.dist-info/direct_url.json", {"url": "file:///built.whl", "archive_info": {}})
    assert env.findings(*H100, *env.facts(rows)) == {}


def test_gpu_code_that_cannot_be_read_is_no_clean_bill(env):
    with_section(env.site / "sample/_core.so", ".nv_fatbin", fatbin([90])[:-30])
    env.package("sample", "1.0", ["sample/_core.so"])
    assert "_core.so" in env.findings()["broken-package"]


def test_a_library_that_dropped_the_gpu_matters_only_if_something_needs_it(env):
    rows = '[[builds]]\npackage = "nvidia-sample-cu12"\nversions = "9.20"\nbuild = "cu12"\nkernels = ["sm_100"]\n'
    flags = [*H100, *env.facts(rows)]
    env.package("nvidia-sample-cu12", "9.20")
    assert env.findings(*flags) == {}
    env.package("user", "1.0", [env.kernels("user/_core.so")], requires=["nvidia-sample-cu12>=9"])
    assert env.findings(*flags)["no-kernels"].endswith("wheelguard pip install user==1.0 nvidia-sample-cu12")


def test_a_compiler_that_does_not_know_the_gpu(env):
    rows = '[[packages]]\nnames = "sample-cu11"\nrole = "extension"\ncompiler = "nvidia-cuda-nvrtc"\n'
    env.package("sample-cu11", "1.0", [env.kernels("sample/_core.so")])
    env.package("nvidia-cuda-nvrtc-cu11", "11.7.99")
    found = env.findings(*H100, *env.facts(rows))
    assert found["compiler-lacks-gpu"].endswith("--upgrade nvidia-cuda-nvrtc-cu11")


def test_cudas_libraries_come_from_where_the_loader_looks_or_from_a_wheel(env, wg):
    env.package("sample", "1.0", [env.kernels("sample/_core.so", needs=["libcublas.so.12", "libcuda.so.1"])])
    assert env.findings()["library-not-supplied"].endswith("pip install nvidia-cublas-cu12")
    assert env.findings(LD_LIBRARY_PATH=str(wg.home / "elsewhere")) == env.findings("--gpu", "none") == {}
    supplied = compile_library(env.site / "nvidia/cublas/lib/libcublas.so.12")
    env.package("nvidia-cublas-cu12", "12.6", [supplied.relative_to(env.site)])
    assert env.findings() == {}
    assert f"export LD_LIBRARY_PATH={supplied.parent}" in wg("doctor", *H100).out


def test_a_module_that_cannot_load_is_optional_while_another_can(env):
    files = [env.kernels("sample/libprovider.so", needs=["libnvinfer.so.10", "libnvonnxparser.so.10"])]
    env.package("sample", "1.0", [*files, env.kernels("sample/_core.so")])
    assert env.findings() == {}
    env.kernels("sample/_core.so", needs=["libabsent.so.3"])
    assert "_core.so needs libabsent.so.3" in env.findings()["missing-library"]


def test_the_projects_environment_is_found_where_none_is_active(wg):
    outside = dict(wg.env)
    wg.activate(".venv")
    wg.write(f".venv/lib/python{PYTHON}/site-packages/torch/version.py", torch_version_file("2.6.0+cpu", "cpu"))
    wg.write(f".venv/lib/python{PYTHON}/site-packages/torch/__init__.py", "")
    wg.write("src/main.py", "")
    wg.write("system/python3", f'#!/bin/sh\nexec "{sys.executable}" "$@"\n')
    wg.env = {**outside, "PATH": f"{wg.home}/system:{outside['PATH']}"}
    run = wg.call("env", "-C", "src", "wheelguard", "doctor", *H100)
    assert run.status == 1 and f"this is about {wg.home}/.venv" in run.out, run
    assert f". {wg.home}/.venv/bin/activate && wheelguard pip install torch" in run.out
    assert ".venv" not in wg("doctor", "--python", "system/python3", *H100).out
    wg.activate("other")
    assert ".venv" not in wg("doctor", *H100).out


def test_a_fault_of_the_host_is_told_once_and_not_blamed_on_a_build(env, wg):
    env.torch()
    tree = Tree(wg)
    tree.nvidia_card(1, "2684", "NVIDIA GeForce RTX 4090")
    tree.nvidia_driver("535.54.03")
    tree.library("libcuda", "570.124.06", "/cuda/compat")
    tree.card(2, "nvidia", "20b0", "nouveau")
    found = env.findings("--root", "tree", LD_LIBRARY_PATH="/cuda/compat")
    assert set(found) == {"cuda-compat-unusable", "undriven-gpu"}
    assert found["cuda-compat-unusable"].startswith("the loader takes")
    assert "cuda-compat" in wg("hook", env={"WHEELGUARD_ROOT": "tree", "LD_LIBRARY_PATH": "/cuda/compat"}).text


def test_a_gpu_that_cannot_be_named(env, wg):
    Tree(wg).card(3, "intel", "fffe", "xe")
    assert "--gpu" in env.findings("--root", "tree")["unidentified-gpu"]
    assert "not a GPU that wheelguard knows" in wg("hook", env={"WHEELGUARD_ROOT": "tree"}).text


def test_an_override_that_rocm_cannot_follow(env, wg):
    tree = Tree(wg)
    tree.card(1, "amd", "740f", "amdgpu", "038000")
    tree.kfd_node(1, 1, 90010)
    override = {"HSA_OVERRIDE_GFX_VERSION": "11.0.0", "WHEELGUARD_ROOT": "tree"}
    assert "Unset HSA_OVERRIDE_GFX_VERSION" in env.findings("--root", "tree", **override)["gfx-override-unusable"]
    assert "another instruction set" in wg("hook", env=override).text
