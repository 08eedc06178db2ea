"""A candidate's configuration as the files that a user ships."""

import re
from collections.abc import Iterable, Sequence
from textwrap import wrap

from tlscost.profiler.backends.mbedtls.configuration import p256m
from tlscost.profiler.backends.mbedtls.configuration import sdkconfig_options as idf
from tlscost.profiler.backends.mbedtls.configuration.config_file import Stamp
from tlscost.profiler.backends.mbedtls.configuration.header import Macros, write_header
from tlscost.profiler.backends.mbedtls.source import Source

HEADER, SDKCONFIG = "mbedtls_config.h", "sdkconfig.defaults"

_WIDTH = 92
# The SDK's other parts need modules too, so only what is TLS's alone is ever turned off.
_FOLLOWS_THE_HEADER = re.compile(
    r"ECP_(NIST_OPTIM|FIXED_POINT_OPTIM|RESTARTABLE|DP_\w+)|SSL_KEEP_PEER_CERTIFICATE|SSL_PROTO_\w+"
    r"|SSL_TLS1_3_KEXM_\w+|KEY_EXCHANGE_\w+|SSL_(IN|OUT)_CONTENT_LEN|\w+_SESSION_TICKETS"
    r"|SSL_RENEGOTIATION"
)
# The role and a restartable build choose these, and the hooks are the SDK's own business.
_SET_OTHERWISE = re.compile("TLS_(CLI|SER)|ECDH_LEGACY_CONTEXT|_ALT")
_OF_TUNING = re.compile(
    r"MBEDTLS_((ECP|MPI)_WINDOW_SIZE|AES_FEWER_TABLES|SHA\d+_SMALLER|SSL_(CIPHERSUITES"
    rf"|RECORD_SIZE_LIMIT))|{p256m.DRIVER}"
)
_USE_OF_SDKCONFIG = (
    "They hold for the whole application: its level of optimisation, and its other connections, "
    "such as updates over HTTPS. A certificate bundle needs more curves. An existing sdkconfig "
    "overrides them, so delete it or set them there."
)
_OF_ESP_TLS = {
    "PSK_MODES": "CONFIG_ESP_TLS_PSK_VERIFICATION",
    "CLIENT_SSL_SESSION_TICKETS": "CONFIG_ESP_TLS_CLIENT_SESSION_TICKETS",
}
_LEVELS = {"Os": "SIZE", "O2": "PERF", "Og": "DEBUG", "O0": "NONE"}


def header_text(macros: Macros, source: Source, optimisation: str, remarks: Iterable[str]) -> str:
    # PSA's options are in this file too, so its own file is one that has been read already.
    text = write_header(macros, source, psa_file='"mbedtls/build_info.h"')
    code = "\n".join(line.rstrip() for line in text.splitlines())
    comment = _comment(" *", (remark.replace("*/", "* /") for remark in remarks))
    stamp = Stamp(source.version, f"-{optimisation}")
    return f"{stamp.line}\n/*\n{comment}\n */\n{code}\n"


def sdkconfig_text(macros: Macros, optimisation: str, peer: str, remarks: Sequence[str]) -> str:
    """By the names of ESP-IDF 5.5."""
    values: dict[str, str] = {f"TLS_{peer.upper()}_ONLY": "y"}
    by_name = {option.name: option for option in idf.OPTIONS}

    def turn_on(name: str, value: str = "y") -> None:
        for need in by_name[name].needs:
            if "|" not in need and not by_name[need].macros:
                turn_on(need)
        values[name] = value

    for option in idf.OPTIONS:
        macro = f"MBEDTLS_{option.macros[0]}" if option.macros else ""
        value = macros.get(macro, "0")
        if option.name == "ECP_FIXED_POINT_OPTIM":
            value = "0" if macros.get(macro) == "0" else ""
        # Its curve code does not build without a curve, and Wi-Fi relies on P-256.
        is_needed = option.name.startswith("EC") and "MBEDTLS_ECP_C" not in macros
        if not macro or is_needed or (value == "0" and "SECP256R1" in macro):
            continue
        follows = _FOLLOWS_THE_HEADER.fullmatch(option.name)
        is_module = option.default is False and not _SET_OTHERWISE.search(option.name)
        if value != "0" and (follows or is_module):
            turn_on(option.name, "y" if isinstance(option.default, bool) else value)
        elif follows:
            values[option.name] = "n"
    lines = [f"CONFIG_MBEDTLS_{name}={value}" for name, value in values.items()]
    if optimisation in _LEVELS:
        lines.insert(0, f"CONFIG_COMPILER_OPTIMIZATION_{_LEVELS[optimisation]}=y")
    lacking = [f"{n}={macros[n] or 'on'}" for n in sorted(filter(_OF_TUNING.fullmatch, macros))]
    if "MBEDTLS_AES_ROM_TABLES" not in macros:
        lacking.append("MBEDTLS_AES_ROM_TABLES=off")
    caveat = (
        f"These are the lines of {HEADER} that ESP-IDF 5.5 has options for. The figures are the "
        "header's: the SDK has a fork of mbedTLS 3.6, accelerators, and more modules."
    )
    lacks = [f"It has no option for {', '.join(lacking)}."]
    above = [flag for name, flag in _OF_ESP_TLS.items() if values.get(name) == "y"]
    if above and peer == "client":
        lacks.append(f"A client that goes through ESP-TLS also needs {' and '.join(above)}.")
    comment = _comment("#", [*remarks, caveat, _USE_OF_SDKCONFIG, *lacks])
    return "\n".join([comment, "", *lines, ""])


def _comment(margin: str, paragraphs: Iterable[str]) -> str:
    blocks = (
        wrap(each, _WIDTH, break_long_words=False, break_on_hyphens=False) for each in paragraphs
    )
    return f"\n{margin}\n".join("\n".join(f"{margin} {line}" for line in each) for each in blocks)
