"""The record phase: which ciphers to measure, over which connections, and at which sizes."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from tlscost.metrics import RECEIVE, SEND, TRANSFER
from tlscost.profiler.sweep.traffic import Traffic
from tlscost.store.measurements import Cell, Measurement, PeerCosts
from tlscost.store.records import DirectionCosts, RecordMeasurement, Transfer
from tlscost.tls.suites import catalogue

# The first size only warms the code and both buffers, and is not kept. The others lie on and off
# the ciphers' block sizes, and the last three take 1, 2 and 4 records.
TRANSFER_SIZES = (16384, 1, 16, 50, 200, 512, 1400, 4096, 16384, 16385, 50000)

_MODERN_CIPHER = "CHACHA20-POLY1305-SHA256"


def carriers(
    cells: Sequence[Cell], spare: Sequence[Cell], available: Collection[int]
) -> list[Cell]:
    """For each protocol and cipher of `cells`, the cheapest of the `spare` cells that has it.

    A record's cost does not depend on the handshake, so one connection stands for the cipher.
    """
    usable = [cell for cell in spare if cell.suite_id in available]
    measured = {(cell.protocol, cell.suite_id) for cell in cells if cell.suite_id in available}
    wanted = {(protocol, catalogue()[suite_id].cipher) for protocol, suite_id in measured}
    for protocol in {protocol for protocol, _ in measured}:
        classic = {
            (protocol, c.suite_id) for c in usable if c.protocol == protocol and c.suite.is_classic
        }
        if classic and classic <= measured:
            # The classic suites predate it, but it is the one that people weigh against AES.
            wanted.add((protocol, _MODERN_CIPHER))
    cheapest: dict[tuple[str, str], Cell] = {}
    for cell in sorted(usable, key=lambda each: each.rank):
        cheapest.setdefault((cell.protocol, cell.suite.cipher), cell)
    return [cheapest[kind] for kind in sorted(wanted & cheapest.keys())]


def sole_connection(cells: Sequence[Cell]) -> list[Cell]:
    """As a carrier, if all the cells are one: a build that was made for it can run no other."""
    plain = {
        replace(cell, payload_bytes=0, reply_bytes=None, resume="none", client_auth="no")
        for cell in cells
    }
    return list(plain) if len(plain) == 1 else []


def to_records(measured: Measurement, traffic: Traffic | None) -> RecordMeasurement:
    """Keeps the transfers of a carrier's connection, and drops its handshake."""
    cell, engine, origin = measured.cell, measured.engine, measured.origin
    if measured.status != "ok" or traffic is None:
        return RecordMeasurement(cell, engine, measured.status, measured.reason, origin)
    return RecordMeasurement(
        cell,
        engine,
        origin=origin,
        encrypt_then_mac=traffic.encrypt_then_mac,
        directions={
            SEND: _direction(measured.peers["client"], traffic),
            RECEIVE: _direction(measured.peers["server"], traffic),
        },
    )


def _direction(costs: PeerCosts, traffic: Traffic) -> DirectionCosts:
    span_of = {span.step: span for span in costs.spans}
    transfers = [
        Transfer(*flow, (span := span_of[f"{TRANSFER}{index}"]).intervals, span.samples)
        for index, flow in enumerate(traffic.transfers)
    ]
    return DirectionCosts(costs.counters, transfers[1:], costs.timer_overhead)
