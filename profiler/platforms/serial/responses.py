"""Turns a device's answer to `run` into a measurement."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, fields, replace

from tlscost.errors import MeasurementError
from tlscost.metrics import BOARD, PEERS, QEMU, origin_of
from tlscost.profiler.platforms.serial.identity import CLOCK_TOLERANCE, Identity, read_identity
from tlscost.profiler.platforms.serial.load import (
    CappedHeap,
    capped_heaps,
    interrupt_cost,
    load_asked,
    with_interrupts,
)
from tlscost.profiler.sweep.attribution import counts_of, ledger_of_probes
from tlscost.profiler.sweep.confirmation import (
    UnsupportedError,
    confirm,
    not_measured,
    raise_any_failure,
)
from tlscost.profiler.sweep.matrix import group_of
from tlscost.profiler.sweep.result_lines import Lines, parse_lines
from tlscost.profiler.sweep.traffic import Traffic, read_resources, read_traffic
from tlscost.store.load import LoadCase
from tlscost.store.measurements import Cell, Measurement, PeerCosts, well_formed
from tlscost.store.record_options import LinkSettings
from tlscost.targets import shares_sha_unit
from tlscost.tls.levels import LEVELS, OWN, Level
from tlscost.tls.protocols import Variant


@dataclass(frozen=True)
class Reading:
    identity: Identity
    seed: int
    keys_fingerprint: str
    link: LinkSettings
    transfers: list[int]
    measurement: Measurement
    traffic: Traffic | None
    load: LoadCase
    heaps: dict[str, CappedHeap]  # of the peers with a cap
    is_trial: bool


def read_answer(bodies: list[str], chip_heap_bytes: int | None = None) -> Reading:
    """With `chip_heap_bytes`, also says whether the real chip would have room for the cell."""
    with understood():
        head, peers = _split(bodies)
        if refusal := head.all("refused"):
            raise MeasurementError(f"the device refused the cell: {refusal[0]['reason']}")
        identity, asked = read_identity(head), head.one("run")
        cell, level, link = _what_was_asked(identity, asked)
        suite = cell.suite
        transfers = [int(size) for size in asked["transfers"].split(",") if size]
        heap, traffic = head.one("heap"), None
        load = load_asked(asked)
        heaps, each_interrupt = capped_heaps(peers, load), interrupt_cost(head, load)
        shortages = "; ".join(filter(None, (each.failure for each in heaps.values())))
        try:
            if heap["exhausted"] == "yes":
                raise UnsupportedError(
                    f"out of memory: the {int(heap['free_bytes']):,} bytes of heap that are free "
                    "do not hold both peers"
                )
            if shortages and not all(lines.all("memory") for lines in peers.values()):
                raise UnsupportedError(f"out of memory: {shortages}")
            raise_any_failure(peers)
            if identity.engine == BOARD:
                check_clock(head.one("clock"))
            if (
                transfers
                and not suite.is_aead
                and shares_sha_unit(cell.target, identity.accelerators)
            ):
                raise UnsupportedError(
                    "the sender holds the ESP32's one SHA unit, so the receiver's MAC would be "
                    "software; a build with configs/no-sha gives this cipher's cost"
                )
            confirm(cell, level, link, peers, transfers)
            costs = {p: _costs(identity, cell, p, peers[p], head.one("overhead")) for p in PEERS}
            costs = {p: with_interrupts(costs[p], peers[p], each_interrupt) for p in PEERS}
            remark = shortages and f"mbedTLS went on after {shortages}"
            measurement = Measurement(
                cell, identity.engine, "ok", remark, origin_of(identity.engine), peers=costs
            )
            traffic = read_traffic(peers["client"])
        except MeasurementError as error:
            measurement = not_measured(cell, identity.engine, error)
        measurement = _with_fit(measurement, heap, chip_heap_bytes)
        # A line that would not be read back must never be stored.
        measurement = Measurement.from_line(measurement.to_line())
        return Reading(
            identity,
            int(asked["seed"]),
            asked["keys"],
            link,
            transfers,
            measurement,
            traffic,
            load,
            heaps,
            "trial" in asked,
        )


def _what_was_asked(identity: Identity, asked: dict[str, str]) -> tuple[Cell, Level, LinkSettings]:
    if asked["level"] == OWN:
        modulus_bits, curve, curve_bits, *groups = asked["own"].split(",")
        level = Level(OWN, int(modulus_bits), curve, int(curve_bits), *groups)
    else:
        level = LEVELS[asked["level"]]
    names = [each.name for each in fields(LinkSettings)]
    values = map(int, asked["link"].split(",")) if "link" in asked else [0] * len(names)
    usual = Variant()
    cell = Cell(
        target=identity.chip,
        library=identity.library,
        protocol=asked.get("protocol", usual.protocol),
        resume=asked.get("resume", usual.resume),
        client_auth=asked.get("client-auth", usual.client_auth),
        suite_id=int(asked["suite"]),
        key_exchange=asked.get("key-exchange"),
        level=level.name,
        group="",
        payload_bytes=int(asked["payload"]),
    )
    cell = replace(cell, group=asked.get("group", group_of(cell.suite, level)))
    return cell, level, LinkSettings(**dict(zip(names, values, strict=True)))


def read_greeting(bodies: list[str]) -> tuple[Identity, Lines]:
    with understood():
        lines = parse_lines(bodies)
        return read_identity(lines), lines


def suites_of(greeting: Lines) -> frozenset[int]:
    with understood():
        lists = (line["ids"].split(",") for line in greeting.all("suites"))
        return frozenset(int(each) for ids in lists for each in ids)


@contextmanager
def understood() -> Iterator[None]:
    try:
        with well_formed():
            yield
    except (ValueError, IndexError, ArithmeticError) as error:
        raise MeasurementError(f"the device's answer makes no sense ({error})") from error


def _split(bodies: list[str]) -> tuple[Lines, dict[str, Lines]]:
    parts: dict[str, list[str]] = {"": []}
    current = parts[""]
    for body in bodies:
        if body.startswith("peer role="):
            current = parts.setdefault(body.removeprefix("peer role="), [])
        else:
            current.append(body)
    return parse_lines(parts[""]), {peer: parse_lines(parts.get(peer, [])) for peer in PEERS}


def check_clock(clock: dict[str, str], slack_ticks: int = 0) -> None:
    rough_ticks = int(clock["rough_ticks"])
    drift = (rough_ticks - int(clock["ticks"]) + 2**31) % 2**32 - 2**31
    if abs(drift) > CLOCK_TOLERANCE * rough_ticks + slack_ticks:
        raise MeasurementError(
            f"the cycle counter and the timer differ by {abs(drift):,} of {rough_ticks:,} cycles, "
            "so the core slept or changed its clock"
        )


def _costs(
    identity: Identity, cell: Cell, peer: str, lines: Lines, overhead: dict[str, str]
) -> PeerCosts:
    functions = {int(line["address"]): line["name"] for line in lines.all("function")}
    spans = [
        span._replace(samples=[identity.with_time(span.samples[0])])
        for span in ledger_of_probes(lines, functions, 1).spans(cell, peer)
    ]
    counters = identity.counters
    empty_interval = identity.with_time(counts_of(overhead, 1))
    return PeerCosts(read_resources(lines), counters, spans, [empty_interval], [0] * len(counters))


def _with_fit(
    measurement: Measurement, heap: dict[str, str], chip_heap_bytes: int | None
) -> Measurement:
    needed_bytes = int(heap["needed_bytes"])
    if heap["exhausted"] == "yes":
        return replace(measurement, fits_ram=False)
    if measurement.status != "ok":
        return measurement
    if chip_heap_bytes is None:
        return replace(measurement, fits_ram=None if measurement.engine == QEMU else True)
    if needed_bytes <= chip_heap_bytes:
        return replace(measurement, fits_ram=True)
    reason = (
        f"would not fit the real chip's RAM: both peers together need {needed_bytes:,} bytes of "
        f"heap, and the flashable image leaves {chip_heap_bytes:,}"
    )
    return replace(
        measurement, fits_ram=False, reason="; ".join(filter(None, [measurement.reason, reason]))
    )
