"""New releases reach the program as rows, which `facts` proposes."""

import csv
import json
import re
import shutil

import pytest
from binaries import compile_library, fatbin, hip_bundle, with_section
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


def added_builds(data, *columns):
    before = (ROOT / "data/builds.tsv").read_text()
    added = (data / "builds.tsv").read_text().removeprefix(before).splitlines()
    rows = csv.DictReader([before.splitlines()[0], *added], delimiter="\t")
    return [tuple(row[column] for column in columns) for row in rows]


def test_proposed_rows_change_the_verdict(wg, future):
    a100 = ["--gpu", "a100", "--driver", "700.1", "--read-budget", "0"]
    assert "inferred" in wg.resolve("torch", *a100).codes
    proposed = wg("facts")
    assert "CUDA 14.1 has no row" in proposed.err and "--deep" in proposed.err
    wg.write("newer.toml", proposed.out)
    wg.write("wheelguard.toml", 'facts = ["newer.toml"]')
    answer = wg.resolve("torchvision", *a100)
    assert answer.versions == {"torch": "9.0.0+cu132", "torchvision": "9.1.0+cu132"} and "inferred" not in answer.codes
    assert wg("facts", "--json").json["rows"] == {}


def test_rows_are_added_to_a_checkout_once(wg, future):
    data = shutil.copytree(ROOT / "data", wg.home / "data")
    (data / "DATE").write_text("2000-01-01\n")
    for _ in range(2):
        assert wg("facts", "--into", "data").status == 0
    assert sorted(added_builds(data, "build", "platform", "default", "kernels")) == [
        ("cpu", "linux_x86_64", "", ""),
        ("cu132", "linux_x86_64", "", "sm_80 sm_90"),
        ("cu141", "linux_x86_64", "yes", "sm_90"),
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


def add_release(wg, index, version, sass, ptx=(), requires=(), needs=("libcudart.so.12",), tag=LINUX):
    """A release of a package that no table knows."""
    linked = [compile_library(wg.home / "system" / name) for name in needs]
    library = with_section(wg.home / "_ops.so", ".nv_fatbin", fatbin(sass, ptx, (8, 7)), needs=linked)
    return index.add("quick", version, requires, tag=tag, files={"quick/_ops.so": library.read_bytes()})


def cells(run, *columns):
    return [tuple(row.get(column) for column in columns) for row in run.json["rows"]["builds"]]


def test_releases_that_agree_share_a_row_and_a_range(wg, index):
    for version, sass in [("1.0", [70, 80]), ("1.2", [70, 80]), ("2.0", [80, 90]), ("3.0", [70, 80])]:
        add_release(wg, index, version, sass, [80])
    assert "--deep" in wg("facts", "quick").err and not index.fetched(".whl")
    run = wg("facts", "quick", "--deep", "--json")
    assert cells(run, "versions", "kernels", "basis") == [
        (["1.0", "1.2"], ["sm_70", "sm_80"], "read"),
        ([">=1.0,<=1.2"], ["sm_70", "sm_80"], "inferred"),
        (["2.0"], ["sm_80", "sm_90"], "read"),
        (["3.0"], ["sm_70", "sm_80"], "read"),
    ]
    expected = ("cu12", True, "linux_x86_64", ["sm_80"], "12.8", "none", ["libcudart.so.12"])
    assert cells(run, "build", "default", "platform", "ptx", "ptx_cuda", "cudnn", "links") == [expected] * 4
    assert cells(wg("facts", "quick==2.*", "--deep", "--json"), "versions") == [(["2.0"],)]


def test_a_packages_rows_spare_a_search_through_its_releases(wg, index):
    add_release(wg, index, "1.0", [70, 80])
    add_release(wg, index, "2.0", [80, 90], [90])
    add_release(wg, index, "1.5", [70, 80])
    wg.write("quick.toml", wg("facts", "quick", "--deep").out)
    index.requests.clear()
    answer = wg.resolve("quick", "--gpu", "v100", "--driver", "570.86", "--facts", "quick.toml")
    assert (answer.versions, answer.package("quick")["fit"]) == ({"quick": "1.5"}, "native")
    assert wg("facts", "quick", "--deep", "--json", "--facts", "quick.toml").json["rows"] == {}
    assert {path for path, _ in index.fetched(".whl")} == {f"/files/quick-1.5-{LINUX}.whl"}


def test_no_range_spans_a_release_that_differs(wg, index):
    for version in ["1.0", "2.0", "3.0"]:
        add_release(wg, index, version, [80])
    index.add("quick", "1.5", tag=LINUX)
    known = 'package = "quick"\nversions = "2.5"\nbuild = "cu12"\ndefault = true\nkernels = "sm_90"'
    run = wg("facts", "quick", "--deep", "--json", "--facts", wg.write("known.toml", "[[builds]]\n" + known))
    assert cells(run, "versions") == [(["1.0"],), (["2.0", "3.0"],)]


def test_each_alternative_has_a_row(wg, index):
    libraries = [
        compile_library(wg.home / "libq_cpu.so"),
        with_section(wg.home / "libq_cuda126.so", ".nv_fatbin", fatbin([60, 90])),
        with_section(wg.home / "libq_rocm64.so", ".hip_fatbin", hip_bundle("gfx90a")),
    ]
    index.add("quick", "1.0", tag=LINUX, files={f"quick/{path.name}": path.read_bytes() for path in libraries})
    assert cells(wg("facts", "quick", "--deep", "--json"), "build", "kernels", "alternative", "default") == [
        ("cpu", None, True, None),
        ("cu126", ["sm_60", "sm_90"], True, None),
        ("rocm6.4", ["gfx90a"], True, None),
    ]


def test_a_folder_of_wheels_fills_a_checkout(wg, index):
    data = shutil.copytree(ROOT / "data", wg.home / "data")
    for version in ["1.0", "1.1"]:
        wheel = add_release(wg, index, version, [80])
        wg.write(f"wheels/{wheel.name}", wheel.content)
    assert wg("facts", "quick", "--deep", "--no-index", "--find-links", "wheels", "--into", "data").status == 0
    assert added_builds(data, "versions", "basis", "default", "kernels") == [
        ("1.0 1.1", "read", "yes", "sm_80"),
        (">=1.0,<=1.1", "inferred", "yes", "sm_80"),
    ]
    assert not index.requests and (data / "DATE").read_text() == (ROOT / "data/DATE").read_text()


def test_what_no_wheel_states_is_named(wg, index):
    linked = ["libcudart.so.12", "libtorch.so"]
    add_release(wg, index, "1.0", [80], requires=["torch==2.9.0"], needs=linked)
    add_release(wg, index, "2.0", [80], requires=["torch"], needs=linked)
    add_release(wg, index, "3.0+cu118", [80])
    add_release(wg, index, "4.0", [80], tag="py3-none-win_amd64")
    run = wg("facts", "quick", "quick==4.0", "--deep", "--json")
    unpinned, mislabelled, absent = (warning["message"] for warning in run.json["warnings"])
    assert unpinned.startswith("quick-2.0-") and "links torch" in unpinned
    assert mislabelled.startswith("quick-3.0+cu118-") and mislabelled.endswith("holds CUDA 12")
    assert "no wheel of quick==4.0 for Linux" in absent


def test_a_damaged_wheel_adds_no_row(wg, index):
    data = shutil.copytree(ROOT / "data", wg.home / "data")
    add_release(wg, index, "1.0", [80])
    damaged = add_release(wg, index, "2.0", [80])
    damaged.content = damaged.content[:-200]
    run = wg("facts", "quick", "--deep", "--into", "data")
    assert run.status != 0 and damaged.name in run.err
    assert (data / "builds.tsv").read_text() == (ROOT / "data/builds.tsv").read_text()


def test_a_row_of_a_package_with_channels_states_the_minor(wg, index):
    add_release(wg, index, "1.0", [80], [80])
    rule = wg.write("rule.toml", '[[packages]]\nnames = "quick"\nrole = "extension"\nindex = "torch default"')
    assert cells(wg("facts", "quick", "--deep", "--json", "--facts", rule), "build") == [("cu128",)]


def test_kernels_are_left_out_where_more_are_compiled_at_run_time(wg, index):
    add_release(wg, index, "1.0", [80])
    rule = wg.write("rule.toml", '[[packages]]\nnames = "quick"\nrole = "extension"\noldest_gpu = "sm_50"')
    assert cells(wg("facts", "quick", "--deep", "--json", "--facts", rule), "build", "kernels") == [("cu12", None)]


def test_a_folder_does_not_show_that_a_release_has_gone(wg):
    wg.write("wheels/empty.txt", "")
    assert "fact-gone" not in wg("facts", "torch==2.10.0", "--no-index", "--find-links", "wheels", "--json").codes


def table_rows(name):
    return list(csv.DictReader((ROOT / f"data/{name}.tsv").read_text().splitlines(), delimiter="\t"))


@pytest.mark.parametrize("name", ["builds", "packages", "pairs", "bounds", "hints", "compilers"])
def test_built_in_rows_pass_the_checks_on_a_users_rows(wg, name):
    rows = table_rows(name)
    assert all(row["source"] and row["basis"] in ("read", "inferred", "recalled") for row in rows)
    lines = []
    for row in rows:
        lines += [f"[[{name}]]", *(f"{column} = {json.dumps(cell)}" for column, cell in row.items() if cell)]
    run = wg("facts", "quick", "--deep", "--no-index", "--facts", wg.write("all.toml", "\n".join(lines)))
    assert run.status == 0, run


def test_no_build_is_claimed_of_future_releases():
    claims = [row for row in table_rows("builds") if row["kernels"] or row["alternative"]]
    assert all(row["versions"] for row in claims)
    assert [word for row in claims for word in row["versions"].split() if ">" in word and "<" not in word] == []


def test_the_manuals_second_framework_is_taken_from_its_own_index(wg, index):
    blocks = re.findall(r"```toml\n(.*?)```", (ROOT / "data/README.md").read_text(), re.DOTALL)
    framework, vendor = (block for block in blocks if "ember" in block)
    wg.write("ember.toml", vendor.replace("https://wheels.example.org", index.url) + framework)
    for build in ["cu126", "cu130"]:
        index.add("ember", f"2.1.0+{build}", channel=build, tag=LINUX)
        index.add("ember-vision", f"1.0+{build}", ["ember==2.1.0"], tag=LINUX)
    v100 = ["--gpu", "v100", "--driver", "580.65", "--torch-index-url", "none"]
    answer = wg.resolve("ember-vision", *v100, "--facts", "ember.toml")
    assert answer.versions == {"ember": "2.1.0+cu126", "ember-vision": "1.0+cu126"}
    assert {answer.package(name)["fit"] for name in answer.versions} == {"native"}


def test_a_large_facts_file_is_cached_by_its_bytes_and_never_with_a_url(wg):
    rows = "".join(f'[[gpus]]\nname = "card{number}"\narch = "sm_80"\n' for number in range(1000))

    def arch_and_records(text):
        run = wg("host", "--json", "--gpu", "card999", "--facts", wg.write("many.toml", text))
        return run.json["gpus"][0]["arch"], wg("cache", "info", "--json").json["metadata"]

    assert arch_and_records(rows) == arch_and_records(rows) == ("sm_80", 1)
    assert arch_and_records(rows.replace("sm_80", "sm_90")) == ("sm_90", 2)
    index = '[[indexes]]\nname = "own"\nurl = "https://me:secret@example.invalid/whl"\nframework = "own"\n'
    assert arch_and_records(rows + index) == ("sm_80", 2)
