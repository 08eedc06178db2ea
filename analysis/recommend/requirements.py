"""Needs as tests of a connection: which pass, what each test costs, and which is in the way."""

import math
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from functools import partial
from itertools import combinations

from tlscost.analysis.data.axes import is_weaker
from tlscost.analysis.recommend.choice import choose, is_as_safe
from tlscost.analysis.recommend.connections import CostedConnection
from tlscost.analysis.recommend.needs import Needs
from tlscost.errors import InputError
from tlscost.store.cell import CellFilter
from tlscost.text.ranges import SECONDS, rounded_up, stated
from tlscost.tls.levels import OWN
from tlscost.tls.selection import Selection

SHIPPABLE_LEVELS = ("normal", "high", "very-high", OWN)


@dataclass(frozen=True)
class Constraint:
    name: str  # as it is typed
    holds: Callable[[CostedConnection], bool]
    remedy: Callable[
        [list[CostedConnection]], str
    ]  # given those that fail this alone, cheapest first
    is_priced: bool = True
    demand_of: Callable[[CostedConnection], str] | None = None  # how much of what a limit limits


def passing(
    pool: Iterable[CostedConnection], tests: Iterable[Constraint]
) -> list[CostedConnection]:
    requirements = list(tests)
    return [each for each in pool if all(test.holds(each) for test in requirements)]


def default_level(measured: Collection[str]) -> str:
    return next((level for level in SHIPPABLE_LEVELS if level in measured), SHIPPABLE_LEVELS[0])


def requirements_of(
    needs: Needs, pool: list[CostedConnection], *, to_ship: bool = False
) -> list[Constraint]:
    """A row is held against --max-heap alone, and one `to_ship` with any handshake before it."""
    accepted = needs.accepted or Selection()
    switches: list[tuple[bool, str, Callable[[CostedConnection], bool]]] = [
        (needs.pfs, "--pfs", lambda c: c.suite.forward_secrecy),
        (needs.asymmetric_auth, "--asymmetric-auth", lambda c: c.suite.has_certificate),
        (needs.aead, "--aead", lambda c: c.suite.is_aead),
        (needs.no_deprecated, "--no-deprecated", lambda c: not c.suite.ietf_objects),
        (needs.accepted is not None, "--suites", lambda c: accepted.holds(c.suite)),
    ]
    axes = needs.axes
    for axis in (CellFilter(groups=axes.groups), CellFilter(key_exchanges=axes.key_exchanges)):
        switches += [(True, flag, partial(_is_among, axis)) for flag in axis.flags]
    found = [_level(needs, pool)]
    found += [Constraint(name, holds, _would_fit) for asked, name, holds in switches if asked]
    limits: list[tuple[str, int | None, Callable[[CostedConnection], int | None]]] = [
        (
            "--max-heap",
            needs.max_heap_bytes,
            lambda c: c.most_heap_bytes if to_ship else c.heap_peak_bytes,
        ),
        ("--max-flash", needs.max_flash_bytes, lambda c: c.flash_bytes),
        ("--max-wire-bytes", needs.max_wire_bytes, lambda c: c.wire_bytes),
    ]
    found += [_limit(flag, most, of, pool) for flag, most, of in limits if most is not None]
    if needs.max_time_s is not None:
        found.append(_time_limit(needs.max_time_s))
    if not all(map(_is_strong_enough, pool)):
        found.append(
            Constraint(
                "the level's strength",
                _is_strong_enough,
                lambda left: f"{left[0].cell.group} is weaker than level {left[0].level}'s group",
                is_priced=False,
            )
        )
    if not needs.allow_insecure:
        found.append(
            Constraint(
                "the ban on NULL, RC4, DES, 3DES and MD5",
                lambda c: not c.suite.is_weak,
                lambda _: "only such suites are left; --allow-insecure offers them",
                is_priced=False,
            )
        )
    return found


