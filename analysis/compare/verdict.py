"""The verdict in a few lines: the budgets, large rises, and what went unchecked."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from tlscost.analysis.compare.budgets import BYTES, COST, FLASH, HEAP, STACK, Kind
from tlscost.analysis.compare.changes import (
    BROKEN,
    FASTER,
    LEAST_FLASH,
    LOST,
    MISSING,
    SAME,
    SLOWER,
    WHOLE_FLASH,
    CostChange,
)
from tlscost.analysis.compare.checks import BudgetCheck
from tlscost.analysis.compare.comparison import Comparison
from tlscost.metrics import METRICS, PEERS
from tlscost.text.formatting import counted

_NOUNS = {HEAP: "heap peak", STACK: "stack peak", FLASH: "flash size", BYTES: "byte count"}
_FLASH_OF = {WHOLE_FLASH: " for the whole configuration", LEAST_FLASH: " for one suite alone"}
_FATES = {BROKEN: "now failed or unsupported", MISSING: "missing from NEW"}


class VerdictLine(NamedTuple):
    summary: str  # holds none of the user's text
    detail: str = ""

    def __str__(self) -> str:
        return f"{self.summary} {self.detail}".rstrip()


def verdict(result: Comparison[Any]) -> list[VerdictLine]:
    """With a budget, the first word is `Passed` or `Failed`."""
    if result.is_a_choice:
        return [_tally(result)]
    statements = [*_failures(result)] if result.budgets else [_tally(result)]
    word = "Met" if statements else "Passed"
    for check in result.checks:
        if check.checked and not check.fails:
            statements.append(_on_limit(word, check, result))
    if result.large_rises:
        # Whoever reads only the first line must not miss these.
        names = ", ".join(check.budget.name for check in result.large_rises)
        first = statements[0]
        statements[0] = first._replace(summary=f"{first.summary} Large rise in {names}.")
    statements += [_on_limit("Large rise", check, result) for check in result.large_rises]
    if result.budgets and (left_out := "; ".join(_left_out(result))):
        statements.append(VerdictLine(f"Not checked: {left_out}."))
    return statements


def _tally(result: Comparison[Any]) -> VerdictLine:
    outcomes = Counter(change.outcome for change in result.changes)
    moved = Counter("slower" if each.outcome == SLOWER else "faster" for each in result.moved)
    slight = outcomes[SLOWER] + outcomes[FASTER] - moved.total()
    moved.update({f"within {result.notable_percent:g}%": slight, "unchanged": outcomes[SAME]})
    counts = ", ".join(f"{count:,} {words}" for words, count in moved.items() if count)
    summary = f"Of {counted(len(result.compared), result.SUBJECT)}: {counts}."
    if not result.compared:
        summary = "Nothing is left to compare."
    if not result.lost or result.is_a_choice:
        return VerdictLine(summary)
    return VerdictLine(
        f"{summary} Measured in OLD, but {_losses(result)}", _first(result.lost, result)
    )


def _failures(result: Comparison[Any]) -> Iterator[VerdictLine]:
    yield from (_on_limit("Failed", check, result) for check in result.checks if check.over)
    if result.lost:
        opening = "measured" if result.compared else "nothing is left to compare. Measured"
        summary = f"Failed: {opening} in OLD, but {_losses(result)}"
        yield VerdictLine(summary, _first(result.lost, result))
    # What failed to run lacks every figure, and is told once.
    names: dict[tuple[CostChange, ...], dict[str, None]] = {}
    for check in (each for each in result.checks if each.unchecked):
        names.setdefault(tuple(check.unchecked), {})[check.budget.name] = None
    for changes, each in names.items():
        summary = f"Failed: {_cases(changes, result)} gave no figure for {', '.join(each)}."
        yield VerdictLine(summary, _first(changes, result))


def _losses(result: Comparison[Any]) -> str:
    outcomes = Counter(change.outcome for change in result.lost)
    return " and ".join(f"{outcomes[o]:,} {w}" for o, w in _FATES.items() if outcomes[o]) + "."


def _first(changes: Iterable[CostChange], result: Comparison[Any]) -> str:
    """One that broke says more than one that is missing."""
    change = min(changes, key=lambda each: not each.new.reason)
    reason = f": {change.new.reason.removesuffix('.')}" if change.new.reason else ""
    return f"One is {result.words(change)}{reason}."


def _on_limit(word: str, check: BudgetCheck, result: Comparison[Any]) -> VerdictLine:
    budget, worst = check.budget, check.worst
    metric = result.metric if budget.name == COST else None
    limit = f"{budget.limit:g}%" if budget.kind is Kind.PERCENT else _amount(metric, budget.limit)
    summary = f"{word}: {_claim(check, _NOUNS.get(budget.name, result.SUBJECT))} {limit}."
    assert worst.new
    old, new = worst.values
    # For flash, a reader must learn which size was checked.
    of = _FLASH_OF.get(worst.new.quantity, "")
    if not (budget.is_ceiling or new > old or of):
        return VerdictLine(summary)
    text = _amount(metric, new)
    if worst.old and old != new:
        share = f" ({100 * (new - old) / old:+,.2f}%)" if old else ""
        text = _amount(metric, old, new) + share
    place = f", in {result.words(worst.change)}" if check.over else ""
    return VerdictLine(summary, f"Worst: {text}{of}, {worst.origin}{place}.")


def _claim(check: BudgetCheck, noun: str) -> str:
    """All of a sentence but the limit."""
    over, is_ceiling = len(check.over), check.budget.is_ceiling
    missed = f"{'are' if over > 1 else 'is'} above" if is_ceiling else "rose by more than"
    if len(check.checked) > 1:
        count = f"{over:,}" if over else "none"
        return f"{count} of {counted(len(check.checked), noun)} {missed}"
    met = "is within" if is_ceiling else "did not rise by more than"
    return f"the {noun} {missed if over else met}"


def _amount(metric: str | None, *values: float) -> str:
    """With every digit, since a figure may be over its limit by one. No metric means bytes."""
    if metric == "cpu_ns":
        texts = [f"{value / 1e6:,.6f}".rstrip("0").rstrip(".") for value in values]
        return f"{' to '.join(texts)} ms of CPU time"
    unit = METRICS[metric].short_unit if metric else "bytes"
    return f"{' to '.join(f'{value:,.0f}' for value in values)} {unit}"


def _left_out(result: Comparison[Any]) -> Iterator[str]:
    default = next((each for each in result.changes if each.new.is_default_peer), None)
    if default and not all(check.holds_default_peer for check in result.checks):
        but = ", but for its bytes" if any(each.name == BYTES for each in result.budgets) else ""
        yield f"the {default.labels['peer']}, which is the default peer and not yours{but}"
    peers = {change.labels.get("peer") for change in result.changes}
    if len(others := set(PEERS) - peers) == 1 and any(b.name == BYTES for b in result.budgets):
        yield f"the bytes that the {others.pop()} sends"
    if added := [change for check in result.checks for change in check.without_baseline]:
        yield f"a rise in {_cases(added, result)} for which OLD has no figure"
    changes = [c for c in result.changes if c.new.status == "unsupported" and c.outcome not in LOST]
    if changes:
        yield f"{_cases(changes, result)} that the build does not support"


def _cases(changes: Iterable[CostChange], result: Comparison[Any]) -> str:
    """The two peers of a configuration count once."""
    cases = {tuple((each.labels | {"peer": None}).values()) for each in changes}
    return counted(len(cases), result.CASE)
