"""The top of the report: the choice for the stated needs, and for the common ones."""

from dataclasses import dataclass, replace

from tlscost.analysis.connections import cost_connections
from tlscost.analysis.dataset import Dataset
from tlscost.analysis.recommendation import DEFAULT_TOP, Recommendation, recommend
from tlscost.analysis.requirements import passing, requirements_of
from tlscost.analysis.tree import SIDES
from tlscost.errors import InputError, TlscostError
from tlscost.needs import Needs
from tlscost.wording import brief

_COMMON_NEEDS = {
    "neither": (False, False),
    "forward secrecy": (True, False),
    "a certificate": (False, True),
    "forward secrecy and a certificate": (True, True),
}


@dataclass(frozen=True)
class Choice:
    suite: str
    level: str
    cost: str
    warning: str


@dataclass(frozen=True)
class Answers:
    asked: list[str]  # the needs, as flags
    recommendation: Recommendation | None
    error: TlscostError | None  # why there is none
    grid: dict[str, dict[str, Choice | None]]  # by need, then side


def answers(data: Dataset, metric: str, needs: Needs) -> Answers:
    # Here --levels chooses what to chart, so `low` is not asked for unless it stands alone.
    needs = replace(
        needs, levels=tuple(each for each in needs.levels if each != "low") or needs.levels
    )
    recommendation, failure = None, None
    try:
        recommendation = recommend(data, metric, needs, DEFAULT_TOP)
    except TlscostError as error:
        failure = error
    grid: dict[str, dict[str, Choice | None]] = {name: {} for name in _COMMON_NEEDS}
    for side in SIDES:
        try:
            pool = cost_connections(data, metric, replace(needs, optimize_for=side)).connections
            requirements_of(needs, pool)
        except InputError:  # an import lacks a peer, or a figure
            pool = []
        for name, (pfs, certificate) in _COMMON_NEEDS.items():
            variant = replace(needs, pfs=pfs, asymmetric_auth=certificate)
            best = next(iter(passing(pool, requirements_of(variant, pool))), None)
            grid[name][side] = (
                Choice(best.suite.name, best.level, brief(best.cost, metric), best.warning)
                if best
                else None
            )
    asked = [each.name for each in requirements_of(needs, []) if each.name.startswith("--")]
    is_filled = any(choice for row in grid.values() for choice in row.values())
    return Answers(asked[not needs.levels :], recommendation, failure, grid if is_filled else {})
