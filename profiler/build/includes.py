"""Tells, without the preprocessor, which macros a C file may depend on. It errs toward too many."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from tlscost.profiler.build import cache

IDENTIFIER = re.compile(r"[A-Za-z_]\w*", re.ASCII)

_INCLUDE = re.compile(r'^[ \t]*#[ \t]*include[ \t]*["<](.+?)[">]', re.MULTILINE)
# Only a comment that starts its line, which cannot lie in a string. The rest do no harm.
_COMMENT = re.compile(r"^[ \t]*/\*.*?\*/", re.MULTILINE | re.DOTALL)
_OURS = r"(?:MBEDTLS|PSA|TF_PSA|TLSCOST)_\w*"
# As in MBEDTLS_##name, which may stand for any option that starts so.
_PASTED = re.compile(rf"\b({_OURS})\s*##", re.ASCII)
# With a comment that goes on past its line, the definition might too.
_DEFINITION = re.compile(
    rf"^#define[ \t]+({_OURS})((?:[^/\n]|/(?!\*)|/\*.*\*/)*)$", re.MULTILINE | re.ASCII
)
# An option's default, which matters only to the files that use the option.
_DEFAULT = re.compile(
    rf"^#if(?: !defined\(|ndef )({_OURS})\)?\s*\n#define[ \t]+\1\b.*\s*\n#endif.*", re.MULTILINE
)
# 2.x includes this only where no MBEDTLS_CONFIG_FILE is given, and it names every option.
_NEVER_READ = ("mbedtls/config.h", "config.h")


class _Scan(NamedTuple):
    names: frozenset[str]  # but for those in the library's own definitions
    definitions: dict[str, str]  # the text of each of those
    without_default: frozenset[str]  # the defined names that a configuration must not set again
    prefixes: list[str]  # of the names that the preprocessor puts together
    included: list[str]
    digest: str


@dataclass(frozen=True)
class Includes:
    """A C file, and all that it may include."""

    files: tuple[Path, ...]
    digest: str  # of the files' text
    scans: tuple[_Scan, ...]

    def is_current(self) -> bool:
        """A process reads each file once, and someone may have edited one since."""
        return self.digest == cache.digest(*(cache.digest(f.read_bytes()) for f in self.files))

    def depends_on(self, macros: Mapping[str, str]) -> set[str]:
        """Of the macros that are defined before it, those that it uses, directly or not."""
        tables = [macros, *(scan.definitions for scan in self.scans if scan.definitions)]
        used = set[str]().union(*(scan.names for scan in self.scans))
        if prefixes := tuple(prefix for scan in self.scans for prefix in scan.prefixes):
            used |= {name for table in tables for name in table if name.startswith(prefixes)}
        new = used
        while new:
            texts = (table[name] for table in tables for name in table.keys() & new)
            new = set(IDENTIFIER.findall(" ".join(texts))) - used
            used |= new
        return {*(macros.keys() & used)}.union(
            *(macros.keys() & scan.without_default for scan in self.scans)
        )


@lru_cache(maxsize=2048)
def includes_of(file: Path, search_path: tuple[Path, ...], finished: frozenset[Path]) -> Includes:
    """It follows every #include, whatever #if it is under.

    The `finished` headers were read before, and their guards keep them from being read again.
    """
    files, pending = {file}, [file]
    while pending:
        included = _included(pending.pop(), search_path) - files - finished
        files |= included
        pending += included
    ordered = tuple(sorted(files, key=str))
    scans = tuple(map(_scan, ordered))
    return Includes(ordered, cache.digest(*(scan.digest for scan in scans)), scans)


@lru_cache(maxsize=2048)
def _included(file: Path, search_path: tuple[Path, ...]) -> frozenset[Path]:
    wanted = [name for name in _scan(file).included if name not in _NEVER_READ]
    places = (_found(folder, name) for name in wanted for folder in (file.parent, *search_path))
    return frozenset(filter(None, places))


@lru_cache(maxsize=8192)
def _found(folder: Path, name: str) -> Path | None:
    return Path(os.path.normpath(place)) if (place := folder / name).is_file() else None


@lru_cache(maxsize=2048)
def _scan(file: Path) -> _Scan:
    content = file.read_bytes()
    text = _COMMENT.sub("", re.sub(r"\\\r?\n", "", content.decode(errors="replace")))
    definitions: dict[str, str] = {}
    for name, body in _DEFINITION.findall(text):
        definitions[name] = f"{definitions.get(name, '')} {body}"
    # A default whose text cannot be told for sure stays, and so counts as a use.
    rest = _DEFAULT.sub(lambda found: "" if _DEFINITION.search(found[0]) else found[0], text)
    return _Scan(
        frozenset(IDENTIFIER.findall(_DEFINITION.sub("", rest))),
        definitions,
        frozenset(name for name, _ in _DEFINITION.findall(rest)),
        _PASTED.findall(text) if "##" in text else [],
        _INCLUDE.findall(text),
        cache.digest(content),
    )
