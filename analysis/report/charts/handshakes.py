"""Charts of whole handshakes: components, single suites, growth, memory, variants and fits."""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import SubFigure

from tlscost.analysis.data.axes import SETTING, scenarios, variant_of
from tlscost.analysis.data.sections import rows_of
from tlscost.analysis.report.charts import base
from tlscost.analysis.report.charts.base import Chart, add_legend, label_axis, label_cost, panels
from tlscost.metrics import METRICS, PEERS
from tlscost.text.formatting import brief, printable
from tlscost.tls.levels import LEVELS
from tlscost.tls.suites import KEY_EXCHANGES

_COMPONENTS = {
    "overhead": ("overhead", base.GREY),
    "auth": ("authentication", base.BLUE),
    "pfs": ("key agreement (pfs)", base.ORANGE),
    "certificate": ("certificate", base.GREEN),
    "record": ("record", base.PURPLE),
}
_RESOURCES = {
    "heap_peak_bytes": "peak heap",
    "stack_peak_bytes": "peak stack",
    "sent_bytes": "sent in the handshake",
}
_FOOTPRINT = {"flash_bytes": "flash", "static_ram_bytes": "static RAM"}


def component_charts(means: pd.DataFrame, metric: str, source: str) -> Iterator[Chart]:
    for level, part in _levels(means):
        title = f"Where a handshake's cost goes, at level {level}"
        draw = partial(_draw_components, part, metric)
        yield Chart(f"components-{level}", title, source, _height(part), draw, level)


def suite_charts(handshakes: pd.DataFrame, metric: str, source: str) -> Iterator[Chart]:
    for level, part in _levels(handshakes):
        title = f"Every suite's handshake at level {level}, with each key exchange's mean"
        height = 1.3 + 2.2 * part["peer"].nunique()
        yield Chart(
            f"suites-{level}", title, source, height, partial(_draw_suites, part, metric), level
        )


def memory_charts(means: pd.DataFrame, source: str) -> Iterator[Chart]:
    for level, part in _levels(means.dropna(subset=list(_RESOURCES))):
        title = f"Memory and bytes on the wire at level {level}, as means over the suites"
        draw = partial(_draw_sizes, part, _RESOURCES)
        yield Chart(f"memory-{level}", title, source, _height(part) + 0.6, draw, level)


def footprint_charts(footprints: pd.DataFrame, source: str) -> Iterator[Chart]:
    for level, part in _levels(footprints.dropna(subset=list(_FOOTPRINT))):
        title = f"Firmware of one peer with one key exchange, at level {level}"
        draw = partial(_draw_sizes, part, _FOOTPRINT)
        yield Chart(f"footprint-{level}", title, source, _height(part) + 0.6, draw, level)


def level_chart(
    name: str,
    title: str,
    source: str,
    means: pd.DataFrame,
    column: str,
    unit: str,
    metric: str = "",
) -> Iterator[Chart]:
    """One column against the level, with a line for each key exchange that has such a cost."""
    part = means[(means[column].fillna(0) > 0) & means["level"].isin(LEVELS)]
    if len(part):
        yield Chart(name, title, source, 4.6, partial(_draw_levels, part, column, unit, metric))


def growth_charts(means: pd.DataFrame, metric: str, source: str) -> Iterator[Chart]:
    subjects = {"total": "Handshake", "auth": "Authentication", "pfs": "Key agreement"}
    for column, subject in subjects.items():
        title = f"{subject} by level, in {METRICS[metric].short_unit}"
        name = f"growth-{column}-{metric}"
        yield from level_chart(
            name, title, source, means, column, METRICS[metric].short_unit, metric
        )


def _levels(frame: pd.DataFrame) -> Iterator[tuple[str, pd.DataFrame]]:
    return ((str(level), part) for level, part in frame.groupby("level", sort=False))


def _peers(frame: pd.DataFrame) -> dict[str, pd.DataFrame]:
    return {peer: frame[frame["peer"] == peer] for peer in PEERS if (frame["peer"] == peer).any()}


def _key_exchanges(frame: pd.DataFrame) -> list[str]:
    return [name for name in KEY_EXCHANGES if (frame["key_exchange"] == name).any()]


def _height(frame: pd.DataFrame) -> float:
    return 1.9 + 0.27 * max(frame["key_exchange"].nunique(), 2)


