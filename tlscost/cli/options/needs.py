"""The flags that state needs, which `recommend` and `report` share."""

from typing import Annotated

import typer

from tlscost.analysis.recommend.needs import Needs
from tlscost.cli.options import ChosenSuites, Levels, Side
from tlscost.cli.options.axes import ChosenAxes
from tlscost.cli.options.deployment import Bytes, ChosenNetwork, RecordBytes, ReplyBytes
from tlscost.cli.options.flag_groups import FlagGroup
from tlscost.cli.options.idle import TypedFlags
from tlscost.cli.options.quantities import flag
from tlscost.workflows.needs import needs_of


def gather_needs(
    *,
    flags: TypedFlags,
    levels: Levels = None,
    optimize_for: Annotated[
        Side, typer.Option(case_sensitive=False, help="The weak side; both ranks by their sum.")
    ] = Side.CLIENT,
    pfs: Annotated[
        bool, typer.Option("--pfs", "--forward-secrecy", help="Require forward secrecy.")
    ] = False,
    asymmetric_auth: Annotated[
        bool,
        typer.Option(
            "--asymmetric-auth", "--certificates", help="Require that the server has a certificate."
        ),
    ] = False,
    aead: Annotated[
        bool, typer.Option("--aead", "--aead-only", help="Require GCM, CCM or ChaCha20.")
    ] = False,
    payload: Bytes = None,
    record_bytes: RecordBytes = None,
    max_heap: Annotated[
        str | None,
        flag(
            "--max-heap", "SIZE", "The most heap on the optimised side, as 40kB (40,000) or 40KiB."
        ),
    ] = None,
    max_flash: Annotated[
        str | None,
        flag(
            "--max-flash",
            "SIZE",
            "The most flash for TLS on the optimised side. It needs a device's results.",
        ),
    ] = None,
    max_wire_bytes: Annotated[
        str | None,
        flag(
            "--max-wire-bytes",
            "SIZE",
            "The most TLS bytes per connection, both directions together.",
        ),
    ] = None,
    max_time: Annotated[
        str | None,
        flag(
            "--max-time",
            "TIME",
            "The longest that a connection may take on --device, as 2s. "
            "The upper end of the predicted range must meet it.",
        ),
    ] = None,
    network: ChosenNetwork,
    reply: ReplyBytes = None,
    accepted: ChosenSuites,
    axes: ChosenAxes,
    no_deprecated: Annotated[
        bool,
        typer.Option("--no-deprecated", help="Leave out what the IETF deprecates or discourages."),
    ] = False,
    allow_insecure: Annotated[
        bool, typer.Option("--allow-insecure", help="Also offer NULL, RC4, DES, 3DES and MD5.")
    ] = False,
) -> Needs:
    return needs_of(flags, accepted)


ChosenNeeds = Annotated[Needs, FlagGroup(gather_needs)]
