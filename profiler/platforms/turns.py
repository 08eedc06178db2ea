"""Simulations share the machine with other runs that use the same cache; timings do not."""

import fcntl
import math
import time
from collections.abc import Iterator
from contextlib import contextmanager

from tlscost.profiler.build.cache import cache_root
from tlscost.profiler.progress import Progress


@contextmanager
def processor(*, alone: bool, progress: Progress, expected_s: float = 0) -> Iterator[None]:
    """A timing leaves the time of its likely end in the lock, for the runs that it holds up."""
    mode = fcntl.LOCK_EX if alone else fcntl.LOCK_SH
    with (cache_root() / "processor.lock").open("a+") as lock:
        try:
            fcntl.flock(lock, mode | fcntl.LOCK_NB)
        except BlockingIOError:
            lock.seek(0)
            progress.waiting(_why(lock.read(20), alone=alone))
            fcntl.flock(lock, mode)
        # Whoever wrote there has finished, or was killed.
        lock.truncate(0)
        if expected_s:
            lock.write(str(math.ceil(time.time() + expected_s)))
            lock.flush()
        yield


def _why(end: str, *, alone: bool) -> str:
    minutes = math.ceil((int(end) - time.time()) / 60) if end.isdecimal() else 0
    whose = "this run's timings" if alone and not end else "its timings"
    how_long = f", for about {minutes} min more" if minutes > 0 else ""
    return (
        f"Waiting for another tlscost run{how_long}: {whose} need the machine alone. "
        "A run with --engines callgrind takes none."
    )
