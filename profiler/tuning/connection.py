"""Narrows a plan to the one kind of connection that a build is tuned for."""

from collections.abc import Callable, Sized
from dataclasses import replace

from tlscost.errors import InputError
from tlscost.profiler.backends.registry import backend_named
from tlscost.profiler.sweep.matrix import cells_of, suites_by_protocol, why_impossible
from tlscost.profiler.sweep.plan import HandshakePlan
from tlscost.store.cell import Cell
from tlscost.store.footprints import FootprintKey
from tlscost.tls.levels import Level
from tlscost.tls.protocols import TLS13
from tlscost.tls.selection import parse_selectors
from tlscost.tls.suites import KEY_EXCHANGES, catalogue

_ONE_BUILD = "A tuned build makes one kind of connection"
_TO_CHOOSE = "`tlscost recommend` helps to choose"


def one_connection(plan: HandshakePlan, *, names_protocol: bool) -> tuple[HandshakePlan, Cell]:
    """The plan for its full and its resumed handshake, and the one that needs the most code."""
    levels = [*plan.levels, *([plan.own.level] if plan.own else [])]
    named = [catalogue()[each] for each in plan.suites.named]
    axes = plan.axes
    if not names_protocol and named and named[0].is_tls13:
        axes = replace(axes, protocols=(TLS13,))
    resumed = [way for way in axes.resumptions if way != "none"]
    # Whoever names two things needs both, and the header would have one.
    suites = plan.suites.ids if named else plan.suites.key_exchanges
    lists: dict[str, Sized] = {"--suites": suites, "--key-exchanges": axes.key_exchanges}
    lists |= {"--levels": levels, "--protocol": axes.protocols}
    lists |= {"--resume": resumed, "--client-auth": axes.client_auths, "--groups": axes.groups}
    if many := [flag for flag, values in lists.items() if len(values) > 1]:
        raise InputError(
            f"{_ONE_BUILD}, so give {' and '.join(many)} one value, and tune any other into "
            f"another --out. {_TO_CHOOSE}."
        )
    axes = replace(axes, resumptions=resumed or ["none"])
    cell = _usual(_possible(replace(plan, axes=axes), levels[0]))
    axes = replace(axes, resumptions=["none", *resumed], key_exchanges=[cell.suite.key_exchange])
    return replace(plan, suites=parse_selectors(str(cell.suite_id)), axes=axes), cell


def _possible(plan: HandshakePlan, level: Level) -> list[Cell]:
    suites = suites_by_protocol(plan.suites, plan.axes, catalogue().keys())
    cells = cells_of(plan.target, "", suites, [level], plan.payload_bytes, plan.axes)
    served = plan.own.key_exchanges if plan.own else KEY_EXCHANGES
    backend = backend_named(plan.build.library_name)

    def obstacle(cell: Cell) -> str:
        if why := why_impossible(cell, level, plan.record_options, backend):
            return why
        is_served = cell.suite.key_exchange in served
        return "" if is_served else f"these certificates serve {', '.join(served)}"

    obstacles = {cell: obstacle(cell) for cell in cells}
    if all(obstacles.values()):
        why = next(iter(obstacles.values()), "no suite has that protocol and key exchange")
        raise InputError(f"there is no such connection: {why}. Check --suites and --protocol.")
    return [cell for cell, why in obstacles.items() if not why]


def _usual(cells: list[Cell]) -> Cell:
    """By custom and never by cost, or a family of suites would yield its weakest."""
    preferences: list[Callable[[Cell], bool]] = [
        lambda cell: cell.suite.key_exchange == "ECDHE-ECDSA",
        lambda cell: cell.suite.key_exchange == "ECDHE-RSA",
        lambda cell: (key := FootprintKey.of(cell, "client")) == key.usual,
    ]
    for holds in preferences:
        cells = list(filter(holds, cells)) or cells
    if len(cells) > 1:
        raise InputError(
            f"{_ONE_BUILD}, and these flags leave {len(cells)}. Name one suite, such as "
            f"--suites {cells[0].suite.name}, and for TLS 1.3 one of --key-exchanges. {_TO_CHOOSE}."
        )
    return cells[0]
