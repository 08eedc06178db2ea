"""A user's server as a platform. The server chooses, so each test case is first negotiated."""

from dataclasses import replace
from pathlib import Path

from tlscost.errors import InputError, MeasurementError
from tlscost.metrics import Engine
from tlscost.profiler.backends.registry import backend_named
from tlscost.profiler.build import requirements
from tlscost.profiler.build.programs import Programs, prepare_programs
from tlscost.profiler.credentials.psk import read_psk
from tlscost.profiler.credentials.request import UserCredentials
from tlscost.profiler.platforms.host.context import RunContext, open_context
from tlscost.profiler.platforms.host.runner import HostRunner
from tlscost.profiler.platforms.remote.client import (
    REQUEST_FILE,
    TIMED_SAMPLES,
    ConnectionAttempt,
    RemoteClient,
    remote_credentials,
)
from tlscost.profiler.platforms.remote.diagnosis import UnreachableError, glimpse, joined_bytes
from tlscost.profiler.platforms.remote.endpoint import Endpoint, parse_endpoint
from tlscost.profiler.platforms.remote.fragments import fragment_remarks
from tlscost.profiler.platforms.remote.offers import Offer, make_offers, may_need_roots, why_not
from tlscost.profiler.platforms.turns import processor
from tlscost.profiler.progress import Progress
from tlscost.profiler.sweep.confirmation import UnsupportedError
from tlscost.profiler.sweep.driver import Keep, Outcome, Pending, measure
from tlscost.profiler.sweep.plan import HandshakePlan
from tlscost.profiler.sweep.result_lines import parse_lines, read_resources
from tlscost.profiler.sweep.scenario import Connection, ConnectionResult
from tlscost.profiler.sweep.workloads import Handshakes
from tlscost.store.cell import Cell
from tlscost.store.conditions import chain_label, shape_of
from tlscost.store.folder import Journal, check_destination, open_journal
from tlscost.store.manifest import FILE_NAME, Manifest, Offered, read_manifest
from tlscost.store.measurements import Measurement
from tlscost.text.formatting import counted
from tlscost.tls.levels import OWN
from tlscost.tls.protocols import TLS13

_CONNECTIONS = {Engine.CALLGRIND: 1, Engine.PAPI: TIMED_SAMPLES}


class RemotePlatform(HostRunner):
    """Before a case runs, `negotiated` must have the connection in which the server chose it."""

    def __init__(
        self,
        context: RunContext,
        programs: Programs,
        out: Path,
        progress: Progress,
        server: Endpoint,
        alpn: tuple[str, ...],
    ) -> None:
        super().__init__(context, programs, out, progress)
        self.alpn = alpn
        self.client = RemoteClient(context, programs, server, server.addresses())
        self.negotiated: dict[Cell, tuple[Offer, ConnectionAttempt]] = {}

    def run(
        self,
        stage: str,
        cases: Pending[Connection],
        keep: Keep[Connection, ConnectionResult],
        progress: Progress,
    ) -> None:
        for case, engines in cases.items():
            for engine in engines:
                try:
                    result = self._measure(case.cell, engine, progress)
                except MeasurementError as error:
                    keep(case, engine, error)
                else:
                    keep(case, engine, ConnectionResult(result))

    def _measure(self, cell: Cell, engine: Engine, progress: Progress) -> Measurement:
        offer, attempt = self.negotiated[cell]
        if attempt.error:
            raise attempt.error
        timer = self.timer if engine == Engine.PAPI else None
        with processor(alone=bool(timer), progress=progress):
            if timer:
                costs = self.client.time(offer, attempt, cell, timer)
            else:
                costs = self.client.count(offer, attempt, cell, self.out)
        reason = "; ".join(self.remarks(offer, attempt))
        return Measurement(cell=cell, engine=engine, reason=reason, peers={"client": costs})

    def remarks(self, offer: Offer, attempt: ConnectionAttempt) -> list[str]:
        """What a row's labels do not tell of a connection that went well."""
        options, lines = self.context.plan.record_options, attempt.lines
        remarks = [_hello_retry(offer, attempt)]
        if self.alpn and not _protocol(attempt):
            remarks.append("the server ignored --alpn, and chose no protocol")
        elif len(self.alpn) > 1:
            remarks.append(f"the server chose ALPN {_protocol(attempt)}")
        remarks += fragment_remarks(lines, options, is_dtls=offer.asked.is_dtls)
        return list(filter(None, remarks))


