"""Settles a build's options: the file or the default, then the flags, then the overrides."""

import re
from dataclasses import dataclass, field

from tlscost.errors import InputError
from tlscost.profiler.backends.mbedtls.configuration import p256m
from tlscost.profiler.backends.mbedtls.configuration.header import Macros, read_header
from tlscost.profiler.backends.mbedtls.configuration.macro_flags import (
    check_macro_flags,
    documented_options,
    is_option,
)
from tlscost.profiler.backends.mbedtls.configuration.presets import Preset
from tlscost.profiler.backends.mbedtls.configuration.sdkconfig import read_sdkconfig
from tlscost.profiler.backends.mbedtls.source import Source
from tlscost.profiler.build.toolchain import Toolchain
from tlscost.tls.levels import PSK_BYTES

MACRO_OF_PEER = {"client": "MBEDTLS_SSL_CLI_C", "server": "MBEDTLS_SSL_SRV_C"}

# Only a tree's own configuration is widened to every suite.
_FOR_EVERY_SUITE = {
    "MBEDTLS_CIPHER_NULL_CIPHER": "",
    "MBEDTLS_ENABLE_WEAK_CIPHERSUITES": "",
    "MBEDTLS_REMOVE_ARC4_CIPHERSUITES": None,
    "MBEDTLS_REMOVE_3DES_CIPHERSUITES": None,
}

_NEEDS_AN_OPERATING_SYSTEM = (
    "FS_IO",
    "NET_C",
    "TIMING_C",
    "PSA_ITS_FILE_C",
    "PSA_CRYPTO_STORAGE_C",
)
# With these, the ESP32-C3's SRAM would not hold both peers. A curve comes back if a test case asks.
_ROOMY = (
    *("DEBUG_C", "ERROR_C", "RIPEMD160_C", "BLOWFISH_C", "SHA3_C", "CIPHER_MODE_XTS"),
    *("PKCS5_C", "PKCS12_C", "GENPRIME", "PK_PARSE_EC_EXTENDED"),
    *(f"ECP_DP_{curve}_ENABLED" for curve in ("SECP192R1", "SECP224R1", "SECP224K1", "SECP256K1")),
    *(f"ECP_DP_{curve}_ENABLED" for curve in ("BP256R1", "BP384R1", "BP512R1", "CURVE448")),
)
LEFT_OUT_FOR_ROOM = tuple(f"MBEDTLS_{name}" for name in _ROOMY)

_ALLOCATOR, _CLOCK, _ENTROPY = "to meter the heap", "to fix the clock", "to seed randomness"
_KEYS, _OWN_CODE = "to keep keys in RAM", "to use mbedTLS's own code, whose cost differs"
# Each macro that goes, without its prefix, under the reason. The first match counts.
_REPLACED_BY = {
    _ALLOCATOR: r"MEMORY_\w+|PLATFORM_(STD_(CALLOC|FREE|MEM_HDR)|(CALLOC|FREE)_MACRO)",
    _CLOCK: r"PLATFORM_\w*TIME\w*|PRINTF_MS_TIME|TIMING_ALT",
    _ENTROPY: r"ENTROPY_HARDWARE_ALT|\w*NV_SEED\w*|PSA_INJECT_ENTROPY|TEST_NULL_ENTROPY|HAVEGE_C",
    "to run in one thread": r"THREADING_\w+",
    "to use the plain C library": (
        r"PLATFORM_(\w+_(ALT|MACRO)|STD_\w+|NO_STD_FUNCTIONS)|CHECK_PARAMS_ASSERT|ZLIB_SUPPORT"
        r"|CHECK_RETURN|DEPRECATED_WARNING|CHECK_RETURN_WARNING"
    ),
    _KEYS: (
        r"PSA_CRYPTO_(SE_C|SPM|BUILTIN_KEYS|KEY_ID_ENCODES_OWNER|(PLATFORM|STRUCT)_FILE)|PKCS11_C"
    ),
    _OWN_CODE: (
        r"\w+_ALT|ECP_NO_FALLBACK|PSA_(ACCEL_\w+|CRYPTO_DRIVERS)"
        r"|ECDH_VARIANT_EVEREST_ENABLED|SSL_HW_RECORD_ACCEL|AES_USE_HARDWARE_ONLY"
        r"|SHA\d+_USE_\w+_ONLY"
    ),
}

Changes = dict[str, str | None]


@dataclass(frozen=True)
class Settled:
    macros: Macros
    # Each of these lists names under their reason. They cover what the user wrote, and no more.
    overridden: dict[str, list[str]] = field(default_factory=dict)
    not_reproduced: dict[str, list[str]] = field(default_factory=dict)
    remarks: list[str] = field(default_factory=list)

    @property
    def peers(self) -> list[str]:
        return [peer for peer, macro in MACRO_OF_PEER.items() if macro in self.macros]


def settle(source: Source, preset: Preset, toolchain: Toolchain) -> Settled:
    """Raises ToolError if the preprocessor refuses a header."""
    check_macro_flags(source, preset.defines, preset.undefines)
    start = _start(source, preset, toolchain)
    flags: Changes = {**dict.fromkeys(preset.undefines), **dict(preset.defines)}
    asked = _changed(start.macros, flags)
    host_only = [name for name in preset.undefined if name in asked and name not in flags]
    result = override(_changed(asked, dict.fromkeys(host_only)), source, toolchain)

    overridden: dict[str, list[str]] = {}
    reasons = result.reasons | dict.fromkeys(host_only, "to do without a PC's instructions")
    for name, reason in sorted(reasons.items()):
        if preset.config or name in flags:
            overridden.setdefault(reason, []).append(name)
    settled = Settled(result.macros, overridden, start.not_reproduced, start.remarks)
    if preset.is_customised and not ("MBEDTLS_SSL_TLS_C" in asked and settled.peers):
        raise InputError(_without_tls(source, preset))
    return settled


