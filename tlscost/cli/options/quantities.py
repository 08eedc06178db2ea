"""Flags that take a size or a physical quantity, and that may be left out."""

from collections.abc import Callable
from functools import partial
from typing import Any

import typer

from tlscost.text.quantities import parse_duration, parse_size
from tlscost.text.ranges import Range, parse_range

time_or_zero = partial(parse_duration, zero=True)


def flag(name: str, metavar: str, text: str) -> object:
    return typer.Option(name, metavar=metavar, help=text)


def size_of(name: str, text: str | None, **limits: int) -> int | None:
    return None if text is None else parse_size(name, text, **limits)


def range_of(name: str, text: str | None, parse: Callable[[str, str], float]) -> Range | None:
    return None if text is None else parse_range(name, text, parse)


def given(**fields: object) -> dict[str, Any]:
    """Without those left out, which then take a dataclass's defaults."""
    return {name: value for name, value in fields.items() if value is not None}
