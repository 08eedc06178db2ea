"""The file of `--config`, and which kind it is."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from tlscost.errors import InputError
from tlscost.text.files import decode, read_bytes
from tlscost.text.formatting import printable

LIMIT_BYTES = 4 * 2**20

_DIRECTIVE = re.compile(
    r"^[ \t]*#[ \t]*(define[ \t]+MBEDTLS_|undef[ \t]+MBEDTLS_|include[ \t]*[\"<])", re.M
)
_ASSIGNMENT = re.compile(r"^[ \t]*(CONFIG_\w+[ \t]*=|#[ \t]*CONFIG_\w+ is not set)", re.M | re.I)
# The preprocessor would pass over these, and options would be lost or doubled.
_DEBRIS = re.compile(r"^<{7} |[\x00\x1b]", re.M)
_OF_ZEPHYR = re.compile(r"^[ \t]*CONFIG_MBEDTLS(_BUILTIN)?[ \t]*=", re.M)
_SINCE_3 = re.compile(
    r"^[ \t]*#[ \t]*(define[ \t]+MBEDTLS_(CONFIG_VERSION|SHA224_C|SHA384_C|SSL_PROTO_TLS1_3)\b"
    r"|include[ \t]*[\"<]mbedtls/mbedtls_config\.h)",
    re.M,
)
_STAMP = re.compile(
    r"^[ \t]*/\* tlscost: tuned for mbedTLS (\d+\.\d+\.\d+) at (-O[0-3sg]) \*/", re.M | re.ASCII
)


class Stamp(NamedTuple):
    """What a tuned header's figures depend on, beside its macros."""

    version: str
    optimisation: str

    @property
    def line(self) -> str:
        return f"/* tlscost: tuned for mbedTLS {self.version} at {self.optimisation} */"


@dataclass(frozen=True)
class ConfigFile:
    path: Path
    text: str
    is_sdkconfig: bool

    @property
    def name(self) -> str:
        return printable(self.path.name)

    @property
    def stamp(self) -> Stamp | None:
        found = _STAMP.search(self.text)
        return Stamp(*found.groups()) if found else None

    @property
    def implied_library(self) -> str | None:
        """The series that the file was written for, where it is not the default and shows."""
        return "3.6" if self.is_sdkconfig or _SINCE_3.search(self.text) else None


def read_config_file(path: Path) -> ConfigFile:
    text = re.sub(r"\r\n?", "\n", decode(read_bytes(path, LIMIT_BYTES))).replace("\xa0", " ")
    if debris := _DEBRIS.search(text):
        line = text.count("\n", 0, debris.start()) + 1
        raise InputError(
            f"{path} has a merge conflict or a control code in line {line}. Remove it, "
            "or check that it is the right file."
        )
    if _DIRECTIVE.search(text):
        return ConfigFile(path, text, is_sdkconfig=False)
    if _OF_ZEPHYR.search(text):
        raise InputError(
            f"{path} is a Kconfig file of Zephyr's, and only ESP-IDF's are understood. "
            "Pass a header with the MBEDTLS_ macros that your build ends up with."
        )
    if _ASSIGNMENT.search(text):
        return ConfigFile(path, text, is_sdkconfig=True)
    raise InputError(
        f"{path} sets no option of mbedTLS. Pass --config your mbedtls_config.h or config.h, "
        "or an ESP-IDF project's sdkconfig."
    )
