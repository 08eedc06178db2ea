"""The leaves of the decision trees in which a device ranks otherwise than the host."""

import pandas as pd

from tlscost.analysis.data.axes import VARIANT
from tlscost.analysis.data.sections import Row, frame_of, percent
from tlscost.analysis.views.tree import PATH, Forest

COLUMNS = [
    *PATH,
    *("change", "host_choice", "device_choice", "extra_percent", "host_order", "device_order"),
    *VARIANT,
]
_LEAF = [*PATH, *VARIANT]


def changed_leaves(host: Forest, device: Forest) -> tuple[pd.DataFrame, int]:
    """Both forests are of the same cells. Also returns how many leaves hold a choice at all."""
    on_host, on_device = _leaves(host), _leaves(device)
    choices = [path for path, members in on_host.items() if len(members) > 1]
    rows: list[Row] = []
    for path in choices:
        before, after = _ranks(on_host[path]), _ranks(on_device[path])
        if list(map(set, before)) == list(map(set, after)):
            continue
        costs = {row["entry"]: row["cost"] for row in on_device[path]}
        least = min(costs.values())
        rows.append(
            {
                **dict(zip(_LEAF, path, strict=True)),
                "change": "order" if set(before[0]) == set(after[0]) else "choice",
                "host_choice": " = ".join(before[0]),
                "device_choice": " = ".join(after[0]),
                "extra_percent": percent(max(costs[name] for name in before[0]) - least, least),
                "host_order": " < ".join(map(" = ".join, before)),
                "device_order": " < ".join(map(" = ".join, after)),
            }
        )
    return frame_of(sorted(rows, key=lambda row: row["change"]), COLUMNS), len(choices)


def _leaves(forest: Forest) -> dict[tuple[str, ...], list[Row]]:
    leaves: dict[tuple[str, ...], list[Row]] = {}
    for row in forest.section.rows:
        leaves.setdefault(tuple(row[name] for name in _LEAF), []).append(row)
    return leaves


def _ranks(members: list[Row]) -> list[list[str]]:
    groups: dict[int, list[str]] = {}
    for row in members:
        groups.setdefault(row["rank"], []).append(row["entry"])
    return list(groups.values())
