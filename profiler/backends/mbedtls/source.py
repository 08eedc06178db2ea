"""Finds mbedTLS's source, and keeps a copy of it under the hash of its content."""

import os
import re
import shutil
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from tlscost.errors import InputError
from tlscost.profiler.build import apt, cache, download, trees
from tlscost.profiler.build.failure import BuildError
from tlscost.profiler.progress import Progress

P256M = "3rdparty/p256-m"

_RELEASES = "https://github.com/Mbed-TLS/mbedtls/releases"
# Each hash is from Buildroot's package/mbedtls/mbedtls.hash, at the commit beside it.
UPSTREAM = {
    "2.28": download.Tarball(
        f"{_RELEASES}/download/mbedtls-2.28.10/mbedtls-2.28.10.tar.bz2",
        "19e5b81fdac0fe22009b9e2bdcd52d7dcafbf62bc67fc59cf0a76b5b5540d149",  # 91bfce113e89
    ),
    "3.6": download.Tarball(
        f"{_RELEASES}/download/mbedtls-3.6.6/mbedtls-3.6.6.tar.bz2",
        "8fb65fae8dcae5840f793c0a334860a411f884cc537ea290ce1c52bb64ca007a",  # e1c7f198dc53
    ),
}

_VERSION_HEADERS = ("include/mbedtls/build_info.h", "include/mbedtls/version.h")
_VERSION = re.compile(rb'#\s*define\s+MBEDTLS_VERSION_STRING\s+"(\d+\.\d+\.\d+)')
_CHOICES = f"Pass --library {', '.join(apt.SERIES)}, or an mbedTLS source tree or tarball."
_LAYOUT = trees.Layout(
    ("library", "include", P256M),
    ("library/ssl_tls.c", "include/tf-psa-crypto/build_info.h"),
    _CHOICES,
)
NOT_COVERED = (
    "tlscost does not cover mbedTLS 4.x, whose cryptography is a library apart, TF-PSA-Crypto. "
    "Pass --library 3.6, the long-term series before it, or a tree or tarball of 2.7 to 3.6."
)


@dataclass(frozen=True)
class Source:
    folder: Path
    version: str
    sha256: str  # of the C files under library/ and include/
    p256m_sha256: str = ""  # of those under P256M; empty where the tree has none

    @property
    def series(self) -> tuple[int, int]:
        return _series(self.version)

    @property
    def is_3(self) -> bool:
        """3.0 renamed the configuration header, and moved its checks into the library."""
        return self.series >= (3, 0)

    @property
    def config_header(self) -> str:
        return "mbedtls_config.h" if self.is_3 else "config.h"


def _series(version: str) -> tuple[int, int]:
    major, minor, _ = version.split(".")
    return int(major), int(minor)


def get_source(library: str, progress: Progress) -> Source:
    """`library` is a series to download, or the path of a tree or an archive."""
    if library in apt.SERIES:
        path = _downloaded(library, progress)
    else:
        path = Path(os.path.expanduser(library))  # noqa: PTH111, since Path's may raise
        if not path.exists() and re.fullmatch(r"(?i)(mbed ?tls[- ]?)?v?4(\.(\d+|x))*", library):
            raise InputError(NOT_COVERED)
    return trees.load(path, _LAYOUT, _keep, Source)


def version_of_tree(root: Path) -> str | None:
    headers = (root / name for name in _VERSION_HEADERS)
    match = _VERSION.search(b"".join(each.read_bytes() for each in headers if each.is_file()))
    return match[1].decode() if match else None


def _downloaded(series: str, progress: Progress) -> Path:
    entry, tarballs = cache.cache_root() / "downloads" / series, "mbedtls*.tar.*"

    def fetch(folder: Path) -> None:
        # Earlier versions of tlscost kept no checksums, and today's mirror may have a later patch.
        for earlier in entry.glob(tarballs):
            with suppress(InputError):
                trees.load(earlier, _LAYOUT, _keep, Source)
                shutil.copy(earlier, folder)
                return
        upstream = UPSTREAM.get(series)
        if cause := download.try_source("mbedTLS", series, upstream, folder, progress):
            raise InputError(
                f"apt cannot supply the source of mbedTLS {series} ({cause}). Download a "
                f"{series}.x release from {_RELEASES} and pass --library PATH (with make: "
                f"LIBRARY=PATH), or name a mirror in {apt.MIRROR_VARIABLE}."
            )

    return next(cache.produce(entry, fetch).glob(tarballs))


def _keep(files: trees.Files, origin: Path) -> Source:
    version = _supported_version(files, origin)
    sha256, p256m_sha256 = trees.digest(files, "library", "include"), trees.digest(files, P256M)
    key = cache.digest(sha256, p256m_sha256) if p256m_sha256 else sha256
    folder = trees.store(files, f"{version}-{key[:16]}", origin)
    return Source(folder, version, sha256, p256m_sha256)


def _supported_version(files: trees.Files, origin: Path) -> str:
    match = _VERSION.search(b"".join(files.get(header, b"") for header in _VERSION_HEADERS))
    if match and _series(match[1].decode()) >= (4, 0):
        raise InputError(f"{origin} is mbedTLS {match[1].decode()}. {NOT_COVERED}")
    if "include/tf-psa-crypto/build_info.h" in files:
        raise InputError(f"{origin} is a part of mbedTLS 4.x. {NOT_COVERED}")
    if match is None or "library/ssl_tls.c" not in files:
        raise InputError(f"{origin} holds no mbedTLS (no library/ and include/). {_CHOICES}")
    version = match[1].decode()
    if _series(version) < (2, 7):
        raise InputError(f"{origin} is mbedTLS {version}; the harness needs 2.7 to 3.6. {_CHOICES}")
    if "library/error.c" not in files:
        cause = "lacks its generated files"
        advice = "Run `make generated_files` there, or use a release tarball."
        raise BuildError(f"{origin} {cause}. {advice}", f"it {cause}")
    return version
