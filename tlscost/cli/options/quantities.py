"""Flags that take a size or a physical quantity, and that may be left out."""

import typer

from tlscost.text.quantities import parse_size


def flag(name: str, metavar: str, text: str) -> object:
    return typer.Option(name, metavar=metavar, help=text)


def size_of(name: str, text: str | None, **limits: int) -> int | None:
    return None if text is None else parse_size(name, text, **limits)
