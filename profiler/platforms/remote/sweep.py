"""The run against a user's server."""

from collections import Counter
from dataclasses import dataclass, field, replace
from pathlib import Path

from tlscost.errors import InputError, MeasurementError
from tlscost.profiler import processes
from tlscost.profiler.build import cache, requirements
from tlscost.profiler.build.programs import Programs, prepare_programs
from tlscost.profiler.credentials.request import OwnRequest
from tlscost.profiler.platforms.host import callgrind, papi
from tlscost.profiler.platforms.host.context import open_rig
from tlscost.profiler.platforms.host.papi import PapiEngine
from tlscost.profiler.platforms.host.sweep import host_manifest, start_engines
from tlscost.profiler.platforms.remote.client import TIMED_SAMPLES, Guest, Visit
from tlscost.profiler.platforms.remote.diagnosis import UnreachableError, glimpse, joined_bytes
from tlscost.profiler.platforms.remote.endpoint import parse_endpoint
from tlscost.profiler.platforms.remote.keys import REQUEST_FILE, guest_keys
from tlscost.profiler.platforms.remote.offers import Offer, make_offers, why_not
from tlscost.profiler.progress import Progress
from tlscost.profiler.sweep.confirmation import UnsupportedError, not_measured
from tlscost.profiler.sweep.plan import Outcome, Pending, Plan, Sink, Work, carry_out
from tlscost.profiler.sweep.result_lines import parse_lines
from tlscost.profiler.sweep.traffic import read_resources
from tlscost.store import manifest as manifests
from tlscost.store.described_chains import chain_label, chain_of, shape_of
from tlscost.store.folder import Journal, check_destination, open_journal
from tlscost.store.manifest import Manifest
from tlscost.store.measurements import Cell, Measurement
from tlscost.text.formatting import counted
from tlscost.tls.levels import OWN
from tlscost.tls.protocols import TLS13

_CONNECTIONS = {callgrind.NAME: 1, papi.NAME: TIMED_SAMPLES}


def run_against_server(
    plan: Plan, own: OwnRequest, out: Path, progress: Progress, *, names_suites: bool
) -> Outcome:
    assert own.connect is not None
    server = parse_endpoint(own.connect)
    check_destination(out)
    requirements.require(*plan.engines)
    with guest_keys(own, server, progress) as keys:
        request_bytes = (keys.folder / REQUEST_FILE).stat().st_size
        plan = replace(plan, exact=True, payload_bytes=request_bytes)
        programs = prepare_programs(plan.build, plan.jobs, progress, client_only=True)
        version = programs.library.source.version
        offers = make_offers(plan, version, _by_preference(programs), names_suites=names_suites)
        if "MBEDTLS_HAVE_TIME_DATE" not in programs.library.configuration:
            progress.note("This build lacks MBEDTLS_HAVE_TIME_DATE, so no expiry date is checked.")
        with open_rig(
            {OWN: keys}, seed=0, exact=True, jobs=1, timeout_s=plan.timeout_s, link=plan.link
        ) as rig:
            timer, engines = start_engines(plan, rig, programs)
            manifest = host_manifest(plan, programs.library, {OWN: keys}, engines)
            # A longer list is a longer ClientHello, so the two kinds of offer share no folder.
            offer = {
                "suites": "one" if names_suites else list(plan.axes.key_exchanges) or "default",
                "groups": "one" if plan.axes.groups else "default",
            }
            manifest |= {"seed": None, "server": str(server), "offer": offer}
            guest = Guest(rig, programs, server, server.addresses())
            return _Stay(plan, guest, timer, manifest, out, progress).run(offers)


