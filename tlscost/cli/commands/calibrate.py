"""`tlscost calibrate`."""

from contextlib import closing
from pathlib import Path
from typing import Annotated

import typer

from tlscost.analysis.predict.devices.profile_file import DeviceRequest
from tlscost.cli import options
from tlscost.cli.completion import one_of
from tlscost.cli.options import build as build_options
from tlscost.cli.options import device as device_options
from tlscost.cli.options import platform as platform_options
from tlscost.cli.options.idle import TypedFlags
from tlscost.cli.output import Format, print_rows, say
from tlscost.cli.progress import TerminalProgress
from tlscost.errors import InputError
from tlscost.profiler import machine
from tlscost.profiler.build.request import BuildRequest
from tlscost.profiler.sweep.plan import Plan
from tlscost.targets import BOARDS
from tlscost.workflows.results import note_unfinished


def calibrate(
    folder: Annotated[
        Path | None,
        typer.Argument(
            metavar="[BOARD_DIR]", help="A results folder of handshakes or primitives from a board."
        ),
    ] = None,
    *,
    out: Annotated[
        Path, typer.Option(metavar="FILE", help="The profile to write, such as my-board.toml.")
    ],
    device: device_options.DeviceName = None,
    port: platform_options.Port = None,
    target: Annotated[
        str | None,
        typer.Option(
            "--target",
            metavar="TARGET",
            help="The chip at --port. Default: that of --device.",
            autocompletion=one_of(BOARDS),
        ),
    ] = None,
    flash: platform_options.Flash = False,
    selection: options.ChosenSuites,
    levels: options.Levels = None,
    timings: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE", help="Your own times of primitives: a CSV of operation,size_bytes,time."
        ),
    ] = None,
    clock: device_options.Clock = None,
    accelerators: device_options.Accelerators = None,
    is_real: options.RealBoard = False,
    counts: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR",
            help="Emulated results of the same work and build. Default: count them now.",
        ),
    ] = None,
    request: build_options.ChosenBuild,
    credentials: options.Credentials = None,
    jobs: options.Jobs = None,
    output_format: options.OutputFormat = Format.TABLE,
    typed: TypedFlags,
) -> None:
    """Fit a device profile to a real board, and write it to a file.

    The board's time comes from BOARD_DIR, from a run at --port, or from your own --timings. The
    same work and build are then counted in QEMU. What was not timed stays as it is in --device,
    which is by default the board's chip.

    --flash, --suites and --levels go with --port. --clock and --accelerators go with --timings, and
    say how the board ran. The flags of a build go with --timings or --flash.
    """
    if sum(each is not None for each in (folder, port, timings)) != 1:
        raise InputError("pass one of a board's folder, --port and --timings.")
    has_build = request != BuildRequest()
    _refuse_unless(port, "--port", target=target, flash=flash, suites=selection, levels=levels)
    _refuse_unless(timings, "--timings", clock=clock, accelerators=accelerators)
    if has_build and counts and not flash:
        raise InputError("--counts states its own build. Leave it out, or the flags of a build.")
    if has_build and not (flash or timings):
        raise InputError(
            "the flags of a build are for --timings and --flash; a board and a folder state their "
            "own. Leave them out."
        )
    if folder:
        typed.note_idle(["--real-board"], "on a folder, which states what measured it")
    if counts and not port:
        typed.note_idle(["--credentials", "--jobs"], "with --counts, since nothing is run")
    for each in filter(None, (folder, counts)):
        note_unfinished(each, say)
    from tlscost.workflows.calibrate import Calibration

    jobs = jobs or machine.core_count()
    plan = Plan(build=request, footprint=False, jobs=jobs, credentials=credentials)
    with closing(TerminalProgress()) as progress:
        base = DeviceRequest(device, clock, accelerators)
        calibration = Calibration(out=out, device=base, plan=plan, counts=counts, progress=progress)
        if folder:
            result = calibration.from_folder(folder)
        elif timings:
            result = calibration.from_timings(timings, is_real=is_real)
        else:
            chip, chosen = calibration.chip(target), options.chosen_levels(levels, "normal")
            board = platform_options.chosen_board(chip, port, flash=flash, is_real=is_real)
            assert board
            result = calibration.from_board(board, chip, selection, chosen)
    print_rows(result.rows, list(result.rows[0]), output_format, result.caption)
    for remark in result.remarks:
        say(remark)


def _refuse_unless(source: Path | None, flag: str, **given: object) -> None:
    if source is None and (name := next((name for name in given if given[name]), None)):
        raise InputError(f"--{name} goes with {flag}. Leave it out.")
