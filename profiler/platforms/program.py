"""A program of the harness, as each platform needs it. There is one for each kind of contents."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import AbstractContextManager
from pathlib import Path
from typing import ClassVar, Generic

from tlscost.profiler.build.firmware import Firmware
from tlscost.profiler.platforms.serial.identity import Identity
from tlscost.profiler.platforms.serial.session import SerialSession
from tlscost.profiler.progress import Progress
from tlscost.profiler.sweep.driver import Case, Platform, Result
from tlscost.profiler.sweep.plan import Plan


class Program(ABC, Generic[Case, Result]):
    contents: ClassVar[str]  # of the folders that it fills

    def __init__(self, plan: Plan, progress: Progress) -> None:
        self.plan, self._progress = plan, progress

    @abstractmethod
    def on_host(self, out: Path) -> AbstractContextManager[Platform[Case, Result]]:
        """The host's engines drive each program in their own way."""

    @property
    @abstractmethod
    def firmware(self) -> Firmware:
        """Built for the plan's target."""

    @abstractmethod
    def flash_image(self) -> Path: ...

    @abstractmethod
    def on_device(self, session: SerialSession, identity: Identity) -> Callable[[Case], Result]:
        """What runs a case over the serial protocol, on an emulated core or on a board."""
