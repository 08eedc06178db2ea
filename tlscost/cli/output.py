"""Prints rows to standard output, and remarks to standard error."""

from __future__ import annotations

import csv
import json
import re
import shutil
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from enum import Enum
from functools import cache
from itertools import chain, islice, repeat
from types import SimpleNamespace
from typing import TYPE_CHECKING

from tlscost.text.formatting import number_text, printable
from tlscost.text.headings import Heading, has_numbers, headings
from tlscost.text.prose import WIDTH, wrapped

if TYPE_CHECKING:
    from tlscost.analysis.data.sections import Section

Row = Mapping[str, object]
Columns = Mapping[str, Sequence[object]]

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
    values = {name: [row[name] for row in rows] for name in columns}
    values.setdefault("metric", [row.get("metric") for row in rows])
    _print_table(values, columns, output_format, caption, wrap)


def print_sections(
    sections: Sequence[Section], output_format: Format, *, wrap: bool = False
) -> None:
    """For people, one table after another. CSV and JSON get one, with a `section` column."""
    if output_format.is_for_people:
        for index, each in enumerate(sections):
            if each.title:
                print_title(each.title, output_format, is_first=index == 0)
            _print_table(each.table.columns, each.shown, output_format, each.caption, wrap)
        return
    # The program's own help loads this module, and needs no workflow.
    from tlscost.workflows.rows import one_table

    columns = one_table(sections).columns
    _print_table(columns, list(columns), output_format)


def _print_table(
    columns: Columns,
    shown: Sequence[str],
    output_format: Format,
    caption: str = "",
    wrap: bool = False,
) -> None:
    if output_format is Format.JSON:
        pieces = _json_pieces(columns, shown)
    elif output_format is Format.CSV:
        pieces = _csv_lines(columns, shown)
    else:
        lines = _aligned_lines(columns, shown, output_format is Format.MARKDOWN)
        pieces = (f"{line}\n" for line in lines)
    # A large table's whole text would take much memory, and a write for each line much time.
    while text := "".join(islice(pieces, 1000)):
        sys.stdout.write(text)
    if caption and output_format.is_for_people:
        print()
        printer = print_prose if wrap or sys.stdout.isatty() else print_lines
        printer(caption.splitlines(), output_format)
    sys.stdout.flush()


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


def _json_pieces(columns: Columns, names: Sequence[str]) -> Iterator[str]:
    yield "["
    for index, row in enumerate(zip(*(columns[name] for name in names), strict=True)):
        yield (",\n " if index else "") + json.dumps(dict(zip(names, row, strict=True)))
    yield "]\n"


def _csv_lines(columns: Columns, names: Sequence[str]) -> Iterator[str]:
    # `writerow` returns what `write` does, which here is the line.
    writer = csv.writer(SimpleNamespace(write=str), lineterminator="\n")
    rows = zip(*(map(_spreadsheet_safe, columns[name]) for name in names), strict=True)
    return map(writer.writerow, chain([names], rows))


def _spreadsheet_safe(value: object) -> object:
    return _not_a_formula(value) if isinstance(value, str) else value


@cache
def _not_a_formula(value: str) -> str:
    text = printable(value)
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text


def _text(value: object, as_markdown: bool) -> str:
    text = "" if value is None else printable(str(value))
    return _MARKDOWN_SYNTAX.sub(r"\\\g<0>", text) if as_markdown else text


class _PrintedColumn:
    """One of a table for people."""

    def __init__(
        self, name: str, heading: Heading, values: Sequence[object], as_markdown: bool
    ) -> None:
        self.heading = Heading(*(_text(part, as_markdown) for part in heading))
        self._values, self._as_markdown = values, as_markdown
        self._text_of = {
            value: number_text(name, value)
            if isinstance(value, int | float)
            else _text(value, as_markdown)
            for value in set(values)
        }
        self.width = max(map(len, self._text_of.values()), default=0)

    def cells(self, head: Sequence[str]) -> Iterator[str]:
        width, is_number = max(self.width, *map(len, head)), has_numbers(self._values)
        rule = "-" * (width - 1) + (":" if is_number and self._as_markdown else "-")
        texts = chain(head, [rule], map(self._text_of.__getitem__, self._values))
        return map(str.rjust if is_number else str.ljust, texts, repeat(width))


def _aligned_lines(values: Columns, shown: Sequence[str], as_markdown: bool) -> Iterator[str]:
    columns = [
        _PrintedColumn(name, heading, values[name], as_markdown)
        for name, heading in zip(shown, headings(shown, values), strict=True)
    ]
    heads: Sequence[Sequence[str]] = [[str(column.heading)] for column in columns]
    width = sum(max(column.width, len(str(column.heading))) + 2 for column in columns) - 2
    if not as_markdown and width > page_width():
        narrow = [column.heading.in_two_lines(column.width) for column in columns]
        if any(first for first, _ in narrow):
            heads = narrow
    for cells in zip(*map(_PrintedColumn.cells, columns, heads), strict=True):
        yield f"| {' | '.join(cells)} |" if as_markdown else "  ".join(cells).rstrip()
