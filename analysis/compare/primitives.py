"""Sets two folders of primitives side by side."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from tlscost.analysis.compare.budgets import BYTES, Budget
from tlscost.analysis.compare.changes import (
    FIGURES,
    MISSING,
    STATES,
    ComparedFigure,
    CostChange,
    Reading,
)
from tlscost.analysis.compare.comparison import AnyResults, Comparison, common_metric, top_rows
from tlscost.analysis.compare.settings import BUILD, Setting, differing_settings
from tlscost.analysis.data.primitives import RESOURCES, PrimitiveResults
from tlscost.analysis.data.sections import Row, Section
from tlscost.errors import InputError
from tlscost.text.headings import heading

Case = tuple[str, int | None]  # an operation and a size

_ABSENT = Reading(MISSING)
_CODE = "code_bytes"
_LABELS = ["operation", "size_bytes"]


class PrimitiveComparison(Comparison[CostChange]):
    SUBJECT, SCOPE = "primitive cost", "one call"
    CASE, NARROWING = "primitive", "--operations or --sizes"

    def words(self, change: CostChange) -> str:
        operation, size = (change.labels[name] for name in _LABELS)
        return str(operation) if size is None else f"{operation} of {size:,} bytes"

    def _why_without(self, name: str, data: AnyResults) -> str:
        if name == BYTES:
            return "a primitive sends nothing. Leave that budget out."
        return (
            f"{data.folder} has no {name} figure for these primitives. "
            "An emulated run gives one: `tlscost primitives --target cortex-m4`."
        )

    def _moved_table(self, top: int) -> Section:
        moved = [change.row for change in self.moved]
        return top_rows("primitive", "Operations", moved, _LABELS + FIGURES, top)

    def _rows(self, _top: int) -> dict[str, tuple[list[Row], list[str]]]:
        costs = [each.row for each in self.changes]
        return {
            "primitive": (costs, [*_LABELS, *FIGURES, "outcome", *STATES]),
            "resource": (self._resource_rows(), [*_LABELS, *FIGURES, "quantity"]),
        }

    def _resource_rows(self) -> list[Row]:
        return [row for each in self.compared for row in each.part_rows("quantity", each.resources)]

    def _tables(self, top: int) -> list[Section]:
        unmatched = [change.row for change in self.unmatched]
        # An operation's memory and code are mostly the same at every size.
        largest: dict[tuple[str, str], Row] = {}
        for row in sorted(self._resource_rows(), key=lambda row: -abs(row["change"])):
            if row["change"]:
                worded = {"quantity": str(heading(row["quantity"]))}
                largest.setdefault((row["operation"], row["quantity"]), row | worded)
        memory = "Memory and code: each operation's largest change"
        return [
            self._moved_table(top),
            top_rows(
                "unmatched", "Without a number on both sides", unmatched, _LABELS + STATES, top
            ),
            top_rows(
                "resource", memory, [*largest.values()], [*_LABELS, "quantity", *FIGURES], top
            ),
        ]


def compare(
    old: PrimitiveResults | None,
    new: PrimitiveResults,
    asked_metric: str | None,
    chosen: Collection[Case],
    budgets: Sequence[Budget],
) -> PrimitiveComparison:
    metric, engines = common_metric(old or new, new, asked_metric)
    before = _readings(old, metric, engines[0]) if old else {}
    after = _readings(new, metric, engines[1])
    changes = {
        case: CostChange(
            before.get(case, _ABSENT),
            after.get(case, _ABSENT),
            dict(zip(_LABELS, case, strict=True)),
        )
        for case in {**before, **after}
        if case in chosen
    }
    if old is None:
        alone = [*changes.values()]
        return PrimitiveComparison(new, new, metric, engines, alone, [], budgets, False)
    shared = [case for case in changes if case in before and case in after]
    if not any(before[case].status == "ok" for case in shared):
        advice = "Run both with the same --operations and --sizes, or choose others here."
        if shared:
            cause = f"For {shared[0][0]}: {before[shared[0]].reason}"
            advice = f"{cause}. Choose another --metric, or measure other operations."
        raise InputError(
            f"{old.folder} has no {metric} for any operation and size that {new.folder} holds too. "
            + advice
        )
    # An algorithm outside the library is in no manifest.
    old_code, new_code = (
        {each.operation: each.code_sha256[:12] for each in data.measurements.values()}
        for data in (old, new)
    )
    edited = dict.fromkeys(
        Setting(BUILD, f"code outside {new.library_title}", old_code[name], new_code[name])
        for (name, _), change in changes.items()
        if change.is_compared and old_code[name] != new_code[name]
    )
    levels = [(each, each) for each in old.manifest.credentials if each in new.manifest.credentials]
    settings = [*edited, *differing_settings(old.manifest, new.manifest, {}, engines, levels)]
    return PrimitiveComparison(
        old, new, metric, engines, [*changes.values()], settings, budgets, True
    )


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
    flash = [ComparedFigure(_CODE, resources[_CODE], "measured")] if _CODE in resources else []
    return Reading("ok", "", {row["operation"]: row[metric]}, resources, flash=flash)
