"""The command line: the one place that prints, and that turns errors into exit statuses."""

import errno
import gc
import os
import signal
import sys

from tlscost.cli import streams
from tlscost.cli.app import MODULE_OF_COMMAND, make_app
from tlscost.cli.output import say
from tlscost.errors import TlscostError

__all__ = ["MODULE_OF_COMMAND", "main", "make_app"]


class _Stopped(BaseException):
    """A signal asked the program to end. Like Ctrl-C, this passes every `except Exception`."""


def _stop(number: int, _frame: object) -> None:
    # A second signal must not cut short the ending of the children.
    for each in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(each, signal.SIG_IGN)
    raise _Stopped(number)


def main() -> None:
    streams.prepare()
    # Loading a command makes many objects and no garbage.
    gc.set_threshold(100_000)
    # NumPy would reserve memory for a thread on each core, and no fit here is large enough for two.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        # Under nohup, or in a script's background, a signal is ignored on purpose.
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, _stop)
    try:
        make_app(loaded=())(prog_name="tlscost")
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
