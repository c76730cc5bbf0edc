"""Times large GPU wheels that have no reading yet, beside uv's install of them, cold and on the real default index."""

import argparse
import os
import shutil
import statistics
import sys
import tempfile
from pathlib import Path

from bench import BUILD, WHEELGUARD
from bench_stacks import COLD_RUNS, online_bench, received_megabytes
from stacks import DRIVER

WHEELS = ["vllm", "sglang-kernel", "libcudf-cu12", "libcuvs-cu12", "onnxruntime-gpu", "ctranslate2"]


def compare(folder: Path, name: str, flags: list[str]) -> None:
    bench = online_bench(folder)
    uv = str(BUILD / "venv/bin/uv")
    # This passes over the readings that are compiled in.
    bench.variables |= {"WHEELGUARD_REFRESH": "1", "WHEELGUARD_GPU": "h100", "WHEELGUARD_DRIVER": DRIVER}
    bench.variables |= {"VIRTUAL_ENV": str(folder / "env"), "PATH": f"{folder}/env/bin:{BUILD}/venv/bin:/usr/bin:/bin"}
    install = ["pip", "install", *flags, name]

    def once(command: list[str]) -> tuple[float, float]:
        shutil.rmtree(folder / "env", ignore_errors=True)
        bench.run([uv, "venv", "env", f"--python={os.path.realpath(sys.executable)}"], cold=True)
        os.sync()  # Or this run would pay for writing what the last one unpacked.
        before = received_megabytes()
        return bench.run(command, cold=True)[0] / 1000, received_megabytes() - before

    commands = [[WHEELGUARD, "resolve", *flags, name], [WHEELGUARD, "uv", *install], [uv, *install]]
    rounds = [[once(command) for command in commands] for _ in range(COLD_RUNS)]
    medians = [[statistics.median(values) for values in zip(*runs)] for runs in zip(*rounds)]
    cells = [f"{seconds:.2f} s, {megabytes:.0f} MB" for seconds, megabytes in medians]
    cells += [f"{seconds / medians[2][0]:.2f}" for seconds, _ in medians[:2]]
    print("|", " | ".join([name, *cells]), "|", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(prog="tools/bench unseen", description=__doc__)
    parser.add_argument("wheels", nargs="*", help=f"by default {', '.join(WHEELS)}")
    parser.add_argument("--deps", action="store_true", help="install their dependencies too")
    arguments = parser.parse_args()
    print("| wheel | resolve | wheelguard uv pip install | uv pip install | ratio, resolve | ratio, install |")
    print("|---" * 6 + "|")
    for name in arguments.wheels or WHEELS:
        with tempfile.TemporaryDirectory() as folder:
            compare(Path(folder), name, [] if arguments.deps else ["--no-deps"])


if __name__ == "__main__":
    main()
