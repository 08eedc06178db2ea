"""One set of costs against another, with the line of their scale factor."""

from functools import partial
from typing import NamedTuple

import pandas as pd
from matplotlib.figure import SubFigure

from tlscost.analysis.data.axes import scenarios
from tlscost.analysis.report import chart as base
from tlscost.analysis.report.chart import Chart, add_legend, label_cost, panels
from tlscost.tls.suites import KEY_EXCHANGES


class Dimension(NamedTuple):
    column: str
    metric: str
    whose: str


def fit_chart(
    name: str, title: str, source: str, points: pd.DataFrame, x: Dimension, y: Dimension
) -> Chart:
    """`points` has passed through `scale_fit.with_fit`."""
    return Chart(name, title, source, 5.2, partial(_draw, points, x, y))


def _draw(points: pd.DataFrame, x: Dimension, y: Dimension, figure: SubFigure) -> None:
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
