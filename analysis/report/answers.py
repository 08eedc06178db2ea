"""The top of the report: the choice for the stated needs, and for the common ones."""

import shlex
from contextlib import suppress
from dataclasses import dataclass, replace

from tlscost.analysis.data.dataset import Dataset
from tlscost.analysis.recommend.connections import CostedConnection, competing, cost_connections
from tlscost.analysis.recommend.needs import Needs
from tlscost.analysis.recommend.recommendation import DEFAULT_TOP, Recommendation, recommend
from tlscost.analysis.recommend.requirements import passing, requirements_of
from tlscost.analysis.views.tree import SIDES
from tlscost.errors import InputError, TlscostError
from tlscost.metrics import FULL_RECORD_BYTES
from tlscost.store.cell import ANY_CELL

_COMMON_NEEDS = {
    "neither": (False, False),
    "forward secrecy": (True, False),
    "a certificate": (False, True),
    "forward secrecy and a certificate": (True, True),
}


@dataclass(frozen=True)
class Answers:
    asked: list[str]  # the needs, as flags
    recommendation: Recommendation | None
    error: TlscostError | None  # why there is none
    grid: dict[str, dict[str, CostedConnection | None]]  # by need, then side
    is_timed: bool  # whether costs are a device's predicted times


def answers(data: Dataset, metric: str, needs: Needs) -> Answers:
    # Here --levels chooses what to chart, so `low` is not asked for unless it stands alone.
    needs = replace(
        needs, levels=tuple(each for each in needs.levels if each != "low") or needs.levels
    )
    recommendation, failure = None, None
    data = competing(data, needs)
    try:
        recommendation = recommend(data, metric, needs, DEFAULT_TOP)
    except TlscostError as error:
        failure = error
    by_side = {side: _choices(data, metric, replace(needs, optimize_for=side)) for side in SIDES}
    grid = {name: {side: by_side[side].get(name) for side in SIDES} for name in _COMMON_NEEDS}
    filled = grid if any(by_side.values()) else {}
    return Answers(_flags(needs), recommendation, failure, filled, needs.cpu is not None)


def _choices(data: Dataset, metric: str, needs: Needs) -> dict[str, CostedConnection]:
    """The cheapest connection for each common need that can be met."""
    choices = {}
    with suppress(InputError):  # an import lacks a peer, or a figure
        pool = cost_connections(data, metric, needs).connections
        for name, (pfs, certificate) in _COMMON_NEEDS.items():
            variant = replace(needs, pfs=pfs, asymmetric_auth=certificate)
            if fitting := passing(pool, requirements_of(variant, pool)):
                choices[name] = fitting[0]
    return choices


def _flags(needs: Needs) -> list[str]:
    level, *others = requirements_of(
        replace(needs, accepted=None, axes=ANY_CELL, allow_insecure=True), []
    )
    sizes = {
        "--bytes": needs.payload_bytes,
        "--record-bytes": None if needs.record_bytes == FULL_RECORD_BYTES else needs.record_bytes,
    }
    flags = []
    if needs.cpu:
        profile = needs.cpu.device.profile
        flags.append(f"--device {shlex.quote(profile.file_name or profile.name)}")
    if needs.levels:
        flags.append(level.name)
    flags += [*needs.axes.flags, *(each.name for each in others)]
    flags += [f"{flag} {size}" for flag, size in sizes.items() if size is not None]
    if needs.allow_insecure:
        flags.append("--allow-insecure")
    return flags
