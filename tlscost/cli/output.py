"""Prints rows to standard output, and remarks to standard error."""

from __future__ import annotations

import csv
import json
import re
import sys
from collections.abc import Iterable, Mapping, Sequence
from enum import Enum
from typing import TYPE_CHECKING

from tlscost.text.formatting import number_text, printable

if TYPE_CHECKING:
    from tlscost.analysis.data.sections import Section

Row = Mapping[str, object]

_MARKDOWN_SYNTAX = re.compile(r"[\\|<>`*\[\]&]")


class Format(str, Enum):
    TABLE = "table"
    CSV = "csv"
    JSON = "json"
    MARKDOWN = "markdown"

    @property
    def is_for_people(self) -> bool:
        return self in (Format.TABLE, Format.MARKDOWN)


def say(message: str) -> None:
    print(printable(message), file=sys.stderr, flush=True)


def print_rows(
    rows: Sequence[Row], columns: Sequence[str], output_format: Format, caption: str = ""
) -> None:
    """None is a missing value. CSV and JSON hold rows only, without the caption."""
    if output_format is Format.JSON:
        lines = (json.dumps({column: row[column] for column in columns}) for row in rows)
        print("[" + ",\n ".join(lines) + "]")
    elif output_format is Format.CSV:
        writer = csv.writer(sys.stdout, lineterminator="\n")
        writer.writerow(columns)
        writer.writerows([_spreadsheet_safe(row[column]) for column in columns] for row in rows)
    else:
        print("\n".join(_aligned_lines(rows, columns, output_format is Format.MARKDOWN)))
        if caption:
            print()
            print_lines(caption.splitlines(), output_format)
    sys.stdout.flush()


def print_sections(sections: Sequence[Section], output_format: Format) -> None:
    """For people, one table after another. CSV and JSON get one, with a `section` column."""
    if output_format.is_for_people:
        for index, section in enumerate(sections):
            if section.title:
                print_title(section.title, output_format, is_first=index == 0)
            print_rows(section.rows, section.shown, output_format, section.caption)
        return
    columns = list(dict.fromkeys(column for s in sections for column in s.frame.columns))
    if not sections[0].name:
        print_rows(sections[0].rows, columns, output_format)
        return
    blank = dict.fromkeys(columns)
    rows = [{**blank, **row, "section": s.name} for s in sections for row in s.rows]
    print_rows(rows, ["section", *columns], output_format)


def print_title(title: str, output_format: Format, *, is_first: bool = False) -> None:
    as_markdown = output_format is Format.MARKDOWN
    if not is_first:
        print()
    print(f"### {_text(title, True)}" if as_markdown else _text(title, False), end="\n\n")


def print_lines(lines: Iterable[str], output_format: Format) -> None:
    """Each stays one line, whatever a user's name in it holds."""
    print(*(_text(line, output_format is Format.MARKDOWN) for line in lines), sep="\n")


def print_code(code: str, language: str, output_format: Format) -> None:
    print(f"```{language}\n{code}\n```" if output_format is Format.MARKDOWN else code)


def _spreadsheet_safe(value: object) -> object:
    if not isinstance(value, str):
        return value
    text = printable(value)
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text


def _text(value: object, as_markdown: bool) -> str:
    text = "" if value is None else printable(str(value))
    return _MARKDOWN_SYNTAX.sub(r"\\\g<0>", text) if as_markdown else text


def _aligned_lines(rows: Sequence[Row], columns: Sequence[str], as_markdown: bool) -> list[str]:
    padded_columns = []
    for column in columns:
        values = [row[column] for row in rows]
        is_number = any(isinstance(value, int | float) for value in values)
        texts = [
            number_text(column, v) if isinstance(v, int | float) else _text(v, as_markdown)
            for v in values
        ]
        width = max(map(len, [column, *texts]))
        rule = "-" * (width - 1) + (":" if is_number and as_markdown else "-")
        align = str.rjust if is_number else str.ljust
        padded_columns.append([align(text, width) for text in (column, rule, *texts)])
    if as_markdown:
        return [f"| {' | '.join(cells)} |" for cells in zip(*padded_columns, strict=True)]
    return ["  ".join(cells).rstrip() for cells in zip(*padded_columns, strict=True)]
