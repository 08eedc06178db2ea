"""What one line of `footprints.jsonl` holds: the size of one linked program."""

import json
from dataclasses import dataclass
from typing import NamedTuple

from tlscost.metrics import PEERS
from tlscost.store.cell_filter import group_choice
from tlscost.store.measurements import STATUSES, Cell, are_counts, require, well_formed
from tlscost.tls.groups import OF_THE_LEVEL
from tlscost.tls.levels import LEVEL_NAMES, OWN
from tlscost.tls.protocols import CLIENT_AUTHS, PROTOCOLS, RESUMPTIONS, TLS12, TLS13, Variant
from tlscost.tls.suites import KEY_EXCHANGES

_GCM, _CBC = "AES-128-GCM-SHA256", "AES-128-CBC-SHA256"


class FootprintKey(NamedTuple):
    """One peer that can make one kind of connection. If it resumes, it makes the first one too."""

    key_exchange: str
    peer: str
    level: str
    cipher: str
    protocol: str = Variant().protocol
    resume: str = Variant().resume
    client_auth: str = Variant().client_auth
    group: str = ""  # where that is not the level's; `own` has none

    @staticmethod
    def of(cell: Cell, peer: str) -> "FootprintKey":
        suite = cell.suite
        group = cell.group * (cell.level == OWN or group_choice(cell) != OF_THE_LEVEL)
        return FootprintKey(
            suite.key_exchange, peer, cell.level, suite.cipher, *cell.variant, group
        )

    @property
    def usual(self) -> "FootprintKey":
        """With the cipher that its key exchange is always linked with."""
        has_gcm = self.protocol == TLS13 or self.key_exchange != "ECDHE-PSK"
        return self._replace(cipher=_GCM if has_gcm else _CBC)

    @property
    def issues_tickets(self) -> bool:
        return (self.peer, self.resume) == ("server", "ticket")

    @property
    def carrier(self) -> "FootprintKey":
        """The small program that shows what the cipher adds.

        TLS 1.3 reaches a cipher through PSA as well, and tickets keep AES-GCM beside any other.
        """
        peer, resume = ("server", "ticket") if self.issues_tickets else ("client", "none")
        protocol = TLS13 if self.protocol == TLS13 else TLS12
        return FootprintKey("PSK", peer, self.level, self.cipher, protocol, resume)

    @property
    def terms(self) -> tuple["FootprintKey", "FootprintKey", "FootprintKey"]:
        """The first two sizes less the third predict this one."""
        return self.usual, self.carrier, self.usual.carrier


@dataclass(frozen=True)
class Footprint:
    key: FootprintKey
    status: str = "ok"
    reason: str = ""
    flash_bytes: int | None = None
    static_ram_bytes: int | None = None

    def to_fields(self) -> dict[str, object]:
        return self.key._asdict() | {name: v for name, v in vars(self).items() if name != "key"}

    def to_line(self) -> str:
        return json.dumps(self.to_fields(), separators=(",", ":")) + "\n"

    @staticmethod
    def from_line(line: str) -> "Footprint":
        """Raises ValueError for anything but a whole, well-formed footprint."""
        with well_formed():
            fields = json.loads(line)
            key = FootprintKey(**{n: fields.pop(n) for n in FootprintKey._fields if n in fields})
            read = Footprint(key, **fields)
            require(all(isinstance(label, str) for label in (*key, read.reason)), "labels")
            require(key.key_exchange in KEY_EXCHANGES and key.peer in PEERS, "labels")
            require(key.level in LEVEL_NAMES and read.status in STATUSES, "labels")
            require(key.protocol in PROTOCOLS and key.resume in RESUMPTIONS, "labels")
            require(key.client_auth in CLIENT_AUTHS, "labels")
            sizes = [read.flash_bytes, read.static_ram_bytes]
            require(are_counts(sizes) if read.status == "ok" else sizes == [None, None], "sizes")
        return read
