"""How well one scale factor turns one set of costs into another."""

import numpy as np
import pandas as pd

from tlscost.analysis.data.dataframes import scenarios
from tlscost.analysis.data.sections import Row

STATISTICS = [
    *("points", "rank_correlation", "scale", "exponent", "r_squared"),
    *("median_error_percent", "worst_error_percent"),
]
_FEWEST_POINTS = 3


def with_fit(frame: pd.DataFrame, given: str, wanted: str) -> pd.DataFrame:
    """The rows in which both costs are positive, with what the scale factor predicts for each."""
    frame = frame[(frame[given] > 0) & (frame[wanted] > 0)]
    fitted = frame[given] * _scale(frame, given, wanted) if len(frame) else frame[given]
    return frame.assign(fitted=fitted, error_percent=100 * (fitted / frame[wanted] - 1))


def with_fit_by_scenario(frame: pd.DataFrame, given: str, wanted: str) -> pd.DataFrame:
    """Each variant and choice of group has a factor of its own."""
    parts = [with_fit(part, given, wanted) for _, part in scenarios(frame)]
    filled = [part for part in parts if len(part)]
    return pd.concat(filled) if filled else with_fit(frame, given, wanted)


def worst_first(frame: pd.DataFrame, wanted: str) -> pd.DataFrame:
    """By ratio, so that half is as far off as twice."""
    distance = np.abs(np.log((frame["fitted"] / frame[wanted]).to_numpy(float)))
    return frame.iloc[np.argsort(-distance, kind="stable")]


def statistics(frame: pd.DataFrame, given: str, wanted: str) -> Row:
    x, y = (frame[column].to_numpy(float) for column in (given, wanted))
    row: Row = {"points": len(frame), "scale": _scale(frame, given, wanted)}
    errors = 100 * np.abs(row["scale"] * x / y - 1)
    if len(frame) >= _FEWEST_POINTS and np.ptp(x) > 0 and np.ptp(y) > 0:
        ranks = frame[[given, wanted]].rank().to_numpy(float)
        row.update(
            rank_correlation=float(np.corrcoef(ranks, rowvar=False)[0, 1]),
            exponent=float(np.polyfit(np.log(x), np.log(y), 1)[0]),
            r_squared=float(np.corrcoef(np.log(x), np.log(y))[0, 1] ** 2),
            median_error_percent=float(np.median(errors)),
            worst_error_percent=float(errors.max()),
        )
    return row


def _scale(frame: pd.DataFrame, given: str, wanted: str) -> float:
    """The geometric mean of the ratios: costs span four decades, and each must weigh alike."""
    return float(np.exp(np.log((frame[wanted] / frame[given]).to_numpy(float)).mean()))
