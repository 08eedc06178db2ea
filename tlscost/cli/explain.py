"""`tlscost explain`."""

from dataclasses import replace
from typing import Annotated

import typer

from tlscost.cli import options, reading
from tlscost.cli.output import Format, print_sections, print_title, say, some
from tlscost.errors import InputError
from tlscost.measurements import Cell
from tlscost.quantities import parse_size


def explain(
    folder: options.Folder = None,
    target: options.ReferenceTarget = None,
    suites: options.Suites = None,
    suites_file: options.SuitesFile = None,
    levels: options.Levels = None,
    payload: Annotated[
        str | None,
        typer.Option("--bytes", metavar="SIZE", help="The cell's payload. Default: the smallest."),
    ] = None,
    peer: options.ChosenPeer = None,
    metric: options.ChosenMetric = None,
    top: Annotated[
        int, typer.Option(min=1, max=10_000, metavar="N", help="How many functions to list.")
    ] = 10,
    output_format: options.OutputFormat = Format.TABLE,
) -> None:
    """Show where one cell's cost goes: by component, message, operation and function.

    --suites must leave one suite. Of several levels, it takes normal, or else the lowest.
    """
    payload_bytes = None if payload is None else parse_size("--bytes", payload)
    selection = options.chosen_suites(suites, suites_file)
    data = reading.narrow(reading.open_results(folder, target), selection, levels, peer)
    from tlscost.analysis import explanation

    cell = _choose_cell({cell for cell, _ in data.measurements}, payload_bytes)
    data = replace(data, measurements={k: m for k, m in data.measurements.items() if k[0] == cell})
    sections, remarks = explanation.explain(data, cell, reading.choose_metric(data, metric), top)
    if output_format.is_for_people:
        title = f"{cell.suite.name} at level {cell.level}, with {cell.payload_bytes:,} bytes"
        print_title(f"{title} of payload", output_format, is_first=True)
    print_sections(data.labelled(sections), output_format)
    for remark in remarks:
        say(remark)


def _choose_cell(measured: set[Cell], payload_bytes: int | None) -> Cell:
    cells = sorted(measured, key=lambda cell: (cell.level != "normal", cell.rank))
    names = list(dict.fromkeys(cell.suite.name for cell in cells))
    if len(names) > 1:
        raise InputError(
            f"explain takes one suite, and there are {len(names)}. "
            f"Pass --suites with one of: {some(names, 4)}."
        )
    matching = [cell for cell in cells if payload_bytes in (None, cell.payload_bytes)]
    if not matching:
        sizes = sorted({cell.payload_bytes for cell in cells})
        raise InputError(f"no cell has that payload. Pass --bytes with one of: {some(sizes)}.")
    if len(matching) > 1:
        say(f"This is one of the suite's {len(matching)} cells; --levels and --bytes choose.")
    return matching[0]
