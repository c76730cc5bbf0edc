"""The wrappers under the installers' own settings, each beside the installer alone."""

import base64
import shlex
import shutil

import pytest
from harness import installed
from small_index import LINUX, SmallIndex, torch_version_file

A100 = ["--gpu", "a100", "--driver", "580.65.06"]
P100 = ["--gpu", "p100", "--driver", "580.65.06"]
UV, PIP = ["uv", "pip"], ["pip"]
DATES = {"2.8.0": "2025-08-06", "2.9.1": "2025-11-12", "2.11.0": "2026-03-23", "1.0": "2025-01-01", "2.0": "2026-01-01"}


class DatedIndex(SmallIndex):
    """Its main pages state when each file was uploaded. Those of the torch index do not."""

    def entry(self, file):
        return {**super().entry(file), "upload-time": DATES.get(file.name.split("-")[1], "2025-01-01") + "T12:00:00.5Z"}


@pytest.fixture
def public(wg):
    server = DatedIndex()
    wg.use(server.url)
    for version, default in [("2.8.0", "cu128"), ("2.9.1", "cu128"), ("2.11.0", "cu130")]:
        server.add_builds("torch", version, default, "cpu cu126 rocm6.4")
    for version in ("1.0", "2.0", "3.0rc1"):
        server.add("plain", version)
        server.add("tool", version, ["plain"])
    server.add("app", "1.0", ["torch>=2.9"])
    server.site = wg.activate()
    yield server
    server.close()


@pytest.fixture
def private():
    server = SmallIndex()
    server.add("plain", "0.5")
    server.add_builds("torch", "2.8.0", "cu128", "")
    yield server
    server.close()


def empty(site):
    for path in site.iterdir():
        if not path.name.startswith("pip"):
            shutil.rmtree(path)


def arrange(wg, settings, **names):
    """Writes the settings that are files, and returns those that are variables."""
    filled = {name: text.format(**names) for name, text in settings.items()}
    for name in [name for name in filled if "." in name]:
        wg.write(name, filled.pop(name))
    return filled


EXTRA = '[[index]]\nurl = "{private}"\n'
DATED_INDEX = '[[index]]\nurl = "{public}"\ndefault = true\nexclude-newer = "2025-12-01"'
SAME_AS_ALONE = [
    # Only ordinary packages.
    (UV, "tool", {"UV_EXCLUDE_NEWER": "2025-12-01"}, "plain 1.0"),
    (UV, "tool", {"UV_RESOLUTION": "lowest", "UV_PRERELEASE": "allow"}, "plain 1.0"),
    (UV, "tool", {"UV_PRERELEASE": "allow"}, "plain 3.0rc1"),
    (UV, "tool", {"UV_OVERRIDE": "o.txt", "o.txt": "plain==1.0"}, "plain 1.0"),
    (UV, "tool", {"uv.toml": EXTRA}, "plain 0.5"),
    (UV, "tool", {"uv.toml": 'index-strategy = "unsafe-best-match"\n' + EXTRA}, "plain 2.0"),
    (UV, "tool", {"pyproject.toml": "broken ["}, "plain 2.0"),
    (UV, "-r run.py", {"run.py": '# /// script\n# dependencies = ["tool"]\n# ///\n'}, "plain 2.0"),
    (PIP, "tool", {"PIP_CONSTRAINT": "c.txt", "c.txt": "plain<2", "PIP_PRE": "1"}, "plain 1.0"),
    (PIP, "tool", {"PIP_EXTRA_INDEX_URL": "{private}"}, "plain 2.0"),
    # torch, where the installer's own pick runs.
    (UV, "torch", {"UV_EXCLUDE_NEWER": "2025-11-12"}, "torch 2.9.1"),
    (
        UV,
        "torch",
        {"uv.toml": 'exclude-newer = "2020-01-01"\nexclude-newer-package = {{torch = false}}'},
        "torch 2.11.0",
    ),
    (UV, "torch", {"pyproject.toml": '[tool.uv]\nconstraint-dependencies = ["torch<2.9"]'}, "torch 2.8.0"),
    (UV, "app", {"UV_OVERRIDE": "o.txt", "o.txt": "torch==2.8.0"}, "torch 2.8.0"),
    (UV, "torch>=2.9", {"UV_RESOLUTION": "lowest-direct"}, "torch 2.9.1"),
    (UV, "torch", {"uv.toml": 'resolution = "highest"\n[pip]\nresolution = "lowest"'}, "torch 2.8.0"),
    (UV, "torch --resolution highest", {"UV_RESOLUTION": "lowest"}, "torch 2.11.0"),
    (UV, "torch --index {private}", {}, "torch 2.8.0"),
    (UV, "plain --default-index own", {"uv.toml": EXTRA + 'name = "own"\nexplicit = true'}, "plain 0.5"),
    (UV, "torch", {"uv.toml": 'index-strategy = "unsafe-first-match"\n' + EXTRA}, "torch 2.8.0"),
    (UV, "app", {"uv.toml": 'index-strategy = "unsafe-first-match"\n' + EXTRA}, "torch 2.11.0"),
    (UV, "torch", {"uv.toml": DATED_INDEX, "UV_DEFAULT_INDEX": ""}, "torch 2.9.1"),
    (UV, "torch --config-file other.toml", {"other.toml": EXTRA}, "torch 2.8.0"),
    (UV, "torch", {"uv.toml": EXTRA, "UV_NO_CONFIG": "0"}, "torch 2.8.0"),
    (UV, "torch", {"uv.toml": EXTRA, "UV_NO_CONFIG": "1"}, "torch 2.11.0"),
    (UV, "--directory sub -r r.txt", {"sub/uv.toml": EXTRA, "sub/r.txt": "torch"}, "torch 2.8.0"),
    (UV, "-r r.txt", {"r.txt": "-i {private}\ntorch"}, "torch 2.11.0"),
    (PIP, "torch", {"PIP_UPLOADED_PRIOR_TO": "2025-11-12"}, "torch 2.8.0"),
]


