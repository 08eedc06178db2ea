"""A results folder on disk: reading it, and appending to it so that a crash loses nothing."""

import codecs
import fcntl
import json
import os
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, Generic, TypeVar

from tlscost.errors import InputError
from tlscost.store import manifest as manifests
from tlscost.store.footprints import Footprint, FootprintKey
from tlscost.store.manifest import Manifest
from tlscost.store.measurements import Cell, Measurement
from tlscost.store.primitives import PrimitiveKey, PrimitiveMeasurement
from tlscost.store.records import RecordKey, RecordMeasurement
from tlscost.text.files import read_bytes, write_atomically
from tlscost.tls.levels import LEVELS
from tlscost.tls.protocols import Variant

MEASUREMENTS = "measurements.jsonl"
RECORDS = "records.jsonl"
FOOTPRINTS = "footprints.jsonl"
PRIMITIVES = "primitives.jsonl"
RAW = "raw"
LIMIT_BYTES = 2**30

Measurements = dict[tuple[Cell, str], Measurement]
Records = dict[RecordKey, RecordMeasurement]
Footprints = dict[FootprintKey, Footprint]
Primitives = dict[PrimitiveKey, PrimitiveMeasurement]
Entry = TypeVar("Entry", Measurement, RecordMeasurement, Footprint, PrimitiveMeasurement)


def raw_profile_path(folder: Path, cell: Cell, peer: str) -> Path:
    sent, received = (cell.payload_bytes, cell.server_bytes)[:: 1 if peer == "client" else -1]
    return _raw_folder(folder, cell) / f"{peer}.callgrind.out.{cell.suite_id}.{sent}.{received}"


def _raw_folder(folder: Path, cell: Cell) -> Path:
    """A level's folder holds the classic cells, as `import` takes them. Others lie below it."""
    level = LEVELS.get(cell.level)
    is_levels_group = level and cell.group in (
        "",
        level.curve,
        level.dh_group,
        f"dh{level.modulus_bits}",
    )
    if cell.variant == Variant() and is_levels_group:
        return folder / RAW / cell.level
    parts = [
        cell.protocol,
        cell.key_exchange,
        re.sub(r"\W", "", cell.group),
        f"resume-{cell.resume}" * (cell.resume != "none"),
        "client-auth" * (cell.client_auth == "yes"),
    ]
    return folder / RAW / cell.level / "_".join(filter(None, parts))


def read_measurements(folder: Path, *, lazily: bool = False) -> Measurements:
    """The latest measurement of each cell and engine.

    With `lazily`, damaged counts raise their InputError only when they are used.
    """
    if not (folder / MEASUREMENTS).exists():
        if (folder / PRIMITIVES).exists():
            raise InputError(
                f"{folder} holds primitives, and no handshakes. `tlscost table` and "
                "`tlscost report` read it; here, pass a folder that `tlscost run` wrote."
            )
        raise InputError(f"{folder} has no {MEASUREMENTS}. Copy it again, or repeat the run.")
    skim = Measurement.from_line_lazily if lazily else None
    return _read(folder / MEASUREMENTS, Measurement.from_line, skim)[0]


def read_records(folder: Path) -> Records:
    """The latest measurement of each cipher and engine, if the folder has any."""
    path = folder / RECORDS
    return _read(path, RecordMeasurement.from_line)[0] if path.exists() else {}


def read_footprints(folder: Path) -> Footprints:
    path = folder / FOOTPRINTS
    return _read(path, Footprint.from_line)[0] if path.exists() else {}


def read_primitives(folder: Path) -> Primitives:
    """The latest measurement of each operation, size and engine, less those of outdated code."""
    if not (folder / PRIMITIVES).exists():
        raise InputError(f"{folder} has no {PRIMITIVES}. Copy it again, or repeat the run.")
    newest: dict[str, str] = {}

    def parse(line: str) -> PrimitiveMeasurement:
        measurement = PrimitiveMeasurement.from_line(line)
        newest[measurement.operation] = measurement.code_sha256
        return measurement

    latest = _read(folder / PRIMITIVES, parse)[0]
    return {key: each for key, each in latest.items() if each.code_sha256 == newest[key.operation]}


