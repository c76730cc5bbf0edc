"""`init`, with the real uv, Poetry and PDM."""

import json
import sys
from urllib.parse import unquote

import pytest
import tomllib
from harness import PYTHON, installed
from small_index import LINUX, torch_version_file

MACHINES = {
    "p100": {"gpus": [{"name": "P100"}], "driver": "550.54.15"},
    "rtx5090": {"gpus": [{"name": "RTX 5090"}], "driver": "580.65.06"},
    "mi250x": {"gpus": [{"name": "MI250X"}]},
    "runner": {"gpus": []},
    "a100": {"gpus": [{"name": "A100"}], "driver": "580.65.06"},
    "mac": {"os": "macos", "machine": "arm64", "macos_version": "14.0"},
}
BUILDS = {"p100": "2.11.0+cu126", "rtx5090": "2.11.0", "mi250x": "2.11.0+rocm7.2", "runner": "2.11.0+cpu"}
MAC = ["--python-platform", "aarch64-apple-darwin"]


class Project:
    def __init__(self, wg, index):
        self.wg, self.index, self.path = wg, index, wg.home / "pyproject.toml"
        wg.env.update(UV_PYTHON=sys.executable, UV_PYTHON_DOWNLOADS="never", PDM_PYPI_URL=f"{index.url}/simple")
        wg.env.update(PDM_CHECK_UPDATE="false", POETRY_KEYRING_ENABLED="false", POETRY_VIRTUALENVS_IN_PROJECT="true")

    def write(self, dependencies, rest="", python=f"=={PYTHON}.*"):
        head = f'[project]  # ours\nname = "demo"\nversion = "1"\nrequires-python = "{python}"\n'
        self.path.write_text(f"{head}dependencies = {json.dumps(dependencies)}\n{rest.replace('URL', self.index.url)}")

    def hosts(self, *names):
        files = (self.wg.write(f"{name}.json", {"python": PYTHON, **MACHINES[name]}) for name in names)
        return [word for file in files for word in ("--host", file.name)]

    def init(self, *names, flags=()):
        """Returns each machine's command. Neither the same command nor a plain one changes more."""
        run = self.wg("init", *self.hosts(*names), *flags, "--write", "--json")
        assert (run.status, run.json["written"]) == (0, True), run
        for again in (self.hosts(*names) + list(flags), []):
            assert self.wg("init", *again, "--json").json["diff"] == ""
        return {target["name"]: target["command"] for target in run.json["targets"]}

    @property
    def tables(self):
        return tomllib.loads(self.path.read_text())

    @property
    def installed(self):
        return installed(next(self.wg.home.glob(".venv/lib/*/site-packages")))

    def after(self, *command):
        run = self.wg.call(*command)
        assert run.status == 0, f"{run}{self.path.read_text()}"
        return self.installed


@pytest.fixture
def project(wg, index):
    """torch 2.11.0 for every machine, and a newer one that lacks the P100."""
    index.add("app", "1.0", ["middle"])
    index.add("middle", "1.0", ["torch"])
    index.add("plain", "1.0")
    index.add("triton-rocm", "3.6.0", channel="rocm7.2", tag=LINUX)
    for name, version, requires in [("torch", "2.11.0", []), ("torchvision", "0.26.0", ["torch==2.11.0"])]:
        index.add_builds(name, version, "cu130", "cpu cu126 cu128 cu130", requires)
        files = {f"{name}/version.py": torch_version_file(f"{version}+rocm7.2", "rocm7.2")}
        index.add(name, f"{version}+rocm7.2", requires or ["triton-rocm==3.6.0"], "rocm7.2", LINUX, files=files)
        index.add(name, version, requires, tag="py3-none-macosx_11_0_arm64")
        index.add(name, f"{version}+cu126", requires, "cu126", "py3-none-win_amd64")
    index.add_builds("torch", "2.12.0", "cu130", "cpu cu130")
    index.add("torch", "2.12.0", tag="py3-none-macosx_11_0_arm64")
    return Project(wg, index)


