"""`tlscost explain`."""

from collections.abc import Callable, Iterable
from typing import Annotated

import typer

from tlscost.cli import options, reading
from tlscost.cli.options import axes as axis_options
from tlscost.cli.options.quantities import size_of
from tlscost.cli.output import Format, print_sections, print_title, say
from tlscost.errors import InputError
from tlscost.store.cell import Cell, group_choice
from tlscost.store.measurements import Measurement
from tlscost.text.formatting import some
from tlscost.tls.groups import OF_THE_LEVEL

_AXES: dict[str, Callable[[Cell], object]] = {
    "--protocol": lambda cell: cell.protocol,
    "--resume": lambda cell: cell.resume,
    "--client-auth": lambda cell: cell.client_auth,
    "--groups": group_choice,
    "--key-exchanges": lambda cell: cell.key_exchange,
}


def explain(
    *,
    folder: options.Folder = None,
    target: options.ReferenceTarget = None,
    library: options.ReferenceLibrary = None,
    selection: options.ChosenSuites,
    axes: axis_options.ChosenAxes,
    levels: options.Levels = None,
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
    """Show where one cell's cost goes: by component, message, operation and function.

    --suites must leave one suite. Of its cells, this takes the plainest: level normal, a full
    handshake, no client certificate and the level's group, unless flags choose another.
    """
    payload_bytes = size_of("--bytes", payload)
    data = reading.narrow(
        reading.open_results(folder, target, library), selection, levels, peer, axes
    )
    from tlscost.analysis.data.axes import name_of
    from tlscost.analysis.views import explanation

    cell = _choose_cell(data.measurements.values(), payload_bytes)
    data = data.where(lambda each: each == cell)
    sections, remarks = explanation.explain(data, cell, reading.choose_metric(data, metric), top)
    if output_format.is_for_people:
        title = f"{name_of(cell)} at level {cell.level}, with {cell.payload_bytes:,} bytes"
        print_title(f"{title} of payload", output_format, is_first=True)
    print_sections(data.labelled(sections), output_format)
    for remark in remarks:
        say(remark)


def _choose_cell(measured: Iterable[Measurement], payload_bytes: int | None) -> Cell:
    def plainness(each: Measurement) -> tuple[object, ...]:
        cell = each.cell
        is_usual = group_choice(cell) == OF_THE_LEVEL
        # A suite of TLS 1.3 is most often used with a certificate.
        has_certificate = cell.suite.has_certificate
        flaws = (each.status != "ok", cell.level != "normal", cell.variant.rank, not is_usual)
        return *flaws, not has_certificate, not cell.suite.has_ec_key, cell.rank

    cells = list(dict.fromkeys(each.cell for each in sorted(measured, key=plainness)))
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
        flags = [flag for flag, of in _AXES.items() if len(set(map(of, matching))) > 1]
        choosers = ", ".join(["--levels", *flags])
        say(f"This is one of the suite's {len(matching)} cells; {choosers} and --bytes choose.")
    return matching[0]
