"""Prints rows to standard output, and remarks to standard error."""

import csv
import json
import re
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from enum import Enum

Row = Mapping[str, object]

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")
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
    # A closed terminal is no reason to lose a sweep.
    with suppress(OSError):
        print(_CONTROL.sub(" ", message), file=sys.stderr, flush=True)


def some(items: Sequence[object], most: int = 8) -> str:
    """The start of a list, for a remark."""
    rest = f" and {len(items) - most} more" if len(items) > most else ""
    return ", ".join(map(str, items[:most])) + rest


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
        as_markdown = output_format is Format.MARKDOWN
        print("\n".join(_aligned_lines(rows, columns, as_markdown)))
        if caption:
            print("", *(_text(line, as_markdown) for line in caption.splitlines()), sep="\n")
    sys.stdout.flush()


def _spreadsheet_safe(value: object) -> object:
    is_formula = isinstance(value, str) and value.startswith(("=", "+", "-", "@", "\t", "\r"))
    return f"'{value}" if is_formula else value


def _text(value: object, as_markdown: bool) -> str:
    if isinstance(value, int | float):
        return f"{value:,.0f}"
    text = "" if value is None else _CONTROL.sub(" ", str(value))
    return _MARKDOWN_SYNTAX.sub(r"\\\g<0>", text) if as_markdown else text


def _aligned_lines(rows: Sequence[Row], columns: Sequence[str], as_markdown: bool) -> list[str]:
    padded_columns = []
    for column in columns:
        values = [row[column] for row in rows]
        is_number = any(isinstance(value, int | float) for value in values)
        # An id is a name, and takes no thousands separator.
        texts = [_text(str(v) if column.endswith("_id") else v, as_markdown) for v in values]
        width = max(map(len, [column, *texts]))
        rule = "-" * (width - 1) + (":" if is_number and as_markdown else "-")
        align = str.rjust if is_number else str.ljust
        padded_columns.append([align(text, width) for text in (column, rule, *texts)])
    if as_markdown:
        return [f"| {' | '.join(cells)} |" for cells in zip(*padded_columns, strict=True)]
    return ["  ".join(cells).rstrip() for cells in zip(*padded_columns, strict=True)]
