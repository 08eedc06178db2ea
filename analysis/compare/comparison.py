"""Sets two results folders of one target side by side."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from functools import cached_property

from tlscost.analysis.compare.budget import Tally
from tlscost.analysis.compare.changes import Change, find_changes
from tlscost.analysis.compare.functions import Functions, compare_functions
from tlscost.analysis.compare.metric import common_metric
from tlscost.analysis.compare.pairs import Pair, Pairing, pair_cells
from tlscost.analysis.compare.settings import Setting, differing_settings
from tlscost.analysis.data.dataset import Dataset
from tlscost.errors import InputError
from tlscost.metrics import Engine
from tlscost.store.cell import Cell
from tlscost.store.folder import raw_profile_path
from tlscost.store.manifest import DEFAULT_PEER
from tlscost.store.measurements import Measurement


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
