"""Predictions as tables: for programs with every column, and for people with ranges as text."""

from collections.abc import Callable, Iterable

from tlscost.analysis.data.sections import Row, Section, frame_of
from tlscost.analysis.predict import rows as machine
from tlscost.analysis.predict.connection_modes import Prediction, Way
from tlscost.analysis.predict.cpu_time import CpuTime
from tlscost.analysis.predict.deployment import Deployment
from tlscost.store.cell import Cell
from tlscost.text.ranges import ZERO, Range, range_text
from tlscost.tls.levels import OWN

WAYS, MESSAGES, ENERGY = "ways", "messages", "energy"
RANGES = "Each figure is predicted: the typical one, and in brackets its range."

_ROWS: dict[str, Callable[[list[Prediction], CpuTime, Deployment], Iterable[Row]]] = {
    WAYS: machine.way_rows,
    MESSAGES: machine.message_rows,
    ENERGY: machine.phase_rows,
}
_LINES = {
    "latency_ms": "latency, ms",
    "cpu_ms": "  CPU, for TLS",
    "network_ms": "  network",
    "longest_step_ms": "longest step, ms",
    "awake_ms": "awake, ms",
    "energy_mj": "energy per report, mJ",
    "bytes_per_connection": "bytes per report",
    "bytes_per_month": "MB per month",
    "mean_current_ua": "mean current, µA",
    "battery_days": "battery life, days",
}
_COLUMNS = {
    **{name: name for name in ("latency_ms", "cpu_ms", "energy_mj")},
    "bytes_per_month": "mb_per_month",
    "battery_days": "battery_days",
}
_OF_ENERGY = ("energy_mj", "mean_current_ua", "battery_days")


def for_programs(
    view: str, predictions: list[Prediction], cpu: CpuTime, use: Deployment
) -> Section:
    return _section(list(_ROWS[view](predictions, cpu, use)))


def title_of(cell: Cell) -> str:
    details = [
        cell.variant.words,
        cell.key_exchange,
        cell.group,
        "your certificates" if cell.level == OWN else f"level {cell.level}",
    ]
    return f"{cell.suite.name} ({', '.join(filter(None, details))})"


def side_by_side(prediction: Prediction, use: Deployment) -> Section:
    """A column for each way."""
    texts = {way.title: _texts(way, use) for way in prediction.ways}
    rows = [
        {
            "predicted": label + marks(name, prediction.ways),
            **{title: column[name] for title, column in texts.items()},
        }
        for name, label in _LINES.items()
    ]
    caption = f"{RANGES} Latency runs from connecting until the reply is read."
    return _section(rows, title_of(prediction.cell), caption)


def listed(predictions: list[Prediction], use: Deployment) -> Section:
    """A row for each configuration and way."""
    ways = [way for each in predictions for way in each.ways]
    rows = [
        {
            "configuration": title_of(each.cell) if way is each.ways[0] else None,
            "way": way.title,
            **{
                column + marks(name, ways): texts[name]
                for texts in [_texts(way, use)]
                for name, column in _COLUMNS.items()
            },
        }
        for each in predictions
        for way in each.ways
    ]
    return _section(rows, f"Predicted for {len(predictions)} configurations", RANGES)


def messages(prediction: Prediction) -> list[Section]:
    """Nothing, if no handshake has numbers."""
    columns = {way.title: _cpu_by_message(way) for way in prediction.ways if way.steps}
    names = dict.fromkeys(name for column in columns.values() for name in column)
    rows = [
        {
            "message": name,
            **{title: _milliseconds(column.get(name)) for title, column in columns.items()},
        }
        for name in sorted(names, key=lambda name: name == "(the data)")
    ]
    longest = [f"{way.title}, {way.longest_step[0]}" for way in prediction.ways if way.longest_step]
    caption = f"The longest step, which a watchdog must allow: {'; '.join(longest)}."
    title = f"Predicted CPU milliseconds by message: {title_of(prediction.cell)}"
    return [_section(rows, title, caption)] if rows else []


def states(prediction: Prediction) -> list[Section]:
    """Where the charge of one interval goes. Nothing, without currents."""
    rows = [
        {
            "way": None if place else way.title,
            "state": state,
            **{name: _text(value) for name, value in machine.phase_figures(phase).items()},
        }
        for way in prediction.ways
        for place, (state, phase) in enumerate(way.cycle.phases.items() if way.cycle else ())
    ]
    title = f"Predicted charge of one interval: {title_of(prediction.cell)}"
    return [_section(rows, title, RANGES)] if rows else []


def _cpu_by_message(way: Way) -> dict[str, Range]:
    session = way.cycle.session if way.cycle else None
    return {
        "(set-up)": session.setup_s if session else ZERO,
        **{message: sum(steps, ZERO) for message, steps in way.messages.items()},
        "(the data)": session.records_s if session else ZERO,
    }


def _texts(way: Way, use: Deployment) -> dict[str, str | None]:
    return {
        name: _text(value, 1e-6 if name == "bytes_per_month" else 1)
        for name, value in machine.figures(way, use).items()
    }


def _text(value: Range | None, scale: float = 1) -> str | None:
    return range_text(value * scale) if value else None


def _milliseconds(seconds: Range | None) -> str | None:
    return "under 0.1" if seconds and seconds.high < 1e-4 else _text(seconds, 1000)


def marks(name: str, ways: list[Way]) -> str:
    draws = (way.cycle.draw for way in ways if way.cycle)
    return " (no radio)" * (name in _OF_ENERGY and any(d and not d.has_radio for d in draws))


def _section(rows: list[Row], title: str = "", caption: str = "") -> Section:
    columns = list(rows[0])
    return Section(frame_of(rows, columns), columns, caption, title)
