"""Tells the user where a build is not the one that they described."""

from collections.abc import Iterable, Mapping

from tlscost.metrics import FULL_RECORD_BYTES
from tlscost.profiler.backends.mbedtls.configuration.settle import Settled

_MOST_NAMES = 8


def departures(settled: Settled, not_as_asked: Mapping[str, str | None]) -> list[str]:
    notes = [*settled.remarks]
    notes += [f"Overridden {why}: {_listed(names)}." for why, names in settled.overridden.items()]
    notes += [
        f"Not reproduced ({k}): {_listed(names)}." for k, names in settled.not_reproduced.items()
    ]
    explained = {name for names in settled.overridden.values() for name in names}
    for name, value in not_as_asked.items():
        if name not in explained:
            state = "undefined" if value is None else value or "defined"
            notes.append(f"{name} is {state} all the same: mbedTLS's headers set it so.")
    return notes


def small_buffer(input_bytes: int, *, has_extension: bool, is_obliged: bool) -> list[str]:
    if input_bytes >= FULL_RECORD_BYTES:
        return []
    remedy = "" if has_extension else ", which needs MBEDTLS_SSL_MAX_FRAGMENT_LENGTH"
    return [
        f"The input buffer holds {input_bytes} bytes, and a real peer may send records of "
        f"{FULL_RECORD_BYTES} unless both agree on a maximum fragment length{remedy}."
        + " Here the other peer keeps its records that small unasked."
        * is_obliged
    ]


def stand_in(missing: str, theirs: str) -> str:
    return (
        f"This configuration has no {missing}, so the {missing} is built from the default one. "
        f"Only the {theirs}'s figures are this configuration's."
    )


def _listed(names: Iterable[str]) -> str:
    shown = list(names)
    more = len(shown) - _MOST_NAMES
    return ", ".join(shown[:_MOST_NAMES]) + f" and {more} more in the manifest" * (more > 0)
