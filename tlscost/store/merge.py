"""Joins results folders that were made with the same settings and keys."""

from pathlib import Path

from tlscost.errors import InputError
from tlscost.metrics import Engine
from tlscost.store.folder import (
    PRIMITIVES,
    open_journal,
    raw_profile_path,
    read_footprints,
    read_measurements,
    read_primitives,
    read_records,
)
from tlscost.store.manifest import Manifest, read_manifest
from tlscost.store.measurements import Measurement
from tlscost.text.files import write_atomically


def merge_folders(sources: list[Path], out: Path) -> tuple[int, list[Path]]:
    """Returns how many configurations `out` then holds, and the sources that added nothing.

    Of two good measurements, the first is kept.
    """
    manifest = read_manifest(sources[0])
    for source in sources[1:]:
        other = read_manifest(source)
        if other.has_other_harness(manifest):
            raise InputError(
                f"{source} was measured with another harness than the folders before it, and the "
                "counts of two harnesses differ slightly. Measure all with one release of tlscost."
            )
        if conflicts := other.conflicts(manifest):
            raise InputError(
                f"{source} was made with other settings than the folders before it: there, "
                f"{conflicts}. Measure with the same settings and the same --credentials."
            )
        manifest = manifest.combined(other)
    if manifest.is_of_primitives:
        return _merge_primitives(sources, manifest, out)
    contents = [(s, read_measurements(s), read_records(s), read_footprints(s)) for s in sources]
    redundant = []
    with open_journal(out, manifest) as journal:
        for source, measurements, records, footprints in contents:
            new_cells = []
            for measurement in measurements.values():
                present = journal.cells.entries.get(measurement.key, measurement.replace(peers={}))
                # Two imports may each hold one peer of a configuration.
                new_peers = measurement.peers.keys() - present.peers.keys()
                if new_peers or measurement.key not in journal.cells.entries:
                    _copy_raw_profiles(measurement, new_peers, source, out)
                    peers = {**measurement.peers, **present.peers}
                    new_cells.append(measurement.replace(peers=peers))
                elif (searched := _with_smallest_heaps(present, measurement)) != present:
                    new_cells.append(searched)
            journal.cells.append(new_cells)
            new_records = journal.records.improve(records.values())
            new_footprints = journal.footprints.improve(footprints.values())
            if not (new_cells or new_records or new_footprints):
                redundant.append(source)
        return len({cell for cell, _ in journal.cells.entries}), redundant


def _merge_primitives(sources: list[Path], manifest: Manifest, out: Path) -> tuple[int, list[Path]]:
    contents = {source: read_primitives(source).values() for source in sources}
    earlier = {out: read_primitives(out).values()} if (out / PRIMITIVES).exists() else {}
    versions: dict[str, tuple[str, Path]] = {}
    for source, entries in (earlier | contents).items():
        for entry in entries:
            code, first = versions.setdefault(entry.operation, (entry.code_sha256, source))
            if code != entry.code_sha256:
                raise InputError(
                    f"{first} and {source} hold {entry.operation} from different code. Measure "
                    "both from the same files, or give one of the operations another name."
                )
    with open_journal(out, manifest) as journal:
        log = journal.primitives
        redundant = [source for source, entries in contents.items() if not log.improve(entries)]
        return len({key[:2] for key in log.entries}), redundant


def _with_smallest_heaps(present: Measurement, other: Measurement) -> Measurement:
    found = {peer: costs.smallest_heap_bytes for peer, costs in other.peers.items()}
    peers = {
        peer: costs.replace(smallest_heap_bytes=costs.smallest_heap_bytes or found.get(peer))
        for peer, costs in present.peers.items()
    }
    return present.replace(peers=peers)


def _copy_raw_profiles(measurement: Measurement, peers: set[str], source: Path, out: Path) -> None:
    for peer in peers:
        profile = raw_profile_path(source, measurement.cell, peer)
        if measurement.engine == Engine.CALLGRIND and profile.is_file():
            write_atomically(raw_profile_path(out, measurement.cell, peer), profile.read_bytes())
