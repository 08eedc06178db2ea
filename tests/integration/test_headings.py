"""Tables for people are headed by words, whichever command prints them."""

import re
import shlex

import pytest

from support import ROOT, tlscost

RELEASE = ROOT / "tests/fixtures/release"
# One for each shape of table that needs no build.
LINES = re.findall(r"^\$ tlscost (.*)", (RELEASE / "columns.txt").read_text(), re.MULTILINE)


@pytest.mark.parametrize("line", LINES)
def test_no_heading_is_a_columns_name(line):
    words = shlex.split(line)
    if words[0] in ("recommend", "predict", "compare"):
        words.append("--verbose")
    text = tlscost(*words, "--format", "markdown", cwd=RELEASE).stdout
    heads = re.findall(r"^(\|.*)\n\| -+:? \|", text, re.MULTILINE)
    assert heads or line.startswith("compare")  # which has no table when nothing changed
    assert [head for head in heads if "_" in head] == []
