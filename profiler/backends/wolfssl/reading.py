"""Has the preprocessor read the user's `user_settings.h`, or their build's, into macros."""

import re
from dataclasses import dataclass
from functools import cache as remembered
from pathlib import Path

from tlscost.errors import InputError
from tlscost.profiler.backends.wolfssl.defaults import Changes, Macros
from tlscost.profiler.backends.wolfssl.source import WolfsslSource
from tlscost.profiler.build import requirements
from tlscost.profiler.build.failure import cause_of
from tlscost.profiler.build.preprocessor import conditions, names_in, preprocessor
from tlscost.profiler.build.project import Project
from tlscost.profiler.build.request import BuildRequest
from tlscost.profiler.build.toolchain import Toolchain, toolchain_for
from tlscost.profiler.processes import ToolError
from tlscost.text.files import decode, read_bytes
from tlscost.text.formatting import printable, some

HEADER = "user_settings.h"

_LIMIT_BYTES = 4 * 2**20
_OPTION = r"(NO_)?WOLF(SSL|CRYPT)_|HAVE_(ECC|AES|TLS)|NO_(RSA|DH|DSA|OLD_TLS|FILESYSTEM)\b"
_SETS_AN_OPTION = re.compile(rf"^[ \t]*#[ \t]*(define|undef)[ \t]+({_OPTION})", re.MULTILINE)
_LINE = re.compile(
    r'^(?:# \d+ "(?P<file>.*)"(?P<marks>[ \d]*)'
    r"|#(?P<kind>define|undef) (?P<name>\w+)(?P<parameters>\(.*?\))? ?(?P<value>.*))$",
    re.MULTILINE,
)
_GUARD = re.compile(r"\w+_H_*|WOLFSSL_USER_SETTINGS\w*|BUILDING_WOLFSSL")
_OF_OPTIONS = re.compile("wolf|settings|conf|opt", re.IGNORECASE)


@dataclass(frozen=True)
class UserSettings:
    macros: Macros
    hooks: list[str]  # the macros with parameters, which call the firmware's own code
    missing: list[str]  # the includes that were read as empty files
    tested: set[str]  # the names that the header itself asks about


def config_path(config: Path | Project) -> Path:
    return config.database if isinstance(config, Project) else config


def read_settings(
    request: BuildRequest, source: WolfsslSource, toolchain: Toolchain, inputs: Changes
) -> UserSettings:
    """`inputs` are defined, or undefined, before the header is read."""
    config = request.config
    assert config is not None
    path, flags = config_path(config), [f"-I{each.absolute()}" for each in request.include_dirs]
    if isinstance(config, Project):
        # An SDK's headers may be for its own core alone.
        requirements.require_compiler(config.target)
        toolchain, name, text = toolchain_for(config.target), "project.h", _project_text(config)
        flags = [*config.search_flags, *flags]
    else:
        name, text = path.name, decode(read_bytes(path, _LIMIT_BYTES))
        flags = [f"-I{path.absolute().parent}", *flags]
    flags += [f"-U{n}" if v is None else f"-D{n}={v or 1}" for n, v in inputs.items()]
    # What the tree's own headers define is no choice of the user's.
    command = [toolchain.compiler, *toolchain.flags, *flags, f"-isystem{source.folder}"]
    with preprocessor(command, name, _SETS_AN_OPTION) as cpp:
        try:
            macros, hooks = _defined_by_user(cpp.run(text, "-dD"))
        except ToolError as error:
            lacks = f" It includes {some(cpp.missing, 3)}, not found." if cpp.missing else ""
            raise InputError(
                f"{path} cannot be read: {cause_of(error)}.{lacks} Correct that, or pass what it "
                "needs with --define and --include-dir."
            ) from error
    if needed := [each for each in cpp.missing if _OF_OPTIONS.search(each)]:
        raise InputError(
            f"{path} includes {printable(some(needed, 3))}, which is not found and may set "
            "options. Pass its folder as --include-dir, or your build folder as --config."
        )
    if not any(re.match(_OPTION, each) for each in macros):
        raise InputError(
            f"{path} sets no option of wolfSSL. Pass --config your {HEADER}, the wolfssl/options.h "
            "that its configure script wrote, or your build folder."
        )
    return UserSettings(macros, hooks, cpp.missing, names_in(*conditions(text)))


def _project_text(project: Project) -> str:
    """Its flags as directives, and then the header that wolfSSL would read with those."""
    lines = []
    for flag in project.macro_flags:
        name, has_value, value = flag[2:].partition("=")
        lines.append(f"#undef {name.partition('(')[0]}")
        if flag.startswith("-D"):
            lines.append(f"#define {name} {value if has_value else 1}")
    lines += [f'#include "{name}"' for name in project.forced_includes]
    lines += [
        "#if defined(HAVE_CONFIG_H)\n#include <config.h>\n#endif",
        "#if defined(WOLFSSL_USER_SETTINGS) || defined(PLATFORMIO) || defined(ARDUINO)",
        f'#include "{HEADER}"\n#endif\n',
    ]
    return "\n".join(lines)


def _is_users(file: str, *, is_marked: bool) -> bool:
    """gcc marks the C library's headers, but also a build's own that lie under an -isystem."""
    if file.startswith("<") or "/wolfssl/wolfcrypt/" in file:
        return False
    return not is_marked or file.endswith(HEADER) or _sets_an_option(Path(file))


@remembered
def _sets_an_option(file: Path) -> bool:
    return file.is_file() and bool(_SETS_AN_OPTION.search(file.read_text("utf-8", "replace")))


def _defined_by_user(listing: str) -> tuple[Macros, list[str]]:
    """From the output of -dD. Also gives the names of the macros with parameters."""
    macros: Macros = {}
    hooks: set[str] = set()
    is_users = False
    for line in _LINE.finditer(listing):
        name = line["name"]
        if line["file"] is not None:
            is_users = _is_users(line["file"], is_marked="3" in line["marks"].split())
        elif line["kind"] == "undef" and is_users:
            macros.pop(name, None)
            hooks.discard(name)
        elif is_users and line["parameters"]:
            hooks.add(name)
        elif is_users and not _GUARD.fullmatch(name):
            macros[name] = line["value"].strip()
    return macros, sorted(hooks)
