"""Finds mbedTLS's source, and keeps a copy of it under the hash of its content."""

import os
import re
import shutil
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from tlscost.errors import InputError
from tlscost.profiler.backends.mbedtls.layout import (
    CRYPTO,
    INSTALLED,
    SERIES_3,
    SERIES_4,
    SeriesLayout,
    layout_of,
)
from tlscost.profiler.build import apt, cache, download, trees
from tlscost.profiler.build.failure import BuildError
from tlscost.profiler.progress import Progress

P256M = SERIES_3.p256m

# Those of an installed prefix, in the order of a link.
ARCHIVES = ("libmbedtls.a", "libmbedx509.a", "libtfpsacrypto.a")

_RELEASES = "https://github.com/Mbed-TLS/mbedtls/releases"
# The first two hashes are from Buildroot's package/mbedtls/mbedtls.hash, at the commit beside it.
UPSTREAM = {
    "2.28": download.Tarball(
        f"{_RELEASES}/download/mbedtls-2.28.10/mbedtls-2.28.10.tar.bz2",
        "19e5b81fdac0fe22009b9e2bdcd52d7dcafbf62bc67fc59cf0a76b5b5540d149",  # 91bfce113e89
    ),
    "3.6": download.Tarball(
        f"{_RELEASES}/download/mbedtls-3.6.6/mbedtls-3.6.6.tar.bz2",
        "8fb65fae8dcae5840f793c0a334860a411f884cc537ea290ce1c52bb64ca007a",  # e1c7f198dc53
    ),
    # From conda-forge's recipe of mbedtls 4.1.0.
    "4": download.Tarball(
        f"{_RELEASES}/download/mbedtls-4.1.0/mbedtls-4.1.0.tar.bz2",
        "377a09cf8eb81b5fb2707045e5522d5489d3309fed5006c9874e60558fc81d10",
    ),
}

_VERSION_HEADERS = ("include/mbedtls/build_info.h", "include/mbedtls/version.h")
_VERSION = re.compile(rb'#\s*define\s+MBEDTLS_VERSION_STRING\s+"(\d+\.\d+\.\d+)')
_CHOICES = f"Pass --library {', '.join(UPSTREAM)}, or an mbedTLS source tree or tarball."
_LAYOUT = trees.Layout(
    (*SERIES_4.include_folders, P256M, SERIES_4.p256m),
    ("library/ssl_tls.c", "include/tf-psa-crypto/build_info.h"),
    _CHOICES,
)
_OF_4 = re.compile(r"(?i)(?:mbed ?tls[- ]?)?v?4((?:\.(?:\d+|x))*)")


@dataclass(frozen=True)
class Source:
    folder: Path
    version: str
    sha256: str  # of the C files in the layout's folders
    p256m_sha256: str = ""  # of p256-m's; empty where the tree has none

    @property
    def layout(self) -> SeriesLayout:
        return layout_of(self.version)

    def folders(self, names: Iterable[str]) -> list[Path]:
        """Those that this release has."""
        return [path for name in names if (path := self.folder / name).is_dir()]

    @property
    def code_files(self) -> list[Path]:
        """All but p256-m's."""
        folders = self.folders(self.layout.code_folders)
        return [file for folder in folders for file in sorted(folder.glob("*.c"))]

    @property
    def series(self) -> tuple[int, int]:
        return _series(self.version)

    @property
    def is_3(self) -> bool:
        """3.0 renamed the configuration header, and moved its checks into the library."""
        return self.series >= (3, 0)

    @property
    def config_header(self) -> str:
        return self.layout.config_header


class InstalledSource(Source):
    """The headers and archives of a prefix. Its hash is of both."""

    @property
    def layout(self) -> SeriesLayout:
        return INSTALLED


def _series(version: str) -> tuple[int, int]:
    major, minor, _ = version.split(".")
    return int(major), int(minor)


def get_source(library: str, progress: Progress) -> Source:
    """`library` is a series to download, or the path of a tree, an archive or a prefix."""
    series = _series_named(library)
    # Path's expanduser may raise.
    path = _downloaded(series, progress) if series else Path(os.path.expanduser(library))  # noqa: PTH111
    if path.is_dir() and not (path / "library").is_dir() and (version := version_of_tree(path)):
        places = (each for place in ("lib", "lib64", "lib/*") for each in path.glob(place))
        if found := next((each for each in places if any(each.glob("libmbedtls.*"))), None):
            return _installed(path, found, version)
    return trees.load(path, _LAYOUT, _keep, Source)


