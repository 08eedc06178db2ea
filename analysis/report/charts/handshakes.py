"""Charts of whole handshakes: components, single suites, growth, memory, variants and fits."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from operator import itemgetter
from statistics import fmean
from typing import NamedTuple

from tlscost.analysis.data.axes import SCENARIO, SETTING, variant_of
from tlscost.analysis.data.sections import Row
from tlscost.analysis.report.charts import base
from tlscost.analysis.report.charts.base import (
    AxisScale,
    Bar,
    Bars,
    Chart,
    Column,
    LevelAxis,
    Panel,
    Plot,
    Series,
    cost_scale,
    cost_unit,
    grouped,
)
from tlscost.metrics import PEERS
from tlscost.text.formatting import brief
from tlscost.tls.levels import LEVELS
from tlscost.tls.suites import KEY_EXCHANGES

_COMPONENTS = {
    "overhead": ("overhead", base.GREY),
    "auth": ("authentication", base.BLUE),
    "pfs": ("key agreement", base.ORANGE),
    "certificate": ("certificate", base.GREEN),
    "record": ("record", base.PURPLE),
}
_PEER_COLOURS = {"client": base.BLUE, "server": base.ORANGE}
# The title and the unit for each column.
Sizes = dict[str, tuple[str, str]]
_HEAP: Sizes = {"heap_peak_bytes": ("peak heap", "bytes")}
_SENT: Sizes = {"sent_bytes": ("sent in the handshake", "bytes")}
_MEMORY = {**_HEAP, "stack_peak_bytes": ("peak stack", "bytes"), **_SENT}
_TRAFFIC = {**_SENT, "round_trips": ("round trips", "waits after sending"), **_HEAP}
_FOOTPRINT = {"flash_bytes": ("flash", "bytes"), "static_ram_bytes": ("static RAM", "bytes")}

Name = Callable[[Row], str]
_KEY_EXCHANGE: Name = itemgetter("key_exchange")


def component_charts(means: Iterable[Row], metric: str, source: str) -> Iterator[Chart]:
    for level, rows in _by_level(means).items():
        title = f"Where a handshake's cost goes, at level {level}"
        bars = _component_bars(rows, _KEY_EXCHANGE, metric, "per handshake, mean")
        yield Chart(f"components-{level}", title, source, bars, level)


def suite_charts(handshakes: Iterable[Row], metric: str, source: str) -> Iterator[Chart]:
    """The saved chart has a mark for each suite. The page's last table lists those."""
    for level, rows in _by_level(handshakes).items():
        totals = _by_peer(rows, itemgetter("total"))
        title = f"Every suite's handshake at level {level}, with each key exchange's mean"
        plot = _suite_plot(totals, list(_key_exchanges(rows)), metric)
        yield Chart(f"suites-{level}", title, source, plot, level, is_shown=False)
        title = f"The mean of each key exchange's suites at level {level}, and their range"
        bars = _mean_bars(totals, cost_unit(metric, "per handshake"), metric)
        yield Chart(f"suites-{level}", title, source, bars, level, is_saved=False)


def memory_charts(means: Iterable[Row], source: str) -> Iterator[Chart]:
    for level, rows in _by_level(row for row in means if _has(row, _MEMORY)).items():
        title = f"Memory and bytes on the wire at level {level}, as means over the suites"
        bars = _size_bars(rows, _KEY_EXCHANGE, _MEMORY)
        yield Chart(f"memory-{level}", title, source, bars, level)


def footprint_charts(footprints: Iterable[Row], source: str) -> Iterator[Chart]:
    for level, rows in _by_level(row for row in footprints if _has(row, _FOOTPRINT)).items():
        title = f"Firmware of one peer with one key exchange, at level {level}"
        bars = _size_bars(rows, _KEY_EXCHANGE, _FOOTPRINT)
        yield Chart(f"footprint-{level}", title, source, bars, level)


