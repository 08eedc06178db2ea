"""`tlscost run`."""

import re
import shlex
from contextlib import closing
from typing import Annotated

import typer

from tlscost.cli import options
from tlscost.cli.commands.run_summary import summarise
from tlscost.cli.options import axes as axis_options
from tlscost.cli.options import build as build_options
from tlscost.cli.options import certificates as own_options
from tlscost.cli.options import load as load_options
from tlscost.cli.options import platform as platform_options
from tlscost.cli.options import records as link_options
from tlscost.cli.output import say
from tlscost.cli.progress import TerminalProgress
from tlscost.errors import InputError
from tlscost.metrics import DEFAULT_PAYLOAD_BYTES
from tlscost.profiler import machine
from tlscost.profiler.sweep.matrix import Axes
from tlscost.profiler.sweep.plan import DEFAULT_SEED, HandshakePlan
from tlscost.tls.selection import default_suites
from tlscost.workflows import run as workflow


def run(
    *,
    out: options.Out,
    selection: options.ChosenSuites,
    levels: options.Levels = None,
    cells: axis_options.ChosenAxes,
    record_options: link_options.ChosenLink,
    load: load_options.ChosenLoad,
    smallest_heap: load_options.SmallestHeap = False,
    certificates: own_options.Certificates,
    connect: own_options.Connect = None,
    request_file: own_options.Request = None,
    platform: platform_options.ChosenPlatform,
    exact: Annotated[
        bool,
        typer.Option(
            "--exact", help="Simulate every instruction of every configuration, reusing nothing."
        ),
    ] = False,
    records: Annotated[
        bool, typer.Option(help="Also measure each cipher's cost per record and per byte.")
    ] = True,
    footprint: Annotated[
        bool,
        typer.Option(help="For an emulated target, also link each peer for its flash and RAM."),
    ] = True,
    jobs: options.Jobs = None,
    seed: options.Seed = DEFAULT_SEED,
    shard: Annotated[
        str, typer.Option(metavar="I/N", help="Measure part I of N, from 1; `merge` joins parts.")
    ] = "1/1",
    payload_bytes: options.PayloadBytes,
    credentials: options.Credentials = None,
    request: build_options.ChosenBuild,
    time_budget: platform_options.TimeBudget,
    timeout: platform_options.Timeout,
) -> None:
    """Measure handshakes into a results folder. Running it again resumes.

    By default it measures those of the classic 161 suites that the library has, at all levels,
    in full handshakes of TLS 1.2. Lists of protocols, resumptions and so on are multiplied out.
    With --target, both peers run on an emulated core, or on the board at --port.
    """
    platform.check_build(request)
    target, board = platform.target, platform.board
    axes = Axes.of(cells)
    load_options.check_platform(load, target, on_board=bool(board))
    if smallest_heap:
        load_options.require_device(target, "--smallest-heap")
    if records and load.interrupt_period:
        say("The record phase is left out, since a stray interrupt would bend its fit.")
    has_own = bool(certificates.server.chain) or connect is not None
    levels = options.levels_beside_own(levels, has_own=has_own)
    plan = HandshakePlan(
        axes=axes,
        record_options=record_options,
        target=target,
        board=board,
        build=request,
        suites=selection or default_suites(),
        levels=options.chosen_levels(levels),
        engines=platform.engines,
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
            "--target": not target.is_host,
            "--seed": seed != DEFAULT_SEED,
            "--shard": plan.shard != (1, 1),
            "--bytes": plan.payload_bytes != DEFAULT_PAYLOAD_BYTES,
            "--credentials": credentials,
        }
        plan = own_options.fitted(plan, own, given)
    elif not target.is_host and not levels:
        say("The two highest levels take nearly all the time; --levels low,normal leaves them out.")
    with closing(TerminalProgress()) as progress:
        outcome = workflow.run(plan, own, out, progress, names_suites=selection is not None)
    summarise(outcome, shlex.quote(str(out)), target, is_own=bool(own))


def _parse_shard(text: str) -> tuple[int, int]:
    match = re.fullmatch(r"\s*(\d{1,6})\s*/\s*(\d{1,6})\s*", text)
    if match is None or not 1 <= int(match[1]) <= int(match[2]):
        raise InputError(f"'{text}' is no shard. Pass I/N with I from 1 to N, such as 1/2.")
    return int(match[1]), int(match[2])