def best_without(
    requirement: Constraint,
    requirements: list[Constraint],
    pool: list[CostedConnection],
    best: CostedConnection,
) -> CostedConnection:
    """`best` itself, unless dropping that one lets through a cheaper one that is as safe."""
    rest = passing(pool, (each for each in requirements if each is not requirement))
    if requirement is requirements[0]:  # dropping the level does not make `low` fit to ship
        rest = [each for each in rest if each.level in SHIPPABLE_LEVELS]
    freer = choose([each for each in rest if each is best or is_as_safe(each, best)])
    return freer if freer.cost < best.cost else best


def obstacles(pool: list[CostedConnection], requirements: list[Constraint]) -> str:
    """Names the smallest sets of requirements whose removal lets something through."""
    found: list[str] = []
    for count in range(1, len(requirements) + 1):
        for dropped in combinations(requirements, count):
            if fitting := passing(pool, (r for r in requirements if r not in dropped)):
                # A bearable remedy comes before one that gives up security.
                fitting.sort(key=lambda each: each.level not in SHIPPABLE_LEVELS)
                remedies = (f"{each.name} ({each.remedy(fitting)})" for each in dropped)
                found.append(" together with ".join(remedies))
        if found:
            break
    return "; or else ".join(found)


def _is_among(axis: CellFilter, connection: CostedConnection) -> bool:
    return axis.holds(connection.cell)


def _is_strong_enough(connection: CostedConnection) -> bool:
    return not is_weaker(connection.cell.group, connection.level)


def _would_fit(fitting: list[CostedConnection]) -> str:
    return f"without it, {choose(_at_first_level(fitting)).name} fits"


def _at_first_level(fitting: list[CostedConnection]) -> list[CostedConnection]:
    return [each for each in fitting if each.level == fitting[0].level]


def _level(needs: Needs, pool: list[CostedConnection]) -> Constraint:
    default = default_level({each.level for each in pool})
    levels = needs.levels or (default,)

    def remedy(fitting: list[CostedConnection]) -> str:
        level = fitting[0].level
        caveat = "" if level in SHIPPABLE_LEVELS else ", whose keys are too small to ship"
        return f"the rest can be met with --level {level}{caveat}"

    return Constraint(
        f"--level {','.join(levels)}",
        lambda c: c.level in levels,
        remedy,
        is_priced={"low", default}.isdisjoint(levels),
    )


def _limit(
    flag: str,
    most: int,
    size_of: Callable[[CostedConnection], int | None],
    pool: list[CostedConnection],
) -> Constraint:
    if any(size_of(each) is None for each in pool):
        raise InputError(
            f"{flag} needs a figure that imported files and `run --connect` do not give. "
            "Leave it out, or measure with `tlscost run`."
        )

    return _at_most(
        f"{flag} {most}", most, lambda c: size_of(c) or 0, lambda c: f"{size_of(c):,} bytes"
    )


def _time_limit(most_s: float) -> Constraint:
    """Only a connection whose whole range meets it passes."""

    def longest_s(connection: CostedConnection) -> float:
        return connection.session.latency_s.high if connection.session else math.inf

    def demand_of(connection: CostedConnection) -> str:
        most = rounded_up(longest_s(connection))
        return f"a predicted range up to {stated(most, SECONDS)}"

    name = f"--max-time {stated(most_s, SECONDS).replace(' ', '').replace(',', '')}"
    return _at_most(name, most_s, longest_s, demand_of)


def _at_most(
    name: str,
    most: float,
    size_of: Callable[[CostedConnection], float],
    demand_of: Callable[[CostedConnection], str],
) -> Constraint:
    def remedy(fitting: list[CostedConnection]) -> str:
        by_size = sorted(_at_first_level(fitting), key=lambda c: (size_of(c), len(c.risks)))
        nearest = by_size[0]
        sound = next((each for each in by_size if each.is_sound), nearest)
        text = f"the least is {demand_of(nearest)}, with {nearest.name}"
        if sound is not nearest:
            text += f"; the least that is sound is {demand_of(sound)}, with {sound.name}"
        return text

    return Constraint(name, lambda c: size_of(c) <= most, remedy, demand_of=demand_of)
