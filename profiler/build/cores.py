"""The emulated cores. A new one is an entry here, its name in targets.py, and a port file."""

from dataclasses import dataclass

from tlscost.profiler.build.toolchain import Toolchain

# The C library's default build copies and clears memory a byte at a time, which adds up to
# a half to a handshake. Its `release` build goes by words, as an SDK's does.
_FLAGS = (
    *("--specs=picolibc.specs", "--picolibc-buildtype=release", "-DPICOLIBC_INTEGER_PRINTF_SCANF"),
    *("-ffunction-sections", "-fdata-sections"),
)
_NEEDS_AN_OPERATING_SYSTEM = (
    "FS_IO",
    "NET_C",
    "TIMING_C",
    "PSA_ITS_FILE_C",
    "PSA_CRYPTO_STORAGE_C",
)
# With these, the ESP32-C3's SRAM would not hold both peers. A curve comes back if a cell asks.
_LEFT_OUT_FOR_ROOM = (
    *("DEBUG_C", "ERROR_C", "RIPEMD160_C", "BLOWFISH_C", "SHA3_C", "CIPHER_MODE_XTS"),
    *("PKCS5_C", "PKCS12_C", "GENPRIME", "PK_PARSE_EC_EXTENDED"),
    *(f"ECP_DP_{curve}_ENABLED" for curve in ("SECP192R1", "SECP224R1", "SECP224K1", "SECP256K1")),
    *(f"ECP_DP_{curve}_ENABLED" for curve in ("BP256R1", "BP384R1", "BP512R1", "CURVE448")),
)


@dataclass(frozen=True)
class Family:
    name: str
    prefix: str
    port_file: str  # in harness/qemu
    emulator: str
    # Each instruction takes 2 to this power of virtual nanoseconds, which the port file relies on.
    icount_shift: int
    flash_address: int
    ram_address: int
    packages: tuple[str, str, str]  # Debian's, of the compiler, its C library and the emulator


RISCV = Family(
    "RISC-V",
    "riscv64-unknown-elf-",
    "riscv.c",
    "qemu-system-riscv32",
    0,
    0x80000000,
    0x80400000,
    ("gcc-riscv64-unknown-elf", "picolibc-riscv64-unknown-elf", "qemu-system-misc"),
)
CORTEX_M = Family(
    "Arm",
    "arm-none-eabi-",
    "cortex_m.c",
    "qemu-system-arm",
    7,
    0x00000000,
    0x20000000,
    ("gcc-arm-none-eabi", "picolibc-arm-none-eabi", "qemu-system-arm"),
)


@dataclass(frozen=True)
class Core:
    target: str
    architecture: str
    family: Family
    flags: tuple[str, ...]
    machine: tuple[str, ...]  # QEMU's arguments

    @property
    def toolchain(self) -> Toolchain:
        return Toolchain(
            self.target,
            self.family.prefix,
            (*self.flags, *_FLAGS),
            is_bare=True,
            undefined=tuple(f"MBEDTLS_{name}" for name in _NEEDS_AN_OPERATING_SYSTEM),
            left_out=tuple(f"MBEDTLS_{name}" for name in _LEFT_OUT_FOR_ROOM),
        )


CORES = {
    core.target: core
    for core in (
        Core(
            "esp32c3",
            "RV32IMC",
            RISCV,
            ("-march=rv32imc", "-mabi=ilp32"),
            ("-M", "virt", "-bios", "none"),
        ),
        # QEMU's MPS2 has no Cortex-M0; this board's M3 runs the same instructions.
        Core(
            "cortex-m0", "Armv6-M", CORTEX_M, ("-mcpu=cortex-m0", "-mthumb"), ("-M", "mps2-an385")
        ),
        Core(
            "cortex-m4", "Armv7E-M", CORTEX_M, ("-mcpu=cortex-m4", "-mthumb"), ("-M", "mps2-an386")
        ),
    )
}
