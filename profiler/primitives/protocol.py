"""What the primitives' program is asked, and how its responses are read, wherever it runs."""

import hashlib
import hmac
import re
import tempfile
import zlib
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cache as remembered
from pathlib import Path

from tlscost.errors import InputError, MeasurementError
from tlscost.profiler import processes
from tlscost.profiler.credentials.generated import Credentials
from tlscost.profiler.platforms.serial.load import load_fields
from tlscost.profiler.platforms.serial.requests import Request, run_request
from tlscost.profiler.platforms.serial.session import deadline_s
from tlscost.profiler.sweep.attribution import counts_of
from tlscost.profiler.sweep.result_lines import Lines
from tlscost.store.conditions import Load
from tlscost.store.measurements import PrimitiveCosts, PrimitiveMemory, Samples
from tlscost.tls.levels import LEVELS
from tlscost.tls.primitives import WARM, Operation

# These take their keys from the level's credentials. The others' come from a vector or the seed.
FAMILIES_WITH_CREDENTIALS = ("rsa", "dh")
_HASHES = ("md5", "sha1", "sha256", "sha384", "sha512", "blake2s", "blake2b")
# As harness/primitives has them: the message of checks.c, and the keys of mbedtls/hashes.c.
_PATTERN_PERIOD = 251
_KEY = b"\x0b" * 20
_MD5_KEY = _KEY[:16]


@dataclass(frozen=True)
class OperationCase:
    operation: Operation
    size_bytes: int | None
    key: bytes = field(default=b"", compare=False, repr=False)  # for FAMILIES_WITH_CREDENTIALS

    def __str__(self) -> str:
        return f"{self.size_bytes} bytes"

    @property
    def batch(self) -> str:
        """Starting a program takes a while, so one start serves all of an algorithm."""
        return self.operation.level + self.operation.name.partition("_")[0]

    @property
    def series(self) -> Operation:
        return self.operation

    @property
    def is_brief(self) -> bool:
        """If so, a cold cache or the reading of a timer would show in its cost."""
        return self.operation.kind != "public_key"

    @property
    def rough_instructions(self) -> float:
        """With its checks."""
        operation, level = self.operation, LEVELS.get(self.operation.level, LEVELS["normal"])
        if self.is_brief:
            return 1e7 + 1000 * (self.size_bytes or 0)
        if operation.family in FAMILIES_WITH_CREDENTIALS:
            return (2e9 if operation.family == "dh" else 5e8) * (level.modulus_bits / 2048) ** 3
        return 2e8 * (level.curve_bits / 256) ** 2


@dataclass(frozen=True)
class OperationRequests:
    seed: int
    timeout_s: float | None = None

    def of(
        self,
        case: OperationCase,
        *,
        samples: int = 1,
        runs: int = 1,
        fresh_states: bool = False,
        check: bool = True,
        load: Load | None = None,
    ) -> Request:
        operation, key = case.operation, case.key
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
            **load_fields(load or Load()),
        }
        return run_request(key, fields)

    def deadline_s(self, case: OperationCase) -> float:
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


@dataclass(frozen=True)
class OperationResult:
    checks: list[str]
    costs: PrimitiveCosts


def raise_if_failed(lines: Lines) -> Lines:
    if refusals := lines.all("refused"):
        raise MeasurementError(f"the program refused the operation: {refusals[0]['reason']}")
    if failures := lines.all("failed"):
        raise MeasurementError(failures[0]["message"])
    return lines


def samples_of(lines: Lines, counter_count: int) -> tuple[Samples, Samples]:
    """The operation's counts, and the empty operation's. Their regions take turns."""
    regions = {int(span["name"]): counts_of(span, counter_count) for span in lines.all("span")}
    counts = [regions[number] for number in range(len(regions))]
    return counts[1::2], counts[::2]


def can_repeat(case: OperationCase, checked: Lines) -> bool:
    """Whether a second call on one state does the work of the first.

    A key's set-up that holds heap does not: it first wipes and frees what the last key took.
    """
    holds_heap = int(checked.one("memory")["heap_peak_bytes"]) > 0
    return case.is_brief and bool(case.size_bytes or not holds_heap)


def result_of(
    case: OperationCase,
    checked: Lines,
    counters: list[str],
    samples: Samples,
    overhead: Samples,
    runs: int = 1,
) -> OperationResult:
    """`checked` is the response to a request with checks."""
    require_right_digest(case, checked)
    measured = checked.one("measured")
    sizes = {name: int(value) for name, value in checked.one("memory").items()}
    memory = PrimitiveMemory(**sizes, context_bytes=int(measured["context_bytes"]))
    checks = [name for name in measured["checks"].split(",") if name]
    return OperationResult(checks, PrimitiveCosts(counters, runs, samples, overhead, memory))


def require_right_digest(case: OperationCase, response: Lines) -> None:
    """Holds a hash of the whole message against Python's own. A published vector is one block."""
    is_keyed = case.operation.family == "hmac"
    name = case.operation.name.removeprefix("hmac_") if is_keyed else case.operation.name
    if name not in _HASHES or not case.size_bytes:
        return
    message = bytes(i % _PATTERN_PERIOD for i in range(case.size_bytes))
    try:
        if is_keyed:
            digest = hmac.digest(_MD5_KEY if name == "md5" else _KEY, message, name)
        else:
            digest = hashlib.new(name, message, usedforsecurity=False).digest()
    except ValueError:
        return  # a Python in FIPS mode lacks it, and the vector's check stands alone
    output = response.one("output")
    if (int(output["size"]), int(output["crc"])) != (len(digest), zlib.crc32(digest)):
        raise MeasurementError(
            f"wrong answer: its digest of {case.size_bytes:,} bytes differs from Python's"
        )


def with_key(case: OperationCase, credentials: Mapping[str, Credentials]) -> OperationCase:
    operation = case.operation
    if not operation.level or operation.family not in FAMILIES_WITH_CREDENTIALS:
        return case
    keys = credentials[operation.level]
    return replace(case, key=_key_of(operation.family, keys.folder, keys.level.modulus_bits))
