"""`tlscost run`."""

import math
import re
import shlex
from contextlib import closing
from typing import Annotated

import typer

from tlscost.cli import options
from tlscost.cli.output import say
from tlscost.cli.progress import TerminalProgress
from tlscost.cost_model import DEFAULT_PAYLOAD_BYTES, ENGINES
from tlscost.errors import InputError, MeasurementError
from tlscost.profiler import machine
from tlscost.profiler.sources import DEFAULT_LIBRARY
from tlscost.profiler.sweep import Outcome, Plan, run_sweep
from tlscost.quantities import parse_size
from tlscost.selection import classic_suites

_MOST_FAILURES_SHOWN = 5
_MOST_PAYLOAD_BYTES = 2**24


def run(
    out: options.Out,
    suites: options.Suites = None,
    suites_file: options.SuitesFile = None,
    levels: options.Levels = None,
    engines: Annotated[
        str, typer.Option(metavar="E", help="callgrind counts events; papi takes CPU time.")
    ] = ",".join(ENGINES),
    exact: Annotated[
        bool,
        typer.Option("--exact", help="Simulate every instruction of every cell, reusing nothing."),
    ] = False,
    records: Annotated[
        bool, typer.Option(help="Also measure each cipher's cost per record and per byte.")
    ] = True,
    jobs: options.Jobs = None,
    seed: Annotated[
        int, typer.Option(min=0, max=2**32 - 1, metavar="N", help="Seeds the peers' generators.")
    ] = 1,
    shard: Annotated[
        str, typer.Option(metavar="I/N", help="Measure part I of N, from 1; `merge` joins parts.")
    ] = "1/1",
    payload: Annotated[
        str,
        typer.Option("--bytes", metavar="SIZE", help="Payload in each direction, as 200 or 4kB."),
    ] = str(DEFAULT_PAYLOAD_BYTES),
    credentials: options.Credentials = None,
    library: options.Library = DEFAULT_LIBRARY,
    preset: options.Preset = options.PresetName.DEFAULT,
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

    By default it measures those of the classic 161 suites that the library has, at all levels.
    """
    if math.isnan(time_budget) or math.isnan(timeout or 0):
        raise InputError("--time-budget and --timeout take a number of seconds.")
    plan = Plan(
        library=library,
        preset=preset.value,
        suites=options.chosen_suites(suites, suites_file) or classic_suites(),
        levels=options.chosen_levels(levels),
        engines=_parse_engines(engines),
        exact=exact,
        records=records,
        jobs=jobs or machine.core_count(),
        seed=seed,
        shard=_parse_shard(shard),
        payload_bytes=parse_size("--bytes", payload, most=_MOST_PAYLOAD_BYTES),
        credentials=credentials,
        time_budget_s=time_budget,
        timeout_s=timeout,
    )
    with closing(TerminalProgress()) as progress:
        outcome = run_sweep(plan, out, progress)
    _summarise(outcome, shlex.quote(str(out)))


def _parse_engines(text: str) -> list[str]:
    names = set(text.lower().replace(",", " ").split())
    if not names or not names <= set(ENGINES):
        raise InputError(f"unknown engine in '{text}'. Pass callgrind, papi or callgrind,papi.")
    return [engine for engine in ENGINES if engine in names]


def _parse_shard(text: str) -> tuple[int, int]:
    match = re.fullmatch(r"\s*(\d{1,6})\s*/\s*(\d{1,6})\s*", text)
    if match is None or not 1 <= int(match[1]) <= int(match[2]):
        raise InputError(f"'{text}' is no shard. Pass I/N with I from 1 to N, such as 1/2.")
    return int(match[1]), int(match[2])


def _summarise(outcome: Outcome, folder: str) -> None:
    counts = ", ".join(f"{count} {status}" for status, count in outcome.statuses.most_common())
    earlier = f" ({outcome.already_done} from an earlier run)" if outcome.already_done else ""
    say(f"Cells: {counts or 'none in this shard'}{earlier}.")
    for failure in outcome.failures[:_MOST_FAILURES_SHOWN]:
        cell = failure.cell
        say(f"  {cell.suite.name} at {cell.level}, {failure.engine}: {failure.reason}")
    if outcome.ciphers:
        failed = len({failure.key[0] for failure in outcome.cipher_failures})
        say(f"Record phase: {outcome.ciphers - failed} of {outcome.ciphers} ciphers ok.")
    for broken in outcome.cipher_failures[:_MOST_FAILURES_SHOWN]:
        say(f"  {broken.cell.suite.cipher}, {broken.engine}: {broken.reason}")
    if outcome.failures or outcome.cipher_failures:
        view = "" if outcome.failures else " --view records"
        raise MeasurementError(
            f"some cells failed. `tlscost table {folder}{view}` gives every reason, "
            "and the same command tries them again."
        )
    if outcome.statuses:
        say(f"Next: tlscost recommend {folder}, or tlscost report {folder}")
