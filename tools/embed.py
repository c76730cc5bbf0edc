#!/usr/bin/env python3
"""embed.py OUT.cpp FILE...: compiles data files into the program, less the columns that only people read."""

import sys
from pathlib import Path

UNUSED_COLUMNS = {"source", "note"}


def without_unused_columns(table: str) -> str:
    rows = [line.split("\t") for line in table.splitlines()]
    for number, row in enumerate(rows, start=1):
        if len(row) != len(rows[0]):
            raise ValueError(f"line {number} has {len(row)} fields, and the header {len(rows[0])}")
    kept = [i for i, name in enumerate(rows[0]) if name not in UNUSED_COLUMNS]
    return "".join("\t".join(row[i] for i in kept) + "\n" for row in rows)


def entry(path: Path) -> str:
    text = path.read_text(encoding="utf-8")
    if path.suffix == ".tsv":
        try:
            text = without_unused_columns(text)
        except ValueError as error:
            sys.exit(f"{path}: {error}")
    return f'    if (name == "{path.name}") return R"embedded({text})embedded"sv;\n'


def main(out: str, *paths: str) -> None:
    Path(out).write_text(
        '#include "base/embedded.hpp"\n\n'
        "std::string_view wg::embedded_file(std::string_view name) {\n"
        "    using namespace std::string_view_literals;\n"
        + "".join(entry(Path(path)) for path in paths)
        + "    return {};\n}\n",
        encoding="utf-8",
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
