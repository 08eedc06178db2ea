"""The report's chapters, in their order. One that the results cannot fill says why."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import groupby

from tlscost.analysis.crosscheck import CrosscheckSide, crosscheck
from tlscost.analysis.data.axes import SCENARIO, with_axes
from tlscost.analysis.data.dataframes import rows_of
from tlscost.analysis.data.dataset import Dataset
from tlscost.analysis.data.sections import Row, Section, Table
from tlscost.analysis.report.charts import handshakes, operations, records
from tlscost.analysis.report.charts.base import AxisScale, Chart, cost_unit, grouped
from tlscost.analysis.report.charts.handshakes import FitAxis, fit_chart
from tlscost.analysis.views import agreement
from tlscost.analysis.views.growth import growth_by_operation
from tlscost.analysis.views.query import KEY_EXCHANGE, OPERATION, Query
from tlscost.analysis.views.tables import tabulate
from tlscost.errors import InputError
from tlscost.metrics import SEND
from tlscost.store.cell import Cell, CellFilter, group_choice
from tlscost.text.formatting import counted
from tlscost.tls.groups import OF_THE_LEVEL
from tlscost.tls.levels import OWN
from tlscost.tls.protocols import PROTOCOLS, TLS12, Variant

_MEMORY = ["key_exchange", "level", "peer", "heap_peak_bytes", "stack_peak_bytes", "sent_bytes"]
# The anchor of each chapter, its title and its lead.
_OUTLINE = {
    "variants": (
        "Protocols, resumption and groups",
        "Each connection mode, beside the others of its key exchange. A resumed handshake is the "
        "second connection alone. The charts are of one level, and the table of all. The chapters "
        "below keep to one mode for each protocol.",
    ),
    "crosscheck": (
        "Host against device",
        "Costs on a PC are often taken to keep their proportions on a microcontroller. This sets "
        "the two side by side, over the configurations that both hold.",
    ),
    "components": (
        "Where the cost goes",
        "Each instruction of a handshake belongs to one component. Static ECDH (ECDH-RSA, "
        "ECDH-ECDSA) pays for key agreement, but gives no forward secrecy.",
    ),
    "suites": ("All suites", "The suites of one key exchange differ only in cipher and hash."),
    "growth": ("Growth by level", "What larger keys do to each key exchange."),
    "operations": (
        "Operations",
        "The server signs or decrypts, and the client verifies or encrypts. Both agree on a key. "
        "The check of the CA's signature is an operation apart.",
    ),
    "records": (
        "Record cost",
        "After the handshake, data costs an amount per record and an amount per byte. NULL, RC4 "
        "and CBC without encrypt-then-MAC are slow to receive a record, for a constant-time check "
        "of its MAC.",
    ),
    "break-even": (
        "Break-even",
        "Well below this many bytes per connection, choose by the key exchange. Well above it, "
        "choose by the cipher.",
    ),
    "memory": (
        "Memory and wire bytes",
        "The heap includes the library's two record buffers. Pointers and stack frames have the "
        "target's width. Bytes sent include record headers, but not TCP's.",
    ),
    "engines": (
        "The two engines compared",
        "Callgrind counts events, and repeats exactly. PAPI times the same handshakes on the real "
        "processor.",
    ),
    "footprint": (
        "Flash and static RAM",
        "Each program holds one peer, one key exchange and one cipher, and no other module.",
    ),
}


@dataclass(frozen=True)
class Statement:
    text: str
    style: str = ""  # a class of the style sheet


Item = Chart | Section | Statement
Filler = Callable[[Query], Iterable[Item]]  # raises InputError for what the results cannot give


@dataclass(frozen=True)
class ChapterPart:
    """A chapter's content for one protocol, or for all."""

    protocol: str = ""
    statements: list[Statement] = field(default_factory=list)
    charts: list[Chart] = field(default_factory=list)
    tables: list[Section] = field(default_factory=list)
    gap: str = ""

    @property
    def charts_by_level(self) -> list[tuple[str, list[Chart]]]:
        """Those that the page shows."""
        shown = (chart for chart in self.charts if chart.is_shown)
        return [(level, list(run)) for level, run in groupby(shown, lambda chart: chart.level)]


