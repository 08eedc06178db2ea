"""Flags that mean the same on every command."""

from enum import Enum
from pathlib import Path
from typing import Annotated

import typer

from tlscost.cli.options.flag_groups import FlagGroup
from tlscost.cli.output import Format, say
from tlscost.errors import InputError
from tlscost.metrics import DEFAULT_PAYLOAD_BYTES, DEFAULT_TOLERANCE_PERCENT
from tlscost.targets import BOARDS, EMULATED
from tlscost.text.quantities import parse_size
from tlscost.text.suite_lists import read_suite_list
from tlscost.tls.cipher_strings import expand, is_cipher_string
from tlscost.tls.levels import LEVEL_NAMES, OWN, Level, parse_levels
from tlscost.tls.selection import Selection, parse_selectors


class MetricName(str, Enum):
    CEST = "cest"
    INSTRUCTIONS = "instructions"
    CPU_NS = "cpu_ns"
    CYCLES = "cycles"


class Peer(str, Enum):
    CLIENT = "client"
    SERVER = "server"


class Side(str, Enum):
    CLIENT = "client"
    SERVER = "server"
    BOTH = "both"


Folder = Annotated[
    Path | None,
    typer.Argument(metavar="DIR", help="A results folder. Default: the reference results."),
]
ChosenMetric = Annotated[
    MetricName | None,
    typer.Option(
        case_sensitive=False,
        help="The unit of cost; cest is estimated cycles. "
        "Default: cest; instructions if emulated; cpu_ns if only timed.",
    ),
]
ChosenPeer = Annotated[
    Peer | None, typer.Option(case_sensitive=False, help="Show only this peer. Default: both.")
]
DEFAULT_TOLERANCE = f"{DEFAULT_TOLERANCE_PERCENT:g}%"
Tolerance = Annotated[
    str,
    typer.Option(
        metavar="PERCENT", help="Key exchanges within this much of each other share a rank."
    ),
]
Suites = Annotated[
    list[str] | None,
    typer.Option(
        "--suites",
        metavar="S",
        help="Ids, names (IANA, mbedTLS or OpenSSL), key exchanges such as ECDHE-ECDSA, globs "
        "such as '*CCM*', or all; comma-separated. Or an OpenSSL cipher string: 'HIGH:!aNULL'.",
    ),
]
SuitesFile = Annotated[
    list[Path] | None,
    typer.Option(
        "--suites-file",
        metavar="FILE",
        help="A file of suites: a list, a CSV, C macros, or a tool's pasted output.",
    ),
]
Levels = Annotated[
    list[str] | None,
    typer.Option(
        "--levels",
        "--level",
        metavar="L",
        help="Any of low, normal, high, very-high, or all; comma-separated. In results, also own.",
    ),
]
Target = Annotated[
    str,
    typer.Option(
        "--target",
        metavar="T",
        help=f"host; emulated by QEMU: {', '.join(EMULATED)}; on a board: {', '.join(BOARDS)}. "
        "A build folder in --config brings its own core as the default.",
    ),
]
ReferenceTarget = Annotated[
    str | None,
    typer.Option(
        "--target",
        metavar="T",
        help="Without a folder, whose reference results: host, esp32c3, cortex-m0 or cortex-m4.",
    ),
]
ReferenceLibrary = Annotated[
    str | None,
    typer.Option(
        "--library",
        metavar="2.28|3.6",
        help="Without a folder, whose reference results. Default: the newest that has them.",
    ),
]
RealBoard = Annotated[
    bool,
    typer.Option(
        "--real-board",
        help="Your word that a real board, and no emulator, is behind a file or pseudo-terminal.",
    ),
]
Seed = Annotated[
    int, typer.Option(min=0, max=2**32 - 1, metavar="N", help="Seeds the peers' generators.")
]
Credentials = Annotated[
    Path | None,
    typer.Option(
        metavar="DIR",
        help="Keep the generated keys here, so that other machines can use the same ones. "
        "Default: the user's cache.",
    ),
]
Jobs = Annotated[
    int | None,
    typer.Option(
        min=1, max=256, metavar="N", help="Compilers or simulations at once. Default: one per core."
    ),
]
OutputFormat = Annotated[
    Format, typer.Option("--format", case_sensitive=False, help="CSV and JSON hold every column.")
]
OUT = typer.Option(metavar="DIR", help="The results folder to make or continue.")
Out = Annotated[Path, OUT]
BYTES_HELP = "Data per connection, in each direction, as 200 or 4kB."
_MOST_MEASURED_BYTES = 2**24


def _payload_bytes(
    payload: Annotated[str, typer.Option("--bytes", metavar="SIZE", help=BYTES_HELP)] = str(
        DEFAULT_PAYLOAD_BYTES
    ),
) -> int:
    return parse_size("--bytes", payload, most=_MOST_MEASURED_BYTES)


# For a connection that is really made.
PayloadBytes = Annotated[int, FlagGroup(_payload_bytes)]


def chosen_levels(levels: list[str] | None, default: str = "all") -> list[Level]:
    return parse_levels(",".join(levels or [default]))


def named_levels(levels: list[str] | None) -> list[str]:
    """Those of results that were asked for by name, which `all` is not. One may be `own`."""
    words = _level_words(levels)
    if levels and not words:
        chosen_levels(levels)  # which refuses an empty list
    usual = [word for word in words if word not in ("all", OWN)]
    named = [level.name for level in chosen_levels(usual)] if usual else []
    return [*named, OWN] if OWN in words else named


def levels_to_read(levels: list[str] | None) -> list[str]:
    named = named_levels(levels)
    return named if named and "all" not in _level_words(levels) else list(LEVEL_NAMES)


def levels_beside_own(levels: list[str] | None, *, has_own: bool) -> list[str] | None:
    """For `run`, which measures `own` whenever it has certificates. None if no other is named."""
    words = _level_words(levels)
    if OWN not in words:
        return levels
    if not has_own:
        raise InputError(f"the level {OWN} is that of your certificates. Pass --chain too.")
    return [word for word in words if word != OWN] or None


def _level_words(levels: list[str] | None) -> list[str]:
    return [word.strip().lower() for word in ",".join(levels or []).split(",") if word.strip()]


def chosen_suites(suites: Suites = None, suites_file: SuitesFile = None) -> Selection | None:
    """None if neither flag was given."""
    if not suites and not suites_file:
        return None
    selection = Selection()
    for text in suites or []:
        selection |= expand(text, say) if is_cipher_string(text) else parse_selectors(text)
    for file in suites_file or []:
        selection |= read_suite_list(file, say)
    return selection


ChosenSuites = Annotated[Selection | None, FlagGroup(chosen_suites)]
