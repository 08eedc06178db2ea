"""Tells, without the preprocessor, that a configuration turns a whole C file off."""

import re
from collections.abc import Collection
from functools import cache as remembered
from pathlib import Path

_COMMENT = re.compile(r"/\*.*?\*/|//[^\n]*", re.DOTALL)
_DIRECTIVE = re.compile(r"\s*#\s*(\w+)\s*(.*)")
_DEFINED = re.compile(r"\s*defined\s*\(\s*(\w+)\s*\)\s*")


def is_turned_off(file: Path, undefined: Collection[str]) -> bool:
    """Whether all its code is under conditions that cannot hold. In doubt, it is not."""
    return all(_cannot_hold(condition, undefined) for condition in _outermost_conditions(file))


def _cannot_hold(condition: str, undefined: Collection[str]) -> bool:
    """Only `defined(A) && defined(B) || defined(C)` and the like are understood."""
    choices = [list(map(_DEFINED.fullmatch, each.split("&&"))) for each in condition.split("||")]
    return all(
        all(terms) and any(term and term[1] in undefined for term in terms) for terms in choices
    )


@remembered
def _outermost_conditions(file: Path) -> frozenset[str]:
    """The one that each line of code is under. It is empty for a line under no plain #if."""
    text = _COMMENT.sub("", file.read_text("utf-8", "replace").replace("\\\n", ""))
    opened: list[str] = []
    found = set()
    for line in filter(str.strip, text.splitlines()):
        directive = _DIRECTIVE.match(line)
        if not directive:
            found.add(opened[0] if opened else "")
        elif directive[1].startswith("if"):
            opened.append(directive[2] if directive[1] == "if" else "")
        elif directive[1] in ("else", "elif"):
            opened[-1:] = [""]
        elif directive[1] == "endif":
            del opened[-1:]
    return frozenset(found or [""])
