"""Runs each C++ test case, and checks the layering of the source."""

import functools
import re
import subprocess

import pytest
from harness import BUILD, ROOT

UNIT_TESTS = BUILD / "tests/unit-tests"
LAYERS = (
    "base packaging,binary,pubgrub gpu facts machine identify judge resolve explain report os contents cache,http"
    " index,probe config hosts installers source answer recipes check guard init hook doctor"
    " inspect,wheelhouse,survey cli"
)


def cases(*options):
    listing = subprocess.check_output([UNIT_TESTS, "--list-test-cases", "--no-version", *options], text=True)
    return [line for line in listing.splitlines() if not line.startswith(("[doctest]", "==="))]


CASES = cases("--no-skip", "--test-suite-exclude=served")  # test_inspect.py runs those.
NEED_DATA = cases("--no-skip", "--test-suite=oracles")


def test_there_are_cases_with_and_without_outside_data():
    assert set() < set(NEED_DATA) < set(CASES)


@pytest.mark.parametrize("name", CASES)
def test_case(request, wg, name):
    variables = {"WHEELGUARD_TEST_DATA": str(request.getfixturevalue("data"))} if name in NEED_DATA else {}
    run = wg.call(UNIT_TESTS, "--test-case=" + name.replace(",", "?"), env=variables)
    # doctest also exits with 0 where the name matched nothing.
    assert run.status == 0 and re.search(r"test cases: +1 \| +1 passed", run.out), run


def test_a_folder_includes_only_lower_layers():
    layer = {name: number for number, names in enumerate(LAYERS.split()) for name in names.split(",")}
    for path in (ROOT / "src").rglob("*.?pp"):
        for folder in re.findall(r'#include "(\w+)/', path.read_text()):
            own = path.relative_to(ROOT / "src").parts[0]
            assert folder in (own, "wheelguard") or layer[folder] < layer[own], f"{path} includes {folder}"


def test_a_file_includes_the_header_of_each_name_that_it_uses():
    """Files are compiled in batches, where a neighbour's includes hide a missing one until the batches change."""
    source = ROOT / "src"
    texts = {path: path.read_text() for path in source.rglob("*.?pp")}
    code = {path: re.sub(r'//.*|R"\((?s:.*?)\)"|\'.\'|"(?:\\.|[^"\\\n])*"', "", text) for path, text in texts.items()}
    declared = {path: set(re.findall(r"\w+", text)) for path, text in code.items() if path.suffix == ".hpp"}
    exported = set()
    for path in declared:
        exported.update(re.findall(r"^(?:struct|class|enum class|using) (\w+)", code[path], re.MULTILINE))
        exported.update(re.findall(r"^[\w\[][^=(\n]* (\w+)\(", code[path], re.MULTILINE))

    @functools.cache
    def visible(path):
        headers = [source / name for name in re.findall(r'#include "(.+)"', texts[path]) if source / name in texts]
        return set().union(*(declared[header] | visible(header) for header in headers))

    for path in source.rglob("*.cpp"):
        used = set(re.findall(r"(?<![\w.>:])([A-Z]\w+|\w+(?=\())", code[path]))
        own = set(re.findall(r"\b(?:struct|class|using)\.* (\w+)", code[path]))
        own.update(re.findall(r"(?<!return)(?<!throw)(?:\w|\w[>&*]+) (?=(\w+)(?:\(| =))", code[path]))
        assert (used & exported) - own - visible(path) == set(), path
