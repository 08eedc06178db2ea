"""A comparison in a few sentences."""

from tlscost.analysis.compare.budget import CHEAPER, DEARER
from tlscost.analysis.compare.changes import Change
from tlscost.analysis.compare.comparison import Comparison
from tlscost.analysis.compare.functions import MOST_OF_A_CHANGE
from tlscost.analysis.compare.settings import setting_sentences, setting_warnings, source_sentences
from tlscost.analysis.compare.tables import Probes, cell_words
from tlscost.metrics import METRICS, OTHER
from tlscost.text.formatting import brief, counted

_MOST_NAMED = 3
_NOTABLE_SHARE = 0.05


def findings(comparison: Comparison, probes: Probes) -> list[str]:
    """The largest rise and the largest fall, each with its causes, and what a user changed."""
    lines = [
        _finding(comparison, change, probes)
        for outcome in (DEARER, CHEAPER)
        for change in [each for each in comparison.moved if each.outcome == outcome][:1]
    ]
    return [*lines, *setting_sentences(comparison.settings)]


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
    found = setting_warnings(comparison.settings, comparison.metric, comparison.engines)
    if comparison.old.manifest.build.imported or comparison.new.manifest.build.imported:
        found.append("imported results do not tell their build, so its settings are not compared")
    if any(data.manifest.server for data in (comparison.old, comparison.new)):
        found.append("a connection to a real server has real randomness, so no two cost the same")
    if failing := [c for c in comparison.changes if c.new.status == "failed" and not c.old.total]:
        cells = counted(len({change.pair for change in failing}), "cell")
        found.append(f"NEW failed in {cells} for which OLD has no number either")
    return found


def sources(comparison: Comparison) -> list[str]:
    old, new = (data.provenance(comparison.metric) for data in (comparison.old, comparison.new))
    unit = f"Costs are in {METRICS[comparison.metric].short_unit}, for each peer of each cell."
    return [unit, *source_sentences(old, new)]
