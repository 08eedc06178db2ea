"""Sizes and percentages, as people type them."""

import re
from decimal import Decimal

from tlscost.errors import InputError

_NUMBER = r"([0-9]{1,3}(?:[, _][0-9]{3}){1,4}|[0-9]{1,15}(?:\.[0-9]{1,9})?)"
_SIZE = re.compile(_NUMBER + r" ?(?:([kmg])(i?))?(?:b|bytes?)?", re.IGNORECASE | re.ASCII)
_PERCENT = re.compile(r"([0-9]{1,3}(?:\.[0-9]{1,9})?) ?%?")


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
