"""Wheels on an index that no table knows: when they are read, what that costs, and what is made of them."""

import os
import pty
import re
import select
import shutil
import subprocess
import threading

import pytest
from binaries import compile_library, fatbin, with_section
from harness import PROGRAM
from small_index import LINUX, metadata_text

A100 = ["--gpu", "a100", "--driver", "580.65.06"]
V100 = ["--gpu", "v100", "--driver", "580.65.06"]


@pytest.fixture
def publish(wg, index):
    """Adds a wheel for CUDA 12 with kernels for `arches`."""
    runtime = compile_library(wg.home / "libcudart.so.12")
    index.add("nvidia-cuda-runtime-cu12", "12.6.77", tag=LINUX)

    def add(name, version, arches, requires=("nvidia-cuda-runtime-cu12",), padding=0):
        library = with_section(wg.home / "k.so", ".nv_fatbin", fatbin(arches), needs=[runtime]).read_bytes()
        files = {"kernels/k.so": library + os.urandom(padding)}
        return index.add(name, version, requires, tag=LINUX, files=files)

    return add


def verdict(run, name):
    return run.package(name)["version"], run.package(name)["fit"], run.package(name)["basis"]


def test_a_wheel_with_a_sign_is_read_once_and_an_older_release_is_found(wg, index, publish):
    for minor in range(12):
        publish("kernels", f"1.{minor}", [70, 80] if minor < 3 else [80])
    assert verdict(wg.resolve("kernels", *A100), "kernels") == ("1.11", "native", "contents")
    assert {path for path, _ in index.fetched(".whl")} == {index.find("kernels-1.11").path}
    older = wg.resolve("kernels", *V100)
    assert verdict(older, "kernels") == ("1.2", "native", "contents") and "held-back" in older.codes
    assert len({path for path, _ in index.fetched(".whl")}) < 9
    index.requests.clear()
    assert wg.resolve("kernels", *V100).json == older.json and not index.requests


def test_wheels_and_their_libraries_are_fetched_side_by_side_and_given_up_after_a_failure(wg, index, publish):
    library = with_section(wg.home / "k.so", ".nv_fatbin", fatbin([80])).read_bytes()
    for name in ("cuda-a", "cuda-b"):
        files = {}
        for number in range(3):
            files |= {f"{name}/gap{number}": os.urandom(200_000), f"{name}/k{number}.so": library}
        index.add(name, "1.0", tag=LINUX, files={**files, f"{name}/rest": os.urandom(3 << 20)})
    together = threading.Barrier(6, timeout=30)
    probed = set()

    def hold_libraries(request):
        wanted = request.headers["Range"] or ""
        if wanted == "bytes=0-0":
            probed.add(request.path)
        elif request.path in probed and re.fullmatch(r"bytes=\d{6}-\d+", wanted):
            together.wait()

    index.fault = hold_libraries
    run = wg.resolve("cuda-a", "cuda-b", *A100)
    assert verdict(run, "cuda-b") == ("1.0", "native", "contents") and len(probed) == 2 and not together.broken

    ended = threading.Event()
    index.fault = lambda request: (
        request.headers["Range"] == "bytes=0-0" and (request.send(404) if "cuda_a" in request.path else ended.wait())
    )
    failed = wg.resolve("cuda-a", "cuda-b", *A100, "--refresh", "--timeout=3600")
    ended.set()
    assert failed.status == 3 and "cuda_a" in failed.err


def test_facts_writes_what_a_resolve_reads_also_from_a_warm_cache(wg, publish):
    wheel = publish("kernels", "1.0", [80])
    for name in ("cold.txt", "warm.txt"):
        assert wg("facts", "kernels", "--readings", name, *A100).status == 0
    text = (wg.home / "cold.txt").read_text()
    assert re.search(rf"^{wheel.name} \w{{64}} contents2 prefix\t", text, re.M) and "127.0.0.1" not in text
    assert text == (wg.home / "warm.txt").read_text()
    assert wg("facts", "kernels", "--readings", wg.write("notes.txt", "mine\n"), *A100).status == 2


def test_a_terminal_is_told_what_a_slow_run_waits_for(wg, index):
    index.add("slow", "1.0")
    told = threading.Event()
    index.fault = lambda request: told.wait(60) is None
    ours, theirs = pty.openpty()
    with subprocess.Popen([PROGRAM, "resolve", "slow"], env=wg.env, stdout=subprocess.DEVNULL, stderr=theirs) as run:
        shown = os.read(ours, 1 << 16) if select.select([ours], [], [], 30)[0] else b""
        told.set()
    assert run.returncode == 0 and re.search(rb"reading \S+  0.0 MB", shown)
    assert os.read(ours, 1 << 16).endswith(b"\r\x1b[K")
    for end in (ours, theirs):
        os.close(end)


def test_a_wheel_without_a_sign_is_read_unless_a_row_vouches_for_it(wg, index, publish):
    publish("quiet", "1.0", [80], requires=[])
    row = ["--facts", wg.write("rows.toml", '[[sound]]\nnames = "quiet"')]
    assert verdict(wg.resolve("quiet", *V100, *row), "quiet") == ("1.0", "any", "row") and not index.fetched(".whl")
    assert "no-kernels" in wg.resolve("quiet", *V100, *row, "--verify").refused_for
    assert "no-kernels" in wg.resolve("quiet", *V100).refused_for
    assert verdict(wg.resolve("quiet", *A100), "quiet") == ("1.0", "native", "contents")


