"""What a user brings. This module is light, so that every command can import it."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class PeerFiles:
    """One peer's files."""

    chain: Path | None = None
    key: Path | None = None
    ca: Path | None = None


@dataclass(frozen=True, kw_only=True)
class UserCredentials:
    server: PeerFiles
    client: PeerFiles
    server_name: str | None
    connect: str | None = None
    request: Path | None = None
    alpn: tuple[str, ...] = ()
    psk_file: Path | None = None
    psk_identity: str = ""
