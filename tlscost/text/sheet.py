"""A CSV file as people save it: any usual separator, a title, blank rows, local numbers."""

import csv
import io
import re
import unicodedata
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

from tlscost.errors import InputError
from tlscost.text.files import decode, read_bytes
from tlscost.text.formatting import some
from tlscost.text.quantities import parse_number, plain

LIMIT_BYTES = 2**20
_YES, _NO = ("yes", "y", "true", "1", "ja", "wahr"), ("no", "n", "false", "0", "nein", "falsch")


def bare(name: str) -> str:
    return re.sub(r"[\W_]", "", name.casefold()).replace("\u03bc", "u")


@dataclass(frozen=True)
class SheetLine:
    path: Path
    number: int
    cells: Mapping[str, str]  # those of an unknown column are under its own heading
    separator: str

    def text(self, column: str) -> str:
        return self.cells.get(column, "")

    def error(self, column: str, fix: str) -> InputError:
        value = f"'{self.text(column)[:40]}'" if self.text(column) else "blank"
        return InputError(f"{self.path}, line {self.number}: {column} is {value}. {fix}.")

    def positive(self, column: str) -> float:
        if not self.text(column):
            raise self.error(column, "Write a number above zero")
        # Only a file with commas between its cells is sure to have a decimal point.
        place = f"{self.path}, line {self.number}: {column}"
        return parse_number(place, self.text(column), has_decimal_point=self.separator == ",")

    def whole(self, column: str, most: int) -> int:
        value = self.positive(column)
        if value % 1 or value > most:
            raise self.error(column, f"Write a whole number from 1 to {most}")
        return int(value)

    def holds(self, column: str) -> bool:
        word = bare(self.text(column))
        if word not in (*_YES, *_NO):
            raise self.error(column, "Write yes or no")
        return word in _YES


def read_lines(
    path: Path, required: tuple[str, ...], optional: tuple[str, ...], note: Callable[[str], None]
) -> list[SheetLine]:
    """The rows below the header, which is the first row that names every required column."""
    known = {bare(name): name for name in (*required, *optional)}
    separator, rows, start = _table(path, required)
    header = [known.get(bare(t), repr(t[:40] or n)) for n, t in enumerate(rows[start], 1)]
    if twice := [name for name in known.values() if header.count(name) > 1]:
        raise InputError(f"{path} has the column {twice[0]} twice. Remove one.")
    lines, notes = [], []
    for number, cells in rows.items():
        filled = [cell for cell in cells if bare(cell)]
        if not filled or cells == rows[start]:
            continue
        is_apart = number < start or len(filled) == 1
        if cells[0].startswith("#") or (is_apart and not _looks_like_data(";".join(filled))):
            notes.append(number)
        elif is_apart or any(cells[len(header) :]):
            problem = "is no row of the table" if is_apart else "has more cells than the header"
            raise InputError(
                f"{path}, line {number} {problem}. Rows go below the header, with {separator!r} "
                "between cells and quotes around a value that holds one. Begin a note with #."
            )
        else:
            lines.append(SheetLine(path, number, dict(zip(header, cells, strict=False)), separator))
    unknown = [h for h in header if h not in known.values() and any(x.text(h) for x in lines)]
    for what, items in (("lines read as titles or notes", notes), ("unknown columns", unknown)):
        if items:
            note(f"{path}: {what}, left out: {some(items)}.")
    return lines


def _looks_like_data(text: str) -> bool:
    """A title may hold a year or a clock, but hardly a time, or numbers in several places."""
    text, words = plain(text), re.split(r"[ ,;|]+", plain(text))
    has_time = re.search(r"(^|[,;|])[\d.]{1,20} ?[num]?s\b|\d ?[num]?s\W{0,9}$", text)
    in_cells = sum(cell.strip().isdecimal() for cell in re.split(r"[,;|]", text))
    is_spaced_row = sum(map(str.isdecimal, words)) > 2 and words[-1][-1:].isdecimal()
    return bool(has_time) or in_cells > 1 or is_spaced_row


def _table(path: Path, required: tuple[str, ...]) -> tuple[str, dict[int, list[str]], int]:
    """The separator, each line's cells, and the header's line."""
    data = read_bytes(path, LIMIT_BYTES)
    if data.startswith((b"PK\3\4", b"\xd0\xcf\x11\xe0")):
        raise InputError(f"{path} is a workbook or an archive. Save the sheet as CSV.")
    text, fewest = unicodedata.normalize("NFKC", decode(data)), list(required)
    for separator in ",;\t|":
        reader = csv.reader(io.StringIO(text, None), delimiter=separator, skipinitialspace=True)
        numbered = ((reader.line_num, row) for row in reader)
        try:
            rows = {number: [" ".join(cell.split()) for cell in row] for number, row in numbered}
        except csv.Error as error:
            raise InputError(f"{path} is no CSV file ({error}). Save it as one.") from error
        for number, titles in ((number, set(map(bare, row))) for number, row in rows.items()):
            fewest = min(fewest, [name for name in required if bare(name) not in titles], key=len)
            if not fewest:
                return separator, rows, number
    raise InputError(
        f"{path} has no column {', '.join(fewest)}. "
        f"Give it a header row with {', '.join(required)}."
    )
