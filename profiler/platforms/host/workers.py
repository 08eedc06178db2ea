"""A client process and a server process that take jobs, each over a socket of its own."""

import os
import signal
import socket
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from tlscost.errors import MeasurementError
from tlscost.metrics import PEERS
from tlscost.profiler import processes
from tlscost.profiler.sweep.confirmation import raise_any_failure
from tlscost.profiler.sweep.result_lines import Lines, parse_lines

# The environment's size and content move counts, so the programs get none of the user's.
# The tunables stop glibc from using `rep stosb` and `rep movsb`, which Valgrind counts as one
# instruction for every byte.
ENVIRONMENT = {
    "TZ": "UTC0",
    "GLIBC_TUNABLES": "glibc.cpu.x86_rep_stosb_threshold=0x40000000:"
    "glibc.cpu.x86_rep_movsb_threshold=0x40000000",
}

_SECONDS_TO_END = 5


class Worker:
    def __init__(self, command: processes.Command, workspace: Path) -> None:
        self._control, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        self._errors = tempfile.TemporaryFile(dir=workspace)  # noqa: SIM115 (closed by close)
        with theirs:
            self._process = processes.spawn(
                [*command, "--worker"],
                cwd=workspace,
                env={**ENVIRONMENT, "TMPDIR": str(workspace)},
                stdin=theirs,
                stdout=theirs,
                stderr=self._errors,
            )

    def pin(self, cpu: int) -> None:
        with suppress(ProcessLookupError):
            os.sched_setaffinity(self._process.pid, {cpu})

    def submit(self, words: Sequence[str], connection: socket.socket | None = None) -> None:
        packet = "".join(f"{word}\0" for word in words).encode()
        # If the worker has died, `collect` says why.
        with suppress(ConnectionError):
            socket.send_fds(self._control, [packet], [connection.fileno()] if connection else [])

    def collect(self, deadline: float) -> Lines:
        """The lines of the job under way. A worker that dies gets a `failed` line."""
        lines: list[str] = []
        while True:
            self._control.settimeout(max(deadline - time.monotonic(), 0.001))
            try:
                line = self._control.recv(4096).decode(errors="replace")
            except ConnectionResetError:
                # It ended with a job unread. Its last lines, and then the end, are still to come.
                continue
            if line == "end\n":
                return parse_lines(lines)
            if not line:
                return parse_lines([*lines, f"failed message={self._cause_of_death()}"])
            lines.append(line)

    def _cause_of_death(self) -> str:
        processes.stop(self._process)
        status = self._process.returncode
        self._errors.seek(0)
        complaints = self._errors.read(4096).decode(errors="replace").strip().splitlines()
        ending = f"crashed: {signal.strsignal(-status)}" if status < 0 else f"exit status {status}"
        return " ".join([ending, *(f"({line})" for line in complaints[:1])])

    def dismiss(self) -> None:
        """Lets an idle worker end by itself, so that it reaps its waiting fork."""
        with suppress(OSError):
            self._control.shutdown(socket.SHUT_WR)
            self.collect(time.monotonic() + _SECONDS_TO_END)

    def close(self) -> None:
        processes.stop(self._process)
        self._control.close()
        self._errors.close()


class WorkerPair:
    def __init__(self, commands: Mapping[str, processes.Command], workspace: Path) -> None:
        self.workers = {peer: Worker(command, workspace) for peer, command in commands.items()}

    def connect(
        self, jobs: Mapping[str, Sequence[str]], deadline_s: float, *, datagrams: bool = False
    ) -> dict[str, Lines]:
        """Gives each peer its job, and one end of a new socket pair."""
        # Packets keep their bounds as datagrams do, and a peer still sees when the other has gone.
        kind = socket.SOCK_SEQPACKET if datagrams else socket.SOCK_STREAM
        for peer, end in zip(PEERS, socket.socketpair(type=kind), strict=True):
            with end:
                self.workers[peer].submit(jobs[peer], end)
        return self._finish(PEERS, deadline_s)

    def ask(
        self, words: Sequence[str], deadline_s: float, peers: Sequence[str] = PEERS
    ) -> dict[str, Lines]:
        """Gives the peers a job that needs no connection."""
        for peer in peers:
            self.workers[peer].submit(words)
        return self._finish(peers, deadline_s)

    def _finish(self, peers: Sequence[str], deadline_s: float) -> dict[str, Lines]:
        deadline = time.monotonic() + deadline_s
        try:
            output = {peer: self.workers[peer].collect(deadline) for peer in peers}
        except TimeoutError as error:
            raise MeasurementError(
                f"no result within {deadline_s:.3g} s; --timeout allows more"
            ) from error
        raise_any_failure(output)
        return output

    @contextmanager
    def closed_on_failure(self) -> Iterator[None]:
        try:
            yield
        except BaseException:
            self.close()
            raise

    def close(self, *, idle: bool = False) -> None:
        for worker in self.workers.values():
            if idle:
                worker.dismiss()
            worker.close()


class WorkerPool:
    """Keeps a pair for each thread, and replaces one that has seen a failure."""

    def __init__(self, start: Callable[[], WorkerPair]) -> None:
        self._start = start
        self._idle: dict[int, WorkerPair] = {}
        self._closed = False

    @contextmanager
    def borrow(self, *, keep: bool = True) -> Iterator[WorkerPair]:
        pair = self._idle.pop(threading.get_ident(), None) or self._start()
        with pair.closed_on_failure():
            yield pair
        if keep and not self._closed:
            self._idle[threading.get_ident()] = pair
        else:
            pair.close(idle=True)

    def close(self) -> None:
        """Call it while the threads live: the kernel kills a worker when its thread ends."""
        self._closed = True
        while self._idle:
            self._idle.popitem()[1].close(idle=True)