@pytest.mark.parametrize("dependencies", [["torch>=2"], ["app"]])
def test_one_uv_lock_serves_four_machines_a_mac_and_windows(project, dependencies):
    project.write(dependencies, '[project.optional-dependencies]\nvision = ["torchvision"]\n')
    commands = project.init(*BUILDS)
    assert commands["p100"] == ["uv", "sync"] and "# ours" in project.path.read_text()
    assert project.wg.call("uv", "lock").status == 0
    for name, build in BUILDS.items():
        got = project.after(*commands[name], "--locked", "--extra", "vision")
        assert (got["torch"], got["torchvision"]) == (build, build.replace("2.11.0", "0.26.0"))
        assert ("triton-rocm" in got) == (name == "mi250x")
        assert project.after(*commands[name], "--locked", *MAC)["torch"] == "2.11.0"
    assert project.after("uv", "sync", "--locked", "--python-platform", "windows")["torch"] == "2.11.0+cu126"


def test_poetry_takes_each_machines_build(project):
    source = '[[tool.poetry.source]]\nname = "main"\nurl = "URL/simple"\n'
    # Nothing needs torchvision but the project.
    project.write(["app", "torchvision"], "[tool.poetry]\npackage-mode = false\n" + source)
    commands = project.init(*BUILDS)
    for name, build in BUILDS.items():
        got = project.after(*commands[name])
        assert (got["torch"], got["torchvision"]) == (build, build.replace("2.11.0", "0.26.0"))
        assert len(list(project.wg.home.glob(".venv/lib/*/site-packages/torch-*"))) == 1


def poetry_groups(cpu, gpu):
    table = "[tool.poetry.group.{}]\noptional = true\ndependencies.torch = {{ {} }}\n"
    return table.format("cpu", cpu) + table.format("gpu", gpu)


def poetry_extras(cpu, gpu):
    extras = '[project.optional-dependencies]\ncpu = ["torch==2.11.0+cpu"]\ngpu = ["torch==2.11.0+cu126"]\n'
    entries = f'{{ markers = "{cpu}", source = "cpu" }}, {{ markers = "{gpu}", source = "cu126" }}'
    return f"{extras}[tool.poetry.dependencies]\ntorch = [{entries}]\n"


POETRY_SOURCES = '[[tool.poetry.source]]\nname = "main"\nurl = "URL/simple"\n' + "".join(
    f'[[tool.poetry.source]]\nname = "{name}"\nurl = "URL/whl/{name}"\npriority = "explicit"\n'
    for name in ("cpu", "cu126")
)
CPU, CU126 = (f'version = "2.11.0+{name}", source = "{name}"' for name in ("cpu", "cu126"))
RIVALS = {
    "groups": poetry_groups(CPU, CU126),
    "a group with the usual index": poetry_groups(CPU, 'version = "2.11.0", source = "main"'),
    "standard groups": '[dependency-groups]\ncpu = ["torch==2.11.0+cpu"]\ngpu = ["torch==2.11.0+cu126"]\n'
    + poetry_groups('source = "cpu"', 'source = "cu126"'),
    "extras": poetry_extras("extra == 'cpu'", "extra == 'gpu'"),
    "extras that are half parted": poetry_extras("extra == 'cpu' and extra != 'gpu'", "extra == 'gpu'"),
}


@pytest.mark.parametrize("rivals", RIVALS)
def test_builds_that_poetry_cannot_lock_together_are_parted(project, rivals):
    project.write([], RIVALS[rivals] + "[tool.poetry]\npackage-mode = false\n" + POETRY_SOURCES)
    assert "Incompatible constraints" in project.wg.call("poetry", "lock").err
    check = project.wg("check", *project.hosts("p100"))
    assert check.status == 1 and "contradict each other on torch" in check.out + check.err, check
    commands = project.init("p100", "runner")
    assert project.wg("check", *project.hosts("p100", "runner")).status == 0
    assert commands["p100"][-1] == "gpu" and commands["runner"][-1] == "cpu"
    for name, command in commands.items():
        assert project.after(*command)["torch"] == BUILDS[name]


