"""Finds each design's results: among the reference ones, in the cache, or by measuring them."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, suppress
from dataclasses import replace
from pathlib import Path

import msgspec

from tlscost import __version__
from tlscost.analysis.data.dataset import Dataset
from tlscost.analysis.plan.design import MUTUAL, PSK, Design
from tlscost.analysis.plan.outcome import whole_flash_bytes
from tlscost.analysis.predict.time_source import TimeSource, emulated_source
from tlscost.errors import InputError
from tlscost.profiler import machine
from tlscost.profiler.backends.registry import backend_named
from tlscost.profiler.build import cache, requirements
from tlscost.profiler.build.harness_files import timing_sha256
from tlscost.profiler.build.request import BuildRequest
from tlscost.profiler.build.toolchain import core_of
from tlscost.profiler.credentials.generated import ensure_credentials
from tlscost.profiler.credentials.request import PeerFiles, UserCredentials
from tlscost.profiler.progress import Progress
from tlscost.profiler.sweep.matrix import Axes
from tlscost.profiler.sweep.plan import HandshakePlan
from tlscost.profiler.sweep.scenario import Scenario
from tlscost.profiler.tuning.options import OPTIMISATION
from tlscost.store import reference
from tlscost.store.cell import Cell
from tlscost.store.conditions import ChainShape, RecordOptions, client_signs_with_ecdsa
from tlscost.store.timing import TimingModel
from tlscost.store.tuning import Limits
from tlscost.targets import Target
from tlscost.text.files import write_atomically
from tlscost.tls.groups import OF_THE_LEVEL
from tlscost.tls.levels import LEVELS
from tlscost.tls.protocols import has_tls13_handshake
from tlscost.tls.selection import Selection
from tlscost.workflows import results
from tlscost.workflows.plan.designs import Proposal

_LEVEL = LEVELS["normal"]
_DONE, _SDKCONFIG = "finished", "sdkconfig.defaults"
# Few options decide the heap, and dropping what is unused mends most of the flash.
_FOR_HEAP = ("SSL_OUT_CONTENT_LEN", "SSL_KEEP_PEER_CERTIFICATE")
_INPUT_BUFFER = "SSL_IN_CONTENT_LEN"
_FOR_FLASH = (
    *(OPTIMISATION, "AES_ROM_TABLES", "AES_FEWER_TABLES", "SHA256_SMALLER", "SHA512_SMALLER"),
    "ECP_FIXED_POINT_OPTIM",
)


class FittedBuild(msgspec.Struct, frozen=True):
    """The build that fits a budget, or else the nearest miss."""

    folder: str
    headers: list[str]  # the first is the one that `--config` takes
    optimisation: str
    peer_must: list[str]
    sdk_options: dict[str, bool | int]
    sdk_remarks: list[str]
    sizes: tuple[int, ...]  # of the header, in the order of `Limits`
    sdkconfig: str = ""  # the file that is measured and shipped in the place of the headers

    def as_sdkconfig(self, text: str) -> "FittedBuild":
        def write(folder: Path) -> None:
            (folder / _SDKCONFIG).write_text(text, "utf-8")

        folder = cache.cache_root() / "plans" / cache.digest(_SDKCONFIG, text)[:24]
        path = cache.produce(folder, write) / _SDKCONFIG
        return msgspec.structs.replace(self, headers=[], sdkconfig=str(path))

    def request(self, start: BuildRequest) -> BuildRequest:
        if self.sdkconfig:
            return replace(start, config=Path(self.sdkconfig), optimisation=None)
        header = Path(self.folder, self.headers[0])
        level = f"-{self.optimisation}"
        return replace(start, config=header, optimisation=level, defines=(), undefines=())


class StagesOnly(Progress):
    """For builds and chains that tlscost has made, of which a user has nothing to learn."""

    def __init__(self, shown: Progress) -> None:
        super().__init__(shown)
        self._shown = shown

    def begin(self, stage: str, items: int, effort: float) -> None:
        self._shown.begin(stage, items, effort)

    def advance(self, items: int, effort: float) -> None:
        self._shown.advance(items, effort)


def handshake_plan(
    design: Design, target: Target, build: BuildRequest, timing: TimingModel | None
) -> HandshakePlan:
    """With generated keys."""
    return HandshakePlan(
        target=target,
        build=build,
        timing=timing,
        suites=Selection(named=frozenset(suite.id for suite in design.suites)),
        levels=[_LEVEL],
        axes=Axes(
            protocols=design.protocols,
            resumptions=("none", *design.resumptions),
            client_auths=(design.client_auth,),
            groups=() if design.group == OF_THE_LEVEL else (design.group,),
            key_exchanges=tuple(dict.fromkeys(suite.key_exchange for suite in design.suites)),
        ),
        record_options=RecordOptions(connection_id_bytes=design.connection_id_bytes),
        client_key_type=design.client_key_type if design.auth == MUTUAL else "",
        links_whole=True,
    )


class DesignResults:
    """A folder in the cache is named for all that its figures depend on, so none goes stale."""

    def __init__(self, progress: Progress) -> None:
        self._progress = progress
        self._datasets: dict[Path, Dataset] = {}
        self._builds: dict[tuple[object, ...], tuple[BuildRequest, str]] = {}

    def open(self, proposal: Proposal, tuned: FittedBuild | None = None) -> TimeSource:
        if tuned is None:
            for folder in self._references(proposal):
                if _serves(cpu := self._source(proposal, folder), proposal.design):
                    return cpu
        plan, name = self._planned(proposal, tuned)
        folder = cache.cache_root() / "plans" / name
        if not (folder / _DONE).exists():
            self._measure(proposal, plan, folder, is_tuned=tuned is not None)
        return self._source(proposal, folder / "results")

    def _source(self, proposal: Proposal, folder: Path) -> TimeSource:
        if folder not in self._datasets:
            self._datasets[folder] = Dataset.read(folder)
        # A device notes what it has priced, so each design has one of its own.
        device = replace(proposal.firmware.device, priced=set(), slowed=set())
        return emulated_source(device, self._datasets[folder])

    def _references(self, proposal: Proposal) -> Iterator[Path]:
        firmware, library = proposal.firmware, proposal.firmware.build.library
        if firmware.is_stock and reference.is_library(library) and not _chain_of(proposal):
            yield from filter(None, [results.reference_designs(firmware.device, library)])
            with suppress(InputError):  # it has none for this core
                yield results.reference_for(firmware.device, library)

    def _planned(self, proposal: Proposal, tuned: FittedBuild | None) -> tuple[HandshakePlan, str]:
        """And its folder's name."""
        from tlscost.profiler.platforms.qemu.timing import version_of, why_no_model
        from tlscost.workflows.run import with_final_build

        machine.require_linux()
        firmware, device = proposal.firmware, proposal.firmware.device
        family = core_of(device.profile.counts).family
        requirements.require(*requirements.purposes_of(family))
        timing, rules = None, device.profile.timing
        if rules and (problem := why_no_model(family)):
            self._progress.note(problem)
        elif rules:
            timing = rules.model(device.profile.name, device.clock_hz)
        plan = handshake_plan(proposal.design, device.profile.counts, firmware.build, timing)
        progress = StagesOnly(self._progress) if tuned else self._progress
        request = tuned.request(firmware.build) if tuned else firmware.build
        backend, groups = backend_named(request.library_name), plan.axes.groups
        request = backend.with_needed_options(request, plan.target, plan.record_options, groups)
        if (key := (repr(request), plan.target)) not in self._builds:
            request = with_final_build(replace(plan, build=request), progress).build
            library = backend.build(request, plan.target, plan.jobs, progress)
            harness = (library.harness.device_sha256(), timing_sha256(), version_of(family) or "")
            built = (library.key, msgspec.json.encode(library.describe()), *harness)
            self._builds[key] = request, cache.digest(__version__, *built)
        request, built_sha256 = self._builds[key]
        keys = ensure_credentials(plan.keys, [_LEVEL], plan.jobs, self._progress)[_LEVEL.name]
        chain = self._chain_files(proposal, plan) or PeerFiles()
        connection = (sorted(plan.suites.named), plan.axes, plan.record_options, timing)
        name = cache.digest(
            built_sha256,
            keys.fingerprint,
            plan.client_key_type,
            repr(connection),
            *(path.read_bytes() for path in (chain.chain, chain.ca) if path),
        )
        return replace(plan, build=request, levels=[] if chain.chain else [_LEVEL]), name[:24]

    @staticmethod
    def _chain_files(proposal: Proposal, plan: HandshakePlan) -> PeerFiles | None:
        chain = _chain_of(proposal)
        if not isinstance(chain, ChainShape):
            return chain
        from tlscost.profiler.credentials.shape import chain_of_shape

        return chain_of_shape(chain, plan.keys)

    def _with_chain(
        self, proposal: Proposal, plan: HandshakePlan, stack: ExitStack
    ) -> HandshakePlan:
        from tlscost.workflows.run import with_credentials

        files = self._chain_files(proposal, plan)
        own = UserCredentials(server=files, client=PeerFiles(), server_name=None) if files else None
        is_users = isinstance(_chain_of(proposal), PeerFiles)
        with proposal.keys.reading("server.chain"):
            progress = self._progress if is_users else Progress()
            return stack.enter_context(with_credentials(plan, own, progress))

    def _measure(
        self, proposal: Proposal, plan: HandshakePlan, folder: Path, *, is_tuned: bool
    ) -> None:
        from tlscost.profiler.tuning.trials import run_plan

        build = " in its tuned build" if is_tuned else ""
        self._progress.building(f"Measuring the design '{proposal.design.name}'{build}.")
        with ExitStack() as stack:
            progress = StagesOnly(self._progress) if is_tuned else self._progress
            run_plan(self._with_chain(proposal, plan, stack), folder / "results", progress)
        write_atomically(folder / _DONE, "")

    def tune(
        self, members: Sequence[tuple[Proposal, Cell]], limits: Limits, *, shrinks_input: bool
    ) -> FittedBuild:
        """One build for all these connections. The search runs the first."""
        planned = [(proposal, cell, *self._planned(proposal, None)) for proposal, cell in members]
        folder = cache.cache_root() / "plans" / cache.digest("tuned", *(p[3] for p in planned))[:24]
        asked = repr((limits, shrinks_input, FittedBuild.__struct_fields__))
        verdict = folder / f"{cache.digest(asked)[:16]}.json"
        if not verdict.exists():
            self._progress.building(f"Tuning a build for the design '{members[0][0].design.name}'.")
            with ExitStack() as stack:
                ready = [(self._with_chain(p, plan, stack), cell) for p, cell, plan, _ in planned]
                options = [*_FOR_HEAP, _INPUT_BUFFER] if shrinks_input else list(_FOR_HEAP)
                tuned = self._search(ready, limits, options, folder / "search")
            write_atomically(verdict, msgspec.json.encode(tuned))
        return msgspec.json.decode(verdict.read_bytes(), type=FittedBuild)

    def _search(
        self,
        connections: Sequence[tuple[HandshakePlan, Cell]],
        limits: Limits,
        for_heap: list[str],
        out: Path,
    ) -> FittedBuild:
        # These bring NumPy.
        from tlscost.analysis.tuning import Reader
        from tlscost.profiler.tuning import session
        from tlscost.profiler.tuning.connection import one_connection

        progress = StagesOnly(self._progress)
        others = [
            Scenario(cell, plan.ensure_credentials(progress)[cell.level], plan.record_options)
            for plan, cell in connections[1:]
        ]
        plan, cell = one_connection(replace(connections[0][0], records=False), names_protocol=True)
        reader = Reader(plan.target, "client", full_every=2, is_modelled=plan.timing is not None)
        for options in (for_heap, [*for_heap, *_FOR_FLASH]):
            goal = session.Goal(
                peer="client", limits=limits, only=options, kept=(), stops_at_a_fit=True
            )
            tuned = session.tune(
                session.Task(plan, cell, goal, out, others), reader.figures, progress
            )
            best = tuned.findings.best
            if not (best.figures and limits._replace(heap_peak_bytes=None).excess(best.figures)):
                break
        return FittedBuild(
            str(best.folder),
            [name for name in tuned.file_names if name.endswith(".h")],
            tuned.optimisation,
            list(tuned.build.peer_must),
            dict(tuned.build.sdk_options),
            list(tuned.build.sdk_remarks),
            best.figures.sizes if best.figures else (),
        )


def _chain_of(proposal: Proposal) -> PeerFiles | ChainShape | None:
    return None if proposal.design.auth == PSK else proposal.server.chain


def _serves(cpu: TimeSource, design: Design) -> bool:
    """Whether reference results have all that measuring the design would give."""
    manifest = cpu.data.manifest
    cells = [cell for cell in cpu.data.cells if cell.level == _LEVEL.name and design.holds(cell)]
    wanted = {
        (protocol, suite, resume)
        for protocol in design.protocols
        for suite in design.suites
        for resume in ("none", *design.resumptions)
        if suite.is_tls13 == has_tls13_handshake(protocol)
    }
    id_bytes = manifest.record_options.connection_id_bytes
    kind = manifest.certificates.client_key_type
    return wanted <= {(cell.protocol, cell.suite, cell.resume) for cell in cells} and all(
        (not cell.is_dtls or id_bytes == design.connection_id_bytes)
        and (design.budget.flash_bytes is None or whole_flash_bytes(cpu, cell))
        and (
            design.auth != MUTUAL
            or client_signs_with_ecdsa(cell, kind) == (design.client_key_type == "ecdsa")
        )
        for cell in cells
    )
