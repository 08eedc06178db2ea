"""One screen that stands for a table of thousands of rows."""

from collections import defaultdict
from typing import NamedTuple

from tlscost.analysis.data.sections import Row, Section, Table
from tlscost.analysis.views.query import Query
from tlscost.metrics import METRICS
from tlscost.text.formatting import brief, counted
from tlscost.tls.groups import OF_THE_LEVEL
from tlscost.tls.protocols import PROTOCOL_NAMES

LONG_TABLE_ROWS = 1000


class _Outline(NamedTuple):
    subject: str  # a row for each of these
    side: str  # a column for each of these
    figure: str
    words: str


_OUTLINES = {
    "handshakes": _Outline("key_exchange", "peer", "total", "Cost per handshake, in {unit}"),
    "operations": _Outline("operation", "peer", "cost", "Cost per handshake, in {unit}"),
    "messages": _Outline("message", "peer", "cost", "Cost per handshake, in {unit}"),
    "break-even": _Outline(
        "key_exchange",
        "peer",
        "break_even_bytes",
        "Predicted bytes that cost as much to send as the handshake",
    ),
    "record-sizes": _Outline("cipher", "direction", "cost", "Cost of one transfer, in {unit}"),
}
# A range over unlike settings would say little, so each axis is held at one value: this, if it can.
_USUAL = {
    "resume": "none",
    "client_auth": "no",
    "level": "normal",
    "group_choice": OF_THE_LEVEL,
    "size_bytes": 1400,
}


def overview(query: Query, section: Section) -> Section | None:
    """The range of the table's main figure at one setting. None if the table is short."""
    outline, whole = _OUTLINES.get(query.view), section.table
    if not outline or len(whole) < LONG_TABLE_ROWS or not whole.distinct(outline.figure):
        return None
    axes = [name for name in _USUAL if name in whole]
    table = whole.select([*outline[:3], "protocol", *axes])
    table = table.where(outline.figure, lambda figure: figure is not None)
    for name in axes:
        held = _USUAL[name] if _USUAL[name] in table[name] else table[name][0]
        table = table.take(table.groups([name])[held,])
    metric = "" if outline.figure.endswith("_bytes") else query.metric
    rows: dict[str, Row] = defaultdict(dict)
    for (subject, side), group in table.groups(outline[:2]).items():
        figures = [table[outline.figure][index] for index in group]
        ends = dict.fromkeys(brief(end, metric) for end in (min(figures), max(figures)))
        rows[subject] |= {outline.subject: subject, side: " to ".join(ends)}
    columns = [outline.subject, *dict.fromkeys(table[outline.side])]
    what = outline.words.format(unit=METRICS[query.metric].unit)
    lines = [
        f"{what}: the least and the most among the {counted(len(table), 'row')} {_setting(table)}.",
        query.data.provenance(query.metric),
    ]
    title = f"Summary of {len(whole):,} rows"
    if blank := whole[outline.figure].count(None):
        title += f", of which {blank:,} {'has' if blank == 1 else 'have'} no number"
    return Section(Table.of(list(rows.values()), columns), columns, "\n".join(lines), title)


def _setting(table: Table) -> str:
    row = next(iter(table))
    protocols = ", ".join(PROTOCOL_NAMES[each] for each in dict.fromkeys(table["protocol"]))
    if "size_bytes" in row:
        return f"of {counted(row['size_bytes'], 'byte')} ({protocols})"
    handshakes = "full handshakes" if row["resume"] == "none" else f"--resume {row['resume']}"
    certificate = "a" if row["client_auth"] == "yes" else "no"
    group = "the level's group" if row["group_choice"] == OF_THE_LEVEL else row["group_choice"]
    return (
        f"of {handshakes} at level {row['level']}, with {group} and {certificate} client "
        f"certificate ({protocols})"
    )
