"""The command line: the one place that prints, and that turns errors into exit statuses."""

import errno
import os
import signal
import sys
from collections.abc import Iterable
from importlib import import_module
from typing import Annotated

import typer

from tlscost import __version__
from tlscost.cli import streams
from tlscost.cli.options.checks import CheckedCommand
from tlscost.cli.options.flag_groups import with_groups
from tlscost.cli.output import say
from tlscost.errors import TlscostError

# Each is the function of its module's own name.
MODULE_OF_COMMAND = {
    name: f"{__name__}.commands.{'import_dumps' if name == 'import' else name}"
    for name in (
        *("recommend", "predict", "run", "primitives", "tune", "table", "explain", "tree"),
        *("report", "compare", "crosscheck", "model", "devices", "calibrate", "import", "merge"),
        *("suites", "build", "doctor"),
    )
}


class _Stopped(BaseException):
    """A signal asked the program to end. Like Ctrl-C, this passes every `except Exception`."""


def _print_version(asked: bool) -> None:
    if asked:
        print(f"tlscost {__version__}")
        raise typer.Exit


def _options(
    _version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    pass


def make_app(commands: Iterable[str] = MODULE_OF_COMMAND) -> typer.Typer:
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
    app.callback()(_options)
    for name in commands:
        module = MODULE_OF_COMMAND[name]
        command = getattr(import_module(module), module.rpartition(".")[2])
        app.command(name, cls=CheckedCommand)(with_groups(command))
    return app


def _stop(number: int, _frame: object) -> None:
    # A second signal must not cut short the ending of the children.
    for each in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(each, signal.SIG_IGN)
    raise _Stopped(number)


def main() -> None:
    streams.prepare()
    # NumPy would reserve memory for a thread on each core, and no fit here is large enough for two.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        # Under nohup, or in a script's background, a signal is ignored on purpose.
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, _stop)
    try:
        # Loading the other commands would take a quarter of a quick one's time.
        named = [word for word in sys.argv[1:2] if word in MODULE_OF_COMMAND]
        make_app(named or MODULE_OF_COMMAND)(prog_name="tlscost")
    except _Stopped as stopped:
        say("Stopped. Finished work is kept; the same command resumes.")
        sys.exit(128 + stopped.args[0])
    except TlscostError as error:
        say(f"error: {error}")
        sys.exit(error.exit_status)
    except MemoryError:
        say("error: out of memory. Free some, or raise the limit that `ulimit -v` shows.")
        sys.exit(1)
    except OSError as error:
        is_full = error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
        place = f"{os.fsdecode(error.filename)}: " if error.filename else ""
        fix = "Free some space" if is_full else "Check the path and its permissions"
        say(f"error: {place}{error.strerror}. {fix}; finished work is kept, and a rerun resumes.")
        sys.exit(1 if is_full else 2)