@dataclass
class _Stay:
    plan: Plan
    guest: Guest
    timer: PapiEngine | None
    manifest: Manifest
    out: Path
    progress: Progress
    _outcomes: list[Outcome] = field(default_factory=list)

    def run(self, offers: list[Offer]) -> Outcome:
        if (self.out / manifests.FILE_NAME).exists():
            # Other settings are refused before the server is troubled.
            with open_journal(self.out, self.manifest):
                pass
        each = 1 + sum(_CONNECTIONS[engine] for engine in self.plan.engines)
        possible = [offer for offer in offers if not why_not(offer, self.plan)]
        if not possible and all(offer.is_default for offer in offers):
            raise _nothing_to_offer(offers[0], self.plan)
        most = sum(each * (1 + (o.asked.resume != "none")) + o.needs_key_curve for o in possible)
        server = self.guest.server
        self.progress.note(f"At most {counted(most, 'connection')} to {server}, one at a time.")
        for offer in offers:
            self._make(offer)
        if not self._outcomes:
            raise MeasurementError(
                f"no handshake with {server} came about. Try another --protocol or --groups."
            )
        self.progress.note(f"Made {counted(self.guest.connections, 'connection')}.")
        done = self._outcomes
        return Outcome(
            statuses=sum((each.statuses for each in done), Counter()),
            already_done=sum(each.already_done for each in done),
            failures=[failure for each in done for failure in each.failures],
            unsupported=sum((each.unsupported for each in done), Counter()),
            too_large=[],
            cipher_statuses=Counter(),
            cipher_failures=[],
        )

    def _make(self, offer: Offer) -> None:
        if obstacle := why_not(offer, self.plan):
            visit = Visit(None, [], parse_lines([]), UnsupportedError(obstacle))
        else:
            visit = self.guest.meet(offer)
        self._tell(offer, visit)
        # A row needs a suite, and only the server could have named one.
        if visit.cell is None and offer.is_default:
            return

        def measure(_stage: str, pending: Pending, _transfers: object, keep: Sink) -> None:
            for cell, engines in pending.items():
                for engine in engines:
                    keep([self._measure(offer, visit, cell, engine)], None)

        with open_journal(self.out, self._with_chain(visit)) as journal:
            work = Work([_as_stored(visit.cell or offer.asked, journal)], [], {})
            self._outcomes.append(carry_out(work, self.plan.engines, measure, journal))

    def _tell(self, offer: Offer, visit: Visit) -> None:
        """Raises for a failure that has no row, or that every other offer would meet too."""
        error = visit.error
        has_no_row = visit.cell is None and offer.is_default
        if isinstance(error, UnreachableError) or (
            error and has_no_row and not isinstance(error, UnsupportedError)
        ):
            raise error
        if error or not visit.cell:
            self.progress.note(f"{offer.words}: {str(error).rstrip('.')}.")
            return
        cell, start = visit.cell, joined_bytes(visit.lines, "reply").get(0, b"")
        reply = f" Reply of {counted(cell.server_bytes, 'byte')}: {glimpse(start)}" * bool(start)
        silence = " No reply." * bool(cell.payload_bytes and not start)
        choices = ", ".join(filter(None, [cell.variant.words, cell.suite.name, cell.group]))
        self.progress.note(f"{choices}.{reply}{silence}")
        if retry := _hello_retry(offer, visit):
            self.progress.note(f"In {cell.variant.words}, {retry}.")

    def _measure(self, offer: Offer, visit: Visit, cell: Cell, engine: str) -> Measurement:
        timer = self.timer if engine == papi.NAME else None
        try:
            if visit.error:
                raise visit.error
            with cache.processor(alone=bool(timer), progress=self.progress):
                if timer:
                    costs = self.guest.time(offer, visit, cell, timer)
                else:
                    costs = self.guest.count(offer, visit, cell, self.out)
        except MeasurementError as error:
            return not_measured(cell, engine, error)
        return Measurement(cell, engine, reason=_hello_retry(offer, visit), peers={"client": costs})

    def _with_chain(self, visit: Visit) -> Manifest:
        if not visit.cell or not visit.chain:
            return self.manifest
        label = chain_label(visit.cell)
        if (self.out / manifests.FILE_NAME).exists():
            stored = manifests.read_manifest(self.out)
            is_known = label in stored.get("certificates", {}).get("chains", {})
            if is_known and shape_of(chain_of(stored, visit.cell)) != shape_of(visit.chain):
                raise InputError(
                    f"{self.guest.server} sends another chain than the one in {self.out}. "
                    "Pass a new --out."
                )
        chains = {"chain": visit.chain, "chains": {label: visit.chain}}
        return {**self.manifest, "certificates": {**self.manifest["certificates"], **chains}}


def _nothing_to_offer(offer: Offer, plan: Plan) -> InputError:
    is_by_id = (offer.asked.protocol, offer.asked.resume) == (TLS13, "id")
    fix = "Pass --resume ticket" if is_by_id else "Change --groups or --max-fragment"
    return InputError(f"{why_not(offer, plan)}. {fix}, or choose another --protocol.")


def _hello_retry(offer: Offer, visit: Visit) -> str:
    """Nothing else gives a handshake of TLS 1.3 a second round trip. Empty if it had none."""
    cell = visit.cell
    if not cell or cell.protocol != TLS13 or read_resources(visit.lines).round_trips < 2:
        return ""
    advice = f"; --groups {cell.group} avoids it" * (not offer.asked.group)
    return f"the server's HelloRetryRequest adds a discarded key and a second round trip{advice}"


def _as_stored(cell: Cell, journal: Journal) -> Cell:
    """A reply's size may move from one run to the next, and makes no new cell."""
    stored = (each for each, _ in journal.cells.entries)
    return next((e for e in stored if replace(e, reply_bytes=cell.reply_bytes) == cell), cell)


def _by_preference(programs: Programs) -> list[int]:
    lines = parse_lines(processes.run([programs.path("client"), "--list"]).splitlines())
    return [int(line["id"]) for line in lines.all("suite")]
