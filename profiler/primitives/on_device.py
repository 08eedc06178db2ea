"""Runs an operation on a device, emulated or real."""

import math
from dataclasses import dataclass, field, replace

from tlscost.errors import InputError, MeasurementError
from tlscost.metrics import BOARD
from tlscost.profiler.platforms.serial.identity import Identity, read_identity
from tlscost.profiler.platforms.serial.load import capped_heap, interrupt_cost, interrupts_by_region
from tlscost.profiler.platforms.serial.requests import Commands
from tlscost.profiler.platforms.serial.responses import check_clock, understood
from tlscost.profiler.platforms.serial.session import Conversation
from tlscost.profiler.primitives.requests import Case, Orders
from tlscost.profiler.primitives.responses import (
    Reading,
    Samples,
    can_repeat,
    raise_any_failure,
    reading_of,
    samples_of,
)
from tlscost.profiler.sweep.confirmation import UnsupportedError
from tlscost.profiler.sweep.result_lines import Lines, parse_lines
from tlscost.store.load import LoadCase
from tlscost.store.primitives import PrimitiveCosts

# On a board the first sample fills the flash's cache, and an interrupt may land in another.
_BOARD_SAMPLES = 5
# The second clock counts whole microseconds, and takes a few to read.
_TIMER_SLACK_S = 10e-6
# An interrupt hits a short call or misses it, so the call is repeated, and its mean is taken.
_PERIODS_SPANNED = 100
_LONGEST_SPAN_INSTRUCTIONS = 10**8
_MOST_RUNS = 10**5


@dataclass(frozen=True)
class Runner:
    device: Conversation
    identity: Identity
    orders: Orders
    load: LoadCase = field(default_factory=LoadCase)

    def measure(self, case: Case) -> Reading:
        is_repeated = self.identity.engine == BOARD and case.is_brief
        samples = _BOARD_SAMPLES if is_repeated else 1
        with understood():
            checked = self._ask(self.orders.of(case, samples=samples), self.orders.deadline_s(case))
            raise_any_failure(checked)
            reading = reading_of(case, checked, self.identity.counters, *self._samples(checked))
            if self.load == LoadCase():
                return reading
            return replace(reading, costs=self._under_load(case, checked, reading.costs))

    def _under_load(self, case: Case, checked: Lines, unloaded: PrimitiveCosts) -> PrimitiveCosts:
        """Without the checks, which may need more heap than the operation does."""
        load, runs = replace(self.load, server_heap_bytes=0), 1
        if load.interrupt_period and can_repeat(case, checked):
            one_run = max(unloaded.samples[0][0] - unloaded.timer_overhead[0][0], 1)
            span = min(_PERIODS_SPANNED * load.interrupt_period, _LONGEST_SPAN_INSTRUCTIONS)
            runs = min(math.ceil(span / one_run), _MOST_RUNS)
        samples = len(unloaded.samples)
        commands = self.orders.of(case, samples=samples, runs=runs, check=False, load=load)
        lines = self._ask(commands, self.orders.deadline_s(case) * load.most_slowdown)
        if load.heap_caps and not lines.all("refused"):
            failure = capped_heap("the", lines).failure
            if failure:
                raise UnsupportedError(f"out of memory: {failure}")
        raise_any_failure(lines)
        if runs == 1 and lines.one("output") != checked.one("output"):
            raise MeasurementError("it gave another output under the load than without")
        counts, overhead = self._samples(lines)
        costs = replace(unloaded, runs=runs, samples=counts, timer_overhead=overhead)
        if (cost := interrupt_cost(lines, load)) is None:
            return costs
        taken = interrupts_by_region(lines)
        # One that fell into the empty operation is no overhead of the real one.
        overhead = [[overhead[0][0] - taken.get(0, 0) * cost]]
        return replace(
            costs, timer_overhead=overhead, interrupts=taken.get(1, 0), interrupt_cost=cost
        )

    def _ask(self, commands: Commands, deadline_s: float) -> Lines:
        bodies = self.device.run(commands, deadline_s)
        lines = parse_lines(bodies)
        if not lines.all("refused"):
            if bodies[0] != commands.run:
                raise MeasurementError("the device ran another operation than it was sent")
            if read_identity(lines) != self.identity:
                raise InputError(
                    "another device, or other firmware, now answers than when the run began. "
                    "Finished work is kept; put the first one back, or pass a new --out."
                )
            if (heap := lines.one("heap"))["exhausted"] == "yes":
                raise UnsupportedError(
                    f"out of memory: it needs more than the {int(heap['free_bytes']):,} bytes "
                    "of heap that are free"
                )
        return lines

    def _samples(self, lines: Lines) -> tuple[Samples, Samples]:
        if self.identity.engine == BOARD:
            check_clock(lines.one("clock"), round(_TIMER_SLACK_S * self.identity.clock_hz))
        samples, overhead = (
            [self.identity.with_time(counts) for counts in each] for each in samples_of(lines, 1)
        )
        return samples, overhead
