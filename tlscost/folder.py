"""A results folder on disk: reading it, and appending to it so that a crash loses nothing."""

import fcntl
import json
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from tlscost import manifest as manifests
from tlscost.errors import InputError
from tlscost.manifest import Manifest
from tlscost.measurements import Cell, Measurement
from tlscost.text_files import read_bytes, write_atomically

MEASUREMENTS = "measurements.jsonl"
RAW = "raw"
LIMIT_BYTES = 2**30

Measurements = dict[tuple[Cell, str], Measurement]


def raw_profile_path(folder: Path, cell: Cell, peer: str) -> Path:
    size = cell.payload_bytes
    return folder / RAW / cell.level / f"{peer}.callgrind.out.{cell.suite_id}.{size}.{size}"


def read_measurements(folder: Path) -> Measurements:
    """The latest measurement of each cell and engine."""
    if not (folder / MEASUREMENTS).exists():
        raise InputError(f"{folder} has no {MEASUREMENTS}. Copy it again, or repeat the run.")
    return _read(folder / MEASUREMENTS)[0]


def _read(path: Path) -> tuple[Measurements, int]:
    """Also returns the size of the intact part: a crash can leave half a line at the end."""
    latest: Measurements = {}
    intact_bytes = 0
    lines = read_bytes(path, LIMIT_BYTES).splitlines(keepends=True)
    for number, line in enumerate(lines, 1):
        try:
            text = line.decode("utf-8-sig")
            if text.strip():
                measurement = Measurement.from_line(text)
                latest[measurement.key] = measurement
        except ValueError as error:
            if not line.endswith((b"\n", b"\r")):
                break
            raise InputError(
                f"{path}, line {number} is damaged ({error}). "
                "Delete that line; `tlscost run` then measures its cell again."
            ) from error
        intact_bytes += len(line)
    return latest, intact_bytes


def check_destination(folder: Path) -> None:
    """Refuses, before any work, a place that is not new, empty or a results folder."""
    if (folder / manifests.FILE_NAME).exists():
        manifests.read_manifest(folder)
    elif folder.exists() and (
        not folder.is_dir() or any(not entry.name.startswith(".") for entry in folder.iterdir())
    ):
        raise InputError(f"{folder} exists and is no results folder. Pass a new --out.")
    nearest = next(path for path in (folder, *folder.absolute().parents) if path.exists())
    if not nearest.is_dir() or not os.access(nearest, os.W_OK):
        raise InputError(f"cannot write in {nearest}. Pass another --out.")


class Journal:
    """The one writer of a folder's measurements."""

    def __init__(self, path: Path, descriptor: int) -> None:
        self._path = path
        self._descriptor = descriptor
        self.measurements, intact_bytes = _read(path)
        os.ftruncate(descriptor, intact_bytes)
        if intact_bytes and os.pread(descriptor, 1, intact_bytes - 1) != b"\n":
            os.write(descriptor, b"\n")

    def append(self, measurements: Iterable[Measurement]) -> None:
        try:
            for measurement in measurements:
                data = measurement.to_line().encode()
                while data:
                    data = data[os.write(self._descriptor, data) :]
                self.measurements[measurement.key] = measurement
            os.fdatasync(self._descriptor)
        except OSError as error:
            raise OSError(error.errno, error.strerror, str(self._path)) from error


@contextmanager
def open_journal(folder: Path, manifest: Manifest) -> Iterator[Journal]:
    """Creates the folder, or continues one that was made with the same settings."""
    check_destination(folder)
    folder.mkdir(parents=True, exist_ok=True)
    with _locked(folder):
        if (folder / manifests.FILE_NAME).exists():
            existing = manifests.read_manifest(folder)
            if differences := manifests.differences(existing, manifest):
                raise InputError(
                    f"{folder} was made with other settings: there, {differences}. "
                    "Use the same settings and keys (--credentials), or pass a new --out."
                )
            manifest = manifests.combine(existing, manifest)
        write_atomically(folder / manifests.FILE_NAME, json.dumps(manifest, indent=2) + "\n")
        with (folder / MEASUREMENTS).open("a+b", buffering=0) as file:
            yield Journal(folder / MEASUREMENTS, file.fileno())


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError as error:
            raise InputError(
                f"another tlscost is writing to {folder}. Wait for it, or give each run its own "
                "--out and join them with `tlscost merge`."
            ) from error
        yield
    finally:
        os.close(descriptor)
