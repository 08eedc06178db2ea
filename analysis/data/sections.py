"""A titled table with its caption: what an analysis hands to the terminal or to the report."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

Row = dict[str, Any]


@dataclass(frozen=True)
class Section:
    frame: pd.DataFrame
    shown: Sequence[str]  # the columns that matter to a reader
    caption: str = ""
    title: str = ""
    name: str = ""  # tells several sections apart in one CSV

    @property
    def rows(self) -> list[Row]:
        return rows_of(self.frame)


def with_last_columns(sections: Sequence[Section], **values: str) -> list[Section]:
    """All get the same columns, so that these are the last also when one CSV holds them all."""
    columns = list(dict.fromkeys(column for each in sections for column in each.frame))
    return [
        replace(each, frame=each.frame.reindex(columns=columns).assign(**values))
        for each in sections
    ]


def filled(frame: pd.DataFrame, columns: Iterable[str]) -> list[str]:
    """Those of the columns that the frame has some value in."""
    return [name for name in dict.fromkeys(columns) if name in frame and frame[name].notna().any()]


def rows_of(frame: pd.DataFrame) -> list[Row]:
    """Plain Python values, and None for a missing one."""
    names = list(frame.columns)
    missing: Any = None
    columns = [frame[name].to_numpy(object, na_value=missing).tolist() for name in names]
    return [dict(zip(names, row, strict=True)) for row in zip(*columns, strict=True)]


def frame_of(rows: Sequence[Row], columns: Sequence[str]) -> pd.DataFrame:
    """Whole numbers stay whole, even beside missing ones."""
    data = {column: [row.get(column) for row in rows] for column in columns}
    return pd.DataFrame({column: _series(values) for column, values in data.items()})


def _series(values: list[Any]) -> "pd.Series[Any]":
    kinds = set(map(type, values)) - {type(None)}
    dtype = "string" if kinds == {str} else "Int64" if kinds <= {int} else "Float64"
    return pd.Series(values, dtype=dtype)


def percent(part: float, whole: float) -> float | None:
    return 100 * part / whole if whole else None
