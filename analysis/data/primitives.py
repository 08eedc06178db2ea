"""A folder of primitives in memory, and its rows: one for each operation and size."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from statistics import median_low

from tlscost.analysis.data.costs import Weigher
from tlscost.analysis.data.provenance import board_labels, device_source, labelled
from tlscost.analysis.data.sections import Row, Section, frame_of
from tlscost.analysis.predict.devices.profile import Device
from tlscost.analysis.predict.devices.work import CountedCode, primitive_work
from tlscost.analysis.predict.time_source import require_counts
from tlscost.errors import InputError
from tlscost.metrics import METRICS, Engine
from tlscost.store.folder import Primitives, read_primitives
from tlscost.store.manifest import Manifest, read_manifest
from tlscost.store.measurements import PrimitiveMeasurement
from tlscost.targets import Target
from tlscost.text.ranges import Range, range_columns
from tlscost.tls.libraries import LIBRARY_TITLES
from tlscost.tls.primitives import Operation, known_operations, select

_LABELS = ("target", "library", "operation", "family", "size_bytes", "context")
_STATE = ("status", "reason", "origin", "checks")
_METRICS = ("instructions", "cest", "cycles", "cpu_ns")
_MEMORY = ("heap_peak_bytes", "heap_largest_bytes", "stack_peak_bytes", "context_bytes")
_LINKED = ("code_bytes", "static_ram_bytes")
RESOURCES = (*_MEMORY, *_LINKED)
_INTERRUPTS = ("interrupts_per_call", "interrupt_cost")
COLUMNS = (
    *_LABELS,
    *_STATE,
    *(name for metric in _METRICS for name in (metric, f"{metric}_per_byte")),
    "bytes_per_second",
    *RESOURCES,
)
_BOUNDS = ("_low", "", "_high")
PREDICTED_TIME = tuple(f"predicted_time_us{bound}" for bound in _BOUNDS)
PREDICTED_RATE = tuple(f"predicted_bytes_per_second{bound}" for bound in _BOUNDS)
# A reading of the host's clock varies by about a twentieth of what it takes.
_LEAST_SHARE_OF_TIMER = 0.25


@dataclass(frozen=True)
class PrimitiveResults:
    folder: Path
    manifest: Manifest
    measurements: Primitives

    @staticmethod
    def read(folder: Path) -> "PrimitiveResults":
        return PrimitiveResults(folder, read_manifest(folder), read_primitives(folder))

    @property
    def target(self) -> Target:
        return self.manifest.target

    @property
    def is_from_board(self) -> bool:
        return self.manifest.is_from_board

    @property
    def operations(self) -> list[Operation]:
        """tlscost's in their usual order, and then the user's as they were measured."""
        present = {each.operation: each.family for each in self.measurements.values()}
        known = known_operations()
        own = [Operation(name, family) for name, family in present.items() if name not in known]
        return [each for name, each in known.items() if name in present] + own

    def matching(self, patterns: Sequence[str]) -> list[str]:
        """Those that the patterns choose, whether or not they were measured here."""
        known = {**known_operations(), **{each.name: each for each in self.operations}}
        return [each.name for each in select(patterns, known.values())]

    def only(
        self, operations: Collection[str] | None = None, sizes: Collection[int] | None = None
    ) -> "PrimitiveResults":
        """Work that has no size stays, whatever the sizes."""
        kept = {
            key: each
            for key, each in self.measurements.items()
            if (not operations or key.operation in operations)
            and (not sizes or key.size_bytes is None or key.size_bytes in sizes)
        }
        return replace(self, measurements=kept)

    @cached_property
    def rows(self) -> list[Row]:
        """The engines of one operation and size share a row. Callers must not change them."""
        order = {each.name: index for index, each in enumerate(self.operations)}
        cases: dict[tuple[int, int], dict[Engine, PrimitiveMeasurement]] = {}
        for key, each in self.measurements.items():
            cases.setdefault((order[key.operation], key.size_bytes or 0), {})[key.engine] = each
        labels = {"target": self.target.name, "library": self.manifest.library.version}
        labels = labels | board_labels(self.manifest)
        return [{**labels, **_row(cases[case])} for case in sorted(cases)]

    @property
    def metrics(self) -> list[str]:
        return [name for name in _METRICS if any(row[name] is not None for row in self.rows)]

    def choose_metric(self, asked: str | None) -> str:
        if asked and asked not in self.metrics:
            raise self.lacks(asked)
        return asked or next(iter(self.metrics), _METRICS[0])

    def lacks(self, metric: str) -> InputError:
        held = f"It has {', '.join(self.metrics)}" if self.metrics else "No operation has a cost"
        return InputError(f"{self.folder} holds no {metric}. {held}; leave out --metric.")

    @property
    def provenance(self) -> str:
        families = (each.family for each in self.measurements.values() if each.code_sha256)
        names = ", ".join(dict.fromkeys(families))
        title = LIBRARY_TITLES[self.manifest.library_name]
        outside = (
            [f"Not {title}'s code, though built with the same flags: {names}."] if names else []
        )
        return " ".join([self._source, *outside, *self.manifest.load.sentences])

    @property
    def _source(self) -> str:
        if not self.target.is_host:
            return device_source(self.manifest, has_costs=True)
        engines = " and ".join(sorted({key.engine for key in self.measurements}))
        core = f"{self.target} ({self.manifest.build.architecture})"
        return f"Measured by {engines} on the {core}: {self.manifest.build_text}."

    @property
    def _too_brief_to_time(self) -> list[str]:
        timed = (
            each for each in self.measurements.values() if each.engine == Engine.PAPI and each.costs
        )
        brief = (
            each.operation for each in timed if not _one_run(each, Engine.PAPI.weights["cpu_ns"])
        )
        return list(dict.fromkeys(brief))

    def section(self, metric: str | None = None, device: Device | None = None) -> Section:
        """With a device, its predicted time stands beside the counts."""
        name = self.choose_metric(metric)
        rows, columns = self.rows, [*COLUMNS, *board_labels(self.manifest)]
        shown = ["target", "operation", "size_bytes", name, f"{name}_per_byte"]
        shown += ["cpu_ns", "bytes_per_second", "heap_peak_bytes", "stack_peak_bytes", "code_bytes"]
        if any("interrupts_per_call" in row for row in rows):
            columns += _INTERRUPTS
            shown.append("interrupts_per_call")
        caption = f"One call each, without its key's set-up. {self.provenance}"
        if names := ", ".join(self._too_brief_to_time):
            caption += f"\nToo brief for this machine's clock, and so without a time: {names}."
        if device:
            require_counts(device, self)
            counted = CountedCode.of(self.manifest)
            rows = [{**row, **device.labels, **_predicted(row, device, counted)} for row in rows]
            columns += [*device.labels, *PREDICTED_TIME, *PREDICTED_RATE]
            shown = ["operation", "size_bytes", "instructions", *PREDICTED_TIME, PREDICTED_RATE[1]]
            caption += "\n" + " ".join(device.notes)
        if any(row["status"] != "ok" for row in rows):
            shown += ["status", "reason"]
        filled = [c for c in dict.fromkeys(shown) if any(row.get(c) is not None for row in rows)]
        return labelled(self.manifest, [Section(frame_of(rows, columns), filled, caption)])[0]


def _row(by_engine: dict[Engine, PrimitiveMeasurement]) -> Row:
    entries = list(by_engine.values())
    # One engine's failure is told even beside another's numbers.
    worst = min(entries, key=lambda each: ("failed", "ok", "unsupported").index(each.status))
    size = worst.size_bytes
    row: Row = {
        **{name: getattr(worst, name) or None for name in (*_LABELS[2:], *_STATE[:3])},
        "checks": " ".join(worst.checks) or None,
    }
    for metric in _METRICS:
        engines = (engine for engine in METRICS[metric].engines if engine in by_engine)
        costs = (_one_run(by_engine[engine], engine.weights[metric]) for engine in engines)
        cost = next((each for each in costs if each is not None), None)
        row[metric] = None if cost is None else round(cost)
        row[f"{metric}_per_byte"] = cost / size if cost and size else None
    per_byte = row["cpu_ns_per_byte"]
    row["bytes_per_second"] = round(1e9 / per_byte) if per_byte else None
    memory = next((each.costs.memory for each in entries if each.costs), None)
    row |= {name: getattr(memory, name, None) for name in _MEMORY}
    for raw in (each.costs for each in entries):
        if raw and raw.interrupts is not None:
            row |= {
                "interrupts_per_call": raw.interrupts / raw.runs,
                "interrupt_cost": raw.interrupt_cost,
            }
    for name in _LINKED:
        row[name] = next((x for e in entries if (x := getattr(e, name)) is not None), None)
    return row


def _one_run(measurement: PrimitiveMeasurement, weights: Mapping[str, int]) -> float | None:
    """The median sample's. None also for a run that the timer could not tell from nothing."""
    costs = measurement.costs
    weigher = costs and Weigher.of(costs.counters, costs.timer_overhead, weights)
    if not costs or not weigher:
        return None
    net = median_low(weigher.samples(costs.samples, 1))
    is_one_call = measurement.engine == Engine.PAPI and costs.runs == 1
    if is_one_call and net < _LEAST_SHARE_OF_TIMER * median_low(weigher.overheads):
        return None
    return net / costs.runs or None


def _predicted(row: Row, device: Device, counted: CountedCode) -> Row:
    if row["instructions"] is None:
        return {}
    size = row["size_bytes"]
    time = device.seconds(row["instructions"], primitive_work(row["operation"], size, counted))
    return {
        **range_columns(PREDICTED_TIME[1], time * 1e6),
        **range_columns(PREDICTED_RATE[1], Range.exactly(size) / time if size else None),
    }
