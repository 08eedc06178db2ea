"""Finds, by running it, the smallest capped heap in which each peer of a test case connects."""

from collections.abc import Callable, Iterable, Mapping

from tlscost.errors import MeasurementError
from tlscost.metrics import PEERS, Engine
from tlscost.profiler import processes
from tlscost.profiler.platforms.serial.platform import DevicePlatform
from tlscost.profiler.progress import Progress
from tlscost.profiler.sweep.confirmation import UnsupportedError, status_of
from tlscost.profiler.sweep.scenario import Connection, ConnectionResult
from tlscost.store.cell import Cell
from tlscost.store.conditions import Load
from tlscost.store.folder import Log
from tlscost.store.measurements import Measurement

Trial = Callable[[Connection], ConnectionResult]

# Each allocation that mbedTLS can do without takes one more.
_MOST_TRIALS = 40


def search_heaps(
    cells: Iterable[Measurement],
    platform: DevicePlatform[Connection, ConnectionResult],
    log: Log[Measurement],
    progress: Progress,
) -> list[Measurement]:
    """Adds the sizes to the entries that lack them. Returns those where it could not, with why."""
    efforts = {
        each.key: Connection(each.cell).rough_instructions
        for each in cells
        if any(costs.smallest_heap_bytes is None for costs in each.peers.values())
    }

    def trial(case: Connection) -> ConnectionResult:
        with platform.start() as run:
            return run(case)

    def search(key: tuple[Cell, Engine]) -> Measurement:
        measured = log.entries[key]
        try:
            sizes = smallest_heaps(measured, trial)
        except MeasurementError as error:
            return measured.replace(status=status_of(error), reason=str(error), peers={})
        peers = {p: c.replace(smallest_heap_bytes=sizes[p]) for p, c in measured.peers.items()}
        return measured.replace(peers=peers)

    unfound = []
    progress.begin("Searching for the smallest heaps", len(efforts), sum(efforts.values()))
    with (
        platform.occupied(progress),
        processes.in_parallel(search, efforts, platform.jobs) as results,
    ):
        for key, result in results:
            if result.status == "ok":
                log.append([result])
            else:
                unfound.append(result)
            progress.advance(1, efforts[key])
    return unfound


def smallest_heaps(measured: Measurement, trial: Trial) -> dict[str, int]:
    """Each size has connected, and one byte less has run out of memory.

    The allocator places a block alike in any heap that holds it, so a connection in a roomy heap
    shows what it needs. mbedTLS goes on after some failed allocations; the search then does too.
    """
    trials = iter(range(_MOST_TRIALS))

    def run(caps: Mapping[str, int]) -> tuple[bool, ConnectionResult]:
        if next(trials, None) is None:
            raise MeasurementError(f"the search did not end in {_MOST_TRIALS} connections")
        load = Load(client_heap_bytes=caps["client"], server_heap_bytes=caps["server"])
        result = trial(Connection(measured.cell, trial=load))
        outcome = result.measurement
        if outcome.fits_ram is False and outcome.status != "ok":
            raise UnsupportedError(outcome.reason)
        if outcome.status != "ok" and not any(each.failure for each in result.heaps.values()):
            raise MeasurementError(outcome.reason)
        return outcome.status == "ok", result

    def grown(size: int) -> int:
        return size + size // 8 + 64

    sizes = {
        peer: grown(costs.resources.heap_peak_bytes if costs.resources else 0)
        for peer, costs in measured.peers.items()
    }
    while not (found := run(sizes))[0]:
        sizes |= {peer: grown(sizes[peer]) for peer in PEERS if found[1].heaps[peer].failure}
    sizes = {peer: found[1].heaps[peer].reached_bytes for peer in PEERS}
    for peer in PEERS:
        while (found := run({**sizes, peer: sizes[peer] - 1}))[0]:
            sizes[peer] = found[1].heaps[peer].reached_bytes
        if not found[1].heaps[peer].failure:
            raise MeasurementError(found[1].measurement.reason)
    if not (found := run(sizes))[0]:
        raise MeasurementError(found[1].measurement.reason)
    return sizes
