"""A profile at one clock, with some of its accelerators on."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from tlscost.analysis.predict.devices.profile import Accelerator, Figure, Profile
from tlscost.analysis.predict.devices.work import KINDS, Part, Work
from tlscost.errors import InputError
from tlscost.text.formatting import board_text
from tlscost.text.ranges import ZERO, Range


@dataclass(frozen=True)
class Device:
    profile: Profile
    clock_hz: int
    accelerators: tuple[str, ...]  # the units that are on

    @staticmethod
    def of(
        profile: Profile, clock_hz: float | None = None, accelerators: Iterable[str] | None = None
    ) -> "Device":
        """By default at the profile's usual clock, with every accelerator on."""
        clock = profile.default_clock_hz if clock_hz is None else round(clock_hz)
        if clock not in profile.clocks_hz:
            raise InputError(
                f"the profile {profile.name} has no clock of {clock_text(clock)}. Choose from "
                f"{', '.join(map(clock_text, profile.clocks_hz))}, or add it to a copy of the "
                "profile's `clocks`."
            )
        asked = set(profile.units if accelerators is None else accelerators)
        if unknown := asked - set(profile.units):
            raise InputError(
                f"the profile {profile.name} has no accelerator '{min(unknown)[:40]}'. "
                f"Choose from {', '.join(('on', 'off', *profile.units))}."
            )
        return Device(profile, clock, tuple(unit for unit in profile.units if unit in asked))

    def seconds(self, instructions: float, work: Work) -> Range:
        cycles = sum((self._cycles_per_instruction(part) * part.share for part in work), ZERO)
        return cycles * instructions / self.clock_hz

    def accelerator_for(self, part: Part) -> Accelerator | None:
        switched_on = (a for a in self.profile.accelerators if a.unit in self.accelerators)
        return next((each for each in switched_on if each.takes(part)), None)

    @property
    def cpu_current(self) -> Figure | None:
        return self.profile.power.cpu_current.get(self.clock_hz)

    @property
    def text(self) -> str:
        return board_text(self.profile.name, self.clock_hz, self.accelerators)

    @property
    def labels(self) -> dict[str, str | int]:
        """The columns of every predicted row."""
        return {
            "device": self.profile.name,
            "clock_hz": self.clock_hz,
            "accelerators": " ".join(self.accelerators) or "none",
            "counts": self.profile.counts.name,
            "counts_borrowed": "yes" if self.profile.borrows_counts else "no",
            "assumed": " ".join([*self.profile.assumed_kinds, *self._assumed_units]) or "none",
        }

    @property
    def notes(self) -> list[str]:
        """What to say with every predicted time. The first can stand alone."""
        profile = self.profile
        borrowed = (
            f"The profile borrows another core's counts: the {profile.core} is not emulated, so "
            f"those of the {profile.counts} stand in."
        )
        kinds, tasks = profile.assumed_kinds, [each.work_text for each in self._assumed_entries]
        guesses = [f"the cycles per instruction of {', '.join(kinds)}"] * bool(kinds)
        guesses += [f"the speed-up of {', '.join(tasks)}"] * bool(tasks)
        share = "wholly" if kinds == KINDS else "partly"
        file = f" by {profile.file_name}" * bool(profile.file_name)
        return [
            f"Predicted for the {self.text}{file}, not measured."
            + f" Its speed is {share} assumed." * bool(guesses),
            *[borrowed] * profile.borrows_counts,
            *[f"Assumed, and perhaps off by more than the range: {'; '.join(guesses)}."]
            * bool(guesses),
            *profile.notes,
        ]

    @property
    def _assumed_entries(self) -> list[Accelerator]:
        switched_on = (a for a in self.profile.accelerators if a.unit in self.accelerators)
        return [each for each in switched_on if each.speedup.is_assumed]

    @property
    def _assumed_units(self) -> list[str]:
        return list(dict.fromkeys(each.unit for each in self._assumed_entries))

    def _cycles_per_instruction(self, part: Part) -> Range:
        software = self.profile.cycles_for(part.kind).value
        accelerator = self.accelerator_for(part)
        return software / accelerator.speedup.value if accelerator else software


def clock_text(clock_hz: float) -> str:
    return f"{clock_hz / 1e6:.9g} MHz"


def chosen_units(accelerators: str | None) -> list[str] | None:
    """None stands for all."""
    words = re.split(r"[\s,+]+", ("on" if accelerators is None else accelerators).strip().lower())
    if words in (["on"], ["all"], ["yes"]):
        return None
    return [] if words in (["off"], ["none"], ["no"]) else words
