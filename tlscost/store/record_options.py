"""Settings of every connection in a results folder. `compare` sets two folders side by side."""

from dataclasses import asdict, dataclass

from tlscost.store.manifest import Manifest

SECTION = "link"
FRAGMENT_SIZES = (512, 1024, 2048, 4096)


@dataclass(frozen=True, kw_only=True)
class LinkSettings:
    """Zero turns each off."""

    mtu_bytes: int = 0  # DTLS: the largest datagram
    connection_id_bytes: int = 0  # DTLS: the length of each peer's id
    max_fragment_bytes: int = 0  # the record size that the client asks for
    restart_operations: int = 0  # the most curve operations in one step

    @property
    def sections(self) -> dict[str, dict[str, int]]:
        """Its part of a manifest: nothing, unless a setting is on."""
        chosen = {name: value for name, value in asdict(self).items() if value}
        return {SECTION: chosen} if chosen else {}

    @staticmethod
    def of(manifest: Manifest) -> "LinkSettings":
        stored = manifest.get(SECTION, {})
        return LinkSettings(**{name: stored.get(name, 0) for name in asdict(LinkSettings())})

    @property
    def words(self) -> str:
        parts = [
            f"datagrams of at most {self.mtu_bytes:,} bytes" * bool(self.mtu_bytes),
            f"connection ids of {self.connection_id_bytes} bytes" * bool(self.connection_id_bytes),
            f"fragments of {self.max_fragment_bytes:,} bytes" * bool(self.max_fragment_bytes),
            f"curve operations that pause after {self.restart_operations:,}"
            * bool(self.restart_operations),
        ]
        return ", ".join(filter(None, parts))
