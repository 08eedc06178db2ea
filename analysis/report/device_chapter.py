"""The report's chapter of predictions for a named device."""

import re
from functools import partial
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import SubFigure
from matplotlib.ticker import FuncFormatter

from tlscost.analysis.predict import assumptions, tables
from tlscost.analysis.predict.configurations import usual_by_key_exchange
from tlscost.analysis.predict.connection_modes import (
    FULL,
    RESUMED,
    ConnectionMode,
    Prediction,
    modes_of,
    predict,
)
from tlscost.analysis.predict.deployment import Deployment
from tlscost.analysis.predict.tables import figures
from tlscost.analysis.predict.time_source import TimeSource
from tlscost.analysis.recommend.needs import Needs
from tlscost.analysis.report.chapters import Chapter, ChapterPart, Statement
from tlscost.analysis.report.charts import base
from tlscost.analysis.report.charts.base import Chart, add_legend, label_axis, panels
from tlscost.store.cell import Cell, HandshakeChoice
from tlscost.text.formatting import printable
from tlscost.text.ranges import SECONDS, Range, plain_number, range_text, stated

_LEAD = (
    "The device is the client, and every figure in this chapter is a prediction: the typical "
    "one, with its range in brackets or as a line through the end of its bar."
)
_PANELS = {
    "energy_mj": ("energy per report, mJ", 1),
    "bytes_per_month": ("MB per month", 1e-6),
    "battery_days": ("battery life, days", 1),
}
# Hatching sets a prediction's bars apart from those of the other chapters.
_HATCHED: dict[str, Any] = {"height": 0.62, "hatch": "///", "edgecolor": "white", "linewidth": 0}


def device_chapter(cpu: TimeSource, needs: Needs, use: Deployment, best: Cell | None) -> Chapter:
    """One configuration for each key exchange: `best` for its own, and else the usual one."""
    choice = HandshakeChoice(needs.accepted, needs.axes, [best.level] if best else needs.levels)
    chosen = usual_by_key_exchange(cpu.data, choice)
    if best:
        chosen[best.suite.key_exchange] = best
    predictions = [predict(cpu, each, use, choice.axes.resumptions) for each in chosen.values()]
    first = best.suite.key_exchange if best else next(iter(chosen))
    detailed = [
        each
        for each in predictions
        if each.cell.suite.key_exchange == first or any(m.cycle for m in modes_of([each], RESUMED))
    ]
    source = _source(cpu, use)
    device = printable(cpu.device.profile.name)
    full = [mode for mode in modes_of(predictions, FULL) if mode.cycle]
    charts = [_latency_chart(full, device, source)] if full else []
    charts += [_modes_chart(each, use, source) for each in detailed]
    part = ChapterPart(
        statements=[
            Statement(" ".join(cpu.notes)),
            *(Statement(text, "warning") for text in assumptions.cautions(detailed, cpu, use)),
            Statement(" ".join(assumptions.assumptions(predictions, cpu.device, use)), "caption"),
        ],
        charts=charts,
        tables=[
            *(tables.side_by_side(each) for each in detailed),
            *(section for each in detailed for section in tables.messages(each)),
            tables.listed(predictions),
        ],
    )
    return Chapter("predicted", f"Predicted for the {device}", _LEAD, parts=[part])


def _source(cpu: TimeSource, use: Deployment) -> str:
    """Short, since a saved chart has three lines for it."""
    is_borrowed = cpu.labels["counts_borrowed"] == "yes"
    borrowed = f", with the {cpu.data.target}'s counts" if is_borrowed else ""
    network = _without_flags(assumptions.network_text(use.network))
    sentences = [cpu.notes[0], *cpu.data.manifest.load.sentences]
    return " ".join(
        [*sentences, f"From {cpu.data.manifest.build_text}{borrowed}. It assumes {network}."]
    )


def _without_flags(text: str) -> str:
    return re.sub(r" \(--[a-z-]+\)", "", text)


def _latency_chart(modes: list[ConnectionMode], device: str, source: str) -> Chart:
    def draw(figure: SubFigure) -> None:
        (panel,) = panels(figure, 1, 1)
        _draw_latency(panel, modes)
        base.name_rows(panel, [tables.title_of(mode.cell) for mode in modes], fontsize=8)
        add_legend(figure, [panel])

    title = f"Predicted latency with a full handshake on the {device}"
    return Chart("predicted-latency", title, source, 1.7 + 0.3 * len(modes), draw)


def _modes_chart(prediction: Prediction, use: Deployment, source: str) -> Chart:
    exchange = prediction.cell.suite.key_exchange
    usage = (
        f"{tables.title_of(prediction.cell)}, {assumptions.payload_text(use.payload)}, every "
        f"{stated(use.schedule.interval_s, SECONDS)}; {assumptions.battery_text(use.battery)}."
    )
    return Chart(
        f"predicted-ways-{exchange}".lower(),
        f"Predicted for each connection mode: {exchange}",
        f"{source} {_without_flags(usage)}",
        5.2,
        partial(_draw_modes, prediction.modes),
        key_exchange=exchange,
    )


def _draw_modes(modes: list[ConnectionMode], figure: SubFigure) -> None:
    latency, *others = axes = panels(figure, 2, 2, sharey=True)
    _draw_latency(latency, modes)
    for panel, (column, (label, scale)) in zip(others, _PANELS.items(), strict=True):
        values = [value and value * scale for value in (figures(w)[column] for w in modes)]
        for place, value in enumerate(values):
            if value:
                panel.barh(place, value.typical, color=base.GREY, **_HATCHED)
        _mark_ranges(panel, values, label + tables.marks(column, modes))
    for panel in axes[::2]:
        base.name_rows(panel, [mode.title for mode in modes], fontsize=8)
    add_legend(figure, axes)


def _draw_latency(panel: Axes, modes: list[ConnectionMode]) -> None:
    rows = [figures(mode) for mode in modes]
    for place, row in enumerate(rows):
        start = 0.0
        for label, colour in (("network", base.SKY), ("CPU", base.VERMILLION)):
            if part := row[f"{label.lower()}_ms"]:
                panel.barh(place, part.typical, left=start, color=colour, label=label, **_HATCHED)
                start += part.typical
    _mark_ranges(panel, [row["latency_ms"] for row in rows], "latency, ms")


def _mark_ranges(panel: Axes, values: list[Range | None], label: str) -> None:
    for place, value in enumerate(values):
        if value:
            panel.plot([value.low, value.high], [place] * 2, "|-", color=base.BLACK, linewidth=1)
        panel.annotate(
            range_text(value) if value else "not predicted",
            (value.high if value else 0, place),
            xytext=(5, 0),
            textcoords="offset points",
            va="center",
            fontsize=8,
        )
    panel.set_xlim(0, 1.45 * (max((value.high for value in values if value), default=0) or 1))
    label_axis(panel.xaxis, f"predicted {label}")
    panel.xaxis.set_major_formatter(FuncFormatter(lambda x, _: plain_number(float(f"{x:.6g}"))))
