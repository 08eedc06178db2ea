"""How a device is used: its network, its reports and its supply. Quantities are in SI units."""

from dataclasses import dataclass

from tlscost.metrics import DEFAULT_PAYLOAD_BYTES, FULL_RECORD_BYTES
from tlscost.text.quantities import Capacity
from tlscost.text.ranges import ZERO, Range

_ROUND_TRIP_S, _BITS_PER_S = Range.exactly(0.05), Range.exactly(1e6)
_CAPACITY = Capacity(2000 * 3.6, is_energy=False)


@dataclass(frozen=True, kw_only=True)
class Network:
    round_trip_s: Range = _ROUND_TRIP_S
    bits_per_s: Range = _BITS_PER_S  # both directions share it
    server_s: Range = ZERO  # to answer the request
    segment_bytes: int = 1460
    window_segments: int = 4  # as lwIP has by default
    extra_header_bytes: int = 0  # in each packet, beyond IPv4 and TCP or UDP


USUAL_NETWORK = Network()


@dataclass(frozen=True)
class Payload:
    """What the client sends in one report, and what comes back."""

    request_bytes: int = DEFAULT_PAYLOAD_BYTES
    reply_bytes: int = DEFAULT_PAYLOAD_BYTES
    record_bytes: int = FULL_RECORD_BYTES

    @property
    def sizes(self) -> dict[str, int]:
        """By sender."""
        return {"client": self.request_bytes, "server": self.reply_bytes}

    @property
    def is_empty(self) -> bool:
        return not self.request_bytes and not self.reply_bytes


@dataclass(frozen=True, kw_only=True)
class Schedule:
    interval_s: float = 600
    keep_alive_s: float | None = 60  # of a kept connection
    stays_associated: bool = False  # whether the other modes also stay on the network


@dataclass(frozen=True, kw_only=True)
class Battery:
    capacity: Capacity = _CAPACITY
    usable_share: float = 1
    yearly_loss_share: float = 0


@dataclass(frozen=True, kw_only=True)
class Radio:
    """One beside the chip. These are its own currents, to which the chip's are added."""

    send_a: Range
    receive_a: Range
    idle_a: Range | None = None  # the mean while it stays on the network


@dataclass(frozen=True, kw_only=True)
class PowerSettings:
    """What the user knows better than the profile."""

    radio: Radio | None = None
    listens_while_computing: bool | None = None  # None allows for both
    sleep_a: Range | None = None
    wake_s: Range | None = None
    join_s: Range | None = None
    volts: float | None = None


@dataclass(frozen=True, kw_only=True)
class Deployment:
    network: Network = USUAL_NETWORK
    payload: Payload = Payload()
    schedule: Schedule = Schedule()
    battery: Battery = Battery()
    power: PowerSettings = PowerSettings()
