"""A results folder on disk: reading it, and appending to it so that a crash loses nothing."""

import codecs
import fcntl
import json
import os
import re
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, Generic, TypeVar

from tlscost.errors import InputError
from tlscost.metrics import Engine
from tlscost.store.cell import Cell, group_choice
from tlscost.store.footprints import Footprint, FootprintKey
from tlscost.store.manifest import FILE_NAME, Manifest, read_manifest, unreadable
from tlscost.store.measurements import (
    Measurement,
    PrimitiveKey,
    PrimitiveMeasurement,
    RecordKey,
    RecordMeasurement,
)
from tlscost.store.membership import why_foreign
from tlscost.text.files import read_bytes
from tlscost.text.formatting import printable
from tlscost.tls.groups import OF_THE_LEVEL
from tlscost.tls.levels import LEVELS
from tlscost.tls.protocols import Variant

MEASUREMENTS = "measurements.jsonl"
RECORDS = "records.jsonl"
FOOTPRINTS = "footprints.jsonl"
PRIMITIVES = "primitives.jsonl"
LOGS = (MEASUREMENTS, RECORDS, FOOTPRINTS, PRIMITIVES)
RAW = "raw"
_UNFINISHED = ".unfinished"  # exists from a run's first line until its end
LIMIT_BYTES = 2**30
_GZIP_FORMAT = 16 + zlib.MAX_WBITS

Measurements = dict[tuple[Cell, Engine], Measurement]
Records = dict[RecordKey, RecordMeasurement]
Footprints = dict[FootprintKey, Footprint]
Primitives = dict[PrimitiveKey, PrimitiveMeasurement]
Logged = TypeVar("Logged", Measurement, RecordMeasurement, Footprint, PrimitiveMeasurement)


def raw_profile_path(folder: Path, cell: Cell, peer: str) -> Path:
    sent, received = (cell.payload_bytes, cell.server_bytes)[:: 1 if peer == "client" else -1]
    return _raw_folder(folder, cell) / f"{peer}.callgrind.out.{cell.suite_id}.{sent}.{received}"


def _raw_folder(folder: Path, cell: Cell) -> Path:
    """A level's folder holds the classic handshakes, as `import` takes them. Others lie below."""
    if cell.variant == Variant() and cell.level in LEVELS and group_choice(cell) == OF_THE_LEVEL:
        return folder / RAW / cell.level
    parts = [
        cell.protocol,
        cell.key_exchange,
        re.sub(r"\W", "", cell.group),
        f"resume-{cell.resume}" if cell.resume != "none" else "",
        "client-auth" if cell.client_auth == "yes" else "",
    ]
    return folder / RAW / cell.level / "_".join(filter(None, parts))


def compressed(path: Path) -> Path:
    return path.with_name(f"{path.name}.gz")


def is_stored(path: Path) -> bool:
    return path.exists() or compressed(path).exists()


def stored_bytes(path: Path) -> bytes:
    """Of the file, or else of the one that `gzip` made of it, as with the reference results."""
    if path.exists() or not compressed(path).exists():
        return read_bytes(path, LIMIT_BYTES)
    return inflated(read_bytes(compressed(path), LIMIT_BYTES), compressed(path))


def inflated(data: bytes, path: Path) -> bytes:
    # Unlike `gzip.decompress`, this stops at a limit.
    inflater = zlib.decompressobj(_GZIP_FORMAT)
    with suppress(zlib.error):
        text = inflater.decompress(data, LIMIT_BYTES)
        if inflater.eof and not inflater.unused_data:
            return text
    raise InputError(f"{path} is not one whole gzip stream of under 1 GiB. Copy it again.")


def read_measurements(folder: Path) -> Measurements:
    """The latest measurement of each configuration and engine."""
    path = folder / MEASUREMENTS
    if not is_stored(path):
        if is_stored(folder / PRIMITIVES):
            raise InputError(
                f"{folder} holds primitives, and no handshakes. `tlscost table` and "
                "`tlscost report` read it; here, pass a folder that `tlscost run` wrote."
            )
        raise InputError(f"{folder} has no {MEASUREMENTS}. Copy it again, or repeat the run.")
    return {each.key: each for each in _read(path, Measurement)[0]}


def read_records(folder: Path) -> Records:
    """The latest measurement of each cipher and engine, if the folder has any."""
    return {each.key: each for each in _read(folder / RECORDS, RecordMeasurement)[0]}


def read_footprints(folder: Path) -> Footprints:
    return {each.key: each for each in _read(folder / FOOTPRINTS, Footprint)[0]}


def read_primitives(folder: Path) -> Primitives:
    """The latest measurement of each operation, size and engine, less those of outdated code."""
    if not is_stored(folder / PRIMITIVES):
        raise InputError(f"{folder} has no {PRIMITIVES}. Copy it again, or repeat the run.")
    entries = _read(folder / PRIMITIVES, PrimitiveMeasurement)[0]
    newest = {each.operation: each.code_sha256 for each in entries}
    latest = {each.key: each for each in entries}
    return {key: each for key, each in latest.items() if each.code_sha256 == newest[key.operation]}


def unfinished_remarks(folder: Path) -> list[str]:
    """One, if the last run into the folder did not come to its end."""
    logs = (folder / name for name in LOGS)
    if cut := [log.name for log in logs if log.is_file() and _is_cut_short(_open_end(log))]:
        sign = f"the last line of {cut[0]} is cut short"
    elif (folder / _UNFINISHED).exists():
        sign = "it was stopped, or is still going"
    else:
        return []
    return [
        f"The run in {folder} is unfinished: {sign}. What it has yet to measure is left out, "
        "which can change the answer. Repeat its command to resume it."
    ]


