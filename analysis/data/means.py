"""Means over suites: by key exchange, by operation, and of operations that come in pairs."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import groupby
from operator import itemgetter

from tlscost.analysis.data.axes import SCENARIO, SETTING
from tlscost.analysis.data.frames import AXES
from tlscost.analysis.data.sections import Row, Table
from tlscost.analysis.data.summaries import LOAD_FIGURES
from tlscost.metrics import BOTH, COMPONENT_OF, COMPONENTS
from tlscost.tls.levels import LEVEL_NAMES

SOURCE = ["metric", "origin", "engine"]
# The slower operation of each pair comes first.
PAIRS = (
    ("rsa_sign", "rsa_verify"),
    ("rsa_decrypt", "rsa_encrypt"),
    ("ecdsa_verify", "ecdsa_sign"),
    ("ecdh_keygen", "ecdh_secret"),
    ("dh_keygen", "dh_secret"),
)
_EXTRAS = [
    *(*COMPONENTS, "setup", "heap_peak_bytes", "stack_peak_bytes", "sent_bytes"),
    *("round_trips", "longest_step", "waiting_ns", *LOAD_FIGURES),
]
_scenario_of = itemgetter(*SCENARIO)


def means_by(table: Table, keys: Sequence[str], value: str, others: Sequence[str] = ()) -> Table:
    """A row for each group of rows, with the means of `value` and the `others`.

    `count` and `stdev` are of `value`. A missing number is left out of each.
    """
    groups = table.groups(keys)

    def grouped(name: str) -> list[list[int]]:
        column = table[name]
        return [[column[i] for i in each if column[i] is not None] for each in groups.values()]

    columns = {name: [key[index] for key in groups] for index, name in enumerate(keys)}
    for name in (value, *others):
        columns[name] = [sum(each) / len(each) if each else None for each in grouped(name)]
    values = grouped(value)
    columns |= {"count": list(map(len, values)), "stdev": list(map(_stdev, values))}
    return replace(table, columns=columns)


def _stdev(values: list[int]) -> float | None:
    """Of a sample, by Welford's method. `statistics.stdev` takes twenty times as long."""
    mean = squares = 0.0
    for count, value in enumerate(values, 1):
        distance = value - mean
        mean += distance / count
        squares += distance * (value - mean)
    return math.sqrt(squares / (len(values) - 1)) if len(values) > 1 else None


def by_key_exchange(table: Table) -> Table:
    """Means over the suites that were measured, and their sample standard deviation."""
    value = "total" if "total" in table else "cost"
    details = [column for column in ("operation", "component", "message") if column in table]
    keys = ["key_exchange", "level", "peer", *details]
    labels = [*SOURCE, *AXES, "payload_bytes", "reply_bytes", "group", "group_choice"]
    extras = [column for column in _EXTRAS if value == "total" and column in table]
    if None in (values := table[value]):
        # A suite without numbers keeps a blank row only where no other stands for its key exchange.
        kept = []
        for group in table.groups([*keys[:3], *SETTING]).values():
            kept += [index for index in group if values[index] is not None] or group
        table = table.select([*keys, *labels, value, *extras]).take(sorted(kept))
    means = means_by(table, [*keys, *labels], value, extras).rename(count="suites")
    return means.select([*keys, "suites", value, "stdev", *extras, *labels])


def by_operation(operations: Table) -> Table:
    """Means over every handshake, of either peer, that runs the operation in one scenario."""
    keys = ["operation", "component", "level"]
    labels = [*keys, *SOURCE, *SCENARIO]
    rows = list(means_by(operations, labels, "cost").rename(count="handshakes"))
    for row, group in zip(rows, operations.groups(labels).values(), strict=True):
        peers = {operations["peer"][index] for index in group}
        row["peer"] = peers.pop() if len(peers) == 1 else BOTH
    order = [*dict.fromkeys(map(_scenario_of, rows)), *COMPONENT_OF, *LEVEL_NAMES]
    rows.sort(key=lambda r: [order.index(x) for x in (_scenario_of(r), r["operation"], r["level"])])
    return Table.of(rows, [*keys, "peer", "handshakes", "cost", "stdev", *SOURCE, *SCENARIO])


def operation_pairs(operations: Table) -> Table:
    scenarios = groupby(by_operation(operations), _scenario_of)
    rows = [row for _, means in scenarios for row in _pairs(means)]
    costs = ["first_cost", "second_cost", "sum", "ratio"]
    return Table.of(rows, ["first", "second", "level", *costs, *SOURCE, *SCENARIO])


def _pairs(of_one_scenario: Iterable[Row]) -> list[Row]:
    means = {(row["operation"], row["level"]): row for row in of_one_scenario}
    return [
        {
            **one,
            "first": first,
            "second": second,
            "first_cost": one["cost"],
            "second_cost": other["cost"],
            "sum": one["cost"] + other["cost"],
            "ratio": one["cost"] / other["cost"] if other["cost"] else None,
        }
        for first, second in PAIRS
        for level in LEVEL_NAMES
        if (one := means.get((first, level))) and (other := means.get((second, level)))
    ]
