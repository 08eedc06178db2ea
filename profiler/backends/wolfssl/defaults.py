"""The `user_settings.h` that tlscost builds wolfSSL with, unless the user passes their own."""

import platform
import sys
from collections.abc import Collection
from dataclasses import dataclass

from tlscost.targets import RISCV, Target

Macros = dict[str, str]
Changes = dict[str, str | None]  # None takes a macro out

MLKEM = "WOLFSSL_HAVE_MLKEM"

# Each of these is on only for the sake of its key, and goes when that is undefined.
ONLY_FOR = {
    MLKEM: (
        *("WOLFSSL_PQC_HYBRIDS", "WOLFSSL_DTLS_CH_FRAG"),
        *("WOLFSSL_SHA3", "WOLFSSL_SHAKE128", "WOLFSSL_SHAKE256"),
    ),
    "WOLFSSL_DTLS13": ("WOLFSSL_SEND_HRR_COOKIE", "WOLFSSL_DTLS_CH_FRAG"),
    "WOLFSSL_DTLS": ("WOLFSSL_DTLS13", "WOLFSSL_DTLS_CID", "WOLFSSL_DTLS_MTU"),
    "WOLFSSL_TLS13": ("WOLFSSL_DTLS13", MLKEM),
}

_PROTOCOLS = (
    *("WOLFSSL_TLS13", "WOLFSSL_DTLS", "NO_OLD_TLS", "WOLFSSL_STATIC_PSK"),
    *("HAVE_TLS_EXTENSIONS", "HAVE_SUPPORTED_CURVES", "HAVE_SNI", "HAVE_ALPN", "HAVE_MAX_FRAGMENT"),
    *("HAVE_EXTENDED_MASTER", "HAVE_ENCRYPT_THEN_MAC", "HAVE_SERVER_RENEGOTIATION_INFO"),
    # A device keeps the one session that it will resume.
    *("HAVE_SESSION_TICKET", "MICRO_SESSION_CACHE", "NO_CLIENT_CACHE", "NO_SESSION_CACHE_REF"),
    # A ticket that was good is not replaced, so no measured handshake issues one.
    "WOLFSSL_TICKET_DECRYPT_NO_CREATE",
    # Or a ticket from a server with mbedTLS, whose nonce has 32 bytes, ends the connection.
    "WOLFSSL_TICKET_NONCE_MALLOC",
    # Or a chain that goes on past the trusted root, as a cross-signed one does, is refused.
    "WOLFSSL_ALT_CERT_CHAINS",
)
_ALGORITHMS = (
    *("HAVE_AESGCM", "GCM_TABLE_4BIT", "HAVE_AESCCM", "HAVE_CHACHA", "HAVE_POLY1305"),
    *("WOLFSSL_SHA384", "WOLFSSL_SHA512", "HAVE_HKDF"),
    *("HAVE_ECC", "ECC_USER_CURVES", "HAVE_ECC384", "HAVE_ECC521", "HAVE_CURVE25519", "WC_RSA_PSS"),
    *("NO_DH", "NO_DSA", "NO_DES3", "NO_RC4", "NO_MD4", "NO_MD5", "NO_SHA"),
    *("NO_PWDBASED", "NO_PKCS12"),
)
# Code for each size of key, and none for numbers of any other size.
_SP_MATH = (
    *("WOLFSSL_SP_MATH", "WOLFSSL_HAVE_SP_ECC", "WOLFSSL_SP_384", "WOLFSSL_SP_521"),
    *("WOLFSSL_HAVE_SP_RSA", "WOLFSSL_SP_4096"),
)
_TIMING_RESISTANCE = ("ECC_TIMING_RESISTANT", "WC_RSA_BLINDING")
_OTHER_AES = {"WC_NO_CACHE_RESISTANT", "WC_AES_BITSLICED", "NO_AES"}


@dataclass(frozen=True)
class Assembly:
    """One of wolfSSL's versions of its SP math."""

    name: str
    macro: str
    files: tuple[str, ...]  # under wolfcrypt/src
    runs_on: tuple[str, ...]  # architectures
    beside: tuple[str, ...] = ()  # the other switches of the default build


THUMB2 = "WOLFSSL_ARMASM_THUMB2"  # for ciphers, hashes, X25519 and ML-KEM
ARMASM = (
    *("WOLFSSL_ARMASM", THUMB2, "WOLFSSL_ARMASM_INLINE"),
    *("WOLFSSL_ARMASM_NO_HW_CRYPTO", "WOLFSSL_ARMASM_NO_NEON"),
)
# So that counts are alike on every PC, and owe nothing to instructions that no device has.
PLAIN_X86 = ("NO_AVX2_SUPPORT", "NO_MOVBE_SUPPORT")
WITH_THUMB2 = ("Armv7E-M", "Armv8-M")
# A core takes the first that it can run.
ASSEMBLIES = (
    Assembly("Cortex-M", "WOLFSSL_SP_ARM_CORTEX_M_ASM", ("sp_cortexm.c",), WITH_THUMB2, ARMASM),
    Assembly("Thumb", "WOLFSSL_SP_ARM_THUMB_ASM", ("sp_armthumb.c",), ("Armv6-M", *WITH_THUMB2)),
    Assembly(
        "x86-64",
        "WOLFSSL_SP_X86_64_ASM",
        ("sp_x86_64.c", "sp_x86_64_asm.S"),
        ("x86_64",),
        ("WOLFSSL_SP_X86_64", *PLAIN_X86),
    ),
)


def architecture_of(target: Target) -> str:
    return target.architecture or platform.machine()


def assembly_in(macros: Collection[str]) -> Assembly | None:
    return next((each for each in ASSEMBLIES if each.macro in macros), None)


def default_settings(target: Target, without: Collection[str] = ()) -> Macros:
    names = [*_PROTOCOLS, *_ALGORITHMS, *_SP_MATH, *_TIMING_RESISTANCE]
    names += [name for names in ONLY_FOR.values() for name in names]
    fitting = (each for each in ASSEMBLIES if architecture_of(target) in each.runs_on)
    if assembly := next(fitting, None):
        names += [assembly.macro, *assembly.beside]
    if target.is_host and sys.maxsize > 2**32:
        names.append("HAVE___UINT128_T")
    macros = dict.fromkeys(names, "")
    if THUMB2 in macros:
        macros["WOLFSSL_ARM_ARCH"] = "7"
    pending = list(without)
    while pending:
        macros.pop(name := pending.pop(), None)
        pending += ARMASM[1:] if name == ARMASM[0] else ONLY_FOR.get(name, ())
    return macros


def description_of(macros: Macros, target: Target) -> str:
    """For captions: what decides how this build compares with another library."""
    assembly = assembly_in(macros)
    code = f"{assembly.name} assembly" if assembly else "C"
    math = f"SP math in {code}" if "WOLFSSL_HAVE_SP_ECC" in macros else "generic curve code"
    parts = [math, *(["ML-KEM built in"] if MLKEM in macros else [])]
    # On RISC-V alone, each of AES's look-ups reads every cache line of its table, which is slow.
    if target.core and target.core.family is RISCV and not macros.keys() & _OTHER_AES:
        parts.append("cache-hardened AES")
    return f"with {', '.join(parts)}"
