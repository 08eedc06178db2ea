"""`--budget`, as people type it."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tlscost.analysis.compare.budgets import NAMES, Kind, parse_budgets
from tlscost.errors import InputError

PERCENT, RISE, CEILING = Kind


def parsed(*texts):
    return [(each.name, each.kind, each.limit) for each in parse_budgets(texts)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (" Heap = +2 % ", ("heap", PERCENT, 2)),
        ("stack=0%", ("stack", PERCENT, 0)),
        ("heap=40KiB", ("heap", CEILING, 40_960)),
        ("heap=40\N{NARROW NO-BREAK SPACE}kb", ("heap", CEILING, 40_000)),
        ("heap=40,000", ("heap", CEILING, 40_000)),
        ("heap=0B", ("heap", CEILING, 0)),
        ("flash=+ 1.5kB", ("flash", RISE, 1500)),
        ("cost=12.5m", ("cost", CEILING, 12_500_000)),
        ("cost=1.2e7", ("cost", CEILING, 12_000_000)),
        ("cost=12,000,000 cycles", ("cost", CEILING, 12_000_000)),
        ("cost=+100k", ("cost", RISE, 100_000)),
        ("cost=0.25 s", ("cost", CEILING, 250_000_000)),
        ("cost=40µs", ("cost", CEILING, 40_000)),
    ],
)
def test_spellings(text, expected):
    assert parsed(text) == [expected]


def test_a_list_is_split_and_a_repeat_is_dropped():
    assert parsed("heap=40,000,stack=5% heap=2%", "HEAP=40kB") == [
        ("heap", CEILING, 40_000),
        ("stack", PERCENT, 5),
        ("heap", PERCENT, 2),
    ]


@pytest.mark.parametrize(
    ("text", "told"),
    [
        *((text, "NAME=LIMIT") for text in ("", "2%", "heap", "heap=", "ram=2%", "heap<=40kB")),
        ("heap=2", "Write heap=2% for a rise"),
        ("cost=0", "Write cost=0% for a rise"),
        ("heap=-2%", "no percentage"),
        ("heap=250ms", "no whole number of bytes"),
        ("heap=1,500kB", "no whole number of bytes"),
        ("cost=40kB", "no count or time"),
        ("cost=1,500k", "ambiguous"),
    ],
)
def test_what_is_unclear_is_refused(text, told):
    with pytest.raises(InputError, match=told):
        parse_budgets([text])


@pytest.mark.parametrize(
    ("text", "fits", "other"),
    [
        ("cost=12M", "cest", "cpu_ns"),
        ("cost=12ms", "cpu_ns", "instructions"),
        ("cost=12M cycles", "cycles", "instructions"),
        ("cost=12M instructions", "instructions", "cest"),
    ],
)
def test_a_cost_must_be_in_the_metrics_unit(text, fits, other):
    (budget,) = parse_budgets([text])
    budget.require_metric(fits)
    with pytest.raises(InputError, match="does not fit costs in"):
        budget.require_metric(other)


SIZES = {"B": 1, "kB": 1000, "k": 1000, "KiB": 1024, "MB": 10**6}
COSTS = {"k": 1000, "M": 10**6, "G": 10**9, "ms": 10**6, "us": 1000}


@given(st.data(), st.sampled_from(NAMES), st.integers(1, 999), st.sampled_from(["", "+"]))
def test_case_and_blanks_change_nothing(data, name, number, sign):
    units = {"%": 1, **(COSTS if name == "cost" else SIZES)}
    unit = data.draw(st.sampled_from(list(units)))
    text = ""
    for part in (name, "=", sign, str(number), unit):
        case = data.draw(st.sampled_from([str, str.upper, str.lower, str.title]))
        text += case(part) + data.draw(st.sampled_from(["", " ", "\t "]))
    kind = PERCENT if unit == "%" else RISE if sign else CEILING
    assert parsed(text) == [(name, kind, number * units[unit])]


@given(st.sampled_from(NAMES), st.text("0123456789.,+-=%eEkKmMiBsµ \n", max_size=9) | st.text())
def test_any_text_is_a_finite_limit_or_an_input_error(name, text):
    try:
        budgets = parse_budgets([f"{name}={text}"])
    except InputError as error:
        assert str(error).startswith("--budget")
    else:
        assert 0 <= budgets[0].limit < float("inf")
        assert (budgets[0].kind is PERCENT) == ("%" in text)
