"""The report's chapters of charts and tables. One that the results cannot fill says why."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import groupby

from tlscost.analysis import agreement
from tlscost.analysis.axes import SCENARIO, with_axes
from tlscost.analysis.crosscheck import Side, crosscheck
from tlscost.analysis.dataset import Dataset
from tlscost.analysis.growth import growth_by_operation
from tlscost.analysis.report import (
    handshake_charts,
    operation_charts,
    record_charts,
    variant_charts,
)
from tlscost.analysis.report.chart import Chart
from tlscost.analysis.report.fit_chart import Dimension, fit_chart
from tlscost.analysis.report.subjects import Subject, charted_subjects
from tlscost.analysis.sections import Section
from tlscost.analysis.tables import KEY_EXCHANGE, OPERATION, Query, tabulate
from tlscost.errors import InputError
from tlscost.levels import OWN
from tlscost.targets import HOST

_MEMORY = ["key_exchange", "level", "peer", "heap_peak_bytes", "stack_peak_bytes", "sent_bytes"]


@dataclass(frozen=True)
class Statement:
    text: str
    style: str = ""  # a class of the style sheet


Item = Chart | Section | Statement
Filler = Callable[[Query], Iterable[Item]]


@dataclass(frozen=True)
class Part:
    """A chapter's content for one protocol, or for all."""

    protocol: str = ""
    statements: list[Statement] = field(default_factory=list)
    charts: list[Chart] = field(default_factory=list)
    tables: list[Section] = field(default_factory=list)
    gap: str = ""

    @property
    def charts_by_level(self) -> list[tuple[str, list[Chart]]]:
        return [(level, list(run)) for level, run in groupby(self.charts, lambda c: c.level)]


@dataclass(frozen=True)
class Chapter:
    anchor: str
    title: str
    lead: str
    shows_first_table: bool = False
    parts: list[Part] = field(default_factory=list)


def chapters(query: Query, counterpart: Dataset | None) -> list[Chapter]:
    """`counterpart` is the other side of the cross-check: a device's results, or the host's."""
    is_host = query.data.target == HOST
    outline = [*_CHAPTERS, (_ENGINES, _engines) if is_host else (_FOOTPRINT, _footprint)]
    outline.insert(len(outline) * is_host, (_CROSSCHECK, partial(_crosscheck, counterpart)))
    subjects = charted_subjects(query.data, query.metric)
    built = [
        replace(chapter, parts=_parts(fill, query, subjects, counterpart))
        for chapter, fill in outline
    ]
    if len(query.measured().drop_duplicates(SCENARIO)) > 1:
        everything = Subject(query.data)
        built.insert(0, replace(_VARIANTS, parts=[_part(_variants, query, everything, None)]))
    return built


def _parts(
    fill: Filler, query: Query, subjects: list[Subject], counterpart: Dataset | None
) -> list[Part]:
    """A gap that every protocol has is told once."""
    parts = [_part(fill, query, each, counterpart) for each in subjects]
    is_empty = not any(part.charts or part.tables for part in parts)
    return [Part(gap=parts[0].gap)] if is_empty and len({p.gap for p in parts}) == 1 else parts


def _part(fill: Filler, query: Query, subject: Subject, counterpart: Dataset | None) -> Part:
    part = Part(subject.protocol)
    if subject.words:
        part.statements.append(Statement(subject.statement, "caption"))
    try:
        for item in fill(replace(query, data=subject.data)):
            if isinstance(item, Chart):
                part.charts.append(subject.labelled(item))
            elif isinstance(item, Statement):
                part.statements.append(item)
            elif len(item.frame):
                part.tables.append(item)
    except InputError as error:
        gap = query.data.without_path(error)
        gap = gap.replace(f"{counterpart.folder} ", "the other run ") if counterpart else gap
        return replace(part, gap=gap)
    return part


def _table(query: Query, title: str, view: str, by: str | None = None) -> Section:
    return replace(tabulate(replace(query, view=view, by=by))[0], title=title)


def _source(query: Query) -> str:
    return query.data.provenance(query.metric)


