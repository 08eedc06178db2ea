"""The telling rows of a comparison, as tables for a reader."""

from collections.abc import Mapping, Sequence
from statistics import mean

from tlscost.analysis.compare.budget import FIGURES, LOST, figures
from tlscost.analysis.compare.changes import Change
from tlscost.analysis.compare.comparison import Comparison
from tlscost.analysis.compare.functions import Functions
from tlscost.analysis.compare.rows import (
    CELL,
    COMPONENT,
    FUNCTION,
    OF_A_FUNCTION,
    OF_A_RECORD,
    OPERATION,
    RECORD,
    RESOURCE,
    SETTING,
    UNMATCHED,
    cell_row,
    family_leaders,
    function_rows,
    part_rows,
    record_rows,
)
from tlscost.analysis.compare.settings import LIBRARY, MACRO, Setting
from tlscost.analysis.data.sections import Row, Section, frame_of
from tlscost.metrics import METRICS, PEERS
from tlscost.store.cell import group_choice
from tlscost.text.formatting import counted

_COSTS = ("longest_step", "setup")
_AXES = ("protocol", "resume", "client_auth", "level", "group", "payload_bytes")
# A mean spans only cells that agree in these.
_OF_A_MEAN = ("protocol", "resume", "client_auth", "level", "group_choice")

# For each operation, the functions whose whole cost it is.
Probes = Mapping[str, Sequence[str]]


def telling_rows(comparison: Comparison, top: int, probes: Probes) -> list[Section]:
    moved = comparison.moved
    sections = [
        settings_table(comparison.settings, top),
        _cells(comparison, top),
        _unmatched(comparison, top),
        # Beside a handshake that stayed as it was, its smallest parts are only noise.
        *(_means(comparison, part, top, probes) for part in (COMPONENT, OPERATION) if moved),
        *(_functions(comparison, change, top) for change in moved[:1]),
        _resources(comparison),
        _records(comparison, top),
    ]
    return [section for section in sections if len(section.frame)]


def cell_words(comparison: Comparison, change: Change) -> str:
    """With only those axes that tell it from the other cells."""
    cell, varying = change.pair.cell, _varying(comparison)
    details = [
        cell.variant.words * bool({"protocol", "resume", "client_auth"} & set(varying)),
        cell.suite.key_exchange * cell.suite.is_tls13,
        cell.group * ("group" in varying),
        f"{cell.payload_bytes:,} bytes" * ("payload_bytes" in varying),
    ]
    listed = ", ".join(filter(None, details))
    return f"the {change.peer} of {cell.suite.name} at {cell.level}" + f" ({listed})" * bool(listed)


def _varying(comparison: Comparison) -> list[str]:
    cells = [pair.cell for pair in comparison.pairing.pairs]
    varying = [axis for axis in _AXES if len({getattr(cell, axis) for cell in cells}) > 1]
    # A level and a kind of agreement usually settle the group.
    groups = {(cell.level, cell.suite.agreement, cell.group) for cell in cells if cell.group}
    is_settled = len(groups) == len({each[:2] for each in groups})
    return [axis for axis in varying if not (axis == "group" and is_settled)]


def _shown_labels(comparison: Comparison) -> list[str]:
    has_tls13 = any(pair.cell.suite.is_tls13 for pair in comparison.pairing.pairs)
    return ["suite", *["key_exchange"] * has_tls13, *_varying(comparison), "peer"]


def top_rows(
    name: str, title: str, rows: list[Row], shown: list[str], top: int, *lines: str
) -> Section:
    """Without the columns that are empty."""
    shown = [c for c in shown if any(row.get(c) is not None for row in rows[:top])]
    more = f"{counted(len(rows) - top, 'more row')}: see --top, or --format csv."
    caption = "\n".join(filter(None, [*lines, more * (len(rows) > top)]))
    return Section(frame_of(rows[:top], shown), shown, caption, title, name)


def settings_table(settings: list[Setting], top: int) -> Section:
    remark = ""
    others = [each for each in settings if each.kind == MACRO]
    # Two releases differ in hundreds of macros that only name what each has.
    if len(others) > top and any(each.kind == LIBRARY for each in settings):
        settings = [each for each in settings if each.kind != MACRO]
        remark = f"{len(others)} other macros differ too, which --format csv lists."
    rows = [{SETTING: s.setting, "old": s.old_value, "new": s.new_value} for s in settings]
    return top_rows(SETTING, "Settings that differ", rows, [SETTING, "old", "new"], top, remark)


