"""What keeps a configuration from being sound, and so from being recommended unasked."""

import re
from enum import Enum
from functools import cache

from tlscost.analysis.data.axes import is_weaker
from tlscost.emit.settings import keys_of
from tlscost.store.cell import Cell
from tlscost.store.manifest import Manifest
from tlscost.tls.levels import LEVELS
from tlscost.tls.suites import Suite

SOUND = (
    "forward secrecy, AES or ChaCha20 with a 128-bit tag, keys of at least RSA-2048 or P-256, "
    "and nothing deprecated"
)

_NORMAL = LEVELS["normal"]
_LEAST_PSK_BYTES = 16


class Risk(Enum):
    """Its name in a list, and what it means for a product. The gravest come first."""

    NO_ENCRYPTION = "no encryption", "anyone can read the traffic"
    BROKEN_CIPHER = "a broken cipher or hash", "RC4, DES and MD5 are not safe"
    SMALL_BLOCKS = "3DES", "its 64-bit blocks leak data, and mbedTLS 3.6 no longer has it"
    SMALL_KEYS = "keys too small to ship", "they are weaker than RSA-2048 or P-256"
    SMALL_GROUP = "a group too small to ship", "it is weaker than P-256 or ffdhe2048"
    SMALL_PSK = "a pre-shared key too small to ship", f"it has under {_LEAST_PSK_BYTES} bytes"
    NO_FORWARD_SECRECY = "no forward secrecy", "one leaked key opens all recorded traffic"
    KEY_TRANSPORT = "RSA key transport", "the IETF forbids it, and mbedTLS 4 no longer has it"
    FINITE_FIELD_DH = "finite-field DH", "the IETF forbids it, and mbedTLS 4 no longer has it"
    STATIC_ECDH = "static ECDH", "the IETF discourages it, and mbedTLS 4 no longer has it"
    DEPRECATED_CURVE = "secp256k1", "the IETF has deprecated that curve for TLS"
    CBC = "CBC", "it needs encrypt-then-MAC, which the other side may decline"
    SHORT_TAG = "a short tag", "64 bits, so records are easier to forge"
    RARE_CIPHER = "a rare cipher", "few servers accept Camellia or ARIA"
    UNKNOWN_KEYS = "keys of unknown size", "these results do not describe the certificates"

    @property
    def label(self) -> str:
        return self.value[0]

    @property
    def meaning(self) -> str:
        return self.value[1]


Risks = tuple[Risk, ...]


def risks_of(cell: Cell, manifest: Manifest) -> Risks:
    """None, if it is sound. A resumed connection has the labels of its full handshake."""
    suite, offer = cell.suite, manifest.offer
    server, client = (keys_of(cell, manifest.certificates, peer) for peer in ("server", "client"))
    found = suite_risks(suite) + _key_risks(cell.level, cell.group, *server, *client)
    if suite.has_psk and offer and 0 < offer.psk_bytes < _LEAST_PSK_BYTES:
        found += (Risk.SMALL_PSK,)
    if suite.has_certificate and not server:
        found += (Risk.UNKNOWN_KEYS,)
    return _gravest_first(found)


@cache
def _key_risks(level: str, group: str, *keys: str) -> Risks:
    rules = {
        # A pre-shared key is the same at every level, so plain PSK has no other key to be small.
        Risk.SMALL_KEYS: any(map(_is_small, keys)) or (level == "low" and bool(group)),
        Risk.SMALL_GROUP: level != "low" and _is_small(group),
        Risk.DEPRECATED_CURVE: "secp256k1" in (group, *keys),
    }
    return tuple(risk for risk, holds in rules.items() if holds)


@cache
def _gravest_first(risks: Risks) -> Risks:
    return tuple(risk for risk in Risk if risk in risks)


def labels(risks: Risks) -> str:
    return "; ".join(risk.label for risk in risks)


@cache
def suite_risks(suite: Suite) -> Risks:
    words = set(suite.cipher.split("-"))
    rules = {
        Risk.NO_ENCRYPTION: "NULL" in words,
        Risk.BROKEN_CIPHER: words & {"RC4", "DES", "MD5"},
        Risk.SMALL_BLOCKS: "3DES" in words,
        Risk.NO_FORWARD_SECRECY: not suite.forward_secrecy,
        Risk.KEY_TRANSPORT: suite.has_key_transport,
        Risk.FINITE_FIELD_DH: suite.agreement == "DH",
        Risk.STATIC_ECDH: suite.has_static_ecdh,
        Risk.CBC: suite.is_cbc,
        Risk.SHORT_TAG: "CCM-8" in suite.cipher,
        Risk.RARE_CIPHER: words & {"CAMELLIA", "ARIA"},
    }
    return tuple(risk for risk, holds in rules.items() if holds)


def _is_small(key_or_group: str) -> bool:
    if modulus := re.match(r"(?:RSA-|dh)([0-9]{1,5})", key_or_group):
        return int(modulus[1]) < _NORMAL.modulus_bits
    return is_weaker(key_or_group, _NORMAL.name)
