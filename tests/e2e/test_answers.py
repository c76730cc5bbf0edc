"""Whole answers, as a user reads them."""

import pytest
from harness import installed
from small_index import metadata_text, torch_version_file

H100 = ["--gpu", "h100", "--driver", "580.65.06", "--python", "3.12"]


@pytest.fixture
def server(torch_index):
    parts = [f"part-{number}" for number in range(30)]
    for number, name in enumerate(parts):
        torch_index.add(name, "0.5b1" if number < 3 else "1.0")
    torch_index.add("engine", "1.0", ["torchvision==0.26.0"])
    torch_index.add("server", "1.0", [*parts, "engine>=1"])
    torch_index.add("server", "2.0", python=">=3.13")
    return torch_index


def test_a_large_answer_fits_on_a_screen(wg, server):
    run = wg("resolve", "server", *H100)
    assert run.out.splitlines() == [
        "Target  H100 (sm_90), driver 580.65.06, Python 3.12",
        "",
        "  torch        2.11.0  cu130 build, runs natively",
        "  torchvision  0.26.0  cu130 build, runs natively",
        "  server       1.0",
        "  and 32 more packages, which --all lists",
        "",
        "  pip install part-0==0.5b1 part-1==0.5b1 part-2==0.5b1 server==1.0 torch==2.11.0 torchvision==0.26.0",
    ]
    assert run.err.strip().splitlines() == [
        "note: part-0 0.5b1, part-1 0.5b1 and part-2 0.5b1 are pre-releases, taken because no final release would do",
        "note: server 2.0 is held back: it needs Python >=3.13, and this is 3.12. Use Python 3.13.",
    ]
    assert "part-29" in wg("resolve", "server", "--all", *H100).out


def test_why_gives_the_chain(wg, server):
    assert (
        wg.resolve("server", "--why", "TorchVision", *H100)
        .json["why"]
        .startswith(
            "you ask for server; server 1.0 needs engine>=1; engine 1.0 needs torchvision==0.26.0; no newer release"
        )
    )
    assert "nothing in this answer needs plain" in wg("resolve", "server", "--why", "plain", *H100).out


def test_a_date_holds_for_the_printed_command_and_for_check(wg, replica):
    dated = ["--exclude-newer", "2025-12-01", *H100]
    run = wg.resolve("torch", *dated)
    assert run.versions["torch"] == "2.9.1"
    assert {f"{name}=={version}" for name, version in run.versions.items()} <= set(run.json["command"])
    assert wg("check", "torch", "--json", *dated).versions["torch"] == "2.9.1"
    bad = wg.resolve("torch", "--exclude-newer", "June")
    assert bad.status == 2 and "--exclude-newer: 'June' is not a date" in bad.err


@pytest.mark.parametrize(("old_pip", "marker"), [(False, ""), (True, ""), (False, " ; extra == 'unused'")])
def test_metadata_that_pip_rejects_fails_check_exactly_where_pip_fails(wg, index, old_pip, marker):
    index.add("base", "1.9")
    index.add("trainer", "1.0", ["base (>=1.9.*)" + marker])
    wg.activate(old_pip=old_pip)
    run = wg("check", "trainer==1.0")
    assert "24.1" in run.text and run.status == wg.call("pip", "install", "trainer==1.0").status


def test_the_wrapper_installs_the_wheels_name_for_a_plain_one(wg, index):
    index.add_source("cupy", "13.0", {"PKG-INFO": metadata_text("cupy", "13.0", form="2.2")})
    index.add("cupy-cuda12x", "13.0")
    site = wg.activate()
    run = wg("pip", "install", "cupy", "--gpu", "h100", "--driver", "550.54.15")
    assert installed(site) == {"cupy-cuda12x": "13.0"} and "cupy -> cupy-cuda12x" in run.err


def test_rocm_is_found_where_torch_finds_it(wg):
    site = wg.activate()
    version = "2.15.0+rocm10.0"
    files = {
        f"torch-{version}.dist-info/METADATA": metadata_text("torch", version),
        f"torch-{version}.dist-info/RECORD": "torch/version.py,,\n",
        "torch/version.py": torch_version_file(version, "rocm10.0"),
        "_rocm_sdk_core/bin/hipcc": "#!/bin/sh\necho 'HIP version: 10.0.0'\n",
    }
    for path, text in files.items():
        wg.write(site / path, text)
    run = wg("build-env", "--gpu", "gfx942")
    assert run.status == 0 and f"ROCM_PATH={site}/_rocm_sdk_core\n" in run.out and "rocm[devel]" in run.err


def test_uv_gets_a_variant_wheel_only_under_its_preview(wg, index):
    wg.activate()
    wheel = wg.write("fast-1.0-py3-none-any-cu128.whl", "")
    assert wg("uv", "pip", "install", "--dry-run", wheel).status == 2
    assert str(wheel) in wg("uv", "pip", "install", "--dry-run", wheel, "--preview-features", "wheel-variants").out
