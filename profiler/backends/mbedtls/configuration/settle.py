"""Settles a build's options: the file or the default, then the flags, then the overrides."""

from dataclasses import dataclass, field, replace

from tlscost.errors import InputError
from tlscost.profiler.backends.mbedtls.configuration.header import Macros
from tlscost.profiler.backends.mbedtls.configuration.macro_flags import (
    check_macro_flags,
    documented_options,
    is_option,
    retired_options,
)
from tlscost.profiler.backends.mbedtls.configuration.overrides import override, why_replaced
from tlscost.profiler.backends.mbedtls.configuration.presets import Preset
from tlscost.profiler.backends.mbedtls.configuration.reading import read_default, read_header
from tlscost.profiler.backends.mbedtls.configuration.sdkconfig import read_sdkconfig
from tlscost.profiler.backends.mbedtls.source import Source
from tlscost.profiler.build.toolchain import Toolchain

MACRO_OF_PEER = {"client": "MBEDTLS_SSL_CLI_C", "server": "MBEDTLS_SSL_SRV_C"}

# Only a tree's own configuration is widened to every suite.
_FOR_EVERY_SUITE = {
    "MBEDTLS_CIPHER_NULL_CIPHER": "",
    "MBEDTLS_SSL_NULL_CIPHERSUITES": "",
    "MBEDTLS_ENABLE_WEAK_CIPHERSUITES": "",
    "MBEDTLS_REMOVE_ARC4_CIPHERSUITES": None,
    "MBEDTLS_REMOVE_3DES_CIPHERSUITES": None,
}

# With these, the ESP32-C3's SRAM would not hold both peers. A curve comes back if a test case asks.
_ROOMY = (
    *("DEBUG_C", "ERROR_C", "RIPEMD160_C", "BLOWFISH_C", "SHA3_C", "CIPHER_MODE_XTS"),
    *("PKCS5_C", "PKCS12_C", "GENPRIME", "PK_PARSE_EC_EXTENDED"),
    *(f"ECP_DP_{curve}_ENABLED" for curve in ("SECP192R1", "SECP224R1", "SECP224K1", "SECP256K1")),
    *(f"ECP_DP_{curve}_ENABLED" for curve in ("BP256R1", "BP384R1", "BP512R1", "CURVE448")),
)
LEFT_OUT_FOR_ROOM = tuple(f"MBEDTLS_{name}" for name in _ROOMY)
# The same hashes in 4.x, where they enlarge every hash's context. Its curves all stay.
ROOMY_HASHES = (
    "PSA_WANT_ALG_RIPEMD160",
    *(f"PSA_WANT_ALG_SHA3_{bits}" for bits in (224, 256, 384, 512)),
)

Changes = dict[str, str | None]


@dataclass(frozen=True)
class Settled:
    macros: Macros
    # Each of these lists names under their reason. They cover what the user wrote, and no more.
    overridden: dict[str, list[str]] = field(default_factory=dict)
    not_reproduced: dict[str, list[str]] = field(default_factory=dict)
    remarks: list[str] = field(default_factory=list)
    on_host: Macros = field(default_factory=dict)  # what `macros` would be there

    @property
    def peers(self) -> list[str]:
        return [peer for peer, macro in MACRO_OF_PEER.items() if macro in self.macros]


def settle(source: Source, preset: Preset, toolchain: Toolchain) -> Settled:
    """Raises ToolError if the preprocessor refuses a header."""
    given: Changes = {**dict.fromkeys(preset.undefines), **dict(preset.defines)}
    flags = {name: value for name, value in given.items() if is_option(source, name)}
    # The others are for a header to test, as a build system's -D would be.
    inputs = {name: value for name, value in given.items() if name not in flags}
    has_header = preset.config and not preset.config.is_sdkconfig
    retired = {name: value for name, value in inputs.items() if name in retired_options(source)}
    check_macro_flags(source, flags | retired if has_header else given)
    start = _start(source, preset, toolchain, inputs)
    asked = _changed(start.macros, flags)
    host_only = [name for name in preset.undefined if name in asked and name not in flags]
    result = override(_changed(asked, dict.fromkeys(host_only)), source, toolchain)
    as_on_host = replace(toolchain, is_bare=False)
    # Only the default differs from the start.
    wider = start if preset.config else _start(source, preset, as_on_host, inputs)
    without = dict.fromkeys(name for name in preset.undefined if name not in flags)
    on_host = override(_changed(wider.macros, without | flags), source, as_on_host).macros

    overridden: dict[str, list[str]] = {}
    reasons = result.reasons | dict.fromkeys(host_only, "to do without a PC's instructions")
    for name, reason in sorted(reasons.items()):
        if preset.config or name in flags:
            overridden.setdefault(reason, []).append(name)
    settled = Settled(result.macros, overridden, start.not_reproduced, start.remarks, on_host)
    if preset.is_customised and not ("MBEDTLS_SSL_TLS_C" in asked and settled.peers):
        raise InputError(_without_tls(source, preset))
    return settled


def _start(source: Source, preset: Preset, toolchain: Toolchain, inputs: Changes) -> Settled:
    file, with_psa = preset.config, "MBEDTLS_PSA_CRYPTO_CONFIG" in dict(preset.defines)
    if file and not file.is_sdkconfig:
        header = read_header(file, source, toolchain, inputs, with_psa=with_psa)
        # They stay defined, since another option's value may name one.
        unknown = sorted(
            name for name in header.macros if not (is_option(source, name) or why_replaced(name))
        )
        kinds = {**header.not_reproduced, f"unknown to mbedTLS {source.version}": unknown}
        remarks = [*header.remarks]
        if file.stamp and file.stamp != (source.version, preset.optimisation):
            remarks.append(
                f"{file.name} was tuned for mbedTLS {' at '.join(file.stamp)}, and this is "
                f"{source.version} at {preset.optimisation}, so its figures will differ."
            )
        not_reproduced = {kind: names for kind, names in kinds.items() if names}
        return Settled(header.macros, not_reproduced=not_reproduced, remarks=remarks)
    default = read_default(source, toolchain, with_psa=with_psa)
    if file is None:
        roomy = (*LEFT_OUT_FOR_ROOM, *(ROOMY_HASHES if source.layout.has_crypto_apart else ()))
        changes = {**_FOR_EVERY_SUITE, **dict.fromkeys(roomy if toolchain.is_bare else ())}
        return Settled(_changed(default, _known(source, changes)))
    sdk = read_sdkconfig(file, source.series, toolchain.target)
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
    if preset.config.project:
        return f"{preset.config.path} {problem}. Turn TLS on in the project, and configure it."
    return (
        f"{preset.config.path} {problem}: that takes {needed}. If the file only amends the "
        f'default, begin it with #include "mbedtls/{source.config_header}".'
    )
