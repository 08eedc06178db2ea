"""Calibrates a profile within its text, so that its comments and other figures stay."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import tomlkit

from tlscost.analysis.predict.devices.device import clock_text
from tlscost.analysis.predict.devices.fitting import Fit, Observation, fit
from tlscost.analysis.predict.devices.profile import Accelerator, Figure, Profile
from tlscost.analysis.predict.devices.profile_file import parse_profile
from tlscost.errors import InputError


@dataclass(frozen=True)
class Evidence:
    base: str  # the profile to start from, as --device names it
    clock_hz: int
    units: tuple[str, ...]  # the accelerators that were on
    observations: Sequence[Observation]
    source: str
    core: str
    borrows_counts: bool


def calibrated(base_text: str, base: Profile, evidence: Evidence, name: str) -> tuple[str, Fit]:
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
        notes=tuple(dict.fromkeys((*base.notes, evidence.source))),
    )
    fitted = replace(fitted, profile=profile)
    text = _rewritten(base_text, base, fitted)
    parse_profile(text, "the calibrated profile")
    return text, fitted


def _rewritten(base_text: str, base: Profile, fitted: Fit) -> str:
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
