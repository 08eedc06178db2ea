"""The flags that say how a device is used: its network, its data, its schedule and its supply."""

from enum import Enum
from typing import Annotated

import typer

from tlscost.analysis.predict.deployment import (
    Deployment,
    Network,
)
from tlscost.cli.options import BYTES_HELP
from tlscost.cli.options.flag_groups import FlagGroup
from tlscost.cli.options.idle import TypedFlags
from tlscost.cli.options.quantities import flag
from tlscost.metrics import DEFAULT_PAYLOAD_BYTES, FULL_RECORD_BYTES
from tlscost.workflows.needs import BATTERY_FLAGS as BATTERY_FLAGS
from tlscost.workflows.needs import CYCLE_FLAGS as CYCLE_FLAGS
from tlscost.workflows.needs import MOST_WINDOW_SEGMENTS, deployment_of, network_of
from tlscost.workflows.needs import NETWORK_FLAGS as NETWORK_FLAGS
from tlscost.workflows.needs import note_idle_traffic as note_idle_traffic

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


def _network(
    flags: TypedFlags,
    rtt: Annotated[
        str | None, flag("--rtt", "TIME", "The round trip, as 80ms or 20ms..200ms. Default: 50ms.")
    ] = None,
    rate: Annotated[
        str | None,
        flag("--rate", "RATE", "The network's data rate, as 50kbit/s or 6kB/s. Default: 1Mbit/s."),
    ] = None,
    server_time: Annotated[
        str | None, flag("--server-time", "TIME", "What the server takes to reply. Default: 0.")
    ] = None,
    mss: Annotated[
        str | None, flag("--mss", "SIZE", "TCP's largest segment. Default: 1460.")
    ] = None,
    window: Annotated[
        int | None,
        typer.Option(
            "--window-segments",
            min=1,
            max=MOST_WINDOW_SEGMENTS,
            metavar="N",
            help="TCP's window. Default: 4.",
        ),
    ] = None,
    extra_header: Annotated[
        str | None,
        flag("--extra-header", "SIZE", "More bytes in each packet, as 20 for IPv6. Default: 0."),
    ] = None,
) -> Network:
    return network_of(flags)


ChosenNetwork = Annotated[Network, FlagGroup(_network)]


class WhileComputing(str, Enum):
    LISTEN = "listen"
    DOZE = "doze"


def _deployment(
    flags: TypedFlags,
    network: ChosenNetwork,
    payload: Bytes = None,
    reply: ReplyBytes = None,
    record_bytes: RecordBytes = None,
    interval: Annotated[
        str | None, flag("--interval", "TIME", "From one report to the next. Default: 10min.")
    ] = None,
    keep_alive: Annotated[
        str | None,
        flag("--keep-alive", "TIME|off", "How often a kept connection pings. Default: 60s."),
    ] = None,
    stays: Annotated[
        bool,
        typer.Option(
            "--stay-associated", help="Stay on the network between reports, and never join."
        ),
    ] = False,
    battery: Annotated[
        str | None,
        flag("--battery", "CAPACITY", "What it holds, as 225mAh, 2.4Ah or 9Wh. Default: 2000mAh."),
    ] = None,
    usable: Annotated[
        str | None, flag("--usable", "PERCENT", "The battery's share that serves. Default: 100%.")
    ] = None,
    self_discharge: Annotated[
        str | None,
        flag(
            "--self-discharge",
            "PERCENT/TIME",
            "What the battery loses, as 2%/year or 3%/month. Default: none.",
        ),
    ] = None,
    sleep_current: Annotated[
        str | None,
        flag(
            "--sleep-current",
            "CURRENT",
            "What the whole board draws asleep, as 25uA. Default: the chip's.",
        ),
    ] = None,
    wake_time: Annotated[
        str | None,
        flag(
            "--wake-time", "TIME", "From waking until the application runs. Default: the profile's."
        ),
    ] = None,
    join_time: Annotated[
        str | None,
        flag(
            "--join-time", "TIME", "Joining the network, up to an address. Default: the profile's."
        ),
    ] = None,
    voltage: Annotated[
        str | None, flag("--voltage", "VOLTS", "The supply's, as 3.3V. Default: the profile's.")
    ] = None,
    radio_send: Annotated[
        str | None,
        flag("--radio-send", "CURRENT", "What a radio beside the chip draws to send, as 120mA."),
    ] = None,
    radio_receive: Annotated[
        str | None, flag("--radio-receive", "CURRENT", "What that radio draws to listen.")
    ] = None,
    radio_idle: Annotated[
        str | None,
        flag("--radio-idle", "CURRENT", "What it draws on average to stay on the network."),
    ] = None,
    computing: Annotated[
        WhileComputing | None,
        typer.Option(
            "--while-computing",
            case_sensitive=False,
            help="What the radio does while the CPU works. Default: the range allows for both.",
        ),
    ] = None,
) -> Deployment:
    return deployment_of(flags)


ChosenDeployment = Annotated[Deployment, FlagGroup(_deployment)]
