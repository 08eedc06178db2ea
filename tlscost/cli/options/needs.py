"""The flags that state needs, which `recommend` and `report` share."""

from typing import Annotated

import typer

from tlscost.analysis.recommend.needs import Needs
from tlscost.cli.options import ChosenSuites, Levels, Side, named_levels
from tlscost.cli.options.axes import ChosenAxes
from tlscost.cli.options.deployment import MOST_BYTES, Bytes, ChosenNetwork, RecordBytes, ReplyBytes
from tlscost.cli.options.flag_groups import FlagGroup
from tlscost.cli.options.quantities import size_of
from tlscost.metrics import FULL_RECORD_BYTES
from tlscost.text.quantities import parse_duration


def _switch(*names: str, text: str) -> object:
    return typer.Option(*names, help=text)


def _size(*names: str, text: str) -> object:
    return typer.Option(*names, metavar="SIZE", help=text)


OptimizeFor = Annotated[
    Side, typer.Option(case_sensitive=False, help="The weak side; both ranks by their sum.")
]
Pfs = Annotated[bool, _switch("--pfs", text="Require forward secrecy.")]
AsymmetricAuth = Annotated[
    bool, _switch("--asymmetric-auth", text="Require that the server has a certificate.")
]
Aead = Annotated[bool, _switch("--aead", "--aead-only", text="Require GCM, CCM or ChaCha20.")]
NoDeprecated = Annotated[
    bool, _switch("--no-deprecated", text="Leave out what the IETF deprecates or discourages.")
]
AllowInsecure = Annotated[
    bool, _switch("--allow-insecure", text="Also offer NULL, RC4, DES, 3DES and MD5.")
]
MaxHeap = Annotated[
    str | None,
    _size("--max-heap", text="The most heap on the optimised side, as 40kB (40,000) or 40KiB."),
]
MaxFlash = Annotated[
    str | None,
    _size(
        "--max-flash",
        text="The most flash for TLS on the optimised side. It needs a device's results.",
    ),
]
MaxTime = Annotated[
    str | None,
    typer.Option(
        "--max-time",
        metavar="TIME",
        help="The longest that a connection may take on --device, as 2s. "
        "The upper end of the predicted range must meet it.",
    ),
]
MaxWireBytes = Annotated[
    str | None,
    _size("--max-wire-bytes", text="The most TLS bytes per connection, both directions together."),
]


def gather_needs(
    *,
    levels: Levels = None,
    optimize_for: OptimizeFor = Side.CLIENT,
    pfs: Pfs = False,
    asymmetric_auth: AsymmetricAuth = False,
    aead: Aead = False,
    payload: Bytes = None,
    record_bytes: RecordBytes = None,
    max_heap: MaxHeap = None,
    max_flash: MaxFlash = None,
    max_wire_bytes: MaxWireBytes = None,
    max_time: MaxTime = None,
    network: ChosenNetwork,
    reply: ReplyBytes = None,
    accepted: ChosenSuites,
    axes: ChosenAxes,
    no_deprecated: NoDeprecated = False,
    allow_insecure: AllowInsecure = False,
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
