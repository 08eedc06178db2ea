"""A candidate's configuration as the files that a user ships."""

import re
from collections.abc import Iterable, Iterator

from tlscost.emit import esp_idf
from tlscost.emit.prose import comment
from tlscost.emit.settings import Settings
from tlscost.metrics import FULL_RECORD_BYTES
from tlscost.profiler.backends.mbedtls.configuration import p256m
from tlscost.profiler.backends.mbedtls.configuration import sdkconfig_options as idf
from tlscost.profiler.backends.mbedtls.configuration.config_file import Stamp
from tlscost.profiler.backends.mbedtls.configuration.header import (
    Macros,
    write_header,
    write_headers,
)
from tlscost.profiler.backends.mbedtls.source import Source
from tlscost.profiler.backends.mbedtls.tuning.options import IN_BUFFER, OUT_BUFFER, ROM_TABLES

HEADER, SDKCONFIG = "mbedtls_config.h", "sdkconfig.defaults"

# The search decides these, either way.
_SEARCHED = re.compile(
    r"ECP_(NIST_OPTIM|FIXED_POINT_OPTIM)|SSL_KEEP_PEER_CERTIFICATE|AES_(ROM|FEWER)_TABLES"
)
# The choice turns these off unless it needs them, and a user's --define can keep one.
_OF_THE_CHOICE = re.compile(r"ECP_DP_\w+|KEY_EXCHANGE_\w+|SSL_(PROTO_\w+|RENEGOTIATION)|CCM_C")
# The role and a restartable build choose these, and the hooks are the SDK's own business.
# Wi-Fi needs AES's longer keys, and SHA's smaller code would take its accelerator's place.
_SET_OTHERWISE = re.compile(
    "TLS_(CLI|SER)|ECDH_LEGACY_CONTEXT|_ALT|AES_ONLY_128|_SMALLER|RECORD_SIZE_LIMIT|REMOVE_INFO"
)
_OF_TUNING = re.compile(
    r"MBEDTLS_((ECP|MPI)_WINDOW_SIZE|AES_FEWER_TABLES|SHA\d+_SMALLER|SSL_RECORD_SIZE_LIMIT)"
    rf"|{p256m.DRIVER}"
)
_LEVELS = {"Os": "SIZE", "O2": "PERF", "O0": "NONE"}


def header_names(source: Source) -> tuple[str, ...]:
    return (HEADER, source.layout.crypto_header) if source.layout.has_crypto_apart else (HEADER,)


def header_texts(
    macros: Macros, source: Source, optimisation: str, remarks: Iterable[str]
) -> dict[str, str]:
    """By the name of each file. The remarks go into the first."""
    stamp = Stamp(source.version, f"-{optimisation}")

    def text(code: str, paragraphs: Iterable[str]) -> str:
        code = "\n".join(line.rstrip() for line in code.splitlines())
        return f"{stamp.line}\n/*\n{comment(' *', paragraphs)}\n */\n{code}\n"

    if not source.layout.has_crypto_apart:
        # PSA's options are in this file too, so its own file is one that has been read already.
        code = write_header(macros, source, psa_file='"mbedtls/build_info.h"')
        return {HEADER: text(code, remarks)}
    tls, crypto = write_headers(macros, source).values()
    belongs = f"The options of TF-PSA-Crypto. Use it only with its {HEADER}, which says how."
    return {HEADER: text(tls, remarks), source.layout.crypto_header: text(crypto, [belongs])}


def how_to_use(source: Source) -> str:
    layout, flag = source.layout, f"-DMBEDTLS_CONFIG_FILE='<{HEADER}>'"
    if not layout.has_crypto_apart:
        return (
            f"Put it in the place of {layout.default_headers[0]}, or pass -I with its folder and "
            f"{flag}. In quotes, that name may find mbedTLS's own."
        )
    return (
        f"Put {HEADER} and {layout.crypto_header} in the places of "
        f"{' and '.join(layout.default_headers)}. Or pass -I with their folder, {flag} and "
        f"-DTF_PSA_CRYPTO_CONFIG_FILE='<{layout.crypto_header}>', for both libraries and for your "
        "own code. In quotes, those names may find mbedTLS's own."
    )


