"""`tlscost import`."""

import shlex
from collections import Counter
from contextlib import closing
from pathlib import Path
from typing import Annotated

import typer

from tlscost.cli import options
from tlscost.cli.completion import one_of
from tlscost.cli.options.idle import TypedFlags
from tlscost.cli.output import say
from tlscost.cli.progress import TerminalProgress
from tlscost.errors import InputError
from tlscost.profiler import machine
from tlscost.profiler.importers import callgrind
from tlscost.profiler.importers.serial_log import import_log
from tlscost.text.formatting import counted
from tlscost.tls.levels import LEVELS, parse_levels

_LONGEST_LABEL = 100


def import_dumps(
    dumps: Annotated[
        Path,
        typer.Argument(
            metavar="DUMPS", help="A folder of callgrind files, or a board's saved log."
        ),
    ],
    out: options.Out,
    level: Annotated[
        str | None,
        typer.Option(
            "--level",
            metavar="LEVEL",
            autocompletion=one_of(LEVELS),
            help="The key sizes in the callgrind files: low, normal, high or very-high.",
        ),
    ] = None,
    library_version: Annotated[
        str | None,
        typer.Option(
            metavar="TEXT",
            help="The label of the mbedTLS that they ran. Default: the version in the "
            "programs' path, as in mbedtls-2.7.0/.",
        ),
    ] = None,
    is_real: options.RealBoard = False,
    jobs: options.Jobs = None,
    *,
    typed: TypedFlags,
) -> None:
    """Turn callgrind files that were made elsewhere, or a serial log, into a results folder.

    It reads those named PEER.callgrind.out.SUITE_ID.BYTES_SENT.BYTES_RECEIVED, where PEER is
    client or server. Make them with:

    \b
    valgrind --tool=callgrind --cache-sim=yes --branch-sim=yes

    For more levels, import again with the same --out.

    A log is what a serial monitor, or `run --log`, saved of a board that runs tlscost's firmware.
    """
    if dumps.exists() and not dumps.is_dir():
        labels = ["--level", "--library-version"]
        typed.note_idle(labels, "on a log, which states its own levels and library")
        typed.note_idle(["--jobs"], "on a log, which is one file")
        _import_log(dumps, out, is_real=is_real)
        return
    typed.note_idle(["--real-board"], "on callgrind files: it is for a board's log")
    if level is None and dumps.exists():
        raise InputError("callgrind files do not say how large their keys were. Pass --level.")
    levels = parse_levels(level or "normal")
    if len(levels) != 1:
        raise InputError("one folder of files has one level. Import each level by itself.")
    label = library_version or ""
    if len(label) > _LONGEST_LABEL or not label.isprintable():
        raise InputError(f"--library-version takes one line of up to {_LONGEST_LABEL} characters.")
    with closing(TerminalProgress()) as progress:
        outcome = callgrind.import_dumps(
            dumps, levels[0], label.strip(), out, jobs or machine.core_count(), progress
        )
    for name, cause in outcome.refused.items():
        say(f"{name}: {cause}.")
    say(
        f"Imported {counted(outcome.imported, 'file')} "
        f"as {counted(outcome.cells, 'configuration')}. "
        f"Passed over {counted(outcome.other_files, 'other file')} "
        f"and {counted(outcome.subfolders, 'subfolder')}."
    )
    if outcome.one_sided:
        say(f"With a client or a server alone: {counted(outcome.one_sided, 'configuration')}.")
    if outcome.refused:
        raise InputError(
            f"{counted(len(outcome.refused), 'file')} could not be imported, as listed above. "
            "Mend or remove each, and import again with the same --out."
        )
    say(f"Next: tlscost table {shlex.quote(str(out))} --by key-exchange")


def _import_log(path: Path, out: Path, *, is_real: bool) -> None:
    imported = import_log(path, out, is_real=is_real)
    cells = Counter(
        each.result.measurement.status for each in imported.readings if not each.transfers
    )
    ciphers = sum(bool(each.transfers and each.result.traffic) for each in imported.readings)
    statuses = ", ".join(f"{count} {status}" for status, count in cells.most_common())
    say(f"Configurations: {statuses or 'none'}. Record phase: {counted(ciphers, 'cipher')}.")
    if imported.spoilt:
        say(
            f"Passed over, as damaged or cut short: {counted(imported.spoilt, 'response')}. "
            "If a configuration is missing, run it again, and import that log with the same --out."
        )
    say(f"Next: tlscost crosscheck {shlex.quote(str(out))}")
