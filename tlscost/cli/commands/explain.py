"""`tlscost explain`."""

from typing import Annotated

import typer

from tlscost.cli import options, reading
from tlscost.cli.options import axes as axis_options
from tlscost.cli.options.quantities import size_of
from tlscost.cli.output import Format, print_sections, print_title, say
from tlscost.workflows import results


def explain(
    *,
    folder: options.Folder = None,
    target: options.ReferenceTarget = None,
    library: options.ReferenceLibrary = None,
    choice: axis_options.ChosenHandshakes,
    payload: Annotated[
        str | None,
        typer.Option(
            "--bytes", metavar="SIZE", help=f"{options.BYTES_HELP} Default: the least measured."
        ),
    ] = None,
    peer: options.ChosenPeer = None,
    metric: options.ChosenMetric = None,
    top: Annotated[
        int, typer.Option(min=1, max=10_000, metavar="N", help="How many functions to list.")
    ] = 10,
    output_format: options.OutputFormat = Format.TABLE,
) -> None:
    """Show where one configuration's cost goes: by component, message, operation and function.

    --suites must leave one suite. Of its configurations, this takes the plainest: level normal, a
    full handshake, no client certificate and the level's group, unless flags choose another.
    """
    payload_bytes = size_of("--bytes", payload)
    reading.stop_collecting_garbage()
    data = results.open_handshakes(folder, target, library, note=say)
    data = results.narrow(data, choice, say, peer and peer.value)
    from tlscost.analysis.data.axes import name_of
    from tlscost.analysis.views import explanation

    cell = explanation.plainest_cell(data.measurements.values(), payload_bytes, say)
    data = data.where(lambda each: each == cell)
    sections, remarks = explanation.explain(data, cell, reading.choose_metric(data, metric), top)
    if output_format.is_for_people:
        title = f"{name_of(cell)} at level {cell.level}, with {cell.payload_bytes:,} bytes"
        print_title(f"{title} of payload", output_format, is_first=True)
    print_sections(data.labelled(sections), output_format)
    for remark in remarks:
        say(remark)
