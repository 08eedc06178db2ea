"""Runs each cell once at native speed, to meter its memory and to list its long calls."""

from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass

from tlscost.errors import MeasurementError
from tlscost.profiler import processes
from tlscost.profiler.build.programs import Programs
from tlscost.profiler.platforms.host.context import Rig
from tlscost.profiler.platforms.host.workers import PairPool
from tlscost.profiler.sweep.result_lines import Lines
from tlscost.profiler.sweep.traffic import Traffic, read_resources, read_traffic
from tlscost.store.measurements import Cell, Resources

# Far slower than any cipher, even unoptimised: it only sets a deadline.
_PAYLOAD_BYTES_PER_S = 1e6


@dataclass(frozen=True)
class LongCall:
    id: str
    family: str
    native_s: float
    is_billed: bool  # or else it belongs to the connection that the cell resumes


@dataclass(frozen=True)
class Rehearsal:
    cell: Cell
    resources: dict[str, Resources]
    calls: dict[str, list[LongCall]]
    native_s: float  # both peers; a guide for deadlines and for the time left, never a result
    traffic: Traffic


@contextmanager
def rehearse(
    rig: Rig, programs: Programs, cells: list[Cell], transfers: Sequence[int] = ()
) -> Iterator[Iterator[tuple[Cell, Rehearsal | MeasurementError]]]:
    pool = PairPool(lambda: rig.native_pair(programs))

    def work(cell: Cell) -> Rehearsal | MeasurementError:
        job = "rehearse-exact" if rig.exact else "rehearse"
        try:
            with pool.borrow() as pair:
                expected_s = cell.payload_bytes / _PAYLOAD_BYTES_PER_S
                output = rig.connect(pair, cell, job, expected_s, transfers=transfers)
            return _read(cell, output)
        except MeasurementError as error:
            return error

    with processes.in_parallel(work, cells, rig.jobs) as results, closing(pool):
        yield results


def _read(cell: Cell, output: dict[str, Lines]) -> Rehearsal:
    resources, calls = {}, {}
    for peer, lines in output.items():
        resources[peer] = read_resources(lines)
        unbilled = sum(int(line["calls_before"]) for line in lines.all("restart"))
        calls[peer] = [
            LongCall(call["id"], call["family"], int(call["cpu_ns"]) / 1e9, index >= unbilled)
            for index, call in enumerate(lines.all("call"))
        ]
    native_s = sum(int(lines.one("effort")["cpu_ns"]) for lines in output.values()) / 1e9
    return Rehearsal(cell, resources, calls, native_s, read_traffic(output["client"]))
