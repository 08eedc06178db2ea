"""What must differ from a firmware's `user_settings.h`, for it to run and be measured here."""

import re
from collections.abc import Mapping

from tlscost.profiler.backends.wolfssl import defaults
from tlscost.profiler.backends.wolfssl.defaults import Changes, Macros
from tlscost.targets import Target

_ALLOCATOR, _CLOCK, _ENTROPY = "to meter the heap", "to fix the clock", "to seed randomness"
_ALONE, _PLAIN = "to run without an operating system", "to use the plain C library"
_OTHER_CORE = "to do without another core's instructions"
_PC = "to do without a PC's instructions"
# Each macro that goes, under the reason. The first match counts.
_REPLACED_BY = {
    _ALLOCATOR: (
        r"X(MALLOC|FREE|REALLOC)\w*|NO_WOLFSSL_MEMORY|HAVE_IO_POOL|WOLFMEM_\w+"
        r"|WOLFSSL_(STATIC_MEMORY\w*|NO_MALLOC|(TRACK|DEBUG)_MEMORY\w*)"
    ),
    _CLOCK: (
        r"X(GM)?TIME\w*|USER_TIME|TIME_OVERRIDES|HAVE_(TIME_T|TM)_TYPE|USE_WOLF_(TM|TIME_T)"
        r"|WOLFSSL_(GMTIME|(USER_)?CURRTIME\w*)"
    ),
    _ENTROPY: (
        r"CUSTOM_RAND_\w+|WC_NO_HASHDRBG|WC_RNG_SEED_CB|WOLFSSL_GENSEED_FORTEST|FORCE_FAILURE_RDSEED"
        r"|HAVE_(INTEL_RD\w+|AMD_RDSEED|ENTROPY_MEMUSE|WNR)"
    ),
    _ALONE: (
        r"FREERTOS\w*|THREADX|HAVE_NETX\w*|MICRIUM\w*|FREESCALE_\w*(MQX|RTOS|BM)\w*|MBED|ARDUINO\w*"
        r"|PLATFORMIO|ESP_PLATFORM|RTTHREAD|HAVE_(PTHREAD|LWIP_NATIVE|THREAD_LS)|MICROCHIP_\w+"
        r"|WOLFSSL_(ESPIDF|ESP8266|ZEPHYR|ARDUINO|LWIP\w*|UIP|CONTIKI|RIOT_OS|CMSIS_RTOS\w*|MDK\w*"
        r"|KEIL\w*|IAR_ARM|ROWLEY_ARM|EMBOS|TIRTOS|NUCLEUS\w*|SAFERTOS|CHIBIOS|APACHE_MYNEWT|EMNET"
        r"|PTHREADS|USER_MUTEX|RW_THREADED|SYS_CA_CERTS)"
    ),
    _PLAIN: (
        r"STRING_USER|CTYPE_USER|X(MEM|STR|V?S?N?PRINTF|TO|IS|ATOI)\w*|WOLFSSL_USER_LOG|HAVE_LIBZ"
        r"|SIZEOF_LONG(_LONG)?|BIG_ENDIAN_ORDER|WC_16BIT_CPU|WOLFSSL_HAVE_M(IN|AX)|HAVE_CONFIG_H"
    ),
    "to use wolfSSL's own code, whose cost differs": (
        r"WOLF_CRYPTO_(CB|DEV)\w*|HAVE_(PKCS11|FIPS\w*|CAVIUM\w*|INTEL_QA)|STM32\w*|FREESCALE_\w+"
        r"|ESP32_USE_\w+|WOLFSSL_(ESP32\w*|ESPWROOM\w*|STM32\w*|NRF5\w*|RENESAS\w*|ATECC\w*|ATMEL"
        r"|SE050\w*|SILABS\w*|CRYPTOCELL\w*|IMX\w+|CAAM\w*|PIC32\w*|PSOC6\w*|RPIPICO|MAX32\w+|TI_\w+"
        r"|XILINX\w*|HAVE_PSA|ASYNC_CRYPT\w*)"
    ),
    _PC: r"WOLFSSL_AESNI\w*|USE_INTEL_\w+|HAVE_INTEL_AVX\w*",
    _OTHER_CORE: (
        r"WOLFSSL_(SP_(ARM(32|64)\w*|PPC\w*|MIPS\w*|RISCV64|S390X|X86)|RISCV_\w*ASM|PPC\w+_ASM\w*)"
        r"|TFM_(ARM|X86\w*|ASM)"
    ),
    "to read PEM in set-up": r"NO_CODING|WOLFSSL_NO_PEM|NO_WOLFSSL_BASE64_DECODE",
}
_NEEDED: dict[str, Mapping[str, str | None]] = {
    _CLOCK: {"USER_TICKS": "", "XTIME": "tlscost_wolfssl_time"},
    _ENTROPY: {"CUSTOM_RAND_GENERATE_SEED": "tlscost_wolfssl_seed"},
    _ALONE: dict.fromkeys(
        ("SINGLE_THREADED", "NO_FILESYSTEM", "WOLFSSL_USER_IO", "WOLFSSL_NO_SOCK", "NO_WRITEV"), ""
    ),
    "to see the peer's key and chain": {"WOLFSSL_ALWAYS_VERIFY_CB": ""},
}


