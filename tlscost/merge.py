"""Joins results folders that were made with the same settings and keys."""

import shutil
from pathlib import Path

from tlscost import manifest as manifests
from tlscost.cost_model import PEERS
from tlscost.errors import InputError
from tlscost.folder import open_journal, raw_profile_path, read_measurements
from tlscost.measurements import Measurement


def merge_folders(sources: list[Path], out: Path) -> tuple[int, list[Path]]:
    """Returns how many cells `out` then holds, and the sources that added nothing.

    Of two good measurements, the first is kept.
    """
    manifest = manifests.read_manifest(sources[0])
    for source in sources[1:]:
        other = manifests.read_manifest(source)
        if differences := manifests.differences(other, manifest):
            raise InputError(
                f"{source} was made with other settings than the folders before it: there, "
                f"{differences}. Measure with the same settings and the same --credentials."
            )
        manifest = manifests.combine(manifest, other)
    contents = [(source, read_measurements(source)) for source in sources]
    redundant = []
    with open_journal(out, manifest) as journal:
        for source, measurements in contents:
            wanted = [
                measurement
                for key, measurement in measurements.items()
                if _improves(measurement, journal.measurements.get(key))
            ]
            for measurement in wanted:
                _copy_raw_profiles(measurement, source, out)
            journal.append(wanted)
            if not wanted:
                redundant.append(source)
        return len({cell for cell, _ in journal.measurements}), redundant


def _improves(new: Measurement, present: Measurement | None) -> bool:
    return present is None or (present.status != "ok" and new.status == "ok")


def _copy_raw_profiles(measurement: Measurement, source: Path, out: Path) -> None:
    for peer in PEERS:
        profile = raw_profile_path(source, measurement.cell, peer)
        if measurement.engine == "callgrind" and profile.is_file():
            copy = raw_profile_path(out, measurement.cell, peer)
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(profile, copy)
