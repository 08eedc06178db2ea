"""Physical quantities, as people type them."""

import math
from collections.abc import Callable

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tlscost.errors import InputError
from tlscost.text.quantities import (
    parse_capacity,
    parse_current,
    parse_duration,
    parse_frequency,
    parse_rate,
    parse_voltage,
)
from tlscost.text.ranges import Range, parse_range

Parser = Callable[[str, str], float]


def parse_battery(flag: str, text: str) -> float:
    return parse_capacity(flag, text).coulombs(volts=3)


PARSERS = (
    parse_duration,
    parse_frequency,
    parse_rate,
    parse_current,
    parse_voltage,
    parse_battery,
)
READINGS: list[tuple[Parser, float, list[str]]] = [
    (
        parse_duration,
        1.5,
        ["1.5 s", "1,5s", "1500ms", "1 500 MS", "1.5e3 ms", "1s 500ms"],
    ),
    (parse_duration, 0.0015, ["1.500 ms"]),
    (parse_duration, 0.5, [".5s", "0,500 s", " 500000\u00b5s ", "500,000.0 us"]),
    (parse_duration, 5400, ["90 min", "89m60s", "1.5h", "1h30m", "1 hour 30 minutes", "5400 sec"]),
    (parse_duration, 86_400, ["1d", "24 Hours", "86,400,000ms"]),
    (parse_frequency, 160e6, ["160MHz", "160 mhz", "0.16GHz", "160\u202fMHz"]),
    (parse_rate, 50e3, ["50 kbit/s", "50kbps", "50Kbps", "50kbit", "50 kbits per second"]),
    (parse_rate, 48e3, ["6 kB/s", "6KB/s", "6kBps", "6000 bytes/s", "0.048 Mbps"]),
    (parse_rate, 8192, ["1 KiB/s", "8Kibit/s"]),
    (parse_current, 5e-6, ["5\u00b5A", "5\u03bcA", "5uA", "0.005 mA", "5000nA"]),
    (parse_voltage, 3.3, ["3.3V", "3V3", "3300 mV", "3,3 v"]),
    (parse_battery, 810, ["225mAh", "225 mA\u00b7h", "225 mA h", "225MAH", "0.225Ah"]),
    (parse_battery, 8640, ["2.400Ah", "2 400 mAh", "7.2Wh", "25.92 kJ"]),
]


@pytest.mark.parametrize(("parse", "value", "spellings"), READINGS)
def test_spellings_agree(parse: Parser, value: float, spellings: list[str]) -> None:
    assert {text: parse("--x", text) for text in spellings} == dict.fromkeys(spellings, value)


@pytest.mark.parametrize(
    ("parse", "text", "choices"),
    [
        (parse_duration, "2", "2ms, 2s or 2min"),
        (parse_duration, "10m", "10ms, 10min or 10months"),
        (parse_duration, "1,500 ms", "1500ms or 1.5ms"),
        (parse_battery, "2.000mAh", "2000mAh or 2mAh"),
        (parse_battery, "2,000mAh", "2000mAh or 2mAh"),
        (parse_battery, "3.345 mAh", "3345mAh or 3.3450mAh"),
        (parse_rate, "115.200 bit/s", "115200bit/s or 115.2bit/s"),
        (parse_frequency, "32.768 Hz", "32768Hz or 32.7680Hz"),
        (parse_rate, "50kb/s", "50kbit/s or 50kB/s"),
        (parse_rate, "50k", "50kbit/s or 50kB/s"),
        (parse_rate, "50 KBPS", "50kbit/s or 50kB/s"),
        (parse_rate, "1Mb/s", "1Mbit/s or 1MB/s"),
        (parse_rate, "9600", "9600bit/s, 9600kbit/s or 9600kB/s"),
        (parse_frequency, "160", "160MHz, 160kHz or 160Hz"),
        (parse_battery, "225", "225mAh, 225Ah or 225Wh"),
    ],
)
def test_an_ambiguous_quantity_is_refused_with_choices_that_work(
    parse: Parser, text: str, choices: str
) -> None:
    with pytest.raises(InputError) as refusal:
        parse("--x", text)
    assert str(refusal.value) == f"--x '{text}' is ambiguous. Write {choices}."
    meant = choices.replace(" or ", ", ").split(", ")
    assert len({parse("--x", choice) for choice in meant}) == len(meant)


