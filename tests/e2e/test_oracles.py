"""Agreement with outside data: packse, users' reports, and the tables of facts."""

import csv
import fnmatch
import importlib.util
import json
import re
import shlex
import sys

import pytest
from harness import ROOT


def table(data, name):
    with open(data / "facts" / name) as file:
        return list(csv.DictReader(file, delimiter="\t"))


def numbers(text):
    return tuple(map(int, text.split(".")))


def test_the_original_fault(wg, replica):
    run = wg("resolve", "torch==1.9.0", "--host", ROOT / "examples/v100.json")
    assert re.search(r"torch +1\.9\.0\+cu111 +runs natively", run.out)
    assert re.search(r"\+rocm4\.2 +is for AMD GPUs. pip would pick it", run.out)
    assert re.search(r"\+cpu +would leave the GPU unused", run.out)
    assert "module unload pytorch/1.7.0" in run.err
    target = "--python-version 3.7 --platform linux_x86_64 --only-binary :all: --target site"
    assert wg.call(*shlex.split(run.out.splitlines()[-1]), *target.split()).status == 0
    assert (wg.home / "site/torch-1.9.0+cu111.dist-info").exists()


def test_packse_scenarios_end_as_in_pip_or_uv(wg, data):
    sys.dont_write_bytecode = True
    spec = importlib.util.spec_from_file_location("packse_index", data / "oracles/packse_index.py")
    packse = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(packse)
    wrong = {}
    for scenario in json.loads((data / "oracles/packse.json").read_text())["scenarios"]:
        folder, options = wg.home / scenario["name"], scenario["options"]
        packse.write_index(scenario, folder)
        flags = ["--python", scenario["python"], "--platform", options.get("platform", "linux_x86_64")]
        flags += ["--pre"] * options.get("prereleases", False)
        flags += [f"--{kind}-binary={name}" for kind in ("only", "no") for name in options.get(f"{kind}_binary", [])]
        run = wg.resolve("-r", folder / "requirements.txt", "-i", (folder / "simple").as_uri(), *flags)
        ours = run.versions if run.status == 0 else None
        if (
            run.status > 1
            or ours not in (scenario["pip"], scenario["uv"])
            or not (ours is not None or run.json["suggestions"])
        ):
            wrong[scenario["name"]] = run
    assert not wrong


class Facts:
    """The rules of what runs, written a second time, straight from the tables."""

    def __init__(self, data):
        self.builds = table(data, "torch-builds.tsv")
        self.drivers = {row["cuda"].replace(".", ""): row for row in table(data, "cuda-drivers.tsv")}

    def runs(self, row, arch, driver):
        if row["build"].startswith("rocm"):
            return arch in row["gfx"].split()
        if not row["build"].startswith("cu") or not arch.startswith("sm_"):
            return row["build"] == "xpu" and arch == "dg2"
        system = "windows" if row["platform"] == "win_amd64" else "linux"
        card = int(arch[3:])
        code = [int(word) for word in row["sass"].split() if word.isdigit()]
        if "rely on 90" in row["note"]:
            code = [90]
        own_code_only = card in (53, 62, 72, 87, 110) and int(row["build"][2:]) < 132
        loads = card in code if own_code_only else any(c // 10 == card // 10 and c <= card for c in code)
        broken = f"fail on {arch}" in row["note"] or (card < 50 and "cuDNN 9" in row["note"])
        floor = self.drivers[row["build"][2:]][f"{system}_minor_compat_min"]
        return loads and not broken and numbers(driver) >= numbers(floor)

    def running(self, version, platform, arch, driver):
        rows = [row for row in self.builds if (row["version"], row["platform"]) == (version, platform)]
        return {row["build"] for row in rows if self.runs(row, arch, driver)}


def test_reported_faults_get_a_build_that_runs_or_a_fix(wg, data, replica):
    facts = Facts(data)
    for case in json.loads((data / "reports/scenarios.json").read_text()):
        if case["kind"] != "resolve" or case["id"] in ("login-node-gets-cpu", "jax-plain-is-cpu"):
            continue
        host = case["host"]
        got = re.match(r"torch (\d[\d.]*)", case["got"] or "")
        pinned = [f"torch=={got[1]}" if got and word == "torch" else word for word in case["request"]]
        for request in (case["request"], pinned):
            run = wg.resolve(*request, "--host", wg.write("host.json", host))
            if run.status != 0:
                assert run.json["suggestions"] if run.status == 1 else "Write 'torch==" in run.err, run
                continue
            torch = run.package("torch")
            version = torch["version"].split("+")[0]
            if case["id"] == "k40c-beside-k80":
                assert torch["build"] == "cu101" and "gpu-left-out" in run.codes
                continue
            platform = "win_amd64" if host["os"] == "windows" else "linux_" + host["machine"]
            assert torch["build"] in facts.running(version, platform, host["gpus"][0]["arch"], host["driver"]), run
            if request is pinned and got:
                assert not any(fnmatch.fnmatch(torch["build"], pattern) for pattern in case["must_not"]), run


@pytest.mark.parametrize("platform", ["linux_x86_64", "linux_aarch64", "win_amd64"])
def test_a_build_is_found_exactly_where_one_runs(wg, data, replica, platform):
    facts = Facts(data)
    gpus = {row["arch"].replace("alchemist", "dg2"): row for row in table(data, "gpus.tsv")}
    compared = 0
    for arch, gpu in gpus.items():
        drivers = (
            ["418.87", "450.80.02", "470.57.02", "535.183.01", "580.65.06"] if gpu["vendor"] == "nvidia" else ["0"]
        )
        for driver in drivers:
            if arch in ("pvc", "battlemage") or numbers(driver)[0] > int(gpu["last_driver_branch"] or 999):
                continue
            for python in ("3.8", "3.12"):
                flags = ["--gpu", arch, "--python", python, "--platform", platform, "--glibc", "2.39"]
                flags += ["--driver", driver] if gpu["vendor"] == "nvidia" else []
                cells = wg("builds", "torch>=1.4,<=2.15", "--json", *flags).json["builds"]
                for release in {cell["release"] for cell in cells}:
                    offered = [cell for cell in cells if cell["release"] == release and cell["code"] != "wrong-python"]
                    expected = facts.running(release, platform, arch, driver) & {cell["build"] for cell in offered}
                    native = {cell["build"] for cell in offered if cell["fit"] == "native" and not cell["inferred"]}
                    # The tables list gfx803, and doubt it in a note.
                    assert native == (set() if arch == "gfx803" else expected), (release, flags)
                    compared += bool(expected)
    assert compared > 100
