"""Ranks key exchanges by cost, and gives one rank to those that cost about the same."""

from collections.abc import Iterable

from tlscost.analysis.data.axes import SETTING, is_weaker, variant_of
from tlscost.analysis.data.means import SOURCE, means_by
from tlscost.analysis.data.sections import Row, Table, percent
from tlscost.metrics import BOTH, PEERS
from tlscost.tls.levels import LEVEL_NAMES


def side_costs(handshakes: Table) -> list[Row]:
    """The mean of each key exchange and group, for the client, the server and their sum.

    A group that is weaker than its level's would win unfairly, and is left out.
    """
    mean = ["level", "key_exchange", *SOURCE, *SETTING]
    totals = handshakes["total"]
    sums = [
        (group[0], sum(totals[index] for index in group))
        for group in handshakes.groups([*mean, "suite_id"]).values()
        if len(group) == len(PEERS)
    ]
    both = handshakes.select(mean).take([first for first, _ in sums]).assign(peer=BOTH)
    both = Table(both.columns | {"total": [total for _, total in sums]})
    rows = [
        row
        for table in (handshakes, both)
        for row in means_by(table, [*mean, "peer"], "total").rename(total="cost", count="suites")
        if not is_weaker(row["group"], row["level"])
    ]
    order = [*LEVEL_NAMES, *PEERS, BOTH]
    return sorted(
        rows, key=lambda r: (variant_of(r).rank, order.index(r["level"]), order.index(r["peer"]))
    )


def weaker_groups(handshakes: Table) -> list[str]:
    """A line for a caption, if `side_costs` leaves something out."""
    pairs = handshakes.groups(["group", "level"])
    found = [f"{group} at {level}" for group, level in pairs if is_weaker(group, level)]
    return [f"Left out, as weaker than the level's group: {', '.join(found)}."] if found else []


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


def cost_groups(handshakes: Table, tolerance_percent: float) -> Table:
    sides: dict[tuple[str, ...], list[Row]] = {}
    for row in side_costs(handshakes):
        sides.setdefault((*variant_of(row), row["level"], row["peer"]), []).append(row)
    rows = [row for side in sides.values() for row in ranked(side, tolerance_percent)]
    figures = ["suites", "cost", "above_percent", "tolerance_percent"]
    return Table.of(rows, ["level", "peer", "rank", "key_exchange", *figures, *SOURCE, *SETTING])
