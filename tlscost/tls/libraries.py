"""The TLS libraries that results can be of, and what no release of each one has."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from tlscost.tls.groups import is_hybrid
from tlscost.tls.protocols import DTLS12, PROTOCOL_NAMES, PROTOCOLS, TLS12, TLS13

MBEDTLS, WOLFSSL = "mbedtls", "wolfssl"
# An AVR runs tlscost's own algorithms, in place of a library's.
NO_LIBRARY = "tlscost"


@dataclass(frozen=True)
class LibraryTraits:
    title: str
    protocols: tuple[str, ...]
    has_hybrid_groups: bool
    handshake_functions: tuple[str, ...]  # each step is one call of one of these
    has_kconfig: bool  # whether --emit can write it for ESP-IDF and Zephyr
    steps_are_flights: bool  # and not messages, since it runs until it must wait for the peer
    grows_buffers: bool  # to each record, and does not take whole ones at the start
    has_stock_build: bool  # a default that products start from, and not only tlscost's widest
    is_copyleft: bool


# By `library_name`, as rows and folders spell it.
TRAITS = {
    MBEDTLS: LibraryTraits(
        "mbedTLS",
        protocols=(TLS12, TLS13, DTLS12),
        has_hybrid_groups=False,
        handshake_functions=("mbedtls_ssl_handshake_step",),
        has_kconfig=True,
        steps_are_flights=False,
        grows_buffers=False,
        has_stock_build=True,
        is_copyleft=False,
    ),
    WOLFSSL: LibraryTraits(
        "wolfSSL",
        protocols=PROTOCOLS,
        has_hybrid_groups=True,
        handshake_functions=("wolfSSL_connect", "wolfSSL_accept", "wolfSSL_negotiate"),
        has_kconfig=False,
        steps_are_flights=True,
        grows_buffers=True,
        has_stock_build=False,
        is_copyleft=True,
    ),
}
# By upstream's BRANCHES.md, and the release notes of 2.28.10.
_END_OF_SERIES = {
    "2.28": "has had no security fixes since March 2025",
    "3.6": "is maintained only until March 2027",
}
LIBRARY_TITLES = {name: traits.title for name, traits in TRAITS.items()}
LIBRARY_TITLES[NO_LIBRARY] = "tlscost"


def series_of(version: str) -> str:
    """`3.6` for `3.6.6`."""
    return ".".join(version.strip().split(".")[:2])


def library_flag(library_name: str, version: str) -> str:
    """The `--library` that leads to a release."""
    if library_name != MBEDTLS:
        return library_name
    return "4" if version.startswith("4.") else series_of(version)


def before_shipping(library_name: str, version: str) -> str:
    """One line on what may rule a release out whatever it costs: its end, or its licence."""
    if library_name == WOLFSSL:
        return "wolfSSL is under the GPLv3. To ship it in closed firmware, you must buy a licence."
    series = series_of(version)
    if series == "4.0":
        return "mbedTLS 4.0 is superseded by 4.1, which is maintained until March 2029."
    if not re.fullmatch(r"[23]\.\d+", series):
        return ""
    fate = _END_OF_SERIES.get(series, "is no longer maintained")
    return f"mbedTLS {series} {fate}; --library 4 is the current series."


def flash_remark(library_name: str) -> str:
    """Its build's description names ML-KEM, which the least program may not hold."""
    has_kem = TRAITS[library_name].has_hybrid_groups
    return "The flash of one suite includes ML-KEM only with a hybrid group." if has_kem else ""


def why_not_in(library_name: str, protocol: str, group: str = "") -> str:
    """Empty unless every release of the library lacks one of them. It names one that has both."""

    def lacking(traits: LibraryTraits) -> str:
        if is_hybrid(group) and not traits.has_hybrid_groups:
            return group
        return "" if protocol in traits.protocols else PROTOCOL_NAMES[protocol]

    if not (what := lacking(TRAITS[library_name])):
        return ""
    other = next(name for name, traits in TRAITS.items() if not lacking(traits))
    titles = LIBRARY_TITLES
    return f"{titles[library_name]} has no {what}; {titles[other]} has, with --library {other}"


def buffer_bytes(limits: Mapping[str, int], direction: str) -> int:
    """The most in a record, or 0 if unknown. `direction` is IN or OUT; 2.7 has one for both."""
    names = (f"MBEDTLS_SSL_{each}_CONTENT_LEN" for each in (direction, "MAX"))
    return next((limits[name] for name in names if name in limits), 0)
