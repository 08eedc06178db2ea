"""The flags that choose a build of mbedTLS."""

import re
from enum import Enum
from pathlib import Path
from typing import Annotated

import typer

from tlscost.cli.options.flag_groups import FlagGroup
from tlscost.errors import InputError
from tlscost.profiler.backends.registry import backend_named
from tlscost.profiler.build.request import DEFAULT_LIBRARY, BuildRequest, parse_macro_flags
from tlscost.tls.libraries import MBEDTLS


class PresetName(str, Enum):
    DEFAULT = "default"
    THESIS = "thesis"


LIBRARY_HELP = "2.28 or 3.6, which apt supplies, or the path of an mbedTLS source tree or tarball."
Library = Annotated[
    str | None,
    typer.Option(
        metavar="2.28|3.6|PATH",
        help=f"{LIBRARY_HELP} Default: {DEFAULT_LIBRARY}, or what --config was written for.",
    ),
]
Preset = Annotated[
    PresetName,
    typer.Option(
        case_sensitive=False,
        help="default: -O2, no AES-NI. thesis: -O0, with upstream's defaults.",
    ),
]
Optimisation = Annotated[
    str | None,
    typer.Option(
        "--opt",
        metavar="LEVEL",
        help="gcc's for mbedTLS, as Os for least flash. Default: that of --config or the preset.",
    ),
]
Config = Annotated[
    Path | None,
    typer.Option(
        metavar="FILE", help="Your own mbedtls_config.h or config.h, or an ESP-IDF sdkconfig."
    ),
]
Defines = Annotated[
    list[str] | None,
    typer.Option(
        "--define",
        metavar="NAME[=V]",
        help="Set an option of mbedTLS, as MBEDTLS_ECP_WINDOW_SIZE=2. May be repeated.",
    ),
]
Undefines = Annotated[
    list[str] | None,
    typer.Option(
        "--undefine",
        metavar="NAME",
        help="Turn an option off, as MBEDTLS_ECP_NIST_OPTIM. May be repeated.",
    ),
]


def chosen_build(
    library: Library = None,
    preset: Preset = PresetName.DEFAULT,
    opt: Optimisation = None,
    defines: Defines = None,
    undefines: Undefines = None,
    config: Config = None,
) -> BuildRequest:
    macros = parse_macro_flags(defines or (), undefines or ())
    implied = backend_named(MBEDTLS).version_for(config) if config else None
    library = (implied or DEFAULT_LIBRARY) if library is None else library
    return BuildRequest(library, preset.value, _optimisation(opt), config, *macros)


ChosenBuild = Annotated[BuildRequest, FlagGroup(chosen_build)]


def _optimisation(text: str | None) -> str | None:
    if text is None:
        return None
    match = re.fullmatch(r"-?o?([0-3sg])", text.strip().lower())
    if match is None:
        raise InputError(f"--opt '{text[:40]}' is unknown. Choose from Os, O0, O1, O2, O3 and Og.")
    return f"-O{match[1]}"
