"""What one line of `footprints.jsonl` holds: the size of one linked program."""

import json
from dataclasses import dataclass

from tlscost.cost_model import PEERS
from tlscost.levels import LEVELS
from tlscost.measurements import STATUSES, are_counts, require, well_formed
from tlscost.suites import KEY_EXCHANGES, catalogue

# What a cipher adds is found by linking this peer of this key exchange with each.
CIPHER_CARRIER = ("PSK", "client")

FootprintKey = tuple[str, str, str, str]


def usual_cipher(key_exchange: str) -> str:
    """The one that a key exchange is linked with. ECDHE-PSK has no GCM."""
    ciphers = {suite.cipher for suite in catalogue().values() if suite.key_exchange == key_exchange}
    return "AES-128-GCM-SHA256" if "AES-128-GCM-SHA256" in ciphers else "AES-128-CBC-SHA256"


@dataclass(frozen=True)
class Footprint:
    key_exchange: str
    peer: str
    level: str
    cipher: str
    status: str = "ok"
    reason: str = ""
    flash_bytes: int | None = None
    static_ram_bytes: int | None = None

    @property
    def key(self) -> FootprintKey:
        return self.key_exchange, self.peer, self.level, self.cipher

    def to_line(self) -> str:
        return json.dumps(vars(self), separators=(",", ":")) + "\n"

    @staticmethod
    def from_line(line: str) -> "Footprint":
        """Raises ValueError for anything but a whole, well-formed footprint."""
        with well_formed():
            read = Footprint(**json.loads(line))
            require(read.key_exchange in KEY_EXCHANGES and read.peer in PEERS, "labels")
            require(read.level in LEVELS and read.status in STATUSES, "labels")
            require(isinstance(read.cipher, str) and isinstance(read.reason, str), "labels")
            sizes = [read.flash_bytes, read.static_ram_bytes]
            require(are_counts(sizes) if read.status == "ok" else sizes == [None, None], "sizes")
        return read
