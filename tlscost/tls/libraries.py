"""The TLS libraries that results can be of."""

from collections.abc import Mapping

MBEDTLS = "mbedtls"

# By `library_name`, as rows and folders spell it.
LIBRARY_TITLES = {MBEDTLS: "mbedTLS"}


def series_of(version: str) -> str:
    """`3.6` for `3.6.6`."""
    return ".".join(version.strip().split(".")[:2])


def buffer_bytes(limits: Mapping[str, int], direction: str) -> int:
    """The most in a record, or 0 if unknown. `direction` is IN or OUT; 2.7 has one for both."""
    names = (f"MBEDTLS_SSL_{each}_CONTENT_LEN" for each in (direction, "MAX"))
    return next((limits[name] for name in names if name in limits), 0)
