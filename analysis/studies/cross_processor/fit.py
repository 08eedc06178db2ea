"""Least squares on relative errors, and the error on a platform that the fit has not seen."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from tlscost.analysis.studies.cross_processor.points import Algorithm, Point, Processor
from tlscost.text.ranges import Range

MULTIPLY, ISA = TERMS = ("multiply", "isa")
# a and b are those of a RISC core that multiplies, and the others add to them.
PARAMETERS = ("a", "b", "a_no_multiply", "b_no_multiply", "a_cisc", "b_cisc")


def _factors(processor: Processor, blocks: int) -> dict[str, float]:
    applies = (1, not processor.has_multiply, processor.is_cisc)
    return dict(zip(PARAMETERS, (x * y for x in applies for y in (1, blocks)), strict=True))


@dataclass(frozen=True)
class AlgorithmFit:
    parameters: dict[str, float]  # less those that the points cannot tell from the others

    def cost(self, processor: Processor, blocks: int) -> float:
        factors = _factors(processor, blocks)
        return sum(factors[name] * x for name, x in self.parameters.items()) / processor.divisor


def fit(points: Sequence[Point], terms: Collection[str] = ()) -> AlgorithmFit:
    """The points are one algorithm's. Only one that multiplies gets the multiply term."""
    wanted = ["a", "b"]
    if MULTIPLY in terms and points[0].algorithm.multiplies:
        wanted += ["a_no_multiply", "b_no_multiply"]
    if ISA in terms:
        wanted += ["a_cisc", "b_cisc"]
    factors = [_factors(point.processor, point.blocks) for point in points]

    def matrix(names: list[str]) -> np.ndarray:
        return np.array([[each[name] for name in names] for each in factors], dtype=float)

    names: list[str] = []
    for name in wanted:
        if np.linalg.matrix_rank(matrix([*names, name])) > len(names):
            names.append(name)
    # Each row is divided by what was observed, so its residual is a relative error.
    relative = matrix(names) / np.array([[p.cost * p.processor.divisor] for p in points])
    scales = np.linalg.norm(relative, axis=0)
    solution = np.linalg.lstsq(relative / scales, np.ones(len(points)), rcond=None)[0] / scales
    return AlgorithmFit(dict(zip(names, map(float, solution), strict=True)))


@dataclass(frozen=True)
class Check:
    point: Point
    fitted: float
    held_out: float | None  # by a fit to the other platforms, if they have its size or a slope

    @property
    def error_percent(self) -> float:
        return 100 * (self.fitted / self.point.cost - 1)

    @property
    def held_out_error_percent(self) -> float | None:
        return None if self.held_out is None else 100 * (self.held_out / self.point.cost - 1)


@dataclass(frozen=True)
class Model:
    algorithm: Algorithm
    terms: tuple[str, ...]
    fit: AlgorithmFit
    checks: list[Check]

    def spread(self, cost: float) -> Range | None:
        """As far either way as the platforms lay from the fits that left them out."""
        held_out = [(c.point.cost, c.held_out) for c in self.checks if c.held_out is not None]
        if not held_out or any(predicted <= 0 for _, predicted in held_out):
            return None
        ratios = [1, *(observed / predicted for observed, predicted in held_out)]
        return Range(min(ratios), 1, max(ratios)) * cost


def models(points: Sequence[Point], terms: tuple[str, ...]) -> list[Model]:
    """One for each algorithm."""
    groups: dict[Algorithm, list[Point]] = {}
    for point in points:
        groups.setdefault(point.algorithm, []).append(point)
    return [_model(each, terms) for each in groups.values()]


def _model(points: list[Point], terms: tuple[str, ...]) -> Model:
    whole = fit(points, terms)
    held_out: dict[Point, float] = {}
    for platform in {point.processor.name for point in points}:
        if others := [point for point in points if point.processor.name != platform]:
            partial = fit(others, terms)
            held_out |= {
                point: partial.cost(point.processor, point.blocks)
                for point in points
                if point.processor.name == platform
                and ("b" in partial.parameters or point.blocks == others[0].blocks)
            }
    checks = [Check(p, whole.cost(p.processor, p.blocks), held_out.get(p)) for p in points]
    return Model(points[0].algorithm, terms, whole, checks)
