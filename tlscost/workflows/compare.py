"""All that `compare` does: reads the budgets, opens the folders, and compares what was chosen."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from tlscost.analysis.compare import handshakes
from tlscost.analysis.compare import primitives as of_primitives
from tlscost.analysis.compare.budgets import Budget, parse_budgets
from tlscost.analysis.compare.comparison import Comparison
from tlscost.errors import InputError
from tlscost.metrics import PEERS
from tlscost.store.cell import Cell
from tlscost.text.formatting import some
from tlscost.tls.cipher_strings import is_cipher_string
from tlscost.tls.selection import Selection, select, selector_words
from tlscost.workflows import inputs, results
from tlscost.workflows.flags import Flags


def compare(old: Path, new: Path | None, flags: Flags) -> Comparison[Any]:
    """One folder alone is held against ceilings. A missed budget is the result's `failure`."""
    limits = parse_budgets(flags.texts("--budget"), flags.text("--fail-above"))
    selection, levels = inputs.suite_selection(flags), flags.texts("--levels")
    choice = inputs.handshake_choice(selection, inputs.axes(flags), levels)
    primitives, peer = inputs.primitive_choice(flags), flags.choice("--peer", PEERS)
    metric, note = inputs.metric(flags), flags.note
    if new is None:
        _require_ceilings(limits)
    earlier, later = (old, new) if new else (None, old)
    result: Comparison[Any]
    if primitives or any(map(results.holds_primitives, (old, new))):
        inputs.refuse_handshake_flags({**inputs.flags_of(choice), "--peer": peer})
        result, absent = _compare_primitives(earlier, later, primitives, metric, limits, note)
    else:
        before = results.open_handshakes(earlier, note=note) if earlier else None
        after = results.open_handshakes(later, note=note)
        peers = (peer,) if peer else PEERS
        result = handshakes.compare(before, after, metric, choice.holds, peers, limits, _probes)
        cells = {cell for change in result.answered for cell in change.pair if cell}
        absent = replace(choice, axes=inputs.named_axes(flags)).absent_from(cells)
        if choice.suites:
            absent += _absent_families(choice.suites, flags.texts("--suites"), cells)
    if absent and limits:
        lacks = "neither folder holds a" if earlier else f"{later} holds no"
        raise InputError(f"{lacks} number for {some(absent)}. Run that too, or do not name it.")
    results.note_absent(absent, note)
    return result


def _require_ceilings(budgets: Sequence[Budget]) -> None:
    if rise := next((each for each in budgets if not each.is_ceiling), None):
        raise InputError(
            f"{rise.flag} limits a rise, which takes two folders. Pass OLD and NEW, "
            "or give only ceilings, as --budget heap=40kB."
        )
    if not budgets:
        raise InputError(
            "there is nothing to compare one folder with. Pass OLD and NEW, "
            "or a ceiling, as --budget heap=40kB."
        )


def _compare_primitives(
    earlier: Path | None,
    later: Path,
    choice: results.PrimitiveChoice,
    metric: str | None,
    budgets: Sequence[Budget],
    note: results.Note,
) -> tuple[of_primitives.PrimitiveComparison, list[str]]:
    """And what was named, but is not there."""
    old = results.open_primitives(earlier, note=note) if earlier else None
    new = results.open_primitives(later, note=note)
    # A user's operation may be in one folder alone.
    both = replace(new, measurements=(old or new).measurements | new.measurements)
    chosen = {key[:2] for key in choice.of(both).measurements}
    result = of_primitives.compare(old, new, metric, chosen, budgets)
    cases = [(each.labels["operation"], each.labels["size_bytes"]) for each in result.answered]
    return result, choice.absent_from(both, cases)


def _probes(library_name: str) -> Mapping[str, str]:
    # Late, since the backends take a while to import.
    from tlscost.profiler.backends.registry import backend_named

    return backend_named(library_name).operation_of


def _absent_families(selection: Selection, texts: Sequence[str], cells: set[Cell]) -> list[str]:
    """The key exchanges and globs that match none of the cells."""
    suites = {cell.suite for cell in cells}
    absent = sorted(selection.key_exchanges - {suite.key_exchange for suite in suites})
    lists = (text for text in texts if not is_cipher_string(text))
    for word in (word for text in lists for word in selector_words(text)):
        glob = select(word)
        if not (glob.named or glob.key_exchanges or any(map(glob.holds, suites))):
            absent.append(word)
    return absent
