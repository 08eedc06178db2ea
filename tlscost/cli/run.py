"""`tlscost run`."""

import math
import re
import shlex
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from tlscost.cli import axis_options, build_options, link_options, options, own_options
from tlscost.cli.output import say
from tlscost.cli.progress import TerminalProgress
from tlscost.cli.run_summary import summarise
from tlscost.cost_model import DEFAULT_PAYLOAD_BYTES, HOST_ENGINES
from tlscost.errors import InputError
from tlscost.profiler import machine
from tlscost.profiler.build_request import BuildRequest
from tlscost.profiler.cells import Axes
from tlscost.profiler.device.board_sweep import Board, run_on_board
from tlscost.profiler.device.emulated_sweep import run_emulated
from tlscost.profiler.device.firmware import FLASHABLE_TARGET
from tlscost.profiler.needed_options import with_needed_options
from tlscost.profiler.own.request import Identity, OwnRequest
from tlscost.profiler.plan import Outcome, Plan
from tlscost.profiler.progress import Progress
from tlscost.profiler.sweep import run_sweep
from tlscost.quantities import parse_size
from tlscost.selection import default_suites
from tlscost.targets import BOARDS, EMULATED, HOST, parse_target

_MOST_PAYLOAD_BYTES = 2**24


def run(
    out: options.Out,
    suites: options.Suites = None,
    suites_file: options.SuitesFile = None,
    levels: options.Levels = None,
    protocol: axis_options.Protocols = None,
    resume: axis_options.Resumptions = None,
    client_auth: axis_options.ClientAuths = None,
    groups: axis_options.Groups = None,
    key_exchanges: axis_options.KeyExchanges = None,
    mtu: link_options.Mtu = None,
    connection_id: link_options.ConnectionId = None,
    max_fragment: link_options.MaxFragment = None,
    restartable: link_options.Restartable = None,
    chain: own_options.Chain = None,
    key: own_options.Key = None,
    ca: own_options.Ca = None,
    server_name: own_options.ServerName = None,
    client_chain: own_options.ClientChain = None,
    client_key: own_options.ClientKey = None,
    client_ca: own_options.ClientCa = None,
    connect: own_options.Connect = None,
    request_file: own_options.Request = None,
    target: options.Target = HOST,
    port: Annotated[
        Path | None,
        typer.Option(
            metavar="DEVICE", help="Run on the board at this serial port, as /dev/ttyUSB0."
        ),
    ] = None,
    flash: Annotated[
        bool,
        typer.Option(
            "--flash", help="First write tlscost's image to the ESP32-C3, over what is on it."
        ),
    ] = False,
    log: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Append all that the board sends; `import` reads it."),
    ] = None,
    is_real: options.RealBoard = False,
    engines: Annotated[
        str | None,
        typer.Option(
            metavar="E",
            help="On the host: callgrind counts events, and papi takes CPU time. Default: both.",
        ),
    ] = None,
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
    payload: Annotated[
        str,
        typer.Option("--bytes", metavar="SIZE", help="Payload in each direction, as 200 or 4kB."),
    ] = str(DEFAULT_PAYLOAD_BYTES),
    credentials: options.Credentials = None,
    library: build_options.Library = None,
    preset: build_options.Preset = build_options.PresetName.DEFAULT,
    opt: build_options.Optimisation = None,
    config: build_options.Config = None,
    defines: build_options.Defines = None,
    undefines: build_options.Undefines = None,
    time_budget: Annotated[
        float,
        typer.Option(
            min=0, max=3600, metavar="SECONDS", help="How long PAPI may go on repeating a cell."
        ),
    ] = 0.1,
    timeout: Annotated[
        float | None,
        typer.Option(
            min=0.001,
            max=86400,
            metavar="SECONDS",
            help="Fail a connection that takes longer. Default: far above what it should take.",
        ),
    ] = None,
) -> None:
    """Measure handshakes into a results folder. Running it again resumes.

    By default it measures those of the classic 161 suites that the library has, at all levels,
    in full handshakes of TLS 1.2. Lists of protocols, resumptions and so on are multiplied out.
    With --target, both peers run on an emulated core, or on the board at --port.
    """
    if math.isnan(time_budget) or math.isnan(timeout or 0):
        raise InputError("--time-budget and --timeout take a number of seconds.")
    target = parse_target(target)
    board = _board(target, port, flash=flash, is_real=is_real, log=log)
    if target != HOST and engines is not None:
        raise InputError(
            f"--engines is for the host; {target} has a counter of its own. Leave it out."
        )
    request = build_options.chosen_build(library, preset, opt, defines, undefines, config)
    if board and not flash and request != BuildRequest():
        raise InputError(
            "a board runs the library that was flashed. Leave out the flags of a build, "
            "or, for an ESP32-C3, add --flash."
        )
    axes = Axes(
        axis_options.chosen_protocols(protocol) or Axes.protocols,
        axis_options.chosen_resumptions(resume) or Axes.resumptions,
        axis_options.chosen_client_auths(client_auth) or Axes.client_auths,
        axis_options.chosen_groups(groups),
        axis_options.chosen_key_exchanges(key_exchanges),
    )
    link = link_options.chosen_link(axes.protocols, mtu, connection_id, max_fragment, restartable)
    levels = options.levels_beside_own(levels, has_own=bool(chain) or connect is not None)
    plan = Plan(
        axes=axes,
        link=link,
        target=target,
        build=with_needed_options(request, target, link, axes.groups),
        suites=options.chosen_suites(suites, suites_file) or default_suites(),
        levels=options.chosen_levels(levels),
        engines=_parse_engines(engines) if engines is not None else list(HOST_ENGINES),
        exact=exact,
        records=records,
        footprint=footprint,
        jobs=jobs or machine.core_count(),
        seed=seed,
        shard=_parse_shard(shard),
        payload_bytes=parse_size("--bytes", payload, most=_MOST_PAYLOAD_BYTES),
        credentials=credentials,
        time_budget_s=time_budget,
        timeout_s=timeout,
    )
    server, client = Identity(chain, key, ca), Identity(client_chain, client_key, client_ca)
    own = own_options.chosen_own(
        server, client, server_name, connect, request_file, on_board=bool(board)
    )
    if own:
        given: dict[str, object] = {
            "--client-auth": client_auth,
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
        outcome = _measure(
            plan, own, board, out, progress, names_suites=bool(suites or suites_file)
        )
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
        from tlscost.profiler.own.server_sweep import run_against_server

        return run_against_server(plan, own, out, progress, names_suites=names_suites)
    with ExitStack() as keys:
        if own:
            from tlscost.profiler.own.credentials import own_credentials

            plan.check_places(out)
            plan = replace(plan, own=keys.enter_context(own_credentials(own, plan, progress)))
        if board:
            return run_on_board(plan, board, out, progress)
        return (run_sweep if plan.target == HOST else run_emulated)(plan, out, progress)


def _board(
    target: str, port: Path | None, *, flash: bool, is_real: bool, log: Path | None
) -> Board | None:
    if port is None:
        if flash or is_real or log:
            raise InputError(
                "--flash, --log and --real-board are for a board. Pass its --port too."
            )
        if target not in (HOST, *EMULATED):
            raise InputError(
                f"no emulator here has the {target}'s Xtensa core. Pass the board's --port, after "
                f"the steps that `tlscost build --target {target}` prints; or use --target esp32c3."
            )
        return None
    if target not in BOARDS:
        raise InputError(f"--port needs the board's chip as --target: one of {', '.join(BOARDS)}.")
    if flash and target != FLASHABLE_TARGET:
        raise InputError(
            f"--flash has an image for the {FLASHABLE_TARGET} alone. Flash the {target} with "
            f"ESP-IDF, as `tlscost build --target {target}` shows, and leave it out."
        )
    return Board(port=port, flash=flash, is_real=is_real, log=log)


def _parse_engines(text: str) -> list[str]:
    names = set(text.lower().replace(",", " ").split())
    if not names or not names <= set(HOST_ENGINES):
        raise InputError(f"unknown engine in '{text}'. Pass callgrind, papi or callgrind,papi.")
    return [engine for engine in HOST_ENGINES if engine in names]


def _parse_shard(text: str) -> tuple[int, int]:
    match = re.fullmatch(r"\s*(\d{1,6})\s*/\s*(\d{1,6})\s*", text)
    if match is None or not 1 <= int(match[1]) <= int(match[2]):
        raise InputError(f"'{text}' is no shard. Pass I/N with I from 1 to N, such as 1/2.")
    return int(match[1]), int(match[2])
