"""Shows a sweep's progress on standard error: a bar on a terminal, and else a line now and then."""

import sys
import time
from datetime import timedelta
from typing import TYPE_CHECKING

from tlscost.cli.output import say
from tlscost.profiler.progress import Progress

if TYPE_CHECKING:
    from rich.progress import Progress as Bar

_SECONDS_BETWEEN_LINES = 20
# Before this share is done, the rate says more about start-up than about the work.
_SHARE_TO_TRUST = 0.02


class TerminalProgress(Progress):
    def __init__(self) -> None:
        super().__init__()
        self._bar: Bar | None = None
        self._noted: set[str] = set()
        self._stage = ""
        self._items = self._items_done = 0
        self._effort = self._effort_done = 0.0
        self._started = self._last_line = time.monotonic()

    def note(self, message: str) -> None:
        """Once, though a run may prepare its build again with another server."""
        if message not in self._noted:
            self._noted.add(message)
            say(message)

    def begin(self, stage: str, items: int, effort: float) -> None:
        self.close()
        self._stage, self._items, self._effort = stage, items, effort
        self._items_done, self._effort_done = 0, 0.0
        self._started = self._last_line = time.monotonic()
        if items and sys.stderr.isatty():
            # Most commands show no bar, and need not wait for this.
            from rich import progress as bars
            from rich.console import Console

            self._bar = bars.Progress(
                bars.SpinnerColumn(),
                bars.BarColumn(bar_width=30),
                bars.TextColumn("{task.description}"),
                console=Console(stderr=True),
                transient=True,
                redirect_stdout=False,
                refresh_per_second=2,
            )
            self._bar.add_task(self._status(), total=effort)
            self._bar.start()
        elif items:
            say(self._status())

    def advance(self, items: int, effort: float) -> None:
        self._items_done += items
        self._effort_done += effort
        if self._bar is not None:
            task = self._bar.task_ids[0]
            self._bar.update(task, completed=self._effort_done, description=self._status())
        elif time.monotonic() - self._last_line >= _SECONDS_BETWEEN_LINES:
            self._last_line = time.monotonic()
            say(self._status())

    def close(self) -> None:
        if self._bar is not None:
            self._bar.stop()
            self._bar = None

    def _status(self) -> str:
        status = f"{self._stage}: {self._items_done} of {self._items}"
        if self._effort_done <= _SHARE_TO_TRUST * self._effort:
            return status
        elapsed_s = time.monotonic() - self._started
        left_s = elapsed_s * max(self._effort - self._effort_done, 0) / self._effort_done
        return f"{status}, about {timedelta(seconds=round(left_s))} left"
