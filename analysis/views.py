"""Frames with rows for each cell and peer. Every other view is derived from these."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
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
_TEXT_COLUMNS = {
    *_LABELS,
    *("engine", "forward_secrecy", "longest_step_name", "operation", "component", "message"),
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


def build_view(
    name: str, measurements: Measurements, metrics: Iterable[str], peers: tuple[str, ...] = PEERS
) -> pd.DataFrame:
    """A peer without numbers keeps one row, whose status and reason say why."""
    view = _VIEWS[name]
    rows = [
        row
        for metric in metrics
        for measurement in _sources(measurements, metric)
        for peer in peers
        if peer in measurement.peers or measurement.status != "ok"
        for row in _peer_rows(view, measurement, peer, metric)
    ]
    columns = {}
    for column in (*_LABELS, *view.columns, "engine", "reply_bytes"):
        values = [row.get(column) for row in rows]
        dtype = "string" if column in _TEXT_COLUMNS else "Int64"
        columns[column] = pd.Series([None if v == "" else v for v in values], dtype=dtype)
    return pd.DataFrame(columns)


def _sources(measurements: Measurements, metric: str) -> Iterator[Measurement]:
    """Each cell's measurement by the first engine that gives the metric, in a fixed order."""
    for cell in sorted({cell for cell, _ in measurements}, key=lambda cell: cell.rank):
        found = (measurements.get((cell, engine)) for engine in METRICS[metric])
        if measurement := next(filter(None, found), None):
            yield measurement


def _peer_rows(view: _View, measurement: Measurement, peer: str, metric: str) -> list[Row]:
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
    }
    if measurement.status != "ok":
        return [labels]
    raw = measurement.peers[peer]
    costs = derive(raw, METRICS[metric][measurement.engine])
    if costs is None:
        reason = f"the machine that ran this had no hardware counter for {metric}"
        return [{**labels, "status": "unsupported", "reason": reason}]
    return [{**labels, **row} for row in view.rows(suite, raw.resources, costs)]
