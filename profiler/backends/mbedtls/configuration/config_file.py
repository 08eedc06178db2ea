"""The file of `--config`, and which kind it is."""

import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from tlscost.errors import InputError
from tlscost.profiler.backends.mbedtls.configuration import header_pair
from tlscost.profiler.backends.mbedtls.configuration.header_pair import LIMIT_BYTES
from tlscost.profiler.build.project import DATABASE, Project
from tlscost.profiler.build.request import BuildRequest
from tlscost.text.files import decode, read_bytes
from tlscost.text.formatting import printable

_DIRECTIVE = re.compile(
    r"^[ \t]*#[ \t]*(define[ \t]+MBEDTLS_|undef[ \t]+MBEDTLS_|include[ \t]*[\"<])", re.M
)
_ASSIGNMENT = re.compile(r"^[ \t]*(CONFIG_\w+[ \t]*=|#[ \t]*CONFIG_\w+ is not set)", re.M | re.I)
# The preprocessor would pass over these, and options would be lost or doubled.
_DEBRIS = re.compile(r"^<{7} |[\x00\x1b]", re.M)
_OF_ZEPHYR = re.compile(r"^[ \t]*CONFIG_(MBEDTLS(_BUILTIN)?|NETWORKING|NET_\w+)[ \t]*=", re.M)
_OF_PSA = re.compile(r"^[ \t]*#[ \t]*(define|undef)[ \t]+(PSA_WANT_|TF_PSA_CRYPTO_)", re.M)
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
    include_dirs: tuple[Path, ...] = ()
    project: Project | None = None  # if so, its flags name the header, and `text` is empty
    crypto_path: Path | None = None  # the second header of 4.x, where the user has named it

    @property
    def name(self) -> str:
        return printable(self.path.name)

    def require_main_header(self) -> None:
        """For a series before 4, which has no use for PSA's header alone."""
        if self.text and not _DIRECTIVE.search(self.text):
            raise InputError(
                f"{self.path} chooses PSA's algorithms alone, as the second header of mbedTLS 4 "
                "does, or 3.6's MBEDTLS_PSA_CRYPTO_CONFIG_FILE. Pass the main mbedtls_config.h as "
                "--config, or --library 4."
            )

    @property
    def stamp(self) -> Stamp | None:
        found = _STAMP.search(self.text)
        return Stamp(*found.groups()) if found else None

    @property
    def search_flags(self) -> list[str]:
        given = [f"-I{folder.absolute()}" for folder in self.include_dirs]
        if self.project:
            return [*self.project.search_flags, *given]
        beside = self.path.absolute().parent
        return [
            f"-I{beside}",
            *([f"-I{beside.parent}"] if beside.name == "mbedtls" else []),
            *given,
        ]


def read_config(request: BuildRequest) -> ConfigFile | None:
    config, folders = request.config, request.include_dirs
    if isinstance(config, Project):
        return ConfigFile(config.database, "", False, folders, config)
    if config is None:
        return None
    path = header_pair.tls_header_in(config) if config.is_dir() else config
    if path is None:
        raise InputError(
            f"{config} holds no {DATABASE}, and no header that turns TLS on. Pass your build "
            "folder as --config, or one of your two headers."
        )
    file = replace(read_config_file(path), include_dirs=folders)
    if name := dict(request.defines).get(header_pair.CRYPTO_FILE_MACRO):
        places = (folder / name for folder in (path.parent, *folders, Path()))
        file = replace(file, crypto_path=next(filter(Path.is_file, places), Path(name)))
    return file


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
            f"{path} is a Kconfig file of Zephyr's, and only its build works out the options. Run "
            f"`west build`, and pass the build folder, which holds {DATABASE}, as --config."
        )
    if _ASSIGNMENT.search(text):
        return ConfigFile(path, text, is_sdkconfig=True)
    if _OF_PSA.search(text):
        return ConfigFile(path, text, is_sdkconfig=False)
    raise InputError(
        f"{path} sets no option of mbedTLS. Pass --config your build folder, your "
        "mbedtls_config.h or config.h, or an ESP-IDF project's sdkconfig."
    )
