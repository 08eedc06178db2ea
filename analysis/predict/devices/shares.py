"""How a record's instructions divide between its cipher and what authenticates it."""

from typing import NamedTuple

from tlscost.errors import InputError
from tlscost.store.manifest import Manifest
from tlscost.targets import Target

_CORES = ("esp32c3", "cortex-m0", "cortex-m4")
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


class Counted(NamedTuple):
    """The code whose instructions were counted."""

    target: Target
    library: str  # mbedTLS's version

    @staticmethod
    def of(manifest: Manifest) -> "Counted":
        return Counted(manifest.target, manifest.library.version)

    def cipher_share(self, cipher: str, authenticator: str) -> float:
        """`cipher` is without its mode, as `aes-128`; the other is `ghash` or a suite's hash."""
        counted_as = self.target.chip.counted_as if self.target.chip else self.target.name
        if counted_as not in _CORES:
            raise InputError(
                f"tlscost does not know how a record's cost divides between its cipher and its "
                f"hash on the {self.target}, and so cannot predict its time. Use a profile and "
                f"results of one of {', '.join(_CORES)}."
            )
        core = _CORES.index(counted_as)
        series = not self.library.startswith("2.")
        own, other = (_PER_BYTE[name][core][series] for name in (cipher, authenticator))
        return own / (own + other)
