"""Predictions as tables: for programs with every column, and for people with ranges as text."""

from collections.abc import Callable, Iterable, Iterator

from tlscost.analysis.data.sections import Row, Section, frame_of
from tlscost.analysis.predict.connection_modes import PLAIN, Prediction, Way
from tlscost.analysis.predict.cpu_time import CpuTime
from tlscost.analysis.predict.deployment import Deployment
from tlscost.analysis.predict.energy import Cycle, Phase, no_cpu_current
from tlscost.store.cell import Cell
from tlscost.text.quantities import DAY_S
from tlscost.text.ranges import SECONDS, ZERO, Range, largest, range_columns, range_text, stated
from tlscost.tls.levels import OWN

COULOMBS_PER_UAH = 3.6e-3
_MS = 1000


_FIGURES = {  # with the factor from SI units to each column's own
    **dict.fromkeys(("latency_ms", "cpu_ms", "network_ms", "setup_ms", "handshake_ms"), _MS),
    **dict.fromkeys(("records_ms", "longest_step_ms", "awake_ms"), _MS),
    "energy_mj": 1000,
    "charge_uah": 1 / COULOMBS_PER_UAH,
    **dict.fromkeys(("packets", "bytes_per_connection", "bytes_per_month"), 1),
    "mean_current_ua": 1e6,
    "battery_days": 1 / DAY_S,
}


def figures(way: Way, use: Deployment) -> dict[str, Range | None]:
    """By column, unrounded. None is unknown."""
    if way.cycle is None:
        return dict.fromkeys(_FIGURES)
    cycle, session = way.cycle, way.cycle.session
    values = {
        "latency_ms": session.latency_s,
        "cpu_ms": session.cpu_s,
        "network_ms": session.network_s,
        "setup_ms": session.setup_s,
        "handshake_ms": session.handshake_s,
        "records_ms": session.records_s,
        "longest_step_ms": way.longest_step[1] if way.longest_step else None,
        "awake_ms": cycle.awake_s if cycle.draw else None,
        "energy_mj": cycle.report_joules,
        "charge_uah": cycle.report_coulombs,
        "packets": session.traffic.packets,
        "bytes_per_connection": session.traffic.size_bytes,
        "bytes_per_month": cycle.monthly_bytes,
        "mean_current_ua": cycle.mean_amperes,
        "battery_days": cycle.life_s(use.battery),
    }
    return {name: value * _FIGURES[name] if value else None for name, value in values.items()}


def remarks(way: Way, cpu: CpuTime, use: Deployment) -> list[str]:
    """Why some of a way's figures are blank, and what its cell says."""
    return list(filter(None, [_gap(way.cycle, cpu, use) if way.cycle else "", way.reason]))


def _gap(cycle: Cycle, cpu: CpuTime, use: Deployment) -> str:
    if not cycle.fits:
        extra = " with its keep-alives" * bool(cycle.keep_alives)
        extra += " with waking and joining" * bool(cycle.arrival_s.high)
        interval = stated(use.schedule.interval_s, SECONDS)
        return f"it may take longer{extra} than --interval {interval}, so it has no monthly figures"
    if cycle.draw is None:
        return no_cpu_current(cpu.device)
    if cycle.resting_phases is None:
        if cycle.sleeps or cycle.draw.asleep is None:
            return "the current in sleep is unknown; --sleep-current gives it"
        fix = "--radio-idle gives it" if use.power.radio else "add power.associated_current"
        return f"the current of staying on the network is unknown; {fix}"
    return "the supply's voltage is unknown; --voltage gives it" * (cycle.draw.volts is None)


def way_rows(predictions: list[Prediction], cpu: CpuTime, use: Deployment) -> Iterator[Row]:
    for way in (way for each in predictions for way in each.ways):
        yield {
            **_labels(way, cpu),
            "reason": "; ".join(remarks(way, cpu, use)) or None,
            **_columns(figures(way, use)),
            "round_trips_to_reply": way.cycle and way.cycle.session.until_reply.round_trips,
            "longest_step_name": way.longest_step[0] if way.longest_step else None,
            "left_out": _left_out(way),
            **_inputs(use),
        }


