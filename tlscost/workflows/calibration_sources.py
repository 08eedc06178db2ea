"""Gathers what `tlscost calibrate` fits to: from a board's folder, or from a user's timings."""

from dataclasses import dataclass
from pathlib import Path

from tlscost.analysis.data.dataset import Dataset
from tlscost.analysis.data.primitives import PrimitiveResults
from tlscost.analysis.predict import calibration
from tlscost.analysis.predict.devices.calibrated_file import Evidence
from tlscost.analysis.predict.devices.catalogue import load_profile, shipped_names
from tlscost.analysis.predict.devices.device import Device, chosen_units
from tlscost.analysis.predict.devices.profile import Profile
from tlscost.analysis.predict.user_timings import read_timings
from tlscost.errors import InputError
from tlscost.profiler.backends.registry import backend_named
from tlscost.profiler.build.request import BuildRequest
from tlscost.profiler.sweep.plan import DEFAULT_SEED
from tlscost.store.manifest import Manifest, read_manifest
from tlscost.targets import TARGETS, Target
from tlscost.text.formatting import board_text
from tlscost.text.quantities import parse_frequency
from tlscost.workflows.calibration_runs import Runs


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
    units = Device.of(profile, None, chosen_units(stated.accelerators)).accelerators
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


def _counts_manifest(counts: Path, profile: Profile) -> Manifest:
    manifest = read_manifest(counts)
    if manifest.target != profile.counts or manifest.is_from_board or manifest.load:
        raise InputError(
            f"--counts takes results of the emulated {profile.counts} without a load, and "
            f"{counts} holds others. Leave it out to have them made."
        )
    return manifest
