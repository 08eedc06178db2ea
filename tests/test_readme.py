"""The README's figures are those that the commands print today."""

import re
from xml.etree import ElementTree

import pytest

from support import REFERENCE, ROOT, rows, tlscost
from tlscost.targets import EMULATED
from tlscost.wording import brief


@pytest.mark.parametrize(("page", "count"), [("README.md", 2), ("docs/crosscheck.md", 1)])
def test_the_examples(page, count):
    text = (ROOT / page).read_text()
    examples = re.findall(r"```console\n\$ tlscost (.*?)\n(.*?)```", text, re.DOTALL)
    assert len(examples) == count
    for command, shown in examples:
        assert tlscost(*command.split(), cwd=ROOT).stdout.startswith(shown)


def test_the_chart():
    labels = set(ElementTree.parse(ROOT / "docs/images/components-normal.svg").getroot().itertext())
    means = rows("table", REFERENCE, "--by", "key-exchange", "--levels", "normal")
    assert len(means) == 20
    assert {brief(float(row["total"])) for row in means} <= labels


@pytest.mark.parametrize("target", EMULATED)
def test_the_findings_of_the_crosscheck(target):
    table = rows("crosscheck", "--library", "2.28", "--target", target)
    fit = next(row for row in table if row["over"] == "key_exchange")
    extras = [float(row["extra_percent"]) for row in table if row["change"] == "choice"]
    scale, correlation, median, worst = (
        float(fit[name])
        for name in ("scale", "rank_correlation", "median_error_percent", "worst_error_percent")
    )
    line = f"| `{target}` | {scale:.2f} | {correlation:.3f} | {median:.0f}% | {worst:.0f}% | "
    line += f"{len(extras)} of 36 leaves | {max(extras):.0f}% |"
    assert line in (ROOT / "docs/crosscheck.md").read_text()
    one_sided = [row for row in table if row["optimize_for"] in ("client", "server")]
    assert {row["level"] for row in one_sided} <= {"low"}
