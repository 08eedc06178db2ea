"""Sizes, percentages and physical quantities, as people type them.

A physical quantity needs its unit, and comes back in SI units. It is never negative, and it is
zero only where the caller allows that.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass
from decimal import Decimal

from tlscost.analysis.predict.ranges import Range
from tlscost.errors import InputError
from tlscost.text.units import MOST_CHARACTERS, Dimension, plain, spelled

DAY_S = 86_400
MONTH_S = 30 * DAY_S
YEAR_S = 365 * DAY_S

_NUMBER = r"([0-9]{1,3}(?:[, _][0-9]{3}){1,4}|[0-9]{1,15}(?:\.[0-9]{1,9})?)"
_SIZE = re.compile(_NUMBER + r" ?(?:([kmg])(i?))?(?:b|bytes?)?", re.IGNORECASE | re.ASCII)
_PERCENT = re.compile(r"([0-9]{1,3}(?:\.[0-9]{1,9})?) ?%?")
_LEAST, _MOST = Decimal("1e-12"), Decimal("1e12")

_DURATION = Dimension(
    "duration",
    "250ms, 2s, 10min, 1h or 7d",
    spelled(
        ("ns", "1e-9"),
        ("us usec microsecond microseconds", "1e-6"),
        ("ms msec msecs millisecond milliseconds", "1e-3"),
        ("s sec secs second seconds", 1),
        ("min mins minute minutes", 60),
        ("h hr hrs hour hours", 3600),
        ("d day days", DAY_S),
        ("w wk week weeks", 7 * DAY_S),
        ("mo month months", MONTH_S),
        ("y yr year years", YEAR_S),
    ),
    usual=("ms", "s", "min"),
    unclear={"m": ("ms", "min", "months")},
)
_FREQUENCY = Dimension(
    "frequency",
    "160MHz or 32.768kHz",
    spelled(("hz", 1), ("khz", "1e3"), ("mhz", "1e6"), ("ghz", "1e9")),
    usual=("MHz", "kHz", "Hz"),
    by_the_thousand=(Decimal(1),),
)
_CURRENT = Dimension(
    "current",
    "5uA, 80mA or 0.3A",
    spelled(("na", "1e-9"), ("ua", "1e-6"), ("ma", "1e-3"), ("a", 1)),
    usual=("uA", "mA", "A"),
)
_VOLTAGE = Dimension(
    "voltage",
    "3.3V or 3300mV",
    spelled(("mv", "1e-3"), ("v volt volts", 1)),
    usual=("V", "mV"),
    by_the_thousand=(Decimal("1e-3"),),
)
_COULOMBS = spelled(
    ("uah", "3.6e-3"), ("mah", "3.6"), ("ah", 3600), ("uas uc", "1e-6"), ("mas mc", "1e-3")
)
_JOULES = spelled(("mwh", "3.6"), ("wh", 3600), ("kwh", "3.6e6"), ("j", 1), ("kj", 1000))
_CAPACITY = Dimension(
    "battery capacity",
    "225mAh, 2.4Ah or 9Wh",
    _COULOMBS | _JOULES,
    usual=("mAh", "Ah", "Wh"),
    by_the_thousand=(_COULOMBS["uah"], _COULOMBS["mah"], _JOULES["mwh"]),
)


def _rates() -> Dimension:
    units: dict[str, Decimal] = {}
    unclear: dict[str, tuple[str, ...]] = {}
    prefixes = {"": 1, "k": 10**3, "M": 10**6, "G": 10**9, "Ki": 2**10, "Mi": 2**20}
    for prefix, size in prefixes.items():
        lower = prefix.lower()
        for per in ("/s", "/sec", "/second"):
            units |= spelled(
                (f"{lower}bit{per} {lower}bits{per}", size),
                (f"{lower}byte{per} {lower}bytes{per}", 8 * size),
            )
        units |= spelled((f"{lower}bps {lower}bit", size))
        either = (f"{prefix}bit/s", f"{prefix}B/s")
        for typed in {prefix, lower, prefix.upper()}:
            units |= spelled((f"{typed}B/s {typed}B/sec {typed}Bps", 8 * size))
            unclear[f"{typed}BPS"] = either
        unclear |= {lower + rest: either for rest in ("", "b", "b/s", "b/sec")}
    return Dimension(
        "data rate",
        "50kbit/s, 1Mbps or 6kB/s",
        units,
        ("bit/s", "kbit/s", "kB/s"),
        unclear,
        by_the_thousand=(units["bit/s"], units["B/s"]),
    )


_RATE = _rates()


@dataclass(frozen=True)
class Capacity:
    """What a battery holds: a charge or an energy, as its label states it."""

    amount: float
    is_energy: bool
    """Whether the amount is in joules rather than coulombs."""

    def coulombs(self, volts: float) -> float:
        return self.amount / volts if self.is_energy else self.amount


def parse_size(flag: str, text: str, *, least: int = 0, most: int = 10**15) -> int:
    """Bytes. `k`, `M` and `G` are powers of 1000, and `Ki`, `Mi` and `Gi` of 1024."""
    match = _SIZE.fullmatch(text.strip())
    size = None
    # With a unit after it, 1,500 may be fifteen hundred or one and a half.
    if match and not ("," in match[1] and match[2]):
        power = " kmg".index((match[2] or " ").lower())
        size = Decimal(re.sub("[, _]", "", match[1])) * (1024 if match[3] else 1000) ** power
    # 40.000 is how much of the world writes forty thousand.
    if match is None or size is None or size % 1 or ("." in match[1] and not match[2]):
        raise InputError(
            f"{flag} '{text[:40]}' is no whole number of bytes. "
            "Write it like 40000, 40kB or 1.5MiB."
        )
    if not least <= size <= most:
        raise InputError(f"{flag} takes from {least:,} to {most:,} bytes, not {int(size):,}.")
    return int(size)


def parse_percent(flag: str, text: str) -> float:
    match = _PERCENT.fullmatch(text.strip())
    if match is None:
        raise InputError(f"{flag} '{text[:40]}' is no percentage. Write it like 5% or 0.5%.")
    return float(match[1])


def parse_duration(flag: str, text: str, *, zero: bool = False) -> float:
    """Seconds. Parts add up, as in `1h30min`. A month has 30 days, and a year 365."""
    parts = re.split(r"(?<=[A-DF-Za-df-z]) ?(?=[0-9])", plain(text[: MOST_CHARACTERS + 1]))
    if len(parts) == 1 or len(text) > MOST_CHARACTERS:
        return _checked(flag, text, _DURATION.parse(flag, text), zero)
    try:
        seconds = sum((_DURATION.parse(flag, part) for part in _with_minutes(parts)), Decimal(0))
    except InputError:
        raise InputError(
            f"{flag} '{text[:40]}' is no duration. Give each part its unit, as in 1h30min or 1y6mo."
        ) from None
    return _checked(flag, text, seconds, zero)


def _with_minutes(parts: list[str]) -> list[str]:
    """After hours or before seconds, `m` can only be minutes."""
    units = ["", *(part.lstrip("0123456789., ").lower() for part in parts), ""]
    sizes = [_DURATION.units.get(unit) for unit in units]
    return [
        part + "in" * (unit == "m" and (before == 3600 or after == 1))
        for part, unit, before, after in zip(parts, units[1:], sizes, sizes[2:], strict=False)
    ]


def parse_frequency(flag: str, text: str) -> float:
    """Hertz. `mhz` is megahertz in any case."""
    return _checked(flag, text, _FREQUENCY.parse(flag, text))


def parse_rate(flag: str, text: str) -> float:
    """Bits a second. `kbps` counts bits and `kB/s` bytes; `kb/s` is used for both."""
    return _checked(flag, text, _RATE.parse(flag, text))


def parse_current(flag: str, text: str, *, zero: bool = False) -> float:
    """Amperes."""
    return _checked(flag, text, _CURRENT.parse(flag, text), zero)


def parse_voltage(flag: str, text: str) -> float:
    """Volts. `3V3` is 3.3 V."""
    schematic = re.fullmatch(r"([0-9]{1,2})[Vv]([0-9]{1,2})", text.strip())
    usual = f"{schematic[1]}.{schematic[2]}V" if schematic else text
    return _checked(flag, text, _VOLTAGE.parse(flag, usual))


def parse_capacity(flag: str, text: str) -> Capacity:
    amount = _checked(flag, text, _CAPACITY.parse(flag, text))
    return Capacity(amount, is_energy=bool(re.search("[wj]", text, re.IGNORECASE)))


def parse_range(flag: str, text: str, parse: Callable[[str, str], float]) -> Range:
    """One quantity, or two with `..` or a dash between. The first may share the second's unit."""
    ends = re.split(r"(?<=[^-eE.])(?:\.\.|[-\u2013]| to )", text[: 2 * MOST_CHARACTERS + 5])
    if len(ends) != 2:
        return Range.exactly(parse(flag, text))
    first, last = map(str.strip, ends)
    shared = re.fullmatch(r"[0-9.,_ ]+(?:[eE][-+]?[0-9]+)?([^0-9]+)", last)
    unit = shared[1] if shared and first[-1:].isdigit() else ""
    low, high = parse(flag, first + unit), parse(flag, last)
    if low > high:
        raise InputError(f"{flag} '{text[:40]}' runs backwards. Write the smaller end first.")
    return Range(low, (low + high) / 2, high)


def _checked(flag: str, text: str, value: Decimal, zero: bool = False) -> float:
    if value == 0 and not zero:
        raise InputError(f"{flag} must be more than zero.")
    if value and not _LEAST <= value <= _MOST:
        size = "large" if value > _MOST else "small"
        raise InputError(f"{flag} '{text[:40]}' is too {size} to be meant. Check its unit.")
    return float(value)