def test_one_poetry_group_with_a_build_gets_extras_for_the_others(project):
    group = f"[tool.poetry.group.gpu]\noptional = true\ndependencies.torch = {{ {CU126} }}\n"
    project.write([], "[tool.poetry]\npackage-mode = false\n" + group + POETRY_SOURCES)
    for name, command in project.init("p100", "mi250x").items():
        assert project.after(*command)["torch"] == BUILDS[name]


@pytest.mark.parametrize(
    "tables",
    [
        poetry_groups(CPU + ', platform = "win32"', CU126 + ', platform = "linux"'),
        poetry_groups(CPU + ', python = "<3.9"', CU126),
        poetry_extras("extra == 'cpu' and extra != 'gpu'", "extra == 'gpu' and extra != 'cpu'"),
    ],
)
def test_builds_that_markers_keep_apart_are_left_to_poetry(project, tables):
    project.write([], tables + POETRY_SOURCES)
    assert project.wg("check", *project.hosts("p100")).status == 0
    assert project.wg("init", *project.hosts("p100"), "--json").json["status"] == "ok"
    assert project.wg.call("poetry", "lock").status == 0


def test_the_spaces_in_a_poetry_marker_do_not_matter(project):
    written = set()
    for sign in ("==", " == "):
        project.write([], poetry_extras(f"extra{sign}'cpu'", f"extra{sign}'gpu'") + POETRY_SOURCES)
        project.init("p100", "runner")
        written.add(str(project.tables).replace(" ", ""))
    assert len(written) == 1


def test_init_writes_nothing_that_poetry_cannot_lock(project):
    project.write([], poetry_groups(CPU.replace("2.11", "2.12"), CU126) + POETRY_SOURCES)
    before = project.path.read_text()
    run = project.wg("init", *project.hosts("p100"), "--write")
    assert run.status == 2 and "contradict each other on torch" in run.err and project.path.read_text() == before


def test_a_second_init_takes_back_none_of_the_projects_own_pins(project):
    project.write(["torch==2.11.0"], '[[tool.poetry.source]]\nname = "main"\nurl = "URL/simple"\n')
    project.init("p100")
    assert project.tables["project"]["dependencies"] == ["torch==2.11.0"]


def test_poetrys_own_notation_keeps_its_range(project):
    text = f"""[tool.poetry]\npackage-mode = false\n[tool.poetry.dependencies]\npython = "~{PYTHON}"
torch = {{ version = "~2.11", source = "old" }}  # why
[[tool.poetry.source]]\nname = "main"\nurl = "{project.index.url}/simple"
[[tool.poetry.source]]\nname = "old"\nurl = "{project.index.url}/whl/rocm7.2"\npriority = "explicit"\n"""
    project.path.write_text(text)
    assert project.after(*project.init("p100")["p100"])["torch"] == "2.11.0+cu126"
    assert "# why" in project.path.read_text() and "rocm" not in project.path.read_text()
    run = project.wg("init", *project.hosts("runner"), "--upgrade")
    assert "torch 2.11.0+cpu" in run.out and "p100 will no longer be served" in run.err


def test_pdm_takes_each_machines_build(project):
    project.write(["torch"], "[tool.pdm]\ndistribution = false\n")
    commands = project.init(*BUILDS)
    assert commands["p100"] == ["pdm", "install"]
    # PDM takes a tagged build for the untagged one of its version, so that one goes first.
    for name in ["rtx5090", "p100", "mi250x", "runner"]:
        assert project.after(*commands[name])["torch"] == BUILDS[name]


def test_machines_share_a_build_and_more_can_be_added(project):
    project.write(["torch==2.11.0+rocm7.2"])
    commands = project.init("p100", "a100", "mac")
    assert set(map(tuple, commands.values())) == {("uv", "sync")} and "dependency-groups" not in project.tables
    assert project.tables["project"]["dependencies"] == ["torch==2.11.0"]
    assert project.after("uv", "sync")["torch"] == "2.11.0+cu126"
    commands = project.init("runner", flags=["--add"])
    assert project.after(*commands["runner"])["torch"] == "2.11.0+cpu"
    assert project.after(*commands["a100"])["torch"] == "2.11.0+cu126"
    project.init("mi250x")
    assert [index["name"] for index in project.tables["tool"]["uv"]["index"]] == ["pytorch-rocm7-2"]
    assert project.after("uv", "sync")["torch"] == "2.11.0+rocm7.2"