def run_against_server(
    plan: HandshakePlan, own: UserCredentials, out: Path, progress: Progress, *, names_suites: bool
) -> Outcome[Measurement]:
    assert own.connect is not None
    server = parse_endpoint(own.connect)
    check_destination(out)
    requirements.require(*plan.engines)
    psk = read_psk(own.psk_file, own.psk_identity, progress) if own.psk_file else None
    # Bad files are refused before the build, so this goes by every suite that a build may have.
    needs_roots = not psk or may_need_roots(plan, names_suites=names_suites)
    with remote_credentials(own, psk, server, progress, needs_roots=needs_roots) as keys:
        request_bytes = (keys.folder / REQUEST_FILE).stat().st_size
        plan = replace(plan, exact=True, payload_bytes=request_bytes)
        programs = prepare_programs(plan.build, plan.jobs, progress, client_only=True)
        library, suites = programs.library, programs.preferred_suites("client")
        version = library.release.version
        offers = make_offers(plan, version, suites, names_suites=names_suites, has_psk=bool(psk))
        if psk and not any(offer.needs_psk for offer in offers):
            progress.note("--psk-file has no effect: none of these suites takes a pre-shared key.")
            psk = None
        if any(offer.needs_roots for offer in offers):
            for caution in backend_named(library.name).remote_cautions(library):
                progress.note(caution)
        elif own.server.ca or own.server_name is not None:
            progress.note(
                "--ca and --server-name have no effect: these suites have no certificate."
            )
        with open_context(plan, {OWN: keys}) as context:
            platform = RemotePlatform(context, programs, out, progress, server, own.alpn)
            manifest = platform.describe().replace(
                credentials={OWN: keys.fingerprint},
                certificates=keys.certificates,
                record_options=plan.record_options,
                server=str(server),
                offer=Offered(
                    suites="one" if names_suites else list(plan.axes.key_exchanges) or "default",
                    groups="one" if plan.axes.groups else "default",
                    alpn=list(own.alpn),
                    psk_identity=psk.identity if psk else "",
                    psk_bytes=len(psk.secret) if psk else 0,
                ),
            )
            return _make_offers(offers, platform, manifest, progress)


def _make_offers(
    offers: list[Offer], platform: RemotePlatform, manifest: Manifest, progress: Progress
) -> Outcome[Measurement]:
    client, out, plan = platform.client, platform.out, platform.context.plan
    if (out / FILE_NAME).exists():
        # Other settings are refused before the server is contacted.
        with open_journal(out, manifest):
            pass
    has_psk = bool(manifest.offer and manifest.offer.psk_bytes)
    obstacles = {offer: why_not(offer, plan, has_psk=has_psk) for offer in offers}
    possible = [offer for offer in offers if not obstacles[offer]]
    if not possible and all(offer.is_default for offer in offers):
        raise _nothing_to_offer(offers[0], obstacles[offers[0]])
    each = 1 + sum(_CONNECTIONS[engine] for engine in plan.engines)
    most = sum(each * (1 + (o.asked.resume != "none")) + o.needs_key_curve for o in possible)
    progress.note(f"At most {counted(most, 'connection')} to {client.server}, one at a time.")
    entries, already_done = [], 0
    for offer in offers:
        if obstacle := obstacles[offer]:
            attempt = ConnectionAttempt(None, [], parse_lines([]), UnsupportedError(obstacle))
        else:
            attempt = client.negotiate(offer)
        _tell(offer, attempt, platform, progress)
        # A row needs a suite, and only the server could have named one.
        if attempt.cell is None and offer.is_default:
            continue
        with open_journal(out, _with_chain(manifest, attempt, out)) as journal:
            cell = _as_stored(attempt.cell or offer.asked, journal)
            platform.negotiated[cell] = offer, attempt
            outcome = measure(Handshakes(journal.cells, [Connection(cell)], {}), platform, progress)
        entries += outcome.entries
        already_done += outcome.already_done
    if not entries:
        flags = ["--protocol"]
        if has_psk:
            flags += ["--psk-identity", "--key-exchanges"]
        if plan.record_options.max_fragment_bytes:
            flags.append("--max-fragment")
        raise MeasurementError(
            f"no handshake with {client.server} came about. "
            f"Try another {', '.join(flags)} or --groups."
        )
    progress.note(f"Made {counted(client.connections, 'connection')}.")
    return Outcome(entries, already_done)


