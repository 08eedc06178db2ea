"""Pairs of workers under callgrind, which start every job from the same cold state."""

import platform
import threading
from pathlib import Path

from tlscost.errors import MeasurementError
from tlscost.metrics import PEERS
from tlscost.profiler import processes
from tlscost.profiler.build.programs import Programs
from tlscost.profiler.platforms.host import call_graph
from tlscost.profiler.platforms.host.context import RunContext
from tlscost.profiler.platforms.host.recording import Recording
from tlscost.profiler.platforms.host.workers import WorkerPair
from tlscost.store.callgrind import Profile, parse_profile

CACHES = {"I1": "32768,8,64", "D1": "32768,8,64", "LL": "6291456,12,64"}
COMMON_OPTIONS = (
    "--command-line-only=yes",
    "--tool=callgrind",
    "--quiet",
    "--vgdb=no",
    "--run-libc-freeres=no",
    "--run-cxx-freeres=no",
    "--cache-sim=yes",
    "--branch-sim=yes",
    *(f"--{cache}={geometry}" for cache, geometry in CACHES.items()),
    # Zeroing misses the costs of skipped code, which would carry a warm-up's into a test case.
    "--skip-plt=no",
    "--collect-atstart=no",
)

_DEEPEST_CALL_CHAIN = 40
# A worker's own loop trains a few of the predictor's two-bit counters; this saturates them.
_SETTLING_JOBS = 3
# Only there can the harness make the predictor forget a warm-up.
_CAN_WARM_UP = platform.machine() == "x86_64"


class Simulator:
    def __init__(self, context: RunContext, programs: Programs, warm_up: list[Recording]) -> None:
        """Workers first run `warm_up`, so that Valgrind translates that code once, not per fork."""
        self._context = context
        self._programs = programs
        self._warm_up = warm_up if _CAN_WARM_UP else []
        self._options = {peer: _options(programs, peer) for peer in PEERS}

    def start_pair(self) -> WorkerPair:
        try:
            return self._start_pair(self._warm_up)
        except MeasurementError:
            if not self._warm_up:
                raise
            # It only saves time, so one bad test case in it must not fail the others.
            return self._start_pair([])

    def _start_pair(self, warm_up: list[Recording]) -> WorkerPair:
        commands = {
            peer: [
                "valgrind",
                *self._options[peer],
                f"--callgrind-out-file={self._dump_path(peer).name}",
                str(self._programs.path(peer)),
            ]
            for peer in PEERS
        }
        pair = WorkerPair(commands, self._context.workspace)
        with pair.closed_on_failure():
            for recording in warm_up:
                brief = recording.cell.replace(payload_bytes=min(recording.cell.payload_bytes, 64))
                self._context.connect(pair, brief, "simulate", calls=call_ids(recording))
            pair.ask(["--job", "freeze"], self._context.deadline_s())
            for _ in range(0 if self._context.plan.exact else _SETTLING_JOBS):
                pair.ask(["--job", "idle"], self._context.deadline_s())
        return pair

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


def call_ids(recording: Recording) -> dict[str, list[str]]:
    return {peer: [call.id for call in calls] for peer, calls in recording.calls.items()}


def valgrind_version() -> str:
    return processes.run(["valgrind", "--version"]).strip()


def _options(programs: Programs, peer: str) -> list[str]:
    """Callgrind keeps only the last option for a function, so none is named twice."""
    symbols = sorted({name for _, name in programs.functions(peer)})
    toggled = [s for s in symbols if s.startswith((call_graph.REGION, call_graph.EXCLUDED))]
    return [
        *COMMON_OPTIONS,
        "--zero-before=tlscost_zero_counts",
        *(f"--toggle-collect={symbol}" for symbol in toggled),
        *(
            f"--separate-callers{_DEEPEST_CALL_CHAIN}={symbol}"
            for symbol in symbols
            if call_graph.needs_callers(symbol)
        ),
    ]
