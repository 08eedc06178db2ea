"""A comparison of primitives as rows, tables and sentences."""

from tlscost.analysis.compare.comparison import FIGURES, LOST, figures
from tlscost.analysis.compare.handshake_tables import (
    RESOURCE,
    UNMATCHED,
    labelled_sections,
    settings_table,
    top_rows,
)
from tlscost.analysis.compare.primitives import PrimitiveChange, PrimitiveComparison
from tlscost.analysis.compare.settings import source_sentences
from tlscost.analysis.data.sections import Row, Section
from tlscost.metrics import METRICS

PRIMITIVE = "primitive"
_LABELS = ["operation", "size_bytes"]
_STATES = ["old_status", "new_status", "reason"]


def all_rows(comparison: PrimitiveComparison) -> list[Section]:
    costs = [_cost_row(each) for each in comparison.changes]
    sections = {
        PRIMITIVE: (costs, [*_LABELS, *FIGURES, "outcome", *_STATES]),
        RESOURCE: (_resource_rows(comparison), ["quantity"]),
    }
    return labelled_sections(comparison, sections)


def telling_rows(comparison: PrimitiveComparison, top: int) -> list[Section]:
    moved = [_cost_row(each) for each in comparison.moved]
    unmatched = [_cost_row(each) for each in comparison.changes if not each.is_compared]
    unmatched.sort(key=lambda row: row["outcome"] not in LOST)
    # An operation's memory and code are mostly the same at every size.
    resources: dict[tuple[str, str], Row] = {}
    for row in sorted(_resource_rows(comparison), key=lambda row: -abs(row["change"])):
        if row["change"]:
            resources.setdefault((row["operation"], row["quantity"]), row)
    sections = [
        settings_table(comparison.settings, top),
        top_rows(PRIMITIVE, "Operations", moved, [*_LABELS, *FIGURES], top),
        top_rows(UNMATCHED, "Without a number on both sides", unmatched, _LABELS + _STATES, top),
        top_rows(
            RESOURCE,
            "Memory and code: each operation's largest change",
            list(resources.values()),
            [*_LABELS, "quantity", *FIGURES],
            top,
        ),
    ]
    return [section for section in sections if len(section.frame)]


def sources(comparison: PrimitiveComparison) -> list[str]:
    unit = f"Costs are in {METRICS[comparison.metric].short_unit}, for one call."
    return [unit, *source_sentences(comparison.old.provenance, comparison.new.provenance)]


def _cost_row(change: PrimitiveChange) -> Row:
    states = change.old.status, change.new.status, change.reason or None
    return {
        **change.labels,
        **change.figures,
        "outcome": change.outcome,
        **dict(zip(_STATES, states, strict=True)),
    }


def _resource_rows(comparison: PrimitiveComparison) -> list[Row]:
    return [
        {**change.labels, "quantity": name, **figures(*sizes)}
        for change in comparison.compared
        for name, sizes in change.resources.items()
    ]
