"""The one header that mbedTLS is compiled with."""

from tlscost.profiler.backends.mbedtls.source import Source

Macros = dict[str, str]


def write_header(macros: Macros, source: Source, psa_file: str = "MBEDTLS_CONFIG_FILE") -> str:
    """The whole configuration file. 2.x leaves to that file what 3.x does after reading it."""
    lines = [f"#define {name} {value}" for name, value in sorted(macros.items())]
    if "MBEDTLS_PSA_CRYPTO_CONFIG" in macros:
        lines.append(f"#define MBEDTLS_PSA_CRYPTO_CONFIG_FILE {psa_file}")
        if not source.is_3:
            lines.append('#include "mbedtls/config_psa.h"')
    if "MBEDTLS_CHECK_PARAMS" in macros:
        lines.append("#define MBEDTLS_PARAM_FAILED(condition) __builtin_trap()")
    if not source.is_3:
        lines.append('#include "mbedtls/check_config.h"')
    return "\n".join(["#ifndef MBEDTLS_CONFIG_H", "#define MBEDTLS_CONFIG_H", *lines, "#endif", ""])
