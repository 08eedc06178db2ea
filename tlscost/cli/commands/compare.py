"""`tlscost compare`."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from tlscost.cli import options, reading
from tlscost.cli.commands import compare_primitives
from tlscost.cli.commands.comparison_answer import enforce_budget, note_absent, print_answer
from tlscost.cli.options import axes as axis_options
from tlscost.cli.options import primitives as primitive_options
from tlscost.cli.output import Format
from tlscost.metrics import PEERS
from tlscost.profiler.backends.registry import OPERATION_OF
from tlscost.store.cell import Cell, CellFilter
from tlscost.text.quantities import parse_percent
from tlscost.tls.selection import Selection, select, selector_words
from tlscost.tls.suites import catalogue
from tlscost.workflows import results

if TYPE_CHECKING:
    from tlscost.analysis.compare.handshakes import Comparison


def compare(
    *,
    old: Annotated[Path, typer.Argument(metavar="OLD", help="The results to measure against.")],
    new: Annotated[Path, typer.Argument(metavar="NEW", help="The results after a change.")],
    fail_above: Annotated[
        str | None,
        typer.Option(
            metavar="PERCENT",
            help="Exit with 3 if a peer's handshake, or a primitive, got dearer by more than "
            "this, as 2%, or if it has lost its number.",
        ),
    ] = None,
    metric: options.ChosenMetric = None,
    suites: options.Suites = None,
    suites_file: options.SuitesFile = None,
    levels: options.Levels = None,
    peer: options.ChosenPeer = None,
    protocols: axis_options.Protocols = None,
    resumptions: axis_options.Resumptions = None,
    client_auths: axis_options.ClientAuths = None,
    groups: axis_options.Groups = None,
    key_exchanges: axis_options.KeyExchanges = None,
    primitives: primitive_options.ChosenPrimitives,
    top: Annotated[
        int, typer.Option(min=1, max=10_000, metavar="N", help="How many rows a table shows.")
    ] = 10,
    output_format: options.OutputFormat = Format.TABLE,
) -> None:
    """Show what changed between two runs: which cells, operations, functions and settings."""
    budget = None if fail_above is None else parse_percent("--fail-above", fail_above)
    selection = options.chosen_suites(suites, suites_file)
    lists = protocols, resumptions, client_auths, groups, key_exchanges
    axes = axis_options.chosen_axes(*lists)
    asked = metric.value if metric else None
    if primitives or any(map(results.holds_primitives, (old, new))):
        reading.refuse_handshake_flags(
            {"--suites": selection, "--levels": levels, "--peer": peer, **axes.by_flag}
        )
        compare_primitives.compare_folders(
            (old, new), primitives, asked, budget, top, output_format
        )
        return
    level_names = options.levels_to_read(levels)

    def is_chosen(cell: Cell) -> bool:
        has_suite = selection is None or selection.holds(cell.suite)
        return has_suite and cell.level in level_names and axes.holds(cell)

    before, after = reading.open_results(old), reading.open_results(new)
    from tlscost.analysis.compare import handshakes

    peers = (peer.value,) if peer else PEERS
    result = handshakes.compare(before, after, asked, is_chosen, peers, budget)
    named_axes = axis_options.chosen_axes(*map(_unless_all, lists))
    note_absent(_absent(result, selection, suites, levels, named_axes), budget)
    _print(result, top, output_format)
    enforce_budget(result, "--suites, --levels or --peer")


def _unless_all(texts: list[str] | None) -> list[str] | None:
    """`all` stands for what the folders hold, and names nothing."""
    return None if "all" in selector_words(",".join(texts or []).lower()) else texts


def _absent_suites(selection: Selection, texts: list[str], cells: set[Cell]) -> list[str]:
    suites = {cell.suite for cell in cells}
    named = sorted(selection.named - {suite.id for suite in suites})
    absent = [catalogue()[suite_id].name for suite_id in named]
    absent += sorted(selection.key_exchanges - {suite.key_exchange for suite in suites})
    for word in (word for text in texts for word in selector_words(text)):
        glob = select(word)
        if not (glob.named or glob.key_exchanges or any(map(glob.holds, suites))):
            absent.append(word)
    return absent


def _absent(
    result: Comparison,
    selection: Selection | None,
    suites: list[str] | None,
    levels: list[str] | None,
    axes: CellFilter,
) -> list[str]:
    has_budget = result.budget_percent is not None
    cells = {
        cell
        for change in result.changes
        for cell in change.pair
        if cell and (not has_budget or "ok" in (change.old.status, change.new.status))
    }
    absent = _absent_suites(selection, suites or [], cells) if selection else []
    absent += sorted(set(options.named_levels(levels)) - {cell.level for cell in cells})
    return absent + axes.absent_from(cells)


def _probes(result: Comparison) -> dict[str, list[str]]:
    """Each operation's functions, without those of a protocol that is not compared."""
    has_tls13 = any(cell.suite.is_tls13 for pair in result.pairing.matched for cell in pair)
    probes: dict[str, list[str]] = {}
    for function, operation in OPERATION_OF.items():
        if has_tls13 or "tls13" not in function:
            probes.setdefault(operation, []).append(function)
    return probes


def _print(result: Comparison, top: int, output_format: Format) -> None:
    from tlscost.analysis.compare.handshake_tables import (
        all_rows,
        findings,
        sources,
        telling_rows,
        warnings,
    )

    lines = [f"Beware: {warning}." for warning in warnings(result)]
    if output_format.is_for_people:
        probes = _probes(result)
        lines = [*findings(result, probes), *lines, *sources(result)]
        print_answer(result.verdict, lines, telling_rows(result, top, probes), output_format)
    else:
        print_answer(result.verdict, lines, all_rows(result, top), output_format)
