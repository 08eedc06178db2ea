"""The top of the report: the choice for the stated needs, and for the common ones."""

from dataclasses import dataclass, replace

from tlscost.analysis.connections import cost_connections
from tlscost.analysis.dataset import Dataset
from tlscost.analysis.recommendation import DEFAULT_TOP, Recommendation, recommend
from tlscost.analysis.requirements import passing, requirements_of
from tlscost.analysis.tree import SIDES
from tlscost.errors import InputError, LimitError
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
    cost: str
    warning: str


@dataclass(frozen=True)
class Answers:
    asked: list[str]  # the needs, as flags
    recommendation: Recommendation | None
    problem: str
    grid: dict[str, dict[str, Choice | None]]  # by need, then side


def answers(data: Dataset, metric: str, needs: Needs) -> Answers:
    """Raises InputError if the needs ask for figures that the results lack."""
    try:
        recommendation, problem = recommend(data, metric, needs, DEFAULT_TOP), ""
    except LimitError as error:
        recommendation, problem = None, str(error)
    grid: dict[str, dict[str, Choice | None]] = {name: {} for name in _COMMON_NEEDS}
    for side in SIDES:
        try:
            pool = cost_connections(data, metric, replace(needs, optimize_for=side)).connections
        except InputError:  # an import of one peer alone
            pool = []
        for name, (pfs, certificate) in _COMMON_NEEDS.items():
            variant = replace(needs, pfs=pfs, asymmetric_auth=certificate)
            best = next(iter(passing(pool, requirements_of(variant, pool))), None)
            grid[name][side] = (
                Choice(best.suite.name, brief(best.cost, metric), best.suite.warning)
                if best
                else None
            )
    asked = [each.name for each in requirements_of(needs, []) if each.name.startswith("--")]
    is_filled = any(choice for row in grid.values() for choice in row.values())
    return Answers(asked[1:], recommendation, problem, grid if is_filled else {})
