"""What ESP-IDF needs to build the application: where it is, and a script of cells to embed."""

from pathlib import Path

from tlscost.cost_model import DEFAULT_PAYLOAD_BYTES
from tlscost.levels import Level
from tlscost.profiler import cache, record_phase
from tlscost.profiler.device import frames
from tlscost.profiler.device.commands import Orders
from tlscost.profiler.plan import cells_of
from tlscost.selection import Selection
from tlscost.suites import catalogue

PROJECT = cache.BUNDLED / "esp32" / "idf"


def write_script(target: str, selection: Selection, levels: list[Level], orders: Orders) -> Path:
    """The commands that `run --port` would send, for a person who has only a serial monitor."""
    known = [suite.id for suite in catalogue().values() if suite.in_default_library]
    suites = [suite for suite in selection.among(known) if not suite.is_tls13]
    carriers = cells_of(target, "", record_phase.carriers(suites, known), levels[:1], 0)
    wanted = [
        orders.of(cell) for cell in cells_of(target, "", suites, levels, DEFAULT_PAYLOAD_BYTES)
    ]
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
