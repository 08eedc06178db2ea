"""Gathers the C files of algorithms outside mbedTLS: the user's, and those that tlscost ships."""

import codecs
import lzma
import os
import tarfile
import zlib
from collections.abc import Sequence
from pathlib import Path, PurePosixPath

from tlscost.errors import InputError
from tlscost.profiler.build import apt, cache
from tlscost.profiler.primitives.algorithms import HARNESS, Algorithms
from tlscost.profiler.progress import Progress
from tlscost.text.files import read_bytes
from tlscost.tls.outside_catalogue import OWN, SHIPPED

TOMCRYPT_VARIABLE = "TLSCOST_LIBTOMCRYPT"
LIMIT_BYTES = 16 * 2**20

_TOMCRYPT_SERIES = "1.18"
_FROM_TOMCRYPT = ("rc5", "blake2s", "blake2b")
_TOMCRYPT_FOLDERS = ("headers", "ciphers", "hashes", "misc")


def own_algorithms(files: Sequence[Path], include_folders: Sequence[Path]) -> Algorithms:
    for file in files:
        if file.suffix not in (".c", ".s", ".S"):
            raise InputError(
                f"--algorithm takes C or assembly files, and {file} is no .c, .s or .S. Headers "
                "are found beside them, or in an --algorithm-include folder."
            )
        if read_bytes(file, LIMIT_BYTES).startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
            raise InputError(f"{file} is in UTF-16, which gcc cannot read. Save it as UTF-8.")
    if absent := [folder for folder in include_folders if not folder.is_dir()]:
        raise InputError(f"--algorithm-include {absent[0]} is no folder. Check the path.")
    distinct = {file.resolve(): file for file in files}
    return Algorithms(tuple(distinct.values()), OWN, tuple(include_folders))


def shipped_algorithms(patterns: Sequence[str], progress: Progress) -> list[Algorithms]:
    """Those that the patterns reach. LibTomCrypt is fetched only if one of them needs it."""
    chosen = [each for each in SHIPPED.values() if any(map(each.answers_to, patterns))]
    algorithms = []
    for family in dict.fromkeys(each.family for each in chosen):
        tree = _tomcrypt(progress) if family in _FROM_TOMCRYPT else None
        flags = ("-isystem", str(tree), "-isystem", str(tree / "headers")) if tree else ()
        algorithms.append(Algorithms((HARNESS / "algorithms" / f"{family}.c",), family, (), flags))
    return algorithms


def _tomcrypt(progress: Progress) -> Path:
    """The `src` folder of LibTomCrypt."""
    if named := os.environ.get(TOMCRYPT_VARIABLE):
        tree = Path(named).expanduser().absolute() / "src"
        if not (tree / "headers/tomcrypt.h").is_file():
            raise InputError(
                f"{TOMCRYPT_VARIABLE} names {named}, which has no src/headers/tomcrypt.h. "
                f"Name an unpacked LibTomCrypt {_TOMCRYPT_SERIES}."
            )
        return tree

    def fetch(folder: Path) -> None:
        progress.note(f"Downloading the source of LibTomCrypt {_TOMCRYPT_SERIES} with apt.")
        cause = apt.try_download("libtomcrypt", _TOMCRYPT_SERIES, folder)
        if cause := cause or _unpack(next(folder.iterdir()), folder):
            raise InputError(
                f"apt cannot supply LibTomCrypt {_TOMCRYPT_SERIES}, for RC5 and BLAKE2 ({cause}). "
                "Unpack a release from https://github.com/libtom/libtomcrypt/releases and name its "
                f"folder in {TOMCRYPT_VARIABLE}, or leave those out of --operations."
            )

    return cache.produce(cache.cache_root() / "sources" / f"libtomcrypt-{_TOMCRYPT_SERIES}", fetch)


def _unpack(tarball: Path, folder: Path) -> str | None:
    """Only the files directly in a few folders, so nothing in it chooses where one is written."""
    try:
        with tarfile.open(tarball) as archive:
            for member in archive:
                path = PurePosixPath(member.name)
                is_wanted = path.parts[1:-1] in [("src", each) for each in _TOMCRYPT_FOLDERS]
                if is_wanted and path.suffix in (".c", ".h") and member.isfile():
                    content = archive.extractfile(member)
                    (folder / path.parent.name).mkdir(exist_ok=True)
                    file = folder / path.parent.name / path.name
                    file.write_bytes(content.read() if content else b"")
    except (tarfile.TarError, EOFError, zlib.error, lzma.LZMAError):
        return "its tarball is damaged"
    tarball.unlink()
    return None
