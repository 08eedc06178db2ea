"""The figures of each peer's handshake, derived once from its counts.

Deriving them is most of the work of a short answer. So each reference folder ships with them, in
a file that `make summaries` writes. A checksum ties that file to the counts: if either changes,
the figures are derived as they are for any other folder.
"""

import zlib
from pathlib import Path
from typing import Any

import msgspec

from tlscost.analysis.data.costs import DerivedCosts, derive
from tlscost.analysis.data.messages import message_of
from tlscost.metrics import (
    COMPONENT_OF,
    COMPONENTS,
    RECEIVE,
    SEND,
    SETUP,
    UNATTRIBUTED,
    Engine,
    is_handshake_step,
)
from tlscost.store import manifest, reference
from tlscost.store.cell import Cell
from tlscost.store.folder import MEASUREMENTS, Measurements, read_measurements, stored_bytes
from tlscost.store.measurements import Measurement, PeerCosts, Resources, unchecked_measurements
from tlscost.text.files import write_atomically

FILE_NAME = "summaries.jsonl"
LOAD_FIGURES = ["smallest_heap_bytes", "interrupts", "interrupt_cost", "payload_interrupts"]
FIGURES = [
    *("total", *COMPONENTS, "setup", *Resources.__struct_fields__),
    *("longest_step", "longest_step_name", "payload_send", "payload_receive"),
    *("reused", "samples", *LOAD_FIGURES),
]

Figures = list[Any]  # in the order of `FIGURES`
# By peer. One has None if a counter that the metric needs was not counted.
Summary = dict[str, Figures | None]


class Summaries:
    """A folder and all of its parts share one."""

    def __init__(self) -> None:
        # Holding the measurement keeps its id from being used again.
        self._known: dict[int, tuple[Measurement, dict[str, Summary]]] = {}

    def add(self, measurement: Measurement, by_metric: dict[str, Summary]) -> None:
        self._known[id(measurement)] = measurement, by_metric

    def of(self, measurement: Measurement, metric: str) -> Summary:
        _, by_metric = self._known.setdefault(id(measurement), (measurement, {}))
        if metric not in by_metric:
            by_metric[metric] = _summarise(measurement, metric)
        return by_metric[metric]


def read_summarised(folder: Path) -> tuple[Measurements, Summaries]:
    summaries = Summaries()
    # A copy's file could outlive the code that wrote it, so only the shipped ones count.
    if reference.is_reference(folder) and (folder / FILE_NAME).is_file():
        checksum, _, body = stored_bytes(folder / FILE_NAME).partition(b"\n")
        log = stored_bytes(folder / MEASUREMENTS)
        if checksum == _checksum(folder, log, body):
            entries = unchecked_measurements(log)
            lines = msgspec.json.Decoder(dict[str, Summary]).decode_lines(body)
            for entry, by_metric in zip(entries, lines, strict=True):
                summaries.add(entry, by_metric)
            return {each.key: each for each in entries}, summaries
    return read_measurements(folder), summaries


def summaries_file(folder: Path) -> bytes:
    """The checksum, and then a line for each line of the measurements."""
    read_measurements(folder)  # the checksum vouches that every line has passed its checks
    log = stored_bytes(folder / MEASUREMENTS)
    body = msgspec.json.Encoder().encode_lines(
        {metric: _summarise(each, metric) for metric in each.engine.weights}
        for each in unchecked_measurements(log)
    )
    return _checksum(folder, log, body) + b"\n" + body


def summarised_folders() -> list[Path]:
    return [
        reference.reference_folder(target, library)
        for target in reference.reference_targets()
        for library in reference.libraries_with(target)
    ]


def _checksum(folder: Path, log: bytes, body: bytes) -> bytes:
    recipe = msgspec.json.encode([FIGURES, COMPONENT_OF, [each.weights for each in Engine]])
    parts = (recipe, stored_bytes(folder / manifest.FILE_NAME), log, body)
    return msgspec.json.encode([zlib.crc32(part) for part in parts])


def _summarise(measurement: Measurement, metric: str) -> Summary:
    summary: Summary = {}
    for peer, raw in measurement.peers.items():
        costs = derive(raw, measurement.engine.weights[metric])
        summary[peer] = _figures(measurement.cell, raw, costs) if costs else None
    return summary


def _figures(cell: Cell, raw: PeerCosts, costs: DerivedCosts) -> Figures:
    figures: dict[str, Any] = dict.fromkeys(COMPONENTS, 0)
    for _, operation, cost in costs.steps:
        figures[COMPONENT_OF[operation]] += cost
    if raw.resources:
        figures |= raw.resources.as_dict()
    figures |= {
        "total": costs.total,
        "setup": costs.outside.get(SETUP),
        "payload_send": costs.outside.get(SEND),
        "payload_receive": costs.outside.get(RECEIVE),
        "reused": costs.reused,
        "samples": len(costs.totals),
        "smallest_heap_bytes": raw.smallest_heap_bytes,
    }
    steps = costs.by_step
    longest = max(steps, key=steps.__getitem__, default=UNATTRIBUTED)
    if longest != UNATTRIBUTED:  # that may be several steps
        figures |= {"longest_step": steps[longest], "longest_step_name": message_of(longest, cell)}
    if (taken := raw.interrupts) is not None:
        figures["interrupts"] = sum(n for step, n in taken.items() if is_handshake_step(step))
        figures["interrupt_cost"] = raw.interrupt_cost
        figures["payload_interrupts"] = taken.get(SEND, 0) + taken.get(RECEIVE, 0)
    return list(map(figures.get, FIGURES))


if __name__ == "__main__":
    for each_folder in summarised_folders():
        write_atomically(each_folder / FILE_NAME, summaries_file(each_folder))
