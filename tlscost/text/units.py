"""A number with a unit: the grammar that every physical quantity shares."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from decimal import Decimal

from tlscost.errors import InputError

MOST_CHARACTERS = 60
_PLAIN = str.maketrans({"\u00b5": "u", "\u03bc": "u", "\u00b7": "", "\u2212": "-"})
_TERM = re.compile(r"([0-9.](?:[0-9.,_ ]*[0-9])?(?:[eE][-+]?[0-9]{1,2})?) ?([A-Za-z][A-Za-z/ ]*)?")
_DECIMAL = re.compile(r"([0-9]+(\.[0-9]+)?|\.[0-9]+)([eE][-+]?[0-9]+)?")
_GROUPED = re.compile(r"[1-9][0-9]{0,2}([, _])[0-9]{3}(\1[0-9]{3})*(\.[0-9]+)?")
_EITHER_MARK = re.compile(r"([1-9][0-9]{0,2})([,.])([0-9]{3})")
_DECIMAL_COMMA = re.compile(r"[0-9]+,[0-9]+")


@dataclass(frozen=True)
class Dimension:
    """What is measured, and how its units are spelled."""

    name: str
    examples: str
    units: Mapping[str, Decimal]
    """In the base unit. A spelling in lower case stands for any case."""
    usual: tuple[str, ...]
    """What a bare number may have meant."""
    unclear: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """Spellings with several meanings, or half a unit, and what each may stand for."""
    by_the_thousand: tuple[Decimal, ...] = ()
    """The sizes of the units that come in thousands, so that `2.000` may be two thousand."""

    def parse(self, flag: str, text: str) -> Decimal:
        term = _TERM.fullmatch(plain(text)) if len(text) <= MOST_CHARACTERS else None
        if term is None:
            raise self._unknown(flag, text)
        digits, unit = term[1], (term[2] or "").replace(" per ", "/").replace(" ", "")
        if either := _EITHER_MARK.fullmatch(digits):
            size = self.units.get(unit, self.units.get(unit.lower()))
            if either[2] == "," or size in self.by_the_thousand:
                # The fraction is spelled with other than three digits, so that it is accepted.
                fraction = f"{either[1]}.{either[3]}".rstrip("0").rstrip(".")
                fraction += "0" * (len(fraction) == len(digits))
                raise _ambiguous(flag, text, [either[1] + either[3] + unit, fraction + unit])
        number = _number(digits)
        if number is None:
            raise self._unknown(flag, text)
        if not unit:
            if number == 0:
                return number
            raise _ambiguous(flag, text, [digits + usual for usual in self.usual])
        # The spelling as typed comes first, as only case tells a byte from a bit.
        for spelling in (unit, unit.lower()):
            if spelling in self.unclear:
                raise _ambiguous(flag, text, [digits + meant for meant in self.unclear[spelling]])
            if spelling in self.units:
                return number * self.units[spelling]
        raise self._unknown(flag, text)

    def _unknown(self, flag: str, text: str) -> InputError:
        return InputError(f"{flag} '{text[:40]}' is no {self.name}. Write it like {self.examples}.")


def plain(text: str) -> str:
    """Text as a datasheet prints it, with its micro signs and thin spaces, in ASCII."""
    return " ".join(text.translate(_PLAIN).split())


def _ambiguous(flag: str, text: str, choices: list[str]) -> InputError:
    listed = " or ".join(filter(None, [", ".join(choices[:-1]), choices[-1]]))
    return InputError(f"{flag} '{text[:40]}' is ambiguous. Write {listed}.")


def spelled(*units: tuple[str, str | int]) -> dict[str, Decimal]:
    """A table of units, from each one's spellings and its size."""
    return {name: Decimal(size) for names, size in units for name in names.split()}


def _number(digits: str) -> Decimal | None:
    if _DECIMAL.fullmatch(digits):
        return Decimal(digits)
    if _GROUPED.fullmatch(digits):
        return Decimal(re.sub("[, _]", "", digits))
    if _DECIMAL_COMMA.fullmatch(digits):
        return Decimal(digits.replace(",", "."))
    return None
