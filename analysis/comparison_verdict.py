"""A comparison in a few sentences."""

from collections import Counter

from tlscost.analysis.comparison import Comparison
from tlscost.analysis.comparison_changes import BROKEN, CHEAPER, DEARER, MISSING, SAME, Change
from tlscost.analysis.comparison_functions import MOST_OF_A_CHANGE
from tlscost.analysis.comparison_settings import (
    CELL,
    CHOSEN,
    KEYS,
    LIBRARY,
    LINK,
    MACRO,
    SEED,
    TUNING,
)
from tlscost.analysis.comparison_tables import Probes, cell_words
from tlscost.cost_model import OTHER
from tlscost.manifest import is_imported
from tlscost.wording import SHORT_UNITS, brief, counted

_MOST_NAMED = 3
_NOTABLE_SHARE = 0.05
_CLOCKED = ("cpu_ns", "cycles")


def verdict(comparison: Comparison) -> str:
    """It counts a handshake once for each peer."""
    budget_percent = comparison.budget_percent
    outcomes = Counter(change.outcome for change in comparison.changes)
    compared = counted(len(comparison.compared), "handshake cost")
    losses = [
        f"{outcomes[outcome]:,} {words}"
        for outcome, words in ((BROKEN, "now failed or unsupported"), (MISSING, "missing from NEW"))
        if outcomes[outcome]
    ]
    lost = f" Measured in OLD, but {' and '.join(losses)}." * bool(losses)
    if not comparison.compared:
        failed = "Failed: nothing" if budget_percent is not None else "Nothing"
        return f"{failed} is left to compare.{lost}"
    if budget_percent is None:
        moved = Counter(change.outcome for change in comparison.moved)
        slight = f"within {comparison.notable_percent:g}%"
        moved[slight] = outcomes[DEARER] + outcomes[CHEAPER] - moved.total()
        moved["unchanged"] = outcomes[SAME]
        counts = [f"{count:,} {words}" for words, count in moved.items() if count]
        return f"Of {compared}: {', '.join(counts)}.{lost}"
    over = len(comparison.over_budget)
    rose = f"{over or 'none'} of {compared} rose by more than {budget_percent:g}%"
    return f"{'Failed' if comparison.fails else 'Passed'}: {rose}.{lost}"


def findings(comparison: Comparison, probes: Probes) -> list[str]:
    """The largest rise and the largest fall, each with its causes, and what a user changed."""
    lines = [
        _finding(comparison, change, probes)
        for outcome in (DEARER, CHEAPER)
        for change in [each for each in comparison.moved if each.outcome == outcome][:1]
    ]
    kinds = {each.kind for each in comparison.settings}
    # Within one release, any macro that differs is a user's doing.
    of_a_file = () if kinds & {CHOSEN, LIBRARY} else (TUNING, MACRO)
    for wanted, opening in (
        ((CHOSEN,), "Set by a flag"),
        (of_a_file, "Options that differ"),
        ((LINK,), "Link settings"),
        ((CELL,), "These cells are not alike, and are paired across"),
    ):
        named = [
            f"{each.setting} ({each.old_value} to {each.new_value})"
            for each in comparison.settings
            if each.kind in wanted
        ]
        more = f" and {len(named) - _MOST_NAMED} more" * (len(named) > _MOST_NAMED)
        lines += [f"{opening}: {', '.join(named[:_MOST_NAMED])}{more}."] * bool(named)
    return lines


def _finding(comparison: Comparison, change: Change, probes: Probes) -> str:
    old, new = (brief(change.figures[side], comparison.metric) for side in ("old", "new"))
    blamed, explained = [], 0.0
    for operation in change.causes(change.operations)[:_MOST_NAMED]:
        before, after = change.operations[operation]
        if explained < MOST_OF_A_CHANGE:
            blamed.append(operation)
        explained += (after - before) / change.figures["change"]
    text = (
        f"Largest {'rise' if change.outcome == DEARER else 'fall'}: {change.percent:+,.2f}%, "
        f"from {old} to {new}, in {cell_words(comparison, change)}. Mostly in "
        + ", ".join("other code" if each == OTHER else each for each in blamed)
    )
    functions = comparison.functions(change)
    if isinstance(functions, str):
        probed = " or ".join(probes.get(blamed[0], ()))
        inside = f"; {blamed[0]} is {probed} with all that it calls" * bool(probed)
        return f"{text}{inside}. No deeper function can be named: {functions}."
    holder = functions.innermost_holding(change.figures["change"])
    parts = [f"{text}.", *[f"Most of it lies under {holder}."] * bool(holder)]
    parts += [f"Own cost moved most in {name}." for name in change.causes(functions.costs)[:1]]
    fates = {functions.fate(name): name for name in reversed(functions.most_moved(0))}
    parts += [
        f"{name} {fate}."
        for fate, name in fates.items()
        if fate and max(functions.costs[name]) >= _NOTABLE_SHARE * abs(change.figures["change"])
    ]
    return " ".join(parts)


def warnings(comparison: Comparison) -> list[str]:
    found = []
    names = [each.setting for each in comparison.settings]
    if any(name == SEED or name.startswith(f"{KEYS} ") for name in names):
        found.append(
            "the keys or seeds differ, which by itself moves a public-key operation; "
            "give both runs the same --credentials and --seed"
        )
    if comparison.metric in _CLOCKED and "papi" in comparison.engines:
        found.append(
            f"{comparison.metric} drifts with the machine and its load, often by more than a "
            "budget; a run with --engines callgrind gives cest, which repeats"
        )
    if is_imported(comparison.old.manifest) or is_imported(comparison.new.manifest):
        found.append("imported results do not tell their build, so its settings are not compared")
    if any("server" in data.manifest for data in (comparison.old, comparison.new)):
        found.append("a connection to a real server has real randomness, so no two cost the same")
    if failing := [c for c in comparison.changes if c.new.status == "failed" and not c.old.total]:
        cells = counted(len({change.pair for change in failing}), "cell")
        found.append(f"NEW failed in {cells} for which OLD has no number either")
    return found


def sources(comparison: Comparison) -> list[str]:
    old, new = (data.provenance(comparison.metric) for data in (comparison.old, comparison.new))
    lines = [f"Both: {old}"] if old == new else [f"OLD: {old}", f"NEW: {new}"]
    return [f"Costs are in {SHORT_UNITS[comparison.metric]}, for each peer of each cell.", *lines]
