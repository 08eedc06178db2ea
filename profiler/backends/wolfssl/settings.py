"""Settles a build's options: the user's header or the default, the flags, then the overrides."""

import difflib
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache as remembered

from tlscost.errors import InputError
from tlscost.profiler.backends.wolfssl.defaults import Changes, Macros, default_settings
from tlscost.profiler.backends.wolfssl.overrides import is_replaced, overrides
from tlscost.profiler.backends.wolfssl.reading import config_path, read_settings
from tlscost.profiler.backends.wolfssl.source import WolfsslSource
from tlscost.profiler.build.preprocessor import names_in
from tlscost.profiler.build.project import Project
from tlscost.profiler.build.request import BuildRequest
from tlscost.profiler.build.toolchain import Toolchain

MACRO_WITHOUT_PEER = {"client": "NO_WOLFSSL_CLIENT", "server": "NO_WOLFSSL_SERVER"}

_GUARD = "TLSCOST_USER_SETTINGS_H"
# harness/wolfssl/library.c defines these.
_HOOKS = """\
#if !defined(__ASSEMBLER__)
#include <time.h>
time_t tlscost_wolfssl_time(time_t *copy);
int tlscost_wolfssl_seed(unsigned char *output, unsigned size);
#endif
"""
# Two patterns, since one that starts with a fixed text is found much sooner.
_TESTED = (
    re.compile(rb"defined[ \t(]+([A-Z_]\w*)"),
    re.compile(rb"#[ \t]*(?:ifn?def|(?:el)?if)[ \t(!]+([A-Z_]\w*)"),
)
_SWITCH = re.compile(r"(NO|HAVE|WOLFSSL_(NO|HAVE))_\w+")


@dataclass(frozen=True)
class SettledSettings:
    macros: Macros
    # Each of these lists names under their reason. They cover what the user wrote, and no more.
    overridden: dict[str, list[str]] = field(default_factory=dict)
    not_reproduced: dict[str, list[str]] = field(default_factory=dict)

    @property
    def peers(self) -> tuple[str, ...]:
        if {"WOLFCRYPT_ONLY", "NO_TLS"} & self.macros.keys():
            return ()
        return tuple(peer for peer, name in MACRO_WITHOUT_PEER.items() if name not in self.macros)


def write_header(macros: Macros) -> str:
    lines = "".join(f"#define {name} {value}\n" for name, value in sorted(macros.items()))
    return f"#ifndef {_GUARD}\n#define {_GUARD}\n{lines}{_HOOKS}#endif\n"


def changed(macros: Macros, changes: Mapping[str, str | None]) -> Macros:
    return {name: value for name, value in {**macros, **changes}.items() if value is not None}


def settle(
    source: WolfsslSource, request: BuildRequest, toolchain: Toolchain, to_default: Changes
) -> SettledSettings:
    """`to_default` changes tlscost's own settings, and never the user's."""
    flags: Changes = {**dict.fromkeys(request.undefines), **dict(request.defines)}
    if request.config is None:
        start = SettledSettings(
            changed(default_settings(toolchain.target, request.undefines), to_default)
        )
    else:
        start = _from_header(source, request, toolchain, flags)
        # The others are for the header to test, as a build system's -D would be.
        flags = {name: value for name, value in flags.items() if name in _names_in_tree(source)}
    _check_flags(source, flags)
    macros, overridden = changed(start.macros, flags), dict(start.overridden)
    for reason, changes in overrides(macros, toolchain.target).items():
        macros = changed(macros, changes)
        if names := [name for name in changes if request.config or name in flags]:
            overridden[reason] = names
    return SettledSettings(macros, overridden, start.not_reproduced)


def _from_header(
    source: WolfsslSource, request: BuildRequest, toolchain: Toolchain, flags: Changes
) -> SettledSettings:
    user, known = read_settings(request, source, toolchain, flags), _names_in_tree(source)
    # An SDK's own macros stay only where an option's value names them.
    pending = [name for name in user.macros if name in known]
    macros: Macros = {}
    while pending:
        name = pending.pop()
        macros[name] = user.macros[name]
        pending += names_in(macros[name]) & user.macros.keys() - macros.keys()
    unused = user.macros.keys() - macros.keys() - user.tested
    misspelt = [name for name in unused if name.startswith(("WOLF", "WC_", "NO_", "HAVE_"))]
    hooks = [name for name in user.hooks if name in known]
    kinds = {
        **(request.config.not_reproduced if isinstance(request.config, Project) else {}),
        "includes that were not found": user.missing,
        "macros with parameters": [name for name in hooks if not is_replaced(name)],
        f"unknown to wolfSSL {source.version}": sorted(misspelt),
    }
    replaced = [name for name in hooks if is_replaced(name)]
    return SettledSettings(
        macros,
        {"to call tlscost's functions": replaced} if replaced else {},
        {kind: names for kind, names in kinds.items() if names},
    )


def require_peers(request: BuildRequest, settled: SettledSettings) -> None:
    if not settled.peers:
        where = config_path(request.config) if request.config else "this configuration"
        raise InputError(
            f"{where} has neither a TLS client nor a server. Take out WOLFCRYPT_ONLY and NO_TLS, "
            f"and one of {' and '.join(MACRO_WITHOUT_PEER.values())}."
        )


def _check_flags(source: WolfsslSource, flags: Changes) -> None:
    """A slip must not measure the default under another name."""
    for name, value in flags.items():
        if name not in (known := _names_in_tree(source)):
            near = difflib.get_close_matches(name.upper(), sorted(known), 2, 0.8)
            hint = f"Did you mean {' or '.join(near)}?" if near else "Its manual lists them."
            raise InputError(f"wolfSSL {source.version} has no option {name}. {hint}")
        if value == "0" and _SWITCH.fullmatch(name):
            raise InputError(
                f"{name} is a switch, which any value turns on, even 0. "
                f"Pass --define {name} or --undefine {name}."
            )


@remembered
def _names_in_tree(source: WolfsslSource) -> frozenset[str]:
    """All that its conditions test, since wolfSSL has no one list of its options."""
    texts = (file.read_bytes() for file in source.folder.rglob("*.[chS]"))
    found = {name for text in texts for tested in _TESTED for name in tested.findall(text)}
    return frozenset(name.decode() for name in found)
