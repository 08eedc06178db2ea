"""What an emulated core and a board share as platforms."""

from abc import abstractmethod
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext

from tlscost.profiler.platforms.serial.identity import Identity
from tlscost.profiler.progress import Progress
from tlscost.profiler.sweep.driver import Case, Keep, Pending, Platform, Result, run_in_batches
from tlscost.profiler.sweep.result_lines import Features


class DevicePlatform(Platform[Case, Result]):
    jobs = 1  # how many cases it can run at once

    def __init__(self, identity: Identity, features: Features) -> None:
        self.identity, self.features = identity, features
        self.engines = [identity.engine]

    @abstractmethod
    def start(self) -> AbstractContextManager[Callable[[Case], Result]]:
        """The function that runs a case, on a program whose memory is sound."""

    def occupied(self, progress: Progress) -> AbstractContextManager[None]:
        """Held while cases run."""
        return nullcontext()

    def run(
        self, stage: str, cases: Pending[Case], keep: Keep[Case, Result], progress: Progress
    ) -> None:
        with self.occupied(progress):
            run_in_batches(
                stage, cases, self.identity.engine, self.start, keep, self.jobs, progress
            )