def _installed(prefix: Path, libraries: Path, version: str) -> InstalledSource:
    require_covered(version, prefix)
    if not layout_of(version).has_crypto_apart:
        raise InputError(
            f"{prefix} holds an installed mbedTLS {version}, and only 4.x can be measured without "
            f"its source. {_CHOICES}"
        )
    if lacking := [name for name in ARCHIVES if not (libraries / name).is_file()]:
        raise InputError(
            f"{libraries} lacks {lacking[0]}, and the harness cannot see into a shared library. "
            "Install the static ones, or pass --library 4 for the source."
        )
    folders = (prefix / "include" / name for name in ("mbedtls", "psa", CRYPTO))
    headers = (file for each in folders for file in filter(_LAYOUT.is_source, each.rglob("*")))
    files = {file.relative_to(prefix).as_posix(): file.read_bytes() for file in headers}
    files |= {f"lib/{name}": (libraries / name).read_bytes() for name in ARCHIVES}
    sha256 = trees.digest(files, "include", "lib")
    return InstalledSource(trees.store(files, f"{version}-{sha256[:16]}", prefix), version, sha256)


def layout_for(library: str) -> SeriesLayout:
    """Without a download."""
    series = _series_named(library)
    return layout_of(series) if series else get_source(library, Progress()).layout


def _series_named(library: str) -> str:
    """Empty for a path."""
    if library in apt.SERIES:
        return library
    of_4 = _OF_4.fullmatch(library)
    if not of_4 or (library != "4" and Path(library).exists()):
        return ""
    if of_4[1].lower() not in ("", ".x", ".1", ".1.x", ".1.0"):
        raise InputError(
            f"--library 4 downloads mbedTLS 4.1.0, and no other of that series. For {library}, "
            f"download its release from {_RELEASES}, and pass --library PATH."
        )
    return "4"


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
        if series not in apt.SERIES:
            if cause := download.try_release(UPSTREAM[series], folder, progress):
                raise InputError(
                    f"the source of mbedTLS {series} could not be downloaded ({cause}). Download "
                    f"a release of 4.0 or 4.1 from {_RELEASES} and pass --library PATH, or name a "
                    f"mirror in {download.MIRROR_VARIABLE}."
                )
        elif cause := download.try_source("mbedTLS", series, upstream, folder, progress):
            raise InputError(
                f"apt cannot supply the source of mbedTLS {series} ({cause}). Download a "
                f"{series}.x release from {_RELEASES} and pass --library PATH (with make: "
                f"LIBRARY=PATH), or name a mirror in {apt.MIRROR_VARIABLE}."
            )

    return next(cache.produce(entry, fetch).glob(tarballs))


def _keep(files: trees.Files, origin: Path) -> Source:
    version = _supported_version(files, origin)
    layout = layout_of(version)
    sha256 = trees.digest(files, *layout.include_folders)
    p256m_sha256 = trees.digest(files, layout.p256m)
    key = cache.digest(sha256, p256m_sha256) if p256m_sha256 else sha256
    folder = trees.store(files, f"{version}-{key[:16]}", origin)
    return Source(folder, version, sha256, p256m_sha256)


def _supported_version(files: trees.Files, origin: Path) -> str:
    match = _VERSION.search(b"".join(files.get(header, b"") for header in _VERSION_HEADERS))
    if match is None and "include/tf-psa-crypto/build_info.h" in files:
        raise InputError(
            f"{origin} is TF-PSA-Crypto, which is a part of mbedTLS 4 and has no TLS. "
            f"Pass the tree that holds it as {CRYPTO}/, or --library 4."
        )
    if match is None or "library/ssl_tls.c" not in files:
        raise InputError(f"{origin} holds no mbedTLS (no library/ and include/). {_CHOICES}")
    version = match[1].decode()
    require_covered(version, origin)
    layout = layout_of(version)
    if layout.has_crypto_apart and layout.default_headers[1] not in files:
        cause = f"lacks its cryptography, in {CRYPTO}/"
        advice = "Run `git submodule update --init --recursive` there, or use a release tarball."
        raise BuildError(f"{origin} {cause}. {advice}", f"it {cause}")
    if not {name.rpartition("/")[2] for name in files}.issuperset(layout.generated_files):
        cause = "lacks its generated files"
        advice = f"Run `{layout.generator}` there, or use a release tarball."
        raise BuildError(f"{origin} {cause}. {advice}", f"it {cause}")
    return version


def require_covered(version: str, origin: Path) -> None:
    if not (2, 7) <= _series(version) < (5, 0):
        raise InputError(f"{origin} is mbedTLS {version}; the harness needs 2.7 to 4.1. {_CHOICES}")
