"""A compiler, and what mbedTLS's configuration needs for the place where its code will run."""

import os
import platform
import re
from dataclasses import dataclass
from functools import cache as remembered

from tlscost.profiler import processes
from tlscost.targets import HOST


@dataclass(frozen=True)
class Toolchain:
    target: str
    prefix: str  # of gcc and its binutils. Probing only chosen functions takes gcc.
    flags: tuple[str, ...]
    is_bare: bool = False  # without an operating system's entropy
    undefined: tuple[str, ...] = ()  # the macros that cannot work there
    left_out: tuple[str, ...] = ()  # those that the default configuration does without, for room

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
