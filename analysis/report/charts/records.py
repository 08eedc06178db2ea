"""Charts of the record phase."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd
from matplotlib.figure import SubFigure

from tlscost.analysis.report.charts import base
from tlscost.analysis.report.charts.base import Chart, label_axis, label_cost, panels
from tlscost.metrics import RECEIVE, SEND

_DIRECTION_COLOURS = {SEND: base.BLUE, RECEIVE: base.ORANGE}
# A cipher is in the first family that has a part of its name.
_FAMILIES = {
    "integrity alone (NULL)": ("NULL",),
    "RC4, DES and 3DES": ("RC4", "DES"),
    "Camellia": ("CAMELLIA",),
    "ARIA": ("ARIA",),
    "AES-CBC": ("CBC",),
    "AES-GCM, AES-CCM and ChaCha20": ("",),
}


def record_charts(
    fits: pd.DataFrame, sizes: pd.DataFrame, metric: str, source: str
) -> Iterator[Chart]:
    fits, sizes = (frame[frame["status"] == "ok"] for frame in (fits, sizes))
    if fits.empty:
        return
    title = "Cost of application data, fitted for each cipher"
    yield Chart("records", title, source, 1.9 + 0.12 * len(fits), partial(_draw_fits, fits, metric))
    sent = sizes[sizes["direction"] == SEND]
    groups = dict(list(sent.groupby(sent["cipher"].map(_family))))
    families = {name: groups[name] for name in reversed(_FAMILIES) if name in groups}
    height = 1 + 3 * -(-len(families) // 2)
    draw = partial(_draw_sizes, families, metric)
    yield Chart("record-sizes", "Cost of sending, at each size that was run", source, height, draw)


def _family(cipher: str) -> str:
    return next(name for name, parts in _FAMILIES.items() if any(p in cipher for p in parts))


def _draw_fits(fits: pd.DataFrame, metric: str, figure: SubFigure) -> None:
    ciphers = list(fits[fits["direction"] == SEND].sort_values("per_byte")["cipher"])
    axes = panels(figure, 1, 2, sharey=True)
    for shift, (direction, colour) in zip((-0.2, 0.2), _DIRECTION_COLOURS.items(), strict=True):
        part = fits[fits["direction"] == direction].set_index("cipher").loc[ciphers]
        places = np.arange(len(ciphers)) + shift
        per_byte, per_record = (part[name].to_numpy(float) for name in ("per_byte", "per_record"))
        axes[0].barh(places, per_byte, 0.4, color=colour, label=direction)
        axes[1].plot(per_record, places, "o" if direction == SEND else "s", color=colour, ms=4)
    base.name_rows(axes[0], ciphers, fontsize=8.5)
    axes[1].set_xscale("log")
    axes[1].grid(visible=True, axis="y")
    label_cost(axes[0].xaxis, metric, "per byte")
    label_cost(axes[1].xaxis, metric, "per record", is_log=True)
    base.add_legend(figure, axes)


def _draw_sizes(families: dict[str, pd.DataFrame], metric: str, figure: SubFigure) -> None:
    axes = panels(figure, -(-len(families) // 2), min(len(families), 2), sharey=True)
    for spare in axes[len(families) :]:
        spare.remove()
    for panel, (family, part) in zip(axes, families.items(), strict=False):
        for (cipher, line), colour, marker in zip(
            part.groupby("cipher"), base.PALETTE, base.MARKERS, strict=False
        ):
            points = (line[column].to_numpy(float) for column in ("size_bytes", "cost"))
            panel.plot(*points, color=colour, marker=marker, markersize=3.5, lw=1, label=cipher)
        panel.set(title=family, xscale="log", yscale="log")
        panel.legend(fontsize=7.5, loc="upper left")
        label_axis(panel.xaxis, "bytes", is_log=True)
    for panel in axes[: len(families)]:
        label_cost(panel.yaxis, metric, is_log=True)
