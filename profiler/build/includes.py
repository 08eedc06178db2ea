"""What a C file can see of a configuration: the names in it, and in all that it may include."""

import os
import re
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from tlscost.profiler.build import cache

IDENTIFIER = re.compile(r"[A-Za-z_]\w*", re.ASCII)

_INCLUDE = re.compile(r'^[ \t]*#[ \t]*include[ \t]*["<](.+?)[">]', re.MULTILINE)
# Only a comment that starts its line, which cannot lie in a string. The rest do no harm.
_COMMENT = re.compile(r"^[ \t]*/\*.*?\*/", re.MULTILINE | re.DOTALL)
# As in MBEDTLS_##name, which may stand for any option that starts so.
_PASTED = re.compile(r"\b((?:MBEDTLS|PSA|TLSCOST)_\w*)\s*##", re.ASCII)
# 2.x includes this only where no MBEDTLS_CONFIG_FILE is given, and it names every option.
_NEVER_READ = ("mbedtls/config.h", "config.h")


@dataclass(frozen=True)
class Reach:
    names: frozenset[str]
    prefixes: tuple[str, ...]  # of the names that the preprocessor puts together
    files: tuple[Path, ...]
    digest: str  # of the files' text

    def is_current(self) -> bool:
        """A process reads each file once, and someone may have edited one since."""
        return self.digest == cache.digest(*(cache.digest(f.read_bytes()) for f in self.files))


class _Scan(NamedTuple):
    names: frozenset[str]
    prefixes: list[str]
    includes: list[str]
    digest: str


@lru_cache(maxsize=2048)
def reach_of(file: Path, search_path: tuple[Path, ...], finished: frozenset[Path]) -> Reach:
    """It follows every #include, whatever #if it is under, so it may find too much, never less.

    The `finished` headers were read before, and their guards keep them from being read again.
    """
    files, pending = {file}, [file]
    while pending:
        included = _included(pending.pop(), search_path) - files - finished
        files |= included
        pending += included
    scans = [_scan(each) for each in sorted(files)]
    return Reach(
        frozenset[str]().union(*(scan.names for scan in scans)),
        tuple(prefix for scan in scans for prefix in scan.prefixes),
        tuple(sorted(files)),
        cache.digest(*(scan.digest for scan in scans)),
    )


@lru_cache(maxsize=2048)
def _included(file: Path, search_path: tuple[Path, ...]) -> frozenset[Path]:
    wanted = [name for name in _scan(file).includes if name not in _NEVER_READ]
    places = (folder / name for name in wanted for folder in (file.parent, *search_path))
    return frozenset(Path(os.path.normpath(place)) for place in places if place.is_file())


@lru_cache(maxsize=2048)
def _scan(file: Path) -> _Scan:
    content = file.read_bytes()
    text = _COMMENT.sub("", content.decode(errors="replace"))
    names = frozenset(IDENTIFIER.findall(text))
    prefixes = _PASTED.findall(text) if "##" in text else []
    return _Scan(names, prefixes, _INCLUDE.findall(text), cache.digest(content))
