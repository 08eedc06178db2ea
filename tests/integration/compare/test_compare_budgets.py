"""Budgets, on measured folders and on copies of them with one figure changed."""

import json
import re
import shutil

import pytest

from support import FIXTURE, ROOT, rows, tlscost
from support.made_primitives import line, made_primitives
from tlscost.store.reference import reference_folder
from tlscost.targets import TARGETS

EMULATED = FIXTURE.with_name("format-1-emulated")
IMPORTED = FIXTURE.with_name("format-1-imported")
TUNED = ROOT / "tests/fixtures/release/tune/winner"
COLUMNS = {"heap": "heap_peak_bytes", "stack": "stack_peak_bytes", "bytes": "sent_bytes"}


def compare(*arguments, status=0):
    """Its output as one line. A word with `=` is a budget."""
    words = [w for a in arguments for w in (["--budget", a] if "=" in str(a) else [a])]
    result = tlscost("compare", *words, status=status)
    return " ".join((result.stdout + result.stderr).split())


def edit(folder, name, change):
    """`change` alters a line in place, or returns the lines that replace it."""
    lines = []
    for text in (folder / name).read_text().splitlines():
        entry = json.loads(text)
        replaced = change(entry)
        lines += [entry] if replaced is None else replaced
    (folder / name).write_text("".join(f"{json.dumps(each)}\n" for each in lines))


def set_figure(folder, name, client, server=1000):
    values = {"client": client, "server": server}

    def of_peers(entry):
        for peer, costs in entry.get("peers", {}).items():
            costs["resources"][COLUMNS[name]] = values[peer]

    if name in COLUMNS:
        edit(folder, "measurements.jsonl", of_peers)
    else:
        edit(folder, "footprints.jsonl", lambda e: e.update({f"{name}_bytes": values[e["peer"]]}))


def with_default_server(*folders):
    for folder in folders:
        manifest = json.loads((folder / "manifest.json").read_text())
        manifest["build"]["stand_in"] = {"peer": "server"}
        (folder / "manifest.json").write_text(json.dumps(manifest))


@pytest.fixture
def pair(tmp_path):
    """Of one configuration."""
    folders = [shutil.copytree(EMULATED, tmp_path / name) for name in ("old", "new")]
    for folder in folders:
        first = (folder / "measurements.jsonl").read_text().splitlines(keepends=True)[0]
        (folder / "measurements.jsonl").write_text(first)
    return folders


def add_configuration(folder, **fields):
    def doubled(entry):
        return [entry, entry | {"cell": entry["cell"] | {"payload_bytes": 7}} | fields]

    edit(folder, "measurements.jsonl", doubled)


@pytest.mark.parametrize(
    ("name", "origin"),
    [("heap", "emulated"), ("stack", "emulated"), ("bytes", "emulated"), ("flash", "measured")],
)
def test_each_limit_is_a_strict_bound_and_a_miss_is_named(pair, name, origin):
    set_figure(pair[0], name, 3000)
    set_figure(pair[1], name, 3990)
    met = compare(*pair, *(f"{name}={limit}" for limit in ("33%", "+990B", "3990")))
    assert met.startswith("Passed") and "Large rise" not in met
    missed = compare(*pair, *(f"{name}={n}" for n in ("32.9%", "+989B", "3989")), status=3)
    worst = rf"Failed: 1 of 2 [^:]*Worst: 3,000 to 3,990 bytes \(\+33.00%\)[ a-z]*, {origin}, in "
    assert len(re.findall(worst + r"the client of TLS_\w+ at \w+\.", missed)) == 3
    unasked = compare(*pair)
    assert unasked.startswith(f"Of 2 handshake costs: 2 unchanged. Large rise in {name}.")
    assert "3,000 to 3,990 bytes (+33.00%)" in unasked


def test_a_rise_and_a_ceiling_hold_together_and_each_peer_can_be_chosen(pair):
    set_figure(pair[0], "heap", 9000, 1000)
    set_figure(pair[1], "heap", 9000, 1100)
    text = compare(*pair, "heap=10kB", "heap=2%", status=3)
    assert text.startswith("Failed: 1 of 2 heap peaks rose") and "in the server of" in text
    assert "Met: none of 2 heap peaks is above 10,000 bytes. Worst: 9,000 bytes" in text
    assert text.endswith("error: --budget heap=2% is not met.")
    compare(*pair, "heap=2%", "--peer", "client")
    assert "Large rise in heap" in compare(*pair, "heap=2kB", "--peer", "server")
    assert "Large rise in heap" in compare(*pair, "--fail-above", "2%")
    set_figure(pair[1], "heap", 9450, 1050)
    assert "Large rise" not in compare(*pair)


def test_one_folder_is_held_against_ceilings(pair):
    new = pair[1]
    cost = max(int(row["new"]) for row in rows("compare", *pair) if row["section"] == "cell")
    assert compare(new, f"cost={cost}").startswith("Passed")
    assert f"Worst: {cost:,} instructions, emulated" in compare(new, f"cost={cost - 1}", status=3)
    assert "takes two folders" in compare(new, "heap=1MB", "heap=2%", status=2)
    assert "Pass OLD and NEW" in compare(new, status=2)
    assert "holds no number for high" in compare(new, "heap=1MB", "--levels", "all,high", status=2)


def test_what_only_the_new_folder_has_meets_the_ceilings(pair):
    old, new = pair
    set_figure(new, "heap", 99_000)
    add_configuration(new)
    assert "2 of 4 heap peaks are above" in compare(old, new, "heap=98kB", status=3)
    assert "Not checked: a rise in 1 configuration for which OLD" in compare(old, new, "stack=0%")
    assert "2 missing from NEW" in compare(new, old, "heap=1MB", status=3)


