"""The headers that mbedTLS is compiled with: one, or from 4.0 a second for the cryptography."""

import re
from collections.abc import Iterable

from tlscost.profiler.backends.mbedtls.configuration.macro_flags import options_of_tls
from tlscost.profiler.backends.mbedtls.source import Source

Macros = dict[str, str]

CONFIG_HEADER, CRYPTO_HEADER = "tlscost_config.h", "tlscost_crypto_config.h"

_OF_TLS = re.compile(r"MBEDTLS_(SSL|X509|KEY_EXCHANGE)_(?!HAVE_AEAD)")


def split(macros: Macros, source: Source) -> tuple[Macros, Macros]:
    """Those of the main header, and those of the cryptography's, which is read first."""
    if not source.layout.has_crypto_apart:
        return macros, {}
    tls = {n: v for n, v in macros.items() if n in options_of_tls(source) or _OF_TLS.match(n)}
    return tls, {name: value for name, value in macros.items() if name not in tls}


def write_headers(macros: Macros, source: Source) -> dict[str, str]:
    """The text of each, by its name in a build's folder."""
    if not source.layout.has_crypto_apart:
        return {CONFIG_HEADER: write_header(macros, source)}
    tls, crypto = split(macros, source)
    return {
        CONFIG_HEADER: _guarded("MBEDTLS_CONFIG_H", _definitions(tls)),
        CRYPTO_HEADER: _guarded("PSA_CRYPTO_CONFIG_H", _definitions(crypto)),
    }


def write_header(macros: Macros, source: Source, psa_file: str = "MBEDTLS_CONFIG_FILE") -> str:
    """The one file before 4.0. 2.x leaves to that file what 3.x does after reading it."""
    lines = _definitions(macros)
    if "MBEDTLS_PSA_CRYPTO_CONFIG" in macros:
        lines.append(f"#define MBEDTLS_PSA_CRYPTO_CONFIG_FILE {psa_file}")
        if not source.is_3:
            lines.append('#include "mbedtls/config_psa.h"')
    if "MBEDTLS_CHECK_PARAMS" in macros:
        lines.append("#define MBEDTLS_PARAM_FAILED(condition) __builtin_trap()")
    if not source.is_3:
        lines.append('#include "mbedtls/check_config.h"')
    return _guarded("MBEDTLS_CONFIG_H", lines)


def _definitions(macros: Macros) -> list[str]:
    return [f"#define {name} {value}" for name, value in sorted(macros.items())]


def _guarded(guard: str, lines: Iterable[str]) -> str:
    return "\n".join([f"#ifndef {guard}", f"#define {guard}", *lines, "#endif", ""])
