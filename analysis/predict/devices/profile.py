"""What a device profile holds. Quantities are in hertz, seconds, amperes and volts."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from tlscost.analysis.predict.devices.work import KINDS, OTHER, SIZED_IN_BITS, Part
from tlscost.targets import Target
from tlscost.text.ranges import Range

FORMAT_VERSION = 1


@dataclass(frozen=True)
class Figure:
    value: Range
    source: str  # where it comes from, or why it is assumed
    is_assumed: bool = False
    fitted_to: tuple[str, ...] = ()  # the published timings behind it, by their ids


@dataclass(frozen=True)
class Accelerator:
    """What one unit does for some tasks, at sizes from `smallest` to `largest`."""

    unit: str  # `aes`, `sha` or `mpi`, as a board states them
    tasks: tuple[str, ...]
    speedup: Figure  # the software's time over the unit's; below 1, the unit is slower
    smallest: int = 0
    largest: int | None = None

    def takes(self, part: Part) -> bool:
        fits = self.smallest <= part.size and (self.largest is None or part.size <= self.largest)
        return fits and part.task in self.tasks

    @property
    def size_unit(self) -> str:
        return "bits" if self.tasks[0] in SIZED_IN_BITS else "bytes"

    @property
    def work_text(self) -> str:
        """As `rsa_public from 2049 to 4096 bits`."""
        sizes = [f"from {self.smallest}"] * bool(self.smallest)
        sizes += [f"to {self.largest}"] * (self.largest is not None)
        return " ".join([" and ".join(self.tasks), *sizes, *[self.size_unit] * bool(sizes)])


@dataclass(frozen=True)
class Power:
    """Each current is the whole chip's in that state, so they are never added. None is unknown."""

    supply_voltage: Figure | None = None
    cpu_current: Mapping[int, Figure] = field(default_factory=dict)  # by clock; the radio is off
    send_current: Figure | None = None
    receive_current: Figure | None = None
    associated_current: Figure | None = None  # the mean while idle, with the link kept up
    sleep_current: Figure | None = None
    wake_time: Figure | None = None  # from sleep until the application runs
    wake_current: Figure | None = None
    join_time: Figure | None = None  # from then until it has a network address
    join_current: Figure | None = None


@dataclass(frozen=True)
class Profile:
    name: str
    title: str
    core: str
    counts: Target  # the emulated target whose instructions it prices
    borrows_counts: bool  # whether that target's instruction set is not this core's
    clocks_hz: tuple[int, ...]
    default_clock_hz: int
    cycles_per_instruction: Mapping[str, Figure]  # by kind of code; `other` is always there
    accelerators: tuple[Accelerator, ...] = ()
    power: Power = Power()
    notes: tuple[str, ...] = ()  # shown with every prediction
    # Empty for a shipped profile. An edited copy often keeps the shipped one's `name`.
    file_name: str = field(default="", compare=False)

    @property
    def units(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(each.unit for each in self.accelerators))

    @property
    def assumed_kinds(self) -> tuple[str, ...]:
        return tuple(kind for kind in KINDS if self.cycles_for(kind).is_assumed)

    def cycles_for(self, kind: str) -> Figure:
        """A kind that the profile does not name takes the figure of `other`."""
        return self.cycles_per_instruction.get(kind) or self.cycles_per_instruction[OTHER]
