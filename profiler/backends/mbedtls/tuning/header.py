"""A candidate's configuration as the files that a user ships."""

import re
from collections.abc import Iterable, Iterator, Sequence

from tlscost.emit import esp_idf
from tlscost.emit.prose import comment
from tlscost.emit.settings import Settings
from tlscost.metrics import FULL_RECORD_BYTES
from tlscost.profiler.backends.mbedtls.configuration import p256m
from tlscost.profiler.backends.mbedtls.configuration import sdkconfig_options as idf
from tlscost.profiler.backends.mbedtls.configuration.config_file import Stamp
from tlscost.profiler.backends.mbedtls.configuration.header import Macros, write_header
from tlscost.profiler.backends.mbedtls.source import Source
from tlscost.profiler.backends.mbedtls.tuning.options import IN_BUFFER, OUT_BUFFER, ROM_TABLES

HEADER, SDKCONFIG = "mbedtls_config.h", "sdkconfig.defaults"

# The search decides these, either way.
_SEARCHED = re.compile(r"ECP_(NIST_OPTIM|FIXED_POINT_OPTIM)|SSL_KEEP_PEER_CERTIFICATE")
# The choice turns these off unless it needs them, and a user's --define can keep one.
_OF_THE_CHOICE = re.compile(r"ECP_DP_\w+|KEY_EXCHANGE_\w+|SSL_(PROTO_\w+|RENEGOTIATION)|CCM_C")
# The role and a restartable build choose these, and the hooks are the SDK's own business.
_SET_OTHERWISE = re.compile("TLS_(CLI|SER)|ECDH_LEGACY_CONTEXT|_ALT")
_OF_TUNING = re.compile(
    r"MBEDTLS_((ECP|MPI)_WINDOW_SIZE|AES_FEWER_TABLES|SHA\d+_SMALLER|SSL_RECORD_SIZE_LIMIT)"
    rf"|{p256m.DRIVER}"
)
_LEVELS = {"Os": "SIZE", "O2": "PERF", "O0": "NONE"}


def header_text(macros: Macros, source: Source, optimisation: str, remarks: Iterable[str]) -> str:
    # PSA's options are in this file too, so its own file is one that has been read already.
    text = write_header(macros, source, psa_file='"mbedtls/build_info.h"')
    code = "\n".join(line.rstrip() for line in text.splitlines())
    stamp = Stamp(source.version, f"-{optimisation}")
    return f"{stamp.line}\n/*\n{comment(' *', remarks)}\n */\n{code}\n"


def sdkconfig_text(
    macros: Macros, optimisation: str, settings: Settings, remarks: Sequence[str]
) -> str:
    """The lines of the choice, and as much of the header as is safe under ESP-IDF."""
    release = esp_idf.RELEASES[settings.series]
    level = (_LEVELS | {"Og": release.debug_level}).get(optimisation)
    tuned: dict[str, bool | int] = {f"COMPILER_OPTIMIZATION_{level}": True} if level else {}
    tuned[f"MBEDTLS_TLS_{settings.sides[0].upper()}_ONLY"] = True
    tuned |= _switches(macros)
    tuned |= {
        "MBEDTLS_ASYMMETRIC_CONTENT_LEN": True,
        IN_BUFFER: FULL_RECORD_BYTES,
        OUT_BUFFER: int(macros[OUT_BUFFER]),
    }
    lacking = [f"{n}={macros[n] or 'on'}" for n in sorted(filter(_OF_TUNING.fullmatch, macros))]
    lacking += [f"{name}=off" for name in release.absent if tuned.get(name) is False]
    if ROM_TABLES not in macros:
        lacking.append(f"{ROM_TABLES}=off")
    caveat = (
        f"The figures are those of {HEADER}: the SDK has a fork of mbedTLS, accelerators, and more "
        "modules. The level of optimisation holds for the whole application too."
    )
    if lacking:
        caveat += f" The SDK has no option for {', '.join(lacking)}."
    paragraphs = [caveat, *whole_input_buffer(macros), *remarks]
    return esp_idf.sdkconfig(settings, tuned, paragraphs).text + "\n"


def whole_input_buffer(macros: Macros) -> Iterator[str]:
    if (size := int(macros[IN_BUFFER])) < FULL_RECORD_BYTES:
        yield (
            f"{SDKCONFIG} keeps the input buffer at {FULL_RECORD_BYTES} bytes, since ESP-TLS never "
            f"asks the peer for smaller records, and so needs {FULL_RECORD_BYTES - size:,} more "
            f"bytes of heap. Lower CONFIG_{IN_BUFFER} to {size} only if you know that the peer "
            "sends nothing longer."
        )


def _switches(macros: Macros) -> Iterator[tuple[str, bool]]:
    """The SDK's other parts need modules too, so only what the search tried is turned off."""
    has_curves = "MBEDTLS_ECP_C" in macros
    for option in idf.OPTIONS:
        if not option.macros or not isinstance(option.default, bool):
            continue
        name, macro = f"MBEDTLS_{option.name}", f"MBEDTLS_{option.macros[0]}"
        # Unless the header gives it a number, that one is on.
        is_on = macros.get(macro, "1" if "FIXED_POINT" in macro else "0") != "0"
        may_be_off = not option.default or _OF_THE_CHOICE.fullmatch(option.name)
        if _SEARCHED.fullmatch(option.name):
            if has_curves or not option.name.startswith("ECP"):
                yield name, is_on
        elif is_on and may_be_off and not _SET_OTHERWISE.search(option.name):
            yield name, True
            if "PSK_MODES" in option.needs:
                yield "MBEDTLS_PSK_MODES", True