def message_rows(predictions: list[Prediction], cpu: CpuTime, _use: Deployment) -> Iterator[Row]:
    """A handshake without numbers keeps one row."""
    for way in (way for each in predictions for way in each.ways if way.has_handshake):
        for message, steps in (way.messages or {"": []}).items():
            longest = largest(steps) if steps else None
            yield {
                **_labels(way, cpu),
                "message": message or None,
                **range_columns("cpu_ms", sum(steps, ZERO) * _MS if steps else None),
                **range_columns("longest_step_ms", longest and longest * _MS),
            }


def phase_figures(phase: Phase | None) -> dict[str, Range | None]:
    return {
        "time_ms": phase.seconds * _MS if phase else None,
        "current_ma": phase.amperes * 1000 if phase else None,
        "charge_uah": phase.coulombs / COULOMBS_PER_UAH if phase else None,
    }


def phase_rows(predictions: list[Prediction], cpu: CpuTime, use: Deployment) -> Iterator[Row]:
    """The states of one interval. A way without any keeps one row."""
    for way in (way for each in predictions for way in each.ways):
        phases = way.cycle.phases if way.cycle else {}
        for state in phases or [""]:
            yield {
                **_labels(way, cpu),
                "reason": "; ".join(remarks(way, cpu, use)) or None,
                "state": state or None,
                **_columns(phase_figures(phases.get(state))),
                "left_out": _left_out(way),
            }


def _columns(ranges: dict[str, Range | None]) -> Row:
    return {
        column: figure
        for name, value in ranges.items()
        for column, figure in range_columns(name, value).items()
    }


def _left_out(way: Way) -> str | None:
    return ", ".join(way.cycle.left_out if way.cycle else ()) or None


def _labels(way: Way, cpu: CpuTime) -> Row:
    """A plain connection keeps those of the configuration that it stands beside."""
    cell = way.cell
    return {
        "device": cpu.device.profile.name,
        "way": way.name,
        "transport": way.transport,
        "origin": "predicted",
        "status": way.status,
        "reason": way.reason or None,
        **{axis: getattr(cell, axis) for axis in ("library", "protocol", "resume", "client_auth")},
        "suite_id": cell.suite_id,
        "suite": cell.suite.name,
        "key_exchange": cell.suite.key_exchange,
        "level": cell.level,
        "group": cell.group or None,
        "peer": "client",
        **cpu.labels,
        "cpu_basis": None if way.name == PLAIN else cpu.basis,
    }


def _inputs(use: Deployment) -> Row:
    capacity = use.battery.capacity
    return {
        "rtt_ms": round(use.link.round_trip_s.typical * _MS, 6),
        "rate_bit_s": use.link.bits_per_s.typical,
        "payload_bytes": use.payload.request_bytes,
        "reply_bytes": use.payload.reply_bytes,
        "interval_s": float(use.schedule.interval_s),
        "battery_mah": None if capacity.is_energy else round(capacity.amount / 3.6, 6),
        "battery_wh": round(capacity.amount / 3600, 6) if capacity.is_energy else None,
    }


WAYS, MESSAGES, ENERGY = "ways", "messages", "energy"
RANGES = "Each figure is predicted: the typical one, and in brackets its range."

_ROWS: dict[str, Callable[[list[Prediction], CpuTime, Deployment], Iterable[Row]]] = {
    WAYS: way_rows,
    MESSAGES: message_rows,
    ENERGY: phase_rows,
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
_LISTED = {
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
                for name, column in _LISTED.items()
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
            **{name: _text(value) for name, value in phase_figures(phase).items()},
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
        for name, value in figures(way, use).items()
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
