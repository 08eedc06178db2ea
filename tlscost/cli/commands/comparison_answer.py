"""Prints what `compare` found, be it of handshakes or of primitives."""

from __future__ import annotations

import html
import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from tlscost.cli.output import Format, print_rows, print_sections, print_text, say
from tlscost.errors import InputError, LimitError
from tlscost.text.formatting import printable, some

if TYPE_CHECKING:
    from tlscost.analysis.compare.comparison import Tally
    from tlscost.analysis.data.sections import Section


def note_absent(absent: Sequence[str], budget_percent: float | None) -> None:
    """A budget must not seem to guard what neither run measured."""
    if absent and budget_percent is not None:
        raise InputError(
            f"neither folder holds a number for {some(absent)}. Run that too, or do not name it."
        )
    if absent:
        say(f"Not measured, and so not shown: {some(absent)}.")


def print_answer(
    verdict: str, lines: Sequence[str], sections: Sequence[Section], output_format: Format
) -> None:
    if not output_format.is_for_people:
        print_sections(sections, output_format)
        for line in (verdict, *lines):
            say(line)
    elif output_format is Format.TABLE:
        print_text("\n".join([verdict, "", *lines]), output_format)
        if sections:
            print()
            print_sections(sections, output_format)
    else:
        print(f"**{verdict}**\n")
        print_text("\n".join(f"- {line}" for line in lines), output_format)
        for section in sections:
            print(f"\n<details><summary>{html.escape(printable(section.title))}</summary>\n")
            print_rows(section.rows, section.shown, output_format, section.caption)
            print("\n</details>")


def enforce_budget(result: Tally[Any], narrowing_flags: str) -> None:
    if result.fails:
        hint = f" If some were dropped on purpose, narrow with {narrowing_flags}."
        sys.stdout.flush()
        raise LimitError(
            f"--fail-above {result.budget_percent:g}% is not met.{hint * bool(result.lost)}"
        )