def _open_end(path: Path) -> bytes:
    """What follows the last line break."""
    with path.open("rb") as file:
        file.seek(max(os.fstat(file.fileno()).st_size - 1, 0))
        if file.read(1) in b"\r\n":
            return b""
    return stored_bytes(path).splitlines()[-1]


def _read(path: Path, kind: type[Logged]) -> tuple[list[Logged], int]:
    """Also returns the size of the intact part: a crash can leave half a line at the end."""
    if not is_stored(path):
        return [], 0
    entries, intact_bytes = [], 0
    latest: dict[object, Logged] = {}
    manifest = read_manifest(path.parent)
    for number, line in enumerate(stored_bytes(path).splitlines(keepends=True), 1):
        if not line.endswith((b"\n", b"\r")) and _is_cut_short(line):
            break
        if text := line.removeprefix(codecs.BOM_UTF8).strip():
            place = f"{path}, line {number}"
            try:
                entry = kind.from_line(text)
            except ValueError as error:
                command = "primitives" if path.name == PRIMITIVES else "run"
                fix = f"Delete that line; `tlscost {command}` then measures it again."
                raise unreadable(place, error, manifest.tlscost_version, fix) from error
            key = entry.key
            if cause := why_foreign(entry, latest.get(key), manifest):
                raise InputError(
                    f"{place} {cause}. A folder holds one build, so take out the lines that were "
                    "added to it. `tlscost merge` joins folders of one build, and "
                    "`tlscost compare` or `tlscost crosscheck` sets two builds side by side."
                )
            latest[key] = entry
            entries.append(entry)
        intact_bytes += len(line)
    return entries, intact_bytes


def _is_cut_short(line: bytes) -> bool:
    try:
        json.loads(line.removeprefix(codecs.BOM_UTF8).strip() or b"{}")
    except (ValueError, RecursionError):
        return True
    return False


def check_destination(folder: Path) -> None:
    """Refuses, before any work, a place that is not new, empty or a results folder."""
    if (folder / FILE_NAME).exists():
        read_manifest(folder)
        for log in (folder / name for name in LOGS):
            if is_stored(log) and not log.exists():
                raise InputError(
                    f"{compressed(log)} is compressed, and so cannot be added to. Pass a new "
                    "--out, or run `gunzip` on the files of that folder."
                )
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


class Log(Generic[Logged]):
    """The one writer of an append-only file."""

    def __init__(self, path: Path, kind: type[Logged]) -> None:
        self._path = path
        entries, self._intact_bytes = _read(path, kind)
        self.entries: dict[Any, Logged] = {each.key: each for each in entries}

    def repair(self) -> None:
        """Creates the file, or cuts off the half line that a crash left."""
        with self._path.open("a+b", buffering=0) as file:
            file.truncate(self._intact_bytes)
            if self._intact_bytes and os.pread(file.fileno(), 1, self._intact_bytes - 1) != b"\n":
                file.write(b"\n")

    def append(self, entries: Iterable[Logged]) -> None:
        try:
            with self._path.open("ab") as file:
                for entry in entries:
                    self._path.with_name(_UNFINISHED).touch()
                    file.write(entry.to_line().encode())
                    self.entries[entry.key] = entry
                file.flush()
                os.fsync(file.fileno())
        except OSError as error:
            raise OSError(error.errno, error.strerror, str(self._path)) from error

    def improve(self, entries: Iterable[Logged]) -> list[Logged]:
        """Appends those that it lacks, or holds without numbers while these have some."""
        done = {key for key, entry in self.entries.items() if entry.status == "ok"}
        new = [e for e in entries if e.key not in (done if e.status == "ok" else self.entries)]
        self.append(new)
        return new


class Journal:
    """The logs of a folder that is open for writing. Those of the other contents stay absent."""

    def __init__(self, folder: Path) -> None:
        self.cells = Log(folder / MEASUREMENTS, Measurement)
        self.records = Log(folder / RECORDS, RecordMeasurement)
        self.footprints = Log(folder / FOOTPRINTS, Footprint)
        self.primitives = Log(folder / PRIMITIVES, PrimitiveMeasurement)


@contextmanager
def open_journal(folder: Path, manifest: Manifest) -> Iterator[Journal]:
    """Creates the folder, or continues one that was made with the same settings.

    Nothing is written until all that the folder holds has been read and accepted.
    """
    check_destination(folder)
    folder.mkdir(parents=True, exist_ok=True)
    with locked(folder):
        if (folder / FILE_NAME).exists():
            manifest = _continued(folder, read_manifest(folder), manifest)
        journal = Journal(folder)
        manifest.write(folder)
        if manifest.is_of_primitives:
            journal.primitives.repair()
        else:
            for log in (journal.cells, journal.records, journal.footprints):
                log.repair()
        yield journal
        (folder / _UNFINISHED).unlink(missing_ok=True)


def _continued(folder: Path, existing: Manifest, new: Manifest) -> Manifest:
    if existing.build.imported != new.build.imported:
        raise InputError(f"measured and imported results cannot share {folder}. Pass a new --out.")
    if existing.has_other_harness(new):
        raise InputError(
            f"{folder} was measured with another harness, by tlscost "
            f"{printable(existing.tlscost_version[:20])}, and the counts of two harnesses differ "
            "slightly. Pass a new --out; `tlscost compare` reads the two folders side by side."
        )
    if conflicts := existing.conflicts(new):
        raise InputError(
            f"{folder} was made with other settings: there, {conflicts}. "
            "Use the same settings and keys (--credentials), or pass a new --out."
        )
    return existing.combined(new)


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
