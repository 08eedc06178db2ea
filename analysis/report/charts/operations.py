"""Charts of public-key operations."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import SubFigure

from tlscost.analysis.data.means import PAIRS
from tlscost.analysis.report.charts import base
from tlscost.analysis.report.charts.base import Chart, add_legend, label_axis, label_cost, panels
from tlscost.metrics import METRICS
from tlscost.text.formatting import brief
from tlscost.tls.levels import LEVELS

_PAIR_COLOURS = (base.ORANGE, base.PURPLE, base.GREEN, base.BLUE, base.VERMILLION)
_SERVICES = {"authentication": PAIRS[:3], "key agreement": PAIRS[3:]}


def operation_charts(growth: pd.DataFrame, metric: str, source: str) -> Iterator[Chart]:
    """`growth` is the frame of `growth_by_operation`."""
    for level, part in growth.groupby("level", sort=False):
        title = f"Public-key operations at level {level}"
        draw = partial(_draw_bars, part, metric)
        yield Chart(f"operations-{level}", title, source, 1.6 + 0.24 * len(part), draw, str(level))
    if growth["level"].nunique() > 1:
        yield from cost_by_level_chart(growth, metric, source)
        title = "Increase of each operation's cost over the level before"
        yield Chart("operations-increase", title, source, 4.8, partial(_draw_increase, growth))


def cost_by_level_chart(growth: pd.DataFrame, metric: str, source: str) -> Iterator[Chart]:
    if len(growth):
        title = f"Public-key operations by level, in {METRICS[metric].short_unit}"
        draw = partial(_draw_costs, growth, metric)
        yield Chart(f"operations-{metric}", title, source, 4.8, draw)


def ratio_chart(ratios: pd.DataFrame, lines: dict[str, str], source: str) -> Iterator[Chart]:
    """`lines` names the columns that hold a ratio, and labels each."""
    ratios = ratios[ratios["level"].isin(LEVELS)].drop_duplicates(["first", "level"])
    if len(ratios):
        title = "Cost of the slower operation over that of its counterpart"
        name = "ratios" if len(lines) == 1 else "ratios-by-engine"
        yield Chart(name, title, source, 4.4, partial(_draw_ratios, ratios, lines))


def _styles() -> dict[str, dict[str, Any]]:
    """Colour tells the pair; marker and dashes tell its first, its second and their sum."""
    return {
        name: {"color": colour, "marker": marker, "linestyle": dashes, "fillstyle": "none"}
        for (first, second), colour in zip(PAIRS, _PAIR_COLOURS, strict=True)
        for name, marker, dashes in (
            (first, "o", "-"),
            (second, "s", "--"),
            (f"{first}+{second}", "x", ":"),
        )
    }


def _draw_bars(growth: pd.DataFrame, metric: str, figure: SubFigure) -> None:
    (panel,) = panels(figure, 1, 1)
    cost_of = dict(zip(growth["operation"], growth["cost"], strict=True))
    styles = {name: style for name, style in _styles().items() if name in cost_of}
    costs = [cost_of[name] for name in styles]
    bars = panel.barh(list(styles), costs, color=[style["color"] for style in styles.values()])
    panel.bar_label(bars, [brief(cost, metric) for cost in costs], padding=3)
    panel.set(xlim=(0, 1.1 * max(*costs, 1)), ylim=(len(styles) - 0.4, -0.6))
    label_cost(panel.xaxis, metric, "per operation, mean")


def _draw_by_level(growth: pd.DataFrame, column: str, figure: SubFigure) -> list[Axes]:
    levels = base.levels_in(growth)
    lines = {
        str(name): part.dropna(subset=column).drop_duplicates("level")
        for name, part in growth.groupby("operation")
    }
    services = {
        service: [n for n in _styles() if n in lines and any(n.split("+")[0] in p for p in pairs)]
        for service, pairs in _SERVICES.items()
    }
    services = {service: names for service, names in services.items() if names}
    axes = panels(figure, 1, len(services), sharey=True)
    for panel, (service, names) in zip(axes, services.items(), strict=True):
        for name in names:
            places = [levels.index(level) for level in lines[name]["level"]]
            panel.plot(places, lines[name][column].to_numpy(float), label=name, **_styles()[name])
        base.label_levels(panel, levels)
        panel.set_title(service)
        panel.grid(visible=True, axis="y")
    add_legend(figure, axes)
    return axes


def _draw_costs(growth: pd.DataFrame, metric: str, figure: SubFigure) -> None:
    panel = _draw_by_level(growth, "cost", figure)[0]
    panel.set_yscale("log")
    label_cost(panel.yaxis, metric, is_log=True)


def _draw_increase(growth: pd.DataFrame, figure: SubFigure) -> None:
    panel = _draw_by_level(growth, "increase_percent", figure)[0]
    label_axis(panel.yaxis, "increase, in percent")


def _draw_ratios(ratios: pd.DataFrame, lines: dict[str, str], figure: SubFigure) -> None:
    (panel,) = panels(figure, 1, 1)
    levels = base.levels_in(ratios)
    for (first, second), colour, marker in zip(PAIRS, _PAIR_COLOURS, base.MARKERS, strict=False):
        part = ratios[ratios["first"] == first]
        for (column, suffix), dashes in zip(lines.items(), ("-", ":"), strict=False):
            if len(part):
                panel.plot(
                    [levels.index(level) for level in part["level"]],
                    part[column].to_numpy(float, na_value=np.nan),
                    color=colour,
                    marker=marker,
                    linestyle=dashes,
                    fillstyle="none",
                    label=f"{first} / {second}{suffix}",
                )
    base.label_levels(panel, levels)
    panel.set_yscale("log")
    label_axis(panel.yaxis, "ratio", is_log=True)
    add_legend(figure, [panel])
