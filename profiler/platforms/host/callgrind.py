"""Counts events under callgrind. A memoised call is simulated once, for all that share it.

Every simulation starts from the same state, so a test case's counts do not depend on what else is
selected, on the order of the work, or on how many workers share it.
"""

from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from tlscost.errors import MeasurementError
from tlscost.metrics import PEERS, Engine
from tlscost.profiler import machine, processes
from tlscost.profiler.backends.interface import Library
from tlscost.profiler.build import cache
from tlscost.profiler.build.programs import Programs
from tlscost.profiler.platforms.host import long_calls
from tlscost.profiler.platforms.host.call_graph import attribute
from tlscost.profiler.platforms.host.context import RunContext
from tlscost.profiler.platforms.host.recording import Recording
from tlscost.profiler.platforms.host.simulator import (
    CACHES,
    Simulator,
    call_ids,
    call_job,
    valgrind_version,
)
from tlscost.profiler.platforms.host.workers import WorkerPool
from tlscost.profiler.progress import Progress
from tlscost.profiler.sweep.confirmation import not_measured
from tlscost.profiler.sweep.result_lines import region_names
from tlscost.store.callgrind import Profile, format_profile, read_profile
from tlscost.store.cell import Cell
from tlscost.store.folder import raw_profile_path
from tlscost.store.manifest import EngineSettings
from tlscost.store.measurements import Measurement, PeerCosts
from tlscost.text.files import write_atomically

# These only guide deadlines and the time left.
_SLOWDOWN = 55
_LONG_CALL_SLOWDOWN = 15
_FORKED_JOB_S = 0.1
_FRESH_PAIR_S = 1.3
# Below this many test cases for each pair of workers, a warm-up costs more than it saves.
_CELLS_WORTH_WARMING = 4
_CALL_FILE = "callgrind.out"


@dataclass(frozen=True)
class _SharedCall:
    id: str
    # A peer's later curve multiplications find the code cached and the predictor trained.
    warm: bool
    # Whose program simulates it: the client's, unless the peers have two libraries.
    peer: str
    is_default_peers: bool
    family: str = field(compare=False)
    native_s: float = field(compare=False)

    @property
    def may_be_long(self) -> bool:
        return self.family == "power" and self.native_s >= long_calls.LEAST_NATIVE_S

    @property
    def effort_s(self) -> float:
        slowdown = _LONG_CALL_SLOWDOWN if self.may_be_long else _SLOWDOWN * (1 + self.warm)
        return _FORKED_JOB_S + self.native_s * slowdown

    def deadline_s(self, context: RunContext) -> float:
        return context.deadline_s(self.native_s * _SLOWDOWN * (1 + self.warm))

    @property
    def file_name(self) -> str:
        name = f"{self.id}.{'warm' if self.warm else 'cold'}"
        return f"{name}.default-peer" if self.is_default_peers else name


_Dumps = dict[str, tuple[Profile, list[str]]]  # each peer's dump, and the names of its regions


def callgrind_settings(*, exact: bool) -> EngineSettings:
    return EngineSettings(exact=exact, valgrind=valgrind_version(), caches=CACHES)


