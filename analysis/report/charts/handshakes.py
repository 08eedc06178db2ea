"""Charts of whole handshakes: components, single suites, growth, memory, variants and fits."""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd
from matplotlib.figure import SubFigure

from tlscost.analysis.data.axes import SETTING, variant_of
from tlscost.analysis.data.dataframes import rows_of, scenarios
from tlscost.analysis.data.sections import Row
from tlscost.analysis.report.charts import base
from tlscost.analysis.report.charts.base import Chart, add_legend, label_axis, label_cost, panels
from tlscost.metrics import METRICS, PEERS
from tlscost.text.formatting import brief
from tlscost.tls.levels import LEVELS
from tlscost.tls.suites import KEY_EXCHANGES

_COMPONENTS = {
    "overhead": ("overhead", base.GREY),
    "auth": ("authentication", base.BLUE),
    "pfs": ("key agreement (pfs)", base.ORANGE),
    "certificate": ("certificate", base.GREEN),
    "record": ("record", base.PURPLE),
}
# The title and the unit of a panel for each column.
Panels = dict[str, tuple[str, str]]
_HEAP: Panels = {"heap_peak_bytes": ("peak heap", "bytes")}
_SENT: Panels = {"sent_bytes": ("sent in the handshake", "bytes")}
_MEMORY = {**_HEAP, "stack_peak_bytes": ("peak stack", "bytes"), **_SENT}
_TRAFFIC = {**_SENT, "round_trips": ("round trips", "waits after sending"), **_HEAP}
_FOOTPRINT = {"flash_bytes": ("flash", "bytes"), "static_ram_bytes": ("static RAM", "bytes")}


def component_charts(means: pd.DataFrame, metric: str, source: str) -> Iterator[Chart]:
    for level, part in _levels(means):
        title = f"Where a handshake's cost goes, at level {level}"
        draw = partial(_draw_components, _by_key_exchange(part), metric, "per handshake, mean")
        yield Chart(f"components-{level}", title, source, _height(part), draw, level)


def suite_charts(handshakes: pd.DataFrame, metric: str, source: str) -> Iterator[Chart]:
    for level, part in _levels(handshakes):
        title = f"Every suite's handshake at level {level}, with each key exchange's mean"
        draw = partial(_draw_suites, part, metric)
        yield Chart(f"suites-{level}", title, source, 1.3 + 2.2 * len(_peers(part)), draw, level)


def memory_charts(means: pd.DataFrame, source: str) -> Iterator[Chart]:
    for level, part in _levels(means.dropna(subset=list(_MEMORY))):
        title = f"Memory and bytes on the wire at level {level}, as means over the suites"
        draw = partial(_draw_sizes, _by_key_exchange(part), _MEMORY)
        yield Chart(f"memory-{level}", title, source, _height(part) + 0.6, draw, level)


def footprint_charts(footprints: pd.DataFrame, source: str) -> Iterator[Chart]:
    for level, part in _levels(footprints.dropna(subset=list(_FOOTPRINT))):
        title = f"Firmware of one peer with one key exchange, at level {level}"
        draw = partial(_draw_sizes, _by_key_exchange(part), _FOOTPRINT)
        yield Chart(f"footprint-{level}", title, source, _height(part) + 0.6, draw, level)


def variant_charts(rows: pd.DataFrame, metric: str, source: str) -> Iterator[Chart]:
    """`rows` is the frame of `side_by_side`. The level with the most of them is charted."""
    counts = rows["level"].value_counts(sort=False).to_dict()
    level = max(counts, key=lambda each: (counts[each], each == "normal"))
    for exchange, part in rows[rows["level"] == level].groupby("key_exchange", sort=False):
        modes = len(part.drop_duplicates(SETTING))
        if modes == 1:
            continue
        subject, details = f"each connection mode: {exchange} at level {level}", ["group"]
        if part["cipher"].nunique() == 1:
            subject += f", with {part['cipher'].iloc[0]}"
        else:
            details.append("cipher")
        labelled = part.assign(label=[_mode_label(row, details) for row in rows_of(part)])
        name, chart = f"{level}-{exchange}".lower(), partial(Chart, key_exchange=str(exchange))
        draw = partial(_draw_components, labelled, metric, "")
        yield chart(f"variants-{name}", f"Cost of {subject}", source, 1.9 + 0.25 * modes, draw)
        if part[list(_TRAFFIC)].notna().all(axis=None):
            title, draw = f"Traffic and heap of {subject}", partial(_draw_sizes, labelled, _TRAFFIC)
            yield chart(f"variant-traffic-{name}", title, source, 1.9 + 0.32 * modes, draw)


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
    unit = METRICS[metric].short_unit
    for column, subject in subjects.items():
        name, title = f"growth-{column}-{metric}", f"{subject} by level, in {unit}"
        yield from level_chart(name, title, source, means, column, unit, metric)


