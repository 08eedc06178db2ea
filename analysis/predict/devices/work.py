"""What kind of work a count of instructions was, as far as a profile tells kinds apart."""

import re
from dataclasses import dataclass

from tlscost.analysis.predict.devices.shares import Counted
from tlscost.tls.groups import GROUPS

OTHER = "other"
# An accelerator takes over tasks, and the cycles of an instruction belong to a kind of code.
KIND_OF_TASK = {
    **dict.fromkeys(("rsa_public", "rsa_private", "dh"), "bignum"),
    "ecc": "curves",
    "p256m": "p256m",
    **dict.fromkeys(("aes", "ghash", "other_cipher"), "ciphers"),
    **dict.fromkeys(("sha1", "sha256", "sha512", "other_hash"), "hashes"),
    OTHER: OTHER,
}
KINDS = tuple(dict.fromkeys(KIND_OF_TASK.values()))
# The size of these is the bits of a key, and that of the others the bytes of one call.
SIZED_IN_BITS = ("rsa_public", "rsa_private", "dh", "ecc", "p256m")

_HASHES = {"sha": "sha1", "sha1": "sha1", "sha224": "sha256", "sha256": "sha256"}
_HASHES |= {"sha384": "sha512", "sha512": "sha512", "md5": "other_hash"}


@dataclass(frozen=True)
class Part:
    task: str
    size: int
    share: float = 1.0  # of the work's instructions

    @property
    def kind(self) -> str:
        return KIND_OF_TASK[self.task]


Work = tuple[Part, ...]
OTHER_WORK: Work = (Part(OTHER, 0),)


def primitive_work(operation: str, size_bytes: int | None, counted: Counted) -> Work:
    """By its name in `tlscost primitives`. One that it does not know is `other`."""
    size, words = size_bytes or 0, operation.split("_")
    if "setkey" in words:
        return OTHER_WORK
    if key := re.fullmatch(r"(rsa|dh)([0-9]{3,5})", words[0]):
        is_public = "encrypt" in words or "verify" in words
        task = "dh" if key[1] != "rsa" else "rsa_public" if is_public else "rsa_private"
        return (Part(task, int(key[2])),)
    if words[0] == "p256m":
        return (Part("p256m", 256),)
    if words[0] in ("ecdsa", "ecdh", "x25519"):
        bits = re.search(r"(?:^|_)(?:x25519|p([0-9]{3}))", operation)
        return (Part("ecc", int(bits[1] or 255) if bits else 0),)
    if re.fullmatch(r"aes(128|192|256)", words[0]):
        if "gcm" in words:
            return record_work(f"aes-{words[0][3:]}-gcm", size, counted)
        return (Part("aes", size),)
    if words[0].startswith(("chacha", "rc4")):
        return (Part("other_cipher", size),)
    digest = _HASHES.get(operation.removeprefix("hmac_"))
    return (Part(digest, size),) if digest else OTHER_WORK


def record_work(cipher: str, size_bytes: int, counted: Counted) -> Work:
    """Protecting or opening one record. `cipher` is a suite's, such as AES-128-CBC-SHA256."""
    words = cipher.lower().split("-")
    if words[0] == "null":
        return (Part(_HASHES[words[-1]], size_bytes),)
    task = "aes" if words[0] == "aes" else "other_cipher"
    if "ccm" in words or "poly1305" in words:
        return (Part(task, size_bytes),)
    authenticator = "ghash" if "gcm" in words else words[-1]
    share = counted.cipher_share("-".join(words[:2]).removesuffix("-cbc"), authenticator)
    other = _HASHES.get(authenticator, authenticator)
    return Part(task, size_bytes, share), Part(other, size_bytes, 1 - share)


def key_bits(key: str) -> int | None:
    """Of a group's name, or of a key as a manifest describes it: `secp256r1`, `RSA-2048`."""
    if key in GROUPS:
        return GROUPS[key].bits
    number = re.match(r"(?:RSA-|dh|ffdhe)([0-9]{3,5})", key)
    return int(number[1]) if number else None
