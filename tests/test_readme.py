"""The README's figures are those that the commands print today."""

import re
from xml.etree import ElementTree

from support import REFERENCE, ROOT, rows, tlscost
from tlscost.wording import brief


def test_the_examples():
    text = (ROOT / "README.md").read_text()
    examples = re.findall(r"```console\n\$ tlscost (.*?)\n(.*?)```", text, re.DOTALL)
    assert len(examples) == 2
    for command, shown in examples:
        assert tlscost(*command.split(), cwd=ROOT).stdout.startswith(shown)


def test_the_chart():
    labels = set(ElementTree.parse(ROOT / "docs/images/components-normal.svg").getroot().itertext())
    means = rows("table", REFERENCE, "--by", "key-exchange", "--levels", "normal")
    assert len(means) == 20
    assert {brief(float(row["total"])) for row in means} <= labels