@dataclass(frozen=True)
class Chapter:
    anchor: str
    title: str
    lead: str
    parts: list[ChapterPart]


@dataclass(frozen=True)
class Subject:
    """What the chapters chart: of one protocol, one connection mode."""

    data: Dataset
    protocol: str = ""
    words: str = ""  # none where the page has nothing but full TLS 1.2 handshakes
    is_one_of_several: bool = False

    @property
    def statement(self) -> str:
        others = " The flags --resume, --client-auth and --groups chart another connection mode."
        return f"For {self.words}.{others if self.is_one_of_several else ''}"

    def labelled(self, chart: Chart) -> Chart:
        """A saved chart must say by itself what it is of."""
        suffix = "" if self.protocol in ("", TLS12) else f"-{self.protocol}"
        details = [*filter(None, [self.words]), *self.data.manifest.load.sentences]
        title = "\n".join([chart.title, *details])
        return replace(chart, name=chart.name + suffix, title=title)


def charted_subjects(data: Dataset, metric: str) -> list[Subject]:
    cells = list(data.measured_cells(metric))
    if all(cell.variant == Variant() and group_choice(cell) == OF_THE_LEVEL for cell in cells):
        return [Subject(data, TLS12)]
    by_protocol = ([cell for cell in cells if cell.protocol == each] for each in PROTOCOLS)
    return [_plainest(data, each) for each in by_protocol if each]


def _plainest(data: Dataset, cells: list[Cell]) -> Subject:
    """The first variant, in the level's group or else in one other for each key exchange."""
    variant = min((cell.variant for cell in cells), key=lambda each: each.rank)
    choices: dict[tuple[str, bool], str] = {}
    for cell in sorted(cells, key=lambda c: (group_choice(c) != OF_THE_LEVEL, c.group)):
        if cell.variant == variant:
            choices.setdefault(_kind(cell), group_choice(cell))

    def holds(cell: Cell) -> bool:
        return cell.variant == variant and choices.get(_kind(cell)) == group_choice(cell)

    named = sorted(
        {c.group for c in cells if holds(c) and (group_choice(c) != OF_THE_LEVEL or c.level == OWN)}
        - {""}
    )
    groups = f"with {' or '.join(named)}" if named else "with each level's group"
    chosen = data.only(axes=CellFilter(protocols=(variant.protocol,))).where(holds)
    return Subject(
        chosen, variant.protocol, f"{variant.words}, {groups}", not all(map(holds, cells))
    )


def _kind(cell: Cell) -> tuple[str, bool]:
    return cell.suite.key_exchange, cell.level == OWN


def _table(query: Query, title: str, view: str, by: str | None = None) -> Section:
    return replace(tabulate(replace(query, view=view, by=by))[0], title=title)


def _source(query: Query) -> str:
    return query.data.provenance(query.metric)


def of_variants(query: Query) -> Iterator[Item]:
    table = _table(query, "Every variant and group", "variants")
    yield from handshakes.variant_charts(table.table, query.metric, _source(query))
    yield table


def of_components(query: Query) -> Iterator[Item]:
    yield from handshakes.component_charts(query.means(), query.metric, _source(query))
    yield _table(query, "Means by key exchange", "handshakes", KEY_EXCHANGE)
    yield _table(query, "Cost groups", "groups")
    yield _table(query, "The total against the sum of its services", "formula")


def of_suites(query: Query) -> Iterable[Item]:
    return handshakes.suite_charts(query.measured(), query.metric, _source(query))


