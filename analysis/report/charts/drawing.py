"""Draws a chart with matplotlib, as SVG or PNG.

The margins follow from the widths of the labels. A layout engine would draw each chart twice,
and measure every text in it several times over.
"""

import io
import math
import warnings
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from textwrap import wrap
from typing import Any

import matplotlib.style
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.patches import Patch
from matplotlib.textpath import text_to_path
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullLocator
from matplotlib.transforms import offset_copy

from tlscost.analysis.report.charts.base import BLACK, AxisScale, Bars, Chart, Column, Panel, Plot
from tlscost.text.formatting import brief, printable

_PNG_DPI = 150
# Font sizes are in points, and all other lengths in inches.
_TITLE, _TEXT, _SMALL = 11.4, 9.5, 8
_WIDTH, _EDGE, _LEAST_PANEL = 10.5, 0.08, 1.9
_TITLE_LINE, _SOURCE_LINE, _LEGEND_LINE = 0.2, 0.15, 0.215
_NUMBERS_WIDTH = 0.9  # of a y axis's ticks and label
_STYLE: Any = {
    "font.size": _TEXT,
    "font.sans-serif": ["DejaVu Sans"],
    "axes.titlesize": 10.5,
    "axes.titley": 1,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "grid.color": "#e2e2e2",
    "legend.frameon": False,
    "svg.fonttype": "none",
    "text.parse_math": False,
}
_HATCHED: dict[str, Any] = {"hatch": "///", "edgecolor": "white"}


def render(chart: Chart, formats: Iterable[str]) -> dict[str, bytes]:
    # The user's matplotlibrc must not reach the report. The salt keeps ids apart on one page.
    style: list[Any] = ["default", {**_STYLE, "svg.hashsalt": chart.name}]
    with matplotlib.style.context(style), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure = draw(chart)
        return {kind: _save(figure, kind) for kind in formats}


def draw(chart: Chart) -> Figure:
    if isinstance(chart.content, Bars):
        return _draw_bars(chart, chart.content)
    return _draw_plot(chart, chart.content)


def _save(figure: Figure, kind: str) -> bytes:
    output = io.BytesIO()
    fields = ("Creator", "Date", "Format", "Type") if kind == "svg" else ("Software",)
    figure.savefig(output, format=kind, dpi=_PNG_DPI, metadata=dict.fromkeys(fields))
    return output.getvalue()


@cache
def _width(text: str, size: float, weight: str = "normal") -> float:
    font = FontProperties(size=size, weight=weight)
    points = text_to_path.get_text_width_height_descent(printable(text), font, ismath=False)[0]
    # Hinting makes a PNG's text a little wider.
    return 1.03 * float(points) / 72


def _printable_lines(text: str) -> str:
    return "\n".join(map(printable, text.split("\n")))


def _widest(texts: Iterable[str], size: float) -> float:
    return max((_width(line, size) for text in texts for line in text.split("\n")), default=0)


def _wrapped(text: str, room: float, size: float, weight: str = "normal") -> list[str]:
    lines = []
    for paragraph in map(printable, text.splitlines()):
        wrapped, columns = [paragraph], len(paragraph)
        while (widest := max((_width(n, size, weight) for n in wrapped), default=0)) > room:
            columns = int(columns * room / widest)
            wrapped = wrap(paragraph, columns)
        lines += wrapped
    return lines


