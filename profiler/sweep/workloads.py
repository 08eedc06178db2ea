"""The workloads of the handshakes' program: the handshakes themselves, and the record phase."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass

from tlscost.errors import InputError, MeasurementError
from tlscost.metrics import RECEIVE, SEND, TRANSFER, Engine
from tlscost.profiler.backends.registry import backend_named
from tlscost.profiler.credentials.generated import Credentials
from tlscost.profiler.sweep.confirmation import not_measured
from tlscost.profiler.sweep.driver import Workload
from tlscost.profiler.sweep.matrix import Axes, cells_of, suites_by_protocol, why_impossible
from tlscost.profiler.sweep.plan import HandshakePlan
from tlscost.profiler.sweep.result_lines import RecordTraffic
from tlscost.profiler.sweep.scenario import Connection, ConnectionResult
from tlscost.store.cell import Cell
from tlscost.store.manifest import Manifest
from tlscost.store.measurements import (
    DirectionCosts,
    Measurement,
    PeerCosts,
    RecordKey,
    RecordMeasurement,
    Transfer,
    record_key,
)
from tlscost.tls.protocols import PROTOCOL_NAMES, has_tls13_handshake
from tlscost.tls.selection import Selection, all_suites
from tlscost.tls.suites import catalogue

# The first size only warms the code and both buffers, and is not kept. The others lie on and off
# the ciphers' block sizes, and the last three take 1, 2 and 4 records.
TRANSFER_SIZES = (16384, 1, 16, 50, 200, 512, 1400, 4096, 16384, 16385, 50000)

_MODERN_CIPHER = "CHACHA20-POLY1305-SHA256"


class Handshakes(Workload[Connection, ConnectionResult, Measurement]):
    stage = "Measuring"

    def key(self, case: Connection, engine: Engine) -> tuple[Cell, Engine]:
        return case.cell, engine

    def entry(
        self, case: Connection, engine: Engine, result: ConnectionResult | MeasurementError
    ) -> Measurement:
        if isinstance(result, MeasurementError):
            return not_measured(case.cell, engine, result)
        return result.measurement


class RecordPhase(Workload[Connection, ConnectionResult, RecordMeasurement]):
    stage = "Measuring records"

    def key(self, case: Connection, engine: Engine) -> RecordKey:
        return record_key(case.cell, engine)

    def entry(
        self, case: Connection, engine: Engine, result: ConnectionResult | MeasurementError
    ) -> RecordMeasurement:
        if isinstance(result, MeasurementError):
            return to_records(not_measured(case.cell, engine, result), None)
        return to_records(result.measurement, result.traffic)


@dataclass(frozen=True)
class Matrix:
    """One shard's handshakes, and the connections that carry its record phase."""

    handshakes: list[Connection]
    unsupported: dict[Connection, str]  # those of `handshakes` that cannot run, with the reason
    carriers: list[Connection]
    runnable: list[Cell]  # of every shard, so that all of them choose the same builds


def lay_out(
    plan: HandshakePlan,
    manifest: Manifest,
    available: Collection[int],
    credentials: Mapping[str, Credentials],
    why_no_chain: Callable[[Cell], str] = lambda _: "",
) -> Matrix:
    backend, version = backend_named(manifest.library_name), manifest.library.version
    selection = plan.suites
    if plan.board and not all(map(has_tls13_handshake, plan.axes.protocols)):
        # The user cannot see what an SDK's build lacks, so each such suite gets a row that says so.
        selection |= Selection(
            named=frozenset(i for i in selection.families if catalogue()[i].is_classic)
        )
    suites = suites_by_protocol(selection, plan.axes, available)
    for protocol, each in suites.items():
        if not each:
            raise InputError(
                f"{manifest.library_text} has none of those suites for {PROTOCOL_NAMES[protocol]}. "
                "`tlscost suites --suites all` lists what a --library or --config has."
            )
    levels = [each.level for each in credentials.values()]

    def has_keys(cell: Cell) -> bool:
        return cell.suite.key_exchange in ("", *credentials[cell.level].key_exchanges)

    def obstacle(cell: Cell) -> str:
        keys = credentials[cell.level]
        if not has_keys(cell):
            served = ", ".join(keys.key_exchanges)
            return f"these certificates serve {served}, and not {cell.suite.key_exchange}"
        impossible = why_impossible(cell, keys.level, plan.record_options, backend)
        return impossible or (why_no_chain(cell) if cell.suite_id in available else "")

    def shard(cells: list[Cell], transfers: tuple[int, ...] = ()) -> list[Connection]:
        index, count = plan.shard
        return [Connection(cell, transfers) for cell in cells[index - 1 :: count]]

    cells = cells_of(plan.target, version, suites, levels, plan.payload_bytes, plan.axes)
    # A named suite of TLS 1.3 stands for four key exchanges, so it is a family too.
    named = {c for c in cells if c.suite_id in selection.named and not c.suite.is_tls13}
    cells = [cell for cell in cells if has_keys(cell) or cell in named] or cells
    possible = [cell for cell in cells if not obstacle(cell)]
    candidates = suites_by_protocol(all_suites(), Axes(plan.axes.protocols), available)
    spare = [c for c in cells_of(plan.target, version, candidates, levels, 0) if not obstacle(c)]
    if plan.build.config:
        spare = sole_connection(possible) or spare
    handshakes, unsupported = shard(cells), {}
    for case in handshakes:
        if reason := obstacle(case.cell):
            unsupported[case] = reason
        elif case.cell.suite_id not in available:
            unsupported[case] = backend.why_no_suite(case.cell)
    chosen = carriers(possible, spare, available) if plan.records else []
    runnable = [cell for cell in possible if cell.suite_id in available]
    return Matrix(handshakes, unsupported, shard(chosen, TRANSFER_SIZES), runnable)


def carriers(
    cells: Sequence[Cell], spare: Sequence[Cell], available: Collection[int]
) -> list[Cell]:
    """For each protocol and cipher of `cells`, the cheapest of the `spare` test cases that has it.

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
    """As a carrier, if `cells` are all one: a build that was made for it can run no other."""
    plain = {
        cell.replace(payload_bytes=0, reply_bytes=None, resume="none", client_auth="no")
        for cell in cells
    }
    return list(plain) if len(plain) == 1 else []


def to_records(measured: Measurement, traffic: RecordTraffic | None) -> RecordMeasurement:
    """Keeps the transfers of a carrier's connection, and drops its handshake."""
    cell, engine = measured.cell, measured.engine
    if measured.status != "ok" or traffic is None:
        return RecordMeasurement(
            cell=cell, engine=engine, status=measured.status, reason=measured.reason
        )
    return RecordMeasurement(
        cell=cell,
        engine=engine,
        encrypt_then_mac=traffic.encrypt_then_mac,
        directions={
            SEND: _direction(measured.peers["client"], traffic),
            RECEIVE: _direction(measured.peers["server"], traffic),
        },
    )


def _direction(costs: PeerCosts, traffic: RecordTraffic) -> DirectionCosts:
    span_of = {span.step: span for span in costs.spans}
    transfers = [
        Transfer(*flow, (span := span_of[f"{TRANSFER}{index}"]).intervals, span.samples)
        for index, flow in enumerate(traffic.transfers)
    ]
    return DirectionCosts(costs.counters, transfers[1:], costs.timer_overhead)