def _variants(query: Query) -> Iterator[Item]:
    table = _table(query, "Every variant and group", "variants")
    yield from variant_charts.variant_charts(table.frame, query.metric, _source(query))
    yield table


def _components(query: Query) -> Iterator[Item]:
    yield from handshake_charts.component_charts(query.means(), query.metric, _source(query))
    yield _table(query, "Means by key exchange", "handshakes", KEY_EXCHANGE)
    yield _table(query, "Cost groups", "groups")
    yield _table(query, "The total against the sum of its services", "formula")


def _suites(query: Query) -> Iterable[Item]:
    return handshake_charts.suite_charts(query.measured(), query.metric, _source(query))


def _alike(query: Query) -> Query:
    """Each key exchange's suites with the most levels: a line must not mix different means."""
    levels = query.measured().groupby(["key_exchange", "suite_id"])["level"].nunique()
    widest = levels[levels == levels.groupby("key_exchange").transform("max")]
    if len(widest) == len(levels):
        return query
    kept = set(widest.index)
    data = query.data.where(lambda cell: (cell.suite.key_exchange, cell.suite_id) in kept)
    return replace(query, data=data)


def _growth(query: Query) -> Iterator[Item]:
    if len(set(query.measured()["level"]) - {OWN}) < 2:
        raise InputError("one level was measured, and growth needs two.")
    yield from handshake_charts.growth_charts(_alike(query).means(), query.metric, _source(query))
    yield _table(query, "Increase from level to level", "growth")


def _operations(query: Query) -> Iterator[Item]:
    yield _table(query, "Mean cost of each operation", "operations", OPERATION)
    if query.data.levels != [OWN]:
        growth = _table(query, "Increase from level to level", "growth", OPERATION)
        yield from operation_charts.operation_charts(growth.frame, query.metric, _source(query))
        yield growth
    pairs = _table(query, "Operations in pairs", "pairs")
    yield from operation_charts.ratio_chart(pairs.frame, {"ratio": ""}, _source(query))
    yield pairs


def _records(query: Query) -> Iterator[Item]:
    fits = _table(query, "Cost per record and per byte", "records")
    sizes = _table(query, "", "record-sizes")
    yield from record_charts.record_charts(fits.frame, sizes.frame, query.metric, _source(query))
    yield fits


def _break_even(query: Query) -> Iterator[Item]:
    table = _table(query, "Break-even by key exchange", "break-even", KEY_EXCHANGE)
    ciphers = " or ".join(table.frame["cipher"].unique())
    yield from handshake_charts.level_chart(
        "break-even",
        "Bytes that cost as much to send as the handshake",
        f"Predicted for {ciphers}, from handshakes and records. {_source(query)}",
        table.frame,
        "break_even_bytes",
        "bytes",
    )
    yield table


def _memory(query: Query) -> Iterator[Item]:
    frame = query.means()
    if frame["heap_peak_bytes"].isna().all():
        raise InputError("imported files hold no figures for memory or traffic.")
    source = query.data.provenance()
    yield from handshake_charts.memory_charts(frame, source)
    yield Section(
        frame, with_axes(frame, _MEMORY), f"Means over the suites.\n{source}", "Memory and traffic"
    )


def _engines(query: Query) -> Iterator[Item]:
    sections = {section.name: section for section in tabulate(replace(query, view="agreement"))}
    yield from sections.values()
    data, (counted, timed) = query.data, agreement.compared_metrics(query.metric)
    source = data.provenance(counted, timed)
    cells = agreement.paired_cells(data, counted, timed)
    title = "Callgrind's count against PAPI's timing, for each peer of each cell"
    axes = Dimension("counted", counted, "callgrind"), Dimension("timed", timed, "PAPI")
    yield fit_chart("engines", title, source, cells, *axes)
    lines = {"counted_ratio": ", callgrind", "timed_ratio": ", PAPI"}
    yield from operation_charts.ratio_chart(sections["ratios"].frame, lines, source)
    if query.metric != timed and len(set(cells["level"]) - {OWN}) > 1:
        by_time = replace(query, metric=timed)
        yield from handshake_charts.growth_charts(by_time.means(), timed, _source(by_time))
        growth = growth_by_operation(by_time.measured("operations"))
        yield from operation_charts.cost_by_level_chart(growth, timed, _source(by_time))


