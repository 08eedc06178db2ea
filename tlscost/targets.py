"""Where a sweep can run."""

from collections.abc import Collection

from tlscost.errors import InputError

HOST = "host"
EMULATED = ("esp32c3", "cortex-m0", "cortex-m4")
BOARDS = ("esp32", "esp32s3", "esp32c3")
TARGETS = tuple(dict.fromkeys((HOST, *EMULATED, *BOARDS)))
# The target that answers a question about flash, when the user names none.
DEFAULT_DEVICE = "esp32c3"


def parse_target(text: str) -> str:
    """`ESP32-C3` and `cortex_m4` are understood."""

    def bare(name: str) -> str:
        return "".join(filter(str.isalnum, name.lower()))

    for target in TARGETS:
        if bare(target) == bare(text):
            return target
    raise InputError(f"unknown target '{text[:40]}'. Choose from {', '.join(TARGETS)}.")


def shares_sha_unit(chip: str, accelerators: Collection[str]) -> bool:
    """The classic ESP32's unit stays with one hash until that ends, and the client's come first."""
    return chip == "esp32" and "sha" in accelerators
