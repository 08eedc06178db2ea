"""Tables to and from pandas, for the Python API, the charts and the larger analyses."""

from collections.abc import Iterator, Sequence
from typing import Any

import pandas as pd

from tlscost.analysis.data.axes import SCENARIO
from tlscost.analysis.data.sections import Row, Table


def to_frame(table: Table) -> pd.DataFrame:
    """Whole numbers stay whole beside missing ones."""
    return pd.DataFrame(
        {
            name: pd.Series(
                values, dtype="string" if name in table.text_columns else _dtype(values)
            )
            for name, values in table.columns.items()
        }
    )


def _dtype(values: list[Any]) -> str:
    kinds = set(map(type, values)) - {type(None)}
    return "string" if kinds == {str} else "Int64" if kinds <= {int} else "Float64"


def to_table(frame: pd.DataFrame) -> Table:
    missing: Any = None
    return Table(
        {name: frame[name].to_numpy(object, na_value=missing).tolist() for name in frame.columns}
    )


def frame_of(rows: Sequence[Row], columns: Sequence[str]) -> pd.DataFrame:
    return to_frame(Table.of(rows, columns))


def rows_of(frame: pd.DataFrame) -> list[Row]:
    return list(to_table(frame))


def scenarios(frame: pd.DataFrame) -> Iterator[tuple[Row, pd.DataFrame]]:
    """The parts of a frame that one fit may span, each with its labels."""
    names = [name for name in SCENARIO if name in frame]
    for values, part in frame.groupby(names, sort=False):
        yield dict(zip(names, values, strict=True)), part
