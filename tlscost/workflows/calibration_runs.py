"""The runs that `tlscost calibrate` makes: on the board, and of the same work in QEMU."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from pathlib import Path

from tlscost.errors import InputError
from tlscost.profiler.build.request import BuildRequest
from tlscost.profiler.handshakes import run_handshakes
from tlscost.profiler.primitives.run import PrimitivePlan, run_primitives
from tlscost.profiler.progress import Progress
from tlscost.profiler.sweep.matrix import Axes
from tlscost.profiler.sweep.plan import DEFAULT_SEED, Board, HandshakePlan
from tlscost.store.cell import Cell, group_choice
from tlscost.store.conditions import RecordOptions
from tlscost.targets import Target
from tlscost.tls.groups import OF_THE_LEVEL
from tlscost.tls.levels import LEVELS
from tlscost.tls.primitives import catalogue
from tlscost.tls.selection import Selection

# ECDHE-ECDSA and ECDHE-RSA with AES-128-GCM: every SDK has them, and they hold each kind of code.
USUAL_SUITES = Selection(named=frozenset((49195, 49199)))


@dataclass(frozen=True, kw_only=True)
class Runs:
    jobs: int
    credentials: Path | None
    progress: Progress
    scratch: Path  # for the counts

    def on_board(
        self,
        board: Board,
        chip: Target,
        build: BuildRequest,
        suites: Selection,
        levels: Collection[str],
        out: Path,
    ) -> None:
        plan = replace(self._plan(chip, build, suites, levels), board=board)
        for failure in run_handshakes(plan, out, self.progress).handshakes.having("failed"):
            self.progress.note(f"{failure.cell.suite.name} failed: {failure.reason}")

    def count_handshakes(
        self,
        cells: Iterable[Cell],
        target: Target,
        build: BuildRequest,
        record_options: RecordOptions,
        seed: int,
        *,
        records: bool,
    ) -> Path:
        for cell in _representatives(cells):
            axes = Axes(
                [cell.protocol], [cell.resume], [cell.client_auth], (), [cell.suite.key_exchange]
            )
            plan = self._plan(target, build, Selection(frozenset([cell.suite_id])), [cell.level])
            plan = replace(
                plan, axes=axes, record_options=record_options, seed=seed, records=records
            )
            run_handshakes(plan, self.scratch, self.progress)
        return self.scratch

    def count_primitives(
        self,
        cases: Iterable[tuple[str, int | None]],
        target: Target,
        build: BuildRequest,
        seed: int = DEFAULT_SEED,
    ) -> Path:
        known = [(operation, size) for operation, size in cases if operation in catalogue()]
        if not known:
            raise InputError(
                "none of mbedTLS's own operations was timed. Emulate the same ones with "
                "`tlscost primitives`, and pass that folder as --counts."
            )
        plan = PrimitivePlan(
            target=target,
            build=build,
            patterns=sorted({operation for operation, _ in known}),
            sizes=sorted({size for _, size in known if size}),
            footprint=False,
            jobs=self.jobs,
            seed=seed,
            credentials=self.credentials,
        )
        run_primitives(plan, self.scratch, self.progress)
        return self.scratch

    def _plan(
        self, target: Target, build: BuildRequest, suites: Selection, levels: Collection[str]
    ) -> HandshakePlan:
        return HandshakePlan(
            target=target,
            build=build,
            suites=suites,
            levels=[LEVELS[name] for name in levels],
            footprint=False,
            jobs=self.jobs,
            credentials=self.credentials,
        )


def _representatives(cells: Iterable[Cell]) -> list[Cell]:
    """One for each key exchange and level, since the others repeat its public-key work."""
    usable = [c for c in cells if c.level in LEVELS and group_choice(c) == OF_THE_LEVEL]
    if not usable:
        raise InputError(
            "no cell of the board has numbers for a level's own keys and group. "
            "Emulate the same cells with `tlscost run`, and pass that folder as --counts."
        )
    chosen: dict[tuple[str, str], Cell] = {}
    for cell in sorted(usable, key=lambda c: (c.variant.rank, not _is_usual(c), c.rank)):
        chosen.setdefault((cell.suite.key_exchange, cell.level), cell)
    return list(chosen.values())


def _is_usual(cell: Cell) -> bool:
    """Its records are a cipher's work alone, which a kind of code can be fitted to."""
    return cell.suite.cipher.startswith("AES-128-GCM")
