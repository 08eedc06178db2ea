"""Tells which library `--library` and `--config` mean. What shows no sign of another is mbedTLS."""

import os
import re
from dataclasses import replace
from pathlib import Path

from tlscost.errors import InputError
from tlscost.profiler.backends.registry import BACKENDS, backend_named, library_of_source
from tlscost.profiler.build.project import is_project, read_project
from tlscost.profiler.build.request import BuildRequest
from tlscost.text.files import decode, read_bytes
from tlscost.tls.libraries import LIBRARY_TITLES, MBEDTLS, WOLFSSL

_OPTION = r"^[ \t]*#[ \t]*(?:define|undef|include)[ \t]*[\"<]?(?:{})"
_SETS_AN_OPTION = {
    MBEDTLS: re.compile(_OPTION.format("MBEDTLS_|PSA_WANT_|mbedtls/"), re.MULTILINE),
    WOLFSSL: re.compile(_OPTION.format("(NO_)?WOLF(SSL|CRYPT)_|wolfssl/"), re.MULTILINE),
}
_LARGEST_HEADER_BYTES = 2**22


def with_library(request: BuildRequest, library: str | None) -> BuildRequest:
    """`library` is the flag's value. Without it, the request's `config` decides."""
    named = None if library is None else library_of_source(library)
    config, remark = request.config, ""
    if isinstance(config, Path) and is_project(config):
        names = [named] if named else list(BACKENDS)
        mains = {backend_named(name).main_file: name for name in names}
        project = read_project(config, {file: LIBRARY_TITLES[mains[file]] for file in mains})
        request, named = replace(request, config=project), mains[project.main_file]
        if others := [mains[file] for file in project.other_main_files]:
            remark = (
                f"This build compiles {LIBRARY_TITLES[others[0]]} too, and "
                f"{LIBRARY_TITLES[named]} is measured. --library {others[0]} takes the other."
            )
    elif isinstance(config, Path) and (written_for := _library_of_header(config)):
        if named not in (None, written_for):
            raise InputError(
                f"{config} configures {LIBRARY_TITLES[written_for]}, and --library is "
                f"{LIBRARY_TITLES[named or MBEDTLS]}. Leave out one of the two."
            )
        named = written_for
    name = named or MBEDTLS
    request = replace(request, library_name=name)
    if library is not None:
        return replace(request, library=WOLFSSL if library.lower() == WOLFSSL else library)
    if config is None:
        return request
    if name != MBEDTLS:
        request = replace(request, library=name)
    source, guess = backend_named(name).library_for(request)
    return replace(request, library=source, remark=" ".join(filter(None, (guess, remark))))


def _library_of_header(path: Path) -> str | None:
    """None if it does not tell. A pipe is left for its backend to read."""
    if not os.path.isfile(path) or path.stat().st_size > _LARGEST_HEADER_BYTES:  # noqa: PTH113
        return None
    text = decode(read_bytes(path, _LARGEST_HEADER_BYTES))
    found = (name for name, option in _SETS_AN_OPTION.items() if option.search(text))
    return next(found, WOLFSSL if path.name == "user_settings.h" else None)
