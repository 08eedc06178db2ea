"""A comparison of handshakes as rows for a script, and as tables and sentences for a reader."""

from collections.abc import Iterator, Mapping, Sequence
from statistics import mean

from tlscost.analysis.compare.comparison import CHEAPER, DEARER, FIGURES, LOST, figures
from tlscost.analysis.compare.functions import MOST_OF_A_CHANGE, Functions
from tlscost.analysis.compare.handshakes import CELL_LABELS, Change, Comparison, Pair
from tlscost.analysis.compare.primitives import PrimitiveComparison
from tlscost.analysis.compare.settings import (
    LIBRARY,
    MACRO,
    Setting,
    setting_sentences,
    setting_warnings,
    source_sentences,
)
from tlscost.analysis.data.record_costs import record_fits
from tlscost.analysis.data.sections import Row, Section, frame_of, rows_of, with_last_columns
from tlscost.metrics import COMPONENT_OF, METRICS, OTHER, PEERS
from tlscost.store.cell import Cell, group_choice
from tlscost.text.formatting import brief, counted

SETTING, CELL, UNMATCHED, COMPONENT, OPERATION, FUNCTION, RESOURCE, RECORD = (
    *("setting", "cell", "unmatched", "component"),
    *("operation", "function", "resource", "record"),
)
_OF_A_CELL = ["outcome", "operation", "function", "old_status", "new_status", "reason"]
OF_A_FUNCTION = ["old_calls", "new_calls", "fate"]
OF_A_RECORD = ["protocol", "cipher", "direction", "quantity", *FIGURES]
_RECORD_QUANTITIES = {
    "per_record": ("per_record", 1),
    "per_1000_bytes": ("per_byte", 1000),
    "wire_overhead_bytes": ("wire_overhead_bytes", 1),
}


def all_rows(comparison: Comparison, top: int) -> list[Section]:
    """Profiles are slow to read, so only the cells that a reader is shown get functions."""
    leaders = [change for change, _ in family_leaders(comparison.moved)[:top]]
    compared = comparison.compared
    sections = {
        CELL: (
            [cell_row(comparison, c, is_leader=c in leaders) for c in comparison.changes],
            [*CELL_LABELS, *FIGURES, *_OF_A_CELL],
        ),
        COMPONENT: (
            [r for c in compared for r in part_rows(c, COMPONENT, c.components)],
            [COMPONENT],
        ),
        OPERATION: (
            [r for c in compared for r in part_rows(c, OPERATION, c.operations)],
            [COMPONENT],
        ),
        FUNCTION: (
            [r for c in leaders for r in function_rows(comparison, c, top)],
            OF_A_FUNCTION,
        ),
        RESOURCE: (
            [r for c in compared for r in part_rows(c, "quantity", c.resources)],
            ["quantity"],
        ),
        RECORD: (record_rows(comparison), OF_A_RECORD),
    }
    return labelled_sections(comparison, sections)


def labelled_sections(
    comparison: Comparison | PrimitiveComparison, own: Mapping[str, tuple[list[Row], list[str]]]
) -> list[Section]:
    """`own` has each section's rows and columns. The settings follow them."""
    settings = [each._asdict() for each in comparison.settings]
    sections = {**own, SETTING: (settings, list(Setting._fields))}
    sources = {
        "target": comparison.new.target.name,
        "metric": comparison.metric,
        "origin": comparison.engines[1].origin,
        "old_library": comparison.old.manifest.library.version,
        "new_library": comparison.new.manifest.library.version,
    }
    columns = [*sources, *dict.fromkeys(name for _, names in sections.values() for name in names)]
    tables = [
        Section(frame_of([{**sources, **row} for row in rows], columns), [], name=name)
        for name, (rows, _) in sections.items()
    ]
    return with_last_columns(
        tables,
        old_library_name=comparison.old.manifest.library_name,
        library_name=comparison.new.manifest.library_name,
    )


def _family(pair: Pair) -> tuple[str, Cell]:
    """Cells that differ in the cipher alone mostly move together."""
    return pair.cell.suite.key_exchange, pair.cell.replace(suite_id=0)


