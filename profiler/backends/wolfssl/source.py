"""Finds wolfSSL's source, and keeps a copy of it under the hash of its content."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

from tlscost.errors import InputError
from tlscost.profiler.build import apt, cache, download, trees
from tlscost.profiler.progress import Progress

NAME = "wolfssl"  # as `--library` spells the pinned release
VERSION = "5.9.2"
LICENCE = (
    "wolfSSL is under the GPLv3: firmware that you ship with it must be under the GPLv3 too, "
    "with its source, unless you buy wolfSSL's commercial licence."
)

_RELEASES = "https://github.com/wolfSSL/wolfssl/releases"
# The hash is from Buildroot's package/wolfssl/wolfssl.hash at 023a2fffa5de. Debian packs this file.
UPSTREAM = download.Tarball(
    f"https://github.com/wolfSSL/wolfssl/archive/refs/tags/v{VERSION}-stable.tar.gz",
    "2f4ef3d4fd387a9b3191d36a6316d69116c46ff69bb9583b6c82b36d7b8ca114",
)

_CHOICES = f"Pass --library {NAME}, or a wolfSSL source tree or tarball."
_VERSION_HEADER = "wolfssl/version.h"
_VERSION = re.compile(rb'#\s*define\s+LIBWOLFSSL_VERSION_STRING\s+"(\d+\.\d+\.\d+)')
_LAYOUT = trees.Layout(
    ("src", "wolfssl", "wolfcrypt/src"), ("wolfssl/ssl.h",), _CHOICES, (".c", ".h", ".i", ".S")
)


@dataclass(frozen=True)
class WolfsslSource:
    folder: Path
    version: str
    sha256: str  # of the C and assembly files under src/, wolfssl/ and wolfcrypt/src/


def is_wolfssl(library: str) -> bool:
    """Whether a `--library` means wolfSSL: by its name, or as a tree, an archive or a prefix."""
    if library.lower() == NAME:
        return True
    path = _path(library)
    return trees.holds(path, _LAYOUT) or (path / "include/wolfssl/ssl.h").is_file()


def get_source(library: str, progress: Progress) -> WolfsslSource:
    """`library` is `wolfssl`, for the pinned release, or the path of a tree or an archive."""

    def keep(files: trees.Files, origin: Path) -> WolfsslSource:
        version, sha256 = _version(files, origin), trees.digest(files, *_LAYOUT.folders)
        name = f"{NAME}-{version}-{sha256[:16]}"
        if not (cache.cache_root() / "sources" / name).exists():
            progress.note(LICENCE)
        return WolfsslSource(trees.store(files, name, origin), version, sha256)

    path = _downloaded(progress) if library.lower() == NAME else _path(library)
    return trees.load(path, _LAYOUT, keep, WolfsslSource)


def version_of_tree(root: Path) -> str | None:
    header = root / _VERSION_HEADER
    match = _VERSION.search(header.read_bytes()) if header.is_file() else None
    return match[1].decode() if match else None


def _path(library: str) -> Path:
    return Path(os.path.expanduser(library))  # noqa: PTH111, since Path's may raise


def _downloaded(progress: Progress) -> Path:
    def fetch(folder: Path) -> None:
        cause = download.try_source("wolfSSL", VERSION, UPSTREAM, folder, progress, pinned=True)
        if cause:
            raise InputError(
                f"apt cannot supply the source of wolfSSL {VERSION} ({cause}). Debian keeps a "
                f"release only until a later one replaces it. Download {VERSION} from {_RELEASES} "
                f"and pass --library PATH, or name a mirror of Debian that has it in "
                f"{apt.MIRROR_VARIABLE}."
            )

    entry = cache.cache_root() / "downloads" / f"{NAME}-{VERSION}"
    return next(cache.produce(entry, fetch).glob("*.tar.*"))


def _version(files: trees.Files, origin: Path) -> str:
    if (origin / "include/wolfssl/ssl.h").is_file() and "src/internal.c" not in files:
        raise InputError(f"{origin} is an installed wolfSSL, with no source. {_CHOICES}")
    match = _VERSION.search(files.get(_VERSION_HEADER, b""))
    if match is None or not {"src/internal.c", "wolfcrypt/src/asn.c"} <= files.keys():
        cause = f"no src/, wolfcrypt/src/ or {_VERSION_HEADER}"
        raise InputError(f"{origin} holds no whole wolfSSL ({cause}). {_CHOICES}")
    version = match[1].decode()
    if int(version.partition(".")[0]) != int(VERSION.partition(".")[0]):
        raise InputError(f"{origin} is wolfSSL {version}; the harness is for {VERSION}. {_CHOICES}")
    return version
