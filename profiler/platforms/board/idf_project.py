"""What ESP-IDF needs to build the application: where it is, and a script of cells to embed."""

from pathlib import Path

from tlscost.metrics import DEFAULT_PAYLOAD_BYTES
from tlscost.profiler.build import cache
from tlscost.profiler.platforms.serial import frames
from tlscost.profiler.platforms.serial.requests import Orders
from tlscost.profiler.sweep import record_phase
from tlscost.profiler.sweep.matrix import Axes, cells_of, suites_by_protocol
from tlscost.tls.levels import Level
from tlscost.tls.selection import Selection, all_suites
from tlscost.tls.suites import catalogue

PROJECT = cache.BUNDLED / "esp32" / "idf"


def write_script(target: str, selection: Selection, levels: list[Level], orders: Orders) -> Path:
    """The commands that `run --port` would send, for a person who has only a serial monitor."""
    known = [suite.id for suite in catalogue().values() if suite.in_default_library]
    suites = suites_by_protocol(selection, Axes(), known)
    cells = cells_of(target, "", suites, levels, DEFAULT_PAYLOAD_BYTES)
    cells = [cell for cell in cells if not cell.suite.is_tls13]
    spare = cells_of(target, "", suites_by_protocol(all_suites(), Axes(), known), levels[:1], 0)
    carriers = record_phase.carriers(cells, spare, known)
    wanted = [orders.of(cell) for cell in cells]
    wanted += [orders.of(cell, record_phase.TRANSFER_SIZES) for cell in carriers]
    commands: list[str] = []
    loaded: list[str] = []
    for order in wanted:
        commands += [*order.loads * (order.loads != loaded), order.run]
        loaded = order.loads
    text = b"".join(frames.encode(job, command) for job, command in enumerate(commands, 1))

    def make(folder: Path) -> None:
        (folder / "script.txt").write_bytes(text)

    return (
        cache.produce(cache.cache_root() / "scripts" / cache.digest(text)[:16], make) / "script.txt"
    )