def _footprint(query: Query) -> Iterator[Item]:
    table = _table(query, "By key exchange", "footprint")
    yield from handshake_charts.footprint_charts(table.frame, table.caption.splitlines()[-1])
    yield table
    yield _table(query, "By cipher", "cipher-footprint")


def _crosscheck(counterpart: Dataset | None, query: Query) -> Iterator[Item]:
    if counterpart is None:
        raise InputError("it needs a device's results. Pass them with --crosscheck.")
    own, other = Side(query.data, query.metric), Side(counterpart, counterpart.choose_metric(None))
    host, device = (own, other) if query.data.target == HOST else (other, own)
    result = crosscheck(host, device, query.tolerance_percent, None)
    yield Statement(result.headline, "headline")
    yield from (Statement(f"Beware: {warning}.", "warning") for warning in result.warnings)
    notes = (f"Note: {note}." for note in result.notes)
    yield Statement(" ".join([*result.sources, *notes]), "caption")
    yield from result.sections.values()
    yield fit_chart(
        "crosscheck",
        "The host against the device, for each key exchange, level and peer",
        " ".join(result.sources),
        result.sections["key_exchange"].frame.rename(columns={"predicted": "fitted"}),
        Dimension("host", host.metric, f"{host.data.target}, {host.origin}"),
        Dimension("device", device.metric, f"{device.data.target}, {device.origin}"),
    )


_VARIANTS = Chapter(
    "variants",
    "Protocols, resumption and groups",
    "Each way to connect, beside the others of its key exchange. A resumed handshake is the second "
    "connection alone. The charts are of one level, and the table of all. The chapters below keep "
    "to one way for each protocol.",
)
_CROSSCHECK = Chapter(
    "crosscheck",
    "Host against device",
    "Costs on a PC are often taken to keep their proportions on a microcontroller. This sets the "
    "two side by side, over the cells that both hold.",
    shows_first_table=True,
)
_FOOTPRINT = Chapter(
    "footprint",
    "Flash and static RAM",
    "Each program holds one peer, one key exchange and one cipher, and no other module.",
)
_ENGINES = Chapter(
    "engines",
    "The two engines compared",
    "Callgrind counts events, and repeats exactly. PAPI times the same handshakes on the "
    "real processor.",
)
_CHAPTERS: list[tuple[Chapter, Filler]] = [
    (
        Chapter(
            "components",
            "Where the cost goes",
            "Each instruction of a handshake belongs to one component. Static ECDH (ECDH-RSA, "
            "ECDH-ECDSA) pays for key agreement, but gives no forward secrecy.",
        ),
        _components,
    ),
    (
        Chapter(
            "suites",
            "All suites",
            "The suites of one key exchange differ only in cipher and hash.",
        ),
        _suites,
    ),
    (
        Chapter("growth", "Growth by level", "What larger keys do to each key exchange."),
        _growth,
    ),
    (
        Chapter(
            "operations",
            "Operations",
            "The server signs or decrypts, and the client verifies or encrypts. Both agree on a "
            "key. The check of the CA's signature is an operation apart.",
        ),
        _operations,
    ),
    (
        Chapter(
            "records",
            "Record cost",
            "After the handshake, data costs an amount per record and an amount per byte. "
            "NULL, RC4 and CBC without encrypt-then-MAC pay dearly to receive a record, for a "
            "constant-time check of its MAC.",
        ),
        _records,
    ),
    (
        Chapter(
            "break-even",
            "Break-even",
            "Well below this many bytes per connection, choose by the key exchange. "
            "Well above it, choose by the cipher.",
        ),
        _break_even,
    ),
    (
        Chapter(
            "memory",
            "Memory and wire bytes",
            "The heap includes mbedTLS's two record buffers. Pointers and stack frames have "
            "the target's width. Bytes sent include record headers, but not TCP's.",
        ),
        _memory,
    ),
]
