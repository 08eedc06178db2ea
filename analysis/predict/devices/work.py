"""What kind of work a count of instructions was, as far as a profile tells kinds apart."""

import re
from dataclasses import dataclass
from typing import NamedTuple

from tlscost.errors import InputError
from tlscost.metrics import PEERS
from tlscost.store.cell import Cell
from tlscost.store.manifest import Manifest
from tlscost.targets import Target
from tlscost.tls.groups import GROUPS
from tlscost.tls.levels import LEVELS
from tlscost.tls.libraries import MBEDTLS, WOLFSSL, series_of
from tlscost.tls.primitives import catalogue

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
_TASKS = {
    **dict.fromkeys(("rsa_sign", "rsa_decrypt"), "rsa_private"),
    **dict.fromkeys(("rsa_verify", "rsa_encrypt", "chain_rsa_verify"), "rsa_public"),
    **dict.fromkeys(("ecdsa_sign", "ecdsa_verify", "chain_ecdsa_verify"), "ecc"),
    **dict.fromkeys(("ecdh_keygen", "ecdh_secret"), "ecc"),
    **dict.fromkeys(("dh_keygen", "dh_secret"), "dh"),
}
_HASHING = ("prf", "finished_write", "finished_parse", "cookie")
# Key derivation hashes a block or two in each call, and a Finished is as short.
_SHORT_BYTES = 64
# Every level's CA has a key of this level.
_CA = LEVELS["normal"]


_CORES = ("esp32c3", "cortex-m0", "cortex-m4")
# Which of a core's two figures stands for each series of a library.
_SERIES = {
    **{(MBEDTLS, f"2.{minor}"): 0 for minor in range(7, 29)},
    **{(MBEDTLS, f"3.{minor}"): 1 for minor in range(7)},
    # 4.x moved 3.6's ciphers and hashes to another folder, and kept their code.
    **{(MBEDTLS, f"4.{minor}"): 1 for minor in range(2)},
}
# Instructions for each byte in the reference results' records: on each core, in 2.28 and in 3.6.
# Where one series has no such suite, it has the other's figure.
_PER_BYTE = {
    "aes-128": ((77, 74), (95, 91), (49, 48)),
    "aes-192": ((88, 85), (110, 106), (57, 56)),  # in no suite, and so halfway
    "aes-256": ((99, 96), (125, 120), (64, 64)),
    "camellia-128": ((114, 126), (126, 132), (64, 61)),
    "camellia-256": ((146, 158), (163, 169), (83, 79)),
    "aria-128": ((158, 158), (160, 160), (90, 90)),
    "aria-256": ((205, 205), (206, 206), (119, 119)),
    "3des-ede": ((316, 316), (492, 492), (203, 203)),
    "des": ((123, 123), (184, 184), (76, 76)),
    "rc4-128": ((15, 15), (13, 13), (15, 15)),
    "ghash": ((77, 304), (102, 350), (57, 58)),
    "md5": ((26, 22), (33, 27), (12, 11)),
    "sha": ((38, 36), (53, 47), (21, 20)),
    "sha256": ((78, 77), (120, 114), (48, 45)),
    "sha384": ((119, 117), (183, 174), (84, 81)),
}


def _core_of(target: Target) -> str:
    return target.chip.counted_as if target.chip else target.name


def require_shares(target: Target, cipher: str) -> None:
    """Refuses, before anything is measured, a core whose records could not be turned into time."""
    words = cipher.lower().split("-")
    if _core_of(target) not in _CORES and not _is_one_task(words):
        raise InputError(
            f"tlscost does not know how the cost of {cipher} divides between its cipher and its "
            f"hash on the {target}, and so cannot predict its time. Leave out --device, or use a "
            f"profile for one of {', '.join(_CORES)}."
        )


def _is_one_task(cipher_words: list[str]) -> bool:
    return not {"null", "ccm", "poly1305"}.isdisjoint(cipher_words)


class CountedCode(NamedTuple):
    """The code whose instructions were counted."""

    target: Target
    library_name: str
    version: str

    @staticmethod
    def of(manifest: Manifest) -> "CountedCode":
        return CountedCode(manifest.target, manifest.library_name, manifest.library.version)

    def cipher_share(self, cipher: str, authenticator: str) -> float:
        """`cipher` is without its mode, as `aes-128`; the other is `ghash` or a suite's hash."""
        core = _core_of(self.target)
        series = _SERIES.get((self.library_name, series_of(self.version)))
        if core not in _CORES or series is None:
            raise InputError(
                "tlscost does not know how a record's cost divides between its cipher and its "
                f"hash in {self.library_name} {self.version[:20]} on the {self.target}, and so "
                "cannot predict its time. Use results of mbedTLS 2.7 to 4.1, and a profile, for "
                f"one of {', '.join(_CORES)}."
            )
        figures = (_PER_BYTE[name][_CORES.index(core)][series] for name in (cipher, authenticator))
        ciphering, authenticating = figures
        return ciphering / (ciphering + authenticating)


