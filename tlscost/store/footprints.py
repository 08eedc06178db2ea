"""What one line of `footprints.jsonl` holds: the size of one linked program."""

from typing import NamedTuple

from msgspec import UNSET, UnsetType

from tlscost.metrics import PEERS
from tlscost.store.cell import Cell, check_labels, group_choice
from tlscost.store.measurements import STATUSES, Entry
from tlscost.store.schema import Count, require, require_known
from tlscost.tls.groups import OF_THE_LEVEL
from tlscost.tls.levels import OWN
from tlscost.tls.protocols import TLS12, TLS13, Variant, has_tls13_handshake
from tlscost.tls.suites import KEY_EXCHANGES

WHOLE_SIZES = ("whole_flash_bytes", "whole_static_ram_bytes")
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
        group = cell.group if cell.level == OWN or group_choice(cell) != OF_THE_LEVEL else ""
        return FootprintKey(
            suite.key_exchange, peer, cell.level, suite.cipher, *cell.variant, group
        )

    @property
    def usual(self) -> "FootprintKey":
        """With the cipher that its key exchange is always linked with."""
        has_gcm = has_tls13_handshake(self.protocol) or self.key_exchange != "ECDHE-PSK"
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
        protocol = TLS13 if has_tls13_handshake(self.protocol) else TLS12
        return FootprintKey("PSK", peer, self.level, self.cipher, protocol, resume)

    @property
    def terms(self) -> tuple["FootprintKey", "FootprintKey", "FootprintKey"]:
        """The first two sizes less the third predict this one."""
        return self.usual, self.carrier, self.usual.carrier


class Footprint(Entry, frozen=True, omit_defaults=False):
    """Its first fields are those of its key."""

    key_exchange: str
    peer: str
    level: str
    cipher: str
    protocol: str = Variant().protocol
    resume: str = Variant().resume
    client_auth: str = Variant().client_auth
    group: str = ""
    status: str = "ok"
    reason: str = ""
    flash_bytes: Count | None = None
    static_ram_bytes: Count | None = None
    # Of a user's configuration with all that it has, and otherwise not written.
    whole_flash_bytes: Count | UnsetType = UNSET
    whole_static_ram_bytes: Count | UnsetType = UNSET

    @property
    def key(self) -> FootprintKey:
        return FootprintKey._make(getattr(self, name) for name in FootprintKey._fields)

    def check(self) -> None:
        require_known("key exchange", self.key_exchange, KEY_EXCHANGES)
        require_known("status", self.status, STATUSES)
        check_labels(self.level, Variant(self.protocol, self.resume, self.client_auth))
        require(self.peer in PEERS, "peer")
        for size in (self.flash_bytes, self.static_ram_bytes):
            require((size is not None) == (self.status == "ok"), "sizes")