def for_esp_idf(
    macros: Macros, optimisation: str, settings: Settings
) -> tuple[dict[str, bool | int], list[str]]:
    """The options for as much of the header as is safe under that SDK, and remarks on them."""
    release = esp_idf.RELEASES[settings.series]
    levels = _levels(optimisation, release, settings.series)
    tuned: dict[str, bool | int] = dict.fromkeys(levels, True)
    tuned[f"MBEDTLS_TLS_{settings.sides[0].upper()}_ONLY"] = True
    tuned |= _switches(macros, idf.IDF_6 if settings.series == 4 else idf.IDF_5)
    tuned |= {
        "MBEDTLS_ASYMMETRIC_CONTENT_LEN": True,
        IN_BUFFER: FULL_RECORD_BYTES,
        OUT_BUFFER: int(macros[OUT_BUFFER]),
    }
    left = sorted(filter(_OF_TUNING.fullmatch, macros.keys() - tuned.keys()))
    lacking = [f"{name}={macros[name] or 'on'}" for name in left]
    lacking += [f"{name}=off" for name in release.absent if tuned.get(name) is False]
    if ROM_TABLES not in macros and settings.series < 4:
        lacking.append(f"{ROM_TABLES}=off")
    remarks = []
    if any(name.startswith("COMPILER") for name in levels):
        remarks.append("The level of optimisation holds for the whole application too.")
    if lacking:
        beside = " that works beside its accelerators" if settings.series == 4 else ""
        remarks.append(f"The SDK has no option{beside} for {', '.join(lacking)}.")
    return tuned, [*remarks, *whole_input_buffer(macros)]


def _levels(optimisation: str, release: esp_idf.IdfRelease, series: int) -> list[str]:
    """ESP-IDF 6 has a level for mbedTLS alone, which can leave it to the application's."""
    level = (_LEVELS | {"Og": release.debug_level}).get(optimisation)
    of_application = [f"COMPILER_OPTIMIZATION_{level}"] if level else []
    if series < 4 or not level:
        return of_application
    if idf.LIBRARY_OPTIMISATIONS.get(level):
        return [f"MBEDTLS_COMPILER_OPTIMIZATION_{level}"]
    return ["MBEDTLS_COMPILER_OPTIMIZATION_NONE", *of_application]


def whole_input_buffer(macros: Macros) -> Iterator[str]:
    if (size := int(macros[IN_BUFFER])) < FULL_RECORD_BYTES:
        yield (
            f"{SDKCONFIG} keeps the input buffer at {FULL_RECORD_BYTES} bytes, since ESP-TLS never "
            f"asks the peer for smaller records, and so needs {FULL_RECORD_BYTES - size:,} more "
            f"bytes of heap. Lower CONFIG_{IN_BUFFER} to {size} only if you know that the peer "
            "sends nothing longer."
        )


def _switches(macros: Macros, sdk: idf.KconfigTable) -> Iterator[tuple[str, bool]]:
    """The SDK's other parts need modules too, so only what the search tried is turned off."""
    has_psa_curves = sdk is idf.IDF_6 and any(name.startswith("PSA_WANT_ECC_") for name in macros)
    # What an option of the search tunes. Without that, the search did not try it.
    has = {
        "ECP": "MBEDTLS_ECP_C" in macros or (has_psa_curves and p256m.DRIVER not in macros),
        "AES": "PSA_WANT_KEY_TYPE_AES" in macros,
    }
    for option in sdk.options:
        if not option.macros or not isinstance(option.default, bool):
            continue
        name, macro = f"MBEDTLS_{option.name}", option.full_macros[0]
        # Unless the header gives it a number, that one is on.
        is_on = macros.get(macro, "1" if "FIXED_POINT" in macro else "0") != "0"
        may_be_off = not option.default or _OF_THE_CHOICE.fullmatch(option.name)
        if _SEARCHED.fullmatch(option.name):
            if has.get(option.name[:3], True):
                yield name, is_on
        elif is_on and may_be_off and not _SET_OTHERWISE.search(option.name):
            yield name, True
            if "PSK_MODES" in option.needs:
                yield "MBEDTLS_PSK_MODES", True
