"""`tlscost predict`."""

from dataclasses import replace
from enum import Enum
from typing import Annotated

import typer

from tlscost.analysis.predict.deployment import Deployment
from tlscost.analysis.predict.devices.profile import Device
from tlscost.cli import options, reading
from tlscost.cli.options import axes as axis_options
from tlscost.cli.options.axes import chosen_handshakes
from tlscost.cli.options.deployment import (
    BATTERY_FLAGS,
    CYCLE_FLAGS,
    NETWORK_FLAGS,
    ChosenDeployment,
    note_idle_traffic,
)
from tlscost.cli.options.device import ChosenDevice, note_idle_accelerators
from tlscost.cli.options.idle import Typed, TypedFlags
from tlscost.cli.output import Format, print_lines, print_sections, print_title, say
from tlscost.workflows import results
from tlscost.workflows.recommend import open_for_device


class PredictionView(str, Enum):
    WAYS = "ways"
    MESSAGES = "messages"
    ENERGY = "energy"


def predict(
    *,
    folder: options.Folder = None,
    device: ChosenDevice,
    library: options.ReferenceLibrary = None,
    suites: options.ChosenSuites,
    levels: options.Levels = None,
    axes: axis_options.ChosenAxes,
    use: ChosenDeployment,
    view: Annotated[
        PredictionView | None,
        typer.Option(
            case_sensitive=False,
            help="The connection modes side by side (ways), the CPU's time by message, or the "
            "charge by state. Default: ways; for people, messages too.",
        ),
    ] = None,
    output_format: options.OutputFormat = Format.TABLE,
    typed: TypedFlags,
) -> None:
    """Predict latency, energy, traffic and battery life on a named device, as ranges.

    The device is the client. A plain connection, a full handshake, a resumed one and a connection
    that is kept open stand side by side. Nothing that this prints is a measurement.

    What the flags leave open takes its usual value: ECDHE-ECDSA with AES-128-GCM in TLS 1.2, at
    level normal or with your own certificates. Times, rates and currents may be ranges, as
    20ms..200ms.

    \b
    tlscost predict --device esp32c3 --rtt 80ms --bytes 200 --interval 15min --battery 2400mAh
    """
    reading.stop_collecting_garbage()
    cpu = open_for_device(device, folder, None, library, say)
    from tlscost.analysis.predict import assumptions, connection_modes, tables
    from tlscost.analysis.predict.configurations import configurations

    data = cpu.data
    asked = chosen_handshakes(suites, replace(axes, resumptions=()), levels)
    chosen = configurations(data, asked)
    results.note_absent(asked.absent_from(data.where(asked.holds).cells), say)
    predictions = [connection_modes.predict(cpu, each, use, axes.resumptions) for each in chosen]
    connection_modes.require_room(predictions, use)
    _note_idle(typed, view, output_format, cpu.device, use)
    modes = (mode for each in predictions for mode in each.modes)
    if not any(mode.cycle and mode.cycle.is_kept for mode in modes):
        typed.note_idle(["--keep-alive"], "without figures for a connection that is kept open")
    note_idle_traffic(typed, use.payload, [each.protocol for each in chosen])
    cautions = assumptions.cautions(predictions, cpu, use)
    assumed = assumptions.assumptions(predictions, cpu.device, use)
    if not output_format.is_for_people:
        for line in (*cpu.notes, *cautions, *assumed):
            say(line)
        section = tables.for_programs((view or PredictionView.WAYS).value, predictions, cpu, use)
        print_sections(data.labelled([section]), output_format)
        return
    headline, *basis = cpu.notes
    print_lines([headline, ""], output_format)
    print_sections(tables.for_people(view and view.value, predictions), output_format)
    for title, lines in (("Beware", cautions), ("The CPU's time", basis), ("Assumed", assumed)):
        if lines:
            print_title(title, output_format)
            print_lines((f"- {line}" for line in lines), output_format)


def _note_idle(
    typed: Typed,
    view: PredictionView | None,
    output_format: Format,
    device: Device,
    use: Deployment,
) -> None:
    from tlscost.analysis.predict.energy import draw_of

    note_idle_accelerators(typed, device)
    if view is PredictionView.MESSAGES:
        flags = [*NETWORK_FLAGS, *CYCLE_FLAGS, *BATTERY_FLAGS]
        if not output_format.is_for_people:
            flags += ["--bytes", "--reply-bytes", "--record-bytes"]
        typed.note_idle(flags, "on the figures of --view messages")
    if view is PredictionView.ENERGY:
        typed.note_idle(BATTERY_FLAGS, "on the figures of --view energy")
    draw = draw_of(device, use.power)
    if draw is None:
        of_traffic = ("--interval", "--keep-alive")
        flags = [each for each in (*CYCLE_FLAGS, *BATTERY_FLAGS) if each not in of_traffic]
        typed.note_idle(flags, "without the CPU's current at this clock")
    elif not draw.has_radio:
        typed.note_idle(["--while-computing"], "without a radio")
