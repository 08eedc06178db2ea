"""Finds the cause in what a compiler or a linker printed."""

import re
from collections.abc import Collection
from pathlib import Path

from tlscost.errors import InputError
from tlscost.profiler.processes import ToolError
from tlscost.text.formatting import printable, some

_MOST_CAUSES = 3
_LONGEST = 240
_COMPLAINT = re.compile(r"^(.+?):(\d+):\d+: error: #error (.*)$", re.MULTILINE)
# Where -D names the file, the place is <command-line>, with no line.
MISSING_FILE = re.compile(r"([^/\n]+)(?::(\d+):\d+|(?<=>)): fatal error: (.+): No such file")
_MISSING_SYMBOL = re.compile(r"undefined reference to `(?:__real_)?(\w+)'")
_FOLDERS = re.compile(r"(?<![\w.])/(?:[^/:\n]+/)+")


class BuildError(InputError):
    """A tree does not build, as it is or as it was configured."""

    def __init__(self, message: str, cause: str) -> None:
        super().__init__(message)
        self.cause = cause


def cause_of(error: ToolError, defined: Collection[str] = ()) -> str:
    """`defined` is what the configuration has, so that a complaint can name what it lacks."""
    if missing := MISSING_FILE.search(error.output):
        line = f" in line {missing[2]}" if missing[2] else ""
        causes = [f"{missing[1]} includes {missing[3]}{line}, which is not found"]
    elif complaints := _COMPLAINT.findall(error.output):
        causes = [
            f"#error {text}{_lacking(Path(file), int(line), defined)}"
            for file, line, text in dict.fromkeys(complaints)
        ]
    elif symbols := _MISSING_SYMBOL.findall(error.output):
        causes = [f"nothing defines {symbol}" for symbol in dict.fromkeys(symbols)]
    else:
        causes = [_FOLDERS.sub("", error.cause)]
    return some([printable(cause[:_LONGEST]) for cause in causes], _MOST_CAUSES, "; ")


def _lacking(file: Path, line: int, defined: Collection[str]) -> str:
    """check_config.h says that prerequisites are missing, and only its condition says which."""
    if not file.name.endswith("check_config.h") or not defined or not file.is_file():
        return ""
    before = "\n".join(file.read_text("utf-8", "replace").split("\n")[: line - 1])
    condition = before.rpartition("#if")[2].partition("!")[2]
    names = re.findall(r"defined ?\( ?((?:MBEDTLS|PSA)_\w+)", condition)
    absent = [name for name in dict.fromkeys(names) if name not in defined]
    return f" (it looks for {', '.join(absent[:4])})" if absent else ""