def _lay_out(
    chart: Chart,
    count: int,
    across: int,
    *,
    panel_height: float,
    least_width: float = _LEAST_PANEL,
    left: float,
    between: float,
    below: float,
    legend: Sequence[str],
) -> tuple[Figure, list[Axes]]:
    """A figure with its title and source, `count` panels, and room on the right for a legend."""
    across = min(across, count)
    down = math.ceil(count / across)
    right = _widest(legend, _TEXT) + 0.8 if legend else 0.3
    margins = left + right + between * (across - 1)
    width = max(_WIDTH, margins + across * least_width)
    title = _wrapped(chart.title, width - 2 * _EDGE, _TITLE, "bold")
    source = _wrapped(chart.source, width - 2 * _EDGE, _SMALL)
    top, above = _EDGE + _TITLE_LINE * len(title), 0.35
    row = max(above + panel_height + below, _LEGEND_LINE * (len(legend) + 1) / down)
    height = top + down * row + _SOURCE_LINE * len(source) + 2 * _EDGE
    figure = Figure(figsize=(width, height))
    x = _EDGE / width
    figure.text(x, 1 - _EDGE / height, "\n".join(title), size=_TITLE, weight="bold", va="top")
    figure.text(x, _EDGE / height, "\n".join(source), size=_SMALL, color="#555555", va="bottom")
    panel_width, panel_height = (width - margins) / across, row - above - below
    axes = []
    for index in range(count):
        x = left + index % across * (panel_width + between)
        y = height - top - (index // across + 1) * row + below
        panel = figure.add_axes((x / width, y / height, panel_width / width, panel_height / height))
        panel.xaxis.set_label_coords(0.5, (0.22 - below) / panel_height)
        panel.yaxis.set_label_coords((0.24 - _NUMBERS_WIDTH) / panel_width, 0.5)
        axes.append(panel)
    return figure, axes


def _add_legend(figure: Figure, axes: Sequence[Axes], entries: Mapping[str, Artist]) -> None:
    if entries:
        middle = (axes[0].get_position().y1 + axes[-1].get_position().y0) / 2
        labels, place = list(map(printable, entries)), (1, middle)
        figure.legend(entries.values(), labels, loc="right", bbox_to_anchor=place, handlelength=2.6)


def _write(
    panel: Axes,
    texts: Iterable[tuple[tuple[float, float], str]],
    shift_points: tuple[float, float],
    **style: Any,
) -> None:
    """Beside points of the data. An annotation or a tick for each would take much longer."""
    figure: Any = panel.figure
    beside = offset_copy(panel.transData, figure, *shift_points, units="points")
    for (x, y), text in texts:
        panel.text(x, y, _printable_lines(text), transform=beside, **style)


def _draw_bars(chart: Chart, bars: Bars) -> Figure:
    names, count = bars.names, len(bars.columns)
    across = 2 if count == 4 else count
    in_a_row = max(len(row) for column in bars.columns for row in column.bars.values())
    lines = max(in_a_row, *(name.count("\n") + 1 for name in names))
    figure, axes = _lay_out(
        chart,
        count,
        across,
        panel_height=(0.18 + 0.09 * lines) * (len(names) + 0.2),
        left=_widest(names, _SMALL) + 0.1 + _EDGE,
        between=0.4,
        below=0.55,
        legend=list(bars.legend),
    )
    for panel, column in zip(axes, bars.columns, strict=True):
        _draw_column(panel, bars, column, 0.8 / in_a_row)
    for panel in axes[::across]:
        places = (((0, place), name) for place, name in enumerate(names))
        _write(panel, places, (-5, 0), ha="right", va="center", size=_SMALL)
    _add_legend(figure, axes, {name: Patch(color=c) for name, c in bars.legend.items()})
    return figure


def _draw_column(panel: Axes, bars: Bars, column: Column, thickness: float) -> None:
    shapes, colours, texts = [], [], []
    for place, name in enumerate(bars.names):
        row = column.bars.get(name, ())
        for index, bar in enumerate(row):
            top = place + thickness * (index - len(row) / 2)
            middle, bottom = top + thickness / 2, top + thickness
            for part, start, length in bar.segments:
                end = start + length
                shapes.append([(start, top), (end, top), (end, bottom), (start, bottom)])
                colours.append(bars.colours[part])
            if bar.span:
                panel.plot(bar.span, [middle] * 2, "|-", color=BLACK, linewidth=1)
            texts.append(((bar.end, middle), bar.text))
    hatch = _HATCHED if bars.is_predicted else {}
    panel.add_collection(PolyCollection(shapes, facecolors=colours, linewidths=0, **hatch))
    _write(panel, texts, (4, 0), va="center", size=_SMALL)
    room = panel.bbox.width / panel.figure.dpi
    reach = max(
        bar.end / max(1 - (_width(bar.text, _SMALL) + 0.06) / room, 0.1)
        for bar in bars.on_scale_of(column)
    )
    panel.set(title=column.title, xlim=(0, reach or 1), ylim=(len(bars.names) - 0.4, -0.6))
    panel.set_yticks([])
    _set_scale(panel.xaxis, AxisScale(column.unit, column.metric), [])
    panel.xaxis.set_major_locator(MaxNLocator(int(room / 0.7), integer=reach > 2))
    if bars.is_predicted:  # its units have a prefix already
        panel.xaxis.set_major_formatter("{x:,g}")


def _draw_plot(chart: Chart, plot: Plot) -> Figure:
    first = plot.panels[0]
    shares_y = all(each.y == first.y for each in plot.panels)
    labels = [series.label for each in plot.panels for series in each.series if series.label]
    labels += ["limit" for each in plot.panels if each.limit is not None]
    figure, axes = _lay_out(
        chart,
        len(plot.panels),
        plot.across,
        panel_height=plot.panel_inches,
        least_width=max(_LEAST_PANEL, (_widest(first.x.names, _SMALL) + 0.03) * len(first.x.names)),
        left=_widest(first.y.names, _SMALL) + 0.2 if first.y.names else _NUMBERS_WIDTH,
        between=0.4 if shares_y else _NUMBERS_WIDTH + 0.2,
        below=0.7 if any("\n" in name for name in first.x.names) else 0.55,
        legend=[] if plot.has_legend_in_panels else list(dict.fromkeys(labels)),
    )
    entries: dict[str, Artist] = {}
    for index, (panel, each) in enumerate(zip(axes, plot.panels, strict=True)):
        if shares_y and index:
            panel.sharey(axes[0])
        lines = _draw_panel(panel, each, plot.panels if shares_y else [each])
        if shares_y and index % plot.across:
            panel.tick_params(labelleft=False)
            panel.set_ylabel("")
        if plot.has_legend_in_panels:
            panel.legend(lines.values(), lines, fontsize=7.5, loc="upper left")
        else:
            entries |= lines
    _add_legend(figure, axes, entries)
    return figure


def _draw_panel(axes: Axes, panel: Panel, sharing_y: Sequence[Panel]) -> dict[str, Artist]:
    """Returns the entries of its legend."""
    entries: dict[str, Artist] = {}
    for series in panel.series:
        xs, ys = [x for x, _ in series.points], [y for _, y in series.points]
        (entries[series.label],) = axes.plot(xs, ys, **series.style)
    if panel.limit is not None:
        entries["limit"] = axes.axvline(panel.limit, color=BLACK, linestyle=":")
    axes.set_title(panel.title)
    if panel.x.is_log:
        axes.set_xscale("log")
    if panel.y.is_log:
        axes.set_yscale("log")
    _set_scale(axes.xaxis, panel.x, [x for each in panel.series for x, _ in each.points])
    heights = [y for each in sharing_y for series in each.series for _, y in series.points]
    _set_scale(axes.yaxis, panel.y, heights)
    if panel.x.names:
        margin = 0.6 if panel.notes else 0.3
        axes.set_xlim(-margin, len(panel.x.names) - 1 + margin)
    if panel.y.names:
        axes.set(ylim=(len(panel.y.names) - 0.4, -0.6), xmargin=0.1)
        axes.grid(visible=True, axis="y")
        _write(axes, panel.notes.items(), (6, 0), va="center", size=_SMALL)
    elif panel.notes:
        axes.set_ymargin(0.2)
        _write(axes, panel.notes.items(), (0, 5), ha="center")
    entries.pop("", None)
    return entries


def _set_scale(axis: Axis, scale: AxisScale, values: Sequence[float]) -> None:
    axis.set_label_text(f"{scale.label}, log scale" if scale.is_log else scale.label)
    axis.set_minor_locator(NullLocator())
    if scale.names:
        axis.set_tick_params(labelsize=_SMALL)
        axis.set_ticks(range(len(scale.names)), list(map(_printable_lines, scale.names)))
        return
    axis.grid(visible=True)
    if scale.is_binary:
        axis.set_major_locator(LogLocator(base=4))
        axis.set_major_formatter("{x:,g}")
        return
    positive = [value for value in values if value > 0]
    spread = max(positive) / min(positive) if positive else math.inf
    if scale.is_log and spread >= 3:
        axis.set_major_locator(LogLocator(subs=(1, 2, 5) if spread < 100 else (1,)))
    else:
        axis.set_major_locator(MaxNLocator(5))
    axis.set_major_formatter(FuncFormatter(lambda value, _: brief(value, scale.metric)))
