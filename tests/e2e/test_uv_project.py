"""`wheelguard uv sync`, `run`, `add` and `lock`, with the real uv."""

import shlex

import pytest
from test_init import BUILDS, project  # noqa: F401

SHOW = ["python", "-c", "import sys, torch; print(torch.__version__, *sys.argv[1:])"]


@pytest.fixture
def ready(project):  # noqa: F811
    project.write(["torch"], '[dependency-groups]\nlint = ["plain"]\n')
    project.init("p100", "rtx5090", "runner")
    return project


def test_each_machine_gets_its_group_and_the_lock_is_uvs(ready):
    lock = ready.wg.home / "uv.lock"
    assert ready.wg.call("uv", "lock").status == 0
    plain = lock.read_bytes()
    lock.unlink()
    for name, group in [("runner", "cpu"), ("rtx5090", "cu130"), ("p100", "cu126")]:
        run = ready.wg("uv", "run", *ready.hosts(name), *SHOW, "--gpu", "x")
        assert run.out == f"{BUILDS[name]} --gpu x\n" and f"using the group {group}" in run.err, run
        assert lock.read_bytes() == plain
    got = ready.after("wheelguard", "uv", "sync", "--all-groups", "--locked", *ready.hosts("runner"))
    assert got == {"torch": "2.11.0+cpu", "plain": "1.0"}


def test_a_decision_is_remembered_until_something_changes(ready):
    profile = ready.wg.write("here.json", {"gpus": [{"name": "P100"}]})
    command = ["uv", "run", "--host", profile, *SHOW]
    assert ready.wg.call("uv", "lock").status == 0
    # A note is said only when the project is judged.
    assert ["driver is unknown" in ready.wg(*command).err for _ in range(2)] == [True, False]
    (ready.wg.home / "uv.lock").touch()
    assert "driver is unknown" in ready.wg(*command).err
    ready.wg.write("here.json", {"gpus": []})
    assert ready.wg(*command).out == "2.11.0+cpu\n"


def test_add_keeps_this_machines_build(ready):
    words = ["add", "app", "--no-install-project"]
    assert ready.after("wheelguard", "uv", *words, *ready.hosts("runner"))["torch"] == "2.11.0+cpu"
    assert "app" in ready.installed and not ready.index.fetched("cu126-py3-none-linux_x86_64.whl")


@pytest.mark.parametrize(
    ("words", "machine", "build"),
    [
        (["sync"], "mi250x", "+rocm7.2"),
        (["lock"], "mi250x", "+rocm7.2"),
        (["add", "--no-sync", "-U", "torchvision"], "p100", "+cu126"),
    ],
)
def test_a_refusal_changes_nothing_and_its_advice_works(ready, words, machine, build):
    before = ready.path.read_bytes()
    run = ready.wg("uv", *words, *ready.hosts(machine))
    assert run.status == 1 and ready.path.read_bytes() == before and not (ready.wg.home / "uv.lock").exists(), run
    for step in run.err.split("runs here: ")[-1].splitlines()[0].split(" && "):
        assert ready.wg.call(*shlex.split(step)).status == 0, run
    got = ready.after("wheelguard", "uv", "sync", *ready.hosts(machine))
    assert all(got[name].endswith(build) for name in got if name.startswith("torch"))
    assert ready.after("wheelguard", "uv", "sync", *ready.hosts("rtx5090"))["torch"] == "2.11.0"


def test_a_group_that_is_named_is_judged_and_not_replaced(ready):
    run = ready.wg("uv", "sync", "--group", "cu130", *ready.hosts("p100"))
    assert run.status == 1 and "group cu130: " in run.err and "no code for" in run.err, run
    assert ready.after("wheelguard", "uv", "sync", "--group", "cpu", *ready.hosts("p100"))["torch"] == "2.11.0+cpu"


def test_an_inexact_sync_must_not_break_what_stays(ready):
    here = ready.hosts("p100")
    inexact = ["uv", "sync", "--inexact", *here]
    assert ready.after("wheelguard", *inexact)["torch"] == "2.11.0+cu126"
    channel = f"{ready.index.url}/whl/cu126"
    ready.after("uv", "pip", "install", "-p", ".venv", "--no-deps", "torchvision==0.26.0+cu126", "--index", channel)
    assert ready.after("wheelguard", *inexact)["torchvision"] == "0.26.0+cu126"
    run = ready.wg(*inexact, "--group", "cpu")
    assert run.status == 1 and "torchvision" in run.err and ready.installed["torch"] == "2.11.0+cu126", run
    assert ready.after("wheelguard", "uv", "sync", "--group", "cpu", *here) == {"torch": "2.11.0+cpu"}


def test_a_member_takes_the_python_that_its_workspace_pins(project):  # noqa: F811
    project.write([], '[tool.uv.workspace]\nmembers = ["member"]\n', python=">=3.9")
    project.wg.write("member/pyproject.toml", '[project]\nname = "member"\nversion = "1"\ndependencies = ["plain"]\n')
    project.wg.write(".python-version", "3.10\n")
    run = project.wg.call("env", "-C", "member", "wheelguard", "check", "--gpu", "a100", env={"UV_PYTHON": None})
    assert "Python 3.10" in run.out, run


def test_only_the_named_groups_are_judged(ready):
    for _ in ("tables", "lock"):
        run = ready.wg("uv", "sync", "--only-group", "cu130", *ready.hosts("p100"))
        assert run.status == 1 and "no code for" in run.err, run
        got = ready.after("wheelguard", "uv", "sync", "--only-group", "lint", *ready.hosts("mi250x"))
        assert got == {"plain": "1.0"}


def test_under_the_hook_it_only_warns_unless_the_site_says_otherwise(ready):
    hooked = {"WHEELGUARD_HOOKED": "1", "WHEELGUARD_HOST": ready.hosts("rtx5090")[1]}
    show = ["python", "-c", "import os, torch; print(torch.__version__, 'WHEELGUARD_HOOKED' in os.environ)"]
    run = ready.wg("uv", "run", *show, env=hooked)
    assert run.out == "2.11.0+cu126 False\n" and "warning: group cu126: " in run.err, run
    assert ready.wg("uv", "run", *show, env={**hooked, "WHEELGUARD_HOOK_PROJECTS": "guard"}).out == "2.11.0 False\n"


def test_what_has_no_gpu_package_is_uvs_alone(project):  # noqa: F811
    assert project.wg("uv", "run", "python", "-c", "raise SystemExit(7)").status == 7
    project.write(["plain"])
    run = project.wg("uv", "sync", *project.hosts("p100"))
    assert run.status == 0 and "wheelguard" not in run.err and project.installed == {"plain": "1.0"}, run
    run = project.wg("uv", "add", "absent")
    assert run.status == 1 and "No solution found" in run.err, run