def _alike(query: Query) -> Query:
    """Each key exchange's suites with the most levels: a line must not mix different means."""
    measured = query.measured()
    levels = {
        suite: len({measured["level"][index] for index in indices})
        for suite, indices in measured.groups(["key_exchange", "suite_id"]).items()
    }
    most: dict[str, int] = {}
    for (exchange, _), count in levels.items():
        most[exchange] = max(most.get(exchange, 0), count)
    kept = {suite for suite, count in levels.items() if count == most[suite[0]]}
    if len(kept) == len(levels):
        return query
    data = query.data.where(lambda cell: (cell.suite.key_exchange, cell.suite_id) in kept)
    return replace(query, data=data)


def of_growth(query: Query) -> Iterator[Item]:
    if len(query.measured().distinct("level") - {OWN}) < 2:
        raise InputError("one level was measured, and growth needs two.")
    yield from handshakes.growth_charts(list(_alike(query).means()), query.metric, _source(query))
    yield _table(query, "Increase from level to level", "growth")


def of_operations(query: Query) -> Iterator[Item]:
    yield _table(query, "Mean cost of each operation", "operations", OPERATION)
    if query.data.levels != [OWN]:
        growth = _table(query, "Increase from level to level", "growth", OPERATION)
        yield from operations.operation_charts(growth.rows, query.metric, _source(query))
        yield growth
    pairs = _table(query, "Operations in pairs", "pairs")
    yield from operations.ratio_chart(pairs.table, {"ratio": ""}, _source(query))
    yield pairs


def of_records(query: Query) -> Iterator[Item]:
    fits = _table(query, "Cost per record and per byte", "records")
    sizes = _table(query, "", "record-sizes").table
    sent = [row for row in sizes if row["status"] == "ok" and row["direction"] == SEND]
    yield from records.record_charts(fits.table, sent, query.metric, _source(query))
    yield fits
    yield _by_size(sent, query)


def _by_size(sent: list[Row], query: Query) -> Section:
    names = {size: counted(size, "byte") for size in sorted(grouped(sent, "size_bytes"))}
    rows = [
        {"cipher": cipher, **{names[row["size_bytes"]]: row["cost"] for row in own}}
        for cipher, own in grouped(sent, "cipher").items()
    ]
    columns = ["cipher", *names.values()]
    caption = f"In {cost_unit(query.metric)}. {_source(query)}"
    title = "Cost of sending, at each size that was run"
    return Section(Table.of(rows, columns), columns, caption, title)


def of_break_even(query: Query) -> Iterator[Item]:
    table = _table(query, "Break-even by key exchange", "break-even", KEY_EXCHANGE)
    ciphers = " or ".join(dict.fromkeys(table.table["cipher"]))
    yield from handshakes.level_chart(
        "break-even",
        "Bytes that cost as much to send as the handshake",
        f"Predicted for {ciphers}, from handshakes and records. {_source(query)}",
        table.table,
        "break_even_bytes",
        AxisScale("bytes", is_log=True),
    )
    yield table


def of_memory(query: Query) -> Iterator[Item]:
    table = query.means()
    if not table.distinct("heap_peak_bytes"):
        raise InputError("imported files hold no figures for memory or traffic.")
    source = query.data.provenance()
    yield from handshakes.memory_charts(table, source)
    yield Section(
        table, with_axes(table, _MEMORY), f"Means over the suites.\n{source}", "Memory and traffic"
    )


def of_engines(query: Query) -> Iterator[Item]:
    sections = {section.name: section for section in tabulate(replace(query, view="agreement"))}
    yield from sections.values()
    data, (count, timed) = query.data, agreement.compared_metrics(query.metric)
    source = data.provenance(count, timed)
    cells = agreement.paired_cells(data, count, timed)
    title = "Callgrind's count against PAPI's timing, for each peer of each configuration"
    axes = FitAxis("counted", count, "callgrind"), FitAxis("timed", timed, "PAPI")
    yield from fit_chart("engines", title, source, rows_of(cells), *axes, "fitted")
    lines = {"counted_ratio": "callgrind", "timed_ratio": "PAPI"}
    yield from operations.ratio_chart(sections["ratios"].table, lines, source)
    if query.metric != timed and len(set(cells["level"]) - {OWN}) > 1:
        by_time = replace(query, metric=timed)
        yield from handshakes.growth_charts(list(by_time.means()), timed, _source(by_time))
        growth = growth_by_operation(by_time.measured("operations"))
        yield from operations.cost_by_level_chart(list(growth), timed, _source(by_time))


