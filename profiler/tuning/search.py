"""Chooses which candidates to build. Only those that were built can win."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from tlscost.profiler.backends.mbedtls.tuning.options import Reach
from tlscost.profiler.tuning.forecast import forecast
from tlscost.profiler.tuning.space import Choice, Space
from tlscost.store.tuning import Figures, Limits

# Takes a stage's name and its candidates.
Measure = Callable[[str, Sequence[Choice]], Sequence[Figures | None]]

# A guessed size may be too high by such a share, so a few that seem too large are tried too.
_DOUBTS, _MOST_DOUBTS = (0.01, 0.05), 3
_MOST_GUESSES = 30
_FRONT_STEPS = 4


@dataclass
class Search:
    space: Space
    limits: Limits
    measure: Measure
    measured: dict[Choice, Figures | None] = field(default_factory=dict)

    def run(self, *, exhaustive: bool = False) -> Choice:
        """The best. The start must work."""
        space = self.space
        self._build("Dropping what is unused", [space.start])
        self._build("Changing each option alone", space.neighbours(space.start, space.options))
        if exhaustive:
            self._build("Trying every combination", space.everything)
        # The ends of the front, whatever the limits: the fastest, the least flash, the least heap.
        ends = (Limits(), Limits(flash_bytes=0), Limits(heap_peak_bytes=0))
        self._build("Trying the extremes", [self._guess(each) for each in ends])
        self._build("Filling in the front", [self._guess(each) for each in self._steps()])
        entangled = [option for option in space.options if option.reach is not Reach.APART]
        while True:
            self._follow_guesses(0, _MOST_GUESSES)
            best = space.best_measured(self.measured, self.limits)
            self._build("Checking the best one's neighbours", space.neighbours(best, entangled))
            for doubt in _DOUBTS:
                self._follow_guesses(doubt, _MOST_DOUBTS)
            self._follow_guesses(0, _MOST_GUESSES)
            if space.best_measured(self.measured, self.limits) == best:
                return best

    def _steps(self) -> Iterator[Limits]:
        """Budgets that lie evenly between the fastest candidate's sizes and the least."""
        fastest = self.measured[self.space.best_measured(self.measured, Limits())]
        built = [each.sizes for each in self.measured.values() if each]
        for place, name in enumerate(Limits._fields[:2]):
            least = min(sizes[place] for sizes in built)
            span = fastest.sizes[place] - least if fastest else 0
            for step in range(1, _FRONT_STEPS):
                yield Limits(**{name: least + span * step // _FRONT_STEPS})

    def _follow_guesses(self, doubt: float, most: int) -> None:
        """Until the one that seems best is one that was built."""
        for _ in range(most):
            if not self._build("Combining options", [self._guess(self.limits, doubt)]):
                return

    def _guess(self, limits: Limits, doubt: float = 0) -> Choice:
        table, choices = forecast(self.space, self.measured), self.space.everything
        if doubt:
            # Only against the limits, or an equal one would seem smaller than the best.
            most = np.array([np.inf if each is None else each for each in limits])
            sizes = table[:, 1:]
            is_guess = np.array([choice not in self.measured for choice in choices])[:, None]
            table[:, 1:] = np.where(
                is_guess & (most < sizes) & (sizes <= most * (1 + doubt)), most, sizes
            )
        rows = np.flatnonzero(~np.isnan(table[:, 0]))
        return self.space.best([choices[row] for row in rows], table[rows], limits)

    def _build(self, stage: str, choices: Iterable[Choice]) -> bool:
        """Whether any was new."""
        new = [choice for choice in dict.fromkeys(choices) if choice not in self.measured]
        if new:
            self.measured.update(zip(new, self.measure(stage, new), strict=True))
        return bool(new)
