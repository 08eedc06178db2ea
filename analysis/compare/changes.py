"""What became of each peer of each cell, between two results folders."""

from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cached_property

from tlscost.analysis.compare.budget import MISSING, Move, Reading
from tlscost.analysis.compare.pairs import Pair, Pairing
from tlscost.analysis.data.costs import derive
from tlscost.analysis.data.dataset import Dataset
from tlscost.analysis.data.sections import Row
from tlscost.metrics import COMPONENT_OF, SETUP
from tlscost.store.cell import Cell
from tlscost.store.footprints import FootprintKey
from tlscost.store.manifest import DEFAULT_PEER
from tlscost.store.measurements import Measurement

CELL_LABELS = [
    *("protocol", "resume", "client_auth", "suite_id", "suite", "key_exchange", "level", "group"),
    *("payload_bytes", "peer"),
]


@dataclass(frozen=True)
class Change(Move):
    pair: Pair
    peer: str

    @cached_property
    def operations(self) -> dict[str, tuple[int, int]]:
        """The old and the new cost of each. One that a handshake did without cost it nothing."""
        old, new = self.old.operations, self.new.operations
        if old is None or new is None:
            return {}
        return {n: (old.get(n, 0), new.get(n, 0)) for n in COMPONENT_OF if n in old or n in new}

    @property
    def components(self) -> dict[str, tuple[int, int]]:
        sums: dict[str, tuple[int, int]] = {}
        for operation, (old, new) in self.operations.items():
            before = sums.get(COMPONENT_OF[operation], (0, 0))
            sums[COMPONENT_OF[operation]] = before[0] + old, before[1] + new
        return sums

    def causes(self, costs: Mapping[str, tuple[int, int]]) -> list[str]:
        """Those parts that moved the way the total did, the furthest first."""
        moves = {name: (new - old) * self.figures["change"] for name, (old, new) in costs.items()}
        return sorted((name for name in moves if moves[name] > 0), key=lambda name: -moves[name])

    @cached_property
    def labels(self) -> Row:
        cell, suite = self.pair.cell, self.pair.cell.suite
        named = {"suite": suite.name, "key_exchange": suite.key_exchange, "peer": self.peer}
        return {label: {**cell.as_dict(), **named}[label] or None for label in CELL_LABELS} | {
            "payload_bytes": cell.payload_bytes,
            "reason": self.reason or None,
        }


def find_changes(
    pairing: Pairing,
    old: Mapping[Cell, Measurement],
    new: Mapping[Cell, Measurement],
    metric: str,
    peers: Collection[str],
    folders: tuple[Dataset, Dataset],
) -> list[Change]:
    changes = []
    for pair in pairing.pairs:
        before = old[pair.old] if pair.old else None
        after = new[pair.new] if pair.new else None
        # A user's server, or an import, gives one peer alone.
        present = {peer for each in (before, after) if each for peer in each.peers} or peers
        changes += [
            Change(
                _read(before, peer, metric, *folders),
                _read(after, peer, metric, *folders[::-1]),
                pair,
                peer,
            )
            for peer in peers
            if peer in present
        ]
    return changes


def _read(
    measurement: Measurement | None, peer: str, metric: str, data: Dataset, other: Dataset
) -> Reading:
    if measurement and measurement.status != "ok":
        return Reading(measurement.status, measurement.reason)
    if measurement is None or peer not in measurement.peers:
        return Reading(MISSING)
    if peer == data.manifest.default_peer != other.manifest.default_peer:
        # Its numbers say nothing of the configuration that the other folder's peer is held against.
        return Reading(MISSING, DEFAULT_PEER)
    raw = measurement.peers[peer]
    costs = derive(raw, measurement.engine.weights[metric])
    if costs is None:
        return Reading("unsupported", f"its machine had no hardware counter for {metric}")
    operations: Counter[str] = Counter()
    steps: Counter[str] = Counter()
    for charge in costs.steps:
        operations[charge.operation] += charge.cost
        steps[charge.step] += charge.cost
    resources = {}
    # An import has none of these, and may not tell its steps apart.
    if raw.resources:
        resources = {**raw.resources.as_dict(), "longest_step": max(steps.values(), default=0)}
    if raw.smallest_heap_bytes is not None:
        resources["smallest_heap_bytes"] = raw.smallest_heap_bytes
    if SETUP in costs.outside:
        resources[SETUP] = costs.outside[SETUP]
    linked = data.footprints.get(FootprintKey.of(measurement.cell, peer))
    if linked and linked.flash_bytes:
        resources["flash_bytes"] = linked.flash_bytes
    remark = data.remark(measurement.cell, peer, measurement.reason)
    return Reading("ok", "", operations, resources, remark)
