"""What every comparison has: a common metric, how each cost moved, and the verdict on a budget."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, Generic, TypeVar

from tlscost.analysis.data.dataset import Dataset
from tlscost.analysis.data.primitives import PrimitiveResults
from tlscost.analysis.data.sections import Row, percent
from tlscost.errors import InputError
from tlscost.metrics import METRICS, Engine
from tlscost.text.formatting import counted

DEARER, CHEAPER, SAME = "dearer", "cheaper", "same"
BROKEN, MISSING = LOST = ("broken", "missing")
FIXED, ADDED, UNMEASURED = "fixed", "added", "unmeasured"

FIGURES = ["old", "new", "change", "change_percent"]

# Code that merely lies elsewhere in memory moves a small cost by about this much.
_NOTABLE_PERCENT = 0.5


@dataclass(frozen=True)
class Reading:
    """One peer of one cell, or one primitive at one size, in one folder."""

    status: str
    reason: str = ""
    operations: Mapping[str, int] | None = None
    resources: Mapping[str, int] | None = None
    remark: str = ""  # on its numbers, whereas `reason` says why it has none

    @property
    def total(self) -> int | None:
        return None if self.operations is None else sum(self.operations.values())


@dataclass(frozen=True)
class Move:
    old: Reading
    new: Reading

    @cached_property
    def figures(self) -> Row:
        return figures(self.old.total, self.new.total)

    @property
    def is_compared(self) -> bool:
        return self.figures["change"] is not None

    @property
    def percent(self) -> float:
        return float(self.figures["change_percent"] or 0)

    def exceeds(self, budget_percent: float) -> bool:
        return self.is_compared and 100 * self.figures["change"] > (
            budget_percent * self.figures["old"]
        )

    @property
    def outcome(self) -> str:
        if self.is_compared:
            change = self.figures["change"]
            return DEARER if change > 0 else CHEAPER if change else SAME
        if self.old.status == "ok":
            return MISSING if self.new.status == MISSING else BROKEN
        if self.new.status == "ok":
            return ADDED if self.old.status == MISSING else FIXED
        return UNMEASURED

    @property
    def resources(self) -> dict[str, tuple[int, int]]:
        old, new = self.old.resources or {}, self.new.resources or {}
        return {name: (old[name], new[name]) for name in old if name in new}

    @property
    def reason(self) -> str:
        earlier = f"in OLD, {self.old.remark}" * bool(self.old.remark and self.is_compared)
        return self.new.reason or self.old.reason or self.new.remark or earlier


def figures(old: float | None, new: float | None) -> Row:
    if old is None or new is None:
        return {"old": old, "new": new, "change": None, "change_percent": None}
    return {"old": old, "new": new, "change": new - old, "change_percent": percent(new - old, old)}


AnyMove = TypeVar("AnyMove", bound=Move)


@dataclass(frozen=True)
class Tally(Generic[AnyMove]):
    SUBJECT: ClassVar[str]  # what the verdict counts
    changes: list[AnyMove]
    budget_percent: float | None

    @cached_property
    def compared(self) -> list[AnyMove]:
        return [change for change in self.changes if change.is_compared]

    @cached_property
    def lost(self) -> list[AnyMove]:
        """What had a number, and now has none."""
        return [change for change in self.changes if change.outcome in LOST]

    @property
    def notable_percent(self) -> float:
        """A reader is spared smaller changes."""
        budget = _NOTABLE_PERCENT if self.budget_percent is None else self.budget_percent
        return min(budget, _NOTABLE_PERCENT)

    def is_notable(self, row: Row) -> bool:
        percent = row["change_percent"]
        return bool(row["change"]) and (percent is None or abs(percent) >= self.notable_percent)

    @cached_property
    def moved(self) -> list[AnyMove]:
        """The dearer ones, worst first, and then the cheaper ones, best first."""
        moved = [change for change in self.compared if self.is_notable(change.figures)]
        return sorted(moved, key=lambda each: (each.figures["change"] < 0, -abs(each.percent)))

    @property
    def over_budget(self) -> list[AnyMove]:
        budget = self.budget_percent
        return [] if budget is None else [each for each in self.compared if each.exceeds(budget)]

    @property
    def fails(self) -> bool:
        return self.budget_percent is not None and bool(self.lost or self.over_budget)

    @property
    def verdict(self) -> str:
        budget_percent = self.budget_percent
        outcomes = Counter(change.outcome for change in self.changes)
        compared = counted(len(self.compared), self.SUBJECT)
        fates = {BROKEN: "now failed or unsupported", MISSING: "missing from NEW"}
        losses = [f"{outcomes[each]:,} {words}" for each, words in fates.items() if outcomes[each]]
        lost = f" Measured in OLD, but {' and '.join(losses)}." * bool(losses)
        if not self.compared:
            failed = "Failed: nothing" if budget_percent is not None else "Nothing"
            return f"{failed} is left to compare.{lost}"
        if budget_percent is None:
            moved = Counter(change.outcome for change in self.moved)
            slight = f"within {self.notable_percent:g}%"
            moved[slight] = outcomes[DEARER] + outcomes[CHEAPER] - moved.total()
            moved["unchanged"] = outcomes[SAME]
            counts = [f"{count:,} {words}" for words, count in moved.items() if count]
            return f"Of {compared}: {', '.join(counts)}.{lost}"
        over = len(self.over_budget)
        rose = f"{over or 'none'} of {compared} rose by more than {budget_percent:g}%"
        return f"{'Failed' if self.fails else 'Passed'}: {rose}.{lost}"


# The keys of their measurements end in the engine.
Results = Dataset | PrimitiveResults


def common_metric(
    old: Results, new: Results, asked: str | None
) -> tuple[str, tuple[Engine, Engine]]:
    """And each folder's engine for it: the same one, if they share one."""
    if old.target != new.target:
        raise InputError(
            f"the targets differ: {old.folder} is of the {old.target}, and {new.folder} of the "
            f"{new.target}. Run both with one --target; `tlscost crosscheck` is for two."
        )
    present = [{each.engine for each in data.measurements.values()} for data in (old, new)]
    for metric in [asked] if asked else dict.fromkeys(each.usual_metric for each in Engine):
        # Not every machine gives PAPI a counter of instructions.
        usable = [each for each in METRICS[metric].engines if asked or each.usual_metric == metric]
        before, after = ([engine for engine in usable if engine in each] for each in present)
        if shared := [engine for engine in before if engine in after]:
            return metric, (shared[0], shared[0])
        if before and after:
            return metric, (before[0], after[0])
        if asked:
            raise (new if before else old).lacks(metric)
    first, second = (" and ".join(sorted(each)) for each in present)
    raise InputError(
        f"the folders share no metric: {old.folder} was counted by {first}, and {new.folder} by "
        f"{second}. Run both with the same --engines, or both on a board."
    )