@pytest.mark.parametrize("command, words, settings, expected", SAME_AS_ALONE)
def test_the_wrapper_installs_what_the_installer_alone_does(wg, public, private, command, words, settings, expected):
    env = arrange(wg, settings, private=f"{private.url}/simple", public=f"{public.url}/simple")
    line = [*command, "install", *words.format(private=f"{private.url}/simple").split()]
    alone = wg.call(*line, env=env)
    theirs = installed(public.site)
    assert tuple(expected.split()) in theirs.items(), alone
    empty(public.site)
    run = wg(*line, *A100, env=env)
    assert (run.status, installed(public.site)) == (0, theirs) and "all the same" not in run.err, run


@pytest.mark.parametrize(
    "command, words, settings, torch",
    [
        (UV, "torch", {"UV_EXCLUDE_NEWER": "2025-12-01"}, "2.9.1+cu126"),
        (PIP, "torch", {"PIP_UPLOADED_PRIOR_TO": "2025-12-01"}, "2.9.1+cu126"),
        (UV, "torch", {"UV_TORCH_BACKEND": "cpu"}, "2.11.0+cpu"),
        (UV, "app", {"UV_OVERRIDE": "o.txt", "o.txt": "torch==2.9.1+rocm6.4"}, "2.9.1+cu126"),
        (UV, "torch", {"UV_CONSTRAINT": "c.txt", "c.txt": "torch==2.9.1+rocm6.4"}, "2.9.1+cu126"),
        (PIP, "app", {"PIP_CONSTRAINT": "c.txt", "c.txt": "torch==2.9.1+rocm6.4"}, "2.9.1+cu126"),
        (PIP, "--no-deps", {"PIP_REQUIREMENT": "r.txt", "r.txt": "torch==2.11.0+rocm6.4"}, "2.11.0+cu126"),
        (UV, "app", {"UV_EXCLUDE": "x.txt", "x.txt": "torch"}, None),
    ],
)
def test_a_setting_picks_the_version_and_the_target_the_build(wg, public, command, words, settings, torch):
    if "UV_TORCH_BACKEND" in settings:
        # Were the variable to reach uv, it would leave the loopback index.
        run = wg(*command, "install", words, *P100, "--dry-run", env={**settings, "TMPDIR": str(wg.home)})
        assert run.out.startswith("env -u UV_TORCH_BACKEND "), run
    run = wg(*command, "install", words, *P100, env=arrange(wg, settings))
    assert (run.status, installed(public.site).get("torch")) == (0, torch), run


