"""The commands that make the program measure an operation: first its key, then the work."""

import re
import tempfile
import zlib
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache as remembered
from pathlib import Path

from tlscost.errors import InputError
from tlscost.profiler import processes
from tlscost.profiler.credentials.generated import Credentials
from tlscost.profiler.platforms.serial.cell_runner import deadline_s
from tlscost.profiler.platforms.serial.load import load_fields
from tlscost.profiler.platforms.serial.requests import Commands, load_commands
from tlscost.store.load import LoadCase
from tlscost.store.primitives import WARM
from tlscost.tls.levels import LEVELS
from tlscost.tls.primitives import Operation

# These take their keys from the level's credentials. The others' come from a vector or the seed.
FAMILIES_WITH_CREDENTIALS = ("rsa", "dh")


@dataclass(frozen=True)
class Case:
    operation: Operation
    size_bytes: int | None

    @property
    def is_brief(self) -> bool:
        """If so, a cold cache or the reading of a timer would show in its cost."""
        return self.operation.kind != "public_key"

    @property
    def rough_instructions(self) -> float:
        """With its checks: a guide for deadlines and for the time left, never a result."""
        operation, level = self.operation, LEVELS.get(self.operation.level, LEVELS["normal"])
        if self.is_brief:
            return 1e7 + 1000 * (self.size_bytes or 0)
        if operation.family in FAMILIES_WITH_CREDENTIALS:
            return (2e9 if operation.family == "dh" else 5e8) * (level.modulus_bits / 2048) ** 3
        return 2e8 * (level.curve_bits / 256) ** 2


@dataclass(frozen=True)
class Orders:
    credentials: Mapping[str, Credentials]
    seed: int
    timeout_s: float | None = None

    def of(
        self,
        case: Case,
        *,
        samples: int = 1,
        runs: int = 1,
        fresh_states: bool = False,
        check: bool = True,
        load: LoadCase | None = None,
    ) -> Commands:
        operation, key = case.operation, b""
        if operation.level and operation.family in FAMILIES_WITH_CREDENTIALS:
            keys = self.credentials[operation.level]
            key = _key_of(operation.family, keys.folder, keys.level.modulus_bits)
        fields = {
            "operation": operation.c_name,
            "size": case.size_bytes or 0,
            "seed": self.seed,
            "samples": samples,
            "runs": runs,
            "warm": int(operation.context == WARM),
            "check": int(check),
            "key": len(key),
            "crc": zlib.crc32(key),
            **({"fresh_states": 1} if fresh_states else {}),
            **load_fields(load or LoadCase()),
        }
        run = " ".join(["run", *(f"{name}={value}" for name, value in fields.items())])
        return Commands(load_commands(key), run)

    def deadline_s(self, case: Case) -> float:
        return self.timeout_s or deadline_s(case.rough_instructions)


@remembered
def _key_of(family: str, folder: Path, bits: int) -> bytes:
    """Plain numbers, as rsa.c and dh.c take them, so that an operation's code holds no parser."""
    size = bits // 8
    if family == "dh":
        path, lengths = folder / "dh.pem", {0: size, 1: size}
    else:
        # Of PKCS #1's numbers: N, D, P, Q and E.
        path, lengths = (
            folder / "server-rsa.key",
            {1: size, 3: size, 4: size // 2, 5: size // 2, 2: 4},
        )
    try:
        with tempfile.TemporaryDirectory() as name:
            plain = Path(name) / "key.pem" if family == "rsa" else path
            if family == "rsa":
                processes.run(["openssl", "pkey", "-traditional", "-in", path, "-out", plain])
            listing = processes.run(["openssl", "asn1parse", "-in", plain])
        numbers = [int(digits, 16) for digits in re.findall(r"INTEGER +:(\w+)", listing)]
        key = b"".join(numbers[index].to_bytes(length, "big") for index, length in lengths.items())
        if key[0] < 0x80:
            raise ValueError("it is shorter")
    except (processes.ToolError, ValueError, IndexError, OverflowError) as error:
        raise InputError(
            f"{path} must hold {family.upper()} of {bits} bits. "
            "Copy it again, or delete its folder to have new keys made."
        ) from error
    return key