def _tell(
    offer: Offer, attempt: ConnectionAttempt, platform: RemotePlatform, progress: Progress
) -> None:
    """Raises for a failure that has no row, or that every other offer would meet too."""
    error = attempt.error
    has_no_row = attempt.cell is None and offer.is_default
    if isinstance(error, UnreachableError) or (
        error and has_no_row and not isinstance(error, UnsupportedError)
    ):
        raise error
    if error or not attempt.cell:
        progress.note(f"{offer.words}: {str(error).rstrip('.')}.")
        return
    cell, start = attempt.cell, joined_bytes(attempt.lines, "reply").get(0, b"")
    reply = f" Reply of {counted(cell.server_bytes, 'byte')}: {glimpse(start)}" if start else ""
    silence = " No reply." if cell.payload_bytes and not start else ""
    mode, protocol = offer.asked.key_exchange, _protocol(attempt)
    parts = [cell.variant.words, cell.suite.name, mode, cell.group, protocol and f"ALPN {protocol}"]
    choices = ", ".join(filter(None, parts))
    progress.note(f"{choices}.{reply}{silence}")
    for remark in platform.remarks(offer, attempt):
        if not (protocol and remark.endswith(f"ALPN {protocol}")):
            progress.note(f"In {cell.variant.words}, {remark}.")


def _protocol(attempt: ConnectionAttempt) -> str:
    """The one that the server chose by ALPN, if any."""
    return next((line["message"] for line in attempt.lines.all("alpn")), "")


def _with_chain(manifest: Manifest, attempt: ConnectionAttempt, out: Path) -> Manifest:
    if not attempt.cell or not attempt.chain:
        return manifest
    label = chain_label(attempt.cell)
    stored = read_manifest(out).certificates.chains if (out / FILE_NAME).exists() else {}
    if label in stored and shape_of(stored[label]) != shape_of(attempt.chain):
        raise InputError(
            f"{manifest.server} sends another chain than the one in {out}. Pass a new --out."
        )
    described = manifest.certificates.replace(chain=attempt.chain, chains={label: attempt.chain})
    return manifest.replace(certificates=described)


def _nothing_to_offer(offer: Offer, obstacle: str) -> InputError:
    is_by_id = offer.asked.is_tls13 and offer.asked.resume == "id"
    fix = "Pass --resume ticket" if is_by_id else "Change --groups or --max-fragment"
    if offer.needs_psk and offer.asked.client_auth == "yes":
        return InputError(f"{obstacle}. Leave out --psk-file or --client-chain.")
    return InputError(f"{obstacle}. {fix}, or choose another --protocol.")


def _hello_retry(offer: Offer, attempt: ConnectionAttempt) -> str:
    """Nothing else gives a handshake of TLS 1.3 a second round trip. Empty if it had none."""
    cell = attempt.cell
    if not cell or cell.protocol != TLS13 or read_resources(attempt.lines).round_trips < 2:
        return ""
    advice = f"; --groups {cell.group} avoids it" if not offer.asked.group else ""
    return f"the server's HelloRetryRequest adds a discarded key and a second round trip{advice}"


def _as_stored(cell: Cell, journal: Journal) -> Cell:
    """A reply's size may move from one run to the next, and makes no new test case."""
    stored = (each for each, _ in journal.cells.entries)
    return next((e for e in stored if e.replace(reply_bytes=cell.reply_bytes) == cell), cell)