def _read(
    path: Path,
    parse: Callable[[str], Entry],
    skim: Callable[[str, Callable[[], Entry]], Entry] | None = None,
) -> tuple[dict[Any, Entry], int]:
    """Also returns the size of the intact part: a crash can leave half a line at the end."""

    def checked(number: int, read: Callable[..., Entry], data: bytes, *more: object) -> Entry:
        try:
            return read(data.decode("utf-8-sig"), *more)
        except ValueError as error:
            command = "primitives" if path.name == PRIMITIVES else "run"
            raise InputError(
                f"{path}, line {number} is damaged ({error}). "
                f"Delete that line; `tlscost {command}` then measures its cell again."
            ) from error

    latest: dict[Any, Entry] = {}
    intact_bytes = 0
    for number, line in enumerate(read_bytes(path, LIMIT_BYTES).splitlines(keepends=True), 1):
        if line.removeprefix(codecs.BOM_UTF8).strip():
            whole = partial(checked, number, parse, line)
            try:
                entry = checked(number, skim, line, whole) if skim else whole()
            except InputError:
                if line.endswith((b"\n", b"\r")):
                    raise
                break
            latest[entry.key] = entry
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
    check_writable(folder, "--out")


def check_writable(folder: Path, flag: str) -> None:
    """The folder need not exist yet."""
    nearest = next(path for path in (folder, *folder.absolute().parents) if path.exists())
    if not nearest.is_dir() or not os.access(nearest, os.W_OK):
        raise InputError(f"cannot write in {nearest}. Pass another {flag}.")


class Log(Generic[Entry]):
    """The one writer of an append-only file."""

    def __init__(self, path: Path, descriptor: int, parse: Callable[[str], Entry]) -> None:
        self._path = path
        self._descriptor = descriptor
        entries, intact_bytes = _read(path, parse)
        self.entries: dict[Any, Entry] = entries
        os.ftruncate(descriptor, intact_bytes)
        if intact_bytes and os.pread(descriptor, 1, intact_bytes - 1) != b"\n":
            os.write(descriptor, b"\n")

    def append(self, entries: Iterable[Entry]) -> None:
        try:
            for entry in entries:
                data = entry.to_line().encode()
                while data:
                    data = data[os.write(self._descriptor, data) :]
                self.entries[entry.key] = entry
            os.fdatasync(self._descriptor)
        except OSError as error:
            raise OSError(error.errno, error.strerror, str(self._path)) from error


@dataclass(frozen=True)
class Journal:
    cells: Log[Measurement]
    records: Log[RecordMeasurement]
    footprints: Log[Footprint]


@contextmanager
def open_journal(folder: Path, manifest: Manifest) -> Iterator[Journal]:
    with (
        _opened(folder, manifest),
        (folder / MEASUREMENTS).open("a+b", buffering=0) as cells,
        (folder / RECORDS).open("a+b", buffering=0) as records,
        (folder / FOOTPRINTS).open("a+b", buffering=0) as footprints,
    ):
        yield Journal(
            Log(folder / MEASUREMENTS, cells.fileno(), Measurement.from_line),
            Log(folder / RECORDS, records.fileno(), RecordMeasurement.from_line),
            Log(folder / FOOTPRINTS, footprints.fileno(), Footprint.from_line),
        )


@contextmanager
def open_primitives(folder: Path, manifest: Manifest) -> Iterator[Log[PrimitiveMeasurement]]:
    with (
        _opened(folder, manifest | manifests.OF_PRIMITIVES),
        (folder / PRIMITIVES).open("a+b", buffering=0) as file,
    ):
        yield Log(folder / PRIMITIVES, file.fileno(), PrimitiveMeasurement.from_line)


@contextmanager
def _opened(folder: Path, manifest: Manifest) -> Iterator[None]:
    """Creates the folder, or continues one that was made with the same settings."""
    check_destination(folder)
    folder.mkdir(parents=True, exist_ok=True)
    with locked(folder):
        if (folder / manifests.FILE_NAME).exists():
            existing = manifests.read_manifest(folder)
            if manifests.is_imported(existing) != manifests.is_imported(manifest):
                raise InputError(
                    f"measured and imported results cannot share {folder}. Pass a new --out."
                )
            if differences := manifests.differences(existing, manifest):
                raise InputError(
                    f"{folder} was made with other settings: there, {differences}. "
                    "Use the same settings and keys (--credentials), or pass a new --out."
                )
            manifest = manifests.combine(existing, manifest)
        write_atomically(folder / manifests.FILE_NAME, json.dumps(manifest, indent=2) + "\n")
        yield


@contextmanager
def locked(folder: Path) -> Iterator[None]:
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
