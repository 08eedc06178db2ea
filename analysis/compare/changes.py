"""What each of two folders holds for one handshake or primitive, and how that changed."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from tlscost.analysis.data.sections import Row, percent

# The values of the column `outcome`.
SLOWER, FASTER, SAME = "dearer", "cheaper", "same"
BROKEN, MISSING = LOST = ("broken", "missing")
FIXED, ADDED, UNMEASURED = "fixed", "added", "unmeasured"

WHOLE_FLASH, LEAST_FLASH = "whole_flash_bytes", "flash_bytes"

FIGURES = ["old", "new", "change", "change_percent"]
STATES = ["old_status", "new_status", "reason"]

# The old and the new figure of each part, by its name.
Parts = Mapping[str, tuple[int, int]]


class ComparedFigure(NamedTuple):
    quantity: str  # its column
    value: int
    origin: str


@dataclass(frozen=True)
class Reading:
    """One peer of one configuration, or one primitive at one size, in one folder."""

    status: str
    reason: str = ""
    operations: Mapping[str, int] | None = None
    resources: Mapping[str, int] | None = None
    remark: str = ""  # on its numbers, whereas `reason` says why it has none
    flash: Sequence[ComparedFigure] = ()  # what comes nearest to the user's firmware is first
    is_default_peer: bool = False
    is_split: bool = True  # or else only the sum of `operations` is known

    @property
    def total(self) -> int | None:
        return None if self.operations is None else sum(self.operations.values())


@dataclass(frozen=True, eq=False)
class CostChange:
    old: Reading
    new: Reading
    labels: Row

    @cached_property
    def figures(self) -> Row:
        return figures(self.old.total, self.new.total)

    @property
    def is_compared(self) -> bool:
        return self.figures["change"] is not None

    @property
    def percent(self) -> float:
        return float(self.figures["change_percent"] or 0)

    @property
    def outcome(self) -> str:
        if self.is_compared:
            change = self.figures["change"]
            return SLOWER if change > 0 else FASTER if change else SAME
        if self.old.status == "ok":
            return MISSING if self.new.status == MISSING else BROKEN
        if self.new.status == "ok":
            return ADDED if self.old.status == MISSING else FIXED
        return UNMEASURED

    @property
    def resources(self) -> Parts:
        old, new = self.old.resources or {}, self.new.resources or {}
        return {name: (old[name], new[name]) for name in old if name in new}

    @property
    def reason(self) -> str | None:
        earlier = f"in OLD, {self.old.remark}" if self.old.remark and self.is_compared else None
        return self.new.reason or self.old.reason or self.new.remark or earlier

    @property
    def row(self) -> Row:
        states = zip(STATES, (self.old.status, self.new.status, self.reason), strict=True)
        return {**self.labels, **self.figures, "outcome": self.outcome, **dict(states)}

    def part_rows(self, column: str, parts: Parts) -> list[Row]:
        labels = {**self.labels, "reason": self.reason}
        return [{**labels, column: name, **figures(*sides)} for name, sides in parts.items()]


def figures(old: float | None, new: float | None) -> Row:
    if old is None or new is None:
        return {"old": old, "new": new, "change": None, "change_percent": None}
    return {"old": old, "new": new, "change": new - old, "change_percent": percent(new - old, old)}
