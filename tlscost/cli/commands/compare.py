"""`tlscost compare`."""

from __future__ import annotations

import html
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from tlscost.cli import options, reading
from tlscost.cli.options import axes as axis_options
from tlscost.cli.options import primitives as primitive_options
from tlscost.cli.output import Format, print_lines, print_rows, print_sections, say
from tlscost.errors import LimitError
from tlscost.text.formatting import printable
from tlscost.text.quantities import parse_percent
from tlscost.tls.cipher_strings import is_cipher_string
from tlscost.tls.selection import selector_words
from tlscost.workflows import results

if TYPE_CHECKING:
    from tlscost.analysis.compare.comparison import Comparison


def compare(
    *,
    old: Annotated[Path, typer.Argument(metavar="OLD", help="The results to measure against.")],
    new: Annotated[Path, typer.Argument(metavar="NEW", help="The results after a change.")],
    fail_above: Annotated[
        str | None,
        typer.Option(
            metavar="PERCENT",
            help="Exit with 3 if a peer's handshake, or a primitive, got slower by more than "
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
    """Show what changed between two runs: which suites, operations, functions and settings."""
    budget = None if fail_above is None else parse_percent("--fail-above", fail_above)
    lists = protocols, resumptions, client_auths, groups, key_exchanges
    selection = options.chosen_suites(suites, suites_file)
    choice = axis_options.chosen_handshakes(selection, axis_options.chosen_axes(*lists), levels)
    asked = metric.value if metric else None
    reading.stop_collecting_garbage()
    from tlscost.workflows.compare import compare_handshakes, compare_primitives

    result: Comparison[Any]
    if primitives or any(map(results.holds_primitives, (old, new))):
        reading.refuse_handshake_flags({**axis_options.flags_of(choice), "--peer": peer})
        result = compare_primitives((old, new), primitives, asked, budget, say)
        narrowing = "--operations or --sizes"
    else:
        named = axis_options.chosen_axes(*map(_unless_all, lists))
        side = peer and peer.value
        typed = [text for text in suites or () if not is_cipher_string(text)]
        result = compare_handshakes(
            (old, new), choice, side, asked, budget, say, suite_lists=typed, named_axes=named
        )
        narrowing = "--suites, --levels or --peer"
    _print(result, top, output_format)
    if result.fails:
        hint = f" If some were dropped on purpose, narrow with {narrowing}." if result.lost else ""
        raise LimitError(f"--fail-above {budget:g}% is not met.{hint}")


def _unless_all(texts: list[str] | None) -> list[str] | None:
    """`all` stands for what the folders hold, and names nothing."""
    return None if "all" in selector_words(",".join(texts or []).lower()) else texts


def _print(result: Comparison[Any], top: int, output_format: Format) -> None:
    warnings = [f"Beware: {warning}." for warning in result.warnings()]
    if not output_format.is_for_people:
        print_sections(result.all_rows(top), output_format)
        for line in (result.verdict, *warnings):
            say(line)
        return
    lines, sections = [*result.findings(), *warnings, *result.sources()], result.tables(top)
    if output_format is Format.TABLE:
        print_lines([result.verdict, "", *lines], output_format)
        if sections:
            print()
            print_sections(sections, output_format)
    else:
        print(f"**{result.verdict}**\n")
        print_lines((f"- {line}" for line in lines), output_format)
        for section in sections:
            print(f"\n<details><summary>{html.escape(printable(section.title))}</summary>\n")
            print_rows(section.rows, section.shown, output_format, section.caption)
            print("\n</details>")
    sys.stdout.flush()
