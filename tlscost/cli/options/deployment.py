"""The flags that say how a device is used: its network, its data, its schedule and its supply."""

import re
from collections.abc import Collection
from dataclasses import replace
from enum import Enum
from typing import Annotated

import typer

from tlscost.analysis.predict.deployment import (
    Battery,
    Deployment,
    Network,
    Payload,
    PowerSettings,
    Radio,
    Schedule,
)
from tlscost.cli.options import BYTES_HELP
from tlscost.cli.options.flag_groups import FlagGroup
from tlscost.cli.options.idle import Typed
from tlscost.cli.options.quantities import flag, given, range_of, size_of, time_or_zero
from tlscost.errors import InputError
from tlscost.metrics import DEFAULT_PAYLOAD_BYTES, FULL_RECORD_BYTES
from tlscost.text.quantities import (
    parse_capacity,
    parse_current,
    parse_duration,
    parse_percent,
    parse_rate,
    parse_voltage,
)
from tlscost.tls.protocols import DTLS12

MOST_BYTES = 10**12
NETWORK_FLAGS = ("--rtt", "--rate", "--server-time", "--mss", "--window-segments", "--extra-header")
BATTERY_FLAGS = ("--battery", "--usable", "--self-discharge", "--voltage")
CYCLE_FLAGS = (
    *("--interval", "--keep-alive", "--stay-associated", "--sleep-current", "--wake-time"),
    *("--join-time", "--radio-send", "--radio-receive", "--radio-idle", "--while-computing"),
)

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


def chosen_network(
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
            "--window-segments", min=1, max=10**6, metavar="N", help="TCP's window. Default: 4."
        ),
    ] = None,
    extra_header: Annotated[
        str | None,
        flag("--extra-header", "SIZE", "More bytes in each packet, as 20 for IPv6. Default: 0."),
    ] = None,
) -> Network:
    return Network(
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
    reply_bytes = size_of("--reply-bytes", reply, most=MOST_BYTES)
    return Payload(
        **given(
            request_bytes=request,
            reply_bytes=request if reply is None else reply_bytes,
            record_bytes=size_of("--record-bytes", record_bytes, least=1, most=FULL_RECORD_BYTES),
        )
    )


ChosenNetwork = Annotated[Network, FlagGroup(chosen_network)]
ChosenPayload = Annotated[Payload, FlagGroup(chosen_payload)]


class WhileComputing(str, Enum):
    LISTEN = "listen"
    DOZE = "doze"


def chosen_schedule(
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
) -> Schedule:
    schedule = Schedule(stays_associated=stays)
    if interval is not None:
        schedule = replace(schedule, interval_s=parse_duration("--interval", interval))
    if keep_alive is not None:
        is_off = keep_alive.strip().lower() in ("off", "none", "never")
        period = 0 if is_off else time_or_zero("--keep-alive", keep_alive)
        schedule = replace(schedule, keep_alive_s=period or None)
    return schedule


def chosen_battery(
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
) -> Battery:
    percent = 100 if usable is None else parse_percent("--usable", usable)
    if not 1 < percent <= 100:
        raise InputError(f"--usable takes more than 1% and up to 100%, as 80%, not '{usable}'.")
    return Battery(
        **given(capacity=None if battery is None else parse_capacity("--battery", battery)),
        usable_share=percent / 100,
        yearly_loss_share=0 if self_discharge is None else _yearly_share(self_discharge),
    )


def chosen_power(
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
) -> PowerSettings:
    send = range_of("--radio-send", radio_send, parse_current)
    receive = range_of("--radio-receive", radio_receive, parse_current)
    idle = range_of("--radio-idle", radio_idle, parse_current)
    if (send or receive or idle) and not (send and receive):
        raise InputError(
            "a radio needs both --radio-send and --radio-receive. Add what is missing."
        )
    return PowerSettings(
        radio=Radio(send_a=send, receive_a=receive, idle_a=idle) if send and receive else None,
        listens_while_computing=None if computing is None else computing is WhileComputing.LISTEN,
        sleep_a=range_of("--sleep-current", sleep_current, parse_current),
        wake_s=range_of("--wake-time", wake_time, time_or_zero),
        join_s=range_of("--join-time", join_time, time_or_zero),
        volts=None if voltage is None else parse_voltage("--voltage", voltage),
    )


def chosen_deployment(
    network: ChosenNetwork,
    data: ChosenPayload,
    schedule: Annotated[Schedule, FlagGroup(chosen_schedule)],
    supply: Annotated[Battery, FlagGroup(chosen_battery)],
    power: Annotated[PowerSettings, FlagGroup(chosen_power)],
) -> Deployment:
    if schedule.stays_associated and (power.wake_s or power.join_s):
        raise InputError(
            "with --stay-associated the device neither wakes nor joins. "
            "Leave that out, or --wake-time and --join-time."
        )
    return Deployment(network=network, payload=data, schedule=schedule, battery=supply, power=power)


ChosenDeployment = Annotated[Deployment, FlagGroup(chosen_deployment)]


def note_idle_traffic(typed: Typed, payload: Payload, protocols: Collection[str]) -> None:
    """`protocols` are those of the answer's rows."""
    if set(protocols) == {DTLS12}:
        typed.note_idle(["--window-segments"], "in DTLS, which does not use TCP")
    if not payload.reply_bytes:
        typed.note_idle(["--server-time"], "without a reply")
    if payload.is_empty:
        typed.note_idle(["--record-bytes"], "without data")


def _yearly_share(text: str) -> float:
    """Datasheets state it by the month for some batteries, and by the year for others."""
    percent, *period = re.split(r" ?/ ?| (?:per|a) ", text.strip().lower(), maxsplit=1)
    share = parse_percent("--self-discharge", percent) / 100
    times = {"year": 1, "yr": 1, "y": 1, "month": 12, "mo": 12}.get("".join(period))
    if share and times is None:
        raise InputError(
            f"--self-discharge '{text[:40]}' is ambiguous. "
            f"Write {100 * share:g}%/year or {100 * share:g}%/month."
        )
    return share * (times or 0)
