"""Flags that mean the same on every command."""

from enum import Enum
from pathlib import Path
from typing import Annotated

import typer

from tlscost.cli.options.flag_groups import FlagGroup
from tlscost.cli.options.idle import TypedFlags
from tlscost.cli.output import Format, say
from tlscost.metrics import DEFAULT_PAYLOAD_BYTES, DEFAULT_TOLERANCE_PERCENT
from tlscost.targets import BOARDS, EMULATED
from tlscost.text.quantities import parse_size
from tlscost.tls.selection import Selection
from tlscost.workflows.flags import Flags
from tlscost.workflows.inputs import chosen_levels as chosen_levels
from tlscost.workflows.inputs import levels_beside_own as levels_beside_own
from tlscost.workflows.inputs import suite_selection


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


def _suites(
    flags: TypedFlags, suites: Suites = None, suites_file: SuitesFile = None
) -> Selection | None:
    return suite_selection(flags)


def chosen_suites(suites: Suites, suites_file: SuitesFile) -> Selection | None:
    values = {"--suites": suites or None, "--suites-file": suites_file or None}
    return suite_selection(Flags(values, set(), say))


ChosenSuites = Annotated[Selection | None, FlagGroup(_suites)]
