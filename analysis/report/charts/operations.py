"""Charts of public-key operations."""

from collections.abc import Iterable, Iterator, Sequence

from tlscost.analysis.data.means import PAIRS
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
from tlscost.text.formatting import brief
from tlscost.tls.levels import LEVELS

_PAIR_COLOURS = (base.ORANGE, base.PURPLE, base.GREEN, base.BLUE, base.VERMILLION)
_SERVICES = {"authentication": PAIRS[:3], "key agreement": PAIRS[3:]}
_SERVICE_COLOURS = {"authentication": base.BLUE, "key agreement": base.ORANGE}
# Colour tells the pair; marker and dashes tell its first, its second and their sum.
_STYLES = {
    name: {"color": colour, "marker": marker, "linestyle": dashes, "fillstyle": "none"}
    for (first, second), colour in zip(PAIRS, _PAIR_COLOURS, strict=True)
    for name, marker, dashes in (
        (first, "o", "-"),
        (second, "s", "--"),
        (f"{first}+{second}", "x", ":"),
    )
}


def operation_charts(growth: Sequence[Row], metric: str, source: str) -> Iterator[Chart]:
    """`growth` are the rows of `growth_by_operation`."""
    by_level = grouped(growth, "level")
    for level, rows in by_level.items():
        bars = {
            name: [Bar({service: own[-1]["cost"]}, brief(own[-1]["cost"], metric))]
            for service, operations in _by_service(rows).items()
            for name, own in operations.items()
        }
        column = Column("", cost_unit(metric, "per operation, mean"), bars, metric)
        title = f"Public-key operations at level {level}"
        yield Chart(f"operations-{level}", title, source, Bars([column], _SERVICE_COLOURS), level)
    if len(by_level) > 1:
        yield from cost_by_level_chart(growth, metric, source)
        title = "Increase of each operation's cost over the level before"
        plot = _by_level(growth, "increase_percent", AxisScale("increase, in percent"))
        yield Chart("operations-increase", title, source, plot)


def cost_by_level_chart(growth: Sequence[Row], metric: str, source: str) -> Iterator[Chart]:
    if growth:
        title = f"Public-key operations by level, in {cost_unit(metric)}"
        plot = _by_level(growth, "cost", cost_scale(metric))
        yield Chart(f"operations-{metric}", title, source, plot)


def ratio_chart(ratios: Iterable[Row], lines: dict[str, str], source: str) -> Iterator[Chart]:
    """`lines` names the columns that hold a ratio, and the engine of each if there are two."""
    rows = [row for row in ratios if row["level"] in LEVELS]
    x, by_first = LevelAxis(rows), grouped(rows, "first")
    series: list[Series] = []
    bars: dict[str, list[Bar]] = {}
    for (first, second), colour, marker in zip(PAIRS, _PAIR_COLOURS, base.MARKERS, strict=False):
        pair = f"{first} / {second}"
        for (column, engine), dashes in zip(lines.items(), ("-", ":"), strict=False):
            if points := x.points(by_first.get(first, ()), column):
                style = {"color": colour, "marker": marker, "ls": dashes, "fillstyle": "none"}
                series.append(Series(f"{pair}, {engine}" if engine else pair, points, style))
                ratio = points[0][1]
                bars.setdefault(pair, []).append(Bar({engine: ratio}, brief(ratio)))
    if series:
        title = "Cost of the slower operation over that of its counterpart"
        name = "ratios" if len(lines) == 1 else "ratios-by-engine"
        plot = Plot([Panel("", x.scale, AxisScale("ratio", is_log=True), series)], panel_inches=3)
        colours = dict(zip(lines.values(), (base.BLUE, base.ORANGE), strict=False))
        as_bars = Bars([Column("", "ratio", bars)], colours)
        yield from x.charts(Chart(name, title, source, plot), as_bars)


def _by_service(rows: Iterable[Row]) -> dict[str, dict[str, list[Row]]]:
    groups = grouped(rows, "operation")
    services = {
        service: {
            name: groups[name]
            for name in _STYLES
            if name in groups and any(name.split("+")[0] in pair for pair in pairs)
        }
        for service, pairs in _SERVICES.items()
    }
    return {service: operations for service, operations in services.items() if operations}


def _by_level(growth: Sequence[Row], column: str, y: AxisScale) -> Plot:
    x, panels = LevelAxis(growth), []
    for service, operations in _by_service(growth).items():
        series = [Series(n, x.points(own, column), _STYLES[n]) for n, own in operations.items()]
        panels.append(Panel(service, x.scale, y, series))
    return Plot(panels)
