"""Finds, for each cell of one results folder, its counterpart in another."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from typing import NamedTuple

from tlscost.store.cell import Cell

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
