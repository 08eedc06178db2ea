"""What the search and the reading of its results share: candidates, limits, and who wins."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, TypeVar

# Where blocks fall on the heap can move a cost nearly this much, since memset is faster on some
# addresses. A smaller gain is no reason to ask anything of the peer or the user.
WORTH_ASKING = 0.02
RUN, WINNER = "run", "winner"  # the results folders of a candidate, and of the best one

Key = TypeVar("Key")


class Figures(NamedTuple):
    """Of the tuned peer. A host has neither flash nor static RAM to tell."""

    cost: int
    flash_bytes: int | None
    heap_peak_bytes: int
    static_ram_bytes: int | None

    @property
    def sizes(self) -> tuple[int, ...]:
        return tuple(size or 0 for size in self[1:])


class Limits(NamedTuple):
    """In the order of `Figures.sizes`."""

    flash_bytes: int | None = None
    heap_peak_bytes: int | None = None
    static_ram_bytes: int | None = None

    def excess(self, figures: Figures) -> float:
        """The shares by which they pass the limits, added up. Zero if they fit."""
        pairs = zip(figures.sizes, self, strict=True)
        return sum(max(size - most, 0) / max(most, 1) for size, most in pairs if most is not None)


@dataclass(frozen=True)
class Change:
    option: str
    before: str
    after: str

    def __str__(self) -> str:
        return f"{self.option.removeprefix('MBEDTLS_')}={self.after}"


@dataclass(frozen=True)
class Candidate:
    folder: Path  # with its header, and its results in RUN
    figures: Figures | None
    reason: str = ""  # why it has no figures
    is_settled: bool = True  # or else it failed, and the next search tries it again
    changes: tuple[Change, ...] = ()  # beyond dropping what the connection does not use
    peer_must: tuple[str, ...] = ()  # what it needs of the other peer, beyond the suite and curves


@dataclass(frozen=True)
class Findings:
    start: Candidate  # the configuration as it was given
    candidates: list[Candidate]  # the first has no change, and those with one follow
    best: Candidate  # the winner, or else the nearest miss
    limits: Limits

    def fits(self, candidate: Candidate) -> bool:
        return candidate.figures is not None and not self.limits.excess(candidate.figures)


def pareto_front(figures: Mapping[Key, Figures]) -> list[Key]:
    """Those that no other beats in one of cost, flash and heap and equals in the rest, by cost."""
    kept: list[Key] = []
    for key, each in sorted(figures.items(), key=lambda item: (item[1].cost, *item[1].sizes)):
        flash, heap, _ = each.sizes
        if not any(figures[k].sizes[0] <= flash and figures[k].sizes[1] <= heap for k in kept):
            kept.append(key)
    return kept
