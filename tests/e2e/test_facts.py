"""New releases reach the program as rows, which `facts` proposes."""

import shutil

import pytest
from harness import ROOT
from small_index import LINUX, torch_version_file


@pytest.fixture
def future(index):
    """A release that no table knows, whose cu141 build has dropped the A100."""
    for channel, build, arches in [("", "cu141", [90]), ("cu141", "cu141", [90]), ("cu132", "cu132", [80, 90])]:
        version = "9.0.0" + ("+" + channel if channel else "")
        gencode = ";".join(f"-gencode;arch=compute_{arch},code=sm_{arch}" for arch in arches)
        files = {"torch/version.py": torch_version_file(version, build)}
        files["torch/include/ATen/cuda/CUDAConfig.h"] = f'#define NVCC_FLAGS_EXTRA "{gencode}"\n'
        index.add("torch", version, [], channel, LINUX, files=files)
    index.add_builds("torch", "9.0.0", "", "cpu rocm11.0")
    index.add_builds("torchvision", "9.1.0", "cu141", "cu132 cu141", ["torch==9.0.0"])
    return index


def test_proposed_rows_change_the_verdict_and_reach_the_hook(wg, future):
    a100 = ["--gpu", "a100", "--driver", "700.1"]
    assert "inferred" in wg.resolve("torch", *a100).codes
    proposed = wg("facts")
    assert "CUDA 14.1 has no row" in proposed.err and "--deep" in proposed.err
    wg.write("newer.toml", proposed.out)
    wg.write("wheelguard.toml", 'facts = ["newer.toml"]')
    answer = wg.resolve("torchvision", *a100)
    assert answer.versions == {"torch": "9.0.0+cu132", "torchvision": "9.1.0+cu132"} and "inferred" not in answer.codes
    assert wg("facts", "--json").json["rows"] == {}
    folder = wg("hook", env={"WHEELGUARD_GPU": "a100", "WHEELGUARD_DRIVER": "700.1"}).out.splitlines()[0]
    assert "torch-9.0.0%2Bcu132" in (wg.home / folder / "links.html").read_text()


def test_rows_are_added_to_a_checkout_once(wg, future):
    data = shutil.copytree(ROOT / "data", wg.home / "data")
    (data / "DATE").write_text("2000-01-01\n")
    for _ in range(2):
        assert wg("facts", "--into", "data").status == 0
    added = (data / "builds.tsv").read_text().removeprefix((ROOT / "data/builds.tsv").read_text())
    assert sorted(line.split("\t")[2:7] for line in added.splitlines()) == [
        ["cpu", "", "linux_x86_64", "", ""],
        ["cu132", "", "linux_x86_64", "", "sm_80 sm_90"],
        ["cu141", "", "linux_x86_64", "yes", "sm_90"],
    ]
    assert "torchvision\t9.1.0\t9.0.0\t" in (data / "pairs.tsv").read_text()
    assert (data / "DATE").read_text() > "2001"
    assert wg.call("python3", ROOT / "tools/embed.py", "out.cpp", *data.glob("*.tsv")).status == 0


def test_a_partial_comparison_leaves_the_date(wg, future):
    data = shutil.copytree(ROOT / "data", wg.home / "data")
    (data / "DATE").write_text("2000-01-01\n")
    future.fault = lambda request: request.path.startswith("/whl") and request.send(401)
    assert "torch-index-unreachable" in wg("facts", "--json", "--into", "data").codes
    assert (data / "DATE").read_text() == "2000-01-01\n"


def test_known_releases_need_no_wheel_and_vanished_ones_are_named(wg, torch_index):
    run = wg("facts", "torch>=2.10,<2.12", "--json")
    assert "builds" not in run.json["rows"] and not torch_index.fetched(".whl")
    assert "has torch 2.10.0 in cu126" in run.err and "2.11.0 in cu126" not in run.err
    assert wg("facts", "numpy").status == 2
