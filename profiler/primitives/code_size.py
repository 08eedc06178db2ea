"""Links one operation alone, with the least of mbedTLS that it needs, and reads the size."""

import json
import re
import tempfile
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from tlscost.profiler import processes
from tlscost.profiler.backends.mbedtls.configuration.header import write_header
from tlscost.profiler.backends.mbedtls.configuration.macro_flags import documented_options
from tlscost.profiler.backends.mbedtls.library import CONFIG_HEADER, Library
from tlscost.profiler.backends.mbedtls.minimal_config import kept_options
from tlscost.profiler.build import cache
from tlscost.profiler.build.cores import CORES
from tlscost.profiler.build.firmware import emulated_link_flags
from tlscost.profiler.build.footprint import Sizes, read_sizes
from tlscost.profiler.build.objects import Compiler, Unit
from tlscost.profiler.primitives.algorithms import SEPARABLE
from tlscost.profiler.primitives.program import Parts, mbedtls_operations
from tlscost.tls.primitives import P256M, Operation

# The file in harness/primitives/mbedtls, by a module of the operation's. The first match counts.
_FILE_OF = {
    **dict.fromkeys(("GCM_C", "CCM_C", "CHACHAPOLY_C"), "aead"),
    "CMAC_C": "cmac",
    "AES_C": "aes",
    "ARC4_C": "rc4",
    "RSA_C": "rsa",
    "DHM_C": "dh",
    "ECDSA_C": "ecdsa",
    "ECDH_C": "ecdh",
}
# What else such an operation may call, if the build has it. The link drops the rest.
_BESIDE = {
    "AES_C": ("AESNI_C", "AESCE_C", "PADLOCK_C"),
    "SHA384_C": ("SHA512_C",),
    "BIGNUM_C": ("ASN1_PARSE_C", "ASN1_WRITE_C", "MD_C", "SHA256_C", "HMAC_DRBG_C"),
}
_NOT_FOR_DYNAMIC_LINKING = (".text", ".rodata", ".data", ".bss")
_OF_A_CONNECTION = re.compile(r"PSA|SSL|TIME|ENTROPY")
# An application has an allocator anyway.
_WITHOUT_ALLOCATOR = {"MBEDTLS_PLATFORM_STD_CALLOC": "0", "MBEDTLS_PLATFORM_STD_FREE": "0"}


class CodeSizes:
    def __init__(self, parts: Parts) -> None:
        self._parts = parts
        self._library = parts.library
        recipe = cache.digest(Path(__file__).read_bytes(), Parts(parts.library).key)
        self._folder = cache.cache_root() / "footprints" / f"primitives-{recipe[:16]}"
        self._objects: dict[tuple[str, ...], list[Path]] = {}

    def of(self, operation: Operation) -> Sizes:
        """Flash and static RAM, beyond a program that does nothing. Raises ToolError."""
        other = next((each for each in self._parts.others if operation.name in each.names), None)

        def make(folder: Path) -> None:
            inputs = self._of_mbedtls(operation) if other is None else self._of_others
            flash, ram = self._link([f"-Wl,-u,tlscost_code_{operation.c_name}", *inputs])
            # That symbol is three pointers, which no application has.
            table = 3 * (4 if self._library.toolchain.is_bare else 8)
            sizes = [flash - self._empty_program[0] - table, ram - self._empty_program[1]]
            (folder / "sizes.json").write_text(json.dumps(sizes))

        name = operation.c_name + f"-{self._parts.key}" * bool(other)
        flash, ram = json.loads(
            (cache.produce(self._folder / name, make) / "sizes.json").read_text()
        )
        return flash, ram

    @cached_property
    def _of_others(self) -> list[str | Path]:
        """With the whole configuration, since what they ask of mbedTLS is not known."""
        # Any definition will do, for a program that never runs.
        stubs = [f"-Wl,--defsym=tlscost_{name}=0" for name in ("malloc", "calloc", "free")]
        objects = [each for other in self._parts.others for each in other.objects]
        return [*stubs, *objects, self._library.archive(probed=False)]

    def _of_mbedtls(self, operation: Operation) -> list[Path]:
        modules = operation.modules
        if modules not in self._objects:
            config = _minimal_config(self._library, modules)
            header = write_header(config, self._library.source)

            def write(folder: Path) -> None:
                (folder / CONFIG_HEADER).write_text(header)

            folder = cache.produce(self._folder / f"config-{cache.digest(header)[:16]}", write)
            reduced = replace(self._library, folder=folder)
            stem = next((file for each, file in _FILE_OF.items() if each in modules), "hashes")
            flags = ["-w", *reduced.flags, *SEPARABLE, *reduced.include_flags("-I")]
            files = _library_files(reduced, list(config))
            objects = Compiler(reduced.toolchain, flags, folder).compile(map(Unit, files), 1)
            objects += mbedtls_operations(reduced, [stem if modules else P256M], 1)
            # All the files that are turned off share one object.
            self._objects[modules] = list(dict.fromkeys(each.resolve() for each in objects))
        return self._objects[modules]

    @cached_property
    def _main(self) -> Path:
        def make(folder: Path) -> None:
            (folder / "main.c").write_text("int main(void) { return 0; }\n")
            compiler = self._library.toolchain.compiler
            processes.run([compiler, *self._library.flags, "-c", "main.c"], cwd=folder)

        return cache.produce(self._folder / "empty-program", make) / "main.o"

    @cached_property
    def _empty_program(self) -> Sizes:
        return self._link([])

    def _link(self, inputs: Sequence[str | Path]) -> Sizes:
        toolchain = self._library.toolchain
        core = CORES.get(toolchain.target)
        flags = emulated_link_flags(core, "minimal") if core else ["-no-pie", "-Wl,--gc-sections"]
        with tempfile.TemporaryDirectory() as name:
            program = Path(name) / "program.elf"
            command = [toolchain.compiler, *self._library.flags, self._main, *inputs, *flags]
            processes.run([*command, "-o", program])
            return read_sizes(program, () if core else _NOT_FOR_DYNAMIC_LINKING)


def _minimal_config(measured: Library, modules: Sequence[str]) -> dict[str, str]:
    in_effect = {name.removeprefix("MBEDTLS_"): v for name, v in measured.configuration.items()}
    beside = (each for module in modules for each in _BESIDE.get(module, ()))
    needed = {"PLATFORM_C", *modules, *beside}
    options = kept_options(measured, {*needed, "SSL_TLS_C"})
    needed |= {name for name in options if not _OF_A_CONNECTION.search(name)}
    known = documented_options(measured.source)
    names = sorted(name for name in needed if name in in_effect and f"MBEDTLS_{name}" in known)
    return {f"MBEDTLS_{name}": in_effect[name] for name in names} | _WITHOUT_ALLOCATOR


def _library_files(library: Library, macros: Sequence[str]) -> list[Path]:
    """A module's files start with its name, as those of BIGNUM_C do with `bignum`."""
    modules = [name[len("MBEDTLS_") : -len("_C")].lower() for name in macros if name.endswith("_C")]
    # 3.x turns some modules on for those that need them, and has SHA-384 in SHA-512's file.
    stems = {"constant_time", "sha512", *modules, *(each.replace("_", "") for each in modules)}
    return [
        file
        for file in sorted((library.source.folder / "library").glob("*.c"))
        if file.stem in stems or file.stem.partition("_")[0] in stems
    ]
