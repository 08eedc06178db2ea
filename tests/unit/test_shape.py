"""Rules of the code's shape that no linter holds. import-linter has the layers."""

import ast
from collections import defaultdict

import pytest

from support import ROOT

SOURCES = {
    file.relative_to(ROOT): ast.parse(file.read_text())
    for folder in ("tlscost", "profiler", "analysis")
    for file in (ROOT / folder).rglob("*.py")
    if file.resolve() == file
}


@pytest.fixture(autouse=True)
def _the_sources_are_found():
    assert len(SOURCES) > 150


def test_no_class_name_means_two_things():
    homes = defaultdict(list)
    for file, tree in SOURCES.items():
        for node in tree.body:
            if isinstance(node, ast.ClassDef):
                homes[node.name.lstrip("_")].append(str(file))
    assert {name: files for name, files in homes.items() if len(files) > 1} == {}


def test_only_the_command_line_prints_or_exits():
    found = {
        str(file)
        for file, tree in SOURCES.items()
        for node in ast.walk(tree)
        if isinstance(node, ast.Call) and ast.unparse(node.func) in ("print", "sys.exit")
        if not file.is_relative_to("tlscost/cli")
    }
    # ESP-IDF's build runs this one as a script.
    assert found == {"profiler/backends/mbedtls/probes.py"}