def test_a_cutoff_that_cannot_be_read_is_named(wg, public):
    run = wg(*UV, "install", "torch", *A100, env={"UV_EXCLUDE_NEWER": "01.12.2025"})
    assert "cannot read the cutoff '01.12.2025'" in run.err and not installed(public.site), run


def test_pips_variable_for_upgrading_holds(wg, public):
    wg.call(*UV, "install", "torch==2.8.0")
    run = wg("pip", "install", "torch", *A100, env={"PIP_UPGRADE": "1"})
    assert installed(public.site) == {"torch": "2.11.0"}, run


def test_a_private_index_keeps_its_versions_and_as_far_as_they_run_its_builds(wg, public, private):
    line = [*UV, "install", "torch", "--index", f"{private.url}/simple", *P100]
    run = wg(*line)
    assert installed(public.site) == {"torch": "2.8.0+cu126"}, run
    empty(public.site)
    private.add("torch", "2.7.1+cu118", tag=LINUX, files={"torch/version.py": torch_version_file("2.7.1", "cu118")})
    run = wg(*line, "--refresh")
    assert installed(public.site) == {"torch": "2.7.1+cu118"}, run


def test_uvs_login_for_a_named_index_is_used(wg, public, private):
    login = "Basic " + base64.b64encode(b"me:p/w@1").decode()
    private.fault = lambda request: request.headers["Authorization"] != login and request.send(401)
    env = {"UV_INDEX": f"my-own={private.url}/simple", "UV_INDEX_MY_OWN_USERNAME": "me"}
    run = wg(*UV, "install", "torch", *A100, env={**env, "UV_INDEX_MY_OWN_PASSWORD": "p/w@1"})
    assert installed(public.site) == {"torch": "2.8.0"} and "warning" not in run.err, run


PROJECT = '[project]\nname = "demo"\nversion = "1"\ndependencies = ["torch"]\n[tool.uv]\npackage = false\n'
PROXY = """[[index]]\nname = "far"\nurl = "{private}/far"\nartifact-base-url = "{private}/far/"
[[proxy-index]]\nname = "near"\nurl = "{private}/simple"\nproxy-for = "far"\nartifact-base-url = "{private}/"
"""


@pytest.mark.parametrize("case", ["stored login", "ignored status", "proxy", "cutoff"])
def test_uv_pip_and_uv_sync_read_one_set_of_settings(wg, public, private, case):
    login = "Basic " + base64.b64encode(b"me:p w").decode()
    settings, private.fault, torch = {
        "stored login": (
            EXTRA,
            lambda request: request.headers["Authorization"] != login and request.send(401),
            "2.8.0",
        ),
        "ignored status": (EXTRA + "ignore-error-codes = [403]", lambda request: request.send(403), "2.11.0"),
        "proxy": (PROXY.replace("{private}", private.url), private.fault, "2.8.0"),
        "cutoff": ('exclude-newer = "2025-12-01"', private.fault, "2.9.1"),
    }[case]
    env = arrange(wg, {"site.toml": settings, "UV_CONFIG_FILE": "site.toml"}, private=f"{private.url}/simple")
    wg.write("pyproject.toml", PROJECT)
    assert wg.call("uv", "auth", "login", private.url, "-u", "me", "--password", "p w").status == 0
    for words in (["pip", "install", "torch", "--dry-run"], ["lock"]):
        run = wg("uv", *words, *A100, env={**env, "TMPDIR": str(wg.home)})
        assert run.status == 0 and f"torch {torch} (" in run.err and "all the same" not in run.err, run
    assert f'name = "torch"\nversion = "{torch}"' in (wg.home / "uv.lock").read_text()