def stack_components(panel: Axes, places: list[int], rows: pd.DataFrame, metric: str) -> None:
    left = np.zeros(len(rows))
    for column, (label, colour) in _COMPONENTS.items():
        widths = rows[column].to_numpy(float)
        bars = panel.barh(places, widths, left=left, color=colour, label=label)
        left = left + widths
    panel.bar_label(bars, [brief(total, metric) for total in left], padding=3)


def _draw_components(means: pd.DataFrame, metric: str, figure: SubFigure) -> None:
    names, peers = _key_exchanges(means), _peers(means)
    axes = panels(figure, 1, len(peers), sharex=True, sharey=True)
    for panel, (peer, part) in zip(axes, peers.items(), strict=True):
        places = [names.index(name) for name in part["key_exchange"]]
        stack_components(panel, places, part, metric)
        panel.set_yticks(range(len(names)), names)
        panel.set(title=peer, xlim=(0, 1.2 * means["total"].max()), ylim=(len(names) - 0.4, -0.6))
        label_cost(panel.xaxis, metric, "per handshake, mean")
    add_legend(figure, axes)


def _draw_suites(handshakes: pd.DataFrame, metric: str, figure: SubFigure) -> None:
    names, peers = _key_exchanges(handshakes), _peers(handshakes)
    axes = panels(figure, len(peers), 1, sharex=True)
    for panel, (peer, part) in zip(axes, peers.items(), strict=True):
        for place, name in enumerate(names):
            totals = part.loc[part["key_exchange"] == name, "total"].to_numpy(float)
            if len(totals):
                spread = np.linspace(-0.42, 0.42, len(totals) + 2)[1:-1]
                style = {**base.key_exchange_style(name), "linestyle": "", "markersize": 3.5}
                panel.plot(place + spread, totals, **style)
                mean = brief(totals.mean(), metric)
                panel.annotate(
                    mean, (place, totals.max()), (0, 5), textcoords="offset points", ha="center"
                )
        panel.set_xticks(range(len(names)), names, fontsize=8.5)
        panel.set(title=peer, yscale="log", xlim=(-0.6, len(names) - 0.4), ymargin=0.2)
        label_cost(panel.yaxis, metric, is_log=True)
    axes[-1].set_xlabel("key exchange; one mark for each suite")


def _draw_levels(
    means: pd.DataFrame, column: str, unit: str, metric: str, figure: SubFigure
) -> None:
    levels = [level for level in LEVELS if (means["level"] == level).any()]
    peers = _peers(means)
    axes = panels(figure, 1, len(peers), sharey=True)
    for panel, (peer, part) in zip(axes, peers.items(), strict=True):
        for name in _key_exchanges(part):
            line = part[part["key_exchange"] == name]
            places = [levels.index(level) for level in line["level"]]
            style = base.key_exchange_style(name)
            panel.plot(places, line[column].to_numpy(float), label=name, **style)
        base.label_levels(panel, levels)
        panel.set(title=peer, yscale="log")
        panel.grid(visible=True, axis="y")
    label_axis(axes[0].yaxis, unit, metric, is_log=True)
    add_legend(figure, axes)


def _draw_sizes(means: pd.DataFrame, columns: dict[str, str], figure: SubFigure) -> None:
    names = _key_exchanges(means)
    axes = panels(figure, 1, len(columns), sharey=True)
    for panel, (column, title) in zip(axes, columns.items(), strict=True):
        for shift, (peer, part) in zip((-0.2, 0.2), _peers(means).items(), strict=False):
            places = [names.index(name) + shift for name in part["key_exchange"]]
            base.peer_bars(panel, places, part[column], peer)
        panel.set_yticks(range(len(names)), names)
        panel.set(title=title, xlim=(0, 1.25 * means[column].max()), ylim=(len(names) - 0.4, -0.6))
        label_axis(panel.xaxis, "bytes")
    add_legend(figure, axes)


_VARIANT_RESOURCES = {
    "sent_bytes": ("sent in the handshake", "bytes"),
    "round_trips": ("round trips", "waits after sending"),
    "heap_peak_bytes": ("peak heap", "bytes"),
}


