#!/usr/bin/env python3
"""Prints the index that pip uses when it has no configuration."""

import os
import re
import subprocess
import sys


def main() -> None:
    variables = {name: value for name, value in os.environ.items() if not name.startswith("PIP_")}
    variables.update(PIP_CONFIG_FILE=os.devnull, COLUMNS="1000")
    for pip in ([sys.executable, "-m", "pip"], ["pip3"], ["pip"]):
        try:
            run = subprocess.run(
                [*pip, "install", "--help"], env=variables, capture_output=True, text=True, check=False
            )
        except OSError:
            continue
        found = re.search(r"--index-url.*?\(default:?\s+(https://[^\s)]+)", run.stdout, re.DOTALL)
        if found:
            print(found.group(1))
            return
    sys.exit("No pip was found to ask for its default index. Install pip, or set -Ddefault_index=URL.")


if __name__ == "__main__":
    main()
