"""Has the preprocessor read a configuration header, and all that it includes, into macros."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

from tlscost.errors import InputError
from tlscost.profiler.backends.mbedtls.configuration import header_pair
from tlscost.profiler.backends.mbedtls.configuration.config_file import ConfigFile, read_config_file
from tlscost.profiler.backends.mbedtls.configuration.header import Macros
from tlscost.profiler.backends.mbedtls.configuration.macro_flags import (
    check_macro_flags,
    documented_options,
    is_option,
    options_of_tls,
    retired_options,
    successor,
    tested_macros,
)
from tlscost.profiler.backends.mbedtls.configuration.overrides import why_replaced
from tlscost.profiler.backends.mbedtls.configuration.sdkconfig import beyond_the_library
from tlscost.profiler.backends.mbedtls.source import Source
from tlscost.profiler.build import requirements
from tlscost.profiler.build.failure import cause_of
from tlscost.profiler.build.preprocessor import (
    Preprocessor,
    conditions,
    included_files,
    names_in,
    preprocessor,
)
from tlscost.profiler.build.project import Project
from tlscost.profiler.build.toolchain import Toolchain, toolchain_for
from tlscost.profiler.processes import ToolError
from tlscost.text.formatting import printable, some

Inputs = Mapping[str, str | None]  # macros that the header tests; None is undefined

# With their guards set these headers do nothing. They come later, once the options are final.
_POSTPONED = ("BUILD_INFO", "CHECK_CONFIG", "CONFIG_PSA")
_PREFIXES = ("MBEDTLS_", "PSA_", "TF_PSA_CRYPTO_")
_NO_OPTION = re.compile(
    r"\w+(_H_*|_CONFIG_FILE)|(MBEDTLS|TF_PSA_CRYPTO)_VERSION_(MAJOR|MINOR|NUMBER)"
)
_SUITE = re.compile(r"MBEDTLS_TLS(_\w+_WITH|1_3_AES|1_3_CHACHA20)_")
SETS_AN_OPTION = re.compile(r"^[ \t]*#[ \t]*(define|undef)[ \t]+(MBEDTLS|PSA)_", re.MULTILINE)
_OF_TLS, _OF_OPTIONS = re.compile("tls|ssl|psa|crypto", re.I), re.compile("conf|cfg|opt", re.I)
_MOST_PROBED, _MOST_VALUES = 200, 8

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
# What 4.x reads first: the default or the named header of cryptography, and then the user's.
_DEFAULT_CRYPTO = '#include "psa/crypto_config.h"\n'
_NAMED_CRYPTO = f"""
#if defined(TF_PSA_CRYPTO_CONFIG_FILE)
#include TF_PSA_CRYPTO_CONFIG_FILE
#else
{_DEFAULT_CRYPTO}#endif
"""
_CRYPTO_SEQUEL = """
#if defined(TF_PSA_CRYPTO_USER_CONFIG_FILE)
#include TF_PSA_CRYPTO_USER_CONFIG_FILE
#endif
"""


@dataclass(frozen=True)
class HeaderOptions:
    macros: Macros  # no value depends on a macro from outside mbedTLS
    remarks: list[str] = field(default_factory=list)
    not_reproduced: dict[str, list[str]] = field(default_factory=dict)


class _Pair(NamedTuple):
    """The user's headers for 4.x. None stands for the default."""

    tls: ConfigFile | None
    crypto: ConfigFile | None


def read_default(source: Source, toolchain: Toolchain, *, with_psa: bool = False) -> Macros:
    folders = [f"-I{folder}" for folder in source.folders(source.layout.public_folders)]
    return dict(_read_default(source, *_command(source, toolchain, folders, with_psa)))


@lru_cache(maxsize=16)
def _read_default(source: Source, *command: str) -> Macros:
    crypto = _DEFAULT_CRYPTO if source.layout.has_crypto_apart else ""
    with preprocessor(command, "default.h", SETS_AN_OPTION) as cpp:
        return _options(cpp.macros(crypto + _default(source) + _SEQUEL))


