"""How costs grow from each level to the next. `own` has no place in that order."""

import math
from collections import defaultdict
from collections.abc import Iterable
from statistics import fmean

from tlscost.analysis.data.axes import SCENARIO
from tlscost.analysis.data.means import PAIRS, SOURCE, by_operation, operation_pairs
from tlscost.analysis.data.sections import Row, Table, percent
from tlscost.tls.groups import GROUPS
from tlscost.tls.levels import LEVELS, OWN

_FIGURES = ["previous_level", "previous_cost", "cost", "increase", "increase_percent"]
_KEYED_OPERATIONS = {operation for pair in PAIRS for operation in pair}


def growth_by_key_exchange(handshakes: Table) -> Table:
    """Each step compares the suites that both of its levels have."""
    totals: dict[tuple[str, ...], dict[str, dict[int, int]]] = defaultdict(dict)
    first_rows: dict[tuple[str, ...], Row] = {}
    line = ["key_exchange", "peer", *SCENARIO]
    handshakes = handshakes.select([*line, "level", "suite_id", "total", *SOURCE])
    for row in handshakes.where("level", lambda level: level != OWN):
        key = tuple(row[name] for name in line)
        totals[key].setdefault(row["level"], {})[row["suite_id"]] = row["total"]
        first_rows.setdefault(key, row)
    rows = []
    for key, at in totals.items():
        for previous, level in zip([None, *at], at, strict=False):
            shared = at[level].keys() & at[previous].keys() if previous else set()
            step = {"level": level, "suites": len(shared or at[level])}
            cost = fmean(at[level][suite] for suite in shared or at[level])
            if previous and shared:
                step |= _increase(previous, fmean(at[previous][suite] for suite in shared), cost)
            rows.append({**first_rows[key], **step, "cost": cost})
    columns = ["key_exchange", "peer", "level", "suites", *_FIGURES, *SOURCE, *SCENARIO]
    return Table.of(rows, columns)


def growth_by_operation(operations: Table) -> Table:
    """The operations whose keys grow with the level, and the sum of each pair of them."""
    operations = operations.where("level", lambda level: level != OWN)
    singles = [r for r in by_operation(operations) if r["operation"] in _KEYED_OPERATIONS]
    sums = [
        {**row, "operation": f"{row['first']}+{row['second']}", "cost": row["sum"]}
        for row in operation_pairs(operations)
    ]
    columns = ["operation", "level", "key_bits", *_FIGURES, "exponent", *SOURCE, *SCENARIO]
    return Table.of(list(_steps([*singles, *sums])), columns)


def _steps(means: list[Row]) -> Iterable[Row]:
    before: Row = {}
    for mean in means:
        bits = _key_bits(mean)
        row = {**mean, "key_bits": bits}
        if all(before.get(name) == row[name] for name in ("operation", *SCENARIO)):
            row |= _increase(before["level"], before["cost"], row["cost"])
            if before["cost"] and row["cost"] and bits != before["key_bits"]:
                row["exponent"] = math.log(row["cost"] / before["cost"], bits / before["key_bits"])
        yield (before := row)


def _key_bits(mean: Row) -> int:
    level, group = LEVELS[mean["level"]], GROUPS.get(mean["group_choice"])
    operation = mean["operation"]
    if group and operation.startswith(f"{group.suite_agreement.lower()}_"):
        return group.bits
    return level.curve_bits if operation.startswith("ec") else level.modulus_bits


def _increase(previous_level: str, previous_cost: float, cost: float) -> Row:
    return {
        "previous_level": previous_level,
        "previous_cost": previous_cost,
        "increase": cost - previous_cost,
        "increase_percent": percent(cost - previous_cost, previous_cost),
    }
