"""Frames with rows for each configuration and peer. Every other view is derived from these."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from statistics import median_low

import pandas as pd

from tlscost.analysis.data.costs import DerivedCosts, derive
from tlscost.analysis.data.messages import message_of
from tlscost.analysis.data.sections import Row
from tlscost.metrics import (
    COMPONENT_OF,
    COMPONENTS,
    METRICS,
    PEERS,
    RECEIVE,
    SEND,
    SETUP,
    UNATTRIBUTED,
    Engine,
    is_handshake_step,
)
from tlscost.store.cell import Cell, group_choice
from tlscost.store.folder import Measurements
from tlscost.store.measurements import Measurement, PeerCosts, Resources
from tlscost.text.formatting import yes_no
from tlscost.tls.levels import OWN

AXES = ["target", "library", "protocol", "resume", "client_auth"]
_LABELS = [
    *AXES,
    *("suite_id", "suite", "key_exchange", "level", "group", "payload_bytes", "peer"),
    *("status", "reason", "origin", "metric"),
]
_LAST_LABELS = ["engine", "reply_bytes", "fits_ram", "group_choice"]
# These columns are there only if some row has a number for them.
LOAD_FIGURES = ["smallest_heap_bytes", "interrupts", "interrupt_cost", "payload_interrupts"]
_TEXT_COLUMNS = {
    *_LABELS,
    *("engine", "forward_secrecy", "longest_step_name", "operation", "component", "message"),
    *("fits_ram", "group_choice"),
} - {"suite_id", "payload_bytes"}


@dataclass(frozen=True)
class PeerMetric:
    """One peer of one configuration in one metric. Without costs, its labels say why."""

    labels: Row
    cell: Cell
    resources: Resources | None = None
    costs: DerivedCosts | None = None
    waiting_ns: int | None = None
    load_figures: Row = field(default_factory=dict)


def _handshake(peer: PeerMetric, costs: DerivedCosts) -> Iterator[Row]:
    components = dict.fromkeys(COMPONENTS, 0)
    for entry in costs.steps:
        components[COMPONENT_OF[entry.operation]] += entry.cost
    steps = costs.by_step
    longest, longest_cost = max(steps.items(), key=lambda item: item[1], default=("", None))
    if longest == UNATTRIBUTED:  # that may be several steps
        longest, longest_cost = "", None
    yield {
        "total": costs.total,
        **components,
        "setup": costs.outside.get(SETUP),
        **(peer.resources.as_dict() if peer.resources else {}),
        "longest_step": longest_cost,
        "longest_step_name": message_of(longest, peer.cell),
        "payload_send": costs.outside.get(SEND),
        "payload_receive": costs.outside.get(RECEIVE),
        "reused": costs.reused,
        "samples": len(costs.totals),
        "forward_secrecy": yes_no(peer.cell.suite.forward_secrecy),
        "waiting_ns": peer.waiting_ns,
        **peer.load_figures,
    }


def _operations(_peer: PeerMetric, costs: DerivedCosts) -> Iterator[Row]:
    totals = costs.by_operation
    for operation, component in COMPONENT_OF.items():
        if operation in totals:
            yield {"operation": operation, "component": component, "cost": totals[operation]}


def _messages(peer: PeerMetric, costs: DerivedCosts) -> Iterator[Row]:
    steps: dict[str, list[int]] = {}
    for step, cost in costs.by_step.items():
        steps.setdefault(message_of(step, peer.cell), []).append(cost)
    for message, each in steps.items():
        longest = None if message == UNATTRIBUTED else max(each)
        yield {"message": message, "cost": sum(each), "longest_step": longest}


def _samples(_peer: PeerMetric, costs: DerivedCosts) -> Iterator[Row]:
    return ({"sample": number, "total": total} for number, total in enumerate(costs.totals, 1))


_OF_A_HANDSHAKE = [
    *("total", *COMPONENTS, "setup", *Resources.__struct_fields__),
    *("longest_step", "longest_step_name", "payload_send", "payload_receive"),
    *("reused", "samples", "forward_secrecy", "waiting_ns"),
]
# For each view, what makes a peer's rows, and their columns.
_VIEWS: dict[str, tuple[Callable[[PeerMetric, DerivedCosts], Iterable[Row]], list[str]]] = {
    "handshakes": (_handshake, _OF_A_HANDSHAKE),
    "operations": (_operations, ["operation", "component", "cost"]),
    "messages": (_messages, ["message", "cost", "longest_step"]),
    "samples": (_samples, ["sample", "total"]),
}


def derive_peers(
    measurements: Measurements, metric: str, peers: tuple[str, ...] = PEERS
) -> list[PeerMetric]:
    return [
        _peer_metric(measurement, peer, metric, _waiting_ns(measurements, measurement.cell, peer))
        for measurement in _sources(measurements, metric)
        for peer in peers
        if peer in measurement.peers or measurement.status != "ok"
    ]


def build_view(name: str, peers: Sequence[PeerMetric]) -> pd.DataFrame:
    """A peer without numbers keeps one row."""
    rows_of_peer, columns = _VIEWS[name]
    rows_by_peer: list[list[Row]] = [
        list(rows_of_peer(each, each.costs)) if each.costs else [{}] for each in peers
    ]
    labels = _frame([peer.labels for peer in peers], [*_LABELS, *_LAST_LABELS])
    labels = labels.loc[labels.index.repeat(list(map(len, rows_by_peer)))].reset_index(drop=True)
    rows = [row for each in rows_by_peer for row in each]
    of_a_load = [column for column in LOAD_FIGURES if any(column in row for row in rows)]
    figures = _frame(rows, [*columns, *of_a_load])
    return pd.concat([labels[_LABELS], figures, labels[_LAST_LABELS]], axis="columns")


def _frame(rows: list[Row], columns: list[str]) -> pd.DataFrame:
    series = {}
    for column in columns:
        values = [None if (value := row.get(column)) == "" else value for row in rows]
        series[column] = pd.Series(values, dtype="string" if column in _TEXT_COLUMNS else "Int64")
    return pd.DataFrame(series)


def _sources(measurements: Measurements, metric: str) -> Iterator[Measurement]:
    """Of each configuration, in a fixed order, that of the first engine that gives the metric."""
    for cell in sorted({cell for cell, _ in measurements}, key=lambda cell: cell.rank):
        found = (measurements.get((cell, engine)) for engine in METRICS[metric].engines)
        if measurement := next(filter(None, found), None):
            yield measurement


def _waiting_ns(measurements: Measurements, cell: Cell, peer: str) -> int | None:
    """Only PAPI's samples wait at their real pace, so they stand beside every metric."""
    timed = measurements.get((cell, Engine.PAPI)) if cell.level == OWN else None
    waits = timed.peers[peer].waiting_ns if timed and peer in timed.peers else None
    return median_low(waits) if waits else None