def read_header(
    file: ConfigFile, source: Source, toolchain: Toolchain, inputs: Inputs, *, with_psa: bool
) -> HeaderOptions:
    project = file.project
    if project:
        # An SDK's headers may be for its own core alone.
        requirements.require_compiler(project.target)
        toolchain = toolchain_for(project.target)
    tree, layout = source.folder / "include", source.layout
    pair = _pair_of(file) if layout.has_crypto_apart and not project else None
    if not layout.has_crypto_apart:
        file.require_main_header()
    # After the user's folders, or the tree's default would pass for their file of that name.
    flags = [flag for each in (file, *(pair or ())) if each for flag in each.search_flags]
    flags += [f"-isystem{folder}" for folder in source.folders(layout.public_folders)]
    flags += project.macro_flags if project else [f"-idirafter{tree}/mbedtls"]
    flags += [f"-U{n}" if v is None else f"-D{n}={v or 1}" for n, v in inputs.items()]
    name = "project.h" if project else file.path.name
    with preprocessor(_command(source, toolchain, flags, with_psa), name, SETS_AN_OPTION) as cpp:
        try:
            return _read(cpp, file, pair, source, toolchain, inputs)
        except ToolError as error:
            if not cpp.missing:
                raise
            raise _incomplete(file, cpp.missing, f"it stops at {cause_of(error)}") from error


def _read(
    cpp: Preprocessor,
    file: ConfigFile,
    pair: _Pair | None,
    source: Source,
    toolchain: Toolchain,
    inputs: Inputs,
) -> HeaderOptions:
    project = file.project
    remarks: list[str] = []
    if project:
        text = _of_project(project, source, remarks)
    else:
        text = _of_pair(cpp, pair, source, remarks) if pair else file.text
    text = f"{text}\n{_SEQUEL}"
    defined, output = cpp.macros(text), cpp.run(text, "-dD")
    missing, included = [*cpp.missing], included_files(output)
    texts = [text, *(each for path, each in included.items() if source.folder not in path.parents)]
    _require_includes(file, missing, defined, output)
    words = set(re.findall(r"\w+", " ".join(texts))) if inputs else set()
    check_macro_flags(source, {name: v for name, v in inputs.items() if name not in words})
    by_bare_name = rf'(?m)^\s*#\s*include\s*["<]{re.escape(source.config_header)}'
    is_default = source.folder / "include/mbedtls" / source.config_header in included
    if not project and is_default and any(re.search(by_bare_name, each) for each in texts):
        remarks.append(
            f'The include of "{source.config_header}" is taken as mbedTLS\'s default. '
            "If it means a file of yours, pass that one's folder as --include-dir."
        )

    if not (project or pair) and _only_amends(defined, output, source, toolchain):
        remarks.append(f"{file.name} is no whole configuration, so it is laid over the default.")
        text = f"{_default(source)}#line 1\n{text}"
    macros = _expanded(cpp, text)
    if missing or not project:
        with_options = [text, *filter(SETS_AN_OPTION.search, texts)]
        tests = [each for one in with_options for each in conditions(one)]
        unset = _unset_names([*tests, *macros.values()], defined, source) - inputs.keys()
        deciding = _deciding(cpp, text, macros, sorted(unset), tests, source)
        if deciding and missing:
            raise _incomplete(
                file,
                missing,
                f"its options depend on {some(deciding, 4)}, which nothing else defines",
                f", or pass --define or --undefine {deciding[0]}",
            )
        if deciding:
            remarks.append(
                f"The options depend on {some(deciding, 4)}, taken as undefined. "
                "If your build defines any, pass it as --define."
            )
    not_reproduced = {"included, not found, and left out": [*map(printable, missing)]}
    if project:
        # Its SDK may have turned the library's checks off.
        retired = sorted(retired_options(source) & macros.keys())
        macros = {name: value for name, value in macros.items() if name not in retired}
        not_reproduced[f"refused by mbedTLS {source.version}, and left out"] = retired
        not_reproduced |= project.not_reproduced | beyond_the_library(defined)
        names = (re.split("[=(]", flag[2:])[0] for flag in project.macro_flags)
        theirs = {*names, *(name for name in defined if name.startswith("CONFIG_"))}
        theirs = {
            name for name in theirs & defined.keys() if not name.startswith(("_", *_PREFIXES))
        }
        not_reproduced["macros that the tree's code tests"] = sorted(theirs & tested_macros(source))
    return HeaderOptions(macros, remarks, not_reproduced)


def preamble(version: str) -> list[str]:
    """The flags under which a release reads its configuration."""
    major, minor, patch = map(int, version.split("."))
    numbers = {"MAJOR": major, "MINOR": minor, "NUMBER": major << 24 | minor << 16 | patch << 8}
    # TF-PSA-Crypto 1.0 came with 4.0, and 1.1 with 4.1.
    of_crypto = ["BUILD_INFO_H", "VERSION_MAJOR=1", f"VERSION_MINOR={minor}"]
    of_crypto.append(f"VERSION_NUMBER={1 << 24 | minor << 16 | patch << 8}")
    return [
        *(f"-DTF_PSA_CRYPTO_{each}" for each in of_crypto if major >= 4),
        *(f"-DMBEDTLS_{name}_H" for name in _POSTPONED),
        *(f"-DMBEDTLS_VERSION_{name}={value}" for name, value in numbers.items() if major >= 3),
    ]


