"""Holds a hash of the whole message against Python's own. A published vector is one short block."""

import hashlib
import hmac
import zlib

from tlscost.errors import MeasurementError
from tlscost.profiler.primitives.requests import Case
from tlscost.profiler.sweep.result_lines import Lines

_HASHES = ("md5", "sha1", "sha256", "sha384", "sha512", "blake2s", "blake2b")
# As harness/primitives has them: the message of checks.c, and the keys of mbedtls/hashes.c.
_PATTERN_PERIOD = 251
_KEY = b"\x0b" * 20
_MD5_KEY = _KEY[:16]


def require_right_digest(case: Case, answer: Lines) -> None:
    is_keyed = case.operation.family == "hmac"
    name = case.operation.name.removeprefix("hmac_" * is_keyed)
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
    output = answer.one("output")
    if (int(output["size"]), int(output["crc"])) != (len(digest), zlib.crc32(digest)):
        raise MeasurementError(
            f"wrong answer: its digest of {case.size_bytes:,} bytes differs from Python's"
        )
