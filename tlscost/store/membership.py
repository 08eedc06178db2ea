"""Tells a line that was measured with another build than its folder's, as far as the line shows."""

from tlscost.metrics import HOST_ENGINES, Engine
from tlscost.store.footprints import Footprint
from tlscost.store.manifest import Manifest
from tlscost.store.measurements import Measurement, PrimitiveMeasurement, RecordMeasurement

Line = Measurement | RecordMeasurement | Footprint | PrimitiveMeasurement

_TIMED = (Engine.PAPI, Engine.BOARD)


def why_foreign(line: Line, earlier: Line | None, manifest: Manifest) -> str:
    """Empty if it may be the folder's own. `earlier` is the line that it would replace."""
    target, version = manifest.target.name, manifest.library.version
    is_host = manifest.target.is_host
    if isinstance(line, Measurement | RecordMeasurement):
        if line.cell.target != target:
            return f"is of the {line.cell.target}, and the folder of the {target}"
        if line.cell.library != version:
            return f"is of version {line.cell.library[:100]}, and the folder of {version[:100]}"
    if isinstance(line, Footprint):
        if is_host:
            return "is a device's footprint, and the folder is of the host"
    elif line.engine not in (HOST_ENGINES if is_host else manifest.engines):
        return f"is from the engine {line.engine}, which did not measure this folder"
    # An import may be repeated with other files.
    if earlier and not manifest.build.imported and _contradicts(line, earlier):
        return "repeats an earlier line's test case with other numbers"
    return ""


def _contradicts(line: Line, earlier: Line) -> bool:
    """One build always gives the same counts, and tlscost never measures a good one again."""
    if not line.status == earlier.status == "ok":
        return False
    (work, counts), (earlier_work, earlier_counts) = _counted(line), _counted(earlier)
    is_timed = not isinstance(line, Footprint) and line.engine in _TIMED
    return work == earlier_work and counts != earlier_counts and not is_timed


def _counted(line: Line) -> tuple[object, object]:
    """What ran, beyond the line's key, and those of its numbers that no later line adds to."""
    if isinstance(line, Measurement):
        return None, {peer: costs.spans for peer, costs in line.peers.items()}
    if isinstance(line, RecordMeasurement):
        return line.cell, line.directions
    if isinstance(line, PrimitiveMeasurement):
        return line.code_sha256, line.costs
    return None, (line.flash_bytes, line.static_ram_bytes)