def _cells(comparison: Comparison, top: int) -> Section:
    rows = [
        cell_row(comparison, change, is_leader=index < top) | {"alike": alike or None}
        for index, (change, alike) in enumerate(family_leaders(comparison.moved))
    ]
    shown = [*_shown_labels(comparison), "old", "new", "change_percent", "alike"]
    alike = "alike counts the other ciphers that moved the same way, by no more."
    return top_rows(
        CELL,
        "Handshakes, with what moved most in each",
        rows,
        [*shown, "operation", "function"],
        top,
        alike * any(row["alike"] for row in rows[:top]),
    )


def _unmatched(comparison: Comparison, top: int) -> Section:
    changes = [change for change in comparison.changes if not change.is_compared]
    changes.sort(key=lambda change: change.outcome not in LOST)
    rows: dict[object, Row] = {}
    for change, alike in family_leaders(changes):
        row = cell_row(comparison, change, is_leader=False) | {"alike": alike or None}
        key = change.pair, change.outcome
        rows[key] = row | {"peer": "both"} if key in rows else row
    shown = [*_shown_labels(comparison), "alike", "old_status", "new_status", "reason"]
    return top_rows(UNMATCHED, "Without a number on both sides", list(rows.values()), shown, top)


def _means(comparison: Comparison, name: str, top: int, probes: Probes) -> Section:
    found: dict[tuple[tuple[str, ...], str, str], list[tuple[int, int]]] = {}
    for change in comparison.compared:
        cell = change.pair.cell
        axes = (*cell.variant, cell.level, group_choice(cell))
        for part, costs in (change.components if name == COMPONENT else change.operations).items():
            found.setdefault((axes, change.peer, part), []).append(costs)
    has_profiles = all(isinstance(comparison.functions(c), Functions) for c in comparison.moved[:1])
    rows = [
        {
            **dict(zip(_OF_A_MEAN, axes, strict=True)),
            "peer": peer,
            name: part,
            "cells": len(costs),
            **figures(*(round(mean(side)) for side in zip(*costs, strict=True))),
            "probed_function": None if has_profiles else ", ".join(probes.get(part, ())) or None,
        }
        for (axes, peer, part), costs in found.items()
    ]
    varying = [axis for axis in _OF_A_MEAN if len({row[axis] for row in rows}) > 1]
    rows = sorted(filter(comparison.is_notable, rows), key=lambda row: -abs(row["change"]))
    shown = [name, *varying, "peer", "cells", *FIGURES, "probed_function"]
    return top_rows(name, f"By {name}: the mean of the cells that have it", rows, shown, top)


def _functions(comparison: Comparison, change: Change, top: int) -> Section:
    rows = function_rows(comparison, change, top)
    return top_rows(
        FUNCTION,
        f"By function, in {cell_words(comparison, change)}",
        rows,
        [FUNCTION, *FIGURES, *OF_A_FUNCTION],
        len(rows),
        "Own costs in the handshake. A function also vanishes when it is renamed or inlined.",
    )


def _resources(comparison: Comparison) -> Section:
    found: dict[tuple[str, str], list[Row]] = {}
    for change in comparison.compared:
        for row in part_rows(change, "quantity", change.resources):
            is_cost = row["quantity"] in _COSTS
            if comparison.is_notable(row) if is_cost else row["change"]:
                found.setdefault((row["quantity"], change.peer), []).append(row)
    rows = [
        max(each, key=lambda row: (row["change"] > 0, abs(row["change"]))) | {"cells": len(each)}
        for each in found.values()
    ]
    rows.sort(key=lambda row: (row["quantity"], PEERS.index(row["peer"])))
    return top_rows(
        RESOURCE,
        "Memory, bytes and steps: the largest rise, or else the largest fall",
        rows,
        ["quantity", "peer", "cells", *FIGURES, *_shown_labels(comparison)[:-1]],
        len(rows),
        f"cells counts those that changed. {' and '.join(_COSTS)} are in "
        f"{METRICS[comparison.metric].short_unit}.",
    )


def _records(comparison: Comparison, top: int) -> Section:
    rows = list(filter(comparison.is_notable, record_rows(comparison)))
    rows.sort(key=lambda row: -abs(row["change_percent"] or 0))
    shown = OF_A_RECORD[len({row["protocol"] for row in rows}) < 2 :]
    return top_rows(RECORD, "Records of application data, as fitted", rows, shown, top)
