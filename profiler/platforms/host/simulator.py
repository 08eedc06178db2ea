"""Pairs of workers under callgrind, which start every job from the same cold state."""

import platform
import tempfile
import threading
import time
from collections.abc import Sequence
from contextlib import closing, suppress
from functools import cache as remembered
from pathlib import Path

from tlscost.errors import MeasurementError
from tlscost.metrics import PEERS
from tlscost.profiler import processes
from tlscost.profiler.build.programs import Programs
from tlscost.profiler.platforms.host import call_graph
from tlscost.profiler.platforms.host.context import RunContext
from tlscost.profiler.platforms.host.recording import Recording
from tlscost.profiler.platforms.host.workers import Worker, WorkerPair
from tlscost.store.callgrind import Profile, parse_profile

CACHES = {"I1": "32768,8,64", "D1": "32768,8,64", "LL": "6291456,12,64"}
_WITHOUT_CACHES = (
    "--command-line-only=yes",
    "--tool=callgrind",
    "--quiet",
    "--vgdb=no",
    "--run-libc-freeres=no",
    "--run-cxx-freeres=no",
    "--branch-sim=yes",
    # Zeroing misses the costs of skipped code, which would carry a warm-up's into a test case.
    "--skip-plt=no",
    "--collect-atstart=no",
)
COMMON_OPTIONS = (
    *_WITHOUT_CACHES,
    "--cache-sim=yes",
    *(f"--{cache}={geometry}" for cache, geometry in CACHES.items()),
)

_DEEPEST_CALL_CHAIN = 40
# A worker's own loop trains a few of the predictor's two-bit counters; this saturates them.
_SETTLING_JOBS = 3
# Only there can the harness make the predictor forget a warm-up.
_CAN_WARM_UP = platform.machine() == "x86_64"
# How often the opening of a long call is dumped, and looked for.
_BLOCKS_PER_PART = 200_000
_POLL_S = 0.02
_QUICK_CALL_S = 0.002


class Simulator:
    def __init__(self, context: RunContext, programs: Programs, warm_up: list[Recording]) -> None:
        """Workers first run `warm_up`, so that Valgrind translates that code once, not per fork."""
        self._context = context
        self._programs = programs
        self._warm_up = warm_up if _CAN_WARM_UP else []
        self._options = {peer: _options(programs, peer) for peer in PEERS}

    def start_pair(self) -> WorkerPair:
        try:
            return self._start(COMMON_OPTIONS, warm_up=self._warm_up)
        except MeasurementError:
            if not self._warm_up:
                raise
            # It only saves time, so one bad test case in it must not fail the others.
            return self._start(COMMON_OPTIONS)

    def start_without_caches(self, peers: Sequence[str]) -> WorkerPair:
        """These count only instructions and branches."""
        return self._start((*_WITHOUT_CACHES, "--cache-sim=no"), peers)

    def _start(
        self,
        options: Sequence[str],
        peers: Sequence[str] = PEERS,
        warm_up: Sequence[Recording] = (),
        dump_name: str = "",
    ) -> WorkerPair:
        commands = {
            peer: [
                *("valgrind", *options, *self._options[peer]),
                f"--callgrind-out-file={dump_name or self._dump_path(peer).name}",
                str(self._programs.path(peer)),
            ]
            for peer in peers
        }
        pair = WorkerPair(commands, self._context.workspace)
        with pair.closed_on_failure():
            for recording in warm_up:
                brief = recording.cell.replace(payload_bytes=min(recording.cell.payload_bytes, 64))
                self._context.connect(pair, brief, "simulate", calls=call_ids(recording))
            if quick := _quick_calls(warm_up):
                pair.ask(call_job(quick), self._context.deadline_s(), ["client"])
            pair.ask(["--job", "freeze"], self._context.deadline_s(), peers)
            for _ in range(0 if self._context.plan.exact else _SETTLING_JOBS):
                pair.ask(["--job", "idle"], self._context.deadline_s(), peers)
        return pair

    def opening(
        self, peer: str, call_id: str, instructions: float, deadline_s: float
    ) -> Profile | None:
        """Simulates that many of a call's instructions, or a few more. None if it ends before."""
        with tempfile.TemporaryDirectory(dir=self._context.workspace) as name:
            options = (*COMMON_OPTIONS, f"--dump-every-bb={_BLOCKS_PER_PART}")
            dump_name = f"{Path(name).name}/part"
            with closing(self._start(options, [peer], dump_name=dump_name)) as pair:
                worker, deadline = pair.workers[peer], time.monotonic() + deadline_s
                # Those of the worker's start, whose numbers the job's fork uses again.
                for part in Path(name).glob("part.*"):
                    part.unlink()
                worker.submit(call_job([call_id]))
                return _first_parts(worker, Path(name), instructions, deadline)

    def _dump_path(self, peer: str) -> Path:
        return self._context.workspace / f"{peer}.{threading.get_ident()}.dump"

    def take_dump(self, peer: str) -> Profile:
        """What callgrind wrote when the last job of this thread's worker ended."""
        return take_dump(self._dump_path(peer))


def take_dump(path: Path) -> Profile:
    try:
        dump = parse_profile(path.read_text(errors="replace"))
    except (OSError, ValueError) as error:
        raise MeasurementError(
            f"callgrind's dump is unusable ({error}); is the cache's disk full?"
        ) from error
    path.unlink()
    return dump


def _first_parts(
    worker: Worker, folder: Path, instructions: float, deadline: float
) -> Profile | None:
    parts: list[str] = []
    counted = 0
    while counted < instructions:
        # A part is whole once the next has been begun.
        while len(unread := sorted(folder.glob("part.*"), key=lambda f: int(f.suffix[1:]))) < 2:
            with suppress(TimeoutError):
                worker.collect(time.monotonic() + _POLL_S)
                return None
            if time.monotonic() > deadline:
                return None
        parts.append(unread[0].read_text(errors="replace"))
        counted += take_dump(unread[0]).total()[0]
    return parse_profile("".join(parts))


def call_job(ids: Sequence[str]) -> list[str]:
    """Only the last call is counted."""
    return ["--job", "simulate-calls", "--calls", ",".join(ids)]


def _quick_calls(recordings: Sequence[Recording]) -> list[str]:
    """The client's quickest of each family, which runs much the same code as the others."""
    calls = (c for each in recordings for c in each.calls["client"] if c.native_s < _QUICK_CALL_S)
    return list({c.family: c.id for c in sorted(calls, key=lambda c: -c.native_s)}.values())


def call_ids(recording: Recording) -> dict[str, list[str]]:
    return {peer: [call.id for call in calls] for peer, calls in recording.calls.items()}


@remembered
def valgrind_version() -> str:
    return processes.run(["valgrind", "--version"]).strip()


def _options(programs: Programs, peer: str) -> list[str]:
    """Callgrind keeps only the last option for a function, so none is named twice."""
    symbols = sorted({name for _, name in programs.functions(peer)})
    toggled = [s for s in symbols if s.startswith((call_graph.REGION, call_graph.EXCLUDED))]
    return [
        "--zero-before=tlscost_zero_counts",
        *(f"--toggle-collect={symbol}" for symbol in toggled),
        *(
            f"--separate-callers{_DEEPEST_CALL_CHAIN}={symbol}"
            for symbol in symbols
            if call_graph.needs_callers(symbol)
        ),
    ]
