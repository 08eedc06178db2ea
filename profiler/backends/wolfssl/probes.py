"""Which function of wolfSSL is which operation, and the flags that put probes in those."""

import re

from tlscost.profiler.build.harness_files import HARNESS

_ROWS = re.findall(
    r"^TLSCOST_(PROBED|HELPER)\((\w+), (\w+)\)",
    (HARNESS / "wolfssl" / "probed_functions.h").read_text("utf-8"),
    re.MULTILINE,
)
OPERATION_OF: dict[str, str] = {function: operation for _, operation, function in _ROWS}
HELPERS = frozenset(function for kind, _, function in _ROWS if kind == "HELPER")

_DEFINITION = re.compile(r"^[ \t]*(?:static |WOLFSSL_\w+ )*int\s+(\w+)\([^;{]*\{", re.MULTILINE)


def probe_flags(text: str) -> tuple[str, ...]:
    """gcc probes all functions but those excluded, and excludes by any part of a name or a path.

    Only the file itself must be without a slash in its path, so that its includes are left out.
    """
    if not any(name in text for name in OPERATION_OF):
        return ()
    if not (chosen := " ".join(OPERATION_OF.keys() & set(_DEFINITION.findall(text)))):
        return ()
    others = {name for name in set(re.findall(r"\b([A-Za-z_]\w+)\(", text)) if name not in chosen}
    return (
        "-finstrument-functions",
        "-finstrument-functions-exclude-file-list=/",
        f"-finstrument-functions-exclude-function-list={','.join(sorted(others))}",
    )
