"""Runs each test case once at native speed, to meter its memory and to list its memoised calls."""

from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass

from tlscost.errors import MeasurementError
from tlscost.profiler import processes
from tlscost.profiler.build.programs import Programs
from tlscost.profiler.platforms.host.context import RunContext
from tlscost.profiler.platforms.host.workers import WorkerPool
from tlscost.profiler.sweep.confirmation import server_remark
from tlscost.profiler.sweep.result_lines import Lines, RecordTraffic, read_resources, read_traffic
from tlscost.profiler.sweep.scenario import Connection
from tlscost.store.cell import Cell
from tlscost.store.measurements import Resources

# Far slower than any cipher, even unoptimised: it only sets a deadline.
_PAYLOAD_BYTES_PER_S = 1e6


@dataclass(frozen=True)
class MemoisedCall:
    id: str
    family: str
    native_s: float
    is_counted: bool  # or else it belongs to the connection that the test case resumes


@dataclass(frozen=True)
class Recording:
    cell: Cell
    resources: dict[str, Resources]
    calls: dict[str, list[MemoisedCall]]
    native_s: float  # both peers; a guide for deadlines and for the time left, never a result
    traffic: RecordTraffic
    remark: str  # for the `reason` of its rows


@contextmanager
def recording_pass(
    context: RunContext, programs: Programs, cases: Iterable[Connection]
) -> Iterator[Iterator[tuple[Connection, Recording | MeasurementError]]]:
    pool = WorkerPool(lambda: context.native_pair(programs))

    def work(case: Connection) -> Recording | MeasurementError:
        cell = case.cell
        job = "rehearse-exact" if context.plan.exact else "rehearse"
        try:
            with pool.borrow() as pair:
                expected_s = cell.payload_bytes / _PAYLOAD_BYTES_PER_S
                output = context.connect(pair, cell, job, expected_s, transfers=case.transfers)
            return _read(cell, output, server_remark(output, context.plan.record_options))
        except MeasurementError as error:
            return error

    with processes.in_parallel(work, cases, context.plan.jobs) as results, closing(pool):
        yield results


def _read(cell: Cell, output: dict[str, Lines], remark: str) -> Recording:
    resources, calls = {}, {}
    for peer, lines in output.items():
        resources[peer] = read_resources(lines)
        uncounted = sum(int(line["calls_before"]) for line in lines.all("restart"))
        calls[peer] = [
            MemoisedCall(call["id"], call["family"], int(call["cpu_ns"]) / 1e9, index >= uncounted)
            for index, call in enumerate(lines.all("call"))
        ]
    native_s = sum(int(lines.one("effort")["cpu_ns"]) for lines in output.values()) / 1e9
    return Recording(cell, resources, calls, native_s, read_traffic(output["client"]), remark)
