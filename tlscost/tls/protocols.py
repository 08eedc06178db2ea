"""The ways to connect with one suite: protocol, resumption and client authentication."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from tlscost.errors import InputError

# The first of each is the default.
TLS12, TLS13, DTLS12, DTLS13 = PROTOCOLS = ("tls1.2", "tls1.3", "dtls1.2", "dtls1.3")
RESUMPTIONS = ("none", "id", "ticket")
CLIENT_AUTHS = ("no", "yes")

PROTOCOL_NAMES = {TLS12: "TLS 1.2", TLS13: "TLS 1.3", DTLS12: "DTLS 1.2", DTLS13: "DTLS 1.3"}


def has_tls13_handshake(protocol: str) -> bool:
    """And with that its suites, its groups and its tickets."""
    return protocol in (TLS13, DTLS13)


def uses_datagrams(protocol: str) -> bool:
    return protocol in (DTLS12, DTLS13)


class Variant(NamedTuple):
    protocol: str = PROTOCOLS[0]
    resume: str = RESUMPTIONS[0]
    client_auth: str = CLIENT_AUTHS[0]

    @property
    def rank(self) -> tuple[int, int, int]:
        """Raises ValueError for an unknown choice."""
        return (
            PROTOCOLS.index(self.protocol),
            RESUMPTIONS.index(self.resume),
            CLIENT_AUTHS.index(self.client_auth),
        )

    @property
    def words(self) -> str:
        """As `TLS 1.3, resumed by ticket, with a client certificate`."""
        parts = [
            PROTOCOL_NAMES[self.protocol],
            f"resumed by {self.resume}" if self.resume != "none" else "",
            "with a client certificate" if self.client_auth == "yes" else "",
        ]
        return ", ".join(filter(None, parts))


def parse_choices(flag: str, text: str, choices: Sequence[str]) -> list[str]:
    """The choices in a comma-separated list, in their own order. `TLSv1.3` is understood."""

    def bare(word: str) -> str:
        return re.sub(r"[\s._-]|(?<=tls)v", "", word.lower())

    words = {bare(word): word.strip() for word in text.split(",") if word.strip()}
    unknown = sorted(words.keys() - {*map(bare, choices), "all"})
    if unknown or not words:
        shown = words[unknown[0]] if unknown else text
        raise InputError(
            f"{flag} '{shown[:40]}' is unknown. "
            f"Choose from {', '.join(choices)} or all, with commas between them."
        )
    return [choice for choice in choices if bare(choice) in words or "all" in words]
