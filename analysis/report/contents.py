"""The charts and tables of each chapter. What the results cannot give raises InputError."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from tlscost.analysis.crosscheck.crosscheck import Side, crosscheck
from tlscost.analysis.data.axes import with_axes
from tlscost.analysis.data.dataset import Dataset
from tlscost.analysis.data.query import KEY_EXCHANGE, OPERATION, Query
from tlscost.analysis.data.sections import Section
from tlscost.analysis.report import (
    handshake_charts,
    operation_charts,
    record_charts,
    variant_charts,
)
from tlscost.analysis.report.chapter import Item, Statement
from tlscost.analysis.report.fit_chart import Dimension, fit_chart
from tlscost.analysis.views import agreement
from tlscost.analysis.views.growth import growth_by_operation
from tlscost.analysis.views.tables import tabulate
from tlscost.errors import InputError
from tlscost.tls.levels import OWN

_MEMORY = ["key_exchange", "level", "peer", "heap_peak_bytes", "stack_peak_bytes", "sent_bytes"]


def _table(query: Query, title: str, view: str, by: str | None = None) -> Section:
    return replace(tabulate(replace(query, view=view, by=by))[0], title=title)


def _source(query: Query) -> str:
    return query.data.provenance(query.metric)


def of_variants(query: Query) -> Iterator[Item]:
    table = _table(query, "Every variant and group", "variants")
    yield from variant_charts.variant_charts(table.frame, query.metric, _source(query))
    yield table


def of_components(query: Query) -> Iterator[Item]:
    yield from handshake_charts.component_charts(query.means(), query.metric, _source(query))
    yield _table(query, "Means by key exchange", "handshakes", KEY_EXCHANGE)
    yield _table(query, "Cost groups", "groups")
    yield _table(query, "The total against the sum of its services", "formula")


def of_suites(query: Query) -> Iterable[Item]:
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


def of_growth(query: Query) -> Iterator[Item]:
    if len(set(query.measured()["level"]) - {OWN}) < 2:
        raise InputError("one level was measured, and growth needs two.")
    yield from handshake_charts.growth_charts(_alike(query).means(), query.metric, _source(query))
    yield _table(query, "Increase from level to level", "growth")


def of_operations(query: Query) -> Iterator[Item]:
    yield _table(query, "Mean cost of each operation", "operations", OPERATION)
    if query.data.levels != [OWN]:
        growth = _table(query, "Increase from level to level", "growth", OPERATION)
        yield from operation_charts.operation_charts(growth.frame, query.metric, _source(query))
        yield growth
    pairs = _table(query, "Operations in pairs", "pairs")
    yield from operation_charts.ratio_chart(pairs.frame, {"ratio": ""}, _source(query))
    yield pairs


def of_records(query: Query) -> Iterator[Item]:
    fits = _table(query, "Cost per record and per byte", "records")
    sizes = _table(query, "", "record-sizes")
    yield from record_charts.record_charts(fits.frame, sizes.frame, query.metric, _source(query))
    yield fits


def of_break_even(query: Query) -> Iterator[Item]:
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


def of_memory(query: Query) -> Iterator[Item]:
    frame = query.means()
    if frame["heap_peak_bytes"].isna().all():
        raise InputError("imported files hold no figures for memory or traffic.")
    source = query.data.provenance()
    yield from handshake_charts.memory_charts(frame, source)
    yield Section(
        frame, with_axes(frame, _MEMORY), f"Means over the suites.\n{source}", "Memory and traffic"
    )


def of_engines(query: Query) -> Iterator[Item]:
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


def of_footprint(query: Query) -> Iterator[Item]:
    table = _table(query, "By key exchange", "footprint")
    yield from handshake_charts.footprint_charts(table.frame, table.caption.splitlines()[-1])
    yield table
    yield _table(query, "By cipher", "cipher-footprint")


def of_crosscheck(counterpart: Dataset | None, query: Query) -> Iterator[Item]:
    if counterpart is None:
        raise InputError("it needs a device's results. Pass them with --crosscheck.")
    own, other = Side(query.data, query.metric), Side(counterpart, counterpart.choose_metric(None))
    host, device = (own, other) if query.data.target.is_host else (other, own)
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