def variant_charts(rows: pd.DataFrame, metric: str, source: str) -> Iterator[Chart]:
    """`rows` is the frame of `side_by_side`. The level with the most of them is charted."""
    counts = rows["level"].value_counts(sort=False).to_dict()
    level = max(counts, key=lambda each: (counts[each], each == "normal"))
    for exchange, part in rows[rows["level"] == level].groupby("key_exchange", sort=False):
        modes = len(part.drop_duplicates(SETTING))
        if modes == 1:
            continue
        is_one_cipher = part["cipher"].nunique() == 1
        labelled = part.assign(mode=_ways(part, with_cipher=not is_one_cipher))
        subject = (
            f"{exchange} at level {level}" + f", with {part['cipher'].iloc[0]}" * is_one_cipher
        )
        name = f"{level}-{exchange}".lower()
        chart = partial(Chart, source=source, key_exchange=str(exchange))
        yield chart(
            f"variants-{name}",
            f"Cost of each way to connect: {subject}",
            height_inches=1.9 + 0.25 * modes,
            draw=partial(_draw_variant_costs, labelled, metric),
        )
        if part[list(_VARIANT_RESOURCES)].notna().all(axis=None):
            yield chart(
                f"variant-traffic-{name}",
                f"Traffic and heap of each way to connect: {subject}",
                height_inches=1.9 + 0.32 * modes,
                draw=partial(_draw_variant_resources, labelled),
            )


def _ways(part: pd.DataFrame, *, with_cipher: bool) -> list[str]:
    details = ["group", *["cipher"] * with_cipher]
    return [
        printable(
            ", ".join(filter(None, [variant_of(row).words, *(row[d] for d in details)]))
        ).replace("with a client certificate", "client certificate")
        for row in rows_of(part)
    ]


def _by_peer(rows: pd.DataFrame) -> Iterator[tuple[str, pd.DataFrame, list[int]]]:
    modes = list(rows["way"].unique())
    for peer in PEERS:
        if len(part := rows[rows["peer"] == peer]):
            yield peer, part, [modes.index(mode) for mode in part["way"]]


def _name_ways(panel: Axes, rows: pd.DataFrame) -> None:
    modes = list(rows["way"].unique())
    panel.set_yticks(range(len(modes)), modes, fontsize=8)
    panel.set_ylim(len(modes) - 0.4, -0.6)


def _draw_variant_costs(rows: pd.DataFrame, metric: str, figure: SubFigure) -> None:
    axes = panels(figure, 1, rows["peer"].nunique(), sharex=True, sharey=True)
    for panel, (peer, part, places) in zip(axes, _by_peer(rows), strict=True):
        stack_components(panel, places, part, metric)
        panel.set(title=peer, xlim=(0, 1.3 * max(rows["total"].max(), 1)))
        label_cost(panel.xaxis, metric)
        panel.locator_params(axis="x", nbins=3)
    _name_ways(axes[0], rows)
    add_legend(figure, axes)


def _draw_variant_resources(rows: pd.DataFrame, figure: SubFigure) -> None:
    axes = panels(figure, 1, len(_VARIANT_RESOURCES), sharey=True)
    for panel, (column, (title, unit)) in zip(axes, _VARIANT_RESOURCES.items(), strict=True):
        for shift, (peer, part, places) in zip((-0.2, 0.2), _by_peer(rows), strict=False):
            base.peer_bars(panel, [place + shift for place in places], part[column], peer)
        panel.set(title=title, xlim=(0, 1.4 * max(rows[column].max(), 1)))
        label_axis(panel.xaxis, unit)
        panel.locator_params(axis="x", nbins=3, integer=True)
    _name_ways(axes[0], rows)
    add_legend(figure, axes)


class FitAxis(NamedTuple):
    column: str
    metric: str
    whose: str


def fit_chart(
    name: str, title: str, source: str, points: pd.DataFrame, x: FitAxis, y: FitAxis
) -> Chart:
    """`points` has passed through `scale_fit.with_fit`."""
    return Chart(name, title, source, 5.2, partial(_draw_fit, points, x, y))


def _draw_fit(points: pd.DataFrame, x: FitAxis, y: FitAxis, figure: SubFigure) -> None:
    (panel,) = panels(figure, 1, 1)
    for name in KEY_EXCHANGES:
        part = points[points["key_exchange"] == name]
        if len(part):
            style = {**base.key_exchange_style(name), "linestyle": "", "markersize": 4}
            panel.plot(*(part[each.column].to_numpy(float) for each in (x, y)), label=name, **style)
    for _, part in scenarios(points):
        ends = part.sort_values(x.column).iloc[[0, -1]][[x.column, "fitted"]].to_numpy(float)
        panel.plot(*ends.T, color=base.GREY, linewidth=1, label="fit", zorder=0)
    panel.set(xscale="log", yscale="log")
    label_cost(panel.xaxis, x.metric, f"({x.whose})", is_log=True)
    label_cost(panel.yaxis, y.metric, f"({y.whose})", is_log=True)
    add_legend(figure, [panel])
