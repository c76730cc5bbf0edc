"""Times wheelguard beside uv and pip on loopback, and prints the tables of docs/speed.md."""

import argparse
import json
import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import bench_index

BUILD = Path(__file__).resolve().parent.parent / "build"
WHEELGUARD = os.path.abspath(os.environ.get("WHEELGUARD_BENCH_PROGRAM", BUILD / "wheelguard"))
LATENCY_MS = 30
REAL_ROOTS = [["jupyterlab", "transformers"], ["vllm"]]


@dataclass
class Timing:
    ms: float
    megabytes: float
    output: str


class Bench:
    def __init__(self, home: Path) -> None:
        self.home = home
        self.statuses = {0}
        self.variables = {"HOME": str(home), "PATH": "/usr/bin:/bin", "PIP_CONFIG_FILE": os.devnull}

    def run(self, command: list[str], cold: bool) -> tuple[float, str]:
        if cold:
            shutil.rmtree(self.home / ".cache", ignore_errors=True)
        start = time.perf_counter()
        run = subprocess.run(command, env=self.variables, cwd=self.home, capture_output=True, text=True)
        elapsed = (time.perf_counter() - start) * 1000
        if run.returncode not in self.statuses:
            sys.exit(f"{' '.join(command)} failed:\n{run.stderr}")
        return elapsed, run.stdout

    def measure(self, commands: list[list[str]], runs: int, cold: bool = False) -> list[Timing]:
        """The median of `runs`, after one that warms what is to be warm and one that measures memory.

        The commands take turns, so that a slow spell of the machine is slow for all.
        """
        timings = []
        for command in commands:
            output = self.run(command, cold)[1]
            self.run(["/usr/bin/time", "-qf%M", "-opeak", *command], cold)
            timings.append(Timing(0, int((self.home / "peak").read_text()) / 1024, output))
        rounds = [[self.run(command, cold)[0] for command in commands] for _ in range(runs)]
        for timing, times in zip(timings, zip(*rounds)):
            timing.ms = statistics.median(times)
        return timings

    def compare(self, title: str, base: str, cold: bool, lines: list[str], python: str, channel: str = "") -> None:
        """With no `channel`, all comes from one index that holds no wheels, so none is looked into."""
        (self.home / "in.txt").write_text("\n".join(lines))
        ours = [
            WHEELGUARD,
            "resolve",
            "-rin.txt",
            "--format=requirements",
            "--only-binary=:all:",
            f"--python={python}",
            f"-i{base}/simple",
        ]
        if channel:
            ours += [f"--torch-index-url={base}/whl", "--gpu=v100", "--driver=565.1", "--glibc=2.28"]
        else:
            ours += ["--torch-index-url=none", "--gpu=h100", "--driver=600.1", "--read-budget=0"]
        ours += ["--accelerator=cu111"] if channel == "cu111" else []
        # uv and pip are told the channel, so they have less to do.
        index = f"{base}/whl/{channel}" if channel else f"{base}/simple"
        uv = [
            str(BUILD / "venv/bin/uv"),
            "pip",
            "compile",
            "in.txt",
            "--no-annotate",
            "--only-binary=:all:",
            f"--default-index={index}",
        ]
        uv += [f"--python={os.path.realpath(sys.executable)}", f"--python-version={python}"]
        pip = [sys.executable, "-m", "pip", "install", "--dry-run", "-Iqrin.txt", "--report=-", f"-i{index}"]
        pip += [f"--python-version={python}", "--only-binary=:all:", "--target=none", "--disable-pip-version-check"]
        mine, theirs = self.measure([ours, uv], 7 if cold else 60, cold)
        if not cold:
            self.run(pip, cold)
        pip_ms, report = self.run(pip, cold)
        by_pip = " ".join("{name}=={version}".format(**entry["metadata"]) for entry in json.loads(report)["install"])
        differing = (pins(mine.output) ^ pins(theirs.output)) | (pins(mine.output) ^ pins(by_pip))
        cells = [
            f"{title} ({len(pins(mine.output))})",
            "cold" if cold else "warm",
            f"{mine.ms:.1f}",
            f"{theirs.ms:.1f}",
        ]
        cells += [f"{mine.ms / theirs.ms:.2f}", f"{pip_ms:.0f}", f"{mine.megabytes:.0f} / {theirs.megabytes:.0f}"]
        print("|", " | ".join([*cells, " ".join(sorted(differing)) or "same"]), "|", flush=True)

    def scale(self, title: str, sizes: list[bench_index.Site], roots: list[str]) -> None:
        timings = []
        for site in sizes:
            with bench_index.serving(site, 0) as base:
                command = [WHEELGUARD, "resolve", *roots, "--python=3.11", "--gpu=none", f"-i{base}/simple"]
                timings.append(self.measure([command], 3, cold=True) + self.measure([command], 10))
        (small_cold, small_warm), (large_cold, large_warm) = timings
        ratios = (
            large_warm.ms / small_warm.ms,
            large_cold.ms / small_cold.ms,
            large_cold.megabytes / small_cold.megabytes,
        )
        print("|", title, "|", " | ".join(f"{ratio:.1f}" for ratio in ratios), "|", flush=True)

    def beside(self, title: str, ours: list[str], theirs: list[str]) -> None:
        mine, other = self.measure([[WHEELGUARD, *ours]], 10)[0].ms, self.run(theirs, False)[0]
        other = min(other, self.run(theirs, False)[0])
        print(f"{title}: {mine:.0f} ms against {other:.0f} ms, a ratio of {mine / other:.3f}", flush=True)


