"""Pairs the configurations of two results folders, and finds what became of each peer."""

from collections import Counter
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from tlscost.analysis.compare.comparison import MISSING, Move, Reading, Tally, common_metric
from tlscost.analysis.compare.functions import Functions, compare_functions
from tlscost.analysis.compare.settings import Setting, differing_settings
from tlscost.analysis.data.costs import derive
from tlscost.analysis.data.dataset import Dataset
from tlscost.analysis.data.sections import Row
from tlscost.errors import InputError
from tlscost.metrics import COMPONENT_OF, SETUP, Engine
from tlscost.store.cell import Cell
from tlscost.store.folder import raw_profile_path
from tlscost.store.footprints import FootprintKey
from tlscost.store.manifest import DEFAULT_PEER
from tlscost.store.measurements import Measurement

_GROUP, _REPLY = "group", "server_bytes"
# Two folders may differ in these by intent.
_AXES = ("protocol", "resume", "client_auth", "level", "payload_bytes", _REPLY)

_Key = tuple[object, ...]


class Pair(NamedTuple):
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
    pairs: list[Pair]
    across: dict[str, tuple[str, str]]  # each axis that was set aside, with its old and new values

    @property
    def matched(self) -> list[tuple[Cell, Cell]]:
        return [(old, new) for old, new in self.pairs if old and new]


def pair_cells(
    old: Collection[Cell], new: Collection[Cell], *, has_server: bool = False
) -> Pairing:
    """Cells pair if they differ in the library alone.

    If none does, an axis of which each folder holds one value is set aside. So is the group, which
    a level brings with it and which plain PSK lacks, if no two cells share one. The length of a
    real server's reply moves by itself, and so never tells cells apart.
    """
    ignored = [_REPLY] * has_server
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
    pairs = [Pair(before.get(key), after.get(key)) for key in before.keys() | after.keys()]
    pairs.sort(key=lambda pair: pair.cell.rank)
    across = {}
    for axis in (each for each in aside if each not in ignored):
        values = [(getattr(a, axis), getattr(b, axis)) for a, b in pairs if a and b]
        if differing := [each for each in values if each[0] != each[1]]:
            first, second = (dict.fromkeys(map(str, side)) for side in zip(*differing, strict=True))
            across[axis] = ", ".join(first), ", ".join(second)
    return Pairing(pairs, across)


def _key(cell: Cell, aside: Collection[str]) -> _Key:
    """A key exchange and a cipher name a suite, and its like in another protocol."""
    axes = (getattr(cell, axis) for axis in (*_AXES, _GROUP) if axis not in aside)
    return cell.suite.key_exchange, cell.suite.cipher, *axes


def _common(old: Collection[Cell], new: Collection[Cell], aside: Collection[str]) -> bool:
    return not {_key(cell, aside) for cell in old}.isdisjoint(_key(cell, aside) for cell in new)


def _is_one_against_another(old: Collection[Cell], new: Collection[Cell], axis: str) -> bool:
    before, after = ({getattr(cell, axis) for cell in cells} for cells in (old, new))
    return len(before) == len(after) == 1 and before != after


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
    for entry in costs.steps:
        operations[entry.operation] += entry.cost
        steps[entry.step] += entry.cost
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


