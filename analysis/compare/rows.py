"""Every row of a comparison, as a script gets them."""

from collections.abc import Iterator, Mapping

from tlscost.analysis.compare.budget import FIGURES, figures
from tlscost.analysis.compare.changes import CELL_LABELS, Change
from tlscost.analysis.compare.comparison import Comparison
from tlscost.analysis.compare.functions import Functions
from tlscost.analysis.compare.pairs import Pair
from tlscost.analysis.compare.primitives import PrimitiveComparison
from tlscost.analysis.compare.settings import Setting
from tlscost.analysis.data.record_costs import record_fits
from tlscost.analysis.data.sections import Row, Section, frame_of, rows_of, with_last_columns
from tlscost.metrics import COMPONENT_OF
from tlscost.store.cell import Cell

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
