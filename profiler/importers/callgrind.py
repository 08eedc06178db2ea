"""Turns a folder of callgrind files that were made elsewhere into results."""

import json
import multiprocessing
import os
import shutil
import signal
import threading
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from dataclasses import dataclass
from pathlib import Path

from tlscost.errors import InputError, MeasurementError
from tlscost.metrics import Engine
from tlscost.profiler.importers.foreign_dump import NAME_FORM, Dump, DumpName, parse_name, read_dump
from tlscost.profiler.platforms.host.simulator import CACHES
from tlscost.profiler.progress import Progress
from tlscost.store.cell import Cell
from tlscost.store.folder import Journal, check_destination, open_journal, raw_profile_path
from tlscost.store.manifest import Build, EngineSettings, Manifest, Release
from tlscost.store.measurements import Measurement
from tlscost.tls.levels import Level
from tlscost.tls.suites import catalogue

MOST_FILES = 100_000

_UNKNOWN_VERSION = "unknown"
_FILES_PER_TASK = 4


@dataclass(frozen=True)
class ImportedDumps:
    imported: int
    cells: int
    one_sided: int  # test cases that have one peer alone
    other_files: int
    subfolders: int
    refused: dict[str, str]  # the cause for each file's name


def import_dumps(
    source: Path, level: Level, version: str | None, out: Path, jobs: int, progress: Progress
) -> ImportedDumps:
    check_destination(out)
    names, other_files, subfolders = _list(source)
    dumps, refused = {}, {}
    for name, result in zip(names, _read_all(names, jobs, progress), strict=True):
        if isinstance(result, str):
            refused[name.path.name] = result
        else:
            dumps[name] = result
    for name, cause in _misfits(dumps).items():
        refused[name.path.name] = cause
        del dumps[name]
    if not dumps:
        return ImportedDumps(0, 0, 0, other_files, subfolders, refused)
    _check_level(dumps, level)
    version = version or _version(dumps, progress)
    first = next(iter(dumps.values()))
    if first.caches != CACHES:
        progress.note("These files simulate other caches than tlscost does, which moves CEst.")
    with open_journal(out, _manifest(first, version)) as journal:
        cells = _store(dumps, level, version, out, journal)
    one_sided = sum(len(measurement.peers) == 1 for measurement in cells)
    return ImportedDumps(len(dumps), len(cells), one_sided, other_files, subfolders, refused)


def _list(source: Path) -> tuple[list[DumpName], int, int]:
    if not source.is_dir():
        problem = "is no folder" if source.exists() else "does not exist"
        raise InputError(f"{source} {problem}. Pass the folder that holds the callgrind files.")
    entries = sorted(source.iterdir())
    files = [entry for entry in entries if not entry.is_dir()]
    # A dangling link is read, so that it is reported; a pipe or a device would never end.
    names = [n for f in files if (n := parse_name(f)) and (f.is_file() or not f.exists())]
    subfolders = len(entries) - len(files)
    if not names:
        below = " Its subfolders are not read: import each by itself." if subfolders else ""
        raise InputError(f"{source} holds no file named {NAME_FORM}.{below}")
    if len(names) > MOST_FILES:
        raise InputError(f"{source} holds over {MOST_FILES:,} profiles. Import it in parts.")
    return names, len(files) - len(names), subfolders


def _read_all(names: list[DumpName], jobs: int, progress: Progress) -> list[Dump | str]:
    progress.begin("Reading", len(names), len(names))
    results = []
    pool = ProcessPoolExecutor(min(jobs, len(names)), initializer=_follow_parent)
    try:
        for result in pool.map(read_dump, names, chunksize=_FILES_PER_TASK):
            results.append(result)
            progress.advance(1, 1)
    except BrokenProcessPool as error:
        raise MeasurementError(
            "a process that read the files was killed, perhaps for memory. Try --jobs 1."
        ) from error
    finally:
        pool.shutdown(cancel_futures=True)
    return results


def _follow_parent() -> None:
    """Leaves Ctrl-C to the parent, and ends when it does."""

    def wait() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    for number in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.SIG_DFL)
    threading.Thread(target=wait, daemon=True).start()


def _misfits(dumps: dict[DumpName, Dump]) -> dict[DumpName, str]:
    """Files whose numbers cannot stand beside the others'."""
    settings = {
        name: json.dumps([d.caches, d.version], sort_keys=True) for name, d in dumps.items()
    }
    usual = Counter(settings.values()).most_common(1)
    misfits, seen = {}, set()
    for name in dumps:
        cell = (name.peer, name.suite_id, name.client_bytes, name.server_bytes)
        if settings[name] != usual[0][0]:
            misfits[name] = (
                "its simulated caches or its mbedTLS differ from the other files'; "
                "import it into a folder of its own"
            )
        elif cell in seen:
            misfits[name] = "another file's name means the same test case; remove one of them"
        else:
            seen.add(cell)
    return misfits


def _check_level(dumps: dict[DumpName, Dump], level: Level) -> None:
    """A graph does not show the size of an RSA key or a DH group, but it does show the curve."""
    for name, dump in dumps.items():
        if dump.curves and level.curve not in dump.curves:
            raise InputError(
                f"{name.path.name} computes on {' and '.join(sorted(dump.curves))}, but level "
                f"{level.name} means {level.curve}. Pass the --level that the files were made at."
            )


def _version(dumps: dict[DumpName, Dump], progress: Progress) -> str:
    version = next(iter(dumps.values())).version
    found = (
        f"The programs' path names mbedTLS {version}" if version else "The files name no mbedTLS"
    )
    progress.note(f"{found}; --library-version sets the label.")
    return version or _UNKNOWN_VERSION


def _manifest(dump: Dump, version: str) -> Manifest:
    return Manifest(
        seed=None,
        library=Release(version),
        credentials={},
        engines={Engine.CALLGRIND: EngineSettings(valgrind=dump.creator, caches=dump.caches)},
        machines=[],
        build=Build(imported=True),
    )


def _store(
    dumps: dict[DumpName, Dump], level: Level, version: str, out: Path, journal: Journal
) -> list[Measurement]:
    cells: dict[Cell, Measurement] = {}
    for name, dump in dumps.items():
        groups = {"ECDH": level.curve, "DH": f"dh{level.modulus_bits}"}
        cell = Cell(
            library=version,
            suite_id=name.suite_id,
            level=level.name,
            group=groups.get(catalogue()[name.suite_id].agreement, ""),
            payload_bytes=name.client_bytes,
            reply_bytes=None if name.server_bytes == name.client_bytes else name.server_bytes,
        )
        earlier = cells.get(cell) or journal.cells.entries.get((cell, Engine.CALLGRIND))
        peers = {**(earlier.peers if earlier else {}), name.peer: dump.costs}
        cells[cell] = Measurement(cell=cell, engine=Engine.CALLGRIND, peers=peers)
        copy = raw_profile_path(out, cell, name.peer)
        copy.parent.mkdir(parents=True, exist_ok=True)
        if not (copy.exists() and copy.samefile(name.path)):
            shutil.copyfile(name.path, copy)
    journal.cells.append(m for m in cells.values() if journal.cells.entries.get(m.key) != m)
    return list(cells.values())