def is_replaced(name: str) -> bool:
    return any(re.fullmatch(names, name) for names in _REPLACED_BY.values())


def overrides(asked: Macros, target: Target) -> dict[str, Changes]:
    """The changes under each reason. They add no cipher, curve or key exchange."""
    found: dict[str, tuple[str, str | None]] = {}
    for name in asked:
        for reason, names in _REPLACED_BY.items():
            if re.fullmatch(names, name):
                found.setdefault(name, (reason, None))
    needed: list[tuple[str, Mapping[str, str | None]]] = [*_for_core(asked, target).items()]
    for reason, changes in (*needed, *_NEEDED.items()):
        found |= {name: (reason, value) for name, value in changes.items()}
    by_reason: dict[str, Changes] = {}
    for name, (reason, value) in sorted(found.items()):
        if asked.get(name) != value and not (value == "" and name in asked):
            by_reason.setdefault(reason, {})[name] = value
    return by_reason


def _for_core(asked: Macros, target: Target) -> dict[str, Changes]:
    architecture = defaults.architecture_of(target)
    unfit = [each for each in defaults.ASSEMBLIES if architecture not in each.runs_on]
    gone = [name for each in unfit for name in (each.macro, each.macro.removesuffix("_ASM"))]
    gone += [] if architecture == "RV32IMC" else ["WOLFSSL_SP_RISCV32"]
    gone += [] if target.is_host else ["HAVE___UINT128_T", "WOLFSSL_X86_64_BUILD"]
    assembly = defaults.assembly_in(asked.keys() - gone)
    gone += [] if assembly else ["WOLFSSL_SP_ASM"]
    changes: dict[str, Changes] = {_OTHER_CORE: dict.fromkeys(gone)}
    if architecture in defaults.WITH_THUMB2 and "WOLFSSL_ARMASM" in asked:
        changes["to build the Thumb-2 assembly from its C files"] = dict.fromkeys(
            defaults.ARMASM, ""
        )
    else:
        changes[_OTHER_CORE] |= dict.fromkeys(n for n in asked if n.startswith("WOLFSSL_ARMASM"))
    if assembly and target.is_host:
        changes[_PC] = dict.fromkeys(defaults.PLAIN_X86, "")
    if assembly and "SP_WORD_SIZE" in asked and target.is_host:
        changes[_OTHER_CORE]["SP_WORD_SIZE"] = None
    if not target.is_host and "WOLFSSL_DTLS" in asked:
        changes["to align DTLS's buffers"] = {"WOLFSSL_USE_ALIGN": ""}
    return changes
