"""How a predicted range reads. It gets few digits, and its bounds are rounded outwards."""

from decimal import ROUND_CEILING, ROUND_FLOOR, ROUND_HALF_UP, Context, Decimal

from tlscost.analysis.predict.ranges import Range
from tlscost.text.quantities import DAY_S

_DIGITS_FOR_PEOPLE, _DIGITS_FOR_PROGRAMS = 2, 3

Units = dict[str, float]  # smallest first
SECONDS: Units = {"ms": 1e-3, "s": 1, "min": 60, "h": 3600, "days": DAY_S}
AMPERES: Units = {"µA": 1e-6, "mA": 1e-3, "A": 1}
RATES: Units = {"bit/s": 1, "kbit/s": 1e3, "Mbit/s": 1e6, "Gbit/s": 1e9}


def rounded(value: Range, digits: int = _DIGITS_FOR_PROGRAMS) -> Range:
    """A figure without a spread stays one."""
    is_one = value.low == value.high
    low, high = (ROUND_HALF_UP, ROUND_HALF_UP) if is_one else (ROUND_FLOOR, ROUND_CEILING)
    return Range(
        _round(value.low, digits, low),
        _round(value.typical, digits, ROUND_HALF_UP),
        _round(value.high, digits, high),
    )


def rounded_figure(value: float) -> float:
    return _round(value, _DIGITS_FOR_PROGRAMS, ROUND_HALF_UP)


def rounded_up(value: float) -> float:
    return _round(value, _DIGITS_FOR_PROGRAMS, ROUND_CEILING)


def range_columns(name: str, value: Range | None) -> dict[str, float | None]:
    """`name` holds the typical figure, and `name_low` and `name_high` the bounds."""
    columns = (name, f"{name}_low", f"{name}_high")
    if value is None:
        return dict.fromkeys(columns)
    figures = rounded(value)
    return dict(zip(columns, (figures.typical, figures.low, figures.high), strict=True))


def range_text(value: Range, unit: str = "") -> str:
    """`740 ms (550-930)`."""
    low, typical, high = map(plain_number, vars(rounded(value, _DIGITS_FOR_PEOPLE)).values())
    return f"{typical} {unit}".strip() + f" ({low}-{high})" * (low != high)


def time_text(seconds: Range) -> str:
    return range_text(seconds * 1000, "ms") if seconds.high < 1 else range_text(seconds, "s")


def stated(value: Range | float, units: Units) -> str:
    """An input, which keeps its digits: `50 ms`, or `20-80 ms`."""
    bounds = value if isinstance(value, Range) else Range.exactly(value)
    # 90 s reads better than 1.5 min.
    fitting = [
        name for name, size in units.items() if size <= bounds.high / 2 or size == bounds.high
    ]
    unit = fitting[-1] if fitting else next(iter(units))
    ends = (_round(end / units[unit], 5, ROUND_HALF_UP) for end in (bounds.low, bounds.high))
    text = f"{'-'.join(dict.fromkeys(map(plain_number, ends)))} {unit}"
    return "1 day" if text == "1 days" else text


def plain_number(value: float) -> str:
    return f"{Decimal(repr(value)).normalize():,f}"


def _round(value: float, digits: int, mode: str) -> float:
    # Twelve digits first, or the noise of binary fractions would move a bound outwards.
    return float(Context(digits, mode).create_decimal(f"{value:.12g}"))
