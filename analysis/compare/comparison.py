"""What every comparison has: a common metric, how each cost moved, and the verdict on a budget."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, Generic, TypeVar

from tlscost.analysis.compare.settings import (
    LIBRARY,
    MACRO,
    Setting,
    setting_sentences,
    setting_warnings,
)
from tlscost.analysis.data.dataset import Dataset
from tlscost.analysis.data.primitives import PrimitiveResults
from tlscost.analysis.data.sections import Row, Section, Table, percent, with_last_columns
from tlscost.errors import InputError
from tlscost.metrics import METRICS, Engine
from tlscost.text.formatting import counted

# The values of the column `outcome`.
SLOWER, FASTER, SAME = "dearer", "cheaper", "same"
BROKEN, MISSING = LOST = ("broken", "missing")
FIXED, ADDED, UNMEASURED = "fixed", "added", "unmeasured"

FIGURES = ["old", "new", "change", "change_percent"]
STATES = ["old_status", "new_status", "reason"]

# Code that merely lies elsewhere in memory moves a small cost by about this much.
_NOTABLE_PERCENT = 0.5

AnyResults = Dataset | PrimitiveResults
AnyChange = TypeVar("AnyChange", bound="CostChange")
# The old and the new figure of each part, by its name.
Parts = Mapping[str, tuple[int, int]]


@dataclass(frozen=True)
class Reading:
    """One peer of one configuration, or one primitive at one size, in one folder."""

    status: str
    reason: str = ""
    operations: Mapping[str, int] | None = None
    resources: Mapping[str, int] | None = None
    remark: str = ""  # on its numbers, whereas `reason` says why it has none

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

    def exceeds(self, budget_percent: float) -> bool:
        return self.is_compared and 100 * self.figures["change"] > (
            budget_percent * self.figures["old"]
        )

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


@dataclass(frozen=True)
class Comparison(ABC, Generic[AnyChange]):
    SUBJECT: ClassVar[str]  # what the verdict counts
    SCOPE: ClassVar[str]  # what one cost is of
    old: AnyResults
    new: AnyResults
    metric: str
    engines: tuple[Engine, Engine]
    changes: list[AnyChange]
    settings: list[Setting]  # those that differ
    budget_percent: float | None

    @cached_property
    def compared(self) -> list[AnyChange]:
        return [change for change in self.changes if change.is_compared]

    @cached_property
    def lost(self) -> list[AnyChange]:
        """What had a number, and now has none."""
        return [change for change in self.changes if change.outcome in LOST]

    @property
    def unmatched(self) -> list[AnyChange]:
        """What has no number on one side or on both, the lost first."""
        return self.lost + [c for c in self.changes if not c.is_compared and c.outcome not in LOST]

    @property
    def answered(self) -> list[AnyChange]:
        """What this tells of. A budget must not seem to guard what neither run has a number for."""
        has_budget = self.budget_percent is not None
        return [each for each in self.changes if not has_budget or each.outcome != UNMEASURED]

    @property
    def notable_percent(self) -> float:
        """A reader is spared smaller changes."""
        budget = _NOTABLE_PERCENT if self.budget_percent is None else self.budget_percent
        return min(budget, _NOTABLE_PERCENT)

    def is_notable(self, row: Row) -> bool:
        percent = row["change_percent"]
        return bool(row["change"]) and (percent is None or abs(percent) >= self.notable_percent)

    @cached_property
    def moved(self) -> list[AnyChange]:
        """The slower ones, worst first, and then the faster ones, best first."""
        moved = [change for change in self.compared if self.is_notable(change.figures)]
        return sorted(moved, key=lambda each: (each.figures["change"] < 0, -abs(each.percent)))

    @property
    def over_budget(self) -> list[AnyChange]:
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
        lost = f" Measured in OLD, but {' and '.join(losses)}." if losses else ""
        if not self.compared:
            failed = "Failed: nothing" if budget_percent is not None else "Nothing"
            return f"{failed} is left to compare.{lost}"
        if budget_percent is None:
            moved = Counter("slower" if c.outcome == SLOWER else "faster" for c in self.moved)
            slight = f"within {self.notable_percent:g}%"
            moved[slight] = outcomes[SLOWER] + outcomes[FASTER] - moved.total()
            moved["unchanged"] = outcomes[SAME]
            counts = [f"{count:,} {words}" for words, count in moved.items() if count]
            return f"Of {compared}: {', '.join(counts)}.{lost}"
        over = len(self.over_budget)
        rose = f"{over or 'none'} of {compared} rose by more than {budget_percent:g}%"
        return f"{'Failed' if self.fails else 'Passed'}: {rose}.{lost}"

    def findings(self) -> list[str]:
        return setting_sentences(self.settings)

    def warnings(self) -> list[str]:
        return setting_warnings(self.settings, self.metric, self.engines)

    def sources(self) -> list[str]:
        old, new = (data.provenance(self.metric) for data in (self.old, self.new))
        unit = f"Costs are in {METRICS[self.metric].short_unit}, for {self.SCOPE}."
        return [unit, f"Both: {old}"] if old == new else [unit, f"OLD: {old}", f"NEW: {new}"]

    def tables(self, top: int) -> list[Section]:
        """The telling rows, for a reader."""
        sections = [_settings_table(self.settings, top), *self._tables(top)]
        return [section for section in sections if len(section.table)]

    def all_rows(self, top: int) -> list[Section]:
        """For a script. The labels are NEW's, unless their names say otherwise."""
        settings = [each._asdict() for each in self.settings]
        found = {**self._rows(top), "setting": (settings, list(Setting._fields))}
        old, new = self.old.manifest, self.new.manifest
        labels = {
            "target": new.target.name,
            "metric": self.metric,
            "origin": self.engines[1].origin,
            "old_library": old.library.version,
            "new_library": new.library.version,
        }
        sections = [
            Section(Table.of([labels | row for row in rows], [*labels, *columns]), [], name=name)
            for name, (rows, columns) in found.items()
        ]
        return with_last_columns(
            sections, old_library_name=old.library_name, library_name=new.library_name
        )

    @abstractmethod
    def _tables(self, top: int) -> list[Section]: ...

    @abstractmethod
    def _rows(self, top: int) -> dict[str, tuple[list[Row], list[str]]]:
        """The rows and the columns of each section, by its name."""