@dataclass(frozen=True)
class Comparison(Tally[Change]):
    SUBJECT = "handshake cost"  # once for each peer
    old: Dataset
    new: Dataset
    metric: str
    engines: tuple[Engine, Engine]
    pairing: Pairing
    _functions: dict[tuple[Pair, str], Functions | str] = field(default_factory=dict, init=False)

    @cached_property
    def settings(self) -> list[Setting]:
        levels = [(old.level, new.level) for old, new in self.pairing.matched]
        manifests = self.old.manifest, self.new.manifest
        return differing_settings(*manifests, self.pairing.across, self.engines, levels)

    def functions(self, change: Change) -> Functions | str:
        """Or else, why none can be named."""
        key = change.pair, change.peer
        if key not in self._functions:
            self._functions[key] = self._read_functions(change)
        return self._functions[key]

    def _read_functions(self, change: Change) -> Functions | str:
        if not self.new.target.is_host:
            return "a device has no call graph"
        if set(self.engines) != {Engine.CALLGRIND}:
            return "only callgrind sees functions, as with --metric cest"
        paths = []
        for name, data, cell in zip(("OLD", "NEW"), (self.old, self.new), change.pair, strict=True):
            assert cell
            paths.append(raw_profile_path(data.folder, cell, change.peer))
            if not paths[-1].is_file():
                return f"{name} lacks this cell's profile, which `tlscost run` leaves in raw/"
        try:
            return compare_functions(paths[0], paths[1], self.metric)
        except InputError as error:
            # The verdict does not rest on these files.
            return str(error).removesuffix(".")


def compare(
    old: Dataset,
    new: Dataset,
    asked_metric: str | None,
    is_chosen: Callable[[Cell], bool],
    peers: Collection[str],
    budget_percent: float | None,
) -> Comparison:
    metric, engines = common_metric(old, new, asked_metric)
    before, after = (
        _chosen(data, engine, is_chosen) for data, engine in zip((old, new), engines, strict=True)
    )
    pairing = pair_cells(before, after, has_server=bool(old.server or new.server))
    if not pairing.matched:
        raise InputError(
            f"the folders share no cell: {old.folder} holds {_contents(before)}; and {new.folder} "
            f"{_contents(after)}. Run both with the same --suites, --levels, --protocol, --groups "
            "and payload."
        )
    changes = find_changes(pairing, before, after, metric, peers, (old, new))
    if not any(change.old.status == "ok" and all(change.pair) for change in changes):
        cause = next((f" ({each.old.reason})" for each in changes if each.old.reason), "")
        raise InputError(
            f"{old.folder} has no {metric} for any chosen peer of the cells that both hold{cause}. "
            "Choose another --peer or --metric, or repeat `tlscost run`."
        )
    guarded = {change.peer for change in changes if change.old.status == "ok"}
    if budget_percent is not None and guarded == {peer := old.manifest.default_peer}:
        raise InputError(
            f"in both folders the {peer} is {DEFAULT_PEER}, so a budget for it would guard nothing "
            "of yours. Choose the other --peer."
        )
    return Comparison(changes, budget_percent, old, new, metric, engines, pairing)


def _chosen(
    data: Dataset, engine: str, is_chosen: Callable[[Cell], bool]
) -> dict[Cell, Measurement]:
    chosen = {
        cell: measurement
        for (cell, its_engine), measurement in data.measurements.items()
        if its_engine == engine and is_chosen(cell)
    }
    if not chosen:
        raise InputError(
            f"{data.folder} holds no such cell. Widen --suites, --levels, --protocol and the "
            "like, or run them."
        )
    return chosen


def _contents(cells: Collection[Cell]) -> str:
    """With one cell in full, which the other folder lacks: so no two descriptions are the same."""
    ordered = sorted(cells, key=lambda cell: cell.rank)
    axes = (
        [cell.suite.key_exchange for cell in ordered],
        [cell.level for cell in ordered],
        [cell.variant.words for cell in ordered],
    )
    key_exchanges, levels, variants = ("/".join(dict.fromkeys(each)) for each in axes)
    first = ordered[0]
    details = [
        first.variant.words,
        first.key_exchange,
        first.group,
        f"payload {first.payload_bytes:,}",
        f"reply {first.server_bytes:,}" * (first.server_bytes != first.payload_bytes),
    ]
    example = f"{first.suite.name} at {first.level} ({', '.join(filter(None, details))})"
    return (
        f"{key_exchanges} at {levels} ({variants}), such as {example}" if ordered[1:] else example
    )
