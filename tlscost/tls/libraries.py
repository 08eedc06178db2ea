"""The TLS libraries that results can be of."""

MBEDTLS = "mbedtls"

# By `library_name`, as rows and folders spell it.
LIBRARY_TITLES = {MBEDTLS: "mbedTLS"}


def series_of(version: str) -> str:
    """`3.6` for `3.6.6`."""
    return ".".join(version.strip().split(".")[:2])
