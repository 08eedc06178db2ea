"""All the ways to set the options, and the rule that says which of some candidates is the best."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product

import numpy as np
from numpy.typing import NDArray

from tlscost.profiler.tuning.options import ON, Option
from tlscost.store.tuning import WORTH_ASKING, Figures, Limits

Choice = tuple[int, ...]  # for each option, the place of its value; 0 is the start's
Measured = Mapping[Choice, Figures | None]  # None for one that made no handshake
Table = NDArray[np.float64]  # rows like `Figures`
Rows = NDArray[np.intp]

_SAME_COST = 0.0001


@dataclass(frozen=True)
class Space:
    options: Sequence[Option]

    @property
    def start(self) -> Choice:
        return (0,) * len(self.options)

    def settings(self, choice: Choice) -> dict[str, str]:
        return {each.name: each.values[at] for each, at in zip(self.options, choice, strict=True)}

    def canonical(self, choice: Choice) -> Choice:
        """With the start's value for each option that another one replaces."""
        settings, pairs = self.settings(choice), zip(self.options, choice, strict=True)
        return tuple(0 if settings.get(each.replaced_by) == ON else at for each, at in pairs)

    @cached_property
    def everything(self) -> list[Choice]:
        choices = product(*(range(len(each.values)) for each in self.options))
        return [choice for choice in choices if choice == self.canonical(choice)]

    def neighbours(self, choice: Choice, options: Sequence[Option]) -> Iterator[Choice]:
        """With one of these options changed."""
        for place, option in enumerate(self.options):
            for at in range(len(option.values)) if option in options else ():
                yield self.canonical((*choice[:place], at, *choice[place + 1 :]))

    def best(self, choices: Sequence[Choice], table: Table, limits: Limits) -> Choice:
        """The fastest that fits, or else the nearest miss.

        Of those that are nearly as fast, only the ones that ask the least of the peer and the user
        count. Of equally fast ones it is the smallest, and then the least changed.
        """
        most = np.array([np.inf if each is None else each for each in limits])
        excess = (np.maximum(table[:, 1:] - most, 0) / np.maximum(most, 1)).sum(axis=1)

        def fastest(rows: Rows, margin: float) -> Rows:
            return np.extract(table[rows, 0] <= table[rows, 0].min() * (1 + margin), rows)

        rows = fastest(np.flatnonzero(excess == excess.min()), WORTH_ASKING)
        reluctance = np.array([self._reluctance(choices[row]) for row in rows])
        rows = fastest(rows[reluctance == reluctance.min()], _SAME_COST)
        ranks = ((table[row, 1:].sum(), sum(map(bool, choices[row])), choices[row]) for row in rows)
        best: Choice = min(ranks)[-1]
        return best

    def _reluctance(self, choice: Choice) -> int:
        pairs = zip(self.options, choice, strict=True)
        return sum(each.reluctance.get(each.values[at], 0) for each, at in pairs)

    def best_measured(self, measured: Measured, limits: Limits) -> Choice:
        rows = {choice: row_of(figures) for choice, figures in measured.items() if figures}
        return self.best(list(rows), np.array(list(rows.values())), limits)


def row_of(figures: Figures) -> Table:
    return np.array([figures.cost, *figures.sizes], dtype=float)
