"""A profile's TOML file, checked key by key."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from itertools import combinations

from tlscost.analysis.predict.devices.device import clock_text
from tlscost.analysis.predict.devices.profile import (
    FORMAT_VERSION,
    Accelerator,
    Figure,
    Power,
    Profile,
)
from tlscost.analysis.predict.devices.toml_tables import Table, suggestion
from tlscost.analysis.predict.devices.work import KIND_OF_TASK, KINDS, OTHER, SIZED_IN_BITS
from tlscost.targets import EMULATED, TARGETS
from tlscost.text.quantities import parse_current, parse_duration, parse_frequency, parse_voltage
from tlscost.text.ranges import Range

_BOUNDS = ("low", "typical", "high")
_FIGURE_KEYS = (*_BOUNDS, "source", "assumed", "fitted_to")
_KEYS = (
    *("format_version", "name", "title", "core", "counts", "borrows_counts", "clocks"),
    *("default_clock", "notes", "cycles_per_instruction", "accelerators", "power"),
)


@dataclass(frozen=True)
class _Scale:
    """The limits are generous, and catch a slip in the unit."""

    least: float
    most: float
    unit: str = ""
    example: str = ""
    parse: Callable[[str, str], float] | None = None  # None for a plain number

    def read(self, table: Table, key: str) -> float:
        if self.parse is None:
            return self.checked(table, key, table.number(key))
        return self.parsed(table, key, table.text(key, f'"{self.example}", with its unit'))

    def parsed(self, table: Table, key: str, text: str) -> float:
        assert self.parse
        return self.checked(table, key, self.parse(table.place(key), text))

    def checked(self, table: Table, key: str, value: float) -> float:
        if not self.least <= value <= self.most:
            limits = f"{self.least:g} to {self.most:g}{self.unit}"
            raise table.error(key, f"is {value:g}{self.unit}, outside {limits}. Correct it.")
        return value


_CYCLES = _Scale(0.1, 100)
_SPEEDUP = _Scale(0.01, 10_000)
_CLOCK = _Scale(1e4, 1e10, " Hz", "160 MHz", parse_frequency)
_CURRENT = _Scale(1e-10, 10, " A", "30 mA", parse_current)
_TIME = _Scale(0, 3600, " s", "300 ms", parse_duration)
_POWER_SCALES = {
    "supply_voltage": _Scale(0.5, 60, " V", "3.3 V", parse_voltage),
    **{f"{state}_current": _CURRENT for state in ("send", "receive", "associated", "sleep")},
    "wake_time": _TIME,
    "wake_current": _CURRENT,
    "join_time": _TIME,
    "join_current": _CURRENT,
}


def parse_profile(text: str, file: str) -> Profile:
    top = Table.parse(text, file)
    version = top.value("format_version", int, str(FORMAT_VERSION))
    if version != FORMAT_VERSION:
        raise top.error(
            "format_version",
            f"is {version}, and this tlscost reads {FORMAT_VERSION}. Upgrade tlscost.",
        )
    top.allow(_KEYS)
    counts = top.text("counts", '"cortex-m4"')
    if counts not in EMULATED:
        raise top.error("counts", f"is no emulated target. {suggestion(counts, EMULATED)}")
    listed = top.texts("clocks", '["80 MHz", "160 MHz"]')
    clocks = tuple(sorted({round(_CLOCK.parsed(top, "clocks", each)) for each in listed}))
    if not clocks:
        raise top.error("clocks", 'is empty. Write it like clocks = ["80 MHz", "160 MHz"].')
    usual = round(_CLOCK.read(top, "default_clock")) if "default_clock" in top else clocks[-1]
    return Profile(
        name=top.text("name", '"my-board"'),
        title=top.text("title") if "title" in top else top.text("name"),
        core=top.text("core", '"Cortex-M4"'),
        counts=TARGETS[counts],
        borrows_counts=top.value("borrows_counts", bool, "false"),
        clocks_hz=clocks,
        default_clock_hz=_listed(top, "default_clock", usual, clocks),
        cycles_per_instruction=_cycles(top.table("cycles_per_instruction")),
        accelerators=_accelerators(top),
        power=_power(top.table("power"), clocks),
        notes=top.texts("notes", '["A remark."]') if "notes" in top else (),
    )


def _listed(table: Table, key: str, clock_hz: int, clocks: tuple[int, ...]) -> int:
    if clock_hz not in clocks:
        raise table.error(key, f'is not among the clocks. Add "{clock_text(clock_hz)}" to them.')
    return clock_hz


def _figure(table: Table, scale: _Scale, *, needs_range: bool = False) -> Figure:
    table.allow(_FIGURE_KEYS)
    typical = scale.read(table, "typical")
    has_range = needs_range or "low" in table or "high" in table
    low, high = (scale.read(table, key) if has_range else typical for key in ("low", "high"))
    if not low <= typical <= high:
        raise table.error("", "is out of order. Make it low <= typical <= high.")
    if ("source" in table) == ("assumed" in table):
        raise table.error(
            "", 'takes one of source = "where it comes from" and assumed = "why". Give just one.'
        )
    is_assumed = "assumed" in table
    return Figure(
        Range(low, typical, high),
        table.text("assumed" if is_assumed else "source"),
        is_assumed,
        table.texts("fitted_to", '["an-id"]') if "fitted_to" in table else (),
    )


def _cycles(table: Table) -> dict[str, Figure]:
    table.allow(KINDS)
    if OTHER not in table:
        raise table.error(OTHER, "is missing. Add it: it serves each kind that is not named.")
    return {kind: _figure(table.table(kind), _CYCLES, needs_range=True) for kind in table.entries}


def _accelerators(top: Table) -> tuple[Accelerator, ...]:
    tables = top.tables("accelerators")
    found = tuple(map(_accelerator, tables))
    for (_, first), (table, second) in combinations(zip(tables, found, strict=True), 2):
        shared = [task for task in first.tasks if task in second.tasks]
        start = max(first.smallest, second.smallest)
        if shared and all(e.largest is None or start <= e.largest for e in (first, second)):
            raise table.error(
                "", f"covers sizes of {shared[0]} that an earlier entry has. Narrow one of them."
            )
    return found


def _accelerator(table: Table) -> Accelerator:
    table.allow(("unit", "tasks", "bits", "bytes", "speedup"))
    unit = table.text("unit", '"aes"')
    if not re.fullmatch("[a-z][a-z0-9_]*", unit) or unit in ("on", "off", "all", "none"):
        raise table.error("unit", 'is no name for --accelerators. Write it like "aes" or "mpi".')
    tasks = table.texts("tasks", '["aes"]')
    for task in tasks or ("",):
        if task not in KIND_OF_TASK:
            raise table.error(
                "tasks", f"has no task '{task[:40]}'. {suggestion(task, KIND_OF_TASK)}"
            )
    speedup = _figure(table.table("speedup"), _SPEEDUP)
    for key in ("bits", "bytes"):
        if key not in table:
            continue
        if wrong := [task for task in tasks if (task in SIZED_IN_BITS) != (key == "bits")]:
            right = "bytes" if key == "bits" else "bits"
            raise table.error(
                key, f"does not size {wrong[0]}. Use {right}, in an entry of its own."
            )
    sized = next((key for key in ("bits", "bytes") if key in table), None)
    sizes = table.table(sized or "bits").allow(("from", "to"))
    smallest = sizes.value("from", int, "1024") if "from" in sizes else 0
    largest = sizes.value("to", int, "4096") if "to" in sizes else None
    if smallest < 0 or (largest is not None and largest < smallest):
        raise sizes.error("", "is out of order. Make it 0 <= from <= to.")
    return Accelerator(unit, tasks, speedup, smallest, largest)


def _power(table: Table, clocks: tuple[int, ...]) -> Power:
    table.allow(("cpu_current", *_POWER_SCALES))
    by_clock, cpu = table.table("cpu_current"), {}
    for key in by_clock.entries:
        clock_hz = _listed(by_clock, key, round(_CLOCK.parsed(by_clock, key, key)), clocks)
        if clock_hz in cpu:
            raise by_clock.error(key, "is there twice. Remove one.")
        cpu[clock_hz] = _figure(by_clock.table(key), _CURRENT)
    figures = {
        k: _figure(table.table(k), scale) for k, scale in _POWER_SCALES.items() if k in table
    }
    asleep, associated = figures.get("sleep_current"), figures.get("associated_current")
    if asleep and associated and associated.value.typical < asleep.value.typical:
        raise table.error(
            "associated_current", "is below sleep_current. Add what your board draws to both."
        )
    return Power(cpu_current=cpu, **figures)
