"""The backends, by `library_name`. This is the one module that imports any of them."""

from typing import Any

from tlscost.errors import InputError
from tlscost.profiler.backends.interface import Backend
from tlscost.profiler.backends.mbedtls.backend import Mbedtls
from tlscost.profiler.backends.wolfssl.backend import Wolfssl
from tlscost.profiler.backends.wolfssl.source import is_wolfssl
from tlscost.tls.libraries import MBEDTLS, WOLFSSL

BACKENDS: dict[str, Backend[Any]] = {backend.name: backend for backend in (Mbedtls(), Wolfssl())}

# No two libraries name a function alike, so one table serves every call graph.
OPERATION_OF = {
    function: operation
    for backend in BACKENDS.values()
    for function, operation in backend.operation_of.items()
}
# These serve several operations, and count as their own only outside all of them.
HELPER_FUNCTIONS = Wolfssl.helper_functions


def backend_named(name: str) -> Backend[Any]:
    if name not in BACKENDS:
        raise InputError(f"unknown library '{name[:40]}'. Choose from {', '.join(BACKENDS)}.")
    return BACKENDS[name]


def library_of_source(library: str) -> str:
    """The `library_name` of a `--library`: a name, a series, a tree, a prefix or an archive."""
    return WOLFSSL if is_wolfssl(library) else MBEDTLS
