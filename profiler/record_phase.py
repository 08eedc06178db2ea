"""The record phase: which ciphers to measure, over which connections, and at which sizes."""

from collections.abc import Collection, Iterable

from tlscost.cost_model import RECEIVE, SEND, TRANSFER
from tlscost.measurements import Measurement, PeerCosts
from tlscost.profiler.traffic import Traffic
from tlscost.record_measurements import DirectionCosts, RecordMeasurement, Transfer
from tlscost.suites import KEY_EXCHANGES, Suite, catalogue

# The first size only warms the code and both buffers, and is not kept. The others lie on and off
# the ciphers' block sizes, and the last three take 1, 2 and 4 records.
TRANSFER_SIZES = (16384, 1, 16, 50, 200, 512, 1400, 4096, 16384, 16385, 50000)

_MODERN_CIPHER = "CHACHA20-POLY1305-SHA256"


def carriers(suites: Iterable[Suite], available: Collection[int]) -> list[Suite]:
    """For each of the suites' ciphers, the library's suite with the cheapest handshake.

    A record's cost does not depend on the key exchange, so one suite stands for the cipher.
    """
    ids = {suite.id for suite in suites} & set(available)
    ciphers = {catalogue()[suite_id].cipher for suite_id in ids}
    usable = [suite for suite in catalogue().values() if suite.id in available]
    if all(suite.id in ids for suite in usable if suite.is_classic):
        # The classic suites predate it, but it is the one that people weigh against AES.
        ciphers.add(_MODERN_CIPHER)
    cheapest: dict[str, Suite] = {}
    for suite in sorted(usable, key=lambda each: KEY_EXCHANGES.index(each.key_exchange)):
        if suite.cipher in ciphers:
            cheapest.setdefault(suite.cipher, suite)
    return [cheapest[cipher] for cipher in sorted(cheapest)]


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