def _start(source: Source, preset: Preset, toolchain: Toolchain) -> Settled:
    file, with_psa = preset.config, "MBEDTLS_PSA_CRYPTO_CONFIG" in dict(preset.defines)
    if file and not file.is_sdkconfig:
        macros = read_header(file, source, toolchain, with_psa=with_psa)
        unknown = sorted(name for name in macros if not is_option(source, name))
        kind = f"unknown to mbedTLS {source.version}"
        remarks = []
        if file.stamp and file.stamp != (source.version, preset.optimisation):
            remarks.append(
                f"{file.name} was tuned for mbedTLS {' at '.join(file.stamp)}, and this is "
                f"{source.version} at {preset.optimisation}, so its figures will differ."
            )
        # They stay defined, since another option's value may name one.
        return Settled(macros, not_reproduced={kind: unknown} if unknown else {}, remarks=remarks)
    default = read_header(None, source, toolchain, with_psa=with_psa)
    if file is None:
        changes = {
            **_FOR_EVERY_SUITE,
            **dict.fromkeys(LEFT_OUT_FOR_ROOM if toolchain.is_bare else ()),
        }
        return Settled(_changed(default, _known(source, changes)))
    sdk = read_sdkconfig(file, source.series)
    macros = _changed(default, _known(source, sdk.macros))
    return Settled(macros, not_reproduced=sdk.not_reproduced, remarks=sdk.remarks)


def _known(source: Source, changes: Changes) -> Changes:
    """Each series refuses some of the other's names."""
    return {name: value for name, value in changes.items() if name in documented_options(source)}


def _changed(macros: Macros, changes: Changes) -> Macros:
    return {name: value for name, value in {**macros, **changes}.items() if value is not None}


def _without_tls(source: Source, preset: Preset) -> str:
    problem = "has neither a TLS client nor a server"
    needed = f"MBEDTLS_SSL_TLS_C, and {' or '.join(MACRO_OF_PEER.values())}"
    if preset.config is None:
        return f"this configuration {problem}. Keep {needed}."
    if preset.config.is_sdkconfig:
        return f"{preset.config.path} {problem}. Choose another than CONFIG_MBEDTLS_TLS_DISABLED."
    return (
        f"{preset.config.path} {problem}: that takes {needed}. If the file only amends the "
        f'default, begin it with #include "mbedtls/{source.config_header}".'
    )


@dataclass(frozen=True)
class Overridden:
    macros: Macros
    reasons: dict[str, str]  # of each macro that differs


def override(asked: Macros, source: Source, toolchain: Toolchain) -> Overridden:
    """What must differ from a firmware's configuration, for it to run and be measured here.

    It adds no cipher, curve or key exchange, and nothing that a handshake's steps would run.
    """
    macros = dict(asked)
    reasons: dict[str, str] = {}

    def has(name: str) -> bool:
        return f"MBEDTLS_{name}" in macros

    def remove(reason: str, *names: str) -> None:
        for name in names:
            macros.pop(name, None)
            reasons.setdefault(name, reason)

    def add(reason: str, *names: str, value: str = "") -> None:
        for name in (f"MBEDTLS_{each}" for each in names):
            macros[name] = value or asked.get(name, "")
            reasons[name] = reason

    for reason, pattern in _REPLACED_BY.items():
        remove(reason, *(name for name in asked if re.fullmatch(f"MBEDTLS_(?:{pattern})", name)))
    if not source.p256m_sha256:
        remove(_OWN_CODE, p256m.DRIVER)
    if toolchain.is_bare:
        names = (f"MBEDTLS_{name}" for name in _NEEDS_AN_OPERATING_SYSTEM)
        remove("to run without an operating system", *names)
    if not has("PSA_ITS_FILE_C"):
        remove(_KEYS, "MBEDTLS_PSA_CRYPTO_STORAGE_C")

    add(_ALLOCATOR, "PLATFORM_C", "PLATFORM_MEMORY")
    if has("HAVE_TIME"):
        add(_CLOCK, "PLATFORM_TIME_ALT")
        if source.is_3:
            add(_CLOCK, "PLATFORM_MS_TIME_ALT")
    if toolchain.is_bare:
        add(_ENTROPY, "NO_PLATFORM_ENTROPY")
    if not has("CTR_DRBG_C"):
        add(_ENTROPY, "HMAC_DRBG_C", "MD_C")
    if has("PSA_CRYPTO_CLIENT"):
        add(_KEYS, "PSA_CRYPTO_C")
    if has("PSA_CRYPTO_C") and (source.is_3 or has("USE_PSA_CRYPTO")):
        add(_ENTROPY, "PSA_CRYPTO_EXTERNAL_RNG")
    if has("X509_CRT_PARSE_C") or has("DHM_C"):
        add("to read PEM in set-up", "PEM_PARSE_C", "BASE64_C", "ASN1_PARSE_C")
    longest_psk = re.fullmatch(r"\(? *(\d+)[uU]? *\)?", macros.get("MBEDTLS_PSK_MAX_LEN", ""))
    if longest_psk and int(longest_psk[1]) < PSK_BYTES:
        add(f"to hold a PSK of {PSK_BYTES} bytes", "PSK_MAX_LEN", value=str(PSK_BYTES))
    return Overridden(macros, {n: r for n, r in reasons.items() if macros.get(n) != asked.get(n)})
