"""`tlscost run`."""

import re
import shlex
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from tlscost.cli import options
from tlscost.cli.commands.run_summary import summarise
from tlscost.cli.options import axes as axis_options
from tlscost.cli.options import build as build_options
from tlscost.cli.options import certificates as own_options
from tlscost.cli.options import load as load_options
from tlscost.cli.options import platform as place_options
from tlscost.cli.options import records as link_options
from tlscost.cli.output import say
from tlscost.cli.progress import TerminalProgress
from tlscost.errors import InputError
from tlscost.metrics import DEFAULT_PAYLOAD_BYTES
from tlscost.profiler import machine
from tlscost.profiler.backends.mbedtls.needed_options import with_needed_options
from tlscost.profiler.credentials.request import OwnRequest
from tlscost.profiler.platforms.board.board import Board
from tlscost.profiler.platforms.board.sweep import run_on_board
from tlscost.profiler.platforms.host.sweep import run_sweep
from tlscost.profiler.platforms.qemu.sweep import run_emulated
from tlscost.profiler.progress import Progress
from tlscost.profiler.sweep.matrix import Axes
from tlscost.profiler.sweep.plan import Outcome, Plan
from tlscost.targets import HOST
from tlscost.tls.selection import default_suites


def run(
    *,
    out: options.Out,
    selection: options.ChosenSuites,
    levels: options.Levels = None,
    cells: axis_options.ChosenAxes,
    link: link_options.ChosenLink,
    load: load_options.ChosenLoad,
    smallest_heap: load_options.SmallestHeap = False,
    certificates: own_options.Certificates,
    connect: own_options.Connect = None,
    request_file: own_options.Request = None,
    place: place_options.ChosenPlace,
    exact: Annotated[
        bool,
        typer.Option("--exact", help="Simulate every instruction of every cell, reusing nothing."),
    ] = False,
    records: Annotated[
        bool, typer.Option(help="Also measure each cipher's cost per record and per byte.")
    ] = True,
    footprint: Annotated[
        bool,
        typer.Option(help="For an emulated target, also link each peer for its flash and RAM."),
    ] = True,
    jobs: options.Jobs = None,
    seed: options.Seed = options.DEFAULT_SEED,
    shard: Annotated[
        str, typer.Option(metavar="I/N", help="Measure part I of N, from 1; `merge` joins parts.")
    ] = "1/1",
    payload_bytes: options.PayloadBytes,
    credentials: options.Credentials = None,
    request: build_options.ChosenBuild,
    time_budget: place_options.TimeBudget,
    timeout: place_options.Timeout,
) -> None:
    """Measure handshakes into a results folder. Running it again resumes.

    By default it measures those of the classic 161 suites that the library has, at all levels,
    in full handshakes of TLS 1.2. Lists of protocols, resumptions and so on are multiplied out.
    With --target, both peers run on an emulated core, or on the board at --port.
    """
    place.check_build(request)
    target, board = place.target, place.board
    axes = Axes.of(cells)
    load_options.check_place(load, target, on_board=bool(board))
    if smallest_heap:
        load_options.require_device(target, "--smallest-heap")
    if records and load.interrupt_period:
        say("The record phase is left out, since a stray interrupt would bend its fit.")
    has_own = bool(certificates.server.chain) or connect is not None
    levels = options.levels_beside_own(levels, has_own=has_own)
    plan = Plan(
        axes=axes,
        link=link,
        target=target,
        build=with_needed_options(request, target, link, axes.groups),
        suites=selection or default_suites(),
        levels=options.chosen_levels(levels),
        engines=place.engines,
        exact=exact,
        records=records and not load.interrupt_period,
        load=load,
        smallest_heap=smallest_heap,
        footprint=footprint,
        jobs=jobs or machine.core_count(),
        seed=seed,
        shard=_parse_shard(shard),
        payload_bytes=payload_bytes,
        credentials=credentials,
        time_budget_s=time_budget,
        timeout_s=timeout,
    )
    own = own_options.chosen_own(certificates, connect, request_file, on_board=bool(board))
    if own:
        given: dict[str, object] = {
            "--client-auth": cells.client_auths,
            "--levels": levels,
            "--target": target != HOST,
            "--seed": seed != options.DEFAULT_SEED,
            "--shard": plan.shard != (1, 1),
            "--bytes": plan.payload_bytes != DEFAULT_PAYLOAD_BYTES,
            "--credentials": credentials,
        }
        plan = own_options.fitted(plan, own, given)
    elif target != HOST and not levels:
        say("The two highest levels take nearly all the time; --levels low,normal leaves them out.")
    with closing(TerminalProgress()) as progress:
        outcome = _measure(plan, own, board, out, progress, names_suites=selection is not None)
    summarise(outcome, shlex.quote(str(out)), target, is_own=bool(own))


def _measure(
    plan: Plan,
    own: OwnRequest | None,
    board: Board | None,
    out: Path,
    progress: Progress,
    *,
    names_suites: bool,
) -> Outcome:
    """What reads certificates is imported late, so that other commands start without it."""
    if own and own.connect is not None:
        from tlscost.profiler.platforms.remote.sweep import run_against_server

        return run_against_server(plan, own, out, progress, names_suites=names_suites)
    with ExitStack() as keys:
        if own:
            from tlscost.profiler.credentials.user import own_credentials

            plan.check_places(out)
            plan = replace(plan, own=keys.enter_context(own_credentials(own, plan, progress)))
        if board:
            return run_on_board(plan, board, out, progress)
        return (run_sweep if plan.target == HOST else run_emulated)(plan, out, progress)


def _parse_shard(text: str) -> tuple[int, int]:
    match = re.fullmatch(r"\s*(\d{1,6})\s*/\s*(\d{1,6})\s*", text)
    if match is None or not 1 <= int(match[1]) <= int(match[2]):
        raise InputError(f"'{text}' is no shard. Pass I/N with I from 1 to N, such as 1/2.")
    return int(match[1]), int(match[2])
