"""`download`: a wheelhouse that real installers take with no request."""

import os
import pty
import re
import shutil
import subprocess
import threading

import pytest
from faulty import cut, status
from harness import PROGRAM, PYTHON, installed
from small_index import SmallIndex


def hosts(wg, **profiles):
    files = [wg.write(f"{name}.json", {"python": PYTHON, **profile}) for name, profile in profiles.items()]
    return [f"--host={file}" for file in files]


def card(gpu, driver=None, **more):
    return {"gpus": [{"name": gpu}], "driver": driver, **more}


def wheels(folder):
    return sorted(path.name for path in folder.iterdir() if path.suffix != ".txt")


def install(wg, tool, file, *flags):
    command = ["pip", "install"] if tool == "pip" else ["uv", "pip", "install", "--python=python", "--no-cache"]
    folder = wg.home / f"{tool}-{file.stem}"
    run = wg.call(*command, "--no-index", "-r", file, "--target", folder, *flags)
    assert run.status == 0, run
    return folder


@pytest.mark.parametrize("tool", ["pip", "uv"])
def test_each_target_installs_its_own_build_with_no_request(wg, torch_index, tool):
    targets = hosts(wg, old=card("V100", "440.33"), a=card("A100", "470.57", name="big/a100"))
    run = wg("download", "app", "torch==1.9.0", "-d", "house", *targets)
    assert run.status == 0 and "-r house/big_a100.txt" in run.out, run
    assert len(torch_index.fetched(".whl")) == len(wheels(wg.home / "house")) == 4
    moved = (wg.home / "house").rename(wg.home / "far away")
    torch_index.requests.clear()
    for name, version in {"old": "1.9.0", "big_a100": "1.9.0+cu111"}.items():
        site = install(wg, tool, moved / f"{name}.txt")
        assert installed(site) == {"app": "1.0", "torch": version, "typing-extensions": "4.7.1"}
    assert not torch_index.requests


@pytest.mark.parametrize("tool", ["pip", "uv"])
def test_different_files_of_one_name_are_both_kept(wg, index, tool):
    other = SmallIndex()
    for name, server in {"first": index, "second": other}.items():
        server.add("a", "1.0", files={"a/from": name})
        assert wg("download", "a", "-d", "house", "-i", f"{server.url}/simple", *hosts(wg, **{name: {}})).status == 0
    other.close()
    for name in ("first", "second"):
        assert (install(wg, tool, wg.home / f"house/{name}.txt") / "a/from").read_text() == name


def test_a_dependency_by_url_is_installed_from_the_folder(wg, index):
    index.add("a", "1.0", [f"b @ {index.url}{index.add('b', '1.0').path}"])
    command = wg("download", "a", "-d", "house", "--gpu=none").out.splitlines()[-1]
    index.requests.clear()
    assert wg.call("sh", "-c", command + " --target site").status == 0
    assert set(installed(wg.home / "site")) == {"a", "b"} and not index.requests


@pytest.fixture
def large(index):
    return index.add("a", "1.0", files={"a/blob": os.urandom(1 << 18)})


def on_wheels(fault):
    return lambda request: request.path.endswith(".whl") and fault(request)


@pytest.mark.parametrize("hashes", [True, False])
@pytest.mark.parametrize("ranges", [True, False])
def test_a_cut_download_goes_on_in_the_next_run(wg, index, large, ranges, hashes):
    index.ranges, index.hashes = ranges, hashes
    index.add("b", "1.0")
    index.fault = lambda request: request.path == large.path and cut("whole")(request)
    asked = ["download", "a", "b", "-d", "house", "--json"]
    assert wg(*asked, "--retries=0").status == 3
    assert sorted(os.listdir(wg.home / "house")) == [f".{large.name}.part", "b-1.0-py3-none-any.whl"]
    index.fault = None
    assert wg(*asked).status == 0
    assert index.fetched(large.name)[-1][1]["Range"] == f"bytes={len(large.content) // 2}-"
    assert (wg.home / "house" / large.name).read_bytes() == large.content
    assert [file["fetched"] for file in wg(*asked, "--offline").json["files"]] == [False, False]


def test_a_cut_download_goes_on_in_the_same_run(wg, index, large):
    index.fault = on_wheels(lambda request: len(index.fetched(".whl")) < 3 and cut("whole")(request))
    assert wg("download", "a", "-d", "house", "--retries=1").status == 0
    assert (wg.home / "house" / large.name).read_bytes() == large.content


def test_wrong_bytes_never_get_a_wheels_name(wg, index, large):
    index.fault = on_wheels(status(200, b"other"))
    run = wg("download", "a", "-d", "house")
    assert run.status == 3 and "does not match its hash" in run.err and not os.listdir(wg.home / "house")
    index.fault = None
    for name in (large.name, f".{large.name}.part"):
        wg.write(f"house/{name}", "left by something else")
    assert wg("download", "a", "-d", "house").status == 0
    assert wheels(wg.home / "house") == [large.name] and (wg.home / "house" / large.name).read_bytes() == large.content


