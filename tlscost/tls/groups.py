"""The groups in which two peers can agree on a key."""

import re
from dataclasses import dataclass

from tlscost.errors import InputError

# In a list of groups, this stands for the one that a configuration's level has.
OF_THE_LEVEL = "level"


@dataclass(frozen=True)
class Group:
    name: str  # as IANA spells it
    agreement: str  # `ECDH`, `DH`, or `hybrid` for ECDH and a post-quantum KEM side by side
    bits: int  # of the curve or the modulus
    in_tls13: bool = False
    curve: str = ""  # a hybrid's two parts
    kem: str = ""

    @property
    def suite_agreement(self) -> str:
        """That of the suites which take it."""
        return "ECDH" if self.kem else self.agreement


GROUPS = {
    group.name: group
    for group in (
        Group("x25519", "ECDH", 255, in_tls13=True),
        Group("x448", "ECDH", 448, in_tls13=True),
        *(Group(f"secp{bits}r1", "ECDH", bits, bits >= 256) for bits in (192, 224, 256, 384, 521)),
        *(Group(f"secp{bits}k1", "ECDH", bits) for bits in (192, 224, 256)),
        *(Group(f"brainpoolP{bits}r1", "ECDH", bits) for bits in (256, 384, 512)),
        *(Group(f"ffdhe{bits}", "DH", bits) for bits in (2048, 3072, 4096, 6144, 8192)),
        Group("X25519MLKEM768", "hybrid", 255, True, "x25519", "ML-KEM-768"),
        Group("SecP256r1MLKEM768", "hybrid", 256, True, "secp256r1", "ML-KEM-768"),
    )
}

_SPELLINGS = {
    **{name.lower(): name for name in (*GROUPS, OF_THE_LEVEL)},
    **{
        f"{prefix}{bits}": f"secp{bits}r1"
        for bits in (192, 224, 256, 384, 521)
        for prefix in ("p", "nistp")
    },
    "prime192v1": "secp192r1",
    "prime256v1": "secp256r1",
    "curve25519": "x25519",
    "curve448": "x448",
}


def is_hybrid(name: str) -> bool:
    return name in GROUPS and bool(GROUPS[name].kem)


def parse_groups(text: str) -> list[str]:
    """The groups in a list, in the order given. `P-256` and `prime256v1` are understood."""
    names = []
    for word in re.split(r"[\s,:;]+", text.strip(" \t,:;")):
        name = _SPELLINGS.get(re.sub(r"[_-]", "", word.lower()))
        if name is None:
            raise InputError(
                f"--groups '{word[:40]}' is unknown. Choose from {', '.join(GROUPS)}, "
                f"or '{OF_THE_LEVEL}' for each level's own."
            )
        names.append(name)
    return list(dict.fromkeys(names))
