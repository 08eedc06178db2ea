"""A titled table with its caption: what an analysis hands to the terminal or to the report."""

import math
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

Row = dict[str, Any]


@dataclass(frozen=True)
class Table:
    """Named columns of plain values, with None for a missing one.

    Most answers need no more than this, and importing pandas would take longer than they do.
    Tables share their lists, so none may be changed.
    """

    columns: dict[str, list[Any]]
    text_columns: Collection[str] = ()  # which pandas is to take for text even if they are blank

    @staticmethod
    def of(rows: Sequence[Row], columns: Iterable[str]) -> "Table":
        """A column's whole numbers stay whole, unless it holds a fraction too."""
        return Table({name: _of_one_type([row.get(name) for row in rows]) for name in columns})

    def __len__(self) -> int:
        return len(next(iter(self.columns.values()), ()))

    def __contains__(self, name: str) -> bool:
        return name in self.columns

    def __getitem__(self, name: str) -> list[Any]:
        return self.columns[name]

    def __iter__(self) -> Iterator[Row]:
        """The rows, made one at a time, since a dictionary for each takes much memory."""
        names = list(self.columns)
        rows = zip(*self.columns.values(), strict=True)
        return (dict(zip(names, row, strict=True)) for row in rows)

    def distinct(self, name: str) -> set[Any]:
        """The values that a column has, if the table has that column."""
        return set(self.columns.get(name, ())) - {None}

    def select(self, names: Iterable[str]) -> "Table":
        """Those columns in that order. One that the table lacks is blank."""
        blank = [None] * len(self)
        return replace(self, columns={name: self.columns.get(name, blank) for name in names})

    def rename(self, **new_names: str) -> "Table":
        return replace(self, columns={new_names.get(n, n): v for n, v in self.columns.items()})

    def take(self, indices: Sequence[int]) -> "Table":
        columns = {name: [each[i] for i in indices] for name, each in self.columns.items()}
        return replace(self, columns=columns)

    def where(self, name: str, holds: Callable[[Any], bool]) -> "Table":
        return self.take([index for index, value in enumerate(self[name]) if holds(value)])

    def groups(self, names: Iterable[str]) -> dict[tuple[Any, ...], list[int]]:
        """The indices of the rows that agree in those columns, in the order they first appear."""
        groups = defaultdict(list)
        for index, key in enumerate(zip(*(self[name] for name in names), strict=True)):
            groups[key].append(index)
        return dict(groups)

    def extended(self, rows: Sequence[Row], columns: Iterable[str]) -> "Table":
        """With those columns of `rows`, which are the rows that it was made of. They go last."""
        return replace(self, columns=self.columns | Table.of(rows, columns).columns)

    def assign(self, **values: object) -> "Table":
        """With one value in every row of each of these columns. New ones go last."""
        columns = {name: [value] * len(self) for name, value in values.items()}
        return replace(self, columns=self.columns | columns)


def _of_one_type(values: list[Any]) -> list[Any]:
    if not any(issubclass(kind, float) for kind in set(map(type, values))):
        return values
    return [None if value is None or math.isnan(value) else float(value) for value in values]


@dataclass(frozen=True)
class Section:
    table: Table
    shown: Sequence[str]  # the columns that matter to a reader
    caption: str = ""
    title: str = ""
    name: str = ""  # tells several sections apart in one CSV

    @property
    def rows(self) -> list[Row]:
        return list(self.table)


def with_last_columns(sections: Sequence[Section], **values: str) -> list[Section]:
    """All get the same columns, so that these are the last also when one CSV holds them all."""
    columns = list(dict.fromkeys(column for each in sections for column in each.table.columns))
    return [replace(each, table=each.table.select(columns).assign(**values)) for each in sections]


def filled(table: Table, columns: Iterable[str]) -> list[str]:
    """Those of the columns that the table has some value in."""
    return [name for name in dict.fromkeys(columns) if table.distinct(name)]


def percent(part: float, whole: float) -> float | None:
    return 100 * part / whole if whole else None
