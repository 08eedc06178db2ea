"""The compiler for a target, with the flags that all code for it takes."""

import os
import platform
import re
from dataclasses import dataclass
from functools import cache as remembered

from tlscost.errors import InputError
from tlscost.profiler import processes
from tlscost.targets import HOST, Core, Target

STRICT_FLAGS = ("-std=c99", "-O2", "-Wall", "-Wextra", "-Wshadow", "-Werror")
# So that a link keeps only what is called. Firmware has no tables for unwinding either.
SEPARABLE = ("-ffunction-sections", "-fdata-sections", "-fno-asynchronous-unwind-tables")


@dataclass(frozen=True)
class Toolchain:
    target: Target
    prefix: str  # of gcc and its binutils. Probing only chosen functions takes gcc.
    flags: tuple[str, ...]
    is_bare: bool = False  # without an operating system's entropy

    @property
    def compiler(self) -> str:
        return f"{self.prefix}gcc"

    @property
    def version(self) -> str:
        return _version(self.compiler)

    @property
    def c_library(self) -> str:
        if self.is_bare:
            return f"picolibc {picolibc_version(self.compiler)}"
        return " ".join(platform.libc_ver())

    @property
    def identity(self) -> tuple[str, str]:
        """Part of every key in the cache, since a manifest names both as they are today."""
        return self.version, self.c_library


@remembered
def picolibc_version(compiler: str) -> str:
    flags = ["--specs=picolibc.specs", "-E", "-dM", "-include", "picolibc.h", "-xc", os.devnull]
    macros = processes.run([compiler, *flags], deadline_s=60)
    return "".join(re.findall(r'#define __PICOLIBC_VERSION__ "(.*)"', macros))


@remembered
def _version(compiler: str) -> str:
    return processes.run([compiler, "--version"]).splitlines()[0]


# Firmware has no dynamic linking, nor the hardening that some distributions' gcc turns on.
NATIVE = Toolchain(
    HOST,
    "",
    (
        "-fno-pie",
        "-fno-plt",
        "-fno-stack-protector",
        "-U_FORTIFY_SOURCE",
        "-fcf-protection=none",
        "-fno-stack-clash-protection",
    ),
)


# The C library's default build copies and clears memory a byte at a time, which adds up to
# a half to a handshake. Its `release` build goes by words, as an SDK's does.
_BARE_FLAGS = (
    *("--specs=picolibc.specs", "--picolibc-buildtype=release", "-DPICOLIBC_INTEGER_PRINTF_SCANF"),
    *("-ffunction-sections", "-fdata-sections"),
)


def toolchain_for(target: Target) -> Toolchain:
    if target.is_host:
        return NATIVE
    core = core_of(target)
    return Toolchain(target, core.family.prefix, (*core.flags, *_BARE_FLAGS), is_bare=True)


def core_of(target: Target) -> Core:
    if target.core is None:
        raise InputError(f"tlscost has no compiler for the {target}. Build with its SDK.")
    return target.core
