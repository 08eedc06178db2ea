"""A comparison as tables: every row for a script, or the telling ones for a reader."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from statistics import mean

from tlscost.analysis.comparison import Comparison
from tlscost.analysis.comparison_changes import CELL_LABELS, FIGURES, LOST, Change, figures
from tlscost.analysis.comparison_functions import Functions
from tlscost.analysis.comparison_pairs import Pair
from tlscost.analysis.comparison_settings import LIBRARY, MACRO, Setting
from tlscost.analysis.record_costs import record_fits
from tlscost.analysis.sections import Row, Section, frame_of, rows_of
from tlscost.cell_filter import group_choice
from tlscost.cost_model import COMPONENT_OF, PEERS, origin_of
from tlscost.measurements import Cell
from tlscost.wording import SHORT_UNITS, counted

SETTING, CELL, UNMATCHED, COMPONENT, OPERATION, FUNCTION, RESOURCE, RECORD = (
    *("setting", "cell", "unmatched", "component"),
    *("operation", "function", "resource", "record"),
)
_OF_A_CELL = ["outcome", "operation", "function", "old_status", "new_status", "reason"]
_OF_A_FUNCTION = ["old_calls", "new_calls", "fate"]
_OF_A_RECORD = ["protocol", "cipher", "direction", "quantity", *FIGURES]
_RECORD_QUANTITIES = {
    "per_record": ("per_record", 1),
    "per_1000_bytes": ("per_byte", 1000),
    "wire_overhead_bytes": ("wire_overhead_bytes", 1),
}
_COSTS = ("longest_step", "setup")
_AXES = ("protocol", "resume", "client_auth", "level", "group", "payload_bytes")
# A mean spans only cells that agree in these.
_OF_A_MEAN = ("protocol", "resume", "client_auth", "level", "group_choice")

# For each operation, the functions whose whole cost it is.
Probes = Mapping[str, Sequence[str]]


def all_rows(comparison: Comparison, top: int) -> list[Section]:
    """Profiles are slow to read, so only the cells that a reader is shown get functions."""
    leaders = [change for change, _ in _leaders(comparison.moved)[:top]]
    compared = comparison.compared
    sections = {
        CELL: (
            [_cell_row(comparison, c, is_leader=c in leaders) for c in comparison.changes],
            [*CELL_LABELS, *FIGURES, *_OF_A_CELL],
        ),
        COMPONENT: ([r for c in compared for r in _parts(c, COMPONENT, c.components)], [COMPONENT]),
        OPERATION: ([r for c in compared for r in _parts(c, OPERATION, c.operations)], [COMPONENT]),
        FUNCTION: (
            [r for c in leaders for r in _function_rows(comparison, c, top)],
            _OF_A_FUNCTION,
        ),
        RESOURCE: ([r for c in compared for r in _parts(c, "quantity", c.resources)], ["quantity"]),
        RECORD: (_record_rows(comparison), _OF_A_RECORD),
        SETTING: ([each._asdict() for each in comparison.settings], list(Setting._fields)),
    }
    sources = {
        "target": comparison.new.target,
        "metric": comparison.metric,
        "origin": origin_of(comparison.engines[1]),
        "old_library": str(comparison.old.manifest["library"].get("version")),
        "new_library": str(comparison.new.manifest["library"].get("version")),
    }
    columns = [*sources, *dict.fromkeys(name for _, names in sections.values() for name in names)]
    return [
        Section(frame_of([{**sources, **row} for row in rows], columns), [], name=name)
        for name, (rows, _) in sections.items()
    ]


def telling_rows(comparison: Comparison, top: int, probes: Probes) -> list[Section]:
    moved = comparison.moved
    sections = [
        _settings(comparison, top),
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


def _family(pair: Pair) -> tuple[str, Cell]:
    """Cells that differ in the cipher alone mostly move together."""
    return pair.cell.suite.key_exchange, replace(pair.cell, suite_id=0)


def _leaders(changes: list[Change]) -> list[tuple[Change, int]]:
    """The first of each family with one outcome, and how many others it stands for."""
    families: dict[object, list[Change]] = {}
    for change in changes:
        key = _family(change.pair), change.peer, change.outcome, change.new.reason
        families.setdefault(key, []).append(change)
    return [(members[0], len(members) - 1) for members in families.values()]


def _section(
    name: str, title: str, rows: list[Row], shown: list[str], top: int, *lines: str
) -> Section:
    """Without the columns that are empty."""
    shown = [c for c in shown if any(row.get(c) is not None for row in rows[:top])]
    more = f"{counted(len(rows) - top, 'more row')}: see --top, or --format csv."
    caption = "\n".join(filter(None, [*lines, more * (len(rows) > top)]))
    return Section(frame_of(rows[:top], shown), shown, caption, title, name)


def _settings(comparison: Comparison, top: int) -> Section:
    settings, remark = comparison.settings, ""
    others = [each for each in settings if each.kind == MACRO]
    # Two releases differ in hundreds of macros that only name what each has.
    if len(others) > top and any(each.kind == LIBRARY for each in settings):
        settings = [each for each in settings if each.kind != MACRO]
        remark = f"{len(others)} other macros differ too, which --format csv lists."
    rows = [{SETTING: s.setting, "old": s.old_value, "new": s.new_value} for s in settings]
    return _section(SETTING, "Settings that differ", rows, [SETTING, "old", "new"], top, remark)


def _cell_row(comparison: Comparison, change: Change, *, is_leader: bool) -> Row:
    functions = comparison.functions(change) if is_leader else ""
    causes = []
    if isinstance(functions, Functions):
        holder = functions.innermost_holding(change.figures["change"])
        causes = [holder] if holder else change.causes(functions.costs)
    return {
        **change.labels,
        **change.figures,
        "outcome": change.outcome,
        "operation": next(iter(change.causes(change.operations)), None),
        "function": next(iter(causes), None),
        "old_status": change.old.status,
        "new_status": change.new.status,
    }


def _cells(comparison: Comparison, top: int) -> Section:
    rows = [
        _cell_row(comparison, change, is_leader=index < top) | {"alike": alike or None}
        for index, (change, alike) in enumerate(_leaders(comparison.moved))
    ]
    shown = [*_shown_labels(comparison), "old", "new", "change_percent", "alike"]
    alike = "alike counts the other ciphers that moved the same way, by no more."
    return _section(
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
    for change, alike in _leaders(changes):
        row = _cell_row(comparison, change, is_leader=False) | {"alike": alike or None}
        key = change.pair, change.outcome
        rows[key] = row | {"peer": "both"} if key in rows else row
    shown = [*_shown_labels(comparison), "alike", "old_status", "new_status", "reason"]
    return _section(UNMATCHED, "Without a number on both sides", list(rows.values()), shown, top)


def _parts(change: Change, name: str, parts: Mapping[str, tuple[int, int]]) -> Iterator[Row]:
    for part, (old, new) in parts.items():
        component = COMPONENT_OF[part] if name == OPERATION else None
        yield {**change.labels, COMPONENT: component, name: part, **figures(old, new)}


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
    return _section(name, f"By {name}: the mean of the cells that have it", rows, shown, top)


def _function_rows(comparison: Comparison, change: Change, top: int) -> list[Row]:
    functions = comparison.functions(change)
    if isinstance(functions, str):
        return []
    return [
        {
            **change.labels,
            FUNCTION: name,
            **figures(*functions.costs[name]),
            **dict(
                zip(_OF_A_FUNCTION, [*functions.calls[name], functions.fate(name)], strict=True)
            ),
        }
        for name in functions.most_moved(top)
    ]


def _functions(comparison: Comparison, change: Change, top: int) -> Section:
    rows = _function_rows(comparison, change, top)
    return _section(
        FUNCTION,
        f"By function, in {cell_words(comparison, change)}",
        rows,
        [FUNCTION, *FIGURES, *_OF_A_FUNCTION],
        len(rows),
        "Own costs in the handshake. A function also vanishes when it is renamed or inlined.",
    )


def _resources(comparison: Comparison) -> Section:
    found: dict[tuple[str, str], list[Row]] = {}
    for change in comparison.compared:
        for row in _parts(change, "quantity", change.resources):
            is_cost = row["quantity"] in _COSTS
            if comparison.is_notable(row) if is_cost else row["change"]:
                found.setdefault((row["quantity"], change.peer), []).append(row)
    rows = [
        max(each, key=lambda row: (row["change"] > 0, abs(row["change"]))) | {"cells": len(each)}
        for each in found.values()
    ]
    rows.sort(key=lambda row: (row["quantity"], PEERS.index(row["peer"])))
    return _section(
        RESOURCE,
        "Memory, bytes and steps: the largest rise, or else the largest fall",
        rows,
        ["quantity", "peer", "cells", *FIGURES, *_shown_labels(comparison)[:-1]],
        len(rows),
        f"cells counts those that changed. {' and '.join(_COSTS)} are in "
        f"{SHORT_UNITS[comparison.metric]}.",
    )


def _record_rows(comparison: Comparison) -> list[Row]:
    fits = []
    for data, engine in zip((comparison.old, comparison.new), comparison.engines, strict=True):
        records = {key: each for key, each in data.records.items() if each.engine == engine}
        rows = rows_of(record_fits(records, comparison.metric))
        fits.append({(row["protocol"], row["cipher"], row["direction"]): row for row in rows})
    kinds = {(a.protocol, b.protocol, b.suite.cipher) for a, b in comparison.pairing.matched}
    return [
        {"protocol": protocol, "cipher": cipher, "direction": direction, "quantity": quantity}
        | figures(*(round(each[column] * factor) for each in (old, new)))
        for (protocol, cipher, direction), new in fits[1].items()
        for earlier in sorted(kind[0] for kind in kinds if kind[1:] == (protocol, cipher))
        if (old := fits[0].get((earlier, cipher, direction)))
        for quantity, (column, factor) in _RECORD_QUANTITIES.items()
        if old["status"] == new["status"] == "ok"
    ]


def _records(comparison: Comparison, top: int) -> Section:
    rows = list(filter(comparison.is_notable, _record_rows(comparison)))
    rows.sort(key=lambda row: -abs(row["change_percent"] or 0))
    shown = _OF_A_RECORD[len({row["protocol"] for row in rows}) < 2 :]
    return _section(RECORD, "Records of application data, as fitted", rows, shown, top)
