"""Ranks key exchanges by cost, and gives one rank to those that cost about the same."""

from collections.abc import Iterable

import pandas as pd

from tlscost.analysis.means import SOURCE
from tlscost.analysis.sections import Row, frame_of, percent, rows_of
from tlscost.cost_model import BOTH, PEERS
from tlscost.levels import LEVELS


def side_costs(handshakes: pd.DataFrame) -> list[Row]:
    """Each key exchange's mean for the client, the server and their sum, by level."""
    suite = ["level", "key_exchange", "suite_id", *SOURCE]
    sums = handshakes.groupby(suite, sort=False).agg(
        total=("total", "sum"), peers=("peer", "count")
    )
    both = sums[sums["peers"] == len(PEERS)].reset_index().assign(peer=BOTH)
    columns = [*suite, "peer", "total"]
    rows = [
        row
        for frame in (handshakes[columns], both[columns])
        for row in rows_of(
            frame.groupby(["level", "peer", "key_exchange", *SOURCE], sort=False)
            .agg(cost=("total", "mean"), suites=("total", "count"))
            .reset_index()
        )
    ]
    order = [*LEVELS, *PEERS, BOTH]
    return sorted(rows, key=lambda row: (order.index(row["level"]), order.index(row["peer"])))


def ranked(rows: Iterable[Row], tolerance_percent: float) -> list[Row]:
    """A group holds all that lie within the tolerance of its cheapest, so it cannot creep."""
    result: list[Row] = []
    rank, floor = 0, 0.0
    for row in sorted(rows, key=lambda each: each["cost"]):
        if not rank or row["cost"] > floor * (1 + tolerance_percent / 100):
            rank, floor = rank + 1, row["cost"]
        above = percent(row["cost"] - floor, floor)
        result.append(
            {**row, "rank": rank, "above_percent": above, "tolerance_percent": tolerance_percent}
        )
    return result


def cost_groups(handshakes: pd.DataFrame, tolerance_percent: float) -> pd.DataFrame:
    sides: dict[tuple[str, str], list[Row]] = {}
    for row in side_costs(handshakes):
        sides.setdefault((row["level"], row["peer"]), []).append(row)
    rows = [row for side in sides.values() for row in ranked(side, tolerance_percent)]
    figures = ["suites", "cost", "above_percent", "tolerance_percent"]
    return frame_of(rows, ["level", "peer", "rank", "key_exchange", *figures, *SOURCE])
