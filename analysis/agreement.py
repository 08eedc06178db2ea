"""How well callgrind's counts foretell PAPI's timings."""

import numpy as np
import pandas as pd

from tlscost.analysis.dataset import Dataset
from tlscost.analysis.means import operation_pairs
from tlscost.analysis.sections import Row, frame_of

WORST_CELLS = 10

_CELL = ["suite_id", "suite", "key_exchange", "level", "peer"]
_STATISTICS = [
    *("points", "rank_correlation", "scale", "exponent", "r_squared"),
    *("median_error_percent", "worst_error_percent"),
]
_FEWEST_POINTS = 3


def compared_metrics(metric: str) -> tuple[str, str]:
    """What callgrind counts and what PAPI times; `metric` stands in for the one of its kind."""
    counted = "instructions" if metric == "instructions" else "cest"
    return counted, "cycles" if metric == "cycles" else "cpu_ns"


def paired_cells(data: Dataset, counted: str, timed: str) -> pd.DataFrame:
    """Each peer that both engines measured, with the time that one scale factor foretells."""
    left, right = (data.measured("handshakes", metric) for metric in (counted, timed))
    frame = (
        left[[*_CELL, "origin", "total"]]
        .rename(columns={"total": "counted"})
        .merge(right[[*_CELL, "total", "samples"]].rename(columns={"total": "timed"}), on=_CELL)
    )
    frame = frame[(frame["counted"] > 0) & (frame["timed"] > 0)]
    fitted = frame["counted"] * _scale(frame) if len(frame) else frame["counted"]
    return frame.assign(fitted=fitted, error_percent=100 * (fitted / frame["timed"] - 1))


def fits(cells: pd.DataFrame) -> pd.DataFrame:
    means = cells.groupby(["key_exchange", "level", "peer"])[["counted", "timed"]].mean()
    rows = []
    for over, frame in (("key-exchange", means.reset_index()), ("cell", cells)):
        sides = {str(peer): part for peer, part in frame.groupby("peer")}
        if len(sides) > 1:
            sides = {"both": frame, **sides}
        rows += [{"over": over, "peer": peer, **_statistics(part)} for peer, part in sides.items()]
    frame = frame_of(rows, ["over", "peer", *_STATISTICS])
    return frame.assign(origin=cells["origin"].iloc[0])


def worst_cells(cells: pd.DataFrame) -> pd.DataFrame:
    """By ratio, so that half the time is as far off as twice the time."""
    distance = np.abs(np.log((cells["fitted"] / cells["timed"]).to_numpy(float)))
    return cells.iloc[np.argsort(-distance, kind="stable")[:WORST_CELLS]]


def operation_ratios(data: Dataset, counted: str, timed: str) -> pd.DataFrame:
    keys = ["first", "second", "level"]
    left, right = (operation_pairs(data.measured("operations", m)) for m in (counted, timed))
    left = left[[*keys, "origin", "ratio"]].rename(columns={"ratio": "counted_ratio"})
    right = right[[*keys, "ratio"]].rename(columns={"ratio": "timed_ratio"})
    frame = left.astype(dict.fromkeys(keys, "string")).merge(
        right.astype(dict.fromkeys(keys, "string")), on=keys
    )
    ratio = frame["counted_ratio"] / frame["timed_ratio"].where(frame["timed_ratio"] > 0)
    return frame.assign(difference_percent=100 * (ratio - 1))


def _scale(frame: pd.DataFrame) -> float:
    """The geometric mean of time per count: costs span four decades, and each must weigh alike."""
    return float(np.exp(np.log((frame["timed"] / frame["counted"]).to_numpy(float)).mean()))


def _statistics(frame: pd.DataFrame) -> Row:
    counted, timed = (frame[column].to_numpy(float) for column in ("counted", "timed"))
    errors = 100 * np.abs(_scale(frame) * counted / timed - 1)
    row: Row = {"points": len(frame), "scale": _scale(frame)}
    if len(frame) >= _FEWEST_POINTS and np.ptp(counted) > 0 and np.ptp(timed) > 0:
        ranks = frame[["counted", "timed"]].rank().to_numpy(float)
        row.update(
            rank_correlation=float(np.corrcoef(ranks, rowvar=False)[0, 1]),
            exponent=float(np.polyfit(np.log(counted), np.log(timed), 1)[0]),
            r_squared=float(np.corrcoef(np.log(counted), np.log(timed))[0, 1] ** 2),
            median_error_percent=float(np.median(errors)),
            worst_error_percent=float(errors.max()),
        )
    return row
