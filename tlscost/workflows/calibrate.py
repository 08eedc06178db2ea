"""Fits a device profile to a real board: times its work, counts the same, and writes the file."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from pathlib import Path

from tlscost.analysis.data.dataset import Dataset
from tlscost.analysis.data.primitives import PrimitiveResults
from tlscost.analysis.predict import calibration
from tlscost.analysis.predict.calibration import read_timings
from tlscost.analysis.predict.devices.fitting import Evidence
from tlscost.analysis.predict.devices.profile import Device, DeviceProfile
from tlscost.analysis.predict.devices.profile_file import DeviceRequest, load_profile, shipped_names
from tlscost.errors import InputError
from tlscost.profiler.backends.registry import backend_named
from tlscost.profiler.build.request import BuildRequest
from tlscost.profiler.handshakes import run_handshakes
from tlscost.profiler.primitives.run import PrimitivePlan, run_primitives
from tlscost.profiler.progress import Progress
from tlscost.profiler.sweep.matrix import Axes
from tlscost.profiler.sweep.plan import DEFAULT_SEED, Board, HandshakePlan
from tlscost.store.cell import Cell, group_choice
from tlscost.store.conditions import RecordOptions
from tlscost.store.manifest import Manifest, read_manifest
from tlscost.targets import TARGETS, Target
from tlscost.text.formatting import board_text
from tlscost.text.quantities import parse_frequency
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


@dataclass(frozen=True)
class StatedBoard:
    """The flags, as the user gave them."""

    device: str | None
    clock: str | None
    accelerators: str | None
    is_real: bool


def counted_as(chip: Target) -> Target:
    if chip.chip is None:
        raise InputError(f"tlscost knows no board with a {chip}. Pass your own times as --timings.")
    return TARGETS[chip.chip.counted_as]


def base_for(chip: Target, device: str | None) -> str:
    """The profile that a board's calibration starts from."""
    if device is None and chip.name not in shipped_names():
        raise InputError(f"no profile comes for the {chip}. Start from one with --device esp32.")
    profile = load_profile(device or chip.name)
    is_other_chip = {chip.name, profile.name} <= set(shipped_names()) and chip.name != profile.name
    if profile.counts != counted_as(chip) or is_other_chip:
        raise InputError(
            f"the board is an {chip}, which the profile {profile.name} is not for. "
            "Leave out --device, or pass that chip's."
        )
    return device or chip.name


def from_folder(folder: Path, device: str | None, counts: Path | None, runs: Runs) -> Evidence:
    manifest = read_manifest(folder)
    calibration.require_real_board(folder, manifest)
    chip, backend = manifest.target, backend_named(manifest.library_name)
    counted = counted_as(chip)
    base = base_for(chip, device)
    profile, units = load_profile(base), manifest.accelerators
    if unknown := set(units) - set(profile.units):
        raise InputError(
            f"the board's accelerator {min(unknown)} was on, and the profile {profile.name} does "
            "not say what that does. Give it an [[accelerators]] entry, or turn the unit off."
        )
    if counts and (
        differing := backend.board_differences(manifest, _counts_manifest(counts, profile))
    ):
        raise InputError(
            f"{counts} is not the board's build, which has {', '.join(differing)}. "
            "Leave out --counts to have that counted."
        )
    seed = DEFAULT_SEED if manifest.seed is None else manifest.seed
    if manifest.is_of_primitives:
        timed = calibration.timed_primitives(PrimitiveResults.read(folder))
        counts = counts or runs.count_primitives(
            [case for case, _ in timed], counted, backend.same_build(manifest, counted), seed
        )
        seen = calibration.primitive_observations(timed, PrimitiveResults.read(counts))
    else:
        board = Dataset.read(folder)
        counts = counts or runs.count_handshakes(
            [each.cell for each in board.measurements.values() if each.status == "ok"],
            counted,
            backend.same_build(manifest, counted),
            manifest.record_options,
            seed,
            records=bool(board.records),
        )
        seen = calibration.handshake_observations(board, Dataset.read(counts))
    calibration.require_plausible(seen)
    source = f"Calibrated on an {manifest.board_text}: {manifest.build_text}."
    if manifest.build.firmware == "bare":
        source += " That ran from SRAM, and code in flash takes longer."
    borrows = chip.architecture != counted.architecture
    return Evidence(base, manifest.clock_hz, units, seen, source, chip.architecture, borrows)


def from_timings(
    path: Path, stated: StatedBoard, build: BuildRequest, counts: Path | None, runs: Runs
) -> Evidence:
    if stated.device is None or stated.clock is None:
        raise InputError(
            "--timings needs the profile to start from and the clock that the board ran at, "
            "as in --device rp2040 --clock 125MHz."
        )
    profile = load_profile(stated.device)
    clock_hz = round(parse_frequency("--clock", stated.clock))
    if profile.units and stated.accelerators is None:
        raise InputError(
            f"say which accelerators were on: --accelerators on, off or {','.join(profile.units)}."
        )
    units = Device.of(
        profile, None, DeviceRequest(accelerators=stated.accelerators).units
    ).accelerators
    timed = read_timings(path, clock_hz)
    if not stated.is_real:
        raise InputError(
            f"nothing in {path} tells where it was timed. If a real board made those times, and "
            "no emulator or estimate, pass --real-board."
        )
    counts = counts or runs.count_primitives([case for case, _ in timed], profile.counts, build)
    manifest = _counts_manifest(counts, profile)
    seen = calibration.primitive_observations(timed, PrimitiveResults.read(counts))
    if len(seen) < len(timed):
        lacking = sorted({case[0] for case, _ in timed} - {each.label for each in seen})
        runs.progress.note(
            f"{len(timed) - len(seen)} of {len(timed)} timings have no count, or one too short to "
            f"calibrate with{': ' * bool(lacking)}{', '.join(lacking)}."
        )
    calibration.require_plausible(seen)
    board = board_text(profile.core, clock_hz, units)
    source = f"Calibrated to times taken on a real {board}, by its user's word: "
    source += f"{manifest.build_text}."
    return Evidence(
        stated.device, clock_hz, units, seen, source, profile.core, profile.borrows_counts
    )


def _counts_manifest(counts: Path, profile: DeviceProfile) -> Manifest:
    manifest = read_manifest(counts)
    if manifest.target != profile.counts or manifest.is_from_board or manifest.load:
        raise InputError(
            f"--counts takes results of the emulated {profile.counts} without a load, and "
            f"{counts} holds others. Leave it out to have them made."
        )
    return manifest
