"""Pairs the configurations of two results folders, and finds what became of each peer."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from tlscost.analysis.compare.changes import (
    LEAST_FLASH,
    MISSING,
    WHOLE_FLASH,
    ComparedFigure,
    CostChange,
    Parts,
    Reading,
)
from tlscost.analysis.data.costs import derive
from tlscost.analysis.data.dataset import Dataset
from tlscost.analysis.data.footprint import flash_of
from tlscost.analysis.data.sections import Row
from tlscost.metrics import COMPONENT_OF, SETUP, Engine
from tlscost.store.cell import Cell
from tlscost.store.footprints import FootprintKey
from tlscost.store.manifest import DEFAULT_PEER
from tlscost.store.measurements import Measurement

_GROUP, _REPLY = "group", "server_bytes"
# Two folders may differ in these by intent.
_AXES = ("protocol", "resume", "client_auth", "level", "payload_bytes", _REPLY)

CELL_LABELS = [
    *("protocol", "resume", "client_auth", "suite_id", "suite", "key_exchange", "level", "group"),
    *("payload_bytes", "peer"),
]


class CellPair(NamedTuple):
    old: Cell | None
    new: Cell | None

    @property
    def cell(self) -> Cell:
        """The one that labels a row."""
        either = self.new or self.old
        assert either
        return either


@dataclass(frozen=True)
class Pairing:
    pairs: list[CellPair]
    across: dict[str, tuple[str, str]]  # each axis that was set aside, with its old and new values

    @property
    def matched(self) -> list[tuple[Cell, Cell]]:
        return [(old, new) for old, new in self.pairs if old and new]


def pair_cells(
    old: Collection[Cell], new: Collection[Cell], *, has_server: bool = False
) -> Pairing:
    """Configurations pair if they differ in the library alone.

    If none does, an axis of which each folder holds one value is set aside. So is the group, which
    a level brings with it and which plain PSK lacks, if no two share one. The length of a real
    server's reply moves by itself, and so never tells them apart.
    """
    ignored = [_REPLY] if has_server else []
    aside = [*ignored]
    if not _common(old, new, aside):
        aside += [axis for axis in _AXES if _is_one_against_another(old, new, axis)]
    grouped = [[cell for cell in cells if cell.group] for cells in (old, new)]
    if not _common(grouped[0], grouped[1], aside) and all(
        max(Counter(_key(cell, [*aside, _GROUP]) for cell in cells).values(), default=0) == 1
        for cells in grouped
    ):
        aside.append(_GROUP)
    before, after = ({_key(cell, aside): cell for cell in cells} for cells in (old, new))
    pairs = [CellPair(before.get(key), after.get(key)) for key in before.keys() | after.keys()]
    pairs.sort(key=lambda pair: pair.cell.rank)
    across = {}
    for axis in (each for each in aside if each not in ignored):
        values = [(getattr(a, axis), getattr(b, axis)) for a, b in pairs if a and b]
        if differing := [each for each in values if each[0] != each[1]]:
            first, second = (dict.fromkeys(map(str, side)) for side in zip(*differing, strict=True))
            across[axis] = ", ".join(first), ", ".join(second)
    return Pairing(pairs, across)


def _key(cell: Cell, aside: Collection[str]) -> tuple[object, ...]:
    """A key exchange and a cipher name a suite, and its like in another protocol."""
    axes = (getattr(cell, axis) for axis in (*_AXES, _GROUP) if axis not in aside)
    return cell.suite.key_exchange, cell.suite.cipher, *axes


def _common(old: Collection[Cell], new: Collection[Cell], aside: Collection[str]) -> bool:
    return not {_key(cell, aside) for cell in old}.isdisjoint(_key(cell, aside) for cell in new)


def _is_one_against_another(old: Collection[Cell], new: Collection[Cell], axis: str) -> bool:
    before, after = ({getattr(cell, axis) for cell in cells} for cells in (old, new))
    return len(before) == len(after) == 1 and before != after


@dataclass(frozen=True, eq=False)
class HandshakeChange(CostChange):
    pair: CellPair
    peer: str

    @cached_property
    def operations(self) -> Parts:
        """An operation that a handshake did without cost it nothing."""
        old, new = self.old.operations, self.new.operations
        if old is None or new is None or not (self.old.is_split and self.new.is_split):
            return {}
        return {n: (old.get(n, 0), new.get(n, 0)) for n in COMPONENT_OF if n in old or n in new}

    @property
    def components(self) -> Parts:
        sums: dict[str, tuple[int, int]] = {}
        for operation, (old, new) in self.operations.items():
            before = sums.get(COMPONENT_OF[operation], (0, 0))
            sums[COMPONENT_OF[operation]] = before[0] + old, before[1] + new
        return sums

    def causes(self, costs: Parts) -> list[str]:
        """Those parts that moved the way the total did, the furthest first."""
        moves = {name: (new - old) * self.figures["change"] for name, (old, new) in costs.items()}
        return sorted((name for name in moves if moves[name] > 0), key=lambda name: -moves[name])


def find_changes(
    pairing: Pairing,
    folders: tuple[Dataset, Dataset],
    engines: tuple[Engine, Engine],
    metric: str,
    peers: Collection[str],
) -> list[HandshakeChange]:
    old, new = folders
    changes = []
    for pair in pairing.pairs:
        before = old.measurements[pair.old, engines[0]] if pair.old else None
        after = new.measurements[pair.new, engines[1]] if pair.new else None
        # A user's server, or an import, gives one peer alone.
        present = {peer for each in (before, after) if each for peer in each.peers} or peers
        for peer in (each for each in peers if each in present):
            readings = _read(before, peer, metric, old, new), _read(after, peer, metric, new, old)
            changes.append(HandshakeChange(*readings, _labels(pair.cell, peer), pair, peer))
    return changes


def _labels(cell: Cell, peer: str) -> Row:
    named = {"suite": cell.suite.name, "key_exchange": cell.suite.key_exchange or None}
    labels = cell.as_dict() | named | {"group": cell.group or None, "peer": peer}
    return {name: labels[name] for name in CELL_LABELS}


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
    resources = {}
    # An import has none of these, and may not tell its steps apart.
    if raw.resources:
        resources = raw.resources.as_dict()
        resources["longest_step"] = max(costs.by_step.values(), default=0)
    if raw.smallest_heap_bytes is not None:
        resources["smallest_heap_bytes"] = raw.smallest_heap_bytes
    if SETUP in costs.outside:
        resources[SETUP] = costs.outside[SETUP]
    linked = data.footprints.get(FootprintKey.of(measurement.cell, peer))
    if linked and linked.flash_bytes:
        resources["flash_bytes"] = linked.flash_bytes
    remark = data.remark(measurement.cell, peer, measurement.reason)
    flash = _flash(data, measurement.cell, peer)
    is_default = peer == data.manifest.default_peer
    return Reading("ok", "", costs.by_operation, resources, remark, flash, is_default, raw.is_split)


def _flash(data: Dataset, cell: Cell, peer: str) -> list[ComparedFigure]:
    """Of the user's whole configuration, which is what ships; and the least for this suite."""
    key = FootprintKey.of(cell, peer)
    # The whole is the same beside any cipher.
    wholes = (
        data.footprints[k].whole_flash_bytes for k in (key, key.usual) if k in data.footprints
    )
    found = [ComparedFigure(WHOLE_FLASH, size, "measured") for size in wholes if size][:1]
    if least := flash_of(data.footprints, cell, peer):
        default = data.manifest.default_peer
        # A build for one suite is linked only as it is, and without its default peer.
        if default and all(each.peer != default for each in data.footprints):
            found.append(ComparedFigure(WHOLE_FLASH, *least))
        found.append(ComparedFigure(LEAST_FLASH, *least))
    return found
