"""Sets two folders of primitives side by side."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cached_property

from tlscost.analysis.compare.comparison import MISSING, Move, Reading, Tally, common_metric
from tlscost.analysis.compare.settings import BUILD, Setting, differing_settings
from tlscost.analysis.data.primitives import RESOURCES, PrimitiveResults
from tlscost.analysis.data.sections import Row
from tlscost.errors import InputError
from tlscost.metrics import Engine
from tlscost.tls.libraries import LIBRARY_TITLES

Case = tuple[str, int | None]  # an operation and a size

_ABSENT = Reading(MISSING)


@dataclass(frozen=True)
class PrimitiveChange(Move):
    case: Case

    @property
    def labels(self) -> Row:
        return {"operation": self.case[0], "size_bytes": self.case[1]}


@dataclass(frozen=True)
class PrimitiveComparison(Tally[PrimitiveChange]):
    SUBJECT = "primitive cost"
    old: PrimitiveResults
    new: PrimitiveResults
    metric: str
    engines: tuple[Engine, Engine]

    @cached_property
    def settings(self) -> list[Setting]:
        old, new = self.old.manifest, self.new.manifest
        levels = [(level, level) for level in old.credentials if level in new.credentials]
        title = LIBRARY_TITLES[new.library_name]
        # An algorithm outside the library is in no manifest.
        before, after = (
            {each.operation: each.code_sha256 for each in data.measurements.values()}
            for data in (self.old, self.new)
        )
        edited = dict.fromkeys(
            Setting(BUILD, f"code outside {title}", before[name][:12], after[name][:12])
            for name, _ in (change.case for change in self.compared)
            if before[name] != after[name]
        )
        return [*edited, *differing_settings(old, new, {}, self.engines, levels)]


def either(old: PrimitiveResults, new: PrimitiveResults) -> PrimitiveResults:
    """To choose from: a user's own operation may be in one folder alone."""
    return replace(new, measurements={**old.measurements, **new.measurements})


def compare_primitives(
    old: PrimitiveResults,
    new: PrimitiveResults,
    asked_metric: str | None,
    chosen: Collection[Case],
    budget_percent: float | None,
) -> PrimitiveComparison:
    metric, engines = common_metric(old, new, asked_metric)
    before, after = _readings(old, metric, engines[0]), _readings(new, metric, engines[1])
    changes = [
        PrimitiveChange(before.get(case, _ABSENT), after.get(case, _ABSENT), case)
        for case in {**before, **after}
        if case in chosen
    ]
    shared = [each for each in changes if each.case in before and each.case in after]
    if not any(each.old.status == "ok" for each in shared):
        advice = (
            f"For {shared[0].case[0]}: {shared[0].old.reason}. Choose another --metric, or "
            "measure other operations."
            if shared
            else "Run both with the same --operations and --sizes, or choose others here."
        )
        raise InputError(
            f"{old.folder} has no {metric} for any operation and size that {new.folder} holds too. "
            + advice
        )
    return PrimitiveComparison(changes, budget_percent, old, new, metric, engines)


def _readings(data: PrimitiveResults, metric: str, engine: str) -> dict[Case, Reading]:
    of_engine = {key: each for key, each in data.measurements.items() if key.engine == engine}
    rows = replace(data, measurements=of_engine).rows
    return {(row["operation"], row["size_bytes"]): _reading(row, metric) for row in rows}


def _reading(row: Row, metric: str) -> Reading:
    if row["status"] != "ok":
        return Reading(row["status"], row["reason"] or "")
    if row[metric] is None:
        return Reading("unsupported", f"its machine gave no {metric} for it")
    resources = {name: row[name] for name in RESOURCES if row[name] is not None}
    return Reading("ok", "", {row["operation"]: row[metric]}, resources)
