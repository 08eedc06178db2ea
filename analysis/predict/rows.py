"""Predictions as rows of plain numbers, each figure with its bounds."""

from collections.abc import Iterator

from tlscost.analysis.data.sections import Row
from tlscost.analysis.predict.connection_modes import PLAIN, Prediction, Way
from tlscost.analysis.predict.cpu_time import CpuTime
from tlscost.analysis.predict.deployment import Deployment
from tlscost.analysis.predict.energy import Cycle
from tlscost.analysis.predict.power import Phase, no_cpu_current
from tlscost.text.quantities import DAY_S
from tlscost.text.ranges import SECONDS, ZERO, Range, largest, range_columns, stated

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
