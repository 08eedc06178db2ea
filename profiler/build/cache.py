"""The user's cache of sources, builds and keys. Several runs may share it at once."""

import fcntl
import hashlib
import os
import shutil
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from tlscost.profiler.progress import Progress

# The C sources and the OpenSSL recipe lie beside this package, in a checkout as in a wheel.
BUNDLED = Path(__file__).resolve().parents[2]


def cache_root() -> Path:
    base = Path(os.environ.get("XDG_CACHE_HOME", ""))
    return (base if base.is_absolute() else Path.home() / ".cache") / "tlscost"


def digest(*parts: str | bytes) -> str:
    checksum = hashlib.sha256()
    for part in parts:
        data = part.encode() if isinstance(part, str) else part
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
    """Has `make` fill `folder`, unless it exists. No one ever sees it half made."""
    if not folder.exists():
        folder.parent.mkdir(parents=True, exist_ok=True)
        with folder.with_name(f".{folder.name}.lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not folder.exists():
                draft = folder.with_name(f".{folder.name}.draft")
                shutil.rmtree(draft, ignore_errors=True)
                draft.mkdir(mode=0o700)
                try:
                    make(draft)
                    draft.rename(folder)
                finally:
                    shutil.rmtree(draft, ignore_errors=True)
    return folder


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


@contextmanager
def processor(*, alone: bool, progress: Progress) -> Iterator[None]:
    """Simulations share the machine with other runs that use this cache; timings do not."""
    mode = fcntl.LOCK_EX if alone else fcntl.LOCK_SH
    with (cache_root() / "processor.lock").open("a+") as lock:
        try:
            fcntl.flock(lock, mode | fcntl.LOCK_NB)
        except BlockingIOError:
            progress.note("Waiting for another tlscost run: timings need the machine alone.")
            fcntl.flock(lock, mode)
        yield
