"""Gathers what `tlscost calibrate` fits to: from a board's folder, or from a user's timings."""

from dataclasses import dataclass
from pathlib import Path

from tlscost.analysis.data.dataset import Dataset
from tlscost.analysis.data.primitives import PrimitiveResults
from tlscost.analysis.data.provenance import build_text
from tlscost.analysis.predict import calibration
from tlscost.analysis.predict.devices.calibrated_file import Evidence
from tlscost.analysis.predict.devices.catalogue import load_profile, shipped_names
from tlscost.analysis.predict.devices.device import Device
from tlscost.analysis.predict.devices.profile import Profile
from tlscost.analysis.predict.user_timings import read_timings
from tlscost.cli.options.device import chosen_units
from tlscost.cli.primitive_reading import holds_primitives
from tlscost.errors import InputError
from tlscost.metrics import BOARD
from tlscost.profiler.backends.mbedtls.same_build import build_differences, same_build
from tlscost.profiler.build.cores import CORES
from tlscost.profiler.build.request import BuildRequest
from tlscost.store.manifest import VOUCHED_FOR, Manifest, read_manifest, target_of
from tlscost.store.record_options import LinkSettings
from tlscost.text.formatting import board_text
from tlscost.text.quantities import parse_frequency
from tlscost.workflows.calibration_runs import Runs

# Every board with a port is counted as this core.
_COUNTS = "esp32c3"


@dataclass(frozen=True)
class StatedBoard:
    """The flags, as the user gave them."""

    device: str | None
    clock: str | None
    accelerators: str | None
    is_real: bool


def base_for(chip: str, device: str | None) -> str:
    """The profile that a board's calibration starts from."""
    if device is None and chip not in shipped_names():
        raise InputError(f"no profile comes for the {chip}. Start from one with --device esp32.")
    profile = load_profile(device or chip)
    is_other_chip = {chip, profile.name} <= set(shipped_names()) and chip != profile.name
    if profile.counts != _COUNTS or is_other_chip:
        raise InputError(
            f"the board is an {chip}, which the profile {profile.name} is not for. "
            "Leave out --device, or pass that chip's."
        )
    return device or chip


def from_folder(folder: Path, device: str | None, counts: Path | None, runs: Runs) -> Evidence:
    manifest = read_manifest(folder)
    calibration.require_real_board(folder, manifest)
    chip, build = target_of(manifest), manifest["build"]
    base = base_for(chip, device)
    profile, units = load_profile(base), tuple(map(str, build["accelerators"]))
    if unknown := set(units) - set(profile.units):
        raise InputError(
            f"the board's accelerator {min(unknown)} was on, and the profile {profile.name} does "
            "not say what that does. Give it an [[accelerators]] entry, or turn the unit off."
        )
    if counts and (differing := build_differences(manifest, _counts_manifest(counts, profile))):
        raise InputError(
            f"{counts} is not the board's build, which has {', '.join(differing)}. "
            "Leave out --counts to have that counted."
        )
    seed = manifest["seed"]
    if holds_primitives(folder):
        timed = calibration.timed_primitives(PrimitiveResults.read(folder))
        counts = counts or runs.count_primitives(
            [case for case, _ in timed], _COUNTS, same_build(manifest, _COUNTS), seed
        )
        seen = calibration.primitive_observations(timed, PrimitiveResults.read(counts))
    else:
        board = Dataset.read(folder)
        counts = counts or runs.count_handshakes(
            [each.cell for each in board.measurements.values() if each.status == "ok"],
            _COUNTS,
            same_build(manifest, _COUNTS),
            LinkSettings.of(manifest),
            seed,
            records=bool(board.records),
        )
        seen = calibration.handshake_observations(board, Dataset.read(counts))
    calibration.require_plausible(seen)
    vouched = ", by its user's word" * (VOUCHED_FOR in manifest["machines"])
    source = f"Calibrated on an {board_text(chip, build['clock_hz'], units)}{vouched}: "
    source += f"{build_text(manifest)}."
    if build["firmware"] == "bare":
        source += " That ran from SRAM, and code in flash takes longer."
    core = str(build.get("architecture") or profile.core)
    borrows = core != CORES[_COUNTS].architecture
    return Evidence(base, build["clock_hz"], units, seen, source, core, borrows)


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
    source += f"{build_text(manifest)}."
    return Evidence(
        stated.device, clock_hz, units, seen, source, profile.core, profile.borrows_counts
    )


def _counts_manifest(counts: Path, profile: Profile) -> Manifest:
    manifest = read_manifest(counts)
    if target_of(manifest) != profile.counts or BOARD in manifest["engines"] or "load" in manifest:
        raise InputError(
            f"--counts takes results of the emulated {profile.counts} without a load, and "
            f"{counts} holds others. Leave it out to have them made."
        )
    return manifest