def test_what_does_not_run_never_passes_in_silence(pair):
    old, new = pair
    add_configuration(new, status="failed", reason="it ran out of heap", peers={})
    for folders in ([old, new], [new]):
        text = compare(*folders, "heap=1MB", "stack=1MB", status=3)
        assert text.startswith("Failed: 1 configuration gave no figure for heap, stack. One is")
        assert "it ran out of heap" in text
    assert "NEW failed in 1 configuration" in compare(old, new, "heap=0%")
    add_configuration(old, status="unsupported", reason="this build lacks it", peers={})
    assert "Not checked: 1 configuration that the build does not" in compare(old, "heap=1MB")
    edit(old, "measurements.jsonl", lambda e: e.update(status="unsupported", reason="no", peers={}))
    assert "cannot be checked" in compare(old, "heap=1MB", status=2)
    assert "nothing is left to compare" in compare(EMULATED, old, "flash=1MB", status=3)


def test_a_budget_without_figures_is_bad_input(pair):
    old, new = pair
    assert "They come with an emulated run" in compare(FIXTURE, FIXTURE, "flash=2%", status=2)
    assert "was imported" in compare(IMPORTED, IMPORTED, "heap=2%", status=2)
    assert "Write a count" in compare(old, new, "cost=5ms", status=2)
    edit(new, "footprints.jsonl", lambda entry: [] if entry["peer"] == "server" else None)
    assert "1 configuration gave no figure for flash" in compare(old, new, "flash=2%", status=3)
    (old / "footprints.jsonl").unlink()
    assert f"{old} holds no sizes" in compare(old, new, "flash=2%", status=2)
    compare(old, new, "flash=1MB", "--peer", "client")


def test_a_time_is_a_ceiling_on_timings_with_a_warning():
    text = compare(FIXTURE, "cost=1us", "--metric", "cpu_ns", status=3)
    assert "above 0.001 ms of CPU time" in text and "cpu_ns drifts" in text


def test_the_default_peer_counts_only_for_its_bytes_and_for_fail_above(pair):
    with_default_server(*pair)

    def slower(entry):
        for span in entry["peers"]["server"]["spans"]:
            span[3] = [[2 * count for count in sample] for sample in span[3]]

    edit(pair[1], "measurements.jsonl", slower)
    for name in ("heap", "bytes"):
        set_figure(pair[1], name, 101, 99_000)
    assert "Not checked: the server, which is the default" in compare(*pair, "heap=1kB", "cost=2%")
    assert "in the server of" in compare(*pair, "bytes=1kB", status=3)
    compare(*pair, "--fail-above", "2%", status=3)
    for folders in (pair, pair[1:]):
        assert "of yours" in compare(*folders, "heap=1MB", "--peer", "server", status=2)


def test_flash_is_that_of_the_whole_configuration_where_that_is_known(pair):
    old, new = pair
    set_figure(new, "whole_flash", 900_000)
    assert "900,000 bytes for the whole configuration" in compare(*pair, "flash=800kB", status=3)
    # Like is held against like.
    assert "for one suite alone" in compare(*pair, "flash=0%")
    set_figure(old, "whole_flash", 800_000)
    assert "800,000 to 900,000" in compare(*pair, "flash=10%", status=3)
    assert "for the whole configuration" in compare(TUNED, "flash=1MB")


def test_flash_of_a_cipher_that_was_not_linked_is_predicted():
    folder = reference_folder(TARGETS["cortex-m4"], "3.6")
    flags = ["--suites", "ECDHE-ECDSA-AES128-CCM8", "--levels", "normal", "--protocol", "tls1.2"]
    assert "for one suite alone, predicted, in" in compare(folder, "flash=1kB", *flags, status=3)


def test_a_budgets_rows_and_columns_come_last(pair):
    set_figure(pair[0], "heap", 3000)
    set_figure(pair[1], "heap", 4000)
    plain = rows("compare", *pair)
    assert rows("compare", *pair, "--fail-above", "2%") == plain
    found = rows("compare", *pair, "--budget", "heap=2%", status=3)
    assert list(found[0]) == [*plain[0], "budget", "met"]
    assert found[:-2] == [row | {"budget": "", "met": ""} for row in plain]
    shown = ("section", "budget", "quantity", "peer", "old", "new", "origin", "met")
    assert [",".join(row[name] for name in shown) for row in found[-2:]] == [
        "budget,heap=2%,heap_peak_bytes,client,3000,4000,emulated,no",
        "budget,heap=2%,heap_peak_bytes,server,1000,1000,emulated,yes",
    ]


def test_primitives_have_budgets_for_memory_and_code(tmp_path):
    old, new = (
        made_primitives(tmp_path / str(size), [line("sha256", 16, 1000, code_bytes=size)])
        for size in (2000, 2400)
    )
    text = compare(old, new, "flash=10%", "stack=200B", status=3)
    assert "2,000 to 2,400 bytes (+20.00%), measured, in sha256 of 16 bytes" in text
    assert "Large rise in flash" in compare(old, new)
    compare(new, "heap=0B", "cost=1k")
    compare(new, "stack=199B", status=3)
    assert "sends nothing" in compare(old, new, "bytes=2%", status=2)


def test_the_default_output_is_short_even_when_all_has_changed():
    folders = (reference_folder(TARGETS["cortex-m4"], each) for each in ("2.28", "3.6"))
    lines = tlscost("compare", *folders, "--suites", "ECDHE-ECDSA,PSK").stdout.splitlines()
    assert len(lines) < 55 and max(map(len, lines)) <= 100
