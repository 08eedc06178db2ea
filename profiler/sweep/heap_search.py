"""Finds, by running it, the smallest capped heap in which each peer of a cell connects."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace

from tlscost.errors import MeasurementError
from tlscost.metrics import PEERS
from tlscost.profiler import processes
from tlscost.profiler.platforms.serial.cell_runner import Result
from tlscost.profiler.platforms.serial.requests import rough_instructions
from tlscost.profiler.progress import Progress
from tlscost.profiler.sweep.confirmation import UnsupportedError
from tlscost.store.folder import Log
from tlscost.store.load import LoadCase
from tlscost.store.measurements import Cell, Measurement

Trial = Callable[[Cell, LoadCase], Result]

# Each allocation that mbedTLS can do without takes one more.
_MOST_TRIALS = 40


def search_heaps(
    cells: Iterable[Measurement], trial: Trial, log: Log[Measurement], jobs: int, progress: Progress
) -> list[Measurement]:
    """Adds the sizes to the cells that lack them. Returns those where it could not, with why."""
    efforts = {
        each.key: rough_instructions(each.cell)
        for each in cells
        if any(costs.smallest_heap_bytes is None for costs in each.peers.values())
    }

    def search(key: tuple[Cell, str]) -> Measurement:
        measured = log.entries[key]
        try:
            sizes = smallest_heaps(measured, trial)
        except MeasurementError as error:
            status = "unsupported" if isinstance(error, UnsupportedError) else "failed"
            return replace(measured, status=status, reason=str(error), peers={})
        peers = {p: replace(c, smallest_heap_bytes=sizes[p]) for p, c in measured.peers.items()}
        return replace(measured, peers=peers)

    unfound = []
    progress.begin("Searching for the smallest heaps", len(efforts), sum(efforts.values()))
    with processes.in_parallel(search, efforts, jobs) as results:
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

    def run(caps: Mapping[str, int]) -> tuple[bool, Result]:
        if next(trials, None) is None:
            raise MeasurementError(f"the search did not end in {_MOST_TRIALS} connections")
        load = LoadCase(client_heap_bytes=caps["client"], server_heap_bytes=caps["server"])
        result = trial(measured.cell, load)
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
