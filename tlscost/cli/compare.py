"""`tlscost compare`."""

from __future__ import annotations

import html
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from tlscost.cli import axis_options, options, reading
from tlscost.cli.output import Format, print_rows, print_sections, print_text, say, some
from tlscost.cost_model import PEERS
from tlscost.errors import InputError, LimitError
from tlscost.groups import OF_THE_LEVEL
from tlscost.levels import LEVEL_NAMES, LEVELS
from tlscost.measurements import Cell
from tlscost.profiler.probe_flags import OPERATION_OF
from tlscost.quantities import parse_percent
from tlscost.selection import Selection
from tlscost.suites import catalogue
from tlscost.variants import parse_choices
from tlscost.wording import printable

if TYPE_CHECKING:
    from tlscost.analysis.comparison import Comparison


def compare(
    old: Annotated[Path, typer.Argument(metavar="OLD", help="The results to measure against.")],
    new: Annotated[Path, typer.Argument(metavar="NEW", help="The results after a change.")],
    fail_above: Annotated[
        str | None,
        typer.Option(
            metavar="PERCENT",
            help="Exit with 3 if a peer's handshake got dearer by more than this, as 2%, "
            "or if it has lost its number.",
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
    top: Annotated[
        int, typer.Option(min=1, max=10_000, metavar="N", help="How many rows a table shows.")
    ] = 10,
    output_format: options.OutputFormat = Format.TABLE,
) -> None:
    """Show what changed between two runs: which cells, operations, functions and settings."""
    budget = None if fail_above is None else parse_percent("--fail-above", fail_above)
    selection = options.chosen_suites(suites, suites_file)
    axes = {
        "level": parse_choices("--levels", ",".join(levels), LEVEL_NAMES) if levels else [],
        "protocol": axis_options.chosen_protocols(protocols),
        "resume": axis_options.chosen_resumptions(resumptions),
        "client_auth": axis_options.chosen_client_auths(client_auths),
    }
    is_chosen = _chooser(
        selection,
        axes,
        axis_options.chosen_groups(groups),
        axis_options.chosen_key_exchanges(key_exchanges),
    )
    before, after = reading.open_results(old), reading.open_results(new)
    from tlscost.analysis import comparison, comparison_tables, comparison_verdict

    peers = (peer.value,) if peer else PEERS
    asked = metric.value if metric else None
    result = comparison.compare(before, after, asked, is_chosen, peers, budget)
    _check_named_suites(result, selection)
    verdict = comparison_verdict.verdict(result)
    warnings = [f"Beware: {warning}." for warning in comparison_verdict.warnings(result)]
    if output_format.is_for_people:
        _print_for_people(result, verdict, warnings, top, output_format)
    else:
        print_sections(comparison_tables.all_rows(result, top), output_format)
        for line in (verdict, *warnings):
            say(line)
    if result.fails:
        hint = " If cells were dropped on purpose, narrow with --suites, --levels or --peer."
        sys.stdout.flush()
        raise LimitError(f"--fail-above {budget:g}% is not met.{hint * bool(result.lost)}")


def _chooser(
    selection: Selection | None,
    axes: dict[str, list[str]],
    groups: list[str],
    key_exchanges: list[str],
) -> Callable[[Cell], bool]:
    """An empty list allows anything."""

    def has_group(cell: Cell) -> bool:
        level = LEVELS.get(cell.level)
        is_levels = level is None or cell.group in (level.curve, level.dh_group)
        return not cell.group or cell.group in groups or (OF_THE_LEVEL in groups and is_levels)

    return lambda cell: (
        (selection is None or selection.holds(cell.suite))
        and all(getattr(cell, axis) in values for axis, values in axes.items() if values)
        and (not groups or has_group(cell))
        and (not key_exchanges or cell.suite.key_exchange in key_exchanges)
    )


def _check_named_suites(result: Comparison, named: Selection | None) -> None:
    """A budget must not seem to guard a suite that neither run measured."""
    held = {cell.suite_id for pair in result.pairing.pairs for cell in pair if cell}
    absent = [catalogue()[i].name for i in sorted(named.named - held)] if named else []
    if absent and result.budget_percent is not None:
        raise InputError(
            f"neither folder holds {some(absent)}. Run it, or leave it out of --suites."
        )
    if absent:
        say(f"Not measured, and so not shown: {some(absent)}.")


def _print_for_people(
    result: Comparison, verdict: str, warnings: list[str], top: int, output_format: Format
) -> None:
    from tlscost.analysis import comparison_tables as tables
    from tlscost.analysis.comparison_verdict import findings, sources

    probes: dict[str, list[str]] = {}
    for function, operation in OPERATION_OF.items():
        probes.setdefault(operation, []).append(function)
    lines = [*findings(result, probes), *warnings, *sources(result)]
    sections = tables.telling_rows(result, top, probes)
    if output_format is Format.TABLE:
        print_text("\n".join([verdict, "", *lines]), output_format)
        if sections:
            print()
            print_sections(sections, output_format)
        return
    print(f"**{verdict}**\n")
    print_text("\n".join(f"- {line}" for line in lines), output_format)
    for section in sections:
        print(f"\n<details><summary>{html.escape(printable(section.title))}</summary>\n")
        print_rows(section.rows, section.shown, output_format, section.caption)
        print("\n</details>")