def _command(source: Source, toolchain: Toolchain, flags: list[str], with_psa: bool) -> list[str]:
    return [
        *(toolchain.compiler, *toolchain.flags, *preamble(source.version), *flags),
        *(["-DTLSCOST_WITH_PSA"] if with_psa else []),
    ]


def _default(source: Source) -> str:
    return f'#include "mbedtls/{source.config_header}"\n'


def _pair_of(file: ConfigFile) -> _Pair:
    if not file.crypto_path and header_pair.is_crypto_alone(file.text):
        tls = header_pair.tls_header_for(file.path, file.include_dirs)
        return _Pair(read_config_file(tls) if tls else None, file)
    if crypto := file.crypto_path or header_pair.crypto_header_for(file.path, file.include_dirs):
        return _Pair(file, read_config_file(crypto))
    return _Pair(file, file if header_pair.sets_crypto(file.text) else None)


def _of_pair(cpp: Preprocessor, pair: _Pair, source: Source, remarks: list[str]) -> str:
    """Both headers in the library's order, after the default of each that is absent or partial."""
    tls, crypto = pair
    first, second = (
        f'#line 1 "{_in_quotes(each.name)}"\n{each.text}\n' if each else ""
        for each in (crypto, tls)
    )
    first += _CRYPTO_SEQUEL
    early, defined = cpp.macros(first), cpp.macros(first + second + _SEQUEL)
    if retired := sorted(retired_options(source) & defined.keys()):
        whose = crypto if retired[0] in early else tls
        raise InputError(
            f"{whose and whose.path} sets {retired[0]}, an option of mbedTLS 2 or 3, which "
            f"{source.version} refuses. {successor(source, retired[0])}"
            + (f" It sets {some(retired[1:], 3)} too." if retired[1:] else "")
        )
    has_tls = "MBEDTLS_SSL_TLS_C" in defined
    has_crypto = not {"MBEDTLS_PSA_CRYPTO_C", "MBEDTLS_PSA_CRYPTO_CLIENT"}.isdisjoint(early)
    of_crypto = documented_options(source).keys() - options_of_tls(source)
    if tls and has_tls and (late := sorted(of_crypto & defined.keys() - early.keys())):
        where = crypto.path if crypto else "a crypto_config.h beside it"
        raise InputError(
            f"{tls.path} sets {some(late, 3)}, which mbedTLS 4 takes only in the header of "
            f"cryptography. Move that to {where}."
        )
    for kind, each, is_whole in (("TLS", tls, has_tls), ("cryptography", crypto, has_crypto)):
        if each is None:
            remarks.append(
                f"No header of {kind} was found, so that is mbedTLS's default. If you have one, "
                "put the two side by side, or pass its folder as --include-dir."
            )
        else:
            how = "" if is_whole else " It is no whole one, so it is laid over the default."
            remarks.append(f"The header of {kind} is {printable(str(each.path))}.{how}")
    defaults = ("" if has_crypto else _DEFAULT_CRYPTO) + ("" if has_tls else _default(source))
    return defaults + first + (second if tls is not crypto else "")


def _in_quotes(name: str) -> str:
    return re.sub(r"[^\w .+-]", "_", name)


def _of_project(project: Project, source: Source, remarks: list[str]) -> str:
    """What the compiler reads there, up to the end of the main header."""
    forced = "".join(f'#include "{name}"\n' for name in project.forced_includes)
    if source.layout.has_crypto_apart:
        forced += _NAMED_CRYPTO + _CRYPTO_SEQUEL
    # The library includes the header from its own folder, where a name in quotes is found first.
    if source.is_3 and f'-DMBEDTLS_CONFIG_FILE="{source.config_header}"' in project.macro_flags:
        remarks.append(
            f'MBEDTLS_CONFIG_FILE is "{source.config_header}" in quotes, so your build reads '
            "mbedTLS's own file of that name, as this one does. If you meant yours, rename it."
        )
        return f'{forced}#include "{project.file.parents[1]}/include/mbedtls/mbedtls_config.h"'
    named = "#ifdef MBEDTLS_CONFIG_FILE\n#include MBEDTLS_CONFIG_FILE\n"
    return f"{forced}{named}#else\n{_default(source)}#endif"


