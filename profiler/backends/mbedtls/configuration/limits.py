"""The sizes that a build ends up with, whether its configuration names them or not."""

import re
import tempfile
from collections.abc import Sequence
from pathlib import Path

from tlscost.profiler import processes

_MACROS = (
    *("MBEDTLS_SSL_IN_CONTENT_LEN", "MBEDTLS_SSL_OUT_CONTENT_LEN", "MBEDTLS_SSL_MAX_CONTENT_LEN"),
    *("MBEDTLS_MPI_MAX_SIZE", "MBEDTLS_MPI_WINDOW_SIZE"),
    *("MBEDTLS_ECP_WINDOW_SIZE", "MBEDTLS_ECP_FIXED_POINT_OPTIM"),
)


def read_limits(compiler: Sequence[str]) -> dict[str, int]:
    """The compiler works out each value, since it may be any expression."""
    lines = ["#include <mbedtls/ssl.h>", "#include <mbedtls/ecp.h>"]
    for name in _MACROS:
        # Plus one, or a zero would be written another way.
        lines += [f"#ifdef {name}", f"const int value_of_{name} = ({name}) + 1;", "#endif"]
    with tempfile.TemporaryDirectory() as folder:
        (file := Path(folder) / "limits.c").write_text("\n".join(lines))
        assembly = processes.run([*compiler, "-S", "-o", "-", file])
    found = re.findall(r"^value_of_(\w+):\s+\.(?:long|word)\s+(\d+)", assembly, re.MULTILINE)
    return {name: int(value) - 1 for name, value in sorted(found)}
