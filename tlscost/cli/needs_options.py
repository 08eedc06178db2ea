"""The flags that state needs, which `recommend` and `report` share."""

from typing import Annotated

import typer

from tlscost.cell_filter import CellFilter
from tlscost.cli.options import Side, named_levels
from tlscost.cost_model import DEFAULT_PAYLOAD_BYTES, FULL_RECORD_BYTES
from tlscost.needs import Needs
from tlscost.quantities import parse_size
from tlscost.selection import Selection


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
Payload = Annotated[
    str | None,
    _size(
        "--bytes",
        text="Data per connection, in each direction, as 200 or 1.5MB. "
        f"Default: {DEFAULT_PAYLOAD_BYTES}.",
    ),
]
RecordBytes = Annotated[
    str | None,
    _size("--record-bytes", text=f"How much of it one write holds. Default: {FULL_RECORD_BYTES}."),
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
MaxWireBytes = Annotated[
    str | None,
    _size("--max-wire-bytes", text="The most TLS bytes per connection, both directions together."),
]


def gather_needs(
    *,
    levels: list[str] | None,
    accepted: Selection | None,
    axes: CellFilter,
    optimize_for: Side,
    payload: str | None,
    record_bytes: str | None,
    max_heap: str | None,
    max_flash: str | None,
    max_wire_bytes: str | None,
    **switches: bool,
) -> Needs:
    def size(flag: str, text: str | None, **limits: int) -> int | None:
        return None if text is None else parse_size(flag, text, **limits)

    record = size("--record-bytes", record_bytes, least=1, most=FULL_RECORD_BYTES)
    return Needs(
        levels=tuple(named_levels(levels)),
        accepted=accepted,
        axes=axes,
        optimize_for=optimize_for.value,
        payload_bytes=size("--bytes", payload, most=10**12),
        record_bytes=record or FULL_RECORD_BYTES,
        max_heap_bytes=size("--max-heap", max_heap),
        max_flash_bytes=size("--max-flash", max_flash),
        max_wire_bytes=size("--max-wire-bytes", max_wire_bytes),
        **switches,
    )
