"""The user's cache of sources, builds and keys. Several runs may share it at once."""

import fcntl
import hashlib
import json
import os
import shutil
import tempfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from tlscost.errors import InputError

# The C sources and the OpenSSL recipe lie beside this package, in a checkout as in a wheel.
BUNDLED = Path(__file__).resolve().parents[2]

# The folders whose entries come out the same when they are made again. Keys would not.
_REPEATABLE = (
    *("downloads", "sources", "objects", "libraries"),
    *("programs", "footprints", "groups", "scripts", "calls"),
)


def cache_root() -> Path:
    advice = "Set XDG_CACHE_HOME to the full path of a folder that you can write to."
    base = Path(os.environ.get("XDG_CACHE_HOME", ""))
    if not base.is_absolute():
        base = Path(os.path.expanduser("~/.cache"))  # noqa: PTH111, since Path's may raise
    if not base.is_absolute():
        raise InputError(f"there is no home folder to keep builds and keys in. {advice}")
    root = base / "tlscost"
    try:
        if not root.is_dir():
            root.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"cannot make the cache {root}: {error.strerror}. {advice}") from error
    return root


def digest(*parts: str | bytes) -> str:
    checksum = hashlib.sha256()
    for part in parts:
        data = part.encode(errors="surrogateescape") if isinstance(part, str) else part
        checksum.update(len(data).to_bytes(8, "big") + data)
    return checksum.hexdigest()


def digest_files(root: Path, files: Iterable[Path]) -> str:
    return digest(
        *(
            part
            for file in sorted(files)
            for part in (file.relative_to(root).as_posix(), file.read_bytes())
        )
    )


def produce(folder: Path, make: Callable[[Path], None]) -> Path:
    """Has `make` fill `folder`, unless it is whole. No one ever sees it half made."""
    if not is_whole(folder):
        folder.parent.mkdir(parents=True, exist_ok=True)
        with _beside(folder, "lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not is_whole(folder):
                draft = _beside(folder, "draft")
                shutil.rmtree(draft, ignore_errors=True)
                draft.mkdir(mode=0o700)
                try:
                    make(draft)
                    if _is_repeatable(folder):
                        _install(draft, folder)
                    else:
                        draft.rename(folder)
                finally:
                    shutil.rmtree(draft, ignore_errors=True)
    return folder


def is_whole(folder: Path) -> bool:
    """Whether its files are as they were made. Keys need only exist, so none is ever replaced."""
    if not _is_repeatable(folder):
        return folder.exists()
    try:
        listed = json.loads(_beside(folder, "checksums").read_bytes())
        return bool(listed == _checksums(folder, listed))
    except (OSError, ValueError, TypeError):
        return False


def _is_repeatable(folder: Path) -> bool:
    # By its text first, so that keys in a folder of the user's need no cache.
    above = [each for each in _REPEATABLE if f"/tlscost/{each}/" in str(folder)]
    return any(folder.is_relative_to(cache_root() / each) for each in above)


def _beside(folder: Path, kind: str) -> Path:
    return folder.with_name(f".{folder.name}.{kind}")


def _checksums(folder: Path, names: Iterable[str]) -> dict[str, int]:
    return {name: zlib.crc32((folder / name).read_bytes()) for name in names}


def _install(draft: Path, folder: Path) -> None:
    """File by file, since another run may be reading those that are still good."""
    names = [str(file.relative_to(draft)) for file in draft.rglob("*") if file.is_file()]
    checksums, listing = _checksums(draft, names), _beside(folder, "checksums")
    listing.unlink(missing_ok=True)
    if folder.is_dir():
        for name in names:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (draft / name).replace(folder / name)
        # Such as the tarball of an earlier release.
        for file in folder.iterdir():
            if file.is_file() and file.name not in checksums and not file.name.startswith("."):
                file.unlink()
    else:
        folder.unlink(missing_ok=True)
        draft.rename(folder)
    listing.write_text(json.dumps(checksums))


@contextmanager
def workspace() -> Iterator[Path]:
    """A private scratch folder. Those that killed runs left behind are removed first."""
    parent = cache_root() / "work"
    parent.mkdir(parents=True, exist_ok=True)
    with (cache_root() / "work.lock").open("w") as parent_lock:
        fcntl.flock(parent_lock, fcntl.LOCK_EX)
        for other in parent.iterdir():
            if _is_abandoned(other):
                shutil.rmtree(other, ignore_errors=True)
        folder = Path(tempfile.mkdtemp(dir=parent))
        lock = (folder / "lock").open("w")
        fcntl.flock(lock, fcntl.LOCK_EX)
    with lock:
        try:
            yield folder
        finally:
            shutil.rmtree(folder, ignore_errors=True)


def _is_abandoned(folder: Path) -> bool:
    try:
        with (folder / "lock").open() as lock:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    except OSError:
        pass
    return True