def test_uv_sync_runs_where_only_our_own_request_fails(wg, public):
    public.fault = lambda request: not request.headers["User-Agent"].startswith("uv") and request.send(401)
    wg.write("pyproject.toml", PROJECT)
    run = wg("uv", "sync", "--active", *A100)
    assert installed(public.site) == {"torch": "2.11.0"} and "HTTP 401" in run.err, run


def test_uv_takes_an_index_over_plain_http(wg, public):
    env = {"UV_DEFAULT_INDEX": "http://index.invalid/simple", "http_proxy": public.url, "no_proxy": "127.0.0.1"}
    run = wg(*UV, "install", "torch==2.8.0", *A100, env=env)
    assert installed(public.site) == {"torch": "2.8.0"} and "warning" not in run.err, run


def test_a_projects_sources_hold_and_what_cannot_be_copied_is_not_rewritten(wg, public):
    project = (
        '[project]\nname = "demo"\nversion = "1"\ndependencies = ["torch"]\n[tool.uv.sources]\ntorch = {index = "t"}\n'
    )
    index = '[[tool.uv.index]]\nname = "t"\nexplicit = true\nurl = "{}/whl/{}"\n'
    line = [*UV, "install", "-r", "pyproject.toml", *A100]
    wg.write("pyproject.toml", project + index.format(public.url, "rocm6.4"))
    run = wg(*line)
    assert run.status == 1 and "AMD" in run.err and not installed(public.site), run
    wg.write("pyproject.toml", '[tool.uv]\nconstraint-dependencies = ["torch==2.8.0+rocm6.4"]')
    run = wg(*UV, "install", "torch", *A100)
    assert run.status == 1 and "pyproject.toml:2 asks for" in run.err and "Write torch==2.8.0" in run.err, run
    wg.write("pyproject.toml", project + index.format(public.url, "cu126"))
    run = wg(*line)
    assert installed(public.site) == {"torch": "2.11.0+cu126"}, run


def test_requirements_from_a_pipe_reach_the_installer(wg, public):
    run = wg(*UV, "sync", "-", *P100, stdin="torch\nplain\n")
    assert installed(public.site) == {"torch": "2.11.0+cu126", "plain": "2.0"}, run


@pytest.mark.parametrize("command", [PIP, UV], ids=["pip", "uv"])
def test_of_a_native_and_a_manylinux_wheel_the_installers_pick_is_judged(wg, public, command):
    for tag in (LINUX, "py3-none-manylinux_2_17_x86_64"):
        public.add("twin", "1.0", ["torch"] * (tag == LINUX), tag=tag)
    run = wg(*command, "install", "twin", *P100)
    assert installed(public.site).get("torch") == ("2.11.0+cu126" if command == PIP else None), run
    assert wg("check", "twin", *P100).status == 1


def test_the_printed_command_installs_a_chosen_pre_release(wg, public):
    public.add("needy", "1.0", ["plain>2.0"])
    public.add("pair", "1.0", ["plain", "needy"])
    answer = wg("resolve", "pair", *A100)
    command = next(line for line in answer.out.splitlines() if "pip install" in line)
    run = wg.call(*shlex.split(command[command.index("pip install") :]))
    assert installed(public.site).get("plain") == "3.0rc1", run


@pytest.mark.parametrize("other, status", [("unsafe-best-match", 0), ("first-index", 1)])
def test_two_projects_go_on_to_a_later_index_unless_one_forbids_it(wg, public, private, other, status):
    head = '[project]\nname = "{}"\nversion = "1"\ndependencies = {}\n[tool.uv]\nindex-strategy = "{}"\n'
    own = f'[[tool.uv.index]]\nname = "own"\nurl = "{private.url}/simple"\n'
    first = wg.write("a/pyproject.toml", head.format("a", ["plain>=1"], "unsafe-first-match") + own)
    second = wg.write("b/pyproject.toml", head.format("b", [], other))
    for one, two in [(first, second), (second, first)]:
        run = wg.resolve("-r", one, "-r", two, *A100)
        assert run.status == status, run
