import re
import subprocess
from collections import Counter

import pytest

from support import ECDHE_ECDSA, FIXTURE, REFERENCE, rows, tlscost


@pytest.mark.parametrize("metric", ["cest", "cpu_ns"])
def test_each_split_sums_to_the_total(sweep, metric):
    chosen = ["--suites", ECDHE_ECDSA, "--metric", metric]
    sums = Counter()
    for row in rows("explain", sweep, *chosen):
        sums[row["peer"], row["section"]] += int(row["cost"])
    cells = rows("table", sweep, *chosen)
    assert len(cells) == 2
    for cell in cells:
        for section in ("component", "message", "operation"):
            assert sums[cell["peer"], section] == int(cell["total"])
        assert ((cell["peer"], "function") in sums) == (metric == "cest")


def test_the_hottest_functions_are_callgrind_annotates(sweep):
    flags = ["--suites", ECDHE_ECDSA, "--peer", "server", "--metric", "instructions", "--top", "6"]
    listed = [row for row in rows("explain", sweep, *flags) if row["section"] == "function"]
    profile = sweep / f"raw/low/server.callgrind.out.{ECDHE_ECDSA}.64.64"
    command = ["callgrind_annotate", "--show=Ir", "--sort=Ir", "--auto=no", profile]
    found = re.findall(
        r"([\d,]+) \(.*?%\)\s+\?\?\?:(\S+)", subprocess.check_output(command, text=True)
    )
    expected = [(name, cost.replace(",", "")) for cost, name in found[:6]]
    assert len(expected) == 6
    assert [(row["function"], row["cost"]) for row in listed] == expected


def test_one_cell_must_be_meant():
    assert "takes one suite" in tlscost("explain", FIXTURE, status=2).stderr
    assert (
        "one of: 64" in tlscost("explain", FIXTURE, "--suites", 168, "--bytes", 9, status=2).stderr
    )
    result = tlscost("explain", REFERENCE, "--suites", 168)
    assert result.stdout.startswith("TLS_PSK_WITH_AES_128_GCM_SHA256 at level normal")
    assert "--levels and --bytes choose" in result.stderr
    assert "no raw profile" in result.stderr
