"""Guesses the figures of candidates that were not built. A guess only picks what to build next."""

from collections import defaultdict

import numpy as np

from tlscost.profiler.backends.mbedtls.tuning.options import Reach
from tlscost.profiler.tuning.space import Choice, Measured, Space, Table, row_of

_DISTANCE = {Reach.APART: 1, Reach.ARITHMETIC: 3, Reach.EVERYTHING: 50}

# Candidates that differ in one option alone: for each setting of the others, its values' figures.
_Lines = dict[Choice, dict[int, Table]]


def forecast(space: Space, measured: Measured) -> Table:
    """A row for each of `space.everything`: its nearest built one, and each difference's effect.

    A row is not a number if that candidate failed, or if it has a value that never worked.
    """
    built = {choice: row_of(figures) for choice, figures in measured.items() if figures}
    grid = np.array(space.everything, dtype=int).reshape(len(space.everything), -1)
    weights = np.array([_DISTANCE[option.reach] for option in space.options])
    nearest = np.argmin([(grid != choice) @ weights for choice in built], axis=0)
    lines = [_lines(built, place) for place in range(len(space.options))]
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


def _lines(built: dict[Choice, Table], place: int) -> _Lines:
    lines: _Lines = defaultdict(dict)
    for choice, figures in built.items():
        others = (*choice[:place], 0, *choice[place + 1 :])
        lines[others][choice[place]] = figures
    return lines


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