@pytest.mark.parametrize(
    "marker", [", marker = \"sys_platform != 'darwin'\"", ", marker = \"os_name == 'nt'\"", "", None]
)
def test_another_platform_keeps_its_source(project, marker):
    project.index.add("torch", "2.11.0+cu128", channel="cu128", tag="py3-none-win_amd64")
    index = '[[tool.uv.index]]\nurl = "URL/whl/cu128"\n'
    source = f'name = "old"\nexplicit = true\n[tool.uv.sources]\ntorch = {{ index = "old"{marker} }}\n'
    project.write(["torch"], index + (source if marker is not None else ""))
    assert project.after(*project.init("p100")["p100"])["torch"] == "2.11.0+cu126"
    assert project.after("uv", "sync", "--locked", "--python-platform", "windows")["torch"] == "2.11.0+cu128"


def test_a_target_keeps_the_private_index_that_only_it_is_sent_to(project):
    own = project.index.add("torch", "2.11.0+team", channel="hidden", tag="py3-none-macosx_11_0_arm64")
    project.index.fault = lambda request: (
        request.path == "/team/torch/" and request.send(200, project.index.anchor(own))
    )
    index = '[[tool.uv.index]]\nname = "team"\nurl = "URL/team"\nexplicit = true\n'
    project.write(
        ["torch"], f"[tool.uv.sources]\ntorch = {{ index = 'team', marker = \"sys_platform == 'darwin'\" }}\n{index}"
    )
    project.init("mac", "p100")
    assert project.after("uv", "sync")["torch"] == "2.11.0+cu126"
    assert project.after("uv", "sync", "--locked", *MAC)["torch"] == "2.11.0+team"


def test_a_locked_version_stays_although_another_platform_has_another(project):
    project.write(["torch<2.12; sys_platform == 'linux'", "torch>=2.12; sys_platform != 'linux'"])
    assert project.wg.call("uv", "lock").status == 0
    project.write(["torch; sys_platform == 'linux'", "torch>=2.12; sys_platform != 'linux'"])
    commands = project.init("runner", flags=["--accelerator", "cpu"])
    assert project.after(*commands["runner"])["torch"] == "2.11.0+cpu"


def test_a_gpu_beside_a_profile_is_another_machine(project):
    project.write(["torch"])
    run = project.wg("init", *project.hosts("p100"), "--gpu", "none", "--driver", "550.54.15", "--write", "--json")
    assert project.wg("init", "--json").json["diff"] == ""
    assert {target["name"]: target["backend"] for target in run.json["targets"]} == {"p100": "cu126", "no GPU": "cpu"}


def test_all_groups_stay_default_and_an_optional_torch_stays_optional(project):
    project.write(["torch"], '[dependency-groups]\nlint = ["plain"]\n[tool.uv]\ndefault-groups = "all"\n')
    for name, command in project.init("p100", "runner").items():
        assert project.after(*command) == {"torch": BUILDS[name], "plain": "1.0"}
    assert project.tables["tool"]["uv"]["default-groups"] == "all"
    project.write(["plain"], '[project.optional-dependencies]\ntrain = ["app"]\n')
    for name, command in project.init("p100", "runner").items():
        assert project.after(*command)["torch"] == BUILDS[name]
    assert project.after("uv", "sync") == {"plain": "1.0"}


def test_an_extra_that_one_machine_cannot_have_costs_no_second_build(project):
    project.index.add("cupy-cuda13x", "13.6.0", tag=LINUX)
    project.write(["torch==2.11.0"], '[project.optional-dependencies]\nfast = ["cupy-cuda13x"]\n')
    assert list(project.init("a100", "p100").values()) == [["uv", "sync"]] * 2
    assert project.after("uv", "sync") == {"torch": "2.11.0+cu126"}


