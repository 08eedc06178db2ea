"""The flags that say what a connection carries, and over which network."""

from typing import Annotated

import typer

from tlscost.analysis.predict.deployment import Link, Payload
from tlscost.cli.options import BYTES_HELP
from tlscost.cli.options.flag_groups import FlagGroup
from tlscost.cli.options.quantities import flag, given, range_of, size_of, time_or_zero
from tlscost.metrics import DEFAULT_PAYLOAD_BYTES, FULL_RECORD_BYTES
from tlscost.text.quantities import parse_rate

MOST_BYTES = 10**12

Bytes = Annotated[
    str | None,
    flag("--bytes", "SIZE", f"{BYTES_HELP} Default: {DEFAULT_PAYLOAD_BYTES}."),
]
RecordBytes = Annotated[
    str | None,
    flag(
        "--record-bytes",
        "SIZE",
        f"How much of --bytes one write holds. Default: {FULL_RECORD_BYTES}.",
    ),
]
ReplyBytes = Annotated[
    str | None, flag("--reply-bytes", "SIZE", "The server's data, if it is not --bytes too.")
]
Rtt = Annotated[
    str | None, flag("--rtt", "TIME", "The round trip, as 80ms or 20ms..200ms. Default: 50ms.")
]
Rate = Annotated[
    str | None,
    flag("--rate", "RATE", "The link's data rate, as 50kbit/s or 6kB/s. Default: 1Mbit/s."),
]
ServerTime = Annotated[
    str | None, flag("--server-time", "TIME", "What the server takes to reply. Default: 0.")
]
Mss = Annotated[str | None, flag("--mss", "SIZE", "TCP's largest segment. Default: 1460.")]
Window = Annotated[
    int | None,
    typer.Option(
        "--window-segments", min=1, max=10**6, metavar="N", help="TCP's window. Default: 4."
    ),
]
ExtraHeader = Annotated[
    str | None,
    flag("--extra-header", "SIZE", "More bytes in each packet, as 20 for IPv6. Default: 0."),
]


def chosen_network(
    rtt: Rtt = None,
    rate: Rate = None,
    server_time: ServerTime = None,
    mss: Mss = None,
    window: Window = None,
    extra_header: ExtraHeader = None,
) -> Link:
    return Link(
        **given(
            round_trip_s=range_of("--rtt", rtt, time_or_zero),
            bits_per_s=range_of("--rate", rate, parse_rate),
            server_s=range_of("--server-time", server_time, time_or_zero),
            segment_bytes=size_of("--mss", mss, least=16, most=65_495),
            window_segments=window,
            extra_header_bytes=size_of("--extra-header", extra_header, most=1000),
        )
    )


def chosen_payload(
    payload: Bytes = None, reply: ReplyBytes = None, record_bytes: RecordBytes = None
) -> Payload:
    request = size_of("--bytes", payload, most=MOST_BYTES)
    return Payload(
        **given(
            request_bytes=request,
            reply_bytes=request
            if reply is None
            else size_of("--reply-bytes", reply, most=MOST_BYTES),
            record_bytes=size_of("--record-bytes", record_bytes, least=1, most=FULL_RECORD_BYTES),
        )
    )


ChosenNetwork = Annotated[Link, FlagGroup(chosen_network)]
ChosenPayload = Annotated[Payload, FlagGroup(chosen_payload)]
