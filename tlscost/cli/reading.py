"""What the commands that read results share. `workflows/results.py` does the work."""

from __future__ import annotations

import atexit
import gc
from collections.abc import Mapping
from typing import TYPE_CHECKING

from tlscost.cli import options
from tlscost.cli.output import say
from tlscost.errors import InputError
from tlscost.workflows import results

if TYPE_CHECKING:
    from tlscost.analysis.data.dataset import Dataset


def stop_collecting_garbage() -> None:
    """A full sweep is very many small lists without cycles, and scanning them doubles the time."""
    gc.disable()
    atexit.register(gc.freeze)  # or the interpreter scans them all once more as it ends


def choose_metric(data: Dataset, asked: options.MetricName | None) -> str:
    return results.choose_metric(data, asked.value if asked else None, say)


def remark_on_failures(data: Dataset, metric: str) -> None:
    """For output that has no row for a configuration without numbers."""
    for remark in data.failures(metric):
        say(remark)


def refuse_handshake_flags(given: Mapping[str, object]) -> None:
    if flags := [flag for flag, value in given.items() if value]:
        raise InputError(
            f"{flags[0]} is for handshakes, and this shows primitives. "
            "Leave it out; --operations and --sizes choose among primitives."
        )
