"""What else a device had to bear while it made a folder's results."""

from dataclasses import asdict, dataclass
from pathlib import Path

from tlscost.errors import InputError
from tlscost.metrics import PEERS
from tlscost.store.manifest import Manifest
from tlscost.text.formatting import counted

SECTION = "load"
# harness/device/interrupts.c has the same limits.
PERIOD_STEP = 100
LEAST_PERIOD = 1000
MOST_PERIOD = 10**9
MOST_DIVISIONS = 10**6
MOST_INSTRUCTIONS = 10**8
MOST_PERCENT_TAKEN = 90


@dataclass(frozen=True, kw_only=True)
class LoadCase:
    """Zero turns each off."""

    interrupt_period: int = 0  # in instructions, those of the interrupts included
    interrupt_divisions: int = 0  # of single precision, in each interrupt
    interrupt_instructions: int = 0  # of an empty loop, in each interrupt
    client_heap_bytes: int = 0
    server_heap_bytes: int = 0

    @property
    def sections(self) -> dict[str, dict[str, int]]:
        """Its part of a manifest: nothing, unless there is a load."""
        chosen = {name: value for name, value in asdict(self).items() if value}
        return {SECTION: chosen} if chosen else {}

    @staticmethod
    def of(manifest: Manifest) -> "LoadCase":
        stored = manifest.get(SECTION, {})
        return LoadCase(**{name: stored.get(name, 0) for name in asdict(LoadCase())})

    @property
    def heap_caps(self) -> dict[str, int]:
        """Of the peers that have one."""
        caps = zip(PEERS, (self.client_heap_bytes, self.server_heap_bytes), strict=True)
        return {peer: size for peer, size in caps if size}

    @property
    def most_slowdown(self) -> float:
        return 100 / (100 - MOST_PERCENT_TAKEN) if self.interrupt_period else 1

    @property
    def work(self) -> str:
        parts = {"division": self.interrupt_divisions, "instruction": self.interrupt_instructions}
        return " and ".join(counted(n, name) for name, n in parts.items() if n) or "no work"

    @property
    def words(self) -> str:
        interrupt = f"an interrupt of {self.work} every {self.interrupt_period:,} instructions"
        caps = self.heap_caps
        heaps = [f"a heap of {size:,} bytes for the {peer}" for peer, size in caps.items()]
        if len(caps) > len(set(caps.values())):
            heaps = [f"a heap of {self.client_heap_bytes:,} bytes"]
        return ", ".join([interrupt] * bool(self.interrupt_period) + heaps)


def load_labels(manifest: Manifest) -> dict[str, str]:
    """The column that every row of a loaded folder has."""
    return {SECTION: words} if (words := LoadCase.of(manifest).words) else {}


def load_sentences(manifest: Manifest) -> list[str]:
    """For a caption."""
    return [f"Under load: {words}." for words in load_labels(manifest).values()]


def require_no_interrupts(manifest: Manifest, folder: Path) -> None:
    """For a model that prices each operation's instructions as that operation's."""
    if LoadCase.of(manifest).interrupt_period:
        raise InputError(
            f"the counts in {folder} hold the instructions of interrupts, which would be priced as "
            "cryptography. Pass a folder that was made without --interrupt-period."
        )
