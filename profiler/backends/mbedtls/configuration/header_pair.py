"""Finds one of mbedTLS 4's two configuration headers, given the other or their folder."""

import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from tlscost.errors import InputError
from tlscost.profiler.backends.mbedtls.layout import CRYPTO, SERIES_4
from tlscost.text.files import decode, read_bytes
from tlscost.text.formatting import printable, some

LIMIT_BYTES = 4 * 2**20
CRYPTO_FILE_MACRO = "TF_PSA_CRYPTO_CONFIG_FILE"

_DIRECTIVE = r'^[ \t]*#[ \t]*(?:(?:define|undef)[ \t]+(?:{})|include[ \t]*["<]{})'
_OF_TLS = re.compile(
    _DIRECTIVE.format("MBEDTLS_(SSL|X509|KEY_EXCHANGE)_", r"mbedtls/(mbedtls_)?config\.h"), re.M
)
_OF_CRYPTO = re.compile(
    _DIRECTIVE.format("PSA_WANT_|TF_PSA_CRYPTO_CONFIG_VERSION", r"psa/crypto_config\.h"), re.M
)
# From a header's folder: in a project, in an installed prefix, and in mbedTLS's own tree.
_NEAR_TLS = (".", "psa", "../psa", f"../../{CRYPTO}/include/psa")
_NEAR_CRYPTO = (".", "mbedtls", "..", "../mbedtls", "../../../include/mbedtls")


def sets_crypto(text: str) -> bool:
    return _OF_CRYPTO.search(text) is not None


def is_crypto_alone(text: str) -> bool:
    return sets_crypto(text) and not _OF_TLS.search(text)


def crypto_header_for(tls: Path, include_dirs: Sequence[Path]) -> Path | None:
    places = [tls.parent / each for each in _NEAR_TLS]
    places += [folder / each for folder in include_dirs for each in (".", "psa")]
    found = [path for path, text in _headers(places) if is_crypto_alone(text)]
    # The first is how the examples in mbedTLS's configs/ pair their names.
    usual = (f"crypto-{tls.name}", SERIES_4.crypto_header)
    advice = f"Name yours with --define {CRYPTO_FILE_MACRO}=FILE."
    return _only(found, usual, f"the header of cryptography for {tls}", advice)


def tls_header_for(crypto: Path, include_dirs: Sequence[Path]) -> Path | None:
    places = [*(crypto.parent / each for each in _NEAR_CRYPTO), *include_dirs]
    return _tls_header(places, crypto.name.removeprefix("crypto-"), f"for {crypto}")


def tls_header_in(folder: Path) -> Path | None:
    return _tls_header([folder, folder / "mbedtls"], "", f"in {folder}")


def _tls_header(places: Iterable[Path], paired_name: str, whose: str) -> Path | None:
    found = [path for path, text in _headers(places) if _OF_TLS.search(text)]
    usual = (paired_name, SERIES_4.config_header)
    return _only(found, usual, f"the header of TLS {whose}", "Pass yours as --config.")


def _only(found: list[Path], usual_names: Sequence[str], what: str, advice: str) -> Path | None:
    for name in usual_names:
        found = [path for path in found if path.name == name] or found
    if found[1:]:
        names = printable(some([str(path) for path in found], 4))
        raise InputError(f"several files could be {what}: {names}. {advice}")
    return found[0] if found else None


def _headers(places: Iterable[Path]) -> Iterator[tuple[Path, str]]:
    """Each with its text. A library's own headers define such macros too, and are left out."""
    for place in dict.fromkeys(each.resolve() for each in places):
        is_librarys = any((place / name).is_file() for name in ("crypto_values.h", "ssl.h"))
        usual = (SERIES_4.config_header, SERIES_4.crypto_header)
        for path in sorted(place.glob("*.h")):
            is_small = path.is_file() and path.stat().st_size <= LIMIT_BYTES
            if is_small and (path.name in usual or not is_librarys):
                yield path, decode(read_bytes(path, LIMIT_BYTES))
