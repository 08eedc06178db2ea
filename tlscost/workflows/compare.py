"""Opens two results folders, compares what was chosen of them, and tells what neither holds."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from tlscost.analysis.compare import handshakes, primitives
from tlscost.errors import InputError
from tlscost.metrics import PEERS
from tlscost.store.cell import Cell, CellFilter, HandshakeChoice
from tlscost.text.formatting import some
from tlscost.tls.selection import Selection, select, selector_words
from tlscost.workflows import results


def compare_handshakes(
    folders: tuple[Path, Path],
    choice: HandshakeChoice,
    peer: str | None,
    metric: str | None,
    budget_percent: float | None,
    note: results.Note,
    *,
    suite_lists: Sequence[str] = (),
    named_axes: CellFilter | None = None,
) -> handshakes.HandshakeComparison:
    """`suite_lists` are as typed, and `named_axes` leaves out those that were chosen as `all`."""
    old, new = (results.open_handshakes(each, note=note) for each in folders)
    peers = (peer,) if peer else PEERS
    result = handshakes.compare(old, new, metric, choice.holds, peers, budget_percent, _probes)
    cells = {cell for change in result.answered for cell in change.pair if cell}
    absent = replace(choice, axes=named_axes or choice.axes).absent_from(cells)
    if choice.suites:
        absent += _absent_families(choice.suites, suite_lists, cells)
    _note_absent(absent, budget_percent, note)
    return result


def compare_primitives(
    folders: tuple[Path, Path],
    choice: results.PrimitiveChoice,
    metric: str | None,
    budget_percent: float | None,
    note: results.Note,
) -> primitives.PrimitiveComparison:
    old, new = (results.open_primitives(each, note=note) for each in folders)
    # A user's operation may be in one folder alone.
    both = replace(new, measurements=old.measurements | new.measurements)
    chosen = {key[:2] for key in choice.of(both).measurements}
    result = primitives.compare(old, new, metric, chosen, budget_percent)
    cases = [(each.labels["operation"], each.labels["size_bytes"]) for each in result.answered]
    _note_absent(choice.absent_from(both, cases), budget_percent, note)
    return result


def _probes(library_name: str) -> Mapping[str, str]:
    # Late, since the backends take a while to import.
    from tlscost.profiler.backends.registry import backend_named

    return backend_named(library_name).operation_of


def _absent_families(selection: Selection, texts: Sequence[str], cells: set[Cell]) -> list[str]:
    """The key exchanges and globs that match none of the cells."""
    suites = {cell.suite for cell in cells}
    absent = sorted(selection.key_exchanges - {suite.key_exchange for suite in suites})
    for word in (word for text in texts for word in selector_words(text)):
        glob = select(word)
        if not (glob.named or glob.key_exchanges or any(map(glob.holds, suites))):
            absent.append(word)
    return absent


def _note_absent(absent: Sequence[str], budget_percent: float | None, note: results.Note) -> None:
    if absent and budget_percent is not None:
        raise InputError(
            f"neither folder holds a number for {some(absent)}. Run that too, or do not name it."
        )
    results.note_absent(absent, note)
