import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tlscost.cli.output import Format, print_prose, print_rows, remark, say
from tlscost.metrics import METRICS
from tlscost.text.headings import heading, headings
from tlscost.text.prose import wrapped


@pytest.mark.parametrize(
    ("column", "expected"),
    [
        ("heap_peak_bytes", "Peak heap (bytes)"),
        ("round_trips", "Round trips"),
        ("latency_ms_high", "Latency, high (ms)"),
        ("bytes_per_second", "Speed (bytes/s)"),
        ("change_percent", "Change (%)"),
        ("total", "Total (instructions)"),
        ("suites", "Suites"),
        ("cpu_ns", "CPU time (ns)"),
        ("plain TCP", "Plain TCP"),
        ("mbedTLS with my_config", "mbedTLS with my_config"),
        ("Heap (kB)", "Heap (kB)"),
    ],
)
def test_a_column_is_headed_by_words_and_its_unit(column, expected):
    assert str(heading(column, "instructions")) == expected


@pytest.mark.parametrize("metric", METRICS)
def test_every_metric_gives_a_cost_its_unit(metric):
    assert headings(["cost"], {"cost": [1], "metric": [metric]})[0].unit


def test_a_unit_is_never_guessed():
    mixed = {"cost": [1, 2], "metric": ["cest", "cpu_ns"]}
    assert str(*headings(["cost"], mixed)) == "Cost"
    assert str(*headings(["cost"], {"cost": [1]})) == "Cost"
    assert str(*headings(["record"], {"record": ["alert"], "metric": ["cest"]})) == "Record"
    two = {"host": [1], "host_metric": ["cest"], "device": [2], "device_metric": ["cpu_ns"]}
    assert [each.unit for each in headings(["host", "device"], two)] == ["est. cycles", "ns"]


def test_headings_take_two_lines_only_in_a_table_that_is_too_wide(capsys):
    def lines(suite, kind=Format.TABLE):
        print_rows([{"suite": suite, "heap_peak_bytes": 40000}], ["suite", "heap_peak_bytes"], kind)
        return [line.split() for line in capsys.readouterr().out.splitlines()]

    assert lines("x")[0] == ["Suite", "Peak", "heap", "(bytes)"]
    assert lines("x" * 90)[:2] == [["Peak", "heap"], ["Suite", "(bytes)"]]
    assert " ".join(lines("x" * 90, Format.MARKDOWN)[0]) == "| Suite | Peak heap (bytes) |"
    assert lines("x", Format.CSV)[0] == ["suite,heap_peak_bytes"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("one two three four five six", ["one two three four", "five six"]),
        ("Why: one two three four five", ["Why: one two three", "     four five"]),
        ("  - one two three four five", ["  - one two three", "    four five"]),
        ("now run `tlscost run --out x` again", ["now run", "`tlscost run --out x`", "again"]),
        ("it takes just 250 ms in all", ["it takes just", "250 ms in all"]),
        ("it is used in TLS 1.3 too", ["it is used in", "TLS 1.3 too"]),
        ("see /a/very/long/path/to/a/file", ["see", "/a/very/long/path/to/a/file"]),
    ],
)
def test_where_prose_is_broken(text, expected):
    assert wrapped(text, 18) == expected


@given(st.text("aA1 -:`s", max_size=120), st.integers(20, 60))
def test_wrapping_loses_nothing_and_overruns_only_for_what_it_must_not_split(text, width):
    lines = wrapped(text, width)
    assert " ".join(lines).split() == text.split()
    if "`" not in text and not re.search(r"\S{4}|1 | {3}", text):
        assert max(map(len, lines)) <= width


def test_what_is_wrapped_in_a_pipe(capsys):
    text = " ".join(["word"] * 30)
    print_prose([text], Format.TABLE)
    print_prose([text], Format.MARKDOWN)
    remark(text)
    say(text)
    for stream in capsys.readouterr():
        assert list(map(len, stream.splitlines())) == [99, 49, 149]
