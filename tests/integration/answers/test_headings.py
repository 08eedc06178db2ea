"""Tables for people are headed by words, whichever command prints them."""

import re
import shlex

import pytest

from support import ROOT, tlscost

RELEASE = ROOT / "tests/fixtures/release"
# One for each shape of table that needs no build.
TRANSCRIPT = (RELEASE / "columns.txt").read_text()
LINES = re.findall(r"^\$ tlscost (.*)", TRANSCRIPT, re.MULTILINE)
COLUMNS = set(re.findall(r"(?<=,)\w+_\w+", TRANSCRIPT))


@pytest.mark.parametrize("line", LINES)
def test_no_heading_or_caption_has_a_columns_name(line):
    words = shlex.split(line)
    if words[0] in ("recommend", "predict", "compare"):
        words.append("--verbose")
    text = tlscost(*words, "--format", "markdown", cwd=RELEASE).stdout
    heads = re.findall(r"^(\|.*)\n\| -+:? \|", text, re.MULTILINE)
    assert heads or line.startswith("compare")  # which has no table when nothing changed
    assert [head for head in heads if "_" in head] == []
    prose = re.sub(r"^\|.*", "", text, flags=re.MULTILINE)
    assert COLUMNS.intersection(re.findall(r"\w+", prose)) == set()
