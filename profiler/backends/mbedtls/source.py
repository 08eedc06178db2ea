"""Finds mbedTLS's source, and keeps a copy of it under the hash of its content."""

import lzma
import os
import re
import shutil
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path, PurePath, PurePosixPath

from tlscost.errors import InputError
from tlscost.profiler.build import apt, cache, download
from tlscost.profiler.build.failure import BuildError
from tlscost.profiler.progress import Progress

LIMIT_BYTES = 512 * 2**20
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

_KEPT_FOLDERS = ("library", "include", P256M)
_VERSION_HEADERS = ("include/mbedtls/build_info.h", "include/mbedtls/version.h")
_VERSION = re.compile(rb'#\s*define\s+MBEDTLS_VERSION_STRING\s+"(\d+\.\d+\.\d+)')
_CHOICES = f"Pass --library {', '.join(apt.SERIES)}, or an mbedTLS source tree or tarball."
_UNPACK_IT = "Unpack it, and pass the folder as --library."
_ZIP_ENCRYPTED = 0x1
NOT_COVERED = (
    "tlscost does not cover mbedTLS 4.x, whose cryptography is a library apart, TF-PSA-Crypto. "
    "Pass --library 3.6, the long-term series before it, or a tree or tarball of 2.7 to 3.6."
)

Files = dict[str, bytes]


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
    if path.is_dir():
        return _keep(_library_files(_read_tree(path)), path)
    if not path.is_file():
        raise InputError(f"there is no library at {path}. {_CHOICES}")
    if path.stat().st_size > LIMIT_BYTES:
        raise InputError(f"{path} is larger than {LIMIT_BYTES // 2**20} MiB. {_CHOICES}")
    return _unpacked(path)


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
                _unpacked(earlier)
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


def _unpacked(archive: Path) -> Source:
    def unpack() -> Source:
        return _keep(_library_files(_read_archive(archive)), archive)

    def write(note: Path) -> None:
        source = unpack()
        (note / "source").write_text(f"{source.version} {source.sha256} {source.p256m_sha256}")

    # Unpacking takes a second, so note what this archive held of the folders that are kept.
    key = cache.digest(archive.read_bytes(), *_KEPT_FOLDERS)
    note = cache.produce(cache.cache_root() / "sources" / f"archive-{key[:16]}", write)
    source = _source(*(note / "source").read_text().split())
    return source if cache.is_whole(source.folder) else unpack()


def _source(version: str, sha256: str, p256m_sha256: str = "") -> Source:
    key = cache.digest(sha256, p256m_sha256) if p256m_sha256 else sha256
    folder = cache.cache_root() / "sources" / f"{version}-{key[:16]}"
    return Source(folder, version, sha256, p256m_sha256)


def _digest(files: Files, *folders: str) -> str:
    chosen = sorted(item for item in files.items() if item[0].startswith(folders))
    return cache.digest(*(part for item in chosen for part in item)) if chosen else ""


def _keep(files: Files, origin: Path) -> Source:
    version = _supported_version(files, origin)
    if odd := next((name for name in files if not name.isprintable()), None):
        raise InputError(
            f"{origin} holds {repr(os.fsencode(odd))[1:200]}, whose name is not plain UTF-8. "
            "Rename or remove that file."
        )
    source = _source(version, _digest(files, "library", "include"), _digest(files, P256M))

    def write(folder: Path) -> None:
        for name, content in files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(content)

    cache.produce(source.folder, write)
    return source


def _supported_version(files: Files, origin: Path) -> str:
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


def _is_wanted(name: str) -> bool:
    path = PurePosixPath(name)
    in_library = not {"library", "include", "p256-m"}.isdisjoint(path.parts)
    return _is_c_file(path) and in_library and ".." not in path.parts


def _is_c_file(path: PurePath) -> bool:
    """Hidden files are not: macOS packs a ._aes.c beside aes.c, and Emacs leaves a .#aes.c."""
    return path.suffix in (".c", ".h") and not path.name.startswith(".")


def _read_tree(root: Path) -> Iterator[tuple[str, bytes]]:
    for folder in _KEPT_FOLDERS:
        for file in filter(_is_c_file, (root / folder).rglob("*")):
            yield file.relative_to(root).as_posix(), file.read_bytes()


def _read_archive(path: Path) -> Iterator[tuple[str, bytes]]:
    """Reads members into memory, so nothing in an archive chooses where a file is written."""
    unpacked_bytes = 0

    def admit(name: str, size: int) -> bool:
        nonlocal unpacked_bytes
        unpacked_bytes += size
        if unpacked_bytes > LIMIT_BYTES:
            raise InputError(f"{path} unpacks to over {LIMIT_BYTES // 2**20} MiB. {_CHOICES}")
        return _is_wanted(name)

    try:
        if zipfile.is_zipfile(path) and not tarfile.is_tarfile(path):
            with zipfile.ZipFile(path) as bundle:
                for entry in bundle.infolist():
                    if admit(entry.filename, entry.file_size):
                        if entry.flag_bits & _ZIP_ENCRYPTED:
                            raise InputError(f"{path} has a password. {_UNPACK_IT}")
                        yield entry.filename, bundle.read(entry)
            return
        with tarfile.open(path) as archive:
            for member in archive:
                if admit(member.name, member.size) and member.isfile():
                    content = archive.extractfile(member)
                    yield member.name, content.read() if content else b""
    except NotImplementedError as error:
        raise InputError(f"{path} is packed in a way that Python lacks. {_UNPACK_IT}") from error
    except (
        UnicodeDecodeError,
        tarfile.TarError,
        zipfile.BadZipFile,
        EOFError,
        OSError,
        zlib.error,
        lzma.LZMAError,
    ) as error:
        raise InputError(f"{path} is no archive, or a damaged one. {_CHOICES}") from error


def _library_files(entries: Iterator[tuple[str, bytes]]) -> Files:
    """The C files under the kept folders of the outermost tree, wherever that lies."""
    files = dict(entries)
    markers = ("library/ssl_tls.c", "include/tf-psa-crypto/build_info.h")
    roots = [name.removesuffix(each) for name in files for each in markers if name.endswith(each)]
    root = min(roots, key=len, default="")
    return {
        name.removeprefix(root): content.replace(b"\r\n", b"\n")
        for name, content in files.items()
        if name.startswith(tuple(f"{root}{folder}/" for folder in _KEPT_FOLDERS))
    }
