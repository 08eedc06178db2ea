"""Has the preprocessor read a configuration header, and all that it includes, into macros."""

import re
import tempfile
from pathlib import Path

from tlscost.profiler import processes
from tlscost.profiler.backends.mbedtls.configuration.config_file import ConfigFile
from tlscost.profiler.backends.mbedtls.source import Source
from tlscost.profiler.build.toolchain import Toolchain

Macros = dict[str, str]

# With their guards set these headers do nothing. They come later, once the options are final.
_POSTPONED = ("BUILD_INFO", "CHECK_CONFIG", "CONFIG_PSA")
_DEFINITION = re.compile(r"^#define ((?:MBEDTLS|PSA)_\w+) (.*)$", re.MULTILINE)
_NO_OPTION = re.compile(r"\w+(_H_*|_CONFIG_FILE)|MBEDTLS_VERSION_(MAJOR|MINOR|NUMBER)")
_DEADLINE_S = 30

# What the library itself reads after the main file.
_SEQUEL = """
#if defined(MBEDTLS_USER_CONFIG_FILE)
#include MBEDTLS_USER_CONFIG_FILE
#endif
#if defined(MBEDTLS_PSA_CRYPTO_CONFIG) || defined(TLSCOST_WITH_PSA)
#if defined(MBEDTLS_PSA_CRYPTO_CONFIG_FILE)
#include MBEDTLS_PSA_CRYPTO_CONFIG_FILE
#else
#include "psa/crypto_config.h"
#endif
#if defined(MBEDTLS_PSA_CRYPTO_USER_CONFIG_FILE)
#include MBEDTLS_PSA_CRYPTO_USER_CONFIG_FILE
#endif
#endif
"""


def read_header(
    file: ConfigFile | None, source: Source, toolchain: Toolchain, *, with_psa: bool = False
) -> Macros:
    """Without a file, the tree's own. No value depends on a macro from outside mbedTLS."""
    major, minor, patch = map(int, source.version.split("."))
    version = {"MAJOR": major, "MINOR": minor, "NUMBER": major << 24 | minor << 16 | patch << 8}
    flags = [
        *(f"-DMBEDTLS_{name}_H" for name in _POSTPONED),
        *(f"-DMBEDTLS_VERSION_{name}={value}" for name, value in version.items() if source.is_3),
        *(f"-I{folder}" for folder in _search_path(file, source)),
    ]
    if with_psa:
        flags.append("-DTLSCOST_WITH_PSA")
    with tempfile.TemporaryDirectory() as name:
        # A copy, since gcc reads no UTF-16.
        copy = Path(name) / (file.path.name if file else "default.h")

        def preprocess(option: str, ending: str = "") -> str:
            text = file.text if file else f'#include "mbedtls/{source.config_header}"'
            copy.write_text(f"{text}\n{_SEQUEL}{ending}", "utf-8")
            command = [toolchain.compiler, "-w", *toolchain.flags, *flags, "-E", option, "-xc"]
            return processes.run([*command, copy], deadline_s=_DEADLINE_S)

        found = dict(_DEFINITION.findall(preprocess("-dM")))
        macros = {name: value for name, value in found.items() if not _NO_OPTION.fullmatch(name)}
        if file is None or not any(macros.values()):
            return macros
        lines = [f"#undef {name}" for name in found]
        lines += [f"@{name} {value}" for name, value in macros.items() if value]
        expanded = re.findall(r"^@(\w+)(.*)$", preprocess("-P", "\n".join(lines)), re.MULTILINE)
        return macros | {name: value.strip() for name, value in expanded if name in macros}


def _search_path(file: ConfigFile | None, source: Source) -> list[Path]:
    theirs = [file.path.absolute().parent] if file else []
    theirs += [folder.parent for folder in theirs if folder.name == "mbedtls"]
    return [*theirs, source.folder / "include", source.folder / "include/mbedtls"]


def write_header(macros: Macros, source: Source, psa_file: str = "MBEDTLS_CONFIG_FILE") -> str:
    """The whole configuration file. 2.x leaves to that file what 3.x does after reading it."""
    lines = [f"#define {name} {value}" for name, value in sorted(macros.items())]
    if "MBEDTLS_PSA_CRYPTO_CONFIG" in macros:
        lines.append(f"#define MBEDTLS_PSA_CRYPTO_CONFIG_FILE {psa_file}")
        if not source.is_3:
            lines.append('#include "mbedtls/config_psa.h"')
    if "MBEDTLS_CHECK_PARAMS" in macros:
        lines.append("#define MBEDTLS_PARAM_FAILED(condition) __builtin_trap()")
    if not source.is_3:
        lines.append('#include "mbedtls/check_config.h"')
    return "\n".join(["#ifndef MBEDTLS_CONFIG_H", "#define MBEDTLS_CONFIG_H", *lines, "#endif", ""])
