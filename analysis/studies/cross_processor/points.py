"""What the model is fitted to: an algorithm's cost for some blocks, on some processor."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from tlscost.text.sheet import bare
from tlscost.tls.primitives import Operation, catalogue, patterns_of, select

TIME = "time_us"
INSTRUCTIONS = "instructions"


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


def algorithm_named(name: str) -> Algorithm:
    """One that is not known here is costed by the byte."""
    letters = bare(name)
    shape = next((each for key, each in _BLOCKS.items() if re.search(key, letters)), (1, 0, 0))
    return Algorithm(name, *shape, multiplies=bool(_MULTIPLIES.search(letters)))
