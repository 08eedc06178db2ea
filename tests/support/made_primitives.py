"""Folders of primitives whose counts the test chooses, so that it can work the answer out."""

from support import FIXTURE, changed
from tlscost.metrics import CEST_WEIGHTS
from tlscost.store.folder import open_journal
from tlscost.store.manifest import read_manifest
from tlscost.store.measurements import PrimitiveCosts, PrimitiveMeasurement, PrimitiveMemory
from tlscost.store.reference import reference_folder
from tlscost.targets import TARGETS

OVERHEAD = 7
_COUNTERS = {"callgrind": list(CEST_WEIGHTS), "papi": ["cpu_ns"], "board": ["cpu_ns"]}


def line(operation, size, *samples, engine="qemu", runs=1, **labels):
    counters = _COUNTERS.get(engine, ["instructions"])
    zeros = [0] * (len(counters) - 1)
    costs = PrimitiveCosts(
        counters,
        runs,
        [[sample + OVERHEAD, *zeros] for sample in samples],
        [[OVERHEAD, *zeros] for _ in samples],
        PrimitiveMemory(0, 0, 200, 100),
    )
    if samples:
        labels |= {"costs": costs, "checks": ["known_answer"]}
    return PrimitiveMeasurement(operation=operation, size_bytes=size, engine=engine, **labels)


def made_primitives(folder, lines, target="esp32c3", clock_hz=None):
    manifest = read_manifest(FIXTURE if target == "host" else reference_folder(TARGETS[target]))
    if clock_hz:
        build = {"clock_hz": clock_hz, "accelerators": []}
        manifest = changed(manifest, engines={"board": {}}, build=build)
    with open_journal(folder, manifest.replace(contents="primitives")) as journal:
        journal.primitives.append(lines)
    return folder
