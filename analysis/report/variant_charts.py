"""Charts that set a key exchange's variants and groups side by side."""

from collections.abc import Iterator
from functools import partial

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import SubFigure

from tlscost.analysis.data.axes import SETTING, variant_of
from tlscost.analysis.data.sections import rows_of
from tlscost.analysis.report import chart as base
from tlscost.analysis.report.chart import Chart, add_legend, label_axis, label_cost, panels
from tlscost.analysis.report.handshake_charts import stack_components
from tlscost.metrics import PEERS
from tlscost.text.formatting import printable

_RESOURCES = {
    "sent_bytes": ("sent in the handshake", "bytes"),
    "round_trips": ("round trips", "waits after sending"),
    "heap_peak_bytes": ("peak heap", "bytes"),
}


def variant_charts(rows: pd.DataFrame, metric: str, source: str) -> Iterator[Chart]:
    """`rows` is the frame of `side_by_side`. The level with the most of them is charted."""
    counts = rows["level"].value_counts(sort=False).to_dict()
    level = max(counts, key=lambda each: (counts[each], each == "normal"))
    for exchange, part in rows[rows["level"] == level].groupby("key_exchange", sort=False):
        ways = len(part.drop_duplicates(SETTING))
        if ways == 1:
            continue
        is_one_cipher = part["cipher"].nunique() == 1
        labelled = part.assign(way=_ways(part, with_cipher=not is_one_cipher))
        subject = (
            f"{exchange} at level {level}" + f", with {part['cipher'].iloc[0]}" * is_one_cipher
        )
        name = f"{level}-{exchange}".lower()
        chart = partial(Chart, source=source, key_exchange=str(exchange))
        yield chart(
            f"variants-{name}",
            f"Cost of each way to connect: {subject}",
            height_inches=1.9 + 0.25 * ways,
            draw=partial(_draw_costs, labelled, metric),
        )
        if part[list(_RESOURCES)].notna().all(axis=None):
            yield chart(
                f"variant-traffic-{name}",
                f"Traffic and heap of each way to connect: {subject}",
                height_inches=1.9 + 0.32 * ways,
                draw=partial(_draw_resources, labelled),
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
    ways = list(rows["way"].unique())
    for peer in PEERS:
        if len(part := rows[rows["peer"] == peer]):
            yield peer, part, [ways.index(way) for way in part["way"]]


def _name_ways(panel: Axes, rows: pd.DataFrame) -> None:
    ways = list(rows["way"].unique())
    panel.set_yticks(range(len(ways)), ways, fontsize=8)
    panel.set_ylim(len(ways) - 0.4, -0.6)


def _draw_costs(rows: pd.DataFrame, metric: str, figure: SubFigure) -> None:
    axes = panels(figure, 1, rows["peer"].nunique(), sharex=True, sharey=True)
    for panel, (peer, part, places) in zip(axes, _by_peer(rows), strict=True):
        stack_components(panel, places, part, metric)
        panel.set(title=peer, xlim=(0, 1.3 * max(rows["total"].max(), 1)))
        label_cost(panel.xaxis, metric)
        panel.locator_params(axis="x", nbins=3)
    _name_ways(axes[0], rows)
    add_legend(figure, axes)


def _draw_resources(rows: pd.DataFrame, figure: SubFigure) -> None:
    axes = panels(figure, 1, len(_RESOURCES), sharey=True)
    for panel, (column, (title, unit)) in zip(axes, _RESOURCES.items(), strict=True):
        for shift, (peer, part, places) in zip((-0.2, 0.2), _by_peer(rows), strict=False):
            base.peer_bars(panel, [place + shift for place in places], part[column], peer)
        panel.set(title=title, xlim=(0, 1.4 * max(rows[column].max(), 1)))
        label_axis(panel.xaxis, unit)
        panel.locator_params(axis="x", nbins=3, integer=True)
    _name_ways(axes[0], rows)
    add_legend(figure, axes)
