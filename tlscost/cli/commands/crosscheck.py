"""`tlscost crosscheck`."""

from pathlib import Path
from typing import Annotated

import typer

from tlscost.cli import options, reading
from tlscost.cli.options import axes as axis_options
from tlscost.cli.output import Format, print_sections, print_text, say
from tlscost.errors import InputError
from tlscost.targets import DEFAULT_DEVICE, HOST, parse_target
from tlscost.text.quantities import parse_percent


def crosscheck(
    *,
    first: Annotated[
        Path | None, typer.Argument(metavar="HOST_DIR", help="The host's results.")
    ] = None,
    second: Annotated[
        Path | None, typer.Argument(metavar="DEVICE_DIR", help="An emulated or a real device's.")
    ] = None,
    target: options.ReferenceTarget = None,
    library: options.ReferenceLibrary = None,
    metric: Annotated[
        options.Metric | None,
        typer.Option(case_sensitive=False, help="The host's. Default: cest."),
    ] = None,
    device_metric: Annotated[
        options.Metric | None,
        typer.Option(case_sensitive=False, help="Default: instructions, or a board's cpu_ns."),
    ] = None,
    selection: options.ChosenSuites,
    axes: axis_options.ChosenAxes,
    levels: options.Levels = None,
    tolerance: options.Tolerance = options.DEFAULT_TOLERANCE,
    top: Annotated[
        int | None,
        typer.Option(
            min=1, metavar="N", help="How many deviations to list. Default: 5; in CSV or JSON, all."
        ),
    ] = None,
    output_format: options.OutputFormat = Format.TABLE,
) -> None:
    """Show how well the host's figures predict a device's, and which decisions change.

    The reference results stand in for a folder that is left out.
    """
    tolerance_percent = parse_percent("--tolerance", tolerance)
    if first and first.exists() and not second and not reading.target_in(first).is_host:
        first, second = None, first
    if not (first and second):
        # A reference stands in with the other side's library, if it can.
        chip = parse_target(target) if target else DEFAULT_DEVICE
        lacking = [each for each, folder in ((HOST, first), (chip, second)) if not folder]
        library = reading.reference_library(library, *lacking, like=first or second)
    host = reading.open_results(first, library=None if first else library)
    device = reading.open_results(
        second, target, None if second else library, otherwise=DEFAULT_DEVICE
    )
    if device.target.is_host:
        fix = (
            "Swap the two"
            if not host.target.is_host
            else "Pass one of `tlscost run --target esp32c3`"
        )
        raise InputError(
            f"the second folder is to be a device's, and {device.folder} is the host's. {fix}."
        )
    from tlscost.analysis import crosscheck as analysis

    host_side, device_side = (
        analysis.CrosscheckSide(data, reading.choose_metric(data, asked))
        for data, asked in (
            (reading.narrow(host, selection, levels, axes=axes), metric),
            (reading.narrow(device, selection, levels, axes=axes), device_metric),
        )
    )
    count = top or (analysis.DEFAULT_TOP if output_format.is_for_people else None)
    result = analysis.crosscheck(host_side, device_side, tolerance_percent, count)
    for side in (host_side, device_side):
        reading.remark_on_failures(side.data, side.metric)
    warnings = [f"Beware: {warning}." for warning in result.warnings]
    sections = [section for section in result.sections.values() if len(section.frame)]
    if not output_format.is_for_people:
        print_sections(device.labelled(result.sections.values()), output_format)
        for warning in warnings:
            say(warning)
        return
    bullet = "- " if output_format is Format.MARKDOWN else ""
    lines = [*warnings, *result.sources, *(f"Note: {note}." for note in result.notes)]
    print_text("\n".join([result.headline, "", *(bullet + line for line in lines)]), output_format)
    print()
    print_sections(sections, output_format)
