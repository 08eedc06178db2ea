"""Runs one cell on a device, emulated or real, and always has a row to show for it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from tlscost.errors import InputError, MeasurementError
from tlscost.profiler.platforms.serial.identity import Identity
from tlscost.profiler.platforms.serial.load import CappedHeap
from tlscost.profiler.platforms.serial.requests import Orders, rough_instructions
from tlscost.profiler.platforms.serial.responses import read_answer
from tlscost.profiler.platforms.serial.session import Conversation, SilenceError
from tlscost.profiler.sweep.confirmation import UnsupportedError, lacking_suite, not_measured
from tlscost.profiler.sweep.traffic import Traffic
from tlscost.store.load import LoadCase
from tlscost.store.measurements import Cell, Measurement

_LEAST_DEADLINE_S = 60
# A quarter of what a 40 MHz core manages.
_INSTRUCTIONS_PER_S = 6e6


def deadline_s(instructions: float) -> float:
    return _LEAST_DEADLINE_S + instructions / _INSTRUCTIONS_PER_S


@dataclass(frozen=True)
class Result:
    measurement: Measurement
    traffic: Traffic | None = None
    fell_silent: bool = False
    heaps: Mapping[str, CappedHeap] = field(default_factory=dict)


@dataclass(frozen=True)
class CellRunner:
    identity: Identity
    available: frozenset[int]
    orders: Orders
    timeout_s: float | None
    chip_heap_bytes: int | None = None

    def trying(self, load: LoadCase) -> "CellRunner":
        return replace(self, orders=replace(self.orders, load=load, is_trial=True))

    def run(self, device: Conversation, cell: Cell, transfers: Sequence[int]) -> Result:
        effort = rough_instructions(cell, transfers) * self.orders.load.most_slowdown
        try:
            if cell.suite_id not in self.available:
                raise lacking_suite(cell)
            order = self.orders.of(cell, transfers)
            bodies = device.run(order, self.timeout_s or deadline_s(effort))
            if bodies[0] == "refused reason=too_large":
                full = UnsupportedError("out of memory: the device has no room for these keys")
                return Result(
                    replace(not_measured(cell, self.identity.engine, full), fits_ram=False)
                )
            reading = read_answer(bodies, self.chip_heap_bytes)
            if bodies[0] != order.run:
                raise MeasurementError("the device ran another cell than it was sent")
        except MeasurementError as error:
            failure = not_measured(cell, self.identity.engine, error)
            return Result(failure, None, isinstance(error, SilenceError))
        if reading.identity != self.identity:
            raise InputError(
                "another device, or other firmware, now answers than when the run began. "
                "Finished cells are kept; put the first one back, or pass a new --out."
            )
        return Result(reading.measurement, reading.traffic, heaps=reading.heaps)