def family_leaders(changes: list[Change]) -> list[tuple[Change, int]]:
    """The first of each family with one outcome, and how many others it stands for."""
    families: dict[object, list[Change]] = {}
    for change in changes:
        key = _family(change.pair), change.peer, change.outcome, change.new.reason
        families.setdefault(key, []).append(change)
    return [(members[0], len(members) - 1) for members in families.values()]


def cell_row(comparison: Comparison, change: Change, *, is_leader: bool) -> Row:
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


def part_rows(change: Change, name: str, parts: Mapping[str, tuple[int, int]]) -> Iterator[Row]:
    for part, (old, new) in parts.items():
        component = COMPONENT_OF[part] if name == OPERATION else None
        yield {**change.labels, COMPONENT: component, name: part, **figures(old, new)}


def function_rows(comparison: Comparison, change: Change, top: int) -> list[Row]:
    functions = comparison.functions(change)
    if isinstance(functions, str):
        return []
    return [
        {
            **change.labels,
            FUNCTION: name,
            **figures(*functions.costs[name]),
            **dict(zip(OF_A_FUNCTION, [*functions.calls[name], functions.fate(name)], strict=True)),
        }
        for name in functions.most_moved(top)
    ]


def record_rows(comparison: Comparison) -> list[Row]:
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


_MOST_NAMED = 3
_NOTABLE_SHARE = 0.05


def findings(comparison: Comparison, probes: Probes) -> list[str]:
    """The largest rise and the largest fall, each with its causes, and what a user changed."""
    lines = [
        _finding(comparison, change, probes)
        for outcome in (DEARER, CHEAPER)
        for change in [each for each in comparison.moved if each.outcome == outcome][:1]
    ]
    return [*lines, *setting_sentences(comparison.settings)]


def _finding(comparison: Comparison, change: Change, probes: Probes) -> str:
    old, new = (brief(change.figures[side], comparison.metric) for side in ("old", "new"))
    blamed, explained = [], 0.0
    for operation in change.causes(change.operations)[:_MOST_NAMED]:
        before, after = change.operations[operation]
        if explained < MOST_OF_A_CHANGE:
            blamed.append(operation)
        explained += (after - before) / change.figures["change"]
    text = (
        f"Largest {'rise' if change.outcome == DEARER else 'fall'}: {change.percent:+,.2f}%, "
        f"from {old} to {new}, in {cell_words(comparison, change)}. Mostly in "
        + ", ".join("other code" if each == OTHER else each for each in blamed)
    )
    functions = comparison.functions(change)
    if isinstance(functions, str):
        probed = " or ".join(probes.get(blamed[0], ()))
        inside = f"; {blamed[0]} is {probed} with all that it calls" * bool(probed)
        return f"{text}{inside}. No deeper function can be named: {functions}."
    holder = functions.innermost_holding(change.figures["change"])
    parts = [f"{text}.", *[f"Most of it lies under {holder}."] * bool(holder)]
    parts += [f"Own cost moved most in {name}." for name in change.causes(functions.costs)[:1]]
    fates = {functions.fate(name): name for name in reversed(functions.most_moved(0))}
    parts += [
        f"{name} {fate}."
        for fate, name in fates.items()
        if fate and max(functions.costs[name]) >= _NOTABLE_SHARE * abs(change.figures["change"])
    ]
    return " ".join(parts)


def warnings(comparison: Comparison) -> list[str]:
    found = setting_warnings(comparison.settings, comparison.metric, comparison.engines)
    if comparison.old.manifest.build.imported or comparison.new.manifest.build.imported:
        found.append("imported results do not tell their build, so its settings are not compared")
    if any(data.manifest.server for data in (comparison.old, comparison.new)):
        found.append("a connection to a real server has real randomness, so no two cost the same")
    if failing := [c for c in comparison.changes if c.new.status == "failed" and not c.old.total]:
        cells = counted(len({change.pair for change in failing}), "cell")
        found.append(f"NEW failed in {cells} for which OLD has no number either")
    return found


def sources(comparison: Comparison) -> list[str]:
    old, new = (data.provenance(comparison.metric) for data in (comparison.old, comparison.new))
    unit = f"Costs are in {METRICS[comparison.metric].short_unit}, for each peer of each cell."
    return [unit, *source_sentences(old, new)]
