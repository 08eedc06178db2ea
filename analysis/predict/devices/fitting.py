"""Fits a profile to work that was both timed on a board and counted in an emulator.

It is changed within its text, so that its comments and other figures stay.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import tomlkit

from tlscost.analysis.predict.devices.profile import (
    Accelerator,
    Device,
    DeviceProfile,
    Figure,
    clock_text,
)
from tlscost.analysis.predict.devices.profile_file import DeviceRequest, parse_profile, profile_text
from tlscost.analysis.predict.devices.work import KINDS, Observation, WorkPart
from tlscost.errors import InputError
from tlscost.text.ranges import Range

# Other keys, another layout in flash and work that was not timed all move a time by some percent.
LEAST_MARGIN = 0.1
_MARGIN_BEYOND_OBSERVED = 0.02


@dataclass(frozen=True)
class ProfileFit:
    """The profile with its new figures, and how many observations are behind each of those."""

    profile: DeviceProfile
    kinds: dict[str, int]
    accelerators: dict[int, int]  # by their place in the profile
    unused: int  # observations that mix several unknowns


def fit(
    base: DeviceProfile, units: Collection[str], seen: Sequence[Observation], source: str
) -> ProfileFit:
    """`units` were on. What no observation bears on stays as it was."""
    unit_of = {task: a.unit for a in base.accelerators if a.unit in units for task in a.tasks}
    by_kind: dict[str, list[tuple[float, float]]] = defaultdict(list)
    for each in seen:
        kinds = {part.kind for part in each.work}
        if len(kinds) == 1 and not any(part.task in unit_of for part in each.work):
            by_kind[kinds.pop()].append((each.cycles, each.instructions))
    # Each kind is spelled out, so that one which took the figure of `other` keeps the old one.
    cycles = {kind: base.cycles_for(kind) for kind in KINDS}
    cycles |= {kind: Figure(_ratio(pairs, LEAST_MARGIN), source) for kind, pairs in by_kind.items()}
    software = Device(replace(base, cycles_per_instruction=cycles), 1, ())

    entries = list(base.accelerators)
    by_entry: dict[int, list[tuple[float, float]]] = defaultdict(list)
    for each in seen:
        taken = [part for part in each.work if part.task in unit_of]
        if len(taken) != 1:
            continue
        # At a clock of 1 Hz, seconds are cycles.
        saved = software.seconds(each.instructions, (taken[0],)).typical
        rest = software.seconds(each.instructions, each.work).typical - saved
        if each.cycles > rest:
            place = _place_for(taken[0], unit_of[taken[0].task], entries)
            by_entry[place].append((saved, each.cycles - rest))
    for place, pairs in by_entry.items():
        entries[place] = replace(entries[place], speedup=Figure(_ratio(pairs, 0), source))
    return ProfileFit(
        replace(software.profile, accelerators=tuple(entries)),
        {kind: len(by_kind[kind]) for kind in KINDS if kind in by_kind},
        {place: len(by_entry[place]) for place in sorted(by_entry)},
        len(seen) - sum(map(len, (*by_kind.values(), *by_entry.values()))),
    )


def _place_for(part: WorkPart, unit: str, entries: list[Accelerator]) -> int:
    """A size that no entry has gets one of its own."""
    for place, entry in enumerate(entries):
        if entry.takes(part):
            return place
    unfitted = Figure(Range.exactly(1), "")
    entries.append(Accelerator(unit, (part.task,), unfitted, part.size, part.size))
    return len(entries) - 1


def _ratio(pairs: Iterable[tuple[float, float]], margin: float) -> Range:
    """That of the sums, so that long work weighs most, in a range that holds every pair's."""
    tops, bottoms = zip(*pairs, strict=True)
    ratios = [top / bottom for top, bottom in zip(tops, bottoms, strict=True)]
    typical, slack = sum(tops) / sum(bottoms), _MARGIN_BEYOND_OBSERVED
    low = min(typical * (1 - margin), min(ratios) * (1 - slack))
    high = max(typical * (1 + margin), max(ratios) * (1 + slack))
    return Range(*(float(f"{value:.4g}") for value in (low, typical, high)))


@dataclass(frozen=True)
class Evidence:
    base: DeviceRequest  # the profile to start from
    clock_hz: int
    units: tuple[str, ...]  # the accelerators that were on
    observations: Sequence[Observation]
    source: str
    core: str
    borrows_counts: bool


def calibrated(evidence: Evidence, name: str) -> tuple[str, ProfileFit]:
    """The new profile's text, and what was fitted."""
    base = evidence.base.profile
    fitted = fit(base, evidence.units, evidence.observations, evidence.source)
    if not fitted.kinds and not fitted.accelerators:
        raise InputError(
            "every timing mixes kinds of work, so none tells one figure. "
            "Time a public-key operation, a hash or AES by itself."
        )
    profile = replace(
        fitted.profile,
        name=name,
        title=base.title if name == base.name else f"{name}, calibrated from {base.title}",
        core=evidence.core,
        borrows_counts=evidence.borrows_counts,
        clocks_hz=tuple(sorted({*base.clocks_hz, evidence.clock_hz})),
        default_clock_hz=evidence.clock_hz,
        notes=tuple(dict.fromkeys((evidence.source, *base.notes))),
    )
    fitted = replace(fitted, profile=profile)
    text = _rewritten(profile_text(evidence.base.name or ""), base, fitted)
    parse_profile(text, "the calibrated profile")
    return text, fitted


def _rewritten(base_text: str, base: DeviceProfile, fitted: ProfileFit) -> str:
    profile = fitted.profile
    document: Any = tomlkit.parse("\n".join([*base_text.splitlines(), ""]))
    document.update(
        name=profile.name,
        title=profile.title,
        core=profile.core,
        borrows_counts=profile.borrows_counts,
        clocks=list(map(clock_text, profile.clocks_hz)),
        default_clock=clock_text(profile.default_clock_hz),
        notes=tomlkit.item(list(profile.notes)).multiline(True),
    )
    for kind, figure in profile.cycles_per_instruction.items():
        if figure != base.cycles_per_instruction.get(kind):
            _put(document["cycles_per_instruction"], kind, _figure(figure))
    for place in fitted.accelerators:
        entry = profile.accelerators[place]
        if place < len(base.accelerators):
            _put(document["accelerators"][place], "speedup", _figure(entry.speedup))
        else:
            document["accelerators"].append(_accelerator(entry))
    return tomlkit.dumps(document)


def _put(table: Any, key: str, entries: dict[str, Any]) -> None:
    """In place, since an inline table can hold no other kind of table."""
    if key not in table:
        table[key] = entries
        return
    for stale in [name for name in table[key] if name not in entries]:
        del table[key][stale]
    table[key].update(entries)


def _figure(figure: Figure) -> dict[str, Any]:
    return {**vars(figure.value), "assumed" if figure.is_assumed else "source": figure.source}


def _accelerator(entry: Accelerator) -> dict[str, Any]:
    sizes = tomlkit.inline_table()
    sizes.update({"from": entry.smallest, "to": entry.largest})
    return {
        "unit": entry.unit,
        "tasks": list(entry.tasks),
        entry.size_unit: sizes,
        "speedup": _figure(entry.speedup),
    }
