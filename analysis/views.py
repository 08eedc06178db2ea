"""Frames with rows for each cell and peer. Every other view is derived from these."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, fields

import pandas as pd

from tlscost.analysis.costs import DerivedCosts, derive
from tlscost.analysis.messages import message_of
from tlscost.analysis.sections import Row
from tlscost.cost_model import (
    COMPONENT_OF,
    COMPONENTS,
    METRICS,
    PEERS,
    RECEIVE,
    SEND,
    SETUP,
    UNATTRIBUTED,
)
from tlscost.folder import Measurements
from tlscost.measurements import Measurement, Resources
from tlscost.suites import Suite
from tlscost.wording import yes_no

AXES = ["target", "library", "protocol", "resume", "client_auth"]
_LABELS = [
    *AXES,
    *("suite_id", "suite", "key_exchange", "level", "group", "payload_bytes", "peer"),
    *("status", "reason", "origin", "metric"),
]
_LAST_LABELS = ["engine", "reply_bytes", "fits_ram"]
_TEXT_COLUMNS = {
    *_LABELS,
    *("engine", "forward_secrecy", "longest_step_name", "operation", "component", "message"),
    "fits_ram",
} - {"suite_id", "payload_bytes"}


@dataclass(frozen=True)
class _View:
    columns: list[str]
    rows: Callable[[Suite, Resources | None, DerivedCosts], Iterable[Row]]


def _handshake(suite: Suite, resources: Resources | None, costs: DerivedCosts) -> Iterator[Row]:
    components = dict.fromkeys(COMPONENTS, 0)
    steps: Counter[str] = Counter()
    for charge in costs.steps:
        components[COMPONENT_OF[charge.operation]] += charge.cost
        steps[charge.step] += charge.cost
    longest, longest_cost = max(steps.items(), key=lambda item: item[1], default=("", None))
    if longest == UNATTRIBUTED:  # that may be several steps
        longest, longest_cost = "", None
    yield {
        "total": costs.total,
        **components,
        "setup": costs.outside.get(SETUP),
        **(vars(resources) if resources else {}),
        "longest_step": longest_cost,
        "longest_step_name": message_of(longest, suite),
        "payload_send": costs.outside.get(SEND),
        "payload_receive": costs.outside.get(RECEIVE),
        "reused": costs.reused,
        "samples": len(costs.totals),
        "forward_secrecy": yes_no(suite.forward_secrecy),
    }


def _operations(_suite: Suite, _resources: Resources | None, costs: DerivedCosts) -> Iterator[Row]:
    totals: Counter[str] = Counter()
    for charge in costs.steps:
        totals[charge.operation] += charge.cost
    for operation, component in COMPONENT_OF.items():
        if operation in totals:
            yield {"operation": operation, "component": component, "cost": totals[operation]}


def _messages(suite: Suite, _resources: Resources | None, costs: DerivedCosts) -> Iterator[Row]:
    totals: Counter[str] = Counter()
    for charge in costs.steps:
        totals[message_of(charge.step, suite)] += charge.cost
    return ({"message": message, "cost": cost} for message, cost in totals.items())


def _samples(_suite: Suite, _resources: Resources | None, costs: DerivedCosts) -> Iterator[Row]:
    return ({"sample": number, "total": total} for number, total in enumerate(costs.totals, 1))


_VIEWS = {
    "handshakes": _View(
        [
            *("total", *COMPONENTS, "setup"),
            *(field.name for field in fields(Resources)),
            *("longest_step", "longest_step_name", "payload_send", "payload_receive"),
            *("reused", "samples", "forward_secrecy"),
        ],
        _handshake,
    ),
    "operations": _View(["operation", "component", "cost"], _operations),
    "messages": _View(["message", "cost"], _messages),
    "samples": _View(["sample", "total"], _samples),
}


@dataclass(frozen=True)
class PeerMetric:
    """One peer of one cell in one metric. Without costs, its labels say why."""

    labels: Row
    suite: Suite
    resources: Resources | None = None
    costs: DerivedCosts | None = None


def derive_peers(
    measurements: Measurements, metric: str, peers: tuple[str, ...] = PEERS
) -> list[PeerMetric]:
    return [
        _peer_metric(measurement, peer, metric)
        for measurement in _sources(measurements, metric)
        for peer in peers
        if peer in measurement.peers or measurement.status != "ok"
    ]


def build_view(name: str, peers: Sequence[PeerMetric]) -> pd.DataFrame:
    """A peer without numbers keeps one row."""
    view = _VIEWS[name]
    rows_by_peer: list[list[Row]] = [
        list(view.rows(peer.suite, peer.resources, peer.costs)) if peer.costs else [{}]
        for peer in peers
    ]
    labels = _frame([peer.labels for peer in peers], [*_LABELS, *_LAST_LABELS])
    labels = labels.loc[labels.index.repeat(list(map(len, rows_by_peer)))].reset_index(drop=True)
    figures = _frame([row for rows in rows_by_peer for row in rows], view.columns)
    return pd.concat([labels[_LABELS], figures, labels[_LAST_LABELS]], axis="columns")


def _frame(rows: list[Row], columns: list[str]) -> pd.DataFrame:
    series = {}
    for column in columns:
        values = [None if (value := row.get(column)) == "" else value for row in rows]
        series[column] = pd.Series(values, dtype="string" if column in _TEXT_COLUMNS else "Int64")
    return pd.DataFrame(series)


def _sources(measurements: Measurements, metric: str) -> Iterator[Measurement]:
    """Each cell's measurement by the first engine that gives the metric, in a fixed order."""
    for cell in sorted({cell for cell, _ in measurements}, key=lambda cell: cell.rank):
        found = (measurements.get((cell, engine)) for engine in METRICS[metric])
        if measurement := next(filter(None, found), None):
            yield measurement


def _peer_metric(measurement: Measurement, peer: str, metric: str) -> PeerMetric:
    suite = measurement.cell.suite
    labels: Row = {
        **vars(measurement.cell),
        "reply_bytes": measurement.cell.server_bytes,
        "suite": suite.name,
        "key_exchange": suite.key_exchange,
        "peer": peer,
        "status": measurement.status,
        "reason": measurement.reason,
        "origin": measurement.origin,
        "metric": metric,
        "engine": measurement.engine,
        "fits_ram": yes_no(measurement.fits_ram),
    }
    if measurement.status != "ok":
        return PeerMetric(labels, suite)
    raw = measurement.peers[peer]
    costs = derive(raw, METRICS[metric][measurement.engine])
    if costs is None:
        reason = f"the machine that ran this had no hardware counter for {metric}"
        return PeerMetric({**labels, "status": "unsupported", "reason": reason}, suite)
    return PeerMetric(labels, suite, raw.resources, costs)