def variant_charts(variants: Iterable[Row], metric: str, source: str) -> Iterator[Chart]:
    """`variants` are the rows of `side_by_side`. The level with the most of them is charted."""
    by_level = grouped(variants, "level")
    level = max(by_level, key=lambda each: (len(by_level[each]), each == "normal"))
    for exchange, rows in grouped(by_level[level], "key_exchange").items():
        if len(set(map(itemgetter(*SETTING), rows))) == 1:
            continue
        subject, details = f"each connection mode: {exchange} at level {level}", ["group"]
        if len(grouped(rows, "cipher")) == 1:
            subject += f", with {rows[0]['cipher']}"
        else:
            details.append("cipher")
        mode = partial(_mode_name, details=details)
        name, chart = f"{level}-{exchange}".lower(), partial(Chart, key_exchange=exchange)
        bars = _component_bars(rows, mode, metric)
        yield chart(f"variants-{name}", f"Cost of {subject}", source, bars)
        if all(_has(row, _TRAFFIC) for row in rows):
            bars = _size_bars(rows, mode, _TRAFFIC)
            yield chart(f"variant-traffic-{name}", f"Traffic and heap of {subject}", source, bars)


def level_chart(
    name: str, title: str, source: str, means: Iterable[Row], column: str, y: AxisScale
) -> Iterator[Chart]:
    """One column against the level, with a line for each key exchange that has such a cost."""
    rows = [row for row in means if (row[column] or 0) > 0 and row["level"] in LEVELS]
    if not rows:
        return
    x, panels, columns = LevelAxis(rows), [], []
    for peer, its in _peers(rows).items():
        lines = {each: x.points(own, column) for each, own in _key_exchanges(its).items()}
        series = [Series(each, line, base.key_exchange_style(each)) for each, line in lines.items()]
        panels.append(Panel(peer, x.scale, y, series))
        values = {each: line[0][1] for each, line in lines.items()}
        bars = {each: [Bar({"": value}, brief(value, y.metric))] for each, value in values.items()}
        columns.append(Column(peer, y.label, bars, y.metric))
    as_bars = Bars(columns, {"": base.BLUE}, shares_scale=True)
    yield from x.charts(Chart(name, title, source, Plot(panels)), as_bars)


def growth_charts(means: Sequence[Row], metric: str, source: str) -> Iterator[Chart]:
    subjects = {"total": "Handshake", "auth": "Authentication", "pfs": "Key agreement"}
    for column, subject in subjects.items():
        name, title = f"growth-{column}-{metric}", f"{subject} by level, in {cost_unit(metric)}"
        yield from level_chart(name, title, source, means, column, cost_scale(metric))


class FitAxis(NamedTuple):
    column: str
    metric: str
    whose: str


def fit_chart(
    name: str, title: str, source: str, rows: Sequence[Row], x: FitAxis, y: FitAxis, fitted: str
) -> Iterator[Chart]:
    """`fitted` is the column that holds the fit's value of y."""
    series = [
        Series(each, [(row[x.column], row[y.column]) for row in own], _dots(each, 4))
        for each, own in _key_exchanges(rows).items()
    ]
    fits: dict[tuple[object, ...], list[tuple[float, float]]] = {}
    for row in rows:
        fits.setdefault(tuple(map(row.get, SCENARIO)), []).append((row[x.column], row[fitted]))
    line = {"color": base.GREY, "linewidth": 1, "zorder": 0}
    series += [Series("fit", [min(points), max(points)], line) for points in fits.values()]
    across, up = (cost_scale(each.metric, f"({each.whose})") for each in (x, y))
    chart = Chart(name, title, source, Plot([Panel("", across, up, series)], panel_inches=3.9))
    if len(grouped(rows, "level")) > 1:
        yield chart
        return
    # At one level the points crowd into a few clusters, which hide how far each is from the fit.
    shares = _by_peer(rows, lambda row: 100 * row[y.column] / row[fitted])
    unit = f"{up.label}, in percent of the fit"
    yield replace(chart, is_shown=False)
    yield replace(chart, content=_mean_bars(shares, unit), is_saved=False)


def _has(row: Row, columns: Iterable[str]) -> bool:
    return all(row[column] is not None for column in columns)


