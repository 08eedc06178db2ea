"""Connects our client to a user's server, under each engine. Nothing is shared between two."""

import time
from collections import Counter
from contextlib import closing
from dataclasses import dataclass, field, replace
from pathlib import Path

from tlscost.errors import InputError, MeasurementError
from tlscost.profiler.build.programs import Programs
from tlscost.profiler.credentials import certificate
from tlscost.profiler.credentials.files import parse_certificates
from tlscost.profiler.platforms.host.call_graph import attribute
from tlscost.profiler.platforms.host.context import Rig
from tlscost.profiler.platforms.host.papi import PapiEngine
from tlscost.profiler.platforms.host.simulator import Simulator
from tlscost.profiler.platforms.host.workers import Pair
from tlscost.profiler.platforms.remote.diagnosis import NoConnectionError, explain, joined_bytes
from tlscost.profiler.platforms.remote.endpoint import Endpoint
from tlscost.profiler.platforms.remote.offers import Offer
from tlscost.profiler.sweep.confirmation import UnsupportedError
from tlscost.profiler.sweep.result_lines import Lines, region_names
from tlscost.profiler.sweep.traffic import read_resources
from tlscost.store.callgrind import format_profile
from tlscost.store.described_chains import Described, shape_of
from tlscost.store.folder import raw_profile_path
from tlscost.store.measurements import Cell, PeerCosts
from tlscost.text.files import write_atomically
from tlscost.tls.groups import GROUPS
from tlscost.tls.levels import OWN
from tlscost.tls.protocols import DTLS12, TLS13

TIMED_SAMPLES = 3

_CLIENT = "client"
_PATIENCE_S = 10
_WAITS_PER_JOB = 8


@dataclass(frozen=True)
class Visit:
    """A first connection: what the server chose, and how it ended."""

    cell: Cell | None  # None if no full handshake was completed
    chain: Described
    lines: Lines
    error: MeasurementError | None


@dataclass
class Guest:
    rig: Rig
    programs: Programs
    server: Endpoint
    addresses: list[str]
    connections: int = field(default=0, init=False)
    _key_curves: dict[Offer, str] = field(default_factory=dict, init=False)

    def meet(self, offer: Offer) -> Visit:
        """Runs natively, and meters memory."""
        if offer.needs_key_curve:
            scout = self._reach(replace(offer, asked=replace(offer.asked, group="", resume="none")))
            if not scout.cell:
                return scout
            if scout.chain and scout.chain[0]["key"] in GROUPS:
                self._key_curves[offer] = scout.chain[0]["key"]
        return self._reach(offer)

    def _reach(self, offer: Offer) -> Visit:
        """The address that answers is kept for the run."""
        with closing(self.rig.native_pair(self.programs)) as pair:
            while isinstance((visit := self._visit(pair, offer, "plain")).error, NoConnectionError):
                if len(self.addresses) == 1:
                    break
                del self.addresses[0]
        return visit

    def count(self, offer: Offer, first: Visit, cell: Cell, out: Path) -> PeerCosts:
        simulator = Simulator(self.rig, self.programs, [])
        pair = simulator.start_pair()
        with pair.closed_on_failure():
            lines = self._repeat(pair, offer, first, "simulate")
            dump = simulator.take_dump(_CLIENT)
        pair.close(idle=True)
        result = attribute(dump, region_names(lines))
        spans = result.ledger.spans(cell, _CLIENT)
        text = format_profile(result.profile, f"{_CLIENT} {cell.suite.name} to {self.server}")
        write_atomically(raw_profile_path(out, cell, _CLIENT), text)
        return PeerCosts(
            read_resources(first.lines), dump.events, spans, [dump.zero()], dump.zero()
        )

    def time(self, offer: Offer, first: Visit, cell: Cell, timer: PapiEngine) -> PeerCosts:
        """A process's first connection pays for page faults, which the median leaves out."""
        with closing(timer.start_pair()) as pair:
            samples = [self._repeat(pair, offer, first, "time") for _ in range(TIMED_SAMPLES)]
        samples = [each for each in samples if not timer.clock_stood_still(each)]
        if not samples:
            raise MeasurementError("this machine's CPU clock keeps standing still")
        # A server may cut its records otherwise from one time to the next.
        usual = Counter(map(_path_taken, samples)).most_common(1)[0][0]
        samples = [each for each in samples if _path_taken(each) == usual]
        costs = timer.peer_costs(cell, read_resources(first.lines), _CLIENT, samples)
        return replace(costs, waiting_ns=[int(each.one("waited")["ns"]) for each in samples])

    def _repeat(self, pair: Pair, offer: Offer, first: Visit, job: str) -> Lines:
        visit = self._visit(pair, offer, job)
        if visit.error:
            raise MeasurementError(f"after a connection that went well, {visit.error}")
        assert visit.cell and first.cell
        is_same = replace(visit.cell, reply_bytes=first.cell.reply_bytes) == first.cell
        if not is_same or shape_of(visit.chain) != shape_of(first.chain):
            raise MeasurementError(
                "the server chose another suite, group or chain than the time before. If several "
                "machines share its name, connect to one's address, with --server-name"
            )
        return visit.lines

    def _visit(self, pair: Pair, offer: Offer, job: str) -> Visit:
        """Raises InputError where the user's flags do not fit the server."""
        patience_s = self.rig.timeout_s or _PATIENCE_S
        words = [*self.rig.words(offer.asked, job), "--offer", ",".join(map(str, offer.suite_ids))]
        words += ["--address", self.addresses[0], "--port", str(self.server.port)]
        words += ["--patience", str(round(1000 * patience_s))]
        words += ["--key-curve", self._key_curves.get(offer, offer.asked.group)]
        worker = pair.workers[_CLIENT]
        worker.submit(words)
        deadline_s = replace(self.rig, timeout_s=None).deadline_s() + _WAITS_PER_JOB * patience_s
        try:
            lines = worker.collect(time.monotonic() + deadline_s)
        except TimeoutError:
            raise MeasurementError(
                f"{self.server} kept sending for {deadline_s:.0f} s. Pass a --request that it "
                "answers once."
            ) from None
        self.connections += int(lines.one("waited")["connections"]) if lines.all("waited") else 0
        error = explain(lines, self.server, self.rig.credentials[OWN].server_name, patience_s)
        if isinstance(error, InputError):
            raise error
        cell = _chosen(offer.asked, lines) if lines.all("chose") else None
        if cell and not error:
            error = _disagreement(offer.asked, cell, lines, self.rig)
        if cell and offer.asked.group:
            cell = replace(cell, group=offer.asked.group)
        return Visit(cell, _chain(lines), lines, error)


