"""One report to a server, in one connection mode: the CPU's time and the network's traffic."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from math import ceil

from tlscost.analysis.data.frames import PeerMetric
from tlscost.analysis.predict.deployment import Network, Payload
from tlscost.analysis.predict.record_limits import RecordLimits
from tlscost.analysis.predict.time_source import TimeSource
from tlscost.analysis.predict.traffic import SILENCE, IpTraffic, Sent, Transport
from tlscost.metrics import COMPONENT_OF, COMPONENTS, PEERS, RECEIVE, SEND
from tlscost.store.cell import Cell
from tlscost.text.ranges import ZERO, Range

_ALERT_BYTES = 2
# As MQTT's PINGREQ and PINGRESP.
KEEP_ALIVE = Payload(2, 2)


@dataclass(frozen=True)
class Session:
    transport: Transport
    until_reply: IpTraffic
    closing: IpTraffic = SILENCE
    server_s: Range = ZERO
    setup_s: Range = ZERO
    components_s: Mapping[str, Range] = field(default_factory=dict)  # of the handshake
    records_s: Range = ZERO
    lacks_records: bool = False  # if so, its data travels as it is, and costs the CPU nothing

    @property
    def handshake_s(self) -> Range:
        return sum(self.components_s.values(), ZERO)

    @property
    def cpu_s(self) -> Range:
        return self.setup_s + self.handshake_s + self.records_s

    @property
    def network_s(self) -> Range:
        return self.transport.seconds(self.until_reply) + self.server_s

    @property
    def latency_s(self) -> Range:
        """From the first step of connecting until the reply is read."""
        return self.cpu_s + self.network_s

    @property
    def traffic(self) -> IpTraffic:
        return self.until_reply + self.closing

    @property
    def sending_s(self) -> Range:
        return self.transport.sending_seconds(self.traffic)

    @property
    def listening_s(self) -> Range:
        return self.transport.listening_seconds(self.traffic) + self.server_s

    @property
    def busy_s(self) -> Range:
        return self.cpu_s + self.sending_s + self.listening_s


def transport_for(cpu: TimeSource, cell: Cell, network: Network) -> Transport:
    datagram_bytes = cpu.data.manifest.record_options.mtu_bytes
    return Transport(network, cell.is_dtls, datagram_bytes)


def plain_session(transport: Transport, payload: Payload) -> Session:
    return Session(
        transport,
        transport.opening() + _plain_exchange(transport, payload),
        transport.closing(alert_bytes=0),
        _server_seconds(transport, payload),
    )


def kept_session(
    cpu: TimeSource,
    transport: Transport,
    cell: Cell,
    payload: Payload,
    sides: tuple[str, ...] = ("client",),
) -> Session:
    """Over a connection that is open already. `sides` are those that run on the device."""
    if payload.is_empty:
        return Session(transport, SILENCE)
    curves, server_s = cpu.curves(cell), _server_seconds(transport, payload)
    if curves is None:
        exchange = _plain_exchange(transport, payload)
        return Session(transport, exchange, server_s=server_s, lacks_records=True)
    limits = RecordLimits(cpu.data.manifest, cell.protocol, sides)
    wire_bytes = curves[SEND].wire_bytes_in_records
    records_s, sent = ZERO, []
    for sender, size in payload.sizes.items():
        most = limits.record_bytes(sender, payload.record_bytes, curves[SEND])
        record_bytes = transport.record_bytes(most, lambda n: wire_bytes(n, n))
        for side in sides:
            curve = curves[SEND if sender == side else RECEIVE]
            records_s += cpu.transfer_seconds(curve, size, record_bytes)
        sent.append(Sent(wire_bytes(size, record_bytes), ceil(size / record_bytes)))
    return Session(transport, transport.exchange(*sent), server_s=server_s, records_s=records_s)


def new_session(
    cpu: TimeSource,
    transport: Transport,
    peers: dict[str, PeerMetric],
    payload: Payload,
    sides: tuple[str, ...] = ("client",),
    data: Session | None = None,
) -> Session:
    """Both peers have their resources. `data` is its `kept_session`, if that is at hand."""
    cell = peers["client"].cell
    curves = cpu.curves(cell)
    alert_bytes = curves[SEND].wire_bytes(_ALERT_BYTES, _ALERT_BYTES) if curves else 0
    data = data or kept_session(cpu, transport, cell, payload, sides)
    client, server = peers["client"].resources, peers["server"].resources
    assert client and server
    # The client's first flight is the one that answers nothing.
    handshake = transport.handshake(
        Sent(client.sent_bytes, server.round_trips + 1),
        Sent(server.sent_bytes, client.round_trips),
        client.round_trips,
    )
    components_s = dict.fromkeys(COMPONENTS, ZERO)
    for side in sides:
        for operation, seconds in cpu.operations(peers[side]):
            components_s[COMPONENT_OF[operation]] += seconds
    return replace(
        data,
        until_reply=transport.opening() + handshake + data.until_reply,
        closing=transport.closing(alert_bytes),
        setup_s=sum((cpu.setup_seconds(peers[side]) for side in sides), ZERO),
        components_s=components_s,
    )


def cell_sessions(
    cpu: TimeSource, network: Network, payload: Payload, sides: tuple[str, ...]
) -> dict[Cell, Session]:
    """For each configuration that has all that a session needs."""
    cells: dict[Cell, dict[str, PeerMetric]] = {}
    for peer in cpu.data.derived(cpu.metric):
        if peer.costs and peer.resources:
            cells.setdefault(peer.cell, {})[peer.labels["peer"]] = peer
    sessions = {}
    kept: dict[tuple[str, str], Session] = {}  # all key exchanges send their data alike
    for cell, peers in cells.items():
        if peers.keys() == set(PEERS) and (payload.is_empty or cpu.curves(cell)):
            transport, records = (
                transport_for(cpu, cell, network),
                (cell.protocol, cell.suite.cipher),
            )
            if records not in kept:
                kept[records] = kept_session(cpu, transport, cell, payload, sides)
            sessions[cell] = new_session(cpu, transport, peers, payload, sides, kept[records])
    return sessions


def _plain_exchange(transport: Transport, payload: Payload) -> IpTraffic:
    sizes = payload.sizes.values()
    return transport.exchange(*(Sent(n, ceil(n / payload.record_bytes)) for n in sizes))


def _server_seconds(transport: Transport, payload: Payload) -> Range:
    """The client waits for the server only if there is a reply."""
    return transport.network.server_s if payload.reply_bytes else ZERO