def _options(defined: Macros) -> Macros:
    ours = (name for name in defined if name.startswith(_PREFIXES))
    return {name: defined[name] for name in ours if not _NO_OPTION.fullmatch(name)}


def _expanded(cpp: Preprocessor, text: str, *flags: str) -> Macros:
    defined = cpp.macros(text, *flags)
    macros = _options(defined)
    if not any(macros.values()):
        return macros
    lines = [f"#undef {name}" for name in defined if name.startswith(_PREFIXES)]
    lines += [f"@{name} {value}" for name, value in macros.items() if value]
    found = re.findall(r"^@(\w+)(.*)$", cpp.run(text + "\n".join(lines), "-P", *flags), re.M)
    return macros | {name: value.strip() for name, value in found if name in macros}


def _only_amends(defined: Macros, output: str, source: Source, toolchain: Toolchain) -> bool:
    """As a MBEDTLS_USER_CONFIG_FILE does: it turns a default off, or none of its modules on."""
    if "MBEDTLS_SSL_TLS_C" in defined:
        return False
    default = read_default(source, toolchain)
    undefined = re.findall(r"^#undef (MBEDTLS_\w+)", output, re.MULTILINE)
    modules = [name for name in default if name.endswith("_C") and name in defined]
    has_default = all(name in defined or name in undefined for name in default)
    return not has_default and (not modules or not default.keys().isdisjoint(undefined))


def _require_includes(file: ConfigFile, missing: list[str], defined: Macros, output: str) -> None:
    """Only a header of the platform may be left out, and never one that holds options."""
    files = [value[1:-1] for name, value in defined.items() if name.endswith("_CONFIG_FILE")]
    files += file.project.forced_includes if file.project else ()
    has_tls = "MBEDTLS_SSL_TLS_C" in defined
    sets_any = _options(defined) or re.search(r"^#undef MBEDTLS_", output, re.MULTILINE)
    for path in missing:
        signs = [each.search(path.rpartition("/")[2]) for each in (_OF_TLS, _OF_OPTIONS)]
        if path in files or all(signs) or (not has_tls and (any(signs) or not sets_any)):
            raise _incomplete(file, [path], "that seems to hold options")


def _unset_names(expressions: list[str], defined: Macros, source: Source) -> set[str]:
    """The project's macros that these rest on, and that are not defined."""
    pending, seen = names_in(*expressions), set()
    while pending:
        seen.add(name := pending.pop())
        if not name.endswith("_FILE"):  # whose value is a path
            pending |= names_in(defined.get(name, "")) - seen
    # Where Kconfig's header was read, an option that is not defined is one that is off.
    has_kconfig = any(name.startswith("CONFIG_MBEDTLS") for name in defined)
    known = ("_", "TLSCOST_", "MBEDTLS_VERSION_", *(["CONFIG_"] if has_kconfig else []))
    return {
        name
        for name in seen - defined.keys()
        if not (name.startswith(known) or _NO_OPTION.fullmatch(name) or is_option(source, name))
        and not _SUITE.match(name)
    }


def _deciding(
    cpp: Preprocessor, text: str, macros: Macros, names: list[str], tests: list[str], source: Source
) -> list[str]:
    """Those of the names that change the options when they are defined, alone or together."""

    def kept(options: Macros) -> Macros:
        return {n: v for n, v in options.items() if is_option(source, n) and not why_replaced(n)}

    def changes(*flags: str) -> bool:
        try:
            return kept(_expanded(cpp, text, *flags)) != kept(macros)
        except ToolError:
            return False  # so the project's build does not define that

    def decides(name: str) -> bool:
        compared = " ".join(each for each in tests if name in names_in(each))
        # As a switch, as larger than any size, and as all that it is compared with.
        values = dict.fromkeys(["1", str(2**30), *re.findall(r"\b\d\w*", compared)[:_MOST_VALUES]])
        return any(changes(f"-D{name}={value}") for value in values)

    alone = [name for at, name in enumerate(names) if at >= _MOST_PROBED or decides(name)]
    return alone or (names if names[1:] and changes(*(f"-D{name}" for name in names)) else [])


def _incomplete(file: ConfigFile, missing: list[str], why: str, or_else: str = "") -> InputError:
    first = "Build the project first, or pass" if file.project else "Pass"
    return InputError(
        f"{file.path} includes {printable(some(missing, 4))}, which tlscost cannot find, "
        f"and {why}. {first} the folder as --include-dir{or_else}."
    )
