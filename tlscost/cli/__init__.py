"""The command line: the one place that prints, and that turns errors into exit statuses."""

import errno
import os
import signal
import sys
from collections.abc import Callable
from typing import Annotated

import typer

from tlscost import __version__
from tlscost.cli import (
    build,
    compare,
    crosscheck,
    doctor,
    explain,
    import_dumps,
    merge,
    recommend,
    report,
    run,
    suites,
    table,
    tree,
)
from tlscost.cli.output import say
from tlscost.errors import TlscostError

app = typer.Typer(
    help="What each TLS configuration costs with mbedTLS, and where the cost goes.\n\n"
    "For an answer at once: tlscost recommend --pfs\n\n"
    "To measure for yourself: tlscost run --levels normal --out runs/first\n\n"
    "Exit status: 0 done, 1 a measurement failed, 2 bad input, 3 nothing meets a limit.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
_COMMANDS: dict[str, Callable[..., None]] = {
    "recommend": recommend.recommend,
    "run": run.run,
    "table": table.table,
    "explain": explain.explain,
    "tree": tree.tree,
    "report": report.report,
    "compare": compare.compare,
    "crosscheck": crosscheck.crosscheck,
    "import": import_dumps.import_dumps,
    "merge": merge.merge,
    "suites": suites.suites,
    "build": build.build,
    "doctor": doctor.doctor,
}
for name, command in _COMMANDS.items():
    app.command(name)(command)


class _Stopped(BaseException):
    """A signal asked the program to end. Like Ctrl-C, this passes every `except Exception`."""


def _print_version(asked: bool) -> None:
    if asked:
        print(f"tlscost {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    _version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    pass


def _stop(number: int, _frame: object) -> None:
    # A second signal must not cut short the ending of the children.
    for each in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(each, signal.SIG_IGN)
    raise _Stopped(number)


def main() -> None:
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        # Under nohup, or in a script's background, a signal is ignored on purpose.
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, _stop)
    try:
        app(prog_name="tlscost")
    except _Stopped as stopped:
        say("Stopped. Finished work is kept; the same command resumes.")
        sys.exit(128 + stopped.args[0])
    except TlscostError as error:
        say(f"error: {error}")
        sys.exit(error.exit_status)
    except OSError as error:
        is_full = error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
        place = f"{os.fsdecode(error.filename)}: " if error.filename else ""
        fix = "Free some space" if is_full else "Check the path and its permissions"
        say(f"error: {place}{error.strerror}. {fix}; finished work is kept, and a rerun resumes.")
        sys.exit(1 if is_full else 2)
