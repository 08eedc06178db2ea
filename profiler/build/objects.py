"""Compiled files, shared by all builds: an option rebuilds only the files whose code it changes.

An object is kept under its preprocessed text. Preprocessing a whole library takes seconds too, so
a shortcut leads to the object from the values of just those macros that its file may use.
"""

import re
import tempfile
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from tlscost.profiler import processes
from tlscost.profiler.build import cache
from tlscost.profiler.build.includes import Includes, includes_of
from tlscost.profiler.build.toolchain import Toolchain

_SEARCH_FLAGS = ("-I", "-isystem", "-iquote")


@dataclass(frozen=True)
class Unit:
    """One file to compile."""

    file: Path
    flags: tuple[str, ...] = ()  # beside the compiler's; none is for the preprocessor
    # If so, the compiler sees the file's name without a folder, and its headers' names with one.
    is_bare_name: bool = False


@dataclass(frozen=True)
class Compiler:
    toolchain: Toolchain
    flags: Sequence[str]  # a folder to search is a word of its own, after -I, -isystem or -iquote
    config_folder: Path  # the one among those that holds the configuration, and no other header
    config_macro: str  # names the header in that folder
    first_header: str  # what every file reads first, in the releases that have it

    def compile(self, units: Iterable[Unit], jobs: int) -> list[Path]:
        """The objects, in the order of `units`. They belong to the cache."""
        shortcuts = [(unit, self._shortcut(unit)) for unit in units]
        objects = {unit: found for unit, path in shortcuts if (found := _follow(path))}
        missing = {unit: path for unit, path in shortcuts if unit not in objects}

        def make(unit: Unit) -> Path:
            made = self._object(unit)
            # Another build may have been quicker, and some file systems have no links.
            with suppress(OSError):
                if self._includes(unit).is_current():
                    missing[unit].unlink(missing_ok=True)
                    missing[unit].symlink_to(made.relative_to(_root()))
            return made

        largest_first = sorted(missing, key=lambda unit: -unit.file.stat().st_size)
        # Not `in_parallel`, whose failure would end the compilers of other threads' builds too.
        with ThreadPoolExecutor(jobs) as pool:
            objects |= zip(largest_first, pool.map(make, largest_first), strict=True)
        return [objects[unit] for unit, _ in shortcuts]

    def _object(self, unit: Unit) -> Path:
        with tempfile.TemporaryDirectory() as name:
            if unit.is_bare_name:
                (Path(name) / unit.file.name).symlink_to(unit.file)
            file = unit.file.name if unit.is_bare_name else unit.file
            command = [self.toolchain.compiler, *self.flags, *unit.flags, file]
            text = processes.run([*command, "-E", "-P"], cwd=Path(name))

            def make(folder: Path) -> None:
                processes.run([*command, "-c", "-o", folder / "code.o"], cwd=Path(name))

            # Without the file's name, so that all the files that are turned off share one object.
            key = cache.digest(*self._code_flags, *unit.flags, text)
            return cache.produce(_root() / key[:24], make) / "code.o"

    def _includes(self, unit: Unit) -> Includes:
        return includes_of(unit.file, self._search_path, self._prologue[1])

    def _shortcut(self, unit: Unit) -> Path:
        includes, macros = self._includes(unit), self._prologue[0]
        key = cache.digest(
            *(repr(unit), includes.digest, *self._code_flags),
            *(f"{flag}{folder}" for flag, folder in self._searched),
            *(f"{name}{macros[name]}" for name in sorted(includes.depends_on(macros))),
        )
        return _root() / f"{key[:24]}.o"

    @cached_property
    def _searched(self) -> list[tuple[str, Path]]:
        pairs = zip(self.flags, self.flags[1:], strict=False)
        folders = [(flag, Path(word)) for flag, word in pairs if flag in _SEARCH_FLAGS]
        return [(flag, folder) for flag, folder in folders if folder != self.config_folder]

    @cached_property
    def _search_path(self) -> tuple[Path, ...]:
        return tuple(folder for _, folder in self._searched)

    @cached_property
    def _code_flags(self) -> list[str]:
        """All but the project's own macros and folders, whose effect the text shows."""
        pairs = zip(["", *self.flags], self.flags, strict=False)
        return [*self.toolchain.identity, self.toolchain.compiler] + [
            flag
            for before, flag in pairs
            if before not in _SEARCH_FLAGS and not flag.startswith((*_SEARCH_FLAGS, "-DTLSCOST_"))
        ]

    @cached_property
    def _prologue(self) -> tuple[dict[str, str], frozenset[Path]]:
        """The macros once the configuration is read, and the files that have then had their say."""
        # Not by __has_include, which beside an old tree would find a newer one of the system's.
        has_it = any((folder / self.first_header).is_file() for folder in self._search_path)
        first = f'"{self.first_header}"' if has_it else self.config_macro
        with tempfile.TemporaryDirectory() as name:
            (file := Path(name) / "prologue.c").write_text(f"#include {first}\n")
            command = [self.toolchain.compiler, *self.flags, "-E", "-dM", "-MD", "-MF", "read"]
            listing = processes.run([*command, file], cwd=file.parent)
            rule = file.with_name("read").read_text(errors="replace")
        read = (Path(word.replace("\\ ", " ")) for word in re.findall(r"(?:\\ |\S)+", rule))
        ours = (each for each in read if any(map(each.is_relative_to, self._search_path)))
        return dict(re.findall(r"^#define (\w+)(.*)$", listing, re.MULTILINE)), frozenset(ours)


def distinct(objects: Iterable[Path]) -> list[Path]:
    """For a link, since all the files that are turned off share one object."""
    return list(dict.fromkeys(each.resolve() for each in objects))


def _follow(shortcut: Path) -> Path | None:
    """The object that it leads to, if that is whole."""
    try:
        found = shortcut.parent / shortcut.readlink()
    except OSError:
        return None
    return found if cache.is_whole(found.parent) else None


def _root() -> Path:
    return cache.cache_root() / "objects"
