"""wolfCrypt's primitives: their build, the least one for each, and why a build may lack one."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from tlscost.profiler.backends.interface import LeastBuild
from tlscost.profiler.backends.wolfssl.defaults import Changes, assembly_in
from tlscost.profiler.backends.wolfssl.least import SWITCHES, least_settings, wolfcrypt_objects
from tlscost.profiler.backends.wolfssl.library import (
    WolfsslLibrary,
    build_library,
    configure_library,
)
from tlscost.profiler.build.harness_files import HARNESS
from tlscost.profiler.build.objects import Unit
from tlscost.profiler.build.request import BuildRequest
from tlscost.profiler.build.toolchain import SEPARABLE, STRICT_FLAGS
from tlscost.profiler.progress import Progress
from tlscost.targets import Target
from tlscost.tls.levels import LEVELS
from tlscost.tls.primitives import OUTSIDE, P256M, Operation

_FOLDER = HARNESS / "primitives" / "wolfssl"
# The settings of the handshakes, without TLS, and with the algorithms that those have no use for.
TO_DEFAULT: Changes = {
    **dict.fromkeys(("NO_DH", "NO_MD5", "NO_SHA", "NO_RC4")),
    **dict.fromkeys(
        (
            *("WOLFCRYPT_ONLY", "HAVE_AES_ECB", "WOLFSSL_AES_DIRECT", "WOLFSSL_CMAC"),
            *("WOLFSSL_ALLOW_RC4", "WOLFSSL_HAVE_SP_DH", "WOLFSSL_HAVE_MLDSA"),
            "WOLFSSL_DH_CONST",  # or DH brings in the C library's pow and log
            *("WOLFSSL_NO_ML_DSA_65", "WOLFSSL_NO_ML_DSA_87"),
        ),
        "",
    ),
}


class Module(NamedTuple):
    switches: str  # the names in SWITCHES that it needs
    stems: str  # its files in wolfcrypt/src, with those for Thumb-2
    file: str = ""  # of its operations, in _FOLDER


_NUMBERS = "sp_int tfm integer wolfmath"
_SHA3 = "sha3 thumb2-sha3-asm_c"
_SHA512 = "sha512 thumb2-sha512-asm_c"
# By `Operation.modules`. Of those that name a file, the first counts.
_MODULES = {
    "AES_C": Module("AES", "aes thumb2-aes-asm_c", "aes"),
    "CIPHER_MODE_CBC": Module("CBC", ""),
    "GCM_C": Module("GCM", ""),
    "CCM_C": Module("CCM", ""),
    "CMAC_C": Module("CMAC", "cmac"),
    "CHACHAPOLY_C": Module(
        "CHACHA20", "chacha poly1305 thumb2-chacha-asm_c thumb2-poly1305-asm_c", "streams"
    ),
    "ARC4_C": Module("RC4", "arc4", "streams"),
    "MD_C": Module("", "hmac hash"),
    "MD5_C": Module("MD5", "md5", "hashes"),
    "SHA1_C": Module("SHA1", "sha", "hashes"),
    "SHA256_C": Module("SHA256", "sha256 thumb2-sha256-asm_c", "hashes"),
    "SHA384_C": Module("SHA384", _SHA512, "hashes"),
    "SHA512_C": Module("SHA512", _SHA512, "hashes"),
    "RSA_C": Module("RSA SHA256", f"rsa asn hash sha256 thumb2-sha256-asm_c {_NUMBERS}", "rsa"),
    "DHM_C": Module("DH SHA256", f"dh {_NUMBERS}", "dh"),
    "ECP_DP_CURVE25519_ENABLED": Module(
        "x25519 SHA256", "curve25519 fe_operations fe_low_mem thumb2-curve25519_c", "x25519"
    ),
    **{
        f"ECP_DP_{level.curve.upper()}_ENABLED": Module(
            f"ECC {level.curve} SHA256", f"ecc asn {_NUMBERS}", "ecc"
        )
        for level in LEVELS.values()
    },
    **{
        f"MLKEM{size}": Module(
            f"ML-KEM MLKEM{size} SHA3 SHA256",
            f"wc_mlkem wc_mlkem_poly thumb2-mlkem-asm_c {_SHA3}",
            "mlkem",
        )
        for size in (512, 768, 1024)
    },
    "MLDSA44": Module("MLDSA44 SHA3 SHA256", f"wc_mldsa {_SHA3}", "mldsa"),
}
# An application has an allocator and a generator anyway. Any address will do, since nothing runs.
_LEFT_OUT = (
    *("wolfSSL_Malloc", "wolfSSL_Free", "wolfSSL_Realloc"),
    *("wc_RNG_GenerateBlock", "wc_RNG_GenerateByte", "wc_InitRng", "wc_InitRng_ex", "wc_FreeRng"),
)


def build_for_primitives(
    request: BuildRequest, target: Target, jobs: int, progress: Progress
) -> WolfsslLibrary:
    return build_library(configure_library(request, target, progress, TO_DEFAULT), jobs, progress)


def operation_objects(
    library: WolfsslLibrary, only: Operation | None, jobs: int, flags: Sequence[str] = ()
) -> list[Path]:
    files = library.harness.operations()
    if only:
        files = [_FOLDER / f"{next(each.file for each in _modules_of(only) if each.file)}.c"]
    own = [*STRICT_FLAGS, "-Wno-unused", "-Wno-cpp", *library.flags, *SEPARABLE, *flags]
    own += [*library.include_flags("-isystem"), "-iquote", str(HARNESS)]
    return library.compile(own, map(Unit, files), jobs)


def least_for_operation(library: WolfsslLibrary, operation: Operation) -> LeastBuild:
    measured, needed = library.settled.macros, _switches_of(operation)
    stems = {"cpuid", *(stem for each in _modules_of(operation) for stem in each.stems.split())}
    if "sp_int" in stems:
        assembly = assembly_in(measured)
        stems |= {Path(name).stem for name in assembly.files} if assembly else {"sp_c32", "sp_c64"}
    macros = least_settings(measured, needed) | {"WOLFCRYPT_ONLY": ""}
    if "SHA256" not in needed:
        macros |= {"WC_NO_RNG": "", "WC_NO_HASHDRBG": ""}  # which would want SHA-256
    files = [file for file in library.source_files(measured) if file.stem in stems]
    stubs = (f"-Wl,--defsym={name}=0" for name in _LEFT_OUT)
    return LeastBuild(
        library.reconfigured(macros), [], [*wolfcrypt_objects(library, macros, files), *stubs]
    )


def _modules_of(operation: Operation) -> list[Module]:
    return [module for name, module in _MODULES.items() if name in operation.modules]


def _switches_of(operation: Operation) -> list[str]:
    needed = [name for each in _modules_of(operation) for name in each.switches.split()]
    if operation.family in ("rsa", "dh"):
        needed.append(str(LEVELS[operation.level].modulus_bits))
    return [*needed, "ECB"] if operation.modules == ("AES_C",) else needed


def why_no_operation(operation: Operation, version: str, library: WolfsslLibrary | None) -> str:
    if operation.family == P256M:
        return "p256-m is no part of wolfSSL; --library 3.6 has it"
    if library is None or operation.kind == OUTSIDE:
        return "the board's image lacks it"
    macros, lacks = library.in_effect, f"this build of wolfSSL {version} lacks it"
    if operation.level == "low":
        return f"this build of wolfSSL {version} has no keys as weak as level low's"
    if operation.family in ("rsa", "dh") and operation.level == "very-high":
        return f"{lacks}: its SP math ends at 4,096 bits"
    switches = [SWITCHES[name] for name in _switches_of(operation) if name in SWITCHES]
    flags = [f"--define {n}" for each in switches for n in each.on.split() if n not in macros]
    flags += [f"--undefine {n}" for each in switches for n in each.off.split() if n in macros]
    return f"{lacks}; {' '.join(flags)} adds it" if flags else f"{lacks}, by one of its options"
