"""What one line of `primitives.jsonl` holds: one operation at one size, under one engine."""

import json
import re
from dataclasses import asdict, dataclass, field
from typing import NamedTuple

from tlscost.store.measurements import are_counts, check_labels, require, well_formed

OPERATION_NAME = re.compile(r"[a-z][a-z0-9_]{0,47}")
KNOWN_ANSWER, ROUND_TRIP = CHECKS = ("known_answer", "round_trip")
# Whether a public-key context is new, as in a handshake, or has done the same work once before.
COLD, WARM = "cold", "warm"


class PrimitiveKey(NamedTuple):
    operation: str
    size_bytes: int | None  # None for work that has no size, as a signature or a key's set-up
    engine: str


@dataclass(frozen=True)
class PrimitiveMemory:
    heap_peak_bytes: int  # with what the key's set-up holds
    heap_largest_bytes: int
    stack_peak_bytes: int
    context_bytes: int  # the state, which the caller places


@dataclass(frozen=True)
class PrimitiveCosts:
    """One run costs a sample, less that sample's timer overhead, divided by `runs`."""

    counters: list[str]
    runs: int  # in each sample; above 1 only where one run is too short for a timer
    samples: list[list[int]]  # for each sample, a count for each counter
    timer_overhead: list[list[int]]  # for each sample, as many runs of an empty operation
    memory: PrimitiveMemory
    # Under a load: the interrupts whose cost is in the one sample, and that of one of them.
    interrupts: int | None = None
    interrupt_cost: int | None = None


@dataclass(frozen=True)
class PrimitiveMeasurement:
    operation: str
    size_bytes: int | None
    engine: str
    status: str = "ok"
    reason: str = ""
    origin: str = "measured"
    family: str = ""
    context: str = ""  # COLD or WARM, where a context keeps tables or blinding values
    checks: list[str] = field(default_factory=list)  # those of CHECKS that it passed
    costs: PrimitiveCosts | None = None
    # What a link of this operation and its key's set-up adds. None where tlscost links nothing.
    code_bytes: int | None = None
    static_ram_bytes: int | None = None
    code_sha256: str = ""  # of an algorithm that is not mbedTLS's, and so not in the manifest

    @property
    def key(self) -> PrimitiveKey:
        return PrimitiveKey(self.operation, self.size_bytes, self.engine)

    def to_line(self) -> str:
        fields = asdict(self)
        if self.costs and self.costs.interrupts is None:
            del fields["costs"]["interrupts"], fields["costs"]["interrupt_cost"]
        return json.dumps(fields, separators=(",", ":")) + "\n"

    @staticmethod
    def from_line(line: str) -> "PrimitiveMeasurement":
        """Raises ValueError for anything but a whole, well-formed measurement."""
        with well_formed():
            fields = json.loads(line)
            if (costs := fields["costs"]) is not None:
                costs = PrimitiveCosts(**{**costs, "memory": PrimitiveMemory(**costs["memory"])})
                _check_costs(costs)
            read = PrimitiveMeasurement(**{**fields, "costs": costs})
            check_labels(read.engine, read.status, read.reason, read.origin)
            require(bool(OPERATION_NAME.fullmatch(read.operation)), "operation")
            require(isinstance(read.family, str) and isinstance(read.code_sha256, str), "labels")
            require(read.context in ("", COLD, WARM), "context")
            require(isinstance(read.checks, list) and set(read.checks) <= set(CHECKS), "checks")
            require((read.status == "ok") == bool(costs) == bool(read.checks), "status")
            sizes = (read.size_bytes, read.code_bytes, read.static_ram_bytes)
            require(are_counts([0, *(size for size in sizes if size is not None)]), "sizes")
            require(read.size_bytes != 0, "sizes")
        return read


def _check_costs(costs: PrimitiveCosts) -> None:
    rows = [*costs.samples, *costs.timer_overhead]
    require(isinstance(costs.counters, list) and set(map(type, costs.counters)) == {str}, "name")
    require(len(costs.samples) == len(costs.timer_overhead) > 0, "samples")
    require(all(len(row) == len(costs.counters) for row in rows))
    require(are_counts([*(n for row in rows for n in row), *vars(costs.memory).values()]))
    require(are_counts([costs.runs]) and costs.runs > 0, "runs")
    interrupts = [costs.interrupts, costs.interrupt_cost]
    require(interrupts == [None, None] or are_counts(interrupts), "interrupts")