def _levels(frame: pd.DataFrame) -> Iterator[tuple[str, pd.DataFrame]]:
    return ((str(level), part) for level, part in frame.groupby("level", sort=False))


def _peers(frame: pd.DataFrame) -> dict[str, pd.DataFrame]:
    return {peer: frame[frame["peer"] == peer] for peer in PEERS if (frame["peer"] == peer).any()}


def _key_exchanges(frame: pd.DataFrame) -> list[str]:
    return [name for name in KEY_EXCHANGES if (frame["key_exchange"] == name).any()]


def _height(frame: pd.DataFrame) -> float:
    return 1.9 + 0.27 * max(frame["key_exchange"].nunique(), 2)


def _by_key_exchange(means: pd.DataFrame) -> pd.DataFrame:
    ordered = means.sort_values("key_exchange", key=lambda names: names.map(KEY_EXCHANGES.index))
    return ordered.assign(label=ordered["key_exchange"])


def _mode_label(row: Row, details: list[str]) -> str:
    words = variant_of(row).words.replace("with a client certificate", "client certificate")
    return ", ".join(filter(None, [words, *(row[name] for name in details)]))


def _draw_components(rows: pd.DataFrame, metric: str, per: str, figure: SubFigure) -> None:
    """A bar for each `label`, in a panel for each peer."""
    labels, peers = list(rows["label"].unique()), _peers(rows)
    axes = panels(figure, 1, len(peers), sharex=True, sharey=True)
    for panel, (peer, part) in zip(axes, peers.items(), strict=True):
        places, left = list(map(labels.index, part["label"])), np.zeros(len(part))
        for column, (name, colour) in _COMPONENTS.items():
            widths = part[column].to_numpy(float)
            bars = panel.barh(places, widths, left=left, color=colour, label=name)
            left = left + widths
        panel.bar_label(bars, [brief(total, metric) for total in left], padding=3)
        panel.set(title=peer, xlim=(0, 1.3 * max(rows["total"].max(), 1)))
        label_cost(panel.xaxis, metric, per)
        panel.locator_params(axis="x", nbins=3)
    base.name_rows(axes[0], labels, fontsize=8)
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
    levels = base.levels_in(means)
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


def _draw_sizes(rows: pd.DataFrame, columns: Panels, figure: SubFigure) -> None:
    """A bar for each `label` and peer, in a panel for each column."""
    labels = list(rows["label"].unique())
    axes = panels(figure, 1, len(columns), sharey=True)
    for panel, (column, (title, unit)) in zip(axes, columns.items(), strict=True):
        for shift, (peer, part) in zip((-0.2, 0.2), _peers(rows).items(), strict=False):
            places = [labels.index(label) + shift for label in part["label"]]
            sizes = part[column].to_numpy(float)
            colour = base.BLUE if peer == "client" else base.ORANGE
            bars = panel.barh(places, sizes, 0.4, color=colour, label=peer)
            panel.bar_label(bars, [f"{size:,.0f}" for size in sizes], padding=2, fontsize=7.5)
        panel.set(title=title, xlim=(0, 1.4 * max(rows[column].max(), 1)))
        label_axis(panel.xaxis, unit)
        panel.locator_params(axis="x", nbins=3, integer=True)
    base.name_rows(axes[0], labels, fontsize=8)
    add_legend(figure, axes)


class FitAxis(NamedTuple):
    column: str
    metric: str
    whose: str


def fit_chart(
    name: str, title: str, source: str, points: pd.DataFrame, x: FitAxis, y: FitAxis
) -> Chart:
    """`points` has passed through `scale_fit.with_fit`."""

    def draw(figure: SubFigure) -> None:
        (panel,) = panels(figure, 1, 1)
        for name in _key_exchanges(points):
            part = points[points["key_exchange"] == name]
            style = {**base.key_exchange_style(name), "linestyle": "", "markersize": 4}
            panel.plot(*(part[each.column].to_numpy(float) for each in (x, y)), label=name, **style)
        for _, part in scenarios(points):
            ends = part.sort_values(x.column).iloc[[0, -1]][[x.column, "fitted"]].to_numpy(float)
            panel.plot(*ends.T, color=base.GREY, linewidth=1, label="fit", zorder=0)
        panel.set(xscale="log", yscale="log")
        label_cost(panel.xaxis, x.metric, f"({x.whose})", is_log=True)
        label_cost(panel.yaxis, y.metric, f"({y.whose})", is_log=True)
        add_legend(figure, [panel])

    return Chart(name, title, source, 5.2, draw)
