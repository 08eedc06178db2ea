"""The four security levels."""

from dataclasses import dataclass

from tlscost.errors import InputError


@dataclass(frozen=True)
class Level:
    name: str
    modulus_bits: int
    curve: str
    curve_bits: int
    dh_group: str
    ecdh_group: str = ""  # where that is not the curve of the keys


LEVELS = {
    level.name: level
    for level in (
        Level("low", 1024, "secp192k1", 192, "dh1024"),
        Level("normal", 2048, "secp256r1", 256, "ffdhe2048"),
        Level("high", 4096, "secp384r1", 384, "ffdhe4096"),
        Level("very-high", 8192, "secp521r1", 521, "ffdhe8192"),
    )
}
# In a configuration's `level`: the certificates were the user's own, or their server's.
OWN = "own"
LEVEL_NAMES = (*LEVELS, OWN)
# The pre-shared key is the same size at every level.
PSK_BYTES = 32


def parse_levels(text: str) -> list[Level]:
    """The levels in a comma-separated list, lowest first."""
    names = {"-".join(word.lower().replace("_", " ").split()) for word in text.split(",")} - {""}
    unknown = names - {*LEVELS, "all"}
    if unknown or not names:
        raise InputError(
            f"unknown level '{min(unknown, default=text)}'. "
            f"Choose from {', '.join(LEVELS)}, with commas between them."
        )
    return [level for level in LEVELS.values() if level.name in names or "all" in names]
