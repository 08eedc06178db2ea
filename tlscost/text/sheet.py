"""A CSV file as people save it: any usual separator, a title, blank rows, local numbers."""

import csv
import io
import re
import unicodedata
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from tlscost.errors import InputError
from tlscost.text.files import decode, read_bytes

LIMIT_BYTES = 2**20
_SEPARATORS = ",;\t|"
_YES, _NO = ("yes", "y", "true", "1", "ja", "wahr"), ("no", "n", "false", "0", "nein", "falsch")
_GROUPED = {
    ".": re.compile(r"[1-9]\d{0,2}(,\d{3})+(\.\d+)?", re.ASCII),
    ",": re.compile(r"[1-9]\d{0,2}(\.\d{3})+(,\d+)?", re.ASCII),
}
_PLAIN = re.compile(r"\+?(\d+[.,]?\d*|[.,]\d+)(e[-+]?\d{1,2})?", re.ASCII | re.IGNORECASE)
_EITHER = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")
_SPACED = re.compile(r"(?<=\d)[ '\u2019](?=\d{3}(?!\d))")


def bare(name: str) -> str:
    return re.sub(r"[\W_]", "", name.casefold())


@dataclass(frozen=True)
class SheetLine:
    path: Path
    number: int
    cells: Mapping[str, str]
    separator: str

    def text(self, column: str) -> str:
        return self.cells.get(column, "")

    def error(self, column: str, fix: str) -> InputError:
        value = f"'{self.text(column)[:40]}'" if self.text(column) else "blank"
        return InputError(f"{self.path}, line {self.number}: {column} is {value}. {fix}.")

    def positive(self, column: str) -> float:
        text = _SPACED.sub("", self.text(column))
        # Only a file with commas between its cells is sure to have a decimal point.
        if _EITHER.fullmatch(text) and ("," in text or self.separator != ","):
            whole, rest = text[:-4], text[-3:]
            raise self.error(column, f"That is ambiguous: write {whole}{rest} or {whole}.{rest}0")
        if not _PLAIN.fullmatch(text):
            point = next((mark for mark, form in _GROUPED.items() if form.fullmatch(text)), None)
            if point is None:
                raise self.error(column, "Write a number above zero, without its unit")
            text = text.replace("," if point == "." else ".", "")
        value = float(text.replace(",", "."))
        if not 1e-9 <= value <= 1e12:
            raise self.error(column, "Write a number from 1e-9 to 1e12")
        return value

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


def read_lines(path: Path, required: tuple[str, ...], optional: tuple[str, ...]) -> list[SheetLine]:
    """The rows below the header, which is the first row that names every required column."""
    data = read_bytes(path, LIMIT_BYTES)
    if data.startswith((b"PK\3\4", b"\xd0\xcf\x11\xe0")):
        raise InputError(f"{path} is a workbook or an archive. Save the sheet as CSV.")
    text = unicodedata.normalize("NFKC", decode(data))
    columns = {bare(name): name for name in (*required, *optional)}
    fewest_missing = list(required)
    for separator in _SEPARATORS:
        rows = _rows(path, text, separator)
        for _, cells in rows:
            header = [columns.get(bare(cell).replace("\u03bc", "u")) for cell in cells]
            missing = [name for name in required if name not in header]
            if not missing:
                return _lines(path, separator, header, cells, rows)
            fewest_missing = min(fewest_missing, missing, key=len)
    raise InputError(
        f"{path} has no column {', '.join(fewest_missing)}. "
        f"Give it a header row with {', '.join(required)}."
    )


def _rows(path: Path, text: str, separator: str) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(io.StringIO(text, newline=None), delimiter=separator, skipinitialspace=True)
    try:
        for cells in reader:
            yield reader.line_num, [" ".join(cell.split()) for cell in cells]
    except csv.Error as error:
        raise InputError(f"{path} is no CSV file ({error}). Save it as one.") from error


def _lines(
    path: Path,
    separator: str,
    header: list[str | None],
    titles: list[str],
    rows: Iterator[tuple[int, list[str]]],
) -> list[SheetLine]:
    if twice := [name for name in header if name and header.count(name) > 1]:
        raise InputError(f"{path} has the column {twice[0]} twice. Remove one.")
    lines = []
    for number, cells in rows:
        # A note or a rule, as below a table or in Markdown, fills one cell at most.
        is_data = sum(bool(bare(cell)) for cell in cells) > 1 and not cells[0].startswith("#")
        if not is_data or cells == titles:
            continue
        if any(cells[len(header) :]):
            raise InputError(
                f"{path}, line {number} has more cells than the header. "
                f"Put a value that holds '{separator}' in quotes."
            )
        named = {name: cell for name, cell in zip(header, cells, strict=False) if name}
        lines.append(SheetLine(path, number, named, separator))
    return lines
