"""Reads a library's source from a tree or an archive, and keeps a copy of it in the cache."""

import lzma
import os
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path, PurePath, PurePosixPath
from typing import Protocol, TypeVar

import msgspec

from tlscost.errors import InputError
from tlscost.profiler.build import cache

LIMIT_BYTES = 512 * 2**20

_UNPACK_IT = "Unpack it, and pass the folder as --library."
_ZIP_ENCRYPTED = 0x1

Files = dict[str, bytes]


@dataclass(frozen=True)
class Layout:
    """Where a library has its source."""

    folders: tuple[str, ...]  # those that are kept
    markers: tuple[str, ...]  # files of which any one shows where the tree starts
    choices: str  # what to pass instead, for the end of an error
    suffixes: tuple[str, ...] = (".c", ".h")

    def is_source(self, path: PurePath) -> bool:
        """Hidden files are not: macOS packs a ._aes.c beside aes.c, and Emacs leaves a .#aes.c."""
        return path.suffix in self.suffixes and not path.name.startswith(".")


class _Cached(Protocol):
    @property
    def folder(self) -> Path: ...


Kept = TypeVar("Kept", bound=_Cached)


def load(path: Path, layout: Layout, keep: Callable[[Files, Path], Kept], kind: type[Kept]) -> Kept:
    """`keep` judges the files of `path` and stores them. It gives a dataclass, of type `kind`."""
    if path.is_dir():
        return keep(_library_files(_read_tree(path, layout), layout), path)
    if not path.is_file():
        raise InputError(f"there is no library at {path}. {layout.choices}")
    if path.stat().st_size > LIMIT_BYTES:
        raise InputError(f"{path} is larger than {LIMIT_BYTES // 2**20} MiB. {layout.choices}")
    sources = cache.cache_root() / "sources"

    def unpack() -> Kept:
        return keep(_library_files(_read_archive(path, layout), layout), path)

    def write(note: Path) -> None:
        # The folder by its name alone, so that a cache can be moved.
        (note / "source").write_bytes(msgspec.json.encode(unpack(), enc_hook=lambda f: f.name))

    # Unpacking takes seconds, so note what this archive held of the files that are kept.
    key = cache.digest(path.read_bytes(), *layout.folders, *layout.suffixes, *kind.__annotations__)
    note = cache.produce(sources / f"archive-{key[:16]}", write) / "source"
    kept = msgspec.json.decode(note.read_bytes(), type=kind, dec_hook=lambda _, f: sources / f)
    return kept if cache.is_whole(kept.folder) else unpack()


def digest(files: Files, *folders: str) -> str:
    """Empty if those folders have no files."""
    chosen = sorted(item for item in files.items() if item[0].startswith(folders))
    return cache.digest(*(part for item in chosen for part in item)) if chosen else ""


def store(files: Files, name: str, origin: Path) -> Path:
    """Gives the folder of that name in the cache, which then holds the files."""
    if odd := next((each for each in files if not each.isprintable()), None):
        raise InputError(
            f"{origin} holds {repr(os.fsencode(odd))[1:200]}, whose name is not plain UTF-8. "
            "Rename or remove that file."
        )

    def write(folder: Path) -> None:
        for each, content in files.items():
            (folder / each).parent.mkdir(parents=True, exist_ok=True)
            (folder / each).write_bytes(content)

    return cache.produce(cache.cache_root() / "sources" / name, write)


def holds(path: Path, layout: Layout) -> bool:
    """Whether a tree or an archive has one of the markers. An archive is read only once."""
    if not path.is_file():
        return any((path / marker).is_file() for marker in layout.markers)
    if path.stat().st_size > LIMIT_BYTES:
        return False

    def write(note: Path) -> None:
        names = (name for name, _ in _read_archive(path, layout))
        found = next((name for name in names if name.endswith(layout.markers)), "")
        (note / "marker").write_bytes(os.fsencode(found))

    try:
        key = cache.digest(path.read_bytes(), *layout.markers)
        note = cache.produce(cache.cache_root() / "sources" / f"marker-{key[:16]}", write)
    except (InputError, OSError):
        return False  # `load` says what is wrong with it
    return bool((note / "marker").read_bytes())


def _read_tree(root: Path, layout: Layout) -> Iterator[tuple[str, bytes]]:
    for folder in layout.folders:
        for file in filter(layout.is_source, (root / folder).rglob("*")):
            yield file.relative_to(root).as_posix(), file.read_bytes()


def _read_archive(path: Path, layout: Layout) -> Iterator[tuple[str, bytes]]:
    """Reads members into memory, so nothing in an archive chooses where a file is written."""
    unpacked_bytes = 0

    def admit(name: str, size: int) -> bool:
        nonlocal unpacked_bytes
        unpacked_bytes += size
        if unpacked_bytes > LIMIT_BYTES:
            raise InputError(f"{path} unpacks to over {LIMIT_BYTES // 2**20} MiB. {layout.choices}")
        member = PurePosixPath(name)
        in_library = any(f"/{folder}/" in f"/{name}" for folder in layout.folders)
        return layout.is_source(member) and in_library and ".." not in member.parts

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
        raise InputError(f"{path} is no archive, or a damaged one. {layout.choices}") from error


def _library_files(entries: Iterator[tuple[str, bytes]], layout: Layout) -> Files:
    """The files under the kept folders of the outermost tree, wherever that lies."""
    files, markers = dict(entries), layout.markers
    roots = [name.removesuffix(each) for name in files for each in markers if name.endswith(each)]
    root = min(roots, key=len, default="")
    return {
        name.removeprefix(root): content.replace(b"\r\n", b"\n")
        for name, content in files.items()
        if name.startswith(tuple(f"{root}{folder}/" for folder in layout.folders))
    }
