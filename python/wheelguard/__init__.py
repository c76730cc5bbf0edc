"""The `wheelguard` program, installed by pip. `python -m wheelguard` runs it for that Python."""

from importlib.metadata import files
from pathlib import Path


def program() -> Path:
    """Where the installer put the executable, which depends on how it was told to install."""
    recorded = [Path(file.locate()) for file in files("wheelguard") or [] if file.match("bin/wheelguard")]
    # `pip install --target` moves it after writing the record.
    for path in [*recorded, Path(__file__).parents[1] / "bin/wheelguard"]:
        if path.is_file():
            return path.resolve()
    raise FileNotFoundError("wheelguard's executable is missing. Install the package again.")