def pins(text: str) -> set[str]:
    """Without setuptools, of which the channels have a stale copy."""
    found = re.findall(r"(?<!\S)([\w.-]+)===?(\S+)", re.sub("#.*", "", text))
    return {f"{re.sub('[_.]', '-', name.lower())}=={version}" for name, version in found if name != "setuptools"}


@contextmanager
def replica(latency_ms: int) -> Iterator[str]:
    command = [
        sys.executable,
        "-B",
        f"{os.environ['WHEELGUARD_TEST_DATA']}/index/serve.py",
        f"--latency-ms={latency_ms}",
    ]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            assert server.stdout
            yield server.stdout.readline().strip()
        finally:
            server.terminate()


def resolving(bench: Bench) -> None:
    real = bench_index.Recording(BUILD / "bench-recording.json", WHEELGUARD)
    print("| work (packages) | cache | wheelguard, ms | uv, ms | ratio | pip, ms | MB, ours / uv | answers |")
    print("|---" * 8 + "|")
    for cold in (False, True):
        latency = LATENCY_MS if cold else 0
        if "WHEELGUARD_TEST_DATA" in os.environ:
            with replica(latency) as base:
                bench.compare("torch 1.9.0", base, cold, ["torch==1.9.0"], "3.8", "cu111")
                bench.compare(
                    "torch, vision, audio", base, cold, ["torch", "torchvision", "torchaudio"], "3.11", "cu126"
                )
        else:
            print("The torch rows need the replica in WHEELGUARD_TEST_DATA.", file=sys.stderr)
        with bench_index.serving(real.site, latency, real.fetch) as base:
            for roots in REAL_ROOTS:
                bench.compare(", ".join(roots), base, cold, roots, "3.11.0")
                real.save()
        with bench_index.serving(bench_index.backtracking(300), latency) as base:
            bench.compare("back through 300 versions", base, cold, ["a", "b<=1.1"], "3.11")


def scaling(bench: Bench) -> None:
    print("\n| ten times the | warm time | cold time | memory |\n|---|---|---|---|")
    bench.scale("packages, from 100", [bench_index.tree(count, 10, 5) for count in (100, 1000)], ["p0"])
    bench.scale("versions, from 100", [bench_index.tree(20, count, 5) for count in (100, 1000)], ["p0"])
    bench.scale("files, from 20", [bench_index.tree(20, 20, count) for count in (20, 200)], ["p0"])
    bench.scale(
        "versions to go back through, from 200",
        [bench_index.backtracking(count) for count in (200, 2000)],
        ["a", "b<=1.1"],
    )


def recipes(bench: Bench) -> None:
    """The same requirements alone, as the last step of a Dockerfile, and in a folder of five files that name them."""
    step = "pip install -r requirements.txt\n"
    files = {"requirements.txt": "p0\n", "Dockerfile": f"FROM python:3.11-bookworm\nCOPY . .\nRUN {step}"}
    files |= {"install.sh": "pip install p0\n", "README.md": "```\npip install p0\n```\n"}
    files["environment.yml"] = "name: a\ndependencies: [python=3.11, pip: [p0]]\n"
    for name, text in files.items():
        (bench.home / name).write_text(text)
    print("\n| check, of 100 packages | requirements.txt, ms | Dockerfile, ms | folder of 5, ms |\n|---|---|---|---|")
    for cold in (False, True):
        with bench_index.serving(bench_index.tree(100, 10, 5), LATENCY_MS if cold else 0) as base:
            check = [WHEELGUARD, "check", "--python=3.11", "--gpu=h100", "--torch-index-url=none", f"-i{base}/simple"]
            timings = bench.measure(
                [[*check, "requirements.txt"], [*check, "Dockerfile"], check], 7 if cold else 30, cold
            )
        print("|", "cold" if cold else "warm", "|", " | ".join(f"{timing.ms:.1f}" for timing in timings), "|")


def main() -> None:
    parser = argparse.ArgumentParser(prog="tools/bench", description=__doc__)
    parser.add_argument(
        "parts",
        nargs="*",
        help="some of resolve, scale, recipes and hook; or download, install, scan, stacks or unseen",
    )
    parser.add_argument("--torch-python", help="also time doctor, and inspect, on this Python's CUDA torch")
    parser.add_argument("--cuobjdump", default=shutil.which("cuobjdump"), help="the program to time inspect against")
    options = parser.parse_args()
    parts = options.parts or ["resolve", "scale", "recipes", "hook"]
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(Path(folder))
        if "resolve" in parts:
            resolving(bench)
        if "scale" in parts:
            scaling(bench)
        if "recipes" in parts:
            recipes(bench)
        if options.torch_python:
            python = options.torch_python
            target = [f"--python={python}", "--gpu=h100", "--driver=600.1"]
            bench.beside("\ndoctor", ["doctor", *target], [python, "-m", "torch.utils.collect_env"])
            library = str(next(Path(python).parents[1].glob("lib/*/site-packages/torch/lib/libtorch_cuda.so")))
            if options.cuobjdump:
                bench.beside("inspect", ["inspect", library, *target], [options.cuobjdump, "-lelf", library])
        if "hook" in parts:
            bench.variables["LOADEDMODULES"] = "python/3.7:cudatoolkit/11.0:cuda/11.0/cudnn/8.0:pytorch/1.7.0"
            warm, idle = bench.measure([[WHEELGUARD, "hook"], ["true"]], 300)
            first = bench.measure([[WHEELGUARD, "hook"]], 10, cold=True)[0]
            print(f"hook: {warm.ms:.1f} ms warm, {first.ms:.0f} ms with an empty cache; `true` takes {idle.ms:.1f} ms")


if __name__ == "__main__":
    main()