def _load_figures(raw: PeerCosts) -> Row:
    figures: Row = {}
    if raw.smallest_heap_bytes is not None:
        figures["smallest_heap_bytes"] = raw.smallest_heap_bytes
    if (taken := raw.interrupts) is not None:
        figures["interrupts"] = sum(n for step, n in taken.items() if is_handshake_step(step))
        figures["interrupt_cost"] = raw.interrupt_cost
        figures["payload_interrupts"] = taken.get(SEND, 0) + taken.get(RECEIVE, 0)
    return figures


def _peer_metric(
    measurement: Measurement, peer: str, metric: str, waiting_ns: int | None
) -> PeerMetric:
    cell, suite = measurement.cell, measurement.cell.suite
    labels: Row = {
        **cell.as_dict(),
        "reply_bytes": cell.server_bytes,
        "group_choice": group_choice(cell),
        "suite": suite.name,
        "key_exchange": suite.key_exchange,
        "peer": peer,
        "status": measurement.status,
        "reason": measurement.reason,
        "origin": measurement.origin,
        "metric": metric,
        "engine": measurement.engine.value,
        "fits_ram": yes_no(measurement.fits_ram),
    }
    if measurement.status != "ok":
        return PeerMetric(labels, cell)
    raw = measurement.peers[peer]
    costs = derive(raw, measurement.engine.weights[metric])
    if costs is None:
        reason = f"the machine that ran this had no hardware counter for {metric}"
        return PeerMetric({**labels, "status": "unsupported", "reason": reason}, cell)
    return PeerMetric(labels, cell, raw.resources, costs, waiting_ns, _load_figures(raw))
