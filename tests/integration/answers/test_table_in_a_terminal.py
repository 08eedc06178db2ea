"""On a real pseudo-terminal, a long table gives way to its summary."""

import os
import re
import subprocess
from contextlib import suppress

import pytest

from support import DEADLINE_S, TLSCOST
from support.in_process import ask, rows
from tlscost.text.formatting import brief

LONG = ["table", "--target", "esp32c3"]


def in_a_terminal(*arguments):
    ours, theirs = os.openpty()
    environment = os.environ | {"COLUMNS": "100"}
    with subprocess.Popen(
        [*TLSCOST, *arguments], stdout=theirs, stderr=theirs, env=environment
    ) as process:
        os.close(theirs)
        output = b""
        with os.fdopen(ours, "rb", buffering=0) as terminal, suppress(OSError):  # EIO is its end
            while piece := terminal.read(2**16):
                output += piece
        assert process.wait(DEADLINE_S) == 0, output
    return output.decode().splitlines()


def test_the_summary_fits_a_screen_and_has_the_tables_figures():
    lines, table = in_a_terminal(*LONG), rows(*LONG)
    assert len(lines) <= 30
    assert max(map(len, lines)) <= 100
    blank = sum(not row["total"] for row in table)
    assert f"Summary of {len(table):,} rows, of which {blank} have no number" in lines
    plain = {"level": "normal", "resume": "none", "client_auth": "no", "group_choice": "level"}
    plain |= {"key_exchange": "PSK", "peer": "client", "status": "ok"}
    totals = [int(row["total"]) for row in table if plain.items() <= row.items()]
    psk = next(re.split(r"  +", line) for line in lines if line.startswith("PSK "))
    assert psk[1] == f"{brief(min(totals))} to {brief(max(totals))}"
    for words in ("Emulated", "instructions", "--all", "--format csv", "--by key-exchange"):
        assert words in " ".join(lines)


@pytest.mark.parametrize("view", ["operations", "messages", "break-even", "record-sizes"])
def test_every_long_view_has_a_summary(view):
    library = "3.6" if view == "record-sizes" else "2.28"
    chosen = [] if view in ("break-even", "record-sizes") else ["--levels", "normal"]
    lines = in_a_terminal("table", "--library", library, "--view", view, *chosen)
    assert lines[2].startswith("Summary of ")  # after the source, and the end of its series
    assert len(lines) < 50


@pytest.mark.parametrize("flags", ["--all", "--format csv", "--format markdown", "--suites PSK"])
def test_rows_that_were_asked_for_or_are_few_are_all_there(flags):
    piped = ask(*LONG, *flags.split()).stdout.splitlines()
    shown = in_a_terminal(*LONG, *flags.split())
    count = len(rows(*LONG, *(flags.split() if "PSK" in flags else [])))
    for lines in (piped, shown):
        assert sum("TLS_" in line for line in lines) == count
