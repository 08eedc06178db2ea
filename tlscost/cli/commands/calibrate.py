"""`tlscost calibrate`."""

import shlex
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import typer

from tlscost.analysis.predict.devices.fitting import ProfileFit
from tlscost.analysis.predict.devices.profile import DeviceProfile, Figure, clock_text
from tlscost.cli import options
from tlscost.cli.options import build as build_options
from tlscost.cli.options import device as device_options
from tlscost.cli.options import platform as platform_options
from tlscost.cli.output import Format, Row, print_rows, say
from tlscost.cli.progress import TerminalProgress
from tlscost.errors import InputError
from tlscost.profiler import machine
from tlscost.profiler.build.request import BuildRequest
from tlscost.store.folder import check_writable
from tlscost.targets import BOARDS, TARGETS, Target, parse_target
from tlscost.text.files import write_atomically
from tlscost.text.formatting import counted, printable


def calibrate(
    folder: Annotated[
        Path | None,
        typer.Argument(metavar="[BOARD_DIR]", help="A board's handshakes or primitives."),
    ] = None,
    *,
    out: Annotated[
        Path, typer.Option(metavar="FILE", help="The profile to write, such as my-board.toml.")
    ],
    device: device_options.DeviceName = None,
    port: platform_options.Port = None,
    target: Annotated[
        str | None,
        typer.Option("--target", metavar="T", help="The chip at --port. Default: the device's."),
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
            metavar="DIR", help="Emulated results of the same work and build. Default: made anew."
        ),
    ] = None,
    request: build_options.ChosenBuild,
    credentials: options.Credentials = None,
    jobs: options.Jobs = None,
    output_format: options.OutputFormat = Format.TABLE,
) -> None:
    """Fit a device profile to a real board, and write it to a file.

    The board's time comes from BOARD_DIR, from a run at --port, or from your own --timings. The
    same work and build are then counted in QEMU. What was not timed stays as it is in --device,
    which is by default the board's chip.

    --flash, --suites and --levels go with --port. --clock and --accelerators go with --timings, and
    say how the board ran. The flags of a build go with --timings or --flash.

    \b
    tlscost calibrate --device esp32 --port /dev/ttyUSB0 --out my-esp32.toml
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
    from tlscost.analysis.predict.devices.fitting import calibrated
    from tlscost.analysis.predict.devices.profile_file import load_profile, profile_text
    from tlscost.workflows import calibrate as sources

    _check_out(out, device)
    base = load_profile(device) if device is not None else None
    with closing(TerminalProgress()) as progress, TemporaryDirectory() as scratch:
        runs = sources.Runs(
            jobs=jobs or machine.core_count(),
            credentials=credentials,
            progress=progress,
            scratch=Path(scratch, "counts"),
        )
        if port:
            chip = _chip(target, base)
            sources.base_for(chip, device)
            folder = out.with_name(f"{out.stem}-run")
            names = [level.name for level in options.chosen_levels(levels, "normal")]
            board = platform_options.chosen_platform(chip.name, port, flash, is_real=is_real).board
            assert board
            runs.on_board(board, chip, request, selection or sources.USUAL_SUITES, names, folder)
            progress.note(f"The board's results are in {folder}.")
        if folder:
            evidence = sources.from_folder(folder, device, counts, runs)
        else:
            assert timings
            stated = sources.StatedBoard(device, clock, accelerators, is_real)
            evidence = sources.from_timings(timings, stated, request, counts, runs)
    base = load_profile(evidence.base)
    text, fitted = calibrated(profile_text(evidence.base), base, evidence, printable(out.stem))
    write_atomically(out, text)

    rows = _rows(base, fitted)
    units = ",".join(evidence.units) or "off"
    flags = shlex.join(["--device", str(out), *["--accelerators", units] * bool(base.units)])
    caption = f"{evidence.source}\nAll other figures are those of {base.name}."
    print_rows(rows, list(rows[0]), output_format, caption)
    if too_fast := _faster_than_counted(fitted):
        say(
            f"Beware: under one cycle for each instruction, in {', '.join(too_fast)}. Unless the "
            "core runs two at once, the clock, a size or the build is not as you stated, or an "
            "accelerator was on."
        )
    if fitted.unused:
        say(f"Not used, since they mix kinds of work: {counted(fitted.unused, 'timing')}.")
    if set(base.units) - set(evidence.units):
        say("Speed-ups are relative to these figures, so calibrate with accelerators on last.")
    if base.power.cpu_current and evidence.clock_hz not in base.power.cpu_current:
        say(f"For energy, add the CPU's current at {clock_text(evidence.clock_hz)} to it.")
    say(f"Wrote {out}. Next: tlscost predict {flags}")


def _refuse_unless(source: Path | None, flag: str, **given: object) -> None:
    if source is None and (name := next((name for name in given if given[name]), None)):
        raise InputError(f"--{name} goes with {flag}. Leave it out.")


def _check_out(out: Path, device: str | None) -> None:
    if out.suffix.lower() != ".toml" or out.is_dir():
        raise InputError("--out takes the profile's file, ending in .toml, such as my-board.toml.")
    if out.exists() and not (device and Path(device).resolve() == out.resolve()):
        raise InputError(
            f"{out} exists. Pass another --out, or refine it by passing it as --device too."
        )
    check_writable(out.parent, "--out")


def _chip(target: str | None, base: DeviceProfile | None) -> Target:
    chip = parse_target(target) if target else TARGETS.get(base.name) if base else None
    if not (chip and chip.chip):
        raise InputError(
            f"--port needs the board's chip as --target: one of {', '.join(BOARDS)}. "
            "For any other board, pass your own times as --timings."
        )
    return chip


def _faster_than_counted(fitted: ProfileFit) -> list[str]:
    """Borrowed counts are of another instruction set, which may well need fewer."""
    profile = fitted.profile
    kinds = [] if profile.borrows_counts else fitted.kinds
    return [kind for kind in kinds if profile.cycles_for(kind).value.typical < 1]


def _rows(base: DeviceProfile, fitted: ProfileFit) -> list[Row]:
    def row(figure: str, work: str, timings: int, old: Figure | None, new: Figure) -> Row:
        return {
            "figure": figure,
            "work": work,
            "timings": timings,
            "old_ratio": old.value.typical if old else None,
            "ratio_low": new.value.low,
            "ratio": new.value.typical,
            "ratio_high": new.value.high,
        }

    profile, before = fitted.profile, dict(enumerate(each.speedup for each in base.accelerators))
    rows = [
        row("cycles per instruction", kind, n, base.cycles_for(kind), profile.cycles_for(kind))
        for kind, n in fitted.kinds.items()
    ]
    for place, n in fitted.accelerators.items():
        entry = profile.accelerators[place]
        rows.append(
            row(f"speed-up by {entry.unit}", entry.work_text, n, before.get(place), entry.speedup)
        )
    return rows
