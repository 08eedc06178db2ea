"""The algorithms outside mbedTLS that tlscost ships, each family a file of harness/algorithms."""

from tlscost.tls.primitives import Operation, catalogue

OUTSIDE = "outside"  # the kind of them all
OWN = "own"  # the family of a user's operations

_BLOCK_BYTES = {
    "rc5": {"rc5_setkey": 0, "rc5_encrypt": 8, "rc5_decrypt": 8},
    "idea": {
        **dict.fromkeys(("idea_setkey_encrypt", "idea_setkey_decrypt"), 0),
        **dict.fromkeys(("idea_encrypt", "idea_decrypt"), 8),
    },
    "blake2s": {"blake2s": 1},
    "blake2b": {"blake2b": 1},
    "ascon": {
        f"{stem}_{direction}": 1
        for stem in ("ascon", "ascon_aead128")
        for direction in ("encrypt", "decrypt")
    },
}
SHIPPED = {
    name: Operation(name, family, OUTSIDE, block_bytes, is_default=False)
    for family, operations in _BLOCK_BYTES.items()
    for name, block_bytes in operations.items()
}


def known_operations() -> dict[str, Operation]:
    """mbedTLS's, and these."""
    return {**catalogue(), **SHIPPED}
