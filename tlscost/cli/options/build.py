"""The flags that choose a build of mbedTLS."""

import os
import re
from dataclasses import replace
from enum import Enum
from pathlib import Path
from typing import Annotated

import typer

from tlscost.cli import options
from tlscost.cli.completion import one_of
from tlscost.cli.options.flag_groups import FlagGroup
from tlscost.cli.options.idle import TypedFlags
from tlscost.cli.output import say
from tlscost.errors import InputError
from tlscost.profiler.backends.registry import backend_named
from tlscost.profiler.build.project import DATABASE, Project, is_project, read_project
from tlscost.profiler.build.request import DEFAULT_LIBRARY, BuildRequest, parse_macro_flags
from tlscost.store.reference import LIBRARIES
from tlscost.targets import HOST, Target, parse_target
from tlscost.tls.libraries import LIBRARY_TITLES, MBEDTLS


class PresetName(str, Enum):
    DEFAULT = "default"
    THESIS = "thesis"


LIBRARY_HELP = "The mbedTLS: 2.28 or 3.6, which apt downloads, or your source tree or tarball."
Library = Annotated[
    str | None,
    typer.Option(
        metavar="2.28|3.6|PATH",
        help=f"{LIBRARY_HELP} Default: {DEFAULT_LIBRARY}, or what --config was written for.",
        autocompletion=one_of(LIBRARIES),
    ),
]
Preset = Annotated[
    PresetName,
    typer.Option(
        case_sensitive=False,
        help="Base settings: default is -O2 without AES-NI; thesis is -O0 with mbedTLS's own "
        "defaults.",
    ),
]
Optimisation = Annotated[
    str | None,
    typer.Option(
        "--opt",
        metavar="LEVEL",
        help="gcc's optimisation level for mbedTLS, as Os for the least flash. "
        "Default: that of --config or of the preset.",
        autocompletion=one_of(["Os", "O0", "O1", "O2", "O3", "Og"]),
    ),
]
Config = Annotated[
    Path | None,
    typer.Option(
        metavar="PATH",
        help=f"Your build folder or its {DATABASE}, your mbedtls_config.h or config.h, "
        "or an ESP-IDF sdkconfig.",
    ),
]
IncludeDirs = Annotated[
    list[Path] | None,
    typer.Option(
        "--include-dir",
        metavar="DIR",
        help="A folder of headers that --config includes. May be repeated.",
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
    include_dirs: IncludeDirs = None,
) -> BuildRequest:
    backend, folders = backend_named(MBEDTLS), tuple(include_dirs or ())
    macros = parse_macro_flags(defines or (), undefines or ())
    request = BuildRequest(DEFAULT_LIBRARY, preset.value, _optimisation(opt), config, *macros)
    if absent := [str(folder) for folder in folders if not os.path.isdir(folder)]:  # noqa: PTH112
        raise InputError(f"--include-dir {absent[0]} is no folder. Check the path.")
    if config is None:
        if folders:
            say("--include-dir has no effect without --config.")
        return request if library is None else replace(request, library=library)
    request = replace(request, include_dirs=folders)
    if is_project(config):
        project = read_project(config, backend.main_file, LIBRARY_TITLES[backend.name])
        request = replace(request, config=project)
    library, remark = backend.library_for(request) if library is None else (library, "")
    return replace(request, library=library, remark=remark)


ChosenBuild = Annotated[BuildRequest, FlagGroup(chosen_build)]


def _typed_target(typed: TypedFlags, target_name: options.Target = HOST.name) -> str | None:
    return target_name if "--target" in typed.unnoted else None


TargetName = Annotated[str | None, FlagGroup(_typed_target)]


def chosen_target(name: str | None, request: BuildRequest) -> Target:
    if name is not None:
        return parse_target(name)
    return request.config.target if isinstance(request.config, Project) else HOST


def _optimisation(text: str | None) -> str | None:
    if text is None:
        return None
    match = re.fullmatch(r"-?o?([0-3sg])", text.strip().lower())
    if match is None:
        raise InputError(f"--opt '{text[:40]}' is unknown. Choose from Os, O0, O1, O2, O3 and Og.")
    return f"-O{match[1]}"