def _chosen(asked: Cell, lines: Lines) -> Cell:
    chose = lines.one("chose")
    dh_group = f"dh{chose['dh_bits']}" * (chose["dh_bits"] != "0")
    # The largest curve is far smaller than any RSA key that verification lets through.
    key_exchange = "ECDHE-RSA" if int(chose["key_bits"]) >= 1024 else "ECDHE-ECDSA"
    return replace(
        asked,
        suite_id=int(chose["suite_id"]),
        key_exchange=key_exchange if asked.protocol == TLS13 else None,
        group=chose["curve"] if chose["curve"] != "none" else dh_group,
        reply_bytes=sum(int(each["payload_received"]) for each in lines.all("connected")),
    )


def _disagreement(asked: Cell, cell: Cell, lines: Lines, rig: Rig) -> UnsupportedError | None:
    """A server may complete the handshake and yet pass over what the cell's labels promise."""
    connected = lines.one("connected")
    connection_id = rig.link.connection_id_bytes and asked.protocol == DTLS12
    reason = ""
    if asked.group and cell.group != asked.group:
        reason = f"the server chose {cell.group or 'no group'} over {asked.group}"
    elif connected["curve"] not in ("none", cell.group):
        reason = f"the server chose {cell.group} at first, and {connected['curve']} to resume"
    elif asked.client_auth == "yes" and lines.one("chose")["client_key_bits"] == "0":
        reason = "the server did not ask for the client's certificate"
    elif connection_id and connected["connection_id_bytes"] == "0":
        reason = "the server did not take up connection ids"
    return UnsupportedError(reason) if reason else None


def _chain(lines: Lines) -> Described:
    unknown = dict.fromkeys(("subject", "issuer", "key", "signature"), "unknown")
    return [
        certificate.describe(read[0])
        if (read := parse_certificates(der))
        else {**unknown, "bytes": len(der)}
        for der in joined_bytes(lines, "certificate").values()
    ]


def _path_taken(lines: Lines) -> tuple[tuple[str, ...], ...]:
    return tuple((span["parent"], span["name"], span["intervals"]) for span in lines.all("span"))
