#!/usr/bin/env python3
"""Writes data/readings.txt anew, from the wheels that each well-known stack resolves to on the default index."""

import os
import subprocess
import sys
import tempfile
from datetime import date, timedelta
from itertools import product
from pathlib import Path

from stacks import DRIVER, STACKS

ROOT = Path(__file__).resolve().parent.parent
PYTHONS = ["3.10", "3.11", "3.12", "3.13"]
# The newest is the likeliest to need all of a wheel read.
GPUS = ["h100", "a100", "rtx5090"]
# People pin what was the newest when they began.
DAYS_AGO = [45, 90]
TARGETS = [(gpu, 0) for gpu in GPUS] + [(GPUS[0], days) for days in DAYS_AGO]


def main(program: str = str(ROOT / "build/wheelguard")) -> None:
    # This machine's own constraints or indexes would lead to other wheels than users get.
    variables = {name: value for name, value in os.environ.items() if not name.startswith(("PIP_", "WHEELGUARD_"))}
    variables["PIP_CONFIG_FILE"] = os.devnull
    with tempfile.TemporaryDirectory() as folder:
        draft = Path(folder, "readings.txt")
        command = [program, "facts", f"--readings={draft}", f"--cache-dir={folder}"]
        command += ["--torch-index-url=none", f"--driver={DRIVER}", "--platform=linux_x86_64", "--glibc=2.36"]
        for python, (gpu, days), requirements in product(PYTHONS, TARGETS, STACKS.values()):
            print(python, gpu, days, *requirements, flush=True)
            cutoff = {"WHEELGUARD_EXCLUDE_NEWER": str(date.today() - timedelta(days))} if days else {}
            case = [f"--python={python}", f"--gpu={gpu}", *requirements]
            subprocess.run([*command, *case], env=variables | cutoff, check=True)
        (ROOT / "data/readings.txt").write_text(draft.read_text())


if __name__ == "__main__":
    main(*sys.argv[1:])