def test_the_projects_own_extras_are_used_and_joined(project):
    tables = """[project.optional-dependencies]\ncpu = ["torch"]\ngpu = ["torch", "plain"]
[tool.uv]\nconflicts = [[{ extra = "cpu" }, { extra = "gpu" }]]
[tool.uv.sources]\ntorch = [\n  { index = "a", extra = "cpu" },  # small\n  { index = "b", extra = "gpu" },\n]
[[tool.uv.index]]\nname = "a"\nurl = "URL/whl/cpu"\nexplicit = true
[[tool.uv.index]]\nname = "b"\nurl = "URL/whl/cu128"\nexplicit = true\n"""
    project.write([], tables)
    commands = project.init("rtx5090", "p100")
    assert [command[-1] for command in commands.values()] == ["gpu", "cu126"] and "# small" in project.path.read_text()
    assert project.after(*commands["p100"]) == {"torch": "2.11.0+cu126", "plain": "1.0"}
    assert project.after(*commands["rtx5090"])["torch"] == "2.11.0+cu128"
    assert project.after("uv", "sync", "--extra", "cpu")["torch"] == "2.12.0+cpu"


def test_an_extra_that_cannot_run_is_named_and_old_pythons_still_lock(project):
    project.index.add("torchaudio", "2.11.0+cu130", ["torch==2.11.0"], "cu130", LINUX)
    project.index.add("torchaudio", "2.11.0", ["torch==2.11.0"], tag="py3-none-macosx_11_0_arm64")
    project.index.add("torch", "1.7.1", python=">=3.6")
    for file in project.index.files:
        file.python = file.python or ">=3.10" * file.project.startswith("torch")
    project.write(["torch"], "[dependency-groups]\naudio = [\"torchaudio; python_version > '3.9'\"]\n", python=">=3.8")
    run = project.wg("init", *project.hosts("rtx5090", "p100"), "--write")
    assert run.status == 0 and "p100: the group audio cannot be had here" in run.err, run
    assert project.after("uv", "sync", "--group", "audio")["torchaudio"] == "2.11.0+cu130"
    assert project.after("uv", "sync", "--no-group", "cu130", "--group", "cu126") == {"torch": "2.11.0+cu126"}


def test_a_source_build_gets_the_locked_torch_and_its_variables(project):
    files = {"PKG-INFO": "Metadata-Version: 2.2\nName: torch-scatter\nVersion: 2.1.2\n", "csrc/a.cu": ""}
    project.index.add_source("torch-scatter", "2.1.2", {**files, "setup.py": "import torch\n"})
    project.write(["torch", "torch-scatter"])
    project.init("p100")
    uv = project.tables["tool"]["uv"]
    assert {"requirement": "torch", "match-runtime": True} in uv["extra-build-dependencies"]["torch-scatter"]
    assert uv["extra-build-variables"]["torch-scatter"]["TORCH_CUDA_ARCH_LIST"].startswith("6.0")
    commands = project.init("p100", "runner")
    assert "FORCE_CUDA=1" in commands["p100"] and commands["runner"][0] == "uv"
    assert "extra-build-variables" not in project.tables["tool"]["uv"]


@pytest.mark.parametrize("package", ["pyg-lib", "flash-attn"])
def test_a_publishers_wheels_go_with_each_build(project, package):
    index, python = project.index, "cp" + PYTHON.replace(".", "")
    tags = {"pyg-lib": "0.5.0+pt211{stack}", "flash-attn": "2.8.3+{major}torch2.11cxx11abiTRUE"}[package]
    wheels = {}
    for stack in ["cu126", "cu130"]:
        version = tags.format(stack=stack, major=stack[:4])
        wheels[stack] = index.add(package, version, ["torch"], "hidden", f"{python}-{python}-linux_x86_64")
    if package == "flash-attn":
        index.add_source(package, "2.8.3", {"setup.py": "import torch", "PKG-INFO": "Name: flash-attn\nVersion: 2.8.3"})

    def serve(request):
        for stack, wheel in wheels.items():
            if unquote(request.path) == f"/pyg/torch-2.11.0+{stack}.html":
                return request.send(200, index.anchor(wheel))
            if unquote(request.path) == f"/flash/v2.8.3/{wheel.name}":
                return index.send_file(request, wheel.content)

    index.fault = serve
    releases = "https://github.com/Dao-AILab/flash-attention/releases/download"
    project.wg.write(
        "wheelguard.toml", f"mirror = ['https://data.pyg.org/whl={index.url}/pyg', '{releases}={index.url}/flash']"
    )
    project.write(["torch==2.11.0", package])
    project.wg.write("ampere.json", {"python": PYTHON, "gpus": [{"name": "A100"}], "driver": "550.54.15"})
    commands = project.init("rtx5090", flags=["--host", "ampere.json", "--accelerator", "cuda"])
    for name, command in commands.items():
        got = project.after(*command)
        stack = got["torch"].partition("+")[2] or "cu130"
        assert got[package].lower() == tags.format(stack=stack, major=stack[:4]).lower(), name


