"""Asks a device, and asks again when noise or a reset spoils the response."""

import itertools
import secrets
import time
from collections import deque
from typing import Protocol

from tlscost.errors import MeasurementError
from tlscost.profiler.platforms.serial import frames
from tlscost.profiler.platforms.serial.frames import Frame, Response
from tlscost.profiler.platforms.serial.requests import Request
from tlscost.profiler.sweep.confirmation import SilenceError

PATIENCE_S = 10.0

_MOST_DAMAGED_ANSWERS = 8
_MOST_RESTARTS = 2
_FIRST_PING_S = 1.0
_LONGEST_PING_GAP_S = 30.0
_LONGEST_LINE_BYTES = 4096
_LEAST_DEADLINE_S = 60
# A quarter of what a 40 MHz core manages.
_INSTRUCTIONS_PER_S = 6e6


def deadline_s(instructions: float) -> float:
    return _LEAST_DEADLINE_S + instructions / _INSTRUCTIONS_PER_S


class SerialLine(Protocol):
    def write(self, data: bytes) -> None: ...

    def read(self, timeout_s: float) -> bytes:
        """Whatever has come, or nothing. Raises RestartError if the line dropped and came back."""

    def reset(self) -> None:
        """Restarts the device, if the line can."""


class RestartError(MeasurementError):
    """The device started afresh, and has forgotten its credentials."""


class _DamageError(MeasurementError):
    pass


class SerialSession:
    def __init__(self, line: SerialLine, patience_s: float = PATIENCE_S) -> None:
        self._line = line
        self._patience_s = patience_s
        # A response that an earlier run left unread must match no job of this one.
        self._jobs = itertools.count(1000 + secrets.randbelow(10**6))
        self._unfinished = b""
        self._frames: deque[Frame] = deque()
        self._loaded: list[str] = []
        self._has_spoken = False
        self.repeats = 0
        self.last_noise = b""

    def hello(self) -> list[str]:
        """A silent device may be in the midst of an earlier run's test case, and is reset."""
        try:
            return self.ask("hello")
        except SilenceError:
            self._line.reset()
            return self.ask("hello")

    def run(self, request: Request, deadline_s: float) -> list[str]:
        for restarts in itertools.count():
            try:
                if self._loaded != request.loads:
                    self._loaded = []
                    for command in request.loads:
                        self._ask_until_whole(command, self._patience_s)
                    self._loaded = request.loads
                bodies = self._ask_until_whole(request.run, deadline_s)
                if bodies[0] == "refused reason=not_loaded":
                    raise RestartError("the device lost the keys that it was sent")
                return bodies
            except RestartError as error:
                self._loaded = []
                if restarts == _MOST_RESTARTS:
                    raise RestartError(
                        f"{error}, {restarts + 1} times in this test case"
                    ) from error
                self.repeats += 1
        raise AssertionError

    def ask(self, command: str, deadline_s: float | None = None) -> list[str]:
        """For a command that needs no credentials."""
        for _ in range(_MOST_RESTARTS):
            try:
                return self._ask_until_whole(command, deadline_s or self._patience_s)
            except RestartError:
                self._loaded = []
        return self._ask_until_whole(command, deadline_s or self._patience_s)

    def _ask_until_whole(self, command: str, deadline_s: float) -> list[str]:
        for _ in range(_MOST_DAMAGED_ANSWERS):
            try:
                return self._ask_once(command, deadline_s)
            except _DamageError:
                self.repeats += self._has_spoken
        raise MeasurementError(
            f"{_MOST_DAMAGED_ANSWERS} responses in a row were damaged; try another cable or port"
        )

    def _send(self, command: str) -> int:
        job = next(self._jobs)
        # The line ending first cuts off any noise that the device has gathered.
        self._line.write(b"\n" + frames.encode(job, command))
        return job

    def _ask_once(self, command: str, deadline_s: float) -> list[str]:
        """A device obeys in order, so its response to a later ping means that this one was lost."""
        response = Response(self._send(command))
        started = time.monotonic()
        ping_gap_s, ping_at, last_ping, fault = _FIRST_PING_S, started + _FIRST_PING_S, 0, ""
        while not response.has_ended:
            # A long test case is acknowledged at once.
            limit_s = deadline_s if response.bodies else min(deadline_s, self._patience_s)
            if time.monotonic() >= started + limit_s:
                raise SilenceError(f"no result within {limit_s:.3g} s; --timeout allows more")
            frame = self._next_frame(min(ping_at, started + limit_s))
            if frame is None:
                if time.monotonic() >= ping_at:
                    last_ping = self._send("ping")
                    ping_gap_s = min(2 * ping_gap_s, _LONGEST_PING_GAP_S)
                    ping_at = time.monotonic() + ping_gap_s
            elif frame.body.startswith("fault "):
                fault = f" after a {frame.body.partition('message=')[2]}"
            elif frame.job == response.job:
                response.add(frame)
            elif frame.job == frames.BOOT_JOB and frame.body.startswith("ready"):
                if self._has_spoken or response.bodies:
                    self._has_spoken = False
                    raise RestartError(f"the device restarted{fault}")
            elif response.job < frame.job <= last_ping:
                raise _DamageError
        self._has_spoken = True
        self._await_ping(last_ping)
        if not response.is_whole:
            raise _DamageError
        return response.bodies

    def _await_ping(self, job: int) -> None:
        """Until the device has read its pings, its small buffer has no room for a command."""
        until = time.monotonic() + _FIRST_PING_S
        try:
            while job and (frame := self._next_frame(until)) and frame.job != job:
                pass
        except RestartError:
            self._loaded = []

    def _next_frame(self, until: float) -> Frame | None:
        while not self._frames and (left_s := until - time.monotonic()) > 0:
            *lines, rest = (self._unfinished + self._line.read(left_s)).split(b"\n")
            self._unfinished = rest[-_LONGEST_LINE_BYTES:]
            for line in lines:
                found = frames.decode(line)
                self._frames.extend(found)
                if not found:
                    self.last_noise = (self.last_noise + line)[-_LONGEST_LINE_BYTES:]
        return self._frames.popleft() if self._frames else None
