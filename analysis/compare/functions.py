"""Which functions moved in one handshake, by its raw profiles in two results folders."""

import re
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from tlscost.analysis.data.costs import event_weigher, handshake_shares
from tlscost.store.callgrind import read_profile

MOST_OF_A_CHANGE = 0.8

# gcc's copies of a function (`.part.0`, `.isra.0`), and callgrind's depths of recursion (`'2`).
_SUFFIXES = re.compile(r"(\.[a-z_]+(\.\d+)?|'\d+)+$")


class Functions(NamedTuple):
    """Each function's old and new figures."""

    costs: dict[str, tuple[int, int]]
    calls: dict[str, tuple[int, int]]
    inclusive: dict[str, tuple[int, int]]

    def innermost_holding(self, change: int) -> str | None:
        """Self costs point at small helpers. This is the one place under which those moved.

        The functions that only dispatch a handshake's steps tell nothing.
        """
        holders = {
            name: max(old, new)
            for name, (old, new) in self.inclusive.items()
            if old
            and new
            and (new - old) / change >= MOST_OF_A_CHANGE
            and not name.endswith("_step")
        }
        return min(holders, key=holders.__getitem__, default=None)

    def fate(self, name: str) -> str | None:
        old, new = self.costs[name]
        return "appeared" if not old else "vanished" if not new else None

    def most_moved(self, count: int) -> list[str]:
        """Also the largest to appear and to vanish, which often tell why the others moved."""
        moves = {name: abs(new - old) for name, (old, new) in self.costs.items() if new != old}
        ranked = sorted(moves, key=lambda name: (-moves[name], name))
        first_of_fate = {self.fate(name): name for name in reversed(ranked)}
        return [n for i, n in enumerate(ranked) if i < count or n in first_of_fate.values()]


def compare_functions(old: Path, new: Path, metric: str) -> Functions:
    before, after = _figures(old, metric), _figures(new, metric)
    names = sorted(before[0] + after[0])
    return Functions(
        *({name: (a[name], b[name]) for name in names} for a, b in zip(before, after, strict=True))
    )


def _figures(path: Path, metric: str) -> tuple[Counter[str], ...]:
    """Without what set-up and the payload ask of a function: that would drown a PSK handshake."""
    profile = read_profile(path)
    weigh = event_weigher(profile, metric)
    costs: Counter[str] = Counter()
    calls: Counter[str] = Counter()
    callees: Counter[str] = Counter()
    shares = handshake_shares(profile, weigh)
    names = {symbol: _SUFFIXES.sub("", symbol) for symbol in shares}
    for symbol, share in shares.items():
        costs[names[symbol]] += round(share * weigh(profile.own[symbol]))
        for callee, call in profile.calls[symbol].items():
            if names[callee] != names[symbol]:
                calls[names[callee]] += round(share * call.count)
                callees[names[symbol]] += round(share * weigh(call.costs))
    return costs, calls, costs + callees
