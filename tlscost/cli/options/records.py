"""The flags that set up every connection of a run."""

from typing import Annotated

import typer

from tlscost.cli.options.axes import ChosenAxes
from tlscost.cli.options.flag_groups import FlagGroup
from tlscost.errors import InputError
from tlscost.store.conditions import FRAGMENT_SIZES, RecordOptions
from tlscost.text.quantities import parse_size
from tlscost.tls.protocols import uses_datagrams

Mtu = Annotated[
    int | None,
    typer.Option(
        min=128,
        max=65535,
        metavar="BYTES",
        help="For DTLS, the largest datagram, without UDP's and IP's headers. Default: no limit.",
    ),
]
ConnectionId = Annotated[
    int | None,
    typer.Option(
        min=0, max=32, metavar="BYTES", help="For DTLS, give each peer a connection id this long."
    ),
]
MaxFragment = Annotated[
    str | None,
    typer.Option(
        metavar="SIZE", help="The client asks for records of at most 512, 1024, 2048 or 4096 bytes."
    ),
]
Restartable = Annotated[
    int | None,
    typer.Option(
        min=1,
        max=65535,
        metavar="OPS",
        help="Pause elliptic-curve work after this many steps, as mbedtls_ecp_set_max_ops does; a "
        "P-256 multiplication has about 3,300. It works for ECDHE-ECDSA clients of TLS 1.2 and "
        "DTLS.",
    ),
]


def _gather(
    axes: ChosenAxes,
    mtu: Mtu = None,
    connection_id: ConnectionId = None,
    max_fragment: MaxFragment = None,
    restartable: Restartable = None,
) -> RecordOptions:
    if (mtu or connection_id) and not any(map(uses_datagrams, axes.protocols)):
        raise InputError("--mtu and --connection-id are for DTLS. Add --protocol dtls1.2.")
    fragment_bytes = parse_size("--max-fragment", max_fragment, most=2**24) if max_fragment else 0
    if max_fragment is not None and fragment_bytes not in FRAGMENT_SIZES:
        raise InputError(f"--max-fragment is one of {', '.join(map(str, FRAGMENT_SIZES))} bytes.")
    return RecordOptions(
        mtu_bytes=mtu or 0,
        connection_id_bytes=connection_id or 0,
        max_fragment_bytes=fragment_bytes,
        restart_operations=restartable or 0,
    )


ChosenRecordOptions = Annotated[RecordOptions, FlagGroup(_gather)]