def of_footprint(query: Query) -> Iterator[Item]:
    table = _table(query, "By key exchange", "footprint")
    yield from handshakes.footprint_charts(table.table, table.caption.splitlines()[-1])
    yield table
    yield _table(query, "By cipher", "cipher-footprint")


def of_crosscheck(counterpart: Dataset | None, query: Query) -> Iterator[Item]:
    if counterpart is None:
        raise InputError("it needs a device's results. Pass them with --crosscheck.")
    own = CrosscheckSide(query.data, query.metric)
    other = CrosscheckSide(counterpart, counterpart.choose_metric(None))
    host, device = (own, other) if query.data.target.is_host else (other, own)
    result = crosscheck(host, device, query.tolerance_percent, None)
    yield Statement(result.headline, "headline")
    yield from (Statement(f"Beware: {warning}.", "warning") for warning in result.warnings)
    notes = (f"Note: {note}." for note in result.notes)
    yield Statement(" ".join([*result.sources, *notes]), "caption")
    yield from result.sections.values()
    yield from fit_chart(
        "crosscheck",
        "The host against the device, for each key exchange, level and peer",
        " ".join(result.sources),
        result.sections["key_exchange"].rows,
        FitAxis("host", host.metric, f"{host.data.target}, {host.origin}"),
        FitAxis("device", device.metric, f"{device.data.target}, {device.origin}"),
        "predicted",
    )


def chapters(query: Query, counterpart: Dataset | None) -> list[Chapter]:
    """`counterpart` is the other side of the cross-check: a device's results, or the host's."""
    fillers: dict[str, Filler] = {
        "components": of_components,
        "suites": of_suites,
        "growth": of_growth,
        "operations": of_operations,
        "records": of_records,
        "break-even": of_break_even,
        "memory": of_memory,
    }
    crosschecked = partial(of_crosscheck, counterpart)
    if query.data.target.is_host:
        fillers |= {"engines": of_engines, "crosscheck": crosschecked}
    else:
        fillers = {"crosscheck": crosschecked, **fillers, "footprint": of_footprint}
    parts = {}
    if len(query.measured().groups(SCENARIO)) > 1:
        parts["variants"] = [_part(of_variants, query, Subject(query.data), None)]
    subjects = charted_subjects(query.data, query.metric)
    for anchor, fill in fillers.items():
        parts[anchor] = _merged([_part(fill, query, each, counterpart) for each in subjects])
    return [Chapter(anchor, *_OUTLINE[anchor], each) for anchor, each in parts.items()]


def _merged(parts: list[ChapterPart]) -> list[ChapterPart]:
    """A gap that every protocol has is told once."""
    gaps = {part.gap for part in parts}
    is_empty = not any(part.charts or part.tables for part in parts)
    return [ChapterPart(gap=parts[0].gap)] if is_empty and len(gaps) == 1 else parts


def _part(fill: Filler, query: Query, subject: Subject, counterpart: Dataset | None) -> ChapterPart:
    part = ChapterPart(subject.protocol)
    if subject.words:
        part.statements.append(Statement(subject.statement, "caption"))
    try:
        for item in fill(replace(query, data=subject.data)):
            if isinstance(item, Chart):
                part.charts.append(subject.labelled(item))
            elif isinstance(item, Statement):
                part.statements.append(item)
            elif item.table:
                part.tables.append(item)
    except InputError as error:
        gap = query.data.without_path(error)
        gap = gap.replace(f"{counterpart.folder} ", "the other run ") if counterpart else gap
        return replace(part, gap=gap)
    return part
