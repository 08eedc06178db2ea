"""Charts of whole handshakes: components, single suites, growth, memory."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import SubFigure

from tlscost.analysis.report import chart as base
from tlscost.analysis.report.chart import Chart, add_legend, label_axis, label_cost, panels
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
