#!/usr/bin/env python3
"""tidy.py BUILD_DIR: runs clang-tidy on every source file.

Most of clang-tidy's time goes into the standard headers, so the files of a folder are checked as one unit.
A folder that has passed is not checked again until a source, a header or the configuration changes.
"""

import hashlib
import json
import os
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
# libstdc++ 12 calls a function that it has itself deprecated.
QUIET_LIBRARY = "-Wno-deprecated-declarations"


def flags_of(build: Path) -> list[str]:
    """Those of all the project's targets together."""
    entries = json.loads((build / "compile_commands.json").read_text())
    words = [
        word for entry in entries if "subprojects" not in entry["output"] for word in shlex.split(entry["command"])
    ]
    return list(dict.fromkeys(word for word in words if word.startswith(("-I", "-D", "-std", "-isystem"))))


def check(folder: Path, flags: list[str], build: Path) -> bool:
    sources = sorted(folder.glob("*.cpp"))
    unit = build / "tidy" / f"{folder.name}.cpp"
    unit.write_text("".join(f'#include "{path}"  // NOLINT(bugprone-suspicious-include)\n' for path in sources))
    inputs = [ROOT / ".clang-tidy", *sources, *sorted(ROOT.glob("[ist]*/**/*.hpp"))]
    digest = hashlib.sha256(b"".join(path.read_bytes() for path in inputs)).hexdigest()
    stamp = unit.with_suffix(".passed")
    if stamp.exists() and stamp.read_text() == digest:
        return True
    command = [
        "clang-tidy-19",
        "--quiet",
        f"--config-file={ROOT / '.clang-tidy'}",
        str(unit),
        "--",
        *flags,
        QUIET_LIBRARY,
    ]
    run = subprocess.run(command, cwd=build, capture_output=True, text=True, check=False)
    if run.returncode == 0:
        stamp.write_text(digest)
    else:
        print(run.stdout or run.stderr)
    return run.returncode == 0


def main(build: Path) -> int:
    (build / "tidy").mkdir(exist_ok=True)
    flags = flags_of(build)
    folders = sorted({path.parent for top in ("src", "tests") for path in (ROOT / top).rglob("*.cpp")})
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        results = list(pool.map(lambda folder: check(folder, flags, build), folders))
    return 0 if results and all(results) else 1


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]).resolve()))
