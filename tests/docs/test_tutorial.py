"""The tutorial's commands run as they are written, and print what it shows."""

import re
import shlex

import pytest

from support import ROOT, tlscost

TEXT = (ROOT / "docs/tutorial.md").read_text()
STEPS = re.findall(r"```console\n\$ tlscost (.*?)\n(.*?)```", TEXT, re.DOTALL)
NUMBER = re.compile(r"(?<![\w.])\d[\d,]*(?:\.\d+)?")


def parts(line):
    numbers = [float(each.replace(",", "")) for each in NUMBER.findall(line)]
    return NUMBER.sub("#", line).split(), numbers


def follow(steps, folder, tolerance):
    assert steps
    for command, shown in steps:
        result = tlscost(*shlex.split(command), cwd=folder, status=3 * ("nothing fits" in shown))
        printed = map(parts, (result.stdout + result.stderr).splitlines())
        for line in shown.splitlines():
            words, numbers = parts(line)
            # One iterator for all lines, so that they must come in this order.
            is_printed = line == "..." or (words, pytest.approx(numbers, rel=tolerance)) in printed
            assert is_printed, f"{line}\n\n{result.stdout}"


def test_the_steps_that_read_the_reference_results(tmp_path):
    assert [command.split()[0] for command, _ in STEPS[:3]] == ["recommend", "predict", "tune"]
    follow(STEPS[:2], tmp_path, tolerance=0)


@pytest.mark.slow
def test_the_steps_that_build(keys, tmp_path):
    # Other keys move a count by a percent or two, which can change the second of two digits.
    follow(STEPS[2:], tmp_path, tolerance=0.1)
    header = (tmp_path / "runs/sensor/mbedtls_config.h").read_text()
    assert "#define MBEDTLS_SSL_SESSION_TICKETS" in header
