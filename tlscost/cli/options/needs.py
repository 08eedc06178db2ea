"""The flags that state needs, which `recommend` and `report` share."""

from typing import Annotated

import typer

from tlscost.analysis.recommend.needs import Needs
from tlscost.cli.options import ChosenSuites, Levels, Side, named_levels
from tlscost.cli.options.axes import ChosenAxes
from tlscost.cli.options.deployment import MOST_BYTES, Bytes, ChosenNetwork, RecordBytes, ReplyBytes
from tlscost.cli.options.flag_groups import FlagGroup
from tlscost.cli.options.quantities import flag, size_of
from tlscost.metrics import FULL_RECORD_BYTES
from tlscost.text.quantities import parse_duration


def gather_needs(
    *,
    levels: Levels = None,
    optimize_for: Annotated[
        Side, typer.Option(case_sensitive=False, help="The weak side; both ranks by their sum.")
    ] = Side.CLIENT,
    pfs: Annotated[bool, typer.Option("--pfs", help="Require forward secrecy.")] = False,
    asymmetric_auth: Annotated[
        bool, typer.Option("--asymmetric-auth", help="Require that the server has a certificate.")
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
    record = size_of("--record-bytes", record_bytes, least=1, most=FULL_RECORD_BYTES)
    return Needs(
        levels=tuple(named_levels(levels)),
        accepted=accepted,
        axes=axes,
        optimize_for=optimize_for.value,
        payload_bytes=size_of("--bytes", payload, most=MOST_BYTES),
        record_bytes=record or FULL_RECORD_BYTES,
        max_heap_bytes=size_of("--max-heap", max_heap),
        max_flash_bytes=size_of("--max-flash", max_flash),
        max_wire_bytes=size_of("--max-wire-bytes", max_wire_bytes),
        max_time_s=None if max_time is None else parse_duration("--max-time", max_time),
        network=network,
        reply_bytes=size_of("--reply-bytes", reply, most=MOST_BYTES),
        pfs=pfs,
        asymmetric_auth=asymmetric_auth,
        aead=aead,
        no_deprecated=no_deprecated,
        allow_insecure=allow_insecure,
    )


ChosenNeeds = Annotated[Needs, FlagGroup(gather_needs)]
