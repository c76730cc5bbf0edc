"""Times the well-known stacks beside uv, on the real default index and with default settings."""

import argparse
import os
import statistics
import sys
import tempfile
from pathlib import Path

from bench import BUILD, WHEELGUARD, Bench
from stacks import DRIVER, STACKS

PYTHON = "3.12"
COLD_RUNS = 3
WARM_RUNS = 5


def received_megabytes() -> float:
    """By the whole machine, which must be idle otherwise."""
    interfaces = Path("/proc/net/dev").read_text().splitlines()[2:]
    return sum(int(line.partition(":")[2].split()[0]) for line in interfaces) / 1e6


def online_bench(home: Path) -> Bench:
    bench = Bench(home)
    routes = ("SSL_CERT_FILE", "https_proxy", "HTTPS_PROXY")
    bench.variables.update({name: os.environ[name] for name in routes if name in os.environ})
    return bench


def cold_runs(bench: Bench, commands: list[list[str]]) -> list[tuple[float, float]]:
    """Each command's median seconds and megabytes. They take turns."""

    def once(command: list[str]) -> tuple[float, float]:
        before = received_megabytes()
        return bench.run(command, cold=True)[0] / 1000, received_megabytes() - before

    rounds = [[once(command) for command in commands] for _ in range(COLD_RUNS)]
    return [
        (statistics.median(run[0] for run in runs), statistics.median(run[1] for run in runs)) for runs in zip(*rounds)
    ]


def compare(bench: Bench, title: str) -> None:
    (bench.home / "in.txt").write_text("\n".join(STACKS[title]))
    ours = [WHEELGUARD, "resolve", "-rin.txt", f"--python={PYTHON}", "--gpu=h100", f"--driver={DRIVER}"]
    uv = [str(BUILD / "venv/bin/uv"), "pip", "compile", "in.txt", f"--python-version={PYTHON}"]
    uv += [f"--python={os.path.realpath(sys.executable)}"]
    # --refresh passes over the readings that are compiled in.
    cold = cold_runs(bench, [ours, [*ours, "--refresh"], uv])
    mine, theirs = bench.measure([ours, uv], WARM_RUNS)
    cells = [title, *(f"{seconds:.2f} s, {megabytes:.0f} MB" for seconds, megabytes in cold)]
    cells += [f"{cold[0][0] / cold[2][0]:.2f}", f"{mine.ms:.0f} / {theirs.ms:.0f}", f"{mine.ms / theirs.ms:.2f}"]
    print("|", " | ".join([*cells, f"{mine.megabytes:.0f} / {theirs.megabytes:.0f}"]), "|", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(prog="tools/bench stacks", description=__doc__)
    parser.add_argument("stacks", nargs="*", help=f"some of {', '.join(STACKS)}")
    titles = parser.parse_args().stacks or STACKS
    print("| stack | cold | cold, all unknown | uv, cold | ratio | warm ms, ours / uv | ratio | warm MB, ours / uv |")
    print("|---" * 8 + "|")
    with tempfile.TemporaryDirectory() as folder:
        bench = online_bench(Path(folder))
        bench.statuses.add(1)  # A refusal is an answer too.
        for title in titles:
            compare(bench, title)


if __name__ == "__main__":
    main()
