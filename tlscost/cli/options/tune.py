"""The flags of `tune` alone."""

from enum import Enum
from typing import Annotated

import typer

from tlscost.cli.options import Peer
from tlscost.cli.options.flag_groups import FlagGroup
from tlscost.cli.options.quantities import size_of
from tlscost.profiler.backends.registry import BACKENDS
from tlscost.store.tuning import Limits
from tlscost.targets import DEFAULT_DEVICE, EMULATED

_NAMES = dict.fromkeys(name for each in BACKENDS.values() for name in each.tunable_options.values())


class View(str, Enum):
    OPTIONS = "options"
    FRONT = "front"
    WINNER = "winner"
    CANDIDATES = "candidates"


def _size(flag: str, text: str) -> object:
    return typer.Option(flag, metavar="SIZE", help=text)


Target = Annotated[
    str | None,
    typer.Option(
        "--target",
        metavar="T",
        help=f"Emulated by QEMU: {', '.join(EMULATED)}; or host, which has no flash. "
        f"Default: that of --device, or {DEFAULT_DEVICE}.",
    ),
]
TunedPeer = Annotated[Peer, typer.Option(case_sensitive=False, help="The peer that is tuned.")]
FullEvery = Annotated[
    int | None,
    typer.Option(
        min=1,
        max=10**9,
        metavar="N",
        help="With --resume, one connection in N has a full handshake. Default: 2.",
    ),
]
Only = Annotated[
    list[str] | None,
    typer.Option(
        "--options", metavar="O", help=f"Search only these, comma-separated: {', '.join(_NAMES)}."
    ),
]
Keep = Annotated[
    list[str] | None,
    typer.Option("--keep", metavar="O", help="Leave these --options as the start has them."),
]
Exhaustive = Annotated[
    bool, typer.Option("--exhaustive", help="Build every combination of a few --options.")
]
ChosenView = Annotated[
    View | None,
    typer.Option(
        case_sensitive=False,
        help="One table alone. Default: options, front and winner, which CSV tells by `section`.",
    ),
]


def chosen_limits(
    max_flash: Annotated[
        str | None,
        _size("--max-flash", "The most flash for TLS on --peer, as 80kB (80,000) or 80KiB."),
    ] = None,
    max_heap: Annotated[
        str | None, _size("--max-heap", "The most heap on --peer, as 40kB.")
    ] = None,
    max_static_ram: Annotated[
        str | None, _size("--max-static-ram", "The most static RAM, where AES keeps its tables.")
    ] = None,
) -> Limits:
    flags = {"--max-flash": max_flash, "--max-heap": max_heap, "--max-static-ram": max_static_ram}
    return Limits(*(size_of(flag, text) for flag, text in flags.items()))


ChosenLimits = Annotated[Limits, FlagGroup(chosen_limits)]
