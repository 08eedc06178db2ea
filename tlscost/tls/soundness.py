"""What keeps a configuration from being sound, and so from being recommended unasked."""

from enum import Enum
from functools import cache

from tlscost.tls.suites import Suite

SOUND = (
    "forward secrecy, AES or ChaCha20 with a 128-bit tag, keys of at least RSA-2048 or P-256, "
    "and nothing deprecated"
)

LEAST_PSK_BYTES = 16


class Risk(Enum):
    """Its name in a list, and what it means for a product. The gravest come first."""

    NO_ENCRYPTION = "no encryption", "anyone can read the traffic"
    BROKEN_CIPHER = "a broken cipher or hash", "RC4, DES and MD5 are not safe"
    SMALL_BLOCKS = "3DES", "its 64-bit blocks leak data, and mbedTLS 3.6 no longer has it"
    SMALL_KEYS = "keys too small to ship", "they are weaker than RSA-2048 or P-256"
    SMALL_GROUP = "a group too small to ship", "it is weaker than P-256 or ffdhe2048"
    SMALL_PSK = "a pre-shared key too small to ship", f"it has under {LEAST_PSK_BYTES} bytes"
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
