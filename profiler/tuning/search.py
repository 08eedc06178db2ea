"""Chooses which candidates to build. Only those that were built can win."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import product

import numpy as np
from numpy.typing import NDArray

from tlscost.profiler.tuning.options import ON, Option, Reach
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

    def entangled(self, choice: Choice) -> Choice:
        """Candidates that agree in this differ only by what can be added up."""
        pairs = zip(self.options, choice, strict=True)
        return tuple(at for each, at in pairs if each.reach is not Reach.APART)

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


# Takes a stage's name and its candidates.
Measure = Callable[[str, Sequence[Choice]], Sequence[Figures | None]]

# A guessed size may be too high by such a share, so a few that seem too large are tried too.
_DOUBTS, _MOST_DOUBTS = (0.01, 0.05), 3
_MOST_GUESSES = 30
_DISTANCE = {Reach.APART: 1, Reach.ARITHMETIC: 3, Reach.EVERYTHING: 50}

# Candidates that differ in one option alone: for each setting of the others, its values' figures.
_Lines = dict[Choice, dict[int, Table]]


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
        self._change_each_alone()
        if exhaustive:
            self._build("Trying every combination", space.everything)
        # Beside the likely best, the Pareto front's ends: the least flash, least heap and fastest.
        ends = (Limits(flash_bytes=0), Limits(heap_peak_bytes=0), Limits(), self.limits)
        self._build("Trying the extremes", [self._guess(each) for each in ends])
        entangled = [option for option in space.options if option.reach is not Reach.APART]
        while True:
            self._follow_guesses(0, _MOST_GUESSES)
            best = space.best_measured(self.measured, self.limits)
            known = {space.entangled(each) for each, figures in self.measured.items() if figures}
            neighbours = space.neighbours(best, entangled)
            unknown = (each for each in neighbours if space.entangled(each) not in known)
            self._build("Checking the best one's neighbours", unknown)
            for doubt in _DOUBTS:
                self._follow_guesses(doubt, _MOST_DOUBTS)
            self._follow_guesses(0, _MOST_GUESSES)
            if space.best_measured(self.measured, self.limits) == best:
                return best

    def first_fit(self) -> Choice:
        """One that fits, or else the nearest miss, after far fewer builds than the best takes."""
        space = self.space
        self._build("Dropping what is unused", [space.start])
        if (figures := self.measured[space.start]) and self.limits.excess(figures):
            self._change_each_alone()
            self._follow_guesses(0, _MOST_GUESSES)
        return space.best_measured(self.measured, self.limits)

    def _change_each_alone(self) -> None:
        """Of a size, only the smallest that works: the others lie between it and the start."""
        space = self.space
        others = [option for option in space.options if not option.is_size]
        # Those that take longest to build come first, so that no core idles at the end.
        others.sort(key=lambda option: -_DISTANCE[option.reach])
        wanted = [choice for option in others for choice in space.neighbours(space.start, [option])]
        sizes = [[*space.neighbours(space.start, [o])][1:] for o in space.options if o.is_size]
        while wanted := [*wanted, *(each[-1] for each in sizes if each)]:
            self._build("Changing each option alone", wanted)
            sizes = [each[:-1] for each in sizes if each and not self.measured[each[-1]]]
            wanted = []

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


def forecast(space: Space, measured: Measured) -> Table:
    """Guesses the figures of candidates that were not built, only to pick what to build next.

    A row for each of `space.everything`: its nearest built one, and each difference's effect.
    A row is not a number if that candidate failed, or if it has a value that never worked.
    """
    built = {choice: row_of(figures) for choice, figures in measured.items() if figures}
    grid = np.array(space.everything, dtype=int).reshape(len(space.everything), -1)
    weights = np.array([_DISTANCE[option.reach] for option in space.options])
    nearest = np.argmin([(grid != choice) @ weights for choice in built], axis=0)
    lines = [_lines(built, place, option) for place, option in enumerate(space.options)]
    table = np.empty((len(grid), 4))
    for index, (anchor, figures) in enumerate(built.items()):
        rows = nearest == index
        table[rows] = figures
        for place, option in enumerate(space.options):
            effects = np.array(
                [
                    _effect(space, lines[place], anchor, place, at, figures[0])
                    for at in range(len(option.values))
                ]
            )
            chosen = effects[grid[rows, place]]
            if option.reach is not Reach.APART:
                chosen[:, 0] *= table[rows, 0] / figures[0]
            table[rows] += chosen
    for choice in measured.keys() - built.keys():
        table[(grid == choice).all(axis=1)] = np.nan
    return table


def _lines(built: dict[Choice, Table], place: int, option: Option) -> _Lines:
    lines: _Lines = defaultdict(dict)
    for choice, figures in built.items():
        others = (*choice[:place], 0, *choice[place + 1 :])
        lines[others][choice[place]] = figures
    if option.is_size:
        _fill_in(lines[(0,) * len(next(iter(built)))], [int(value) for value in option.values])
    return lines


def _fill_in(line: dict[int, Table], sizes: list[int]) -> None:
    """Each size between the start's and the smallest that worked, in proportion."""
    last = max(line)
    for at in range(1, last):
        share = (sizes[0] - sizes[at]) / (sizes[0] - sizes[last])
        line.setdefault(at, line[0] + share * (line[last] - line[0]))


def _effect(
    space: Space, lines: _Lines, anchor: Choice, place: int, at: int, anchor_cost: float
) -> Table:
    """Of giving one of the anchor's options another value, as it was seen nearest to the anchor."""
    if at == anchor[place]:
        return np.zeros(4)

    def distance(other: Choice) -> int:
        triples = zip(space.options, anchor, other, strict=True)
        return sum(_DISTANCE[option.reach] for option, ours, theirs in triples if ours != theirs)

    seen = [others for others, line in lines.items() if {at, anchor[place]} <= line.keys()]
    if not seen:
        return np.full(4, np.nan)
    line = lines[min(seen, key=distance)]
    effect = line[at] - line[anchor[place]]
    if space.options[place].reach is not Reach.APART:
        effect[0] *= anchor_cost / line[anchor[place]][0]
    return effect