def test_wheels_come_together_with_progress_on_a_terminal(wg, index):
    names = [index.add(f"p{number}", "1.0").project for number in range(8)]
    together = threading.Barrier(len(names))
    index.fault = on_wheels(lambda request: together.wait(60) is None)
    ours, theirs = pty.openpty()
    command = [PROGRAM, "download", *names, "-d", wg.home / "house", "--retries=0"]
    assert subprocess.run(command, env=wg.env, stdout=subprocess.DEVNULL, stderr=theirs).returncode == 0
    assert b"downloading 8 files" in os.read(ours, 1 << 16)
    for end in (ours, theirs):
        os.close(end)


def test_a_wheel_that_was_fetched_to_resolve_is_not_fetched_again(wg, index):
    index.metadata_files = index.ranges = False
    index.add("a", "1.0", files={"a/blob": os.urandom(3 << 20)})
    assert wg("download", "a", "-d", "house").status == 0
    assert len([headers for _, headers in index.fetched(".whl") if not headers["Range"]]) == 1


def test_only_the_targets_that_are_served_are_written(wg, torch_index):
    targets = hosts(wg, fine=card("V100", "470.57"))
    run = wg(
        "download", "torch==1.7.1", "-d", "house", "--json", "--no-deps", *hosts(wg, amd=card("MI300X")), targets[0]
    )
    assert run.status == 1 and [target["status"] for target in run.json["targets"]] == ["refused", "ok"], run
    assert [path.name for path in wg.home.glob("house/*.txt")] == ["fine.txt"]
    shutil.rmtree(wg.home / "house")
    torch_index.add_source("src", "1.0", {"PKG-INFO": "Metadata-Version: 2.2\nName: src\nVersion: 1.0\n"})
    run = wg("download", "src", "-d", "house")
    assert run.status == 1 and "pip wheel" in run.err
    torch_index.fault = lambda request: request.path.startswith("/whl") and request.send(503)
    assert wg("download", "torch==1.9.0", "-d", "house", "--cache-dir=cold", "--retries=0", targets[0]).status == 3
    assert not (wg.home / "house").exists()


def test_a_users_own_file_is_never_replaced(wg, index):
    index.add("a", "1.0")
    own = wg.write("requirements.txt", "a\n")
    for flags in (["a"], ["-r", own]):
        run = wg("download", *flags, "-d", ".")
        assert run.status == 2 and "would be lost" in run.err
    assert own.read_text() == "a\n"


def test_every_partition_that_can_be_served_is(wg, torch_index):
    rows = ["volta|gpu:v100:4|(null)", "ampere|gpu:a100:4|(null)", "amd|gpu:mi300x:4|(null)"]
    sinfo = wg.write("bin/sinfo", "#!/bin/sh\n" + "".join(f"echo '{row}'\n" for row in rows))
    wg.env["PATH"] = f"{sinfo.parent}:{wg.env['PATH']}"
    run = wg("download", "torch==1.9.0", "-d", "house", "--json")
    assert run.codes == {"target-left-out"} and run.json["warnings"][0]["severity"] == "warning", run
    assert sorted(path.stem for path in wg.home.glob("house/*.txt")) == ["ampere", "volta"]


@pytest.mark.parametrize("hashes", [True, False])
def test_a_users_own_wheel_of_the_same_name_stays(wg, index, hashes):
    index.hashes = hashes
    patched = index.add("a", "1.0", files={"a/from": "patched"})
    index.files.clear()
    index.add("a", "1.0", files={"a/from": "index"})
    own = wg.write(f"house/{patched.name}", patched.content)
    assert wg("download", "a", "-d", "house", "--gpu=none").status == 0 and own.read_bytes() == patched.content
    assert (install(wg, "uv", wg.home / "house/requirements.txt") / "a/from").read_text() == "index"


def test_a_later_download_adds_and_moves_only_what_it_must(wg, index):
    for version in ("1.0", "2.0"):
        index.add("base", version, [f"runtime-{version[0]}=={version}"])
        index.add(f"runtime-{version[0]}", version)
        index.add("plugin", version, [f"base=={version}"])
    index.add("old", "1.0", ["base<2"])
    index.add("tool", "1.0", ["base"])
    index.add("alone", "1.0")

    def pins(*asked, status=0):
        assert wg("download", *asked, "-d", "house", "--gpu=none").status == status
        return " ".join(re.findall(r"(?m)^\w\S+", (wg.home / "house/requirements.txt").read_text())).replace(
            "===", "=="
        )

    assert pins("plugin<2", "alone") == "alone==1.0 base==1.0 plugin==1.0 runtime-1==1.0"
    index.files = [file for file in index.files if file.project != "alone"]
    assert pins("tool") == "alone==1.0 base==1.0 plugin==1.0 runtime-1==1.0 tool==1.0"
    assert pins("base>=2") == "alone==1.0 base==2.0 plugin==2.0 runtime-2==2.0 tool==1.0"
    assert len(installed(install(wg, "uv", wg.home / "house/requirements.txt"))) == 5
    with_old = pins("old")
    assert "plugin==1.0" in with_old and pins("base>=2", status=1) == with_old
