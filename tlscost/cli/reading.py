"""What the commands that read results share. `workflows/results.py` does the work."""

from __future__ import annotations

import atexit
import gc
from typing import TYPE_CHECKING

from tlscost.cli import options
from tlscost.cli.output import say
from tlscost.workflows import results
from tlscost.workflows.inputs import refuse_handshake_flags as refuse_handshake_flags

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