def test_the_diff_is_what_write_does(project):
    project.write(["torch"], "\n[tool.other]\r\nkey = 'é'")
    before = project.path.read_bytes()
    project.path.write_bytes(before := before.replace(b"\r\n", b"\n").replace(b"\n", b"\r\n"))
    flags = ["--gpu", "p100,none", "--python", PYTHON]
    diff = project.wg("init", *flags, "--json").json["diff"]
    assert "\n+[dependency-groups]" in project.wg("init", *flags).out and project.path.read_bytes() == before
    project.wg.write("copy.toml", before)
    assert (
        project.wg.call("git", "apply", project.wg.write("d.diff", diff.replace("pyproject", "copy")), "-p0").status
        == 0
    )
    assert project.wg("init", *flags, "--write").status == 0
    assert project.path.read_bytes() == (project.wg.home / "copy.toml").read_bytes()


@pytest.mark.parametrize(
    ("dependencies", "rest", "flags", "status", "says"),
    [
        (["plain"], "", [], 0, "needs no change"),
        (["torch==2.11.0"], '[[tool.uv.index]]\nurl = "URL/whl/cu126"', [], 0, "needs no change"),
        (["torch>=2.12"], "", [], 1, "no code for"),
        (["absent"], "", [], 1, "absent"),
        (["torch"], "[tool.uv", [], 2, "pyproject.toml: not valid TOML at line 6"),
        (["torch"], "[tool.by-wheelguard]\ntargets = [{ name = 'a' }]", [], 2, "pyproject.toml:7"),
        (["torch"], "", ["--python", "3.7"], 2, "the project needs Python"),
        (["torch"], "", ["--tool", "pip"], 2, "wheelguard lock"),
        (["torch"], "", ["--torch-index-url", "URL/failing", "--retries", "0", "--upgrade"], 3, "recorded"),
    ],
)
def test_the_file_stays_as_it_was(project, dependencies, rest, flags, status, says):
    project.index.fault = lambda request: request.path.startswith("/failing") and request.send(503)
    project.write(dependencies, rest)
    before = project.path.read_bytes()
    flags = [flag.replace("URL", project.index.url) for flag in flags]
    run = project.wg("init", *project.hosts("a100" if status == 3 else "p100"), "--write", *flags)
    assert run.status == status and says in run.text and project.path.read_bytes() == before, run


def test_format_uv_leaves_a_mac_its_own_build(project):
    project.write(["app"])
    tables = project.wg("resolve", "-r", "pyproject.toml", *project.hosts("mi250x"), "--format", "uv")
    project.write(["app"], tables.out)
    assert project.after("uv", "sync")["torch"] == "2.11.0+rocm7.2"
    assert project.after("uv", "sync", "--locked", *MAC)["torch"] == "2.11.0"


def test_machines_that_share_a_build_each_get_their_own_verdict(wg, index, project):
    index.add("cupy-cuda12x", "13.6.0", tag=LINUX)
    index.add("jax-cuda13-pjrt", "0.8.0", tag=LINUX)
    project.write(["cupy-cuda12x", "jax-cuda13-pjrt"])
    run = wg("init", *project.hosts("a100", "runner"), "--json")
    assert [target["packages"][0]["fit"] for target in run.json["targets"]] == ["native", "cpu"], run