@pytest.mark.parametrize(
    ("parse", "text", "cause"),
    [
        (parse_duration, "-2s", "is no duration"),
        (parse_duration, "1h30", "each part its unit"),
        (parse_duration, "1y6m", "each part its unit"),
        (parse_duration, "1s 500m", "each part its unit"),
        (parse_duration, "1:30", "is no duration"),
        (parse_duration, "1 5s", "is no duration"),
        (parse_duration, "nan s", "is no duration"),
        (parse_duration, "1e99s", "too large"),
        (parse_duration, "0s", "more than zero"),
        (parse_duration, "1s" * 100_000, "is no duration"),
        (parse_battery, "225mA", "like 225mAh"),
        (parse_current, "5mAh", "is no current"),
        (parse_rate, "0", "more than zero"),
        (parse_rate, "9600 baud", "is no data rate"),
    ],
    ids=lambda value: value[:12] if isinstance(value, str) else None,
)
def test_a_wrong_quantity_is_refused(parse: Parser, text: str, cause: str) -> None:
    with pytest.raises(InputError, match=cause):
        parse("--x", text)


def test_zero_needs_no_unit_where_it_is_allowed() -> None:
    assert parse_duration("--x", "0", zero=True) == parse_current("--x", "0mA", zero=True) == 0


@given(
    st.integers(1, 10**7),
    st.sampled_from(["", " ", "\u00a0"]),
    st.sampled_from(
        [
            (parse_duration, "ms", 1e-3),
            (parse_duration, "min", 60),
            (parse_frequency, "kHz", 1e3),
            (parse_rate, "kbit/s", 1e3),
            (parse_rate, "kB/s", 8e3),
            (parse_current, "\u00b5A", 1e-6),
            (parse_voltage, "mV", 1e-3),
            (parse_battery, "mAh", 3.6),
            (parse_battery, "Wh", 1200),
        ]
    ),
)
def test_any_number_scales_by_its_unit(
    hundredths: int, space: str, unit: tuple[Parser, str, float]
) -> None:
    parse, name, size = unit
    for number in (f"{hundredths / 100:.2f}", f"{hundredths / 100:,.2f}"):
        assert parse("--x", number + space + name) == pytest.approx(hundredths / 100 * size)


@given(st.text(max_size=12) | st.text("0159.,e- _/mskhABbVW", max_size=9), st.sampled_from(PARSERS))
def test_any_text_is_a_positive_number_or_is_refused(text: str, parse: Parser) -> None:
    try:
        value = parse("--x", text)
    except InputError as refusal:
        message = str(refusal)
    else:
        assert 0 < value < math.inf
        assert any(character.isalpha() for character in text)
        return
    assert message.startswith("--x ")


@pytest.mark.parametrize(
    "text",
    ["20ms..80ms", "20..80ms", "20-80 ms", "20..8e1ms", "20 ms to 0.08 s", "2e-2s \u2013 80ms"],
)
def test_a_range(text: str) -> None:
    assert parse_range("--x", text, parse_duration) == Range(0.02, 0.05, 0.08)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("80..20ms", "backwards"),
        ("20..80", "ambiguous"),
        ("1..1h30min", "ambiguous"),
        ("1..2..3s", "no dur"),
        ("1s..", "no dur"),
    ],
)
def test_a_wrong_range_is_refused(text: str, cause: str) -> None:
    with pytest.raises(InputError, match=cause):
        parse_range("--x", text, parse_duration)