def _by_level(rows: Iterable[Row]) -> dict[str, list[Row]]:
    return {
        level: sorted(its, key=lambda row: KEY_EXCHANGES.index(row["key_exchange"]))
        for level, its in grouped(rows, "level").items()
    }


def _peers(rows: Iterable[Row]) -> dict[str, list[Row]]:
    groups = grouped(rows, "peer")
    return {peer: groups[peer] for peer in PEERS if peer in groups}


def _key_exchanges(rows: Iterable[Row]) -> dict[str, list[Row]]:
    groups = grouped(rows, "key_exchange")
    return {name: groups[name] for name in KEY_EXCHANGES if name in groups}


def _dots(key_exchange: str, size: float) -> base.Style:
    return {**base.key_exchange_style(key_exchange), "linestyle": "", "markersize": size}


def _mode_name(row: Row, details: list[str]) -> str:
    words = variant_of(row).words.replace("with a client certificate", "client certificate")
    return ", ".join(filter(None, [words, *(row[name] for name in details)]))


def _component_bars(rows: Sequence[Row], name: Name, metric: str, per: str = "") -> Bars:
    def bar(row: Row) -> Bar:
        parts = {part: row[column] for column, (part, _) in _COMPONENTS.items()}
        if None in parts.values():
            return Bar(dict.fromkeys(parts, 0), f"{brief(row['total'], metric)}, not split")
        return Bar(parts, brief(sum(parts.values()), metric))

    columns = [
        Column(peer, cost_unit(metric, per), {name(row): [bar(row)] for row in its}, metric)
        for peer, its in _peers(rows).items()
    ]
    return Bars(columns, dict(_COMPONENTS.values()), shares_scale=True)


def _size_bars(rows: Sequence[Row], name: Name, sizes: Sizes) -> Bars:
    by_name: dict[str, dict[str, Row]] = {}
    for row in rows:
        by_name.setdefault(name(row), {})[row["peer"]] = row

    def bars(of_peer: dict[str, Row], column: str) -> list[Bar]:
        values = {peer: of_peer[peer][column] for peer in PEERS if peer in of_peer}
        return [Bar({peer: value}, f"{value:,.0f}") for peer, value in values.items()]

    columns = [
        Column(title, unit, {each: bars(of_peer, column) for each, of_peer in by_name.items()})
        for column, (title, unit) in sizes.items()
    ]
    return Bars(columns, _PEER_COLOURS)


Values = dict[str, dict[str, list[float]]]  # by peer and key exchange


def _by_peer(rows: Iterable[Row], value: Callable[[Row], float]) -> Values:
    return {
        peer: {name: list(map(value, own)) for name, own in _key_exchanges(its).items()}
        for peer, its in _peers(rows).items()
    }


def _mean_bars(values: Values, unit: str, metric: str = "") -> Bars:
    def bar(costs: list[float]) -> Bar:
        mean, span = fmean(costs), (min(costs), max(costs))
        low, high = (brief(each, metric) for each in span)
        text = brief(mean, metric) if low == high else f"{brief(mean, metric)} ({low} to {high})"
        return Bar({"": mean}, text, span)

    columns = [
        Column(peer, unit, {name: [bar(costs)] for name, costs in its.items()}, metric)
        for peer, its in values.items()
    ]
    return Bars(columns, {"": base.SKY}, shares_scale=True)


def _suite_plot(totals: Values, names: list[str], metric: str) -> Plot:
    panels = []
    for peer, its in totals.items():
        series, notes = [], {}
        for name, costs in its.items():
            place, step = float(names.index(name)), 0.84 / (len(costs) + 1)
            points = [(place - 0.42 + step * n, cost) for n, cost in enumerate(costs, 1)]
            series.append(Series("", points, _dots(name, 3.5)))
            notes[place, max(costs)] = brief(fmean(costs), metric)
        panels.append(Panel(peer, AxisScale("", names=names), cost_scale(metric), series, notes))
    panels[-1] = replace(
        panels[-1], x=AxisScale("key exchange; one mark for each suite", names=names)
    )
    return Plot(panels, panel_inches=2, across=1)
