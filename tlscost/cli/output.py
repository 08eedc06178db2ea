"""Prints rows to standard output, and remarks to standard error."""

from __future__ import annotations

import csv
import json
import re
import shutil
import sys
from collections.abc import Iterable, Mapping, Sequence
from enum import Enum
from typing import TYPE_CHECKING, NamedTuple

from tlscost.text.formatting import number_text, printable
from tlscost.text.headings import Heading, headings
from tlscost.text.prose import WIDTH, wrapped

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


def page_width() -> int:
    """In a file or a pipe it is always the same."""
    return max(min(shutil.get_terminal_size().columns, WIDTH), 40) if sys.stdout.isatty() else WIDTH


def say(message: str) -> None:
    """On one line, which a log can be searched for and a command copied from."""
    print(printable(message), file=sys.stderr, flush=True)


def remark(message: str) -> None:
    """As `say`, but wrapped, for an answer that has to fit a screen."""
    for line in wrapped(printable(message), page_width()):
        say(line)


def print_rows(
    rows: Sequence[Row],
    columns: Sequence[str],
    output_format: Format,
    caption: str = "",
    *,
    wrap: bool = False,
) -> None:
    """None is a missing value. CSV and JSON hold rows only, without the caption.

    The caption is wrapped on a terminal, and with `wrap` also in a pipe.
    """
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
            printer = print_prose if wrap or sys.stdout.isatty() else print_lines
            printer(caption.splitlines(), output_format)
    sys.stdout.flush()


def print_sections(
    sections: Sequence[Section], output_format: Format, *, wrap: bool = False
) -> None:
    """For people, one table after another. CSV and JSON get one, with a `section` column."""
    if output_format.is_for_people:
        for index, section in enumerate(sections):
            if section.title:
                print_title(section.title, output_format, is_first=index == 0)
            print_rows(section.rows, section.shown, output_format, section.caption, wrap=wrap)
        return
    columns = list(dict.fromkeys(column for s in sections for column in s.table.columns))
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


def print_prose(paragraphs: Iterable[str], output_format: Format) -> None:
    """Wrapped to the page, but for Markdown, whose reader does that."""
    if output_format is not Format.MARKDOWN:
        width = page_width()
        paragraphs = [line for each in paragraphs for line in wrapped(printable(each), width)]
    print_lines(paragraphs, output_format)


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


class _Column(NamedTuple):
    heading: Heading
    texts: list[str]
    is_number: bool

    @property
    def width(self) -> int:
        return max(map(len, self.texts), default=0)

    def padded(self, head: Sequence[str], as_markdown: bool) -> list[str]:
        width = max(self.width, *map(len, head))
        rule = "-" * (width - 1) + (":" if self.is_number and as_markdown else "-")
        align = str.rjust if self.is_number else str.ljust
        return [align(text, width) for text in (*head, rule, *self.texts)]


def _aligned_lines(rows: Sequence[Row], names: Sequence[str], as_markdown: bool) -> list[str]:
    columns = []
    for name, heading in zip(names, headings(names, rows), strict=True):
        values = [row[name] for row in rows]
        texts = [
            number_text(name, v) if isinstance(v, int | float) else _text(v, as_markdown)
            for v in values
        ]
        heading = Heading(*(_text(part, as_markdown) for part in heading))
        columns.append(_Column(heading, texts, any(isinstance(v, int | float) for v in values)))
    heads: list[Sequence[str]] = [[str(column.heading)] for column in columns]
    width = sum(max(column.width, len(str(column.heading))) + 2 for column in columns) - 2
    if not as_markdown and width > page_width():
        narrow = [column.heading.in_two_lines(column.width) for column in columns]
        if any(first for first, _ in narrow):
            heads = list(narrow)
    padded = [each.padded(head, as_markdown) for each, head in zip(columns, heads, strict=True)]
    if as_markdown:
        return [f"| {' | '.join(cells)} |" for cells in zip(*padded, strict=True)]
    return ["  ".join(cells).rstrip() for cells in zip(*padded, strict=True)]
