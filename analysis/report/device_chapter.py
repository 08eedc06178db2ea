"""The report's chapter of predictions for a named device."""

import re
from dataclasses import replace

from tlscost.analysis.data.risks import risks_of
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
from tlscost.analysis.report.charts.base import Bar, Bars, Chart, Column
from tlscost.store.cell import Cell, HandshakeChoice
from tlscost.text.formatting import printable
from tlscost.text.ranges import SECONDS, Range, range_text, stated

_LEAD = (
    "The device is the client, and every figure in this chapter is a prediction: the typical "
    "one, with its range in brackets or as a line through the end of its bar."
)
# The title, the unit, and the factor from the column's own unit.
_FIGURES = {
    "energy_mj": ("energy per report", "mJ", 1),
    "bytes_per_month": ("traffic", "MB per month", 1e-6),
    "battery_days": ("battery life", "days", 1),
}
_COLOURS = {"network": base.SKY, "CPU": base.VERMILLION, "": base.GREY}


def device_chapter(cpu: TimeSource, needs: Needs, use: Deployment, best: Cell | None) -> Chapter:
    """One configuration for each key exchange: `best` for its own, and else the usual one."""
    choice = HandshakeChoice(needs.accepted, needs.axes, [best.level] if best else needs.levels)
    chosen = usual_by_key_exchange(cpu.data, choice)
    if best:
        chosen[best.suite.key_exchange] = best
    predictions = [predict(cpu, each, use, choice.axes.resumptions) for each in chosen.values()]
    manifest = cpu.data.manifest
    risks = {each.cell: risks_of(each.cell, manifest) for each in predictions}
    # The page opens on the first. A prediction's configuration is that of its full handshake.
    first = best.replace(resume="none") if best else None
    predictions.sort(
        key=lambda p: (p.cell != first, bool(risks[p.cell]), not p.cell.suite.has_certificate)
    )
    names = {cell: base.marked(tables.title_of(cell), own) for cell, own in risks.items()}
    resumable = [p for p in predictions[1:] if any(m.cycle for m in modes_of([p], RESUMED))]
    detailed = [predictions[0], *resumable]
    listed = {
        "Each sound configuration": [each for each in predictions if not risks[each.cell]],
        "Each configuration that is not sound": [each for each in predictions if risks[each.cell]],
    }
    source = _source(cpu, use)
    device = printable(cpu.device.profile.name)
    full = {names[p.cell]: mode for p in predictions for mode in modes_of([p], FULL) if mode.cycle}
    charts = [_latency_chart(full, device, source)] if full else []
    charts += [_modes_chart(each, names[each.cell], use, source) for each in detailed]
    part = ChapterPart(
        statements=[
            Statement(" ".join(cpu.notes)),
            *(Statement(text, "warning") for text in assumptions.cautions(detailed, cpu, use)),
            Statement(
                " ".join(assumptions.assumptions(predictions, cpu.device, use)), "assumptions"
            ),
        ],
        charts=charts,
        tables=[
            *(tables.side_by_side(each) for each in detailed),
            *(section for each in detailed for section in tables.messages(each)),
            *(replace(tables.listed(own), title=title) for title, own in listed.items() if own),
        ],
    )
    return Chapter("predicted", f"Predicted for the {device}", _LEAD, parts=[part])


def _source(cpu: TimeSource, use: Deployment) -> str:
    is_borrowed = cpu.labels["counts_borrowed"] == "yes"
    borrowed = f", with the {cpu.data.target}'s counts" if is_borrowed else ""
    network = _without_flags(assumptions.network_text(use.network))
    sentences = [cpu.notes[0], *cpu.data.manifest.load.sentences]
    return " ".join(
        [*sentences, f"From {cpu.data.manifest.build_text}{borrowed}. It assumes {network}."]
    )


def _without_flags(text: str) -> str:
    return re.sub(r" \(--[a-z-]+\)", "", text)


def _latency_chart(modes: dict[str, ConnectionMode], device: str, source: str) -> Chart:
    title = f"Predicted latency with a full handshake on the {device}"
    bars = Bars([_latency(modes)], _COLOURS, is_predicted=True)
    return Chart("predicted-latency", title, source, bars)


def _modes_chart(prediction: Prediction, name: str, use: Deployment, source: str) -> Chart:
    modes = {mode.title: mode for mode in prediction.modes}
    columns = [_latency(modes)]
    for column, (title, unit, factor) in _FIGURES.items():
        values = {each: figures(mode)[column] for each, mode in modes.items()}
        bars = {each: [_bar(value and value * factor)] for each, value in values.items()}
        marks = tables.marks(column, prediction.modes)
        columns.append(Column(f"predicted {title}{marks}", unit, bars))
    usage = (
        f"It sends {assumptions.payload_text(use.payload)}, every "
        f"{stated(use.schedule.interval_s, SECONDS)}; {assumptions.battery_text(use.battery)}."
    )
    exchange = prediction.cell.suite.key_exchange
    return Chart(
        f"predicted-ways-{exchange}".lower(),
        f"Predicted for each connection mode: {exchange}\n{name}",
        f"{source} {_without_flags(usage)}",
        Bars(columns, _COLOURS, is_predicted=True),
        key_exchange=exchange,
    )


def _latency(modes: dict[str, ConnectionMode]) -> Column:
    bars = {}
    for name, mode in modes.items():
        row = figures(mode)
        parts = {"network": row["network_ms"], "CPU": row["cpu_ms"]}
        typical = {part: value.typical for part, value in parts.items() if value}
        bars[name] = [replace(_bar(row["latency_ms"]), parts=typical)]
    return Column("predicted latency", "ms", bars)


def _bar(value: Range | None) -> Bar:
    if value is None:
        return Bar({}, "not predicted")
    return Bar({"": value.typical}, range_text(value), (value.low, value.high))
