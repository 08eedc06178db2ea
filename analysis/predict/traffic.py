"""The packets that carry one connection, and the time that they take on a network."""

from bisect import bisect_right
from collections.abc import Callable
from dataclasses import dataclass
from math import ceil
from typing import NamedTuple

from tlscost.analysis.predict.deployment import Network
from tlscost.text.ranges import ZERO, Range

TCP_HEADER_BYTES, UDP_HEADER_BYTES = 40, 28  # with IPv4's
# mbedTLS writes each message of a flight by itself, and TCP may send them as they come.
_MORE_SEGMENTS_IN_A_FLIGHT = 2


class Sent(NamedTuple):
    """What one side hands to TCP or UDP in one phase."""

    size_bytes: int = 0
    writes: int = 0  # a handshake's flights, or the data's records


@dataclass(frozen=True)
class IpTraffic:
    """Bytes are whole IP packets'. `up` is from the client."""

    up_bytes: Range = ZERO
    down_bytes: Range = ZERO
    packets: Range = ZERO
    carried_bytes: int = 0  # both directions, without headers
    round_trips: int = 0
    stalls: int = 0  # times that a sender has filled its window, and has more

    def __add__(self, other: "IpTraffic") -> "IpTraffic":
        return IpTraffic(*(mine + vars(other)[name] for name, mine in vars(self).items()))

    @property
    def size_bytes(self) -> Range:
        return self.up_bytes + self.down_bytes


SILENCE = IpTraffic()


@dataclass(frozen=True)
class Transport:
    network: Network
    is_udp: bool = False
    datagram_bytes: int = 0  # the most that DTLS was set to send at once, if it was

    @property
    def name(self) -> str:
        return "UDP" if self.is_udp else "TCP"

    @property
    def header_bytes(self) -> int:
        usual = UDP_HEADER_BYTES if self.is_udp else TCP_HEADER_BYTES
        return usual + self.network.extra_header_bytes

    def record_bytes(self, wanted: int, on_the_wire: Callable[[int], int]) -> int:
        """The most of `wanted` that one record can hold, since none may span datagrams."""
        if not self.is_udp:
            return wanted
        return max(1, bisect_right(range(1, wanted + 1), self._segment_bytes, key=on_the_wire))

    def opening(self) -> IpTraffic:
        """SYN, its answer, and the acknowledgement of that."""
        return SILENCE if self.is_udp else self._packets(2, 1, round_trips=1)

    def handshake(self, client: Sent, server: Sent, round_trips: int) -> IpTraffic:
        more = 0 if self.is_udp else _MORE_SEGMENTS_IN_A_FLIGHT

        def segments(side: Sent) -> Range:
            # Only a side's sum is known. One flight, with the certificates, is nearly all of it.
            count = side.writes - 1 + ceil(side.size_bytes / self._segment_bytes)
            return Range(count, count, count + more * side.writes)

        return self._carry(client, segments(client), server, segments(server), round_trips)

    def exchange(self, request: Sent, reply: Sent) -> IpTraffic:
        """Without a reply, TCP still waits for its acknowledgement, and UDP for nothing."""
        waits = bool(reply.size_bytes or (request.size_bytes and not self.is_udp))
        up, down = (Range.exactly(self._segments(side)) for side in (request, reply))
        return self._carry(request, up, reply, down, int(waits))

    def closing(self, alert_bytes: int) -> IpTraffic:
        """Each side's close_notify goes with its FIN. Over UDP the client's goes alone."""
        if self.is_udp:
            return self._packets(int(alert_bytes > 0), 0, up_bytes=alert_bytes)
        return self._packets(2, 2, up_bytes=alert_bytes, down_bytes=alert_bytes, round_trips=1)

    def sending_seconds(self, traffic: IpTraffic) -> Range:
        return traffic.up_bytes * 8 / self.network.bits_per_s

    def listening_seconds(self, traffic: IpTraffic) -> Range:
        """Receiving and waiting, but not for the server's own work."""
        network = self.network
        window_bits = 8 * network.window_segments * (network.segment_bytes + self.header_bytes)
        stall_s = network.round_trip_s.less(Range.exactly(window_bits) / network.bits_per_s)
        waits = network.round_trip_s * traffic.round_trips + stall_s * traffic.stalls
        return traffic.down_bytes * 8 / network.bits_per_s + waits

    def seconds(self, traffic: IpTraffic) -> Range:
        return self.sending_seconds(traffic) + self.listening_seconds(traffic)

    @property
    def _segment_bytes(self) -> int:
        if not self.is_udp:
            return self.network.segment_bytes
        unfragmented = self.network.segment_bytes + TCP_HEADER_BYTES - UDP_HEADER_BYTES
        return min(self.datagram_bytes or unfragmented, unfragmented)

    def _segments(self, side: Sent) -> int:
        """Short writes go one to a segment, and long ones fill theirs."""
        return max(side.writes, ceil(side.size_bytes / self._segment_bytes))

    def _carry(
        self, client: Sent, up: Range, server: Sent, down: Range, round_trips: int
    ) -> IpTraffic:
        window_bytes = self.network.window_segments * self.network.segment_bytes
        windows = [ceil(side.size_bytes / window_bytes) for side in (client, server)]
        return self._packets(
            up + self._acknowledgements(down),
            down + self._acknowledgements(up),
            up_bytes=client.size_bytes,
            down_bytes=server.size_bytes,
            round_trips=round_trips,
            stalls=0 if self.is_udp else sum(max(count - 1, 0) for count in windows),
        )

    def _acknowledgements(self, segments: Range) -> Range:
        """Usually one for two segments. An odd one may ride on the answer, or each get its own."""
        if self.is_udp:
            return ZERO
        return Range(segments.low // 2, ceil(segments.typical / 2), segments.high)

    def _packets(
        self,
        up: Range | int,
        down: Range | int,
        *,
        up_bytes: int = 0,
        down_bytes: int = 0,
        round_trips: int = 0,
        stalls: int = 0,
    ) -> IpTraffic:
        header = Range.exactly(self.header_bytes)
        return IpTraffic(
            header * up + up_bytes,
            header * down + down_bytes,
            ZERO + up + down,
            up_bytes + down_bytes,
            round_trips,
            stalls,
        )