class CallgrindEngine:
    def __init__(
        self, context: RunContext, programs: Programs, out: Path, recordings: list[Recording]
    ) -> None:
        self._context, self._exact, self._jobs = context, context.plan.exact, context.plan.jobs
        self._out, self._programs = out, programs
        self._recordings = {recording.cell: recording for recording in recordings}
        self._calls = {
            recording.cell: {
                p: [] if self._exact else _shared_calls(recording, p, programs.library)
                for p in PEERS
            }
            for recording in recordings
        }
        worth_warming = not self._exact and len(recordings) >= _CELLS_WORTH_WARMING * self._jobs
        self._simulator = Simulator(context, programs, _sample(recordings) if worth_warming else [])
        self._pool = WorkerPool(self._simulator.start_pair)
        simulating = sorted(
            {c.peer for each in self._calls.values() for p in PEERS for c in each[p]}
        )
        self._pool_without_caches = WorkerPool(
            lambda: self._simulator.start_without_caches(simulating)
        )
        self._profiles: dict[_SharedCall, Profile | MeasurementError] = {}
        self._efforts = self._plan()

    @property
    def effort_s(self) -> float:
        return sum(self._efforts.values()) / self._jobs

    def run(self, record: Callable[[Measurement], None], progress: Progress) -> None:
        waiting: dict[Cell, _Dumps] = {}
        jobs = processes.in_parallel(self._simulate, self._efforts, self._jobs)
        with jobs as results, closing(self._pool), closing(self._pool_without_caches):
            for job, result in results:
                progress.advance(0, self._efforts[job] / self._jobs)
                if isinstance(job, _SharedCall):
                    assert not isinstance(result, dict)
                    self._keep_call(job, result)
                elif isinstance(result, MeasurementError):
                    record(not_measured(job, Engine.CALLGRIND, result))
                else:
                    assert isinstance(result, dict)
                    waiting[job] = result
                for cell in [cell for cell in waiting if self._is_ready(cell)]:
                    record(self._assemble(cell, waiting.pop(cell)))

    def _plan(self) -> dict[Cell | _SharedCall, float]:
        """The jobs and their expected seconds: cheap test cases first, each after its new calls."""
        efforts: dict[Cell | _SharedCall, float] = {}
        for recording in sorted(self._recordings.values(), key=lambda each: each.native_s):
            calls = [call for peer in PEERS for call in self._calls[recording.cell][peer]]
            for call in calls:
                if call not in efforts and not self._load_call(call):
                    efforts[call] = call.effort_s
            replayed = (c for each in recording.calls.values() for c in each if not self._exact)
            own_s = max(recording.native_s - sum(call.native_s for call in replayed), 0)
            fixed_s = _FRESH_PAIR_S if self._exact else _FORKED_JOB_S
            efforts[recording.cell] = fixed_s + own_s * _SLOWDOWN
        return efforts

    def _simulate(self, job: Cell | _SharedCall) -> _Dumps | Profile | MeasurementError:
        """Runs on a worker thread."""
        try:
            if isinstance(job, _SharedCall):
                return self._long_call(job) or self._whole_call(job, self._pool)
            return self._connection(job)
        except MeasurementError as error:
            return error

    def _connection(self, cell: Cell) -> _Dumps:
        recording = self._recordings[cell]
        calls = None if self._exact else call_ids(recording)
        with self._pool.borrow(keep=not self._exact) as pair:
            output = self._context.connect(
                pair, cell, "simulate", self._efforts[cell], calls, recording.traffic.sizes
            )
            return {
                peer: (self._simulator.take_dump(peer), region_names(lines))
                for peer, lines in output.items()
            }

    def _whole_call(self, call: _SharedCall, pool: WorkerPool) -> Profile:
        with pool.borrow() as pair:
            pair.ask(
                call_job([call.id] * (1 + call.warm)), call.deadline_s(self._context), [call.peer]
            )
            profile = attribute(self._simulator.take_dump(call.peer), ["call"]).profile
        if not any(profile.total()):
            raise MeasurementError("callgrind counted nothing in a memoised call")
        return profile

    def _long_call(self, call: _SharedCall) -> Profile | None:
        """None if the caches must be simulated throughout."""
        if not call.may_be_long:
            return None
        whole = self._whole_call(call, self._pool_without_caches)
        if (instructions := whole.total()[0]) < long_calls.LEAST_INSTRUCTIONS:
            return None
        share, deadline_s = long_calls.OPENING_SHARE, call.deadline_s(self._context)
        dump = self._simulator.opening(call.peer, call.id, instructions * share, deadline_s)
        return dump and long_calls.completed(whole, attribute(dump, ["call"]).profile)

    @cached_property
    def _calls_folder(self) -> Path:
        """Named for all that a call's counts depend on. They hold no key, unlike its recording."""
        recipe = cache.digest_files(Path(__file__).parent, Path(__file__).parent.glob("*.py"))
        # The C library chooses its code by the processor.
        parts = (self._programs.folder.name, valgrind_version(), machine.cpu_model(), recipe)
        return cache.cache_root() / "calls" / cache.digest(*parts)[:16]

    def _load_call(self, call: _SharedCall) -> bool:
        """Any earlier run with these programs and keys may have simulated it."""
        folder = self._calls_folder / call.file_name
        if call not in self._profiles and cache.is_whole(folder):
            self._profiles[call] = read_profile(folder / _CALL_FILE)
        return call in self._profiles

    def _keep_call(self, call: _SharedCall, result: Profile | MeasurementError) -> None:
        if isinstance(result, Profile):
            text = format_profile(result, call.file_name)
            folder = self._calls_folder / call.file_name
            cache.produce(folder, lambda draft: write_atomically(draft / _CALL_FILE, text))
        self._profiles[call] = result

    def _is_ready(self, cell: Cell) -> bool:
        return all(call in self._profiles for calls in self._calls[cell].values() for call in calls)

    def _assemble(self, cell: Cell, dumps: _Dumps) -> Measurement:
        try:
            peers = {peer: self._peer_costs(cell, peer, *dumps[peer]) for peer in PEERS}
        except MeasurementError as error:
            return not_measured(cell, Engine.CALLGRIND, error)
        return Measurement(cell=cell, engine=Engine.CALLGRIND, peers=peers)

    def _peer_costs(self, cell: Cell, peer: str, dump: Profile, regions: list[str]) -> PeerCosts:
        reused = []
        for call in self._calls[cell][peer]:
            profile = self._profiles[call]
            if isinstance(profile, MeasurementError):
                raise profile
            reused.append(profile)
        result = attribute(dump, regions, reused)
        spans = result.accumulator.spans(cell, peer)
        if not self._recordings[cell].traffic.transfers:
            command = " ".join([peer, cell.suite.name, *self._context.flags(cell)])
            text = format_profile(result.profile, command)
            write_atomically(raw_profile_path(self._out, cell, peer), text)
        resources = self._recordings[cell].resources[peer]
        return PeerCosts(resources, dump.events, spans, [dump.zero()], result.reused)


def _shared_calls(recording: Recording, peer: str, library: Library) -> list[_SharedCall]:
    calls = [call for call in recording.calls[peer] if call.is_counted]
    curves = [index for index, call in enumerate(calls) if call.family == "curve"]
    whose = (peer if library.default_peer else "client", peer == library.missing_peer)
    return [
        _SharedCall(call.id, i in curves[1:], *whose, call.family, call.native_s)
        for i, call in enumerate(calls)
    ]


def _sample(recordings: list[Recording]) -> list[Recording]:
    """A few cheap test cases that between them run each key exchange, cipher and hash."""
    sample: list[Recording] = []
    covered: set[str] = set()
    for recording in sorted(recordings, key=lambda each: each.native_s):
        cell, suite = recording.cell, recording.cell.suite
        parts = {suite.key_exchange, *suite.cipher.split("-"), *cell.variant}
        if not parts <= covered:
            sample.append(recording)
            covered |= parts
    return sample
