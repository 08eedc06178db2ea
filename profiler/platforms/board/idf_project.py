"""What ESP-IDF needs to build the application: where it is, and a script of test cases to embed."""

from collections.abc import Mapping
from pathlib import Path

from tlscost.metrics import DEFAULT_PAYLOAD_BYTES
from tlscost.profiler.build import cache
from tlscost.profiler.credentials.generated import Credentials
from tlscost.profiler.platforms.serial import frames
from tlscost.profiler.platforms.serial.requests import connection_request
from tlscost.profiler.sweep import workloads
from tlscost.profiler.sweep.matrix import Axes, cells_of, suites_by_protocol
from tlscost.profiler.sweep.plan import DEFAULT_SEED
from tlscost.profiler.sweep.scenario import Connection, Scenario
from tlscost.store.conditions import Load, RecordOptions
from tlscost.targets import Target
from tlscost.tls.selection import Selection, all_suites
from tlscost.tls.suites import catalogue

PROJECT = cache.BUNDLED / "esp32" / "idf"


def write_script(target: Target, selection: Selection, keys: Mapping[str, Credentials]) -> Path:
    """The commands that `run --port` would send, for a person who has only a serial monitor."""
    levels = [each.level for each in keys.values()]
    known = [suite.id for suite in catalogue().values() if suite.in_default_library]
    suites = suites_by_protocol(selection, Axes(), known)
    cells = cells_of(target, "", suites, levels, DEFAULT_PAYLOAD_BYTES)
    cells = [cell for cell in cells if not cell.suite.is_tls13]
    spare = cells_of(target, "", suites_by_protocol(all_suites(), Axes(), known), levels[:1], 0)
    carriers = workloads.carriers(cells, spare, known)
    cases = [Connection(cell) for cell in cells]
    cases += [Connection(cell, workloads.TRANSFER_SIZES) for cell in carriers]
    commands: list[str] = []
    loaded: list[str] = []
    for case in cases:
        scenario = Scenario(case.cell, keys[case.cell.level], RecordOptions())
        request = connection_request(scenario, DEFAULT_SEED, case.transfers, Load())
        if request.loads != loaded:
            commands += request.loads
        commands.append(request.run)
        loaded = request.loads
    text = b"".join(frames.encode(job, command) for job, command in enumerate(commands, 1))

    def make(folder: Path) -> None:
        (folder / "script.txt").write_bytes(text)

    return (
        cache.produce(cache.cache_root() / "scripts" / cache.digest(text)[:16], make) / "script.txt"
    )