def test_the_kernels_of_a_dependency_without_a_sign_cost_no_release(wg, index, publish):
    publish("codec", "1.0", [80], requires=[])
    index.add("server", "1.0")
    index.add("server", "2.0", ["codec"])
    run = wg.resolve("server", *V100)
    assert run.versions["server"] == "2.0" and run.package("codec")["fit"] == "cpu" and "gpu-unused" in run.codes
    assert wg.resolve("server==2.0", "codec", *V100).status == 1
    wg.activate()
    assert wg("pip", "install", "server", *V100).status == wg("doctor", *V100).status == 0


@pytest.mark.parametrize("budget", ["0", "1"])
def test_past_the_budget_a_wheel_is_unknown_however_warm_the_cache(wg, index, publish, budget):
    publish("kernels", "1.0", [80], padding=3 << 20)
    cold = wg.resolve("kernels", *V100, "--read-budget", budget)
    assert cold.package("kernels")["fit"] == "unknown" and "unread" in cold.codes
    assert bool(index.fetched(".whl")) == (budget != "0")
    assert "no-kernels" in wg.resolve("kernels", *V100).refused_for
    assert wg.resolve("kernels", *V100, "--read-budget", budget).json == cold.json


def test_offline_a_wheel_is_unknown_until_it_has_been_read(wg, publish):
    publish("kernels", "1.0", [80])
    assert wg.resolve("kernels", *A100, "--read-budget", "0").status == 0
    unread = wg.resolve("kernels", *A100, "--offline")
    assert unread.package("kernels")["fit"] == "unknown" and "unread" in unread.codes
    assert wg.resolve("kernels", *A100).json == wg.resolve("kernels", *A100, "--offline").json


@pytest.mark.parametrize("ranges", [True, False], ids=["by range", "whole"])
def test_a_wheel_that_is_cut_short_is_an_error_and_is_not_remembered(wg, index, publish, ranges):
    file = publish("kernels", "1.0", [80])
    index.ranges = ranges
    index.fault = lambda request: request.path.endswith(".whl") and index.send_file(request, file.content[:-300])
    run = wg.resolve("kernels", *A100)
    assert run.status == 3 and file.name in run.err, run
    index.fault = None
    assert verdict(wg.resolve("kernels", *A100), "kernels") == ("1.0", "native", "contents")


def test_the_actions_of_a_suggestion_can_be_followed(wg, publish):
    publish("kernels", "1.0", [70])
    publish("kernels", "2.0", [80])
    refusal = wg.resolve("kernels==2.0", *V100).json
    assert len(refusal["actions"]) == len(refusal["suggestions"])
    (action,) = refusal["actions"][0]
    assert (action["type"], action["package"]) == ("require", "kernels")
    assert verdict(wg.resolve(action["requirement"], *V100), "kernels") == ("1.0", "native", "contents")


@pytest.mark.skipif(not shutil.which("nvcc"), reason="nvcc is not on PATH")
def test_a_wheel_from_nvcc_is_judged_by_resolve_and_check_alike(wg, index):
    major = re.search(r"release (\d+)", subprocess.check_output(["nvcc", "--version"], text=True))[1]
    source = wg.write("k.cu", "__global__ void k(int* p) { *p = 1; }")
    targets = ["-gencode=arch=compute_80,code=[sm_80,compute_80]", "-gencode=arch=compute_90a,code=sm_90a"]
    subprocess.run(["nvcc", "-shared", "-Xcompiler", "-fPIC", source, "-o", wg.home / "k.so", *targets], check=True)
    index.add("unheard-of-gpu", "1.0", tag=LINUX, files={"unheard_of/_k.so": (wg.home / "k.so").read_bytes()})
    for command in ["resolve", "check"]:
        for gpu, fit in {"l4": "native", "h100": "native", "b200": "jit"}.items():
            found = wg(command, "--json", "unheard-of-gpu", "--gpu", gpu, "--driver", "620.1").package("unheard-of-gpu")
            assert (found["build"], found["fit"], found["basis"]) == (f"cu{major}", fit, "contents"), gpu
        assert "no-kernels" in wg(command, "--json", "unheard-of-gpu", "--gpu", "t4", "--driver", "620.1").refused_for
        assert "wrong-vendor" in wg(command, "--json", "unheard-of-gpu", "--gpu", "mi250").refused_for


@pytest.mark.parametrize("target", [V100, ["--gpu", "mi250"], ["--gpu", "none"]], ids=["V100", "AMD", "no GPU"])
def test_optional_gpu_code_that_cannot_run_is_no_reason_to_compile(wg, index, publish, target):
    wheel = publish("boosting", "1.0", [80])
    index.add_source("boosting", "1.0", {"PKG-INFO": metadata_text("boosting", "1.0", form="2.2")})
    rows = '[[packages]]\nnames = "boosting"\nrole = "neutral"\n'
    rows += '[[builds]]\npackage = "boosting"\nbuild = "cu12"\ndefault = true\nkernels = ["sm_80"]\n'
    found = wg.resolve("boosting", "--facts", wg.write("rows.toml", rows), *target).package("boosting")
    assert (found["filename"], found["fit"]) == (wheel.name, "cpu")


def test_refresh_reads_again_what_no_hash_vouched_for(wg, index, publish):
    wrong, right = [publish("kernels", "1.0", [arch], padding=3 << 20) for arch in (80, 90)]
    index.files.remove(wrong)
    index.fault = lambda request: request.path == right.path and index.send_file(request, wrong.content)
    assert wg.resolve("kernels", *A100).status == 0
    index.fault = None
    assert "no-kernels" in wg.resolve("kernels", *A100, "--refresh").refused_for
    assert "no-kernels" in wg.resolve("kernels", *A100).refused_for
