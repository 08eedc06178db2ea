"""The model of Venugopalan et al., "Encryption Overhead in Embedded Systems and Sensor Network
Nodes: Modeling and Analysis", CASES 2003: what it is fitted to, and how.

The fit is by least squares on relative errors, and is checked on platforms that it has not seen.
"""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np

from tlscost.text.ranges import Range
from tlscost.text.sheet import bare
from tlscost.tls.primitives import Operation, catalogue, patterns_of, select

TIME, INSTRUCTIONS = "time_us", "instructions"
MESSAGE_BYTES = 16  # of every cipher's timing in the paper

# In cycles times bits of word width.
_TABLE_4 = {
    "md5": (203656, 86298),
    "sha1": (60980, 458660),
    "rc5encrypt": (352114, 40061),
    "rc5decrypt": (352114, 39981),
    "ideaencrypt": (67751, 80617),
    "ideadecrypt": (385562, 84066),
    "rc4encrypt": (68540, 13591),
}


@dataclass(frozen=True)
class Processor:
    name: str
    word_bits: int
    clock_hz: float | None  # None where instructions are counted, which no clock changes
    has_multiply: bool
    is_cisc: bool

    @property
    def divisor(self) -> float:
        """Turns a + b * blocks into microseconds, or without a clock into instructions."""
        return self.word_bits * (self.clock_hz / 1e6 if self.clock_hz else 1)


@dataclass(frozen=True)
class Algorithm:
    name: str
    block_bytes: int = 1
    padding_bytes: int = 0  # the least that it appends to a message
    least_blocks: int = 0
    multiplies: bool = False

    def blocks(self, size_bytes: int) -> int:
        return max(self.least_blocks, -(-(size_bytes + self.padding_bytes) // self.block_bytes))


@dataclass(frozen=True)
class Point:
    algorithm: Algorithm
    processor: Processor
    size: str  # as its source gives it: bytes, a span such as 1-26, or nothing
    blocks: int
    cost: float  # in its sample's unit
    origin: str


@dataclass(frozen=True)
class Sample:
    points: list[Point]
    unit: str  # TIME or INSTRUCTIONS
    source: str  # a sentence for captions
    remarks: list[str]

    def only(self, patterns: Sequence[str]) -> "Sample":
        """By the patterns of --operations, to which `RC5 encrypt` is `rc5_encrypt`."""
        if not patterns:
            return self
        names = {point.algorithm.name for point in self.points}
        spelled = {name: "_".join(patterns_of([name])) for name in names}
        known = [catalogue().get(name, Operation(name, name)) for name in spelled.values()]
        chosen = {each.name for each in select(patterns, known)}
        return replace(self, points=[p for p in self.points if spelled[p.algorithm.name] in chosen])


# The first that a name holds applies: bytes in a block, of padding, and the least blocks.
_BLOCKS = {
    "sha384|sha512": (128, 17, 1),
    "md5|sha1|sha224|sha256": (64, 9, 1),
    "blake2s": (64, 0, 1),
    "blake2b": (128, 0, 1),
    "chacha": (64, 0, 0),
    "aes|camellia|^aria": (16, 0, 0),
    "asconaead|ascon128a": (16, 1, 1),
    "ascon": (8, 1, 1),
    "rc5|idea|^3?des": (8, 0, 0),
}
_MULTIPLIES = re.compile("idea|poly1305|^rsa|^(ff|ec)?dh|ecdsa|25519|p256m")


def published(algorithm: str) -> tuple[int, int] | tuple[None, None]:
    """Its a and b in the paper."""
    return _TABLE_4.get(bare(algorithm), (None, None))


def algorithm_named(name: str) -> Algorithm:
    """One that is not known here is costed by the byte."""
    letters = bare(name)
    shape = next((each for key, each in _BLOCKS.items() if re.search(key, letters)), (1, 0, 0))
    return Algorithm(name, *shape, multiplies=bool(_MULTIPLIES.search(letters)))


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