@dataclass(frozen=True)
class WorkPart:
    task: str
    size: int
    share: float = 1.0  # of the work's instructions

    @property
    def kind(self) -> str:
        return KIND_OF_TASK[self.task]


Work = tuple[WorkPart, ...]
OTHER_WORK: Work = (WorkPart(OTHER, 0),)


def primitive_work(operation: str, size_bytes: int | None, counted: CountedCode) -> Work:
    """By its name in `tlscost primitives`. No accelerator takes over a user's algorithm."""
    size, words = size_bytes or 0, operation.split("_")
    if "setkey" in words or operation not in catalogue():
        return OTHER_WORK
    if key := re.fullmatch(r"(rsa|dh)([0-9]{3,5})", words[0]):
        is_public = "encrypt" in words or "verify" in words
        task = "dh" if key[1] != "rsa" else "rsa_public" if is_public else "rsa_private"
        return (WorkPart(task, int(key[2])),)
    if words[0] == "p256m":
        return (WorkPart("p256m", 256),)
    if words[0] in ("ecdsa", "ecdh", "x25519"):
        bits = re.search(r"(?:^|_)(?:x25519|p([0-9]{3}))", operation)
        return (WorkPart("ecc", int(bits[1] or 255) if bits else 0),)
    if re.fullmatch(r"aes(128|192|256)", words[0]):
        if "gcm" in words:
            return record_work(f"aes-{words[0][3:]}-gcm", size, counted)
        return (WorkPart("aes", size),)
    if words[0].startswith(("chacha", "rc4")):
        return (WorkPart("other_cipher", size),)
    digest = _HASHES.get(operation.removeprefix("hmac_"))
    return (WorkPart(digest, size),) if digest else OTHER_WORK


def record_work(cipher: str, size_bytes: int, counted: CountedCode) -> Work:
    """Protecting or opening one record. `cipher` is a suite's, such as AES-128-CBC-SHA256."""
    words = cipher.lower().split("-")
    if words[0] == "null":
        return (WorkPart(_HASHES[words[-1]], size_bytes),)
    task = "aes" if words[0] == "aes" else "other_cipher"
    # No accelerator is taken to help wolfSSL, and its range is wider than any split would move it.
    if _is_one_task(words) or counted.library_name == WOLFSSL:
        return (WorkPart(task, size_bytes),)
    authenticator = "ghash" if "gcm" in words else words[-1]
    share = counted.cipher_share("-".join(words[:2]).removesuffix("-cbc"), authenticator)
    other = _HASHES.get(authenticator, authenticator)
    return WorkPart(task, size_bytes, share), WorkPart(other, size_bytes, 1 - share)


def key_bits(key: str) -> int | None:
    """Of a group's name, or of a key as a manifest describes it: `secp256r1`, `RSA-2048`."""
    if key in GROUPS:
        return GROUPS[key].bits
    number = re.match(r"(?:RSA-|dh|ffdhe)([0-9]{3,5})", key)
    return int(number[1]) if number else None


def operation_work(operation: str, cell: Cell, peer: str, manifest: Manifest) -> Work:
    if task := _TASKS.get(operation):
        sizes = _key_sizes(operation, cell, peer, manifest)
        # A chain's signatures are counted together. Each costs about the square of its key's size.
        whole = sum(bits**2 for bits in sizes)
        return tuple(WorkPart(task, bits, bits**2 / whole) for bits in sizes)
    if operation.startswith("record_"):
        return record_work(cell.suite.cipher, _SHORT_BYTES, CountedCode.of(manifest))
    if operation in _HASHING:
        task = "sha512" if cell.suite.cipher.endswith("384") else "sha256"
        return (WorkPart(task, _SHORT_BYTES),)
    return OTHER_WORK


def _key_sizes(operation: str, cell: Cell, peer: str, manifest: Manifest) -> list[int]:
    """Where a user's chain does not tell, those of the level `normal`."""
    is_chain, is_curve = operation.startswith("chain_"), _TASKS[operation] == "ecc"
    level = _CA if is_chain else LEVELS.get(cell.level, _CA)
    usual = level.curve_bits if is_curve else level.modulus_bits
    if operation.startswith(("ecdh_", "dh_")):
        return [key_bits(cell.group) or usual]
    (other,) = set(PEERS) - {peer}
    owner = peer if operation.endswith(("_sign", "_decrypt")) else other
    keys = [] if cell.level in LEVELS else manifest.certificates.keys_of(cell, owner)
    used = keys[1:] if is_chain else keys[:1]
    return [key_bits(key) or usual for key in used if key.startswith("RSA") != is_curve] or [usual]


@dataclass(frozen=True)
class Observation:
    """Work that was both counted in an emulator and timed on a board."""

    label: str
    work: Work
    instructions: float
    cycles: float