def top_rows(
    name: str, title: str, rows: list[Row], shown: list[str], top: int, caption: str = ""
) -> Section:
    """Without the columns that are empty."""
    shown = [c for c in shown if any(row.get(c) is not None for row in rows[:top])]
    if len(rows) > top:
        caption += f"\n{counted(len(rows) - top, 'more row')}: see --top, or --format csv."
    return Section(Table.of(rows[:top], shown), shown, caption.lstrip(), title, name)


def _settings_table(settings: list[Setting], top: int) -> Section:
    remark = ""
    others = [each for each in settings if each.kind == MACRO]
    # Two releases differ in hundreds of macros that only name what each has.
    if len(others) > top and any(each.kind == LIBRARY for each in settings):
        settings = [each for each in settings if each.kind != MACRO]
        remark = f"{len(others)} other macros differ too, which --format csv lists."
    rows = [{"setting": s.setting, "old": s.old_value, "new": s.new_value} for s in settings]
    return top_rows("setting", "Settings that differ", rows, ["setting", "old", "new"], top, remark)


def common_metric(
    old: AnyResults, new: AnyResults, asked: str | None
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
            raise (new if before else old).no_such_metric(metric)
    first, second = (" and ".join(sorted(each)) for each in present)
    raise InputError(
        f"the folders share no metric: {old.folder} was counted by {first}, and {new.folder} by "
        f"{second}. Run both with the same --engines, or both on a board."
    )
