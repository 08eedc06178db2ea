"""The flags that say where to measure, with what, and for how long."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import typer

from tlscost.cli import options
from tlscost.cli.options.flag_groups import FlagGroup
from tlscost.errors import InputError
from tlscost.metrics import HOST_ENGINES, Engine
from tlscost.profiler.build.request import BuildRequest
from tlscost.profiler.sweep.plan import Board
from tlscost.targets import BOARDS, DEFAULT_DEVICE, HOST, Target, parse_target
from tlscost.text.quantities import DAY_S, parse_duration

Port = Annotated[
    Path | None,
    typer.Option(metavar="DEVICE", help="Run on the board at this serial port, as /dev/ttyUSB0."),
]
Flash = Annotated[
    bool,
    typer.Option(
        "--flash", help="First write tlscost's image to the ESP32-C3, over what is on it."
    ),
]


def _time_budget(
    time_budget: Annotated[
        str, typer.Option(metavar="TIME", help="How long PAPI may go on repeating a configuration.")
    ] = "0.1s",
) -> float:
    return _seconds("--time-budget", time_budget, least=0, most=3600)


def _timeout(
    timeout: Annotated[
        str | None,
        typer.Option(
            metavar="TIME",
            help="Fail a test case that takes longer, as 90s. Default: far above what it needs.",
        ),
    ] = None,
) -> float | None:
    return None if timeout is None else _seconds("--timeout", timeout, least=0.001, most=DAY_S)


TimeBudget = Annotated[float, FlagGroup(_time_budget)]
Timeout = Annotated[float | None, FlagGroup(_timeout)]


@dataclass(frozen=True)
class PlatformFlags:
    target: Target
    board: Board | None
    engines: list[Engine]  # those of the host

    def check_build(self, request: BuildRequest) -> None:
        if self.board and not self.board.flash and request != BuildRequest():
            raise InputError(
                "a board runs the library that was flashed. Leave out the flags of a build, "
                "or, for an ESP32-C3, add --flash."
            )


def chosen_platform(
    target_name: options.Target = HOST.name,
    port: Port = None,
    flash: Flash = False,
    log: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE", help="Append all that the board sends; `import` reads `run`'s."
        ),
    ] = None,
    is_real: options.RealBoard = False,
    engines: Annotated[
        str | None,
        typer.Option(
            metavar="E",
            help="On the host: callgrind counts events, and papi takes CPU time. Default: both.",
        ),
    ] = None,
) -> PlatformFlags:
    target = parse_target(target_name)
    board = _board(target, port, flash=flash, is_real=is_real, log=log)
    if not target.is_host and engines is not None:
        raise InputError(
            f"--engines is for the host; {target} has a counter of its own. Leave it out."
        )
    return PlatformFlags(
        target, board, list(HOST_ENGINES) if engines is None else _parse_engines(engines)
    )


ChosenPlatform = Annotated[PlatformFlags, FlagGroup(chosen_platform)]


def _seconds(flag: str, text: str, *, least: float, most: float) -> float:
    """A bare number is seconds, as it is for timeout(1)."""
    try:
        seconds = float(text)
    except ValueError:
        seconds = parse_duration(flag, text, zero=True)
    if not least <= seconds <= most:
        raise InputError(f"{flag} takes from {least:g} to {most:,} seconds, not '{text[:40]}'.")
    return seconds


def _board(
    target: Target, port: Path | None, *, flash: bool, is_real: bool, log: Path | None
) -> Board | None:
    if port is None:
        if flash or is_real or log:
            raise InputError(
                "--flash, --log and --real-board are for a board. Pass its --port too."
            )
        if not (target.is_host or target.core):
            raise InputError(
                f"no emulator here has the {target}'s {target.architecture} core. Pass the board's "
                f"--port, after the steps that `tlscost build --target {target}` prints; "
                f"or use --target {DEFAULT_DEVICE}."
            )
        return None
    if not target.chip:
        raise InputError(f"--port needs the board's chip as --target: one of {', '.join(BOARDS)}.")
    if flash and not target.has_bare_image:
        raise InputError(
            f"--flash has no image for this chip. Flash the {target} with "
            f"ESP-IDF, as `tlscost build --target {target}` shows, and leave it out."
        )
    return Board(port=port, flash=flash, is_real=is_real, log=log)


def _parse_engines(text: str) -> list[Engine]:
    names = set(text.lower().replace(",", " ").split())
    if not names or not names <= set(HOST_ENGINES):
        raise InputError(f"unknown engine in '{text}'. Pass callgrind, papi or callgrind,papi.")
    return [engine for engine in HOST_ENGINES if engine in names]
